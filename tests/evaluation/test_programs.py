"""Scoring whole programs."""

import gzip
import json

import pytest

from transglot.diagnostics import SourceError
from transglot.evaluation.programs import SampleProgram, load_programs, sample

TESTS = [{"stdin": "2\n", "stdout": "4\n"}, {"stdin": "-3\n", "stdout": " -6"}]
READ = "new java.util.Scanner(System.in).nextInt()"
JAVA = "package a.b; public class Helper {{}} class Run {{ public static void main(String[] x) {{ {} }} }}"
OUTPUTS = {
    "pass": JAVA.format(f"System.out.println(2 * {READ});"),
    "wrong output": JAVA.format(f"System.out.println(2 * Math.abs({READ}));"),
    "crash": JAVA.format("System.out.println(x[0]);"),
    "timeout": JAVA.format("while (true) {}"),
    "compile error": JAVA.format("nonsense"),
    "refused": None,
}


def ids(kept_aside):
    names = (f"judge_{number}-1" for number in range(100))
    return [name for name in names if SampleProgram(name, "", ()).is_kept_aside == kept_aside]


def test_each_stage_is_told_and_those_kept_aside_are_only_counted(tmp_path, transglot_cli):
    names = dict(zip(ids(False), OUTPUTS, strict=False)) | {ids(True)[0]: "crash"}
    lines = [json.dumps({"id": name, "code": "print(2 * int(input()))", "tests": TESTS}) for name in names]
    (tmp_path / "python.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    (outputs := tmp_path / "out" / "python-java").mkdir(parents=True)
    for name, stage in names.items():
        if OUTPUTS[stage]:
            (outputs / f"{name}.java").write_text(OUTPUTS[stage])
    report = tmp_path / "report.json"
    done = transglot_cli(
        "eval", tmp_path, "--outputs", outputs.parent, "--time-limit", 0.6, "--report", report
    )
    assert done.returncode == 0, done.stderr
    (scores,) = json.loads(report.read_text())["directions"]
    assert (scores["programs"], scores["passed"], scores["stages"]["crash"]) == (7, 1, 2)
    failures = {each["stage"]: each for each in scores["failures"]}
    assert {each["id"]: stage for stage, each in failures.items()} == dict(list(names.items())[1:-1])
    assert failures["wrong output"]["detail"] == "test 2: word 1 should be '-6', but is '6'"


def test_solutions_of_one_problem_share_their_split():
    programs = [SampleProgram(f"judge_{n}-{solution}", "", ()) for n in range(30) for solution in (1, 2)]
    aside, rest = ({p.id[:-2] for p in sample(programs, split, None)} for split in ("kept-aside", "rest"))
    assert aside and rest and not aside & rest and len(aside | rest) == 30


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "cpp.jsonl").write_text('\n{"id": "a-1", "code": ""}\n')
    with pytest.raises(SourceError, match=r"cpp\.jsonl:2: .*tests"):
        load_programs(tmp_path)
