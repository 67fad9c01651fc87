"""The toolchain of each language. `transglot.languages.running` describes their interface."""

from contextlib import suppress
from pathlib import Path

from transglot.languages.cpp.toolchain import CppToolchain
from transglot.languages.java.toolchain import JavaToolchain
from transglot.languages.python.toolchain import PythonToolchain
from transglot.languages.running import Toolchain
from transglot.sandbox import Sandbox, Unavailable

TOOLCHAINS: dict[str, type[Toolchain]] = {
    "python": PythonToolchain,
    "java": JavaToolchain,
    "cpp": CppToolchain,
}


def toolchain_of(language: str, sandbox: Sandbox) -> Toolchain:
    """Raises `Unavailable`, saying what to install, if the language's compiler is missing."""
    return TOOLCHAINS[language](sandbox)


def toolchain_files() -> list[Path]:
    """The files that change when a compiler does. It starts no process, and needs no sandbox."""
    files = []
    for toolchain in TOOLCHAINS.values():
        with suppress(Unavailable):
            files += toolchain.files()
    return files
