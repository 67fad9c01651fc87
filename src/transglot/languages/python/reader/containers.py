"""A class that extends `list`, `dict` or `set` holds one instead, and passes on what it inherits."""

import ast

from transglot.languages.python.reader.trees import last_name, placed, replaced
from transglot.languages.python.walking import descendants

_FIELD = "self._contents"
_SHARED = """
def __len__(self): return len(self._contents)
def __iter__(self): return iter(self._contents)
def __contains__(self, item): return item in self._contents
def __eq__(self, other): return self._contents == other._contents
def clear(self): self._contents.clear()
"""
_INDEXED = """
def __getitem__(self, key): return self._contents[key]
def __setitem__(self, key, value): self._contents[key] = value
def __delitem__(self, key): del self._contents[key]
"""
_LIST = """
def append(self, item): self._contents.append(item)
def extend(self, items): self._contents.extend(items)
def insert(self, index: int, item): self._contents.insert(index, item)
def pop(self, index: int = -1): return self._contents.pop(index)
def remove(self, item): self._contents.remove(item)
def index(self, item): return self._contents.index(item)
def count(self, item): return self._contents.count(item)
def reverse(self): self._contents.reverse()
def sort(self): self._contents.sort()
"""
_DICT = """
def get(self, key, default=None): return self._contents.get(key, default)
def setdefault(self, key, default): return self._contents.setdefault(key, default)
def pop(self, key): return self._contents.pop(key)
def update(self, other): self._contents.update(other)
def keys(self): return list(self._contents)
def values(self): return list(self._contents.values())
def items(self): return list(self._contents.items())
"""
_SET = """
def add(self, item): self._contents.add(item)
def discard(self, item): self._contents.discard(item)
def remove(self, item): self._contents.remove(item)
def update(self, items): self._contents.update(items)
"""
CONTAINERS = {"list": _SHARED + _INDEXED + _LIST, "dict": _SHARED + _INDEXED + _DICT, "set": _SHARED + _SET}
"""Each with the methods that it gives."""
_SPELLINGS = {
    "__getitem__": "{0}[{1}]", "__setitem__": "{0}[{1}] = {2}", "__delitem__": "del {0}[{1}]",
    "__len__": "len({0})", "__iter__": "iter({0})", "__contains__": "{1} in {0}", "__repr__": "repr({0})",
}  # fmt: skip


def hold_contents(node: ast.ClassDef) -> None:
    methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    kind = last_name(node.bases[0]) if len(node.bases) == 1 else ""
    if kind not in CONTAINERS:
        return
    changes: dict[ast.AST, ast.AST] = {}
    for each in descendants(node):
        call = each.value if isinstance(each, ast.Expr) else each
        if isinstance(call, ast.Call) and call not in changes and (code := _on_contents(call, kind)):
            made = ast.parse(code).body[0]
            if isinstance(each, ast.Expr):
                changes[each], changes[call] = placed(made, each), call
            elif isinstance(made, ast.Expr):
                changes[each] = placed(made.value, call)
    replaced(node, changes)
    start = placed(ast.parse(f"def __init__(self): {_FIELD} = {kind}()").body[0], node)
    assert isinstance(start, ast.FunctionDef)
    if (own := methods.get("__init__")) is None:
        node.body.append(start)
        return
    at = bool(ast.get_docstring(own))
    own.body[at:at] = [] if f"{_FIELD} = " in ast.unparse(own) else [placed(start.body[0], own)]


def _on_contents(call: ast.Call, kind: str) -> str | None:
    """For the call of a method of the base."""
    if not isinstance(call.func, ast.Attribute) or last_name(call.func.value) not in ("super", kind):
        return None
    given, name = list(map(ast.unparse, (*call.args, *call.keywords))), call.func.attr
    if not isinstance(call.func.value, ast.Call) and given[:1] != ["self"]:
        return None
    given = given if isinstance(call.func.value, ast.Call) else given[1:]
    if name == "__init__":
        return f"{_FIELD} = {kind}({', '.join(given)})"
    if name in _SPELLINGS and _SPELLINGS[name].count("{") == len(given) + 1:
        return _SPELLINGS[name].format(_FIELD, *(f"({each})" for each in given))
    return f"{_FIELD}.{name}({', '.join(given)})"
