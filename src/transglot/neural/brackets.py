"""Which brackets and blocks are open. The model is told how deep it is, and may only close what it opened."""

from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from transglot.neural.vocabulary import END, Ids, Vocabulary
from transglot.neural.words import Word

DEEPEST = 11  # the model is told of no greater depth
PAIRS = (("{", "}"), ("(", ")"), ("[", "]"), ("{|", "|}"))  # the first is a block
_BITS, _TOP = 3, 7  # a stack is an integer with one digit for each open bracket
_FULL = 1 << 59
Stacks = TypeVar("Stacks", int, Ids)


def _after(stack: Stacks, opened: Stacks, closed: Stacks) -> Stacks:
    """The kinds of bracket that a token opens and closes are 0 for none."""
    after: Stacks = (stack >> _BITS * (closed > 0)) % _FULL << _BITS * (opened > 0) | opened
    return after


class Brackets:
    """Tables by id. They are empty for a vocabulary that splits a bracket, or does not normalise blocks."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._opens, self._closes = np.zeros((2, vocabulary.size), np.int64)
        self._changes = np.zeros((vocabulary.size, 2), np.int64)
        # Row k: the ids that may follow when the innermost open bracket is of kind k, or none for 0.
        self._bans = np.zeros((_TOP + 1, vocabulary.size), np.float32)
        pairs = [[vocabulary.encode([Word("code", text)]).ids for text in pair] for pair in PAIRS]
        if not vocabulary.reading.normalise or any(len(ids) != 1 for pair in pairs for ids in pair):
            return
        for kind, (opener, closer) in enumerate(pairs, 1):
            self._opens[opener] = self._closes[closer] = kind
            self._changes[opener, int(kind > 1)], self._changes[closer, int(kind > 1)] = 1, -1
        self._bans[(self._closes > 0) & (self._closes != np.arange(_TOP + 1)[:, None])] = -np.inf
        self._bans[1:, END] = -np.inf

    def nesting(self, ids: Ids) -> Ids:
        """[..., length, 2] how many blocks, and how many other brackets, are open after each of `ids`."""
        return self._changes[ids].cumsum(axis=-2).clip(0, DEEPEST)

    def start(self, shape: tuple[int, int]) -> Ids:
        """[batch, beam, 3] the two depths and the stack of hypotheses that have written nothing."""
        return np.zeros((*shape, 3), np.int64)

    def advance(self, state: Ids, tokens: Ids) -> Ids:
        stack = _after(state[..., 2], self._opens[tokens], self._closes[tokens])
        return np.concatenate([state[..., :2] + self._changes[tokens], stack[..., None]], axis=-1)

    def along(self, state: Ids, tokens: Ids) -> Ids:
        """[length, 3] one hypothesis's `state` [3] after each of `tokens` [length]."""
        states, stack = np.empty((len(tokens), 3), np.int64), int(state[2])
        kinds = zip(self._opens[tokens].tolist(), self._closes[tokens].tolist(), strict=True)
        states[:, :2] = state[:2] + self._changes[tokens].cumsum(axis=0)
        states[:, 2] = [stack := _after(stack, opened, closed) for opened, closed in kinds]
        return states

    def depths(self, state: Ids) -> Ids:
        """As `nesting`, after the last token."""
        return np.minimum(np.maximum(state[..., :2], 0), DEEPEST)

    def bans(self, state: Ids) -> NDArray[np.float32]:
        """[batch, beam, vocabulary] minus infinity for a wrong closer, and for ending too early."""
        return self._bans.take(state[..., 2] & _TOP, axis=0)


@lru_cache(maxsize=4)
def brackets_of(vocabulary: Vocabulary) -> Brackets:
    return Brackets(vocabulary)
