"""Finding the types, namespaces and constants that C++'s names stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import integer
from transglot.ir.lattice import as_member, specialised
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.idioms import THROWN_NUMBER, THROWN_TEXT
from transglot.languages.cpp.reader.sorted_lists import SortedLists
from transglot.languages.cpp.reader.spelling import path_of, plain_name, segments, template_arguments
from transglot.languages.cpp.reader.traits import TYPE_TRAITS, answer, derived_type, is_test, limit
from transglot.languages.cpp.reader.types import ITERATOR, TypeReader, cursor_into, member_type
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.spaces import Space, space_named
from transglot.syntax.trees import text_of

_NAMES = (
    "identifier", "type_identifier", "namespace_identifier", "primitive_type", "qualified_identifier",
    "template_type", "template_function", "dependent_type",
)  # fmt: skip


_KEEPS_ITERATORS = r"(\blist\s*<[^;]*>\s*::\s*(?:const_)?iterator\s*>|\bsplice\s*\([^;]*,[^;]*,)"
_SUPPLIED: dict[str, Type | None] = {
    **dict.fromkeys(("mt19937", "random_device", "Duration__", "TimePoint__", THROWN_TEXT, THROWN_NUMBER)),
    "uniform_int_distribution": t.I32,
    "uniform_real_distribution": t.F64,
    "complex": t.F64,
}
"""The classes of the supplement, each with the one template argument that it stands for."""
_ORDERS = {"less": -1, "equal": 0, "equivalent": 0, "greater": 1}


class Found(NamedTuple):
    space: Space | None = None
    type: Type | None = None


class Lookup(SortedLists):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.types = TypeReader(self)
        self.constants: dict[n.Variable, int] = {}
        self.linked_list: Space | None = None
        self.unnamed: dict[int, str] = {}
        """The names given to classes that have none, by the offset of their definitions."""

    def type_of(self, node: Node) -> Type:
        return self.types.read(node)

    def constant_in(self, node: Node) -> int | None:
        """It is parsed anew, since the grammar takes a name among template arguments for a type."""
        try:
            return folded(self.expression(self.parse_expression(text_of(node))), self.constants)
        except Refusal:
            return None

    def parse_expression(self, code: str) -> Node:
        function = self.layout.syntax.parse(f"int f() {{ return {code}; }}").root_node.children[0]
        if function.has_error:
            raise Refusal(f"`{code}` as a value")
        return parts(parts(child(function, "body"))[0])[0]

    def named_type(self, node: Node) -> Type | None:
        if node.type == "decltype":
            return self.type_of_value(self.expression(parts(node)[0]))
        if node.type in ("struct_specifier", "class_specifier", "enum_specifier"):
            if name := node.child_by_field_name("name"):
                return self.named_type(name)
            space = space_named([self.unnamed.get(node.start_byte, "")], self.levels)
            return self.type_at(space) if space else None
        return self.looked_up(segments(node)).type if node.type in _NAMES else None

    def type_of_value(self, value: n.Expr) -> Type:
        return cursor_into(self.macro_whole(value).type) if value.type == ITERATOR else value.type

    def scope_of(self, node: Node) -> Space | None:
        """The class or namespace in which the last part of a qualified name is looked for."""
        return self.looked_up(segments(node)[:-1], is_scope=True).space

    def looked_up(self, path: Sequence[Node], is_scope: bool = False) -> Found:
        found = Found()
        for at, segment in enumerate(path):
            name, is_last = plain_name(segment), at == len(path) - 1
            levels = [found.space.lineage()] if found.space else [] if at else self.levels
            if at == 0 and name in self.aliases:
                found = self._with_space(self.aliases[name])
            elif space := space_named([name], levels):
                found = self.entered(space, segment, found.type)
            elif found.type and not (name == "type" and plain_name(path[at - 1]) in TYPE_TRAITS):
                if is_last and (found.space or name == "npos"):
                    return Found()
                found = self._with_space(member_type(found.type, name))
            elif not found.type:
                found = self._with_space(self._library_scope(segment, is_last and not is_scope))
        return found

    def _library_scope(self, segment: Node, is_whole_name: bool) -> Type | None:
        name, arguments = plain_name(segment), template_arguments(segment)
        if name == "list" and arguments and (space := self._linked_list()) and space.home:
            return t.ObjectOf(space.home, (self.type_of(arguments[0]),), is_value=True)
        if name in _SUPPLIED and (space := self.supplied_class(name)) and space.home:
            if any(self.type_of(each) != _SUPPLIED[name] for each in arguments):
                raise Refusal(f"the type `{name}` with these arguments")
            return t.ObjectOf(space.home, is_value=True)
        if name == "iterator_traits" and arguments:
            return self.type_of(arguments[0])
        if (trait := name.removesuffix("_t")) in TYPE_TRAITS and arguments:
            return derived_type(trait, list(map(self.template_argument, arguments)))
        if segment.type == "decltype":
            return self.named_type(segment)
        return self.types.of_library(segment) if not is_whole_name and self.types.is_type(segment) else None

    def _linked_list(self) -> Space | None:
        """A list whose iterators are kept cannot be held as an array, so it is a class of nodes."""
        if self.linked_list is None and self.found_in_code(_KEEPS_ITERATORS):
            self.linked_list = self.supplied_class("list")
        return self.linked_list

    def template_argument(self, node: Node) -> Type | int:
        return self.type_of(node) if (value := self.constant_in(node)) is None else value

    def _with_space(self, type_: Type | None) -> Found:
        return Found(self.spaces.get(type_.of) if isinstance(type_, t.ObjectOf | t.EnumOf) else None, type_)

    def entered(self, space: Space, segment: Node, outer: Type | None) -> Found:
        """What a part of a name stands for, given the space of that name and the type before it."""
        if (type_ := self.type_at(space)) is None:
            return Found(space)
        own = (each for name, each in space.generics.items() if name not in space.borrowed)
        type_ = specialised(
            type_, dict(zip(own, map(self.type_of, template_arguments(segment)), strict=False))
        )
        if outer and space.parent:
            type_ = as_member(type_, space.parent.home, outer)
        return Found(self._with_space(type_).space or (space if space.names else None), type_)

    @staticmethod
    def type_at(space: Space) -> Type | None:
        if space.alias or space.home is None:
            return space.alias
        if space.home.refusal:
            raise Refusal(f"`{space.name}`, which could not be translated")
        found = space.home.type
        return replace(found, is_value=True) if isinstance(found, t.ObjectOf) else found

    def define_alias(self, name: str, type_: Type, generics: Mapping[str, Type]) -> None:
        if len(self.scopes) > 1:
            self.aliases[name] = type_
            return
        space = self.private if self.private and self.space is self.root else self.space
        if name not in self.space.spaces:  # as in `typedef struct Node Node`
            space.spaces[name] = Space(name, space, alias=type_, generics=dict(generics))

    def type_argument(self, callee: Node) -> Type:
        """The first template argument in a name."""
        for arguments in filter(None, map(template_arguments, segments(callee))):
            return self.type_of(arguments[0])
        raise Refusal(f"`{path_of(callee)[-1]}` without template arguments")

    def read_qualified_identifier(self, node: Node) -> n.Expr:
        *path, name = path_of(node)
        space = self.scope_of(node) if path else self.root
        if own := space and (space.member(name) or (None if path else self.scopes[0].get(name))):
            return self.usable(name, own)
        scope = path[-1] if path else ""
        if scope.endswith("_ordering") and name in _ORDERS:
            return integer(_ORDERS[name])
        if scope == "numeric_limits":
            return limit(self.type_argument(node), name)
        if name == "value" and is_test(scope):
            return answer(scope, list(map(self.type_of, template_arguments(segments(node)[-2]))))
        if template_arguments(node):
            return self.read_template_function(node)
        return integer(-1) if name == "npos" else self.library(node)

    def read_template_function(self, node: Node) -> n.Expr:
        if not is_test(name := path_of(node)[-1].removesuffix("_v")):
            raise Refusal(f"`{path_of(node)[-1]}`, which is unknown")
        return answer(name, list(map(self.type_of, template_arguments(node))))
