"""The toolchain of each language. `transglot.languages.running` describes their interface."""

from collections.abc import Callable

from transglot.languages.cpp.toolchain import CppToolchain
from transglot.languages.java.toolchain import JavaToolchain
from transglot.languages.python.toolchain import PythonToolchain
from transglot.languages.running import Toolchain
from transglot.sandbox import Sandbox

TOOLCHAINS: dict[str, Callable[[Sandbox], Toolchain]] = {
    "python": PythonToolchain,
    "java": JavaToolchain,
    "cpp": CppToolchain,
}


def toolchain_of(language: str, sandbox: Sandbox) -> Toolchain:
    """Raises `Unavailable`, saying what to install, if the language's compiler is missing."""
    return TOOLCHAINS[language](sandbox)
