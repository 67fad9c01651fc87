"""Systems that lack what Linux has, or spell names otherwise."""

import json
import os
import subprocess
import sys

import pytest

HALF = "def half(n: int) -> int:\n    return n // 2\n"
BARE_SYSTEM = """
import os, signal, subprocess, sys, sysconfig
sysconfig.get_config_vars()
sys.platform = "other"
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
for name in "fork sched_getaffinity sched_setaffinity killpg getuid geteuid wait4 O_PATH".split():
    delattr(os, name)
for name in "SIGKILL SIGSTOP SIGCHLD SIGALRM SIGXFSZ setitimer".split():
    delattr(signal, name)
"""


def run(folder, *arguments, before="", **environment):
    code = f"{before}\nfrom transglot.cli.main import main\nmain()"
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache"), **environment}
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("engine", ["auto", "neural"])
def test_translating_needs_no_sandbox_fork_or_locks(files, tmp_path, engine):
    files({"half.py": HALF})
    arguments = ("translate", "in", "--to", "java", "-o", "out", "--engine", engine, "--report", "r.html")
    done = run(tmp_path, *arguments, before=BARE_SYSTEM)
    assert done.returncode == 0, done.stderr
    assert "1 unchecked: no sandbox: it needs Linux" in done.stderr
    assert " half(" in (tmp_path / "out/half.java").read_text()


@pytest.mark.parametrize("report", ["r.json", "r.html"])
def test_a_name_that_is_not_unicode_is_reported(files, tmp_path, report):
    files({"caf\udce9.py": HALF})
    done = run(tmp_path, "translate", "in", "--to", "cpp", "-o", "out", "--no-check", "--report", report)
    assert done.returncode == 0, done.stderr
    text = (tmp_path / report).read_text()
    assert "in/caf\\udce9.py" in text
    assert report == "r.html" or (tmp_path / json.loads(text)["files"][0]["output"]).exists()


def test_a_terminal_that_lacks_a_letter_still_gets_the_verdicts(files, tmp_path):
    files({"a.py": HALF.replace("half", "größe"), "a.cpp": ""})
    done = run(tmp_path, "check", "in/a.py", "in/a.cpp", before=BARE_SYSTEM, PYTHONIOENCODING="cp1251")
    assert (done.returncode, done.stderr) == (3, "")
    assert "gr\\xf6\\xdfe" in done.stdout
