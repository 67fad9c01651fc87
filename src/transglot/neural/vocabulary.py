"""Words to ids and back: whole words, numbered placeholders, and byte-pair pieces for the rest."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from transglot.neural.config import VOCABULARY_FILE, read_versioned
from transglot.neural.words import SELF, Category, Reading, Word

Ids = NDArray[np.int64]
PAD, END, MASK = 0, 1, 2
_FIRST_START = 3  # then one start token for each language

FORMAT_VERSION = 1
# What an unassigned placeholder reads as. Each parses wherever a word of its kind does.
_STAND_INS: dict[Category, str] = {"text": "", "char": "?", "int": "2", "real": "2.0"}
_MASKED = Word("name", "masked")


class VocabularyFile(Struct, frozen=True, omit_defaults=True):
    format_version: int
    languages: tuple[str, ...]
    reading: Reading
    whole_words: list[Word]  # frequent names and literals, and the marks of words.py
    members: list[str]  # member names frequent enough to be taken for a library's
    slots: dict[Category, int]  # how many placeholders each category has
    pieces: list[str]
    merges: list[tuple[str, str]]
    counts: dict[str, list[int]]  # by language: how often each id occurs in the corpus
    annotates: bool = False  # the model has learned to read the inferred types of a Python source


class Encoded(NamedTuple):
    ids: Ids
    bindings: dict[int, Word]  # what each placeholder stands for
    overflow: Category | None  # a category with more distinct words than placeholders, which then share some


def new_tokenizer(model: models.BPE) -> Tokenizer:
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([
        pre_tokenizers.Split("\0", "merged_with_next"),
        pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
    ])  # fmt: skip
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def spelled(text: str) -> str:
    """A space starts a word, so spaces inside one travel as NUL, which source code never holds."""
    return " " + text.replace(" ", "\0")


class Vocabulary:
    def __init__(self, file: VocabularyFile) -> None:
        self.file, self.languages, self.reading = file, file.languages, file.reading
        self._words = [_MASKED] * (_FIRST_START + len(file.languages))
        self.first_word = len(self._words)
        self._whole = {word: self.first_word + at for at, word in enumerate(file.whole_words)}
        self._words += file.whole_words
        self.slots: dict[Category, range] = {}
        for category, count in file.slots.items():
            self.slots[category] = range(len(self._words), len(self._words) + count)
            self._words += [Word(category, _STAND_INS.get(category, f"value{n}")) for n in range(count)]
        self.first_piece = len(self._words)
        self.size = self.first_piece + len(file.pieces)
        self._members = frozenset(file.members)
        self._bpe = new_tokenizer(
            models.BPE({piece: at for at, piece in enumerate(file.pieces)}, file.merges)
        )
        self._continues = [False] * self.first_piece + [not piece.startswith("Ġ") for piece in file.pieces]
        self._spell = lru_cache(maxsize=1 << 16)(self._pieces_of)
        self._join = lru_cache(maxsize=1 << 16)(self._word_of)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        return cls(read_versioned(folder / VOCABULARY_FILE, VocabularyFile, FORMAT_VERSION))

    def extended(self, counts: Mapping[str, Sequence[int]], annotates: bool) -> "Vocabulary":
        """The same words, for a model that has also learned from code with these counts."""
        most = {
            name: np.maximum(own, counts.get(name, own)).tolist() for name, own in self.file.counts.items()
        }
        return Vocabulary(structs.replace(self.file, counts=most, annotates=annotates or self.file.annotates))

    def has_words_of(self, other: "Vocabulary") -> bool:
        return self.file == structs.replace(
            other.file, counts=self.file.counts, annotates=self.file.annotates
        )

    def plain(self, word: Word) -> Word:
        """A member is a library's if it is frequent, and else a name like any other."""
        is_member = word.category == "member"
        return Word("code" if word.text in self._members else "name", word.text) if is_member else word

    def needs_placeholder(self, word: Word) -> bool:
        word = self.plain(word)
        return word.category != "code" and word not in self._whole

    @cached_property
    def names(self) -> Ids:
        """The ids that stand for a variable, or for another function than the one at hand."""
        words = enumerate(self._words[self.first_word :], self.first_word)
        return np.array([id_ for id_, word in words if word.category == "name" and word != SELF], np.int64)

    def start(self, languages: Ids) -> Ids:
        return languages + _FIRST_START

    def encode(self, words: Sequence[Word]) -> Encoded:
        ids: list[int] = []
        assigned: dict[Word, int] = {}
        used = dict.fromkeys(self.slots, 0)
        for word in map(self.plain, words):
            if word in self._whole:
                ids.append(self._whole[word])
            elif word.category == "code":
                ids.extend(self._spell(word.text))
            else:
                if word not in assigned:
                    category: Category = "text" if word.category == "raw" else word.category
                    slots = self.slots[category]
                    assigned[word] = slots[used[category] % len(slots)]
                    used[category] += 1
                ids.append(assigned[word])
        overflow = next((category for category, n in used.items() if n > len(self.slots[category])), None)
        return Encoded(np.array(ids, np.int64), {slot: word for word, slot in assigned.items()}, overflow)

    def decode(self, ids: Ids, bindings: Mapping[int, Word]) -> tuple[list[Word], list[int]]:
        """The words of any sequence of ids, and how many ids each took."""
        groups: list[list[int]] = []
        for id_ in ids.tolist():
            if self._continues[id_] and groups and groups[-1][0] >= self.first_piece:
                groups[-1].append(id_)
            else:
                groups.append([id_])
        words = [bindings.get(group[0]) or self._join(tuple(group)) for group in groups]
        return words, [len(group) for group in groups]

    def _pieces_of(self, text: str) -> list[int]:
        return [self.first_piece + id_ for id_ in self._bpe.encode(spelled(text)).ids]

    def _word_of(self, ids: tuple[int, ...]) -> Word:
        if ids[0] < self.first_piece:
            return self._words[ids[0]]
        text: str = self._bpe.decode([id_ - self.first_piece for id_ in ids])
        return Word("code", text.removeprefix(" ").replace("\0", " "))

    def allowed(self, source: Ids, language: int) -> NDArray[np.bool_]:
        """[size] the ids that a translation of `source` into `language` may hold."""
        allowed: NDArray[np.bool_] = self._always_allowed[language].copy()
        allowed[source[source < self.first_piece]] = True
        allowed[: self.first_word] = False
        allowed[END] = True
        return allowed

    @cached_property
    def _always_allowed(self) -> NDArray[np.bool_]:
        """No placeholder, which only the source gives a meaning, and no piece foreign to the language."""
        allowed = np.ones((len(self.languages), self.size), np.bool_)
        if self.reading.placeholders:
            for row, language in zip(allowed, self.languages, strict=True):
                if any(counts := self.file.counts[language]):
                    row[self.first_piece :] = counts[self.first_piece :]
            allowed[:, self.first_word + len(self._whole) : self.first_piece] = False
        return allowed
