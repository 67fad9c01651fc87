"""Generators that yield inside `try`, and those that `@contextmanager` makes into a class."""

import ast
from collections.abc import Iterator, Sequence

from transglot.languages.python.reader.trees import first_place, functions_of, last_name, placed, replaced
from transglot.languages.python.reader.webs import bound_name, own_nodes, parameters_of
from transglot.languages.python.walking import descendants

_MANAGER = """class {name}:
    def __init__(self, {parameters}): pass
    def __enter__(self): pass
    def __exit__(self, failure_kind, failure, failure_trace):
        if failure_kind is None: pass
"""


def yield_after_trying(function: ast.FunctionDef) -> None:
    """No exception enters a generator at a `yield`, so one that ends a `try` may as well follow it."""
    for node in (each for each in own_nodes(function.body) if isinstance(each, ast.Try)):
        if not node.finalbody and (given := _yielded(node.body[-1])) and given.value:
            name = f"{function.name}_item"
            step = placed(ast.parse(f"{name} = 0").body[0], node.body[-1])
            assert isinstance(step, ast.Assign)
            step.value, given.value = given.value, placed(ast.Name(name, ast.Load()), given)
            node.orelse.insert(0, node.body[-1])
            node.body[-1] = step


def make_managers(module: ast.Module) -> Iterator[ast.FunctionDef]:
    """Give the methods that are made. The function stays, and returns an object of its class."""
    for function in functions_of(module):
        if list(map(last_name, function.decorator_list)) != ["contextmanager"] or not _is_plain(function):
            continue
        doc = function.body[:1] if ast.get_docstring(function) else []
        if (parts := _around_yield(function.body[len(doc) :])) is None:
            continue
        names = [each.arg for each in parameters_of(function)]
        home = _manager(function, names, *parts)
        made = ast.parse(f"return {home.name}({', '.join(names)})").body[0]
        function.body, function.returns = [*doc, placed(made, function)], None
        function.lineno, function.decorator_list = first_place(function).line, []
        module.body.insert(module.body.index(function), home)
        yield from functions_of(home)


def _yielded(statement: ast.stmt) -> ast.Yield | None:
    is_yield = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Yield)
    return getattr(statement, "value", None) if is_yield else None


def _is_plain(function: ast.FunctionDef) -> bool:
    """It yields once, and has no variable that could not become a field."""
    nodes = [each for statement in function.body for each in descendants(statement)]
    odd = (ast.Return, ast.FunctionDef, ast.Lambda, ast.comprehension, ast.Global, ast.ExceptHandler, ast.For)
    is_simple = not any(isinstance(each, odd) or getattr(each, "id", "") == "self" for each in nodes)
    has_rest = function.args.vararg or function.args.kwarg
    return is_simple and not has_rest and sum(isinstance(e, ast.Yield | ast.YieldFrom) for e in nodes) == 1


Steps = list[ast.stmt]


def _around_yield(body: Steps) -> tuple[Steps, ast.Yield, Steps, Steps] | None:
    """What runs before it, the `yield`, what always runs after it, and what does if nothing failed."""
    for at, statement in enumerate(body):
        if given := _yielded(statement):
            return body[:at], given, [], body[at + 1 :]
        if (
            isinstance(statement, ast.Try)
            and len(statement.body) == 1
            and (given := _yielded(statement.body[0]))
        ):
            return body[:at], given, statement.finalbody, body[at + 1 :]
    return None


def _manager(
    function: ast.FunctionDef,
    names: Sequence[str],
    first: Steps,
    given: ast.Yield,
    always: Steps,
    last: Steps,
) -> ast.ClassDef:
    name = function.name.title().replace("_", "") + "Context"
    home = placed(ast.parse(_MANAGER.format(name=name, parameters=", ".join(names))).body[0], function)
    assert isinstance(home, ast.ClassDef)
    make, enter, leave = functions_of(home)
    for own, theirs in zip(make.args.args[1:], parameters_of(function), strict=True):
        own.annotation = theirs.annotation
    make.body += [placed(ast.parse(f"self.{each} = {each}").body[0], function) for each in names]
    enter.body += [*first, ast.copy_location(ast.Return(given.value), given)]
    [if_sound] = leave.body
    assert isinstance(if_sound, ast.If)
    if_sound.body, leave.body = last, [*always, *[if_sound] * bool(last)] or if_sound.body
    own_names = {*names, *filter(None, map(bound_name, own_nodes(function.body)))}
    for method in (enter, leave):
        uses = (each for each in descendants(method) if isinstance(each, ast.Name) and each.id in own_names)
        fields: dict[ast.AST, ast.AST] = {
            e: placed(ast.Attribute(ast.Name("self", ast.Load()), e.id, e.ctx), e) for e in uses
        }
        replaced(method, fields)
    return home
