"""What Python's table names besides operations: built-ins and tools that are made of several."""

from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, converted, field, forced
from transglot.ir.constants import FALSE, NULL, TRUE, constant_value, integer, text, zero_of
from transglot.ir.functional import applied, as_comprehension, as_loops
from transglot.ir.places import after, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind
from transglot.languages.python.reader.mappings import PythonMappings
from transglot.languages.python.reader.wholeness import REAL


class PythonMacros(PythonMappings):
    def macro_least(self, *values: n.Expr) -> n.Expr:
        return reduce(lambda left, right: self.call("min", left, right), map(self.present, values))

    def macro_greatest(self, *values: n.Expr) -> n.Expr:
        return reduce(lambda left, right: self.call("max", left, right), map(self.present, values))

    def macro_opened(self, path: n.Expr, mode: n.Expr) -> n.Expr:
        if (letter := (self.text_of(mode) or "").replace("t", "")) not in ("r", "w", "a"):
            raise Refusal("this mode of `open`")
        if letter == "r":
            return self.call("reader.of", self.call("file.text", path))
        return self.call("writer.open", path, n.Literal(letter == "a", t.BOOL))

    def macro_tuples(self, items: n.Expr, count: n.Expr) -> n.Expr:
        """Every way to take so many items, with the last changing fastest."""
        before: n.Body = []
        items = self.listed(pinned(items, before))
        rounds = self.call("range", integer(0), count, integer(1))
        return self._ways(before, temporary("i", t.BIG), rounds, items)

    def _ways(self, before: n.Body, target: n.Variable, rounds: n.Expr, items: n.Expr) -> n.Expr:
        item = t.inner_types(items.type)[0]
        start, last, rows = (
            temporary("start", t.ListOf(item)),
            temporary("item", item),
            t.ListOf(t.ListOf(item)),
        )
        made = kept(n.Call("list.of", (zero_of(start.type),), rows), before, "tuples")
        longer = self.call("list.concat", start, self.call("list.of", last))
        step = n.Assign(made, n.Comprehension(longer, (n.Clause(start, made), n.Clause(last, items))))
        return n.Block([*before, n.ForEach(target, rounds, [step])], made)

    def lazy_runs(self, items: Operand, *key: Deferred) -> n.Expr:
        """Neighbours with equal keys, each run with its key."""
        before, source = n.Body(), as_comprehension(self.listed(forced(items)))
        body: n.Body = []
        each = pinned(source.element, body, "item")
        found = kept(applied(key[0].function([each.type]), [each]), body, "key") if key else each
        run = self.call("tuple.of", found, zero_of(t.ListOf(each.type)))
        made = kept(zero_of(t.ListOf(run.type)), before, "runs")
        last = self.call("list.last", made)
        is_new = self.call("or", self.call("is_empty", made), self.call("ne", field(last, 0), found))
        body += [
            n.If(is_new, [n.Evaluate(self.call("list.append", made, run))]),
            n.Evaluate(self.call("list.append", field(last, 1), each)),
        ]
        return n.Block(before + as_loops(source, body), made)

    def macro_zip_longest(self, one: n.Expr, other: n.Expr, filler: n.Expr) -> n.Expr:
        before, at = n.Body(), temporary("i", t.BIG)
        sides = [self._indexable(each, before) for each in (one, other)]
        filler, lengths = pinned(filler, before), [self.call("len", each) for each in sides]
        pair = (
            self.call("choose", self.call("lt", at, length), self._item(each, at), filler)
            for each, length in zip(sides, lengths, strict=True)
        )
        every = self.call("range", integer(0), self.call("max", *lengths), integer(1))
        return after(before, n.Comprehension(self.call("tuple.of", *pair), (n.Clause(at, every),)))

    def macro_multisets(self, items: n.Expr, count: n.Expr) -> n.Expr:
        """They match the combinations of a longer range, with the `k`th index moved back by `k`."""
        before: n.Body = []
        items, count = self._indexable(items, before), pinned(count, before)
        size = self.call("sub", self.call("add", self.call("len", items), count), integer(1))
        ways = self.call("list.combinations", self.call("range", integer(0), size, integer(1)), count)
        way, at = temporary("indices", t.ListOf(t.BIG)), temporary("k", t.BIG)
        item = self._item(items, self.call("sub", self.call("list.at", way, at), at))
        row = n.Comprehension(item, (n.Clause(at, self.call("range", integer(0), count, integer(1))),))
        return after(before, n.Comprehension(row, (n.Clause(way, ways),)))

    def _indexable(self, items: n.Expr, before: n.Body) -> n.Expr:
        return self.listed(pinned(items if isinstance(items.type, t.Str) else self.listed(items), before))

    def lazy_running(self, items: Operand, function: Deferred) -> n.Expr:
        before, source = n.Body(), as_comprehension(self.listed(forced(items)))
        each = temporary("item", source.element.type)
        made = kept(zero_of(source.type), before, "results")
        combined = applied(function.function([each.type] * 2), [self.call("list.last", made), each])
        value = self.call("choose", self.call("is_empty", made), each, combined)
        body: n.Body = [n.Assign(each, source.element), n.Evaluate(self.call("list.append", made, value))]
        return n.Block(before + as_loops(source, body), made)

    def lazy_map_pairs(self, function: Deferred, *sequences: Operand) -> n.Expr:
        pairs = self.call("zip", *(self.listed(forced(each)) for each in sequences))
        names = list(map(temporary, "ab", t.inner_types(t.inner_types(pairs.type)[0])))
        element = applied(function.function([each.type for each in names]), names)
        return n.Comprehension(element, (n.Clause(self.call("tuple.of", *names), pairs),))

    def macro_gcd_of(self, items: n.Expr) -> n.Expr:
        both = temporary("divisor", t.BIG), temporary("number", t.BIG)
        return self.call("list.fold", items, integer(0, t.BIG), n.Lambda(both, self.call("int.gcd", *both)))

    def macro_lcm_of(self, items: n.Expr) -> n.Expr:
        both = temporary("multiple", t.BIG), temporary("number", t.BIG)
        return self.call("list.fold", items, integer(1, t.BIG), n.Lambda(both, self.call("int.lcm", *both)))

    def macro_deque(self, items: n.Expr) -> n.Expr:
        kind = t.ListOf(t.inner_types(items.type)[0], kind=Kind.DEQUE)
        return (
            n.Call(items.op, items.args, kind)
            if isinstance(items, n.Call)
            else n.Call("copy", (items,), kind)
        )

    def macro_truthy(self, items: n.Expr) -> n.Expr:
        items = self.listed(items)
        each = temporary("item", t.inner_types(items.type)[0])
        return n.Comprehension(self.present(each), (n.Clause(each, items, (self.macro_truth(each),)),))

    def macro_pairs(self, items: n.Expr) -> n.Expr:
        before: n.Body = []
        items = self._indexable(items, before)
        at = temporary("i", t.BIG)
        pair = self.call(
            "tuple.of", self._item(items, self.call("sub", at, integer(1))), self._item(items, at)
        )
        return after(
            before,
            n.Comprehension(
                pair, (n.Clause(at, self.call("range", integer(1), self.call("len", items), integer(1))),)
            ),
        )

    def _item(self, items: n.Expr, at: n.Expr) -> n.Expr:
        if isinstance(items, n.Call) and items.op == "list.from" and isinstance(items.args[0].type, t.Str):
            return self.call("str.at", items.args[0], at)
        return self.call("list.at", items, at)

    def macro_product(self, *sequences: n.Expr) -> n.Expr:
        before: n.Body = []
        lists = [self.listed(pinned(each, before)) for each in sequences]
        items = [
            temporary(name, t.inner_types(each.type)[0]) for name, each in zip("xyzw", lists, strict=False)
        ]
        if not 2 <= len(sequences) <= len(items):
            raise Mismatch("a product of so many sequences")
        return after(
            before, n.Comprehension(self.call("tuple.of", *items), tuple(map(n.Clause, items, lists)))
        )

    def macro_columns(self, rows: n.Expr) -> n.Expr:
        before: n.Body = []
        rows = pinned(rows, before)
        row, other = (temporary("row", t.inner_types(rows.type)[0]) for _ in range(2))
        widths = n.Comprehension(self.call("len", other), (n.Clause(other, rows),))
        width = self.call(
            "choose", self.call("is_empty", rows), integer(0, t.BIG), self.call("list.min", widths)
        )
        at = temporary("i", t.BIG)
        column = n.Comprehension(self._item(self.listed(row), at), (n.Clause(row, rows),))
        return after(
            before,
            n.Comprehension(column, (n.Clause(at, self.call("range", integer(0), width, integer(1))),)),
        )

    def macro_next(self, items: n.Expr, *default: n.Expr) -> n.Expr:
        """The first item of a generator, which is not run any further."""
        if not isinstance(items, n.Comprehension):
            raise Mismatch("`next` of anything but a generator")
        before, label, first = n.Body(), n.Label(), default[0] if default else NULL
        found = kept(
            self.coerce(first, self.common(first.type, items.element.type) or first.type), before, "found"
        )
        taking: n.Body = [n.Assign(found, self.coerce(items.element, found.type))]
        is_missing = self.call("is_null", found) if not default else FALSE
        if not default and isinstance(items.element.type, t.OptionalOf):
            is_missing = kept(TRUE, before, "is_missing")
            taking.append(n.Assign(is_missing, FALSE))
        before += as_loops(items, [*taking, n.Jump(label)], label)
        if default:
            return n.Block(before, found)
        before.append(n.If(is_missing, [n.Throw(n.Failure.END_OF_INPUT)]))
        return n.Block(before, found if found.type == items.element.type else self.present(found))

    def macro_thawed(self, items: n.Expr) -> n.Expr:
        return (
            n.Call(items.op, items.args, t.ListOf(t.inner_types(items.type)[0]))
            if isinstance(items, n.Call)
            else items
        )

    def macro_sortable(self, items: n.Expr) -> n.Expr:
        return self.macro_thawed(self.call("copy", self.listed(items)))

    def macro_or_default(self, items: n.Expr, op: n.Literal, default: n.Expr) -> n.Expr:
        before: n.Body = []
        items = pinned(items, before)
        default = default if is_pure(default) else kept(default, before, "default")
        return after(
            before,
            self.call("choose", self.call("is_empty", items), default, self.call(str(op.value), items)),
        )

    def macro_least_replaced(self, heap: n.Expr, item: n.Expr) -> n.Expr:
        """The new item comes first, since it may be made from the heap."""
        before: n.Body = []
        heap = pinned(heap, before)
        item = item if isinstance(item, n.Variable | n.Literal) else kept(item, before, "item")
        return after(
            before, self.updating(self.call("heap.pop", heap), lambda _: self.call("heap.push", heap, item))
        )

    def macro_product_of(self, items: n.Expr) -> n.Expr:
        items = self.listed(items)
        one = self.coerce(integer(1), self.arithmetic(t.inner_types(items.type)[0], t.BIG) or t.BIG)
        product, factor = temporary("product", one.type), temporary("factor", t.inner_types(items.type)[0])
        return self.call(
            "list.fold", items, one, n.Lambda((product, factor), self.call("mul", product, factor))
        )

    def macro_real(self, number: n.Expr) -> n.Expr:
        made = converted(self.present(number), t.F64)
        return made if isinstance(made, n.Literal) else n.Call(REAL, (made,), t.F64)

    def macro_rounded_integer(self, number: n.Expr, digits: n.Expr) -> n.Expr:
        if (known := constant_value(digits)) is None:
            raise Refusal("rounding an integer to a computed number of digits")
        if known >= 0:
            return number
        unit = integer(10**-known, t.BIG)
        nearest = self.call("round_half_even", self.call("div", number, unit))
        return self.call("mul", converted(nearest, t.BIG), unit)

    def macro_integer_hash(self, number: n.Expr) -> n.Expr:
        """Code that builds a table of its own may count on its value."""
        if self.function.special == "hash":
            return self.call("hash", number)
        before: n.Body = []
        rest = pinned(self.call("trunc_mod", number, integer(2**61 - 1, t.BIG)), before, "code")
        return after(before, self.call("choose", self.call("eq", rest, integer(-1)), integer(-2), rest))

    def macro_choices(self, rows: n.Expr) -> n.Expr:
        """Every way to take an item from each row."""
        rows = self.listed(rows)
        row = temporary("row", t.inner_types(rows.type)[0])
        return self._ways(n.Body(), row, rows, self.listed(row))

    def macro_zip_equal(self, one: n.Expr, other: n.Expr) -> n.Expr:
        before: n.Body = []
        sides = [self.listed(pinned(each, before)) for each in (one, other)]
        differ = self.call("ne", *(self.call("len", each) for each in sides))
        before.append(n.If(differ, [n.Throw(n.Failure.VALUE, text("the lengths differ"))]))
        return n.Block(before, self.call("zip", *sides))

    def lazy_sort_either_way(self, items: Operand, key: Deferred, is_reversed: Operand) -> n.Expr:
        sorts = (
            as_statements(self.call(op, items, key)) for op in ("list.sort_by_descending", "list.sort_by")
        )
        return n.Block([n.If(self.macro_truth(forced(is_reversed)), *sorts)], n.NOTHING)

    def macro_rotated(self, items: n.Expr, count: n.Expr) -> n.Expr:
        before: n.Body = []
        items = pinned(items, before)
        turns = self.call("floor_mod", count, self.call("max", self.call("len", items), integer(1)))
        step = n.Evaluate(self.call("list.push_front", items, self.call("list.pop", items)))
        rounds = self.call("range", integer(0), turns, integer(1))
        return n.Block([*before, n.ForEach(temporary("i", t.BIG), rounds, [step])], n.NOTHING)
