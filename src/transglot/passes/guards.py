"""Choosing between the plain form of an operation and the one that is right in every corner.

Readers record the exact meaning. Here a guard goes where range analysis shows that it is needless, and also,
unless the function has the matching `Caution`, where only an unusual input would need it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.nodes import (
    Assign,
    Body,
    Call,
    Caution,
    Declare,
    Expr,
    Failure,
    Function,
    Invoke,
    Lambda,
    Literal,
    Loop,
    Module,
    Node,
    Try,
    Variable,
)
from transglot.ir.operations import with_trait
from transglot.ir.places import after, assigned_by, pinned, rebound
from transglot.ir.traversal import calls, rewrite, variables, walk, with_nested
from transglot.passes.console import reads_console
from transglot.passes.intervals import EVERYTHING, Interval, around_zero
from transglot.passes.ranges import Fact, Ranges

_DIVIDING, _NONEMPTY, _INDEXING = map(with_trait, ("divides", "nonempty", "indexes"))
_FAILING = Caution.DOMAIN | Caution.INDEXES
_NONNEGATIVE_FORMS = {
    "trunc_div": "quotient", "floor_div": "quotient", "trunc_mod": "remainder", "floor_mod": "remainder",
    "ushr": "shr", "int.signed_gcd": "int.gcd",
}  # fmt: skip
_NEEDING_FINITE = ("floor", "ceil", "trunc", "sin", "cos", "tan")
_IN_DOMAIN: Mapping[str, Callable[..., bool]] = {
    "div": lambda _, divisor: not divisor.holds(0),
    "sqrt": lambda value: value.low >= 0,
    **dict.fromkeys(("log", "log2", "log10"), lambda value: value.low > 0),
    **dict.fromkeys(("asin", "acos"), lambda value: value.within(around_zero(1))),
    "exp": lambda value: value.high < 700,
    "pow": lambda base, power: (
        power.low == power.high and 0 <= power.low <= 16 and (base.low >= 0 or power.low % 1 == 0)
    ),
}


def guard_below_handlers(module: Module) -> None:
    """A handler relies on every failure in its function, and in those that it calls from its `try`."""
    waiting = []
    for function in module.accepted():
        if tries := [node for node in walk(function.body) if isinstance(node, Try) and _is_wide(node)]:
            function.cautions |= _FAILING
            waiting += walk(statement for each in tries for statement in each.body)
    seen: set[Function] = set()
    # A function value may be any lambda, whose code is guarded as the function around it is.
    makers = [f for f in module.accepted() if waiting and any(type(each) is Lambda for each in walk(f.body))]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Call) and node.op == "apply":
            while makers:
                (maker := makers.pop()).cautions |= _FAILING
                waiting += walk(each for each in walk(maker.body) if type(each) is Lambda)
        elif isinstance(node, Invoke):
            for callee in {node.function, *node.function.overriders} - seen:
                seen.add(callee)
                callee.cautions |= _FAILING
                waiting += walk(callee.body)


def guard_below_input(module: Module) -> None:
    for function in with_nested(module.accepted()) if reads_console(module.accepted()) else ():
        function.cautions |= Caution.INPUT


def _is_wide(statement: Try) -> bool:
    """Whether it catches more than what only a `throw` can raise."""
    return any(isinstance(each, Failure) for handler in statement.handlers for each in handler.failures)


def has_guard(expr: Expr, guard: str) -> bool:
    return any(each.op == guard for each in calls(expr))


def drop_needless_guards(function: Function, ranges: Ranges) -> None:
    steps = (step for node in walk(function.body) if isinstance(node, Loop) for step in node.step)
    counters = {
        step.target for step in steps if isinstance(step, Assign) and isinstance(step.target, Variable)
    }
    ranges.rewrite(function.body, _Guards(function, ranges, counters).plainest)


def _subtracts(expr: Expr, lowered: Collection[Variable] = ()) -> bool:
    match expr:
        case Literal(int(value)):
            return value < 0
        case Call("add" | "mul" | "convert" | "choose" | "min", args):
            return any(_subtracts(each, lowered) for each in args)
        case Call(op):
            return op in ("sub", "neg", "bit_not")
    return isinstance(expr, Variable) and expr in lowered


def _bounded_counters(nodes: Sequence[Node]) -> set[Variable]:
    """Those that loops keep below a bound, and nothing else changes."""
    kept_below, others = set[Variable](), set[Variable]()
    for node in nodes:
        match node:
            case Loop(Call("lt" | "ge" | "gt", (Variable() as counter, _))) if counter in rebound(node.step):
                (others if counter in rebound(node.body) else kept_below).add(counter)
            case Loop():
                others.update(rebound(node.step or node.body))
    return kept_below - others


class _Guards:
    def __init__(self, function: Function, ranges: Ranges, counters: set[Variable]) -> None:
        self._cautions, self._ranges, self._counters = function.cautions, ranges, counters
        self._makes_infinities = Caution.DOMAIN in function.cautions and any(
            each.op == "lenient"
            and getattr(each.args[0], "op", "") in _IN_DOMAIN
            and not self._is_safe(each.args[0])
            for each in calls(function.body)
        )
        self._has_input = Caution.INPUT in function.cautions
        nodes = walk(function.body) if self._has_input else []
        self._bounded = _bounded_counters(nodes)
        self._lowered = {
            each
            for node in nodes
            if isinstance(node, Assign | Declare) and node.value and _subtracts(node.value)
            for each in assigned_by(node)
            if isinstance(each, Variable) and each not in self._bounded
        }

    def _operands(self, expr: Call) -> tuple[Interval, ...]:
        return (self._ranges.fact(expr) or Fact((EVERYTHING,) * len(expr.args), EVERYTHING)).operands

    def plainest(self, _: Call, expr: Call) -> Expr:
        values = self._operands(expr)
        match expr:
            case Call(op, args, t.Int()) if op in _NONNEGATIVE_FORMS and all(
                each.low >= 0 for each in values
            ):
                return Call(_NONNEGATIVE_FORMS[op], args, expr.type)
            case Call(
                "eq" | "ne", (Call("trunc_mod" | "floor_mod", args, t.Int() as type_), Literal(0) as zero)
            ):
                return Call(expr.op, (Call("remainder", args, type_), zero), t.BOOL)
            case Call("strict" | "lenient", (Call("div", (_, Literal(0.0))),)):
                return expr
            case Call("strict" | "lenient", (inner,)) if (
                Caution.DOMAIN not in self._cautions or self._is_safe(inner)
            ):
                return inner
            case Call("at_least_zero", (count,)) if values[0].low >= 0:
                return count
            case Call("list.filled", (count, item)) if Caution.INDEXES not in self._cautions:
                return Call(expr.op, (_size(count), item), expr.type)
            case Call("from_either_end", (index,)):
                is_meant = values[0].high < 0 or (isinstance(index, Call) and index.op == "neg")
                is_meant |= self._has_input and _subtracts(index, self._lowered)
                return (
                    expr
                    if values[0].low < 0 and (is_meant or self._is_wary or self._starts_below_zero(index))
                    else index
                )
            case Call(op, (whole, Call("convert", (Call("from_either_end", (index,)) as marked,)), *rest)):
                before: Body = []
                whole = pinned(whole, before)
                plain = _from_start(index, call("len", whole), self._operands(marked)[0].high < 0)
                return after(before, Call(op, (whole, converted(plain, t.I32), *rest), expr.type))
            case Call("str.at_or_end", args) if not self._is_wary and not self._may_reach_end(args[1]):
                return Call("str.at", args, t.CHAR)
            case Call("convert", (Call("wrap" | "convert" as op, (code,)),), t.Char()) if (
                op != "wrap" or Caution.WIDTH not in self._cautions
            ):
                return converted(code, t.CHAR)
        return expr

    @property
    def _is_wary(self) -> bool:
        return Caution.INDEXES in self._cautions

    def _may_reach_end(self, index: Expr) -> bool:
        while isinstance(index, Call) and index.op in ("convert", "wrap"):
            index = index.args[0]
        is_inside = index in (Literal(0, index.type), *self._bounded) or getattr(index, "op", "") == "sub"
        return self._has_input and not is_inside

    def _is_safe(self, expr: Expr) -> bool:
        if not isinstance(expr, Call):
            return True
        if expr.op in _NEEDING_FINITE:
            is_derived = any(isinstance(each.type, t.Float) for each in variables(expr))
            return not has_guard(expr, "lenient") and not (is_derived and self._makes_infinities)
        return expr.op in _IN_DOMAIN and _IN_DOMAIN[expr.op](*self._operands(expr))

    def _starts_below_zero(self, index: Expr) -> bool:
        """As `items[i - 1]` does in a loop from zero, whatever the input."""
        match index:
            case Call("sub", (Variable() as counter, Literal(int(back)))) if counter in self._counters:
                return 0 <= self._operands(index)[0].low < back
        return False


def _size(count: Expr) -> Expr:
    """A difference, as in padding, is meant to go below zero. Any other size is not."""
    match count:
        case Call("convert", (inner,)):
            return converted(_size(inner), count.type)
        case Call("at_least_zero", (Call("sub", (_, Variable() | Call())),)):
            return count
        case Call("at_least_zero", (size,)):
            return size
    return count


def _from_start(index: Expr, length: Expr, is_negative: bool) -> Expr:
    match index:
        case _ if not is_negative:
            return call("from_start", index, length)
        case Call("neg", (back,)):
            return call("sub", length, back)
        case Call("bit_not", (back,)):
            return call("sub", call("sub", length, Literal(1, length.type)), back)
    return call("add", length, index)


def guard_operands(function: Function) -> None:
    """Mark the operands on which an operation fails, for the targets that would not notice by themselves."""
    guards = dict.fromkeys(_NONEMPTY, (0, "nonempty")) | dict.fromkeys(_DIVIDING, (1, "nonzero"))
    if Caution.INDEXES in function.cautions:
        guards |= dict.fromkeys(_INDEXING, (1, "in_bounds")) | {"map.at": (1, "known_key")}

    def guarded(expr: Expr) -> Expr:
        if not isinstance(expr, Call) or expr.op not in guards:
            return expr
        at, guard = guards[expr.op]
        operand = expr.args[at]
        if isinstance(operand, Literal) and operand.value and guard == "nonzero":
            return expr
        return Call(
            expr.op, (*expr.args[:at], Call(guard, (operand,), operand.type), *expr.args[at + 1 :]), expr.type
        )

    if Caution.DOMAIN in function.cautions:
        rewrite(function.body, guarded)
