"""Roundabout ways to say what the language has a plainer form for."""

import ast

from transglot.languages.python.reader.trees import last_name, placed, replaced
from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants

_BUILT_INS = {f"__{name}__": name for name in ("len", "str", "repr", "next", "iter", "hash", "abs")}
_COMPARISONS = {
    "__eq__": ast.Eq, "__ne__": ast.NotEq, "__lt__": ast.Lt, "__le__": ast.LtE,
    "__gt__": ast.Gt, "__ge__": ast.GtE,
}  # fmt: skip


def plain_special_calls(module: ast.Module) -> None:
    """`x.__len__()` and its like, and `setattr` with a fixed name."""
    nodes = descendants(module)
    bound = set(map(bound_name, nodes))
    classes = {"super", *(each.name for each in nodes if isinstance(each, ast.ClassDef))}
    changes: dict[ast.AST, ast.AST] = {}
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(whole, name), given, []) if last_name(whole) not in classes:
                if not given and name in _BUILT_INS and _BUILT_INS[name] not in bound:
                    callee = ast.copy_location(ast.Name(_BUILT_INS[name], ast.Load()), node)
                    changes[node] = ast.copy_location(ast.Call(callee, [whole], []), node)
                elif name in _COMPARISONS and len(given) == 1:
                    changes[node] = ast.copy_location(ast.Compare(whole, [_COMPARISONS[name]()], given), node)
                elif name == "__contains__" and len(given) == 1:
                    changes[node] = ast.copy_location(ast.Compare(given[0], [ast.In()], [whole]), node)
            case ast.Expr(ast.Call(ast.Name("setattr"), [whole, ast.Constant(str(name)), value])):
                target = ast.copy_location(ast.Attribute(whole, name, ast.Store()), node)
                changes[node] = ast.copy_location(ast.Assign([target], value), node)
    replaced(module, changes)


def drop_doctests(module: ast.Module) -> None:
    """Running them prints nothing while they pass. The call stays as a comment."""
    calls = (e for e in descendants(module) if isinstance(e, ast.Expr) and isinstance(e.value, ast.Call))
    runs = (
        each
        for each in calls
        if last_name(each.value) == "testmod" and "verbose=True" not in ast.unparse(each)
    )
    replaced(module, {each: placed(ast.Expr(ast.Constant(ast.unparse(each))), each) for each in runs})


def sentinels_as_none(module: ast.Module) -> None:
    """`MISSING = object()`, which is only a default and is tested for, in a module that passes no None."""
    for node in list(module.body):
        match node:
            case ast.Assign([ast.Name(name) as target], ast.Call(ast.Name("object"), [], [])):
                nodes = descendants(module)
                uses = {e for e in nodes if isinstance(e, ast.Name) and e.id == name and e is not target}
                if uses <= _defaults_and_tested(nodes) and not any(map(_passes_none, nodes)):
                    module.body.remove(node)
                    replaced(module, {each: placed(ast.Constant(None), each) for each in uses})


def _defaults_and_tested(nodes: list[ast.AST]) -> set[ast.expr | None]:
    found = set[ast.expr | None]()
    for node in nodes:
        match node:
            case ast.arguments():
                found.update(node.defaults, node.kw_defaults)
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [other]):
                found.add(other)
    return found


def _passes_none(node: ast.AST) -> bool:
    given = [*node.args, *(each.value for each in node.keywords)] if isinstance(node, ast.Call) else []
    return any(isinstance(each, ast.Constant) and each.value is None for each in given)
