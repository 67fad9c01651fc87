"""Runs Python with the interpreter that runs transglot, and its standard library alone."""

import platform
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from transglot.languages.batch_compiler import compile_with_driver
from transglot.languages.build_cache import cached_build
from transglot.languages.running import PROMPT, BuildOptions, CompileError, Job, Program, Unit
from transglot.languages.shared_runs import SharingToolchain, libraries_of, search_path
from transglot.sandbox import MB, Command, Limits, Unavailable

_RESOURCES = Path(__file__).with_name("resources")
# The interpreter behind a virtual environment, which needs none of that environment's files.
_INTERPRETER = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
_INSTALLATION = (_INTERPRETER, _RESOURCES, *(Path(sys.base_prefix, name) for name in ("lib", "lib64")))
_START = (str(_INTERPRETER), "-S", "-P", "-B", "-X", "utf8")
_RUN = (*_START, str(_RESOURCES / "run_script.py"))
_SAME_EVERY_RUN = {"PYTHONHASHSEED": "0"}
_HOST_MEMORY, _HOST_CPU_SECONDS = 16 * MB, 0.5
# What these start could outlive its job, and disturb the next.
_NEEDS_OWN_PROCESS = re.compile(r"fork|spawn|subprocess|multiprocessing|popen|system|concurrent|/dev/std")


# Importing these takes longer than most checks of a function.
_USUAL_MODULES = (
    "abc",
    "bisect",
    "collections",
    "dataclasses",
    "enum",
    "functools",
    "heapq",
    "math",
    "re",
    "typing",
)


class PythonToolchain(SharingToolchain):
    suffix = ".py"
    empty_program = "pass"

    @staticmethod
    def files() -> list[Path]:
        return [_INTERPRETER]

    def describe(self) -> str:
        return f"Python {platform.python_version()} ({_INTERPRETER})"

    def _compile(self, units: Sequence[Unit], options: BuildOptions) -> list[Program | CompileError]:
        library = (self._library(options.library),) if options.library else ()
        sources = [unit.sources(self.suffix) for unit in units]
        built = self._compile_into(self._programs, sources)
        return [
            folder
            if isinstance(folder, CompileError)
            else Program(
                (str(folder / f"{unit.name}.py"),),
                (folder, *library),
                needs_own_process=any(map(_NEEDS_OWN_PROCESS.search, files.values())),
                shared=library if options.shares_library else (),
            )
            for unit, files, folder in zip(units, sources, built, strict=True)
        ]

    def _command(self, job: Job, folder: Path) -> Command:
        return Command(
            [*_RUN, *job.program.entry, *job.arguments],
            folder,
            job.stdin_bytes,
            job.limits,
            readable=(*_INSTALLATION, *job.program.readable),
            environment={**_SAME_EVERY_RUN, "PYTHONPATH": search_path(job.program.readable)},
        )

    def _host(self, arguments: Sequence[str], limits: Limits, programs: Sequence[Program]) -> Command:
        """One interpreter, which forks for each job. It stays for later batches."""
        roomier = replace(
            limits,
            cpu_seconds=limits.cpu_seconds + _HOST_CPU_SECONDS,
            memory_bytes=limits.memory_bytes + _HOST_MEMORY,
            processes=limits.processes + 1,
        )
        command = [*_RUN, "--batch", *arguments, *(_USUAL_MODULES if programs[0].shared else ())]
        readable = (*_INSTALLATION, self._programs, *libraries_of(programs))
        folder = self.sandbox.new_folder()
        return Command(command, folder, b"", roomier, readable, _SAME_EVERY_RUN, prompt=PROMPT)

    @cached_property
    def _programs(self) -> Path:
        return self.sandbox.new_folder()

    @cached_property
    def _compiler(self) -> Command:
        folder = self.sandbox.new_folder()
        return Command(
            [*_START, str(_RESOURCES / "compile_batch.py")], folder, readable=(*_INSTALLATION, folder)
        )

    def _compile_into(self, home: Path, sources: Sequence[Mapping[str, str]]) -> list[Path | CompileError]:
        return compile_with_driver(self.sandbox, self._compiler, sources, home)

    def _library(self, files: Mapping[str, str]) -> Path:
        def build(folder: Path) -> list[Path]:
            (built,) = self._compile_into(folder, [files])
            if isinstance(built, CompileError):
                raise Unavailable(f"{self.describe()} cannot compile the support code:\n{built.message}")
            built.rename(folder / "0")
            return self.files()

        return cached_build(self.sandbox, "python", [_INTERPRETER, dict(files)], build) / "0"
