"""Every input is a value of its types. One that is not would count against a right translation."""

import pytest

from transglot.checker.binding import fits
from transglot.checker.inputs import InputMaker
from transglot.checker.shrinking import simpler_inputs
from transglot.checker.subject import Constants
from transglot.ir.types import Bool, Char, Float, Int, ListOf, MapOf, OptionalOf, SetOf, Str, TupleOf, Type

CONSTANTS = Constants((0, 3, 100, 300, 10**9 + 7), (0.5, 100.0), ("x", "yes", "()"))
TYPES = [
    *(Bool(), Char(), Str(), Float(32), Int(8), Int(32, signed=False), Int(64), Int()),
    *(ListOf(Char()), ListOf(Str()), ListOf(Int(8, signed=False)), ListOf(Int(), 4)),
    *(ListOf(ListOf(Int(32))), ListOf(ListOf(Char(), 3)), ListOf(ListOf(Int(16), 2), 2)),
    *(SetOf(Char()), MapOf(Str(), ListOf(Float())), ListOf(TupleOf((Int(8), Char())))),
    *(OptionalOf(Char()), OptionalOf(ListOf(Int(), 2)), OptionalOf(Int(8))),
]


@pytest.mark.parametrize("type_", TYPES, ids=str)
def test_inputs_fit_their_types(type_: Type) -> None:
    types = [type_, type_, Int(8, signed=False)]
    maker = InputMaker(["a", "b", "n"], types, CONSTANTS, repeats=False)
    first = maker.blind(150) + maker.extremes()
    made = first + maker.guided(150, first, [1.0] * len(first)) + maker.planted(CONSTANTS, first)
    made += [simpler for each in first[:25] for simpler in simpler_inputs(each, types)]
    assert [each.arguments for each in made if not all(map(fits, each.arguments, types))] == []


def test_the_same_signature_gives_the_same_distinct_inputs() -> None:
    first, second = (
        InputMaker(["a", "n"], [ListOf(Int()), Int()], CONSTANTS, False).blind(100) for _ in "12"
    )
    assert first == second
    assert len({each.key for each in first}) == 100


def test_most_lengths_match_their_arrays() -> None:
    inputs = InputMaker(["a", "n"], [ListOf(Int()), Int()], CONSTANTS, repeats=False).blind(100)
    matching = [
        items
        for items, n in (each.arguments for each in inputs)
        if isinstance(items, list) and len(items) == n
    ]
    assert len(matching) > 50
