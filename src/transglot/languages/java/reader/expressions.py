"""Java's expressions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import field
from transglot.ir.constants import NULL, TRUE, integer, text, wrapped_value, zero_of
from transglot.ir.functional import applied
from transglot.ir.lattice import HEAPS, required
from transglot.ir.nodes import Body, Call, Expr, Function, Lambda, Literal
from transglot.ir.places import after, is_place, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import variables
from transglot.ir.types import Kind, Type
from transglot.languages.java.layout import LAYOUT
from transglot.languages.java.library import FAILURES, TABLE
from transglot.languages.java.reader.macros import JavaMacros
from transglot.languages.java.reader.types import BOXES, read_type, type_name, with_dimensions
from transglot.languages.reading.base import Shape
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.literals import LONG, SINGLE, read_number
from transglot.syntax.trees import text_of, without_parentheses

_PACKAGE = re.compile(r"^java(\.[a-z]+)+\.(?=[A-Z])")
_STATIC_IMPORT = re.compile(r"^\s*import\s+static\s+(?:\w+\.)*(\w+)\.(?:\w+|\*)\s*;", re.M)


class JavaExpressions(JavaMacros):
    table, layout, failures = TABLE, LAYOUT, FAILURES
    block_type = "block"
    char_code = t.Int(16, signed=False)

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.generics: dict[str, Type] = {}
        self.variadic: set[Function] = set()
        self._classes = set(re.findall(r"\bclass\s+(\w+)", code))
        self._imported = _STATIC_IMPORT.findall(code)

    def type_of(self, node: Node) -> Type:
        return read_type(node, self.generics)

    def parse_expression(self, code: str) -> Node:
        declaration = self.layout.syntax.parse(f"Object value = {code};").root_node.children[0]
        return child(child(declaration, "declarator"), "value")

    def _path(self, node: Node) -> str | None:
        """The name of a class or a static member, if that is what the node is."""
        if node.type == "identifier":
            return None if self.is_variable(name := text_of(node)) else name
        owner = self._path(child(node, "object")) if node.type == "field_access" else None
        return owner and _PACKAGE.sub("", f"{owner}.{text_of(child(node, 'field'))}")

    def shape(self, node: Node) -> Shape:
        node = without_parentheses(node)
        if node.type == "method_invocation":
            name, owner = text_of(child(node, "name")), node.child_by_field_name("object")
            arguments = parts(child(node, "arguments"))
            if owner is None:
                return Shape(f"{self._imported[0]}.{name}()" if self._imported else f"{name}()", arguments)
            path = self._path(owner)
            is_constant = path and path.startswith("BigInteger.")
            return (
                Shape(f"{path}.{name}()", arguments)
                if path and not is_constant
                else Shape(f".{name}()", [owner, *arguments])
            )
        if node.type == "field_access":
            path = self._path(node)
            return (
                Shape(path) if path else Shape(f".{text_of(child(node, 'field'))}", [child(node, "object")])
            )
        if (
            node.type == "identifier"
            and self._imported
            and text_of(node).isupper()
            and not self.is_variable(text_of(node))
        ):
            return Shape(f"{self._imported[0]}.{text_of(node)}")
        return Shape(self.source_of(node) if node.child_count < 4 else node.type)

    # Literals

    def _number(self, node: Node) -> Expr:
        if (number := read_number(text_of(node))) is None:
            raise Refusal("this form of number")
        if number.is_real:
            return Literal(float(number.digits), t.F32 if SINGLE in number.widths else t.F64)
        type_, value = t.I64 if LONG in number.widths else t.I32, int(number.digits, 0)
        if number.digits.isdigit():
            return Literal(value, type_)
        return Literal(wrapped_value(value, type_), type_, 16 if "x" in number.digits else 2)

    read_decimal_integer_literal = read_hex_integer_literal = read_octal_integer_literal = _number
    read_binary_integer_literal = read_decimal_floating_point_literal = _number

    def read_string_literal(self, node: Node) -> Expr:
        return text(self.layout.syntax.text_value(text_of(node)) or "")

    def read_character_literal(self, node: Node) -> Expr:
        return Literal(self.layout.syntax.text_value(text_of(node)), t.CHAR)

    def read_null_literal(self, _: Node) -> Expr:
        return NULL

    def read_array_initializer(self, node: Node) -> Expr:
        return self.call("tuple.of", *map(self.expression, parts(node)))

    # Operators

    read_ternary_expression = JavaMacros.read_choice

    def read_array_access(self, node: Node) -> Expr:
        return self.call(
            "list.at", self.expression(child(node, "array")), self.expression(child(node, "index"))
        )

    def read_cast_expression(self, node: Node) -> Expr:
        return self.coerce(self.expression(child(node, "value")), self.type_of(child(node, "type")))

    def read_binary_expression(self, node: Node) -> Expr:
        sides = [without_parentheses(child(node, side)) for side in ("left", "right")]
        if self.symbol(node) not in ("==", "!=") or all(side.type != "null_literal" for side in sides):
            return super().read_binary_expression(node)
        tested = self.expression(sides[sides[0].type == "null_literal"])
        if isinstance(tested, Call) and tested.op == "list.at":
            raise Refusal("null among the items of an array or list")
        is_null = self.call("is_null", tested)
        return is_null if self.symbol(node) == "==" else self.call("not", is_null)

    def truncated(self, real: Expr, wanted: t.Int) -> Expr:
        return self.scalar(Call("saturate", (real,), t.I64 if wanted == t.I64 else t.I32), wanted)

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        source, target = expr.type, required(wanted)
        if (
            isinstance(source, t.ListOf)
            and isinstance(target, t.ListOf)
            and source.kind in HEAPS
            and source.kind is not target.kind
        ):
            raise Mismatch("a priority queue that stands for another kind of queue")
        if isinstance(source, t.SetOf) and isinstance(target, t.ListOf):
            expr = self.listed(expr)
        return super().coerce(expr, wanted)

    def stored(self, value: Expr, place: Expr) -> Expr:
        if (
            isinstance(place.type, t.Str)
            and place.type.is_builder
            and is_place(value)
            and value.type == place.type
        ):
            raise Refusal("two names for one StringBuilder")
        return super().stored(value, place)

    def unnamed_reference(self, value: Expr) -> Expr:
        return kept(value, self.hoisted, "text")

    # Calls

    def _is_own_class(self, node: Node | None) -> bool:
        return (
            node is None
            or node.type == "this"
            or (text_of(node) in self._classes and not self.is_variable(text_of(node)))
        )

    def read_field_access(self, node: Node) -> Expr:
        owner = child(node, "object")
        return self.read_identifier(child(node, "field")) if self._is_own_class(owner) else self.library(node)

    def read_method_invocation(self, node: Node) -> Expr:
        name, owner = text_of(child(node, "name")), node.child_by_field_name("object")
        arguments = parts(child(node, "arguments"))
        if self._is_own_class(owner) and name in self.functions:
            return self._invoke_spreading(name, arguments)
        if owner and owner.type == "identifier" and self.is_variable(text_of(owner)):
            function = self.expression(owner)
            if isinstance(function.type, t.FunctionOf) and name.startswith(
                ("apply", "test", "accept", "get", "compare", "run")
            ):
                values = map(self.coerce, map(self.expression, arguments), function.type.parameters)
                return self.call("apply", function, *values, result=function.type.result)
        return self.library(node)

    def _invoke_spreading(self, name: str, arguments: Sequence[Node]) -> Expr:
        try:
            return self.invoke(name, arguments)
        except Mismatch:
            spreading = [function for function in self.functions[name] if function in self.variadic]
            if not spreading:
                raise
        values, fixed = list(map(self.expression, arguments)), len(spreading[0].parameters) - 1
        return self.invoke_with(name, [*values[:fixed], self.call("tuple.of", *values[fixed:])])

    def function_value(self, node: Node, parameters: Sequence[Type]) -> Expr:
        if node.type == "method_reference":
            owner, name = text_of(node).replace(" ", "").split("::")
            is_static = owner in self._classes or "." in owner or self.is_variable(owner)
            calls = [
                lambda names: f"{owner}.{name}({', '.join(names)})",
                lambda names: f"{names[0]}.{name}({', '.join(names[1:])})",
            ]
            try:
                return self.lambda_from_code(calls[0], parameters)
            except Refusal:
                if is_static and "Entry" not in owner:
                    raise
                return self.lambda_from_code(calls[1], parameters)
        if node.type == "method_invocation" and (comparator := self._comparator(node, parameters)):
            return comparator
        methods = [m for body in parts(node) if body.type == "class_body" for m in parts(body)]
        function = methods[0] if len(methods) == 1 else node
        if function.type not in ("lambda_expression", "method_declaration"):
            return self.expression(node)
        listed = child(function, "parameters")
        names = (
            [each.child_by_field_name("name") or each for each in parts(listed)]
            if listed.child_count
            else [listed]
        )
        if len(names) != len(parameters):
            raise Mismatch(f"a function of {len(names)} parameters")
        with self.scope():
            declared = [
                self.declare(text_of(name), type_) for name, type_ in zip(names, parameters, strict=True)
            ]
            return self.lambda_of(declared, t.UNKNOWN, child(function, "body"))

    def _comparator(self, node: Node, parameters: Sequence[Type]) -> Expr | None:
        """One that is put together from `Comparator`'s methods."""
        label, operands = (
            self.shape(node).label,
            [each for each in (node.child_by_field_name("object"), *parts(child(node, "arguments"))) if each],
        )
        name, given = label.rpartition(".")[2].removesuffix("()"), operands[1:]
        a, b = both = tuple(map(temporary, "ab", parameters)) if len(parameters) == 2 else (NULL, NULL)
        if a is NULL:
            return None

        def by(comparator: Node, left: Expr, right: Expr) -> Expr:
            return applied(self.function_value(comparator, parameters), [left, right])

        def by_key(key: Node) -> Expr:
            function = self.function_value(key, parameters[:1])
            return self.call("compare", applied(function, [a]), applied(function, [b]))

        match name, given:
            case "naturalOrder" | "reverseOrder", []:
                value = self.call("compare", *(both if name == "naturalOrder" else both[::-1]))
            case "comparingByKey" | "comparingByValue", []:
                value = self.call("compare", *(field(each, int(name == "comparingByValue")) for each in both))
            case "comparing" | "comparingInt" | "comparingLong" | "comparingDouble", [key]:
                value = by_key(key)
            case ("reversed", []) | ("reverseOrder", [_]):
                value = by(operands[-1], b, a)
            case "thenComparing" | "thenComparingInt" | "thenComparingLong", [key]:
                first = by(operands[0], a, b)
                try:
                    second = by_key(key)
                except Refusal:
                    second = by(key, a, b)
                value = self.call("choose", self.call("ne", first, integer(0)), first, second)
            case _:
                return None
        return Lambda(tuple(variables(both)), value)

    # New objects

    def read_array_creation_expression(self, node: Node) -> Expr:
        type_, dimensions = self.type_of(child(node, "type")), node.children_by_field_name("dimensions")
        type_ = with_dimensions(type_, next((each for each in dimensions if each.type == "dimensions"), None))
        if values := node.child_by_field_name("value"):
            return self.coerce(self.expression(values), type_)
        before: Body = []
        sizes = [self.expression(parts(each)[0]) for each in dimensions if each.type == "dimensions_expr"]
        made = zero_of(type_)
        for size in reversed([pinned(each, before, "size") if len(sizes) > 1 else each for each in sizes]):
            made = self.call("list.filled", size, made, result=t.ListOf(made.type, kind=Kind.ARRAY))
        return after(before, made)

    def read_object_creation_expression(self, node: Node) -> Expr:
        if any(each.type == "class_body" for each in node.children):
            raise Refusal("an anonymous class")
        type_, arguments = self.type_of(child(node, "type")), parts(child(node, "arguments"))
        if isinstance(type_, t.ListOf) and type_.kind in HEAPS and arguments:
            type_, arguments = self._heap(type_, arguments)
        values = [self.present(self.expression(each)) for each in arguments]
        if isinstance(type_, t.Container | t.Str) and [each.type for each in values] in ([], [t.I32]):
            return zero_of(type_)  # A number is only a capacity.
        match type_, values:
            case t.ListOf(kind=kind), [items] if kind in HEAPS:
                return self.call(
                    "heap.from", self.listed(items), result=replace(type_, item=t.inner_types(items.type)[0])
                )
            case t.ListOf(), [items]:
                return self.call(
                    "copy", self.listed(items), result=replace(type_, item=t.inner_types(items.type)[0])
                )
            case t.SetOf(), [items]:
                return self.call("set.from", items, result=replace(type_, item=t.inner_types(items.type)[0]))
            case t.MapOf(), [source] if isinstance(source.type, t.MapOf):
                return self.call(
                    "map.from", self.call("map.items", source), result=replace(source.type, order=type_.order)
                )
            case t.TupleOf(), [_, _]:
                return self.call("tuple.of", *values)
            case t.Str(), [whole]:
                made = self.call("str.from_chars", whole) if isinstance(whole.type, t.ListOf) else whole
                return Call("concat", (self.coerce(made, t.STR),), t.STR) if is_place(made) else made
            case t.Str(), [chars, start, count]:
                return self.call(
                    "str.from_chars", self.call("slice", chars, start, self.call("add", start, count))
                )
            case t.Int(None), [digits, *base]:
                return self.call("int.parse", digits, *base or [integer(10)], result=t.BIG)
            case _, [value] if type_name(child(node, "type")) in BOXES:
                return self.coerce(value, type_)
        raise Refusal(f"this constructor of `{type_name(child(node, 'type'))}`")

    def _heap(self, type_: t.ListOf, arguments: list[Node]) -> tuple[t.ListOf, list[Node]]:
        """A comparator, which may only reverse the natural order, becomes part of the type."""
        *rest, last = arguments
        if last.type != "lambda_expression" and not re.match(r"(Comparator|Collections)\b", text_of(last)):
            return type_, arguments
        sample = temporary("items", t.ListOf(t.I32 if isinstance(type_.item, t.Unknown) else type_.item))
        try:
            order = self.lazy_ordered(sample, self.deferred(last))
        except Refusal:
            order = TRUE
        if not isinstance(order, Call) or order.op not in ("list.sort", "list.sort_descending"):
            raise Refusal("a priority queue with an order of its own")
        return replace(type_, kind=Kind.MIN_HEAP if order.op == "list.sort" else Kind.MAX_HEAP), rest
