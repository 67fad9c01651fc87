"""`Object` and raw types, in each of the meanings among which `readings` chooses."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import compared_as
from transglot.ir.constants import NULL, TRUE, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import essence, is_known, join_all, required, specialised, with_inner
from transglot.ir.places import after, is_place, pinned
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.languages.java.reader.cursors import JavaCursors
from transglot.languages.java.reader.types import OBJECT, ORDERED
from transglot.languages.reading.objects import first_that_holds, is_instance

_TOLD_APART = (t.I32, t.F64, t.BOOL, t.STR)
"""Every target can tell these from other values."""


class Meaning(NamedTuple):
    type: t.Type = OBJECT
    """A type parameter, the types that the program stores, or `ANY`, which alone also holds in parameters."""
    parameter_class: Place | None = None
    """Of the class that has all the objects that are passed as an `Object`, if they have one."""
    is_type_parameter: bool = True
    """In a class that has just one, it is that, as in `new Object[size]`."""
    printer: str = ""
    """The part of the supplement that makes text of a value of any type, where each target's own differs."""


def _with_any_items(type_: t.Type) -> t.Type:
    """As a running program has it: only an array knows the type of its items."""
    if isinstance(type_, t.Container) and getattr(type_, "kind", None) is not t.Kind.ARRAY:
        return with_inner(type_, [t.ANY] * 2)
    return type_


def _differs_in_any(given: t.Type, wanted: t.Type) -> bool:
    """Whether they are containers of one kind, and one has `ANY` wherever their items differ."""
    if not isinstance(given, t.Container) or type(given) is not type(wanted) or not is_known(given):
        return False
    pairs = zip(*(t.inner_types(essence(each)) for each in (given, wanted)), strict=True)
    others = [pair for pair in pairs if pair[0] != pair[1]]
    return bool(others) and all(t.ANY in pair or _differs_in_any(*pair) for pair in others)


class JavaDynamic(JavaCursors):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.meaning = Meaning()
        self.mentions_object = self.took_type_parameter = self.has_null_object = False
        self.stored_as_objects: dict[t.Type, None] = {}
        self.passed_as_objects: dict[t.Type, None] = {}

    def object_type(self, is_given: bool = False) -> t.Type:
        self.mentions_object = True
        return OBJECT if is_given and self.meaning.type != t.ANY else self.meaning.type

    def written_object(self, generics: Sequence[t.Type], is_given: bool) -> t.Type:
        """What the word means among these type parameters."""
        found = self.object_type(is_given)
        if len(generics) == 1 and self.meaning.is_type_parameter:
            self.took_type_parameter = True
            return generics[0]
        own = (each.type for each in self.module.classes if each.place == self.meaning.parameter_class)
        return next(own, found) if is_given else found

    def without_raw(self, type_: t.Type, is_given: bool = False) -> t.Type:
        """A type argument that is left out is `Object`."""
        if is_known(type_) or not t.inner_types(type_):
            return type_
        return specialised(type_, {t.UNKNOWN: self.object_type(is_given)})

    def common(self, left: t.Type, right: t.Type) -> t.Type | None:
        return t.ANY if t.ANY in (required(left), required(right)) else super().common(left, right)

    def either(self, left: t.Type, right: t.Type) -> t.Type | None:
        return t.ANY if self.meaning.type == t.ANY else None

    def _boxed(self, value: n.Expr) -> n.Expr:
        held = required(value.type)
        if any(isinstance(each, t.Opaque | t.FunctionOf | t.Void) for each in t.nested_types(held)):
            raise Mismatch(f"{held} as an `Object`")
        self.stored_as_objects[essence(held)] = None
        if isinstance(held, t.ObjectOf) and self.meaning.printer:
            with suppress(Refusal):
                self.macro_text(
                    n.Literal(None, compared_as(held))
                )  # A base gets the method that its subclasses have.
        if isinstance(held, t.Container):
            value = self.coerce(value, _with_any_items(self.without_raw(held)))
        return n.Call("any.view", (value,), t.ANY)

    def _crossed(self, expr: n.Expr, wanted: t.Type) -> n.Expr | None:
        """To `ANY` or from it, as a whole or in its items."""
        given, held = required(expr.type), required(wanted)
        if given == held or expr == NULL or t.UNKNOWN in (given, held):
            return None
        if held == t.ANY:
            return super().coerce(self._boxed(expr), wanted)
        if given == t.ANY:
            wanted = self.without_raw(wanted)
            if isinstance(held, t.Container):
                return self.coerce(
                    n.Call("any.cast", (self.present(expr),), _with_any_items(required(wanted))), wanted
                )
            return n.Call("any.cast", (self.present(expr),), wanted)
        if _differs_in_any(given, held) and (is_place(expr) or not isinstance(expr, n.Call)):
            return super().coerce(n.Call("any.view", (self.present(expr),), held), wanted)
        return None

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        if self.meaning.type == t.ANY:
            return self._crossed(expr, wanted) or super().coerce(expr, wanted)
        is_object = wanted == self.meaning.type and isinstance(wanted, t.UnionOf | t.TypeParameter)
        is_object |= wanted == OBJECT and isinstance(self.meaning.type, t.UnionOf)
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
        items = tuple(self.coerce(each, self.object_type()) for each in values)
        return n.Call("list.of", items, t.ListOf(self.object_type()))

    def macro_text(self, value: n.Expr) -> n.Expr:
        if isinstance(value.type, t.UnionOf) and value.type.items:
            before: n.Body = []
            value = pinned(value, before)
            *others, last = t.inner_types(value.type)
            tests = [*(self.test_of_object(value, each) for each in others), TRUE]
            texts = [self.macro_text(self.cast_of_object(value, each)) for each in (*others, last)]
            choices = list(zip(tests, texts, strict=True))
            return after(before, first_that_holds(choices, partial(self.call, "choose")))
        if (
            isinstance(value.type, t.TypeParameter | t.Dynamic)
            and self.meaning.printer
            and not self.supplied_at
        ):
            return self.supplied_call(self.meaning.printer, [value])
        return super().macro_text(value)

    def macro_texts(self, items: n.Expr) -> n.Expr:
        """Of strings that may be null."""
        each = as_comprehension(items)
        if required(each.element.type) != t.STR:
            raise Mismatch(f"joining {items.type}")
        return n.Comprehension(self.macro_text(each.element), each.clauses)

    def is_dynamic(self, value: n.Expr) -> bool:
        return required(value.type) == OBJECT or isinstance(required(value.type), t.UnionOf | t.Dynamic)

    def cast_of_object(self, value: n.Expr, wanted: t.Type) -> n.Expr:
        if t.ANY in (required(value.type), wanted):
            return value if wanted == ORDERED else self.coerce(value, wanted)
        if isinstance(wanted, t.ObjectOf):
            return n.Call("any.view", (self.present(value),), wanted)
        if isinstance(wanted, t.ListOf) and wanted.item in (t.UNKNOWN, self.meaning.type):
            wanted = t.ListOf(required(value.type))
        if isinstance(wanted, t.MapOf):
            wanted = specialised(wanted, {t.UNKNOWN: required(value.type)})
        return n.Call("any.cast", (self.present(value),), wanted)

    def test_of_object(self, value: n.Expr, wanted: t.Type) -> n.Expr:
        if required(value.type) == t.ANY and isinstance(kind := self.without_raw(wanted), t.ObjectOf):
            return self.call("is_instance", self.present(value), n.Literal(None, kind))
        if isinstance(wanted, t.ObjectOf):
            return is_instance(n.Call("any.view", (value,), OBJECT), wanted.of)
        item = t.ANY if required(value.type) == t.ANY else t.I32
        if isinstance(wanted, t.MapOf):
            sample: t.Type = t.MapOf(item, item)
        elif isinstance(wanted, t.ListOf) and wanted.kind is t.Kind.LIST:
            sample = t.ListOf(item)
        elif (sample := wanted) not in _TOLD_APART:
            raise Refusal(f"`instanceof {wanted}` on an `Object`")
        return self.call("any.holds", value, zero_of(sample))
