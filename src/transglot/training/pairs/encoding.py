"""Verified translations as ids to train on, in every direction that they give."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from transglot.languages import syntax_of
from transglot.neural.translator import source_words
from transglot.neural.vocabulary import Ids, Vocabulary
from transglot.neural.words import SUFFIXES, Word, read_function, write_words
from transglot.syntax.trees import walk
from transglot.training.corpus.similarity import hashes_to_zero
from transglot.training.pairs.making import Tried
from transglot.training.pairs.rewrites import as_people_write

_HELD_OUT_ONE_IN = 50
_LONGEST_RATIO, _LONGEST_MARGIN = 2, 24  # a longer translation spells out what a library call would do
_LONGEST_NEW_LITERAL = 4  # enough for '\n' or 31; a longer one would teach making things up

Direction = tuple[int, int]


class Pair(NamedTuple):
    source: Ids
    target: Ids
    is_forward: bool  # a person wrote the source


class Pairs:
    def __init__(self, vocabulary: Vocabulary, longest: int) -> None:
        self._vocabulary, self._longest = vocabulary.extended({}, annotates=True), longest
        self.training: defaultdict[Direction, list[Pair]] = defaultdict(list)
        self.held_out: defaultdict[Direction, list[Pair]] = defaultdict(list)

    def add(self, tried: Tried) -> None:
        """A function and two translations give six pairs."""
        codes = {name: _bare(name, r.code) for name, r in tried.results.items() if r.status == "verified"}
        if not codes:
            return
        vocabulary, own = self._vocabulary, tried.language
        shown, written = {}, {}
        for name, code in {own: tried.code, **codes}.items():
            syntax = syntax_of(name)
            varied = as_people_write(code) if name == "python" != own else code
            shown[name] = source_words(vocabulary, syntax, syntax.functions(varied)[0])
            written[name] = read_function(syntax, syntax.functions(_bare(name, code))[0], vocabulary.reading)
        pairs = self.held_out if hashes_to_zero(tried.code, _HELD_OUT_ONE_IN) else self.training
        for source, target in permutations(shown, 2):
            if ids := self._encoded(shown[source], written[target], target, by_person=target == own):
                direction = vocabulary.languages.index(source), vocabulary.languages.index(target)
                pairs[direction].append(Pair(*ids, is_forward=source == own))

    def counts(self) -> dict[str, list[int]]:
        """By language, how often each id is written."""
        names, size = self._vocabulary.languages, self._vocabulary.size
        counts = {name: np.zeros(size, np.int64) for name in names}
        for (_, target), pairs in self.training.items():
            for pair in pairs:
                np.add.at(counts[names[target]], pair.target, 1)
        return {name: row.tolist() for name, row in counts.items()}

    def _encoded(
        self, shown: Sequence[Word], written: Sequence[Word], target: str, by_person: bool
    ) -> tuple[Ids, Ids] | None:
        """A word that is neither common nor in the source has no placeholder, so it is spelled."""
        vocabulary = self._vocabulary
        source = vocabulary.encode(shown)
        known = set(source.bindings.values())
        words: list[Word] = []
        texts = write_words(syntax_of(target), written, vocabulary.reading)
        for word, text in zip(_with_names_of(shown, written), texts, strict=True):
            if word in SUFFIXES and words[-1].category == "code":
                continue  # it was spelled with its literal
            if vocabulary.needs_placeholder(word) and vocabulary.plain(word) not in known:
                is_name = word.category == "name"
                if by_person if is_name else word.category != "member" and len(text) > _LONGEST_NEW_LITERAL:
                    return None
                word = Word("code", text)
            words.append(word)
        ids = vocabulary.encode([*shown, *words]).ids[len(source.ids) :]
        longest = min(self._longest, _LONGEST_RATIO * len(source.ids) + _LONGEST_MARGIN)
        fits = not source.overflow and len(source.ids) <= self._longest and len(ids) <= longest
        return (source.ids, ids) if fits else None


def _with_names_of(shown: Sequence[Word], written: Sequence[Word]) -> Iterator[Word]:
    """Without the underscores that avoid clashes, which the translator adds by itself."""
    theirs, ours = ({word.text for word in words if word.category == "name"} for words in (shown, written))
    by_stem = {name.rstrip("_"): name for name in sorted(theirs - ours)}
    for word in written:
        is_renamed = word.category == "name" and word.text not in theirs
        yield Word("name", by_stem.get(word.text.rstrip("_"), word.text)) if is_renamed else word


def _bare(language: str, code: str) -> str:
    """Python without annotations, as most people write it."""
    if language != "python":
        return code
    data = bytearray(code.encode())
    annotations = [
        node
        for node in walk(syntax_of(language).parse(code).root_node, lambda node: node.type != "type")
        if node.type == "type"
    ]
    for node in reversed(annotations):
        is_all = node.parent and node.parent.type == "assignment" and not node.next_sibling
        if node.prev_sibling and not is_all:
            del data[node.prev_sibling.start_byte : node.end_byte]
    return data.decode()
