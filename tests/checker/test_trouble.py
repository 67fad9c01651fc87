"""Trouble that may pass marks the verdicts that it could have changed, and is never the code's fault."""

import errno

import pytest

from transglot.checker import PortJob, check_ports, sharing_work
from transglot.languages.java.toolchain import JavaToolchain
from transglot.languages.running import CompileError
from transglot.languages.toolchains import toolchain_files

SOURCE = "def f(n: int):\n    return n % 5\n"


def job(body):
    return PortJob("python", SOURCE, "java", f"static int f(int n) {{ {body} }}")


RIGHT = job("return Math.floorMod(n, 5);")


def marks(*jobs):
    return [(row.verdict.status, row.verdict.is_transient, row.is_broken) for (row,) in check_ports(jobs)]


def test_only_a_time_out_is_transient_among_faults():
    assert marks(job("while (true) {}"), job("return n;"), job("return m;"), RIGHT) == [
        ("mismatch", True, False),
        ("mismatch", False, False),
        ("unchecked", False, True),
        ("verified", False, False),
    ]


def killed(self, units, options):
    return [CompileError("the compiler failed (ended by signal 9)")] * len(units)


def full(self, units, options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("trouble", [killed, full])
def test_a_troubled_compiler_breaks_nothing_and_is_asked_again(trouble, monkeypatch):
    with sharing_work():
        with monkeypatch.context() as patch:
            patch.setattr(JavaToolchain, "_compile", trouble)
            assert marks(RIGHT) == [("unchecked", True, False)]
        assert marks(RIGHT) == [("verified", False, False)]


def test_a_missing_compiler_is_transient_and_shows_in_the_files(monkeypatch, tmp_path):
    installed = toolchain_files()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert set(toolchain_files()) < set(installed)
    assert marks(RIGHT) == [("unchecked", True, False)]


def test_shared_work_changes_no_verdict():
    jobs = [job("return n == 77 ? 0 : Math.floorMod(n, 5);"), RIGHT]
    with sharing_work():
        shared = [check_ports([each])[0] for each in jobs]
    assert shared == check_ports(jobs[::-1])[::-1]
