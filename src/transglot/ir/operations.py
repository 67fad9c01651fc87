"""The library operations, each declared once in `operations.txt`."""

from functools import cache
from typing import NamedTuple

from transglot.ir.terms import Notation, TypePattern, head_of, table_lines

_LINES = {head_of(line): line for line in table_lines("transglot.ir", "operations.txt")}
NAMES = _LINES.keys()


class Operation(NamedTuple):
    name: str
    parameters: tuple[TypePattern, ...]
    result: TypePattern
    is_variadic: bool
    """The last parameter stands for any number of operands."""
    traits: frozenset[str]

    def parameter(self, at: int) -> TypePattern:
        return self.parameters[min(at, len(self.parameters) - 1)]

    def takes(self, count: int) -> bool:
        return count >= len(self.parameters) - 1 if self.is_variadic else count == len(self.parameters)


@cache
def operation(name: str) -> Operation:
    """Parsed on first use, since a file names few of them."""
    signature, _, rest = _LINES[name].partition(" -> ")
    result, _, traits = rest.partition("  ")
    notation, parameters = Notation(signature.replace("*", "").partition("(")[2]), []
    while not notation.skip(")"):
        parameters.append(notation.type_pattern())
        notation.skip(",")
    return Operation(
        name, tuple(parameters), Notation(result).type_pattern(), "*" in signature, frozenset(traits.split())
    )


def with_trait(trait: str) -> frozenset[str]:
    return frozenset(name for name, line in _LINES.items() if trait in line.partition("  ")[2].split())


MUTATING, ACTING, ITEM_ACCESS, SAME_OBJECT = map(with_trait, ("mutates", "acts", "item", "same"))
PICKING = frozenset({"list.min", "list.max", "list.min_by", "list.max_by"})
"""They give one of the items itself, yet are no place."""
SHALLOW = frozenset({
    "copy", "slice", "slice.clamped", "slice.stepped", "list.from", "list.sorted", "list.reversed",
    "list.concat", "map.values", "map.items",
})  # fmt: skip
"""They make a new list or container of the very items of their first operand."""
