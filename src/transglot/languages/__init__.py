"""One folder for each language. They never import each other, and each loads on first use."""

from functools import cache
from importlib import import_module
from pathlib import PurePath

from transglot.diagnostics import UsageError
from transglot.syntax import Syntax

NAMES = ("python", "java", "cpp")


def require_language(name: str) -> str:
    if name not in NAMES:
        raise UsageError(f"unknown language {name!r}; choose among {', '.join(NAMES)}")
    return name


@cache
def syntax_of(name: str) -> Syntax:
    syntax: Syntax = import_module(f"{__name__}.{require_language(name)}.syntax").SYNTAX
    return syntax


def language_of(path: PurePath) -> str | None:
    return next((name for name in NAMES if path.suffix.lower() in syntax_of(name).suffixes), None)
