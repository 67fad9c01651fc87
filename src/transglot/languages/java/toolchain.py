"""Compiles and runs Java with a JDK, starting one JVM for a batch rather than one for each program."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from transglot.languages.batch_compiler import compile_with_driver
from transglot.languages.build_cache import cached_build
from transglot.languages.java.declarations import binary_name, is_main, public_class
from transglot.languages.java.syntax import SYNTAX
from transglot.languages.running import (
    PROMPT,
    BuildOptions,
    CompileError,
    Job,
    Program,
    Unit,
    compiler_limits,
    write_files,
)
from transglot.languages.shared_runs import SharingToolchain, libraries_of, search_path
from transglot.sandbox import MB, Command, Limits, Sandbox, Unavailable

_RESOURCES = Path(__file__).with_name("resources")
_DRIVERS = ("CompileBatch.java", "RunBatch.java")
_ARCHIVE = "javac.jsa"
_INSTALL = "install JDK 17 or later (`apt install default-jdk-headless`), or point JAVA_HOME at one"

# Quick to start, few threads, and the same on every machine.
_JVM_FLAGS = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+DisableAttachMechanism",
    "-XX:+DisplayVMOutputToStderr",
    "-XX:ActiveProcessorCount=1",
    "-Xlog:disable",
    "-Xms32m",
    "-Xss64m",
    "-Dfile.encoding=UTF-8",
    "-Djava.io.tmpdir=.",
    # From JDK 18 on, reflection would else spin classes for each method, which few calls do not repay.
    "-Djdk.reflect.useNativeAccessorOnly=true",
)
# Inline concatenation spares each program the linking of `invokedynamic` call sites.
_JAVAC_FLAGS = ("-proc:none", "-nowarn", "-XDstringConcat=inline")
_JVM_MEMORY, _JVM_THREADS, _JVM_CPU_SECONDS = 384 * MB, 24, 0.5
_COMPILER_HEAP = 1024 * MB
# These reach the process's own streams or end, which jobs in a shared JVM do not have.
_NEEDS_OWN_PROCESS = re.compile(r"\b(FileDescriptor|addShutdownHook|inheritIO)\b|/dev/std")


class JavaToolchain(SharingToolchain):
    suffix = ".java"
    empty_program = "class Main { public static void main(String[] arguments) {} }"

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self._home = _find_jdk()
        # Distributions keep a JDK's settings in /etc and link to them.
        settings = (*self._home.glob("lib/*.cfg"), *self._home.glob("conf/**/*"))
        self._installation = (self._home, *(path.resolve() for path in settings if path.is_symlink()))
        self._compiling, self._programs = sandbox.new_folder(), sandbox.new_folder()

    @staticmethod
    def files() -> list[Path]:
        return [_find_jdk() / name for name in ("release", "bin/javac")]

    def describe(self) -> str:
        version = re.search(r'JAVA_VERSION="(.*)"', (self._home / "release").read_text())
        return f"JDK {version[1] if version else 'of unknown version'} ({self._home})"

    def unit_of(self, code: str) -> Unit:
        root = SYNTAX.parse(code).root_node
        main = next((each for each in SYNTAX.functions(code) if is_main(each.node)), None)
        name, stem = binary_name(main.node) if main else "Main", public_class(root) or "Main"
        is_own_file = name.rpartition(".")[2] == stem
        return Unit(code, name) if is_own_file else Unit("", name, {f"code/{stem}.java": code})

    def _compile(self, units: Sequence[Unit], options: BuildOptions) -> list[Program | CompileError]:
        library = (self._library(options.library),) if options.library else ()
        class_path = str(library[0] if library else self._compiling / "nothing")
        arguments = ["transglot.driver.CompileBatch", *_JAVAC_FLAGS, "-cp", class_path, *options.flags]
        archive = f"-XX:SharedArchiveFile={self._compiler_classes / _ARCHIVE}"
        driver = self._java([archive, *arguments], self._compiling, (self._drivers, *library), _COMPILER_HEAP)
        driver = replace(driver, readable=(*driver.readable, self._compiler_classes, self._compiling))
        sources = [replace(unit, name=unit.name.replace(".", "/")).sources(self.suffix) for unit in units]
        built = compile_with_driver(self.sandbox, driver, sources, self._programs)
        return [
            folder
            if isinstance(folder, CompileError)
            else Program(
                (unit.name,),
                (folder, *library),
                needs_own_process=any(
                    map(_NEEDS_OWN_PROCESS.search, (*files.values(), *options.library.values()))
                ),
                shared=library if options.shares_library else (),
            )
            for unit, files, folder in zip(units, sources, built, strict=True)
        ]

    def _command(self, job: Job, folder: Path) -> Command:
        arguments = [*job.program.entry, *job.arguments]
        command = self._java(arguments, folder, job.program.readable, job.limits.memory_bytes)
        return replace(command, stdin=job.stdin_bytes, limits=_with_room_for_jvm(job.limits))

    def _java(self, arguments: Sequence[str], folder: Path, class_path: Sequence[Path], heap: int) -> Command:
        java = [
            str(self._home / "bin/java"),
            *_JVM_FLAGS,
            f"-Xmx{max(32, heap // MB)}m",
            "-cp",
            search_path(class_path),
        ]
        return Command(
            [*java, *arguments], folder, readable=(*self._installation, *class_path), reserves_memory=True
        )

    def _host(self, arguments: Sequence[str], limits: Limits, programs: Sequence[Program]) -> Command:
        """One JVM, with a class loader for each job. It stays for later batches."""
        main, class_path = ["transglot.driver.RunBatch", *arguments], [self._drivers, *programs[0].shared]
        command = self._java(main, self.sandbox.new_folder(), class_path, limits.memory_bytes)
        readable = (*command.readable, self._programs, *libraries_of(programs))
        return replace(command, limits=_with_room_for_jvm(limits), readable=readable, prompt=PROMPT)

    @cached_property
    def _drivers(self) -> Path:
        return self._library({name: (_RESOURCES / name).read_text(encoding="utf-8") for name in _DRIVERS})

    @cached_property
    def _compiler_classes(self) -> Path:
        """A folder with the compiler's classes ready loaded. A JVM that cannot use them starts without."""

        def build(folder: Path) -> list[Path]:
            javac = [
                "-m",
                "jdk.compiler/com.sun.tools.javac.Main",
                *_JAVAC_FLAGS,
                "-d",
                "classes",
            ]
            arguments = [
                f"-XX:ArchiveClassesAtExit={_ARCHIVE}",
                *javac,
                *(str(_RESOURCES / each) for each in _DRIVERS),
            ]
            command = self._java(arguments, folder, [], _COMPILER_HEAP)
            readable = (*command.readable, _RESOURCES)
            self.sandbox.run(replace(command, readable=readable, limits=compiler_limits(len(_DRIVERS))))
            return self.files()

        return cached_build(self.sandbox, "javac", [self._home, _JVM_FLAGS], build)

    def _library(self, files: Mapping[str, str]) -> Path:
        def build(folder: Path) -> list[Path]:
            write_files(folder, files)
            javac = ["com.sun.tools.javac.Main", "--release", "17", *_JAVAC_FLAGS, "-d", ".", *files]
            command = self._java(javac, folder, [folder], _COMPILER_HEAP)
            result = self.sandbox.run(replace(command, limits=compiler_limits(len(files))))
            if not result.ok:
                raise Unavailable(
                    f"{self.describe()} cannot compile the support code ({result.summary}); {_INSTALL}\n"
                    + result.stderr
                )
            return self.files()

        return cached_build(self.sandbox, "java", [self._home, _JAVAC_FLAGS, dict(files)], build)


def _find_jdk() -> Path:
    named, javac = os.environ.get("JAVA_HOME"), shutil.which("javac")
    for home in (
        Path(named).resolve() if named else None,
        Path(javac).resolve().parent.parent if javac else None,
    ):
        if home and (home / "bin/javac").is_file() and (home / "release").is_file():
            return home
    raise Unavailable(f"no Java compiler: {_INSTALL}")


def _with_room_for_jvm(limits: Limits) -> Limits:
    return replace(
        limits,
        cpu_seconds=limits.cpu_seconds + _JVM_CPU_SECONDS,
        memory_bytes=limits.memory_bytes + _JVM_MEMORY,
        processes=limits.processes + _JVM_THREADS,
    )
