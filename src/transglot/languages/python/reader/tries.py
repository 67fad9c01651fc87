"""Tries that are made of plain dictionaries, whose type would hold itself."""

import ast
from collections.abc import Iterator, Sequence


def _is_empty_dictionary(node: ast.AST) -> bool:
    return (isinstance(node, ast.Dict) and not node.keys) or (
        isinstance(node, ast.Call) and ast.unparse(node) == "dict()"
    )


def _descended(node: ast.AST) -> str | None:
    """The name that an assignment moves one level down."""
    match node:
        case ast.Assign(
            [ast.Name(name)],
            ast.Subscript(ast.Name(whole)) | ast.Call(ast.Attribute(ast.Name(whole), "setdefault")),
        ) if name == whole:
            return name
    return None


def branching_dictionaries(nodes: Sequence[ast.AST]) -> Iterator[ast.expr]:
    """The roots and branches of each trie, and each `True` that only marks the end of a word by its key."""
    walkers = set(filter(None, map(_descended, nodes)))
    assignments = [
        each for each in nodes if walkers and isinstance(each, ast.Assign) and len(each.targets) == 1
    ]
    branches, marks = list[ast.expr](), list[ast.expr]()
    for node in assignments:
        match node:
            case ast.Assign(_, ast.Call(_, [_, made])) if _descended(node) and _is_empty_dictionary(made):
                branches.append(made)
            case ast.Assign([ast.Subscript(ast.Name(name))], value) if name in walkers:
                branches += [value] * _is_empty_dictionary(value)
                marks += [value] * (isinstance(value, ast.Constant) and value.value is True)
    is_read = any(
        getattr(getattr(each, "value", None), "id", "") in walkers
        and (getattr(each, "attr", "") in ("get", "values", "pop") or _is_loaded_by_literal(each))
        for each in (nodes if marks else ())
    )
    if not branches or is_read:
        return
    roots = {
        ast.unparse(e.value) for e in assignments if getattr(e.targets[0], "id", "") in walkers
    } | walkers
    yield from (
        e.value for e in assignments if ast.unparse(e.targets[0]) in roots and _is_empty_dictionary(e.value)
    )
    yield from (*branches, *marks)


def _is_loaded_by_literal(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Subscript)
        and isinstance(node.slice, ast.Constant)
        and isinstance(node.ctx, ast.Load)
    )
