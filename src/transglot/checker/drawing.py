"""Random values of a type.

Functions expect things of their inputs that no signature says: sorted, distinct, only digits, items that
are indices. So values are drawn in a `Style`, and the search repeats the styles that the function accepts.
"""

import string
from bisect import bisect
from dataclasses import dataclass
from random import Random

from transglot.checker.subject import Constants
from transglot.checker.values import ORDINARY, complexity
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.stand_ins import SEEDS, STREAM, kind_of
from transglot.languages.wire import Entries, Members, StandIn, Value, spell

_SIZES = (0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 12, 16, 25)
_ITEM_RANGES = (
    (0, 1), (0, 3), (1, 5), (0, 9), (1, 9), (1, 20), (1, 99), (0, 99), (-3, 3), (-9, 9), (-99, 99), (-20, -1),
    (-1000, 1000), (998, 1002),
)  # fmt: skip
_NUMBER_RANGES = (
    (0, 2), (0, 4), (1, 6), (0, 10), (1, 12), (0, 20), (1, 30), (1, 100), (0, 100), (-2, 2), (-5, 5),
    (-20, 20), (-100, 100), (0, 1000), (0, ORDINARY),
)  # fmt: skip
_ORDERS = (
    ("any",) * 8 + ("sorted",) * 3 + ("rising", "falling", "distinct", "permutation", "mirrored", "rotated")
)
_ALPHABETS = (
    *("ab", "abc", "abcde", "aeioubcd", "abc  ", string.ascii_lowercase, string.ascii_lowercase),
    *("ABC", "aAbBzZ", string.ascii_uppercase, string.ascii_letters),
    *("01", "01", string.digits, string.digits, "()", "()[]{}"),
    *("aAzZ09 .,_-", string.ascii_letters + string.digits, string.printable[:97] + "   "),
)
_BRACKETS = ("()", "[]", "{}")
_NOTABLE = sorted(
    {base**power + step for base in (2, 3, 10) for power in range(1, 14) for step in (-1, 0, 1)}
    | {root**power for root in range(2, 22) for power in (2, 3)}
    | {6, 28, 120, 153, 370, 496, 720, 1221, 1234, 5040, 8128}
)


@dataclass(frozen=True)
class Style:
    size: int
    width: int
    """The length of inner sequences. 0 makes them ragged."""
    items: tuple[int, int]
    numbers: tuple[int, int]
    order: str
    alphabet: tuple[str, ...]
    """Letters, or whole words."""


class Drawer:
    def __init__(self, random: Random, constants: Constants) -> None:
        self.random, self._constants = random, constants
        self._letters = sorted({letter for text in constants.texts for letter in text})
        self._near_letters = sorted(
            {chr(min(max(ord(letter) + step, 32), 126)) for letter in self._letters for step in (-1, 0, 1)}
        )
        self._large = [number for number in constants.integers if 40 < number <= ORDINARY]
        self._small = [number for number in constants.integers if 2 <= number <= 40]

    def number_range(self) -> tuple[int, int]:
        return self.random.choice(_NUMBER_RANGES)

    def style(self) -> Style:
        random = self.random
        size = random.choice(self._small if self._small and random.random() < 0.15 else _SIZES)
        width = random.choice((size, size, size, 2, 2, 3, random.randint(1, 5), random.randint(1, 5), 0))
        items = random.choice(
            (*_ITEM_RANGES, (0, max(size - 1, 0)), (0, max(size - 1, 0)), (1, max(size, 1)))
        )
        return Style(size, width, items, self.number_range(), random.choice(_ORDERS), self._alphabet())

    def _alphabet(self) -> tuple[str, ...]:
        random, usual = self.random, tuple(self.random.choice(_ALPHABETS))
        if not self._letters or random.random() < 0.45:
            return usual
        letters, near = self._letters, self._near_letters
        few = random.sample(letters, min(len(letters), 3))
        texts = self._constants.texts
        return tuple(
            random.choice((letters, letters, few, near, [*letters, *usual[:3]], texts, [*texts, *usual[:4]]))
        )

    def number(self, bounds: tuple[int, int], special: float = 0.2) -> int:
        """Mostly within the bounds; with the chance `special`, near a constant or otherwise notable."""
        random = self.random
        if random.random() >= special:
            return random.randint(*bounds)
        if self._constants.integers and random.random() < 0.65:
            constant = random.choice(self._constants.integers)
            multiple = constant * random.randint(2, 6)
            choice = random.choice(
                (constant, constant, constant - 1, constant + 1, multiple if multiple <= ORDINARY else 0)
            )
            return -choice if bounds[0] < 0 and random.random() < 0.4 else choice
        return _NOTABLE[random.randrange(bisect(_NOTABLE, min(10 * max(bounds[1], 10), ORDINARY)))]

    def value(self, type_: Type, style: Style, size: int | None = None, depth: int = 0) -> Value:
        random = self.random
        if size is None:
            size = style.width or random.randint(0, 4)
        bounds, special = (style.items, 0.04) if depth else (style.numbers, min(0.2, style.numbers[1] / 50))
        match type_:
            case types.Bool():
                return random.random() < 0.5
            case types.Float():
                return self._real(bounds, type_)
            case types.Char():
                letter = random.choice(random.choice(style.alphabet))
                return letter if letter.isascii() else "a"
            case types.Str():
                return self._text(
                    style, size if depth == 0 or style.width == style.size else random.randint(0, 5)
                )
            case types.ListOf(item, length):
                return self._list(item, style, length or size, depth)
            case types.SetOf(item):
                return Members(self._distinct(item, style, size, depth))
            case types.MapOf(key, item):
                keys = self._distinct(key, style, size, depth)
                return Entries([(each, self.value(item, style, None, depth + 1)) for each in keys])
            case types.TupleOf(items):
                return tuple(self.value(item, style, None, depth + 1) for item in items)
            case types.OptionalOf(item):
                return None if random.random() < 0.2 else self.value(item, style, size, depth)
            case types.FunctionOf():
                return StandIn(kind_of(type_), random.randrange(SEEDS))
            case types.TypeParameter():
                return STREAM
        return fit(self.number(bounds, special), type_)

    def spliced(self, text: str, style: Style) -> str:
        """With a piece put in or cut out. Text of a format is found so, one piece after the other."""
        random = self.random
        at = random.choice((len(text), len(text), 0, random.randint(0, len(text))))
        if random.random() < 0.15:
            return text[:at] + text[at + random.randint(1, 3) :]
        pieces = (self._constants.texts or style.alphabet, style.alphabet, ("a", "1", "0", "x"))
        added = (random.choice(random.choices(pieces, (4, 1, 1))[0]) for _ in range(random.randint(1, 3)))
        return text[:at] + "".join(added) + text[at:]

    def _real(self, bounds: tuple[int, int], type_: types.Float) -> float:
        random = self.random
        if self._constants.reals and random.random() < 0.1:
            value = random.choice(self._constants.reals) + random.choice((0, 0, -0.125, 0.125))
        else:
            # Eighths are exact in every precision, and land on the ties of rounding.
            parts = random.choice((1, 2, 8, 8) if type_.bits == 32 else (1, 2, 8, 10, 1000))
            value = random.randint(bounds[0] * parts, bounds[1] * parts) / parts
        return round(value * 1024) / 1024 if type_.bits == 32 else value

    def _text(self, style: Style, size: int) -> str:
        brackets = [pair for pair in _BRACKETS if set(pair) <= set(style.alphabet)]
        if brackets and style.order in ("sorted", "distinct", "mirrored", "permutation", "rising"):
            text = ""
            for _ in range(size // 2):
                at = self.random.randint(0, len(text))
                text = text[:at] + self.random.choice(brackets) + text[at:]
            return text
        pieces: list[Value] = [self.random.choice(style.alphabet) for _ in range(size)]
        is_words = len(max(style.alphabet, key=len)) > 1
        return "".join(
            map(str, pieces[: self.random.randint(1, 3)] if is_words else self._ordered(pieces, style))
        )

    def _list(self, item: Type, style: Style, size: int, depth: int) -> list[Value]:
        if isinstance(item, types.ListOf) and depth == 0:
            size = min(size, 10)
        if isinstance(item, types.Int) and style.order in ("permutation", "rising", "distinct"):
            low, high = (style.items[0], 0) if style.order == "permutation" else style.items
            pool = range(low, max(high + 1, low + size))
            return self._ordered([fit(number, item) for number in self.random.sample(pool, size)], style)
        if isinstance(item, types.Int) and self._large and self.random.random() < 0.1:
            # A mark or a header: constants in the order in which the code has them.
            mark = self._large[self.random.randrange(len(self._large)) :][:size]
            return [fit(number, item) for number in mark] + self._list(item, style, size - len(mark), depth)
        inner = min(style.width, 10) if style.width else None
        return self._ordered([self.value(item, style, inner, depth + 1) for _ in range(size)], style)

    def _ordered(self, items: list[Value], style: Style) -> list[Value]:
        if style.order == "mirrored":
            return items[: (len(items) + 1) // 2] + items[: len(items) // 2][::-1]
        if style.order not in ("sorted", "rising", "falling", "rotated"):
            return items
        items.sort(key=sort_key, reverse=style.order == "falling")
        cut = self.random.randint(0, len(items)) if style.order == "rotated" else 0
        return items[cut:] + items[:cut]

    def _distinct(self, item: Type, style: Style, size: int, depth: int) -> list[Value]:
        drawn = (self.value(item, style, None, depth + 1) for _ in range(size))
        # Sorted, so that a container which keeps the order of insertion agrees with one that sorts.
        return sorted({spell([value]): value for value in drawn}.values(), key=sort_key)


def sort_key(value: Value) -> tuple[object, ...]:
    if isinstance(value, list | tuple):
        return (2, [sort_key(item) for item in value])
    if isinstance(value, str | int | float):
        return (int(isinstance(value, str)), value)
    return (3, complexity([value]))


def fit(number: int, type_: Type) -> int:
    """The number, or one like it that the type can hold. Unbounded integers are tried within 32 bits."""
    low, high = limits_of(type_)
    return min(max(abs(number) if low == 0 else number, low), high)


def limits_of(type_: Type) -> tuple[int, int]:
    return (type_.bounds if isinstance(type_, types.Int) else None) or (-(2**31), 2**31 - 1)
