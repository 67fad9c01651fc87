"""The types that a function's docstring gives its parameters, and those that its own tests insist on."""

import ast
import re
from contextlib import suppress

from transglot.languages.python.walking import descendants

_TYPE = r"(?P<type>\w[\w\[\], .|]*?)"
_STYLES = tuple(
    re.compile(each, re.M)
    for each in (
        rf"^\s*[:@]type (?P<name>\w+): *{_TYPE}\.?$",
        rf"^\s*[:@]param {_TYPE} (?P<name>\w+):",
        rf"^\s*(?P<name>\w+) \({_TYPE}\) *[:-]",
        rf"^\s*(?P<name>\w+(?:, \w+)*) ?: {_TYPE}$",
    )
)
_WORDS = (
    (r",? optional$| or None$|, default.*", ""),
    (r"\b(?:array|sequence|iterable)\b", "list"),
    (r"\b(list|set)s? of (.+)", r"\1[\2]"),
    (r"\b(list|set)s? of (.+)\]", r"\1[\2]]"),
    (r"\b(?:strings?|unicode)\b", "str"),
    (r"\b(?:integers?|ints)\b", "int"),
    (r"\b(?:floats|double)\b", "float"),
    (r"\bboolean\b", "bool"),
    (r"\bdictionary\b", "dict"),
    (r" or ", " | "),
)


def stated_types(function: ast.FunctionDef) -> dict[str, ast.expr]:
    """By name, as annotations."""
    found: dict[str, ast.expr] = {}
    doc = ast.get_docstring(function) or ""
    for line in (each for style in _STYLES if doc for each in style.finditer(doc)):
        written = line["type"]
        for old, new in _WORDS:
            written = re.sub(old, new, written)
        with suppress(SyntaxError):
            found = dict.fromkeys(line["name"].split(", "), ast.parse(written, mode="eval").body) | found
    for node in descendants(function):
        match node:
            case ast.Assert(test) | ast.If(ast.UnaryOp(ast.Not(), test), [*_, ast.Raise()]):
                match test:
                    case ast.Call(ast.Name("isinstance"), [ast.Name(name), kind]) if not isinstance(
                        kind, ast.Tuple
                    ):
                        found.setdefault(name, kind)
    return found
