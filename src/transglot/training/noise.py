"""Corrupting sequences, for the masked language model and for denoising, and varying pairs."""

import numpy as np
from numpy.random import Generator

from transglot.neural.vocabulary import MASK, PAD, Ids, Vocabulary
from transglot.training.recipe import Noise

MASKED_SHARE = 0.15
_MOST_RENAMED = 0.7


class Corrupter:
    def __init__(self, vocabulary: Vocabulary, noise: Noise) -> None:
        self._vocabulary, self._noise = vocabulary, noise
        counts = np.array([vocabulary.file.counts[name] for name in vocabulary.languages], np.float64) + 1e-9
        shares = counts / counts.sum(axis=1, keepdims=True)  # [languages, vocabulary]
        # Tokens that all languages use alike are the anchors of a translation; the others it must supply.
        present = counts.sum(axis=1) >= 1
        particular = (1 - shares[present].min(axis=0) / shares).clip(1e-6)
        particular[:, : vocabulary.first_piece] /= 4  # names and literals carry over whatever their counts
        typical = shares * particular
        self._exposure = 1 - noise.focus + noise.focus * particular / typical.sum(axis=1, keepdims=True)
        typical[:, : vocabulary.first_piece] = 0
        foreign = (
            (typical[present].sum(axis=0) - typical * present[:, None] + 1e-3 * typical)
            .clip(0)
            .cumsum(axis=1)
        )
        self._foreign = foreign / foreign[:, -1:]

    def renumber(self, row: Ids, rng: Generator) -> Ids:
        """Deal the placeholders out afresh, so that each is trained as much as the first."""
        table = np.arange(self._vocabulary.size)
        for slots in self._vocabulary.slots.values():
            rng.shuffle(table[slots.start : slots.stop])
        return table[row]

    def rename(self, source: Ids, target: Ids, rng: Generator) -> tuple[Ids, Ids]:
        """A pair with some other names, the same on both sides, so that it cannot be learned by heart."""
        both, names = np.concatenate([source, target]), self._vocabulary.names
        old = np.intersect1d(source, names)
        new = rng.permutation(np.setdiff1d(names, both))
        old = old[rng.random(len(old)) < rng.uniform(0, _MOST_RENAMED)][: len(new)]
        table = np.arange(self._vocabulary.size)
        table[old] = new[: len(old)]
        both = self.renumber(table[both], rng)
        return both[: len(source)], both[len(source) :]

    def mask(self, row: Ids, rng: Generator) -> tuple[Ids, Ids]:
        """BERT's scheme. Returns the input, and the labels, which are PAD where nothing is asked."""
        chosen = rng.permutation(len(row)) < masked_count(len(row))
        random = rng.integers(self._vocabulary.first_word, self._vocabulary.size, len(row))
        draw = rng.random(len(row))
        shown = np.select([draw < 0.8, draw < 0.9], [np.full_like(row, MASK), random], row)
        return np.where(chosen, shown, row), np.where(chosen, row, PAD)

    def corrupt(self, row: Ids, language: int, rng: Generator) -> Ids:
        noise, length = self._noise, len(row)
        strength = rng.uniform(0, 2) if noise.vary else 1.0
        draw = rng.random(length) / np.maximum(strength * self._exposure[language, row], 1e-9)
        dropped, masked, replaced = (
            draw < edge for edge in np.cumsum([noise.drop, noise.mask, noise.replace])
        )
        foreign = np.searchsorted(self._foreign[language], rng.random((2, length)))
        tokens = np.concatenate(
            [np.select([masked, replaced], [np.full_like(row, MASK), foreign[0]], row), foreign[1]]
        )
        kept = np.concatenate([~dropped, rng.random(length) < strength * noise.insert])
        kept[0] |= not kept.any()
        places = np.tile(np.arange(length), 2) + rng.random(2 * length) * strength * noise.shuffle
        return tokens[kept][np.argsort(places[kept], kind="stable")]


def masked_count(length: int) -> int:
    return max(1, round(MASKED_SHARE * length))
