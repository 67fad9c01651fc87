"""Sizes in bytes, allocation and `memset`, wherever they can be understood in terms of items."""

import re
from abc import abstractmethod
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import as_statements, converted
from transglot.ir.classes import all_fields
from transglot.ir.constants import NULL, constant_value, integer, minus, plus, wrapped_value, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import is_mutable, item_of
from transglot.ir.nodes import NOTHING, Assign, Block, Body, Call, Comprehension, Expr, Literal, Member
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.input import Input
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.types import ITERATOR, is_array, is_object, is_object_pointer
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of, without_parentheses

_POINTER_BYTES = 8
_ANY_BYTES = 24
"""For an item whose size only serves to count items."""
_COUNTING = re.compile(r"(std::)?(mem(cpy|move|set|cmp)|[cm]alloc|realloc)")


def _bytes(type_: Type, is_relative: bool = True) -> int:
    match type_:
        case t.Bool() | t.Char():
            return 1
        case t.Int(int(bits)) | t.Float(bits):
            return bits // 8
        case t.ListOf(kind=Kind.ARRAY) | t.ObjectOf(is_value=False):
            return _POINTER_BYTES
        case t.TypeParameter() | t.ObjectOf() | t.Str() | t.EnumOf() if is_relative:
            return _ANY_BYTES
    raise Refusal(f"the size in bytes of {type_}")


def _only_counts(node: Node) -> bool:
    is_ratio = node.type == "binary_expression" and all(e.type == "sizeof_expression" for e in parts(node))
    return is_ratio or _COUNTING.fullmatch(text_of(node.child_by_field_name("function"))) is not None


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
        is_type = written.type in ("type_descriptor", "identifier")
        if is_type and not self.is_variable(text_of(written).partition("[")[0]):
            type_ = self.type_of(written)
            size: Expr = integer(_bytes(type_))
        else:
            value = self.expression(self.parse_expression(text_of(written)))
            type_, size = _innermost(value.type), self._size_of(value)
        if not any(map(_only_counts, ancestors(node))):
            _bytes(type_, is_relative=False)
        return size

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
            case Call("convert" | "wrap", (inner,)) if each != integer(1):
                return self._count(inner, each)
        if isinstance(size, Call) and size.op == "mul" and (part := self._count(size.args[0], each)):
            return self.call("mul", part, size.args[1])
        return size if each == integer(1) else None

    def _items_in(self, size: Expr, item: Type) -> Expr:
        if is_array(item) and _bytes(_innermost(item)) != _POINTER_BYTES and not isinstance(size, Call):
            raise Refusal("a size in bytes that is no whole number of rows")
        if (count := self._count(size, integer(_bytes(item)))) is None:
            raise Refusal("a size in bytes that is no count of items")
        return count

    def macro_memset(self, target: Expr, byte: Expr, size: Expr) -> Expr:
        if is_object_pointer(target.type) and byte == integer(0):
            return self._zeroed(self.pointed_at(target))
        whole = self.macro_whole(target)
        item, pattern = _innermost(whole.type), folded(byte, {})
        if isinstance(byte, Call) and byte.op == "choose":
            test, *choices = byte.args
            return self.call("choose", test, *(self.macro_memset(target, each, size) for each in choices))
        if item in (t.CHAR, t.BOOL):
            value = self.coerce(byte, item)
        elif isinstance(item, t.Int) and pattern is not None:
            repeated = int.from_bytes(bytes([pattern & 0xFF]) * _bytes(item))
            value = Literal(wrapped_value(repeated, item), item, 10 if pattern in (0, -1) else 16)
        elif pattern == 0 and not is_object(item):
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

    def _zeroed(self, whole: Expr) -> Expr:
        assert isinstance(whole.type, t.ObjectOf)
        body: Body = []
        fields, whole = all_fields(whole.type.of), pinned(whole, body)
        for each in (Member(whole, field) for field in fields):
            body += (
                as_statements(self._zeroed(each))
                if is_object(each.type)
                else [Assign(each, zero_of(each.type))]
            )
        return Block(body, NOTHING)

    @staticmethod
    def _length(whole: Expr) -> Expr:
        return integer(whole.type.length or -1 if isinstance(whole.type, t.ListOf) else -1)

    def macro_memcpy(self, target: Expr, source: Expr, size: Expr) -> Expr:
        if all(self.position(each).op == "address" for each in (target, source)):
            place = self.pointed_at(target)
            if constant_value(size) != _bytes(place.type, is_relative=False):
                raise Refusal("`memcpy` of part of a value")
            return self.assign(place, self.same_bits(self.pointed_at(source), place.type))
        return self.macro_overwrite(target, self.macro_sized(source, size, target))

    def macro_sized(self, start: Expr, size: Expr, other: Expr) -> Expr:
        """The items in so many bytes, which must be of the type of those that the other points to."""
        item, wanted = (item_of(self.macro_whole(each).type) for each in (start, other))
        if item is None or item != wanted or is_array(item):
            raise Refusal(f"the bytes of {item} as those of {wanted}")
        whole, count = self.macro_whole(start), self._items_in(size, item)
        if whole.type == t.STR and not isinstance(count, Literal):  # It may take in the zero at the end.
            rest = self.call("concat", self.tail(start), Literal("\0", t.CHAR))
            return self.listed(self.call("slice", rest, integer(0), count))
        items = self.macro_span(start, self.macro_moved(start, count))
        return self.call("deep_copy", items) if is_mutable(item) else items

    def same_bits(self, value: Expr, wanted: Type) -> Expr:
        match value.type, wanted:
            case t.Float(bits), t.Int(width) if bits == width:
                return self.coerce(
                    self.call("float.bits" if bits == 64 else "float.single_bits", value), wanted
                )
            case t.Int(width), t.Float(bits) if bits == width:
                op = "float.of_bits" if bits == 64 else "float.of_single_bits"
                return self.call(op, self.coerce(value, t.Int(bits)))
            case t.Int(width), t.Int(bits) if bits == width:
                return self.coerce(value, wanted)
        raise Refusal(f"the bits of {value.type} as {wanted}")

    def macro_fill_rows(self, first: Expr, last: Expr, value: Expr) -> Expr:
        """From the first item of an array of arrays to its last."""
        start, end = self.position(first), self.position(last)
        whole, count = start.args[0], getattr(start.args[0].type, "length", None) or 0
        while isinstance(whole, Call) and whole.op == "list.at" and whole.args[1] == integer(0):
            whole = whole.args[0]
            count *= getattr(whole.type, "length", None) or 0
        is_from_start = start.args == (end.args[0], integer(0)) and whole != start.args[0]
        if not is_from_start or not count or folded(end.args[-1], self.constants) != count:
            raise Mismatch("a range that is not all of an array of arrays")
        return self.call("list.fill_deep", whole, self.coerce(value, _innermost(whole.type)))

    def macro_overwrite(self, target: Expr, items: Expr) -> Expr:
        before: Body = []
        items = items if getattr(items, "op", "") in ("slice", "range") else pinned(items, before)
        whole, start = self.macro_whole(target), pinned(self.macro_index(target), before, "start")
        end = plus(start, self.call("len", items))
        if whole.type == t.STR:
            letters = self.call("str.from_chars", items)
            return after(before, self.assign(whole, self.call("str.splice", whole, start, end, letters)))
        return after(before, self.call("list.splice", whole, start, end, items))

    def allocation(self, node: Node, wanted: Type) -> Expr | None:
        """Given the operand of a cast to a pointer."""
        name, item = self.shape(node).label, t.inner_types(wanted)[0]
        if name not in ("malloc()", "calloc()", "realloc()"):
            return None
        first, *rest = map(self.expression, parts(node.child_by_field_name("arguments")))
        if name != "realloc()":
            return self.array_of([first if rest else self._items_in(first, item)], zero_of(item))
        before: Body = []
        old, count = pinned(first, before), pinned(self._items_in(rest[0], item), before, "count")
        old = self.call("choose", self.call("is_null", old), zero_of(wanted), self.coerce(old, wanted))
        made = self.call("list.concat", old, self.array_of([count], zero_of(item)))
        return after(before, self.call("slice", made, integer(0), count))

    def as_pointer(self, value: Expr, wanted: Type, is_read_only: bool) -> Expr:
        """Text can be read as bytes, and bytes as text."""
        if value in (NULL, integer(0)) or (value.type == ITERATOR and self.position(value).op == "address"):
            found = None if value.type == ITERATOR else wanted
        else:
            found = self.macro_whole(value).type
        given, item = found and item_of(found), item_of(wanted)
        if given == item:
            return value if value.type == ITERATOR else self.coerce(value, wanted)
        if not item or not is_read_only or not {given, item} <= {t.CHAR, t.Int(8), t.Int(8, signed=False)}:
            raise Refusal("a cast between pointers")
        each = as_comprehension(self.listed(self.tail(value)), "byte")
        items = Comprehension(self.coerce(each.element, item), each.clauses)
        if wanted == t.STR:
            return self.call("str.from_chars", items)
        end = self.call("list.of", zero_of(item))
        return (
            self.call("list.concat", items, end, result=wanted)
            if found == t.STR
            else self.call("list.view", items, result=wanted)
        )

    def read_new_expression(self, node: Node) -> Expr:
        sizes, declarator = [], node.child_by_field_name("declarator")
        while declarator:
            sizes.append(self.expression(child(declarator, "length")))
            declarator = next((each for each in parts(declarator) if each.type == "new_declarator"), None)
        if not sizes and isinstance(made := self.type_of(child(node, "type")), t.ObjectOf) and made.is_value:
            return viewed(
                self.constructed(made, parts(node.child_by_field_name("arguments"))), is_value=False
            )
        item, given = self.type_of(child(node, "type")), parts(node.child_by_field_name("arguments"))
        if not sizes:
            return self.call("list.of", self.constructed(item, given), result=t.ListOf(item, kind=Kind.ARRAY))
        if any(text_of(each) != "0" for each in given):
            first = self.call("list.of", *(self.coerce(self.expression(each), item) for each in given))
            rest = self.array_of([minus(converted(sizes[0], t.I32), integer(len(given)))], zero_of(item))
            return self.call("list.concat", first, rest, result=rest.type)
        return self.array_of(sizes, zero_of(item))

    def array_of(self, sizes: list[Expr], item: Expr) -> Expr:
        for size in reversed(sizes):
            item = self.call("list.filled", size, item, result=t.ListOf(item.type, kind=Kind.ARRAY))
        return item

    def read_delete_expression(self, _: Node) -> Expr:
        return NOTHING
