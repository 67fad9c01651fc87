"""What C++'s expressions do with objects: values and pointers, operators, construction and casts."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, forced
from transglot.ir.classes import all_fields
from transglot.ir.constants import NULL, integer, zero_of
from transglot.ir.lattice import as_member, required
from transglot.ir.places import after, is_cheap, is_place, kept, pinned
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import bottom_up, code_of, substituted
from transglot.ir.types import Type
from transglot.languages.cpp.reader.algorithms import Algorithms
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.types import is_object, is_object_pointer
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.objects import downcast, is_instance
from transglot.languages.reading.spaces import functions_named, space_named
from transglot.syntax.trees import ancestors, text_of

_NAMES = (
    "identifier",
    "type_identifier",
    "namespace_identifier",
    "qualified_identifier",
    "template_type",
    "template_function",
)
DESIGNATED = "designated"
"""Stands in braces for a field's name and value, until the class is known."""
_ORDERINGS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def path_of(node: Node) -> list[str]:
    """The parts of a qualified name, without template arguments."""
    if node.type == "qualified_identifier":
        scope = node.child_by_field_name("scope")
        return [*(path_of(scope) if scope else ()), *path_of(child(node, "name"))]
    name = node.child_by_field_name("name") if node.type.startswith("template") else None
    return ["".join(text_of(name or node).split())]


class Objects(Algorithms):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.aggregates: dict[n.Class, n.Function | None] = {}
        """The classes without constructors, each with the one for all its fields once braces need that."""
        self.unnamed: dict[int, str] = {}
        """The names given to classes that have none, by the offset of their definitions."""

    def own_type(self, node: Node) -> Type | None:
        if node.type.endswith("_specifier") and node.type.startswith(("struct", "class", "enum")):
            name = node.child_by_field_name("name")
            path = path_of(name) if name else [self.unnamed.get(node.start_byte, "")]
        elif node.type in _NAMES:
            path = path_of(node)
        else:
            return None
        if (space := space_named(path, self.levels)) is None:
            return None
        if space.alias or space.home is None:
            return space.alias
        if space.home.refusal:
            raise Refusal(f"`{space.name}`, which could not be translated")
        found = space.home.type
        return replace(found, is_value=True) if isinstance(found, t.ObjectOf) else found

    def type_argument(self, callee: Node) -> Type:
        """The first template argument in a name."""
        while (arguments := callee.child_by_field_name("arguments")) is None:
            scope = callee.child_by_field_name("scope")
            callee = scope if scope and scope.type == "template_type" else child(callee, "name")
        return self.type_of(parts(arguments)[0])

    def read_this(self, _: Node) -> n.Expr:
        if self.this is None:
            raise Refusal("`this` in a class that has no objects")
        return self.this

    # Construction

    def made_of(self, type_: t.ObjectOf, operands: Sequence[Operand]) -> n.Expr:
        home = type_.of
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
            case given, t.ObjectOf(home, _, True) if not self.space_of(expr) and home not in self.aggregates:
                if not any(
                    len(e.parameters) - len(e.defaults) <= 1
                    and e.parameters
                    and not is_object(e.parameters[0].type)
                    for e in self.spaces[home].constructors
                ):
                    raise Mismatch(f"{given} where {wanted} is needed")
                return self.made_of(wanted, [expr])
        return super().coerce(expr, wanted)

    def stored(self, value: n.Expr, place: n.Expr) -> n.Expr:
        if (
            is_object(place.type)
            and is_object(value.type)
            and place.type != value.type
            and self.space_of(place) is not self.space_of(value)
        ):
            raise Refusal("copying an object into one of its base class")
        return super().stored(value, place)

    # Assignment

    def assignable(self, place: n.Expr) -> n.Expr:
        """A call of a method that only returns a reference stands for the place that it returns."""
        made = place.args[0] if isinstance(place, n.Call) and place.op == "instance" else place

        def as_seen(expr: n.Expr) -> n.Expr:
            if not isinstance(expr, n.Call) or not isinstance(made, n.Invoke) or not made.function.is_method:
                return expr
            return n.Call(expr.op, expr.args, as_member(expr.type, made.function.home, made.args[0].type))

        if isinstance(made, n.Invoke) and made.function in self.lending and not made.function.overriders:
            match code_of(made.function.body):
                case [n.Return(value)] if value and is_place(value):
                    before: n.Body = []
                    args = [pinned(each, before) for each in made.args]
                    value = bottom_up(as_seen)(value)
                    return after(
                        before, substituted(value, dict(zip(made.function.parameters, args, strict=False)))
                    )
        return place

    def assign(self, place: n.Expr, value: n.Expr) -> n.Expr:
        if not isinstance(place.type, t.ObjectOf) or not place.type.is_value:
            return super().assign(place, value)
        if made := self.method_call(place, "operator=", [value]):
            return made
        if not (isinstance(place, n.Call) and place.op == "object.view"):
            return super().assign(place, value)
        before: n.Body = []  # Through a pointer, the object stays the one that others see.
        source = pinned(self.coerce(value, place.type), before)
        fields = all_fields(place.type.of)
        return n.Block(
            before + [n.Assign(n.Member(place, e), self.copied(n.Member(source, e))) for e in fields], place
        )

    # Operators

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        types = [each.type for each in operands]
        if any(isinstance(each, t.EnumOf) for each in types) and not (
            symbol in ("==", "!=") and types[0] == types[-1]
        ):
            operands = tuple(self.coerce(e, t.I32) if isinstance(e.type, t.EnumOf) else e for e in operands)
        if any(map(is_object, types)):
            return self._overloaded(symbol, operands)
        if symbol == "<=>":
            return self.call("compare", *operands)
        if len(operands) == 2 and sum(isinstance(each, t.TypeParameter) for each in types) == 1:
            other = next(each for each in types if not isinstance(each, t.TypeParameter))
            if isinstance(other, t.Int | t.Float) and symbol not in ("<<", ">>"):
                wanted = t.F64 if isinstance(other, t.Float) else types[types[0] == other]
                operands = tuple(self.coerce(each, wanted) for each in operands)
        if symbol in ("==", "!=") and any(map(is_object_pointer, types)):
            same = self.call("same", *(NULL if each == integer(0) else each for each in operands))
            return same if symbol == "==" else self.call("not", same)
        return super().operator(symbol, *operands)

    def _overloaded(self, symbol: str, operands: Sequence[n.Expr]) -> n.Expr:
        first, *rest = operands
        if made := self.method_call(first, f"operator{symbol}", rest):
            return made
        if found := self.functions(f"operator{symbol}"):
            return self.invoke_among(found, operands)
        if symbol == "!=":
            return self.call("not", self._overloaded("==", operands))
        if (
            symbol in _ORDERINGS
            and isinstance(first.type, t.ObjectOf)
            and (first.type.of.special("less") or first.type.of.special("compare"))
        ):
            return self.call(_ORDERINGS[symbol], *operands)
        raise Refusal(f"`{symbol}` on {' and '.join(str(each.type) for each in operands)}")

    # Calls

    def functions_at(self, callee: Node) -> list[n.Function]:
        *path, name = path_of(callee)
        if not path:
            return self.functions(name)
        space = space_named(path, self.levels)
        return functions_named(name, [space.lineage()]) if space else []

    def qualified_call(
        self, callee: Node, functions: Sequence[n.Function], arguments: Sequence[Node]
    ) -> n.Expr:
        """`Base::method()` passes over what overrides it."""
        home, whole = functions[0].home, None
        if callee.type == "qualified_identifier" and functions[0].is_method and self.this and self.space.home:
            base = next((each for each in self.space.home.bases if home in each.of.lineage()), None)
            whole = n.Call("super", (self.this,), base) if base else None
        return self.invoke_among(functions, list(map(self.deferred, arguments)), whole)

    def object_call(self, node: Node, callee: Node, arguments: Sequence[Node]) -> n.Expr | None:
        """Of the library's functions on objects, and of an object itself."""
        if not self.spaces or callee.type == "field_expression":
            return None
        match path_of(callee)[-1], arguments:
            case "make_shared" | "make_unique", _ if isinstance(
                made := self.type_argument(callee), t.ObjectOf
            ):
                return viewed(self.made_of(made, list(map(self.deferred, arguments))), is_value=False)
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
            case name, _ if self.is_variable(name) and self.space_of(whole := self.expression(callee)):
                return self.method_call(whole, "operator()", list(map(self.deferred, arguments)))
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
        """A smart pointer is null after a move. That matters only if it is read before it is set again."""
        function = next((each for each in ancestors(node) if each.type == "function_definition"), node)
        rest = "".join(text_of(function).encode()[node.end_byte - function.start_byte :].decode().split())
        name = re.escape(self.source_of(node))
        is_replaced = re.search(rf"(?<![\w.>]){name}=(?!=)", rest)
        is_seen = (
            not isinstance(value, n.Variable) or value.is_global or re.search(rf"(?<![\w.>]){name}\b", rest)
        )
        if (
            not is_object_pointer(value.type)
            or not is_place(value)
            or not is_cheap(value)
            or is_replaced
            or not is_seen
        ):
            return value
        before: n.Body = []
        taken = kept(value, before, "moved")
        return n.Block([*before, n.Assign(value, zero_of(value.type))], taken)

    def member_call(self, whole: n.Expr, callee: Node, arguments: Sequence[Node]) -> n.Expr | None:
        name, operands = path_of(child(callee, "field"))[-1], list(map(self.deferred, arguments))
        if self.symbol(callee) == "." and is_object_pointer(whole.type):  # a smart pointer's own
            if name == "reset":
                return self.assign(whole, forced(operands[0]) if operands else NULL)
            return whole if name in ("get", "lock") else None
        if self.symbol(callee) == "->" and not is_object_pointer(whole.type):
            whole = self.pointed_at(whole)
        if made := self.method_call(whole, name, operands):
            return made
        if (field := self.member(whole, name)) and isinstance(field.type, t.FunctionOf):
            values = map(self.coerce, map(forced, operands), field.type.parameters)
            return self.call("apply", field, *values, result=field.type.result)
        return None
