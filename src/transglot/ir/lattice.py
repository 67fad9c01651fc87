"""Relations among types: what two have in common, and one type made from another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from typing import TYPE_CHECKING

from transglot.ir.types import (
    I32,
    STR,
    UNKNOWN,
    Bool,
    Char,
    Container,
    EnumOf,
    Float,
    FunctionOf,
    Int,
    Kind,
    ListOf,
    MapOf,
    ObjectOf,
    OptionalOf,
    Order,
    Scalar,
    SetOf,
    Str,
    TupleOf,
    Type,
    TypeParameter,
    UnionOf,
    Unknown,
    inner_types,
)  # fmt: skip

if TYPE_CHECKING:
    from transglot.ir.nodes import Class

HEAPS = frozenset({Kind.MIN_HEAP, Kind.MAX_HEAP})


def with_inner(type_: Type, inner: Sequence[Type]) -> Type:
    """The reverse of `inner_types`."""
    match type_:
        case ListOf() | SetOf() | OptionalOf():
            return replace(type_, item=inner[0])
        case MapOf():
            return replace(type_, key=inner[0], value=inner[1])
        case TupleOf() | UnionOf():
            return replace(type_, items=tuple(inner))
        case ObjectOf():
            return replace(type_, arguments=tuple(inner))
        case FunctionOf():
            return FunctionOf(tuple(inner[:-1]), inner[-1])
    return type_


def map_type(type_: Type, change: Callable[[Type], Type]) -> Type:
    """Apply `change` to every level of a type, innermost first."""
    inner = inner_types(type_)
    return change(with_inner(type_, [map_type(each, change) for each in inner]) if inner else type_)


def specialised(type_: Type, given: Mapping[Type, Type]) -> Type:
    """With these types for its type parameters."""
    return map_type(type_, lambda level: given.get(level, level)) if given else type_


def as_ancestor(type_: Type, ancestor: "Class | None") -> ObjectOf | None:
    """An object as one of a class that it is or inherits from, with the type arguments that this gives."""
    if not isinstance(type_, ObjectOf):
        return None
    if type_.of is ancestor:
        return type_
    given = dict[Type, Type](zip(type_.of.type_parameters, type_.arguments, strict=False))
    found = (as_ancestor(specialised(base, given), ancestor) for base in type_.of.bases)
    return next(filter(None, found), None)


def bind_type_parameters(declared: Type, actual: Type, given: dict[Type, Type]) -> None:
    if isinstance(declared, TypeParameter):
        given[declared] = given[declared] if is_known(given.get(declared, UNKNOWN)) else actual
    elif isinstance(declared, ObjectOf):
        actual = as_ancestor(required(actual), declared.of) or UNKNOWN
    for pair in zip(inner_types(declared), inner_types(actual), strict=False):
        bind_type_parameters(*pair, given)


def as_member(declared: Type, home: "Class | None", whole: Type) -> Type:
    """A type that a generic class declares, as it is for one of its objects."""
    if home is None or not home.type_parameters or (seen := as_ancestor(required(whole), home)) is None:
        return declared
    return specialised(declared, dict(zip(home.type_parameters, seen.arguments, strict=False)))


def plain_level(type_: Type) -> Type:
    """One level of a type, without what only told a reader how to understand the source."""
    match type_:
        case ListOf(item, _, kind):
            return ListOf(item, None, kind if kind in HEAPS else Kind.LIST)
        case SetOf(order=Order.DESCENDING | Order.BITS) | MapOf(order=Order.DESCENDING):
            return replace(type_, order=Order.SORTED)
        case MapOf(key, value, order):
            return MapOf(key, value, order)
        case Str():
            return STR
        case OptionalOf(item, True):
            return OptionalOf(item)
    return type_


@lru_cache(maxsize=4096)
def essence(type_: Type) -> Type:
    """Values whose types have one essence can stand for each other with no conversion."""

    def unordered(level: Type) -> Type:
        level = plain_level(level)
        if isinstance(level, ObjectOf):
            return ObjectOf(level.of, level.arguments)
        return replace(level, order=Order.UNSPECIFIED) if isinstance(level, SetOf | MapOf) else level

    return map_type(type_, unordered)


def is_known(type_: Type) -> bool:
    return not isinstance(type_, Unknown) and all(map(is_known, inner_types(type_)))


def is_mutable(type_: Type) -> bool:
    """Whether sharing a value differs from copying it. To copy a reference to an object is to share it."""
    if isinstance(type_, ObjectOf):
        return type_.of.is_value
    return isinstance(type_, Container) or any(map(is_mutable, inner_types(type_)))


def required(type_: Type) -> Type:
    return type_.item if isinstance(type_, OptionalOf) else type_


def optional(type_: Type) -> OptionalOf:
    return OptionalOf(required(type_))


def item_of(type_: Type) -> Type | None:
    """What iterating gives."""
    match type_:
        case ListOf(item) | SetOf(item) | MapOf(item):
            return item
        case Str():
            return Char()
        case TupleOf(items):
            return join_all(items)
    return None


def widens(source: Int, target: Int) -> bool:
    """Whether the target holds every value of the source."""
    if source.bounds is None:
        return target.bits is None
    return target.holds(source.bounds[0]) and target.holds(source.bounds[1])


def arithmetic_type(left: Type, right: Type, smallest: Int = I32) -> Type | None:
    """The type in which two numbers are combined. Smaller integers, characters and truths are promoted."""
    if not isinstance(left, Scalar) or not isinstance(right, Scalar):
        return None
    if floats := [each for each in (left, right) if isinstance(each, Float)]:
        return max(floats, key=lambda each: each.bits)
    integers = [smallest, *(each for each in (left, right) if isinstance(each, Int))]
    return max(integers, key=lambda each: (each.bits or 1 << 16, not each.signed))


def join(left: Type, right: Type) -> Type | None:
    """The least type that holds the values of both, if there is one."""
    if left == right or isinstance(right, Unknown):
        return left
    if isinstance(left, Unknown):
        return right
    match left, right:
        case (OptionalOf(), _) | (_, OptionalOf()):
            item = join(required(left), required(right))
            return item and OptionalOf(item)
        case ObjectOf(), ObjectOf() if left.of is not right.of:
            pairs = ((as_ancestor(left, each), as_ancestor(right, each)) for each in left.of.lineage())
            return next((join(one, other) for one, other in pairs if one and other), None)
        case ObjectOf(), ObjectOf() if not left.arguments:
            return left
        case Char() | Str(), Char() | Str():
            return STR
        case Bool() | Int() | Float(), Bool() | Int() | Float():
            return arithmetic_type(left, right)
        case TupleOf(these), TupleOf(those) if len(these) != len(those):
            item = join_all([*these, *those])
            return item and ListOf(item, kind=Kind.FROZEN)
        case (TupleOf(items), ListOf() as whole) | (ListOf() as whole, TupleOf(items)):
            item = join_all([whole.item, *items])
            return item and replace(whole, item=item)
    if type(left) is not type(right) or not inner_types(left) or isinstance(left, UnionOf):
        return None
    inner = [join(*pair) for pair in zip(inner_types(left), inner_types(right), strict=False)]
    if None in inner or len(inner_types(left)) != len(inner_types(right)):
        return None
    return with_inner(right if _says_more(right, left) else left, [each for each in inner if each])


def same_choice(left: Type, right: Type) -> bool:
    """Whether a running program could not tell their values apart by kind."""
    if isinstance(left, Char | Str):
        return isinstance(right, Char | Str)
    is_uneven = isinstance(left, TupleOf) and len(left.items) != len(inner_types(right))
    return type(left) is type(right) and not is_uneven


def blurs(left: Type, right: Type) -> bool:
    """Whether joining them makes floats of integers."""
    left, right = required(left), required(right)
    return {type(left), type(right)} == {Int, Float} or any(map(blurs, inner_types(left), inner_types(right)))


def union_of(left: Type, right: Type, is_exact: bool = False) -> Type | None:
    """As `join`, but with a choice of types where that fails, or if exact, where it `blurs`."""
    is_choice = isinstance(left, UnionOf) or isinstance(right, UnionOf) or (is_exact and blurs(left, right))
    if not is_choice and (joined := join(left, right)):
        return joined
    recur = partial(union_of, is_exact=is_exact)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return join(left, right)
    if isinstance(left, OptionalOf) or isinstance(right, OptionalOf):
        return (item := recur(required(left), required(right))) and OptionalOf(item)
    if same_choice(left, right) and isinstance(left, Container | TupleOf):
        inner = list(filter(None, map(recur, inner_types(left), inner_types(right))))
        whole = right if _says_more(right, left) else left
        return with_inner(whole, inner) if len(inner) == len(inner_types(left)) else None
    choices: list[Type] = []
    for each in (e for side in (left, right) for e in (side.items if isinstance(side, UnionOf) else [side])):
        known = next((choice for choice in choices if same_choice(choice, each)), UNKNOWN)
        grown = recur(known, each) if isinstance(each, Container | TupleOf) else join(known, each)
        if not isinstance(grown, Scalar | Str | Container | TupleOf | ObjectOf | EnumOf):
            return None
        choices = [*(choice for choice in choices if choice is not known), STR if grown == Char() else grown]
    return UnionOf(tuple(sorted(choices, key=lambda each: (len(inner_types(each)), type(each).__name__))))


def join_all(types: Sequence[Type]) -> Type | None:
    start: Type | None = UNKNOWN
    return reduce(lambda joined, each: joined and join(joined, each), types, start)


def _says_more(one: Type, other: Type) -> bool:
    match one, other:
        case ListOf(), ListOf():
            return other.kind is Kind.FROZEN or (other.kind is Kind.LIST and one.kind is not Kind.FROZEN)
        case MapOf(), MapOf():
            return other.missing is None and one.missing is not None
    return False
