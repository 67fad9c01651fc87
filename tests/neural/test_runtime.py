import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from transglot.diagnostics import SourceError
from transglot.neural.config import SHIPPED_MODEL, ModelConfig
from transglot.neural.drafting import search_by_drafts
from transglot.neural.runtime import OnnxNetwork
from transglot.neural.search import Request, Search
from transglot.neural.translator import Translator
from transglot.neural.vocabulary import Vocabulary
from transglot.training.export import load_model, write_model
from transglot.training.network.generation import TorchNetwork
from transglot.training.network.transformer import Transformer

FUNCTIONS = [
    "def double(value):\n    return value * 2",
    "def largest(arr, n):\n    best = arr[0]\n    for i in range(1, n):\n"
    "        best = max(best, arr[i])\n    return best",
    "def zeros(s):\n    count = 0\n    for c in s:\n"
    "        if c == '0':\n            count += 1\n    return count",
]


@pytest.mark.parametrize("beam", [1, 3])
def test_onnx_gives_pytorchs_tokens_and_scores(random_model, corpus, tmp_path, beam):
    write_model(tmp_path, random_model, corpus.vocabulary)
    sequences = corpus.sequences("java", "functions")
    requests = [Request(sequences[at], 1, at % 2 * 2) for at in (0, 81, 170)]
    by_torch, by_onnx = (
        [h for found in Search(network, corpus.vocabulary, beam)(requests) for h in found]
        for network in (TorchNetwork(random_model), OnnxNetwork(tmp_path))
    )
    assert [h.ids.tolist() for h in by_onnx] == [h.ids.tolist() for h in by_torch]
    np.testing.assert_allclose([h.score for h in by_onnx], [h.score for h in by_torch], atol=1e-3)


def test_a_model_with_only_the_baselines_parts_runs_alike_on_both(corpus, tmp_path):
    config = ModelConfig(24, heads=2, head_size=8, feedforward=16, decoder_layers=2, max_length=64)
    torch.manual_seed(0)
    model = Transformer(config, corpus.vocabulary.size, 3).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    write_model(tmp_path, model, corpus.vocabulary)
    request = Request(corpus.sequences("java", "functions")[0][:20], 1, 0)
    by_torch, by_onnx = (
        Search(network, corpus.vocabulary, 2)([request])[0]
        for network in (TorchNetwork(model), OnnxNetwork(tmp_path))
    )
    assert [h.score for h in by_onnx] == pytest.approx([h.score for h in by_torch], abs=1e-4)


def test_drafting_changes_nothing_in_an_answer_that_runs_to_its_limit(random_model, corpus, tmp_path):
    write_model(tmp_path, random_model, corpus.vocabulary)
    network, request = OnnxNetwork(tmp_path), Request(corpus.sequences("java", "functions")[0], 1, 0)
    [[plain]] = Search(network, corpus.vocabulary)([request])
    drafted = search_by_drafts(network, corpus.vocabulary, request)
    assert (drafted.ids.tolist(), drafted.finished) == (plain.ids.tolist(), False)
    assert drafted.score == pytest.approx(plain.score, abs=1e-3)


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_drafting_writes_the_same_in_far_fewer_passes(target):
    network, passes = OnnxNetwork(SHIPPED_MODEL), []
    translator, decoder = Translator(network, Vocabulary.load(SHIPPED_MODEL)), network.decoder
    network.decoder = lambda inputs: passes.append(inputs) or decoder(inputs)
    drafted = translator.translate(FUNCTIONS[2:], "python", target)
    few = len(passes)
    assert translator.translate(FUNCTIONS[2:] * 4, "python", target) == drafted * 4
    assert few < 0.7 * (len(passes) - few)


@pytest.mark.parametrize("beam", [1, 4])
def test_the_shipped_model_translates_alike_on_both(beam):
    model, vocabulary = load_model(SHIPPED_MODEL)
    by_torch = Translator(TorchNetwork(model), vocabulary).translate(FUNCTIONS, "python", "cpp", beam)
    assert Translator.load().translate(FUNCTIONS, "python", "cpp", beam) == by_torch
    assert all(by_torch)


def test_a_batch_gives_what_its_functions_give_alone():
    translator = Translator.load()
    alone = [translator.translate([code], "python", "java", 2)[0] for code in FUNCTIONS]
    assert translator.translate(FUNCTIONS, "python", "java", 2) == alone


@pytest.mark.parametrize("name", ["weights.safetensors", "vocabulary.json", "config.json"])
def test_a_damaged_file_is_named(tmp_path, name):
    folder = shutil.copytree(SHIPPED_MODEL, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(SourceError, match=f"{name}: is damaged"):
        Translator.load(folder)


def test_the_runtime_loads_without_telemetry_and_leaves_the_smallest_floats_alone():
    code = """
import os, sys
def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(note)
from transglot.neural.translator import Translator
Translator.load().translate(["def f(a): return a"], "python", "java")
print(float("5e-324") * 2)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "1e-323\n"


def test_a_newer_format_is_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(SourceError, match="has format 99"):
        Translator.load(tmp_path)


def test_the_shipped_model_is_within_its_size():
    assert sum(path.stat().st_size for path in SHIPPED_MODEL.iterdir()) < 20_000_000
