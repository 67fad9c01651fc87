"""Definitions of functions in their plainest form."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator

from transglot.languages.python.reader.trees import (
    functions_of,
    holders,
    last_name,
    placed,
    replaced,
    with_defaults,
)
from transglot.languages.python.reader.webs import bound_name, own_nodes, parameters_of
from transglot.languages.python.walking import descendants

_LIBRARY_FUNCTION = re.compile(r"(operator|str)\.\w+|abs|float|int|len|max|min|repr|sorted|str|sum")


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


def gather_keywords(function: ast.FunctionDef, module: ast.Module) -> None:
    """Any other `**kwargs` becomes a dictionary, if the module's calls show what goes into it."""
    given = function.args
    if not given.kwarg or given.vararg or function.name.startswith("__"):
        return
    nodes, name = descendants(module), given.kwarg.arg
    calls = [each for each in nodes if isinstance(each, ast.Call) and last_name(each.func) == function.name]
    own = {each.arg for each in parameters_of(function)} - {name}
    is_alone = list(map(bound_name, nodes)).count(function.name) == 1
    if not is_alone or all(each.arg in own for call in calls for each in call.keywords):
        return
    if any(each.arg is None for call in calls for each in call.keywords) and len(own) > 1:
        return  # A dictionary that is spread may name the other parameters.
    for call in calls:
        rest = [each for each in call.keywords if each.arg not in own]
        keys = [each.arg and placed(ast.Constant(each.arg), call) for each in rest]
        entries = ast.copy_location(ast.Dict([each or None for each in keys], [e.value for e in rest]), call)
        call.keywords = [*(each for each in call.keywords if each.arg in own), ast.keyword(name, entries)]
    given.kwonlyargs.append(ast.copy_location(ast.arg(name), given.kwarg))
    given.kw_defaults.append(placed(ast.Dict([], []), function) if given.defaults else None)
    given.kwarg = None


def defer_function_defaults(function: ast.FunctionDef, known: Collection[str]) -> None:
    """A default that is a function becomes None, for which the body puts in that function."""
    for parameter, default in with_defaults(function):
        written = ast.unparse(default)
        if isinstance(default, ast.Lambda) or written in known or _LIBRARY_FUNCTION.fullmatch(written):
            made = ast.parse(f"if {parameter.arg} is None: {parameter.arg} = {written}").body[0]
            function.body.insert(bool(ast.get_docstring(function)), placed(made, default))
            replaced(function.args, {default: ast.copy_location(ast.Constant(None), default)})


def hoist_classes(module: ast.Module) -> None:
    """A class inside a function moves out of it, if it uses nothing of that function's."""
    for function in functions_of(module):
        for node in [each for each in function.body if isinstance(each, ast.ClassDef)]:
            outer = set(map(bound_name, (*parameters_of(function), *own_nodes(function.body)))) - {node.name}
            inner = descendants(node)
            used = {each.id for each in inner if isinstance(each, ast.Name)} - set(map(bound_name, inner))
            if outer.isdisjoint(used) and node.name not in map(bound_name, module.body):
                function.body.remove(node)
                module.body.insert(module.body.index(function), node)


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
