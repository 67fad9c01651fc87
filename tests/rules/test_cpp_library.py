"""Programs in the C++ of libraries. Each case of `cpp_library/` ends with what g++ makes it print."""

import re
from functools import cache
from pathlib import Path

import pytest

import transglot
from transglot.ir.validator import faults
from transglot.rules import Request
from transglot.rules.engine import read

TARGETS = ("python", "java")
CASES = {
    name: (source, expected)
    for path in sorted(Path(__file__).with_name("cpp_library").glob("*.txt"))
    for name, source, expected in re.findall(
        r"^=== (\w+)\n(.*?)^--- prints\n(.*?)(?=^=== |\Z)", path.read_text(), flags=re.M | re.S
    )
}


@cache
def translated(code, target):
    return transglot.translate(code, "cpp", target, engine="rules", check=False)


def refusals(code, target="python"):
    return {f.name: f.reason for f in translated(code, target).report.functions() if f.status != "unchecked"}


@pytest.fixture(scope="module")
def printed(run_all):
    return {
        target: dict(
            zip(
                CASES,
                run_all(target, [translated(code, target).code for code, _ in CASES.values()]),
                strict=True,
            )
        )
        for target in TARGETS
    }


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", CASES)
def test_translation_prints_what_its_source_does(name, target, printed):
    code, expected = CASES[name]
    assert refusals(code, target) == {}
    assert printed[target][name] == expected


@pytest.mark.parametrize("name", CASES)
def test_reader_makes_valid_ir(name):
    module = read(Request(CASES[name][0], "cpp", ""))
    assert [fault for function in module.accepted() for fault in faults(function)] == []


def test_an_unused_template_says_for_which_arguments_it_was_made():
    code = "template <class C, int N> int nth(const C& items) { return *(items.begin() + N); }"
    written = translated(code, "python").code
    assert "def nth(items: list[int]) -> int:" in written
    assert "the case C = std::vector<int>, N = 3." in written


def test_a_template_stays_generic_if_no_arguments_would_help():
    code = "template <class T> struct Box { T item; T get() { return item; }\n void log() { unknown(); } };"
    assert list(refusals(code)) == ["Box.log"]
    assert "def get(self) -> T:" in translated(code, "python").code


def test_a_refused_field_costs_only_the_methods_that_read_it():
    code = """class Job {
      Lock* lock; int done;
    public:
      Job() : lock(NULL), done(0) {}
      int step() { return ++done; }
      void wait() { lock->wait(); }
    };"""
    assert refusals(code).keys() - {"<module>"} == {"Job.wait"}


@pytest.mark.parametrize(
    ("code", "construct"),
    [
        ("int f(const int* p) { return p[-1]; }", "moves back"),
        ("int a[4], n; int& next() { n++; return a[n]; }\nvoid f() { next() += 2; }", "effects of its own"),
        ("int v; int* get() { return &v; }\nvoid f() { int* p = get(); *p = 1; }", "through `p`"),
        ("struct S { int a; };\nint f() { return sizeof(S); }", "size in bytes"),
        ("void f(char* s) { char* p = strchr(s, 'a'); *p = 0; }", "from a search"),
    ],
)  # fmt: skip
def test_what_would_change_its_meaning_is_refused(code, construct):
    assert construct in refusals(code)["f"]


def test_a_member_outside_a_refused_class_names_that_class():
    code = "struct A { int a; }; struct B { int b; };\nstruct Out : A, B { void end(); };\nvoid Out::end() {}"
    assert "`Out`" in refusals(code)["Out.end"]


def test_bytes_beyond_ascii_have_no_case():
    code = "int changed(int n) { int count = 0; for (int i = 0; i < 256; i++) count += toupper(i) != i; "
    code += "return count + n % 3; }"
    report = transglot.translate(code, "cpp", "python", engine="rules").report
    assert [each.status for each in report.functions()] == ["verified"]
