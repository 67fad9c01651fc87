"""What the encoder is given: padded ids, and the syntax graph of exactly those ids.

The graph is always parsed from the sequence that the encoder sees. A noised or model-made sequence gets
whatever tree the parser's error recovery builds, so the clean sequence cannot leak in through its graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transglot.languages import syntax_of
from transglot.neural.brackets import brackets_of
from transglot.neural.vocabulary import END, PAD, Ids, Vocabulary
from transglot.neural.words import SELF, Word, write_words
from transglot.syntax.distances import Integers, Leaves


@dataclass(frozen=True)
class Sources:
    ids: Ids  # [batch, source], each row closed by END
    languages: Ids  # [batch]
    blocks: Ids  # [batch, source] how many are open at each token
    distances: Integers | None  # [batch, source, source]
    depths: Integers | None  # [batch, source]


def padded(rows: Sequence[Ids]) -> Ids:
    """[rows, longest + 1] with END after each row."""
    ids = np.full((len(rows), max(map(len, rows)) + 1), PAD, np.int64)
    for line, row in zip(ids, rows, strict=True):
        line[: len(row)] = row
        line[len(row)] = END
    return ids


def tree_measures(vocabulary: Vocabulary, row: Ids, language: int) -> tuple[Integers, Integers]:
    """Distances [n + 1, n + 1] and depths [n + 1] of the n ids and of END, which joins the last leaf."""
    syntax = syntax_of(vocabulary.languages[language])
    words, sizes = vocabulary.decode(row, {})
    words = [Word("name", "function") if word == SELF else word for word in words]
    text, offsets = bytearray(), []
    for gap, written in syntax.spaced(write_words(syntax, words, vocabulary.reading)):
        text += gap.encode()
        offsets.append(len(text))
        text += written.encode()
    leaves = Leaves.of(syntax.parse(text.decode()), syntax.atom_types)
    return leaves.spread(np.repeat([*offsets, len(text)], [*sizes, 1]))


def make_sources(vocabulary: Vocabulary, rows: Sequence[Ids], languages: Ids, with_graph: bool) -> Sources:
    ids = padded(rows)
    blocks = np.ascontiguousarray(brackets_of(vocabulary).nesting(ids)[..., 0])
    if not with_graph:
        return Sources(ids, languages, blocks, None, None)
    distances = np.zeros((*ids.shape, ids.shape[1]), np.int16)
    depths = np.zeros(ids.shape, np.int16)
    for at, row in enumerate(rows):
        n = len(row) + 1
        distances[at, :n, :n], depths[at, :n] = tree_measures(vocabulary, row, languages[at])
    return Sources(ids, languages, blocks, distances, depths)
