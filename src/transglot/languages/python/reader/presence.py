"""Attributes that an object may lack."""

import ast

from transglot.languages.python.reader.trees import (
    classes_of,
    field_set_by,
    functions_of,
    last_name,
    placed,
    replaced,
)
from transglot.languages.python.walking import descendants


def ask_before_reading(module: ast.Module) -> None:
    """A `try` that only finds out whether a variable has an attribute becomes a `hasattr`."""
    changes: dict[ast.AST, ast.AST] = {}
    for node in descendants(module):
        match node:
            case ast.Try([first], [ast.ExceptHandler(ast.Name("AttributeError"), None, lacking)], rest, []):
                if asked := _only_attribute(first):
                    test = ast.parse(f"hasattr({ast.unparse(asked.value)}, {asked.attr!r})", mode="eval").body
                    changes[node] = ast.copy_location(
                        ast.If(placed(test, node), [first, *rest], lacking), node
                    )
    replaced(module, changes)


def _only_attribute(statement: ast.stmt) -> ast.Attribute | None:
    match statement:
        case (
            ast.Assign([ast.Name()], ast.Attribute(ast.Name()) as asked)
            | ast.Return(ast.Attribute(ast.Name()) as asked)
            | ast.Expr(ast.Attribute(ast.Name()) as asked)
        ):
            return asked
    return None


def flag_late_fields(module: ast.Module) -> None:
    """A field that is asked for, and that only its own object's methods set, gets a flag that says so."""
    nodes = descendants(module)
    questions = [
        (node, node.args[0], node.args[1].value)
        for node in nodes
        if isinstance(node, ast.Call) and last_name(node) == "hasattr" and len(node.args) == 2
        if isinstance(node.args[1], ast.Constant)
    ]
    changes: dict[ast.AST, ast.AST | list[ast.stmt]] = {}
    for name in dict.fromkeys(str(name) for _, _, name in questions):
        stores = [e for e in nodes if isinstance(e, ast.Attribute) and e.attr == name and not _is_read(e)]
        flag, asking = f"has_{name.lstrip('_')}", [each for each in questions if each[2] == name]
        flag = "_" * name.startswith("_") + flag
        for home in classes_of(module):
            inside = descendants(home)
            setting = [each for each in inside if isinstance(each, ast.stmt) and _sets(each, name)]
            is_own = len(setting) == len(stores) > 0 and all(
                call in inside and last_name(whole) == "self" for call, whole, _ in asking
            )
            if is_own and not _always_has(home, name) and flag not in map(last_name, nodes):
                home.body.insert(
                    bool(ast.get_docstring(home)), placed(ast.parse(f"{flag} = False").body[0], home)
                )
                for each in setting:
                    changes[each] = [each, placed(ast.parse(f"self.{flag} = True").body[0], each)]
                for call, whole, _ in asking:
                    changes[call] = ast.copy_location(ast.Attribute(whole, flag, ast.Load()), call)
    replaced(module, changes)


def _is_read(attribute: ast.Attribute) -> bool:
    return isinstance(attribute.ctx, ast.Load)


def _sets(statement: ast.stmt, name: str) -> bool:
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    return any(each and ast.unparse(each) == f"self.{name}" for each in targets)


def _always_has(home: ast.ClassDef, name: str) -> bool:
    made = (each for function in functions_of(home) if function.name == "__init__" for each in function.body)
    shared = (target for each in home.body if isinstance(each, ast.Assign) for target in each.targets)
    return name in map(field_set_by, made) or name in map(last_name, shared)
