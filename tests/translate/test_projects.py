"""Folders whose files use each other."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from transglot.api.folders import Folder
from transglot.api.translation import Options
from transglot.languages import NAMES
from transglot.languages.projects import programs

PROJECTS = Path(__file__).parents[2] / "examples" / "projects"


def translated(source, target, output, only=None, force=False):
    folder = Folder(source, None, Options(target, "rules", check=False), output, only)
    return list(folder.translate(force))


def printed(folder, language, scratch):
    """Built and run as a user would."""

    def run(*command):
        done = subprocess.run(command, capture_output=True, text=True, cwd=scratch, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    main = next(path for path in folder.iterdir() if path.stem.lower() == "main")
    if language == "python":
        return run(sys.executable, "-B", main)
    if language == "java":
        run("javac", "-d", scratch, *folder.rglob("*.java"))
        return run("java", main.stem)
    run("g++", "-std=c++20", "-fsanitize=address", *folder.rglob("*.cpp"), "-o", "program")
    return run(scratch / "program")


@pytest.mark.parametrize("source", NAMES)
def test_a_project_builds_and_prints_the_same_in_both_other_languages(source, tmp_path):
    expected = printed(PROJECTS / source, source, tmp_path)
    assert expected.count("\n") >= 3
    for target in (each for each in NAMES if each != source):
        reports = translated(PROJECTS / source, target, tmp_path / target)
        problems = [(f.name, f.reason) for each in reports for f in each.functions if f.status != "unchecked"]
        assert (problems, [each.error for each in reports if each.error]) == ([], [])
        assert printed(tmp_path / target, target, tmp_path) == expected


def test_only_writes_one_file_again_and_still_knows_the_others(tmp_path):
    source, output = shutil.copytree(PROJECTS / "java", tmp_path / "in"), tmp_path / "out"
    translated(source, "python", output)
    (output / "calc/Parser.py").write_text((output / "calc/Parser.py").read_text() + "# mine\n")
    (source / "Main.java").write_text((source / "Main.java").read_text().replace("1+2*3", "9-5"))
    [report] = translated(source, "python", output, only="Main.java", force=True)
    assert report.output == str(output / "Main.py")
    assert (output / "calc/Parser.py").read_text().endswith("# mine\n")
    assert "(9 - 5) = 4" in printed(output, "python", tmp_path)


def test_a_header_becomes_one_file_with_its_source(tmp_path):
    reports = translated(PROJECTS / "cpp", "python", tmp_path)
    outputs = {Path(each.source).name: Path(each.output).name for each in reports}
    assert (outputs["graph.h"], outputs["graph.cpp"]) == ("graph.py", "graph.py")
    assert "# Both ways.\n    def connect(" in (tmp_path / "graph/graph.py").read_text()


def test_files_that_only_share_names_are_programs_of_their_own():
    files = {f"{name}.java": f"class Node {{}} class {name} {{ Node first; }}" for name in "AB"}
    files["C.java"] = "class C { A used; // not B\n }"
    assert [list(each) for each in programs("java", files)] == [["A.java", "C.java"], ["B.java"]]


def test_an_import_may_go_on_in_the_next_line():
    files = {"a.py": "from b \\\n    import f\n", "b.py": ""}
    assert list(programs("python", files)) == [{"b.py": "b", "a.py": "a"}]


def test_a_syntax_error_stays_in_its_file(tmp_path):
    source = tmp_path / "in"
    source.mkdir()
    (source / "A.java").write_text("class A { static int f() { return 1; } static int g() { if (")
    (source / "B.java").write_text(
        "class B { static int h() { return 2; } static int k() { return A.g(); } }"
    )
    reports = translated(source, "python", tmp_path / "out")
    assert {f.name: f.status for f in reports[1].functions} == {"B.h": "unchecked", "B.k": "untranslated"}


def test_a_header_is_found_by_a_name_that_starts_above_the_folder():
    files = {"size.cpp": '#include "game/size.hpp"\n#include <sys/time.h>\n', "size.hpp": "", "time.h": ""}
    assert list(programs("cpp", files)) == [{"size.hpp": "size", "size.cpp": "size"}, {"time.h": "time"}]
