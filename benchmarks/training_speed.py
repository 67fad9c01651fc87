"""Denoising tokens a second on one core: the `small` recipe, against a plain loop of the same size.

The plain loop is PyTorch's own Transformer under the same optimiser. It gets its batches ready made and
has no syntax or domain part, so the comparison favours it.
"""

import argparse
import json
import tempfile
import time
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import torch
from rich.progress import Progress
from torch import nn

from transglot.neural.inputs import padded
from transglot.neural.vocabulary import PAD
from transglot.training.corpus.store import Corpus
from transglot.training.monitor import METRICS_FILE
from transglot.training.optimiser import MuonAdam
from transglot.training.recipe import Recipe, load_recipe
from transglot.training.schedule import tasks
from transglot.training.trainer import Trainer, make_accelerator

_WARM_STEPS = 2


def plain_loop(recipe: Recipe, corpus: Corpus, bfloat16: bool) -> float:
    config, [stage] = recipe.model, recipe.stages
    layers = config.encoder_layers, config.decoder_layers
    body = nn.Transformer(
        config.width, config.heads, *layers, config.feedforward, 0.0, batch_first=True, norm_first=True
    )
    table = nn.Embedding(corpus.vocabulary.size, config.width)
    groups = [
        {"params": [p for p in body.parameters() if p.dim() == 2], "muon": True},
        {"params": [table.weight, *(p for p in body.parameters() if p.dim() != 2)], "muon": False},
    ]
    optimiser, upcoming, timings = MuonAdam(groups), tasks(corpus, stage, (0,), {}), []
    for _ in range(stage.steps):
        chosen = islice(upcoming, stage.batches_per_step)
        batches = [torch.from_numpy(padded([task.sequences[at] for at in task.rows])) for task in chosen]
        began = time.perf_counter()
        for ids in batches:
            absent, causal = ids == PAD, nn.Transformer.generate_square_subsequent_mask(ids.shape[1])
            with torch.autocast("cpu", enabled=bfloat16):
                masks = {"src_key_padding_mask": absent, "memory_key_padding_mask": absent}
                states = body(table(ids), table(ids), tgt_mask=causal, tgt_is_causal=True, **masks)
                loss = nn.functional.cross_entropy((states @ table.weight.T).flatten(0, 1), ids.flatten())
            loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        timings.append((sum(2 * int((ids != PAD).sum()) for ids in batches), time.perf_counter() - began))
    return _rate(timings)


def our_loop(recipe: Recipe, corpus: Corpus) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Trainer(recipe, corpus, Path(folder), None, make_accelerator(None)).train(Progress(disable=True), id)
        lines = map(json.loads, (Path(folder) / METRICS_FILE).read_text().splitlines())
        return _rate(
            [(line["train"]["tokens"], line["train"]["seconds"]) for line in lines if "train" in line]
        )


def _rate(timings: list[tuple[float, float]]) -> float:
    tokens, seconds = np.sum(timings[_WARM_STEPS:], axis=0)
    return float(tokens / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--steps", type=int, default=16)
    parser.add_argument("--batches-per-step", type=int, default=3)
    parser.add_argument("--bfloat16", action="store_true", help="for the plain loop")
    options = parser.parse_args()
    torch.set_num_threads(1)
    corpus, small = Corpus(options.corpus), load_recipe("small")

    def denoising(full: bool) -> Recipe:
        sizes = {"steps": options.steps, "batches_per_step": options.batches_per_step}
        stage = msgspec.structs.replace(small.stages[1], syntax=full, domain=full, **sizes)
        return msgspec.structs.replace(small, stages=(stage,))

    # First, since training tunes the allocator for the whole process.
    print(f"plain loop: {plain_loop(denoising(False), corpus, options.bfloat16):,.0f}", flush=True)
    print(f"small, without syntax and domain: {our_loop(denoising(False), corpus):,.0f}", flush=True)
    print(f"small, in full: {our_loop(denoising(True), corpus):,.0f}")


if __name__ == "__main__":
    main()
