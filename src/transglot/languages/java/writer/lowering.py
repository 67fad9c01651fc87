"""What only Java needs done before it can be written."""

from collections import Counter
from functools import partial

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.constants import integer, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import is_mutable
from transglot.ir.places import after, kept, pinned, rebound, temporary
from transglot.ir.traversal import (
    map_operands,
    map_own_expressions,
    rewrite,
    rewrite_statements,
    substitute,
    substituted,
    variables,
    walk,
)
from transglot.languages.java.library import TABLE
from transglot.passes.comprehensions import halves
from transglot.passes.fills import fill_deep
from transglot.passes.overflow import wrapped

BUILDER = t.Str(is_builder=True)
_ORDERINGS = frozenset({"lt", "le", "gt", "ge"})


def wrap_unsigned(expr: n.Call, _: bool) -> n.Expr:
    """Java wraps by itself, but holds the small unsigned types in larger ones."""
    return (
        wrapped(expr)
        if isinstance(expr.type, t.Int) and not expr.type.signed and expr.type.bits != 64
        else expr
    )


def innermost(filled: n.Expr) -> n.Expr:
    return innermost(filled.args[1]) if isinstance(filled, n.Call) and filled.op == "list.filled" else filled


def meaning(expr: n.Call) -> n.Expr | None:
    """Of what has no row."""
    before: n.Body = []
    match expr:
        case n.Call(op, (left, right)) if op in _ORDERINGS:
            order = n.Call("str.difference" if left.type == t.STR else "compare", (left, right), t.I32)
            return n.Call(op, (order, integer(0)), t.BOOL)
        case n.Call("str.repeat", (n.Literal() as letter, count)):
            return call("str.repeat", converted(letter, t.STR), count)
        case n.Call("list.filled", (count, item), t.ListOf(kind=t.Kind.ARRAY)):
            value = innermost(item)
            if isinstance(value.type, t.Scalar) and value.type != t.BIG and value == zero_of(value.type):
                return None
            if isinstance(value, n.Literal) and value.value is None:
                return None
            if is_mutable(value.type):
                blank = n.Call(expr.op, (count, n.Literal(None, item.type)), expr.type)
                made, at = kept(blank, before, "rows"), temporary("i", t.I32)
                return n.Block(
                    [*before, _counting(at, call("len", made), n.Assign(call("list.at", made, at), item))],
                    made,
                )
            value, made = pinned(value, before), kept(_blank(expr), before, "items")
            return n.Block([*before, fill_deep(made, value)], made)
        case n.Call("list.filled", (count, item)) if not is_mutable(item.type):
            return None
        case n.Call("list.filled", (count, item)):
            count, made = pinned(count, before, "count"), kept(zero_of(expr.type), before, "rows")
            return n.Block(
                [
                    *before,
                    _counting(temporary("i", t.I32), count, n.Evaluate(call("list.append", made, item))),
                ],
                made,
            )
        case n.Call("heap.from", (items,)) | n.Call("list.of", _, t.ListOf() as items):
            made = kept(zero_of(expr.type), before, "heap")
            source = as_comprehension(
                items
                if expr.op == "heap.from" and not isinstance(items, t.ListOf)
                else call("list.of", *expr.args)
            )
            return n.Block(
                [
                    *before,
                    n.ForEach(
                        source.element,
                        source.clauses[0].iterable,
                        [n.Evaluate(call("heap.push", made, source.element))],
                    ),
                ],
                made,
            )
        case n.Call("map.of", entries):
            made = kept(zero_of(expr.type), before, "entries")
            for each in entries:
                key, value = halves(each, before)
                before.append(n.Assign(call("map.at", made, key), value))
            return n.Block(before, made)
    return None


def _blank(filled: n.Expr) -> n.Expr:
    """The same array, as `new` leaves it."""
    if isinstance(filled, n.Call) and filled.op == "list.filled":
        return n.Call(filled.op, (filled.args[0], _blank(filled.args[1])), filled.type)
    return (
        zero_of(filled.type)
        if isinstance(filled.type, t.Scalar) and filled.type != t.BIG
        else n.Literal(None, filled.type)
    )


def _counting(counter: n.Variable, count: n.Expr, statement: n.Statement) -> n.Loop:
    start, step = n.Declare(counter, integer(0)), n.Assign(counter, call("add", counter, integer(1)))
    return n.Loop(call("lt", counter, count), [statement], start=[start], step=[step])


def use_builders(function: n.Function) -> None:
    """A local string that a loop keeps changing, and that is never replaced as a whole."""
    nodes = walk(function.body)
    stores = [
        node
        for node in nodes
        if isinstance(node, n.Assign | n.Declare)
        and variables(node)
        and isinstance(variables(node)[0].type, t.Str)
    ]
    looped = {
        id(inner) for node in nodes if isinstance(node, n.Loop | n.ForEach) for inner in walk(node.body)
    }
    assignments = Counter(rebound(function.body))
    for name in dict.fromkeys(variables(store)[0] for store in stores):
        own = [
            each for each in stores if (each.variable if isinstance(each, n.Declare) else each.target) is name
        ]
        if name.is_global or name in function.parameters or len(own) != assignments[name] or not own[0].value:
            continue
        first, *changes = own
        is_local = name not in variables(first.value or ()) and not any(
            isinstance(node, n.Lambda) and name in variables(node) for node in nodes
        )
        if (
            is_local
            and any(id(each) in looped for each in changes)
            and all(_is_in_place(name, each.value) for each in changes)
        ):
            builder = n.Variable(name.name, BUILDER, is_temporary=name.is_temporary)
            substitute(function.body, {name: n.Call("convert", (builder,), t.STR)})
            for each in own:
                if isinstance(each, n.Declare):
                    each.variable = builder
                else:
                    each.target = builder
            first.value = n.Call("convert", (first.value or name,), BUILDER)


def _is_in_place(name: n.Variable, value: n.Expr | None) -> bool:
    builder = temporary("builder", BUILDER)
    if isinstance(value, n.Call) and value.op == "concat":
        return value.args[0] is name and name not in variables(value.args[1:])
    changed = value and substituted(value, {name: n.Call("convert", (builder,), t.STR)})
    return changed is not None and TABLE.find(n.Call("store", (builder, changed), t.VOID)) is not None


def box_lambda_parameters(expr: n.Expr) -> n.Expr:
    """A lambda gets its numbers as objects."""
    if not isinstance(expr, n.Lambda):
        return expr
    return substituted(
        expr, {p: n.Call("instance", (p,), p.type) for p in expr.parameters if isinstance(p.type, t.Scalar)}
    )


def freeze_captures(function: n.Function) -> None:
    """A lambda can only use variables that are assigned once."""
    if not any(isinstance(node, n.Lambda) for node in walk(function.body)):
        return
    assignments = Counter([*function.parameters, *rebound(function.body)])

    def frozen(expr: n.Expr) -> n.Expr:
        before = n.Body()
        if isinstance(expr, n.Call | n.Invoke):
            return after(before, map_operands(expr, partial(with_copies, before=before)))
        return expr

    def with_copies(expr: n.Expr, before: n.Body) -> n.Expr:
        if not isinstance(expr, n.Lambda):
            return expr
        inner = {*expr.parameters, *rebound(expr)}
        captured = dict.fromkeys(
            v for v in variables(expr) if v not in inner and not v.is_global and v is not function.this
        )
        for variable in captured:
            variable.family = None
        return substituted(
            expr, {v: kept(v, before, f"current {v.name}") for v in captured if assignments[v] > 1}
        )

    def stored(statement: n.Statement) -> n.Body:
        before = n.Body()
        map_own_expressions(statement, partial(with_copies, before=before))
        return [*before, statement]

    rewrite(function.body, frozen)
    rewrite_statements(function.body, stored)


def name_labels(function: n.Function) -> None:
    """Only a loop that is left from inside another keeps a label."""
    loops = [node for node in walk(function.body) if isinstance(node, n.Loop | n.ForEach)]
    far = {
        node.label
        for loop in loops
        for node in walk(loop.body)
        if isinstance(node, n.Jump)
        and node.label is not loop.label
        and not any(
            isinstance(inner, n.Loop | n.ForEach) and inner.label is node.label for inner in walk(loop.body)
        )
    }
    for at, label in enumerate(dict.fromkeys(loop.label for loop in loops if loop.label in far)):
        label.name = label.name or f"outer{at + 1 if at else ''}"
    for loop in loops:
        loop.label.name *= loop.label in far
