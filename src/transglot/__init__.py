"""Translate code among Python, Java and C++, and check each translation by running it."""

from importlib import import_module
from typing import TYPE_CHECKING

from transglot.diagnostics import SourceError, TransglotError, UsageError

if TYPE_CHECKING:
    from transglot.api.checking import check
    from transglot.api.translation import Translation, translate

__all__ = ["SourceError", "TransglotError", "Translation", "UsageError", "check", "translate"]
_HOMES = {"check": "checking", "translate": "translation", "Translation": "translation"}


def __getattr__(name: str) -> object:
    """The API loads on first use, so that `--help` and the sandbox's helpers start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{_HOMES[name]}"), name)
