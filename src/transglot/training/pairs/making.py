"""Making a stage's pairs. The work is cut into chunks, which processes share and a resumed run finds done."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from transglot.files import write_atomically
from transglot.languages import syntax_of
from transglot.neural.config import as_json, read_versioned
from transglot.neural.translator import Translator
from transglot.neural.vocabulary import Ids
from transglot.syntax import Kind
from transglot.training.corpus.store import Corpus
from transglot.training.pairs.plain import plain_translation
from transglot.training.pairs.rarity import rarest_shares
from transglot.training.pairs.verifying import Proposal, Result, verify
from transglot.training.recipe import PairMaking, Stage

FORMAT_VERSION = 1
_CHUNK = 256
_RETURNS_A_VALUE = re.compile(r"\breturn\b[ \t]*[^\s;]")
_EARLY_PROCEDURES = 0.25  # most of them only print, and all print much alike


class Tried(Struct, frozen=True):
    """One function of the corpus, and what became of its translation into each language."""

    language: str
    code: str
    results: dict[str, Result]


class _Chunk(Struct, frozen=True):
    format_version: int
    functions: list[Tried]


class _Wanted(NamedTuple):
    language: str
    code: str
    targets: list[str]


@dataclass(frozen=True)
class PairMaker:
    corpus: Corpus
    folder: Path
    seed: int
    process: int = 0
    processes: int = 1

    def chunks(self, stage: Stage, making: PairMaking, earlier: Sequence[Tried]) -> dict[Path, list[_Wanted]]:
        """A chunk's file is named after all that it depends on, so a stale one is never taken for it."""
        wanted = list(islice(self._wanted(stage, making, earlier), making.functions))
        chunks = {}
        for at in range(0, len(wanted), _CHUNK):
            chunk, beam = wanted[at : at + _CHUNK], making.engine == "model" and (stage.name, making.beam)
            digest = hashlib.sha256(msgspec.json.encode([chunk, beam])).hexdigest()
            chunks[self.folder / f"{making.engine}-{digest[:16]}.json"] = chunk
        return chunks

    def make(self, chunks: dict[Path, list[_Wanted]], making: PairMaking, model: Translator) -> Iterator[int]:
        """Write this process's share of the chunks that are not there yet, and tell how far it has got."""
        for done, (path, wanted) in islice(enumerate(chunks.items(), 1), self.process, None, self.processes):
            if not path.exists():
                proposals = (
                    _by_rules(wanted) if making.engine == "rules" else _by_model(wanted, model, making.beam)
                )
                tried = [
                    Tried(p.language, p.code, r) for p, r in zip(proposals, verify(proposals), strict=True)
                ]
                write_atomically(path, as_json(_Chunk(FORMAT_VERSION, tried)))
            yield done

    def _wanted(self, stage: Stage, making: PairMaking, earlier: Sequence[Tried]) -> Iterator[_Wanted]:
        """The rules get what was not tried yet. The model gets what can run and lacks a translation."""
        settled = {
            (tried.code, target)
            for tried in earlier
            for target, result in tried.results.items()
            if making.engine == "rules" or result.status in ("verified", "unchecked")
        }
        for language, code in self._in_order(stage, making.rare_first):
            others = (name for name in dict.fromkeys(stage.languages) if name != language)
            targets = [target for target in others if (code, target) not in settled]
            is_any = making.engine == "rules" and not making.rare_first
            if targets and (is_any or _stands_alone(language, code)):
                yield _Wanted(language, code, targets)

    def _in_order(self, stage: Stage, rare_first: bool) -> Iterator[tuple[str, str]]:
        """At random or by rarity, but most functions that return nothing come last."""
        texts = {name: self.corpus.texts(name) for name in stage.languages}
        names = list(texts)
        rows = [
            np.flatnonzero(self.corpus.sequences(n, "functions").lengths() <= stage.max_tokens) for n in names
        ]
        languages, places = np.repeat(np.arange(len(names)), list(map(len, rows))), np.concatenate(rows)
        rng = np.random.default_rng(self.seed)
        order, is_early = rng.permutation(len(places)), rng.random(len(places)) < _EARLY_PROCEDURES
        if rare_first:
            shares = np.concatenate([self._rarest_shares(*each) for each in zip(names, rows, strict=True)])
            order = order[np.argsort(shares[order], kind="stable")]
        for is_first_pass in (True, False):
            for at in order:
                name = names[languages[at]]
                code = texts[name][places[at]]
                if is_first_pass == bool(is_early[at] or _RETURNS_A_VALUE.search(code)):
                    yield name, code

    def _rarest_shares(self, language: str, rows: Ids) -> NDArray[np.float64]:
        functions = self.corpus.sequences(language, "functions")
        return rarest_shares([functions[at] for at in rows], self.corpus.vocabulary.first_piece)


def read_chunk(path: Path) -> list[Tried]:
    return read_versioned(path, _Chunk, FORMAT_VERSION).functions


def _by_rules(wanted: Sequence[_Wanted]) -> list[Proposal]:
    def candidates(language: str, code: str, target: str) -> list[str]:
        written = plain_translation(code, language, target)
        return [written] if written else []

    return [
        Proposal(language, code, {target: candidates(language, code, target) for target in targets})
        for language, code, targets in wanted
    ]


def _by_model(wanted: Sequence[_Wanted], model: Translator, beam: int) -> list[Proposal]:
    candidates: list[dict[str, list[str]]] = [{} for _ in wanted]
    for source, target in sorted({(each.language, target) for each in wanted for target in each.targets}):
        asked = [at for at, each in enumerate(wanted) if each.language == source and target in each.targets]
        answers = model.translate([wanted[at].code for at in asked], source, target, beam)
        for at, answer in zip(asked, answers, strict=True):
            candidates[at][target] = list(filter(syntax_of(target).is_valid, answer))
    return [Proposal(each.language, each.code, own) for each, own in zip(wanted, candidates, strict=True)]


def _stands_alone(language: str, code: str) -> bool:
    syntax = syntax_of(language)
    return all(
        token.text in syntax.standard_names for token in syntax.tokens(code) if token.kind is Kind.FREE
    )
