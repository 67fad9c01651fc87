"""Java's calls and fields: the program's own first, then the library's."""

import re
from abc import abstractmethod
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import Operand, as_statements, forced
from transglot.ir.constants import integer, text
from transglot.ir.functional import applied
from transglot.ir.lattice import required
from transglot.ir.nodes import (
    Block,
    Body,
    Call,
    Class,
    Expr,
    Failure,
    ForEach,
    Function,
    If,
    Lambda,
    Throw,
    Variable,
)
from transglot.ir.places import after, is_place, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind
from transglot.languages.java.reader.expressions import JavaExpressions
from transglot.languages.java.reader.macros import CONTENTS
from transglot.languages.java.reader.types import (
    OBJECT,
    type_name,
)
from transglot.languages.reading.base import HOLE_PREFIX
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.spaces import Space, functions_named, space_named
from transglot.syntax.trees import ancestors, text_of, without_parentheses

_OF_EVERY_OBJECT = {("equals", 1), ("hashCode", 0), ("toString", 0), ("getClass", 0)}
_TELL_OF_CHANGE = ("add", "offer", "addAll", "remove", "removeAll", "retainAll", "removeIf")
COMPOSING = re.compile(r"reversed|andThen|compose|negate|and|or|thenComparing\w*")
_PARSERS = (
    "Integer.parseInt",
    "Integer.valueOf",
    "Long.parseLong",
    "Long.valueOf",
    "Double.parseDouble",
    "Double.valueOf",
)
_NO_ACCESS = (
    "size",
    "isEmpty",
    "containsKey",
    "containsValue",
    "keySet",
    "values",
    "entrySet",
    "remove",
    "clear",
    "forEach",
    "stream",
    "toArray",
    "iterator",
    "removeIf",
)
CAUSE = "<cause>"
BOUNDED_MAP = "AccessOrderedMap"
_ORDERED = (BOUNDED_MAP, "ComparatorSet")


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


class JavaCalls(JavaExpressions):
    binary_names: dict[Class, str]

    def own_space(self, node: Node) -> Space | None:
        """The class or package of the program that a name stands for."""
        path = self._path(node)
        return self.class_named(path.split(".")) if path else None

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
            return (whole and self.member(self.as_its_bound(whole), name)) or self.library(node)

    def read_method_invocation(self, node: Node) -> Expr:
        name, owner = text_of(child(node, "name")), node.child_by_field_name("object")
        operands = list(map(self.deferred, parts(child(node, "arguments"))))
        if owner is None or (owner.type == "this" and not self.this):
            if found := self.functions(name):
                return self._spreading(found, operands)
            made = (self.this and self._of_object(self.this, name, operands)) or self._of_class(
                self.space, name, operands
            )
            return made or self._of_contents(node, self.named(CONTENTS)) or self.library(node)
        if text_of(owner) in self.paths and name not in ("toString", "toPath", "toFile", "getPath"):
            raise Refusal(f"`{name}()` of a file")
        if name == "substring" and "StringIndexOutOfBounds" in self.code and not self.supplied_at:
            return self.supplied_call("checkedSubstring", [self.deferred(owner), *operands])
        if name == "equals" and (made := self._of_one_class([owner, *parts(child(node, "arguments"))])):
            return made
        if name == "toArray" and (made := self._into_array(owner, parts(child(node, "arguments")))):
            return made
        if name == "start" and (task := _thread_task(node)):
            return applied(self.function_value(task, []), [])
        if name == "getSimpleName" and self.source_of(owner) == "getClass()":
            return self.call("class_name", self.read_this(node))
        if name == "getSimpleName" and owner.type == "class_literal":
            return text(type_name(parts(owner)[0]))
        if name == "getName" and (made := self._full_name_of(owner)):
            return made
        if name == "getSimpleName" and (made := self.name_of_caught(owner)):
            return made
        if name in ("getName", "getSimpleName") and (made := self._class_in_message(owner)):
            return made
        if owner.type == "super":
            is_own = functions_named(name, [self.space.lineage()[1:]])
            return (not is_own and self._of_contents(node, self.named(CONTENTS))) or self._of_super(
                name, operands
            )
        if name == "collect" and len(operands) == 1 and not self._path(owner):
            return self.collected(self.listed(self.expression(owner)), parts(child(node, "arguments"))[0])
        if name == "orElseThrow" and operands:
            return self.or_throw(
                self.expression(owner), self.throwing_made(parts(child(node, "arguments"))[0])
            )
        if space := self.own_space(owner):
            found = functions_named(name, [space.lineage()])
            if made := self._spreading(found, operands) if found else self._of_class(space, name, operands):
                return made
            if (
                not space.home
                or space.home.place.column
                or f"{space.name}.{name}" not in self.supplement.parts
            ):
                raise Refusal(f"`{space.name}.{name}()`, which is unknown")
            return self.supplied_call(f"{space.name}.{name}", operands)
        if (
            name in _TELL_OF_CHANGE
            and node != self.unused
            and not self._path(owner)
            and (made := self._whether_changed(node, owner))
        ):
            return made
        if self._path(owner):
            return self.library(node)
        with self.looking_at(owner) as whole:
            made = whole and (
                self._of_object(self.as_its_bound(whole), name, operands)
                or self._of_contents(node, self.contents_of(whole))
            )
            return made or self.library(node)

    def _into_array(self, owner: Node, given: Sequence[Node]) -> Expr | None:
        """`toArray` fills an array that has a name, if that is long enough."""
        if [each.type for each in given] not in (["identifier"], ["field_access"]):
            return None
        if self.space_of(whole := self.expression(owner)):
            return None
        before: Body = []
        items, array, at = self.listed(whole), self.present(self.expression(given[0])), temporary("i", t.I32)
        items = pinned(items, before) if is_place(items) else kept(items, before, "items")
        count = self.call("len", items)
        fits = self.call("le", count, self.call("len", array))
        step = self.assign(self.call("list.at", array, at), self.call("list.at", items, at))
        loop = ForEach(at, self.call("range", integer(0), count, integer(1)), as_statements(step))
        other = self.coerce(self.macro_array(self.call("copy", items)), array.type)
        return Block([*before, If(fits, [loop])], self.call("choose", fits, array, other))

    def _of_contents(self, node: Node, items: Expr | None) -> Expr | None:
        """A method that an object has from the container that its class extends."""
        if items is None:
            return None
        name = text_of(child(node, "name"))
        home = getattr(getattr(items, "field", None), "home", None)
        if home and home.name in _ORDERED and not self.supplied_at and name not in _NO_ACCESS:
            raise Refusal(f"`{name}()` of a set or map with an order of its own")
        call = self.parse_expression(f"{HOLE_PREFIX}items.{name}{text_of(child(node, 'arguments'))}")
        self.unused = call if node == self.unused else self.unused
        with self.scope():
            self.scopes[-1][f"{HOLE_PREFIX}items"] = items
            try:
                return self.expression(call)
            except Refusal as refusal:
                raise Refusal(refusal.construct) from None

    def library(self, node: Node) -> Expr:
        shape = self.shape(node)
        key = shape.label.removesuffix("()")
        if key not in self.supplement.parts or not key.count("."):
            return super().library(node)
        if key not in _PARSERS or not self.stand_ins["NumberFormatException"] or self.supplied_at:
            try:
                return super().library(node)
            except Refusal:
                if key in _PARSERS:
                    raise
        operands = [self.deferred(each) for each in shape.children if isinstance(each, Node)]
        try:
            return self.supplied_call(key, operands)
        except Mismatch:
            return super().library(node)

    @abstractmethod
    def name_of_caught(self, class_: Node) -> Expr | None: ...

    @abstractmethod
    def throwing_made(self, maker: Node) -> Body:
        """Throws what a function without parameters makes."""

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

    def _full_name_of(self, class_: Node) -> Expr | None:
        """Of a class literal, or of `getClass()` in a class that nothing extends."""
        space = self.space if self.source_of(class_) in ("getClass()", "this.getClass()") else None
        if space and any(space.home in each.lineage()[1:] for each in self.module.classes):
            return None
        if class_.type == "class_literal":
            space = space_named(self.source_of(parts(class_)[0]).split("."), self.levels)
        if space is None:
            return None
        if space.home is None:
            return text(".".join(each.name for each in reversed(list(space.outwards())) if each.name))
        return text(self.binary_names[space.home]) if space.home in self.binary_names else None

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
        if isinstance(function := required(whole.type), t.FunctionOf) and not COMPOSING.fullmatch(name):
            values = list(map(self.coerce, map(forced, operands), function.parameters))
            if isinstance(whole, Lambda):
                before: Body = []
                values = [pinned(each, before) for each in values]
                return after(before, applied(whole, values))
            return self.call("apply", whole, *values, result=function.result)
        if (space := self.space_of(whole)) is None or (name, len(operands)) in _OF_EVERY_OBJECT:
            made = self.macro_text(whole) if space and name == "toString" else None
            return made.args[0] if isinstance(made, Call) and made.op == "text_or_null" else made
        if found := functions_named(name, [space.lineage()]):
            return self._spreading(found, operands, self.present(whole))
        if isinstance(required(whole.type), t.EnumOf) and name in ("name", "ordinal"):
            return self.call("enum.name" if name == "name" else "enum.index", whole)
        if isinstance(required(whole.type), t.EnumOf) and name == "compareTo":
            return self.call("sub", *(self.call("enum.index", each) for each in (whole, *operands)))
        if name == "getMessage" and space.home and space.home.is_exception:
            return self.message_of(whole, name)
        if name == "getCause" and space.home and space.home.is_exception:
            return self.member(whole, CAUSE)
        if name == "forEach" and (
            items := self.listed(whole) if functions_named("iterator", [space.lineage()]) else None
        ):
            return self.lazy_for_each(items, *operands)  # type: ignore[arg-type]
        return None if operands else self.member(whole, name if space.home in self.records else f"{name}()")

    def _of_class(self, space: Space, name: str, operands: Sequence[Operand]) -> Expr | None:
        """The static methods of every enumeration."""
        home = space.home
        if home is None or (home.constants is None and home not in self.rich_enumerations):
            return None
        if name == "valueOf" and "catch" in self.code and not isinstance(operands[0], Variable):
            before: Body = []
            word = kept(self.coerce(forced(operands[0]), t.STR), before, "name")
            names = self.rich_enumerations.get(home) or [each.name for each in home.constants or ()]
            is_unknown = self.call(
                "not", self.call("list.contains", self.call("list.of", *map(text, names)), word)
            )
            path = ".".join(each.name for each in reversed(list(space.outwards())) if each.name)
            message = self.call("concat", text(f"No enum constant {path}."), word)
            made = self._of_class(space, name, [word])
            return made and Block([*before, If(is_unknown, [Throw(Failure.VALUE, message)])], made)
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
            is_root = self.space.home and not any(
                e.unknown_bases or e.failure for e in self.space.home.lineage()
            )
            if name == "equals" and self.this and is_root and len(operands) == 1:
                return self.call("same", self.this, *operands)
            if name == "hashCode" and is_root:  # One number for all objects serves any `equals`.
                return self.call("hash")
            if name == "clone" and self.this and self.space.home:
                made, home = self.call("object.copy", self.this), self.space.home
                is_extended = any(home in each.lineage()[1:] for each in self.module.classes)
                return Call("any.view", (made,), made.type) if is_extended else made
            raise Refusal(f"`super.{name}()`, which no class of the program defines")
        base = next(each for each in self.space.home.bases if found[0].home in each.of.lineage())
        return self._spreading(found, operands, Call("super", (self.this,), base))

    def new_object(self, type_: t.ObjectOf, operands: Sequence[Operand]) -> Expr:
        try:
            return super().new_object(type_, operands)
        except Mismatch:
            space = self.spaces[type_.of]
            if (
                spreading := next((each for each in space.constructors if each in self.variadic), None)
            ) is None:
                raise
        values, fixed = list(map(forced, operands)), len(spreading.stated) - len(space.hidden) - 1
        return super().new_object(type_, [*values[:fixed], self.call("tuple.of", *values[fixed:])])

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
