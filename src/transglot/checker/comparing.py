"""When two values, or two printed texts, are the same."""

import math
import re
from dataclasses import dataclass

from transglot.checker.drawing import sort_key
from transglot.checker.values import children
from transglot.languages.wire import Entries, Members, Value

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")


@dataclass(frozen=True)
class Comparer:
    tolerance: float
    noise: float = 0.0
    """Differences below this are rounding, which is all that a subtraction may leave near zero."""
    ignores_order: bool = False

    def same(self, source: Value, target: Value) -> bool:
        """By value: a set may be a list, a string its characters, and a truth value 0 or 1."""
        if source == target:
            return True
        if isinstance(source, int | float) and isinstance(target, int | float):
            return self._same_number(source, target)
        if isinstance(source, str) and isinstance(target, str):
            return self.ignores_order and sorted(source) == sorted(target)
        if isinstance(source, Entries) or isinstance(target, Entries):
            if not (isinstance(source, Entries) and isinstance(target, Entries)):
                return False
        elif not all(isinstance(value, str | list | tuple | Members) for value in (source, target)):
            return False
        ours, theirs = (
            list(value if isinstance(value, str) else children(value)) for value in (source, target)
        )
        # A list in place of a set has an order that nobody promised. The reverse loses one.
        if self.ignores_order or isinstance(source, Members | Entries):
            ours, theirs = (sorted(items, key=_unordered_key) for items in (ours, theirs))
        return len(ours) == len(theirs) and all(map(self.same, ours, theirs))

    def same_output(self, source: str, target: str) -> bool:
        """Exact, but for numbers that both sides print as floats."""
        if source == target:
            return True
        if self.ignores_order:
            return sorted(source) == sorted(target)
        ours, theirs = _NUMBER.split(source), _NUMBER.split(target)
        if ours[::2] != theirs[::2]:
            return False
        return all(
            first == second
            or (_is_real(first) and _is_real(second) and self._same_number(float(first), float(second)))
            for first, second in zip(ours[1::2], theirs[1::2], strict=True)
        )

    def _same_number(self, source: float, target: float) -> bool:
        if source == target or (source != source and target != target):
            return True
        if isinstance(source, int) and (isinstance(target, int) or target.is_integer()):
            return False
        try:
            return math.isclose(source, target, rel_tol=self.tolerance, abs_tol=self.noise)
        except OverflowError:
            return False


def _is_real(number: str) -> bool:
    return not number.lstrip("-").isdigit()


def _unordered_key(value: Value) -> tuple[object, ...]:
    if isinstance(value, Members | Entries):
        return (2, sorted(map(_unordered_key, children(value))))
    return (2, list(map(_unordered_key, value))) if isinstance(value, list | tuple) else sort_key(value)
