"""Files as people save them, bad input, and the limits."""

import ast
import json
import subprocess
from itertools import permutations

import pytest

import transglot
from transglot.api.nesting import MAX_LEVELS, MAX_LOOPS
from transglot.api.programs import Program
from transglot.checker import Counterexample, FunctionVerdict, Verdict
from transglot.files import MAX_SOURCE_BYTES, decode_source
from transglot.languages import NAMES, syntax_of
from transglot.languages.layout import layout_of
from transglot.rules import Request

HALF = {
    "python": "# Größe\ndef größe(n: int) -> int:\n    if n > 0:\n        return 1\n    return 2\n",
    "cpp": "// Größe\nint größe(int n) {\n    if (n > 0)\n        return 1;\n    return 2;\n}\n",
}
HALF["java"] = HALF["cpp"].replace("int größe", "static int größe")
ESCAPES = [
    "*/ leak(); /*", "\\u000a leak();", "\\u002a/ leak();", "\\\\\\u000d leak();", '""" + leak() + """',
    "\f leak(); \u2028 leak(); \x85 leak();", 'ends in "', "C:\\users\\N",
    "ends in \\", "ends in \\ ", "ends in ??/",
]  # fmt: skip


def translate(code, source, target):
    code, report = transglot.translate(code, source, target, engine="rules", check=False)
    return code, list(report.functions())


@pytest.mark.parametrize(("source", "target"), [("python", "java"), ("java", "cpp"), ("cpp", "python")])
def test_a_file_from_windows_gives_what_a_clean_one_does(source, target):
    clean = translate(HALF[source], source, target)
    assert "Größe" in clean[0] and "größe(" in clean[0]
    assert (
        translate("\ufeff" + HALF[source].replace("    ", "\t").replace("\n", "\r\n"), source, target)
        == clean
    )


@pytest.mark.parametrize(("source", "target"), list(permutations(NAMES, 2)))
def test_an_empty_file_has_no_functions(source, target):
    code, functions = translate("", source, target)
    assert (code, functions) == ("public class Main {}\n" * (target == "java"), [])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xef\xbb\xbfa\n\n\xe9", "a.py:3: not UTF-8"),
        ("x = 1".encode("utf-16"), "binary or UTF-16"),
        (b"\x7fELF\x02\xff\x00", "binary or UTF-16"),
        (b" " * (MAX_SOURCE_BYTES + 1), "larger than the limit of 10,000,000 bytes"),
    ],
    ids=["latin-1", "utf-16", "binary", "large"],
)
def test_what_is_no_source_text_is_refused_with_its_cause(data, message):
    with pytest.raises(transglot.SourceError, match=message):
        decode_source(data, "a.py")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('print "a"', "this is Python 2"),
        ("return a <> 1", "this is Python 2"),
        ("return 10L", "this is Python 2"),
        ("try: pass\n    except OSError, error: pass", "this is Python 2"),
        ("return (a +", "'(' was never closed"),
    ],
)
def test_a_syntax_error_names_its_cause_once_and_costs_one_function(body, cause):
    _, [good, bad] = translate(f"{HALF['python']}def f(a):\n    {body}\n", "python", "cpp")
    assert (good.status, bad.name, bad.status) == ("unchecked", "f", "untranslated")
    assert bad.reason.startswith(f"syntax error: {cause}")


def test_a_missing_mark_is_named():
    _, [bad] = translate("int f(int a) {\n  return a\n}", "java", "cpp")
    assert (bad.line, bad.reason) == (2, "syntax error, expected `;`")


def test_a_long_sum_is_within_the_limit():
    code, _ = translate(f"long f(long a) {{ return {'+'.join('a' * (MAX_LEVELS - 10))}; }}", "java", "python")
    space = {}
    exec(code, space)
    assert space["f"](1) == MAX_LEVELS - 10


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (f"return {'(' * 50_000}a{')' * 50_000};", "1,000 levels"),
        ("while (a) " * (MAX_LOOPS + 1) + "a--;", "50 loops"),
    ],
    ids=["levels", "loops"],
)
def test_deeper_code_is_refused(body, limit):
    with pytest.raises(
        transglot.SourceError, match=f"<code>:2: nested more deeply than the limit of {limit}"
    ):
        translate(f"int f(int a) {{\n{body} }}", "cpp", "java")


def test_macros_that_explode_are_refused():
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    _, functions = translate(macros + "int f() { return M60; }", "cpp", "java")
    assert "macros that expand to more than 1,000,000 tokens" in functions[0].reason


def source_with(language):
    """Each text as a comment in every kind of place, as a string, and in a function that is refused."""
    texts = [text for text in ESCAPES if language != "java" or "\\u" not in text]
    literals = ", ".join(json.dumps(text) for text in ESCAPES if text.isascii())
    if language == "python":
        notes = "".join(f"    # {text}\n    n += 1  # {text}\n" for text in texts)
        docs = "".join(f"# {t}\ndef d{at}() -> int:\n    {t!r}\n    return 1\n" for at, t in enumerate(texts))
        refused = f"def g(n: int) -> int:\n{notes}    return eval('leak()')\n"
        strings = f"def s() -> list[str]:\n    return [{literals}]\n"
        return f"def f(n: int) -> int:\n{notes}    return n\n{docs}{strings}{refused}"
    inner = [text.replace("*/", "") for text in texts]
    notes = "".join(f"// {a} .\nn += 1; /* {b}\n*/\n" for a, b in zip(texts, inner, strict=True))
    docs = "".join(f"/** {text}\n*/\nint d{at}() {{ return 1; }}\n" for at, text in enumerate(inner))
    head = "String[] s() { return new String[]" if language == "java" else "vector<string> s() { return"
    refused = f"int g(int n) {{\n{notes}return unknown(); }}\n"
    return f"int f(int n) {{\n{notes}return n; }}\n{docs}{head} {{{literals}}}; }}\n{refused}"


def assert_only_text_leaks(code, language, scratch):
    """`leak` is defined nowhere, so the compilers reject code that calls it."""
    if language == "python":
        assert "leak" not in {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
        return
    path = scratch / f"Main.{language}"
    path.write_text(code)
    command = (
        ["javac", "-encoding", "UTF-8"] if language == "java" else ["g++", "-std=c++20", "-fsyntax-only"]
    )
    done = subprocess.run([*command, path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("source", "target"), list(permutations(NAMES, 2)))
def test_comments_strings_and_notices_never_become_code(source, target, tmp_path):
    program = Program(Request(source_with(source), source, target))
    for entry, text in zip(program.entries[1:], ESCAPES, strict=False):
        example = Counterexample(f"{text}\n{text}", f"{text}\r{text}", text)
        entry.result = FunctionVerdict("", "", 0, Verdict("mismatch", text, counterexample=example))
    [code] = map(layout_of(target).format, program.texts().values())
    assert code.count("UNTRANSLATED") == 1 and "MISMATCH" in code
    assert_only_text_leaks(code, target, tmp_path)
    [function] = (each for each in syntax_of(target).functions(code) if each.name == "f")
    kept = sum(token.text in ("+=", "++") for token in syntax_of(target).tokens_of(function.outer))
    assert kept == source_with(source).count("n += 1") // 2
