"""Java as people write it. `java_library/` has whole programs, and methods that each try a few calls."""

import re
from functools import cache
from pathlib import Path

import pytest

import transglot
from transglot.api.translation import Options, Source, translate_sources
from transglot.ir.validator import faults
from transglot.rules import Request
from transglot.rules.engine import read

FOLDER = Path(__file__).with_name("java_library")
_, *_PIECES = re.split(r"^=== (\w+) to (.+)\n", (FOLDER / "programs.txt").read_text(), flags=re.M)
PROGRAMS = dict(zip(_PIECES[::3], _PIECES[2::3], strict=True))
PAIRS = [
    (name, each)
    for name, targets in zip(_PIECES[::3], _PIECES[1::3], strict=True)
    for each in targets.split()
]


@cache
def translated(name, target):
    return transglot.translate(PROGRAMS[name], "java", target, engine="rules", check=False)


@pytest.fixture(scope="module")
def printed(run_all):
    found = dict(
        zip(((name, "java") for name in PROGRAMS), run_all("java", list(PROGRAMS.values())), strict=True)
    )
    for language in ("python", "cpp"):
        pairs = [each for each in PAIRS if each[1] == language]
        found |= zip(pairs, run_all(language, [translated(*each).code for each in pairs]), strict=True)
    return found


@pytest.mark.parametrize(("name", "target"), PAIRS)
def test_a_program_prints_what_its_source_does(name, target, printed):
    assert translated(name, target).report.counts().keys() == {"unchecked"}
    assert printed[name, "java"].strip() and "does not compile" not in printed[name, "java"]
    assert printed[name, target] == printed[name, "java"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_reader_makes_valid_ir(name):
    module = read(Request(PROGRAMS[name], "java", ""))
    assert [fault for function in module.accepted() for fault in faults(function)] == []


def test_each_method_is_verified():
    methods = re.split(r"^=== .+\n", (FOLDER / "methods.txt").read_text(), flags=re.M)[1:]
    done = translate_sources(
        [Source(each, "java", "Main.java") for each in methods], Options("python", "rules")
    )
    functions = [each for _, report in done for each in report.functions]
    assert len(functions) == len(methods)
    assert {f.name: f.reason for f in functions if f.status != "verified"} == {}


def test_a_program_gets_only_the_parts_of_the_supplement_that_it_reaches():
    code = "static int roll(long seed) { return new Random(seed).nextInt(6); }"
    written = transglot.translate(code, "java", "python", engine="rules", check=False).code
    assert "def nextInt(" in written and "nextGaussian" not in written


def test_a_part_of_the_supplement_gives_way_to_the_programs_own_name(run_all):
    code = """static int decode(int n) { return n + 1; }
    public static void main(String[] args) { System.out.println(decode(Integer.decode("0x10"))); }"""
    assert run_all("python", [transglot.translate(code, "java", "python", check=False).code]) == ["17\n"]


UNSET_ITEMS = (
    'static String f(int n) { String[] row = new String[2]; row[0] = "" + n; return row[0] + row[1]; }'
)
PASSED_NULL = """static String show(String a) { return "<" + a + ">"; }
static String f(int n) { String word = null; if (n > 0) word = "up"; return show(word); }"""


@pytest.mark.parametrize("code", [UNSET_ITEMS, PASSED_NULL], ids=["unset items", "passed null"])
def test_a_null_that_the_check_finds_is_followed(code):
    report = transglot.translate(code, "java", "cpp", engine="rules").report
    assert report.counts().keys() == {"verified"}
