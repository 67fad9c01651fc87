"""Java's expressions."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import Operand, as_statements, field, forced
from transglot.ir.constants import NULL, integer, text, wrapped_value, zero_of
from transglot.ir.functional import applied
from transglot.ir.lattice import HEAPS, is_known, join, required, specialised, with_inner
from transglot.ir.nodes import NOTHING, Block, Body, Call, Expr, Function, Lambda, Literal
from transglot.ir.places import after, is_place, kept, pinned, temporary, variable_of
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import variables
from transglot.ir.types import Kind, Type
from transglot.languages.java.layout import LAYOUT
from transglot.languages.java.library import FAILURES, TABLE
from transglot.languages.java.reader.iteration import JavaIteration
from transglot.languages.java.reader.types import (
    BOXES,
    OBJECT,
    read_type,
    refined,
    type_name,
    with_dimensions,
    without_raw,
)
from transglot.languages.reading.base import Shape
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.objects import downcast, is_instance
from transglot.languages.reading.spaces import Space, functions_named, space_named
from transglot.syntax.literals import LONG, SINGLE, read_number
from transglot.syntax.trees import ancestors, text_of, without_parentheses

_PACKAGE = re.compile(r"^java(\.[a-z]+)+\.(?=[A-Z])")


_UTF_8 = re.compile(r'([\w.]+\.)?UTF_8|"(?i:utf-8)"')
_COMPARATOR = re.compile(r"->|::|Comparator|^Collections\b")
_OF_EVERY_OBJECT = {("equals", 1), ("hashCode", 0), ("toString", 0), ("getClass", 0)}
_TELL_OF_CHANGE = ("add", "offer", "addAll", "remove", "removeAll", "retainAll", "removeIf")
_COMPOSING = ("reversed", "andThen", "compose", "negate", "and", "or", "thenComparing")


def _thread_task(start: Node) -> Node | None:
    """What a thread runs that is only there for its large stack, as the last thing that a method does."""
    made, statement = without_parentheses(child(start, "object")), start.parent
    if made.type != "object_creation_expression" or type_name(child(made, "type")) != "Thread":
        return None
    arguments, block = parts(child(made, "arguments")), statement and statement.parent
    is_last = (
        block and parts(block)[-1] == statement and getattr(block.parent, "type", "") == "method_declaration"
    )
    return arguments[1] if is_last and len(arguments) == 4 else None


class JavaExpressions(JavaIteration):
    table, layout, failures = TABLE, LAYOUT, FAILURES
    block_type = "block"
    generic_cost = 4
    char_code = t.Int(16, signed=False)

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.generics: dict[str, Type] = {}
        self.variadic: set[Function] = set()
        self._nulls: list[Expr] = []
        """What new arrays are filled with. It stands for `null` in one that can hold that."""
        self.imported: dict[Space, list[tuple[str, str]]] = {}
        """For each file: the standard classes of which it imports a static member, each with that or `*`."""

    def type_of(self, node: Node) -> Type:
        return read_type(node, self._own_type)

    def _own_type(self, node: Node, given: Sequence[Type]) -> Type | None:
        if node.type not in ("type_identifier", "scoped_type_identifier"):
            return None
        name, around = self.source_of(node), [each.generics for each in self.space.outwards()]
        if found := next((each[name] for each in (self.generics, *around) if name in each), None):
            return found
        if (space := space_named(name.split("."), self.levels)) is None:
            if name in ("Iterator", "java.util.Iterator"):
                return self.iterator_type(given or [t.UNKNOWN])
            only = next((list(each.values()) for each in around if each), [])
            if name != "Object":
                return None
            is_given = any(each.type == "formal_parameter" for each in ancestors(node))
            # The first is for `new Object[size]`.
            return only[0] if len(only) == 1 else None if is_given else self.object_type
        # An inner class also has the type parameters around it, which are not written.
        unwritten = [each if name in space.borrowed else t.UNKNOWN for name, each in space.generics.items()]
        arguments = dict(zip(space.generics.values(), [*given, *unwritten[len(given) :]], strict=False))
        if space.alias:
            return specialised(space.alias, arguments)
        if space.home is None or space.home.refusal:
            raise Refusal(f"`{name}`, which could not be translated")
        return specialised(space.home.type, arguments)

    def _static_owner(self, name: str) -> str | None:
        """The standard class from which a member may have been imported."""
        found = (each for space in self.space.outwards() for each in self.imported.get(space, ()))
        owners = [owner for owner, member in found if member in (name, "*")]
        return next(
            (each for each in owners if self.table.reading(f"{each}.{name}")), next(iter(owners), None)
        )

    def parse_expression(self, code: str) -> Node:
        declaration = self.layout.syntax.parse(f"Object value = {code};").root_node.children[0]
        return child(child(declaration, "declarator"), "value")

    def _path(self, node: Node) -> str | None:
        """The name of a class or a static member, if that is what the node is."""
        if node.type == "identifier":
            if self.is_variable(name := text_of(node)):
                return None
            return f"System.{name}" if name in ("out", "err", "in") else name
        owner = self._path(child(node, "object")) if node.type == "field_access" else None
        if (
            owner
            and (space := space_named(owner.split("."), self.levels))
            and space.member(text_of(child(node, "field")))
        ):
            return None
        return owner and _PACKAGE.sub("", f"{owner}.{text_of(child(node, 'field'))}")

    def shape(self, node: Node) -> Shape:
        node = without_parentheses(node)
        if node.type == "method_invocation":
            name, owner = text_of(child(node, "name")), node.child_by_field_name("object")
            arguments = parts(child(node, "arguments"))
            if owner is None:
                return Shape(
                    f"{path}.{name}()" if (path := self._static_owner(name)) else f"{name}()", arguments
                )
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
            and not self.is_variable(name := text_of(node))
            and (path := self._static_owner(name))
        ):
            return Shape(f"{path}.{name}")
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

    def read_ternary_expression(self, node: Node) -> Expr:
        """Between a string and a number it gives an `Object`, which can only be printed."""
        condition = self.condition(child(node, "condition"))
        sides = [self.expression(child(node, each)) for each in ("consequence", "alternative")]
        if any(isinstance(e.type, t.Str) for e in sides) and any(isinstance(e.type, t.Scalar) for e in sides):
            sides = list(map(self.macro_text, sides))
        return self.call("choose", condition, *sides)

    def read_array_access(self, node: Node) -> Expr:
        return self.call(
            "list.at", self.expression(child(node, "array")), self.expression(child(node, "index"))
        )

    def read_cast_expression(self, node: Node) -> Expr:
        value, wanted = self.expression(child(node, "value")), self.type_of(child(node, "type"))
        is_open = self.is_dynamic(value) or isinstance(value.type, t.TypeParameter)
        if is_open and value.type != wanted and not isinstance(wanted, t.Scalar | t.Str | t.ListOf):
            return Call("any.view", (self.present(value),), without_raw(wanted))
        if isinstance(wanted, t.ObjectOf) and value != NULL:
            return downcast(
                value, wanted if is_known(wanted) else replace(wanted, arguments=t.inner_types(value.type))
            )
        if self.is_dynamic(value) and isinstance(wanted, t.Scalar | t.Str | t.ListOf):
            return self.cast_of_object(value, wanted)
        return self.coerce(value, wanted)

    def read_class_literal(self, node: Node) -> Expr:
        """That of an enumeration stands for its constants."""
        if not isinstance(type_ := self.type_of(parts(node)[0]), t.EnumOf):
            raise Refusal("a class as a value")
        return self.call("enum.all", result=t.ListOf(type_))

    def macro_members(self, items: Expr) -> Expr:
        return self.call("set.from", items, result=self.macro_no_members(items).type)

    def macro_no_members(self, items: Expr) -> Expr:
        return zero_of(t.SetOf(t.inner_types(items.type)[0], t.Order.SORTED))

    def macro_nothing(self) -> Expr:
        return NOTHING

    def read_instanceof_expression(self, node: Node) -> Expr:
        before: Body = []
        value, wanted = self.expression(child(node, "left")), self.type_of(child(node, "right"))
        if self.is_dynamic(value):
            if name := node.child_by_field_name("name"):
                value = pinned(value, before)
                self.scopes[-1][text_of(name)] = self.cast_of_object(value, wanted)
            return after(before, self.test_of_object(value, wanted))
        if not isinstance(wanted, t.ObjectOf) or not self.space_of(value):
            raise Refusal(f"`instanceof {wanted}` on {value.type}")
        if name := node.child_by_field_name("name"):
            value = pinned(value, before)
            self.scopes[-1][text_of(name)] = downcast(value, wanted)
        return after(before, is_instance(value, wanted.of))

    def read_this(self, _: Node) -> Expr:
        if self.this is None:
            raise Refusal("`this` in a class that has no objects")
        return self.this

    def read_binary_expression(self, node: Node) -> Expr:
        sides = [without_parentheses(child(node, side)) for side in ("left", "right")]
        if self.symbol(node) in ("==", "!=") and all(self.source_of(e).endswith("getClass()") for e in sides):
            wholes = (each.child_by_field_name("object") for each in sides)
            same = self.call(
                "same_class", *(self.expression(each) if each else self.read_this(node) for each in wholes)
            )
            return same if self.symbol(node) == "==" else self.call("not", same)
        if self.symbol(node) not in ("==", "!=") or all(side.type != "null_literal" for side in sides):
            return super().read_binary_expression(node)
        tested = self.expression(sides[sides[0].type == "null_literal"])
        if (
            isinstance(tested, Call)
            and tested.op == "list.at"
            and not isinstance(tested.type, t.ObjectOf | t.OptionalOf)
        ):
            raise Refusal("null among the items of an array or list")
        is_null = self.call("is_null", tested)
        return is_null if self.symbol(node) == "==" else self.call("not", is_null)

    def truncated(self, real: Expr, wanted: t.Int) -> Expr:
        return self.scalar(Call("saturate", (real,), t.I64 if wanted == t.I64 else t.I32), wanted)

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        source, target = expr.type, required(wanted)
        if isinstance(wanted, t.OptionalOf) and any(expr is each for each in self._nulls):
            return Literal(None, wanted)
        if (
            isinstance(source, t.ListOf)
            and isinstance(target, t.ListOf)
            and source.kind in HEAPS
            and source.kind is not target.kind
        ):
            raise Mismatch("a priority queue that stands for another kind of queue")
        if isinstance(target, t.FunctionOf):
            expr = self.as_function(expr, target.parameters)
        if expr == NULL and isinstance(wanted, t.TypeParameter):
            return zero_of(wanted)
        if isinstance(source, t.SetOf) and isinstance(target, t.ListOf):
            expr = self.listed(expr)
        return super().coerce(expr, wanted)

    def stored(self, value: Expr, place: Expr) -> Expr:
        if isinstance(value, Call) and value.op == "read.maybe_line" and place.type == t.STR:
            value = self.call("read.until", *value.args, Literal("\n", t.CHAR))  # Nothing tests for its null.
        if (variable := variable_of(place)) and variable.is_global and variable.type == place.type:
            variable.type = refined(variable.type, value.type)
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

    def own_space(self, node: Node) -> Space | None:
        """The class or package of the program that a name stands for."""
        path = self._path(node)
        return space_named(path.split("."), self.levels) if path else None

    def read_field_access(self, node: Node) -> Expr:
        owner, name = child(node, "object"), text_of(child(node, "field"))
        if space := self.own_space(owner):
            if name == "this" and space.home:
                return self.receiver(space.home)
            if (found := space.member(name)) is None:
                raise Refusal(f"`{space.name}.{name}`, which is unknown")
            return self.usable(name, found)
        if owner.type == "super" or (owner.type == "this" and not self.this):
            return self.read_identifier(child(node, "field"))
        if not self.spaces or self._path(owner):
            return self.library(node)
        with self.looking_at(owner) as whole:
            return (whole and self.member(whole, name)) or self.library(node)

    def read_method_invocation(self, node: Node) -> Expr:
        name, owner = text_of(child(node, "name")), node.child_by_field_name("object")
        operands = list(map(self.deferred, parts(child(node, "arguments"))))
        if owner is None or (owner.type == "this" and not self.this):
            if found := self.functions(name):
                return self._spreading(found, operands)
            made = (self.this and self._of_object(self.this, name, operands)) or self._of_class(
                self.space, name, operands
            )
            return made or self.library(node)
        if name == "start" and (task := _thread_task(node)):
            return applied(self.function_value(task, []), [])
        if name == "getSimpleName" and self.source_of(owner) == "getClass()":
            return self.call("class_name", self.read_this(node))
        if name in ("getName", "getSimpleName") and (made := self._class_in_message(owner)):
            return made
        if owner.type == "super":
            return self._of_super(name, operands)
        if space := self.own_space(owner):
            found = functions_named(name, [space.lineage()])
            if made := self._spreading(found, operands) if found else self._of_class(space, name, operands):
                return made
            raise Refusal(f"`{space.name}.{name}()`, which is unknown")
        if (
            name in _TELL_OF_CHANGE
            and node != self.unused
            and not self._path(owner)
            and (made := self._whether_changed(node, owner))
        ):
            return made
        if self._path(owner) or not (self.spaces or owner.type == "identifier"):
            return self.library(node)
        with self.looking_at(owner) as whole:
            return (whole and self._of_object(whole, name, operands)) or self.library(node)

    def _whether_changed(self, node: Node, owner: Node) -> Expr | None:
        """For a method whose row has no result."""
        with self.looking_at(owner) as whole:
            if whole is None or not isinstance(required(whole.type), t.Container):
                return None
            if (plain := self.library(node)).type != t.VOID or (
                node.parent and node.parent.type == "lambda_expression"
            ):
                return plain
            before: Body = []
            self._read[owner] = whole = pinned(self.present(whole), before)
            size = kept(self.call("len", whole), before, "size")
            return Block(
                before + as_statements(self.library(node)), self.call("ne", self.call("len", whole), size)
            )

    def _class_in_message(self, class_: Node) -> Expr | None:
        """An exception's message may name a class as the target does."""
        if all(each.type != "throw_statement" for each in ancestors(class_)):
            return None
        if class_.type == "class_literal":
            return text(type_name(parts(class_)[0]))
        if self.shape(class_).label != ".getClass()":
            return None
        return Call("class_name", (self.expression(child(class_, "object")),), t.STR)

    def _of_object(self, whole: Expr, name: str, operands: Sequence[Operand]) -> Expr | None:
        if isinstance(function := required(whole.type), t.FunctionOf) and name not in _COMPOSING:
            values = map(self.coerce, map(forced, operands), function.parameters)
            return self.call("apply", whole, *values, result=function.result)
        if (space := self.space_of(whole)) is None or (name, len(operands)) in _OF_EVERY_OBJECT:
            made = self.macro_text(whole) if space and name == "toString" else None
            return made.args[0] if isinstance(made, Call) and made.op == "text_or_null" else made
        if found := functions_named(name, [space.lineage()]):
            return self._spreading(found, operands, self.present(whole))
        if isinstance(required(whole.type), t.EnumOf) and name in ("name", "ordinal"):
            return self.call("enum.name" if name == "name" else "enum.index", whole)
        if name == "getMessage" and space.home and space.home.is_exception:
            return self.call("error.message", whole)
        return None if operands else self.member(whole, name if space.home in self.records else f"{name}()")

    def _of_class(self, space: Space, name: str, operands: Sequence[Operand]) -> Expr | None:
        """The static methods of every enumeration."""
        home = space.home
        if home is None or (home.constants is None and home not in self.rich_enumerations):
            return None
        every = t.ListOf(home.type, kind=Kind.ARRAY)
        if home.constants is not None:
            op = {"values": "enum.all", "valueOf": "enum.with_name"}.get(name)
            return self.call(op, *operands, result=every if op == "enum.all" else home.type) if op else None
        constants = {each: self.usable(each, space.names[each]) for each in self.rich_enumerations[home]}
        if name == "valueOf":
            pairs = (self.call("tuple.of", text(each), value) for each, value in constants.items())
            return self.call("map.at", self.call("map.of", *pairs), *operands)
        return Call("list.of", tuple(constants.values()), every) if name == "values" else None

    def _of_super(self, name: str, operands: Sequence[Operand]) -> Expr:
        found = functions_named(name, [self.space.lineage()[1:]])
        if not found or not self.this or not self.space.home:
            if name == "getMessage" and self.this:
                return self.call("error.message", self.this)
            if name == "clone" and self.this and self.space.home:
                made, home = self.call("object.copy", self.this), self.space.home
                is_extended = any(home in each.lineage()[1:] for each in self.module.classes)
                return Call("any.view", (made,), made.type) if is_extended else made
            raise Refusal(f"`super.{name}()`, which is the standard library's")
        base = next(each for each in self.space.home.bases if found[0].home in each.of.lineage())
        return self._spreading(found, operands, Call("super", (self.this,), base))

    def _spreading(
        self, functions: Sequence[Function], operands: Sequence[Operand], whole: Expr | None = None
    ) -> Expr:
        try:
            return self.invoke_among(functions, operands, whole)
        except Mismatch:
            spreading = [function for function in functions if function in self.variadic]
            if not spreading and any(self.is_dynamic(each) for one in functions for each in one.stated):
                # Two parameters of the type `Object` need not be given the same type.
                return self.invoke_among(functions, operands, whole, {OBJECT: OBJECT})
            if not spreading:
                raise
        values, fixed = list(map(forced, operands)), len(spreading[0].stated) - 1
        return self.invoke_among(spreading, [*values[:fixed], self.call("tuple.of", *values[fixed:])], whole)

    def function_value(self, node: Node, parameters: Sequence[Type]) -> Expr:
        if node.type == "method_reference":
            owner, name = text_of(node).replace(" ", "").split("::")
            if name == "new":
                return self.lambda_from_code(lambda names: f"new {owner}({', '.join(names)})", parameters)
            is_static = owner == "this" or "." in owner or self.is_variable(owner)
            calls = [
                lambda names: f"{owner}.{name}({', '.join(names)})",
                lambda names: f"{names[0]}.{name}({', '.join(names[1:])})",
            ]
            try:
                if (space := space_named([owner], self.levels)) and any(
                    each.is_method for each in functions_named(name, [space.lineage()])
                ):
                    return self.lambda_from_code(calls[1], parameters)
                return self.lambda_from_code(calls[0], parameters)
            except Refusal:
                if is_static and "Entry" not in owner:
                    raise
                return self.lambda_from_code(calls[1], parameters)
        if self.source_of(node) == "Function.identity()":
            return self.lambda_from_code(lambda names: names[0], parameters)
        if node.type == "method_invocation" and (comparator := self._comparator(node, parameters)):
            return comparator
        methods = [m for body in parts(node) if body.type == "class_body" for m in parts(body)]
        function = methods[0] if len(methods) == 1 else node
        if function.type not in ("lambda_expression", "method_declaration"):
            return self.as_function(self.expression(node), parameters)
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
        made = copy(zero_of(type_))
        self._nulls.append(made)
        for size in reversed([pinned(each, before, "size") if len(sizes) > 1 else each for each in sizes]):
            made = self.call("list.filled", size, made, result=t.ListOf(made.type, kind=Kind.ARRAY))
        return after(before, made)

    def read_object_creation_expression(self, node: Node) -> Expr:
        type_, arguments = self.type_of(child(node, "type")), parts(child(node, "arguments"))
        if node.children[-1].type == "class_body":
            return self.anonymous_object(node, type_, arguments)
        if isinstance(type_, t.ObjectOf):
            if node.children[0].type != "new" and self.spaces[type_.of].hidden:
                raise Refusal("`new` on another object")
            return self.new_object(type_, list(map(self.deferred, arguments)))
        if type_ in (t.READER, t.WRITER) and arguments:
            return self.new_stream(type_name(child(node, "type")), type_, arguments)
        is_ordered = arguments and _COMPARATOR.search(self.source_of(arguments[-1]))
        if isinstance(type_, t.ListOf) and type_.kind in HEAPS and is_ordered:
            item = join(type_.item, self._declared_for(node)) or type_.item
            type_ = self.ordered_heap(
                item, self.deferred(arguments.pop()), self.place_of(node), takes_last=False
            )
        elif isinstance(type_, t.SetOf | t.MapOf) and is_ordered and type_.order is t.Order.SORTED:
            key, *rest = t.inner_types(type_)
            keyed = with_inner(type_, [join(key, self._declared_for(node)) or key, *rest])
            assert isinstance(keyed, t.SetOf | t.MapOf)
            type_ = self.ordered_keys(keyed, self.deferred(arguments.pop()))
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
            case t.Str(), [whole] if t.inner_types(whole.type) == (t.Int(8),):
                return self.call("str.from_bytes", whole)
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

    def _declared_for(self, creation: Node) -> Type:
        """The item that a `<>` stands for, in a declaration."""
        declaration = creation.parent and creation.parent.parent
        if declaration is None or not declaration.type.endswith(
            ("variable_declaration", "field_declaration")
        ):
            return t.UNKNOWN
        return next(iter(t.inner_types(self.type_of(child(declaration, "type")))), t.UNKNOWN)

    @abstractmethod
    def anonymous_object(self, node: Node, base: Type, arguments: Sequence[Node]) -> Expr: ...
