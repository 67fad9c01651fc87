"""`Object`. In a parameter it is a type parameter. Elsewhere it is one of the types that the program puts
there, which the reader finds by reading again whenever it meets another."""

from functools import partial

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import NULL, TRUE, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import essence, is_known, join_all, required, specialised
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.languages.java.reader.cursors import JavaCursors
from transglot.languages.java.reader.types import OBJECT
from transglot.languages.reading.objects import first_that_holds, is_instance

_TOLD_APART = (t.I32, t.F64, t.BOOL, t.STR)
"""Every target can tell these from other values."""


class JavaDynamic(JavaCursors):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.object_type: t.Type = OBJECT
        self.stored_as_objects: dict[t.Type, None] = {}
        self.parameter_class: Place | None = None
        """Of the class that has all the objects that are passed as an `Object`, if they have one."""
        self.prints_anything = ""
        """The part of the supplement that makes text of a generic value, where each target's own differs."""
        self.has_null_object = False
        self.passed_as_objects: dict[t.Type, None] = {}

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        is_object = wanted == self.object_type and isinstance(wanted, t.UnionOf | t.TypeParameter)
        is_object |= wanted == OBJECT and isinstance(self.object_type, t.UnionOf)
        self.has_null_object |= is_object and expr == NULL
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

    def passed(self, value: n.Expr, wanted: t.Type, passing: n.Passing, function: n.Function) -> n.Expr:
        self.has_null_object |= wanted == OBJECT and value == NULL
        if wanted == OBJECT and value != NULL:
            self.passed_as_objects[essence(value.type)] = None
        return value

    def macro_listed(self, *values: n.Expr) -> n.Expr:
        if len({essence(each.type) for each in values if isinstance(each.type, t.Scalar | t.Str)}) > 1:
            raise Mismatch("items of several types")
        item = join_all([each.type for each in values])
        if item is None:
            return self.call("list.of", *values)
        return n.Call("list.of", tuple(self.coerce(each, item) for each in values), t.ListOf(item))

    def macro_mixed(self, *values: n.Expr) -> n.Expr:
        items = tuple(self.coerce(each, self.object_type) for each in values)
        return n.Call("list.of", items, t.ListOf(self.object_type))

    def macro_text(self, value: n.Expr) -> n.Expr:
        if isinstance(value.type, t.UnionOf) and value.type.items:
            before: n.Body = []
            value = pinned(value, before)
            *others, last = t.inner_types(value.type)
            tests = [*(self.test_of_object(value, each) for each in others), TRUE]
            texts = [self.macro_text(self.cast_of_object(value, each)) for each in (*others, last)]
            choices = list(zip(tests, texts, strict=True))
            return after(before, first_that_holds(choices, partial(self.call, "choose")))
        if isinstance(value.type, t.TypeParameter) and self.prints_anything and not self.supplied_at:
            return self.supplied_call(self.prints_anything, [value])
        return super().macro_text(value)

    def macro_texts(self, items: n.Expr) -> n.Expr:
        """Of strings that may be null."""
        each = as_comprehension(items)
        if required(each.element.type) != t.STR:
            raise Mismatch(f"joining {items.type}")
        return n.Comprehension(self.macro_text(each.element), each.clauses)

    def is_dynamic(self, value: n.Expr) -> bool:
        return required(value.type) == OBJECT or isinstance(required(value.type), t.UnionOf)

    def cast_of_object(self, value: n.Expr, wanted: t.Type) -> n.Expr:
        if isinstance(wanted, t.ObjectOf):
            return n.Call("any.view", (self.present(value),), wanted)
        if isinstance(wanted, t.ListOf) and wanted.item in (t.UNKNOWN, self.object_type):
            wanted = t.ListOf(required(value.type))
        if isinstance(wanted, t.MapOf):
            wanted = specialised(wanted, {t.UNKNOWN: required(value.type)})
        return n.Call("any.cast", (self.present(value),), wanted)

    def test_of_object(self, value: n.Expr, wanted: t.Type) -> n.Expr:
        if isinstance(wanted, t.ObjectOf):
            return is_instance(n.Call("any.view", (value,), OBJECT), wanted.of)
        if isinstance(wanted, t.MapOf):
            sample: t.Type = t.MapOf(t.I32, t.I32)
        elif isinstance(wanted, t.ListOf) and wanted.kind is t.Kind.LIST:
            sample = t.ListOf(t.I32)
        elif (sample := wanted) not in _TOLD_APART:
            raise Refusal(f"`instanceof {wanted}` on an `Object`")
        return self.call("any.holds", value, zero_of(sample))
