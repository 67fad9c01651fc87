"""Simpler versions of an input, to make a counterexample small enough to follow by hand."""

from collections.abc import Iterator, Sequence

from transglot.checker.drawing import fit
from transglot.checker.inputs import Input
from transglot.checker.values import complexity, length_of
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.wire import Entries, Members, Value

_MOST_VARIANTS = 60
_FEW_ITEMS, _SMALL_NUMBER = 3, 9


def is_tiny(input_: Input) -> bool:
    """Whether it is already so easy to follow that shrinking is not worth its runs."""
    count, _ = complexity(input_.arguments)
    return (
        count <= len(input_.arguments) + _FEW_ITEMS
        and input_.magnitude <= _SMALL_NUMBER
        and input_.times == 1
    )


def simpler_inputs(input_: Input, types_: Sequence[Type]) -> list[Input]:
    """Simplest first."""
    arguments, variants = input_.arguments, [Input(input_.arguments)] * (input_.times > 1)
    for index, (value, type_) in enumerate(zip(arguments, types_, strict=True)):
        # A length gets smaller with its sequence.
        is_length = type(value) is int and value > 0 and value in map(length_of, arguments)
        for simpler in () if is_length else _simpler(value, type_):
            changed = (*arguments[:index], simpler, *arguments[index + 1 :])
            variants.append(Input(_with_lengths(changed, length_of(value), length_of(simpler)), input_.times))
    # Sequences that go together must get shorter together.
    for cut in (slice(1, None), slice(-1)):
        for length in {len(value) for value in arguments if isinstance(value, list | str)} - {0}:
            cuttable = [
                length_of(value) == length and _is_resizable(type_)
                for value, type_ in zip(arguments, types_, strict=True)
            ]
            shorter = tuple(
                _cut(value, cut, length) if can else value
                for value, can in zip(arguments, cuttable, strict=True)
            )
            variants.append(Input(_with_lengths(shorter, length, length - 1), input_.times))
    unique = {variant.key: variant for variant in variants if variant.key != input_.key}
    smaller = [
        each
        for each in unique.values()
        if (complexity(each.arguments), each.times) < (complexity(arguments), input_.times)
    ]
    return sorted(smaller, key=lambda each: complexity(each.arguments))[:_MOST_VARIANTS]


def _is_resizable(type_: Type) -> bool:
    return type_ == types.Str() or (
        isinstance(type_, types.ListOf)
        and not any(getattr(inner, "length", None) for inner in types.nested_types(type_))
    )


def _cut(value: Value, cut: slice, length: int) -> Value:
    """A square matrix stays square."""
    if isinstance(value, list):
        return [row[cut] if isinstance(row, list) and len(row) == length else row for row in value[cut]]
    return value[cut] if isinstance(value, str) else value


def _with_lengths(arguments: tuple[Value, ...], old: int | None, new: int | None) -> tuple[Value, ...]:
    """Integers that were a sequence's length or last index follow it."""
    if old is None or new is None or old == new:
        return arguments
    return tuple(
        max(value - (old - new), 0) if type(value) is int and new - 1 <= value <= old else value
        for value in arguments
    )


def _simpler(value: Value, type_: Type) -> Iterator[Value]:
    match value, type_:
        case _, types.OptionalOf(item):
            yield from _simpler(value, item)
        case _, types.Opaque():
            return
        case bool(), _:
            yield False
        case int(), _:
            size, sign = abs(value), -1 if value < 0 else 1
            yield from (0, 1, fit(size, type_))
            yield from (sign * (size - (size >> shift)) for shift in range(1, min(size.bit_length(), 6)))
            yield from (sign * (size // 10), value - sign)
        case float(), _:
            yield from (0.0, 1.0, 0.5, abs(value), float(int(value)), float(int(value / 2)))
        case str(), types.Str():
            yield from (value[:start] + value[end:] for start, end in _gaps(len(value)))
            yield from (value.replace(letter, "a") for letter in sorted(set(value)))
        case list(), types.ListOf(item, length):
            yield from (value[:start] + value[end:] for start, end in _gaps(0 if length else len(value)))
            for index, old in enumerate(value[:12]):
                keeps_shape = (
                    new
                    for new in _simpler(old, item)
                    if isinstance(old, str) or length_of(new) == length_of(old)
                )
                yield from ([*value[:index], new, *value[index + 1 :]] for new in keeps_shape)
        case tuple(), types.TupleOf(items):
            for index, item in enumerate(items):
                yield from (
                    (*value[:index], new, *value[index + 1 :]) for new in _simpler(value[index], item)
                )
        case Members(members), _:
            yield from (Members([*members[:start], *members[end:]]) for start, end in _gaps(len(members)))
        case Entries(pairs), _:
            yield from (Entries([*pairs[:start], *pairs[end:]]) for start, end in _gaps(len(pairs)))


def _gaps(length: int) -> list[tuple[int, int]]:
    """What to leave out: either half, or one item."""
    return (
        [(0, length // 2), (length // 2, length), *((at, at + 1) for at in range(length))] if length else []
    )
