"""Choosing among candidates, and blaming the function at fault."""

import pytest

from transglot.checker import Choice, FileJob, FunctionJob, choose_candidates
from transglot.languages import syntax_of

DOUBLE = "def double(n: int) -> int:\n    return n % 100 * 2\n"
CHAIN = """
LIMIT = 7
def top(n: int) -> int:
    return middle(n) + 1
def middle(n: int) -> int:
    return min(bottom(n), LIMIT)
def bottom(n: int) -> int:
    return abs(n) % 10
def apart(n: int) -> bool:
    return n > 3
"""
TOP = "static long top(long n) { return middle(n) + 1; }"
MIDDLE = "static long middle(long n) { return Math.min(bottom(n), LIMIT); }"
BOTTOM = "static long bottom(long n) { return Math.abs(n) % 10; }"
APART = "static boolean apart(long n) { return n > 3; }"
LIMIT = "static final int LIMIT = 7;"
PARITY = """
boolean even(int n) { return n <= 0 ? true : odd(n - 1); }
boolean odd(int n) { return n <= 0 ? false : even(n - 1); }
"""
RIGHT = "long double_(long n) { return (n % 100 + 100) % 100 * 2; }"
NEARLY = "long double_(long n) { return n % 100 * 2; }"
WRONG = "long double_(long n) { return n + 1; }"
UNKNOWN = "long double_(long n) { return twice(n); }"


def job(source: str, code: str, target: str, *candidates: list[str], preamble: str = "") -> FileJob:
    functions = [
        FunctionJob(function.qualified_name, function.line, syntax_of(target).usable_name(function.name), own)
        for function, own in zip(syntax_of(source).functions(code), candidates, strict=True)
    ]
    return FileJob(source, code, target, functions, preamble)


def chain(bottom: list[str], preamble: str = LIMIT) -> FileJob:
    return job("python", CHAIN, "java", [TOP], [MIDDLE], bottom, [APART], preamble=preamble)


JOBS = {
    "ranked": job("python", DOUBLE, "cpp", ["long double_(long n) {", UNKNOWN, WRONG, RIGHT, RIGHT + " "]),
    "all wrong": job("python", DOUBLE, "cpp", [UNKNOWN, WRONG, NEARLY]),
    "none compiles": job("python", DOUBLE, "cpp", [UNKNOWN]),
    "none parses": job("java", "int one() { return 1; }", "python", ["def one(:"]),
    "none given": job("python", DOUBLE, "cpp", []),
    "cannot run": job("python", "def double(n):\n    return helper(n)\n", "cpp", [UNKNOWN, WRONG]),
    "second callee": chain([BOTTOM.replace("10", "11"), BOTTOM]),
    "wrong callee": chain([BOTTOM.replace("10", "11")]),
    "absent callee": chain([]),
    "bad globals": chain([BOTTOM], preamble="static final int LIMIT = unknown();\nstatic int = ;"),
    "cycle": job(
        "java",
        PARITY,
        "cpp",
        ["bool even(int n) { return n <= 0 || odd(n - 1); }"],
        [
            "bool odd(int n) { return n > 0 && !even(n - 1); }",
            "bool odd(int n) { return n > 0 && even(n - 1); }",
        ],
    ),
}


@pytest.fixture(scope="module")
def choices() -> dict[str, list[Choice]]:
    return dict(zip(JOBS, choose_candidates(list(JOBS.values())), strict=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ranked", [(3, "verified")]),
        ("all wrong", [(2, "mismatch")]),
        ("none compiles", [(None, "untranslated")]),
        ("none parses", [(None, "untranslated")]),
        ("none given", [(None, "untranslated")]),
        ("cannot run", [(1, "unchecked")]),
        ("second callee", [(0, "verified"), (0, "verified"), (1, "verified"), (0, "verified")]),
        ("wrong callee", [(0, "unchecked"), (0, "unchecked"), (0, "mismatch"), (0, "verified")]),
        ("absent callee", [(0, "unchecked"), (0, "unchecked"), (None, "untranslated"), (0, "verified")]),
        ("bad globals", [(0, "unchecked"), (None, "untranslated"), (0, "verified"), (0, "verified")]),
        ("cycle", [(0, "verified"), (1, "verified")]),
    ],
)
def test_choice(name: str, expected: list[tuple[int | None, str]], choices: dict[str, list[Choice]]) -> None:
    assert [(choice.index, choice.verdict.status) for choice in choices[name]] == expected


@pytest.mark.parametrize("name", ["wrong callee", "absent callee"])
def test_callers_name_the_function_at_fault(name: str, choices: dict[str, list[Choice]]) -> None:
    assert [choice.verdict.blamed for choice in choices[name]] == ["bottom", "bottom", "", ""]


def test_only_a_failed_compile_has_a_compiler_message(choices: dict[str, list[Choice]]) -> None:
    assert "twice" in choices["none compiles"][0].verdict.compiler_message
    assert choices["none given"][0].verdict.compiler_message == ""
    assert choices["cannot run"][0].verdict.compiler_message == ""
    assert "'helper' is not defined" in choices["cannot run"][0].verdict.reason


def test_without_a_compiler_the_rest_is_still_checked(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    (without,), (same,) = choose_candidates([JOBS["ranked"], job("python", DOUBLE, "python", [DOUBLE])])
    assert (without.index, without.verdict.status) == (1, "unchecked")
    assert "apt install g++" in without.verdict.reason
    assert same.verdict.status == "verified"
