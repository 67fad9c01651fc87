import numpy as np
import pytest

from transglot.languages import syntax_of
from transglot.syntax import Kind
from transglot.syntax.distances import Leaves
from transglot.syntax.trees import ancestors, walk


def names(language, code, kind):
    return [token.text for token in syntax_of(language).tokens(code) if token.kind is kind]


@pytest.mark.parametrize(
    ("language", "code", "free", "members"),
    [
        (
            "python",
            "def f(a, k=z):\n  b, (c, d) = a.x\n  return [e for e in len(b)], e, g(key=c)",
            ["z", "len", "e", "g"],
            ["x", "key"],
        ),
        ("python", "def f():\n  global t\n  t = max = 1\n  return max", ["t", "t"], []),
        (
            "java",
            "int f(int[] a) { { int b; } int gcd = gcd(b, a.length); return f(x -> x); }",
            ["gcd", "b"],
            ["length"],
        ),
        (
            "cpp",
            "int f(int *a) { int y = max(1, 2); int max; for (auto& [k, v] : m) k = v.at(max); }",
            ["max", "m"],
            ["at"],
        ),
        ("cpp", "int f(int n) { vector<int> v(n); return v[0]; }", ["vector"], []),
    ],
)
def test_scopes(language, code, free, members):
    assert names(language, code, Kind.FREE) == free
    assert names(language, code, Kind.MEMBER) == members


@pytest.mark.parametrize(
    ("language", "code", "found"),
    [
        (
            "python",
            "class A:\n  @x\n  def m(self):\n    def inner(): pass\n\ndef f(a: int) -> int:\n  pass",
            [("A.m", "def m(self)", 3), ("f", "def f(a: int) -> int", 6)],
        ),
        (
            "java",
            "class A { interface I { int g(); }\n class B { static int f(int\n a) {} } }",
            [("A.B.f", "static int f(int a)", 2)],
        ),
        (
            "cpp",
            "int g();\nnamespace n { template <class T> T* f(T a) {} }\nint S::m() {}",
            [("n.f", "T* f(T a)", 2), ("S.m", "int S::m()", 3)],
        ),
    ],
)
def test_functions(language, code, found):
    syntax = syntax_of(language)
    functions = syntax.functions(code)
    assert [(f.qualified_name, f.signature, f.line) for f in functions] == found
    assert all(syntax.is_valid(function.code) for function in functions)


@pytest.mark.parametrize(
    ("language", "code", "lines"),
    [
        (
            "python",
            "def f(gcd):\n  return math.pi, deque(), gcd",
            ["import math", "from collections import deque"],
        ),
        ("python", "from math import sqrt, floor\nx = sqrt(floor(2))", []),
        (
            "java",
            "int f() { List<String> a = Arrays.asList(); }",
            ["import java.util.Arrays;", "import java.util.List;"],
        ),
        (
            "cpp",
            "int f(int count) { return min(count, INT_MAX); }",
            ["#include <algorithm>", "#include <climits>", "using namespace std;"],
        ),
        ("cpp", "std::string f() {}", ["#include <string>"]),
    ],
)
def test_imports(language, code, lines):
    assert syntax_of(language).imports(code) == lines


def test_distances_of_a_case_worked_out_on_paper():
    # module > expression_statement > assignment > (x, =, binary_operator > (a, +, b))
    leaves = Leaves.of(syntax_of("python").parse("x = a + b"), frozenset())
    assert leaves.depths.tolist() == [3, 3, 4, 4, 4]
    assert leaves.distances().tolist() == [
        [0, 2, 3, 3, 3],
        [2, 0, 3, 3, 3],
        [3, 3, 0, 2, 2],
        [3, 3, 2, 0, 2],
        [3, 3, 2, 2, 0],
    ]


def test_pieces_of_one_leaf_are_one_apart():
    leaves = Leaves.of(syntax_of("python").parse("x = a + b"), frozenset())
    distances, depths = leaves.spread(np.array([0, 4, 4, 8]))
    assert distances.tolist() == [[0, 3, 3, 3], [3, 0, 1, 2], [3, 1, 0, 2], [3, 2, 2, 0]]
    assert depths.tolist() == [3, 4, 4, 4]


@pytest.mark.parametrize(
    "code", ["int f(int a) { for (;;) { if (a[1] > g(2, 3)) return; } }", "int ( } a + ; {", "x"]
)
def test_distances_equal_the_paths_walked_one_by_one(code):
    tree = syntax_of("cpp").parse(code)
    nodes = [node for node in walk(tree.root_node) if not node.child_count and node.text]
    paths = [{n.id for n in (node, *ancestors(node))} for node in nodes]
    assert Leaves.of(tree, frozenset()).distances().tolist() == [[len(a ^ b) for b in paths] for a in paths]
