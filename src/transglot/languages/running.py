"""What the languages' toolchains have in common: units go in, programs come out, and jobs run them.

    with Sandbox() as sandbox:
        toolchain = toolchain_of("cpp", sandbox)
        built = toolchain.compile([Unit(code) for code in sources])
        jobs = [Job(program, stdin="1 2") for program in built if isinstance(program, Program)]
        results = toolchain.run_all(jobs)

Programs live in the sandbox's scratch space until it closes, so a long loop opens a sandbox for each batch.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from transglot.diagnostics import UsageError
from transglot.sandbox import MB, Command, Limits, RunResult, Sandbox
from transglot.sandbox.command import decode_output

_DIAGNOSTIC = re.compile(r"(?m)^([^\s:]+):(\d+)(?::\d+)?: +(?:fatal )?(error|required from)")
_PASSING_TROUBLE = re.compile(
    r": (No space left on device|Disk quota exceeded)|(Killed|Terminated) signal terminated program"
    r"|terminated with signal (9|15)\b|the compiler failed \((ended by signal (9|15)|stopped at the time)\b"
)
_LARGEST_FILE = 1 << 20
PROMPT = b"\x04"
"""What a toolchain's servers print when they want more work."""

Place = tuple[str, int]
"""A file and a line."""
DRIVER = "<driver>"
"""The path of code that a harness adds. Its line is the number of the entry that it serves, or -1."""


@dataclass(frozen=True)
class Unit:
    """One complete program: a Python script, or a Java or C++ file with a `main`."""

    code: str
    name: str = "Main"
    """The file's stem. In Java also the class to run, with its package if it has one."""
    files: Mapping[str, str] = field(default_factory=dict)
    """More source files of this program, by relative path: modules, classes, headers, `.cpp` files."""
    spare_symbol: str = ""
    """C++: what the linker is to take for anything that is declared and never defined."""

    def sources(self, suffix: str) -> dict[str, str]:
        return {**self.files, self.name + suffix: self.code}


@dataclass(frozen=True)
class BuildOptions:
    library: Mapping[str, str] = field(default_factory=dict)
    """Trusted source files that all units may use, by file name. They are compiled once and cached.

    Python modules are importable, Java classes are on the class path (make them public, in a package),
    and C++ headers go into the precompiled header.
    """
    shares_library: bool = False
    """A host may load code once for all jobs: in Java the library, whose statics then stay as they were left,
    and in Python the usual standard modules."""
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
    shared: tuple[Path, ...] = ()
    """What a host may load once for all its jobs."""


@dataclass(frozen=True)
class CompileError:
    """A unit that did not compile, with what the compiler said."""

    message: str
    places: tuple[Place, ...] = ()
    """Of its errors, as far as the message tells."""

    @property
    def is_drivers(self) -> bool:
        return bool(self.places) and all(path == DRIVER for path, _ in self.places)

    @property
    def is_transient(self) -> bool:
        """It says nothing of the unit: the disk was full, or the compiler was killed or ran out of time."""
        return _PASSING_TROUBLE.search(self.message) is not None

    @classmethod
    def read(cls, message: str, own_files: Collection[str]) -> "CompileError":
        """An error inside a library's template lies where the unit's own code last led into it."""
        places, led_from = [], None
        for name, line, kind in _DIAGNOSTIC.findall(message):
            place = (name, int(line)) if name in own_files else None
            if kind == "required from":
                led_from = led_from or place
            else:
                places += [found] if (found := place or led_from) else []
                led_from = None
        return cls(message, tuple(places))


@dataclass(frozen=True)
class Job:
    """One run of a program, from a fresh state, in an empty folder."""

    program: Program
    arguments: Sequence[str] = ()
    stdin: str = ""
    limits: Limits = field(default_factory=Limits)
    keeps_files: bool = False
    """The result will hold the start of each file that the program leaves in its folder."""

    @property
    def stdin_bytes(self) -> bytes:
        return self.stdin.encode(errors="surrogateescape")


class Toolchain(ABC):
    """A language's compiler and runtime, inside a sandbox. Threads may share one.

    Constructing one raises `Unavailable`, saying what to install, if the compiler is missing.
    """

    suffix: ClassVar[str]
    empty_program: ClassVar[str]
    """The least unit that compiles and runs."""
    fewest_units: ClassVar[int] = 12
    """That pay for the start of one more compiler."""
    optimising_flags: ClassVar[tuple[str, ...]] = ()
    """For `BuildOptions.flags`, where a slower compile makes a faster program."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox

    @staticmethod
    @abstractmethod
    def files() -> list[Path]:
        """Those whose size and time tell which compiler is installed. Raises `Unavailable` if none is."""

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
        built = self._compile(units, options or BuildOptions()) if units else []
        return [
            each if isinstance(each, Program) else CompileError.read(each.message, unit.sources(self.suffix))
            for unit, each in zip(units, built, strict=True)
        ]

    def run(self, job: Job) -> RunResult:
        """Run one job in a process of its own."""
        folder = self.sandbox.new_folder()
        result = self.sandbox.run(self._command(job, folder))
        return replace(result, files=_files_in(folder)) if job.keeps_files else result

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


def _files_in(folder: Path) -> dict[str, str]:
    files = {}
    for path in sorted(folder.rglob("*")):
        with suppress(OSError):  # A folder, or a file that the program has made unreadable.
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    files[path.relative_to(folder).as_posix()] = decode_output(file.read(_LARGEST_FILE))
    return files
