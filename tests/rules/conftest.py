from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import pytest

from transglot.languages.running import BuildOptions, CompileError, Job, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Sandbox

RunAll = Callable[..., list[str]]


@pytest.fixture(scope="session")
def run_all() -> Iterator[RunAll]:
    """What each program prints, or what went wrong with it. They are compiled as one batch."""
    with Sandbox() as sandbox:

        def run(
            language: str, programs: Sequence[str], standalone: bool = False, inputs: Sequence[str] = ()
        ) -> list[str]:
            toolchain = toolchain_of(language, sandbox)
            built = toolchain.compile([Unit(code) for code in programs], BuildOptions(standalone=standalone))
            given = zip_longest(built, inputs, fillvalue="")
            jobs = [Job(each, stdin=stdin) for each, stdin in given if not isinstance(each, CompileError)]
            runs = iter(toolchain.run_all(jobs))
            results = (each if isinstance(each, CompileError) else next(runs) for each in built)
            return [
                f"does not compile: {each.message}"
                if isinstance(each, CompileError)
                else each.stdout + each.stderr
                for each in results
            ]

        yield run
