"""What real modules have and exercises lack: stubs, abstract classes, callbacks, code that is elsewhere.

Each case of `real_code.toml` has a source, a translation, and the status of every function.
"""

import tomllib
from pathlib import Path

import msgspec
import pytest

import transglot
from transglot.checker import PortJob, check_ports
from transglot.languages import NAMES

CASES = tomllib.loads(Path(__file__).with_name("real_code.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def results():
    sides = ([part for key in case if key in NAMES for part in (key, case[key])] for case in CASES.values())
    return dict(zip(CASES, check_ports([PortJob(*each) for each in sides]), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_statuses(name, results):
    said = msgspec.json.encode([each.verdict for each in results[name]]).decode()
    assert [each.verdict.status for each in results[name]] == CASES[name]["statuses"].split(), said
    assert CASES[name].get("says", "") in said


def test_the_rules_own_stubs_are_known():
    code = "def g(n: int) -> int:\n    return eval(str(n))\ndef f(n: int) -> int:\n    return g(n) + 1\n"
    java, _ = transglot.translate(code, "python", "java", engine="rules", check=False)
    (rows,) = check_ports([PortJob("python", code, "java", java)])
    assert [(each.verdict.status, each.verdict.blamed) for each in rows] == [
        ("untranslated", ""),
        ("unchecked", "g"),
    ]
