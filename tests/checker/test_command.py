"""`transglot check` and `transglot.check`, as a user calls them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import transglot

SOURCE = """
def half_down(n: int) -> int:
    return n // 2

def quarter_down(n: int) -> int:
    return half_down(half_down(n))

if __name__ == "__main__":
    print(quarter_down(9))
"""
RIGHT = """
long halfDown(long n) { return n >> 1; }
long quarterDown(long n) { return halfDown(halfDown(n)); }
"""
WRONG = RIGHT.replace(">> 1", "/ 2")


def run_check(folder: Path, files: dict[str, str], *arguments: str) -> subprocess.CompletedProcess[str]:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "transglot", "check", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_a_difference_is_shown_and_reported(tmp_path: Path) -> None:
    result = run_check(tmp_path, {"a.py": SOURCE, "a.cpp": WRONG}, "a.py", "a.cpp", "--report", "r.json")
    assert result.returncode == 1
    for line in ("input:       n = -1", "source:      returns -1", "translation: returns 0"):
        assert line in result.stdout
    (file,) = json.loads((tmp_path / "r.json").read_text())["files"]
    assert (file["source"], file["output"]) == ("a.py", "a.cpp")
    assert [
        (each["name"], each["line"], each["status"], each.get("blamed")) for each in file["functions"]
    ] == [
        ("half_down", 2, "mismatch", None),
        ("quarter_down", 5, "unchecked", "half_down"),
        ("<module>", 1, "unchecked", None),
    ]


@pytest.mark.parametrize(
    ("translation", "options", "code"),
    [(RIGHT, [], 0), (RIGHT, ["--no-sandbox"], 0), (RIGHT, ["--strict"], 3), (RIGHT.splitlines()[1], [], 3)],
)
def test_exit_code(tmp_path: Path, translation: str, options: list[str], code: int) -> None:
    result = run_check(tmp_path, {"a.py": SOURCE, "a.cpp": translation}, "a.py", "a.cpp", *options)
    assert result.returncode == code, result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.py", "absent.cpp"], "absent.cpp: no such file"),
        (["a.py", "a.txt"], "cannot tell its language"),
        (["a.py", "."], "two files, or two folders"),
        (["a.py", "a.py", "--report", "r.txt"], ".json"),
    ],
)
def test_wrong_calls(tmp_path: Path, arguments: list[str], message: str) -> None:
    result = run_check(tmp_path, {"a.py": SOURCE, "a.txt": RIGHT}, *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_folders_pair_by_stem_and_a_bad_file_costs_only_itself(tmp_path: Path) -> None:
    files = {"in/sub/my_math.py": SOURCE, "out/sub/MyMath.java": RIGHT, "in/alone.py": SOURCE}
    result = run_check(tmp_path, {**files, "in/binary.py": "\0", "out/binary.cpp": RIGHT}, "in", "out")
    assert result.returncode == 3
    for text in ("2 verified", "alone.py: no translation of this name", "binary.py: holds NUL bytes"):
        assert text in result.stdout


def test_in_python() -> None:
    report = transglot.check(RIGHT, SOURCE, source="cpp", target="python")
    assert [(each.name, each.status) for each in report.functions()] == [
        ("halfDown", "verified"),
        ("quarterDown", "verified"),
    ]


def test_a_translation_cannot_touch_the_users_files(tmp_path: Path) -> None:
    """The code hides its intent from the reading of names, so it is the sandbox that stops it."""
    kept = tmp_path / "kept.txt"
    kept.write_text("mine")
    translation = f"import io\ndef f(n):\n    io.FileIO({str(kept)!r}, 'w')\n    return n\n"
    (function,) = transglot.check(
        "int f(int n) { return n; }", translation, source="cpp", target="python"
    ).functions()
    assert (function.status, function.reason) == ("mismatch", "the translation raises PermissionError")
    assert kept.read_text() == "mine"


def test_without_a_sandbox_everything_is_unchecked() -> None:
    """As on macOS, and with none of the modules that Windows lacks."""
    script = f"""
import sys, transglot.api.checking, transglot.checker.ports, transglot.checker.batches
assert not {{"resource", "termios", "pwd"}} & sys.modules.keys()
sys.platform = "darwin"
for each in transglot.check({SOURCE!r}, {RIGHT!r}, source="python", target="cpp").functions():
    print(each.status, each.reason)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert result.stdout.count("unchecked no sandbox: it needs Linux") == 2, result.stderr
