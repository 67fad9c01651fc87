"""An enumeration whose values are floats or tuples has plain constants, and properties that look those up."""

import ast
from collections.abc import Mapping

from transglot.languages.python.reader.trees import functions_of, placed
from transglot.languages.python.walking import descendants

_OF_LITERALS = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.USub)


def look_up_values(node: ast.ClassDef) -> list[ast.FunctionDef]:
    """Give the constructor, if that is no longer needed."""
    constants = [each for each in node.body if isinstance(each, ast.Assign)]
    values = {ast.unparse(each.targets[0]): each.value for each in constants}
    is_literal = all(isinstance(e, _OF_LITERALS) for value in values.values() for e in descendants(value))
    held = list(map(ast.literal_eval, values.values())) if is_literal else []
    if len(set(held)) < len(values) or not any(isinstance(each, tuple | float) for each in held):
        return []
    tables, constructors = {"value": values}, [each for each in functions_of(node) if each.name == "__init__"]
    for constructor in constructors:
        if (fields := _fields(constructor, values)) is None:
            return []
        tables |= fields
        node.body.remove(constructor)
    for at, each in enumerate(constants):
        each.value = ast.copy_location(ast.Constant(at), each.value)
    node.body += [placed(_property(node.name, *each), node) for each in tables.items()]
    return constructors


def _fields(
    constructor: ast.FunctionDef, values: Mapping[str, ast.expr]
) -> dict[str, dict[str, ast.expr]] | None:
    """None unless it only keeps its arguments."""
    this, *names = (each.arg for each in constructor.args.args)
    arguments = {constant: getattr(value, "elts", [value]) for constant, value in values.items()}
    if any(len(each) != len(names) for each in arguments.values()):
        return None
    fields = {}
    for statement in constructor.body:
        match statement:
            case ast.Assign([ast.Attribute(ast.Name(whole), field)], ast.Name(name)) if (
                whole == this and name in names
            ):
                fields[field] = {constant: own[names.index(name)] for constant, own in arguments.items()}
            case _:
                return None
    return fields


def _property(home: str, name: str, values: Mapping[str, ast.expr]) -> ast.stmt:
    *earlier, last = values
    tests = "".join(f" if self == {home}.{each}: return {ast.unparse(values[each])}\n" for each in earlier)
    return ast.parse(f"@property\ndef {name}(self):\n{tests} return {ast.unparse(values[last])}").body[0]
