"""Rewriting generated Python, with its meaning kept, into forms that people use and the rules never write."""

import ast
from random import Random

_SHARE = 0.5  # of the functions in which each rewrite is made
_COUNTERS = ("i", "j", "x", "y", "k", "_")


def as_people_write(code: str) -> str:
    """The same code always gives the same result."""
    tree, random = ast.parse(code), Random(code)
    if random.random() < _SHARE:
        tree = _Comprehensions(random).visit(tree)
    if random.random() < _SHARE:
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.For | ast.While):
                node.body = _joined(node.body)
    return ast.unparse(ast.fix_missing_locations(tree))


class _Comprehensions(ast.NodeTransformer):
    """`[0] * n` becomes `[0 for i in range(n)]`."""

    def __init__(self, random: Random) -> None:
        self._random = random

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        match node:
            case ast.BinOp(ast.List([item]), ast.Mult(), count) if _is_constant(item):
                counter = ast.Name(self._random.choice(_COUNTERS), ast.Store())
                numbers = ast.Call(ast.Name("range", ast.Load()), [count], [])
                return ast.ListComp(item, [ast.comprehension(counter, numbers, [], 0)])
        return self.generic_visit(node)


def _joined(body: list[ast.stmt]) -> list[ast.stmt]:
    """`a = 0` and `b = 1` become `a, b = 0, 1`, where no value needs an earlier one."""
    statements: list[ast.stmt] = []
    names: list[ast.expr] = []
    values: list[ast.expr] = []
    for statement in body:
        match statement:
            case ast.Assign([ast.Name() as name], value) if _is_simple(value):
                mentioned = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                if mentioned.isdisjoint(map(ast.unparse, names)) and names:
                    names, values = [*names, name], [*values, value]
                    statements[-1] = ast.Assign(
                        [ast.Tuple(names, ast.Store())], ast.Tuple(values, ast.Load())
                    )
                    continue
                names, values = [name], [value]
            case _:
                names, values = [], []
        statements.append(statement)
    return statements


def _is_constant(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _is_simple(node: ast.expr) -> bool:
    """Short, and without any effect."""
    parts = [part for part in ast.walk(node) if isinstance(part, ast.expr)]
    calls = [ast.unparse(part.func) for part in parts if isinstance(part, ast.Call)]
    return len(parts) <= 6 and set(calls) <= {"len"} and not any(isinstance(p, ast.NamedExpr) for p in parts)
