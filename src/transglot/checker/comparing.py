"""When two values, or two printed texts, are the same, and where two objects differ."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from transglot.checker.binding import plain_name
from transglot.checker.drawing import sort_key
from transglot.checker.values import children
from transglot.languages.wire import (
    FREED,
    UNSET,
    Constant,
    Cycle,
    Entries,
    Instance,
    Members,
    Unreadable,
    Value,
)

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_PRECISE = re.compile(r"(\d\.\d{14,17})(?!\d)")
_LAST_DIGIT = 2e-14
_HASH = re.compile(r"(?i)_*(cached_?)?hash_?(code|value)?_?")
_SIGNED_NAN = re.compile(r"-nan\b")
_SEQUENCES = (list, tuple, Members, Entries)


class Sort(Enum):
    VALUE = auto()
    LENGTH = auto()
    ITEMS = auto()
    ORDER = auto()
    SHAPE = auto()
    """The two hold it in ways that cannot be compared."""
    DANGLING = auto()


@dataclass(frozen=True)
class Gap:
    """One place at which two objects differ."""

    path: tuple[str, ...] = ()
    owner: str = ""
    is_public: bool = True
    """Every field on the way is public on both sides."""
    sort: Sort = Sort.SHAPE
    source: Value = None
    target: Value = None

    @property
    def field(self) -> tuple[str, ...]:
        return self.owner, *self.path[-1:]


@dataclass(frozen=True)
class Comparer:
    tolerance: float
    noise: float = 0.0
    """Differences below this are rounding, which is all that a subtraction may leave near zero."""
    ignores_order: bool = False
    classes: Collection[object] = ()
    """The plain names of the source's classes. Any other name may stand for any of them."""
    keeps_bits: bool = False
    """The source's 64-bit integers may be unsigned, and the translation's language has no such type."""

    def same(self, source: Value, target: Value) -> bool:
        """By value: a set may be a list, a string its characters, and a truth value 0 or 1."""
        if source == target or source in (FREED, UNSET):
            return True
        if isinstance(source, int | float) and isinstance(target, int | float):
            return self._same_number(source, target)
        if isinstance(source, str) and isinstance(target, str):
            return self._same_text(source, target)
        if isinstance(source, Constant) and isinstance(target, Instance):
            return any(
                field_name(key) == "name" and _same_constant(source, item)
                for key, item in target.fields.items()
            )
        if isinstance(source, Instance) or isinstance(target, Instance):
            return next(self.gaps(source, target), None) is None
        if isinstance(source, Constant) or isinstance(target, Constant):
            return _same_constant(source, target)
        if isinstance(source, Entries) or isinstance(target, Entries):
            if not (isinstance(source, Entries) and isinstance(target, Entries)):
                return False
        elif not all(isinstance(value, str | list | tuple | Members) for value in (source, target)):
            return False
        ours, theirs = (
            list(value if isinstance(value, str) else children(value)) for value in (source, target)
        )
        if len(ours) != len(theirs):
            return False
        # A list in place of a set has an order that nobody promised. The reverse loses one.
        if self.ignores_order or isinstance(source, Members | Entries):
            ours, theirs = (sorted(items, key=_unordered_key) for items in (ours, theirs))
        return all(map(self.same, ours, theirs))

    def gaps(self, source: Value, target: Value, at: Gap = Gap()) -> Iterator[Gap]:
        """Fields pair by plain name. Those that only one side has are passed over."""
        if isinstance(source, Entries) and isinstance(target, Instance):
            source = _as_record(source, target)
        if (
            source == target
            or isinstance(source, Unreadable)
            or (isinstance(target, Unreadable) and target != FREED)
        ):
            return
        if (
            isinstance(source, Instance)
            and isinstance(target, Instance)
            and not self._is_other_class(source, target)
        ):
            yield from self._gaps_in_fields(source, target, at)
        elif _are_parallel(source, target):
            for ours, theirs in zip(children(source), children(target), strict=True):
                yield from self.gaps(ours, theirs, at)
        elif sort := self._sort_of_gap(source, target, is_field=bool(at.path)):
            yield replace(at, sort=sort, source=source, target=target)

    def same_output(self, source: str, target: str) -> bool:
        """Exact, but for numbers that both sides print as floats."""
        if source == target:
            return True
        if self.ignores_order:
            return sorted(source) == sorted(target)
        ours, theirs = (_NUMBER.split(_SIGNED_NAN.sub("nan", text)) for text in (source, target))
        if ours[::2] != theirs[::2]:
            return False
        return all(
            first == second
            or (_is_real(first) and _is_real(second) and self._same_number(float(first), float(second)))
            for first, second in zip(ours[1::2], theirs[1::2], strict=True)
        )

    def _same_text(self, source: str, target: str) -> bool:
        if self.ignores_order:
            return sorted(source) == sorted(target)
        # Libraries differ in the last digit of a logarithm, and text may show that digit.
        ours, theirs = _PRECISE.split(source), _PRECISE.split(target)
        pairs = zip(ours[1::2], theirs[1::2], strict=True)
        return ours[::2] == theirs[::2] and all(abs(float(a) - float(b)) < _LAST_DIGIT for a, b in pairs)

    def _is_other_class(self, source: Instance, target: Instance) -> bool:
        return plain_name(source.name) != plain_name(target.name) and plain_name(target.name) in self.classes

    def _gaps_in_fields(self, source: Instance, target: Instance, at: Gap) -> Iterator[Gap]:
        ours, theirs = ({field_name(name): name for name in side.fields} for side in (source, target))

        def inside(name: str, is_public: bool) -> Gap:
            return Gap((*at.path, name.strip("_")), source.name, at.is_public and is_public)

        for key, name in ours.items():
            if (other := theirs.get(key)) and source.fields[name] != target.fields[other]:
                place = inside(name, not name.startswith("_") and not other.startswith("_"))
                # A cached hash is each language's own.
                if not (name.startswith("_") and _HASH.fullmatch(name)):
                    yield from self.gaps(source.fields[name], target.fields[other], place)
        # What is left on both sides may be the same fields under other names.
        left = [name for key, name in ours.items() if key not in theirs]
        right = [name for key, name in theirs.items() if key not in ours]
        for name, other in zip(left, right, strict=False):
            if len(left) != len(right) or not self.same(source.fields[name], target.fields[other]):
                yield replace(inside(name, False), source=source.fields[name], target=target.fields[other])

    def _sort_of_gap(self, source: Value, target: Value, is_field: bool) -> Sort | None:
        if target == FREED:
            return Sort.DANGLING
        if not isinstance(source, Constant) and (
            isinstance(source, Instance) or isinstance(target, Instance)
        ):
            are_links = all(isinstance(side, Instance | Cycle | None) for side in (source, target))
            return Sort.VALUE if are_links else Sort.SHAPE
        if self.same(source, target):
            return None
        if isinstance(source, _SEQUENCES) and isinstance(target, _SEQUENCES):
            is_reordered = replace(self, ignores_order=True).same(source, target)
            if is_field and _is_unordered(source) != _is_unordered(target):
                return None if is_reordered else Sort.SHAPE
            if len(children(source)) != len(children(target)):
                return Sort.LENGTH
            return Sort.ORDER if is_reordered else Sort.ITEMS
        # A field that is not set yet may be null on one side, and empty or zero on the other.
        is_unlike = _kind(source) != _kind(target) and (
            None not in (source, target) or not (source or target)
        )
        return Sort.SHAPE if is_field and is_unlike else Sort.VALUE

    def _same_number(self, source: float, target: float) -> bool:
        if source == target or (source != source and target != target):
            return True
        if self.keeps_bits and isinstance(source, int) and 2**63 <= source < 2**64:
            return target == source - 2**64
        if isinstance(source, int) and (isinstance(target, int) or target.is_integer()):
            return False
        try:
            return math.isclose(source, target, rel_tol=self.tolerance, abs_tol=self.noise)
        except OverflowError:
            return False


@lru_cache(maxsize=4096)
def field_name(name: str) -> str:
    return plain_name(name.lstrip("_").removeprefix("m_"))


def _as_record(table: Entries, record: Instance) -> Value:
    """A table with just the record's fields for its keys stands for such a record."""
    fields = {str(key): value for key, value in table.pairs}
    is_alike = sorted(map(field_name, fields)) == sorted(map(field_name, record.fields))
    return Instance(record.name, fields) if is_alike else table


def _same_constant(source: Value, target: Value) -> bool:
    """A constant of an enum may have become its name or its number."""
    if isinstance(source, int) or isinstance(target, int):
        return getattr(source, "number", source) == getattr(target, "number", target)
    ours, theirs = (side.name if isinstance(side, Constant) else side for side in (source, target))
    return isinstance(ours, str) and isinstance(theirs, str) and plain_name(ours) == plain_name(theirs)


def _are_parallel(source: Value, target: Value) -> bool:
    """Whether they are a record and a tuple, or sequences of objects, that can be compared item by item."""
    sides: Sequence[Value] = (source, target)
    ours, theirs = children(source), children(target)
    if len(ours) != len(theirs) or not all(isinstance(side, list | tuple | Instance) for side in sides):
        return False
    records = sum(isinstance(side, Instance) for side in sides)
    return len(ours) > 1 if records == 1 else not records and any(isinstance(item, Instance) for item in ours)


def _is_unordered(value: Value) -> bool:
    return isinstance(value, Members | Entries)


def _kind(value: Value) -> type:
    return float if isinstance(value, int | float | Constant) else type(value)


def _is_real(number: str) -> bool:
    return not number.lstrip("-").isdigit()


def _unordered_key(value: Value) -> tuple[object, ...]:
    if isinstance(value, Members | Entries):
        return (2, sorted(map(_unordered_key, children(value))))
    if isinstance(value, list | tuple | Instance):
        return (2, list(map(_unordered_key, children(value))))
    return sort_key(plain_name(value.name) if isinstance(value, Constant) else value)
