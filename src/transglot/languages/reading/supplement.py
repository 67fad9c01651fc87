"""The parts of a standard library that no target has, written in the source's own language.

A program gets each part when it first asks for it, and keeps only the functions that it reaches.
A part is named after a class or function. A dot before the name means a method that takes its object first.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import ClassVar

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand
from transglot.ir.refusal import Place
from transglot.ir.traversal import walk
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.brace_files import BraceReader
from transglot.languages.reading.spaces import Space
from transglot.passes.naming import globals_of
from transglot.passes.objects import classes_in

_WRAPS = "// wraps\n"


class Supplement:
    """A folder of parts. Each starts with `//: NAME...`, and then `// wraps` if it relies on overflow."""

    def __init__(self, package: str) -> None:
        self._package = package

    @cached_property
    def parts(self) -> Mapping[str, str]:
        whole = "".join(
            e.read_text(encoding="utf-8") for e in (files(self._package) / "supplement").iterdir()
        )
        _, *pieces = re.split(r"^//: (.+)\n", whole, flags=re.M)
        pairs = zip(pieces[::2], pieces[1::2], strict=True)
        return {name: code for names, code in pairs for name in names.split()}


class Supplemented(BraceReader):
    supplement: ClassVar[Supplement]

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._supplied: dict[str, Space] = {}
        """By the code of the part."""
        self.supplied_at: Place | None = None
        """While a part is read: the top of the file that asked for it."""

    def collect_part(self, root: Node, space: Space) -> None:
        """For a language that has a `supplement`."""
        raise NotImplementedError

    def supplied(self, name: str) -> Space | None:
        """That in which the part of this name declares its functions and classes."""
        if (code := self.supplement.parts.get(name)) is None:
            return None
        if code not in self._supplied:
            space = self._supplied[code] = Space()
            place = Place(self.module.file_of(self.function.place).offset + 1, 0)
            cautions = n.Caution.WIDTH if code.startswith(_WRAPS) else n.Caution.NONE
            with self.aside():
                self.supplied_at, self.private, self._cautions = place, None, lambda _: cautions
                self._doc, self._read = None, {}
                self.collect_part(self.layout.syntax.parse(code.removeprefix(_WRAPS)).root_node, space)
        return self._supplied[code]

    def supplied_call(self, name: str, operands: Sequence[Operand]) -> n.Expr:
        """A call of the part's function of that name, or else of the first that it declares."""
        space = self.supplied(name)
        assert space
        return self.invoke_among(space.functions.get(name) or next(iter(space.functions.values())), operands)

    def macro_supplied(self, name: n.Expr, *values: n.Expr) -> n.Expr:
        return self.supplied_call(self.text_of(name) or "", values)

    def supplied_class(self, name: str) -> Space | None:
        """The one that a part declares, whatever it calls that."""
        return (part := self.supplied(name)) and next(iter(part.spaces.values()), None)

    def supplied_object(self, name: str, operands: Sequence[Operand], *arguments: t.Type) -> n.Expr:
        """`arguments` are those of the type."""
        space = self.supplied_class(name)
        assert space and space.home
        return self.new_object(t.ObjectOf(space.home, arguments), operands)

    def place_of(self, node: Node) -> Place:
        return self.supplied_at or super().place_of(node)

    def last_line_of(self, node: Node) -> int:
        return self.supplied_at.line if self.supplied_at else super().last_line_of(node)

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        module = super().read(cautions, types)
        if self._supplied:
            self._drop_unreached()
            self._yield_names()
        return module

    def _drop_unreached(self) -> None:
        spaces = [each for top in self._supplied.values() for each in (top, *top.spaces.values())]
        homes = {each.home for each in spaces if each.home}
        free = {f for each in self._supplied.values() for group in each.functions.values() for f in group}
        every = self.module.functions
        holders = {variable: f for f in every if not f.place.column for variable in globals_of(f)}
        spare = {f for f in every if f.home in homes or f in free} | set(holders.values())
        reached, unused = [f for f in every if f not in spare], set(homes)

        def reach(used: object) -> None:
            if isinstance(used, n.Function) and used in spare:
                spare.remove(used)
                reached.append(used)
            elif isinstance(used, n.Class) and used in unused:
                unused.remove(used)
                reach_classes(*used.bases, *(each.type for each in used.fields))
                for f in (each for each in every if each.home is used):
                    if f.overrides or (f.special and not f.is_constructor):  # Nothing needs to name these.
                        reach(f)

        def reach_classes(*types: t.Type) -> None:
            for home in (each for type_ in set(types) for each in classes_in(type_)):
                reach(home)

        for home in (each for each in self.module.classes if each not in homes):
            reach_classes(*home.bases, *(each.type for each in home.fields))
        for function in reached:
            nodes = walk(function.body)
            values = (
                each.type for each in (*nodes, *function.parameters) if not isinstance(each, n.Statement)
            )
            for each in (function.home, *function.overrides):
                reach(each)
            reach_classes(function.result, *values)
            for node in nodes:
                if isinstance(node, n.Try):
                    for caught in (each for handler in node.handlers for each in handler.failures):
                        reach(caught)
                reach(holders.get(node) if isinstance(node, n.Variable) else getattr(node, "function", None))
        self.module.functions = [f for f in every if f not in spare]
        self.module.classes[:] = [each for each in self.module.classes if each not in unused]

    def _yield_names(self) -> None:
        """A function of a part is no overload of the program's, nor of another part's."""
        taken = {f.name for f in self.module.functions if f.place.column and not f.home}
        for space in self._supplied.values():
            for name, group in space.functions.items():
                while name in taken:
                    name += "_"
                taken.add(name)
                for function in group:
                    function.name = name
