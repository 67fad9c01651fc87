"""Each case of `traps.jsonl` stands for a kind of fault. Its translations give the values that it lists."""

import json
from pathlib import Path

import pytest

import transglot
from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert
from transglot.ir.constants import text
from transglot.ir.refusal import Place
from transglot.languages import NAMES
from transglot.languages.writing.outline import text_of
from transglot.rules import Request
from transglot.rules.engine import read, write

TRAPS = [json.loads(line) for line in Path(__file__).with_name("traps.jsonl").read_text().splitlines()]
PAIRS = [
    pytest.param(c, target, id=f"{c['id']}-to-{target}")
    for c in TRAPS
    for target in NAMES
    if target != c["lang"]
]
SHOWN = {t.Int: "int.text", t.Float: "float.shortest", t.ListOf: "list.text", t.Str: "concat"}


def literal(value, type_):
    if isinstance(value, list):
        return n.Call("list.of", tuple(literal(each, type_.item) for each in value), type_)
    return convert(n.Literal(value, t.STR if isinstance(value, str) else t.I32), type_)


def program(case, target):
    """The plain translation, with an entry point that prints its result for each list of arguments."""
    module = read(Request(case["source"], case["lang"], target))
    function = next(each for each in module.functions if each.name == case["function"])
    types = [parameter.type for parameter in function.parameters]
    results = (n.Invoke(function, tuple(map(literal, arguments, types))) for arguments in case["args"])
    lines = (call("concat", call(SHOWN[type(function.result)], each), text("\n")) for each in results)
    body = [n.Evaluate(call("print", line)) for line in lines]
    module.functions.append(n.Function("main", Place(1, 1), body=body, role=n.Role.ENTRY))
    output = write(module, target)
    return text_of(output.files[0], target)


@pytest.fixture(scope="module")
def printed(run_all):
    found = {}
    for target in NAMES:
        cases = [case for case in TRAPS if case["lang"] != target]
        outputs = run_all(target, [program(case, target) for case in cases])
        found |= {(case["id"], target): output for case, output in zip(cases, outputs, strict=True)}
    return found


@pytest.mark.parametrize(("case", "target"), PAIRS)
def test_translation_gives_the_listed_values(case, target, printed):
    assert printed[case["id"], target].splitlines() == list(map(str, case["expected"]))


@pytest.mark.parametrize(("case", "target"), PAIRS)
def test_no_function_is_refused(case, target):
    report = transglot.translate(case["source"], case["lang"], target, engine="rules", check=False).report
    assert report.counts().keys() == {"unchecked"}
