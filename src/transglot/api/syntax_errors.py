"""Naming the cause of a syntax error."""

import ast
import re
import warnings

from tree_sitter import Node

from transglot.languages import syntax_of
from transglot.syntax.trees import first_error, text_of

_PYTHON_2_MESSAGES = re.compile(r"Missing parentheses in call|multiple exception types|leading zeros")
_PYTHON_2_FORMS = re.compile(r"""<>|`.+`|\b\d+[lL]\b|\bur["']|^\s*raise \w+\s*,|^\s*print\s*[%\w"']""")
_PYTHON_2 = "this is Python 2; convert it to Python 3 first"


def describe(fault: Node) -> str:
    if fault.is_missing:
        return f"syntax error, expected `{fault.type}`"
    near = text_of(fault).strip().partition("\n")[0][:30]
    return f"syntax error, near `{near}`" if near else "syntax error"


def syntax_error_in(code: str, language: str) -> str:
    """`code` is one top-level item, or one member of a class."""
    if language == "python":
        return _python_error_in(code)
    fault = first_error(syntax_of(language).parse(code).root_node)
    return describe(fault) if fault else "syntax error"


def _python_error_in(code: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError as error:
        is_old = _PYTHON_2_MESSAGES.search(error.msg) or _PYTHON_2_FORMS.search(error.text or "")
        # A line that the message names would count from the start of the item.
        cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
        return f"syntax error: {_PYTHON_2 if is_old else cause}"
    except (ValueError, RecursionError, MemoryError):
        pass  # The parser's ways of giving up.
    return "syntax error"
