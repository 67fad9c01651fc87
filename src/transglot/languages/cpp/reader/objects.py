"""What C++'s expressions do with objects: values and pointers, construction and casts."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, as_statements, forced
from transglot.ir.constants import NULL, integer, zero_of
from transglot.ir.lattice import as_ancestor, essence, required
from transglot.ir.places import after, is_cheap, is_place, kept, pinned
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.lookup import Lookup
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.spelling import code_after, is_used_again, path_of
from transglot.languages.cpp.reader.types import is_array, is_object, is_object_pointer
from transglot.languages.reading.base import by_name
from transglot.languages.reading.brace_expressions import child
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.objects import downcast, is_instance
from transglot.languages.reading.spaces import functions_named

_ADDING = by_name(
    {
        "push_back emplace_back": "push_back",
        "push_front emplace_front": "push_front",
        "insert emplace": "insert",
    }
)
DESIGNATED = "designated"
"""Stands in braces for a field's name and value, until the class is known."""


class Objects(Lookup):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.aggregates: dict[n.Class, n.Function | None] = {}
        """The classes without constructors, each with the one for all its fields once braces need that."""
        self.list_takers: set[n.Function] = set()
        """The constructors that take an `initializer_list`."""
        self.explicit: set[n.Function] = set()
        self.bit_widths: dict[n.Variable, int] = {}
        self._is_converting = False

    def read_this(self, _: Node) -> n.Expr:
        if self.this is None:
            raise Refusal("`this` in a class that has no objects")
        return self.this

    # Construction

    def made_of(self, type_: t.ObjectOf, operands: Sequence[Operand]) -> n.Expr:
        home = type_.of
        if not self.spaces[home].constructors:
            self.read_now(self.spaces[home], Phase.CLASSES)
        if len(operands) == 1 and "copy" not in home.specials:
            with suppress(Refusal):
                if (only := forced(operands[0])).type == type_:
                    return self.copied(only)
        if home in self.aggregates and operands:
            operands = self.all_values(home, list(map(forced, operands)))
        made = self.new_object(replace(type_, is_value=False), operands)
        return viewed(made, is_value=True)

    @abstractmethod
    def all_values(self, home: n.Class, values: list[n.Expr]) -> list[n.Expr]:
        """Those for every field of an aggregate, given the first."""

    def coerce(self, expr: n.Expr, wanted: Type) -> n.Expr:
        match expr.type, wanted:
            case t.EnumOf(), t.Bool() | t.Int() | t.Float() | t.Char():
                expr = self.call("enum.value", expr, result=t.I32)
            case t.Int(), t.EnumOf():
                return self.call("enum.with_value", self.coerce(expr, t.I32), result=wanted)
            case t.Int(), t.ObjectOf(is_value=False) if expr == integer(0):
                expr = NULL
            case (t.TypeParameter(), t.Float()) | (t.Int(), t.TypeParameter()) if (
                expr.type != t.I32 or not isinstance(expr, n.Literal)
            ):
                return n.Call("any.view", (expr,), wanted)
            case _, t.Bool() if isinstance(required(expr.type), t.ObjectOf):
                return self.macro_truth(expr)
            case t.ObjectOf(is_value=True), _ if own := self.converted_object(expr, wanted):
                return self.coerce(own, wanted)
            case given, t.ObjectOf(home, _, True) if not as_ancestor(required(given), home):
                return self._constructed_from(expr, wanted)
        return super().coerce(expr, wanted)

    def _constructed_from(self, value: n.Expr, wanted: t.ObjectOf) -> n.Expr:
        """A conversion takes one constructor at most."""
        if self._is_converting or wanted.of in self.aggregates:
            raise Mismatch(f"{value.type} where {wanted} is needed")
        self._is_converting = True
        try:
            return self.made_of(wanted, [value])
        finally:
            self._is_converting = False

    def converted_object(self, value: n.Expr, wanted: Type | None) -> n.Expr | None:
        """By one of its conversion operators. Without a type, any number will do."""
        space = self.space_of(value)
        if space is None or (isinstance(wanted, t.ObjectOf) and as_ancestor(value.type, wanted.of)):
            return None
        groups = (
            group
            for each in space.lineage()
            for name, group in each.functions.items()
            if name.startswith("operator ")
        )
        known = [each for group in groups for each in group if each.has_signature]
        exact = [each for each in known if wanted and essence(each.result) == essence(wanted)]
        if not exact and (wanted is None or isinstance(wanted, t.Scalar)):
            numbers = (each for each in known if isinstance(each.result, t.Scalar))
            exact = sorted((e for e in numbers if e not in self.explicit), key=lambda e: e.result == t.BOOL)
        return self.invoke_among(exact[:1], [], value) if exact else None

    def fitted(self, value: n.Expr, field: n.Variable) -> n.Expr:
        """As a bit field holds it."""
        if (width := self.bit_widths.get(field)) is None or not isinstance(field.type, t.Int):
            return value
        value, sign = self.coerce(value, field.type), integer(field.type.signed << width - 1)
        if (known := folded(value, {})) is not None and t.Int(width, field.type.signed).holds(known):
            return value
        low = self.call("bit_and", value, n.Literal((1 << width) - 1, field.type, 16))
        return self.coerce(
            self.call("sub", self.call("bit_xor", low, sign), sign) if sign.value else low, field.type
        )

    def stored(self, value: n.Expr, place: n.Expr) -> n.Expr:
        if (
            is_object(place.type)
            and is_object(value.type)
            and place.type != value.type
            and self.space_of(place) in (self.space_of(value) or self.root).lineage()[1:]
        ):
            raise Refusal("copying an object into one of its base class")
        return super().stored(
            self.fitted(value, place.field) if isinstance(place, n.Member) else value, place
        )

    # Calls

    def functions_at(self, callee: Node) -> list[n.Function]:
        *path, name = path_of(callee)
        if not path:
            return self.functions(name)
        space = self.scope_of(callee)
        return functions_named(name, [space.lineage()]) if space else []

    def qualified_call(
        self, callee: Node, functions: Sequence[n.Function], arguments: Sequence[Node]
    ) -> n.Expr:
        """`Base::method()` passes over what overrides it."""
        home, whole = functions[0].home, None
        if callee.type == "qualified_identifier" and functions[0].is_method and self.this and self.space.home:
            base = next((each for each in self.space.home.bases if home in each.of.lineage()), None)
            whole = n.Call("super", (self.this,), base) if base else None
        operands = list(map(self.deferred, arguments))
        return self.invoke_among(self.instances(functions, operands, callee), operands, whole)

    @abstractmethod
    def instances(
        self, functions: Sequence[n.Function], operands: Sequence[Operand], callee: Node | None
    ) -> Sequence[n.Function]:
        """With each template among them replaced by what this call makes of it."""

    def object_call(self, node: Node, callee: Node, arguments: Sequence[Node]) -> n.Expr | None:
        """Of the library's functions on objects, and of an object itself."""
        if callee.type == "field_expression":
            return None
        match path_of(callee)[-1], arguments:
            case "make_shared" | "make_unique", _ if isinstance(
                made := self.type_argument(callee), t.ObjectOf
            ):
                return viewed(self.made_of(made, list(map(self.deferred, arguments))), is_value=False)
            case "make_unique" | "make_shared", [count] if is_array(made := self.type_argument(callee)):
                return self.array_of([self.expression(count)], zero_of(t.inner_types(made)[0]))
            case "make_unique" | "make_shared", _:
                held = self.constructed(self.type_argument(callee), arguments)
                return self.call("list.of", held, result=t.ListOf(held.type, kind=t.Kind.ARRAY))
            case "dynamic_cast" | "dynamic_pointer_cast" | "static_pointer_cast" as name, [given]:
                return self._cast_down(
                    self.expression(given), self.type_argument(callee), name.startswith("dynamic")
                )
            case "shared_from_this", []:
                return self.read_this(node)
            case "shared_ptr" | "unique_ptr", [given]:
                return self.expression(given)
            case "move", [given]:
                return self._moved(self.expression(given), given)
        return None

    def _cast_down(self, value: n.Expr, wanted: Type, is_tested: bool) -> n.Expr:
        if not isinstance(wanted, t.ObjectOf):
            raise Refusal(f"a cast to {wanted}")
        before: n.Body = []
        wanted, value = replace(wanted, is_value=is_object(value.type)), pinned(value, before)
        cast = downcast(value, wanted)
        if is_tested and not wanted.is_value:
            cast = n.Call("choose", (is_instance(value, wanted.of), cast, n.Literal(None, wanted)), wanted)
        return after(before, cast)

    def _moved(self, value: n.Expr, node: Node) -> n.Expr:
        """It leaves a smart pointer null and a container empty, if that is read before it is set again."""
        rest = "".join(code_after(node).split())
        name = re.escape(self.source_of(node))
        is_local = isinstance(value, n.Variable) and not value.is_global
        if is_object_pointer(value.type):
            is_replaced = re.search(rf"(?<![\w.>]){name}=(?!=)", rest)
            is_seen = not is_replaced and (not is_local or re.search(rf"(?<![\w.>]){name}\b", rest))
        else:
            is_reset = re.match(rf"(?:(?!\b{name}\b).)*\b{name}(=(?!=)|\.clear\(|\.assign\()", rest)
            is_emptied = is_local and isinstance(value.type, t.Container | t.Str)
            is_seen = is_emptied and not is_reset and is_used_again(self.source_of(node), node)
        if not is_seen or not is_place(value) or not is_cheap(value):
            return value
        before: n.Body = []
        taken = kept(self.copied(value), before, "moved")
        empty = n.Literal(None, value.type) if is_array(value.type) else zero_of(value.type)
        return n.Block([*before, *as_statements(self.assign(value, empty))], taken)

    def behind_arrow(self, whole: n.Expr) -> n.Expr:
        if is_object(whole.type) and (own := self.method_call(whole, "operator->", [])):
            return self.behind_arrow(own)
        return whole if is_object_pointer(whole.type) else self.pointed_at(whole)

    def member_call(self, whole: n.Expr, callee: Node, arguments: Sequence[Node]) -> n.Expr | None:
        name, operands = path_of(child(callee, "field"))[-1], list(map(self.deferred, arguments))
        is_caught = any(whole is each for each in self.caught)
        if (
            self.symbol(callee) == "."
            and not is_caught
            and (is_object_pointer(whole.type) or is_array(whole.type))
        ):
            # A smart pointer's own
            if name == "reset":
                return self.assign(whole, forced(operands[0]) if operands else NULL)
            return whole if name in ("get", "lock") else None
        if self.symbol(callee) == "->":
            whole = self.behind_arrow(whole)
        if (
            isinstance(whole.type, t.ObjectOf)
            and self.space_of(whole) is self.linked_list
            and name in _ADDING
        ):
            at = operands[: name in ("insert", "emplace")]
            item = self.made_from(whole.type.arguments[0], list(map(forced, operands[len(at) :])))
            return self.method_call(whole, _ADDING[name], [*at, item])
        if made := self.sorted_call(whole, name, operands):
            return made
        *path, _ = path_of(written := child(callee, "field"))
        space = self.scope_of(written) if path else self.space_of(whole)
        if found := space and functions_named(name, [space.lineage()]):
            if path and whole is self.this:
                return self.qualified_call(written, found, arguments)
            if path and any(each.overriders for each in found):
                raise Refusal("a call that passes over an override, on another object")
            return self.invoke_among(self.instances(found, operands, written), operands, self.present(whole))
        if (field := self.member(whole, name)) and isinstance(field.type, t.FunctionOf):
            values = map(self.coerce, map(forced, operands), field.type.parameters)
            return self.call("apply", field, *values, result=field.type.result)
        return None
