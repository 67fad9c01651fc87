"""Definitions of functions in their plainest form."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator

from transglot.languages.python.reader.trees import (
    first_place,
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


def defer_function_defaults(function: ast.FunctionDef, known: Collection[str]) -> None:
    """A default that is a function becomes None, for which the body puts in that function."""
    for parameter, default in with_defaults(function):
        written = ast.unparse(default)
        if isinstance(default, ast.Lambda) or written in known or _LIBRARY_FUNCTION.fullmatch(written):
            made = ast.parse(f"if {parameter.arg} is None: {parameter.arg} = {written}").body[0]
            function.body.insert(bool(ast.get_docstring(function)), placed(made, default))
            replaced(function.args, {default: ast.copy_location(ast.Constant(None), default)})


def keep_changing_defaults(scope: ast.Module | ast.FunctionDef) -> None:
    """A default keeps the value that it has at the definition, so one that may change gets a name."""
    for node in [each for each in own_nodes(scope.body) if isinstance(each, ast.FunctionDef | ast.ClassDef)]:
        functions = functions_of(node) if isinstance(node, ast.ClassDef) else [node]
        for function, (parameter, default) in [(f, each) for f in functions for each in with_defaults(f)]:
            if _may_change(default, scope):
                words = dict.fromkeys((node.name, function.name.strip("_"), parameter.arg, "default"))
                name = "_".join(words)
                made = placed(ast.parse(f"{name} = {ast.unparse(default)}").body[0], default)
                made.lineno = made.end_lineno = first_place(node).line
                body = next(
                    e
                    for one in descendants(scope)
                    for _, e in ast.iter_fields(one)
                    if type(e) is list and node in e
                )
                body.insert(body.index(node), made)
                replaced(function.args, {default: placed(ast.Name(name, ast.Load()), default)})


def _may_change(default: ast.expr, scope: ast.Module | ast.FunctionDef) -> bool:
    """Whether it names a variable that is assigned again, looks into any, or calls the scope's function."""
    nodes = descendants(default)
    names = {each.id for each in nodes if isinstance(each, ast.Name)}
    if not names or isinstance(default, ast.Lambda):
        return False
    if any(isinstance(each, ast.Call | ast.Subscript | ast.Attribute) for each in nodes):
        own = [*own_nodes(scope.body), *(() if isinstance(scope, ast.Module) else parameters_of(scope))]
        if not names.isdisjoint(bound_name(each) for each in own if not isinstance(each, ast.ClassDef)):
            return True
    return not names.isdisjoint(_assigned_again(scope))


def _assigned_again(scope: ast.Module | ast.FunctionDef) -> set[str]:
    nodes = list(own_nodes(scope.body))
    stores = Counter(
        map(bound_name, [*nodes, *(() if isinstance(scope, ast.Module) else parameters_of(scope))])
    )
    stores.update(
        bound_name(e) for loop in nodes if isinstance(loop, ast.For | ast.While) for e in own_nodes([loop])
    )
    outer = (each.names for each in descendants(scope) if isinstance(each, ast.Global | ast.Nonlocal))
    return {name for name, count in stores.items() if name and count > 1}.union(*outer)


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


def name_lambdas(scope: ast.Module | ast.FunctionDef) -> list[ast.FunctionDef]:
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
    return [each for each in changes.values() if isinstance(each, ast.FunctionDef)]
