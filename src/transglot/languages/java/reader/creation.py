"""Java's `new`."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import integer, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import HEAPS, is_known, required, with_inner
from transglot.ir.nodes import Block, Body, Call, Comprehension, Expr, Variable
from transglot.ir.places import after, is_place, kept, pinned
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.java.reader.calls import BOUNDED_MAP
from transglot.languages.java.reader.functions import JavaFunctions
from transglot.languages.java.reader.macros import CONTENTS
from transglot.languages.java.reader.types import (
    BOXES,
    type_name,
    with_dimensions,
)
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import text_of

_UTF_8 = re.compile(r'([\w.]+\.)?UTF_8|"(?i:utf-8)"')
_COMPARATOR = re.compile(r"->|::|Comparator|comparingBy|^Collections\.reverse|_ORDER$")


class JavaCreation(JavaFunctions):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.fixed: dict[Variable, Expr] = {}
        """The values of hidden fields for the object that is about to be made."""

    def read_array_creation_expression(self, node: Node) -> Expr:
        type_, dimensions = self.type_of(child(node, "type")), node.children_by_field_name("dimensions")
        type_ = with_dimensions(type_, next((each for each in dimensions if each.type == "dimensions"), None))
        if values := node.child_by_field_name("value"):
            return self.coerce(self.expression(values), type_)
        before: Body = []
        sizes = [self.expression(parts(each)[0]) for each in dimensions if each.type == "dimensions_expr"]
        made = copy(zero_of(type_))
        self._nulls.append(made)
        for size in reversed([pinned(each, before, "size") if len(sizes) > 1 else each for each in sizes]):
            made = self.call("list.filled", size, made, result=t.ListOf(made.type, kind=Kind.ARRAY))
        return after(before, made)

    def read_object_creation_expression(self, node: Node) -> Expr:
        type_, arguments = self._created_type(node), parts(child(node, "arguments"))
        type_ = self._with_declared_arguments(type_, node)
        if type_name(child(node, "type")) == "Object" and node.children[-1].type != "class_body":
            return self.supplied_object("Token", [])
        if isinstance(type_, t.MapOf) and (len(arguments) == 3 or "removeEldestEntry" in text_of(node)):
            type_ = self.supplied_type(BOUNDED_MAP, *t.inner_types(type_))
        if node.children[-1].type == "class_body" and isinstance(type_, t.Container):
            return self._initialised_container(node, type_, arguments)
        if node.children[-1].type == "class_body":
            return self.anonymous_object(node, type_, arguments)
        if isinstance(type_, t.ObjectOf):
            outer = self.fixed
            if node.children[0].type != "new" and self.spaces[type_.of].hidden:
                self.fixed = {self.spaces[type_.of].hidden[0]: self.expression(node.children[0])}
            made, self.fixed = self.new_object(type_, list(map(self.deferred, arguments))), outer
            return made
        if type_ in (t.READER, t.WRITER) and arguments:
            return self.new_stream(type_name(child(node, "type")), type_, arguments)
        return self.new_standard(node, type_, arguments)

    def _created_type(self, node: Node) -> Type:
        """In `outer.new Inner()`, the name is one that the outer object's class declares."""
        if node.children[0].type == "new" or not (space := self.space_of(self.expression(node.children[0]))):
            return self.type_of(child(node, "type"))
        levels, self.levels = self.levels, [space.lineage(), *self.levels]
        try:
            return self.type_of(child(node, "type"))
        finally:
            self.levels = levels

    def _with_declared_arguments(self, type_: Type, node: Node) -> Type:
        """What a `<>` stands for, if the place of the new object tells."""
        wanted = required(self.expected.get(node, t.VOID))
        if is_known(type_) or not is_known(wanted):
            return type_
        if isinstance(type_, t.ObjectOf):
            return (
                replace(type_, arguments=wanted.arguments)
                if isinstance(wanted, t.ObjectOf) and wanted.of is type_.of
                else type_
            )
        is_bare = not parts(child(node, "arguments")) and node.children[-1].type != "class_body"
        if is_bare or type(wanted) is not type(type_):
            return type_
        return with_inner(type_, [self.unwrapped(each) for each in t.inner_types(wanted)])

    def supplied_type(self, name: str, *arguments: Type) -> t.ObjectOf:
        space = self.supplied_class(name)
        assert space and space.home
        return t.ObjectOf(space.home, arguments)

    def _initialised_container(self, node: Node, type_: Type, arguments: list[Node]) -> Expr:
        """Of an anonymous class that only has blocks, which fill it."""
        blocks, before = parts(node.children[-1]), Body()
        if any(each.type != "block" for each in blocks):
            raise Refusal(f"an anonymous class that extends {type_}")
        with self.scope():
            self.scopes[-1][CONTENTS] = made = kept(
                self.new_standard(node, type_, arguments), before, "items"
            )
            return Block(before + [step for each in blocks for step in self.block(each)], made)

    def _is_comparator(self, node: Node) -> bool:
        if _COMPARATOR.search(self.source_of(node)):
            return True
        with self.looking_at(node) as value:
            type_ = value and required(value.type)
        return isinstance(type_, t.FunctionOf) or (
            isinstance(type_, t.ObjectOf) and type_.of in self.callables
        )

    def new_standard(self, node: Node, type_: Type, arguments: list[Node]) -> Expr:
        """A container, a string or a boxed number."""
        is_sorted = getattr(type_, "kind", None) in HEAPS or getattr(type_, "order", None) is t.Order.SORTED
        is_ordered = is_sorted and arguments and self._is_comparator(arguments[-1])
        if isinstance(type_, t.ListOf) and type_.kind in HEAPS and is_ordered:
            type_ = self.ordered_heap(
                type_.item, self.deferred(arguments.pop()), self.place_of(node), takes_last=False
            )
        elif isinstance(type_, t.SetOf | t.MapOf) and is_ordered:
            comparator = self.deferred(arguments.pop())
            if (order := self.plain_direction(t.inner_types(type_)[0], comparator)) is None:
                name = "ComparatorSet" if isinstance(type_, t.SetOf) else "ComparatorMap"
                return self.supplied_object(name, [comparator], *t.inner_types(type_))
            type_ = replace(type_, order=order)
        arguments = [
            e
            for e in arguments
            if e.type != "class_literal" and not _UTF_8.fullmatch(self.source_of(e) * (e != arguments[0]))
        ]
        values = [self.present(self.expression(each)) for each in arguments]
        if isinstance(type_, t.Container | t.Str) and [e.type for e in values] in (
            [],
            [t.I32],
            [t.I32, t.F32],
        ):
            return zero_of(type_)  # A number is only a capacity.
        match type_, values:
            case t.ListOf() | t.SetOf(), [items]:
                if (
                    isinstance(type_, t.ListOf)
                    and type_.kind in HEAPS
                    and getattr(items.type, "kind", None) in HEAPS
                ):
                    return self.call("copy", items)
                return self.container_of(type_, items)
            case t.MapOf(), [source] if isinstance(source.type, t.MapOf):
                return self.call(
                    "map.from", self.call("map.items", source), result=replace(source.type, order=type_.order)
                )
            case t.TupleOf(), [_, _]:
                return self.call("tuple.of", *values)
            case t.Str(), [whole] if t.inner_types(whole.type) == (t.Int(8),):
                return self.call("str.from_bytes", whole)
            case t.Str(), [whole]:
                made = self.call("str.from_chars", whole) if isinstance(whole.type, t.ListOf) else whole
                return Call("concat", (self.coerce(made, t.STR),), t.STR) if is_place(made) else made
            case t.Str(), [whole, start, count]:
                part = self.call("slice", whole, start, self.call("add", start, count))
                if t.inner_types(whole.type) == (t.Int(8),):
                    return self.call("str.from_bytes", part)
                codes = as_comprehension(part)
                letters = Comprehension(self.scalar(codes.element, t.CHAR), codes.clauses)
                return self.call("str.from_chars", part if codes.element.type == t.CHAR else letters)
            case t.Int(None), [digits, *base]:
                return self.call("int.parse", digits, *base or [integer(10)], result=t.BIG)
            case _, [value] if (box := type_name(child(node, "type"))) in BOXES and value.type == t.STR:
                return self.expression(self.parse_expression(f"{box}.valueOf({text_of(arguments[0])})"))
            case _, [value] if type_name(child(node, "type")) in BOXES:
                return self.coerce(value, type_)
        raise Refusal(f"this constructor of `{type_name(child(node, 'type'))}`")

    @abstractmethod
    def anonymous_object(self, node: Node, base: Type, arguments: Sequence[Node]) -> Expr: ...
