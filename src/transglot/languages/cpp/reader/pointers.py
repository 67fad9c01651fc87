"""Pointers and iterators, resolved while reading.

One into a sequence is a `position`: the sequence and an index. One into a set or map is the container and a
key, absent at the end. A variable that holds one is bound to a single container, and stores only the index or
key. A pointer to a single value is that value's `address`.
"""

from collections.abc import Callable
from dataclasses import replace

from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.constants import NULL, integer, minus, offset, plus
from transglot.ir.lattice import is_mutable, optional, required
from transglot.ir.nodes import Block, Body, Call, Expr, Function, Invoke, Literal, Variable
from transglot.ir.places import is_place, kept, pinned
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.cpp.reader.types import ITERATOR, is_array, is_object, is_object_pointer
from transglot.languages.reading.orders import Orders

_ORDERINGS = ("==", "!=", "<", "<=", ">", ">=")


UNBOUND = Refusal("an iterator without a container")


def pointer(op: str, *operands: Expr) -> Call:
    return Call(op, operands, ITERATOR)


def viewed(value: Expr, is_value: bool) -> Expr:
    """An object for a pointer to it, or the reverse."""
    assert isinstance(value.type, t.ObjectOf)
    inner = value.args[0] if isinstance(value, Call) and value.op == "object.view" else value
    wanted = replace(value.type, is_value=is_value)
    return inner if inner.type == wanted else Call("object.view", (inner,), wanted)


class Pointers(Orders):
    sort_by_comparator = "list.sort_less"

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.c_strings: list[Variable] = []
        """The strings that are pointers, and so can be added to."""
        self.lending: set[Function] = set()
        """The functions that return a reference."""

    def position(self, value: Expr) -> Call:
        """An array stands for a pointer to its first item."""
        if isinstance(value, Call) and value.type == ITERATOR:
            return value
        if isinstance(value, Block) and value.type == ITERATOR:
            *fixed, last = self.position(value.value).args
            return pointer(self.position(value.value).op, *fixed, Block(value.body, last))
        if is_array(value.type) or value.type == t.STR:
            return pointer("position", value, integer(0))
        raise Mismatch(f"{value.type} as a pointer or iterator")

    def macro_begin(self, whole: Expr) -> Expr:
        if isinstance(whole.type, t.SetOf | t.MapOf):
            return self.macro_at_key(
                whole, self.call("choose", self.call("is_empty", whole), NULL, self.call("keys.first", whole))
            )
        return pointer("position", whole, integer(0))

    def macro_end(self, whole: Expr) -> Expr:
        if isinstance(whole.type, t.SetOf | t.MapOf):
            return self.macro_at_key(whole, NULL)
        return pointer("position", whole, self.call("len", whole))

    def macro_at_key(self, whole: Expr, key: Expr) -> Expr:
        return pointer("position.keyed", whole, self.coerce(key, optional(t.inner_types(whole.type)[0])))

    def macro_backward(self, whole: Expr, steps: Expr) -> Expr:
        return pointer("position.backward", whole, steps)

    def macro_index(self, value: Expr) -> Expr:
        found = self.position(value)
        if found.op != "position":
            raise Mismatch("this iterator as an index")
        return found.args[1]

    def macro_key(self, value: Expr) -> Expr:
        found = self.position(value)
        if found.op != "position.keyed":
            raise Mismatch("this iterator as a key")
        return self.present(found.args[1])

    def macro_whole(self, value: Expr) -> Expr:
        return self.position(value).args[0]

    def macro_moved(self, value: Expr, steps: Expr) -> Expr:
        found = self.position(value)
        if found.op == "address":
            raise Refusal("arithmetic on a pointer to a single value")
        whole, where = found.args
        if found.op != "position.keyed":
            return pointer(found.op, whole, plus(where, converted(steps, t.I32)))
        if steps == integer(1):
            return self.macro_at_key(whole, self.call("keys.higher", whole, where))
        if steps != integer(-1):
            raise Refusal("moving an iterator of a set or map by more than one")
        last = self.call("keys.last", whole)
        before = (
            last
            if isinstance(where, Literal)
            else self.call(
                "choose",
                self.call("is_null", where),
                last,
                self.present(self.call("keys.lower", whole, where)),
            )
        )
        return self.macro_at_key(whole, before)

    def pointed_at(self, value: Expr) -> Expr:
        if isinstance(value, Block):
            return Block(value.body, self.pointed_at(value.value))
        if isinstance(held := required(value.type), t.ObjectOf) and not held.is_value:
            return viewed(self.present(value), is_value=True)
        if isinstance(value.type, t.OptionalOf):
            return self.present(value)
        match self.position(value):
            case Call("address", (place,)):
                return place
            case Call("position", (whole, index)):
                return self.item(whole, index)
            case Call("position.backward", (whole, steps)) if isinstance(whole.type, t.ListOf | t.Str):
                return self.item(whole, minus(offset(self.call("len", whole), -1), steps))
            case Call("position.backward", (whole, Literal(0))):
                return self._entry(whole, self.call("keys.last", whole))
            case Call("position.keyed", (whole, key)):
                return self._entry(whole, self.present(key))
        raise Refusal("this use of a reverse iterator")

    def _entry(self, whole: Expr, key: Expr) -> Expr:
        return (
            self.call("tuple.of", key, self.call("map.at", whole, key))
            if isinstance(whole.type, t.MapOf)
            else key
        )

    def item(self, whole: Expr, index: Expr) -> Expr:
        return self.call("str.at_or_end" if isinstance(whole.type, t.Str) else "list.at", whole, index)

    def address_of(self, place: Expr) -> Expr:
        if is_object(place.type):
            return viewed(place, is_value=False)
        match place:
            case Call("list.at" | "str.at_or_end", (whole, index)):
                return pointer("position", whole, index)
        return pointer("address", place)

    def _stretch(self, first: Expr, last: Expr, op: str) -> Expr:
        start, end = self.position(first), self.position(last)
        whole = start.args[0]
        if (start, end) == (self.macro_begin(whole), self.macro_end(whole)):
            return whole
        if start.op != "position" or (end.op, end.args[0]) != (start.op, whole):
            raise Mismatch("a range between these iterators")
        return self.call("slice" if isinstance(whole.type, t.Str) else op, whole, start.args[1], end.args[1])

    def macro_span(self, first: Expr, last: Expr) -> Expr:
        """The items between two positions, to be read."""
        start, end = self.position(first), self.position(last)
        if start.op == "position.backward" and (start.args[1], end.args[1]) == (
            integer(0),
            self.call("len", start.args[0]),
        ):
            return self.call("list.reversed", start.args[0])
        found = self._stretch(first, last, "slice")
        return self.call("map.items", found) if isinstance(found.type, t.MapOf) else self.listed(found)

    def macro_part(self, first: Expr, last: Expr) -> Expr:
        """The same, to be changed in place."""
        return self._stretch(first, last, "view")

    def updated(self, place: Expr, change: Callable[[Expr], Expr]) -> Expr:
        """An algorithm that changes a range may be given a list, or part of a string."""
        if isinstance(place.type, t.ListOf):
            return change(place)
        if isinstance(place, Call) and place.op == "slice":
            whole, start, end = place.args
            return self.assign(
                whole, self.call("str.splice", whole, start, end, self._changed_text(place, change))
            )
        return super().updated(place, lambda text: self._changed_text(text, change))

    def _changed_text(self, text: Expr, change: Callable[[Expr], Expr]) -> Expr:
        try:
            return change(text)
        except Mismatch:
            made = self.updating(self.call("copy", self.listed(text)), change)
        match made:
            case Block([_, effect], _) if isinstance(
                done := getattr(effect, "value", None), Call
            ) and done.op in ("list.sort", "list.reverse"):
                made = self.call("list.sorted" if done.op == "list.sort" else "list.reversed", text)
        return self.call("str.from_chars", made)

    def operator(self, symbol: str, *operands: Expr) -> Expr:
        left, right = operands[0], operands[-1]
        is_pointing = [each.type == ITERATOR or is_array(each.type) for each in (left, right)]
        is_pointing[0] |= (
            left.type == t.STR and isinstance(right.type, t.Int) and symbol == "+" and left in self.c_strings
        )
        if t.STR in (left.type, right.type) and t.inner_types(left.type) + t.inner_types(right.type) == (
            t.CHAR,
        ):
            return super().operator(symbol, *(self.coerce(each, t.STR) for each in operands))
        if len(operands) == 1 or not any(is_pointing):
            return super().operator(symbol, *operands)
        if symbol in "+-" and isinstance(right.type, t.Scalar):
            steps = converted(right, t.I32)
            if (
                symbol == "-"
                and not isinstance(steps, Literal)
                and (found := self.position(left)).op == "position"
            ):
                return pointer("position", found.args[0], minus(found.args[1], steps))
            return self.macro_moved(left, steps if symbol == "+" else self.call("neg", steps))
        if symbol == "+" and isinstance(left.type, t.Scalar):
            return self.macro_moved(right, left)
        if NULL in operands and symbol in ("==", "!=") and is_array((left if right == NULL else right).type):
            is_null = self.call("is_null", left if right == NULL else right)
            return is_null if symbol == "==" else self.call("not", is_null)
        one, other = self.position(left), self.position(right)
        if (
            one.op != other.op
            or one.op == "address"
            or one.args[0] != other.args[0]
            or symbol not in (*_ORDERINGS, "-")
        ):
            raise Refusal(f"`{symbol}` on pointers that may lead into different objects")
        return (
            minus(one.args[1], other.args[1])
            if symbol == "-"
            else super().operator(symbol, one.args[1], other.args[1])
        )

    def assign(self, place: Expr, value: Expr) -> Expr:
        if place.type != ITERATOR:
            return super().assign(place, value)
        old, new = self.position(place), self.position(value)
        if old.op != new.op or old.op == "address" or old.args[0] != new.args[0]:
            raise Refusal("a pointer or iterator that moves to another object")
        return pointer(old.op, old.args[0], super().assign(old.args[1], new.args[1]))

    def snapshot(self, place: Expr, before: Body) -> Expr:
        if isinstance(place, Call) and place.type == ITERATOR:
            return pointer(place.op, place.args[0], kept(place.args[1], before, "old"))
        return super().snapshot(place, before)

    def declare_pointer(self, name: str, value: Expr, body: Body) -> None:
        found = self.position(value)
        if found.op == "address":
            self.scopes[-1][name] = pinned(found, body)
            return
        whole = pinned(found.args[0], body)
        where = kept(found.args[1], body, name)
        where.is_temporary = False
        self.scopes[-1][name] = pointer(found.op, whole, where)

    def copied(self, value: Expr) -> Expr:
        """A value as it is stored, passed or returned."""
        if (
            isinstance(value, Call)
            and value.op in ("tuple.of", "list.of", "choose")
            and is_mutable(value.type)
        ):
            return Call(value.op, tuple(map(self.copied, value.args)), value.type)
        made = value.args[0] if isinstance(value, Call) and value.op in ("instance", "object.view") else value
        is_lent = isinstance(made, Invoke) and made.function in self.lending
        is_held = (
            (is_place(value) or is_lent) and not is_array(value.type) and not is_object_pointer(value.type)
        )
        if is_held and is_mutable(value.type):
            return call("deep_copy", value)
        return value

    def macro_copied(self, value: Expr) -> Expr:
        return self.copied(value)

    def tail(self, value: Expr) -> Expr:
        """A pointer, for a function that takes an array: what lies from there on."""
        found = self.position(value)
        if found.op != "position":
            raise Mismatch("this pointer as an array")
        whole, start = found.args
        return whole if start == integer(0) else self.call("slice", whole, start, self.call("len", whole))
