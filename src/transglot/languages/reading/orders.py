"""What takes a comparator or a test: heaps, sets and maps with an order of their own, and searches.

A set or map that descends is a sorted one, read backwards. A heap with any other order holds each item in an
object that compares by it, with what the order needs of local variables as that is when the item goes in.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, forced
from transglot.ir.classes import WORDS, member_function, new_field
from transglot.ir.constants import TRUE, integer
from transglot.ir.functional import applied
from transglot.ir.lattice import is_known, required
from transglot.ir.places import after, bound_by, is_cheap, is_place, is_pure, kept, pinned, rebound, temporary
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.ir.traversal import (
    bottom_up,
    map_expressions,
    map_operands,
    substitute,
    substituted,
    variables,
    walk,
)
from transglot.languages.reading.supplement import Supplemented

_MIRRORED = {"keys.floor": "keys.ceiling", "keys.lower": "keys.higher"}
_MIRRORED |= {after: before for before, after in _MIRRORED.items()}


def _descends(type_: t.Type) -> bool:
    return getattr(required(type_), "order", None) is t.Order.DESCENDING


def _descending_levels(type_: t.Type) -> list[int]:
    return [at for at, level in enumerate(t.nested_types(required(type_))) if _descends(level)]


def _returning(before: n.Body, value: n.Expr) -> n.Body:
    """A function that is defined only to be called for the value gives its own body."""
    match before, value:
        case [n.Define(function)], n.Invoke(callee, args) if callee is function and not any(
            each in function.parameters for each in rebound(function.body)
        ):
            substitute(function.body, dict(zip(function.parameters, args, strict=True)))
            return function.body
    return [*before, n.Return(value)]


def _store_local_keys(make: n.Function, compare: n.Function) -> list[n.Expr]:
    """Each number or text that the order takes from local variables, for one item, becomes a field."""
    assert make.home and make.this
    home, this, keys = make.home, make.this, list[n.Expr]()
    own = {each for node in walk(compare.body) for each in bound_by(node)}

    def locals_in(root: n.Expr | n.Body) -> set[n.Variable]:
        return {each for each in variables(root) if not each.is_global} - own - set(compare.parameters)

    def stored(expr: n.Expr) -> n.Expr:
        sides = [each for each in compare.parameters if each in variables(expr)] or compare.parameters[:1]
        is_key = isinstance(required(expr.type), t.Scalar | t.Str) and is_pure(expr) and len(sides) == 1
        if not is_key or not locals_in(expr) or not own.isdisjoint(variables(expr)):
            return map_operands(expr, stored)
        held = n.Member(sides[0], home.fields[0])
        key = bottom_up(lambda each: make.parameters[0] if each == held else each)(expr)
        if key not in keys:
            keys.append(key)
            make.parameters.append(given := n.Variable(f"key{len(keys) if keys[1:] else ''}", key.type))
            make.body.append(n.Assign(n.Member(this, new_field(home, given.name, key.type)), given))
        return n.Member(sides[0], home.fields[1 + keys.index(key)])

    map_expressions(compare.body, stored)
    if locals_in(compare.body):
        raise Refusal("a priority queue whose order depends on local variables")
    return keys


class Orders(Supplemented):
    sort_by_comparator: str
    """The operation that takes the language's comparators."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._wrappers: dict[t.Type, n.Function] = {}
        """Each with its constructor."""
        self._local_keys: dict[t.Type, Sequence[n.Expr]] = {}
        """For each wrapper, its constructor's further arguments, in terms of the first parameter."""

    def plain_direction(self, item: t.Type, comparator: Deferred) -> t.Order | None:
        """None unless it is the items' own order, or the reverse."""
        sample = temporary("items", t.ListOf(item if is_known(item) else t.I32))
        with self._apart(), suppress(Refusal):
            sort = getattr(self.call(self.sort_by_comparator, sample, comparator), "op", "")
            return {"list.sort": t.Order.SORTED, "list.sort_descending": t.Order.DESCENDING}.get(sort)
        return None

    @contextmanager
    def _apart(self) -> Iterator[n.Body]:
        """Gives what would have gone before the current statement."""
        outer, self.hoisted = self.hoisted, []
        try:
            yield self.hoisted
        finally:
            self.hoisted = outer

    def ordered_keys(self, type_: t.SetOf | t.MapOf, comparator: Deferred) -> t.Type:
        if (order := self.plain_direction(t.inner_types(type_)[0], comparator)) is None:
            raise Refusal("a sorted set or map whose order is neither that of its keys nor the reverse")
        return replace(type_, order=order)

    def ordered_heap(self, item: t.Type, comparator: Deferred, place: Place, takes_last: bool) -> t.ListOf:
        """`takes_last` says that the top is what the comparator would sort to the end."""
        if order := self.plain_direction(item, comparator):
            is_least = (order is t.Order.SORTED) != takes_last
            return t.ListOf(item, kind=t.Kind.MIN_HEAP if is_least else t.Kind.MAX_HEAP)
        if not is_known(item):
            raise Refusal("a priority queue with an order of its own, apart from its declaration")
        home = n.Class(f"QueueItem{len(self._wrappers) + 1 if self._wrappers else ''}", place, place.line)
        levels = (each for each in t.nested_types(item) if isinstance(each, t.TypeParameter))
        home.type_parameters = tuple(dict.fromkeys(levels))
        held, given = new_field(home, "item", item), n.Variable("item", item)
        with self._apart() as before:
            function = comparator.function([item, item])
        if not isinstance(function.type, t.FunctionOf):
            raise Refusal(f"{function.type} as the order of a priority queue")
        is_test = t.inner_types(function.type)[-1] == t.BOOL
        special = "less" if is_test else "compare"
        make = member_function(home, "new", place, "new")
        compare = member_function(home, WORDS.get(special, special), place, special)
        assert make.this
        make.parameters, make.body = [given], [n.Assign(n.Member(make.this, held), given)]
        compare.parameters.append(n.Variable("other", home.type))
        sides = [n.Member(each, held) for each in compare.parameters]
        compare.result = t.BOOL if is_test else t.I32
        value = applied(function, sides[::-1] if takes_last else sides)
        compare.body = _returning(before, self.coerce(value, compare.result))
        self._local_keys[home.type] = _store_local_keys(make, compare)
        make.is_implicit = compare.is_implicit = True
        self.module.classes.append(home)
        self.module.functions += [make, compare]
        self._wrappers[home.type] = make
        return t.ListOf(home.type, kind=t.Kind.MIN_HEAP)

    def lazy_best_at(self, whole: Operand, comparator: Deferred, is_last: n.Expr) -> n.Expr:
        """The index of the first among the items that would be sorted to the start, or to the end."""
        before: n.Body = []
        items, at = pinned(self.listed(forced(whole)), before), temporary("i", t.I32)
        items = items if isinstance(items, n.Variable) else kept(items, before, "items")
        best = kept(integer(0), before, "best")
        sides = [
            self.call("list.at", items, each) for each in ((best, at) if is_last == TRUE else (at, best))
        ]
        order = applied(comparator.function([each.type for each in sides]), sides)
        is_better = (
            order if self.sort_by_comparator == "list.sort_less" else self.call("lt", order, integer(0))
        )
        others = self.call("range", integer(1), self.call("len", items), integer(1))
        step = n.If(self.macro_truth(is_better), [n.Assign(best, at)])
        return n.Block([*before, n.ForEach(at, others, [step])], best)

    def lazy_best(self, whole: Operand, comparator: Deferred, is_last: n.Expr) -> n.Expr:
        before, items = n.Body(), self.listed(forced(whole))
        with self._apart() as defined:
            sort = self.call(self.sort_by_comparator, items, comparator)
        if isinstance(sort, n.Call) and sort.op != "list.sort_with" and not defined:
            name = "max" if (is_last == TRUE) != sort.op.endswith("descending") else "min"
            return self.call(f"list.{name}{'_by' * ('_by' in sort.op)}", *sort.args)
        items = pinned(items, before)
        at = kept(self.lazy_best_at(items, comparator, is_last), before, "index")
        return n.Block(before, self.call("list.at", items, at))

    def lazy_for_each(self, whole: Operand, action: Deferred) -> n.Expr:
        source = self.present(forced(whole))
        is_map = isinstance(source.type, t.MapOf)
        items = self.call("map.items", source) if is_map else self.listed(source)
        function = action.function(t.inner_types(source.type if is_map else items.type))
        if not isinstance(function, n.Lambda):
            raise Refusal("a loop whose body is a function that is passed in")
        target = self.call("tuple.of", *function.parameters) if is_map else function.parameters[0]
        return n.Block([n.ForEach(target, items, as_statements(function.value))], n.NOTHING)

    def lazy_remove_if(self, whole: Operand, test: Deferred) -> n.Expr:
        before: n.Body = []
        source = forced(whole)
        source = pinned(source, before) if is_place(source) else source
        items = self.listed(source)
        each = temporary("item", t.inner_types(items.type)[0])
        goes = self.macro_truth(applied(test.function([each.type]), [each]))

        stays = n.Comprehension(each, (n.Clause(each, items, (self.call("not", goes),)),))
        match source:
            case n.Call("list.from" | "map.items" | "map.values" as view, (table,)) if is_cheap(table):
                key = temporary("key", t.inner_types(table.type)[0])
                value = self.call("map.at", table, key)
                item = {"map.values": value, "map.items": self.call("tuple.of", key, value)}.get(view, key)
                step = n.If(
                    substituted(goes, {each: item}), [n.Evaluate(self.call("map.discard", table, key))]
                )
                return n.Block(
                    [*before, n.ForEach(key, self.call("copy", self.listed(table)), [step])], n.NOTHING
                )
            case _ if isinstance(source.type, t.SetOf):
                return after(
                    before,
                    self.call("set.retain_all", source, self.call("set.from", stays, result=source.type)),
                )
            case _ if isinstance(source.type, t.Str):
                return after(before, self.assign(source, self.call("str.from_chars", stays)))
        if not is_place(source):
            raise Refusal("removing by a test from a view")
        return after(before, self.call("replace_all", source, stays))

    def holds_wrappers(self, type_: t.Type) -> bool:
        return isinstance(type_, t.ListOf) and type_.item in self._wrappers

    def unwrapped(self, item: t.Type) -> t.Type:
        return self._wrappers[item].parameters[0].type if item in self._wrappers else item

    def call(self, op: str, *operands: Operand, result: t.Type | None = None) -> n.Expr:
        if op in _MIRRORED and _descends(forced(operands[0]).type):
            op = _MIRRORED[op]
        elif op in ("map.items", "map.values") and _descends(forced(operands[0]).type):
            return self.call("list.reversed", super().call(op, *operands))
        elif op.startswith("heap.") and self.holds_wrappers((heap := forced(operands[0])).type):
            make = self._wrappers[t.inner_types(heap.type)[0]]
            if op == "heap.push":
                item = self.coerce(forced(operands[1]), make.parameters[0].type)
                before, local = n.Body(), self._local_keys[make.result]
                item = pinned(item, before, "item") if local else item
                keys = (substituted(each, {make.parameters[0]: item}) for each in local)
                return after(before, super().call(op, heap, n.Invoke(make, (item, *keys))))
            assert make.home
            return n.Member(super().call(op, *operands, result=result), make.home.fields[0])
        return super().call(op, *operands, result=result)

    def listed(self, expr: n.Expr) -> n.Expr:
        items = super().listed(expr)
        if self.holds_wrappers(items.type) and (home := self._wrappers[t.inner_types(items.type)[0]].home):
            each = temporary("queued", home.type)
            return n.Comprehension(n.Member(each, home.fields[0]), (n.Clause(each, items),))
        return self.call("list.reversed", items) if _descends(expr.type) else items

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        is_both = all(isinstance(required(each), t.Container) for each in (expr.type, wanted))
        if is_both and _descending_levels(expr.type) != _descending_levels(wanted):
            raise Mismatch("a set or map that descends, as one that does not")
        if is_both and self.holds_wrappers(expr.type) and not self.holds_wrappers(required(wanted)):
            raise Mismatch("a priority queue with an order of its own, as one without")
        return super().coerce(expr, wanted)
