"""C++'s types and declarators, as the IR's types."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import item_of, required
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Order, Type
from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.reader.spelling import plain_name, segments, template_arguments
from transglot.languages.reading.base import by_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of


@dataclass(frozen=True)
class Cursor(t.Opaque):
    """An iterator, or a pointer that moves. All are equal, whatever they are known to lead into."""

    whole: Type | None = dataclasses.field(default=None, compare=False)


@dataclass(frozen=True)
class Functor(t.FunctionOf):
    """One of the library's classes that stand for an operator."""

    symbol: str


@dataclass(frozen=True)
class SortedList(t.ListOf):
    """A set or map that the targets lack, as a list that is kept in order."""

    is_map: bool = False
    is_unique: bool = False
    less: Callable[[Sequence[Type]], n.Expr] | None = None
    """Reads its comparator."""


def cursor_into(whole: Type | None) -> Cursor:
    return Cursor("an iterator", whole)


ITERATOR, STREAM = cursor_into(None), t.Str(is_builder=True)
C_TEXT = t.Str()
"""Equal to any string, but told by its identity where a typedef or a template hides the pointer."""
FUNCTORS = {
    "greater": ">", "less": "<", "greater_equal": ">=", "less_equal": "<=", "equal_to": "==",
    "plus": "+", "minus": "-", "multiplies": "*", "bit_xor": "^", "bit_or": "|", "bit_and": "&",
}  # fmt: skip
_SIMPLE: dict[str, Type] = by_name({
    "void": t.VOID, "bool": t.BOOL, "char": t.CHAR, "float": t.F32, "double": t.F64,
    "string string_view regex": t.STR, "auto": t.UNKNOWN, "size_t size_type uintptr_t uintmax_t ulong": t.U64,
    "ptrdiff_t ssize_t intptr_t intmax_t streamsize streamoff time_t off_t": t.I64,
    "__int128 __int128_t": t.BIG,
    "char16_t ushort": t.Int(16, signed=False), "char32_t": t.U32,
    "uint": t.U32, "iterator const_iterator reverse_iterator": ITERATOR,
    "stringstream ostringstream istringstream": STREAM, "smatch": t.ListOf(t.STR), "ssub_match": t.STR,
    "strong_ordering weak_ordering partial_ordering": t.I32,
    "istream ifstream": t.READER, "ostream ofstream": t.WRITER,
    **{
        f"{sign}int{kind}{bits}_t": t.Int(64 if kind == "_fast" and bits > 8 else bits, signed=not sign)
        for sign in ("", "u", "u_") for kind in ("", "_least", "_fast") for bits in (8, 16, 32, 64)
    },
})  # fmt: skip
_LISTS = by_name({
    "vector initializer_list": Kind.LIST, "deque list forward_list": Kind.DEQUE, "stack": Kind.STACK,
    "queue": Kind.QUEUE, "multiset": Kind.SORTED, "priority_queue": Kind.MAX_HEAP,
})  # fmt: skip


_TEMPLATES = re.compile(r"(unordered_|multi)?(set|map)|pair|tuple|array|optional|variant|bitset|function")
_BEFORE_COMPARATOR = by_name(
    {"set multiset unordered_set": 1, "map multimap unordered_map priority_queue": 2}
)


class Declared(NamedTuple):
    name: Node | None
    type: Type
    sizes: list[Node | None]
    """Of the arrays that the declarator itself makes, outermost first."""
    is_reference: bool
    is_pointer: bool


class Surroundings(Protocol):
    """What only the program can tell."""

    def constant_in(self, node: Node) -> int | None: ...

    def named_type(self, node: Node) -> Type | None:
        """None for a name of the library's own."""

    def ordered_by(self, plain: Type, comparator: Node) -> Type:
        """A container with this comparator or hash function."""


class TypeReader:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._constant = around, around.constant_in

    def is_type(self, node: Node) -> bool:
        if self._around.named_type(node):
            return True
        last = segments(node)[-1]
        name = plain_name(last)
        if last.type.startswith("template"):
            return name in _LISTS or name in FUNCTORS or _TEMPLATES.fullmatch(name) is not None
        return name in _SIMPLE or name in ("int", "long", "short", "unsigned")

    def read(self, node: Node) -> Type:
        if node.type == "type_descriptor":
            declarator = node.child_by_field_name("declarator")
            return self.declared(self.read(child(node, "type")), declarator, is_const(node)).type
        return self._around.named_type(node) or self.of_library(segments(node)[-1])

    def of_library(self, node: Node) -> Type:
        if node.type.startswith("template"):
            return self._template(plain_name(node), template_arguments(node))
        words = [each for each in text_of(node).split() if each != "const"]
        if (len(words) == 1 or words[-1] == "double") and words[-1] in _SIMPLE:
            return _SIMPLE[words[-1]]
        if not {"signed", "unsigned", "char", "short", "int", "long"}.issuperset(words):
            raise Refusal(f"the type `{' '.join(words)[:40]}`")
        bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
        return t.Int(bits, signed="unsigned" not in words)

    def _template(self, name: str, arguments: list[Node]) -> Type:
        if name == "bitset" and (size := self._constant(arguments[0])) is not None:
            return t.ListOf(t.BOOL, size)
        if name == "array" and len(arguments) == 2 and (length := self._constant(arguments[1])) is not None:
            return t.ListOf(self.read(arguments[0]), length)
        if name in FUNCTORS and len(arguments) == 1:
            each, symbol = self.read(arguments[0]), FUNCTORS[name]
            return Functor((each, each), t.BOOL if symbol[0] in "<=>" else each, symbol)
        if _BEFORE_COMPARATOR.get(name) == len(arguments) - 1:
            return self._around.ordered_by(self._template(name, arguments[:-1]), arguments[-1])
        order_ = Order.UNSPECIFIED if name.startswith("unordered") else Order.SORTED
        match name.removeprefix("unordered_"), arguments:
            case "priority_queue", [item, _]:
                return self._template(name, [item])
            case _, [item] if name in _LISTS:
                return t.ListOf(self.read(item), kind=_LISTS[name])
            case "set", [item]:
                return t.SetOf(self.read(item), order_)
            case "map", [key, value]:
                return t.MapOf(self.read(key), self.read(value), order_)
            case "multimap", [key, value] if order_ is Order.SORTED:
                return SortedList(t.TupleOf((self.read(key), self.read(value))), is_map=True)
            case "pair" | "tuple", _:
                return t.TupleOf(tuple(map(self.read, arguments)))
            case "optional", [item]:
                return t.OptionalOf(self.read(item))
            case "shared_ptr" | "unique_ptr" | "weak_ptr", [item]:
                held = self.read(item)
                return held if is_array(held) else pointer_to(held, is_read_only=False)
            case "variant", _:
                choices = tuple(map(self.read, arguments))
                kinds = {
                    each.of if isinstance(each, t.ObjectOf) else type(t.STR if each == t.CHAR else each)
                    for each in choices
                }
                if len(kinds) == len(choices):  # Else no target could tell which one it holds.
                    return t.UnionOf(choices)
            case "span", [item]:
                return t.ListOf(self.read(item), kind=Kind.ARRAY)
            case "function", [signature]:
                return self.read(signature)
            case "basic_string" | "basic_string_view" | "basic_ostream" | "basic_istream", [item, *_] if (
                self.read(item) == t.CHAR
            ):
                return _SIMPLE[name.removeprefix("basic_")]
        raise Refusal(f"the type `{name}` with these arguments")

    def declared(self, type_: Type, declarator: Node | None, is_const: bool = False) -> Declared:
        """The outermost declarator is the innermost type: `*a[3]` is three pointers."""
        sizes: list[Node | None] = []
        is_reference, is_pointer = False, type_ is C_TEXT
        while declarator and declarator.type.endswith("_declarator") and "binding" not in declarator.type:
            kind = declarator.type.removeprefix("abstract_").removesuffix("_declarator")
            inner = declarator.child_by_field_name("declarator")
            if kind == "array":
                size = declarator.child_by_field_name("size")
                sizes.insert(0, size)
                type_ = t.ListOf(type_, size and self._constant(size), Kind.ARRAY)
            elif kind == "pointer" and not (is_object(type_) and _is_indexed(inner)):
                type_ = pointer_to(type_, is_const)
                is_pointer |= type_ == t.STR or is_array(type_)
            elif kind == "pointer":
                type_, is_pointer = t.ListOf(type_, kind=Kind.ARRAY), True
            elif kind == "function":
                listed = [each for each in parts(child(declarator, "parameters")) if text_of(each) != "void"]
                type_ = t.FunctionOf(tuple(self.of_parameter(each).type for each in listed), type_)
            elif kind in ("reference", "parenthesized"):
                is_reference, inner = is_reference or kind == "reference", next(iter(parts(declarator)), None)
            declarator = inner
        if is_pointer and isinstance(type_, t.ListOf) and isinstance(type_.item, t.FunctionOf):
            type_, is_pointer = type_.item, False
        if is_const and type_ == t.ListOf(t.CHAR, kind=Kind.ARRAY):
            type_ = C_TEXT
        return Declared(declarator, type_, sizes, is_reference, is_pointer)

    def of_parameter(self, node: Node) -> Declared:
        if re.search(r"::\s*\*", text_of(node)):
            raise Refusal("a pointer to a member")
        found = self.declared(
            self.read(child(node, "type")), node.child_by_field_name("declarator"), is_const(node)
        )
        if isinstance(found.type, t.ListOf) and found.sizes:
            return found._replace(type=replace(found.type, length=None))  # It is only a pointer.
        return found


def pointer_to(type_: Type, is_read_only: bool) -> Type:
    if isinstance(type_, t.ObjectOf) and type_.is_value:
        return replace(type_, is_value=False)
    if type_ in (t.READER, t.WRITER):
        return type_
    if type_ == t.VOID:
        raise Refusal("the type `void*`")
    return C_TEXT if type_ == t.CHAR and is_read_only else t.ListOf(type_, kind=Kind.ARRAY)


def has_parameters(type_: Type) -> bool:
    return any(isinstance(each, t.TypeParameter) for each in t.nested_types(type_))


def holds_c_text(type_: Type) -> bool:
    return type_ is C_TEXT or item_of(type_) is C_TEXT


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
    steps = r"|\bNAME\s*(\+\+|--|[-+]=)|(\+\+|--)\s*NAME\b(?!\s*->)" * (around.type == kinds[0])
    pattern = (r"\bNAME\s*\[" + steps.replace(r"\bNAME", r"(?<![\w.>])NAME")).replace(
        "NAME", re.escape(text_of(name))
    )
    return re.search(pattern, text_of(around)) is not None


def member_type(whole: Type, name: str) -> Type:
    """A type that one of the library's containers declares, or that `iterator_traits` tells."""
    if isinstance(whole, Cursor) and whole.whole:
        whole = whole.whole
    inner = (t.CHAR,) if isinstance(whole, t.Str) else t.inner_types(whole)
    item = t.TupleOf(inner) if isinstance(whole, t.MapOf) else next(iter(inner), None)
    entry = t.inner_types(item) if item and getattr(whole, "is_map", False) else inner
    if isinstance(whole, t.Container | t.Str | t.TupleOf | t.OptionalOf) and item:
        found = by_name({
            "value_type reference const_reference": item, "key_type first_type": entry[0],
            "mapped_type second_type": entry[-1], "size_type": t.U64, "difference_type": t.I64,
            "iterator const_iterator": cursor_into(whole),
            "reverse_iterator const_reverse_iterator": ITERATOR,
        })  # fmt: skip
        if name in found:
            return found[name]
    raise Refusal(f"the type `{name}` of {whole}")
