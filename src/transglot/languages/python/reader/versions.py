"""Code that serves several versions of Python, as Python 3 runs it."""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants

_SIGNS = re.compile(r"version_info|NameError|ImportError|TYPE_CHECKING")
_VERSION = re.compile(r"(?:sys\.)?version_info(?:(\[0\]|\.major)|(\[:2\]))?")
_GONE = frozenset({"basestring", "long", "raw_input", "unichr", "unicode", "xrange"})
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
_RELEASE = (3, 11)


def choose_versions(module: ast.Module, code: str) -> None:
    if _SIGNS.search(code):
        _Chosen(module).visit(module)


class _Chosen(ast.NodeTransformer):
    def __init__(self, module: ast.Module) -> None:
        self._stores = Counter(map(bound_name, descendants(module)))
        self._flags = {"TYPE_CHECKING": False}

    def _outcome(self, test: ast.expr) -> bool | None:
        match test:
            case ast.Name(name) | ast.Attribute(ast.Name("typing"), name):
                return self._flags.get(name)
            case ast.UnaryOp(ast.Not(), inner) if (opposite := self._outcome(inner)) is not None:
                return not opposite
            case ast.Compare(left, [op], [right]) if found := _VERSION.fullmatch(ast.unparse(left)):
                version = _RELEASE[0] if found[1] else _RELEASE if found[2] else (*_RELEASE, 0)
                with suppress(KeyError, TypeError, ValueError):
                    return _COMPARISONS[type(op)](version, ast.literal_eval(right))
        return None

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        match node:
            case ast.Assign([ast.Name(name)], value) if self._stores[name] == 1:
                if (outcome := self._outcome(value)) is not None:
                    self._flags[name] = outcome
                    node.value = ast.copy_location(ast.Constant(outcome), value)
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        outcome = self._outcome(node.test)
        return node if outcome is None else node.body if outcome else node.orelse

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        outcome = self._outcome(node.test)
        return node if outcome is None else _instead(node, node.body if outcome else node.orelse)

    def visit_Try(self, node: ast.Try) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        match node:
            case ast.Try([first, *_], [ast.ExceptHandler(ast.Name("NameError"), _, instead)], _, []):
                read = (e.id for e in descendants(first) if isinstance(e, ast.Name) and not bound_name(e))
                return _instead(node, instead) if _GONE.intersection(read) else node
            case ast.Try(body, [ast.ExceptHandler(ast.Name("ImportError"), _, instead)], [], []):
                if all(isinstance(each, ast.Import | ast.ImportFrom | ast.Pass) for each in body + instead):
                    return body
        return node


def _instead(node: ast.stmt, body: list[ast.stmt]) -> ast.stmt | list[ast.stmt]:
    """The other branch's functions would go unreported, so a statement that holds any stays."""
    kept = {each for statement in body for each in descendants(statement)}
    if any(isinstance(each, ast.FunctionDef) and each not in kept for each in descendants(node)):
        return node
    return body or ast.copy_location(ast.Pass(), node)
