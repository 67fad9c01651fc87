"""The training loop. All randomness is seeded by the step, so a resumed run repeats the unbroken one."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path

import filelock
import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from rich.progress import Progress as Bars

from transglot.diagnostics import TransglotError, UsageError
from transglot.evaluation.benchmark import Benchmark
from transglot.files import staged_folder
from transglot.neural.config import CONFIG_FILE, VOCABULARY_FILE, digest_of
from transglot.neural.search import Search
from transglot.neural.translator import Translator
from transglot.training import checkpoints, start
from transglot.training.corpus.store import INDEX_FILE, Corpus
from transglot.training.examples import ExampleMaker, Examples
from transglot.training.export import write_model
from transglot.training.monitor import Monitor
from transglot.training.network.generation import TorchNetwork
from transglot.training.noise import Corrupter
from transglot.training.objectives import Objectives
from transglot.training.optimiser import make_optimiser
from transglot.training.pairs.supply import PairSupply
from transglot.training.recipe import Recipe, Stage
from transglot.training.schedule import tasks
from transglot.training.validation import benchmark_bleu, validate

MODEL_FOLDER = "model"


def make_accelerator(precision: str | None) -> Accelerator:
    # Each objective leaves some weights unused, such as the decoder's under the masked language model.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    return Accelerator(
        mixed_precision=precision, cpu=not torch.accelerator.is_available(), kwargs_handlers=[unused]
    )


class Trainer:
    def __init__(
        self, recipe: Recipe, corpus: Corpus, run: Path, init: Path | None, accelerator: Accelerator
    ) -> None:
        """Continues from the run's checkpoint if it has one, else from `init`, else from nothing."""
        self.recipe = recipe = start.continuing(recipe, init) if init else recipe
        self.corpus, self.run, self.accelerator = corpus, run, accelerator
        self.corpus_digest = "".join(
            digest_of(corpus.folder / name) for name in (INDEX_FILE, VOCABULARY_FILE)
        )
        for stage in recipe.stages:  # a stage without data should fail now, not hours from now
            next(tasks(corpus, stage, (0,), {}))
        checkpoint = checkpoints.latest_checkpoint(run)
        if not checkpoint and (run / MODEL_FOLDER).exists():
            raise UsageError(f"{run}: holds a model but no checkpoint to continue; choose another folder")
        model, self.vocabulary = start.first_model(recipe, corpus, checkpoint or init)
        self.model, self.supply = model.to(accelerator.device), PairSupply(recipe, corpus, run, accelerator)
        optimiser = make_optimiser(self.model, recipe.optimiser)
        self.step = 0
        if checkpoint:
            progress = checkpoints.restore(checkpoint, optimiser, recipe, self.corpus_digest)
            self.step = progress.step
            if accelerator.scaler and progress.scaler:
                accelerator.scaler.load_state_dict(progress.scaler)
        self.objectives = Objectives(self.model, corpus.vocabulary)
        self.distributed, self.optimiser = accelerator.prepare(self.objectives, optimiser)
        self.monitor: Monitor | None = None

    def train(self, bars: Bars, say: Callable[[str], None], benchmark: Benchmark | None = None) -> None:
        start.tune_process()
        with ExitStack() as stack:
            if self.accelerator.is_main_process:
                stack.enter_context(_exclusive(self.run))
                total = sum(stage.steps for stage in self.recipe.stages)
                self.monitor = stack.enter_context(closing(Monitor(self.run, self.step, total, bars, say)))
            for stage in self.recipe.stages:
                if stage.pairs and (obstacle := self.supply.obstacle(stage)):
                    say(f"stage {stage.name} will back-translate for want of pairs: {obstacle}")
            first_step = 0
            for number, stage in enumerate(self.recipe.stages):
                if self.step < first_step + stage.steps:
                    self._get_pairs(self.recipe.stages[: number + 1], bars, say)
                    self._train_stage(number, stage, first_step, benchmark)
                first_step += stage.steps
            if self.accelerator.is_main_process:
                with staged_folder(self.run / MODEL_FOLDER) as folder:
                    write_model(folder, self.model, self.vocabulary)
        self.accelerator.wait_for_everyone()

    def _get_pairs(self, stages: Sequence[Stage], bars: Bars, say: Callable[[str], None]) -> None:
        with self._evaluating():
            translator = Translator(TorchNetwork(self.model), self.vocabulary)
            self.supply.serve(stages, translator, bars, self.accelerator.on_main_process(say))
        if self.supply.pairs.training and "translation" in stages[-1].objectives:
            self.vocabulary = self.vocabulary.extended(self.supply.pairs.counts(), annotates=True)

    def _train_stage(self, number: int, stage: Stage, first_step: int, benchmark: Benchmark | None) -> None:
        recipe, accelerator, vocabulary = self.recipe, self.accelerator, self.vocabulary
        if stage.copy_encoder and self.step == first_step:
            self.model.copy_encoder_to_decoder()
        with_graph = stage.syntax and recipe.syntax.enabled
        search = Search(
            TorchNetwork(self.model),
            vocabulary,
            batch_tokens=recipe.generation_tokens,
            with_graph=with_graph,
            temperature=stage.temperature,
        )
        alone = ExampleMaker(Corrupter(self.corpus.vocabulary, recipe.noise), search, stage)
        maker = replace(alone, process=accelerator.process_index, processes=accelerator.num_processes)
        size, last_step = stage.batches_per_step, first_step + stage.steps
        schedule = tasks(self.corpus, stage, (recipe.seed, number), self.supply.pairs.training)
        upcoming = islice(schedule, (self.step - first_step) * size, None)
        while (before := self.step) < last_step:
            steps, began = min(recipe.round_steps, last_step - self.step), time.perf_counter()
            with self._evaluating():
                examples = maker(list(islice(upcoming, steps * size)))
            making = (time.perf_counter() - began) / steps
            for at in range(0, len(examples), size):
                self._train_step(examples[at : at + size], stage, first_step, making)

            def is_due(every: int, before: int = before) -> bool:
                return self.step == last_step or before // every < self.step // every

            if self.monitor and is_due(recipe.validate_every):
                with self._evaluating():
                    scores = validate(self.objectives, alone, self.corpus, stage, self.supply.pairs)
                    scores |= benchmark_bleu(search, benchmark) if benchmark else {}
                self.monitor.validated(self.step, stage.name, scores)
            if self.accelerator.is_main_process and is_due(recipe.checkpoint_every):
                scaler = accelerator.scaler.state_dict() if accelerator.scaler else {}
                progress = checkpoints.Progress(
                    checkpoints.FORMAT_VERSION, recipe, self.corpus_digest, self.step, scaler
                )
                checkpoints.save_checkpoint(self.run, progress, self.model, self.vocabulary, self.optimiser)

    def _train_step(
        self, batches: Sequence[Examples], stage: Stage, first_step: int, making_seconds: float
    ) -> None:
        accelerator, began = self.accelerator, time.perf_counter()
        seed = np.random.SeedSequence([self.recipe.seed, self.step, accelerator.process_index])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        weights = self._loss_weights(stage)
        values: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
        for examples in batches:
            with nullcontext() if examples is batches[-1] else accelerator.no_sync(self.distributed):
                losses = self.distributed(examples, "distance" in weights, "domain" in weights)
                losses["loss"] = sum(weights.get(name, 1.0) * loss for name, loss in losses.items())
                # Processes average their gradients, but each loss is already a part of the whole.
                accelerator.backward(losses["loss"] * accelerator.num_processes / len(batches))
            for name, loss in losses.items():
                values[name].append(loss.detach())
        norm = accelerator.clip_grad_norm_(self.model.parameters(), self.recipe.optimiser.clip)
        if not accelerator.scaler and not norm.isfinite():
            raise TransglotError(f"training diverged at step {self.step}; lower the stage's learning_rate")
        for group in self.optimiser.param_groups:
            group["lr"] = stage.learning_rate_at(self.step - first_step)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.step += 1
        means = {name: torch.stack(parts).mean() for name, parts in values.items()}
        means["tokens"] = norm.new_tensor(sum(examples.tokens() for examples in batches))
        totals = dict(
            zip(means, accelerator.reduce(torch.stack(list(means.values())), "sum").tolist(), strict=True)
        )
        if self.monitor:
            seconds = time.perf_counter() - began + making_seconds
            rates = {"learning_rate": self.optimiser.param_groups[0]["lr"], "gradient_norm": float(norm)}
            self.monitor.trained(self.step, stage.name, {**totals, **rates, "seconds": seconds})

    def _loss_weights(self, stage: Stage) -> dict[str, float]:
        """Alpha and beta, for those of the losses that are on."""
        weights = {}
        for part, losses in (("syntax", ("distance", "depth")), ("domain", ("domain",))):
            if getattr(stage, part) and (weight := getattr(self.recipe, part)).enabled:
                first = next(at for at, other in enumerate(self.recipe.stages) if getattr(other, part))
                since = self.step - sum(other.steps for other in self.recipe.stages[:first])
                weights.update(dict.fromkeys(losses, weight.at(since)))
        return weights

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        self.model.eval()
        with self.accelerator.autocast():
            yield
        self.model.train()


@contextmanager
def _exclusive(run: Path) -> Iterator[None]:
    run.mkdir(parents=True, exist_ok=True)
    if (run / CONFIG_FILE).exists():
        raise UsageError(
            f"{run}: is a model folder; pass it as --init, and choose another folder for the run"
        )
    try:
        lock = filelock.FileLock(run / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise UsageError(f"{run}: another training is writing there") from None
    with lock:
        yield
