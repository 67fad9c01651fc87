"""Finding out, by trying, which languages can be run on this machine."""

from dataclasses import dataclass

from transglot.languages.running import CompileError, Job, Unit
from transglot.languages.toolchains import TOOLCHAINS, toolchain_of
from transglot.sandbox import Sandbox, Unavailable


@dataclass(frozen=True)
class Finding:
    part: str
    works: bool
    details: str
    """What was found, or what to install."""


def diagnose() -> list[Finding]:
    """One finding for the sandbox, then one for each language."""
    try:
        with Sandbox() as sandbox:
            return [
                Finding("sandbox", True, sandbox.description),
                *(_try(name, sandbox) for name in TOOLCHAINS),
            ]
    except Unavailable as error:
        return [Finding("sandbox", False, str(error)), *map(_look_for, TOOLCHAINS)]


def _try(language: str, sandbox: Sandbox) -> Finding:
    try:
        toolchain = toolchain_of(language, sandbox)
        [program] = toolchain.compile([Unit(toolchain.empty_program)])
        if isinstance(program, CompileError):
            return Finding(language, False, f"{toolchain.describe()} compiles nothing: {program.message}")
        result = toolchain.run(Job(program))
        if not result.ok:
            return Finding(
                language, False, f"{toolchain.describe()} runs nothing: {result.summary}\n{result.stderr}"
            )
        return Finding(language, True, toolchain.describe())
    except Unavailable as error:
        return Finding(language, False, str(error))


def _look_for(language: str) -> Finding:
    """Without a sandbox no program is tried, but the compiler can still be named."""
    try:
        with Sandbox(confined=False) as sandbox:
            return Finding(
                language, False, f"{toolchain_of(language, sandbox).describe()}, only with --no-sandbox"
            )
    except Unavailable as error:
        return Finding(language, False, str(error))
