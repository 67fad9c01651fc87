"""The losses. Each is this process's part of a mean over the whole batch, so the parts add up."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from transglot.neural.alignment import align
from transglot.neural.brackets import brackets_of
from transglot.neural.inputs import Sources, make_sources, padded
from transglot.neural.vocabulary import END, PAD, Ids, Vocabulary
from transglot.training.examples import Examples
from transglot.training.network.generation import encode, to_model
from transglot.training.network.transformer import Encoding, Transformer


def masked_lm_loss(model: Transformer, encoding: Encoding, labels: Ids) -> Tensor:
    """Summed over the asked tokens of `labels` [batch, source]."""
    asked = (labels != PAD) & (labels != END)
    logits = model.logits(encoding.states[to_model(model, asked)])
    return functional.cross_entropy(logits, to_model(model, labels[asked]), reduction="sum")


def teacher_forced_logits(
    model: Transformer,
    vocabulary: Vocabulary,
    sources: Sources,
    encoding: Encoding,
    targets: Ids,
    languages: Ids,
) -> Tensor:
    """[batch, target, vocabulary] for `targets` [batch, target], each predicted from those before it."""
    previous = np.concatenate([vocabulary.start(languages)[:, None], targets[:, :-1]], axis=1)
    alignment = to_model(model, align(sources.ids, targets)) if model.config.alignment_slopes else None
    ids, positions, tongues = (to_model(model, a) for a in (previous, np.arange(targets.shape[1]), languages))
    nesting = to_model(model, brackets_of(vocabulary).nesting(previous))
    states = model.decode(
        ids, positions, nesting, tongues, model.memorise(encoding.states), encoding.present, alignment
    )
    return model.logits(states)


class Objectives(nn.Module):
    """The module that is wrapped for distribution and mixed precision."""

    def __init__(self, model: Transformer, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.model, self._vocabulary = model, vocabulary

    def forward(self, examples: Examples, syntax: bool, domain: bool) -> dict[str, Tensor]:
        model, task, rows = self.model, examples.task, examples.rows
        shown_in = np.array([row.language for row in rows])
        sources = make_sources(self._vocabulary, [row.shown for row in rows], shown_in, syntax)
        encoding, targets = encode(model, sources), padded([row.target for row in rows])
        if task.objective == "masked_lm":
            loss = masked_lm_loss(model, encoding, targets)
        else:
            languages = np.full(len(rows), task.language)
            logits = teacher_forced_logits(model, self._vocabulary, sources, encoding, targets, languages)
            labels = to_model(model, targets).flatten()
            loss = functional.cross_entropy(logits.flatten(0, 1), labels, ignore_index=PAD, reduction="sum")
        by_sequence = {}
        features, present = encoding.graph_features, encoding.present
        if (
            model.graph
            and features is not None
            and sources.distances is not None
            and sources.depths is not None
        ):
            by_sequence["distance"] = model.graph.distance_loss(
                features, to_model(model, sources.distances), present
            )
            by_sequence["depth"] = model.graph.depth_loss(features, to_model(model, sources.depths), present)
        if domain:
            by_sequence["domain"] = model.discriminator(
                encoding.states, present, to_model(model, sources.languages)
            )
        losses = {name: total * examples.weight / len(task.rows) for name, total in by_sequence.items()}
        return {task.objective: loss * examples.weight / examples.total_tokens, **losses}
