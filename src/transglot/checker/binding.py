"""Passing the source's arguments to a translation, whatever containers its parameters declare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from transglot.checker.inputs import is_length_name
from transglot.checker.values import children, length_of, numbers
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.outline import Parameter
from transglot.languages.stand_ins import kind_of
from transglot.languages.wire import Entries, Kept, Members, StandIn, Value


class Unfit(Exception):
    """A value that a type cannot hold."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """What `snake_case`, `camelCase` and a name with a trailing `_` have in common."""
    return name.replace("_", "").lower()


def adapt(value: Value, type_: Type) -> Value:
    """The same value as the type holds it."""
    match type_, value:
        case types.ListOf(types.Int() as item, None), list() if all(type(each) is int for each in value):
            # The commonest argument by far, so only its extremes are looked at.
            found = numbers(value) or [0]
            if item.holds(int(min(found))) and item.holds(int(max(found))):
                return value
        case (types.Dynamic(), _) | (types.OptionalOf(), None) | (types.Opaque(), Kept()):
            return value
        case types.OptionalOf(item), _:
            return adapt(value, item)
        case _, StandIn(kind) if kind == kind_of(type_):
            return value
        case types.Bool(), int() if value in (0, 1):
            return bool(value)
        case types.Int(), int() if type_.holds(value):
            return int(value)
        case types.Float(), int() | float():
            return float(value)
        case types.Char(), str() if len(value) == 1 and value.isascii():
            return value
        case types.Str(), str():
            return value
        case types.Str(), list() if all(isinstance(item, str) and len(item) == 1 for item in value):
            return "".join(map(str, value))
        case types.ListOf(types.Char() | types.Str() as item), str():
            return adapt(list(value), type_)
        case types.ListOf(item, length), list() | tuple() | Members() if length in (
            None,
            len(children(value)),
        ):
            return [adapt(each, item) for each in children(value)]
        case types.SetOf(item), Members(items):
            return Members([adapt(each, item) for each in items])
        case types.MapOf(key, item), Entries(pairs):
            return Entries([(adapt(first, key), adapt(second, item)) for first, second in pairs])
        case types.TupleOf(items), list() | tuple() if len(items) == len(value):
            return tuple(map(adapt, value, items))
    raise Unfit(type_)


def fits(value: Value, type_: Type) -> bool:
    try:
        adapt(value, type_)
    except Unfit:
        return False
    return True


@dataclass(frozen=True)
class Binding:
    """Which parameter of the source each one of the translation stands for."""

    source: Sequence[Parameter]
    target: Sequence[Parameter]
    origins: Sequence[int | None]
    """None for a length that only the translation takes."""
    enforces_types: bool

    @classmethod
    def between(
        cls,
        source: Sequence[Parameter],
        target: Sequence[Parameter],
        enforces_types: bool,
        is_variadic: bool = False,
    ) -> "Binding | None":
        """By position. One side may have lengths that the other lacks, and the translation more defaults."""
        if is_variadic:
            target = [*target, *(Parameter(each.name, types.Dynamic()) for each in source[len(target) :])]
        if len(target) >= len(source) and all(parameter.default for parameter in target[len(source) :]):
            return cls(source, target[: len(source)], range(len(source)), enforces_types)
        ours, theirs = _shared(source, target), _shared(target, source)
        if len(ours) != len(theirs) or not ours:
            return None
        origins = dict(zip(theirs, ours, strict=True))
        return cls(source, target, [origins.get(index) for index in range(len(target))], enforces_types)

    def pairs(self) -> list[tuple[int, int]]:
        """Positions in the source and in the translation."""
        return [(origin, index) for index, origin in enumerate(self.origins) if origin is not None]

    def clash(self, types_: Sequence[Type]) -> str:
        """Why values of these types are not meant for both sides, though the translation may be right."""
        for origin, index in self.pairs():
            ours, theirs = types_[origin], self.target[index].type
            is_open = not self.enforces_types and not kind_of(theirs)
            is_other_case = (
                self.source[origin].is_sample
                and not self.is_boxed(origin, index)
                and _are_unlike(ours, theirs)
            )
            if is_other_case or (kind_of(ours) != kind_of(theirs) and not is_open):
                return f"the translation takes {theirs} for `{self.source[origin].name}`, the source {ours}"
        return ""

    def takes(self, arguments: Sequence[Value]) -> bool:
        """Without a length of its own, the translation can only be asked about whole sequences."""
        lengths = {length_of(argument) for argument in arguments}
        return all(
            value in lengths
            for index, value in enumerate(arguments)
            if index not in self.origins and isinstance(value, int) and self.source[index].name
        )

    def arguments(self, given: Sequence[Value]) -> list[Value]:
        """Raises `Unfit`."""
        passed: list[Value] = []
        for parameter, origin in zip(self.target, self.origins, strict=True):
            if origin is not None:
                passed.append(self._pass(given[origin], self.source[origin], parameter))
            else:
                lengths = [length_of(value) for value in (*reversed(passed), *given)]
                passed.append(adapt(next((n for n in lengths if n is not None), None), parameter.type))
        return passed

    def is_boxed(self, origin: int, index: int) -> bool:
        return _is_boxed(self.source[origin], self.target[index])

    def _pass(self, value: Value, source: Parameter, target: Parameter) -> Value:
        if _is_boxed(source, target):
            value = [value]
        if value is None and target.holds_null:
            return None
        if self.enforces_types:
            is_code = (
                source.type == types.Char() and isinstance(target.type, types.Int) and isinstance(value, str)
            )
            return adapt(ord(str(value)) if is_code else value, target.type)
        # Annotations bind nobody, so they only choose the container, as use does for an array of characters.
        wanted = target.type
        if wanted == types.Dynamic() and source.type == types.ListOf(types.Char()):
            wanted = types.Str() if types.Str() in target.guesses else wanted
        if isinstance(wanted, types.Bool | types.Int | types.Float) or not fits(value, wanted):
            return value
        return adapt(value, wanted)


def _shared(ours: Sequence[Parameter], theirs: Sequence[Parameter]) -> list[int]:
    names = {plain_name(parameter.name) for parameter in theirs}
    is_longer = len(ours) > len(theirs)
    return [
        index
        for index, parameter in enumerate(ours)
        if not (is_longer and _is_spare(parameter) and plain_name(parameter.name) not in names)
    ]


def _is_spare(parameter: Parameter) -> bool:
    """One without a name is not used, as in C++'s `operator++(int)`."""
    return is_length_name(parameter.name) or not parameter.name


def _are_unlike(first: Type, second: Type) -> bool:
    ours, theirs = (
        [type(each) for each in types.nested_types(side) if not isinstance(each, types.OptionalOf)]
        for side in (first, second)
    )
    ours = [types.Str if each is types.Char and each not in theirs else each for each in ours]
    return ours != theirs and types.Dynamic not in theirs


def _is_boxed(source: Parameter, target: Parameter) -> bool:
    """Whether a reference to one value has become a list of one."""
    wanted = target.likeliest if target.type == types.Dynamic() else target.type
    if not (source.by_reference and isinstance(wanted, types.ListOf)):
        return False
    return source.type != types.Str() or (target.type == wanted and wanted.item == types.Str())
