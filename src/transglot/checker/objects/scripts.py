"""Scripts of calls: how they read, and their simpler versions."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from transglot.checker.inputs import Input
from transglot.checker.objects.cast import Move
from transglot.checker.shrinking import simpler_inputs
from transglot.checker.values import complexity, leaves, show
from transglot.languages.outline import Role
from transglot.languages.wire import Entries, Kept, Members, Unreadable, Value, spell

_MOST_VARIANTS = 90
_PER_STEP = 8


@dataclass(frozen=True, eq=False)
class Step:
    move: Move
    arguments: tuple[Value, ...]
    slot: int = 0
    """Where the object that it makes is kept."""
    closes_ring: bool = False

    @cached_property
    def leaves(self) -> list[Value]:
        return list(leaves(self.arguments))

    @cached_property
    def needs(self) -> frozenset[int]:
        return frozenset(leaf.slot for leaf in self.leaves if isinstance(leaf, Kept))

    @cached_property
    def key(self) -> tuple[Move, str]:
        return self.move, spell(self.arguments)


Script = tuple[Step, ...]


def with_objects(value: Value, change: Callable[[Kept], Value]) -> Value:
    match value:
        case Kept():
            return change(value)
        case list():
            return [with_objects(item, change) for item in value]
        case tuple():
            return tuple(with_objects(item, change) for item in value)
        case Members(items):
            return Members([with_objects(item, change) for item in items])
        case Entries(pairs):
            return Entries([(with_objects(key, change), with_objects(item, change)) for key, item in pairs])
    return value


def size_of(script: Script) -> tuple[object, ...]:
    return len(script), complexity(argument for step in script for argument in step.arguments)


def written(script: Script) -> str:
    """As in `s = Stack(2); s.push(1); s.pop()`."""
    names: dict[int, str] = {}
    statements = []
    for step in script:
        entry = step.move.entry
        texts = [_shown(argument, names) for argument in step.arguments]
        owner = entry.owner.name if entry.owner else ""
        if entry.role is Role.CONSTANT:
            names[step.slot] = f"{owner}.{entry.name}"
            continue
        if entry.role in (Role.GETTER, Role.SETTER):
            call = " = ".join([f"{texts[0]}.{entry.name}", *texts[1:]])
        elif entry.has_receiver:
            call = f"{texts[0]}.{entry.name}({', '.join(texts[1:])})"
        else:
            is_member = step.move.makes is not None and entry.role is not Role.CONSTRUCTOR
            name = (
                owner
                if entry.role is Role.CONSTRUCTOR
                else f"{owner}.{entry.name}"
                if is_member
                else entry.name
            )
            call = f"{name}({', '.join(texts)})"
        if step.slot and step.move.makes:
            letter = step.move.makes.name.lstrip("_")[:1].lower()
            taken = sum(re.fullmatch(rf"{letter}\d*", name) is not None for name in names.values())
            names[step.slot] = f"{letter}{taken + 1 if taken else ''}"
            call = f"{names[step.slot]} = {call}"
        statements.append(call)
    return "; ".join(statements)


def simpler_scripts(script: Script) -> list[Script]:
    """Simplest first."""
    variants = [_without(script, gone) for gone in _omissions(script)]
    for at, step in enumerate(script):
        for simpler in simpler_inputs(Input(step.arguments), step.move.types)[:_PER_STEP]:
            variants.append((*script[:at], replace(step, arguments=simpler.arguments), *script[at + 1 :]))
    distinct = {
        tuple(step.key for step in each): each
        for each in variants
        if each and size_of(each) < size_of(script)
    }
    return sorted(distinct.values(), key=size_of)[:_MOST_VARIANTS]


def _shown(value: Value, names: dict[int, str]) -> str:
    named = with_objects(value, lambda kept: Unreadable(f"<{names[kept.slot]}>"))
    return re.sub(r"<<([\w.]+)>>", r"\1", show(named))


def _omissions(script: Script) -> Iterator[Collection[int]]:
    calls = [at for at, step in enumerate(script[:-1]) if not step.slot]
    yield from (calls, calls[: len(calls) // 2], calls[len(calls) // 2 :])
    yield from ([at for at in calls if at != kept] for kept in calls)
    for move in dict.fromkeys(script[at].move for at in calls):
        yield from ([at for at in calls if (script[at].move is move) == is_gone] for is_gone in (True, False))
    yield from ([at] for at in range(len(script)))
    yield from (range(end, len(script)) for end in range(1, len(script) - 1))


def _without(script: Script, gone: Collection[int]) -> Script:
    """What needs an object that is gone gets null or a shorter list, or else goes too."""
    lost, kept = set[int](), list[Step]()
    for at, step in enumerate(script):
        if step.needs & lost:
            pairs = zip(step.arguments, step.move.types, strict=True)
            step = replace(
                step,
                arguments=tuple(_mended(value, step.move.may_be_null(type_), lost) for value, type_ in pairs),
            )
        is_idle = (
            step.move.entry.role is Role.SETTER
            and step.arguments[1] is None
            and script[at].arguments[1] is not None
        )
        if at in gone or step.needs & lost or is_idle:
            lost.add(step.slot)
        else:
            kept.append(step)
    # An object that nothing is given to, and that is not the last one touched, plays no part.
    used = {slot for step in kept for slot in step.needs}
    unused = [
        at
        for at, step in enumerate(kept[:-1])
        if step.slot and step.slot not in used and not step.move.source.has_state
    ]
    return _without(tuple(kept), unused) if unused else tuple(kept)


def _mended(value: Value, may_be_null: bool, lost: Collection[int]) -> Value:
    if isinstance(value, list):
        return [item for item in value if not (isinstance(item, Kept) and item.slot in lost)]
    return None if may_be_null and isinstance(value, Kept) and value.slot in lost else value
