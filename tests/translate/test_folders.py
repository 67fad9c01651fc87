"""Which files of a folder are read and written, and that none is lost."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from transglot.api import batches, workers
from transglot.api.folders import Folder
from transglot.api.outputs import write_output
from transglot.api.translation import Options
from transglot.languages.layout import layout_of

HALF = "def half(n: int) -> int:\n    return n // 2\n"
USER = "from util import half\nprint(half(-3))\n"


def folder_of(source, target, output, only=None):
    return Folder(source, None, Options(target, "rules", check=False), output, only)


def written(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_hidden_folders_environments_and_earlier_outputs_are_not_read(files):
    names = ["a.py", ".git/b.py", "env/pyvenv.cfg", "env/c.py", "out/d.py", "sub dir/e.py"]
    source = files(dict.fromkeys(names, HALF))
    assert folder_of(source, "java", source / "out").chosen == {"a.py", "sub dir/e.py"}


def test_the_output_may_be_the_folder_above(files, tmp_path):
    [report] = folder_of(files({"a.py": HALF}), "cpp", tmp_path).translate(False)
    assert report.output == str(tmp_path / "a.cpp")


def test_a_file_that_others_import_gets_a_name_that_they_can(files, tmp_path):
    source = files(
        {
            "my-app/my main.cc": '#include "../2d/my-util.h"\n#include "../math.hpp"\n'
            "int main() { cout << twice(one()); }",
            "2d/my-util.h": "inline int twice(int n) { return 2 * n; }",
            "math.hpp": "inline int one() { return 1; }",
        }
    )
    reports = list(folder_of(source, "python", tmp_path / "out").translate(False))
    names = {os.path.relpath(each.output, tmp_path / "out") for each in reports}
    assert names == {"my-app/my main.py", "_2d/my_util.py", "math_.py"}
    assert subprocess.check_output([sys.executable, "-B", tmp_path / "out/my-app/my main.py"]) == b"2"


def test_helpers_never_take_the_name_of_a_source(files, tmp_path):
    source = files({"main.py": USER, "util.py": HALF, "main_support.py": "import util\nLIMIT = 7\n"})
    list(folder_of(source, "cpp", tmp_path / "out").translate(False))
    assert "floor_div" in written(tmp_path / "out")["_main_support.hpp"]


def test_a_package_file_of_the_user_is_kept(files, tmp_path):
    source = files({"p/A.java": "class A { static int f() { return 1; } }", "p/B.java": "class B { A a; }"})
    (tmp_path / "out/p").mkdir(parents=True)
    (tmp_path / "out/p/__init__.py").write_text("# mine\n")
    assert not any(each.error for each in folder_of(source, "python", tmp_path / "out").translate(True))
    assert written(tmp_path / "out")["p/__init__.py"] == "# mine\n"


def test_a_file_that_appears_during_the_run_is_not_replaced(files, tmp_path):
    folder = folder_of(files({"a.py": HALF, "b.py": HALF}), "cpp", tmp_path / "out")
    write_output(tmp_path / "out/a.cpp", "from another run", force=False)
    errors = {Path(each.source).name: each.error for each in folder.translate(False)}
    assert "already exists" in errors["a.py"] and not errors["b.py"]
    assert written(tmp_path / "out").keys() == {"a.cpp", "b.cpp"}
    assert written(tmp_path / "out")["a.cpp"] == "from another run"


@pytest.mark.parametrize("trouble", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch, trouble):
    (tmp_path / "a.py").write_text("old")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=trouble))
    if isinstance(trouble, OSError):
        assert write_output(tmp_path / "a.py", "new", force=True).endswith("No space left on device")
    else:
        with pytest.raises(KeyboardInterrupt):
            write_output(tmp_path / "a.py", "new", force=True)
    assert written(tmp_path) == {"a.py": "old"}


def test_two_names_that_the_file_system_takes_for_one_lose_nothing(files, tmp_path):
    folder = files({"Util.py": "def one() -> int:\n    return 1\n", "util.cpp": "int two() { return 2; }"})
    (out := tmp_path / "out").mkdir()
    (out / "util.java").symlink_to("Util.java")  # As where case is ignored.
    reports = list(Folder(folder, None, Options("java", "rules", check=False), out, None).translate(True))
    assert [bool(each.error) for each in reports] == [False, True]
    assert "one()" in (out / "Util.java").read_text()


def test_two_runs_that_write_the_same_at_once_both_succeed(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "a.py").write_text("same"))
    assert write_output(tmp_path / "a.py", "same", force=False) == ""
    assert written(tmp_path) == {"a.py": "same"}


def test_a_file_that_is_replaced_keeps_its_mode(tmp_path):
    (tmp_path / "a.py").touch(0o700)
    assert write_output(tmp_path / "a.py", "new", force=True) == ""
    assert (tmp_path / "a.py").stat().st_mode & 0o777 == 0o700


def test_a_fault_of_our_own_costs_one_file(files, tmp_path, monkeypatch):
    def translate(projects, options):
        if any(source.path == "a.py" for each in projects for source in each.sources):
            raise KeyError("oops")
        return real(projects, options)

    real = batches.translate_projects
    monkeypatch.setattr(batches, "translate_projects", translate)
    first, second = folder_of(files({"a.py": HALF, "b.py": HALF}), "cpp", tmp_path / "out").translate(False)
    assert "KeyError('oops')" in first.error and not second.error
    assert written(tmp_path / "out").keys() == {"b.cpp"}


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_formatting_together_is_formatting_each(language):
    layout = layout_of(language)
    codes = ["x=f( 1 );\n", "", "y=2;\n"]
    assert layout.format_all(codes) == list(map(layout.format, codes)) != codes
    assert layout.format_all([*codes, "x = (\n"]) == list(map(layout.format, [*codes, "x = (\n"]))


def test_processes_give_what_one_does(files, tmp_path, monkeypatch):
    source = files(
        {"main.py": USER, "util.py": HALF, **{f"f{n}.py": HALF.replace("2", str(n)) for n in (3, 4, 5)}}
    )
    list(folder_of(source, "cpp", tmp_path / "one").translate(False))
    monkeypatch.setattr(batches, "cores", lambda: [0, 1])
    monkeypatch.setattr(batches, "_LEAST_PER_PROCESS", 1)
    assert len(list(folder_of(source, "cpp", tmp_path / "two").translate(False))) == 5
    assert written(tmp_path / "two") == written(tmp_path / "one")


def test_a_process_that_dies_is_reported():
    assert dict(workers.map_on_cores(os._exit, [1, 2], 2)) == {1: None, 2: None}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_run(ending):
    script = (
        "import signal, time\nfrom transglot.api.workers import map_on_cores\n"
        # Tests that run as a background job inherit an ignored SIGINT.
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "for _ in map_on_cores(time.sleep, [0, 3600, 3600], 2): print(flush=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        run.stdout.readline()
        run.send_signal(ending)
        try:
            # The pipe ends only when every process that holds it has.
            assert run.communicate(timeout=120)[0] == b""
        finally:
            run.kill()
