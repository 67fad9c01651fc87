"""`translate` with the shipped model, on functions that it must get right."""

import json
import subprocess
import sys
from itertools import permutations

import pytest

import transglot
from transglot.api.comments import with_comments
from transglot.languages import NAMES, syntax_of
from transglot.languages.layout import layout_of

TOTAL = {
    "python": "def sum_to(n):\n    total = 0\n    for i in range(n):\n"
    "        total += i % 7\n    return total\n",
    "java": "static int sum_to(int n) {\n    int total = 0;\n    for (int i = 0; i < n; i++) {\n"
    "        total += i % 7;\n    }\n    return total;\n}\n",
}
TOTAL["cpp"] = TOTAL["java"].removeprefix("static ")
NEURAL = ["--engine", "neural", "--no-check"]


def translate(code, source, target, **options):
    code, report = transglot.translate(
        code, source, target, **{"engine": "neural", "check": False, **options}
    )
    return code, list(report.functions())


@pytest.mark.parametrize(("source", "target"), list(permutations(NAMES, 2)))
def test_all_six_directions_are_verified(source, target):
    code, [function] = translate(TOTAL[source], source, target, check=True)
    assert (function.name, function.status, function.engine) == ("sum_to", "verified", "neural")
    assert [found.name for found in syntax_of(target).functions(code)] == ["sum_to"]


def test_translating_loads_no_pytorch():
    script = (
        "import sys, transglot\n"
        f"transglot.translate({TOTAL['cpp']!r}, 'cpp', 'java', engine='neural', check=False)\n"
        "assert 'onnxruntime' in sys.modules and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_function_over_the_limit_is_reported_and_costs_no_other():
    long = "int big(int a) {\n" + "    a = a + 1;\n" * 200 + "    return a;\n}\n"
    code, [big, small] = translate(long + TOTAL["cpp"], "cpp", "python")
    assert (big.status, big.line, small.status) == ("untranslated", 1, "unchecked")
    assert "over the model's limit of 511" in big.reason
    assert code.count("a = a + 1;") == 200
    space = {}
    exec(code, space)
    assert space["sum_to"](10) == 24
    with pytest.raises(NotImplementedError):
        space["big"](1)


def test_reserved_and_hiding_names_get_an_underscore():
    code, _ = translate("static int pass(String s) { int len = s.length(); return len; }", "java", "python")
    space = {}
    exec(code, space)
    assert space["pass_"]("four") == 4


def test_an_overload_never_replaces_another_in_silence():
    code = "int twice(int a) { return a * 2; }\nint twice(int a, int b) { return a * b; }"
    translated, functions = translate(code, "cpp", "python")
    assert [function.status for function in functions] == ["unchecked", "untranslated"]
    assert len(syntax_of("python").functions(translated)) == 1


def test_comments_return_to_their_statements():
    source = (
        'def f(xs, n):\n    """Adds up."""\n    total = 0  # so far\n    # each one\n    for i in range(n):\n'
        "        total += xs[i]\n    # nothing like it\n    del q\n    return total\n"
    )
    written = "int f() { int total = 0; for (int i = 0; i < n; i++) { total += xs[i]; } return total; }"
    [function] = syntax_of("python").functions(source)
    above, code = with_comments(layout_of("python"), function, layout_of("cpp"), written)
    assert above == "// Adds up.\n// nothing like it"
    assert "// so far\nint total" in code
    assert "// each one\nfor" in code


@pytest.mark.parametrize("target", NAMES)
@pytest.mark.parametrize(
    "text", ["ends in \\", "\\u000a int x;", "*/ int x; /*", "a\rint x;", "coding: rot13"]
)
def test_a_comment_stays_a_comment(target, text):
    comment = layout_of(target).comment(text)
    assert all(line.startswith(("#", "//")) for line in comment.splitlines())
    hazard = {"python": "coding:", "java": " \\u", "cpp": "\\\n"}[target]
    assert hazard not in comment + "\n"


def test_stdin_goes_to_stdout_and_all_else_to_stderr(transglot_cli):
    done = transglot_cli("translate", "-", "--from", "cpp", "--to", "java", *NEURAL, stdin=TOTAL["cpp"])
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "public class Main {")
    assert done.stderr == "1 unchecked: checking was switched off\n"


def test_a_folder(tmp_path, transglot_cli):
    files = {
        "a/plain.cpp": TOTAL["cpp"].encode(),
        "saved on windows.cc": b"\xef\xbb\xbf"
        + TOTAL["cpp"].replace("    ", "\t").replace("\n", "\r\n").encode(),
        "latin.cpp": b"// caf\xe9\n",
        "twin.cpp": b"",
        "twin.h": b"",
    }
    for name, data in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(data)
    out, report = tmp_path / "out", tmp_path / "report.json"
    command = ["translate", tmp_path / "in", "--to", "python", "-o", out, "--no-cache", *NEURAL]
    done = transglot_cli(*command, "--report", report)
    assert done.returncode == 1
    assert "latin.cpp:1: not UTF-8" in done.stderr
    assert "twin.cpp and twin.h would both become" in done.stderr
    assert (out / "a/plain.py").read_text() == (out / "saved on windows.py").read_text()
    first = json.loads(report.read_text())["files"][0]
    assert first["output"] == str(out / "a/plain.py")
    assert (
        first["functions"][0].items()
        >= {"name": "sum_to", "signature": "int sum_to(int n)", "line": 1}.items()
    )

    (out / "a/plain.py").write_text("mine")
    assert transglot_cli(*command).returncode == 2
    assert (out / "a/plain.py").read_text() == "mine"
    assert transglot_cli(*command, "--force", "--only", "a/*").returncode == 0
    assert "def sum_to" in (out / "a/plain.py").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "--to", "java"], "needs --from"),
        (["missing.py", "--to", "java"], "no such file"),
        (["-", "--from", "cpp", "--to", "rust"], "unknown language 'rust'"),
        (["-", "--from", "cpp", "--to", "cpp"], "already cpp"),
        ([".", "--to", "cpp"], "needs -o"),
        (["-", "--from", "cpp", "--to", "java", "--model", "nowhere", *NEURAL], "config.json"),
    ],
)
def test_a_wrong_call_exits_with_2(transglot_cli, arguments, message):
    done = transglot_cli("translate", *arguments, stdin=TOTAL["cpp"])
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
