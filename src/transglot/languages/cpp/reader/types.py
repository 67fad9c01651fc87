"""C++'s types and declarators, as the IR's types."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.lattice import required, specialised
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Order, Type
from transglot.languages.reading.base import by_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of

ITERATOR, STREAM = t.Opaque("an iterator"), t.Str(is_builder=True)
_SIMPLE: dict[str, Type] = by_name({
    "void": t.VOID, "bool": t.BOOL, "char": t.CHAR, "float": t.F32, "double": t.F64,
    "string string_view regex": t.STR, "auto": t.UNKNOWN, "size_t size_type": t.U64,
    "ptrdiff_t ssize_t": t.I64, "uint": t.U32, "iterator const_iterator reverse_iterator": ITERATOR,
    "stringstream ostringstream istringstream": STREAM,
    "strong_ordering weak_ordering partial_ordering": t.I32,
    "istream ifstream": t.READER, "ostream ofstream": t.WRITER,
    **{f"int{bits}_t": t.Int(bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": t.Int(bits, signed=False) for bits in (8, 16, 32, 64)},
})  # fmt: skip
_LISTS = by_name({
    "vector initializer_list": Kind.LIST, "deque list": Kind.DEQUE, "stack": Kind.STACK, "queue": Kind.QUEUE,
    "multiset": Kind.SORTED, "priority_queue": Kind.MAX_HEAP,
})  # fmt: skip


class Declared(NamedTuple):
    name: Node | None
    type: Type
    sizes: list[Node | None]
    """Of the arrays that the declarator itself makes, outermost first."""
    is_reference: bool
    is_pointer: bool


class TypeReader:
    def __init__(
        self,
        constant: Callable[[Node], int | None],
        own: Callable[[Node], Type | None],
        ordered: Callable[[Type, Node], Type],
    ) -> None:
        """`own` gives the type of a class of the program, with its own type parameters as arguments.
        `ordered` gives that of a container with this comparator."""
        self.aliases: dict[str, Type] = {}
        self._constant, self._own, self._ordered = constant, own, ordered

    def is_type(self, node: Node) -> bool:
        if self._own(node):
            return True
        if node.type == "qualified_identifier":
            return self.is_type(child(node, "name"))
        name = text_of(node.child_by_field_name("name") or node)
        is_template = node.type.startswith("template") and (
            name in _LISTS or re.fullmatch(r"(unordered_)?(set|map)|pair|tuple|array|optional", name)
        )
        return (
            bool(is_template)
            or name in self.aliases
            or name in _SIMPLE
            or name in ("int", "long", "short", "unsigned")
        )

    def read(self, node: Node) -> Type:
        if (own := self._own(node)) is not None:
            last = node
            while last.type == "qualified_identifier":
                last = child(last, "name")
            given = map(self.read, parts(last.child_by_field_name("arguments")))
            return specialised(own, dict(zip(t.inner_types(own), given, strict=False)))
        match node.type:
            case "type_descriptor":
                return self.declared(
                    self.read(child(node, "type")), node.child_by_field_name("declarator")
                ).type
            case "qualified_identifier" | "dependent_type":
                return self.read(parts(node)[-1])
            case "template_type" | "template_function":
                return self._template(text_of(child(node, "name")), parts(child(node, "arguments")))
        words = [each for each in text_of(node).split() if each != "const"]
        if found := self.aliases.get(words[-1]) or (
            _SIMPLE.get(words[-1]) if len(words) == 1 or words[-1] == "double" else None
        ):
            return found
        if not {"signed", "unsigned", "char", "short", "int", "long"}.issuperset(words):
            raise Refusal(f"the type `{' '.join(words)[:40]}`")
        bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
        return t.Int(bits, signed="unsigned" not in words)

    def _template(self, name: str, arguments: list[Node]) -> Type:
        if name == "bitset" and (size := self._constant(arguments[0])) is not None:
            return t.ListOf(t.BOOL, size)
        if name == "array" and len(arguments) == 2 and (length := self._constant(arguments[1])) is not None:
            return t.ListOf(self.read(arguments[0]), length)
        if (name, len(arguments)) in (("priority_queue", 3), ("set", 2), ("map", 3)):
            return self._ordered(self._template(name, arguments[:-1]), arguments[-1])
        if name == "priority_queue" and len(arguments) == 2:
            arguments = arguments[:1]
        order_ = Order.UNSPECIFIED if name.startswith("unordered") else Order.SORTED
        match name.removeprefix("unordered_"), arguments:
            case _, [item] if name in _LISTS:
                return t.ListOf(self.read(item), kind=_LISTS[name])
            case "set", [item]:
                return t.SetOf(self.read(item), order_)
            case "map", [key, value]:
                return t.MapOf(self.read(key), self.read(value), order_)
            case "pair" | "tuple", _:
                return t.TupleOf(tuple(map(self.read, arguments)))
            case "optional", [item]:
                return t.OptionalOf(self.read(item))
            case "shared_ptr" | "unique_ptr" | "weak_ptr", [item]:
                held = self.read(item)
                if is_array(held) or isinstance(held, t.ObjectOf):
                    return replace(held, is_value=False) if isinstance(held, t.ObjectOf) else held
            case "function", [signature]:
                return self.read(signature)
        raise Refusal(f"the type `{name}` with these arguments")

    def declared(self, type_: Type, declarator: Node | None, is_const: bool = False) -> Declared:
        """The outermost declarator is the innermost type: `*a[3]` is three pointers."""
        sizes: list[Node | None] = []
        is_reference = is_pointer = False
        while declarator and declarator.type.endswith("_declarator") and "binding" not in declarator.type:
            kind = declarator.type.removeprefix("abstract_").removesuffix("_declarator")
            inner = declarator.child_by_field_name("declarator")
            if kind == "array":
                size = declarator.child_by_field_name("size")
                sizes.insert(0, size)
                type_ = t.ListOf(type_, size and self._constant(size), Kind.ARRAY)
            elif (
                kind == "pointer"
                and isinstance(type_, t.ObjectOf)
                and type_.is_value
                and not _is_indexed(inner)
            ):
                type_ = replace(type_, is_value=False)
            elif kind == "pointer":
                type_, is_pointer = (
                    t.STR if type_ == t.CHAR and is_const else t.ListOf(type_, kind=Kind.ARRAY),
                    True,
                )
            elif kind == "function":
                listed = [each for each in parts(child(declarator, "parameters")) if text_of(each) != "void"]
                type_ = t.FunctionOf(tuple(self.of_parameter(each).type for each in listed), type_)
            elif kind in ("reference", "parenthesized"):
                is_reference, inner = is_reference or kind == "reference", next(iter(parts(declarator)), None)
            declarator = inner
        if is_pointer and isinstance(type_, t.ListOf) and isinstance(type_.item, t.FunctionOf):
            type_, is_pointer = type_.item, False
        if is_const and type_ == t.ListOf(t.CHAR, kind=Kind.ARRAY):
            type_ = t.STR
        return Declared(declarator, type_, sizes, is_reference, is_pointer)

    def of_parameter(self, node: Node) -> Declared:
        found = self.declared(
            self.read(child(node, "type")), node.child_by_field_name("declarator"), is_const(node)
        )
        if isinstance(found.type, t.ListOf) and found.sizes:
            return found._replace(type=replace(found.type, length=None))  # It is only a pointer.
        return found


def is_const(declaration: Node) -> bool:
    return any(
        each.type == "type_qualifier" and text_of(each).startswith("const") for each in declaration.children
    )


def is_array(type_: Type) -> bool:
    return isinstance(type_, t.ListOf) and type_.kind is Kind.ARRAY


def is_object(type_: Type) -> bool:
    return isinstance(type_, t.ObjectOf) and type_.is_value


def is_object_pointer(type_: Type) -> bool:
    return isinstance(held := required(type_), t.ObjectOf) and not held.is_value


def _is_indexed(name: Node | None) -> bool:
    """Whether a pointer of this name stands for an array, as far as its uses show."""
    if name is None or not name.type.endswith("identifier"):
        return False
    kinds = ("function_definition", "translation_unit")
    around = next((each for each in ancestors(name) if each.type in kinds), name)
    return re.search(rf"\b{re.escape(text_of(name))}\s*\[", text_of(around)) is not None
