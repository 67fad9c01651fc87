import json
import os
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy
from rich.progress import Progress

from transglot.diagnostics import SourceError, UsageError
from transglot.neural.config import SHIPPED_MODEL, read_manifest
from transglot.neural.translator import Translator
from transglot.neural.words import Reading
from transglot.training.corpus.build import CorpusSettings, build_corpus
from transglot.training.corpus.store import Corpus
from transglot.training.recipe import load_recipe
from transglot.training.trainer import Trainer, make_accelerator

ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}


def logged(run, kind="train"):
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [
        {name: value for name, value in line[kind].items() if name != "seconds"}
        for line in lines
        if kind in line
    ]


def weights(folder):
    return safetensors.numpy.load_file(folder / "weights.safetensors")


def train(corpus, run, recipe="tiny", settings=(), init=None):
    trainer = Trainer(load_recipe(recipe, settings), corpus, run, init, make_accelerator(None))
    trainer.train(Progress(disable=True), lambda line: None)


def test_tiny_goes_through_every_stage(tiny_run):
    steps = logged(tiny_run)
    always = {"loss", "tokens", "learning_rate", "gradient_norm", "denoising"}
    assert [set(steps[at]) - always for at in (0, 4, 9)] == [
        {"masked_lm"},
        {"distance", "depth", "domain"},
        {"distance", "depth", "domain", "back_translation"},
    ]
    assert steps[-1]["denoising"] < steps[0]["denoising"]
    assert any(name.startswith("back_translation/") for name in logged(tiny_run, "validation")[-1])
    assert list((tiny_run / "tensorboard").glob("events*"))
    assert {path.suffix for path in tiny_run.glob("[mc]*/*")} == {".json", ".safetensors"}
    assert len(Translator.load(tiny_run / "model").translate(["int f() { return 1; }"], "cpp", "java")) == 1


def test_the_loss_is_weighted_by_alpha_and_beta(tiny_run):
    step = logged(tiny_run)[7]  # three steps into their decay over six
    expected = step["denoising"] + 0.003 * (step["distance"] + step["depth"]) + 0.03 * step["domain"]
    assert step["loss"] == pytest.approx(expected)


def test_a_killed_run_resumes_to_the_same_losses(corpus_folder, tmp_path, transglot_cli):
    def arguments(run):
        settings = ["--set", "model.dropout=0.1", "--set", "stages.2.steps=16"]
        return ["train", str(corpus_folder), "-o", str(tmp_path / run), "--recipe", "tiny", *settings]

    assert transglot_cli(*arguments("whole")).returncode == 0
    with subprocess.Popen(
        [sys.executable, "-m", "transglot", *arguments("killed")], env=ONE_THREAD
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("killed/checkpoint-*1[0-9]")):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "killed" / "model").exists()
    resumed = transglot_cli(*arguments("killed"))
    assert "from step 1" in resumed.stderr
    assert logged(tmp_path / "killed") == logged(tmp_path / "whole")
    assert read_manifest(tmp_path / "killed/model") == read_manifest(tmp_path / "whole/model")


def test_two_processes_agree_with_one(corpus_folder, tiny_run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "WORLD_SIZE": "2",
    }
    command = [sys.executable, "-m", "transglot", "train", corpus_folder, "-o", tmp_path, "--recipe", "tiny"]
    processes = [
        subprocess.Popen(
            command, env={**ONE_THREAD, **group, "RANK": rank, "LOCAL_RANK": rank}, stderr=subprocess.PIPE
        )
        for rank in "01"
    ]
    try:
        said = [process.communicate(timeout=600)[1].decode() for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], said
    assert "2 x cpu" in said[0]
    for together, alone in zip(logged(tmp_path), logged(tiny_run), strict=True):
        assert together == pytest.approx(alone, rel=2e-3)


def test_mixed_precision_stays_close(corpus_folder, tiny_run, tmp_path, transglot_cli):
    done = transglot_cli("train", corpus_folder, "-o", tmp_path, "--recipe", "tiny", "--precision", "bf16")
    assert done.returncode == 0, done.stderr
    halved, full = ([step["loss"] for step in logged(run)[:8]] for run in (tmp_path, tiny_run))
    assert halved != full
    assert halved == pytest.approx(full, rel=0.05)


@pytest.mark.parametrize(("off", "left"), [("syntax", {"domain"}), ("domain", {"distance", "depth"})])
def test_syntax_and_domain_switch_off_separately(corpus, tmp_path, off, left):
    train(corpus, tmp_path, settings=[f"{off}.enabled=false"])
    assert set(logged(tmp_path)[-1]) & {"distance", "depth", "domain"} == left
    assert any(name.startswith("graph") for name in weights(tmp_path / "model")) == (off != "syntax")


@pytest.mark.parametrize(("name", "stages"), [("transcoder", 2), ("sda-trans", 3)])
def test_the_papers_recipes_run_on_plain_bpe_when_shrunk(records, tmp_path, name, stages):
    plain = CorpusSettings(Reading(placeholders=False, normalise=False, comments=True), pieces=400)
    build_corpus([records], tmp_path / "corpus", plain, pytest.fail)
    sizes = ["model.width=16", "model.head_size=2", "model.feedforward=16", "model.max_length=64"]
    sizes += [
        f"stages.{n}.{setting}"
        for n in range(stages)
        for setting in ("steps=2", "batch_tokens=99", "max_tokens=60")
    ]
    train(Corpus(tmp_path / "corpus"), tmp_path / "run", name, sizes)
    assert "back_translation" in {loss for step in logged(tmp_path / "run") for loss in step}
    assert len(Translator.load(tmp_path / "run/model").translate(["def f(): pass"], "python", "cpp")) == 1


def test_init_continues_from_the_shipped_model(records, corpus, tmp_path):
    with pytest.raises(UsageError, match="--like"):
        train(corpus, tmp_path / "run", "tune", init=SHIPPED_MODEL)
    build_corpus([records], tmp_path / "corpus", CorpusSettings(like=SHIPPED_MODEL), pytest.fail)
    short = ["stages.0.steps=2", "stages.0.batch_tokens=100"]
    train(Corpus(tmp_path / "corpus"), tmp_path / "run", "tune", short, SHIPPED_MODEL)
    assert logged(tmp_path / "run")[0]["loss"] < 1.5  # about 7 from nothing
    before, after = (weights(folder)["tokens.weight"] for folder in (SHIPPED_MODEL, tmp_path / "run/model"))
    assert 0 < np.abs(after - before).max() < 0.01


def test_a_run_refuses_another_past_and_accepts_another_future(corpus, tiny_run, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    with pytest.raises(UsageError, match="other settings of seed, stage augmentation"):
        train(corpus, run, settings=["seed=2", "stages.1.steps=9"])
    recipe = tmp_path / "longer.toml"
    built_in = SHIPPED_MODEL.parents[1] / "training/recipes/tiny.toml"
    more = '[[stages]]\nname="more"\nobjectives=["denoising"]\nsteps=1\nlearning_rate=0.1\nmax_tokens=60\n'
    recipe.write_text(built_in.read_text() + more)
    train(corpus, run, str(recipe))
    assert logged(run)[:-1] == logged(tiny_run)


def test_a_damaged_checkpoint_is_named(corpus, tiny_run, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    next(run.glob("checkpoint-*/optimiser.safetensors")).write_bytes(b"cut")
    with pytest.raises(SourceError, match=r"optimiser\.safetensors: is damaged"):
        train(corpus, run)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.widht=3", r"unknown field `widht`"),
        ("stages.0.steps=0", r"stages\[0\]\.steps"),
        ('stages.1.languages=["go"]', "unknown language 'go'"),
        ("model.graph.biased_layers=[7]", "biased_layers"),
        ("stages.9.steps=1", "--set stages.9"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises((SourceError, UsageError), match=message):
        load_recipe("tiny", [setting])


def test_the_shipped_model_has_the_small_recipes_shape():
    assert read_manifest(SHIPPED_MODEL).model == load_recipe("small").model
