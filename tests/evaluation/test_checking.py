import json

import pytest
from rich.console import Console

from transglot.evaluation.benchmark import Script
from transglot.evaluation.candidate import bare_function
from transglot.evaluation.report import as_json, tables
from transglot.evaluation.scoring import score
from transglot.evaluation.script_inputs import script_inputs
from transglot.evaluation.translations import Translations

JAVA = """void f() {
    List<String> param0 = Arrays.asList("a\\n", "");
    List<int[][]> param1 = new ArrayList<>();
    param1.add(new int[][]{new int[]{1, -2}}); param1.add(new int[][]{});
    List<Float> param2 = new ArrayList<>(); param2.add(-1.5F); param2.add(2F);
    filled_function_param2.add(9F);
}}"""
CPP = """int main() {
    vector<string> param0 {"a\\n", ""};
    vector<vector<vector<int>>> param1 {{{1,-2}}, {}};
    vector<float> param2 {-1.5F, 2.0};
}"""


@pytest.mark.parametrize(
    ("language", "head", "tail"),
    [
        ("python", "", "param = [('a\\n', [[1, -2]], -1.5), ('', [], 2.0)]"),
        ("java", "class A {", JAVA),
        ("cpp", "", CPP),
    ],
)
def test_inputs_are_read_from_a_scripts_literals(language, head, tail):
    assert script_inputs(Script("P", language, head, tail)) == [("a\n", [[1, -2]], -1.5), ("", [], 2.0)]


def test_computed_inputs_are_not_guessed_at():
    assert script_inputs(Script("P", "cpp", "", "int main() { vector<int> param0 {1, f()}; }")) == []


def test_a_whole_file_becomes_a_bare_function():
    code = "import java.util.*;\nclass A { static int max(int n) { return Math.max(n, max(n - 1)); } }"
    expected = "static int f_filled(int n) { return Math.max(n, f_filled(n - 1)); }"
    assert bare_function(code, "java").strip() == expected


def test_the_checker_chooses_blind_and_the_scripts_inputs_judge_it(script_set, judge):
    right = "def f_gold(a, n):\n    for i in range(n):\n        a[i] = -a[i]"
    idle = "def f_gold(a, n):\n    pass"
    # Wrong on one of the script's inputs and on no other, so only a checker that saw them could tell.
    sly = "def f_gold(a, n):\n    return 0 if (a, n) == ([5, -7], 2) else sum(a[:n])"
    made = {"NEGATE": Translations(idle, [idle, right]), "SUM": Translations(None, [sly])}
    pairs = [pair for pair in script_set.pairs("cpp", "python") if pair.source.problem in made]
    scores = score(pairs, [made[pair.source.problem] for pair in pairs], judge, check=True)
    check = scores.check
    assert (scores.top_of_beam, check.accuracy) == (0, 50)
    assert (check.greedy_as_source, check.chosen_as_source) == (0, 50)
    assert (check.verified, check.verified_wrong, check.verified_replayed) == (100, 1, 2)
    assert any("a = [5, -7]" in problem.chosen_replay.difference for problem in check.problems)
    assert json.loads(as_json([scores]))["average"]["check"]["verified_wrong"] == 1
    console = Console(record=True, width=120)
    console.print(tables([scores])[-1])
    assert "50.0 (1/2)" in console.export_text()
