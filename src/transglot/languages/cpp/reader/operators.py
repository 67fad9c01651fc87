"""Operators on C++'s objects, and assignment through a reference that a function returns."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, as_statements, forced
from transglot.ir.classes import all_fields
from transglot.ir.constants import NULL, integer
from transglot.ir.lattice import as_member
from transglot.ir.places import (
    after,
    assigned_by,
    has_own_effect,
    is_cheap,
    is_place,
    kept,
    pinned,
    root_of,
    steadied,
)
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.ir.traversal import (
    bottom_up,
    cloned,
    code_of,
    rewrite_statements,
    substitute,
    substituted,
    walk,
)
from transglot.languages.cpp.reader.objects import Objects
from transglot.languages.cpp.reader.pointers import invoked
from transglot.languages.cpp.reader.types import ITERATOR, is_object, is_object_pointer
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import functions_named

_ORDERINGS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
POSTFIX = " after"
"""Ends the name under which `operator++(int)` is known."""


class Operators(Objects):
    finds_place_last = True

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.implied: dict[n.Function, int] = {}
        """For a free operator: how many parameters it has for what a method takes as its object."""
        self._setters: dict[n.Function, n.Function] = {}
        self._stand_ins: dict[n.Variable, n.Invoke] = {}
        """Each holds what a call has lent, and is assigned to by that function's setter."""

    # Assignment

    def lent(self, place: n.Expr) -> n.Invoke | None:
        """The call, if it is one that gives a reference."""
        return made if (made := invoked(place)) and made.function in self.lending else None

    def assignable(self, place: n.Expr) -> n.Expr:
        """A call of a method that only returns a reference stands for the place that it returns."""
        if isinstance(place, n.Block):
            return n.Block(place.body, self.assignable(place.value))
        if isinstance(place, n.Call) and place.op in ("str.at", "str.at_or_end", "tuple.get"):
            before: n.Body = []
            whole = (
                pinned(self.assignable(place.args[0]), before) if self.lent(place.args[0]) else place.args[0]
            )
            return after(before, n.Call(place.op, (whole, *place.args[1:]), place.type))
        if _is_choice(place) and not is_cheap(place):
            raise Refusal("changing one of several places")
        if (made := self.lent(place)) is None:
            return place
        if own := self._returned(made):
            return own
        function, before = made.function, []
        if any(map(_changes_state, walk(function.body))):
            raise Refusal(f"changing what `{function.name}` returns, which has effects of its own")
        made = n.Invoke(function, tuple(pinned(each, before) for each in made.args))
        stand_in = kept(made if made.type == place.type else n.Call("instance", (made,), place.type), before)
        self._stand_ins[stand_in] = made
        return n.Block(before, stand_in)

    def _returned(self, made: n.Invoke) -> n.Expr | None:
        function = made.function
        self.read_now(function, Phase.FUNCTIONS)
        if function.overriders or function.refusal or not function.body:
            raise Refusal(f"changing what `{function.name}` returns")

        match code_of(function.body):
            case [n.Return(value)] if (
                value and is_place(value) and len(made.args) == len(function.parameters)
            ):
                before: n.Body = []
                made = n.Invoke(function, tuple(pinned(each, before) for each in made.args))
                return after(before, self.seen_by(made, value))
        return None

    @staticmethod
    def seen_by(call: n.Invoke, expr: n.Expr) -> n.Expr:
        """An expression of a function's body, in the terms of a call of it."""
        function = call.function

        def retyped(each: n.Expr) -> n.Expr:
            if not isinstance(each, n.Call) or not function.is_method:
                return each
            return n.Call(each.op, each.args, as_member(each.type, function.home, call.args[0].type))

        return substituted(bottom_up(retyped)(expr), dict(zip(function.parameters, call.args, strict=False)))

    def _setter(self, getter: n.Function) -> n.Function:
        """The same function, but that it assigns to what it would return."""
        if getter not in self._setters:
            own = {each: n.Variable(each.name, each.type, each.passing) for each in getter.parameters}
            value, body = n.Variable("value", getter.result, is_temporary=True), cloned(getter.body)
            substitute(body, own)
            rewrite_statements(
                body,
                lambda s: (
                    [*self._put_into(s.value, value), n.Return()]
                    if isinstance(s, n.Return) and s.value
                    else None
                ),
            )
            is_item = getter.special == "[]" and len(own) == 2
            setter = self._setters[getter] = n.Function(
                "set" if getter.special else f"set {getter.name}",
                Place(getter.last_line, 0),
                [*own.values(), value],
                body=body[: -1 if isinstance(body[-1], n.Return) else None],
                home=getter.home,
                this=getter.this and own[getter.this],
                special="[]=" * is_item,
                cautions=getter.cautions,
                is_implicit=True,
            )
            self.module.functions.append(setter)
        return self._setters[getter]

    def _put_into(self, place: n.Expr, value: n.Expr) -> n.Body:
        if isinstance(place, n.Call) and _is_choice(place):
            return [n.If(place.args[0], *(self._put_into(each, value) for each in place.args[1:]))]
        return as_statements(self.assign(place, value))

    def assign(self, place: n.Expr, value: n.Expr) -> n.Expr:
        before: n.Body = []
        if isinstance(place, n.Block):
            return n.Block(place.body, self.assign(place.value, value))
        if _is_choice(place):
            value = (
                kept(self.coerce(value, place.type), before) if not isinstance(value, n.Literal) else value
            )
            return n.Block(before + self._put_into(place, value), value)
        if is_object(place.type) and (made := self.method_call(place, "operator=", [value])):
            return made
        lent = self._stand_ins.get(place) if isinstance(place, n.Variable) else self.lent(place)
        if lent and not isinstance(place, n.Variable) and (own := self._returned(lent)):
            return self.assign(own, value)
        if lent:
            value = pinned(self.stored(value, place), before)
            defaults = lent.function.defaults[
                len(lent.function.defaults) + len(lent.args) - len(lent.function.parameters) :
            ]
            stored = n.Invoke(self._setter(lent.function), (*lent.args, *defaults, value))
            return n.Block([*before, n.Evaluate(stored)], value)
        place = self._as_pointed_at(place)
        if not (
            isinstance(place, n.Call) and place.op == "object.view" and isinstance(place.type, t.ObjectOf)
        ):
            return super().assign(place, value)
        # Through a pointer, the object stays the one that others see.
        source = pinned(self.coerce(value, place.type), before)
        stores = [
            n.Assign(n.Member(place, e), self.copied(n.Member(source, e))) for e in all_fields(place.type.of)
        ]
        return n.Block([*before, *stores], place)

    def _as_pointed_at(self, place: n.Expr) -> n.Expr:
        """An item of a list into which the program points stays the same object."""
        root = root_of(place) if is_object(place.type) and getattr(place, "op", "") == "list.at" else None
        is_pointed_at = root and root[0].name in self.found_in_code(r"(?:[=(,{]|return)\s*&\s*(\w+)\s*\[")
        return n.Call("object.view", (place,), place.type) if is_pointed_at else place

    def macro_swap(self, one: n.Expr, other: n.Expr) -> n.Expr:
        # A choice is assigned to first, while its condition still holds.
        one, other = map(self._as_pointed_at, (other, one) if _is_choice(other) else (one, other))
        if not any(
            self.lent(each) or _is_choice(each) or getattr(each, "op", "") in ("object.view", "tuple.get")
            for each in (one, other)
        ):
            return super().macro_swap(one, other)
        body: n.Body = []
        places = [pinned(self.assignable(each), body) for each in (one, other)]
        one, other = (steadied(each, places, body) for each in places)
        old = kept(self.copied(one), body, "temp")
        return n.Block(
            body + as_statements(self.assign(one, other)) + as_statements(self.assign(other, old)), n.NOTHING
        )

    def updated(self, place: n.Expr, change: Callable[[n.Expr], n.Expr]) -> n.Expr:
        return super().updated(self.assignable(place) if place.type == t.STR else place, change)

    def read_assignment_expression(self, node: Node) -> n.Expr:
        symbol, left = self.symbol(node), child(node, "left")
        with self.looking_at(left) as place:
            if place and symbol == "=" and (self.lent(place) or _is_choice(place)):
                return self.assign(place, self.expecting(child(node, "right"), place.type))
            is_own = place and symbol != "=" and isinstance(place.type, t.ObjectOf | t.EnumOf)
            if (
                place
                and is_own
                and (free := self._free(symbol, [place, self.deferred(child(node, "right"))]))
            ):
                return free
            return super().read_assignment_expression(node)

    # Operators

    def read_update_expression(self, node: Node) -> n.Expr:
        mark = next(each for each in node.children if not each.is_named)
        with self.looking_at(parts(node)[0]) as whole:
            is_unnamed = parts(node)[0].type == "call_expression" and mark == node.children[0]
            if whole and whole.type == ITERATOR and is_unnamed:  # as in `--items.end()`
                return self.macro_moved(whole, integer(1 if mark.type == "++" else -1))
            if whole is None or not (is_object(whole.type) or isinstance(whole.type, t.EnumOf)):
                return super().read_update_expression(node)
        symbols = [mark.type + POSTFIX] * (mark != node.children[0])
        symbols[:0] = [mark.type] * (node == self.unused or not symbols)
        for symbol in symbols:
            if made := self.method_call(whole, f"operator{symbol}", []) or self._free(symbol, [whole]):
                return made
        raise Refusal(f"`{mark.type}` on {whole.type}")

    def read_unary_expression(self, node: Node) -> n.Expr:
        with self.looking_at(parts(node)[0]) as whole:
            own = (
                whole
                and is_object(whole.type)
                and self.method_call(whole, f"operator{self.symbol(node)}", [], fitting=True)
            )
            return own or super().read_unary_expression(node)

    def method_call(
        self, whole: n.Expr, name: str, operands: Sequence[Operand], fitting: bool = False
    ) -> n.Expr | None:
        """With `fitting`, it is also None if no overload takes these operands."""
        with suppress(*[Mismatch] * fitting):
            return super().method_call(whole, name, operands)
        return None

    def _free(self, symbol: str, operands: Sequence[Operand]) -> n.Expr | None:
        """An operator that is no method. It may be declared in the namespace of an operand's class."""
        name, homes = f"operator{symbol}", filter(None, map(self.space_of, map(forced, operands)))
        found = [*self.functions(name), *(f for each in homes for f in functions_named(name, each.levels()))]
        with suppress(Mismatch):
            free = [each for each in dict.fromkeys(found) if not each.is_method and each not in self.printers]
            return self.invoke_among(free, operands) if free else None
        return None

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        types = [each.type for each in operands]
        if any(isinstance(each, t.EnumOf) for each in types):
            if all(isinstance(each, t.EnumOf) for each in types) and self.functions(f"operator{symbol}"):
                own = self._free(symbol, operands)
                if isinstance(own, n.Invoke) and own.function is not self.function and own.args == operands:
                    return own
            if not (symbol in ("==", "!=") and types[0] == types[-1]):
                operands = tuple(
                    self.coerce(e, t.I32) if isinstance(e.type, t.EnumOf) else e for e in operands
                )
        if any(map(is_object, types)):
            return self._overloaded(symbol, operands)
        if symbol == "<=>":
            return self.call("compare", *operands)
        if len(operands) == 2 and sum(isinstance(each, t.TypeParameter) for each in types) == 1:
            other = next(each for each in types if not isinstance(each, t.TypeParameter))
            if isinstance(other, t.Int | t.Float) and symbol not in ("<<", ">>"):
                wanted = t.F64 if isinstance(other, t.Float) else types[types[0] == other]
                operands = tuple(self.coerce(each, wanted) for each in operands)
        if symbol in ("==", "!=") and any(map(is_object_pointer, types)):
            same = self.call("same", *(NULL if each == integer(0) else each for each in operands))
            return same if symbol == "==" else self.call("not", same)
        return super().operator(symbol, *operands)

    def _overloaded(self, symbol: str, operands: Sequence[n.Expr]) -> n.Expr:
        first, *rest = operands
        name = f"operator{symbol}"
        if made := self.method_call(first, name, rest, fitting=True) or self._free(symbol, operands):
            return made
        space = None if is_object(first.type) else self.space_of(rest[0])
        if space and any(self.implied.get(each) for each in space.functions.get(name, ())):
            with suppress(Mismatch):
                return self._overloaded(symbol, [self.coerce(first, rest[0].type), *rest])
        home = first.type.of if isinstance(first.type, t.ObjectOf) else None
        if symbol in _ORDERINGS and home and (home.special("less") or home.special("compare")):
            return self.call(_ORDERINGS[symbol], *operands)
        numbers = [self.converted_object(each, None) if is_object(each.type) else each for each in operands]
        if all(numbers):
            return self.operator(symbol, *filter(None, numbers))
        if symbol == "!=":
            return self.call("not", self._overloaded("==", operands))
        if symbol == "==" and space and (swapped := self.method_call(rest[0], name, [first], fitting=True)):
            return swapped
        raise Refusal(f"`{symbol}` on {' and '.join(str(each.type) for each in operands)}")


def _is_choice(place: n.Expr) -> bool:
    return isinstance(place, n.Call) and place.op == "choose"


def _changes_state(node: n.Node) -> bool:
    """Whether running it twice would differ from running it once."""
    if isinstance(node, n.Call):
        return has_own_effect(node) and node.op != "map.ensure"
    roots = (root_of(each) for each in assigned_by(node))
    return any(root and (root[0].is_global or root[0].passing is n.Passing.REFERENCE) for root in roots)
