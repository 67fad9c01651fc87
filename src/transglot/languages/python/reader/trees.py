"""Small tools for changing Python's own trees."""

import ast
from collections.abc import Mapping
from typing import TypeVar

from transglot.ir.refusal import Place
from transglot.languages.python.walking import descendants

_Node = TypeVar("_Node", bound=ast.AST)

CHANGING = frozenset({
    "append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "add", "discard", "update",
    "setdefault", "popleft", "appendleft", "popitem", "heappop", "heappush", "heapreplace", "heappushpop",
})  # fmt: skip
"""The names of the library's calls that change a container."""


def last_name(node: ast.AST | None) -> str:
    """Of a base class, a decorator or what is called, without its module and arguments."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def first_place(node: ast.FunctionDef | ast.ClassDef) -> Place:
    return Place(min(each.lineno for each in (node, *node.decorator_list)), node.col_offset + 1)


def holders(module: ast.Module) -> list[ast.Module | ast.ClassDef]:
    """Of its functions and methods."""
    return [module, *classes_of(module)]


def classes_of(module: ast.Module) -> list[ast.ClassDef]:
    return [each for each in module.body if isinstance(each, ast.ClassDef)]


def functions_of(holder: ast.Module | ast.ClassDef | ast.FunctionDef) -> list[ast.FunctionDef]:
    return [each for each in holder.body if isinstance(each, ast.FunctionDef)]


def with_defaults(function: ast.FunctionDef) -> list[tuple[ast.arg, ast.expr]]:
    """The parameters that have one."""
    given = function.args
    pairs = (
        *zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    )
    return [(parameter, default) for parameter, default in pairs if default]


def none_tests(root: ast.AST) -> list[ast.expr]:
    """What is tested for its truth, or compared with None."""
    tested: list[ast.expr] = []
    for node in descendants(root):
        match node:
            case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                tested.append(test)
            case ast.Compare(left, _, [ast.Constant(None)]):
                tested.append(left)
            case ast.BoolOp(_, values):
                tested += values
    return tested


def position(node: ast.expr | ast.stmt) -> tuple[int, ...]:
    """The same in each reading."""
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0


def placed(made: _Node, model: ast.stmt | ast.expr) -> _Node:
    """With every node at the start of the model."""
    for each in ast.walk(made):
        ast.copy_location(each, model)
        each.end_lineno = model.lineno  # type: ignore[attr-defined]
    return made


def replaced(root: _Node, changes: Mapping[ast.AST, ast.AST | list[ast.stmt]]) -> _Node:
    """It is changed in place."""
    if changes:
        _Replacing(changes).generic_visit(root)
    return root


class _Replacing(ast.NodeTransformer):
    def __init__(self, changes: Mapping[ast.AST, ast.AST | list[ast.stmt]]) -> None:
        self._changes = changes

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        made = self._changes.get(node, node)
        return made if isinstance(made, list) else self.generic_visit(made)


def field_set_by(statement: ast.stmt) -> str:
    """Empty unless that is all it does to its object."""
    match statement:
        case ast.Assign([ast.Attribute(ast.Name("self"), name)]) | ast.AnnAssign(
            ast.Attribute(ast.Name("self"), name)
        ):
            callees = (each.func for each in descendants(statement) if isinstance(each, ast.Call))
            return "" if any(ast.unparse(each).startswith("self.") for each in callees) else name
    return ""


def branch_at(body: list[ast.stmt], line: int) -> tuple[list[ast.stmt], ast.stmt] | None:
    """The statement on that line in a branch of an `if` or `elif` of this block, with that branch."""
    for choice in (each for each in body if isinstance(each, ast.If)):
        for branch in (choice.body, choice.orelse):
            for each in (one for one in branch if one.lineno <= line <= (one.end_lineno or 0)):
                return branch_at([each], line) or (branch, each)
    return None
