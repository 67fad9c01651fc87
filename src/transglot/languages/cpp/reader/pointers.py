"""Pointers and iterators, resolved while reading.

One into a sequence is a `position`: the sequence and an index. One into a set or map is the container and a
key, absent at the end. A variable that holds one is bound to a single container, and stores only the index or
key. A pointer to a single value is that value's `address`. A pointer into text that is stored, passed or
returned is the text from there on, so that the shorter of two is the later.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.constants import NULL, integer, minus, offset, plus
from transglot.ir.lattice import is_mutable, optional, required
from transglot.ir.nodes import (
    Block,
    Body,
    Call,
    Caution,
    Clause,
    Comprehension,
    Expr,
    Function,
    Invoke,
    Literal,
    Variable,
)
from transglot.ir.operations import PICKING
from transglot.ir.places import (
    after,
    is_cheap,
    is_place,
    is_pure,
    kept,
    pinned,
    root_of,
    temporary,
    variable_of,
)
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import calls
from transglot.ir.types import Type
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.scheduling import Scheduling
from transglot.languages.cpp.reader.types import ITERATOR, is_array, is_object, is_object_pointer

UNBOUND = Refusal("an iterator without a container")


def pointer(op: str, *operands: Expr) -> Call:
    return Call(op, operands, ITERATOR)


def _require_inside(index: Expr) -> None:
    match index:
        case Literal(int(value)) | Call("sub", (Literal(0 as value), _)) if value < 0 or isinstance(
            index, Call
        ):
            raise Refusal("a pointer that moves back before where it was given")


def place_type(whole: Type | None) -> Type:
    """Of the index or key that an iterator into it is held as."""
    if whole is None:
        raise Refusal("an iterator of an unknown container")
    return optional(t.inner_types(whole)[0]) if isinstance(whole, t.SetOf | t.MapOf) else t.I32


def position_in(whole: Expr, place: Expr) -> Call:
    return pointer(
        "position.keyed" if isinstance(whole.type, t.SetOf | t.MapOf) else "position", whole, place
    )


def invoked(call: Expr) -> Invoke | None:
    """Whatever type it gives its result."""
    made = call.args[0] if isinstance(call, Call) and call.op == "instance" else call
    return made if isinstance(made, Invoke) else None


def viewed(value: Expr, is_value: bool) -> Expr:
    """An object for a pointer to it, or the reverse."""
    assert isinstance(value.type, t.ObjectOf)
    inner = value.args[0] if isinstance(value, Call) and value.op == "object.view" else value
    wanted = replace(value.type, is_value=is_value)
    return inner if inner.type == wanted else Call("object.view", (inner,), wanted)


class Pointers(Scheduling):
    constants: dict[Variable, int]

    sort_by_comparator = "list.sort_less"

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.c_strings: set[Variable | Function] = set()
        """The strings and results that are pointers, and so can be added to."""
        self.moving: set[Variable] = set()
        """The pointers that are held as what lies from there on, and are assigned to."""
        self._found: dict[str, set[str]] = {}
        self.lending: set[Function] = set()
        """The functions that return a reference."""

    def found_in_code(self, pattern: str) -> set[str]:
        """What the pattern's one group matches, anywhere in the program."""
        if pattern not in self._found:
            self._found[pattern] = set(re.findall(pattern, self.code))
        return self._found[pattern]

    def is_c_text(self, value: Expr) -> bool:
        """Whether it points to characters, rather than being a `string`."""
        if value.type == ITERATOR or is_array(required(value.type)):
            whole = self.position(value).args[0].type
            return whole == t.STR or t.inner_types(whole) == (t.CHAR,)
        source = value.function if isinstance(value, Invoke) else (root := root_of(value)) and root[0]
        return required(value.type) == t.STR and (isinstance(value, Literal) or source in self.c_strings)

    def position(self, value: Expr) -> Call:
        """An array stands for a pointer to its first item."""
        if isinstance(value, Call) and value.type == ITERATOR:
            return value
        if isinstance(value, Block) and value.type == ITERATOR:
            *fixed, last = self.position(value.value).args
            return pointer(self.position(value.value).op, *fixed, Block(value.body, last))
        if is_array(held := required(value.type)) or held == t.STR:
            return pointer("position", self.present(value), integer(0))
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
        if held in (t.READER, t.WRITER) or isinstance(held, t.FunctionOf):
            return value
        if isinstance(value.type, t.OptionalOf) and not is_array(held) and not self.is_c_text(value):
            return self.present(value)
        match self.position(value):
            case Call("address", (place,)):
                return place
            case Call("position", (whole, index)):
                if whole.type == t.STR and self.is_c_text(whole):
                    self.function.cautions |= Caution.INDEXES  # C's text is read up to its zero.
                return self.item(whole, index)
            case Call("position.backward", (whole, steps)) if isinstance(whole.type, t.ListOf | t.Str):
                return self.item(whole, minus(offset(self.call("len", whole), -1), steps))
            case Call("position.backward", (whole, Literal(0))):
                return self._entry(whole, self.call("keys.last", whole))
            case Call("position.keyed", (whole, key)):
                before: Body = []
                key = self.present(key)
                key = key if is_pure(key) else pinned(key, before, "key")
                return after(before, self._entry(whole, key))
        raise Refusal("this use of a reverse iterator")

    def _entry(self, whole: Expr, key: Expr) -> Expr:
        return (
            self.call("tuple.of", key, self.call("map.at", whole, key))
            if isinstance(whole.type, t.MapOf)
            else key
        )

    def item(self, whole: Expr, index: Expr) -> Expr:
        _require_inside(index)
        return self.call("str.at_or_end" if isinstance(whole.type, t.Str) else "list.at", whole, index)

    def address_of(self, place: Expr) -> Expr:
        if is_object(place.type):
            return viewed(place, is_value=False)
        if place.type in (t.READER, t.WRITER):
            return place
        match place:
            case Call("list.at" | "str.at" | "str.at_or_end", (whole, Call("in_bounds", (index,)) | index)):
                return pointer("position", whole, index)
        return pointer("address", place)

    def _stretch(self, first: Expr, last: Expr, op: str) -> Expr:
        start, end = self.position(first), self.position(last)
        whole = start.args[0]
        if end.args[0] != whole and self._are_in_text(start, end):
            end = pointer(start.op, whole, minus(self.call("len", whole), self._rest(end)))
        if (start, end) == self._ends(whole):
            return whole
        if start.op != "position" or (end.op, end.args[0]) != (start.op, whole):
            raise Mismatch("a range between these iterators")
        if self._runs_past_row(end):
            raise Refusal("a range over several rows of an array")
        return self.call("slice" if isinstance(whole.type, t.Str) else op, whole, start.args[1], end.args[1])

    def _runs_past_row(self, end: Call) -> bool:
        """As `grid[0] + rows * columns` does, since the rows of an array lie one after the other."""
        row, count = end.args
        if not (isinstance(row, Call) and row.op == "list.at" and is_array(row.type)):
            return False
        length, known = getattr(row.type, "length", None), folded(count, self.constants)
        is_product = row.args[1] == integer(0) and any(each.op == "mul" for each in calls(count))
        return length is not None and (is_product if known is None else known > length)

    def macro_span(self, first: Expr, last: Expr) -> Expr:
        """The items between two positions, to be read."""
        start, end = self.position(first), self.position(last)
        if start.op == "position.backward" and (start.args[1], end.args[1]) == (
            integer(0),
            self.call("len", start.args[0]),
        ):
            return self.call("list.reversed", start.args[0])
        if start.op == end.op == "position.backward" and isinstance(start.args[0].type, t.ListOf | t.Str):
            return self.call("list.reversed", self.macro_span(self.macro_base(end), self.macro_base(start)))
        if start.op == end.op == "position.keyed" and (start, end) != self._ends(start.args[0]):
            return self._between_keys(start, end)
        found = self._stretch(first, last, "slice")
        match found:
            case Call("slice", (Call("unwrap", (array,)), *_), t.ListOf()) if is_cheap(array):
                # A null pointer starts a range, if that is empty.
                return self.call(
                    "choose", self.call("is_null", array), Call("list.of", (), found.type), found
                )
        return self.call("map.items", found) if isinstance(found.type, t.MapOf) else self.listed(found)

    def _ends(self, whole: Expr) -> tuple[Expr, Expr]:
        return self.macro_begin(whole), self.macro_end(whole)

    def _between_keys(self, start: Call, end: Call) -> Expr:
        before, whole = Body(), start.args[0]
        if whole != end.args[0] or getattr(whole.type, "order", None) is not t.Order.SORTED:
            raise Mismatch("a range between these iterators")
        first, last = (pinned(each.args[1], before, "key") for each in (start, end))
        key = temporary("key", t.inner_types(whole.type)[0])
        has_begun = self.call("and", self.macro_truth(first), self.call("ge", key, self.present(first)))
        goes_on = self.call("or", self.call("is_null", last), self.call("lt", key, self.present(last)))
        tests = (has_begun, *[goes_on] * (not isinstance(last, Literal)))
        return after(
            before, Comprehension(self._entry(whole, key), (Clause(key, self.listed(whole), tests),))
        )

    def macro_base(self, value: Expr) -> Expr:
        """The iterator just past what a reverse one points to."""
        found = self.position(value)
        if found.op != "position.backward" or not isinstance(found.args[0].type, t.ListOf | t.Str):
            raise Mismatch("the base of this iterator")
        return pointer("position", found.args[0], minus(self.call("len", found.args[0]), found.args[1]))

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

    def _are_in_text(self, *positions: Call) -> bool:
        return all(each.op == "position" and each.args[0].type == t.STR for each in positions)

    def _rest(self, position: Call) -> Expr:
        """How many items lie from there on."""
        return minus(self.call("len", position.args[0]), position.args[1])

    def operator(self, symbol: str, *operands: Expr) -> Expr:
        left, right = operands[0], operands[-1]
        kinds = [required(each.type) for each in (left, right)]
        if t.STR in kinds and t.inner_types(kinds[0]) + t.inner_types(kinds[1]) == (t.CHAR,):
            return super().operator(symbol, *(self.coerce(each, t.STR) for each in operands))
        is_pointing = any(each == ITERATOR or is_array(each) for each in kinds)
        if kinds[0] == t.STR and not is_pointing:
            is_step = isinstance(right.type, t.Int) and self.is_c_text(left)
            is_pointing = symbol == "-" or (symbol == "+" and is_step)
        if len(operands) == 1 or not is_pointing:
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
        if symbol == "+" and t.STR in kinds:
            return super().operator(symbol, *(self.coerce(each, t.STR) for each in operands))
        return self._compared(symbol, left, right)

    def _compared(self, symbol: str, left: Expr, right: Expr) -> Expr:
        one, other = self.position(left), self.position(right)
        if one.op == other.op != "address" and one.args[0] == other.args[0]:
            if symbol == "-" and one.op == "position.keyed":
                return self.call("len", self.macro_span(other, one))
            sides = one.args[1], other.args[1]
        elif self._are_in_text(one, other) and symbol in ("==", "!="):
            sides = self.tail(one), self.tail(other)
        elif self._are_in_text(one, other):
            sides = self._rest(other), self._rest(one)
        else:
            raise Refusal(f"`{symbol}` on pointers that may lead into different objects")
        return minus(*sides) if symbol == "-" else super().operator(symbol, *sides)

    def assign(self, place: Expr, value: Expr) -> Expr:
        if place.type != ITERATOR:
            return super().assign(place, value)
        old, new = self.position(place), self.position(value)
        if old.op != new.op or old.op == "address" or old.args[0] != new.args[0]:
            raise Refusal("a pointer or iterator that moves to another object")
        index = new.args[1]
        if isinstance(index, Block) and index.value is old.args[1]:  # as in `at = items.erase(at)`
            return pointer(old.op, old.args[0], index)
        return pointer(old.op, old.args[0], super().assign(old.args[1], index))

    def snapshot(self, place: Expr, before: Body) -> Expr:
        if isinstance(place, Call) and place.type == ITERATOR:
            return pointer(place.op, place.args[0], kept(place.args[1], before, "old"))
        return super().snapshot(place, before)

    def anchored(self, value: Expr, body: Body, name: str) -> Expr:
        """What a name stands for if it is given a pointer, or a pair with one in it."""
        if isinstance(value, Block):
            body += value.body
            return self.anchored(value.value, body, name)
        if isinstance(value, Call) and value.op == "tuple.of":
            pairs = zip(value.args, ("first", "second"), strict=True)
            return Call(
                value.op, tuple(self.anchored(e, body, f"{name} {part}") for e, part in pairs), value.type
            )
        if value.type != ITERATOR and not is_array(required(value.type)) and required(value.type) != t.STR:
            return kept(value, body, name)
        found = self.position(value)
        if found.op == "address":
            return pinned(found, body)
        whole = found.args[0]
        whole = kept(whole, body, "text") if variable_of(whole) in self.moving else pinned(whole, body)
        where = kept(found.args[1], body, name)
        where.is_temporary = " " in name
        return pointer(found.op, whole, where)

    def copied(self, value: Expr) -> Expr:
        """A value as it is stored, passed or returned."""
        if (
            isinstance(value, Call)
            and value.op in ("tuple.of", "list.of", "set.of", "map.of", "choose", "convert")
            and is_mutable(value.type)
        ):
            return Call(value.op, tuple(map(self.copied, value.args)), value.type)
        made = value.args[0] if isinstance(value, Call) and value.op in ("instance", "object.view") else value
        is_lent = isinstance(made, Invoke) and made.function in self.lending
        is_picked = isinstance(value, Call) and (
            value.op in ("min", "max", "unwrap", *PICKING) or value.op.startswith("keys.")
        )
        is_held = (
            (is_place(value) or is_lent or is_picked)
            and not is_array(value.type)
            and not is_object_pointer(value.type)
        )
        if is_held and is_mutable(value.type):
            return call("deep_copy", value)
        return value

    def copied_rows(self, items: Expr) -> Expr:
        """The items of a range, as another container gets them."""
        if not any(map(is_mutable, t.inner_types(items.type))) or getattr(items, "op", "") == "deep_copy":
            return items
        if isinstance(items, Comprehension):
            return Comprehension(self.copied(items.element), items.clauses)
        return call("deep_copy", items)

    def macro_copied(self, items: Expr) -> Expr:
        return self.copied(self.copied_rows(items))

    def tail(self, value: Expr) -> Expr:
        """A pointer, for a function that takes an array: what lies from there on."""
        found = self.position(value)
        if found.op != "position":
            raise Mismatch("this pointer as an array")
        whole, start = found.args
        _require_inside(start)
        return whole if start == integer(0) else self.call("slice", whole, start, self.call("len", whole))
