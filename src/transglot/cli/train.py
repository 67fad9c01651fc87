"""`transglot train`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from transglot.cli.console import needing_train_extra, progress_bars, say


class Precision(StrEnum):
    no = "no"
    bf16 = "bf16"
    fp16 = "fp16"


def command(
    corpus: Annotated[Path, Argument(help="A folder written by `transglot corpus`.")],
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. A run found there is resumed.")],
    recipe: Annotated[
        str, Option(help="small, tiny, tune, sda-trans, transcoder, or a TOML file.")
    ] = "small",
    settings: Annotated[
        list[str] | None, Option("--set", help="Change a setting: stages.0.steps=500")
    ] = None,
    init: Annotated[Path | None, Option(help="Start from this model folder, or from 'shipped'.")] = None,
    benchmark: Annotated[Path | None, Option(help="Also validate by BLEU on these test scripts.")] = None,
    precision: Annotated[Precision | None, Option(help="Mixed precision. Default: Accelerate's.")] = None,
) -> None:
    """Train a model. For several processes or machines, start it with `accelerate launch -m transglot`."""
    with needing_train_extra("train"):
        from transglot.evaluation.benchmark import Benchmark
        from transglot.training.trainer import MODEL_FOLDER, Trainer, make_accelerator
    from transglot.neural.config import model_folder
    from transglot.training.corpus.store import Corpus
    from transglot.training.recipe import load_recipe

    chosen, data = load_recipe(recipe, settings or ()), Corpus(corpus)
    accelerator = make_accelerator(precision and precision.value)
    trainer = Trainer(chosen, data, output, init and model_folder(init), accelerator)
    tell = accelerator.on_main_process(say)
    devices = f"{accelerator.num_processes} x {accelerator.device.type}"
    size = sum(weight.numel() for weight in trainer.model.parameters())
    tell(f"{size:,} parameters, {devices}, from step {trainer.step}")
    with progress_bars(accelerator.is_main_process) as bars:
        trainer.train(bars, say, Benchmark.load(benchmark) if benchmark else None)
    tell(f"wrote {output / MODEL_FOLDER}")
    accelerator.end_training()
