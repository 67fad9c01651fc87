"""`**kwargs`, as parameters of their own or as one that holds a dictionary."""

import ast
from collections import Counter, defaultdict
from collections.abc import Sequence

from transglot.languages.python.reader.trees import classes_of, functions_of, last_name, placed, replaced
from transglot.languages.python.reader.webs import bound_name, parameters_of
from transglot.languages.python.walking import descendants

_READING = ("get", "items", "keys", "values")


def plain_keywords(module: ast.Module, functions: Sequence[ast.FunctionDef]) -> None:
    homes = {_constructor(each): each for each in classes_of(module)}
    for function in functions:
        bases = list(map(last_name, homes[function].bases)) if function in homes else []
        if not any(made and made.args.kwarg and home.name in bases for made, home in homes.items()):
            _name_keywords(function)
    _gather_keywords(module)


def _name_keywords(function: ast.FunctionDef) -> None:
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


def _gather_keywords(module: ast.Module) -> None:
    """Any other becomes a dictionary. Functions of one name can stand for each other, so all change."""
    nodes, groups = descendants(module), defaultdict[str, list[ast.FunctionDef]](list)
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and not node.name.endswith("__"):
            groups[node.name].append(node)
    calls, bound = [each for each in nodes if isinstance(each, ast.Call)], Counter(map(bound_name, nodes))
    for name, group in groups.items():
        if all(each.args.kwarg for each in group) and bound[name] == len(group):
            _gather(group, [each for each in calls if last_name(each.func) == name], module)
    for home in classes_of(module):
        if (made := _constructor(home)) and made.args.kwarg:
            _gather([made], _constructions(home, module, calls), module)


def _constructor(home: ast.ClassDef) -> ast.FunctionDef | None:
    return next((each for each in functions_of(home) if each.name == "__init__"), None)


def _constructions(home: ast.ClassDef, module: ast.Module, calls: Sequence[ast.Call]) -> list[ast.Call]:
    """Those that reach its constructor, also from its subclasses."""
    found = [each for each in calls if last_name(each.func) == home.name]
    found += [e for e in descendants(home) if isinstance(e, ast.Call) and last_name(e.func) == "cls"]
    for heir in (each for each in classes_of(module) if home.name in map(last_name, each.bases)):
        if made := _constructor(heir):
            found += [e for e in descendants(made) if isinstance(e, ast.Call) and last_name(e) == "__init__"]
        elif heir.name != home.name:
            found += _constructions(heir, module, calls)
    return found


def _gather(group: Sequence[ast.FunctionDef], calls: Sequence[ast.Call], module: ast.Module) -> None:
    names = {tuple(each.arg for each in parameters_of(function)) for function in group}
    if len(names) > 1 or not (rest := group[0].args.kwarg):
        return
    is_method = any(group[0] in each.body for each in classes_of(module))
    own = [each.arg for each in (*group[0].args.args, *group[0].args.kwonlyargs)][is_method:]
    for call in calls:
        is_open = set(own[len(call.args) :]) - {each.arg for each in call.keywords}
        if is_open and any(each.arg is None for each in call.keywords):
            return  # A dictionary that is spread may name the other parameters.
    for call in calls:
        if others := [each for each in call.keywords if each.arg not in own]:
            keys = [placed(ast.Constant(each.arg), call) if each.arg else None for each in others]
            entries = ast.copy_location(ast.Dict(list(keys), [each.value for each in others]), call)
            call.keywords = [*(e for e in call.keywords if e.arg in own), ast.keyword(rest.arg, entries)]
    for function in group:
        given, start = function.args, bool(ast.get_docstring(function))
        assert given.kwarg
        held = ast.unparse(given.kwarg.annotation) if given.kwarg.annotation else "Any"
        hint = placed(ast.parse(f"dict[str, {held}]", mode="eval").body, function)
        if not _is_only_read(rest.arg, function):  # Each call has a dictionary of its own.
            function.body.insert(start, placed(ast.parse(f"{rest.arg} = dict({rest.arg})").body[0], function))
        given.kwonlyargs.append(ast.copy_location(ast.arg(rest.arg, hint), given.kwarg))
        given.kw_defaults.append(placed(ast.Dict([], []), function))
        given.kwarg = None


def _is_only_read(name: str, function: ast.FunctionDef) -> bool:
    nodes, read = descendants(function), set[ast.AST | None]()
    for node in nodes:
        match node:
            case ast.Subscript(whole, _, ast.Load()) | ast.Call(ast.Name("len" | "sorted"), [whole]):
                read.add(whole)
            case ast.Attribute(whole, member) if member in _READING:
                read.add(whole)
            case ast.Compare(_, _, sides) | ast.Dict(_, sides) if None in getattr(node, "keys", [None]):
                read.update(sides)
            case ast.For(_, whole) | ast.comprehension(_, whole) | ast.If(whole) | ast.keyword(None, whole):
                read.add(whole)
    return all(each in read for each in nodes if isinstance(each, ast.Name) and each.id == name)
