"""Making well-typed expressions: operands are matched to a signature, converted, and the result simplified.

`Builder` holds the neutral rules, which passes use through `call` and `convert`. Each reader is a `Builder`
with its language's own promotions and conversions.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import ClassVar

from transglot.ir import types as t
from transglot.ir.constants import integer, zero_of
from transglot.ir.lattice import (
    arithmetic_type,
    as_ancestor,
    bind_type_parameters,
    essence,
    is_known,
    item_of,
    join,
    required,
    specialised,
)
from transglot.ir.nodes import (
    NOTHING,
    Assign,
    Block,
    Body,
    Call,
    Clause,
    Comprehension,
    Declare,
    Evaluate,
    Expr,
    If,
    Invoke,
    Lambda,
    Literal,
    Member,
    Update,
    Variable,
)  # fmt: skip
from transglot.ir.operations import operation, with_trait
from transglot.ir.places import after, has_own_effect, is_disturbed, is_pure, kept, pinned, root_of, temporary
from transglot.ir.refusal import Mismatch
from transglot.ir.signatures import expected_type, result_type
from transglot.ir.terms import NAMED_TYPES, Bindings, Notation, Term, TypePattern, head_of, table_lines
from transglot.ir.types import Type

# These make a new container of their first operand's items, so converting the result converts the operand.
_RESHAPING = frozenset(
    {"copy", "deep_copy", "slice", "slice.clamped", "list.sorted", "list.reversed", "list.repeat"}
)


_FOLDED = frozenset({"len", "tuple.get", "copy", "is_instance", "max", "concat", "neg"})
"""What `simplified` has cases for, besides the rows of the table."""


_FAILING = frozenset(
    {
        "strict",
        "int.parse",
        "int.parse_prefix",
        "float.parse",
        "map.at",
        "enum.with_name",
        "enum.with_value",
        "char.digit",
    }
).union(*map(with_trait, ("divides", "nonempty", "indexes")))


class Deferred:
    """Source code that becomes a value or, once its parameters' types are known, a function."""

    def __init__(self, value: Callable[[], Expr], function: Callable[[Sequence[Type]], Expr]) -> None:
        self._read, self.function = value, function
        self.known: Expr | None = None

    def value(self) -> Expr:
        self.known = self.known or self._read()
        return self.known


Operand = Expr | Deferred
Holes = Mapping[str, Operand | tuple[Operand, ...]]


def forced(operand: Operand) -> Expr:
    return operand.value() if isinstance(operand, Deferred) else operand


_REWRITES: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
for _line in table_lines("transglot.ir", "rewrites.txt"):
    _REWRITES[head_of(_line), " => " if " => " in _line else " := "].append(_line)


@cache
def rewrites_of(op: str, mark: str) -> list[tuple[Term, Term]]:
    sides = (line.split(mark) for line in _REWRITES.get((op, mark), ()))
    return [(Notation(pattern).term(), Notation(meaning).term()) for pattern, meaning in sides]


class Builder:
    smallest_integer: ClassVar[t.Int] = t.I32
    """What smaller integers, characters and truths are promoted to."""

    def call(self, op: str, *operands: Operand, result: Type | None = None) -> Expr:
        """Raises `Mismatch` if the operation does not take these operands."""
        signature = operation(op)
        if not signature.takes(len(operands)):
            raise Mismatch(f"`{op}` with {len(operands)} operands")
        bound: dict[str, Type] = {}
        args = [self._bound(signature.parameter(at), each, bound) for at, each in enumerate(operands)]
        args = [self._fitted(signature.parameter(at), each, bound) for at, each in enumerate(args)]
        return self.simplified(Call(op, tuple(args), result or result_type(signature, args, bound)))

    def _bound(self, pattern: TypePattern, operand: Operand, bound: dict[str, Type]) -> Expr:
        if pattern.name == "fn" and pattern.inner and isinstance(operand, Deferred):
            expr = operand.function([expected_type(each, t.UNKNOWN, bound) for each in pattern.inner[:-1]])
        elif isinstance(operand, Deferred) and isinstance(held := bound.get(pattern.name), t.FunctionOf):
            expr = operand.function(held.parameters)
        else:
            expr = forced(operand)
        if pattern.name not in ("opt", "any", "T", "K", "V", "E"):
            expr = self.present(expr)
        if (pattern.name == "iter" and pattern.inner) or (
            pattern.name in ("list", "seq") and isinstance(expr.type, t.TupleOf)
        ):
            expr = self.listed(expr)
        self._bind(pattern, expr.type, bound)
        return expr

    def _bind(self, pattern: TypePattern, type_: Type, bound: dict[str, Type]) -> None:
        name = pattern.name
        if name.isupper():
            bound[name] = self._unified(name, bound.get(name), type_)
        elif name not in NAMED_TYPES and not isinstance(type_, t.Unknown) and name != "opt":
            if not TypePattern(name).admits(type_):
                raise Mismatch(f"{type_} where {name} is needed")
            for inner, actual in zip(pattern.inner, t.inner_types(type_), strict=False):
                self._bind(inner, actual, bound)
        elif name == "opt" and pattern.inner and pattern.inner[0].name.isupper():
            self._bind(pattern.inner[0], required(type_), bound)

    def _unified(self, variable: str, old: Type | None, new: Type) -> Type:
        found: Type | None
        if variable in "TKV":
            found = new if old is None else self.merged(old, new)
        elif variable in "CE":
            found = new if old is None else self.common(old, new)
        elif variable == "B" and new == t.BOOL and old in (None, t.BOOL):
            found = t.BOOL
        elif isinstance(new, t.TypeParameter | t.Unknown) and variable == "N":
            found = new
        else:
            found = old if isinstance(old, t.TypeParameter) else self.arithmetic(old or new, new)
            if variable in "ZB" and isinstance(found, t.Float):
                found = self.integer_for(found)
            elif variable == "F" and isinstance(found, t.Int):
                found = t.F64
        if found is None and old and variable in "TKVE":
            found = self.either(old, new)
        if found is None:
            raise Mismatch(f"a mix of {old} and {new}" if old else f"{new} as a number")
        return found

    def _fitted(self, pattern: TypePattern, expr: Expr, bound: dict[str, Type]) -> Expr:
        if pattern.name == "fn" and pattern.inner and isinstance(expr, Lambda):
            wanted = expected_type(pattern.inner[-1], expr.value.type, bound)
            return Lambda(expr.parameters, self.coerce(expr.value, wanted))
        wanted = expected_type(pattern, expr.type, bound)
        if pattern.name in NAMED_TYPES and isinstance(wanted, t.Int) and isinstance(expr.type, t.Int):
            return converted(expr, wanted)  # An index or size that did not fit would fail anyway.
        return self.coerce(expr, wanted)

    # What a language may decide otherwise

    def arithmetic(self, left: Type, right: Type) -> Type | None:
        return arithmetic_type(left, right, self.smallest_integer)

    def integer_for(self, real: t.Float) -> Type | None:
        """The type to which a float is converted where only integers will do."""
        return None

    def common(self, left: Type, right: Type) -> Type | None:
        """The type in which two values are compared."""
        return left if left == right else self.arithmetic(left, right) or join(left, right)

    def merged(self, declared: Type, given: Type) -> Type | None:
        """The type of a container's items, once this value is among them."""
        return declared if is_known(declared) else join(declared, given)

    def either(self, left: Type, right: Type) -> Type | None:
        """A type for values of two that have nothing in common."""
        return None

    def scalar(self, expr: Expr, wanted: Type) -> Expr:
        return converted(expr, wanted)

    def container(self, expr: Expr, wanted: Type) -> Expr:
        """A container with other items: a copy."""
        match expr.type, wanted:
            case t.ListOf(item), t.ListOf(wanted_item):
                each = temporary("item", item)
                return Comprehension(self.coerce(each, wanted_item), (Clause(each, expr),))
            case t.SetOf(), t.SetOf(item):
                return self.call("set.from", self.coerce(self.listed(expr), t.ListOf(item)), result=wanted)
        raise Mismatch(f"{expr.type} where {wanted} is needed")

    def object(self, expr: Expr, wanted: t.ObjectOf) -> Expr:
        """An object stands for one of its ancestors as it is, and a null stays one."""
        match expr:
            case Call("convert", (inner,), t.OptionalOf()):
                return self.coerce(inner, wanted)
        seen = as_ancestor(required(expr.type), wanted.of)
        if seen is None or (is_known(seen) and join(essence(seen), essence(wanted)) is None):
            raise Mismatch(f"{expr.type} where {wanted} is needed")
        match expr:
            case Call("instance", (Invoke(made),)) if made.is_constructor and is_known(wanted):
                given: dict[Type, Type] = {}  # A new object takes its type arguments from where it goes.
                bind_type_parameters(as_ancestor(made.result, wanted.of) or wanted, wanted, given)
                bind_type_parameters(made.result, expr.type, given)
                return Call("instance", expr.args, specialised(made.result, given))
        return Call("object.view", (expr,), seen) if isinstance(expr.type, t.OptionalOf) else expr

    def macro(self, name: str) -> Callable[..., Expr] | None:
        """What a table may name besides operations."""
        return None

    # Conversions

    def present(self, expr: Expr) -> Expr:
        return (
            self.simplified(Call("unwrap", (expr,), expr.type.item))
            if isinstance(expr.type, t.OptionalOf)
            else expr
        )

    def listed(self, expr: Expr) -> Expr:
        expr = self.present(expr)
        if isinstance(expr.type, t.ListOf):
            return expr
        if (item := item_of(expr.type)) is None:
            raise Mismatch(f"iterating over {expr.type}")
        if isinstance(expr.type, t.TupleOf):
            return self.coerce(expr, t.ListOf(item, kind=t.Kind.FROZEN))
        return Call("list.from", (expr,), t.ListOf(item))

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        """The value as an assignment to that type would leave it."""
        source = expr.type
        if source is wanted or source == wanted or isinstance(wanted, t.Unknown):
            return expr
        match expr:
            case Block(body, value):
                return Block(body, self.coerce(value, wanted))
            case Call("choose", (condition, *choices)) if not isinstance(source, t.Scalar) and not _unwraps(
                source, wanted
            ):
                return Call("choose", (condition, *(self.coerce(each, wanted) for each in choices)), wanted)
            case Literal(None) if isinstance(wanted, t.OptionalOf | t.ObjectOf | t.Dynamic):
                return Literal(None, wanted)
        if isinstance(wanted, t.ObjectOf) and isinstance(required(source), t.ObjectOf):
            return self.object(expr, wanted)
        if isinstance(wanted, t.OptionalOf):
            if not isinstance(source, t.OptionalOf):
                return Call("convert", (self.coerce(expr, wanted.item),), wanted)
        elif isinstance(source, t.OptionalOf):
            return self.coerce(self.present(expr), wanted)
        elif isinstance(wanted, t.UnionOf) and (
            choice := next((c for c in wanted.items if join(c, source) == c), None)
        ):
            return Call("convert", (self.coerce(expr, choice),), wanted)
        elif isinstance(expr, Literal) and source == t.I32 and isinstance(wanted, t.TypeParameter):
            return Call("convert", (expr,), wanted)
        elif isinstance(source, t.Scalar | t.Str) and isinstance(wanted, t.Scalar | t.Str):
            return self.scalar(expr, wanted)
        if made := self._made_as(expr, wanted):
            return made
        if essence(source) == essence(wanted):
            return expr
        before: Body = []
        if isinstance(source, t.TupleOf):
            whole = pinned(expr, before, "pair")
            parts = tuple(field(whole, at) for at in range(len(source.items)))
            if made := self._made_as(Call("tuple.of", parts, source), wanted):
                return after(before, made)
        if isinstance(source, t.OptionalOf) and isinstance(source.item, t.Scalar):
            value = pinned(expr, before)
            absent, held = Literal(None, wanted), self.coerce(self.present(value), wanted)
            return after(before, self.call("choose", self.call("is_null", value), absent, held))
        return self.container(expr, wanted)

    def _made_as(self, expr: Expr, wanted: Type) -> Expr | None:
        """An expression that makes a new container can simply make the one that is wanted."""
        match expr, wanted:
            case Call("list.of" | "tuple.of", args), t.ListOf(item):
                return Call("list.of", tuple(self.coerce(each, item) for each in args), wanted)
            case Call("set.of", args), t.SetOf(item):
                return Call("set.of", tuple(self.coerce(each, item) for each in args), wanted)
            case Call("map.of", args), t.MapOf(key, value):
                return Call(
                    "map.of", tuple(self.coerce(each, t.TupleOf((key, value))) for each in args), wanted
                )
            case Call("tuple.of", args), t.TupleOf(items) if len(args) == len(items):
                return Call("tuple.of", tuple(map(self.coerce, args, items)), wanted)
            case Call("list.filled", (count, value)), t.ListOf(item):
                return Call("list.filled", (count, self.coerce(value, item)), wanted)
            case Call("list.concat", args), t.ListOf():
                return Call("list.concat", tuple(self.coerce(each, wanted) for each in args), wanted)
            case Call("set.from", (items,)), t.SetOf(item):
                return Call("set.from", (self.coerce(items, t.ListOf(item)),), wanted)
            case Call("map.from", (items,)), t.MapOf(key, value):
                return Call("map.from", (self.coerce(items, t.ListOf(t.TupleOf((key, value)))),), wanted)
            case Call("map.counts", (items,)), t.MapOf(key, t.Int()):
                return Call("map.counts", (self.coerce(items, t.ListOf(key)),), wanted)
            case Call(op, (whole, *rest)), _ if op in _RESHAPING and type(whole.type) is type(wanted):
                return self.simplified(Call(op, (self.coerce(whole, wanted), *rest), wanted))
            case Comprehension(element, clauses), t.ListOf(item):
                return Comprehension(self.coerce(element, item), clauses)
            case Lambda(parameters, value), t.FunctionOf(_, t.VOID) if value.type != t.VOID:
                return Lambda(parameters, Block(as_statements(value), NOTHING))
            case Lambda(parameters, value), t.FunctionOf(_, result):
                return Lambda(parameters, self.coerce(value, result))
        return None

    # Terms

    def simplified(self, call: Call) -> Expr:
        for pattern, simpler in rewrites_of(call.op, " => "):
            found: Bindings = {}
            if pattern.match(call, found):
                return NEUTRAL.coerce(NEUTRAL.instantiate(simpler, found), call.type)
        if call.op not in _FOLDED:
            return call
        match call:
            case Call("copy", (Call("list.of", items),)):
                return Call("list.of", items, call.type)
            case Call("len", (whole,)) if isinstance(whole.type, t.TupleOf) and is_pure(whole):
                return integer(len(whole.type.items))
            case Call("tuple.get", (Call("tuple.of", parts), Literal(int(at)))) if all(map(is_pure, parts)):
                return parts[at]
            case Call("copy", (Block(body, Variable(is_temporary=True) as made) as block,)) if (
                made.type == call.type
            ):
                if any(
                    isinstance(each, Declare)
                    and each.variable is made
                    and root_of(each.value or NOTHING) is None
                    for each in body
                ):
                    return block
            case Call("is_instance", (value, kind)) if isinstance(kind.type, t.ObjectOf) and as_ancestor(
                required(value.type), kind.type.of
            ):
                return NEUTRAL.call("not", NEUTRAL.call("is_null", value))
            case Call("max", (Literal(int(one)) as first, Literal(int(other)) as second)):
                return first if one >= other else second
            case Call("concat", parts):
                return _joined(parts)
            case Call("neg", (Literal(int() | float() as value, t.Int(signed=True) | t.Float(), 10),)) if (
                value
            ):
                return Literal(-value, call.type)
        return call

    def instantiate(self, term: Term, holes: Holes) -> Expr:
        """Build a term. What fills a hole is evaluated once, however often the term names it."""
        before: Body = []
        if len(names := term.holes()) == len(set(names)):
            return forced(self._built(term, holes))
        values, uses, earlier = dict(holes), Counter(names), list[str]()
        for name, hole in holes.items():
            if isinstance(hole, tuple) or (isinstance(hole, Deferred) and uses[name] < 2):
                continue
            if uses[name] > 1 and not is_pure(value := forced(hole)):
                # It now runs ahead of the term, so what it could disturb must run ahead of it.
                for other in earlier:
                    due = values[other]
                    if not isinstance(due, tuple) and is_disturbed(forced(due), by=value):
                        values[other] = kept(forced(due), before)
            values[name] = pinned(forced(hole), before) if uses[name] > 1 else hole
            earlier.append(name)
        return after(before, forced(self._built(term, values)))

    def _built(self, term: Term, holes: Holes) -> Operand:
        if term.constant:
            return self.constant(term.constant)
        if term.operands is None:
            value = holes[term.name]
            assert not isinstance(value, tuple)
            return value
        if term.name in ("updating", "updated"):
            subject, change = term.operands
            form = self.updating if term.name == "updating" else self.updated
            value = forced(self._built(subject, holes))
            return form(value, lambda it: forced(self._built(change, {**holes, "it": it})))
        operands: list[Operand] = []
        for each in term.operands:
            spread = holes[each.name] if each.is_spread else (self._built(each, holes),)
            operands += spread if isinstance(spread, tuple) else [spread]
        stated = next((NAMED_TYPES.get(guard.choices[0].name) for guard in term.guards), None)
        if macro := self.macro(term.name):
            return macro(*operands, *[stated] * bool(stated))
        if term.name == "convert" and stated:
            return converted(self.present(forced(operands[0])), stated)
        return self.call(
            term.name, *operands, result=stated if operation(term.name).result.name == "given" else None
        )

    def constant(self, literal: Literal) -> Expr:
        return literal

    def updating(self, value: Expr, effect: Callable[[Expr], Expr]) -> Expr:
        before: Body = []
        it = kept(value, before, "items" if isinstance(value.type, t.Container) else "value")
        return Block([*before, *as_statements(effect(it))], it)

    def updated(self, place: Expr, change: Callable[[Expr], Expr]) -> Expr:
        """Only readers assign in their tables."""
        raise NotImplementedError


def _unwraps(source: Type, wanted: Type) -> bool:
    return isinstance(source, t.OptionalOf) and not isinstance(wanted, t.OptionalOf | t.ObjectOf)


def _joined(parts: Sequence[Expr]) -> Expr:
    """One flat concatenation, with neighbouring literals as one."""
    flat: list[Expr] = []
    for part in parts:
        for each in part.args if isinstance(part, Call) and part.op == "concat" else [part]:
            if isinstance(each, Literal) and flat and isinstance(last := flat[-1], Literal):
                flat[-1] = Literal(f"{last.value}{each.value}", t.STR)
            elif not isinstance(each, Literal) or each.value:
                flat.append(each)
    if len(flat) == 1 and flat[0].type == t.STR:
        return flat[0]
    return Call("concat", tuple(flat), t.STR) if flat else Literal("", t.STR)


def converted(expr: Expr, wanted: Type) -> Expr:
    """A scalar as another that has the same value."""
    source = expr.type
    if source == wanted or (isinstance(source, t.Str) and isinstance(wanted, t.Str)):
        return expr
    if wanted == t.BOOL and isinstance(source, t.Scalar):
        return (
            Literal(expr != zero_of(source), t.BOOL)
            if isinstance(expr, Literal)
            else call("ne", expr, zero_of(source))
        )
    if isinstance(source, t.Str) or (isinstance(wanted, t.Str) and source != t.CHAR):
        raise Mismatch(f"{source} where {wanted} is needed")
    match expr, wanted:
        case Literal(int(value), _, base), t.Int() if wanted.holds(value):
            return Literal(int(value), wanted, base)
        case Literal(int() | float() as value), t.Float() if abs(value) < 1e300:
            return Literal(float(value), wanted)
        case Literal(int(value)), t.Char() if 0 <= value < 128:
            return Literal(chr(value), wanted)
        case Literal(str(value)), t.Str():
            return Literal(value, t.STR)
        case Call("convert", (inner,), t.Int()), _ if isinstance(inner.type, t.Int) or isinstance(
            wanted, t.Int
        ):
            return converted(inner, wanted)
        case Call("convert", (inner,), t.Int()), t.Char() if inner.type == t.CHAR:
            return inner
    if (source in (t.CHAR, t.BOOL) and isinstance(wanted, t.Float)) or (
        wanted == t.CHAR and not isinstance(source, t.Int)
    ):
        expr = Call("convert", (expr,), t.I32)
    return Call("convert", (expr,), t.STR if isinstance(wanted, t.Str) else wanted)


def field(whole: Expr, at: int) -> Expr:
    return call("tuple.get", whole, integer(at))


def as_statements(expr: Expr) -> Body:
    """The effects of an expression whose value is not used."""
    match expr:
        case Update(target, value):
            return [Assign(target, value)]
        case Block(body, value):
            return [*body, *([] if is_pure(value) else as_statements(value))]
        case Call("choose", (condition, chosen, other)):
            if not (body := as_statements(chosen)):
                return [If(call("not", condition), as_statements(other))]
            return [If(condition, body, as_statements(other))]
        case Call("and" | "or" as op, (left, right)):
            return [If(left if op == "and" else call("not", left), as_statements(right))]
        case Call("object.view" | "instance" | "deep_copy", (inner,)) | Member(inner):
            return as_statements(inner)
        case Call(
            "convert" | "wrap" | "unwrap" | "is_empty" | "position" | "position.keyed" | "position.backward",
            (*_, inner),
        ):
            return as_statements(inner)
        case Call(_, operands) if not is_pure(expr) and _is_arithmetic(expr):
            return [statement for each in operands for statement in as_statements(each)]
    # A pure expression is kept if it may be there to fail, as in `int(text)`.
    return [Evaluate(expr)] if expr != NOTHING and not (is_pure(expr) and not may_fail(expr)) else []


def _is_arithmetic(expr: Call) -> bool:
    is_plain = not has_own_effect(expr) and not may_fail(expr)
    return is_plain and all(isinstance(each.type, t.Scalar) for each in (expr, *expr.args))


def may_fail(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.op in _FAILING


NEUTRAL = Builder()
call, convert = NEUTRAL.call, NEUTRAL.coerce
