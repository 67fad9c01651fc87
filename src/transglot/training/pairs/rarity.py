"""How rare the words of a sequence are. Most functions use only arithmetic, which is soon learned."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from transglot.neural.vocabulary import Ids


def rarest_shares(sequences: Sequence[Ids], first_piece: int) -> NDArray[np.float64]:
    """For each sequence, the share of all that hold its rarest piece. Names and literals are not pieces."""
    pieces = [np.unique(ids[ids >= first_piece]) for ids in sequences]
    holders = np.bincount(np.concatenate([np.zeros(1, np.int64), *pieces]))
    return np.array([holders[own].min(initial=len(pieces)) / len(pieces) for own in pieces])
