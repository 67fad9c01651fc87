"""What only names a type, in terms of plain classes: aliases, unions, `TypedDict` and `cast`."""

import ast
from collections import Counter
from collections.abc import Sequence

from transglot.languages.python.reader.records import keys_of
from transglot.languages.python.reader.trees import classes_of, last_name, placed, replaced
from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants


def drop_casts(module: ast.Module) -> None:
    nodes = descendants(module)
    is_own = any(isinstance(each, ast.FunctionDef) and each.name == "cast" for each in nodes)
    for node in reversed(nodes) if not is_own else ():
        match node:
            case ast.Call(callee, [_, value], []) if ast.unparse(callee) in ("cast", "typing.cast"):
                replaced(module, {node: value})


def resolve_class_aliases(module: ast.Module) -> None:
    """`A = B` gives way to `B`, and `Shape = Circle | Square` becomes the base of both."""
    classes = {each.name: each for each in classes_of(module)}
    for at, node in enumerate(module.body if classes else ()):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                members = [classes.get(each) for each in _alternatives(value)]
                if all(members) and Counter(map(bound_name, descendants(module)))[name] == 1:
                    module.body[at] = _alias(module, node, name, list(filter(None, members)))
    for base in [each for each in classes_of(module) if each.name not in classes]:
        module.body.remove(base)
        heirs = (each for each in classes.values() if base.name in map(last_name, each.bases))
        module.body.insert(module.body.index(next(heirs)), base)


def _alternatives(node: ast.expr) -> list[str]:
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            return _alternatives(left) + _alternatives(right)
        case ast.Subscript(whole, ast.Tuple(items)) if last_name(whole) == "Union":
            return [name for each in items for name in _alternatives(each)]
        case ast.Name(name) | ast.Constant(str(name)) if isinstance(node, ast.Name) or name[:1].isupper():
            return [name]
    return [""]


def _alias(module: ast.Module, node: ast.stmt, name: str, members: Sequence[ast.ClassDef]) -> ast.stmt:
    if isinstance(getattr(node, "value", None), ast.Name):
        for each in (one for one in descendants(module) if isinstance(one, ast.Name) and one.id == name):
            each.id = members[0].name
        return ast.copy_location(ast.Pass(), node)
    if len(members) < 2 or any(each.bases for each in members):
        return node
    for member in members:
        member.bases.append(ast.copy_location(ast.Name(name, ast.Load()), member))
    return placed(ast.parse(f"class {name}: pass").body[0], node)


def make_typed_dictionaries(module: ast.Module) -> set[str]:
    """Each `TypedDict` becomes a record, as do the dictionaries that have its keys. Give their names."""
    by_keys: dict[tuple[str, ...], str] = {}
    for node in classes_of(module):
        if list(map(last_name, node.bases)) == ["TypedDict"] and not node.keywords:
            node.bases, node.decorator_list = [], [placed(ast.Name("dataclass", ast.Load()), node)]
            fields = (last_name(each.target) for each in node.body if isinstance(each, ast.AnnAssign))
            by_keys[tuple(fields)] = node.name
    changes: dict[ast.AST, ast.AST] = {}
    for each in descendants(module) if by_keys else ():
        if isinstance(each, ast.Dict) and (name := by_keys.get(keys_of(each))):
            callee = ast.copy_location(ast.Name(name, ast.Load()), each)
            changes[each] = ast.copy_location(ast.Call(callee, each.values, []), each)
    replaced(module, changes)
    return set(by_keys.values())
