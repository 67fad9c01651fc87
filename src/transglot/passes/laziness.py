"""Lists that are made of an iterator's items. Each item is pulled only when it is needed."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.constants import FALSE, TRUE, constant_value, integer, zero_of
from transglot.ir.flow import negated
from transglot.ir.functional import applied, as_loops
from transglot.ir.iterators import Iterators
from transglot.ir.places import is_cheap, is_place, kept, rebound, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls, map_expressions, map_operands, rewrite_statements, variables, walk

_BOUNDED = ("take", "take_while")


def is_lazy(items: n.Expr) -> bool:
    if isinstance(items, n.Comprehension):
        return any(is_lazy(each.iterable) for each in items.clauses)
    if not isinstance(items, n.Call):
        return False
    return items.op in ("drain", "endless", *_BOUNDED) or (
        items.op in ("enumerate", "zip") and any(map(is_lazy, items.args))
    )


def collected(items: n.Expr) -> n.Expr:
    """All of them, at once."""
    before: n.Body = []
    made, each = kept(zero_of(items.type), before, "items"), temporary("item", t.inner_types(items.type)[0])
    if isinstance(items, n.Comprehension):
        return n.Block(before + as_loops(items, [n.Evaluate(call("list.append", made, items.element))]), made)
    return n.Block([*before, n.ForEach(each, items, [n.Evaluate(call("list.append", made, each))])], made)


def pull_lazily(function: n.Function, iterators: Iterators, may_be_endless: bool = False) -> None:
    """Where an iterator `may_be_endless`, what is made of its items cannot be kept as a list."""
    if not any(map(is_lazy, calls(function.body))):
        return
    for node in walk(function.body) if may_be_endless else ():
        values = node.args if isinstance(node, n.Invoke) else ()
        for value in filter(None, [node.value] if isinstance(node, n.Assign | n.Return) else values):
            if is_lazy(value) and not any(each.op in (*_BOUNDED, "zip") for each in calls(value)):
                raise Refusal("keeping a sequence that may never end", getattr(node, "place", None))
    looped = {id(node.iterable) for node in walk(function.body) if isinstance(node, n.ForEach)}

    def inside(items: n.Expr) -> n.Expr:
        """The operands of a lazy list stay lazy, but for the element and conditions of a comprehension."""
        if not is_lazy(items):
            return eager(items)
        if not isinstance(items, n.Comprehension):
            return map_operands(items, inside)
        clauses = (
            n.Clause(e.target, inside(e.iterable), tuple(map(eager, e.conditions))) for e in items.clauses
        )
        return n.Comprehension(eager(items.element), tuple(clauses))

    def eager(expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Call) and expr.op in ("list.any", "list.all") and is_lazy(expr.args[0]):
            return _searched(inside(expr.args[0]), expr.op == "list.any")
        if not is_lazy(expr):
            return map_operands(expr, eager)
        return inside(expr) if id(expr) in looped else collected(inside(expr))

    map_expressions(function.body, eager)
    while any(isinstance(node, n.ForEach) and is_lazy(node.iterable) for node in walk(function.body)):
        rewrite_statements(
            function.body,
            lambda each: (
                pulling(each, iterators) if isinstance(each, n.ForEach) and is_lazy(each.iterable) else None
            ),
        )


def _searched(truths: n.Expr, wanted: bool) -> n.Expr:
    before, label, each = n.Body(), n.Label(), temporary("holds", t.BOOL)
    result = kept(FALSE if wanted else TRUE, before, "found" if wanted else "holds for all")
    found: n.Body = [n.Assign(result, TRUE if wanted else FALSE), n.Jump(label)]
    test = n.If(each if wanted else call("not", each), found)
    return n.Block([*before, n.ForEach(each, truths, [test], label)], result)


def pulling(loop: n.ForEach, iterators: Iterators) -> n.Body:
    """The same loop, with all that it must remember in variables."""
    before, body = n.Body(), n.Body()
    value = _Puller(iterators, loop, before).pull(loop.iterable, body)
    body += [n.Assign(loop.target, value), *loop.body]
    condition: n.Expr = TRUE
    while isinstance(first := body[0], n.If) and getattr(first.body[0], "label", None) is loop.label:
        condition, body = call("and", condition, negated(first.condition)), body[1:]
    return [*before, n.Loop(condition, body, loop.label)]


class _Puller:
    def __init__(self, iterators: Iterators, loop: n.ForEach, before: n.Body) -> None:
        self._iterators, self._label, self._before = iterators, loop.label, before
        self._rebound = set(rebound(loop))

    def pull(self, items: n.Expr, body: n.Body) -> n.Expr:
        """The next item, after what this adds to `body`. That leaves the loop if there is none."""
        match items:
            case n.Call("drain", (source,)):
                iterator = self._held(source, "iterator")
                self._stop_unless(self._iterators.has_next(iterator), body)
                return kept(self._iterators.next(iterator), body, "item")
            case n.Call("endless", (seed, following)):
                current, has_begun = (
                    kept(seed, self._before, "current"),
                    kept(FALSE, self._before, "has begun"),
                )
                body += [
                    n.If(has_begun, [n.Assign(current, applied(following, [current]))]),
                    n.Assign(has_begun, TRUE),
                ]
                return current
            case n.Call("zip", sources):
                return call("tuple.of", *[self.pull(each, body) for each in sources])
            case n.Call("enumerate", (source, start)):
                item = self.pull(source, body)
                return call(
                    "tuple.of", self._counted(kept(start, self._before, "count"), body, integer(1)), item
                )
            case n.Call("take", (source, most)):
                count = kept(zero_of(most.type), self._before, "taken")
                self._stop_unless(call("lt", count, self._held(most, "most")), body)
                item = self.pull(source, body)
                body.append(n.Assign(count, call("add", count, integer(1))))
                return item
            case n.Call("take_while", (source, test)):
                item = self.pull(source, body)
                self._stop_unless(applied(test, [item]), body)
                return item
            case n.Call("range", (start, stop, step)) if (stride := constant_value(step)) is not None:
                counter, stop = kept(start, self._before, "counter"), self._held(stop, "stop")
                self._stop_unless(call("lt" if stride > 0 else "gt", counter, stop), body)
                return self._counted(counter, body, step)
            case n.Comprehension(element, (clause,)) if is_lazy(items):
                inner, label = n.Body(), n.Label()
                item = self.pull(clause.iterable, inner)
                found: n.Body = [n.Jump(label)]
                for condition in reversed(clause.conditions):
                    found = [n.If(condition, found)]
                inner.append(n.Assign(clause.target, item))
                body += [n.Loop(TRUE, inner + found, label)] if clause.conditions else inner
                return kept(element, body, "item")
        whole = self._held(collected(items) if is_lazy(items) else items, "items")
        at = kept(integer(0), self._before, "position")
        self._stop_unless(call("lt", at, call("len", whole)), body)
        item = kept(call("list.at", whole, at), body, "item")
        body.append(n.Assign(at, call("add", at, integer(1))))
        return item

    def _held(self, value: n.Expr, name: str) -> n.Expr:
        is_steady = isinstance(value, n.Literal) or (
            is_place(value)
            and is_cheap(value)
            and self._rebound.isdisjoint(variables(value))
            and (isinstance(value.type, t.ListOf) or not any(each.is_global for each in variables(value)))
        )
        if isinstance(value, n.Call) and value.op == "list.from":
            value = call("copy", value)
        return value if is_steady else kept(value, self._before, name)

    def _stop_unless(self, condition: n.Expr, body: n.Body) -> None:
        body.append(n.If(negated(condition), [n.Jump(self._label)]))

    @staticmethod
    def _counted(counter: n.Variable, body: n.Body, step: n.Expr) -> n.Expr:
        old = kept(counter, body, "number")
        body.append(n.Assign(counter, call("add", counter, converted(step, counter.type))))
        return old
