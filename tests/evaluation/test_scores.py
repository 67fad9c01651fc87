import json
import math
import shutil

import pytest
import typer
from typer.testing import CliRunner

from transglot.cli import eval as eval_cli
from transglot.diagnostics import SourceError, UsageError
from transglot.evaluation.benchmark import Benchmark
from transglot.evaluation.metrics import text_scores
from transglot.evaluation.scoring import score
from transglot.evaluation.translations import translate_pairs

RIGHT, WRONG = "def f_gold(a, n):\n    return sum(a[:n])", "def f_gold(a, n):\n    return 0"


def run_eval(*arguments):
    app = typer.Typer()
    app.command()(eval_cli.command)
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def test_an_archive_reads_as_its_folder(script_set, scripts_folder, tmp_path):
    shutil.make_archive(tmp_path / "set", "gztar", scripts_folder.parent, scripts_folder.name)
    assert Benchmark.load(tmp_path / "set.tar.gz") == script_set


def test_parallel_functions_are_bare_and_aligned(script_set):
    sources, references = script_set.parallel_functions("java", "python")
    assert len(sources) == 2
    assert sources[references.index(RIGHT)].startswith("static int f_gold(")
    assert script_set.parallel_functions("java", "python", limit=1) == (sources[:1], references[:1])


def test_bad_sets_are_refused_by_name(tmp_path):
    with pytest.raises(UsageError, match="holds no scripts"):
        Benchmark.load(tmp_path)
    (tmp_path / "java").mkdir()
    (tmp_path / "java/A.java").write_text("class A {}")
    with pytest.raises(SourceError, match=r"A\.java: .*TOFILL"):
        Benchmark.load(tmp_path)
    with pytest.raises(SourceError, match="tar archive"):
        Benchmark.load(tmp_path / "java/A.java")


def test_bleu_of_a_case_worked_out_separately():
    # Of 9 tokens the seventh differs, which spoils 1, 2, 3 and 3 of the n-grams.
    scores = text_scores(["int f() { return 1; }"], ["int f() { return 2; }"], "cpp")
    assert scores.bleu == pytest.approx(100 * math.prod([8 / 9, 6 / 8, 4 / 7, 3 / 6]) ** 0.25)
    assert scores.exact_match == 0


def test_exact_match_ignores_layout_comments_and_the_functions_name():
    hypotheses = ["import os\ndef total( a,n ):\n\treturn sum(a[ :n])  # all", ""]
    assert text_scores(hypotheses, [RIGHT, RIGHT], "python").exact_match == 50


def test_greedy_top_and_best_are_told_apart(script_set, judge):
    class Model:
        def translate(self, functions, source, target, beam=1):
            return [[] if "void" in function else [WRONG, RIGHT][:beam] for function in functions]

    pairs = script_set.pairs("cpp", "python")
    scores = score(pairs, translate_pairs(Model(), pairs, beam=2), judge)
    assert (scores.greedy, scores.top_of_beam, scores.best_of_beam) == (0, 0, 50)
    assert {outcome: n for outcome, n in scores.outcomes.items() if n} == {
        "wrong output": 1,
        "no candidate": 1,
    }
    assert scores.left_out == ["BROKEN"]


def test_the_command_scores_another_tools_outputs(scripts_folder, tmp_path):
    folder = tmp_path / "java-python"
    folder.mkdir()
    for name, code in {"SUM.py": RIGHT, "SUM.2.py": WRONG, "SUM.10.py": RIGHT, "NEGATE.py": "\0"}.items():
        (folder / name).write_text(code)
    result = run_eval(scripts_folder, "--outputs", tmp_path, "--no-check", "--report", tmp_path / "r.json")
    assert "java-python" in result.stdout
    assert "counted as missing" in result.stderr
    report = json.loads((tmp_path / "r.json").read_text())
    assert [report["average"][name] for name in ("greedy", "top_of_beam", "best_of_beam")] == [50, 0, 50]
    outcomes = {p["problem"]: p["greedy"]["outcome"] for p in report["directions"][0]["problems"]}
    assert outcomes == {"SUM": "pass", "NEGATE": "no candidate"}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-d", "java-rust"], "choose among"),
        (["-d", "java-cpp"], "no folder named"),
        (["--beam", "2"], "neither"),
    ],
)
def test_wrong_calls_are_explained(scripts_folder, tmp_path, options, complaint):
    with pytest.raises(UsageError, match=complaint):
        run_eval(scripts_folder, "--outputs", tmp_path, *options)
