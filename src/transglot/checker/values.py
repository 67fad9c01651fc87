"""Measuring and showing the values that cross between languages."""

from collections.abc import Iterable, Iterator, Sequence

from transglot.languages.stand_ins import describe
from transglot.languages.wire import Constant, Cycle, Entries, Instance, Members, StandIn, Unreadable, Value
from transglot.syntax.literals import quote

ORDINARY = 10_000
"""Up to this size, every number is an input that a translation must get right."""
_LONGEST_SHOWN = 300
_CONTAINERS = (list, tuple, Members, Entries, Instance)


def children(value: Value) -> Sequence[Value]:
    match value:
        case list() | tuple():
            return value
        case Members(items):
            return items
        case Entries(pairs):
            return pairs
        case Instance(_, fields):
            return list(fields.values())
    return ()


def leaves(values: Iterable[Value]) -> Iterator[Value]:
    for value in values:
        if isinstance(value, _CONTAINERS):
            yield from leaves(children(value))
        else:
            yield value


def numbers(values: Iterable[Value]) -> list[float]:
    return [leaf for leaf in leaves(values) if type(leaf) is int or type(leaf) is float]


def length_of(value: Value) -> int | None:
    if isinstance(value, str):
        return len(value)
    return len(children(value)) if isinstance(value, list | Members | Entries) else None


def complexity(values: Iterable[Value]) -> tuple[int, float]:
    """What shrinking makes smaller: first the number of items, then their size."""
    count, size = 0, 0.0
    for value in values:
        inner = complexity(children(value))
        count, size = count + inner[0] + 1, size + inner[1]
        if isinstance(value, str):
            count, size = count + len(value), size + sum(letter != "a" for letter in value)
        elif isinstance(value, int | float):
            size += abs(value) + (value < 0) / 2 + (value != int(value))
    return count, size


def show(value: Value) -> str:
    text = _written(value)
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."


def _written(value: Value) -> str:
    match value:
        case None | bool():
            return {None: "null", True: "true", False: "false"}[value]
        case str():
            return quote(value)
        case list():
            return f"[{', '.join(map(_written, value))}]"
        case tuple():
            return f"({', '.join(map(_written, value))})"
        case Members(items):
            return f"{{{', '.join(map(_written, items))}}}"
        case Entries(pairs):
            return f"{{{', '.join(f'{_written(key)}: {_written(item)}' for key, item in pairs)}}}"
        case Instance(name, fields):
            return (
                name
                + "("
                + ", ".join(f"{key.strip('_')}={_written(item)}" for key, item in fields.items())
                + ")"
            )
        case Constant(name):
            return name
        case StandIn():
            return describe(value)
        case Cycle():
            return "..."
        case Unreadable(what):
            return f"<{what}>"
    return repr(value)


def describe_range(values: Sequence[Value]) -> str:
    """What one parameter's values spanned."""
    lengths = [length for value in values if (length := length_of(value)) is not None]
    found = numbers(values)
    span = f"{min(found):.12g} to {max(found):.12g}" if found else ""
    if found and all(isinstance(number, int) for number in found):
        span = f"{min(found)} to {max(found)}"
    if lengths:
        return f"length {min(lengths)} to {max(lengths)}" + f", items {span}" * bool(span)
    return span or ", ".join(sorted(set(map(show, values)))[:4])
