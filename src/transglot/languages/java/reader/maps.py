"""What Java's maps do with a function, and the views of collections, through which nothing may be changed."""

from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, forced
from transglot.ir.constants import FALSE, NULL, TRUE
from transglot.ir.functional import applied
from transglot.ir.lattice import optional
from transglot.ir.operations import MUTATING
from transglot.ir.places import after, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import operands as operands_of
from transglot.languages.java.reader.optionals import JavaOptionals


class JavaMaps(JavaOptionals):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.views: dict[int, n.Expr] = {}
        """By identity. Each is read as a copy."""

    def macro_viewed(self, copy: n.Expr) -> n.Expr:
        self.views[id(copy)] = copy
        return copy

    def _unviewed(self, whole: n.Expr) -> None:
        if id(whole) in self.views:
            raise Refusal("a change through a view of a collection")

    def call(self, op: str, *operands: Operand, result: t.Type | None = None) -> n.Expr:
        # To search by a comparator, it is first tried as a sort.
        if self.views and op in MUTATING and op not in ("map.ensure", self.sort_by_comparator):
            self._unviewed(forced(operands[0]))
        return super().call(op, *operands, result=result)

    def lazy_ordered(self, items: Operand, comparator: Operand) -> n.Expr:
        self._unviewed(forced(items))
        return super().lazy_ordered(items, comparator)

    def assign(self, place: n.Expr, value: n.Expr) -> n.Expr:
        if isinstance(place, n.Call) and place.op in ("list.at", "map.at"):
            self._unviewed(place.args[0])
        return super().assign(place, value)

    def _copied(self, whole: n.Expr, order: t.Order, keys: Callable[[n.Expr], n.Expr]) -> n.Expr:
        """Of a sorted set or map: the part with the `keys` that this picks from all."""
        before: n.Body = []
        whole = pinned(whole, before)
        if isinstance(whole.type, t.SetOf):
            made = self.call("set.from", keys(whole), result=t.SetOf(whole.type.item, order))
        else:
            key, value = t.inner_types(whole.type)
            each = temporary("key", key)
            pairs = n.Comprehension(self.macro_entry(whole, each), (n.Clause(each, keys(whole)),))
            made = self.call("map.from", pairs, result=t.MapOf(key, value, order))
        return self.macro_viewed(after(before, made))

    def macro_between(
        self, whole: n.Expr, low: n.Expr, has_low: n.Expr, high: n.Expr, has_high: n.Expr
    ) -> n.Expr:
        """A bound that is null is none."""
        before, order = n.Body(), getattr(whole.type, "order", t.Order.SORTED)
        each, tests = temporary("key", t.inner_types(whole.type)[0]), []
        for bound, is_in, side in zip(
            (low, high), (has_low, has_high), "lg" if order is t.Order.DESCENDING else "gl", strict=True
        ):
            if is_in not in (TRUE, FALSE):
                raise Refusal("a range of keys whose ends may or may not belong to it")
            if bound != NULL:
                tests.append(
                    self.call(side + ("e" if is_in == TRUE else "t"), each, pinned(bound, before, "bound"))
                )
        made = self._copied(
            whole,
            order,
            lambda keys: n.Comprehension(each, (n.Clause(each, self.listed(keys), tuple(tests)),)),
        )
        return self.macro_viewed(after(before, made))

    def macro_descending(self, whole: n.Expr) -> n.Expr:
        is_reversed = getattr(whole.type, "order", None) is t.Order.DESCENDING
        return self._copied(whole, t.Order.SORTED if is_reversed else t.Order.DESCENDING, self.listed)

    def macro_entry(self, whole: n.Expr, key: n.Expr) -> n.Expr:
        before: n.Body = []
        key = pinned(key, before, "key")
        return after(before, self.call("tuple.of", key, self.call("map.at", whole, key)))

    def macro_entry_if_any(self, whole: n.Expr, key: n.Expr) -> n.Expr:
        before: n.Body = []
        key = kept(key, before, "key")
        entry = self.macro_entry(whole, self.present(key))
        return n.Block(before, self.call("choose", self.call("is_null", key), NULL, entry))

    def macro_map_of(self, *values: n.Expr) -> n.Expr:
        keys, held = self.macro_listed(*values[::2]), self.macro_listed(*values[1::2])
        pairs = zip(operands_of(keys), operands_of(held), strict=True)
        return self.call("map.of", *(self.call("tuple.of", *pair) for pair in pairs))

    def macro_keep_keys(self, table: n.Expr, others: n.Expr, keeps: n.Expr) -> n.Expr:
        before: n.Body = []
        table, others = pinned(table, before), pinned(others, before)
        key = temporary("key", t.inner_types(table.type)[0])
        goes = self.call("ne", self.call("list.contains", others, key), keeps)
        step = n.If(goes, [n.Evaluate(self.call("map.discard", table, key))])
        return n.Block([*before, n.ForEach(key, self.call("copy", self.listed(table)), [step])], n.NOTHING)

    def _pinned_entry(self, whole: Operand, key: Operand, before: n.Body) -> tuple[n.Expr, n.Expr]:
        table = pinned(self.present(forced(whole)), before)
        return table, pinned(self.coerce(forced(key), t.inner_types(table.type)[0]), before, "key")

    def _store_or_remove(self, table: n.Expr, key: n.Expr, value: n.Expr, before: n.Body) -> n.Expr:
        entry = self.call("map.at", table, key)
        if not isinstance(value.type, t.OptionalOf):
            return n.Block(before + as_statements(self.assign(entry, value)), entry)
        value = kept(value, before, "value")
        storing = as_statements(self.assign(entry, self.present(value)))
        removing = as_statements(self.call("map.discard", table, key))
        return n.Block([*before, n.If(self.call("is_null", value), removing, storing)], value)

    def lazy_ensured(self, whole: Operand, key: Operand, make: Deferred) -> n.Expr:
        before: n.Body = []
        table, fixed = self._pinned_entry(whole, key, before)
        value = applied(make.function([fixed.type]), [fixed])
        if is_pure(value):
            return after(before, self.call("map.ensure", table, fixed, value))
        entry, is_absent = (
            self.call("map.at", table, fixed),
            self.call("not", self.call("map.contains", table, fixed)),
        )
        return n.Block([*before, n.If(is_absent, as_statements(self.assign(entry, value)))], entry)

    def lazy_merged(self, whole: Operand, key: Operand, given: Operand, combine: Deferred) -> n.Expr:
        before: n.Body = []
        table, fixed = self._pinned_entry(whole, key, before)
        old = self.call("map.at", table, fixed)
        value = pinned(self.coerce(forced(given), old.type), before)
        both = applied(combine.function([old.type] * 2), [old, value])
        value = self.coerce(value, optional(old.type)) if isinstance(both.type, t.OptionalOf) else value
        made = self.call("choose", self.call("map.contains", table, fixed), both, value)
        return self._store_or_remove(table, fixed, made, before)

    def lazy_computed(self, whole: Operand, key: Operand, make: Deferred) -> n.Expr:
        before: n.Body = []
        table, fixed = self._pinned_entry(whole, key, before)
        old = kept(self.call("map.get", table, fixed), before, "old")
        value = applied(make.function([fixed.type, old.type]), [fixed, old])
        return self._store_or_remove(table, fixed, value, before)

    def lazy_recomputed(self, whole: Operand, key: Operand, make: Deferred) -> n.Expr:
        before: n.Body = []
        table, fixed = self._pinned_entry(whole, key, before)
        old = self.call("map.at", table, fixed)
        made = self._store_or_remove(
            table, fixed, applied(make.function([fixed.type, old.type]), [fixed, old]), []
        )
        step = n.If(self.call("map.contains", table, fixed), as_statements(made))
        return n.Block([*before, step], self.call("map.get", table, fixed))

    def lazy_all_replaced(self, whole: Operand, make: Deferred) -> n.Expr:
        before: n.Body = []
        table = pinned(forced(whole), before)
        key = temporary("key", t.inner_types(table.type)[0])
        old = self.call("map.at", table, key)
        step = self.assign(old, applied(make.function([key.type, old.type]), [key, old]))
        return n.Block([*before, n.ForEach(key, self.listed(table), as_statements(step))], n.NOTHING)
