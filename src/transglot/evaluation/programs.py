"""Sets of whole programs, each with tests of its input and output."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from transglot.diagnostics import SourceError, UsageError
from transglot.languages import NAMES

Split = Literal["all", "rest", "kept-aside"]

_SUFFIXES = (".jsonl", ".jsonl.gz")


class Example(msgspec.Struct, frozen=True):
    stdin: str
    stdout: str


class SampleProgram(msgspec.Struct, frozen=True):
    id: str
    """`<problem>-<solution>`"""
    code: str
    tests: tuple[Example, ...]

    @property
    def is_kept_aside(self) -> bool:
        return problem_is_aside(self.id.rsplit("-", 1)[0])


def problem_is_aside(problem: str) -> bool:
    return int.from_bytes(_digest(problem)) % 3 == 0


def holds_programs(path: Path) -> bool:
    return any(file.name.endswith(_SUFFIXES) for file in _files(path))


def load_programs(path: Path) -> dict[str, list[SampleProgram]]:
    """By language, from `LANGUAGE.jsonl` or `LANGUAGE.jsonl.gz`, or from a folder of such files."""
    names = {language + suffix: language for language in NAMES for suffix in _SUFFIXES}
    found = {names[file.name]: list(_read(file)) for file in _files(path) if file.name in names}
    if not found:
        raise UsageError(f"{path}: a set of programs is named after its language, as in java.jsonl.gz")
    return found


def sample(programs: Sequence[SampleProgram], split: Split, limit: int | None) -> list[SampleProgram]:
    """In a fixed shuffle, so that the first few are a fair sample."""
    chosen = [each for each in programs if split == "all" or each.is_kept_aside == (split == "kept-aside")]
    return sorted(chosen, key=lambda each: _digest(each.id))[:limit]


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _files(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _read(path: Path) -> Iterator[SampleProgram]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            lines = list(file)
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise SourceError(f"cannot be read: {error}", str(path)) from None
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                program = msgspec.json.decode(line, type=SampleProgram)
            except msgspec.DecodeError as error:
                raise SourceError(str(error), str(path), number) from None
            if not program.tests:
                raise SourceError("a program needs at least one test", str(path), number)
            yield program
