"""Java's expressions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import NULL, text, wrapped_value, zero_of
from transglot.ir.lattice import HEAPS, is_known, required, specialised
from transglot.ir.nodes import (
    NOTHING,
    Assign,
    Block,
    Body,
    Call,
    Expr,
    Function,
    Literal,
    Member,
    Update,
    Variable,
)
from transglot.ir.places import after, is_place, kept, pinned, variable_of
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import operands
from transglot.ir.types import Type
from transglot.languages.java.layout import LAYOUT
from transglot.languages.java.library import FAILURES, TABLE
from transglot.languages.java.reader.pipelines import JavaPipelines
from transglot.languages.java.reader.standins import stand_ins
from transglot.languages.java.reader.types import (
    NUMBER,
    read_type,
    refined,
    type_name,
)
from transglot.languages.reading.base import Shape
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.objects import are_given_containers, downcast, is_instance
from transglot.languages.reading.spaces import Space, functions_named, space_named
from transglot.languages.reading.supplement import Supplement
from transglot.syntax.literals import LONG, SINGLE, read_number
from transglot.syntax.trees import ancestors, text_of, without_parentheses

_PACKAGE = re.compile(r"^java(\.[a-z]+)+\.(?=[A-Z])")


_SHORT_PATHS = {"out": "System.out", "err": "System.err", "in": "System.in", "StrictMath": "Math"}


def _is_hashed_view(expr: Expr) -> bool:
    """The keys or entries of a map whose order means nothing."""
    is_view = isinstance(expr, Call) and expr.op in ("list.from", "map.items")
    return is_view and getattr(operands(expr)[0].type, "order", None) is t.Order.UNSPECIFIED


class JavaExpressions(JavaPipelines):
    table, layout, failures = TABLE, LAYOUT, FAILURES
    supplement = Supplement("transglot.languages.java.library")
    block_type = "block"
    generic_cost = 4
    char_code = t.Int(16, signed=False)

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.generics: dict[str, Type] = {}
        self.declaration: Node | None = None
        """Of the method that is being read."""
        self.variadic: set[Function] = set()
        self._null_choices: list[Expr] = []
        self._nulls: list[Expr] = []
        """What new arrays are filled with. It stands for `null` in one that can hold that."""
        self.imported: dict[Space, list[tuple[str, str]]] = {}
        """For each file: the standard classes of which it imports a static member, each with that or `*`."""

    def type_of(self, node: Node) -> Type:
        return read_type(node, self._own_type)

    @cached_property
    def stand_ins(self) -> Mapping[str, bool]:
        return stand_ins(self.code, self.roots)

    def class_named(self, path: Sequence[str]) -> Space | None:
        """One of the program's, or else of the supplement's."""
        if found := space_named(path, self.levels):
            return found
        name = path[-1]
        is_needed = name[:1].isupper() and name in self.supplement.parts and self.stand_ins.get(name, True)
        is_plain = self.supplied_at and name in ("StringBuilder", "StringBuffer")
        return self.supplied_class(name) if is_needed and not is_plain else None

    def _own_type(self, node: Node, given: Sequence[Type]) -> Type | None:
        if node.type == "wildcard" and any(each.type == "formal_parameter" for each in ancestors(node)):
            own = list(self.space.generics.values())  # As in `containsAll(Collection<?> items)`
            return own[0] if len(own) == 1 else None
        if node.type not in ("type_identifier", "scoped_type_identifier"):
            return None
        name, around = self.source_of(node), [each.generics for each in self.space.outwards()]
        if found := next((each[name] for each in (self.generics, *around) if name in each), None):
            return found
        if (space := self.class_named(name.split("."))) is None:
            if name in ("Iterator", "java.util.Iterator"):
                return self.iterator_type(given or [t.UNKNOWN])
            is_given = any(each.type == "formal_parameter" for each in ancestors(node))
            if name in ("Comparable", "Number") and not given:
                return t.ANY if self.object_type() == t.ANY else None
            only = next((list(each.values()) for each in around if each), [])
            return self.written_object(only, is_given) if name == "Object" else None
        # An inner class also has the type parameters around it, which are not written.
        unwritten = [each if name in space.borrowed else t.UNKNOWN for name, each in space.generics.items()]
        arguments = dict(zip(space.generics.values(), [*given, *unwritten[len(given) :]], strict=False))
        if space.alias:
            return specialised(space.alias, arguments)
        if space.home is None or space.home.refusal:
            raise Refusal(f"`{name}`, which could not be translated")
        return specialised(space.home.type, arguments)

    def as_its_bound(self, value: Expr) -> Expr:
        """A value of a type parameter as an object of the program's class that bounds it."""
        if not isinstance(generic := required(value.type), t.TypeParameter) or not self.declaration:
            return value
        for around in (self.declaration, *ancestors(self.declaration)):
            for name, *bound in map(parts, parts(around.child_by_field_name("type_parameters"))):
                if text_of(name) == generic.name:
                    is_own = bound and space_named([type_name(parts(bound[0])[0])], self.levels)
                    return self.coerce(value, self.type_of(parts(bound[0])[0])) if is_own else value
        return value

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
            return _SHORT_PATHS.get(name, name)
        is_member = node.type == "field_access" and node.children[-1].type != "this"
        owner = self._path(child(node, "object")) if is_member else None
        if (
            owner
            and (space := self.class_named(owner.split(".")))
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
        if len(letter := self.layout.syntax.text_value(text_of(node)) or "") != 1:
            raise Refusal("a character literal that is not one character")
        return Literal(letter, t.CHAR)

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
        if {each.type for each in sides} == {t.CHAR, t.I32} and any(
            isinstance(each, Literal) and isinstance(each.value, int) and 0 <= each.value < 2**16
            for each in sides
        ):
            sides = [self.coerce(each, t.CHAR) for each in sides]
        chosen = self.call("choose", condition, *sides)
        if NULL in sides and isinstance(chosen.type, t.OptionalOf):
            self._null_choices.append(chosen)
        return chosen

    def present(self, expr: Expr) -> Expr:
        """A null that the text chooses is meant, so it must not be simplified away."""
        if not any(expr is each for each in self._null_choices):
            return super().present(expr)
        before: Body = []
        return after(before, super().present(kept(expr, before, "chosen")))

    def read_array_access(self, node: Node) -> Expr:
        return self.call(
            "list.at", self.expression(child(node, "array")), self.expression(child(node, "index"))
        )

    def read_cast_expression(self, node: Node) -> Expr:
        value, wanted = self.expression(child(node, "value")), self.type_of(child(node, "type"))
        if value == NULL:
            return value if isinstance(wanted, t.Container | t.Str) else self.coerce(value, wanted)
        if t.ANY in (required(value.type), wanted):
            return self.cast_of_object(value, wanted)
        is_open = self.is_dynamic(value) or isinstance(value.type, t.TypeParameter)
        if (
            is_open
            and required(value.type) != wanted
            and not isinstance(wanted, t.Scalar | t.Str | t.ListOf | t.MapOf)
        ):
            return Call("any.view", (self.present(value),), self.without_raw(wanted))
        if isinstance(wanted, t.ObjectOf):
            return downcast(
                value, wanted if is_known(wanted) else replace(wanted, arguments=t.inner_types(value.type))
            )
        if self.is_dynamic(value) and isinstance(wanted, t.Scalar | t.Str | t.ListOf | t.MapOf):
            return self.cast_of_object(value, wanted)
        return self.coerce(value, wanted)

    def read_class_literal(self, node: Node) -> Expr:
        """That of an enumeration stands for its constants."""
        if not isinstance(type_ := self.type_of(parts(node)[0]), t.EnumOf):
            raise Refusal("a class as a value")
        return self.call("enum.all", result=t.ListOf(type_))

    def macro_all_like(self, value: Expr) -> Expr:
        """The constants of the enumeration of a value, or of a set's items."""
        if isinstance(item := [*t.nested_types(value.type)][-1], t.ObjectOf):
            return self.expression(self.parse_expression(f"{item.of.name}.values()"))
        return self.call("enum.all", result=t.ListOf(item))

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

    def _of_one_class(self, sides: Sequence[Node]) -> Expr | None:
        """If both ask for the class of an object."""
        if not all(self.source_of(each).endswith("getClass()") for each in sides):
            return None
        wholes = (each.child_by_field_name("object") for each in sides)
        return self.call(
            "same_class", *(self.expression(e) if e else self.read_this(sides[0]) for e in wholes)
        )

    def read_this(self, _: Node) -> Expr:
        if self.this is None:
            raise Refusal("`this` in a class that has no objects")
        return self.this

    def read_binary_expression(self, node: Node) -> Expr:
        sides = [without_parentheses(child(node, side)) for side in ("left", "right")]
        if self.symbol(node) in ("==", "!=") and (
            test := self._of_one_class(sides) or self._is_of_class(*sides)
        ):
            return test if self.symbol(node) == "==" else self.call("not", test)
        if self.symbol(node) not in ("==", "!=") or all(side.type != "null_literal" for side in sides):
            return super().read_binary_expression(node)
        tested = self.expression(sides[sides[0].type == "null_literal"])
        if (
            isinstance(tested, Call)
            and tested.op == "list.at"
            and not isinstance(tested.type, t.ObjectOf | t.OptionalOf | t.Dynamic)
        ):
            raise Refusal("null among the items of an array or list")
        is_null = self.call("is_null", tested)
        return is_null if self.symbol(node) == "==" else self.call("not", is_null)

    def operator(self, symbol: str, *operands: Expr) -> Expr:
        kinds = {type(required(each.type)) for each in operands}
        if symbol in ("==", "!=") and (
            are_given_containers(self.function, *operands) or kinds - {t.ObjectOf} == {t.Dynamic}
        ):
            same = self.call("same", *operands)
            return same if symbol == "==" else self.call("not", same)
        return super().operator(symbol, *operands)

    def _is_of_class(self, asked: Node, literal: Node) -> Expr | None:
        """`value.getClass() == Leaf.class`, for a class without subclasses."""
        if literal.type != "class_literal" or self.shape(asked).label != ".getClass()":
            return None
        type_ = self.type_of(parts(literal)[0])
        if not isinstance(type_, t.ObjectOf) or any(type_.of in e.lineage()[1:] for e in self.module.classes):
            return None
        return is_instance(self.expression(child(asked, "object")), type_.of)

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
        if (
            isinstance(required(source), t.TypeParameter)
            and isinstance(wanted, t.ObjectOf)
            and self._is_bounded(required(source))
        ):
            return Call("downcast", (self.present(expr),), wanted)
        if source == NUMBER and isinstance(target, t.Int | t.Float):
            return self.coerce(Call("convert", (expr,), t.F64), wanted)
        if isinstance(target, t.Container | t.Str) and (items := self.contents_of(expr)):
            if self.overrides_container(expr) and not isinstance(target, t.Str):
                raise Mismatch(f"{source}, which has methods of its own, as {wanted}")
            return self.coerce(items, wanted)
        if isinstance(target, t.ObjectOf) and isinstance(source, t.Str) and (owner := self._builder_of(expr)):
            return owner
        if isinstance(target, t.FunctionOf) and expr != NULL:
            expr = self.as_function(expr, target.parameters)
        if expr == NULL and isinstance(wanted, t.TypeParameter):
            return zero_of(wanted)
        if isinstance(source, t.SetOf) and isinstance(target, t.ListOf):
            expr = self.listed(expr)
        if isinstance(target, t.SetOf) and wanted is self.function.result and _is_hashed_view(expr):
            expr = self.call("set.from", expr, result=t.SetOf(t.inner_types(source)[0], target.order))
        return super().coerce(expr, wanted)

    def _is_bounded(self, generic: Type) -> bool:
        found = self.code.found(rf"[<,]\s*{generic}\s+extends\s+(\w+)")
        return any(space_named([each], self.levels) for each in found)

    def _builder_of(self, changed: Expr) -> Expr | None:
        """A builder's methods give the builder."""
        match changed:
            case Block(body, value) if whole := self._builder_of(value):
                return Block(body, whole)
            case Update(Member(whole) as place, value) if self.contents_of(whole) == place:
                return Block([Assign(place, value)], whole)
        return None

    def overrides_container(self, whole: Expr) -> bool:
        space = self.space_of(whole)
        names = (name for each in space.lineage() for name in each.functions) if space else ()
        return any(self.table.reading(f"$a.{name}(") or self.table.reading(f"$m.{name}(") for name in names)

    def listed(self, expr: Expr) -> Expr:
        space = self.space_of(expr)
        is_own = space and functions_named("iterator", [space.lineage()])
        return super().listed((not is_own and self.contents_of(expr)) or expr)

    def stands_in(self, given: Type, declared: Type) -> bool:
        """Whether a variable that is declared as a container must take the type of its value."""
        homes = given.of.lineage() if isinstance(given, t.ObjectOf) else ()
        is_object = any(not each.place.column or each in self.own_containers for each in homes)
        return self.holds_wrappers(given) or (is_object and isinstance(required(declared), t.Container))

    def stored(self, value: Expr, place: Expr) -> Expr:
        if isinstance(value, Call) and value.op == "read.maybe_line" and place.type == t.STR:
            value = self.call("read.until", *value.args, Literal("\n", t.CHAR))  # Nothing tests for its null.
        if (variable := variable_of(place)) and variable.is_global and variable.type == place.type:
            is_adopted = self.stands_in(value.type, variable.type)
            variable.type = value.type if is_adopted else refined(variable.type, value.type)
        if (
            isinstance(place.type, t.Str)
            and place.type.is_builder
            and is_place(value)
            and value.type == place.type
        ):
            raise Refusal("two names for one StringBuilder")
        return super().stored(value, place)

    def boxing_cost(self, value: Expr, parameter: Variable) -> int:
        """A number is widened rather than boxed."""
        is_plain = isinstance(value, Literal) or (isinstance(value, Variable) and value not in self.boxed)
        return 5 * (parameter in self.boxed and is_plain and isinstance(value.type, t.Scalar))

    def unnamed_reference(self, value: Expr) -> Expr:
        return kept(value, self.hoisted, "text")
