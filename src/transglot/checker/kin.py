"""Methods that do one job under different names, and how their results compare."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from transglot.checker.binding import plain_name
from transglot.languages.outline import Entry, Role
from transglot.languages.wire import Value

_ORDER = ("compareto", "operator<=>")
_HASH = ("hashcode", "hash")
_RELATIONS = {
    "==": ("equals", "eq", "operator=="),
    "!=": ("ne", "operator!=", "notequals"),
    "<": ("lt", "operator<", "lessthan"),
    "<=": ("le", "operator<=", "lessorequal"),
    ">": ("gt", "operator>", "greaterthan"),
    ">=": ("ge", "operator>=", "greaterorequal"),
}
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NEGATED = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_SAME_RESULT = [
    names.split()
    for names in (
        "tostring str repr",
        "len size length",
        "getitem operator[] get at",
        "contains has",
        "iter iterator begin end",
        "call operator() apply",
        "bool operatorbool",
        "plus operator+ add",
        "minus operator- sub subtract",
        "neg operator- negate",
        "times operator* mul multiply",
        "truediv operator/ divide div floordiv",
        "mod operator% remainder",
        "and operator&",
        "or operator|",
        "xor operator^",
        "lshift operator<< shiftleft",
        "rshift operator>> shiftright",
        "invert operator~",
    )
]
# One side returns its object or an old value, and the other nothing.
_SAME_EFFECT = [
    names.split()
    for names in (
        "setitem set put",
        "delitem remove erase",
        "iadd operator+= addassign",
        "isub operator-= subtractassign",
        "imul operator*= multiplyassign",
        "itruediv operator/= divideassign",
        "operator= assign",
    )
]


Viewer = Callable[[Value], Value]


def _itself(value: Value) -> Value:
    return value


@dataclass(frozen=True)
class View:
    """What is compared of each side's result."""

    source: Viewer = _itself
    target: Viewer = _itself
    swaps: bool = False
    """The translation takes the two operands the other way round."""


def key_of(name: str) -> str:
    return plain_name(name).replace(" ", "")


def is_operator(entry: Entry) -> bool:
    return entry.name.endswith("__") or not entry.name.isidentifier()


def is_equality(entry: Entry) -> bool:
    return key_of(entry.name) in _RELATIONS["=="] and len(entry.parameters) == 2


def is_ordering(entry: Entry) -> bool:
    return key_of(entry.name) in _ORDER and len(entry.parameters) == 2


def is_hash(entry: Entry) -> bool:
    takes_object = entry.has_receiver or entry.routine is None or entry.routine.function.name != entry.name
    return key_of(entry.name) in _HASH and len(entry.parameters) == 1 and takes_object


def view_between(source: Entry, target: Entry) -> View:
    """For two that are known to belong together."""
    if is_hash(source):
        return View(_nothing, _nothing)
    return next((view for name, view in kin_of(source) if name == key_of(target.name)), View())


def rivals_of(entry: Entry) -> list[str]:
    """The names that have a better claim to a kin's translation, as `__str__` has before `__repr__`."""
    own = key_of(entry.name)
    return [
        name for names in _SAME_RESULT if own in names and own != "end" for name in names[: names.index(own)]
    ]


def kin_of(entry: Entry) -> Iterator[tuple[str, View]]:
    """The names that its translation may have, likeliest first."""
    own, is_binary = key_of(entry.name), len(entry.parameters) == 2
    if is_hash(entry):
        yield from ((name, View(_nothing, _nothing)) for name in _HASH)
    elif is_binary and own in _ORDER:
        yield from ((name, View(_sign, _sign)) for name in _ORDER)
        yield from ((name, View(source=_against_zero(sign))) for sign in _TESTS for name in _RELATIONS[sign])
    elif is_binary and (sign := next((sign for sign, names in _RELATIONS.items() if own in names), "")):
        yield from _kin_of_relation(sign)
    yield from [(own, View())] * (not is_operator(entry))
    for names in _SAME_EFFECT:
        if own in names:
            others = (
                name
                for name in names
                if is_operator(entry) or name == names[0] or name.startswith("operator")
            )
            yield from (
                (name, View(_nothing, _nothing)) for name in others if is_operator(entry) or name != own
            )
    # Beside `plus`, a method named `add` is likelier to change its object than to be `__add__`.
    yield from ((name, View()) for names in _SAME_RESULT if own in names for name in names)
    yield own, View()
    yield from ((name, View()) for name in _accessor_names(entry))


def _kin_of_relation(sign: str) -> Iterator[tuple[str, View]]:
    yield from ((name, View()) for name in _RELATIONS[sign])
    if sign in _TESTS:
        yield from ((name, View(target=_against_zero(sign))) for name in _ORDER)
        yield from ((name, View(swaps=True)) for name in _RELATIONS[_MIRRORED[sign]])
        yield from (
            (name, View(target=_negation, swaps=True)) for name in _RELATIONS[_MIRRORED[_NEGATED[sign]]]
        )
    yield from ((name, View(target=_negation)) for name in _RELATIONS[_NEGATED[sign]])


def _accessor_names(entry: Entry) -> list[str]:
    own = key_of(entry.name)
    prefixes = {0: ("get", "is"), 1: ("set",)}.get(len(entry.signature.parameters), ())
    if entry.role in (Role.GETTER, Role.SETTER):
        return [prefix + own for prefix in prefixes]
    return [own.removeprefix(prefix) for prefix in prefixes if own.startswith(prefix) and entry.has_receiver]


def _nothing(value: Value) -> Value:
    return None


def _negation(value: Value) -> Value:
    return not value if isinstance(value, int) else value


def _sign(value: Value) -> Value:
    return (value > 0) - (value < 0) if isinstance(value, int | float) else value


def _against_zero(sign: str) -> Viewer:
    return lambda value: _TESTS[sign](value, 0) if isinstance(value, int | float) else value
