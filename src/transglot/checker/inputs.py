"""Whole inputs for a function: arguments that fit each other, at first blind and then guided."""

import itertools
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from transglot.checker.drawing import Drawer, Style, fit, limits_of
from transglot.checker.subject import Constants
from transglot.checker.values import ORDINARY, children, leaves, length_of, numbers
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.stand_ins import OUTPUT, STREAM
from transglot.languages.wire import Value, spell

_LENGTH_NAME = re.compile(r"([nm]|\w*(len|length|size)\w*|sz|rows?|cols?|columns|count)_?\d*", re.I)
_FIRST_NAME = re.compile(
    r"(l|lo|low|left|start|begin|first|from|s|i|si|idx|index|ind|pos|position|(\w+_)?it)_?\d*", re.I
)
_LAST_NAME = re.compile(r"(r|h|hi|high|right|end|last|to|e|j|ei)_?\d*", re.I)
# How an integer beside a sequence is drawn, by what its name suggests.
_LENGTH_ROLES = ("length",) * 13 + ("count",) * 4 + ("outside",) * 2 + ("free",)
_FIRST_ROLES = ("zero",) * 7 + ("index",) * 9 + ("outside", "item", "free", "free")
_LAST_ROLES = ("last",) * 8 + ("index",) * 5 + ("length",) * 4 + ("outside", "item", "free")
_OTHER_ROLES = ("item",) * 4 + ("sum",) * 2 + ("count",) * 5 + ("length",) * 2 + ("outside",) + ("free",) * 6
FEW_VALUES: dict[Type, tuple[Value, ...]] = {types.Bool(): (False, True), OUTPUT: (STREAM,)}
_NON_ASCII = (("a", "é"), ("ñ", "Ü", "b"), ("日", "本", "a"), ("😀", "a"))
# Each language's library takes others of these for a number.
_NUMERALS = (" 12\n", "+7", "1_0", "0x1A", "0b101", "-0o17", "12z")
_WIDE = (10**5, 10**5, 10**6, 10**9, 10**9, 10**12, 10**18)
# Past the usual size of a fixed buffer, a cache of small numbers, and a byte.
_LONG = (45, 130, 270)
_NEAR_LIMIT = 2
_MOST_PLANTED = 8
_TABLE_SIDES = (12, 20, 33)


@dataclass(frozen=True)
class Plan:
    style: Style
    roles: tuple[str, ...]
    same_sizes: bool


@dataclass(frozen=True)
class Input:
    arguments: tuple[Value, ...]
    times: int = 1
    plan: Plan | None = None
    earlier: tuple[Value, ...] = ()
    """What earlier calls on the same objects were given that is large or beyond ASCII."""
    stdin: str = ""

    @cached_property
    def key(self) -> str:
        return f"{self.times} {spell(self.arguments)}{self.stdin and f' <{self.stdin}'}"

    @cached_property
    def magnitude(self) -> float:
        return max(map(abs, numbers(self.arguments + self.earlier)), default=0)

    @property
    def is_wide(self) -> bool:
        return self.magnitude > ORDINARY

    @property
    def is_at_limit(self) -> bool:
        """Whether a mere step or negation can overflow, which no probe sees."""
        return any(
            abs(abs(n) - 2**bits) <= _NEAR_LIMIT
            for n in numbers(self.arguments + self.earlier)
            for bits in (31, 32, 63, 64)
        )

    @cached_property
    def has_rare_numeral(self) -> bool:
        return any(leaf in _NUMERALS for leaf in leaves(self.arguments))

    @property
    def is_extreme(self) -> bool:
        is_long = self.plan is not None and self.plan.style.size >= _LONG[0]
        return self.is_wide or not self.is_ascii or is_long or self.has_rare_numeral

    @cached_property
    def is_ascii(self) -> bool:
        return all(leaf.isascii() for leaf in leaves(self.arguments + self.earlier) if isinstance(leaf, str))

    @cached_property
    def weight(self) -> tuple[bool, bool, float]:
        """Light inputs run first, so that a time-out costs only heavier ones."""
        return self.is_wide, not self.is_ascii, len(self.key) / 3 + self.magnitude


def is_length_name(name: str) -> bool:
    return _LENGTH_NAME.fullmatch(name) is not None


def is_position_name(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_LENGTH_NAME, _FIRST_NAME, _LAST_NAME))


class InputMaker:
    """Never gives an input twice. The same arguments give the same inputs."""

    def __init__(
        self, names: Sequence[str], types_: Sequence[Type], constants: Constants, repeats: bool
    ) -> None:
        self._names, self._types, self._repeats = names, types_, repeats
        self._constants, self._random = constants, Random(0)
        self._drawer = Drawer(self._random, constants)
        self._given: set[str] = set()
        self._sequences = [i for i, type_ in enumerate(types_) if isinstance(type_, types.ListOf | types.Str)]
        self.integers = [i for i, type_ in enumerate(types_) if isinstance(type_, types.Int)]
        self._lengths = [i for i in self.integers if is_length_name(names[i])]

    @property
    def is_finite(self) -> bool:
        return len(self._types) <= 6 and all(type_ in FEW_VALUES for type_ in self._types)

    def extent(self, arguments: Sequence[Value], index: int) -> int | None:
        """The length that the integer at `index` most likely counts or points into."""
        sequences = [arguments[i] for i in self._sequences]
        if not sequences:
            return None
        sizes = [length_of(sequence) or 0 for sequence in sequences]
        if index in self._lengths:
            if len(sizes) < len(self._lengths) and (rows := children(sequences[0])):
                sizes[1:1] = [size for size in [length_of(rows[0])] if size is not None]
            if len(sizes) == len(self._lengths):
                return sizes[self._lengths.index(index)]
        before = [i for i in self._sequences if i < index]
        return length_of(arguments[before[-1] if before else self._sequences[0]])

    def blind(self, count: int, examples: Iterable[Sequence[Value]] = ()) -> list[Input]:
        known = [Input(tuple(example)) for example in examples]
        drawn = (self._draw(self._plan()) for _ in range(4 * count))
        return self._new(itertools.chain(known, self.sweep(range(-2, 33)), drawn), count)

    def guided(self, count: int, parents: Sequence[Input], weights: Sequence[float]) -> list[Input]:
        """Inputs like the parents: drawn again by the same plan, or changed a little."""
        chosen = self._random.choices(parents, weights, k=4 * count) if parents else []
        return self._new(map(self._vary, chosen), count)

    def sweep(self, integers: Iterable[int]) -> list[Input]:
        """Every input of a small domain, where the function has one."""
        if self.is_finite:
            every = itertools.product(*(FEW_VALUES[type_] for type_ in self._types))
            return [Input(each, times) for each in every for times in (1, 2)[: 1 + self._repeats]]
        if list(self._types) == [types.Char()]:
            return [Input((letter,)) for letter in string.printable[:97]]
        if len(self._types) == 1 and self.integers:
            return [Input((number,)) for number in integers if fit(number, self._types[0]) == number]
        return []

    def unseen(self, inputs: Sequence[Input]) -> list[Input]:
        return self._new(inputs, len(inputs))

    def extremes(self) -> list[Input]:
        """Large numbers, the types' limits, long sequences, text beyond ASCII, and rare numerals."""
        made = []
        for alphabet in _NON_ASCII if types.Str() in self._all_types else ():
            plan = self._plan()
            made.append(
                self._draw(replace(plan, style=replace(plan.style, alphabet=alphabet, size=3, width=2)))
            )
        made = [each for each in made if not each.is_ascii]
        for numeral in _NUMERALS if self._constants.parses_numbers and types.Str() in self._all_types else ():
            plan = self._plan()
            style = replace(plan.style, alphabet=(numeral,), size=1, width=1)
            made.append(self._draw(Plan(style, plan.roles, same_sizes=True)))
        limits = [number + 1 for number in self._constants.integers if _LONG[0] <= number <= 1000]
        for size in (*_LONG, *limits[:2]) if self._sequences else ():
            plan = self._plan()
            roles = tuple(
                "length" if index in self._lengths else role for index, role in enumerate(plan.roles)
            )
            style = replace(plan.style, size=size, width=min(plan.style.width, 3))
            made.append(self._draw(Plan(style, roles, same_sizes=True)))
        for size in (*_WIDE, 2**64, 2**64):
            base = self._draw(self._plan())
            pairs = enumerate(zip(base.arguments, self._types, strict=True))
            kept = {i for i in self.integers if self._sequences and is_position_name(self._names[i])}
            wide = Input(
                tuple(value if i in kept else self._widen(value, type_, size) for i, (value, type_) in pairs)
            )
            made += [wide] * wide.is_wide
        return self.unseen(made)

    def planted(self, constants: Constants, parents: Sequence[Input]) -> list[Input]:
        """The parents, each with one of the constants, or a neighbour of it, in place of some value."""
        random, made = Random(0), dict[str, Input]()
        values: list[int | str] = [
            n + step for n in constants.integers[:_MOST_PLANTED] for step in (-1, 0, 0, 1)
        ]
        for constant in [*values, *constants.texts[:_MOST_PLANTED] * 3] if parents else ():
            parent = random.choice(parents)
            for index, type_ in enumerate(self._types):
                arguments = list(parent.arguments)
                arguments[index] = _plant(constant, arguments[index], type_, random)
                each = Input(tuple(arguments), parent.times, stdin=parent.stdin)
                made |= {each.key: each} if each.key != parent.key else {}
        return list(made.values())

    def with_blank_tables(self, count: int) -> list[Input]:
        """Inputs in which one list is roomy and holds one number throughout, as a fresh memo table does."""
        random = self._random
        tables = [i for i in self._sequences if _blank(self._types[i], 0, 1) is not None]

        def made() -> Input:
            drawn, index = self._draw(self._plan()), random.choice(tables)
            table = _blank(self._types[index], random.choice((-1, -1, 0)), random.choice(_TABLE_SIDES))
            return replace(drawn, arguments=(*drawn.arguments[:index], table, *drawn.arguments[index + 1 :]))

        return self._new((made() for _ in range(count if tables else 0)), count)

    @cached_property
    def _all_types(self) -> list[Type]:
        return [inner for type_ in self._types for inner in types.nested_types(type_)]

    def _new(self, inputs: Iterable[Input], count: int) -> list[Input]:
        def fresh() -> Iterator[Input]:
            for each in inputs:
                if each.key not in self._given:
                    self._given.add(each.key)
                    yield each

        return list(itertools.islice(fresh(), count))

    def _plan(self) -> Plan:
        random = self._random
        roles = [random.choice(self._roles(name)) if self._sequences else "free" for name in self._names]
        shares_length = 0 < len(self._lengths) < len(self._sequences)
        return Plan(self._drawer.style(), tuple(roles), random.random() < (0.9 if shares_length else 0.4))

    @staticmethod
    def _roles(name: str) -> tuple[str, ...]:
        named = ((_LENGTH_NAME, _LENGTH_ROLES), (_FIRST_NAME, _FIRST_ROLES), (_LAST_NAME, _LAST_ROLES))
        return next((roles for pattern, roles in named if pattern.fullmatch(name)), _OTHER_ROLES)

    def _draw(self, plan: Plan) -> Input:
        random, style = self._random, plan.style
        arguments: list[Value] = []
        for index, type_ in enumerate(self._types):
            size = (
                style.size
                if plan.same_sizes or index in self._sequences[:1]
                else random.randint(0, style.size + 2)
            )
            if (
                isinstance(type_, types.ListOf)
                and isinstance(type_.item, types.ListOf)
                and style.width == style.size
            ):
                size = min(type_.item.length or size, size if (type_.item.length or 0) > 10 else 10)
            own = style if random.random() < 0.75 else replace(style, numbers=self._drawer.number_range())
            alike = [value for value, other in zip(arguments, self._types, strict=False) if other == type_]
            if alike and random.random() < 0.25 and not (isinstance(type_, types.ListOf) and type_.length):
                arguments.append(self._relative(alike, type_, style, plan.same_sizes))
            else:
                arguments.append(self._drawer.value(type_, own, size))
        for index in self.integers:
            if (number := self._in_role(plan.roles[index], arguments, index)) is not None:
                arguments[index] = fit(number, self._types[index])
        return Input(tuple(arguments), random.choice((1, 2)) if self._repeats else 1, plan)

    def _in_role(self, role: str, arguments: Sequence[Value], index: int) -> int | None:
        random, extent = self._random, self.extent(arguments, index) or 0
        items = (
            [int(n) for n in numbers(arguments[i] for i in self._sequences)]
            if role in ("item", "sum")
            else []
        )
        if items:
            return sum(random.sample(items, 1 if role == "item" else min(len(items), random.randint(2, 3))))
        return {
            "length": extent,
            "last": extent - 1,
            "zero": 0,
            "index": random.randint(0, max(extent - 1, 0)),
            "count": random.randint(min(extent, index in self._lengths or random.random() < 0.75), extent),
            "outside": extent + random.randint(1, 3),
        }.get(role)

    def _relative(self, earlier: Sequence[Value], type_: Type, style: Style, same_size: bool) -> Value:
        """A value related to earlier arguments, as chance would seldom make it."""
        random, other = self._random, self._random.choice(earlier)
        if isinstance(type_, types.OptionalOf):
            return other
        if isinstance(other, int | float) and not isinstance(other, bool):
            total = sum(numbers(earlier[-2:]))
            related = random.choice(
                (other, other, other + 1, other - 1, 2 * other, 3 * other, other // 2, total)
            )
            related = related if abs(related) <= ORDINARY else other
            return fit(int(related), type_) if isinstance(other, int) else float(related)
        if not isinstance(other, str | list) or not other or not isinstance(type_, types.Str | types.ListOf):
            return other
        at, items = random.randrange(len(other)), list(other)
        forms = [items, items[::-1], items[at:] + items[:at], random.sample(items, len(items))]
        if not same_size:
            forms += [
                items[at : at + random.randint(1, 3)],
                items[:at],
                [item for item in items if random.random() < 0.6],
            ]
        form = random.choice(forms)
        result = "".join(map(str, form)) if isinstance(other, str) else form
        return self._change(result, type_, style) if random.random() < 0.25 else result

    def _vary(self, parent: Input) -> Input:
        random, plan = self._random, parent.plan or self._plan()
        texts = [at for at, type_ in enumerate(self._types) if type_ == types.Str() and not self._lengths]
        if texts and random.random() < 0.4:
            at = random.choice(texts)
            text = self._drawer.spliced(str(parent.arguments[at]), plan.style)
            return Input((*parent.arguments[:at], text, *parent.arguments[at + 1 :]), parent.times, plan)
        if random.random() < 0.5 or not parent.arguments:
            size = max(0, plan.style.size + random.choice((-1, 0, 0, 1, 2)))
            width = size if plan.style.width == plan.style.size else plan.style.width
            return self._draw(replace(plan, style=replace(plan.style, size=size, width=width)))
        arguments = list(parent.arguments)
        for _ in range(random.randint(1, 2)):
            index = random.randrange(len(arguments))
            arguments[index] = self._change(arguments[index], self._types[index], plan.style)
        return Input(tuple(arguments), parent.times, plan)

    def _change(self, value: Value, type_: Type, style: Style, depth: int = 0) -> Value:
        """A small change that keeps every length."""
        random = self._random
        if isinstance(value, str) and value and type_ == types.Str():
            at = random.randrange(len(value))
            return value[:at] + random.choice(random.choice((value, *style.alphabet))) + value[at + 1 :]
        if isinstance(value, list) and isinstance(type_, types.ListOf):
            items = list(value)
            if items:
                at = random.randrange(len(items))
                is_copy = random.random() < 0.3
                items[at] = (
                    random.choice(items) if is_copy else self._change(items[at], type_.item, style, depth + 1)
                )
            return items
        if isinstance(type_, types.Int) and isinstance(value, int):
            step = value + random.choice((-2, -1, 1, 2))
            return fit(
                step if random.random() < 0.6 else self._drawer.number(style.items, special=0.6), type_
            )
        return self._drawer.value(type_, style, None, depth)

    def _widen(self, value: Value, type_: Type, size: int) -> Value:
        random = self._random
        if isinstance(value, list) and isinstance(type_, types.ListOf):
            return [self._widen(item, type_.item, size) for item in value]
        if isinstance(type_, types.Int) and isinstance(value, int) and random.random() < 0.8:
            high = limits_of(type_)[1]
            number = high if size == 2**64 else random.randint(min(size, high) // 2, min(size, high))
            return fit(-number if value < 0 else number, type_)
        return value


def _blank(type_: Type, number: int, side: int) -> Value:
    """None unless the type is a table of integers."""
    if isinstance(type_, types.ListOf):
        item = _blank(type_.item, number, side)
        return None if item is None else [item] * (type_.length or side)
    return fit(number, type_) if isinstance(type_, types.Int) else None


def _plant(constant: int | str, value: Value, type_: Type, random: Random) -> Value:
    match type_, constant:
        case types.ListOf(item), _ if isinstance(value, list) and value:
            at = random.randrange(len(value))
            return [*value[:at], _plant(constant, value[at], item, random), *value[at + 1 :]]
        case types.Int() | types.Float(), int():
            return fit(constant, type_) if isinstance(type_, types.Int) else float(constant)
        case types.Char(), str():
            return constant[0]
        case types.Str(), str() if isinstance(value, str):
            at = random.randint(0, len(value))
            return random.choice((constant, value[:at] + constant + value[at + len(constant) :]))
    return value
