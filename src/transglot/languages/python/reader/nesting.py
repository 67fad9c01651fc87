"""Nested functions that other languages cannot have as they are."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from transglot.languages.python.reader.trees import functions_of, holders, placed, replaced
from transglot.languages.python.reader.webs import bound_name, own_nodes, parameters_of
from transglot.languages.python.walking import descendants


def box_kept_variables(outer: ast.FunctionDef) -> None:
    """A variable that a function value assigns to becomes a list of one item, which it can share."""
    nodes = descendants(outer)
    called = {each.func for each in nodes if isinstance(each, ast.Call)}
    values = {each.id for each in nodes if isinstance(each, ast.Name) and each not in called}
    kept = (node for each in functions_of(outer) if each.name in values for node in own_nodes(each.body))
    for name in {name for each in kept if isinstance(each, ast.Nonlocal) for name in each.names}:
        starts = [e for e in outer.body if isinstance(e, ast.Assign) and ast.unparse(e.targets[0]) == name]
        if not starts or any(isinstance(each, ast.arg) and each.arg == name for each in nodes):
            continue
        first, changes = starts[0], dict[ast.AST, ast.AST]()
        others = {each for scope in nodes if scope is not outer for each in _hidden_in(scope, name)}
        for each in (one for one in nodes if one not in others):
            if isinstance(each, ast.Name) and each.id == name and each is not first.targets[0]:
                changes[each] = placed(
                    ast.Subscript(ast.Name(name, ast.Load()), ast.Constant(0), each.ctx), each
                )
        first.value = ast.copy_location(ast.List([first.value], ast.Load()), first.value)
        replaced(outer, changes)


def _hidden_in(scope: ast.AST, name: str) -> Sequence[ast.AST]:
    """Its nodes, if it is a function with a variable of its own by that name."""
    own = list(own_nodes(scope.body)) if isinstance(scope, ast.FunctionDef) else []
    is_outer = any(isinstance(each, ast.Nonlocal) and name in each.names for each in own)
    return descendants(scope) if name in map(bound_name, own) and not is_outer else ()


def lift_generators(module: ast.Module) -> Iterator[ast.FunctionDef]:
    """One inside a function moves out of it, and takes what it shared as further parameters."""
    for holder in holders(module):
        for outer in functions_of(holder):
            is_static = any(ast.unparse(each).endswith("method") for each in outer.decorator_list)
            this = (
                outer.args.args[0].arg if holder is not module and outer.args.args and not is_static else ""
            )
            for inner in functions_of(outer):
                yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(inner.body))
                if yields and _lift(inner, outer, this):
                    is_hoisted = isinstance(holder, ast.ClassDef) and not this
                    body = module.body if is_hoisted else holder.body
                    body.insert(0 if is_hoisted else body.index(outer), inner)
                    yield inner


def _lift(inner: ast.FunctionDef, outer: ast.FunctionDef, this: str) -> bool:
    """Only if it is just called, and what it shares is never assigned again."""
    scope = [*parameters_of(outer), *own_nodes(outer.body)]
    stores, own = Counter(map(bound_name, scope)), set(map(bound_name, descendants(inner)))
    names = dict.fromkeys(each.id for each in descendants(inner) if isinstance(each, ast.Name))
    shared = [each for each in names if stores[each] and each not in own and each != this]
    mentions = [each for each in descendants(outer) if getattr(each, "id", "") == inner.name]
    calls = [each for each in descendants(outer) if isinstance(each, ast.Call) and each.func in mentions]
    functions = {each.name for each in scope if isinstance(each, ast.FunctionDef)}
    if (
        len(calls) < len(mentions)
        or any(stores[each] > 1 or each in functions for each in shared)
        or any(isinstance(each, ast.Nonlocal) for each in descendants(outer))
        or inner.args.vararg
        or inner.args.kwarg
    ):
        return False
    outer.body.remove(inner)
    inner.name, inner.col_offset = (
        f"{outer.name.strip('_')}_{inner.name.strip('_')}",
        outer.col_offset * bool(this),
    )
    inner.args.args[:0] = [placed(ast.arg(each), inner) for each in filter(None, (this, *shared))]
    for call in calls:
        call.func = placed(ast.parse(f"{this}.{inner.name}".lstrip("."), mode="eval").body, call)
        call.args[:0] = [placed(ast.Name(each, ast.Load()), call) for each in shared]
    return True
