"""Which sequences each step trains on. It depends on the recipe alone, so a run resumes by skipping ahead."""

from collections.abc import Iterator
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from transglot.diagnostics import UsageError
from transglot.neural.vocabulary import Ids
from transglot.training.corpus.store import Corpus, Sequences
from transglot.training.recipe import Objective, Stage

_BATCHES_SORTED_TOGETHER = 40


class Task(NamedTuple):
    """One batch, over all processes."""

    objective: Objective
    language: int
    pivot: int  # the language that back-translation goes through
    sequences: Sequences
    rows: Ids
    seed: tuple[int, ...]


def tasks(corpus: Corpus, stage: Stage, seed: tuple[int, ...]) -> Iterator[Task]:
    """Languages take turns, and each goes through all objectives and all pivots."""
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
        pivot = next(pivots[language]) if objective == "back_translation" else language
        yield Task(objective, language, pivot, sequences[language], next(streams[language]), (*seed, number))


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
