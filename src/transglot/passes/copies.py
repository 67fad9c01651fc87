"""Dropping the copies that value semantics asks for, wherever nothing could tell."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, field
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import is_mutable
from transglot.ir.places import after, pinned, root_of, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import (
    bottom_up,
    calls,
    expressions,
    map_own_expressions,
    rewrite,
    rewrite_statements,
    variables,
    walk,
)
from transglot.passes.effects import Effects
from transglot.passes.liveness import Liveness


def drop_needless_copies(function: n.Function, effects: Effects) -> None:
    if not any(each.op == "deep_copy" for each in calls(function.body)):
        return
    nodes = walk(function.body)
    mutated = effects.of(function.body).mutated
    changed = {variable for variable, _ in mutated}
    is_called = function in effects.called
    # A caller may change what it is given back.
    returned = {v for node in nodes if isinstance(node, n.Return) and is_called for v in variables(node)}
    owners = {
        node.variable
        for node in nodes
        if isinstance(node, n.Declare) and node.variable in changed and _is_made(node.value)
    }
    live = Liveness(function.body, lambda parts: effects.of(parts).read)

    def is_settled(source: n.Expr) -> bool:
        root = root_of(source)
        return root is not None and not root[0].is_global and root[0] not in changed

    def in_statement(statement: n.Statement) -> n.Body | None:
        receiver = _receiver(statement)

        def kept_if_needed(expr: n.Expr) -> n.Expr:
            match expr:
                case n.Call("deep_copy", (source,)):
                    is_last_use = (
                        isinstance(source, n.Variable)
                        and source in owners
                        and source not in live.after[statement]
                    )
                    is_named_once = sum(each is source for each in variables(expressions(statement))) == 1
                    if is_last_use and is_named_once and not _repeats(statement):
                        return source
                    if isinstance(statement, n.Return):
                        return source if not is_called or _is_local(source, function) else expr
                    if receiver and is_settled(source) and not _repeats(statement):
                        name, depth = receiver
                        is_read_only = not any(v is name and level >= depth for v, level in mutated)
                        if is_read_only and name not in returned and not name.is_global:
                            return source
            return expr

        match statement:
            case n.Assign(n.Variable() as name, n.Call("deep_copy", (source,))) if source is name:
                # A parameter that was passed by value.
                return None if name in changed or name in returned else []
        map_own_expressions(statement, bottom_up(kept_if_needed))
        return None

    rewrite_statements(function.body, in_statement)
    rewrite(
        function.body,
        lambda expr: _deep(expr.args[0]) if isinstance(expr, n.Call) and expr.op == "deep_copy" else expr,
    )


def _is_made(value: n.Expr | None) -> bool:
    return value is None or root_of(value) is None


def _is_local(source: n.Expr, function: n.Function) -> bool:
    root = root_of(source)
    return (
        root is not None
        and not root[0].is_global
        and (root[0] not in function.parameters or (root[1] == 0 and _is_copied(root[0], function)))
    )


def _is_copied(parameter: n.Variable, function: n.Function) -> bool:
    return any(isinstance(each, n.Assign) and each.target is parameter for each in function.body)


def _repeats(statement: n.Statement) -> bool:
    return any(
        each.op in ("list.filled", "list.fill", "list.resize") for each in calls(expressions(statement))
    )


def _receiver(statement: n.Statement) -> tuple[n.Variable, int] | None:
    """Where a statement puts its value."""
    match statement:
        case n.Declare(target) | n.Assign(target):
            return root_of(target)
        case n.Evaluate(n.Call(_, (whole, *_))) if root := root_of(whole):
            return root[0], root[1] + 1
    return None


def _deep(source: n.Expr) -> n.Expr:
    """A copy of every level, from copies of one."""
    before: n.Body = []
    match source.type:
        case _ if not is_mutable(source.type):
            return source
        case t.ListOf(item) if is_mutable(item):
            items = as_comprehension(source, "row")
            return n.Comprehension(_deep(items.element), items.clauses)
        case t.MapOf(key_type, value_type) if is_mutable(value_type):
            key, value = temporary("key", key_type), temporary("value", value_type)
            clause = n.Clause(call("tuple.of", key, value), call("map.items", source))
            return call(
                "map.from",
                n.Comprehension(call("tuple.of", key, _deep(value)), (clause,)),
                result=source.type,
            )
        case t.ListOf() | t.SetOf() | t.MapOf():
            return call("copy", source)
        case t.TupleOf(items):
            whole = pinned(source, before)
            return after(before, call("tuple.of", *(_deep(field(whole, at)) for at in range(len(items)))))
    raise Refusal(f"a copy of {source.type}")
