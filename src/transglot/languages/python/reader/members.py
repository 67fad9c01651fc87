"""Members of a class that its source only implies: second names for methods, and those of abstract bases."""

import ast
from collections.abc import Collection, Iterator
from copy import deepcopy

from transglot.languages.python.reader.containers import CONTAINERS
from transglot.languages.python.reader.trees import last_name, placed, replaced
from transglot.languages.python.reader.webs import parameters_of
from transglot.languages.python.walking import descendants

_SEQUENCE = """
def __iter__(self):
    for index in range(len(self)):
        yield self[index]
def index(self, value): return list(self).index(value)
def count(self, value): return list(self).count(value)
"""
_SET = """
def __eq__(self, other): return len(self) == len(other) and all(item in other for item in self)
def __le__(self, other): return all(item in other for item in self)
def isdisjoint(self, other): return not any(item in self for item in other)
"""
_MUTABLE_SET = """
def remove(self, value):
    if value not in self:
        raise KeyError(value)
    self.discard(value)
def __ior__(self, items):
    for item in items:
        self.add(item)
    return self
"""
_MAPPING = """
def __eq__(self, other): return {key: self[key] for key in self} == {key: other[key] for key in other}
def __contains__(self, key):
    try:
        self[key]
    except KeyError:
        return False
    return True
def get(self, key, default=None): return self[key] if key in self else default
def keys(self): return list(self)
def values(self): return [self[key] for key in self]
def items(self): return [(key, self[key]) for key in self]
"""
_MUTABLE_SEQUENCE = """
def append(self, value): self.insert(len(self), value)
def extend(self, values):
    for value in list(values):
        self.append(value)
"""
ABSTRACT_BASES = {
    **dict.fromkeys(
        ["Callable", "Collection", "Container", "Hashable", "Iterable", "Iterator", "Reversible", "Sized"], ""
    ),
    "Sequence": _SEQUENCE,
    "MutableSequence": _SEQUENCE + _MUTABLE_SEQUENCE,
    "AbstractSet": _SET,
    "Set": _SET,
    "MutableSet": _SET + _MUTABLE_SET,
    "Mapping": _MAPPING,
    "MutableMapping": _MAPPING,
    **CONTAINERS,
}
"""Each with the methods that it gives."""
OF_OPERATORS: dict[type, str] = {ast.BitOr: "__ior__", ast.LtE: "__le__", ast.Delete: "__delitem__"}
"""The special methods among those that are only needed where the program has such a node."""
_OF_PYTHON_2 = frozenset({"__nonzero__", "__div__", "__idiv__", "__rdiv__", "__unicode__", "__cmp__"})


def mixed_in(node: ast.ClassDef, mentioned: Collection[str]) -> Iterator[ast.stmt]:
    """What its abstract bases give it, as far as the program can tell."""
    own = {getattr(each, "name", "") for each in node.body}
    for base in node.bases:
        for method in ast.parse(ABSTRACT_BASES.get(last_name(base), "")).body:
            name = getattr(method, "name", "")
            if name not in own and (
                name in mentioned or (name.endswith("__") and name not in OF_OPERATORS.values())
            ):
                own.add(name)
                yield placed(method, node)


def second_name(statement: ast.stmt, home: ast.ClassDef) -> ast.stmt | None:
    """For `__repr__ = __str__` and its like, a method that passes the call on."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Name(other)):
            models = [each for each in home.body if isinstance(each, ast.FunctionDef) and each.name == other]
        case _:
            return None
    if not models or models[-1].decorator_list or models[-1].args.kwarg or not models[-1].args.args:
        return None
    if name in _OF_PYTHON_2 or other == "__next__":
        return ast.copy_location(ast.Pass(), statement)
    made, given = deepcopy(models[-1]), models[-1].args
    this, *rest = (
        f"*{e.arg}" if e is given.vararg else f"{e.arg}={e.arg}" if e in given.kwonlyargs else e.arg
        for e in parameters_of(models[-1])
    )
    keyword = "return " * any(isinstance(each, ast.Yield) or _gives_value(each) for each in descendants(made))
    made.name, made.body = name, ast.parse(f"{keyword}{this}.{other}({', '.join(rest)})").body
    return placed(made, statement)


def _gives_value(node: ast.AST) -> bool:
    return isinstance(node, ast.Return | ast.YieldFrom) and node.value is not None


def new_as_init(node: ast.ClassDef, fields: Collection[str]) -> None:
    """A named tuple's `__new__` that ends by handing its fields to that of its base."""
    for method in (
        each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "__new__"
    ):
        match last := method.body[-1]:
            case ast.Return(ast.Call(ast.Attribute(_, "__new__"), [_, *values], [])) if len(values) == len(
                fields
            ):
                codes = (
                    f"self.{name} = {ast.unparse(each)}" for name, each in zip(fields, values, strict=True)
                )
                method.body[-1:] = [placed(ast.parse(each).body[0], last) for each in codes]
                method.name, method.args.args[0].arg = "__init__", "self"


def give_message(node: ast.ClassDef, constructor: ast.FunctionDef) -> bool:
    """An exception that tells its base nothing still has a message: its arguments, or its own text.

    Tell whether the base now gets that.
    """
    if any(last_name(each) == "__init__" for each in descendants(constructor)):
        return False
    names = [each.arg for each in constructor.args.args[1:]]
    message = f"str(({', '.join(names)}))" if names else ""
    is_known = True
    for method in (
        each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "__str__"
    ):
        message = _text_from_parameters(method, constructor)
        is_known = bool(message)
    at = bool(ast.get_docstring(constructor))
    constructor.body.insert(at, placed(ast.parse(f"super().__init__({message})").body[0], constructor))
    return is_known


def _text_from_parameters(method: ast.FunctionDef, constructor: ast.FunctionDef) -> str:
    """Empty unless it only needs fields that are parameters of the constructor."""
    given: dict[str, ast.expr] = {}
    for each in (one for one in constructor.body if isinstance(one, ast.Assign)):
        sides = (getattr(side, "elts", [side]) for side in (each.targets[0], each.value))
        given |= {ast.unparse(a): b for a, b in zip(*sides, strict=False) if isinstance(b, ast.Name)}
    if not isinstance(made := deepcopy(method.body[-1]), ast.Return) or len(method.body) > 1:
        return ""
    fields = (each for each in descendants(made) if isinstance(each, ast.Attribute))
    replaced(made, {each: given[ast.unparse(each)] for each in fields if ast.unparse(each) in given})
    is_free = not any(_spells(each, "self") for each in descendants(made))
    return ast.unparse(made.value) if is_free and made.value else ""


def call_base_first(constructor: ast.FunctionDef) -> None:
    """Where a message is put together before the call of the base's constructor, it moves into that call."""
    body = constructor.body
    calls = (at for at, each in enumerate(body) if last_name(getattr(each, "value", None)) == "__init__")
    at = next(calls, 0)
    while at and isinstance(step := body[at - 1], ast.Assign) and len(step.targets) == 1:
        target = ast.unparse(step.targets[0])
        uses = [each for each in descendants(body[at]) if _spells(each, target)]
        if len(uses) > 1 or (not uses and isinstance(step.targets[0], ast.Name)):
            return
        body[at - 1 : at + 1] = [replaced(body[at], dict.fromkeys(uses, deepcopy(step.value))), step]
        later = (each for statement in body[at + 1 :] for each in descendants(statement))
        if isinstance(step.targets[0], ast.Name) and not any(_spells(each, target) for each in later):
            del body[at]
        at -= 1


def message_method(node: ast.ClassDef, constructor: ast.FunctionDef) -> list[ast.stmt]:
    """A message that takes a loop to make gets a method, since no loop may precede the base's call."""
    for call in (
        each
        for each in descendants(constructor)
        if isinstance(each, ast.Call) and last_name(each) == "__init__"
    ):
        parts = descendants(call.args[0]) if len(call.args) == 1 else []
        named = {each.id for each in parts if isinstance(each, ast.Name)}
        if "self" not in named and any(isinstance(each, ast.comprehension) for each in parts):
            names = ", ".join(each.arg for each in parameters_of(constructor) if each.arg in named)
            code = f"@staticmethod\ndef _make_message({names}): return {ast.unparse(call.args[0])}"
            call.args = [placed(ast.parse(f"{node.name}._make_message({names})", mode="eval").body, call)]
            return [placed(ast.parse(code).body[0], call)]
    return []


def _spells(node: ast.AST, code: str) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) == code
