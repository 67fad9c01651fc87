"""Turning tasks into what one process trains on: masked, noised or translated inputs, with targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transglot.neural.search import Request, Search
from transglot.neural.vocabulary import Ids
from transglot.training.noise import Corrupter, masked_count
from transglot.training.recipe import Stage
from transglot.training.schedule import Task


@dataclass
class Example:
    shown: Ids
    language: int  # of `shown`
    target: Ids
    seed: tuple[int, ...] = ()


@dataclass
class Examples:
    """This process's share of a task."""

    task: Task
    rows: list[Example]
    total_tokens: int  # that the loss is over, in all processes
    weight: float = 1.0  # 0 for a stand-in that only keeps this process in step with the others

    def tokens(self) -> float:
        """How many tokens go through the encoder and the decoder, padding aside."""
        decodes = self.task.objective != "masked_lm"
        return self.weight * sum(len(row.shown) + 1 + decodes * (len(row.target) + 1) for row in self.rows)


def overlap(first: Ids, second: Ids, first_piece: int) -> float:
    """The Dice coefficient of two sequences' names and literals, which a translation carries over."""
    a, b = (np.bincount(ids[ids < first_piece], minlength=first_piece) for ids in (first, second))
    return float((2 * np.minimum(a, b).sum() + 1) / (a.sum() + b.sum() + 1))


@dataclass(frozen=True)
class ExampleMaker:
    corrupter: Corrupter
    search: Search
    stage: Stage
    process: int = 0
    processes: int = 1

    def __call__(self, tasks: Sequence[Task]) -> list[Examples]:
        made = [self._share(task) for task in tasks]
        self._back_translate(
            [(e.task, row) for e in made if e.task.objective == "back_translation" for row in e.rows]
        )
        for row in (row for examples in made for row in examples.rows):
            row.shown = row.shown[: self.search.network.config.max_length - 1]
        return made

    def _back_translate(self, rows: Sequence[tuple[Task, Example]]) -> None:
        """A translation that lost its source would teach making things up, so that row stays noised."""
        requests = [Request(row.target, task.language, task.pivot, (*row.seed, 1)) for task, row in rows]
        least, first_piece = self.stage.least_overlap, self.search.vocabulary.first_piece
        for (task, row), [best] in zip(rows, self.search(requests), strict=True):
            if not least or (best.finished and overlap(best.ids, row.target, first_piece) >= least):
                row.shown, row.language = best.ids, task.pivot

    def _share(self, task: Task) -> Examples:
        sequences = [task.sequences[at] for at in task.rows]
        lengths = [len(ids) if task.sources else min(len(ids), self.stage.max_tokens) for ids in sequences]
        is_masked = task.objective == "masked_lm"
        own, rows = range(self.process, len(sequences), self.processes), []
        for at in own or [0]:
            seed = (*task.seed, at)  # by row, so that the number of processes changes nothing
            rng = np.random.default_rng(seed)
            if task.sources:
                shown, target = self.corrupter.rename(task.sources[task.rows[at]], sequences[at], rng)
                rows.append(Example(shown, task.pivot, target, seed))
                continue
            start = rng.integers(len(sequences[at]) - lengths[at] + 1)
            target = self.corrupter.renumber(sequences[at][start : start + lengths[at]], rng)
            if is_masked:
                shown, target = self.corrupter.mask(target, rng)
            else:
                shown = self.corrupter.corrupt(target, task.language, rng)
            rows.append(Example(shown, task.language, target, seed))
        total = sum(map(masked_count, lengths)) if is_masked else sum(lengths) + len(lengths)
        return Examples(task, rows, total, weight=float(bool(own)))
