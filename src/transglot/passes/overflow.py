"""Making the overflow of fixed-width integers explicit, for targets that would not wrap the same way.

Unsigned arithmetic and narrowing casts wrap unless no input can make them. Signed arithmetic wraps where
modest inputs make it overflow, as in hashes and factorials, and in functions that mention a type's limits.
The rest stays plain: it gives the true value where the source would overflow by accident.
"""

from collections.abc import Callable

from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.constants import wrapped_value
from transglot.ir.nodes import Call, Caution, Expr, Function, Literal, Module
from transglot.ir.operations import with_trait
from transglot.ir.traversal import calls
from transglot.passes import for_each_function
from transglot.passes.assumptions import ANY, MODEST
from transglot.passes.effects import Effects
from transglot.passes.intervals import Interval, of_type
from transglot.passes.ranges import Ranges

_RING = with_trait("ring")
_OVERFLOWING = frozenset({"add", "sub", "mul", "neg", "shl", "bit_not", "abs", "list.sum", "int.lcm"})
_SINGLE = frozenset({"add", "sub", "mul", "div", "convert"})
Wrap = Callable[[Call, bool], Expr]


class Overflow:
    def __init__(self, module: Module, effects: Effects) -> None:
        self._module = module
        self.modest = Ranges(module, effects, MODEST)
        self._wrapping: set[int] = set()
        for function in module.accepted():
            self._mark(function)
        self.ranges = Ranges(module, effects, ANY, lambda call: id(call) in self._wrapping)

    def _mark(self, function: Function) -> None:
        every = calls(function.body)
        knows_limits = any(
            each.op in ("largest", "smallest") and isinstance(each.type, t.Int) for each in every
        )
        for each in every:
            if each.op in _OVERFLOWING and isinstance(each.type, t.Int):
                is_step = each.op in ("add", "sub") and isinstance(each.args[1], Literal)
                is_meant = (
                    not each.type.signed
                    or (knows_limits and not is_step)
                    or Caution.WIDTH in function.cautions
                )
                if is_meant or not _fits(self.modest, each):
                    self._wrapping.add(id(each))

    def make_explicit(self, wrap: Wrap) -> None:
        """`wrap` gives the target's form of an operation that overflows, and is told if that is meant."""

        def in_function(function: Function) -> None:
            self.ranges.rewrite(function.body, lambda old, new: self._explicit(old, new, function, wrap))

        for_each_function(self._module, in_function)

    @staticmethod
    def _may_meet_nan(function: Function) -> bool:
        return any(each.op == "lenient" for each in calls(function.body))

    def _explicit(self, old: Call, new: Call, function: Function, wrap: Wrap) -> Expr:
        likely = self.ranges if Caution.WIDTH in function.cautions else self.modest
        match new:
            case Call("wrap", (Literal(int(value)),), t.Int() as type_):
                return Literal(wrapped_value(value, type_), type_)
            case Call("wrap", (value,), t.Int()) if _fits(self.ranges, old):
                return converted(value, new.type)
            case Call("saturate", (value,)) if _fits(likely, old):
                is_number = Caution.DOMAIN not in function.cautions or not self._may_meet_nan(function)
                return converted(value, new.type) if is_number else new
            case Call("shift_count", (count, Literal(int(bits)))):
                fact = likely.fact(old)
                return count if fact and fact.operands[0].within(Interval(0, bits - 1)) else new
            case _ if id(old) in self._wrapping and not _fits(self.ranges, old):
                # In a hash or a factorial, a factor already spans its type.
                fact = self.modest.fact(old)
                is_hash = new.op == "mul" and fact is not None and of_type(new.type) in fact.operands
                return wrap(new, is_hash or Caution.WIDTH in function.cautions)
        return new


def _fits(ranges: Ranges, expr: Call) -> bool:
    fact = ranges.fact(expr)
    return fact is None or fact.result.is_empty or fact.result.within(of_type(expr.type))


def wrapped(expr: Expr, type_: t.Type | None = None) -> Expr:
    return Call("wrap", (expr,), type_ or expr.type)


def merge_wraps(expr: Expr) -> Expr:
    """One wrap around a whole tree of sums and products does for all of them."""
    if not isinstance(expr, Call) or not isinstance(expr.type, t.Int):
        return expr
    if expr.op == "wrap":
        match expr.args[0]:
            case Call("wrap", inner, t.Int(int(bits))) if bits >= (expr.type.bits or 0):
                return Call("wrap", inner, expr.type)
    elif expr.op in _RING:
        merged = expr.args[:1] if expr.op == "shl" else expr.args
        bare = [
            each.args[0] if _is_wrapped_ring(each) and isinstance(each, Call) else each for each in merged
        ]
        if any(each is not arg for each, arg in zip(bare, merged, strict=True)):
            whole = Call(expr.op, (*bare, *expr.args[len(bare) :]), expr.type)
            is_masked = expr.op == "bit_and" and any(
                isinstance(e, Literal) and int(e.value or 0) >= 0 for e in bare
            )
            return whole if is_masked else Call("wrap", (whole,), expr.type)
    return expr


def _is_wrapped_ring(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.op == "wrap" and expr.args[0].type == expr.type


def round_to_single(expr: Expr) -> Expr:
    """For targets that have only doubles."""
    match expr:
        case Call(op, _, t.Float(32)) if op in _SINGLE:
            return Call("wrap", (expr,), t.F32)
        case Call("lenient", (Call("wrap", (inner,), t.Float(32)),)):
            return Call("wrap", (Call("lenient", (inner,), t.F32),), t.F32)
        case Literal(float(value), t.Float(32)) if value * 1024 % 1:
            return Call("wrap", (expr,), t.F32)
    return expr
