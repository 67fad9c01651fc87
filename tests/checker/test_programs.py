"""Whole programs, and folders whose files use each other."""

import json
import tomllib
from pathlib import Path

import pytest

from transglot.checker import PortJob, check_ports

PYTHON = """import sys
def read_number():
    return int(input())
n = read_number()
if n < 0:
    sys.exit(3)
print(n * n * n, n / 4)
"""
JAVA = """import java.util.*;
public class Main {
    static long readNumber() { return new Scanner(System.in).nextLong(); }
    public static void main(String[] arguments) {
        long n = readNumber();
        if (n < 0) System.exit(3);
        System.out.println(Math.multiplyExact(n * n, n) + " " + n / 4.0);
    }
}
"""
CPP = """#include <bits/stdc++.h>
int read_number() { int n; std::cin >> n; return n; }
int main() {
    int n = read_number();
    if (n < 0) return 3;
    printf("%d %.2f\\n", n * n * n, n / 4.0);
}
"""
SCRATCH = "with open('a.txt', 'w') as f:\n    f.write('hi')\nprint(open('a.txt').read().upper())\n"
WRITER = """#include <bits/stdc++.h>
int main() { std::ofstream("a.txt") << "hi"; std::string s;
std::ifstream("a.txt") >> s; std::cout << (s == "" ? "" : "HI\\n"); }
"""
UNSET = '#include <cstdio>\nint main() { int sum; sum += 1; printf("%d\\n", sum); }'
SAMPLES = ["5\n", "-1\n"]
# A job, the status of its last function, and what that says.
PROGRAMS = {
    "to java": (PortJob("python", PYTHON, "java", JAVA, stdin=SAMPLES), "verified", ""),
    "to cpp": (PortJob("java", JAVA, "cpp", CPP, stdin=SAMPLES), "verified", ""),
    "to python": (PortJob("cpp", CPP, "python", PYTHON, stdin=SAMPLES), "verified", ""),
    "no sample": (PortJob("python", PYTHON, "java", JAVA), "unchecked", "--stdin"),
    "broken": (PortJob("python", PYTHON, "java", JAVA.replace("4.0", "four")), "unchecked", "not compile"),
    "exit code": (
        PortJob("cpp", CPP, "python", PYTHON.replace("3", "4"), stdin=SAMPLES),
        "mismatch",
        "exit code",
    ),
    "output": (
        PortJob("java", JAVA, "python", PYTHON.replace("/", "//"), stdin=SAMPLES),
        "mismatch",
        "printed",
    ),
    "outgrown": (
        PortJob("python", PYTHON, "java", JAVA, stdin=["3000000"]),
        "mismatch",
        "ArithmeticException",
    ),
    "scratch": (PortJob("python", SCRATCH, "cpp", WRITER), "verified", ""),
    "other file": (
        PortJob("python", SCRATCH, "cpp", WRITER.replace('<< "hi"', '<< "ho"')),
        "mismatch",
        "files",
    ),
    "unset": (PortJob("cpp", UNSET, "python", "print(7)"), "unchecked", "does not repeat"),
}


@pytest.fixture(scope="module")
def results():
    return dict(zip(PROGRAMS, check_ports([job for job, _, _ in PROGRAMS.values()]), strict=True))


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, results):
    _, status, says = PROGRAMS[name]
    entry = results[name][-1]
    assert entry.verdict.status == status and says in entry.verdict.reason, entry
    assert (entry.is_broken, entry.outgrows) == (name == "broken", name == "outgrown")


def test_a_function_that_reads_shares_its_programs_verdict(results):
    assert [(each.verdict.status, each.verdict.inputs) for each in results["to java"]] == [
        ("verified", 2)
    ] * 2
    reader = results["output"][0]
    assert (reader.verdict.blamed, reader.is_doubted) == ("Main.main", True)


FOLDERS = tomllib.loads(Path(__file__).with_name("folders.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("source", "target", "by", "code"),
    [
        ("python", "java", "+ by", 0),
        ("java", "cpp", "+ by", 0),
        ("cpp", "python", "+ by", 0),
        ("cpp", "python", "- by", 1),
    ],
)
def test_folders(source, target, by, code, tmp_path, transglot_cli):
    for language in (source, target):
        for name, text in FOLDERS[language].items():
            (path := tmp_path / language / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("+ by", by) if language == target else text)
    (sample := tmp_path / "in.txt").write_text("12\n")
    report = tmp_path / "report.json"
    done = transglot_cli("check", tmp_path / source, tmp_path / target, "--stdin", sample, "--report", report)
    assert done.returncode == code, done.stdout + done.stderr
    rows = [each for file in json.loads(report.read_text())["files"] for each in file["functions"]]
    statuses = {each["name"].rpartition(".")[2]: each["status"] for each in rows}
    expected = {"shift": "mismatch", "moved": "unchecked", "main": "unchecked"} if code else {}
    assert len(rows) == 5 and {k: v for k, v in statuses.items() if v != "verified"} == expected, done.stdout
