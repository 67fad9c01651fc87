"""What to leave out: repeats, the neighbours of evaluation functions, and the data kept aside."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from datasketch import MinHash, MinHashLSH

from transglot.neural.words import Word

_PERMUTATIONS = 64
_NAMED_GRAM, _NAMED_JACCARD = 4, 0.4
_NAMELESS_GRAM, _NAMELESS_JACCARD = 6, 0.55


def hashes_to_zero(text: str, modulus: int) -> bool:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()) % modulus == 0


def function_is_aside(name: str) -> bool:
    return hashes_to_zero(name.lower().replace("_", ""), 10)


def _grams(texts: Sequence[str], size: int) -> set[str]:
    return {" ".join(texts[at : at + size]) for at in range(max(len(texts) - size + 1, 1))}


def _named_grams(words: Sequence[Word]) -> set[str]:
    return _grams([word.text for word in words], _NAMED_GRAM)


def _nameless_grams(words: Sequence[Word]) -> set[str]:
    return _grams(["name" if word.category == "name" else word.text for word in words], _NAMELESS_GRAM)


class Duplicates:
    """Remembers all that it is shown. A threshold of 1 finds exact repeats only, in far less memory."""

    def __init__(self, threshold: float) -> None:
        self._digests: set[bytes] = set()
        self._index = MinHashLSH(threshold, _PERMUTATIONS) if threshold < 1 else None
        self._blank = MinHash(_PERMUTATIONS)

    def repeat_kind(self, words: Sequence[Word]) -> str | None:
        digest = hashlib.blake2b(ascii(words).encode(), digest_size=12).digest()
        if digest in self._digests:
            return "exact duplicate"
        self._digests.add(digest)
        if self._index is not None:
            sketch = self._blank.copy()
            sketch.update_batch([gram.encode(errors="surrogatepass") for gram in _named_grams(words)])
            if self._index.query(sketch):
                return "near duplicate"
            self._index.insert(digest, sketch)
        return None


class _JaccardIndex:
    def __init__(self, sets: Iterable[set[str]], threshold: float) -> None:
        holders: defaultdict[str, list[int]] = defaultdict(list)
        sizes: list[int] = []
        for grams in sets:
            for gram in grams:
                holders[gram].append(len(sizes))
            sizes.append(len(grams))
        self._holders = {gram: np.array(found) for gram, found in holders.items()}
        self._sizes, self._threshold = np.array(sizes), threshold

    def has_near(self, grams: set[str]) -> bool:
        found = [self._holders[gram] for gram in grams if gram in self._holders]
        if not found:
            return False
        shared = np.bincount(np.concatenate(found), minlength=len(self._sizes))
        return bool((shared >= self._threshold * (len(grams) + self._sizes - shared)).any())


class EvaluationSet:
    """Exact rather than sketched, since one missed neighbour spoils a score."""

    def __init__(self, functions: Sequence[Sequence[Word]]) -> None:
        self._named = _JaccardIndex(map(_named_grams, functions), _NAMED_JACCARD)
        self._nameless = _JaccardIndex(map(_nameless_grams, functions), _NAMELESS_JACCARD)

    def is_near(self, words: Sequence[Word]) -> bool:
        return self._named.has_near(_named_grams(words)) or self._nameless.has_near(_nameless_grams(words))
