"""The docs' examples, and the scripts that write and measure the docs."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_script(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("page", ["README.md", "docs/translating.md"])
def test_the_commands_print_what_the_docs_show(page, clone):
    """In a `console` block, a command follows `$ `, and `...` stands for any output."""
    text = (ROOT / page).read_text()
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", text, re.M | re.S))
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks, re.M)
    examples += [(each, "...verified\n") for each in re.findall(r"\.venv/bin/(transglot .*)", text)]
    assert examples
    for command, expected in examples:
        done = subprocess.run(["sh", "-c", f"{command} 2>&1"], capture_output=True, text=True, check=False)
        assert doctest.OutputChecker().check_output(expected, done.stdout, doctest.ELLIPSIS), done.stdout


def test_the_python_examples(clone):
    text = (ROOT / "docs/python-api.md").read_text().replace("\n```\n", "\n\n")
    test = doctest.DocTestParser().get_doctest(text, {}, "python-api.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(test)
    assert tried and not failed


def test_the_list_of_supported_calls_comes_from_the_tables():
    _, python, java, cpp = run_script("scripts/list-supported").split("\n## ")
    assert "`heappush`" in python and "`.append`" in python
    assert "**`Math`**" in java and "`.charAt`" in java
    assert "`.push_back`" in cpp


def test_mutated_code_crashes_no_reader():
    assert run_script("benchmarks/fuzz.py", "--count", "300", "--code", "examples").endswith(
        "0 failures of 0 kinds\n"
    )
