"""Definitions of functions in their plainest form."""

import ast
from collections import Counter
from collections.abc import Iterator

from transglot.languages.python.reader.trees import holders, last_name, replaced
from transglot.languages.python.reader.webs import bound_name, own_nodes, parameters_of
from transglot.languages.python.walking import descendants


def drop_replaced(module: ast.Module) -> Iterator[ast.FunctionDef]:
    """Take out the functions whose names a later definition takes before any code can call them."""
    for holder in holders(module):
        latest: dict[str, ast.FunctionDef] = {}
        for node in list(holder.body):
            if not isinstance(node, ast.FunctionDef):
                latest = latest if isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef) else {}
                continue
            is_part = any(isinstance(each, ast.Attribute) for each in node.decorator_list)
            if (earlier := latest.get(node.name)) and (not is_part or is_overload(earlier)):
                holder.body.remove(earlier)
                yield earlier
            latest[node.name] = node


def is_overload(function: ast.FunctionDef) -> bool:
    return "overload" in map(last_name, function.decorator_list)


def name_keywords(function: ast.FunctionDef) -> None:
    """`**kwargs` becomes a parameter for each key that is looked up with a default, if that is its only use.

    A constructor may also pass it on to that of its base, which then keeps its defaults.
    """
    given = function.args
    if not given.kwarg:
        return
    nodes, rest = descendants(function), {each.arg for each in (given.vararg, given.kwarg) if each}
    keys: dict[str, ast.expr] = {}
    changes: dict[ast.AST, ast.AST] = {}
    for node in nodes:
        match node:
            case ast.Call(
                ast.Attribute(ast.Name(given.kwarg.arg), "get" | "pop"), [ast.Constant(str(key)), *more]
            ):
                default = more[0] if more else ast.copy_location(ast.Constant(None), node)
                is_fixed = all(
                    isinstance(e, ast.Constant | ast.UnaryOp | ast.USub) for e in descendants(default)
                )
                if (
                    is_fixed
                    and key.isidentifier()
                    and ast.dump(keys.setdefault(key, default)) == ast.dump(default)
                ):
                    changes[node] = ast.copy_location(ast.Name(key, ast.Load()), node)
            case ast.Call(ast.Attribute(_, "__init__") as callee, listed, named):
                listed = [
                    e for e in listed if not isinstance(e, ast.Starred) or last_name(e.value) not in rest
                ]
                named = [each for each in named if each.arg or last_name(each.value) not in rest]
                changes[node] = ast.copy_location(ast.Call(callee, listed, named), node)
    spent = {each for old, new in changes.items() for each in {*descendants(old)} - {*descendants(new)}}
    used = {each.id for each in nodes if isinstance(each, ast.Name) and each not in spent}
    is_passed_on = given.vararg and any(getattr(each, "id", "") == given.vararg.arg for each in spent)
    if given.kwarg.arg in used or (is_passed_on and not used.isdisjoint(rest)):
        return
    stores = Counter(map(bound_name, nodes))
    first = {
        last_name(each.targets[0]) for each in nodes if isinstance(each, ast.Assign) and each.value in changes
    }
    if any(stores[key] != (key in first) or (key in used and not stores[key]) for key in keys):
        return  # The name means something else here.
    for node in nodes:
        if isinstance(node, ast.Assign) and last_name(changes.get(node.value)) == ast.unparse(
            node.targets[0]
        ):
            changes[node] = ast.copy_location(ast.Pass(), node)
    replaced(function, changes)
    given.kwarg, given.vararg = None, given.vararg if given.vararg and given.vararg.arg in used else None
    given.kwonlyargs += [ast.copy_location(ast.arg(key), function) for key in keys]
    given.kw_defaults += keys.values()


def name_lambdas(scope: ast.Module | ast.FunctionDef) -> None:
    """A lambda becomes a function if it is all that its name is ever given."""
    nodes = list(own_nodes(scope.body))
    stores = Counter(
        map(bound_name, [*nodes, *(() if isinstance(scope, ast.Module) else parameters_of(scope))])
    )
    changes: dict[ast.AST, ast.AST] = {}
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Lambda(arguments, value)) if stores[name] == 1:
                made = ast.parse(f"def {name}(): pass").body[0]
                assert isinstance(made, ast.FunctionDef)
                made.args, made.body = arguments, [ast.copy_location(ast.Return(value), value)]
                changes[node] = ast.copy_location(made, node)
    replaced(scope, changes)
