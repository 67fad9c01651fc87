"""Recipes: every setting of a run, read from TOML and checked against these types."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from transglot.diagnostics import SourceError, UsageError
from transglot.files import read_source
from transglot.languages import NAMES
from transglot.neural.config import Index, ModelConfig, Positive, Settings, Share

BUILT_IN = Path(__file__).with_name("recipes")
Objective = Literal["masked_lm", "denoising", "back_translation", "translation"]
Amount = Annotated[float, Meta(ge=0)]


class Noise(Settings, frozen=True):
    mask: Share = 0.1
    drop: Share = 0.1
    shuffle: Amount = 3.0  # a token moves by less than so many places
    replace: Share = 0.0  # by a token typical of another language
    insert: Share = 0.0  # such a token
    focus: Share = 0.0  # 0 hits all tokens alike; 1 hits each as far as it is particular to its language
    vary: bool = False  # scale each sequence's noise by a random factor between 0 and 2


class LossWeight(Settings, frozen=True):
    """Alpha or beta: it falls in a straight line, counting from the first stage that uses it."""

    enabled: bool = True
    start: Amount = 0.05
    end: Amount = 0.01
    steps: Positive = 30_000

    def at(self, step: int) -> float:
        return self.start + (self.end - self.start) * min(step / self.steps, 1.0)


class Optimiser(Settings, frozen=True):
    kind: Literal["adam", "muon"] = "adam"
    betas: tuple[Share, Share] = (0.9, 0.98)
    weight_decay: Amount = 0.0
    clip: Annotated[float, Meta(gt=0)] = 5.0


class PairMaking(Settings, frozen=True):
    """The pairs that are made when a stage begins. They join those of earlier stages."""

    engine: Literal["rules", "model"]
    functions: Positive  # how many of the corpus's are tried
    beam: Positive = 3  # of the model
    rare_first: bool = False  # take the functions with the rarest library words, and not a random sample


class Stage(Settings, frozen=True, kw_only=True):
    name: str
    objectives: Annotated[tuple[Objective, ...], Meta(min_length=1)]  # taken in turn; repeat one to weight it
    steps: Positive
    learning_rate: Amount
    warmup: Index = 0
    decay: Literal["none", "inverse_sqrt", "linear"] = "none"
    final_share: Share = 0.0  # of the learning rate, where a linear decay ends
    languages: Annotated[tuple[str, ...], Meta(min_length=1)] = NAMES  # likewise
    part: Literal["files", "functions"] = "functions"
    batch_tokens: Positive = 6000  # over all processes
    batches_per_step: Positive = 1
    max_tokens: Positive = 511  # longer functions are left out; longer files give a random window
    temperature: Amount = 0.0  # of back-translation, which is greedy at 0
    least_overlap: Share = 0.0  # of a back-translation with its source, in names and literals
    syntax: bool = False
    domain: bool = False
    copy_encoder: bool = False  # start the decoder from the encoder
    pairs: PairMaking | None = None
    forward_repeats: Positive = 2  # in an epoch, of a pair whose source a person wrote; others come once
    rare_repeats: Positive = 1  # the most times as often that a pair comes for holding a rare word

    def __post_init__(self) -> None:
        if unknown := set(self.languages) - set(NAMES):
            raise ValueError(f"unknown language {min(unknown)!r}")
        for objective in ("back_translation", "translation"):
            if objective in self.objectives and len(set(self.languages)) < 2:
                raise ValueError(f"{objective} needs two languages")

    def learning_rate_at(self, step: int) -> float:
        if step < self.warmup:
            return self.learning_rate * (step + 1) / self.warmup
        if self.decay == "inverse_sqrt":
            return float(self.learning_rate * (max(self.warmup, 1) / (step + 1)) ** 0.5)
        if self.decay == "linear":
            left = (self.steps - step) / (self.steps - self.warmup)
            return self.learning_rate * (self.final_share + (1 - self.final_share) * left)
        return self.learning_rate


class Recipe(Settings, frozen=True, kw_only=True):
    seed: Index = 1
    round_steps: Positive = 1  # back-translations for so many steps are generated together
    generation_tokens: Positive = 16_000  # source tokens in one batch of generation
    checkpoint_every: Positive = 1000
    validate_every: Positive = 1000
    model: ModelConfig = ModelConfig()
    noise: Noise = Noise()
    syntax: LossWeight = LossWeight()
    domain: LossWeight = LossWeight()
    optimiser: Optimiser = Optimiser()
    stages: Annotated[tuple[Stage, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if len({stage.name for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have one name")
        for at, stage in enumerate(self.stages):
            if "translation" in stage.objectives and not any(each.pairs for each in self.stages[: at + 1]):
                raise ValueError(f"stage {stage.name} trains on pairs, so it or an earlier one needs `pairs`")
            if stage.max_tokens >= self.model.max_length:
                raise ValueError(f"stage {stage.name}: max_tokens must be below the model's max_length")
            if stage.syntax and self.syntax.enabled and not self.model.graph:
                raise ValueError(f"stage {stage.name} uses syntax, so [model.graph] is needed")


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """`name` is a built-in recipe or a path. An override reads like `stages.0.steps=500`."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.toml")}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise UsageError(f"{name}: no such file, nor one of the recipes {', '.join(sorted(built_in))}")
    try:
        table = tomllib.loads(read_source(path))
        for override in overrides:
            _override(table, override)
        recipe = msgspec.convert(table, Recipe)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise SourceError(str(error), str(path)) from None
    if recipe.syntax.enabled and any(stage.syntax for stage in recipe.stages):
        return recipe
    plain = msgspec.structs.replace(recipe.model, graph=None)
    return msgspec.structs.replace(recipe, model=plain)


def _override(table: dict[str, Any], override: str) -> None:
    key, _, text = override.partition("=")
    *path, last = key.strip().split(".")
    try:
        place: Any = table
        for part in path:
            place = place[int(part)] if isinstance(place, list) else place.setdefault(part, {})
        place[last] = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(
            f"--set {override}: expected KEY=VALUE in TOML, such as stages.0.steps=500"
        ) from None
