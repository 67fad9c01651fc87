"""What the languages' toolchains have in common: units go in, programs come out, and jobs run them.

    with Sandbox() as sandbox:
        toolchain = toolchain_of("cpp", sandbox)
        built = toolchain.compile([Unit(code) for code in sources])
        jobs = [Job(program, stdin="1 2") for program in built if isinstance(program, Program)]
        results = toolchain.run_all(jobs)

Programs live in the sandbox's scratch space until it closes, so a long loop opens a sandbox for each batch.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from transglot.diagnostics import UsageError
from transglot.sandbox import MB, Command, Limits, RunResult, Sandbox


@dataclass(frozen=True)
class Unit:
    """One complete program: a Python script, or a Java or C++ file with a `main`."""

    code: str
    name: str = "Main"
    """The file's stem. In Java also the class to run, with its package if it has one."""
    files: Mapping[str, str] = field(default_factory=dict)
    """More source files of this program, by relative path: modules, classes, headers, `.cpp` files."""

    def sources(self, suffix: str) -> dict[str, str]:
        return {**self.files, self.name + suffix: self.code}


@dataclass(frozen=True)
class BuildOptions:
    library: Mapping[str, str] = field(default_factory=dict)
    """Trusted source files that all units may use, by file name. They are compiled once and cached.

    Python modules are importable, Java classes are on the class path (make them public, in a package),
    and C++ headers go into the precompiled header.
    """
    sanitize: bool = False
    """C++: end the program at undefined behaviour (AddressSanitizer, UBSan, libstdc++ assertions)."""
    flags: Sequence[str] = ()
    """Java and C++: more arguments for the compiler."""
    standalone: bool = False
    """C++: compile each unit just as it stands, so that a missing `#include` is an error. Far slower."""


@dataclass(frozen=True)
class Program:
    """A unit that compiled. Only the toolchain that made it reads the fields."""

    entry: tuple[str, ...]
    readable: tuple[Path, ...]
    sanitized: bool = False
    needs_own_process: bool = False


@dataclass(frozen=True)
class CompileError:
    """A unit that did not compile, with what the compiler said."""

    message: str


@dataclass(frozen=True)
class Job:
    """One run of a program, from a fresh state, in an empty folder."""

    program: Program
    arguments: Sequence[str] = ()
    stdin: str = ""
    limits: Limits = field(default_factory=Limits)

    @property
    def stdin_bytes(self) -> bytes:
        return self.stdin.encode(errors="surrogateescape")


class Toolchain(ABC):
    """A language's compiler and runtime, inside a sandbox. Threads may share one.

    Constructing one raises `Unavailable`, saying what to install, if the compiler is missing.
    """

    empty_program: ClassVar[str]
    """The least unit that compiles and runs."""
    optimising_flags: ClassVar[tuple[str, ...]] = ()
    """For `BuildOptions.flags`, where a slower compile makes a faster program."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox

    @abstractmethod
    def describe(self) -> str:
        """The compiler's version and place."""

    def unit_of(self, code: str) -> Unit:
        """A whole file as a unit, named as the language demands."""
        return Unit(code)

    def compile(
        self, units: Sequence[Unit], options: BuildOptions | None = None
    ) -> list[Program | CompileError]:
        """Compile a batch, with one answer for each unit. A bad unit never costs the others.

        The compiler starts once for the batch, so pass as many units as there are.
        """
        return self._compile(units, options or BuildOptions()) if units else []

    def run(self, job: Job) -> RunResult:
        """Run one job in a process of its own."""
        return self.sandbox.run(self._command(job, self.sandbox.new_folder()))

    def run_all(self, jobs: Sequence[Job]) -> list[RunResult]:
        """Run jobs in order, as cheaply as the language allows. A bad job never costs the others."""
        return [self.run(job) for job in jobs]

    @abstractmethod
    def _compile(self, units: Sequence[Unit], options: BuildOptions) -> list[Program | CompileError]: ...

    @abstractmethod
    def _command(self, job: Job, folder: Path) -> Command: ...


def compiler_limits(units: int) -> Limits:
    return Limits(cpu_seconds=30 + units, memory_bytes=3072 * MB, output_bytes=32 * MB, disk_bytes=1024 * MB)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"the file name {name!r} leads out of the program's folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
