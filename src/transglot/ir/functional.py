"""Operations that take a function, in their plainest form: comprehensions, loops and sort keys."""

from collections.abc import Sequence

from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.constants import integer
from transglot.ir.lattice import required
from transglot.ir.nodes import (
    Assign,
    Block,
    Body,
    Call,
    Clause,
    Comprehension,
    Evaluate,
    Expr,
    ForEach,
    If,
    Label,
    Lambda,
    Variable,
)
from transglot.ir.places import is_cheap, kept, temporary
from transglot.ir.refusal import Mismatch
from transglot.ir.traversal import cloned, substituted, variables, walk

_DESCENDS = {
    "lt": False,
    "le": False,
    "gt": True,
    "ge": True,
    "sub": False,
    "compare": False,
    "str.difference": False,
}


def _fresh(value: Expr) -> Expr:
    """With statements of its own, since those are changed in place."""
    if not any(type(node) is Block for node in walk(value)):
        return value
    [copy] = cloned([Evaluate(value)])
    assert isinstance(copy, Evaluate)
    return copy.value


def applied(function: Expr, args: Sequence[Expr]) -> Expr:
    """The arguments are cheap."""
    if isinstance(function, Lambda):
        return substituted(_fresh(function.value), dict(zip(function.parameters, args, strict=True)))
    if not isinstance(required(function.type), t.FunctionOf):
        raise Mismatch(f"{function.type} as a function")
    return Call("apply", (function, *args), t.inner_types(function.type)[-1])


def as_comprehension(items: Expr, name: str = "item") -> Comprehension:
    if isinstance(items, Comprehension):
        return items
    each = temporary(name, t.inner_types(items.type)[0])
    return Comprehension(each, (Clause(each, items),))


def made_anew(item: Expr, count: Expr) -> Comprehension:
    """A filled list whose item is evaluated for each place."""
    every = Call("range", (integer(0), count, integer(1)), t.ListOf(t.I32))
    return Comprehension(item, (Clause(temporary("i", t.I32), every),))


def plainest(expr: Expr) -> Expr:
    match expr:
        case Call("list.map", (items, function)):
            source = _source(items, function)
            return Comprehension(applied(function, [source.element]), source.clauses)
        case Call("list.filter", (items, function)):
            source = _source(items, function)
            *outer, last = source.clauses
            conditions = (*last.conditions, applied(function, [source.element]))
            return Comprehension(source.element, (*outer, Clause(last.target, last.iterable, conditions)))
        case Call("list.fold", (items, start, function)):
            before: Body = []
            result, each = kept(start, before, "result"), temporary("item", t.inner_types(items.type)[0])
            return Block(
                [*before, ForEach(each, items, [Assign(result, applied(function, [result, each]))])], result
            )
        case Call("list.sort_less" | "list.sort_with", (items, Lambda((a, b), value))):
            return _sort_by_key(items, a, b, value) or _sort_by_comparison(expr, items, a, b, value)
    return expr


def _source(items: Expr, function: Expr) -> Comprehension:
    """A comprehension that gives the items, and whose element can be written more than once."""
    if isinstance(items, Comprehension) and is_cheap(items.element):
        return items
    each = (
        function.parameters[0]
        if isinstance(function, Lambda)
        else temporary("item", t.inner_types(items.type)[0])
    )
    return Comprehension(each, (Clause(each, items),))


def _sort_by_key(items: Expr, a: Variable, b: Variable, comparison: Expr) -> Expr | None:
    """A comparison of one thing about each side is a sort by that thing."""
    if isinstance(comparison, Call) and comparison.op == "strict":
        [comparison] = comparison.args
    if not isinstance(comparison, Call) or comparison.op not in _DESCENDS:
        return None
    key, other = comparison.args
    descends = _DESCENDS[comparison.op]
    if a not in variables(key):
        key, other, descends = other, key, not descends
    if b in variables(key) or substituted(_fresh(other), {b: a}) != key:
        return None
    suffix = "_descending" * descends
    return (
        call(f"list.sort{suffix}", items)
        if key is a
        else call(f"list.sort_by{suffix}", items, Lambda((a,), key))
    )


def _sort_by_comparison(sort: Call, items: Expr, a: Variable, b: Variable, value: Expr) -> Expr:
    if sort.op == "list.sort_with":
        return sort
    after = call("choose", substituted(_fresh(value), {a: b, b: a}), integer(1), integer(0))
    return call("list.sort_with", items, Lambda((a, b), call("choose", value, integer(-1), after)))


def as_loops(items: Comprehension, inside: Body, outermost: Label | None = None) -> Body:
    """Loops that run `inside` for each element."""
    for at, clause in reversed(list(enumerate(items.clauses))):
        for condition in reversed(clause.conditions):
            inside = [If(condition, inside)]
        label = outermost if outermost and at == 0 else Label()
        inside = [ForEach(clause.target, clause.iterable, inside, label)]
    return inside
