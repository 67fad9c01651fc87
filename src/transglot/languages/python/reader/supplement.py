"""Parts of the standard library, written in Python and translated with the program that uses them."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from functools import cache
from importlib.resources import files

from transglot.languages.python import library
from transglot.languages.python.reader.aliases import imported_names
from transglot.languages.python.reader.trees import last_name, placed, replaced
from transglot.languages.python.reader.tries import branching_dictionaries
from transglot.languages.python.reader.webs import Webs, bound_name
from transglot.languages.python.walking import descendants

Definition = ast.FunctionDef | ast.ClassDef
_MARK = re.compile(r'^@stands_for\("([\w.]*)"\)\n(?=(?:def|class) (\w+))', re.M)


@cache
def _source() -> str:
    return (files(library) / "supplement.py.txt").read_text(encoding="utf-8")


@cache
def _names() -> dict[str, str]:
    """Of each definition, by the full name that it stands for. That of a method starts with a dot."""
    return dict(_MARK.findall(_source()))


@cache
def _definitions() -> dict[str, Definition]:
    return {e.name: e for e in ast.parse(_MARK.sub("", _source())).body if isinstance(e, Definition)}


def _static_names(function: ast.FunctionDef) -> Iterator[str]:
    """What it asks of the supplement's classes themselves."""
    for node in descendants(function):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in _definitions():
            yield node.attr


class Supplement:
    def __init__(self, modules: Sequence[ast.Module], helpers: Collection[str]) -> None:
        """The `helpers` are wanted although the program does not name them."""
        self.implicit: set[ast.AST] = set()
        self._homes: dict[str, int] = {}
        """By its name in the program, the module that holds each definition."""
        self._uses: list[ast.Name] = []
        every = [descendants(module) for module in modules]
        self._bound = {bound_name(node) for nodes in every for node in nodes}
        self._asked = {node.attr for nodes in every for node in nodes if isinstance(node, ast.Attribute)}
        for at, (module, nodes) in enumerate(zip(modules, every, strict=True)):
            imported, changes = imported_names(module), dict[ast.AST, ast.AST]()
            for node in branching_dictionaries(nodes):
                self._add("Branches", module, at, node)
                changes[node] = ast.copy_location(ast.Call(self._use("Branches", node), [], []), node)
            # With text to read from, the table has it.
            readers = {
                e.func for e in nodes if isinstance(e, ast.Call) and e.args and last_name(e) == "StringIO"
            }
            for node in (each for each in nodes if isinstance(each, ast.Name | ast.Attribute | ast.Call)):
                if node not in readers and (name := _names().get(self._full_name(node, imported))):
                    self._add(name, module, at, node)
                    changes[node] = self._use(name, node)
            replaced(module, changes)
        for at, module in [each for each in enumerate(modules) if each[1].body][:1]:
            for name in sorted(helpers):
                self._add(name, module, at, module.body[-1])

    @property
    def names(self) -> set[str]:
        return set(self._homes)

    def link(self, webs: Webs) -> None:
        for each in self._uses:
            webs.variables.setdefault(each, webs.tops[self._homes[each.id]][each.id])

    def _full_name(self, node: ast.expr, imported: dict[str, str]) -> str:
        match node:
            case ast.Name(name):
                return "" if name in self._bound else imported.get(name, "")
            case ast.Attribute(ast.Name(owner), name) if owner not in self._bound:
                return f"{imported.get(owner, owner)}.{name}"
            case ast.Call(ast.Attribute(_, name)) if name not in self._bound:
                return f".{name}"
        return ""

    def own_name(self, name: str) -> str:
        return self.own_name(name + "_") if name in self._bound else name

    def _use(self, name: str, node: ast.expr) -> ast.expr:
        self._uses.append(made := ast.copy_location(ast.Name(self.own_name(name), ast.Load()), node))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            return ast.copy_location(ast.Call(made, [node.func.value, *node.args], node.keywords), node)
        return made

    def _add(self, name: str, module: ast.Module, at: int, use: ast.expr | ast.stmt) -> None:
        if self.own_name(name) in self._homes:
            return
        made = placed(deepcopy(_definitions()[name]), use)
        made.name, made.col_offset = self.own_name(name), 0
        self._homes[made.name] = at
        if isinstance(made, ast.ClassDef):
            made.body = self._needed(made.body)
        for node in descendants(made):
            self.implicit.add(node)
            if isinstance(node, ast.Name) and node.id in _definitions():
                self._add(node.id, module, at, use)
                node.id = self.own_name(node.id)
                self._uses.append(node)
        module.body.insert(0, made)

    def _needed(self, members: list[ast.stmt]) -> list[ast.stmt]:
        """The special methods, and those that the program or one of these names."""
        callers = (each for each in _definitions().values() if isinstance(each, ast.FunctionDef))
        asked, kept = (
            self._asked | {name for each in callers for name in _static_names(each)},
            list[ast.stmt](),
        )
        while more := [
            each
            for each in members
            if each not in kept and ((name := getattr(each, "name", "__")) in asked or name.endswith("__"))
        ]:
            kept += more
            asked.update(getattr(node, "attr", "") for each in more for node in descendants(each))
        return [each for each in members if each in kept]
