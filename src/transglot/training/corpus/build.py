"""Building a corpus in two passes, so that only counts and sketches stay in memory: select, then encode."""

import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

import msgspec
import numpy as np

from transglot.diagnostics import SourceError, UsageError
from transglot.evaluation.programs import problem_is_aside
from transglot.files import staged_folder
from transglot.languages import NAMES, syntax_of
from transglot.neural.config import VOCABULARY_FILE, as_json
from transglot.neural.vocabulary import Vocabulary
from transglot.neural.words import Reading, Word, read_function, read_words
from transglot.syntax import Function
from transglot.training.corpus import similarity
from transglot.training.corpus.documents import Document, read_documents
from transglot.training.corpus.lexicon import Lexicon
from transglot.training.corpus.licences import is_allowed
from transglot.training.corpus.store import (
    FORMAT_VERSION,
    INDEX_FILE,
    PARTS,
    Index,
    Part,
    SequenceWriter,
    TextWriter,
)

_VALIDATION_ONE_IN = 100


@dataclass(frozen=True)
class CorpusSettings:
    reading: Reading = field(default_factory=Reading)
    language: str | None = None
    pieces: int = 800
    common_names: int = 96
    vocabulary_languages: Sequence[str] = NAMES
    like: Path | None = None  # a model or corpus whose vocabulary and reading to take over
    near_threshold: float = 0.9
    licences: Sequence[str] = ()
    exclude: Sequence[Path] = ()
    keep_aside: bool = True


class _Entry(NamedTuple):
    language: str
    part: Part
    words: list[Word]
    code: str = ""


def build_corpus(
    inputs: Sequence[Path],
    output: Path,
    settings: CorpusSettings,
    warn: Callable[[SourceError], None],
    track: Callable[[Iterable[Document]], Iterable[Document]] = iter,
) -> Index:
    """Write a corpus to `output`, replacing what is there. `warn` hears of each unreadable input."""
    given = Vocabulary.load(settings.like) if settings.like else None
    selector, lexicon = _Selector(settings, given.reading if given else settings.reading, warn), Lexicon()
    documents = (
        document for path in inputs for document in read_documents(path, settings.language, selector.skip)
    )
    with staged_folder(output) as folder, tempfile.TemporaryFile(dir=folder) as spool:
        count = 0
        for entry in (entry for document in track(documents) for entry in selector.entries(document)):
            pickle.dump(entry, spool)  # read back below by this process alone
            count += 1
            if entry.part == "files" and entry.language in settings.vocabulary_languages:
                lexicon.count(entry.words)
        if not count:
            raise UsageError(
                f"no usable code in the inputs; left out: {dict(selector.left_out) or 'nothing'}"
            )
        vocabulary = given or Vocabulary(
            lexicon.learn(settings.reading, settings.pieces, settings.common_names)
        )
        return _encode(_replay(spool, count), vocabulary, folder, selector.left_out)


def _replay(spool: IO[bytes], count: int) -> Iterator[_Entry]:
    spool.seek(0)
    return (pickle.load(spool) for _ in range(count))


def _encode(entries: Iterable[_Entry], vocabulary: Vocabulary, folder: Path, left_out: Counter[str]) -> Index:
    # Counts that came with a model stay in, so that it may still write all that it once learned.
    counts = {name: np.array(vocabulary.file.counts.get(name) or [0] * vocabulary.size) for name in NAMES}
    with ExitStack() as stack:
        writers = {
            name: {part: SequenceWriter(folder, name, part, stack) for part in PARTS} for name in NAMES
        }
        texts = {name: TextWriter(folder, name, stack) for name in NAMES}
        for language, part, words, code in entries:
            encoded = vocabulary.encode(words)
            if encoded.overflow and part != "files":
                left_out["too many distinct names or literals"] += 1
                continue
            writers[language][part].add(encoded.ids)
            if part == "functions":
                texts[language].add(code)
                np.add.at(counts[language], encoded.ids, 1)
    sizes = {name: {part: writer.size for part, writer in parts.items()} for name, parts in writers.items()}
    index = Index(FORMAT_VERSION, sizes, dict(left_out))
    counted = msgspec.structs.replace(
        vocabulary.file, counts={name: n.tolist() for name, n in counts.items()}
    )
    (folder / VOCABULARY_FILE).write_bytes(msgspec.json.encode(counted))
    (folder / INDEX_FILE).write_bytes(as_json(index))
    return index


class _Selector:
    """Decides what of each document goes in."""

    def __init__(
        self, settings: CorpusSettings, reading: Reading, warn: Callable[[SourceError], None]
    ) -> None:
        self.left_out: Counter[str] = Counter()
        self._settings, self._reading, self._warn = settings, reading, warn
        self._seen: defaultdict[tuple[str, Part], similarity.Duplicates] = defaultdict(
            lambda: similarity.Duplicates(settings.near_threshold)
        )
        self._evaluation = similarity.EvaluationSet([
            read_function(syntax_of(document.language), function, Reading())
            for path in settings.exclude
            for document in read_documents(path, settings.language, _raise)
            for function in syntax_of(document.language).functions(document.code)
        ])  # fmt: skip

    def skip(self, error: SourceError) -> None:
        self.left_out["unreadable"] += 1
        self._warn(error)

    def entries(self, document: Document) -> Iterator[_Entry]:
        syntax = syntax_of(document.language)
        functions = syntax.functions(document.code)
        if reason := self._rejection(document, functions):
            self.left_out[reason] += 1
            return
        defined = {function.name for function in functions}
        is_file_held_out = False
        for function in functions:
            plain = read_function(
                syntax, function, Reading(), defined
            )  # comments and settings must not hide a twin
            if self._evaluation.is_near(plain):
                reason, is_file_held_out = "near the evaluation set", True
            elif function.outer.has_error:
                reason = "syntax error"
            else:
                reason = self._seen[document.language, "functions"].repeat_kind(plain)
            if reason:
                self.left_out[reason] += 1
                continue
            words = (
                plain
                if self._reading == Reading()
                else read_function(syntax, function, self._reading, defined)
            )
            validates = similarity.hashes_to_zero(ascii(plain), _VALIDATION_ONE_IN)
            is_file_held_out |= validates and len(functions) == 1
            yield _Entry(document.language, "validation" if validates else "functions", words, function.code)
        if not is_file_held_out:
            yield from self._whole_file(document, functions)

    def _whole_file(self, document: Document, functions: Sequence[Function]) -> Iterator[_Entry]:
        syntax = syntax_of(document.language)
        tokens = syntax.tokens(document.code, self._reading.normalise)
        own_name_at = functions[0].name_node.start_byte if len(functions) == 1 else -1
        words = read_words(syntax, tokens, self._reading, own_name_at)
        if words and not self._seen[document.language, "files"].repeat_kind(words):
            yield _Entry(document.language, "files", words)

    def _rejection(self, document: Document, functions: Sequence[Function]) -> str | None:
        if self._settings.licences and not is_allowed(document.licence, self._settings.licences):
            return "licence"
        if self._settings.keep_aside and document.is_record:
            if document.problem is not None:
                return "kept aside" if problem_is_aside(document.problem) else None
            if functions and similarity.function_is_aside(functions[0].name):
                return "kept aside"
        return None


def _raise(error: SourceError) -> None:
    raise error
