"""`Object`. In a parameter it is a type parameter. Elsewhere it is one of the types that the program puts
there, which the reader finds by reading again whenever it meets another."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import NULL, zero_of
from transglot.ir.lattice import essence, is_known, required
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.java.reader.cursors import JavaCursors
from transglot.languages.java.reader.types import OBJECT
from transglot.languages.reading.objects import is_instance

_TOLD_APART = (t.I32, t.F64, t.BOOL, t.STR)
"""Every target can tell these from other values."""


class JavaDynamic(JavaCursors):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.object_type: t.Type = OBJECT
        self.stored_as_objects: dict[t.Type, None] = {}

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        is_object = wanted == self.object_type and isinstance(wanted, t.UnionOf | t.TypeParameter)
        is_object |= wanted == OBJECT and isinstance(self.object_type, t.UnionOf)
        if not is_object or expr == NULL or required(expr.type) == wanted or not is_known(expr.type):
            return super().coerce(expr, wanted)
        if isinstance(expr, n.Call) and expr.op == "choose":
            return n.Call(
                "choose", (expr.args[0], *(self.coerce(each, wanted) for each in expr.args[1:])), wanted
            )
        held = essence(expr.type)
        if isinstance(wanted, t.UnionOf) and held in wanted.items:
            return n.Call("convert", (super().coerce(expr, held),), wanted)
        if not any(isinstance(e, t.UnionOf | t.OptionalOf | t.Opaque) for e in t.nested_types(held)):
            self.stored_as_objects[held] = None
        return n.Call("any.view", (expr,), wanted)

    def macro_listed(self, *values: n.Expr) -> n.Expr:
        if len({essence(each.type) for each in values if isinstance(each.type, t.Scalar | t.Str)}) > 1:
            raise Mismatch("items of several types")
        return self.call("list.of", *values)

    def macro_mixed(self, *values: n.Expr) -> n.Expr:
        items = tuple(self.coerce(each, self.object_type) for each in values)
        return n.Call("list.of", items, t.ListOf(self.object_type))

    def is_dynamic(self, value: n.Expr) -> bool:
        return required(value.type) == OBJECT or isinstance(required(value.type), t.UnionOf)

    def cast_of_object(self, value: n.Expr, wanted: t.Type) -> n.Expr:
        if isinstance(wanted, t.ObjectOf):
            return n.Call("any.view", (self.present(value),), wanted)
        if isinstance(wanted, t.ListOf) and wanted.item in (t.UNKNOWN, self.object_type):
            wanted = t.ListOf(required(value.type))
        return n.Call("any.cast", (self.present(value),), wanted)

    def test_of_object(self, value: n.Expr, wanted: t.Type) -> n.Expr:
        if isinstance(wanted, t.ObjectOf):
            return is_instance(n.Call("any.view", (value,), OBJECT), wanted.of)
        is_list = isinstance(wanted, t.ListOf) and wanted.kind is t.Kind.LIST
        if not is_list and wanted not in _TOLD_APART:
            raise Refusal(f"`instanceof {wanted}` on an `Object`")
        return self.call("any.holds", value, zero_of(t.ListOf(t.I32) if is_list else wanted))
