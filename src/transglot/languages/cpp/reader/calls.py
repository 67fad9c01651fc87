"""C++'s calls and their arguments."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import Operand, as_statements, field
from transglot.ir.constants import NULL, integer
from transglot.ir.functional import applied
from transglot.ir.lattice import is_known, optional
from transglot.ir.nodes import (
    NOTHING,
    Block,
    Body,
    Call,
    Evaluate,
    Expr,
    Function,
    Invoke,
    Lambda,
    Literal,
    Passing,
)
from transglot.ir.places import after, is_cheap, is_place, kept, pinned, temporary, variable_of
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.cpp.reader.expressions import CppExpressions
from transglot.languages.cpp.reader.pointers import invoked
from transglot.languages.cpp.reader.ranges import without_projection
from transglot.languages.cpp.reader.spelling import path_of, template_arguments
from transglot.languages.cpp.reader.traits import limit
from transglot.languages.cpp.reader.types import ITERATOR, is_array, is_object
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import functions_named
from transglot.syntax.trees import text_of, without_parentheses

_NANOSECONDS = {"nanoseconds": 1, "microseconds": 10**3, "milliseconds": 10**6, "seconds": 10**9}
_CHANGING_STEP = re.compile(
    r"(\[[^]]*\])\s*\(\s*(?!const)([\w: ]+?)\s*&\s*(\w+)\s*\)\s*\{"
    r"(?=.*(?:\b\3\s*(?:\+\+|--|[-+*/%|&^]?=(?!=))|(?:\+\+|--|>>\s*)\3\b))(.*)\}",
    re.S,
)
"""A lambda that assigns to its reference."""
GENERIC_LAMBDA = Refusal("a generic lambda")


class Calls(CppExpressions):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.lambdas: dict[str, Node] = {}
        """Those that were last given each name."""
        self.tails: list[Expr] = []
        """The copies that stand for a pointer into the middle of an array."""
        self._boxes: dict[int, tuple[Expr, Expr]] = {}
        """By their ids: the lists of one item that stand for a pointer to a place, each with that place."""

    def read_call_expression(self, node: Node) -> Expr:
        callee, arguments = without_parentheses(child(node, "function")), parts(child(node, "arguments"))
        if callee.type == "field_expression":
            return self._call_on(node, callee, arguments)
        is_named = callee.type.endswith(("identifier", "type", "template_function"))
        if self._name(callee).startswith("hash<") and arguments:
            return self.coerce(self.call("hash", self.expression(arguments[0])), t.U64)
        if generic := self._generic_lambda(callee):
            before = Body()
            values = [pinned(self.expression(each), before) for each in arguments]
            return after(
                before, applied(self.function_value(generic, [each.type for each in values]), values)
            )
        is_value = not is_named or self.is_variable(self._name(callee))
        if is_value and (made := self._applied(self.expression(callee), arguments)):
            return made
        if made := self.object_call(node, callee, arguments):
            return made
        if own := self.functions_at(callee) or self._beside_arguments(callee, arguments):
            try:
                return self.qualified_call(callee, own, arguments)
            except Mismatch:
                if not self.table.reading(f"{path_of(callee)[-1]}("):
                    raise
        return self._built_in(node, callee, arguments)

    def _beside_arguments(self, callee: Node, arguments: Sequence[Node]) -> list[Function]:
        """A function may be declared in the namespace of an argument's class."""
        name = text_of(callee)
        if (
            callee.type != "identifier"
            or not self.spaces
            or self.table.reading(f"{name}(")
            or self.types.is_type(callee)
        ):
            return []
        with suppress(Refusal):
            spaces = filter(
                None,
                (self.space_of(self.expression(each)) for each in arguments if each.type == "identifier"),
            )
            return [f for each in spaces for f in functions_named(name, each.levels()) if not f.is_method]
        return []

    def _applied(self, function: Expr, arguments: Sequence[Node]) -> Expr | None:
        function = self.present(function)
        if isinstance(function.type, t.FunctionOf):
            before: Body = []
            values = list(map(self.coerce, map(self.expression, arguments), function.type.parameters))
            if isinstance(function, Lambda):
                return after(before, applied(function, [pinned(each, before) for each in values]))
            return self.call("apply", function, *values, result=function.type.result)
        return self.method_call(function, "operator()", list(map(self.deferred, arguments)))

    def _takes_reference(self, name: str) -> bool:
        named = [self.local_functions[name]] if name in self.local_functions else self.functions(name)
        parameters = (p for each in named for p in each.stated)
        return any(
            p.passing is Passing.REFERENCE and isinstance(p.type, t.Scalar | t.Str) for p in parameters
        )

    def _in_place(self, first: Node, last: Node, step: str, node: Node) -> Expr:
        return self._rewritten(
            f"transform({text_of(first)}, {text_of(last)}, {text_of(first)}, {step})", node
        )

    def _built_in(self, node: Node, callee: Node, arguments: Sequence[Node]) -> Expr:
        *path, name = path_of(callee)
        match name, template_arguments(callee), arguments:
            case "static_cast" | "reinterpret_cast", [written], [value]:
                return self.cast(value, written)
            case "now", _, [] if path and path[-1].endswith("_clock"):
                return self._rewritten("TimePoint__(clock_now__())", node)
            case "duration_cast", [unit], [value] if size := _NANOSECONDS.get(
                text_of(unit).rpartition(":")[2]
            ):
                return self.method_call(
                    self.expression(value), "in_units", [integer(size, t.I64)]
                ) or self.library(node)
            case "qsort", _, [items, count, _, order]:
                first, less = text_of(items), f"{text_of(order)}(left, right) < 0"
                first = first.removesuffix(".data()") + ".begin()" * first.endswith(".data()")
                comparator = f"[](const auto& left, const auto& right) {{ return {less}; }}"
                return self._rewritten(
                    f"stable_sort({first}, {first} + ({text_of(count)}), {comparator})", node
                )
            case "for_each", _, [first, last, step] if self._takes_reference(text_of(step)):
                return self._in_place(
                    first, last, f"[&](auto item) {{ {text_of(step)}(item); return item; }}", node
                )
            case "for_each", _, [first, last, step] if changing := _CHANGING_STEP.fullmatch(text_of(step)):
                captures, type_, own, body = changing.groups()
                if "return" in body:
                    raise Refusal("`for_each` with a function that changes its item and returns")
                return self._in_place(
                    first, last, f"{captures}({type_} {own}) {{{body} return {own}; }}", node
                )
            case "invoke", _, [function, *values] if not text_of(function).startswith("&"):
                return self._rewritten(f"({text_of(function)})({', '.join(map(text_of, values))})", node)
            case "srand", _, _ if not self.found_in_code(r"\b(rand)\s*\("):
                return NOTHING
            case "srand" | "rand", _, _:
                return self.supplied_call(name, list(map(self.deferred, arguments)))
            case "visit", _, [visitor, variant]:
                return self.visited(visitor, self.expression(variant))
            case "polar" | "midpoint", _, [_, _]:
                return self.supplied_call(name, list(map(self.deferred, arguments)))
            case "abs" | "arg" | "conj" | "exp" | "imag" | "norm" | "real", _, [value] if (
                "complex" in self.code
            ):
                with self.looking_at(value) as number:
                    is_object = number and isinstance(number.type, t.ObjectOf)
                    return (number and is_object and self.method_call(number, name, [])) or self.library(node)
            case "const_cast", _, [value]:
                return self.expression(value)
            case "bit_cast", [written], [value]:
                return self.same_bits(self.expression(value), self.type_of(written))
            case "get", [index], [value] if (at := self.constant_in(index)) is not None:
                whole = self.expression(value)
                if isinstance(whole.type, t.UnionOf):
                    return self.alternative(whole, whole.type.items[at])
                return self.item(whole, integer(at)) if isinstance(whole.type, t.ListOf) else field(whole, at)
            case "get", [written], [value]:
                return self.alternative(self.expression(value), self.type_of(written))
            case "holds_alternative", [written], [value]:
                return self.holds(self.expression(value), self.type_of(written))
            case _, _, [] if path[-1:] == ["numeric_limits"]:
                return limit(self.type_argument(callee), name)
            case "make_optional", written, [value]:
                held = (
                    self.constructed(self.type_of(written[0]), [value]) if written else self.expression(value)
                )
                return self.coerce(self.copied(held), optional(held.type))
            case "make_pair", [one, other], [_, _]:
                return self.constructed(t.TupleOf((self.type_of(one), self.type_of(other))), arguments)
            case "min" | "max", [written], [_, _]:
                return self.call(name, *(self.cast(each, written) for each in arguments))
            case "tie", _, [only]:
                return self.expression(only)
            case "tie", _, _:
                places = (
                    None if self._name(each) == "ignore" else self.expression(each) for each in arguments
                )
                return self.call("tuple.of", *(each or temporary("unused", t.UNKNOWN) for each in places))
        if self.types.is_type(callee):
            return self.constructed(self.type_of(callee), arguments)
        if shown := self.viewed(None, node):
            return shown
        if path[-1:] == ["ranges"] and arguments and arguments[0].type in ("identifier", "field_expression"):
            ranged, *given = map(text_of, arguments)
            bounds = [f"{ranged}.begin()", f"{ranged}.end()"]
            plain = f"{name}({', '.join([*bounds, *without_projection(name, given)])})"
            plain = f"*{name}_element{plain.removeprefix(name)}" if name in ("min", "max") else plain
            return self.by_table(node) or self._rewritten(plain, node)
        return self.library(node)

    def _rewritten(self, code: str, node: Node) -> Expr:
        """Another spelling of a node, which has no place of its own."""
        other = self.parse_expression(code)
        self.unused = other if node == self.unused else self.unused
        try:
            return self.expression(other)
        except Refusal as refusal:
            raise Refusal(refusal.construct) from None

    def _call_on(self, node: Node, callee: Node, arguments: Sequence[Node]) -> Expr:
        with self.looking_at(child(callee, "argument")) as whole:
            made = whole and self.member_call(whole, callee, arguments)
            if made or not whole or self.symbol(callee) != "->":
                return made or self.library(node)
            with self.scope():
                self.scopes[-1]["object__"] = self.pointed_at(whole)
                written = text_of(child(node, "arguments")).replace(
                    f"{text_of(child(callee, 'argument'))}->", "object__."
                )
                call = self.parse_expression(f"object__.{text_of(child(callee, 'field'))}{written}")
                return self.by_table(call, node == self.unused) or self.library(node)

    def assign(self, place: Expr, value: Expr) -> Expr:
        if isinstance(place, Call) and place.op == "tuple.of" and not is_known(place.type):  # `std::ignore`
            pairs = zip(place.args, t.inner_types(value.type), strict=False)
            place = self.call(
                "tuple.of", *(e if is_known(e.type) else temporary("unused", own) for e, own in pairs)
            )
        return super().assign(place, value)

    def invoke_among(
        self,
        functions: Sequence[Function],
        operands: Sequence[Operand],
        whole: Expr | None = None,
        given: Mapping[Type, Type] | None = None,
    ) -> Expr:
        for each in functions:
            if each.has_signature and not is_known(each.result) and each is not self.function:
                self.read_now(each, Phase.FUNCTIONS)  # Its body tells.
        made = super().invoke_among(functions, operands, whole, given)
        if (invoke := invoked(made)) is None or not any(id(each) in self._boxes for each in invoke.args):
            return made
        before, back, args = Body(), Body(), list(invoke.args)
        for at, box in enumerate(args):
            if id(box) in self._boxes:
                place = self._boxes[id(box)][1]
                args[at] = kept(box, before, f"{getattr(variable_of(place), 'name', 'value')} box")
                back += as_statements(self.assign(place, self.call("list.at", args[at], integer(0))))
        invoke = Invoke(invoke.function, tuple(args))
        made = Call("instance", (invoke,), made.type) if isinstance(made, Call) else invoke
        if made.type == t.VOID:
            return Block([*before, Evaluate(made), *back], NOTHING)
        result = kept(made, before, "result")
        return Block(before + back, result)

    def passed(self, value: Expr, wanted: Type, passing: Passing, function: Function) -> Expr:
        is_single = passing is Passing.REFERENCE or (
            value.type == ITERATOR and isinstance(wanted, t.Int | t.Float)
        )
        is_special = value.type == ITERATOR or (isinstance(value, Lambda) and not function.home)
        if isinstance(wanted, t.TypeParameter) and is_special:
            raise Mismatch(f"passing a function or iterator to `{function.name}`, which takes any type")
        if is_single and self.lent(value) and not isinstance(value.type, t.ObjectOf | t.Container):
            return self.assignable(value) if is_place(self.assignable(value)) else value
        if value.type != ITERATOR and not (
            is_array(value.type) and is_single and isinstance(wanted, t.Scalar)
        ):
            return value
        if self.position(value).op != "address":
            if is_single and not is_array(wanted) and wanted != t.STR:
                return self.pointed_at(value)
            rest = self.tail(value)
            self.tails += [rest] * (not is_place(rest))
            return rest
        place = self.pointed_at(value)
        if is_single or not is_array(wanted) or not is_cheap(place):
            return place
        box = self.call("list.of", place, result=t.ListOf(place.type, kind=Kind.ARRAY))
        self._boxes[id(box)] = box, place
        return box

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        if isinstance(wanted, t.FunctionOf) and expr in (NULL, integer(0)):
            return Literal(None, wanted)
        is_tested = wanted == t.BOOL and isinstance(expr.type, t.FunctionOf)
        return self.macro_truth(expr) if is_tested else super().coerce(expr, wanted)

    def unnamed_reference(self, value: Expr) -> Expr:
        if is_object(value.type):
            return value
        raise Mismatch("a computed value for a reference parameter")

    def _generic_lambda(self, name: Node) -> Node | None:
        """One whose parameters are `auto` is read anew wherever its name is used."""
        found = next((each[text_of(name)] for each in reversed(self.scopes) if text_of(name) in each), None)
        return self.lambdas.get(text_of(name)) if found is GENERIC_LAMBDA else None
