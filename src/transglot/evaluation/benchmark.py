"""Reading a set of test scripts: `LANGUAGE/PROBLEM.ext`, in a folder or a tar archive."""

import hashlib
import re
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from pathlib import Path, PurePath

from transglot.diagnostics import SourceError, UsageError
from transglot.files import MAX_SOURCE_BYTES, decode_source, read_source
from transglot.languages import NAMES, language_of, syntax_of
from transglot.syntax import Function

GOLD, FILLED = "f_gold", "f_filled"
_MARKER = re.compile(r"^[ \t]*(?:#|//)TOFILL[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Script:
    """One problem in one language. It runs `f_filled` against `f_gold` and prints how often they agree."""

    problem: str
    language: str
    head: str
    """Up to the marker: imports and `f_gold`."""
    tail: str
    """After the marker: the inputs and the comparison."""

    @cached_property
    def gold(self) -> Function:
        # The inputs are long and of no use here. Without them, Java's class lacks its closing brace.
        closing = "}" if self.language == "java" else ""
        for function in syntax_of(self.language).functions(self.head + closing):
            if function.name == GOLD:
                return function
        raise SourceError(f"defines no {GOLD} before its marker", f"{self.language}/{self.problem}")


@dataclass(frozen=True)
class Pair:
    """One problem in one direction."""

    source: Script
    target: Script


@dataclass(frozen=True)
class Benchmark:
    scripts: Mapping[str, Mapping[str, Script]]
    """By language, then by problem."""

    @classmethod
    def load(cls, path: Path) -> "Benchmark":
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        scripts: dict[str, dict[str, Script]] = {language: {} for language in NAMES}
        for name, text in _read_folder(path) if path.is_dir() else _read_archive(path):
            parts = _MARKER.split(text)
            if len(parts) != 2:
                raise SourceError("a script needs exactly one TOFILL marker", str(path / name))
            scripts[name.parent.name][name.stem] = Script(name.stem, name.parent.name, *parts)
        if not any(scripts.values()):
            raise UsageError(f"{path} holds no scripts in folders named {', '.join(NAMES)}")
        return cls(scripts)

    def directions(self) -> list[tuple[str, str]]:
        return [direction for direction in permutations(NAMES, 2) if self.pairs(*direction)]

    def pairs(self, source: str, target: str, limit: int | None = None) -> list[Pair]:
        """The problems that both languages have, in a fixed shuffle: the first few are a fair sample."""
        sources, targets = self.scripts[source], self.scripts[target]
        problems = sorted(
            sources.keys() & targets.keys(), key=lambda name: hashlib.sha256(name.encode()).digest()
        )
        return [Pair(sources[problem], targets[problem]) for problem in problems[:limit]]

    def parallel_functions(
        self, source: str, target: str, limit: int | None = None
    ) -> tuple[list[str], list[str]]:
        """The bare functions of `pairs`: what to translate, and the references. Nothing is run."""
        pairs = self.pairs(source, target, limit)
        return [pair.source.gold.code for pair in pairs], [pair.target.gold.code for pair in pairs]


def _is_script(name: PurePath) -> bool:
    return language_of(name) == name.parent.name and not name.name.startswith(".")


def _read_folder(folder: Path) -> Iterator[tuple[PurePath, str]]:
    for path in sorted(folder.glob("*/*")):
        if _is_script(path):
            yield path.relative_to(folder), read_source(path)


def _read_archive(path: Path) -> Iterator[tuple[PurePath, str]]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = PurePath(member.name)
                if member.isfile() and _is_script(name) and (file := archive.extractfile(member)):
                    yield name, decode_source(file.read(MAX_SOURCE_BYTES + 1), str(path / name))
    except (tarfile.TarError, EOFError, OSError):
        raise SourceError("neither a folder nor a readable tar archive", str(path)) from None
