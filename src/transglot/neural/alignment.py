"""Where in the source the output has got to, judged from the tokens written so far.

A translation mostly copies its source in order, and a small model's commonest fault is to lose its place.
This is the forward pass of a hidden Markov model whose state is the next source token to copy. A written
token either copies an equal source token, most likely a near one, or is an insertion that leaves the state
alone. It has no weights and sees only the past. Cross-attention takes its log-probabilities as a bias.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from transglot.neural.vocabulary import Ids

Floats = NDArray[np.float32]

_NEXT = 0.6
_AHEAD, _AHEAD_DECAY = 0.1, 0.72
_BACK, _BACK_DECAY = 0.003, 0.85
_ANYWHERE = 2e-4
_INSERTION = 0.02


@lru_cache(maxsize=8)
def _jumps(length: int) -> Floats:
    """[from, to]"""
    jump = np.arange(length) - np.arange(length)[:, None]
    weights = np.where(jump > 0, _AHEAD * _AHEAD_DECAY ** abs(jump), _BACK * _BACK_DECAY ** abs(jump))
    return (np.where(jump == 0, _NEXT, weights) + _ANYWHERE).astype(np.float32)


class Alignment:
    def __init__(self, sources: Ids, beam: int) -> None:
        """`sources` is [batch, source]."""
        batch, length = sources.shape
        self._jumps = np.ascontiguousarray(_jumps(1 << length.bit_length())[:length, :length])
        self._sources = sources[:, None]
        self._state = np.zeros((batch, beam, length), np.float32)
        self._state[..., 0] = 1
        self._predict()

    def _predict(self) -> None:
        self._next = (self._state.reshape(-1, len(self._jumps)) @ self._jumps).reshape(self._state.shape)

    def bias(self) -> Floats:
        """[batch, beam, source] how likely each source token is to be copied next, as a logarithm."""
        bias: Floats = np.log(self._next)
        return bias

    def advance(self, tokens: Ids) -> None:
        """`tokens` is [batch, beam]."""
        state = self._state * _INSERTION + 1e-12  # the floor keeps clear of slow subnormal floats
        state[..., 1:] += (self._next * (self._sources == tokens[..., None]))[..., :-1]
        self._state = state / state.sum(-1, keepdims=True)
        self._predict()

    def select(self, sentences: Ids, beams: Ids) -> None:
        """Keep `sentences` [kept], each with the hypotheses `beams` [kept, beam]."""
        self._sources = self._sources[sentences]
        self._state, self._next = (
            self._state[sentences[:, None], beams],
            self._next[sentences[:, None], beams],
        )


def align(sources: Ids, targets: Ids) -> Floats:
    """[batch, target, source] the bias under which each of the known `targets` [batch, target] is written."""
    alignment, biases = Alignment(sources, beam=1), []
    for tokens in targets.T:
        biases.append(alignment.bias())
        alignment.advance(tokens[:, None])
    return np.concatenate(biases, axis=1)
