"""Compiles and runs C++ with GCC: a precompiled header, and many programs to one executable."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from transglot.languages.build_cache import cached_build
from transglot.languages.cpp import merging
from transglot.languages.running import (
    BuildOptions,
    CompileError,
    Job,
    Program,
    Toolchain,
    Unit,
    compiler_limits,
    write_files,
)
from transglot.sandbox import MB, Command, Ending, Limits, RunResult, Sandbox, Unavailable

_RESOURCES = Path(__file__).with_name("resources")
_INSTALL = "install GCC 11 or later (`apt install g++`)"
_FLAGS = ("-std=c++20", "-O0", "-w", "-pipe", "-fdiagnostics-plain-output")
# Code that reads an unset variable then fails every time, instead of passing by luck now and then.
_FILL_UNSET_VARIABLES = "-ftrivial-auto-var-init=pattern"
_SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS")
# Leak detection needs ptrace, and symbolising a report takes longer than most runs.
# With the usual 16 bytes between blocks, a stray index often lands in the next one, and goes unseen.
_SANITIZER_SETTINGS = {"ASAN_OPTIONS": "detect_leaks=0:symbolize=0:quarantine_size_mb=16:redzone=256"}
_HEADER, _CONTENTS, _EXECUTABLE = "transglot.hpp", "names.json", "program"
_UNDEFINED = re.compile(r"undefined reference to `(\w+)'")
_UNITS_PER_EXECUTABLE = 64
# What the globals of merged programs may take, together, from each one's limits.
_SHARED_GLOBALS = Limits(cpu_seconds=0.2, memory_bytes=96 * MB)


@dataclass(frozen=True)
class _Build:
    """What the units of one batch share."""

    options: BuildOptions
    flags: tuple[str, ...]
    header_folder: Path


class CppToolchain(Toolchain):
    suffix = ".cpp"
    empty_program = "int main() {}"
    fewest_units = 3
    optimising_flags = ("-O2",)

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self._compiler = _find_compiler()
        prefix = self._compiler.parent.parent
        parts = ("bin", "lib", "lib64", "libexec", "include", "*-linux-*")
        self._installation = tuple(path for part in parts for path in prefix.glob(part))

    @staticmethod
    def files() -> list[Path]:
        return [_find_compiler()]

    def describe(self) -> str:
        return f"g++ {self._version} ({self._compiler})"

    @cached_property
    def _version(self) -> str:
        result = self._gcc(["-dumpfullversion"], self.sandbox.new_folder())
        if not re.fullmatch(r"[\d.]+\n", result.stdout):
            raise Unavailable(f"{self._compiler} is not a working GCC; {_INSTALL}")
        return result.stdout.strip()

    def _compile(self, units: Sequence[Unit], options: BuildOptions) -> list[Program | CompileError]:
        repeatable = (_FILL_UNSET_VARIABLES,) if int(self._version.partition(".")[0]) >= 12 else ()
        flags = (*_FLAGS, *repeatable, *(_SANITIZE if options.sanitize else ()), *options.flags)
        build = _Build(options, flags, self._precompiled_header(flags, options.library))
        contents = json.loads((build.header_folder / _CONTENTS).read_bytes())
        header = merging.Header(**{key: set(words) for key, words in contents.items()})
        forms = {
            index: (f"{unit.name}.cpp", form)
            for index, unit in enumerate(units)
            if not options.standalone and not unit.files and unit.name.isidentifier()
            if (form := merging.mergeable_form(unit.code, header))
        }
        built: dict[int, Program | CompileError] = {}
        indices = list(forms)
        for start in range(0, len(indices), _UNITS_PER_EXECUTABLE):
            batch = indices[start : start + _UNITS_PER_EXECUTABLE]
            built |= self._compile_merged({index: forms[index] for index in batch}, build)
        return [built.get(index) or self._compile_alone(unit, build) for index, unit in enumerate(units)]

    def _command(self, job: Job, folder: Path) -> Command:
        return Command(
            [*job.program.entry, *job.arguments],
            folder,
            job.stdin_bytes,
            job.limits,
            readable=(*self._installation, *job.program.readable),
            environment=_SANITIZER_SETTINGS if job.program.sanitized else {},
            reserves_memory=job.program.sanitized,
        )

    def _compile_merged(
        self, forms: Mapping[int, tuple[str, str]], build: _Build
    ) -> dict[int, Program | CompileError]:
        """Units that are left out of the answer must be compiled alone."""
        if len(forms) < 2:
            return {}
        indices, folder = list(forms), self.sandbox.new_folder()
        write_files(folder, {"batch.cpp": merging.merge(list(forms.values()))})
        result = self._link(["batch.cpp"], folder, build, len(forms))
        if result.ok and self._globals_are_harmless(_program(folder, build)):
            return {index: _program(folder, build, str(place)) for place, index in enumerate(indices)}
        built: dict[int, Program | CompileError] = {
            indices[place]: CompileError(errors) for place, errors in merging.blame(result.stderr).items()
        }
        rest = [index for index in indices if index not in built]
        # A failure that names no unit, such as the linker's, is narrowed down by halves.
        for part in [rest] if built else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]:
            built |= self._compile_merged({index: forms[index] for index in part}, build)
        return built

    def _globals_are_harmless(self, program: Program) -> bool:
        limits = Limits(cpu_seconds=1) if program.sanitized else _SHARED_GLOBALS
        result = self.run(Job(program, stdin="echo", limits=limits))
        return result.ok and (result.stdout, result.stderr) == ("echo", "")

    def _compile_alone(self, unit: Unit, build: _Build) -> Program | CompileError:
        if line := merging.unmatched_bracket(unit.code):
            return CompileError(f"{unit.name}.cpp:{line}: error: the brackets do not match")
        folder, files = self.sandbox.new_folder(), unit.sources(self.suffix)
        write_files(folder, files)
        sources = [f"./{name}" for name in files if name.endswith((".cpp", ".cc"))]
        result = self._link([*sources, *["-Wl,--no-demangle"] * bool(unit.spare_symbol)], folder, build, 1)
        if unit.spare_symbol and (missing := sorted(set(_UNDEFINED.findall(result.stderr)))):
            spares = (f"-Wl,--defsym={name}={unit.spare_symbol}" for name in missing)
            result = self._link([*sources, *spares], folder, build, 1)
        if result.ok:
            return _program(folder, build)
        message = re.sub(r"(?m)^\./", "", result.stderr.strip())
        has_said_all = message and result.ending is Ending.EXITED and result.exit_code > 0
        return CompileError(
            message if has_said_all else f"{message}\nthe compiler failed ({result.summary})".strip()
        )

    def _link(self, sources: Sequence[str], folder: Path, build: _Build, units: int) -> RunResult:
        header = () if build.options.standalone else ("-include", str(build.header_folder / _HEADER))
        arguments = [*header, "-I.", f"-I{build.header_folder}", *sources, *build.flags, "-o", _EXECUTABLE]
        result = self._gcc(arguments, folder, [build.header_folder], units)
        if result.ok:
            (folder / _EXECUTABLE).chmod(0o700)  # The linker may not change modes.
        return result

    def _gcc(
        self, arguments: Sequence[str], folder: Path, readable: Sequence[Path] = (), units: int = 1
    ) -> RunResult:
        return self.sandbox.run(
            Command(
                [str(self._compiler), *arguments],
                folder,
                limits=compiler_limits(units),
                readable=(*self._installation, *readable),
                environment={"PATH": f"{self._compiler.parent}{os.pathsep}{os.defpath}", "LC_ALL": "C"},
            )
        )

    def _precompiled_header(self, flags: Sequence[str], library: Mapping[str, str]) -> Path:
        own = {
            name: (_RESOURCES / name).read_text(encoding="utf-8") for name in ("prelude.hpp", "dispatch.hpp")
        }
        files = {**library, _HEADER: "".join((*own.values(), *(f'#include "{name}"\n' for name in library)))}

        def build(folder: Path) -> list[Path]:
            write_files(folder, files)
            for step in (["-E", "-o", "expanded"], ["-c", "-x", "c++-header", "-o", f"{_HEADER}.gch"]):
                result = self._gcc([*flags, *step, _HEADER], folder)
                if not result.ok:
                    raise Unavailable(
                        f"{self._compiler} cannot compile the support code ({result.summary}); {_INSTALL}\n"
                        + result.stderr
                    )
            return [self._compiler, *_list_contents(folder)]

        return cached_build(self.sandbox, "cpp", [self._compiler, flags, files, _CONTENTS], build)


def _list_contents(folder: Path) -> list[Path]:
    """Record what the header holds, and return the system's files that went into it."""
    expanded = (folder / "expanded").read_text(encoding="utf-8", errors="replace")
    (folder / "expanded").unlink()
    paths = {Path(name) for name in re.findall(r'(?m)^# 1 "([^"<]+)" 1', expanded)}
    files = {"/".join(path.parts[-count:]) for path in paths for count in (1, 2)}
    names, global_names = merging.namespace_level_names(expanded)
    contents = {"files": sorted(files), "names": sorted(names), "global_names": sorted(global_names)}
    (folder / _CONTENTS).write_text(json.dumps(contents))
    return [path for path in paths if path.is_absolute()]


def _program(folder: Path, build: _Build, *selector: str) -> Program:
    return Program((str(folder / _EXECUTABLE), *selector), (folder / _EXECUTABLE,), build.options.sanitize)


def _find_compiler() -> Path:
    for folder in os.get_exec_path():
        found = shutil.which("g++", path=folder)
        # Compiler caches pose as g++, and need the user's files.
        if found and "ccache" not in (compiler := Path(found).resolve()).name:
            return compiler
    raise Unavailable(f"no C++ compiler: {_INSTALL}")
