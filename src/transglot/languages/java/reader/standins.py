"""Which standard classes a program uses so that only the supplement's class of that name is exact."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of, walk

_BUILDER = r"\bString(?:Builder|Buffer)\b"
_SECOND_NAME = re.compile(
    rf"{_BUILDER}\s*(?:[>\[,]|\w+\s*(?:\[|=(?!\s*(?:new|null)\b))|\w+\(\s*\)\s*\{{\s*return\s+(?:this\.)?\w+\s*;)"
)
_OTHER_DELIMITERS = re.compile(r'countTokens|new\s+StringTokenizer\([^;]*,\s*(?:"[^" ]*"|\w+)\s*\)\s*;')
_OTHER_PARSERS = re.compile(r"\bnew\s+Big(Integer|Decimal)\b|\b(Short|Byte|Float)\s*\.\s*(parse|valueOf)")


def stand_ins(code: str, roots: Sequence[Node]) -> dict[str, bool]:
    """For each class that the table knows too, whether the supplement's must be used."""
    is_shared = _shares_builders(code)
    catches_state = bool(re.search(r"catch\s*\([^)]*\bIllegalStateException", code))
    return {
        "StringBuilder": is_shared,
        "StringBuffer": is_shared,
        "StringTokenizer": "StringTokenizer" in code and bool(_OTHER_DELIMITERS.search(code)),
        # The targets throw one exception for both.
        "IllegalStateException": catches_state and bool(re.search(r"new\s+(Runtime)?Exception\b", code)),
        "NumberFormatException": "catch" in code
        and not _OTHER_PARSERS.search(code)
        and any(_tells_bad_numbers_apart(code, each) for each in _handlers(roots, "NumberFormatException")),
    }


def _shares_builders(code: str) -> bool:
    if not re.search(_BUILDER, code):
        return False
    givers = re.findall(rf"{_BUILDER}\s+(\w+)\s*\(", code)
    changed = (rf"\b{name}\s*\([^;{{]*\)\s*\.\s*(append|insert|delete|set)" for name in givers)
    return bool(_SECOND_NAME.search(code)) or any(re.search(each, code) for each in changed)


def _handlers(roots: Sequence[Node], name: str) -> Iterator[Node]:
    clauses = (each for root in roots for each in walk(root) if each.type == "catch_clause")
    return (each for each in clauses if name in text_of(parts(each)[0]))


def _tells_bad_numbers_apart(code: str, handler: Node) -> bool:
    """Whether it reads the message, or must let a plain `IllegalArgumentException` pass."""
    name, body = text_of(child(parts(handler)[0], "name")), text_of(child(handler, "body"))
    if re.search(rf"\b{name}\s*\.\s*(get|toString)|\+\s*{name}\b", body) or "getCause" in code:
        return True
    tried = child(next(ancestors(handler)), "body")
    calls = (each for each in walk(tried) if each.type == "method_invocation")
    is_own = any(re.search(rf"[\w>\]]\s+{text_of(child(each, 'name'))}\s*\([^;]*\{{", code) for each in calls)
    has_plain = re.search(r"(new|extends)\s+IllegalArgumentException", code if is_own else text_of(tried))
    return bool(has_plain) and "IllegalArgumentException" not in text_of(parts(handler)[0])
