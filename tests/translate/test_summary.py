"""What the command prints, in a pipe and on a terminal."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from transglot.api.report import FileReport, FunctionReport, Report, Texts
from transglot.checker.verdicts import Counterexample
from transglot.cli.summary import summary

DIGITS = Path(__file__).parents[2] / "examples/digits.py"
COMMAND = [sys.executable, "-m", "transglot", "translate", DIGITS, "--to", "java", "--no-check"]


def function(name, status, line, **fields):
    return FunctionReport(name, status, "rules", "", line, **fields)


def lines(functions, source="", is_strict=False):
    file = FileReport("a.cpp", None, functions, texts=Texts("cpp", source, "java", ""))
    return re.sub(r"\x1b\[\d+m", "", "\n".join(summary(Report([file]), is_strict))).split("\n")


def test_routine_is_said_once_and_what_needs_a_person_comes_last():
    functions = [function(f"f{n}", "unchecked", n, reason="too few inputs") for n in range(1, 41)]
    functions += [
        function("bad", "mismatch", 50, reason="differs", counterexample=Counterexample("n = 1", "2", "3")),
        function("good", "verified", 60, notes=["differs on non-ASCII text"]),
    ]
    assert lines(functions) == [
        "unchecked: too few inputs",
        "  a.cpp:1: f1",
        "  a.cpp:2: f2",
        "  a.cpp:3: f3, and 37 more",
        "note: differs on non-ASCII text",
        "  a.cpp:60: good",
        "a.cpp:50: bad: mismatch: differs",
        "  input:       n = 1",
        "  source:      2",
        "  translation: 3",
        "1 verified, 40 unchecked, 1 mismatch",
    ]
    assert "a.cpp:40: f40: unchecked: too few inputs" in lines(functions, is_strict=True)


def test_the_caret_stands_under_its_column_and_the_source_cannot_command_the_terminal():
    refused = function("f", "untranslated", 2, column=10, reason="goto")
    assert lines([refused], source='\n\tf("字\x1b");goto x;')[1:3] == [
        '  2 |     f("字\N{REPLACEMENT CHARACTER}");goto x;',
        "    |              ^",
    ]


def on_terminal(**environment):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen(COMMAND, stdout=subprocess.DEVNULL, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


def test_progress_and_colour_are_only_for_a_terminal():
    shown = on_terminal()
    assert "Translating" in shown and "\x1b[33m\x1b[1m1 unchecked" in shown
    assert not re.search(r"\x1b\[[\d;]*3\dm", on_terminal(NO_COLOR="1"))
    piped = subprocess.run(COMMAND, capture_output=True, text=True, check=True)
    assert piped.stderr == "1 unchecked: checking was switched off\n"


def test_a_closed_pipe_is_no_error_and_a_full_disk_is():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(COMMAND, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "1 unchecked: checking was switched off\n")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(COMMAND, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert "standard output cannot be written: No space left" in done.stderr


@pytest.mark.parametrize(
    ("typed", "offered"), [("tra", ["translate", "train"]), ("translate a --to p", ["python"])]
)
def test_the_shell_completes_commands_and_languages(typed, offered):
    words = {"COMP_WORDS": f"transglot {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = {**os.environ, "_TRANSGLOT_COMPLETE": "complete_bash", **words}
    done = subprocess.run(COMMAND[:3], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.split() == offered


def test_without_a_check_nothing_slow_is_loaded():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:]], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "transglot.rules" in loaded
    assert not loaded & {"rich", "pydantic", "numpy", "jinja2", "multiprocessing", "transglot.sandbox"}
