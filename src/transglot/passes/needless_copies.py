"""Dropping the copies that value semantics asks for, wherever nothing could tell."""

from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import all_fields
from transglot.ir.lattice import is_mutable
from transglot.ir.operations import MUTATING
from transglot.ir.places import bound_by, holder_of, root_of
from transglot.ir.traversal import (
    bodies,
    bottom_up,
    calls,
    expressions,
    map_own_expressions,
    rewrite,
    rewrite_statements,
    variables,
    walk,
    with_nested,
)
from transglot.passes.copies import deep_copy_of, needs_deep_copy
from transglot.passes.effects import Effects, free_variables
from transglot.passes.liveness import Liveness
from transglot.passes.shares import held_in, stored_by


def drop_needless_copies(function: n.Function, effects: Effects) -> None:
    if not any(each.op == "deep_copy" for each in calls(function.body)):
        return
    rewrite(function.body, _without_idle_copy)
    rewrite_statements(function.body, _Copies(function, effects).in_statement)
    rewrite(
        function.body,
        lambda e: deep_copy_of(e.args[0]) if isinstance(e, n.Call) and e.op == "deep_copy" else e,
    )


class _Copies:
    def __init__(self, function: n.Function, effects: Effects) -> None:
        nodes, functions = walk(function.body), with_nested([function])
        self._effects, self._changes = effects, effects.of(function.body)
        self._changed = {variable for variable, _ in self._changes.mutated}
        self._live = Liveness(function.body, lambda parts: effects.of(parts).read)
        # Inner functions come later, so each statement ends up with the one that it is in.
        homes = {e: each for each in functions for e in walk(each.body) if isinstance(e, n.Statement)}
        own = {each: _own_variables(each) for each in functions}
        self._own = {statement: own[home] for statement, home in homes.items()}
        self._seen = {
            each
            for each, home in homes.items()
            if isinstance(each, n.Return) and (home is not function or function in effects.called)
        }
        """A caller may change what these give back."""
        inner = [node for node in nodes if isinstance(node, n.Define | n.Lambda)]
        self._deferred = {
            e for e in walk(e for e in inner if isinstance(e, n.Lambda)) if isinstance(e, n.Statement)
        }
        made = {each.variable for each in nodes if isinstance(each, n.Declare) and _is_made(each.value)}
        self._owners = (made & self._changed).difference(*map(free_variables, inner))
        """Those that can hand their value over at their last use."""
        self._given_up = {*variables(self._seen), *_moved(nodes)}
        copied = variables(each for each in calls(function.body) if each.op == "deep_copy")
        exposed = _exposed(variables(function.body), self._changes.touched)
        self._handed_on = self._given_up | self._owners.intersection(copied) | exposed

    def in_statement(self, statement: n.Statement) -> n.Body | None:
        match statement:
            case n.Assign(n.Variable() as name, n.Call("deep_copy", (source,))) if source is name:
                # A parameter that was passed by value.
                is_needed = name in self._changed or name in self._given_up
                return None if is_needed or _is_noticed(name.type, self._effects) else []
            case _ if statement in self._deferred:
                return None
        worked_on = _worked_on(statement, self._effects)
        deferred = walk(each for each in walk(expressions(statement)) if isinstance(each, n.Lambda))

        def kept_if_needed(expr: n.Expr) -> n.Expr:
            if not isinstance(expr, n.Call) or expr.op != "deep_copy" or expr in deferred:
                return expr
            [source] = expr.args
            if (
                isinstance(statement, n.Return)
                and expr not in worked_on
                and self._ends_here(source, statement)
            ):
                return source
            if _is_noticed(expr.type, self._effects) or _repeats(statement):
                return expr
            is_idle = expr not in worked_on and self._is_settled(source) and self._only_reads(statement)
            return source if is_idle or self._is_last_use(source, statement) else expr

        map_own_expressions(statement, bottom_up(kept_if_needed))
        return None

    def _ends_here(self, source: n.Expr, statement: n.Return) -> bool:
        is_unseen = statement not in self._seen and not any(each.is_global for each in variables(source))
        return is_unseen or _is_local(source, self._own[statement], self._effects)

    def _is_last_use(self, source: n.Expr, statement: n.Statement) -> bool:
        return (
            isinstance(source, n.Variable)
            and source in self._owners
            and source not in self._live.after[statement]
            and variables(expressions(statement)).count(source) == 1
            and not bodies(statement)
        )

    def _is_settled(self, source: n.Expr) -> bool:
        root = root_of(source)
        if root and root[0].is_field and (holder := holder_of(source)):
            is_untouched = root[0] not in self._changes.touched
            return is_untouched and (not is_mutable(holder.type) or self._is_settled(holder))
        names = [root[0], *(whole for whole, _ in self._effects.origins(root[0]))] if root else []
        return bool(names) and not any(each.is_global or each in self._changed for each in names)

    def _only_reads(self, statement: n.Statement) -> bool:
        """Whether what gets the statement's value neither changes it nor lets it outlive the call."""
        if not (receiver := _receiver(statement)):
            return False
        name, depth = receiver
        return (
            not any(each is name and level >= depth for each, level in self._changes.mutated)
            and name not in self._handed_on
            and _is_local(name, self._own[statement], self._effects)
        )


def _moved(nodes: Sequence[n.Node]) -> set[n.Variable]:
    """Those that are stored elsewhere without a copy."""
    stored = (value for node in nodes if isinstance(node, n.Statement) for _, value in stored_by(node))
    return {each for value in stored for each in held_in(value) if isinstance(each, n.Variable)}


def _exposed(named: Sequence[n.Variable], touched: set[n.Variable]) -> set[n.Variable]:
    """Temporaries, and those with objects that may be changed through a pointer."""
    objects = {v: [e for e in t.nested_types(v.type) if isinstance(e, t.ObjectOf)] for v in set(named)}
    pointed = {e.of for found in objects.values() for e in found if not e.is_value}
    changed = {home for home in pointed if not touched.isdisjoint(all_fields(home))}
    return {v for v, found in objects.items() if v.is_temporary or any(e.of in changed for e in found)}


def _is_noticed(type_: t.Type, effects: Effects) -> bool:
    """Whether a copy constructor prints, or counts its calls."""
    copiers = (each.of.special("copy") for each in t.nested_types(type_) if isinstance(each, t.ObjectOf))
    changes = (effects.of(each.body) for each in copiers if each)
    return any(each.acts or any(v.is_global and not v.is_field for v in each.rebound) for each in changes)


def _worked_on(statement: n.Statement, effects: Effects) -> list[n.Node]:
    """What may be changed as soon as it is made, as in `Point(*this) += other`."""
    nodes = walk(expressions(statement))
    changed = [each.args[0] for each in nodes if isinstance(each, n.Call) and each.op in MUTATING]
    callers = (each for each in nodes if isinstance(each, n.Invoke) and not each.function.is_constructor)
    return walk([*changed, *(arg for each in callers if effects.of(each).touched for arg in each.args)])


def _without_idle_copy(expr: n.Expr) -> n.Expr:
    is_idle = isinstance(expr, n.Call) and expr.op == "deep_copy" and not needs_deep_copy(expr.type)
    return expr.args[0] if isinstance(expr, n.Call) and is_idle else expr


def _is_made(value: n.Expr | None) -> bool:
    return value is None or root_of(value) is None


def _own_variables(function: n.Function) -> set[n.Variable]:
    """Those whose values no caller has. A parameter is one once it has been copied."""
    inside = (node for node in walk(function.body) if not isinstance(node, n.Define | n.Lambda))
    assigned = [each.target for each in function.body if isinstance(each, n.Assign)]
    return {v for node in inside for v in bound_by(node)} | {p for p in function.parameters if p in assigned}


def _is_local(source: n.Expr, own: set[n.Variable], effects: Effects) -> bool:
    """Whether it ends with the function's call, as does all that it may be another name for."""
    if not (root := root_of(source)):
        return False
    names, waiting = set(), [root[0]]
    while waiting:
        names.add(name := waiting.pop())
        waiting += {whole for whole, _ in effects.origins(name)} - names
    return names <= own and not any(each.is_global for each in names)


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
