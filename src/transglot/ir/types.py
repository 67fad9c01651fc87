"""The types of values, free of any language. `str()` of a type is its name in messages."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transglot.ir.nodes import Class


class Kind(Enum):
    """How a sequence is held. Heaps mean something of their own; the rest can stand for each other."""

    LIST = auto()
    ARRAY = auto()
    DEQUE = auto()
    STACK = auto()
    QUEUE = auto()
    FROZEN = auto()
    MIN_HEAP = auto()
    MAX_HEAP = auto()
    SORTED = auto()


class Order(Enum):
    """In which order a set or map gives its items."""

    UNSPECIFIED = auto()
    INSERTION = auto()
    SORTED = auto()
    DESCENDING = auto()
    """Only a reader sees it, and runs backwards over what is then `SORTED`."""
    BITS = auto()
    """Only a reader sees it: a `SORTED` set of the indices of the bits that are set."""


@dataclass(frozen=True)
class Void:
    def __str__(self) -> str:
        return "nothing"


@dataclass(frozen=True)
class Bool:
    def __str__(self) -> str:
        return "bool"


@dataclass(frozen=True)
class Int:
    bits: int | None = None
    """None for integers of any size."""
    signed: bool = True

    @cached_property
    def bounds(self) -> tuple[int, int] | None:
        if self.bits is None:
            return None
        count = 1 << self.bits
        return (-count // 2, count // 2 - 1) if self.signed else (0, count - 1)

    def holds(self, value: int) -> bool:
        return self.bounds is None or self.bounds[0] <= value <= self.bounds[1]

    def __str__(self) -> str:
        return f"{'' if self.signed else 'u'}int{self.bits or ''}"


@dataclass(frozen=True)
class Float:
    bits: int = 64

    def __str__(self) -> str:
        return f"float{self.bits}"


@dataclass(frozen=True)
class Char:
    def __str__(self) -> str:
        return "char"


@dataclass(frozen=True)
class Str:
    is_builder: bool = False
    """It is changed in place."""

    def __str__(self) -> str:
        return "str"


@dataclass(frozen=True)
class ListOf:
    """Any sequence: array, list, queue, stack, or pointer to the first of several."""

    item: "Type"
    length: int | None = None
    """Set where the declaration fixes it."""
    kind: Kind = Kind.LIST

    def __str__(self) -> str:
        return f"list[{self.item}]"


@dataclass(frozen=True)
class SetOf:
    item: "Type"
    order: Order = Order.UNSPECIFIED

    def __str__(self) -> str:
        return f"set[{self.item}]"


@dataclass(frozen=True)
class MapOf:
    key: "Type"
    value: "Type"
    order: Order = Order.UNSPECIFIED
    missing: Hashable = None
    """What looking up an absent key does, in a reader's own terms. No pass or writer sees it."""

    def __str__(self) -> str:
        return f"map[{self.key}, {self.value}]"


@dataclass(frozen=True)
class TupleOf:
    items: tuple["Type", ...]

    def __str__(self) -> str:
        return f"tuple[{', '.join(map(str, self.items))}]"


@dataclass(frozen=True)
class OptionalOf:
    item: "Type"
    is_wrapper: bool = False
    """Only a reader sees it: an object with methods of its own holds the item."""

    def __str__(self) -> str:
        return f"optional[{self.item}]"


@dataclass(frozen=True)
class Dynamic:
    """Any value, or null. To the checker also a type parameter, and Python without an annotation."""

    def __str__(self) -> str:
        return "any"


@dataclass(frozen=True)
class Opaque:
    """A type with no neutral form, such as an iterator."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


@dataclass(frozen=True)
class Unknown:
    """Not inferred yet, like the items of an empty list. No writer sees it."""

    def __str__(self) -> str:
        return "unknown"


@dataclass(frozen=True)
class TypeParameter:
    name: str
    is_ordered: bool = False

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class FunctionOf:
    parameters: tuple["Type", ...]
    result: "Type"

    def __str__(self) -> str:
        return f"function[{', '.join(map(str, (*self.parameters, self.result)))}]"


@dataclass(frozen=True)
class UnionOf:
    """The result of a function that returns unrelated types."""

    items: tuple["Type", ...]

    def __str__(self) -> str:
        return " | ".join(map(str, self.items))


@dataclass(frozen=True)
class ObjectOf:
    """A reference to an object of one of the program's classes, or null."""

    of: "Class"
    arguments: tuple["Type", ...] = ()
    is_value: bool = False
    """The source copies it where it is stored. No writer sees this."""

    def __str__(self) -> str:
        return self.of.name + (f"[{', '.join(map(str, self.arguments))}]" if self.arguments else "")


@dataclass(frozen=True)
class EnumOf:
    of: "Class"

    def __str__(self) -> str:
        return self.of.name


Scalar = Bool | Int | Float | Char
Container = ListOf | SetOf | MapOf
Type = (
    Void | Scalar | Str | Container | TupleOf | OptionalOf | FunctionOf | UnionOf
    | ObjectOf | EnumOf | TypeParameter | Dynamic | Opaque | Unknown
)  # fmt: skip

VOID, BOOL, CHAR, STR, UNKNOWN = Void(), Bool(), Char(), Str(), Unknown()
I32, I64, U32, U64, BIG = Int(32), Int(64), Int(32, signed=False), Int(64, signed=False), Int()
F32, F64 = Float(32), Float(64)
ANY = Dynamic()
ERROR = Opaque("exception")
READER, WRITER = Opaque("an input"), Opaque("an output")


_SIMPLE = frozenset({Void, Bool, Int, Float, Char, Str, Unknown})


def inner_types(type_: Type) -> tuple[Type, ...]:
    if type(type_) in _SIMPLE:
        return ()
    match type_:
        case ListOf(item) | SetOf(item) | OptionalOf(item):
            return (item,)
        case MapOf(key, value):
            return key, value
        case TupleOf(items) | UnionOf(items) | ObjectOf(_, items):
            return items
        case FunctionOf(parameters, result):
            return (*parameters, result)
    return ()


def nested_types(type_: Type) -> Iterator[Type]:
    """A type and all those inside it."""
    yield type_
    for inner in inner_types(type_):
        yield from nested_types(inner)
