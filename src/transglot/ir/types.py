"""The types of values, free of any language. `str()` of a type is its name in messages."""

from collections.abc import Iterator
from dataclasses import dataclass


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

    @property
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
    def __str__(self) -> str:
        return "str"


@dataclass(frozen=True)
class ListOf:
    """Any sequence: array, list, queue, stack, or pointer to the first of several."""

    item: "Type"
    length: int | None = None
    """Set where the declaration fixes it."""

    def __str__(self) -> str:
        return f"list[{self.item}]"


@dataclass(frozen=True)
class SetOf:
    item: "Type"

    def __str__(self) -> str:
        return f"set[{self.item}]"


@dataclass(frozen=True)
class MapOf:
    key: "Type"
    value: "Type"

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

    def __str__(self) -> str:
        return f"optional[{self.item}]"


@dataclass(frozen=True)
class Dynamic:
    """Any value: a type parameter, `Object`, or Python without an annotation."""

    def __str__(self) -> str:
        return "any"


@dataclass(frozen=True)
class Opaque:
    """A type with no neutral form, such as a user's class."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


Type = (
    Void | Bool | Int | Float | Char | Str | ListOf | SetOf | MapOf | TupleOf | OptionalOf | Dynamic | Opaque
)


def nested_types(type_: Type) -> Iterator[Type]:
    """A type and all those inside it."""
    yield type_
    match type_:
        case ListOf(item) | SetOf(item) | OptionalOf(item):
            yield from nested_types(item)
        case MapOf(key, value):
            yield from nested_types(key)
            yield from nested_types(value)
        case TupleOf(items):
            for item in items:
                yield from nested_types(item)
