"""What the rules refuse, what a refusal costs, and how the check refines a translation."""

import re
import subprocess
import sys

import pytest

import transglot
from transglot.api.translation import Options, Source, translate_sources
from transglot.ir.operations import NAMES as OPERATIONS
from transglot.ir.printer import show
from transglot.ir.table import HOLE
from transglot.languages import NAMES
from transglot.rules import Request
from transglot.rules.engine import read, reader_of, writer_of

REFUSALS = [
    ("java", "static int f(int n) { return n + 'ab'; }", (1, 34), "not one character"),
    ("cpp", "int f(int P::*m) {\n  return 1;\n}", (1, 1), "a pointer to a member"),
    ("python", "def f(n):\n    return n + int(eval(n))\n", (2, 20), "`eval()`"),
    ("python", "def f(n):\n    x = 1\n    if n:\n        x = abs\n    return x\n", (4, 9), "`x` holds both"),
    ("python", "def f(g):\n    return g(g)\n", (2, 12), "passed to itself"),
    ("python", "def f(n):\n    x = yield n\n", (2, 9), "yield"),
    ("java", 'void f() {\n  String s = "%d";\n  for (;; s = " %d") s.formatted(1);\n}', (3, 22), "a format"),
    ("java", "void f(List<Long> a) {\n  a.subList(0, 2).set(0, 1L);\n}", (2, 3), "through a view"),
    ("java", "long f(File path) {\n  return path.length();\n}", (2, 10), "of a file"),
    (
        "java",
        "void f(List<Long> a) {\n  try { a.clear(); } catch (UnsupportedOperationException e) {}\n}",
        (2, 3),
        "only the library",
    ),
    ("java", "int f() {\n  return new BitSet(8).size();\n}", (2, 10), "capacity"),
    (
        "java",
        "Set<Long> f() {\n  return new TreeSet<Long>(Collections.reverseOrder());\n}",
        (2, 3),
        "descends",
    ),
    ("python", "def f():\n    nonlocal count\n    count = 1\n", (1, 1), "`nonlocal`"),
    (
        "python",
        "def f(n):\n    if n:\n        return []\n    return [(f(n), f(n))]\n",
        (4, 5),
        "keep growing",
    ),
    ("cpp", "int f(map<int, int> m) {\n  return m[];\n}", (2, 10), "a subscript"),
    ("java", "int f(Node head) { return 0; }", (1, 1), "the type `Node`"),
    ("java", "int f() {\n  return Runtime.version();\n}", (2, 10), "`Runtime.version()`"),
    ("cpp", "int f(int n) {\n  goto end;\n  if (n) { end: return n; }\n}", (2, 3), "goto"),
    ("cpp", "int f(float x) {\n  return *(int*)&x;\n}", (2, 11), "a cast between pointers"),
]
SHARED_ROW = "def f(n):\n    rows = [[0] * n] * n\n    rows[0][0] = 1\n    return rows\n"
PARTLY_KNOWN = """\
import java.util.*;
class Shop {
    static class Item { int price; }
    static int read() { return Runtime.getRuntime().availableProcessors(); }
    static int price(Item item) { return item.price; }
    static int twiceRead() { return 2 * read(); }
    static int twice(int n) { return 2 * n; }
    public static void main(String[] args) { System.out.println(twice(21)); }
}
"""
HOSTILE = '''\
def f():
    """Ends */ early \\\\u000a int x = 1; \\\\"""
    # a backslash at the end \\
    return "*/ \\\\u000a \\" {}"  # \\u000a return null;
print(f())
'''


def unchecked(code, source, target, **options):
    return transglot.translate(code, source, target, engine="rules", check=False, **options)


@pytest.mark.parametrize(("source", "code", "place", "construct"), REFUSALS)
def test_a_refusal_names_its_place_and_construct(source, code, place, construct):
    [function] = unchecked(code, source, "java" if source != "java" else "cpp").report.functions()
    assert (function.status, function.line, function.column) == ("untranslated", *place)
    assert construct in function.reason


def test_sharing_that_values_cannot_express_is_refused_only_for_them():
    assert unchecked(SHARED_ROW, "python", "java").report.counts() == {"unchecked": 1}
    assert unchecked(SHARED_ROW, "python", "cpp").report.counts() == {"untranslated": 1}


@pytest.mark.parametrize("target", ["python", "cpp"])
def test_a_refusal_costs_only_its_own_function(target, run_all):
    code, report = unchecked(PARTLY_KNOWN, "java", target)
    refused = {function.name for function in report.functions() if function.status == "untranslated"}
    assert refused == {"Shop.read"}
    assert run_all(target, [code], standalone=True) == ["42\n"]


@pytest.mark.parametrize("target", ["python", "cpp"])
def test_a_function_of_unknown_types_still_has_a_body_that_throws(target, run_all):
    code = "static Gadget make(Part part) { return null; }\npublic static void main(String[] a) {}"
    written = unchecked(code, "java", target).code
    assert re.search(r"make\(.*\).*\s+(raise|throw) .*make was not translated", written)
    assert run_all(target, [written], standalone=True) == [""]


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_comments_and_strings_stay_text(target, run_all):
    assert run_all(target, [unchecked(HOSTILE, "python", target).code]) == ['*/ \\u000a " {}\n']


def test_a_variable_declared_without_a_value_hides_nothing(run_all):
    code = 'int main() { int len, in; len = string("abc").size(); in = 2; printf("%d", len + in); }'
    assert run_all("python", [unchecked(code, "cpp", "python").code]) == ["5"]


def test_an_index_is_guarded_only_if_it_starts_below_zero():
    code = "def f(xs, n):\n    for i in range(n):\n        xs[i] = 0\n"
    code += "    for j in range({}, n):\n        xs[j] += xs[j - 1]\n"
    assert "fromStart" in unchecked(code.format(0), "python", "java").code
    assert "fromStart" not in unchecked(code.format(1), "python", "java").code


@pytest.mark.parametrize("target", ["python", "java"])
def test_only_recursion_that_may_be_deep_gets_a_larger_stack(target):
    mark = {"python": "setrecursionlimit", "java": "withDeepStack"}[target]
    code = "int f(int n) {{ return n ? 1 + f({}) : 0; }} int main() {{ return f(9); }}"
    assert mark in unchecked(code.format("n - 1"), "cpp", target).code
    assert mark not in unchecked(code.format("n / 2"), "cpp", target).code


def test_bytes_are_read_as_text_only_where_nothing_can_tell():
    code = "import sys\nread = sys.stdin.buffer.readline\nprint({})\n"
    assert unchecked(code.format("int(read())"), "python", "cpp").report.counts() == {"unchecked": 1}
    assert unchecked(code.format("read()[0]"), "python", "cpp").report.counts() == {"untranslated": 1}


def test_a_negative_power_is_of_the_modular_inverse(run_all):
    code = "for a in range(-9, 10, 3):\n    print(pow(a + 1, -2, 1009), end=' ')\n"
    expected = "".join(f"{pow(a + 1, -2, 1009)} " for a in range(-9, 10, 3))
    assert run_all("cpp", [unchecked(code, "python", "cpp").code]) == [expected]


def test_exact_wraps_what_the_plain_translation_leaves_true():
    code = "int sum(int a, int b) { return a + b; }"
    assert "return a + b" in unchecked(code, "java", "python").code
    assert "return to_int32(a + b)" in unchecked(code, "java", "python", exact=True).code


def test_the_check_settles_types_guards_and_widths():
    expected = {
        "def fact(n):\n    return 1 if n < 2 else n * fact(n - 1)\n": "BigInteger fact(long n)",
        "def size(n):\n    return len([0] * n) + n\n": "Math.max(n, 0)",
        "def glue(a, b):\n    return a + ' and ' + b\n": "String glue(String a, String b)",
        "def split(n):\n    return n // 10, n % 10\n": "Pair<Long, Long> split(long n)",
    }
    sources = [Source(code, "python", "<code>") for code in expected]
    for (code, report), part in zip(
        translate_sources(sources, Options("java")), expected.values(), strict=True
    ):
        assert part in code
        assert [(function.status, function.engine) for function in report.functions] == [
            ("verified", "rules")
        ]


def test_a_lone_function_that_outgrows_64_bits_gets_big_integers_in_cpp():
    code = "def powers(factors):\n    return [factor**70 for factor in factors]\n"
    result = transglot.translate(code, "python", "cpp", engine="rules")
    assert "std::vector<BigInt> powers(" in result.code
    assert [each.status for each in result.report.functions()] == ["verified"]


@pytest.mark.parametrize("target", ["python", "cpp"])
def test_exact_orders_zeros_and_nan_as_java_does(target, run_all):
    code = """class Main { public static void main(String[] args) {
        double zero = 0.0;
        System.out.println(Double.compare(-zero, zero) + " " + Double.compare(Double.NaN, 1e300));
    } }"""
    exact = transglot.translate(code, "java", target, engine="rules", check=False, exact=True).code
    assert run_all(target, [exact]) == ["-1 1\n"]


def test_the_rules_load_no_numerical_library():
    script = (
        "import sys, transglot;"
        "transglot.translate('int f(int n) { return n; }', 'cpp', 'java', check=False);"
        "print(sorted({'numpy', 'onnxruntime', 'torch'} & set(sys.modules)))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "[]\n"
    )


def test_the_ir_records_which_division_was_meant():
    python = show(read(Request("def f(a: int):\n    return a // 2\n", "python", "")))
    java = show(read(Request("int f(int a) { return a / 2; }", "java", "")))
    assert python == "function f(a: int) -> int\n  return floor_div(a, 2)\n"
    assert java == "function f(a: int32) -> int32\n  return trunc_div(a, 2)\n"


@pytest.mark.parametrize("language", NAMES)
def test_every_row_names_what_exists(language):
    reader, writer = reader_of(language)(""), writer_of(language)
    forms = {"store", "discard", "each", "among", "test", "updating", "updated"}
    for row in reader.table.rows():
        names = {part.name for part in row.term.parts() if part.operands is not None}
        assert all(
            name in OPERATIONS or name in forms or (not row.is_written and reader.macro(name))
            for name in names
        ), row.code
        if row.is_written:
            assert {name for _, name in HOLE.findall(row.code) if name.islower()} <= set(row.term.holes()), (
                row.code
            )
            assert writer.operators.template(row.code)
        if row.is_read:
            assert set(row.term.holes()) - {"it"} <= {name for _, name in HOLE.findall(row.code)}, row.code
