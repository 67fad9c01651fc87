"""Loops over ranges, pairs and growing lists as counting loops, for targets that cannot run over those.

What is left is a loop whose variable is its own and has the items' type, over a container left alone.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert
from transglot.ir.constants import constant_value, integer, offset, plus, text
from transglot.ir.places import is_cheap, is_place, is_pure, kept, root_of, targets_of, temporary
from transglot.ir.traversal import rewrite_statements, variables
from transglot.passes.effects import Effects


class Iteration:
    def __init__(self, effects: Effects, unpacks: bool) -> None:
        """`unpacks` says that the target's loops can take a flat tuple apart."""
        self._effects, self._unpacks = effects, unpacks
        self._mentions = Counter[n.Variable]()
        self._is_wary = False

    def __call__(self, function: n.Function) -> None:
        self._is_wary = n.Caution.DOMAIN in function.cautions
        self._mentions = Counter([*function.parameters, *variables(function.body)])
        rewrite_statements(
            function.body, lambda each: self._loop(each) if isinstance(each, n.ForEach) else None
        )

    def _is_own(self, target: n.Expr, loop: n.ForEach, type_: t.Type) -> bool:
        """Whether the loop can declare this variable."""
        if not isinstance(target, n.Variable) or target.is_global or target.type != type_:
            return False
        inside = variables([loop.target, *loop.body]).count(target)
        return self._mentions[target] <= inside and target not in variables(loop.iterable)

    def _loop(self, loop: n.ForEach) -> n.Body:
        self._changes = self._effects.of(loop.body)
        self._reassigned = set(self._changes.rebound)
        self._changes.rebound.update(each for each in targets_of(loop.target) if isinstance(each, n.Variable))
        match loop.target, loop.iterable:
            case _, n.Call("range", (start, stop, step)):
                return self._range(loop, start, stop, step)
            case _, n.Call("list.reversed", (n.Call("range", (start, stop, n.Literal(1) as one)),)):
                return self._range(loop, offset(stop, -1), offset(start, -1), n.Literal(-1, one.type))
            case _, n.Call("list.reversed", (items,)) if not self._is_changed(items):
                return self._indexed(loop, [items], lambda _, found: found[0], is_backward=True)
            case _, n.Call("enumerate", (items, start)):
                return self._enumerated(loop, items, start)
            case _, n.Call("zip", sequences):
                return self._indexed(loop, sequences, lambda _, found: call("tuple.of", *found))
            case _, n.Call("copy", (n.Call("list.from", (n.Variable(_, t.Str()),)) as letters,)):
                loop.iterable = letters
                return self._loop(loop)
            case _, n.Call("list.from", (n.Variable(_, t.Str()) as whole,)) if whole in self._changes.rebound:
                before: n.Body = []
                loop.iterable = call("list.from", kept(whole, before, "text"), result=loop.iterable.type)
                return before + self._plain(loop)
            case _, items if is_place(items) and self._is_changed(items):
                return self._indexed(loop, [items], lambda _, found: found[0])
        return self._plain(loop)

    def _is_changed(self, items: n.Expr) -> bool:
        root = root_of(items)
        return root is not None and (root in self._changes.mutated or root[0] in self._changes.rebound)

    def _fixed(self, expr: n.Expr, before: n.Body, name: str) -> n.Expr:
        return (
            expr
            if is_cheap(expr) and self._effects.is_invariant(expr, self._changes)
            else kept(expr, before, name)
        )

    def _counter(self, target: n.Expr, loop: n.ForEach, type_: t.Type) -> n.Variable:
        if (
            isinstance(target, n.Variable)
            and self._is_own(target, loop, type_)
            and target not in self._reassigned
        ):
            return target
        return temporary("i", type_)

    def _range(self, loop: n.ForEach, start: n.Expr, stop: n.Expr, step: n.Expr) -> n.Body:
        before: n.Body = []
        if self._effects.of(start).interferes(self._effects.of([stop, step])):
            start = kept(start, before, "start")
        stop, step = self._fixed(stop, before, "end"), self._fixed(step, before, "step")
        counter, amount = self._counter(loop.target, loop, start.type), constant_value(step)
        if amount == 0 or (amount is None and self._is_wary):
            before.append(
                n.If(call("eq", step, integer(0)), [n.Throw(n.Failure.VALUE, text("a step of zero"))])
            )
        rising, falling = _below(counter, stop), _above(counter, stop)
        if amount is None:
            condition = call("choose", call("gt", step, integer(0)), rising, falling)
        else:
            condition = rising if amount > 0 else falling
        taken = [] if counter is loop.target else [n.Assign(loop.target, convert(counter, loop.target.type))]
        advance = n.Assign(counter, plus(counter, step))
        return [
            *before,
            n.Loop(condition, [*taken, *loop.body], loop.label, [n.Declare(counter, start)], [advance]),
        ]

    def _enumerated(self, loop: n.ForEach, items: n.Expr, start: n.Expr) -> n.Body:
        before: n.Body = []
        items = items if is_pure(start) or is_place(items) else kept(items, before, "items")
        start = self._fixed(start, before, "start")
        return before + self._indexed(
            loop, [items], lambda at, found: call("tuple.of", plus(convert(at, start.type), start), *found)
        )

    def _indexed(
        self,
        loop: n.ForEach,
        sequences: Sequence[n.Expr],
        item: Callable[[n.Variable, list[n.Expr]], n.Expr],
        is_backward: bool = False,
    ) -> n.Body:
        before: n.Body = []
        wholes = [self._indexable(each, before) for each in sequences]
        counter, target, shift = temporary("i", t.I32), loop.target, 0
        match target, loop.iterable:
            case n.Call("tuple.of", (count, rest)), n.Call("enumerate", (_, n.Literal(int(start), type_))):
                if (own := self._counter(count, loop, type_)) is count:
                    counter, target, shift, item = own, rest, start, lambda _, found: found[0]
        index = offset(counter, -shift)
        found = [
            call("str.at" if isinstance(each.type, t.Str) else "list.at", each, index) for each in wholes
        ]
        lengths = [convert(call("len", each), counter.type) for each in wholes]
        if is_backward:
            first, condition = offset(lengths[0], -1), call("ge", counter, integer(0))
        else:
            first, condition = (
                integer(shift, counter.type),
                reduce(
                    lambda a, b: call("and", a, b), (_below(counter, offset(each, shift)) for each in lengths)
                ),
            )
        advance = n.Assign(counter, offset(counter, -1 if is_backward else 1))
        body = [_taking(target, item(counter, found)), *loop.body]
        return [*before, n.Loop(condition, body, loop.label, [n.Declare(counter, first)], [advance])]

    def _indexable(self, items: n.Expr, before: n.Body) -> n.Expr:
        if isinstance(items, n.Call) and items.op == "list.from" and isinstance(items.args[0].type, t.Str):
            return self._fixed(items.args[0], before, "text")
        root = root_of(items)
        stays = (
            root
            and root[0] not in self._changes.rebound
            and (self._is_named(items) or self._effects.is_invariant(items, self._changes))
        )
        return items if is_place(items) and is_cheap(items) and stays else kept(items, before, "items")

    def _is_named(self, items: n.Expr) -> bool:
        """A variable, or a chain of fields of which none is assigned in the loop."""
        if isinstance(items, n.Member):
            return items.field not in self._changes.rebound and self._is_named(items.whole)
        return isinstance(items, n.Variable) and items not in self._changes.rebound

    def _plain(self, loop: n.ForEach) -> n.Body:
        target, item = loop.target, t.inner_types(loop.iterable.type)[0]
        if self._is_own(target, loop, item):
            return [loop]
        if isinstance(target, n.Call) and isinstance(item, t.TupleOf):
            is_flat = all(map(self._is_own, target.args, [loop] * len(item.items), item.items))
            if self._unpacks and is_flat and self._reassigned.isdisjoint(targets_of(target)):
                return [loop]
            match loop.iterable, target.args:
                case n.Call("map.items", (whole,)), (key, value) if is_cheap(whole) and self._is_own(
                    key, loop, item.items[0]
                ):
                    loop.target, loop.iterable = key, call("list.from", whole, result=t.ListOf(key.type))
                    loop.body.insert(0, _taking(value, call("map.at", whole, key)))
                    return [loop]
        loop.target = each = temporary(
            "pair" if len(t.inner_types(item)) == 2 else "row" if isinstance(item, t.ListOf) else "item", item
        )
        loop.body.insert(0, _taking(target, each))
        return [loop]


def _taking(target: n.Expr, value: n.Expr) -> n.Statement:
    return n.Assign(target, convert(value, target.type) if isinstance(target, n.Variable) else value)


def _below(counter: n.Expr, stop: n.Expr) -> n.Expr:
    match stop:
        case n.Call("add", (last, n.Literal(1))):
            return call("le", counter, last)
    return call("lt", counter, stop)


def _above(counter: n.Expr, stop: n.Expr) -> n.Expr:
    match stop:
        case n.Literal(-1) | n.Call("sub", (_, n.Literal(1))):
            return call("ge", counter, offset(stop, 1))
    return call("gt", counter, stop)
