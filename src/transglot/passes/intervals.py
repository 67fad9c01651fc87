"""Interval arithmetic: the values that an operation can give, from those of its operands."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from transglot.ir import types as t

INF = math.inf
_HUGE = 2**200


class Interval(NamedTuple):
    low: float
    high: float

    def __or__(self, other: "Interval") -> "Interval":
        (low, high), (other_low, other_high) = self, other
        if low <= other_low and other_high <= high:
            return self
        if other_low < low and high < other_high:
            return other
        return Interval(min(low, other_low), max(high, other_high))

    def __and__(self, other: "Interval") -> "Interval":
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(low, high) if low <= high else EMPTY

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    @property
    def is_empty(self) -> bool:
        return self.low > self.high

    @property
    def magnitude(self) -> float:
        return max(abs(self.low), abs(self.high))

    def within(self, other: "Interval") -> bool:
        return other.low <= self.low and self.high <= other.high

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def clamped(self, other: "Interval") -> "Interval":
        """Where the two do not meet, the nearest end of the other."""
        if (other.low <= self.low and self.high <= other.high) or self.is_empty or other.is_empty:
            return self
        return Interval(min(max(self.low, other.low), other.high), max(min(self.high, other.high), other.low))


EMPTY, EVERYTHING, NATURAL, TRUTH = Interval(INF, -INF), Interval(-INF, INF), Interval(0, INF), Interval(0, 1)


def point(value: float) -> Interval:
    return Interval(value, value)


def around_zero(bound: float) -> Interval:
    return Interval(-bound, bound)


def hull(intervals: Iterable[Interval]) -> Interval:
    whole = EMPTY
    for each in intervals:
        whole |= each
    return whole


def of_type(type_: t.Type) -> Interval:
    return _between(type_.bounds) if isinstance(type_, t.Int) and type_.bounds else EVERYTHING


@cache
def _between(bounds: tuple[int, int]) -> Interval:
    return Interval(*bounds)


def _spanning(*values: float) -> Interval:
    """Bounds that grow past any use become infinite, so that arithmetic on them stays quick."""
    low, high = min(values), max(values)
    return Interval(-INF if low < -_HUGE else min(low, _HUGE), INF if high > _HUGE else max(high, -_HUGE))


def add(a: Interval, b: Interval) -> Interval:
    return _spanning(a.low + b.low, a.high + b.high)


def mul(a: Interval, b: Interval) -> Interval:
    return _spanning(*(x * y if x and y else 0 for x in a for y in b))


def absolute(a: Interval) -> Interval:
    return Interval(0 if a.holds(0) else min(abs(a.low), abs(a.high)), a.magnitude)


def _divide(a: Interval, b: Interval) -> Interval:
    """A divisor that may be zero is taken to be at least 1 in size when it is not."""
    divisors = [each for each in (b.low, b.high) if each] + [
        each for each in (-1, 1) if b.holds(0) and b.holds(each)
    ]
    return _spanning(*(0 if abs(y) == INF else x / y for x in a for y in divisors or [1]))


def _whole(a: Interval, rounding: Callable[[float], int] = math.trunc) -> Interval:
    return Interval(*(each if abs(each) == INF else rounding(each) for each in a))


def _quotient(a: Interval, b: Interval, rounding: Callable[[float], int]) -> Interval:
    # Floats round large bounds, perhaps outwards, but a quotient is never larger than its dividend.
    return _whole(_divide(a, b), rounding).clamped(around_zero(a.magnitude))


def _trunc_mod(a: Interval, b: Interval) -> Interval:
    return (a | point(0)).clamped(around_zero(max(b.magnitude - isinstance(b.magnitude, int), 0)))


def _floor_mod(a: Interval, b: Interval) -> Interval:
    if a.low >= 0 and b.low >= 0:
        return _trunc_mod(a, b)
    return (b | point(0)).clamped(around_zero(max(b.magnitude - isinstance(b.magnitude, int), 0)))


def _bits(a: Interval, b: Interval) -> Interval:
    largest = max(a.high, b.high, -a.low - 1, -b.low - 1, 0)
    limit = INF if largest == INF else 1 << int(largest).bit_length()
    return Interval(0 if a.low >= 0 and b.low >= 0 else -limit, limit - 1)


def _bit_and(a: Interval, b: Interval) -> Interval:
    masks = [each.high for each in (a, b) if each.low >= 0]
    return Interval(0, min(masks)) if masks else _bits(a, b)


def _power(base: Interval, exponent: Interval) -> Interval:
    size, times = max(base.magnitude, 1), max(exponent.high, 0)
    limit = 1 if size == 1 else INF if times * math.log2(size) > 200 else size**times
    is_square = exponent.low == exponent.high and exponent.low % 2 == 0
    return Interval(
        1 if base.low >= 1 and exponent.low >= 0 else 0 if base.low >= 0 or is_square else -limit, limit
    )


def _logarithm(base: float) -> Callable[[Interval], Interval]:
    return lambda a: Interval(
        math.log(a.low, base) if a.low > 0 else -1100, math.log(min(max(a.high, 1), 1e308), base)
    )


def _constant(low: float, high: float) -> Callable[..., Interval]:
    return lambda *_: Interval(low, high)


TRANSFERS: Mapping[str, Callable[..., Interval]] = {
    "add": add,
    "sub": lambda a, b: add(a, -b),
    "mul": mul,
    "neg": lambda a: -a,
    "abs": absolute,
    "min": lambda a, b: Interval(min(a.low, b.low), min(a.high, b.high)),
    "max": lambda a, b: Interval(max(a.low, b.low), max(a.high, b.high)),
    "at_least_zero": lambda a: a.clamped(NATURAL),
    "div": _divide,
    **dict.fromkeys(("trunc_div", "quotient"), lambda a, b: _quotient(a, b, math.trunc)),
    "floor_div": lambda a, b: _quotient(a, b, math.floor),
    **dict.fromkeys(("trunc_mod", "remainder"), _trunc_mod),
    "floor_mod": _floor_mod,
    "bit_and": _bit_and,
    **dict.fromkeys(("bit_or", "bit_xor"), _bits),
    "bit_not": lambda a: add(-a, point(-1)),
    "shl": lambda a, b: mul(a, _power(point(2), b.clamped(NATURAL))),
    "shr": lambda a, b: _quotient(a, _power(point(2), point(max(b.low, 0))), math.floor) | point(0),
    "shift_count": lambda a, bits: a if a.within(Interval(0, bits.high - 1)) else Interval(0, bits.high - 1),
    "from_either_end": lambda a: a,
    **dict.fromkeys(("pow", "int.pow"), _power),
    "exp": lambda a: _power(point(math.e), a) | point(0),
    "int.pow_mod": lambda _, __, modulus: _floor_mod(EVERYTHING, modulus),
    "int.gcd": lambda a, b: Interval(0, max(a.magnitude, b.magnitude)),
    "int.signed_gcd": lambda a, b: a | b | point(0),
    "int.lcm": lambda a, b: absolute(mul(a, b)) | point(0),
    **dict.fromkeys(("int.factorial", "int.comb"), _constant(0, INF)),
    "sqrt": lambda a: Interval(math.sqrt(max(a.low, 0)), math.sqrt(max(a.high, 0))),
    "int.sqrt": lambda a: _whole(Interval(0, math.sqrt(max(a.high, 0)))),
    "cbrt": lambda a: (a | point(0)).clamped(around_zero(a.magnitude ** (1 / 3) + 1)),
    "hypot": lambda a, b: add(absolute(a), absolute(b)) | point(0),
    "log": _logarithm(math.e),
    "log2": _logarithm(2),
    "log10": _logarithm(10),
    **dict.fromkeys(("sin", "cos", "tanh", "sign", "compare"), _constant(-1, 1)),
    **dict.fromkeys(("asin", "acos", "atan", "atan2"), _constant(-4, 4)),
    "pi": _constant(math.pi, math.pi),
    "euler": _constant(math.e, math.e),
    **dict.fromkeys(
        ("floor", "ceil", "trunc", "round_half_even", "round_half_away", "round_half_up"),
        lambda a: _whole(a, math.floor) | _whole(a, math.ceil),
    ),
    **dict.fromkeys(
        ("int.bit_count", "int.bit_length", "int.leading_zeros", "int.trailing_zeros"), _constant(0, 64)
    ),
    "char.digit": _constant(0, 9),
    "str.difference": _constant(-(2**16), 2**16),
    "range": lambda start, stop, step: Interval(
        start.low if step.low > 0 else min(start.low, stop.low + 1),
        start.high if step.high < 0 else max(start.high, stop.high - 1),
    ),
}


def truncated(a: Interval) -> Interval:
    return a if a.is_empty else _whole(a)


class Bound:
    """One end of a growing value, as an upper bound. It guesses where the growth ends.

    Growth by the same amount twice running is taken for a sum over a loop, which has at most `steps` rounds.
    Any other growth that goes on, as of a product, has no end.
    """

    __slots__ = ("_can_shrink", "_last", "_leaps", "_rounds", "_step", "value")
    _PATIENCE, _MOST_LEAPS, _SLACK = 9, 3, 4

    def __init__(self, can_shrink: bool) -> None:
        self.value: float = -INF
        self._last = self._step = 0.0
        self._rounds = self._leaps = 0
        self._can_shrink = can_shrink

    def settle(self, seen: float, steps: int) -> bool:
        """Take in a round's highest value, and tell whether the bound moved."""
        if self._can_shrink and -INF < seen < self.value and (self._leaps or self.value == INF):
            # The loop's condition stops it sooner than was guessed.
            self.value, self._step, self._last, self._rounds, self._can_shrink = seen, 0, 0, 0, False
            return True
        growth = seen - self.value if seen > self.value else 0
        if growth <= self._step * self._SLACK:
            return False
        self._rounds += 1
        if growth != self._last or growth == INF:
            self.value = INF if self._rounds > self._PATIENCE else seen
        elif seen < 1 and self._rounds <= self._PATIENCE:
            self.value = 0 if seen < 0 else 1  # A count down is likely to stop at 0 or -1.
        else:
            self._leaps, self._step = self._leaps + 1, growth
            self.value = INF if self._leaps > self._MOST_LEAPS else max(seen, 0) + growth * steps
        self._last = growth
        return True


class Cell:
    """The values of something that feeds back into itself, such as a variable at the top of a loop."""

    __slots__ = ("_high", "_low", "_seen", "value")

    def __init__(self, can_shrink: bool = False) -> None:
        """One that `can_shrink` is told all its values anew in each round."""
        self.value = self._seen = EMPTY
        self._low, self._high = Bound(can_shrink), Bound(can_shrink)

    def add(self, values: Interval) -> None:
        self.value, self._seen = self.value | values, self._seen | values

    def settle(self, steps: int) -> bool:
        moved = self._low.settle(-self._seen.low, steps) | self._high.settle(self._seen.high, steps)
        if (ends := (-self._low.value, self._high.value)) != self.value:
            self.value = Interval(*ends)
        self._seen = EMPTY
        return moved
