"""What C++'s table names besides operations, iterators and memory."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, Deferred, Operand, as_statements, field, forced
from transglot.ir.constants import TRUE, integer, offset, text, zero_of
from transglot.ir.flow import negated
from transglot.ir.functional import applied, as_comprehension
from transglot.ir.lattice import is_mutable
from transglot.ir.nodes import NOTHING, Expr
from transglot.ir.places import after, is_place, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import cloned
from transglot.languages.cpp.reader.pointers import pointer
from transglot.languages.cpp.reader.shifting import Shifting

_SINK = "sink"


class Algorithms(Shifting):
    def macro_ignored(self) -> Expr:
        return NOTHING

    def macro_made_item(self, whole: Expr, *values: Expr) -> Expr:
        item = (
            self.unwrapped(t.inner_types(whole.type)[0])
            if not isinstance(whole.type, t.MapOf)
            else t.TupleOf(t.inner_types(whole.type))
        )
        return self.made_from(item, values)

    @abstractmethod
    def made_from(self, type_: t.Type, values: Sequence[Expr]) -> Expr:
        """What a constructor makes of these arguments."""

    def macro_total(self, items: Expr, start: Expr) -> Expr:
        """`accumulate` adds in the type of its start."""
        if start.type == t.STR:
            return self.call(
                "concat", start, self.call("str.join", text(""), self.coerce(items, t.ListOf(t.STR)))
            )
        if (
            isinstance(start.type, t.ObjectOf)
            or self.arithmetic(t.inner_types(items.type)[0], start.type) != start.type
        ):
            so_far, each = temporary("total", start.type), temporary("item", t.inner_types(items.type)[0])
            step = n.Lambda((so_far, each), self.coerce(self.operator("+", so_far, each), start.type))
            return self.call("list.fold", items, self.copied(start), step)
        if t.inner_types(items.type)[0] != start.type:
            items = NEUTRAL.container(items, t.ListOf(start.type))
        total = self.call("list.sum", items)
        return total if start == zero_of(start.type) else self.call("add", start, total)

    def macro_same_key(self, whole: Expr, key: Expr) -> Expr:
        return self.coerce(key, t.inner_types(whole.type)[0])

    def macro_pointed_span(self, first: Expr, last: Expr) -> Expr:
        """The best of an empty range is its end, where an array may well have an item."""
        items = self.macro_span(first, last)
        match items:
            case n.Call("slice", (whole, start, end)) if n.Caution.INDEXES in self.function.cautions:
                return self.call("slice", whole, start, self.call("max", end, offset(start, 1)))
        return items

    def macro_best_index(self, items: Expr, name: Expr) -> Expr:
        before: n.Body = []
        items = pinned(items, before)
        index = self.call("list.find", items, self.call(f"list.{self.text_of(name)}", items))
        if n.Caution.DOMAIN in self.function.cautions:
            index = self.call("choose", self.call("is_empty", items), integer(0), index)
        return after(before, index)

    def macro_steps(self, first: Expr, last: Expr) -> Expr:
        return self.operator("-", self.position(last), self.position(first))

    def _fold(self, op: str, braces: Expr) -> Expr:
        if not isinstance(braces, n.Call) or braces.op != "tuple.of":
            raise Mismatch("a tuple where braces are needed")
        return reduce(lambda left, right: self.call(op, left, right), braces.args)

    def macro_least(self, braces: Expr) -> Expr:
        return self._fold("min", braces)

    def macro_greatest(self, braces: Expr) -> Expr:
        return self._fold("max", braces)

    def macro_inserted(self, whole: Expr, entry: Expr) -> Expr:
        before: n.Body = []
        if not (isinstance(entry, n.Call) and entry.op == "tuple.of"):
            entry = pinned(entry, before, "entry")
        key, value = (
            entry.args
            if isinstance(entry, n.Call) and entry.op == "tuple.of"
            else (field(entry, 0), field(entry, 1))
        )
        return after(before, self.call("map.ensure", whole, key, value))

    def macro_all_inserted(self, whole: Expr, entries: Expr) -> Expr:
        key, value = map(temporary, ("key", "value"), t.inner_types(whole.type))
        step = n.Evaluate(self.call("map.ensure", whole, key, self.copied(value)))
        return n.Block([n.ForEach(self.call("tuple.of", key, value), entries, [step])], NOTHING)

    def macro_resized(self, items: Expr, size: Expr, item: Expr) -> Expr:
        """Each new place gets a copy of its own."""
        if not is_mutable(item.type):
            return self.call("list.resize", items, size, item)
        before: n.Body = []
        size = pinned(size, before, "size")
        added = self.call(
            "list.filled", self.call("at_least_zero", self.call("sub", size, self.call("len", items))), item
        )
        return after(before, self.call("list.splice", items, size, self.call("len", items), added))

    def macro_without(self, items: Expr, value: Expr) -> Expr:
        before, each = n.Body(), temporary("item", t.inner_types(items.type)[0])
        differs = self.call("ne", each, pinned(value, before))
        return after(before, n.Comprehension(each, (n.Clause(each, items, (differs,)),)))

    def macro_without_repeats(self, items: Expr) -> Expr:
        before, at = n.Body(), temporary("i", t.I32)
        items = pinned(items, before)
        op = "str.at" if items.type == t.STR else "list.at"
        item, earlier = (self.call(op, items, index) for index in (at, offset(at, -1)))
        is_new = self.call("or", self.call("eq", at, integer(0)), self.call("ne", item, earlier))
        every = self.call("range", integer(0), self.call("len", items), integer(1))
        return after(before, n.Comprehension(item, (n.Clause(at, every, (is_new,)),)))

    def macro_compacted(self, first: Expr, items: Expr) -> Expr:
        """These items come first in their range. The result points past them."""
        before, items = (list(items.body), items.value) if isinstance(items, n.Block) else ([], items)
        left = kept(items, before, "remaining")
        before += as_statements(self.macro_overwrite(first, left))
        return self.position(n.Block(before, self.macro_moved(first, self.call("len", left))))

    def _test_of(self, whole: Operand, test: Deferred) -> tuple[Expr, n.Variable, Expr]:
        """The items, a variable for one of them, and whether that passes."""
        items = forced(whole)
        each = temporary("item", t.inner_types(items.type)[0])
        return items, each, self.macro_truth(applied(test.function([each.type]), [each]))

    def lazy_refused_by(self, whole: Operand, test: Deferred) -> Expr:
        items, each, passes = self._test_of(whole, test)
        return n.Comprehension(each, (n.Clause(each, items, (negated(passes),)),))

    def lazy_replaced_if(self, whole: Operand, test: Deferred, value: Operand) -> Expr:
        items, each, passes = self._test_of(whole, test)
        chosen = self.call("choose", passes, self.copied(self.coerce(forced(value), each.type)), each)
        return n.Comprehension(chosen, (n.Clause(each, items),))

    def lazy_partitioned(self, first: Operand, whole: Operand, test: Deferred) -> Expr:
        before, (items, each, passes) = n.Body(), self._test_of(whole, test)
        ahead, behind = (
            n.Comprehension(each, (n.Clause(each, items, (e,)),)) for e in (passes, negated(passes))
        )
        passed = kept(ahead, before, "passed")
        before += as_statements(self.macro_overwrite(forced(first), self.call("list.concat", passed, behind)))
        return self.position(n.Block(before, self.macro_moved(forced(first), self.call("len", passed))))

    def _first_where(self, op: str, one: Expr, other: Expr, before: n.Body) -> Expr:
        """The first index at which two lists are so related, or else the length of the shorter."""
        at = kept(integer(0), before, "index")
        goes_on = negated(self.operator(op, *(self.call("list.at", each, at) for each in (one, other))))
        is_inside = self.call("lt", at, self.call("min", self.call("len", one), self.call("len", other)))
        before.append(n.Loop(self.call("and", is_inside, goes_on), [n.Assign(at, offset(at, 1))]))
        return at

    def macro_first_repeat(self, items: Expr) -> Expr:
        before: n.Body = []
        items = pinned(items, before)
        size = self.call("len", items)
        later = kept(self.call("slice", items, self.call("min", size, integer(1)), size), before, "later")
        at = self._first_where("==", items, later, before)
        return n.Block(before, self.call("choose", self.call("lt", at, self.call("len", later)), at, size))

    def macro_parting(self, start: Expr, other_start: Expr, one: Expr, other: Expr) -> Expr:
        before: n.Body = []
        at = self._first_where("!=", pinned(one, before), pinned(other, before), before)
        return n.Block(
            before, self.call("tuple.of", self.macro_moved(start, at), self.macro_moved(other_start, at))
        )

    def macro_sink(self, *given: Expr) -> Expr:
        """An iterator that adds to a container, or writes to a stream with a mark after each item."""
        return pointer(_SINK, *given)

    def macro_overwrite(self, target: Expr, items: Expr) -> Expr:
        items = self.copied_rows(items)
        if not isinstance(target, n.Call) or target.op != _SINK:
            return super().macro_overwrite(target, items)
        whole, *mark = target.args
        if mark:
            return self.macro_all_written(whole, items, mark[0])
        if whole.type == t.STR:
            return self.assign(
                whole, self.call("concat", whole, self.call("str.from_chars", self.macro_letters(items)))
            )
        return self.call("set.add_all" if isinstance(whole.type, t.SetOf) else "list.extend", whole, items)

    def macro_pointed(self, pointer: Expr) -> Expr:
        return self.pointed_at(pointer)

    def macro_outcome(self, whole: Expr, item: Expr) -> Expr:
        """What `insert` gives: where the key is, and whether it is new."""
        before: n.Body = []
        whole, item = (
            pinned(whole, before),
            item if getattr(item, "op", "") == "tuple.of" else pinned(item, before),
        )
        if isinstance(whole.type, t.SetOf):
            key = pinned(item, before, "key")
            is_new = kept(self.call("set.try_add", whole, key), before, "is new")
        else:
            key, value = (
                item.args
                if isinstance(item, n.Call) and item.op == "tuple.of"
                else (field(item, 0), field(item, 1))
            )
            key = pinned(key, before, "key")
            is_new = kept(self.call("not", self.call("map.contains", whole, key)), before, "is new")
            before.append(n.Evaluate(self.call("map.ensure", whole, key, value)))
        return n.Block(before, self.call("tuple.of", self.macro_at_key(whole, key), is_new))

    def macro_where(self, outcome: Expr, _hint: Expr) -> Expr:
        assert isinstance(outcome, n.Block) and isinstance(outcome.value, n.Call)
        return n.Block(outcome.body, outcome.value.args[0])

    def macro_erased(self, whole: Expr, at: Expr) -> Expr:
        """The result points to what came next."""
        before, where = n.Body(), self.position(at).args[-1]
        if isinstance(whole.type, t.ListOf):
            # After `erase(at++)`, the same index is that of the next item.
            index = where.target if isinstance(where, n.Update) and where.gives_old else self.macro_index(at)
            index = pinned(index, before, "index") if self.is_value_used else index
            before.append(n.Evaluate(self.call("list.pop_at", whole, index)))
            return n.Block(before, pointer("position", whole, index) if self.is_value_used else NOTHING)
        op = "set.discard" if isinstance(whole.type, t.SetOf) else "map.discard"
        if not self.is_value_used:
            return self.call(op, whole, self.macro_key(at))
        key = pinned(self.macro_key(at), before, "key")
        following = kept(self.call("keys.higher", whole, key), before, "next key")
        return n.Block([*before, n.Evaluate(self.call(op, whole, key))], self.macro_at_key(whole, following))

    def macro_ending_at(self, change: Expr, at: Expr) -> Expr:
        """A change whose result is an iterator."""
        if self.is_value_used and not is_pure(at):
            raise Refusal("the iterator that this call gives")
        return n.Block(as_statements(change), at) if self.is_value_used else change

    def lazy_bound(self, whole: Operand, key: Operand, less: Deferred, is_upper: Expr) -> Expr:
        """The index at which a key belongs among sorted items."""
        before, items = n.Body(), forced(whole)
        sides = [temporary("item", t.inner_types(items.type)[0]), pinned(forced(key), before, "key")]
        each, sides = sides[0], sides[::-1] if is_upper == TRUE else sides
        test = self.macro_truth(applied(less.function([side.type for side in sides]), sides))
        clause = n.Clause(each, items, (negated(test) if is_upper == TRUE else test,))
        return after(before, self.call("len", n.Comprehension(each, (clause,))))

    def lazy_combined(self, one: Operand, other: Operand, function: Deferred) -> Expr:
        lists = [forced(one), forced(other)]
        pair = [temporary(name, t.inner_types(each.type)[0]) for name, each in zip("ab", lists, strict=True)]
        clause = n.Clause(self.call("tuple.of", *pair), self.call("zip", *lists))
        return n.Comprehension(applied(function.function([each.type for each in pair]), pair), (clause,))

    def lazy_generated(self, count: Operand, function: Deferred) -> Expr:
        steps = self.call("range", integer(0), forced(count), integer(1))
        return n.Comprehension(applied(function.function([]), []), (n.Clause(temporary("i", t.I32), steps),))

    def macro_exchanged(self, place: Expr, value: Expr) -> Expr:
        before: n.Body = []
        place = pinned(self.assignable(place), before)
        old = kept(place, before, "old")
        return n.Block(before + as_statements(self.assign(place, value)), old)

    def macro_swap(self, one: Expr, other: Expr) -> Expr:
        for empty, place in ((one, other), (other, one)):
            if empty == zero_of(empty.type) if isinstance(empty.type, t.Container | t.Str) else False:
                return self.assign(place, empty)  # the idiom that frees its memory
        return super().macro_swap(one, other)

    def macro_replaced(self, items: Expr, old: Expr, new: Expr) -> Expr:
        before, source = n.Body(), as_comprehension(items)
        old = kept(old, before, "old") if is_place(old) else pinned(old, before, "old")
        is_old, new = self.call("eq", source.element, old), pinned(new, before, "replacement")
        each = self.call("choose", is_old, self.coerce(new, source.element.type), source.element)
        return after(before, n.Comprehension(each, source.clauses))

    def macro_products(self, one: Expr, other: Expr) -> Expr:
        factors = [temporary(name, t.inner_types(each.type)[0]) for name, each in (("a", one), ("b", other))]
        clause = n.Clause(self.call("tuple.of", *factors), self.call("zip", one, other))
        return n.Comprehension(self.call("mul", *factors), (clause,))

    def macro_matched(self, items: Expr, others: Expr, is_wanted: Expr) -> Expr:
        """The sorted items that have a partner among the sorted others, or those that have none."""
        before, each = n.Body(), temporary("item", t.inner_types(items.type)[0])
        others, at = kept(self.call("copy", others), before, "others"), kept(integer(0), before, "index")
        made, step = kept(zero_of(t.ListOf(each.type)), before, "matched"), n.Assign(at, offset(at, 1))

        def next_is(op: str) -> Expr:
            has_next = self.call("lt", at, self.call("len", others))
            return self.call("and", has_next, self.call(op, self.call("list.at", others, at), each))

        take: n.Body = [n.Evaluate(self.call("list.append", made, self.copied(each)))]
        partnered, alone = (take, []) if is_wanted == TRUE else ([], take)
        body = [n.Loop(next_is("lt"), [step]), n.If(next_is("eq"), [*cloned([step]), *partnered], alone)]
        return n.Block([*before, n.ForEach(each, items, body)], made)

    def _groups(self, match: Expr) -> Expr:
        """One that took no part is empty."""
        each = temporary("group", t.OptionalOf(t.STR))
        found = self.call("choose", self.call("is_null", each), text(""), self.present(each))
        return n.Comprehension(found, (n.Clause(each, match),))

    def macro_matched_into(self, groups: Expr, match: Expr) -> Expr:
        before: n.Body = []
        match = kept(match, before, "match")
        is_found = negated(self.call("is_null", match))
        taken, none = (
            as_statements(self.assign(groups, e))
            for e in (self._groups(self.present(match)), zero_of(groups.type))
        )
        return n.Block([*before, n.If(is_found, taken, none)], is_found)

    def macro_each_match(self, matches: Expr) -> Expr:
        each = temporary("match", t.inner_types(matches.type)[0])
        return n.Comprehension(self._groups(each), (n.Clause(each, matches),))

    def macro_asserted(self, condition: Expr) -> Expr:
        return n.Block([n.If(self.call("not", condition), [n.Throw(n.Failure.ASSERTION)])], NOTHING)
