"""Walking Python's own trees, several times as fast as `ast` does. `Load` and `Store` are left out."""

import ast
from functools import cache

_WITHOUT_NODES = frozenset({"ctx", "id", "attr", "arg", "type_comment"})


@cache
def _fields_of(kind: type[ast.AST]) -> tuple[str, ...]:
    return () if kind is ast.Constant else tuple(each for each in kind._fields if each not in _WITHOUT_NODES)


def children(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    _add_children(node, found)
    return found


def descendants(root: ast.AST) -> list[ast.AST]:
    """The root and all below it, level by level."""
    found = [root]
    for node in found:
        if type(node) is not ast.Name:
            _add_children(node, found)
    return found


def _add_children(node: ast.AST, found: list[ast.AST]) -> None:
    kind: type = type(node)
    for name in _fields_of(kind):
        value = getattr(node, name, None)
        if type(value) is list:
            for each in value:
                if isinstance(each, ast.AST):
                    found.append(each)
        elif isinstance(value, ast.AST):
            found.append(value)
