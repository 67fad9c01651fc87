"""Turning tasks into what one process trains on: masked, noised or back-translated inputs, with targets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from transglot.neural.search import Request, Search
from transglot.neural.vocabulary import Ids
from transglot.training.noise import Corrupter, masked_count
from transglot.training.schedule import Task


@dataclass
class Examples:
    """This process's share of a task."""

    task: Task
    total_tokens: int  # that the loss is over, in all processes
    weight: float  # 0 for a stand-in that only keeps this process in step with the others
    inputs: list[Ids] = field(default_factory=list)
    targets: list[Ids] = field(default_factory=list)

    def tokens(self) -> float:
        """How many tokens go through the encoder and the decoder, padding aside."""
        rows = self.inputs if self.task.objective == "masked_lm" else self.inputs + self.targets
        return self.weight * sum(len(row) + 1 for row in rows)


@dataclass(frozen=True)
class ExampleMaker:
    corrupter: Corrupter
    search: Search
    max_tokens: int
    process: int = 0
    processes: int = 1

    def __call__(self, tasks: Sequence[Task]) -> list[Examples]:
        made = [self._share(task) for task in tasks]
        translated = [examples for examples in made if examples.task.objective == "back_translation"]
        requests = [
            Request(row, e.task.language, e.task.pivot, (*e.task.seed, self.process + n * self.processes, 1))
            for e in translated
            for n, row in enumerate(e.targets)
        ]
        results = iter(self.search(requests))
        for examples in translated:
            examples.inputs = [next(results)[0].ids for _ in examples.targets]
        for examples in made:
            examples.inputs = [row[: self.search.network.config.max_length - 1] for row in examples.inputs]
        return made

    def _share(self, task: Task) -> Examples:
        rows = [task.sequences[at] for at in task.rows]
        lengths = [min(len(row), self.max_tokens) for row in rows]
        total = sum(map(masked_count, lengths)) if task.objective == "masked_lm" else sum(lengths) + len(rows)
        own = range(self.process, len(rows), self.processes)
        examples = Examples(task, total, weight=float(bool(own)))
        for at in own or [0]:
            # Seeded by row, so that the number of processes changes nothing.
            rng = np.random.default_rng([*task.seed, at])
            start = rng.integers(len(rows[at]) - lengths[at] + 1)
            target = self.corrupter.renumber(rows[at][start : start + lengths[at]], rng)
            if task.objective == "masked_lm":
                shown, target = self.corrupter.mask(target, rng)
                examples.inputs.append(shown)
            elif task.objective == "denoising":
                examples.inputs.append(self.corrupter.corrupt(target, task.language, rng))
            examples.targets.append(target)
        return examples
