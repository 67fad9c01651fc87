"""Search against a network small enough to work out by hand."""

import math

import numpy as np
import pytest

from transglot.neural.config import ModelConfig
from transglot.neural.search import Request, Search
from transglot.neural.vocabulary import END
from transglot.neural.words import Word


class Table:
    """What follows each prefix, with its probability."""

    config = ModelConfig(max_length=6)

    def __init__(self, size, table):
        self.size, self.table = size, table

    def start(self, sources, targets, beam):
        self.prefixes = [()] * (len(targets) * beam)
        return self

    def step(self, tokens, nesting, alignment):
        self.prefixes = [(*p, token) for p, token in zip(self.prefixes, tokens.ravel().tolist(), strict=True)]
        out = np.full((len(self.prefixes), self.size), -np.inf, np.float32)
        for row, prefix in zip(out, self.prefixes, strict=True):
            for token, probability in self.table(prefix[1:]).items():
                row[token] = math.log(probability)
        return out.reshape(*tokens.shape, -1)

    def select(self, sentences, rows):
        self.prefixes = [self.prefixes[row] for row in rows]


@pytest.fixture
def letters(corpus):
    return corpus.vocabulary.encode([Word("name", name) for name in "ab"]).ids.tolist()


@pytest.fixture
def search(corpus, letters):
    a, b = letters
    table = {(): {a: 0.6, b: 0.4}, (a,): {END: 0.55, a: 0.45}, (b,): {b: 1.0}, (b, b): {END: 0.7, a: 0.3}}
    network = Table(corpus.vocabulary.size, lambda prefix: table.get(prefix, {END: 1.0}))

    def run(requests=1, **settings):
        results = Search(network, corpus.vocabulary, **settings)(
            [Request(np.array(letters), 0, 1, (n,)) for n in range(requests)]
        )
        return [[("".join("ab"[letters.index(i)] for i in h.ids), h.score) for h in r] for r in results]

    return run


def test_greedy_takes_the_likeliest_token(search):
    assert search() == [[("a", pytest.approx(math.log(0.33) / 2))]]


def test_without_normalisation_the_beam_ranks_by_probability(search):
    [found] = search(beam=4, length_penalty=0)
    assert [text for text, _ in found] == ["a", "bb", "aa", "bba"]
    assert [math.exp(score) for _, score in found] == pytest.approx([0.33, 0.28, 0.27, 0.12])


def test_normalisation_favours_the_longer(search):
    [found] = search(beam=4)
    assert found[0] == ("bb", pytest.approx(math.log(0.28) / 3))


def test_a_beam_wider_than_all_answers_gives_each_once(search):
    assert len(search(beam=9)[0]) == 4


def test_sampling_follows_the_probabilities_and_ignores_the_batch(search):
    drawn = search(1000, temperature=1.0)
    assert sum(found[0][0] == "bb" for found in drawn) == pytest.approx(280, abs=45)
    assert search(20, temperature=1.0, batch_tokens=6) == drawn[:20]


def test_an_answer_that_never_ends_is_marked(corpus, letters):
    network = Table(corpus.vocabulary.size, lambda prefix: {letters[0]: 1.0})
    [[hypothesis]] = Search(network, corpus.vocabulary)([Request(np.array(letters), 0, 1)])
    assert (len(hypothesis.ids), hypothesis.finished) == (6, False)
