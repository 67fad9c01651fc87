"""Which sequences each step trains on. It depends on the recipe alone, so a run resumes by skipping ahead."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from transglot.diagnostics import UsageError
from transglot.neural.vocabulary import Ids
from transglot.training.corpus.store import Corpus, Sequences
from transglot.training.pairs.encoding import Direction, Pair
from transglot.training.pairs.rarity import rarest_shares
from transglot.training.recipe import Objective, Stage

_BATCHES_SORTED_TOGETHER = 40
_COMMON_SHARE = 0.1


class Task(NamedTuple):
    """One batch, over all processes."""

    objective: Objective
    language: int
    pivot: int  # the language that is translated from, or that back-translation goes through
    sequences: Sequences | Sequence[Ids]
    rows: Ids
    seed: tuple[int, ...]
    sources: Sequence[Ids] = ()  # of `sequences`, where those are the targets of pairs

    @classmethod
    def of_pairs(cls, direction: Direction, pairs: Sequence[Pair], seed: tuple[int, ...]) -> "Task":
        sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
        return cls("translation", direction[1], direction[0], targets, np.arange(len(pairs)), seed, sources)


def tasks(
    corpus: Corpus, stage: Stage, seed: tuple[int, ...], pairs: Mapping[Direction, Sequence[Pair]]
) -> Iterator[Task]:
    """Languages take turns, and each goes through all objectives and all pivots.

    In a direction without pairs, translation gives way to back-translation.
    """
    paired = {
        direction: _pair_batches(
            usable, corpus.vocabulary.first_piece, stage, np.random.default_rng([*seed, *direction, 1])
        )
        for direction, own in pairs.items()
        if (usable := [pair for pair in own if _length(pair) <= stage.max_tokens])
    }
    turns = [corpus.vocabulary.languages.index(name) for name in stage.languages]
    sequences = {
        n: corpus.sequences(name, stage.part) for n, name in zip(turns, stage.languages, strict=True)
    }
    streams, pivots = {}, {}
    for language, name in zip(turns, stage.languages, strict=True):
        lengths = sequences[language].lengths()
        lengths = np.minimum(lengths, stage.max_tokens) if stage.part == "files" else lengths
        if not (lengths <= stage.max_tokens).any():
            raise UsageError(
                f"{corpus.folder}: stage {stage.name} needs {name} {stage.part} of at most "
                f"{stage.max_tokens} tokens, and there are none"
            )
        streams[language] = _batches(lengths, stage, np.random.default_rng([*seed, language]))
        pivots[language] = cycle([other for other in turns if other != language])
    for number in count():
        lap, turn = divmod(number, len(turns))
        language, objective = turns[turn], stage.objectives[(lap + turn) % len(stage.objectives)]
        translates = objective in ("back_translation", "translation")
        pivot = next(pivots[language]) if translates else language
        if objective == "translation" and (pivot, language) in paired:
            yield Task.of_pairs((pivot, language), next(paired[pivot, language]), (*seed, number))
        else:
            objective, rows = "back_translation" if translates else objective, next(streams[language])
            yield Task(objective, language, pivot, sequences[language], rows, (*seed, number))


def _length(pair: Pair) -> int:
    return (len(pair.source) + len(pair.target)) // 2


def _pair_batches(
    pairs: Sequence[Pair], first_piece: int, stage: Stage, rng: np.random.Generator
) -> Iterator[list[Pair]]:
    """A pair's weight grows as the root of its rarest word's rarity, from one pair in ten."""
    shares = rarest_shares([np.concatenate([pair.source, pair.target]) for pair in pairs], first_piece)
    weights = np.sqrt(_COMMON_SHARE / shares).round().clip(1, stage.rare_repeats).astype(int).tolist()
    epoch = [
        pair
        for pair, weight in zip(pairs, weights, strict=True)
        for _ in range(weight * (stage.forward_repeats if pair.is_forward else 1))
    ]
    for rows in _batches(np.array(list(map(_length, epoch))), stage, rng):
        yield [epoch[at] for at in rows]


def _batches(lengths: Ids, stage: Stage, rng: np.random.Generator) -> Iterator[Ids]:
    """Endless epochs of batches of similar length, each within `batch_tokens` with its padding."""
    usable = np.flatnonzero(lengths <= stage.max_tokens)
    blocks = max(1, int(lengths[usable].sum()) // (stage.batch_tokens * _BATCHES_SORTED_TOGETHER))
    while True:
        for block in np.array_split(rng.permutation(usable), min(blocks, len(usable))):
            longest_first, batches = block[np.argsort(-lengths[block], kind="stable")], []
            while len(longest_first):
                size = max(1, stage.batch_tokens // (lengths[longest_first[0]] + 1))
                batches.append(longest_first[:size])
                longest_first = longest_first[size:]
            yield from (batches[at] for at in rng.permutation(len(batches)))
