"""A corpus on disk: for each language and part, one flat array of ids and one of where each sequence ends."""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from msgspec import Struct

from transglot.diagnostics import SourceError
from transglot.neural.config import read_versioned
from transglot.neural.vocabulary import Ids, Vocabulary

FORMAT_VERSION = 1
INDEX_FILE = "corpus.json"
SUFFIXES = (".json", ".ids", ".ends", ".code")
Part = Literal["files", "functions", "validation"]
PARTS: tuple[Part, ...] = get_args(Part)
_ID, _END = np.dtype("<u4"), np.dtype("<i8")


class Size(Struct):
    sequences: int = 0
    tokens: int = 0


class Index(Struct):
    format_version: int
    sizes: dict[str, dict[Part, Size]]
    left_out: dict[str, int]  # reason -> count


class Sequences:
    def __init__(self, stem: Path, size: Size) -> None:
        self._ids = _mapped(stem.with_suffix(".ids"), _ID, size.tokens)
        self._ends = _mapped(stem.with_suffix(".ends"), _END, size.sequences)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, at: int) -> Ids:
        return np.array(self._ids[self._ends[at - 1] if at else 0 : self._ends[at]], np.int64)

    def lengths(self) -> Ids:
        return np.diff(self._ends, prepend=0)


def _mapped(path: Path, dtype: np.dtype[np.integer], count: int) -> Ids:
    if not path.is_file() or path.stat().st_size != count * dtype.itemsize:
        raise SourceError(
            f"is missing or not of the size that {INDEX_FILE} states; build the corpus again", str(path)
        )
    mapped: Ids = np.memmap(path, dtype, mode="r") if count else np.zeros(0, np.int64)
    return mapped


class SequenceWriter:
    def __init__(self, folder: Path, language: str, part: Part, stack: ExitStack) -> None:
        self.size = Size()
        self._ids, self._ends = (
            stack.enter_context((folder / f"{language}-{part}{suffix}").open("wb"))
            for suffix in (".ids", ".ends")
        )

    def add(self, ids: Ids) -> None:
        self.size.sequences += 1
        self.size.tokens += len(ids)
        self._ids.write(ids.astype(_ID).tobytes())
        self._ends.write(np.array(self.size.tokens, _END).tobytes())


class Texts:
    """The code of one language's `functions`, each closed by a NUL, which source code never holds."""

    def __init__(self, path: Path, count: int) -> None:
        self._bytes = _mapped(path, np.dtype(np.uint8), path.stat().st_size)
        self._ends = np.flatnonzero(self._bytes == 0)
        if len(self._ends) != count:
            raise SourceError(f"does not hold what {INDEX_FILE} states; build the corpus again", str(path))

    def __getitem__(self, at: int) -> str:
        return self._bytes[self._ends[at - 1] + 1 if at else 0 : self._ends[at]].tobytes().decode()


class TextWriter:
    def __init__(self, folder: Path, language: str, stack: ExitStack) -> None:
        self._file = stack.enter_context(_texts_path(folder, language).open("wb"))

    def add(self, code: str) -> None:
        self._file.write(code.encode() + b"\0")


def _texts_path(folder: Path, language: str) -> Path:
    return folder / f"{language}-functions.code"


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index = read_versioned(folder / INDEX_FILE, Index, FORMAT_VERSION)
        self.vocabulary = Vocabulary.load(folder)

    def sequences(self, language: str, part: Part) -> Sequences:
        return Sequences(self.folder / f"{language}-{part}", self.index.sizes[language][part])

    def has_texts(self, language: str) -> bool:
        """They are optional, and only pair-making reads them."""
        return _texts_path(self.folder, language).is_file()

    def texts(self, language: str) -> Texts:
        return Texts(_texts_path(self.folder, language), self.index.sizes[language]["functions"].sequences)
