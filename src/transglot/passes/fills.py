"""Filling lists: when they are made if that comes right before, and level by level otherwise."""

import itertools

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert
from transglot.ir.places import is_pure, pinned, temporary
from transglot.ir.traversal import all_bodies, calls, code_of, rewrite_statements, variables

_FILLS = ("list.fill", "list.fill_deep")


def fill_when_made(function: n.Function) -> None:
    if not any(each.op in _FILLS for each in calls(function.body)):
        return
    for body in all_bodies(function.body):
        code = code_of(body)
        for first, second in itertools.pairwise(code):
            match first, second:
                case n.Declare(name, n.Call("list.filled") as made), n.Evaluate(
                    n.Call(op, (whole, value))
                ) if (
                    op in _FILLS
                    and whole is name
                    and isinstance(value.type, t.Scalar)
                    and is_pure(value)
                    and name not in variables(value)
                ):
                    body[body.index(second)] = n.Declare(name, _refilled(made, value), place=first.place)
                    body.remove(first)
    rewrite_statements(function.body, _by_level)


def _refilled(made: n.Expr, value: n.Expr) -> n.Expr:
    if isinstance(made, n.Call) and made.op == "list.filled":
        return n.Call(made.op, (made.args[0], _refilled(made.args[1], value)), made.type)
    return convert(value, made.type)


def _by_level(statement: n.Statement) -> n.Body | None:
    match statement:
        case n.Evaluate(n.Call("list.fill_deep", (whole, value))):
            before: n.Body = []
            value = pinned(value, before)
            return [*before, fill_deep(whole, value)]
    return None


def fill_deep(whole: n.Expr, value: n.Expr) -> n.Statement:
    item = t.inner_types(whole.type)[0]
    if not isinstance(item, t.ListOf):
        return n.Evaluate(call("list.fill", whole, value))
    row = temporary("row", item)
    return n.ForEach(row, whole, [fill_deep(row, value)])
