"""`bytes` and `bytearray`, as lists of integers. Each has a kind of list that Python has no other use for."""

import ast

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import integer, text
from transglot.ir.functional import as_comprehension
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.python.reader.macros import PythonMacros

BYTES = {"bytes": t.ListOf(t.BIG, kind=t.Kind.ARRAY), "bytearray": t.ListOf(t.BIG, kind=t.Kind.QUEUE)}
UNCHANGING = (t.Kind.FROZEN, t.Kind.ARRAY)
"""The kinds of tuples and of `bytes`."""
_ENCODINGS = ("utf8", "ascii")


class PythonBytes(PythonMacros):
    def read_Constant(self, node: ast.Constant) -> n.Expr:
        if not isinstance(node.value, bytes):
            return super().read_Constant(node)
        if len(node.value) > 1 and node.value.isascii():
            return self.macro_encoded(text(node.value.decode()))
        return n.Call("list.of", tuple(integer(each, t.BIG) for each in node.value), BYTES["bytes"])

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        made = super().operator(symbol, *operands)
        kind = next((each.type for each in operands if each.type in BYTES.values()), None)
        return _viewed(made, kind) if kind and isinstance(made.type, t.ListOf) else made

    def item_of(self, whole: n.Expr, node: ast.Subscript) -> n.Expr:
        made = super().item_of(whole, node)
        return (
            _viewed(made, whole.type)
            if whole.type in BYTES.values() and isinstance(node.slice, ast.Slice)
            else made
        )

    def macro_bytes(self, given: n.Expr, name: n.Literal) -> n.Expr:
        given, kind, before = self.present(self.operand(given)), BYTES[str(name.value)], n.Body()
        if isinstance(given.type, t.Int):
            return _viewed(self.call("list.filled", given, integer(0, t.BIG)), kind)
        items = pinned(self.coerce(self.listed(given), t.ListOf(t.BIG, kind=t.Kind.FROZEN)), before)
        if given.type not in BYTES.values() and getattr(items, "args", None) != ():
            each = as_comprehension(items, "item")
            is_wide = self.call("ne", self.call("shr", each.element, integer(8)), integer(0))
            failure = n.Throw(n.Failure.VALUE, text("bytes must be in range(0, 256)"))
            before.append(n.If(self.call("list.any", n.Comprehension(is_wide, each.clauses)), [failure]))
        return after(before, _viewed(self.call("copy", items), kind))

    def _check_encoding(self, names: tuple[n.Expr, ...]) -> None:
        for each in names:
            if (self.text_of(each) or "").lower().replace("-", "") not in _ENCODINGS:
                raise Refusal("this encoding")

    def macro_encoded(self, whole: n.Expr, *encoding: n.Expr) -> n.Expr:
        self._check_encoding(encoding)
        each = as_comprehension(self.call("str.bytes", whole), "byte")
        return _viewed(
            n.Comprehension(self.call("bit_and", each.element, integer(0xFF)), each.clauses), BYTES["bytes"]
        )

    def _each_byte(self, data: n.Expr) -> n.Comprehension:
        if self.present(self.operand(data)).type not in BYTES.values():
            raise Mismatch(f"{data.type} as bytes")
        return as_comprehension(self.present(data), "byte")

    def macro_decoded(self, data: n.Expr, *encoding: n.Expr) -> n.Expr:
        each = self._each_byte(data)
        self._check_encoding(encoding)
        signed = n.Call("wrap", (each.element,), t.Int(8))
        return n.Call("str.from_bytes", (n.Comprehension(signed, each.clauses),), t.STR)

    def macro_hexadecimal(self, data: n.Expr) -> n.Expr:
        each = self._each_byte(data)
        digits = self.call("str.pad_zeros", self.call("int.text_in", each.element, integer(16)), integer(2))
        return self.call("str.join", text(""), n.Comprehension(digits, each.clauses))

    def macro_joined_bytes(self, glue: n.Expr, rows: n.Expr) -> n.Expr:
        if glue != n.Call("list.of", (), BYTES["bytes"]):
            raise Mismatch("joining with bytes between")
        return _viewed(self.macro_flattened(self.listed(rows)), glue.type)


def _viewed(items: n.Expr, kind: t.Type) -> n.Expr:
    return items if items.type == kind else n.Call("list.view", (items,), kind)
