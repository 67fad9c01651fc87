"""Sizes in bytes, allocation and `memset`, wherever they can be understood in terms of items."""

from abc import abstractmethod
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import constant_value, integer, wrapped_value, zero_of
from transglot.ir.nodes import NOTHING, Body, Call, Expr, Literal
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.cpp.reader.input import Input
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.types import is_array
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import text_of, without_parentheses

_POINTER_BYTES = 8


def _bytes(type_: Type) -> int:
    match type_:
        case t.Bool() | t.Char():
            return 1
        case t.Int(int(bits)) | t.Float(bits):
            return bits // 8
        case t.ListOf(kind=Kind.ARRAY):
            return _POINTER_BYTES
    raise Refusal(f"the size in bytes of {type_}")


def _innermost(type_: Type) -> Type:
    return _innermost(type_.item) if isinstance(type_, t.ListOf) and is_array(type_) else type_


class Memory(Input):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.true_arrays: list[Expr] = []
        """Those whose size `sizeof` knows. Any other is a pointer."""

    @abstractmethod
    def type_of(self, node: Node) -> Type: ...

    @abstractmethod
    def constructed(self, type_: Type, arguments: Sequence[Node]) -> Expr: ...

    def _size_of(self, value: Expr, is_whole: bool = False) -> Expr:
        is_row = isinstance(value, Call) and value.op == "list.at"
        if not is_array(value.type) or not (
            is_whole or is_row or any(value is each for each in self.true_arrays)
        ):
            return integer(_bytes(value.type))
        return self.call(
            "mul", self.call("len", value), self._size_of(self.call("list.at", value, integer(0)), True)
        )

    def read_sizeof_expression(self, node: Node) -> Expr:
        written = node.child_by_field_name("type") or without_parentheses(child(node, "value"))
        if written.type == "type_descriptor" and not self.is_variable(text_of(written).partition("[")[0]):
            return integer(_bytes(self.type_of(written)))
        if written.type == "identifier" and not self.is_variable(text_of(written)):
            return integer(_bytes(self.type_of(written)))
        return self._size_of(self.expression(self.parse_expression(text_of(written))))

    def item_count(self, division: Node) -> Expr | None:
        """`sizeof(a) / sizeof(a[0])`"""
        if any(each.type != "sizeof_expression" for each in parts(division)):
            return None
        return self._count(*map(self.expression, parts(division)))

    def _count(self, size: Expr, each: Expr) -> Expr | None:
        """How many items of one size make another."""
        match size:
            case Call("mul", (one, other)) if each in (one, other) or (
                constant_value(each) in map(constant_value, size.args) and constant_value(each)
            ):
                return one if other == each or constant_value(other) == constant_value(each) else other
            case Literal(int(total)) if (one_size := constant_value(each)) and total % one_size == 0:
                return integer(total // one_size)
        return size if each == integer(1) else None

    def _items_in(self, size: Expr, item: Type) -> Expr:
        if is_array(item) and _bytes(_innermost(item)) != _POINTER_BYTES and not isinstance(size, Call):
            raise Refusal("a size in bytes that is no whole number of rows")
        if (count := self._count(size, integer(_bytes(item)))) is None:
            raise Refusal("a size in bytes that is no count of items")
        return count

    def macro_memset(self, target: Expr, byte: Expr, size: Expr) -> Expr:
        whole = self.macro_whole(target)
        item, pattern = _innermost(whole.type), constant_value(self.coerce(byte, t.I32))
        if item in (t.CHAR, t.BOOL):
            value = self.coerce(byte, item)
        elif isinstance(item, t.Int) and pattern is not None:
            repeated = int.from_bytes(bytes([pattern & 0xFF]) * _bytes(item))
            value = Literal(wrapped_value(repeated, item), item, 10 if pattern in (0, -1) else 16)
        elif pattern == 0:
            value = zero_of(item)
        else:
            raise Refusal(f"`memset` of {item} to this value")
        if (whole is target or whole == target) and size == self._size_of(whole, is_whole=True):
            return self.call("list.fill_deep", whole, value)
        is_flat = t.inner_types(whole.type)[0] == item
        if is_flat and whole == target and self._count(size, integer(_bytes(item))) == self._length(whole):
            return self.call("list.fill", whole, value)
        if not is_flat:
            raise Refusal("`memset` of part of a table")
        return self.call(
            "list.fill", self.macro_part(target, self.macro_moved(target, self._items_in(size, item))), value
        )

    @staticmethod
    def _length(whole: Expr) -> Expr:
        return integer(whole.type.length or -1 if isinstance(whole.type, t.ListOf) else -1)

    def macro_memcpy(self, target: Expr, source: Expr, size: Expr) -> Expr:
        item = t.inner_types(self.macro_whole(source).type)[0]
        if not isinstance(item, t.Scalar):
            raise Refusal(f"`memcpy` of {item}")
        return self.macro_overwrite(
            target, self.macro_span(source, self.macro_moved(source, self._items_in(size, item)))
        )

    def macro_overwrite(self, target: Expr, items: Expr) -> Expr:
        before: Body = []
        items = items if getattr(items, "op", "") in ("slice", "range") else pinned(items, before)
        start = self.macro_index(target)
        end = self.macro_index(self.macro_moved(target, self.call("len", items)))
        return after(before, self.call("list.splice", self.macro_whole(target), start, end, items))

    def allocation(self, node: Node, wanted: Type) -> Expr:
        """The operand of a cast to a pointer."""
        shape, item = self.shape(node), t.inner_types(wanted)[0]
        arguments = [self.expression(each) for each in parts(node.child_by_field_name("arguments"))]
        if shape.label not in ("malloc()", "calloc()"):
            raise Refusal("a cast between pointers")
        count = arguments[0] if shape.label == "calloc()" else self._items_in(arguments[0], item)
        return self.call("list.filled", count, zero_of(item), result=wanted)

    def read_new_expression(self, node: Node) -> Expr:
        sizes, declarator = [], node.child_by_field_name("declarator")
        while declarator:
            sizes.append(self.expression(child(declarator, "length")))
            declarator = next((each for each in parts(declarator) if each.type == "new_declarator"), None)
        if not sizes and isinstance(made := self.type_of(child(node, "type")), t.ObjectOf) and made.is_value:
            return viewed(
                self.constructed(made, parts(node.child_by_field_name("arguments"))), is_value=False
            )
        if not sizes or any(text_of(each) != "0" for each in parts(node.child_by_field_name("arguments"))):
            raise Refusal("`new` of a single value")
        return self.array_of(sizes, zero_of(self.type_of(child(node, "type"))))

    def array_of(self, sizes: list[Expr], item: Expr) -> Expr:
        for size in reversed(sizes):
            item = self.call("list.filled", size, item, result=t.ListOf(item.type, kind=Kind.ARRAY))
        return item

    def read_delete_expression(self, _: Node) -> Expr:
        return NOTHING
