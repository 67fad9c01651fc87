"""The papers' experiments, at one small budget of tokens and on monolingual code alone.

    python benchmarks/experiments.py ablation|unseen|comments|choices|beam|tsne SCRIPTS CODE... -o OUT

Each prints a table, or draws a plot, and leaves it in OUT. Corpora, runs and scores stay there too, so the
experiments share them, and one that was interrupted goes on where it was.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from msgspec import structs

from transglot.cli.console import progress_bars, say
from transglot.evaluation.benchmark import Benchmark
from transglot.evaluation.judge import Judge
from transglot.evaluation.scoring import score
from transglot.evaluation.translations import translate_pairs
from transglot.files import write_atomically
from transglot.languages import NAMES
from transglot.neural.inputs import make_sources
from transglot.neural.translator import Translator
from transglot.neural.words import Reading
from transglot.sandbox import Sandbox
from transglot.training.corpus.build import CorpusSettings, build_corpus
from transglot.training.corpus.store import Corpus
from transglot.training.export import load_model
from transglot.training.network.generation import encode
from transglot.training.recipe import Recipe, load_recipe
from transglot.training.trainer import MODEL_FOLDER, Trainer, make_accelerator

SEEN = ("python", "java")
CORPORA = {
    "all": CorpusSettings(),
    "unseen": CorpusSettings(vocabulary_languages=SEEN),
    "comments": CorpusSettings(Reading(comments=True)),
}
# A third the size of `small`, so that a run takes under an hour.
SHAPE = {"width": 128, "head_size": 32, "feedforward": 256, "encoder_layers": 2, "decoder_layers": 2}
CHOICES = {
    "adam": ['optimiser.kind="adam"'],
    "less-back-translation": ['stages.2.objectives=["back_translation", "denoising", "denoising"]'],
    "deeper": ["model.encoder_layers=3", "model.decoder_layers=3"],
    "wider": ["model.width=192", "model.head_size=48", "model.feedforward=512"],
}
PLOTTED = 200  # functions of each language


@dataclass(frozen=True)
class Variant:
    model: str  # "sda-trans" or "transcoder"
    without: str = ""  # "syntax" or "domain"
    corpus: str = "all"
    seed: int = 1
    choice: str = ""

    @property
    def name(self) -> str:
        parts = (self.model, self.without and f"no-{self.without}", self.choice, self.corpus)
        return "-".join(filter(None, parts))

    def recipe(self, steps: int) -> Recipe:
        """The noise and optimiser of `small`, with the stages of one of the papers."""
        is_sda = self.model == "sda-trans"
        off = [part for part in ("syntax", "domain") if part == self.without or not is_sda]
        settings = [f"model.{key}={value}" for key, value in SHAPE.items()] + CHOICES.get(self.choice, [])
        small = load_recipe("small", [f"seed={self.seed}", *settings, *(f"{e}.enabled=false" for e in off)])
        first, second, third = (structs.replace(stage, batch_tokens=900) for stage in small.stages[:3])
        early = SEEN if self.corpus == "unseen" else NAMES
        before = max(1, steps // 10)
        stages = (
            structs.replace(
                first,
                objectives=("masked_lm", "denoising") if is_sda else ("masked_lm",),
                steps=before,
                warmup=before // 4,
                languages=early,
            ),
            structs.replace(second, steps=before, languages=early, copy_encoder=not is_sda),
            structs.replace(third, steps=max(1, steps - 2 * before), decay="linear", max_tokens=320),
        )
        return structs.replace(small, stages=stages)


SDA, TRANSCODER = Variant("sda-trans"), Variant("transcoder")
TABLES = {
    "ablation": [SDA, replace(SDA, without="syntax"), replace(SDA, without="domain"), TRANSCODER],
    "unseen": [replace(variant, corpus="unseen") for variant in (SDA, TRANSCODER)],
    "comments": [replace(TRANSCODER, corpus=corpus) for corpus in ("all", "comments")],
    "choices": [SDA, *(replace(SDA, choice=each) for each in CHOICES)],
}


@dataclass(frozen=True)
class Laboratory:
    scripts: Path
    code: Sequence[Path]
    output: Path
    steps: int
    limit: int | None

    def corpus(self, name: str) -> Corpus:
        folder = self.output / f"corpus-{name}"
        if not folder.exists():
            build_corpus(self.code, folder, replace(CORPORA[name], exclude=[self.scripts]), say)
        return Corpus(folder)

    def trained(self, variant: Variant) -> Path:
        run = self.output / f"{variant.name}-seed{variant.seed}-steps{self.steps}"
        if not (run / MODEL_FOLDER).exists():
            corpus, recipe = self.corpus(variant.corpus), variant.recipe(self.steps)
            with progress_bars() as bars:
                Trainer(recipe, corpus, run, None, make_accelerator(None)).train(bars, say)
        return run / MODEL_FOLDER

    def accuracy(self, variant: Variant, beam: int) -> dict[str, float]:
        """By direction: greedy, or with a beam the share where any of its candidates passes."""
        model = self.trained(variant)
        path = model.with_name(f"accuracy-beam{beam}-{self.limit or 'all'}.json")
        if not path.exists():
            benchmark, translator, found = Benchmark.load(self.scripts), Translator.load(model), {}
            with Sandbox() as sandbox:
                judge = Judge(sandbox)
                for direction in benchmark.directions():
                    pairs = benchmark.pairs(*direction, self.limit)
                    scores = score(pairs, translate_pairs(translator, pairs, beam), judge)
                    found["→".join(direction)] = scores.greedy if beam == 1 else scores.best_of_beam or 0.0
            write_atomically(path, json.dumps(found).encode())
        return dict(json.loads(path.read_bytes()))

    def plot(self) -> Path:
        from matplotlib.figure import Figure
        from sklearn.manifold import TSNE

        figure = Figure(figsize=(10, 5), layout="constrained")
        variants = {"With the discriminator": SDA, "Without": replace(SDA, without="domain")}
        for axes, (title, variant) in zip(figure.subplots(1, 2), variants.items(), strict=True):
            means, languages = self._encoded(variant)
            points = TSNE(perplexity=min(30, len(means) - 1), random_state=0).fit_transform(means)
            for language, name in enumerate(NAMES):
                axes.scatter(*points[languages == language].T, s=9, label=name)
            axes.set(title=title, xticks=[], yticks=[])
            axes.legend()
        figure.savefig(path := self.output / "tsne.png")
        return path

    @torch.inference_mode()
    def _encoded(self, variant: Variant) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the encoder's output for held-out functions, and their languages."""
        (model, vocabulary), means, languages = load_model(self.trained(variant)), [], []
        for language, name in enumerate(NAMES):
            sequences = self.corpus(variant.corpus).sequences(name, "validation")
            for at in np.flatnonzero(sequences.lengths() < model.config.max_length)[:PLOTTED]:
                sources = make_sources(vocabulary, [sequences[at]], np.array([language]), with_graph=True)
                means.append(encode(model, sources).states[0].mean(0).numpy())
                languages.append(language)
        return np.array(means), np.array(languages)


def table(rows: dict[str, dict[str, float]]) -> str:
    directions = list(next(iter(rows.values())))
    lines = [["%", *directions, "Average"], ["---"] * (len(directions) + 2)]
    lines += [
        [name, *(f"{x:.1f}" for x in (*row.values(), fmean(row.values())))] for name, row in rows.items()
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=[*TABLES, "beam", "tsne"])
    parser.add_argument("scripts", type=Path, help="test scripts; nothing near them is trained on")
    parser.add_argument("code", type=Path, nargs="+", help="as for `transglot corpus`")
    parser.add_argument("-o", "--output", type=Path, required=True, help="one folder for each set of CODE")
    parser.add_argument("--steps", type=int, default=3200, help="of 2,700 tokens of real code each")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--beams", type=int, nargs="+", default=[1, 5, 10, 25])
    parser.add_argument("--limit", type=int, help="problems a direction; default: all")
    given = parser.parse_args()
    laboratory = Laboratory(given.scripts, given.code, given.output, given.steps, given.limit)
    if given.experiment == "tsne":
        print(f"wrote {laboratory.plot()}")
        return
    if given.experiment == "beam":
        rows = {f"best of {beam}": laboratory.accuracy(SDA, beam) for beam in given.beams}
    else:
        rows = {
            f"{variant.name}, seed {seed}": laboratory.accuracy(replace(variant, seed=seed), 1)
            for variant in TABLES[given.experiment]
            for seed in range(1, given.seeds + 1)
        }
    write_atomically(given.output / f"{given.experiment}.md", table(rows).encode())
    print(table(rows), end="")


if __name__ == "__main__":
    main()
