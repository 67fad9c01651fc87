"""Distances in the parse tree: from leaf to leaf, and from each leaf to the root."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tree_sitter import Tree

Integers = NDArray[np.int16]


@dataclass(frozen=True)
class Leaves:
    starts: NDArray[np.int64]  # [leaves] byte offsets
    depths: Integers  # [leaves] edges to the root
    forks: Integers  # [leaves] depth of the lowest ancestor shared with the previous leaf

    @classmethod
    def of(cls, tree: Tree, atoms: frozenset[str]) -> "Leaves":
        """Nodes of the types in `atoms` count as leaves. Those that the parser invented do not."""
        starts, depths, forks = [], [], []
        cursor, depth, fork = tree.walk(), 0, 0
        while node := cursor.node:
            if node.type not in atoms and cursor.goto_first_child():
                depth += 1
                continue
            if node.end_byte > node.start_byte or not depth:
                starts.append(node.start_byte)
                depths.append(depth)
                forks.append(fork)
                fork = depth
            while depth and not cursor.goto_next_sibling():
                cursor.goto_parent()
                depth -= 1
            if not depth:
                break
            fork = min(fork, depth - 1)
        return cls(np.array(starts, np.int64), np.array(depths, np.int16), np.array(forks, np.int16))

    def distances(self) -> Integers:
        """[leaves, leaves] edges on the path between each two leaves."""
        # The ancestor shared by leaves i < j is the highest fork among those of i+1..j.
        order = np.arange(len(self.depths))
        later = order[:, None] < order
        shared = np.minimum.accumulate(np.where(later, self.forks, np.iinfo(np.int16).max), axis=1)
        upper: Integers = np.where(later, self.depths[:, None] - shared + self.depths - shared, 0)
        return upper + upper.T

    def spread(self, offsets: NDArray[np.int64]) -> tuple[Integers, Integers]:
        """Distances [n, n] and depths [n] of the pieces at `offsets`. Pieces of one leaf are 1 apart."""
        owners = np.maximum(np.searchsorted(self.starts, offsets, side="right") - 1, 0)
        distances = np.maximum(self.distances()[owners][:, owners], 1)
        np.fill_diagonal(distances, 0)
        return distances, self.depths[owners]
