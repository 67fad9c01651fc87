"""What Python's table names for dictionaries and counters."""

import ast

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, as_statements, field
from transglot.ir.constants import NULL, integer, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import is_mutable
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.python.reader.expressions import COUNTS
from transglot.languages.python.reader.strings import PythonStrings


class PythonMappings(PythonStrings):
    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        """The keys of a dictionary act as a set."""
        is_algebra = symbol in ("&", "|", "-", "^", "<=", ">=")
        return super().operator(
            symbol, *(self.macro_as_set(e) if is_algebra and _is_keys(e) else e for e in operands)
        )

    def comparison(self, op: ast.cmpop, left: n.Expr, right: n.Expr) -> n.Expr:
        if isinstance(op, ast.Eq) and (_is_keys(left) or _is_keys(right)):
            left, right = (self.macro_as_set(each) if _is_keys(each) else each for each in (left, right))
        return super().comparison(op, left, right)

    def macro_elements(self, counts: n.Expr) -> n.Expr:
        key, count = map(temporary, ("key", "count"), t.inner_types(counts.type))
        entries = n.Clause(self.call("tuple.of", key, count), self.call("map.items", counts))
        times = n.Clause(temporary("i", t.BIG), self.call("range", integer(0), count, integer(1)))
        return n.Comprehension(key, (entries, times))

    def macro_counter(self, items: n.Expr) -> n.Expr:
        items = self.listed(items)
        type_ = t.MapOf(t.inner_types(items.type)[0], t.BIG)
        return self.macro_dict(
            zero_of(type_) if items == zero_of(items.type) else self.call("map.counts", items, result=type_),
            COUNTS,
        )

    def macro_counted(self, counts: n.Expr) -> n.Expr:
        is_new = isinstance(counts, n.Call) and counts.op == "map.of"
        return self.macro_dict(counts if is_new else self.call("copy", counts), COUNTS)

    def macro_recounted(self, counts: n.Expr, given: n.Expr, op: n.Literal) -> n.Expr:
        if not _is_counter(counts):
            raise Mismatch("a dictionary as a counter")
        before: n.Body = []
        counts, items = pinned(counts, before), self.listed(given)
        key, amount = temporary("key", t.inner_types(items.type)[0]), temporary("count", t.BIG)
        is_map = isinstance(given.type, t.MapOf)
        old = self.call("map.get_or", counts, key, integer(0))
        step = as_statements(
            self.assign(old, self.call(str(op.value), old, amount if is_map else integer(1)))
        )
        pair = self.call("tuple.of", key, amount)
        loop = n.ForEach(pair, self.call("map.items", given), step) if is_map else n.ForEach(key, items, step)
        return n.Block([*before, loop], n.NOTHING)

    def macro_combined(self, left: n.Expr, right: n.Expr, op: n.Literal) -> n.Expr:
        """Two counters, key by key. Only counts above zero stay."""
        if not _is_counter(left) or not _is_counter(right):
            raise Mismatch("a dictionary as a counter")
        before: n.Body = []
        sides = [pinned(each, before, "counts") for each in (left, right)]
        keys = self.call("list.concat", *map(self.listed, sides))
        key = temporary("key", t.inner_types(keys.type)[0])
        count = self.call(str(op.value), *(self.call("map.get_or", each, key, integer(0)) for each in sides))
        clause = n.Clause(key, keys, (self.call("gt", count, integer(0)),))
        made = self.call("map.from", n.Comprehension(self.call("tuple.of", key, count), (clause,)))
        return after(before, self.macro_dict(made, COUNTS))

    def macro_most_common(self, counts: n.Expr) -> n.Expr:
        by_count = Deferred(
            lambda: NULL, lambda types: n.Lambda((entry := temporary("entry", types[0]),), field(entry, 1))
        )
        return self.updating(
            self.call("copy", self.call("map.items", counts)),
            lambda it: self.call("list.sort_by_descending", it, by_count),
        )

    def macro_keys_to(self, keys: n.Expr, value: n.Expr) -> n.Expr:
        source = as_comprehension(self.listed(keys), "key")
        value = value if value != NULL else zero_of(t.OptionalOf(t.BIG))
        if is_mutable(value.type):
            raise Refusal("`fromkeys` with one container for all keys")
        value = pinned(value, before := n.Body())
        entries = n.Comprehension(self.call("tuple.of", source.element, value), source.clauses)
        return after(before, self.macro_dict(self.call("map.from", entries)))

    def macro_as_set(self, items: n.Expr) -> n.Expr:
        return items if isinstance(items.type, t.SetOf) else self.call("set.from", items)

    def macro_entries(self, rows: n.Expr) -> n.Expr:
        """Lists of two items, as pairs."""
        parts = [temporary(name, t.inner_types(t.inner_types(rows.type)[0])[0]) for name in ("key", "value")]
        pair = self.call("tuple.of", *parts)
        return n.Comprehension(pair, (n.Clause(pair, rows),))

    def macro_moved_to_end(self, whole: n.Expr, key: n.Expr) -> n.Expr:
        before: n.Body = []
        entry = self.call("map.at", whole := pinned(whole, before), key := pinned(key, before))
        value = kept(entry, before)
        return n.Block(
            [*before, n.Evaluate(self.call("map.discard", whole, key)), n.Assign(entry, value)], n.NOTHING
        )

    def macro_taken_entry(self, whole: n.Expr, key: n.Expr) -> n.Expr:
        before: n.Body = []
        key = kept(key, before, "key")
        entry = kept(self.call("tuple.of", key, self.call("map.at", whole, key)), before, "entry")
        return n.Block([*before, n.Evaluate(self.call("map.discard", whole, key))], entry)


def _is_keys(value: n.Expr) -> bool:
    return isinstance(value, n.Call) and value.op == "list.from" and isinstance(value.args[0].type, t.MapOf)


def _is_counter(value: n.Expr) -> bool:
    return isinstance(value.type, t.MapOf) and value.type.missing == COUNTS
