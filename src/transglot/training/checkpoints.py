"""Checkpoints: model folders that also hold the optimiser and the place in the recipe. They appear whole."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from msgspec import Struct

from transglot.diagnostics import UsageError
from transglot.files import staged_folder
from transglot.neural.config import as_json, digest_of, read_versioned, require_digest
from transglot.neural.vocabulary import Vocabulary
from transglot.training.export import write_model
from transglot.training.network.transformer import Transformer
from transglot.training.recipe import Recipe

FORMAT_VERSION = 1
_STATE_FILE, _OPTIMISER_FILE, _PREFIX = "progress.json", "optimiser.safetensors", "checkpoint-"


class Progress(Struct, frozen=True):
    format_version: int
    recipe: Recipe
    corpus_digest: str
    step: int  # counted over all stages
    scaler: dict[str, Any]  # of float16 training
    optimiser_digest: str = ""


def latest_checkpoint(run: Path) -> Path | None:
    return max(run.glob(f"{_PREFIX}[0-9]*"), default=None)


def save_checkpoint(
    run: Path,
    progress: Progress,
    model: Transformer,
    vocabulary: Vocabulary,
    optimiser: torch.optim.Optimizer,
) -> None:
    states = optimiser.state_dict()["state"]
    tensors = {f"{index}.{name}": value for index, state in states.items() for name, value in state.items()}
    destination = run / f"{_PREFIX}{progress.step:09d}"
    with staged_folder(destination) as folder:
        write_model(folder, model, vocabulary)
        safetensors.torch.save_file(tensors, folder / _OPTIMISER_FILE)
        signed = msgspec.structs.replace(progress, optimiser_digest=digest_of(folder / _OPTIMISER_FILE))
        (folder / _STATE_FILE).write_bytes(as_json(signed))
    for stale in (*run.glob(f"{_PREFIX}[0-9]*"), *run.glob(f".{_PREFIX}*")):
        if stale != destination:
            shutil.rmtree(stale)


def restore(folder: Path, optimiser: torch.optim.Optimizer, recipe: Recipe, corpus_digest: str) -> Progress:
    progress = read_versioned(folder / _STATE_FILE, Progress, FORMAT_VERSION)
    if progress.corpus_digest != corpus_digest:
        raise UsageError(f"{folder}: was trained on another corpus; use a new run and --init")
    if changed := _changes_to_the_past(progress, recipe):
        raise UsageError(
            f"{folder}: was trained with other settings of {', '.join(changed)}; restore them, or "
            "start a new run from it with --init"
        )
    require_digest(folder / _OPTIMISER_FILE, progress.optimiser_digest)
    states: defaultdict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, value in safetensors.torch.load_file(folder / _OPTIMISER_FILE).items():
        index, name = key.split(".")
        states[int(index)][name] = value
    optimiser.load_state_dict({**optimiser.state_dict(), "state": dict(states)})
    return progress


def _changes_to_the_past(progress: Progress, recipe: Recipe) -> list[str]:
    """The future may change: later stages, and the length of one whose learning rate ignores it."""
    old = progress.recipe
    free = ("stages", "checkpoint_every", "validate_every")
    changed = [f for f in Recipe.__struct_fields__ if f not in free and getattr(old, f) != getattr(recipe, f)]
    left = progress.step
    for at, stage in enumerate(old.stages):
        if left <= 0:
            break
        new = recipe.stages[at] if at < len(recipe.stages) else None
        if new and stage.decay != "linear" and left <= min(stage.steps, new.steps):
            new = msgspec.structs.replace(new, steps=stage.steps)
        if new != stage:
            changed.append(f"stage {stage.name}")
        left -= stage.steps
    return changed
