"""A corpus, a checkpoint and a model that the first release wrote, with what it then made of them."""

import json
import tarfile
from pathlib import Path

import pytest
from rich.progress import Progress

from transglot.neural.runtime import OnnxNetwork
from transglot.neural.search import Request, Search
from transglot.neural.translator import Translator
from transglot.neural.vocabulary import Vocabulary
from transglot.training.corpus.store import Corpus
from transglot.training.recipe import load_recipe
from transglot.training.trainer import Trainer, make_accelerator


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("version1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def expected(stored, what):
    return json.loads((stored / "expected.json").read_text())[what]


def resume(stored, *settings):
    said, recipe = [], load_recipe(str(stored / "recipe.toml"), settings)
    trainer = Trainer(recipe, Corpus(stored / "corpus"), stored / "run", None, make_accelerator(None))
    assert trainer.step == 8
    trainer.train(Progress(disable=True), said.append)
    lines = map(json.loads, (stored / "run/metrics.jsonl").read_text().splitlines())
    return [line["train"]["loss"] for line in lines if "train" in line], said


def test_the_model_writes_what_it_did(stored):
    model, first = stored / "run/model", Corpus(stored / "corpus").sequences("python", "functions")[0]
    [[best]] = Search(OnnxNetwork(model), Vocabulary.load(model))([Request(first, 0, 1)])
    assert best.ids.tolist() == expected(stored, "first_python_function_in_java")
    assert len(Translator.load(model).translate(["def f(a): return a"], "python", "java")) == 1


def test_the_checkpoint_resumes_to_the_same_losses(stored):
    assert resume(stored)[0] == pytest.approx(expected(stored, "losses"), rel=1e-3)


def test_a_corpus_without_code_is_back_translated_instead_of_paired(stored):
    losses, said = resume(
        stored,
        'stages.2.objectives=["translation", "denoising"]',
        'stages.2.pairs={engine="rules", functions=9}',
    )
    assert "lacks the functions' code; build it again" in said[0]
    assert losses == pytest.approx(expected(stored, "losses"), rel=1e-3)
