"""The harness of each language. `transglot.languages.harness` describes their interface."""

from importlib import import_module

from transglot.languages import require_language
from transglot.languages.harness import Harness


def harness_of(language: str) -> type[Harness]:
    harness: type[Harness] = import_module(
        f"transglot.languages.{require_language(language)}.harness"
    ).HARNESS
    return harness
