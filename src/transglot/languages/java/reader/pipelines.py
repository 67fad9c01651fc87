"""Java's streams, which are read as lists, and their collectors."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, forced
from transglot.ir.constants import FALSE, NULL, TRUE, integer, text, zero_of
from transglot.ir.functional import applied, as_comprehension, as_loops
from transglot.ir.lattice import HEAPS, optional, with_inner
from transglot.ir.places import after, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import operands, substitute
from transglot.languages.java.reader.maps import JavaMaps
from transglot.languages.java.reader.types import PRIMITIVES
from transglot.passes.laziness import is_lazy


def _item_of(items: n.Expr) -> t.Type:
    return t.inner_types(items.type)[0]


def one_by_one(items: n.Expr, each: n.Variable, body: n.Body, label: n.Label) -> n.Body:
    """A loop in which each item passes all the stages before the next one starts."""
    if not isinstance(items, n.Comprehension):
        return [n.ForEach(each, items, body, label)]
    if isinstance(items.element, n.Variable):
        substitute(body, {each: items.element})
    else:
        body = [n.Declare(each, items.element), *body]
    first, *others = items.clauses
    if others or not isinstance(first.target, n.Variable):
        return as_loops(items, body, label)
    for condition in reversed(first.conditions):
        body = [n.If(condition, body)]
    return one_by_one(first.iterable, first.target, body, label)


class JavaPipelines(JavaMaps):
    def _loop(self, items: n.Expr, step: Callable[[n.Variable, n.Label], n.Body]) -> n.Body:
        each, label = temporary("item", _item_of(items)), n.Label()
        return one_by_one(items, each, step(each, label), label)

    # Sources and stages

    def lazy_iterated(self, seed: Operand, *functions: Deferred) -> n.Expr:
        first = self.present(forced(seed))
        endless = self.call("endless", first, functions[-1])
        return self.call("take_while", endless, functions[0]) if functions[1:] else endless

    def lazy_generated(self, make: Deferred) -> n.Expr:
        turn = temporary("turn", t.I32)
        turns = self.call("endless", integer(0), n.Lambda((turn,), turn))
        return n.Comprehension(applied(make.function([]), []), (n.Clause(temporary("i", t.I32), turns),))

    def macro_limited(self, items: n.Expr, most: n.Expr) -> n.Expr:
        if is_lazy(items):
            return self.call("take", items, most)
        return self.call("slice.clamped", items, integer(0), most)

    def macro_skipped(self, items: n.Expr, count: n.Expr) -> n.Expr:
        if not is_lazy(items):
            before: n.Body = []
            items = pinned(items, before)
            return after(before, self.call("slice.clamped", items, count, self.call("len", items)))
        at, each = temporary("position", t.I32), temporary("item", _item_of(items))
        numbered = self.call("enumerate", items, integer(0))
        clause = n.Clause(self.call("tuple.of", at, each), numbered, (self.call("ge", at, count),))
        return n.Comprehension(each, (clause,))

    def lazy_taken_while(self, whole: Operand, test: Deferred) -> n.Expr:
        items = forced(whole)
        return (
            self.call("take_while", items, test) if is_lazy(items) else super().lazy_taken_while(items, test)
        )

    def lazy_dropped_while(self, whole: Operand, test: Deferred) -> n.Expr:
        before: n.Body = []
        items = pinned(self.bounded(forced(whole)), before)
        start, size = kept(integer(0), before, "start"), self.call("len", items)
        holds = applied(test.function([_item_of(items)]), [self.call("list.at", items, start)])
        step = n.Assign(start, self.call("add", start, integer(1)))
        before.append(n.Loop(self.call("and", self.call("lt", start, size), holds), [step]))
        return n.Block(before, self.call("slice", items, start, size))

    def lazy_peeked(self, whole: Operand, look: Deferred) -> n.Expr:
        items = forced(whole)
        each = temporary("item", _item_of(items))
        seen = n.Block(as_statements(applied(look.function([each.type]), [each])), each)
        return n.Comprehension(seen, (n.Clause(each, items),))

    def macro_distinct(self, items: n.Expr) -> n.Expr:
        before, item = n.Body(), _item_of(self.bounded(items))
        seen = kept(zero_of(t.SetOf(item)), before, "seen")
        made = kept(zero_of(t.ListOf(item)), before, "distinct")

        def step(each: n.Variable, _: n.Label) -> n.Body:
            adding = [self.call("set.add", seen, each), self.call("list.append", made, each)]
            is_new = self.call("not", self.call("set.contains", seen, each))
            return [n.If(is_new, list(map(n.Evaluate, adding)))]

        return n.Block(before + self._loop(items, step), made)

    @staticmethod
    def bounded(items: n.Expr) -> n.Expr:
        source = items
        while isinstance(source, n.Comprehension) or getattr(source, "op", "") == "enumerate":
            source = (
                source.clauses[0].iterable if isinstance(source, n.Comprehension) else operands(source)[0]
            )
        if getattr(source, "op", "") == "endless":
            raise Refusal("this stage of a stream that has no end yet")
        return items

    # Ends

    def macro_found_first(self, items: n.Expr) -> n.Expr:
        before: n.Body = []
        if not isinstance(items, n.Comprehension) and not is_lazy(items):
            items = pinned(items, before)
            first = self.call(
                "choose", self.call("is_empty", items), NULL, self.call("list.at", items, integer(0))
            )
            return self.macro_maybe(after(before, first))
        found = kept(n.Literal(None, optional(_item_of(items))), before, "first")
        before += self._loop(
            items, lambda each, label: [n.Assign(found, self.coerce(each, found.type)), n.Jump(label)]
        )
        return self.macro_maybe(n.Block(before, found))

    def lazy_for_each(self, whole: Operand, action: Deferred) -> n.Expr:
        made = super().lazy_for_each(whole, action)
        match made:
            case n.Block([n.ForEach(n.Variable() as each, n.Comprehension() as items, body, label)]):
                return made if is_pure(items) else n.Block(one_by_one(items, each, body, label), n.NOTHING)
        return made

    def macro_summarised(self, items: n.Expr) -> n.Expr:
        name = {type_: name for name, type_ in PRIMITIVES.items()}[_item_of(items)]
        before: n.Body = []
        made = kept(self.supplied_object(f"{name}SummaryStatistics", []), before, "statistics")
        loop = self._loop(
            items, lambda each, _: as_statements(self.method_call(made, "accept", [each]) or each)
        )
        return n.Block(before + loop, made)

    def lazy_gathered(self, whole: Operand, make: Deferred, add: Deferred) -> n.Expr:
        before, items = n.Body(), forced(whole)
        empty = applied(make.function([]), [])
        empty = zero_of(with_inner(empty.type, [_item_of(items)])) if t.inner_types(empty.type) else empty
        made = kept(empty, before, "result")
        loop = self._loop(
            items, lambda each, _: as_statements(applied(add.function([made.type, each.type]), [made, each]))
        )
        return n.Block(before + loop, made)

    def collected(self, items: n.Expr, collector: Node) -> n.Expr:
        shape = self.shape(collector)
        name = shape.label.rpartition(".")[2].removesuffix("()").replace("Unmodifiable", "")
        nodes = [each for each in shape.children if isinstance(each, Node)]
        given, kind = list(map(self.deferred, nodes)), name.removeprefix("summing").removeprefix("averaging")
        match name, given:
            case "toList", []:
                return self.macro_as_list(self.call("copy", items))
            case "toSet", []:
                return self.call("set.from", items)
            case "toCollection", [make]:
                return self.container_of(self._empty(make), items)
            case "joining", [*marks]:
                between, *ends = map(forced, marks) if marks else [text("")]
                return self.call("concat", *ends[:1], self.call("str.join", between, items), *ends[1:])
            case "counting", []:
                return self.coerce(self.call("len", items), t.I64)
            case _, [value] if kind in PRIMITIVES:
                numbers = self.macro_numbers(self.call("list.map", items, value), PRIMITIVES[kind])
                return self.call("list.sum", numbers) if name.startswith("sum") else self._mean(numbers)
            case "summarizingInt" | "summarizingLong" | "summarizingDouble", [value]:
                wanted = PRIMITIVES[name.removeprefix("summarizing")]
                return self.macro_summarised(self.macro_numbers(self.call("list.map", items, value), wanted))
            case "mapping" | "filtering" | "flatMapping", [function, _]:
                staged = self.call("list.filter" if name == "filtering" else "list.map", items, function)
                return self.collected(self.macro_flattened(staged) if name[1] == "l" else staged, nodes[1])
            case "minBy" | "maxBy", [comparator]:
                before: n.Body = []
                items = pinned(items, before)
                best = self.lazy_best(items, comparator, TRUE if name == "maxBy" else FALSE)
                return self.macro_maybe(
                    after(before, self.call("choose", self.call("is_empty", items), NULL, best))
                )
            case "reducing", [start, *value, combine]:
                return self.call(
                    "list.fold", self.call("list.map", items, *value) if value else items, start, combine
                )
            case "collectingAndThen", [_, finish]:
                before = []
                made = pinned(self.collected(items, nodes[0]), before)
                return after(before, applied(finish.function([made.type]), [made]))
            case "groupingBy", [key, *rest]:
                order = getattr(self._empty(rest[0]), "order", None) if rest[1:] else None
                return self._grouped(items, key, order or t.Order.UNSPECIFIED, nodes[1:][-1:])
            case "partitioningBy", [test, *_]:
                return self._grouped(items, test, t.Order.SORTED, nodes[1:], keys=(FALSE, TRUE))
            case "toMap", [_, _, *rest]:
                order = getattr(self._empty(rest[1]), "order", None) if rest[1:] else None
                return self._mapped(items, given[:2], rest[:1], order or t.Order.UNSPECIFIED)
        raise Refusal(f"the collector `{shape.label}`")

    @staticmethod
    def _empty(make: Deferred) -> t.Type:
        if not isinstance(type_ := applied(make.function([]), []).type, t.Container):
            raise Refusal(f"collecting into {type_}")
        return type_

    def macro_apart(self, heap: n.Expr) -> n.Expr:
        """Its items in a new plain list."""
        return as_comprehension(self.listed(heap))

    def container_of(self, type_: t.Type, items: n.Expr) -> n.Expr:
        """A new list, heap or set of that kind, with these items."""
        items = self.macro_apart(items) if getattr(items.type, "kind", None) in HEAPS else self.listed(items)
        is_heap = getattr(type_, "kind", None) in HEAPS
        op = "set.from" if isinstance(type_, t.SetOf) else "heap.from" if is_heap else "copy"
        return self.call(op, items, result=with_inner(type_, [_item_of(items)]))

    def _mean(self, numbers: n.Expr) -> n.Expr:
        before: n.Body = []
        numbers = pinned(self.macro_numbers(numbers, t.F64), before, "numbers")
        count = self.call("max", self.call("len", numbers), integer(1))
        return after(before, self.call("div", self.call("list.sum", numbers), count))

    def _grouped(
        self,
        items: n.Expr,
        make_key: Deferred,
        order: t.Order,
        then: Sequence[Node],
        keys: Sequence[n.Expr] = (),
    ) -> n.Expr:
        """`then` holds the collector for each group, if any. `keys` have a group even if it is empty."""
        before, item = n.Body(), _item_of(items)
        key_of, name = make_key.function([item]), self.shape(then[0]).label if then else "toList()"
        key, empty = temporary("key", t.inner_types(key_of.type)[-1]), zero_of(t.ListOf(item))
        if name.endswith("counting()") and not keys and order is t.Order.UNSPECIFIED:
            return self.call(
                "map.counts", self.call("list.map", items, key_of), result=t.MapOf(key.type, t.I64)
            )
        groups = kept(zero_of(t.MapOf(key.type, empty.type, order)), before, "groups")
        before += [n.Assign(self.call("map.at", groups, each), empty) for each in keys]
        before += self._loop(
            items,
            lambda each, _: as_statements(
                self.call(
                    "list.append", self.call("map.ensure", groups, applied(key_of, [each]), empty), each
                )
            ),
        )
        if name.endswith("toList()"):
            return n.Block(before, groups)
        group = temporary("group", empty.type)
        value = self.collected(group, then[0])
        made = kept(zero_of(t.MapOf(key.type, value.type, order)), before, "totals")
        store = n.Assign(self.call("map.at", made, key), value)
        loop = n.ForEach(self.call("tuple.of", key, group), self.call("map.items", groups), [store])
        return n.Block([*before, loop], made)

    def _mapped(
        self, items: n.Expr, makers: Sequence[Deferred], merge: Sequence[Deferred], order: t.Order
    ) -> n.Expr:
        before, body, each = n.Body(), n.Body(), temporary("item", _item_of(items))
        key, value = (applied(make.function([each.type]), [each]) for make in makers)
        made = kept(zero_of(t.MapOf(key.type, value.type, order)), before, "entries")
        if merge:
            body += as_statements(self.lazy_merged(made, key, value, merge[0]))
        else:
            key = pinned(key, body, "key")
            twice = n.Throw(n.Failure.STATE, text("Duplicate key"))
            body += [
                n.If(self.call("map.contains", made, key), [twice]),
                n.Assign(self.call("map.at", made, key), value),
            ]
        return n.Block(before + one_by_one(items, each, body, n.Label()), made)
