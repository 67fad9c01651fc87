"""Each case of `ports.toml` is a rule of the checker. They all run in one batch."""

import tomllib
from pathlib import Path

import msgspec
import pytest

from transglot.checker import PortJob, Verdict, check_ports
from transglot.languages import NAMES

CASES = tomllib.loads(Path(__file__).with_name("ports.toml").read_text(encoding="utf-8"))


def job_of(case: dict[str, str]) -> PortJob:
    source, target = (key for key in case if key in NAMES)
    return PortJob(source, case[source], target, case[target])


@pytest.fixture(scope="module")
def verdicts() -> dict[str, list[Verdict]]:
    results = check_ports([job_of(case) for case in CASES.values()])
    return {
        name: [each.verdict for each in result if each.name.rpartition(".")[2] == "f"]
        for name, result in zip(CASES, results, strict=True)
    }


@pytest.mark.parametrize("name", CASES)
def test_rule(name: str, verdicts: dict[str, list[Verdict]]) -> None:
    assert verdicts[name]
    for verdict in verdicts[name]:
        assert verdict.status == CASES[name]["status"], verdict
        assert CASES[name].get("says", "") in msgspec.json.encode(verdict).decode(), verdict


def test_a_verdict_repeats_and_owes_nothing_to_its_batch(verdicts: dict[str, list[Verdict]]) -> None:
    names = ["floor_is_not_truncation", "truth_is_one_and_a_char_is_a_string"]
    again = check_ports([job_of(CASES[name]) for name in names])
    assert [[each.verdict for each in result] for result in again] == [verdicts[name] for name in names]


def test_verified_comes_with_its_evidence(verdicts: dict[str, list[Verdict]]) -> None:
    (verdict,) = verdicts["pointer_with_length"]
    assert verdict.inputs >= 50
    assert verdict.coverage is not None
    assert (verdict.coverage.taken, verdict.coverage.branches) == (2, 2)
    assert verdict.range["a"].startswith("length 0 to ")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("constant_of_the_source", "a = 7321, b = 0"), ("python_integers_may_not_wrap", "n = 21")],
)
def test_counterexamples_are_small(name: str, expected: str, verdicts: dict[str, list[Verdict]]) -> None:
    (verdict,) = verdicts[name]
    assert verdict.counterexample is not None
    assert verdict.counterexample.input == expected


def test_bare_java_methods_keep_their_names() -> None:
    java = (
        'public String toString() { return "x"; }\nint g(int n) { return n; }\nint f(int n) { return g(n); }'
    )
    python = "def to_string(): return 'x'\ndef g(n): return -n\ndef f(n): return g(n)"
    (rows,) = check_ports([PortJob("java", java, "python", python)])
    assert [(each.name, each.verdict.status, each.verdict.blamed) for each in rows] == [
        ("toString", "verified", ""),
        ("g", "mismatch", ""),
        ("f", "unchecked", "g"),
    ]
