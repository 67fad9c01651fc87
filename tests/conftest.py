"""A small corpus made from templates, and a tiny model trained on it, shared by all tests."""

import itertools
import json
import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

BODIES = {
    "python": [
        "def {name}({a}, {b}):\n    return {a} {op} {b} {op2} {k}\n",
        "def {name}({a}, {b}):\n    if {a} < {k}:\n        return {b} {op2} {a}\n    return {a} {op} {b}\n",
        "def {name}({a}, {b}):\n    for i in range({k}):\n        {a} {op}= {b}[i {op2} 1]\n    return {a}\n",
    ],
    "java": [
        "int {name}(int {a}, int {b}) {{ return {a} {op} {b} {op2} {k}; }}",
        "int {name}(int {a}, int {b}) {{ if ({a} < {k}) return {b} {op2} {a}; return {a} {op} {b}; }}",
        "int {name}(int {a}, int[] {b}) {{ for (int i = 0; i < {k}; i++) {a} {op}= {b}[i {op2} 1]; }}",
    ],
    "cpp": [
        "long {name}(long {a}, long {b}) {{ return {a} {op} {b} {op2} {k}; }}",
        "int {name}(int {a}, int {b}) {{ if ({a} < {k}) return {b} {op2} {a}; return abs({a} {op} {b}); }}",
        "void {name}(int {a}, int {b}[]) {{ for (int i = 0; i < {k}; i++) cout << {a} {op} {b}[i{op2}1]; }}",
    ],
}


def run_cli(*arguments, stdin=None, launcher=(sys.executable, "-m", "transglot")):
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    command = [*launcher, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, check=False)


@pytest.fixture(scope="session")
def transglot_cli():
    return run_cli


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    for language, bodies in BODIES.items():
        combinations = itertools.product(bodies, "+-*%", "+-*", [("a", "b"), ("x", "y"), ("n", "m")], [2, 9])
        codes = [
            body.format(
                name=f"step{n}", a=a, b=b if n % 3 else f"rare{n}", op=op, op2=op2, k=k if n % 5 else 100 + n
            )
            for n, (body, op, op2, (a, b), k) in enumerate(combinations)
        ]
        (folder / f"{language}.jsonl").write_text(
            "".join(json.dumps({"code": code}) + "\n" for code in codes)
        )
    return folder


@pytest.fixture(scope="session")
def corpus_folder(records, tmp_path_factory):
    from transglot.training.corpus.build import CorpusSettings, build_corpus

    folder = tmp_path_factory.mktemp("corpus") / "corpus"
    build_corpus([records], folder, CorpusSettings(common_names=8, keep_aside=False), pytest.fail)
    return folder


@pytest.fixture(scope="session")
def corpus(corpus_folder):
    from transglot.training.corpus.store import Corpus

    return Corpus(corpus_folder)


@pytest.fixture(scope="session")
def tiny_run(corpus_folder, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "tiny"
    done = run_cli("train", corpus_folder, "-o", run, "--recipe", "tiny")
    assert done.returncode == 0, done.stderr
    return run


@pytest.fixture(params=["rotary", "learned"])
def random_model(request, corpus):
    """Every part switched on, and no weight left at zero, so that each has an effect."""
    import msgspec
    import torch

    from transglot.training.network.transformer import Transformer
    from transglot.training.recipe import load_recipe

    config = msgspec.structs.replace(load_recipe("tiny").model, positions=request.param)
    torch.manual_seed(0)
    model = Transformer(config, corpus.vocabulary.size, 3).eval()
    for weight in model.parameters():
        if weight.dim() == 2:
            torch.nn.init.normal_(weight, std=0.3)
    return model
