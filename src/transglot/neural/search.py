"""Batched beam search, of which greedy search is the case of one beam. Training and translating share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from transglot.neural.alignment import Alignment, Floats
from transglot.neural.brackets import brackets_of
from transglot.neural.config import ModelConfig
from transglot.neural.inputs import Sources, make_sources
from transglot.neural.vocabulary import END, PAD, Ids, Vocabulary

_LONGEST_RATIO, _LONGEST_MARGIN = 2, 48  # an output longer than this, measured by its source, has run away
_DROP_SHARE = 0.15  # finished sentences leave the batch in groups, since that copies the caches


class Decoding(Protocol):
    """A batch being decoded, with its key/value caches."""

    def step(self, tokens: Ids, nesting: Ids, alignment: Floats) -> Floats:
        """Log-probabilities [batch, beam, vocabulary] of what follows `tokens` [batch, beam]."""

    def select(self, sentences: Ids | None, rows: Ids) -> None:
        """Keep `sentences` (None for all), and continue from `rows` of the flat batch * beam hypotheses."""


class Network(Protocol):
    @property
    def config(self) -> ModelConfig: ...

    def start(self, sources: Sources, targets: Ids, beam: int) -> Decoding:
        """`targets` is [batch], the language to write."""


class Request(NamedTuple):
    ids: Ids
    source: int
    target: int
    seed: tuple[int, ...] = ()  # for sampling; its own, so that its batch does not matter


class Hypothesis(NamedTuple):
    ids: Ids
    score: float  # log-probability over length ** length_penalty
    finished: bool


class Task(NamedTuple):
    """A batch of requests, as arrays."""

    sources: Sources
    targets: Ids  # [batch]
    bans: Floats  # [batch, 1, vocabulary] minus infinity for what may not be written
    limits: Ids  # [batch] the most tokens

    @classmethod
    def of(
        cls, config: ModelConfig, vocabulary: Vocabulary, requests: Sequence[Request], with_graph: bool = True
    ) -> "Task":
        rows, languages = [r.ids for r in requests], np.array([r.source for r in requests])
        allowed = np.stack([vocabulary.allowed(request.ids, request.target) for request in requests])
        return cls(
            make_sources(vocabulary, rows, languages, with_graph and config.graph is not None),
            np.array([request.target for request in requests]),
            np.where(allowed, 0, -np.inf).astype(np.float32)[:, None],
            np.minimum([_LONGEST_RATIO * len(row) + _LONGEST_MARGIN for row in rows], config.max_length),
        )


@dataclass(frozen=True)
class Search:
    network: Network
    vocabulary: Vocabulary
    beam: int = 1
    length_penalty: float = 1.0
    batch_tokens: int = 8000
    with_graph: bool = True
    temperature: float = 0.0  # above 0, each token is drawn rather than chosen

    def __call__(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """The hypotheses for each request, best first."""
        results: list[list[Hypothesis]] = [[] for _ in requests]
        for batch in self.batches(requests):
            for at, hypotheses in self._search([requests[index] for index in batch]):
                results[batch[at]] = hypotheses
        return results

    def batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        batch: list[int] = []
        for index in sorted(range(len(requests)), key=lambda index: len(requests[index].ids)):
            if batch and (len(batch) + 1) * self.beam * len(requests[index].ids) > self.batch_tokens:
                yield batch
                batch = []
            batch.append(index)
        if batch:
            yield batch

    def _search(self, requests: Sequence[Request]) -> Iterator[tuple[int, list[Hypothesis]]]:
        config, vocabulary, beam = self.network.config, self.vocabulary, self.beam
        sources, targets, bans, limits = Task.of(config, vocabulary, requests, self.with_graph)
        decoding, alignment = self.network.start(sources, targets, beam), Alignment(sources.ids, beam)
        beams = _Beams(len(requests), beam, int(limits.max()), self.length_penalty)
        tokens = np.repeat(vocabulary.start(targets)[:, None], beam, axis=1)
        draws = np.stack([np.random.default_rng(r.seed).random(limits.max()) for r in requests])
        brackets = brackets_of(vocabulary)
        unclosed = brackets.start(tokens.shape)
        for position in count():
            log_probabilities = decoding.step(tokens, brackets.depths(unclosed), alignment.bias())
            log_probabilities += bans
            log_probabilities += brackets.bans(unclosed)
            if self.temperature:
                log_probabilities = _only_drawn(log_probabilities, self.temperature, draws[:, position])
            origins, tokens = beams.extend(log_probabilities, limits)
            is_open = np.asarray(~beams.closed.all(axis=1))
            drops = is_open.mean() <= 1 - _DROP_SHARE
            kept = np.flatnonzero(is_open) if drops else np.arange(len(is_open))
            if drops:
                yield from beams.take(is_open)
                if not len(kept):
                    return
                bans, limits, tokens, draws = bans[kept], limits[kept], tokens[kept], draws[kept]
            if drops or beam > 1:
                decoding.select(kept if drops else None, (kept[:, None] * beam + origins[kept]).ravel())
                alignment.select(kept, origins[kept])
            alignment.advance(tokens)
            unclosed = brackets.advance(unclosed[kept[:, None], origins[kept]], tokens)


def _only_drawn(log_probabilities: Floats, temperature: float, draws: NDArray[np.float64]) -> Floats:
    """Rule out all tokens but the one at each sentence's quantile `draws` [batch]."""
    weights = np.exp((log_probabilities - log_probabilities.max(-1, keepdims=True)) / temperature).cumsum(-1)
    drawn = (weights <= draws[:, None, None] * weights[..., -1:]).sum(-1, keepdims=True)
    return np.where(np.arange(weights.shape[-1]) == drawn, log_probabilities, np.float32(-np.inf))


def _highest(scores: Floats, count: int) -> tuple[Ids, NDArray[np.bool_]]:
    """Where each row's are, and which of them are finite. For so few, this is quicker than partitioning."""
    rows, places, values = np.arange(len(scores)), [], []
    for _ in range(count):
        places.append(at := scores.argmax(axis=1))
        values.append(scores[rows, at])
        scores[rows, at] = -np.inf
    return np.array(places).T, np.isfinite(values).T


class _Beams:
    """The hypotheses of a batch. A closed one stays in its beam, and competes on its normalised score."""

    def __init__(self, batch: int, beam: int, longest: int, length_penalty: float) -> None:
        self._penalty = length_penalty
        self._step = 0
        self._sentences = np.arange(batch)
        self._ids = np.full((batch, beam, longest), PAD, np.int64)
        self._lengths = np.zeros((batch, beam), np.int64)
        self._totals = np.full((batch, beam), -np.inf, np.float32)
        self._totals[:, 0] = 0
        self.closed = np.zeros((batch, beam), np.bool_)

    def extend(self, log_probabilities: Floats, limits: Ids) -> tuple[Ids, Ids]:
        """Keep the best continuations. Returns the hypothesis that each continues, and its new token."""
        batch, beam, size = log_probabilities.shape
        log_probabilities[self.closed] = -np.inf
        log_probabilities[self.closed, PAD] = 0
        lengths = self._lengths + ~self.closed
        totals = np.add(log_probabilities, self._totals[..., None], out=log_probabilities)
        scores = np.divide(totals, (lengths**self._penalty)[..., None], dtype=np.float32)
        best, is_possible = _highest(scores.reshape(batch, -1), beam)
        sentences, (origins, tokens) = np.arange(batch)[:, None], np.divmod(best, size)
        self._totals = np.where(is_possible, totals[sentences, origins, tokens], np.float32(-np.inf))
        self._lengths = lengths[sentences, origins]
        if beam > 1:
            self._ids = self._ids[sentences, origins]
        self._ids[..., self._step] = tokens
        self._step += 1
        self.closed = (
            (tokens == END) | (tokens == PAD) | (self._step >= limits[:, None]) | np.isinf(self._totals)
        )
        return origins, tokens

    def take(self, is_open: NDArray[np.bool_]) -> Iterator[tuple[int, list[Hypothesis]]]:
        """Remove the sentences that are done, and give their hypotheses."""
        for at in np.flatnonzero(~is_open):
            hypotheses = []
            for ids, length, total in zip(self._ids[at], self._lengths[at], self._totals[at], strict=True):
                if np.isfinite(total):
                    finished = bool(ids[length - 1] == END)
                    score = float(total / length**self._penalty)
                    hypotheses.append(Hypothesis(ids[: length - finished].copy(), score, finished))
            yield int(self._sentences[at]), sorted(hypotheses, key=lambda h: (not h.finished, -h.score))
        self._sentences, self._ids, self.closed = (
            self._sentences[is_open],
            self._ids[is_open],
            self.closed[is_open],
        )
        self._lengths, self._totals = self._lengths[is_open], self._totals[is_open]
