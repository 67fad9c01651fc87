"""Every hostile program here is bounded, and aims only at what its test has set up."""

import textwrap
import time
from pathlib import Path

import pytest

from transglot.languages.running import Job, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Limits, Sandbox


def runner(sandbox):
    toolchain = toolchain_of("python", sandbox)

    def run(code, *arguments, **limits):
        [program] = toolchain.compile([Unit("import os, sys, time\n" + textwrap.dedent(code))])
        return toolchain.run(Job(program, [*map(str, arguments)], limits=Limits(**limits)))

    return run


@pytest.fixture(scope="module")
def run():
    """Runs Python code in the sandbox, with `os`, `sys` and `time` imported."""
    with Sandbox() as sandbox:
        yield runner(sandbox)


@pytest.fixture(scope="module")
def run_unconfined():
    with Sandbox(confined=False) as sandbox:
        yield runner(sandbox)


@pytest.fixture
def alive():
    return lambda pids: [pid for pid in pids if Path(f"/proc/{pid}").exists()]


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 20
        while not (value := condition()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return value

    return wait
