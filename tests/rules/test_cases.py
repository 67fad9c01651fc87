"""Programs and their expected translations. Each is run, and all must print the same.

A file of `cases/` holds cases that start with `=== name`. A case's sections start with `--- language`: the
first is the source, and the others are what the rules make of it. `--- stdin` is what all of them read. To
add a case, write only the source and its input, run with `UPDATE_EXPECTED=1`, and read what that adds.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

import transglot
from transglot.ir.validator import faults
from transglot.languages import NAMES
from transglot.rules import Request
from transglot.rules.engine import read


@dataclass
class Case:
    path: Path
    name: str
    sections: dict[str, str]

    @property
    def language(self) -> str:
        return next(iter(self.sections))

    def translated(self, target: str, exact: bool = False) -> str:
        source = self.sections[self.language]
        result = transglot.translate(source, self.language, target, engine="rules", check=False, exact=exact)
        assert [
            (f.name, f.line, f.reason) for f in result.report.functions() if f.status != "unchecked"
        ] == []
        return result.code


def _parts(mark: str, text: str) -> dict[str, str]:
    _, *pieces = re.split(rf"^{mark} (.+)\n", text, flags=re.M)
    return {name: body.rstrip() + "\n" for name, body in zip(pieces[::2], pieces[1::2], strict=True)}


def _load() -> list[Case]:
    paths = sorted(Path(__file__).with_name("cases").glob("*.txt"))
    return [
        Case(p, name, _parts("---", text))
        for p in paths
        for name, text in _parts("===", p.read_text()).items()
    ]


def _update(cases: list[Case]) -> None:
    files = defaultdict(list)
    for case in cases:
        case.sections |= {target: case.translated(target) for target in NAMES if target != case.language}
        files[case.path].append(
            f"=== {case.name}\n" + "".join(f"--- {k}\n{v}" for k, v in case.sections.items())
        )
    for path, texts in files.items():
        path.write_text("\n".join(texts))


CASES = _load()
if os.environ.get("UPDATE_EXPECTED"):
    _update(CASES)
PAIRS = [pytest.param(c, t, id=f"{c.name}-to-{t}") for c in CASES for t in NAMES if t != c.language]


@pytest.fixture(scope="module")
def printed(run_all):
    """By case, language and whether it is the `--exact` translation."""
    found, inputs = {}, {c.name: c.sections.get("stdin", "") for c in CASES}
    for language in NAMES:
        programs = {(c.name, language, False): c.sections[language] for c in CASES}
        programs |= {
            (c.name, language, True): c.translated(language, True) for c in CASES if c.language != language
        }
        given = [inputs[name] for name, _, _ in programs]
        found |= zip(programs, run_all(language, list(programs.values()), inputs=given), strict=True)
    return found


@pytest.mark.parametrize(("case", "target"), PAIRS)
def test_translation_is_as_expected(case, target):
    assert case.translated(target) == case.sections[target]


@pytest.mark.parametrize("exact", [False, True], ids=["plain", "exact"])
@pytest.mark.parametrize(("case", "target"), PAIRS)
def test_translation_prints_what_its_source_does(case, target, exact, printed):
    expected = printed[case.name, case.language, False]
    assert expected.strip() and "does not compile" not in expected
    assert printed[case.name, target, exact] == expected


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_reader_makes_valid_ir(case):
    module = read(Request(case.sections[case.language], case.language, ""))
    assert [fault for function in module.accepted() for fault in faults(function)] == []
