import shutil

import pytest
import typer
from typer.testing import CliRunner

from transglot.cli import doctor
from transglot.diagnostics import UsageError
from transglot.languages.build_cache import cache_folder, cached_build
from transglot.languages.running import BuildOptions, CompileError, Job, Program, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import MB, Ending, Limits, Sandbox, Unavailable

LIMITS = Limits(cpu_seconds=0.4, output_bytes=1000, memory_bytes=128 * MB)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as opened:
        yield opened


def java(body, members=""):
    return (
        f"public class Main {{ {members} public static void main(String[] a) throws Exception {{ {body} }} }}"
    )


def cpp(body, top=""):
    return f"#include <bits/stdc++.h>\nusing namespace std;\n{top}\nint main(int n, char** a) {{ {body} }}"


def outcomes(sandbox, language, units, options=None, stdin=""):
    """For each unit, its compile error or the result of one run."""
    toolchain = toolchain_of(language, sandbox)
    built = toolchain.compile([Unit(unit) if isinstance(unit, str) else unit for unit in units], options)
    jobs = [Job(program, ["$HOME 'x'"], stdin, LIMITS) for program in built if isinstance(program, Program)]
    results = iter(toolchain.run_all(jobs))
    return [next(results) if isinstance(program, Program) else program for program in built]


# In order: echo, not compile, loop, exit with 3, flood, eat memory, read the file that stdin names.
BATCHES = {
    "python": [
        "import sys; print(input() + sys.argv[1])",
        "\ndef broken(:",
        "while True: pass",
        "print('bye'); exit(3)",
        "while True: print('x' * 99)",
        "b'x' * (400 << 20)",
        "print(open(input()).read())",
    ],
    "java": [
        java("System.out.println(new java.util.Scanner(System.in).nextLine() + a[0]);"),
        java('\nint broken = "";'),
        java("while (true) {}"),
        java('System.out.println("bye"); System.exit(3);'),
        java('while (true) System.out.println("x".repeat(99));'),
        java("System.out.println(new byte[400 << 20].length);"),
        java("new java.io.FileReader(new java.util.Scanner(System.in).nextLine());"),
    ],
    "cpp": [
        cpp('string s; getline(cin, s); cout << s << a[1] << "\\n";'),
        '\nint main() { int broken = ""; }',
        cpp("for (;;) {}"),
        cpp('puts("bye"); return 3;'),
        cpp("for (;;) cout << string(99, 'x');"),
        cpp("cout << string(400 << 20, 'x').size();"),
        cpp("string s; getline(cin, s); return !ifstream(s);"),
    ],
}


@pytest.mark.parametrize("language", BATCHES)
def test_each_unit_of_a_batch_gets_its_own_answer(sandbox, language, tmp_path):
    secret = tmp_path / "é.txt"
    secret.write_text("hidden")
    units = [*BATCHES[language], BATCHES[language][0]]
    echo, broken, loop, exits, flood, hog, spy, last = outcomes(sandbox, language, units, stdin=f"{secret}\n")
    assert echo.ok and last.ok
    assert echo.stdout == last.stdout == f"{secret}$HOME 'x'\n"
    assert "Main." in broken.message and ("line 2" in broken.message or ":2:" in broken.message)
    assert loop.timed_out
    assert (exits.exit_code, exits.stdout) == (3, "bye\n")
    assert (flood.ending, len(flood.stdout)) == (Ending.OUTPUT, 1000)
    assert not hog.ok and not hog.stdout
    assert spy.exit_code == 1


def test_python_imports_the_library_and_its_own_files_but_no_installed_package(sandbox):
    unit = Unit(
        "import shared, own; print(shared.x + own.x, flush=True); import rich", files={"own.py": "x = 2"}
    )
    [result] = outcomes(sandbox, "python", [unit], BuildOptions(library={"shared.py": "x = 1"}))
    assert result.stdout == "3\n"
    assert "No module named 'rich'" in result.stderr


def test_python_sets_keep_their_order_between_runs(sandbox):
    first, second = outcomes(sandbox, "python", ["print(set('abcdefghijk'))"] * 2)
    assert first.stdout == second.stdout


def test_a_unit_that_overwhelms_the_python_compiler_costs_no_other(sandbox):
    deep, fine = outcomes(sandbox, "python", ["x = " + "-" * 100_000 + "1", "print(1)"])
    assert isinstance(deep, CompileError)
    assert fine.stdout == "1\n"


def test_a_file_name_cannot_lead_outside(sandbox, tmp_path):
    with pytest.raises(UsageError):
        outcomes(sandbox, "python", [Unit("", files={str(tmp_path / "a.py"): ""})])
    assert not list(tmp_path.iterdir())


def test_java_jobs_in_one_jvm_behave_as_if_alone(sandbox):
    counts = java(
        'System.out.print(++kit.Count.n + System.getProperty("p", "")); System.setProperty("p", "!");'
    )
    late = 'new Thread(() -> { try { Thread.sleep(50); } catch (Exception e) {} System.out.print("late"); })'
    units = [
        counts,
        counts,
        java(late + ".start();"),
        java('System.out.print("halt"); System.out.flush(); Runtime.getRuntime().halt(4);'),
        java('new java.io.File("left").createNewFile();'),
        java('System.out.print(new java.io.File("left").exists());'),
        java("new java.io.FileOutputStream(java.io.FileDescriptor.out).write('r');"),
        Unit('package p; class Q { public static void main(String[] a) { System.out.print("q"); } }', "p.Q"),
    ]
    options = BuildOptions(library={"Count.java": "package kit; public class Count { public static int n; }"})
    results = outcomes(sandbox, "java", units, options)
    assert [result.stdout for result in results] == ["1", "1", "late", "halt", "", "false", "r", "q"]
    assert [result.exit_code for result in results] == [0, 0, 0, 4, 0, 0, 0, 0]


def test_java_units_share_a_compiler_but_no_class(sandbox):
    units = [java("System.out.print(new P(1));", f"record P(int {name}) {{}}") for name in "xy"]
    results = outcomes(sandbox, "java", units) + outcomes(sandbox, "java", [*units, java("new P(1);")])
    assert [getattr(each, "stdout", None) for each in results] == ["P[x=1]", "P[y=1]"] * 2 + [None]


def test_cpp_units_share_an_executable_but_no_macro_or_name(sandbox):
    codes = [
        cpp("cout << LIMIT << f();", "#define LIMIT 5\n#define cerr cout\nint f() { return 1; }"),
        cpp("cerr << 7; cout << LIMIT << f();", "const int LIMIT = 6;\nint f() { return 2; }"),
        cpp("cout << f();"),
        cpp("list<int> l; sort(l.begin(), l.end());"),
        cpp("list<int> l; sort(l.begin(), l.end()); /* the compiler reports an instantiation once */"),
    ]
    toolchain = toolchain_of("cpp", sandbox)
    first, second, *errors = toolchain.compile([Unit(code) for code in codes])
    assert first.entry[0] == second.entry[0]
    assert [toolchain.run(Job(program)).stdout for program in (first, second)] == ["51", "62"]
    assert all(isinstance(error, CompileError) for error in errors)


def test_cpp_units_mean_what_they_mean_alone(sandbox):
    cases = {
        cpp("int x = 1, y = 2; swap(x, y); cout << x;", "void swap(int* p, int i, int j) {}"): "2",
        cpp("int g = 1; cout << ::g;", "int g = 4;"): "4",
        cpp("cout << count;", "int count;"): None,
        cpp("", "int f() {"): None,
        cpp("", "/* never closed"): None,
        cpp("if (n) OPEN cout << ')'; }", "#define OPEN {"): ")",
        cpp("cout << 1;"): "1",
    }
    assert [getattr(result, "stdout", None) for result in outcomes(sandbox, "cpp", cases)] == [
        *cases.values()
    ]


@pytest.mark.parametrize(
    ("top", "body", "expected"),
    [('int noisy = puts("early");', "", "early\n"), ("int missing();", "missing();", None)],
    ids=["initialiser", "link error"],
)
def test_a_cpp_fault_that_names_no_unit_costs_no_other(sandbox, top, body, expected):
    results = outcomes(sandbox, "cpp", [cpp(body, top), cpp("cout << 1;")])
    assert [getattr(result, "stdout", None) for result in results] == [expected, "1"]


def test_standalone_cpp_needs_its_includes(sandbox):
    files = {"f.hpp": "int f();", "f.cpp": "int f() { return 5; }"}
    units = [
        "int main() { std::string s; }",
        Unit('#include "f.hpp"\nint main() { return f(); }', files=files),
    ]
    lacking, whole = outcomes(sandbox, "cpp", units, BuildOptions(standalone=True))
    assert isinstance(lacking, CompileError)
    assert whole.exit_code == 5


def test_sanitizers_end_undefined_behaviour(sandbox):
    bodies = ["cout << INT_MAX + n;", "int* p = new int[2]; cout << p[n];", "new int; cout << n;"]
    overflow, overrun, leak = outcomes(sandbox, "cpp", map(cpp, bodies), BuildOptions(sanitize=True))
    assert "signed integer overflow" in overflow.stderr
    assert "heap-buffer-overflow" in overrun.stderr
    assert (overflow.ok, overrun.ok, leak.ok) == (False, False, True)


def test_the_cache_is_never_stale_and_never_needed(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    dependency, builds = tmp_path / "dependency", []

    def build(folder):
        builds.append(shutil.copy(dependency, folder / "made"))
        return [dependency]

    def fetch(inputs=1):
        return (cached_build(sandbox, "kind", inputs, build) / "made").read_text(), len(builds)

    dependency.write_text("old")
    assert fetch() == fetch() == ("old", 1)
    dependency.write_text("newer")
    assert fetch() == ("newer", 2)
    next(cache_folder().rglob("made")).unlink()
    assert fetch() == ("newer", 3)
    assert fetch(inputs=2) == ("newer", 4)
    monkeypatch.setenv("XDG_CACHE_HOME", str(dependency))
    assert fetch() == ("newer", 5)


@pytest.mark.parametrize("language", ["java", "cpp"])
def test_a_missing_compiler_says_what_to_install(sandbox, language, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(Unavailable, match="apt install"):
        toolchain_of(language, sandbox)


def test_doctor_shows_what_was_found(monkeypatch, tmp_path):
    app = typer.Typer()
    app.command()(doctor.command)
    found = CliRunner().invoke(app)
    assert found.exit_code == 0
    assert all(word in found.stdout for word in ("Landlock", "Python", "JDK", "g++"))
    monkeypatch.setenv("PATH", str(tmp_path))
    lacking = CliRunner().invoke(app)
    assert lacking.exit_code == 1
    assert "no C++ compiler" in lacking.stdout


def test_python_jobs_share_a_host_and_no_state(sandbox):
    look = "import math, os, sys; print(math.pi > 3, os.listdir(), repr(sys.stdin.read()), os.getppid())"
    spoil = "import math; math.pi = 0"
    results = outcomes(sandbox, "python", [look, spoil, look, "open('left', 'w')", look], stdin="given")
    seen = [result.stdout.rsplit(" ", 1) for result in results[::2]]
    assert [state for state, _ in seen] == ["True [] 'given'"] * 3
    assert seen[0][1] == seen[1][1] != seen[2][1]
    assert all(result.ok for result in results)
