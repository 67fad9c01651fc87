import pytest

from transglot.languages import syntax_of
from transglot.neural.repair import repaired


def mended(language, body):
    code = repaired(syntax_of(language), f"int f(int n, long m) {{ {body} }}", {"total"})
    return "".join(code.partition("{")[2].split())[:-1]


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        (
            "cpp",
            "for (int i = 0; i < n; i++) {} return i;",
            "int i = 0; for (i = 0; i < n; i++) {} return i;",
        ),
        ("cpp", "if (n) { odd = true; } return odd;", "bool odd = false; if (n) { odd = true; } return odd;"),
        ("cpp", "double x = 1; double x = 2; return x;", "double x = 0; x = 1; x = 2; return x;"),
        ("java", "int j = 1; { int j = 2; } return j;", "int j = 0; j = 1; { j = 2; } return j;"),
        (
            "java",
            "while (!(n & 1) && n) { n--; } return n > 2;",
            "while (((n & 1) == 0) && n != 0) { n--; } return (n > 2 ? 1 : 0);",
        ),
        (
            "java",
            "boolean b = 0; if (b == 1) { n += b; } return n + b;",
            "boolean b = false; if (b == true) { n += (b ? 1 : 0); } return n + (b ? 1 : 0);",
        ),
        (
            "java",
            "char c = 'a' + n; return n % 2 ? c : 0;",
            "char c = (char)('a' + n); return (n % 2) != 0 ? c : 0;",
        ),
        (
            "java",
            "if (n > 0) { return 1; } else { do { n++; } while (n < 0); }",
            "if (n > 0) { return 1; } else { do { n++; } while (n < 0); } throw new IllegalStateException();",
        ),
        (
            "java",
            "for (;;) { for (;;) { break; } if (n++ > 9) { return n; } } return -1;",
            "for (;;) { for (;;) { break; } if (n++ > 9) { return n; } }",
        ),
        (
            "java",
            'String s = "ab"; s[n] = s[m] + 1; return s[0];',
            'String s = "ab"; s = s.substring(0, n) + (char)(s.charAt((int)m) + 1) + s.substring(n + 1);'
            "return s.charAt(0);",
        ),
        (
            "java",
            "List<Integer> v = null; StringBuilder b = null; v[0] = v[1]; b[0] = n; String s = b; return 0;",
            "List<Integer> v = null; StringBuilder b = null; v.set(0, v.get(1)); b.setCharAt(0, (char)n);"
            "String s = b.toString(); return 0;",
        ),
        ("java", "int best; return best;", "int best = 0; return best;"),
        ("java", "int d = m % 2; return Math.sqrt(d);", "int d = (int)(m % 2); return (int)Math.sqrt(d);"),
        (
            "java",
            "long[] a = new long[m]; return a[m];",
            "long[] a = new long[(int)m]; return (int)a[(int)m];",
        ),
        ("java", "if (n > 0) { return 1; }", "if (n > 0) { return 1; } throw new IllegalStateException();"),
    ],
)
def test_a_plain_fault_is_mended(language, body, expected):
    assert mended(language, body) == "".join(expected.split())


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("cpp", "int j = 1; { int j = 2; } total = j; return m;"),
        ("java", "{ int j = 1; } { int j = 2; } total = n; return m > 0.5 ? (int) m : Math.max(n, 1);"),
        ("java", "if (n > 0) { return 1; } else { return 2; }"),
        ("java", "while (true) { if (n++ > 9) { break; } } return n;"),
        ("java", "switch (n) { default: return 1; }"),
        ("java", 'String[] s = {"a"}; String t[] = s; s[0] = t[0]; return 0;'),
        (
            "java",
            'char c = 97; String s = n + "" + (n > 1); boolean b = n > 0 & n < 9; n += m; return c;',
        ),
        ("java", "return ( ;"),
    ],
)
def test_the_rest_is_left_alone(language, body):
    assert mended(language, body) == "".join(body.split())


def test_a_truth_value_is_no_number():
    assert "return true" in repaired(syntax_of("java"), "static boolean f() { return 1; }", ())


def test_java_gets_no_default_arguments():
    code = repaired(syntax_of("java"), "int f(int n, int at = 0, long m = -1) { return at = n; }", ())
    assert "".join(code.split()) == "intf(intn,intat,longm){returnat=n;}"
