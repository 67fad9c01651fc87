"""Random IR programs print the same in all three languages."""

import random

import pytest

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.constants import integer, text
from transglot.ir.refusal import Place
from transglot.ir.validator import faults
from transglot.languages import NAMES
from transglot.languages.writing.outline import text_of
from transglot.rules.engine import write

TYPES = [t.I32, t.I32, t.I64, t.U32, t.U64]
FUNCTIONS, LENGTH = 12, 4


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counter = n.Variable("calls", t.I32, is_global=True)
        tick = [n.Assign(self.counter, call("add", self.counter, integer(1))), n.Return(self.counter)]
        self.tick = self.made("tick", [], t.I32, tick)

    def made(self, name, parameters, result, body, role=n.Role.FUNCTION):
        return n.Function(name, Place(1, 1), parameters, result, body, role, cautions=n.Caution.EXACT)

    def literal(self, type_):
        low, high = type_.bounds
        return integer(self.random.choice([0, 1, 7, 1000, high, high // 3, max(low, -5), low // 2]), type_)

    def item(self, depth):
        index = call("floor_mod", self.number(t.I32, depth), integer(LENGTH))
        return call("list.at", self.items, index)

    def number(self, type_, depth):
        pick, own = self.random.choice, [v for v in self.scalars if v.type == type_]
        if depth == 0:
            return pick([*own, *own, self.literal(type_)])

        def below(wanted=type_):
            return self.number(wanted, depth - 1)

        def assigned():
            target = pick(own)
            return n.Update(target, call("add", target, integer(1, type_)), pick([True, False]))

        divisions = ["trunc_div", "trunc_mod", *["floor_div", "floor_mod"] * type_.signed]
        return pick([
            lambda: call(pick(["bit_and", "bit_or", "bit_xor", "min", "max"]), below(), below()),
            lambda: call(pick(["add", "sub", "mul"]), below(), below()),
            lambda: call(pick(divisions), below(), integer(pick([2, 7, *[-3] * type_.signed]), type_)),
            lambda: call(pick(["shl", "shr", *["ushr"] * type_.signed]), below(), integer(pick([1, 5, 31]))),
            lambda: call("choose", self.condition(depth - 1), below(), below()),
            lambda: n.Call("wrap", (below(pick([each for each in TYPES if each != type_])),), type_),
            lambda: converted(n.Invoke(self.tick, ()), type_),
            lambda: self.item(depth - 1) if type_ == t.I32 else below(),
            assigned,
        ])()  # fmt: skip

    def condition(self, depth):
        if depth and self.random.random() < 0.4:
            return call(
                self.random.choice(["and", "or"]), self.condition(depth - 1), self.condition(depth - 1)
            )
        type_ = self.random.choice(TYPES)
        op = self.random.choice(["lt", "le", "gt", "ge", "eq", "ne"])
        return call(op, self.number(type_, depth), self.number(type_, 0))

    def loop(self, depth, labels):
        label, i = n.Label(), n.Variable("i", t.I32)
        below = call("lt", i, integer(self.random.randint(1, 3)))
        body, step = self.body(depth - 1, [*labels, label]), n.Assign(i, call("add", i, integer(1)))
        if self.random.random() < 0.3:
            return [n.Declare(i, integer(0)), n.Loop(below, [step, *body], label, tests_last=True)]
        condition = call("and", below, self.condition(1)) if self.random.random() < 0.4 else below
        return [n.Loop(condition, body, label, [n.Declare(i, integer(0))], [step])]

    def switch(self, depth, labels):
        values = [(integer(0), integer(2)), (integer(1),), ()]
        subject = call("bit_and", self.number(t.I32, 1), integer(3))
        return [n.Switch(subject, [n.Case(each, self.body(depth - 1, labels)) for each in values])]

    def statement(self, depth, labels):
        pick, target = self.random.choice, self.random.choice(self.scalars)
        simple = [
            lambda: [n.Assign(target, self.number(target.type, 3))],
            lambda: [n.Assign(self.item(1), self.number(t.I32, 2))],
            *[lambda: [n.If(self.condition(1), [n.Jump(pick(labels), pick([True, False]))])]] * bool(labels),
        ]
        compound = [
            lambda: [n.If(self.condition(2), self.body(depth - 1, labels), self.body(depth - 1, labels))],
            lambda: self.loop(depth, labels),
            lambda: self.loop(depth, labels),
            lambda: self.switch(depth, labels),
        ]
        return pick(simple + compound * bool(depth))()

    def body(self, depth, labels):
        return [each for _ in range(self.random.randint(1, 3)) for each in self.statement(depth, labels)]

    def function(self, name):
        self.scalars = [n.Variable(letter, type_) for letter, type_ in zip("abcde", TYPES, strict=True)]
        self.items = n.Variable("items", t.ListOf(t.I32))
        start = n.Declare(self.items, call("list.filled", integer(LENGTH), integer(3)))
        shown = [part for each in self.scalars for part in (call("int.text", each), text(" "))]
        report = call("print", call("concat", *shown, call("list.text", self.items), text("\n")))
        return self.made(
            name, self.scalars, t.VOID, [start, *self.body(2, []), *self.body(2, []), n.Evaluate(report)]
        )

    def module(self):
        functions = [self.function(f"f{at}") for at in range(FUNCTIONS)]
        calls = [
            n.Evaluate(n.Invoke(f, tuple(map(self.literal, TYPES)))) for f in functions for _ in range(4)
        ]
        state = self.made("", [], t.VOID, [n.Declare(self.counter, integer(0))], n.Role.GLOBALS)
        return n.Module([state, self.tick, *functions, self.made("main", [], t.VOID, calls, n.Role.ENTRY)])


def program(seed, language):
    module = Generator(seed).module()
    assert [fault for function in module.functions for fault in faults(function)] == []
    output = write(module, language)
    assert [each.refusal for each in output.outcomes.values() if each.refusal] == []
    return text_of(output.files[0], language)


SEEDS = range(3)


@pytest.fixture(scope="module")
def printed(run_all):
    return {language: run_all(language, [program(seed, language) for seed in SEEDS]) for language in NAMES}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", ["java", "cpp"])
def test_a_random_program_prints_what_it_does_in_python(printed, language, seed):
    expected = printed["python"][seed].splitlines()
    assert len(expected) == 4 * FUNCTIONS
    assert printed[language][seed].splitlines() == expected
