"""Greedy search for one function, several tokens at a time.

Most of a translation copies its source or repeats itself, so what comes next can be guessed. The model reads
such a draft in one pass, and it is kept as far as the model would have written the same.
"""

from copy import copy

import numpy as np

from transglot.neural.alignment import Alignment
from transglot.neural.brackets import brackets_of
from transglot.neural.runtime import OnnxNetwork
from transglot.neural.search import Hypothesis, Request, Task
from transglot.neural.vocabulary import END, Vocabulary

_DRAFT_LENGTH = 4  # a longer one saves as much in passes as it costs in tokens
_SURE = np.log(0.3)


def search_by_drafts(network: OnnxNetwork, vocabulary: Vocabulary, request: Request) -> Hypothesis:
    """What `Search` finds with one beam."""
    task, brackets = Task.of(network.config, vocabulary, [request]), brackets_of(vocabulary)
    decoding, alignment = network.start(task.sources, task.targets, 1), Alignment(task.sources.ids, 1)
    source, limit = request.ids.tolist(), int(task.limits[0])
    written, unclosed = vocabulary.start(task.targets).tolist(), brackets.start((1, 1))[0, 0]
    total = 0.0
    while written[-1] != END and len(written) <= limit:
        draft = _draft(source, written, alignment, min(_DRAFT_LENGTH, limit - len(written)))
        tokens, alignments = np.array([[written[-1], *draft]]), [alignment]
        for token in tokens.T[1:, None]:
            alignments.append(following := copy(alignments[-1]))
            following.advance(token)
        states, biases = brackets.along(unclosed, tokens[0]), [each.bias() for each in alignments]
        [scores] = decoding.read(len(written) - 1, tokens, brackets.depths(states[None]), np.hstack(biases))
        scores += task.bans[0] + brackets.bans(states)
        chosen = scores.argmax(axis=1).tolist()
        agreed = next((at for at, token in enumerate(draft) if token != chosen[at]), len(draft))
        written += chosen[: agreed + 1]
        total += float(scores[: agreed + 1].max(axis=1).sum())
        alignment, unclosed = alignments[agreed], states[agreed]
        alignment.advance(np.array([written[-1:]]))
    ids = [token for token in written[1:] if token != END]
    return Hypothesis(np.array(ids, np.int64), total / (len(written) - 1), written[-1] == END)


def _draft(source: list[int], written: list[int], alignment: Alignment, length: int) -> list[int]:
    """The source from where it is being copied, or else what followed the last two tokens before."""
    bias = alignment.bias()[0, 0]
    at = int(bias.argmax())
    if bias[at] < _SURE or source[at - 1 : at] != written[-1:]:
        for end in range(len(written) - 1, 1, -1):
            if written[end - 1] == written[-1] and written[end - 2] == written[-2]:
                return written[end : end + length]
    return source[at : at + length]
