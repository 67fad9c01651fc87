"""Multimaps, and sets and maps with a comparator of their own. Each is a list that is kept in order."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, field, forced
from transglot.ir.constants import NULL, minus, zero_of
from transglot.ir.flow import negated
from transglot.ir.functional import applied
from transglot.ir.lattice import HEAPS
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.reader.algorithms import Algorithms
from transglot.languages.cpp.reader.pointers import pointer
from transglot.languages.cpp.reader.types import ITERATOR, SortedList


class SortedLists(Algorithms):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.orders: dict[tuple[Type, object], Type] = {}

    def _key_of(self, kind: SortedList, item: n.Expr) -> n.Expr:
        return field(item, 0) if kind.is_map else item

    def _is_before(self, kind: SortedList, *keys: n.Expr) -> n.Expr:
        if kind.less is None:
            return self.operator("<", *keys)
        return self.macro_truth(applied(kind.less([each.type for each in keys]), keys))

    def _bound_of(self, whole: n.Expr, kind: SortedList, key: n.Expr, is_upper: bool = False) -> n.Expr:
        each = temporary("entry" if kind.is_map else "item", kind.item)
        own = self._key_of(kind, each)
        test = negated(self._is_before(kind, key, own)) if is_upper else self._is_before(kind, own, key)
        return self.call("len", n.Comprehension(each, (n.Clause(each, whole, (test,)),)))

    def _lacks(self, whole: n.Expr, kind: SortedList, key: n.Expr, at: n.Expr) -> n.Expr:
        """Given its lower bound."""
        is_past = self._is_before(kind, key, self._key_of(kind, self.call("list.at", whole, at)))
        return self.call("or", self.call("eq", at, self.call("len", whole)), is_past)

    def _inserted(self, whole: n.Expr, kind: SortedList, item: n.Expr) -> n.Expr:
        body: n.Body = []
        item = kept(item, body, "entry" if kind.is_map else "item")
        key = self._key_of(kind, item)
        at = kept(self._bound_of(whole, kind, key, is_upper=not kind.is_unique), body, "index")
        step, where = n.Evaluate(self.call("list.insert", whole, at, item)), pointer("position", whole, at)
        if not kind.is_unique:
            return n.Block([*body, step], where)
        is_new = kept(self._lacks(whole, kind, key, at), body, "is new")
        return n.Block([*body, n.If(is_new, [step])], self.call("tuple.of", where, is_new))

    def sorted_from(self, kind: SortedList, items: n.Expr) -> n.Expr:
        body, each = n.Body(), temporary("item", kind.item)
        made = kept(zero_of(kind), body, "items")
        step = as_statements(self._inserted(made, kind, self.copied(each)))
        return n.Block([*body, n.ForEach(each, self.coerce(items, t.ListOf(kind.item)), step)], made)

    def sorted_call(self, whole: n.Expr, name: str, arguments: Sequence[Operand]) -> n.Expr | None:
        """None for a method that means what it does for any list."""
        kind = whole.type
        if not isinstance(kind, SortedList) or not arguments:
            return None
        body, values = n.Body(), list(map(forced, arguments))
        whole = pinned(whole, body)
        if name in ("insert", "emplace") and values[-1].type != ITERATOR:
            item = self.made_from(kind.item, [each for each in values if each.type != ITERATOR])
            return after(body, self._inserted(whole, kind, item))
        if name == "erase" and values[0].type == ITERATOR:
            return None
        key = pinned(
            self.coerce(values[0], t.inner_types(kind.item)[0] if kind.is_map else kind.item), body, "key"
        )
        first = kept(self._bound_of(whole, kind, key, is_upper=name == "upper_bound"), body, "index")
        return n.Block(body, self._at_key(whole, kind, name, key, first, body))

    def _at_key(
        self, whole: n.Expr, kind: SortedList, name: str, key: n.Expr, first: n.Expr, body: n.Body
    ) -> n.Expr:
        lacks, last = self._lacks(whole, kind, key, first), self._bound_of(whole, kind, key, is_upper=True)
        match name:
            case "lower_bound" | "upper_bound":
                return pointer("position", whole, first)
            case "find":
                return pointer("position", whole, self.call("choose", lacks, self.call("len", whole), first))
            case "equal_range":
                return self.call("tuple.of", *(pointer("position", whole, each) for each in (first, last)))
            case "contains":
                return negated(lacks)
            case "count":
                return minus(last, first)
            case "erase":
                last = kept(last, body, "end")
                body.append(n.Evaluate(self.call("list.splice", whole, first, last, zero_of(kind))))
                return minus(last, first)
            case "at" | "operator[]":
                entry = self.call("tuple.of", self.copied(key), zero_of(t.inner_types(kind.item)[1]))
                added = n.Evaluate(self.call("list.insert", whole, first, entry))
                body.append(n.If(lacks, [n.Throw(n.Failure.KEY) if name == "at" else added]))
                return field(self.call("list.at", whole, first), 1)
        raise Refusal(f"`.{name}()` of a set or map with an order of its own")

    def ordered_by(self, plain: Type, comparator: Node) -> Type:
        less, key = self._comparator(comparator)
        if (plain, key) not in self.orders:
            self.orders[plain, key] = self._ordered(plain, Deferred(lambda: NULL, less), comparator)
        return self.orders[plain, key]

    def _ordered(self, plain: Type, order: Deferred, comparator: Node) -> Type:
        if isinstance(plain, t.ListOf) and plain.kind in HEAPS:
            return self.ordered_heap(plain.item, order, self.place_of(comparator), takes_last=True)
        if isinstance(plain, t.ListOf):
            return SortedList(plain.item, is_map=getattr(plain, "is_map", False), less=order.function)
        assert isinstance(plain, t.SetOf | t.MapOf)
        if direction := self.plain_direction(t.inner_types(plain)[0], order):
            return replace(plain, order=direction)
        item = t.TupleOf(t.inner_types(plain)) if isinstance(plain, t.MapOf) else plain.item
        return SortedList(item, is_map=isinstance(plain, t.MapOf), is_unique=True, less=order.function)

    @abstractmethod
    def _comparator(self, written: Node) -> tuple[Callable[[Sequence[Type]], n.Expr], object]:
        """What reads it for two keys, and what tells it from others."""
