import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transglot.languages import NAMES, syntax_of
from transglot.languages.layout import layout_of
from transglot.syntax import Kind
from transglot.syntax.literals import LONG, SINGLE, UNSIGNED, Number, quote, read_number

AWKWARD = {
    "python": '''\
import os  # trailing
@decorated(1)
def f(a, b=" two  spaces ", *rest):
    """Doc

       keeps its   shape"""
    # own line
    if a: return 'it\\'s'; x = 1
    elif b:  # after the colon
        for k in {1: "#no comment"}:
            y = [1,  # inside
                 2] + \\
                [f"{a!r:>3} é"]
    else:
        pass
    return r"\\d+"
''',
    "java": """\
class A {
    /** Doc
     *  two */
    @Override public String toString() { // trailing
        Map<String, List<Integer>> m; char c = '\\''; long x = 1L >>> 2;
        // own line
        return " two  // spaces é" + '"' + \"\"\"
            block\"\"\";
    }
}
""",
    "cpp": """\
#include <vector>
#define TWICE(x) ((x) * 2)
#ifdef DEBUG
int level = -1;
#else
int level = 0;
#endif
std::vector<std::vector<int>> f(char c = '\\n') { /* inline */ auto s = R"(raw "x"  y)"; // trailing
    return {{1'000, a-1}};
}
""",
}


def texts(language, code, normal=False):
    return [token.text for token in syntax_of(language).tokens(code, normal)]


@pytest.mark.parametrize("language", NAMES)
def test_tokens_survive_rendering_and_formatting(language):
    syntax, code = syntax_of(language), AWKWARD[language]
    rendered = syntax.render(texts(language, code))
    assert syntax.is_valid(rendered)
    for kind in (Kind.STRING, Kind.CHARACTER, Kind.COMMENT, Kind.BOUND):
        before, after = ([t.text for t in syntax.tokens(c) if t.kind is kind] for c in (code, rendered))
        assert after == before
    formatted = layout_of(language).format(rendered)
    assert formatted != rendered
    assert syntax.is_valid(formatted)
    assert (
        sum(t.kind is Kind.COMMENT for t in syntax.tokens(formatted))
        == code.count("own line") + {"python": 3, "java": 2, "cpp": 2}[language]
    )


def test_python_keeps_its_indentation():
    rendered = syntax_of("python").render(texts("python", AWKWARD["python"]))
    assert ast.dump(ast.parse(rendered)) == ast.dump(ast.parse(AWKWARD["python"]))


@pytest.mark.parametrize(
    ("language", "styled", "plain"),
    [
        ("python", "if (a):\n\treturn (a, (b))", "if a:\n    return a, b"),
        ("python", "x = (int)(y) + range(0, n, 1)", "x = int(y) + range(n)"),
        ("python", 'x = f"a{b}{c:.2f}"', 'x = "a" + str(b) + format(c, ".2f")'),
        (
            "java",
            "public static int f(int a[]) { if (a) return (1); }",
            "int f(int[] a) { if (a) { return 1; } }",
        ),
        ("python", "x = (a * b) + g((c + 1))[(i)] or p and q", "x = a * b + g(c + 1)[i] or (p and q)"),
        (
            "java",
            "void f() { x = x + (a * b); i = i + 1; y = a + b << 2; }",
            "void f() { x += a * b; i++; y = (a + b) << 2; }",
        ),
        ("java", "void f() { g(a == true, b[0] == false); }", "void f() { g(a, !b[0]); }"),
        (
            "cpp",
            "void f() { g(m.find(k) == m.end(), p->find(1) != p->end()); }",
            "void f() { g(!m.contains(k), p->contains(1)); }",
        ),
        ("java", "void f() { int a = 1, b[]; ++a; a -= 1; }", "void f() { int a = 1; int[] b; a++; a--; }"),
        (
            "cpp",
            "void f() { int a, *b; if (a) b; else if (b) a; else ; }",
            "void f() { int a; int *b; if (a) { b; } else if (b) { a; } else {} }",
        ),
        (
            "cpp",
            "static long long int f() { return std::max(a and b, NULL); }",
            "long long f() { return max(a && b, nullptr); }",
        ),
    ],
)
def test_the_normal_form_drops_style(language, styled, plain):
    assert texts(language, styled, normal=True) == texts(language, plain)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "x = (1,)\ny = (1).real * (a + b)\nz = range(0, n, 2)\nif (w := 1): pass"),
        ("java", "int f() { for (int i = 0, j = 1; ; i += 2) { x = ++i; } }"),
        (
            "cpp",
            "void f() { a[i++] = a[i++] + 1; x = (x + y) % 3; g(m.find(k) != n.end(), x == true); }",
        ),
        ("python", "x = x + [1]\ny = (-a) ** 2 + (a ^ b & c)"),
        ("cpp", "int f() { x = (a, b); ++*p; struct { int q; } r, s; return x += 1; }"),
    ],
)
def test_the_normal_form_keeps_meaning(language, code):
    assert texts(language, code, normal=True) == texts(language, code)


OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^", "<", "==", "and", "or"]
EXPRESSIONS = st.recursive(
    st.sampled_from("abc"),
    lambda inner: (
        st.tuples(inner, st.sampled_from(OPERATORS), inner).map(" ".join)
        | st.builds("({})".format, inner)
        | st.builds("(-{})".format, inner)
        | st.builds("(not {})".format, inner)
    ),
)


@given(EXPRESSIONS)
def test_normal_parentheses_keep_the_tree(expression):
    normal = syntax_of("python").render(texts("python", f"x = {expression}", normal=True))
    assert _grouped(ast.parse(normal)) == _grouped(ast.parse(f"x = {expression}"))


def _grouped(tree):
    """Python keeps `a or b or c` in one node, unless it is written `(a or b) or c`."""
    for node in reversed(list(ast.walk(tree))):
        first = node.values[0] if isinstance(node, ast.BoolOp) else None
        if isinstance(first, ast.BoolOp) and type(first.op) is type(node.op):
            node.values[:1] = first.values
    return ast.dump(tree)


def test_a_body_of_only_a_docstring_stays_a_body():
    syntax = syntax_of("python")
    tokens = syntax.without_comments(syntax.tokens('def f():\n    """Doc"""  \n    # note\n'))
    assert syntax.render([token.text for token in tokens]) == "def f ( ):\n    pass\n"


@pytest.mark.parametrize("language", NAMES)
@given(value=st.text())
def test_any_text_is_written_as_one_literal_with_that_value(language, value):
    syntax = syntax_of(language)
    [literal] = [t for t in syntax.tokens(f"x = {quote(value)};") if t.kind is not Kind.SYMBOL][1:]
    assert syntax.text_value(literal.text) == value


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1_000L", Number("1000", False, (LONG,))),
        ("1'0ULL", Number("10", False, (UNSIGNED, LONG))),
        ("017", Number("15", False, ())),
        ("0xfd", Number("0xFD", False, ())),
        (".5f", Number("0.5", True, (SINGLE,))),
        ("2d", Number("2.0", True, ())),
        ("1E9", Number("1e9", True, ())),
        ("3j", None),
        ("09", None),
    ],
)
def test_numbers(text, number):
    assert read_number(text) == number


def test_java_marks_an_integer_that_needs_64_bits():
    write = syntax_of("java").write_number
    assert [write(read_number(n)) for n in ("2147483647", "2147483648")] == ["2147483647", "2147483648L"]
