"""The model that a run starts from, and the process that it runs in."""

import ctypes
import platform
from pathlib import Path

import msgspec
import torch

from transglot.diagnostics import UsageError
from transglot.neural.config import read_manifest
from transglot.neural.vocabulary import Vocabulary
from transglot.training.corpus.store import Corpus
from transglot.training.export import load_model
from transglot.training.network.transformer import Transformer
from transglot.training.recipe import Recipe

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def tune_process() -> None:
    """Two things that otherwise cost a CPU run much of its time."""
    torch.set_flush_denormal(True)
    if (
        platform.libc_ver()[0] == "glibc"
    ):  # keep freed tensors' pages, rather than fault them in again each step
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def continuing(recipe: Recipe, folder: Path) -> Recipe:
    """The recipe with the shape of an existing model, and only those stages' settings that it can follow."""
    config = read_manifest(folder).model
    stages = [
        msgspec.structs.replace(
            stage,
            max_tokens=min(stage.max_tokens, config.max_length - 1),
            syntax=config.graph is not None,  # its translations will use the graph, so its training must
            copy_encoder=stage.copy_encoder and at > 0,
        )
        for at, stage in enumerate(recipe.stages)
    ]
    if config.graph and not recipe.syntax.enabled:
        raise UsageError(f"{folder}: uses the syntax graph, so the recipe cannot switch syntax off")
    return msgspec.structs.replace(recipe, model=config, stages=tuple(stages))


def first_model(recipe: Recipe, corpus: Corpus, folder: Path | None) -> tuple[Transformer, Vocabulary]:
    torch.manual_seed(recipe.seed)
    if folder is None:
        return Transformer(
            recipe.model, corpus.vocabulary.size, len(corpus.vocabulary.languages)
        ), corpus.vocabulary
    model, vocabulary = load_model(folder)
    if not corpus.vocabulary.has_words_of(vocabulary):
        raise UsageError(
            f"{corpus.folder}: has another vocabulary than the model; build it with --like {folder}"
        )
    return model, corpus.vocabulary.extended(vocabulary.file.counts, vocabulary.file.annotates)
