"""Parts of the standard library, written in Python and translated with the program that uses them.

They are in `library/supplement`. A name with a dot first is a method of strings or numbers.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from functools import cache
from importlib.resources import files

from transglot.languages.python import library
from transglot.languages.python.reader.aliases import imported_names
from transglot.languages.python.reader.trees import last_name, placed, position, replaced
from transglot.languages.python.reader.tries import branching_dictionaries
from transglot.languages.python.reader.webs import Webs, bound_name
from transglot.languages.python.reader.wishes import Wishes
from transglot.languages.python.walking import descendants

Definition = ast.FunctionDef | ast.ClassDef
_OPERATORS: dict[type, str] = {
    ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow", ast.USub: "neg", ast.FormattedValue: "format",
}  # fmt: skip
_BUILT_INS = ("abs", "float", "format", "int", "round")
_OPTIONAL = {f"__{name}__" for name in (*_OPERATORS.values(), *_BUILT_INS)}
"""The special methods that are left out unless some code could call them."""
_ROUNDING = re.compile(r"decimal\.ROUND_(UP|DOWN|CEILING|FLOOR|HALF_(UP|DOWN|EVEN))")
_MARK = re.compile(r'^@stands_for\("([\w.]*)"\)\n(?=(?:def|class) (\w+))', re.M)


@cache
def _source() -> str:
    return "".join(each.read_text(encoding="utf-8") for each in (files(library) / "supplement").iterdir())


@cache
def _names() -> dict[str, str]:
    """Of each definition, by the full name that it stands for. That of a method starts with a dot."""
    return dict(_MARK.findall(_source()))


@cache
def _definitions() -> dict[str, Definition]:
    return {e.name: e for e in ast.parse(_MARK.sub("", _source())).body if isinstance(e, Definition)}


def _member_asked(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.FormattedValue) and not node.format_spec:
        return ""
    name = node.id if isinstance(node, ast.Name) else _OPERATORS.get(type(getattr(node, "op", node)))
    return f"__{name}__"


def _is_in_table(call: ast.Call) -> bool:
    """With text to read from, or with a fixed number of sets."""
    if last_name(call) == "intersection":
        return not any(isinstance(each, ast.Starred) for each in call.args)
    return last_name(call) == "StringIO" and bool(call.args)


def _needed(definition: Definition, asked: Collection[str]) -> list[ast.AST]:
    """Of a class, its bases, the members that are asked for, and the special methods."""
    if isinstance(definition, ast.FunctionDef):
        return [definition]
    names = ((each, getattr(each, "name", "__")) for each in definition.body)
    kept = (each for each, name in names if name in asked or (name.endswith("__") and name not in _OPTIONAL))
    return [*definition.bases, *kept]


class Supplement:
    def __init__(self, modules: Sequence[ast.Module], wishes: Wishes) -> None:
        helpers, suffixes = wishes.helpers, {each.call: f"_{each.suffix}" for each in wishes.copies}
        self.implicit: set[ast.AST] = set()
        self._homes: dict[str, int] = {}
        """By its name in the program, the module that holds each definition."""
        self._uses: list[ast.Name] = []
        every = [descendants(module) for module in modules]
        self._bound = {bound_name(node) for nodes in every for node in nodes}
        wanted = [list(self._wanted(*each)) for each in zip(modules, every, strict=True)]
        roots = {*helpers, *(name for uses in wanted for _, name in uses)}
        self._asked = self._members_asked(roots, every) if roots else set()
        for at, (module, uses) in enumerate(zip(modules, wanted, strict=True)):
            changes: dict[ast.AST, ast.AST] = {}
            calls = (each for each in every[at] if isinstance(each, ast.Call)) if uses else ()
            copied = {each.func: suffixes.get(position(each), "") for each in calls}
            for node, name in uses:
                if name in _definitions():
                    self._add(name, module, at, node, suffix := copied.get(node, ""))
                    changes[node] = self._in_place_of(node, name + suffix)
                else:
                    changes[node] = ast.copy_location(ast.Constant(name), node)
            replaced(module, changes)
        for at, module in [each for each in enumerate(modules) if each[1].body][:1]:
            for name in sorted(helpers):
                self._add(name, module, at, module.body[-1])

    def _wanted(self, module: ast.Module, nodes: Sequence[ast.AST]) -> Iterator[tuple[ast.expr, str]]:
        """Each with the name of a definition, or of a way of rounding."""
        yield from ((node, "Branches") for node in branching_dictionaries(nodes))
        imported = {"complex": "complex", **imported_names(module)}
        known = {each.func for each in nodes if isinstance(each, ast.Call) and _is_in_table(each)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, complex):
                yield node, "Complex"
            elif isinstance(node, ast.Name | ast.Attribute | ast.Call) and node not in known:
                if name := _names().get(full := self._full_name(node, imported)):
                    yield node, name
                elif _ROUNDING.fullmatch(full):
                    yield node, full.removeprefix("decimal.")

    def _members_asked(self, roots: set[str], every: Sequence[Sequence[ast.AST]]) -> set[str]:
        """By the program, and by all of the supplement that it reaches."""
        asked = {_member_asked(node) for nodes in every for node in nodes}
        seen: set[ast.AST] = set()
        while more := [
            part
            for name in roots & _definitions().keys()
            for part in _needed(_definitions()[name], asked)
            if part not in seen
        ]:
            seen.update(more)
            nodes = [node for part in more for node in descendants(part)]
            roots = roots | {node.id for node in nodes if isinstance(node, ast.Name)}
            asked.update(map(_member_asked, nodes))
        return asked

    def has(self, name: str, own_name: str = "") -> bool:
        """Whether the program uses that definition, and if a name is given, knows it by that."""
        return self.own_name(name) in self._homes and own_name in ("", self.own_name(name))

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
            case ast.Attribute(ast.Attribute() as owner, name):
                return f"{self._full_name(owner, imported)}.{name}".removeprefix(".")
            case ast.Call(ast.Attribute(_, name)) if name not in self._bound:
                return f".{name}"
        return ""

    def own_name(self, name: str) -> str:
        return self.own_name(name + "_") if name in self._bound else name

    def _in_place_of(self, node: ast.expr, name: str) -> ast.expr:
        self._uses.append(made := ast.copy_location(ast.Name(self.own_name(name), ast.Load()), node))
        match node:
            case ast.Constant(complex(imag=part)):
                return placed(ast.Call(made, [ast.Constant(0.0), ast.Constant(part)], []), node)
            case _ if name == "Branches":
                return ast.copy_location(ast.Call(made, [], []), node)
            case ast.Call(ast.Attribute(whole), given, named):
                return ast.copy_location(ast.Call(made, [whole, *given], named), node)
        return made

    def _add(
        self, name: str, module: ast.Module, at: int, use: ast.expr | ast.stmt, suffix: str = ""
    ) -> None:
        """With a `suffix` it is a copy, for arguments of other types."""
        if self.own_name(name + suffix) in self._homes:
            return
        made = placed(deepcopy(_definitions()[name]), use)
        made.name, made.col_offset = self.own_name(name + suffix), 0
        self._homes[made.name] = at
        if isinstance(made, ast.ClassDef):
            needed = _needed(made, self._asked)
            made.body = [each for each in made.body if each in needed]
        for node in descendants(made):
            self.implicit.add(node)
            if isinstance(node, ast.Name) and node.id in _definitions():
                self._add(node.id, module, at, use)
                node.id = self.own_name(node.id)
                self._uses.append(node)
        bases = set(map(last_name, getattr(made, "bases", ())))
        module.body.insert(
            max((at + 1 for at, e in enumerate(module.body) if bound_name(e) in bases), default=0), made
        )
