"""Dropping the copies that value semantics asks for, wherever nothing could tell."""

from collections.abc import Callable
from functools import partial

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert, field
from transglot.ir.classes import all_fields, member_function
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import is_mutable
from transglot.ir.operations import MUTATING
from transglot.ir.places import after, bound_by, holder_of, kept, pinned, root_of, temporary
from transglot.ir.refusal import Place, Refusal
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
from transglot.passes.effects import Effects, free_variables
from transglot.passes.liveness import Liveness
from transglot.passes.objects import changed_fields


def changeability(module: n.Module) -> Callable[[t.Type], bool]:
    """Tells whether a value of a type could show that it was shared instead of copied."""
    changed = changed_fields(module)

    def can_change(type_: t.Type, seen: tuple[n.Class, ...] = ()) -> bool:
        if isinstance(type_, t.ObjectOf):
            fields = all_fields(type_.of) if type_.is_value and type_.of not in seen else []
            is_custom = bool(fields) and "copy" in type_.of.specials
            return is_custom or any(
                each in changed or can_change(each.type, (*seen, type_.of)) for each in fields
            )
        return isinstance(type_, t.Container) or any(can_change(each, seen) for each in t.inner_types(type_))

    return can_change


def prepare_copies(module: n.Module) -> None:
    """An object that never changes is never copied. One that holds what can gets a method that copies it."""
    if not any(each.is_value for each in module.classes):
        return
    can_change = changeability(module)
    for home in module.classes:
        home.is_value = home.constants is None and can_change(t.ObjectOf(home, is_value=True))
    copiers = []
    for home in module.classes:
        deep = [each for each in all_fields(home) if _needs_copy(each.type) and not each.is_shared]
        if deep and home.is_value and "copy" not in home.specials:
            copiers.append((member_function(home, "copy", Place(home.last_line, 0), "copy"), deep))
    for copier, deep in copiers:
        this = copier.parameters[0]
        made = kept(call("object.copy", this), copier.body, "made")
        copier.body += [n.Assign(n.Member(made, each), _deep(n.Member(this, each))) for each in deep]
        copier.body.append(n.Return(made))
        copier.result, copier.is_implicit = this.type, True
        module.functions.append(copier)


def drop_idle_copiers(module: n.Module) -> None:
    idle = {each for each in module.functions if each.special == "copy" and each.is_implicit}
    waiting = [each for each in module.functions if each not in idle]
    while waiting and idle:
        callees = {node.function for node in walk(waiting.pop().body) if isinstance(node, n.Invoke)}
        waiting += callees & idle
        idle -= callees
    module.functions = [each for each in module.functions if each not in idle]


def drop_needless_copies(function: n.Function, effects: Effects) -> None:
    if not any(each.op == "deep_copy" for each in calls(function.body)):
        return
    rewrite(function.body, _without_idle_copy)
    nodes = walk(function.body)
    changes = effects.of(function.body)
    mutated, touched = changes.mutated, changes.touched
    changed = {variable for variable, _ in mutated}
    inner = [node for node in nodes if isinstance(node, n.Define | n.Lambda)]
    captured = {variable for each in inner for variable in free_variables(each)}
    # Inner functions come later, so each `return` ends with the one that it leaves.
    homes = {node: f for f in with_nested([function]) for node in walk(f.body) if isinstance(node, n.Return)}
    seen = {node for node, home in homes.items() if home is not function or function in effects.called}
    # A caller may change what it is given back.
    returned = set(variables(seen))
    owners = {
        node.variable
        for node in nodes
        if isinstance(node, n.Declare) and node.variable in changed and _is_made(node.value)
    }
    copied = set(variables(each for each in calls(function.body) if each.op == "deep_copy"))
    handed_on = (
        returned | (owners & copied) | {each for each in variables(function.body) if each.is_temporary}
    )
    own = {each: _own_variables(each) for each in with_nested([function])}
    live = Liveness(function.body, lambda parts: effects.of(parts).read)

    def is_settled(source: n.Expr) -> bool:
        root = root_of(source)
        if root and root[0].is_field and (holder := holder_of(source)):
            return root[0] not in touched and (not is_mutable(holder.type) or is_settled(holder))
        names = [root[0], *(whole for whole, _ in effects.origins(root[0]))] if root else []
        return bool(names) and not any(each.is_global or each in changed for each in names)

    def in_statement(statement: n.Statement) -> n.Body | None:
        receiver = _receiver(statement)
        worked_on = _worked_on(statement, effects)
        deferred = walk(e for e in walk(expressions(statement)) if isinstance(e, n.Lambda)) if inner else []

        def kept_if_needed(expr: n.Expr) -> n.Expr:
            match expr:
                case n.Call("deep_copy", (source,)):
                    if expr in deferred:
                        return expr
                    is_last_use = (
                        isinstance(source, n.Variable)
                        and source not in captured
                        and source in owners
                        and source not in live.after[statement]
                    )
                    is_named_once = sum(each is source for each in variables(expressions(statement))) == 1
                    if (
                        is_last_use
                        and is_named_once
                        and not (_repeats(statement) or bodies(statement))
                        and not _is_noticed(expr.type, effects)
                    ):
                        return source
                    if expr in worked_on or (
                        _is_noticed(expr.type, effects) and not isinstance(statement, n.Return)
                    ):
                        return expr
                    if isinstance(statement, n.Return):
                        is_lasting = any(each.is_global for each in variables(source))
                        is_unseen = statement not in seen and not is_lasting
                        return (
                            source if is_unseen or _is_local(source, own[homes[statement]], effects) else expr
                        )
                    if receiver and is_settled(source) and not _repeats(statement):
                        name, depth = receiver
                        is_read_only = not any(v is name and level >= depth for v, level in mutated)
                        is_handed_on = name in handed_on or not _is_local(name, own[function], effects)
                        if is_read_only and not is_handed_on:
                            return source
            return expr

        match statement:
            case n.Assign(n.Variable() as name, n.Call("deep_copy", (source,))) if source is name:
                # A parameter that was passed by value.
                return None if name in changed or name in returned or _is_noticed(name.type, effects) else []
        map_own_expressions(statement, bottom_up(kept_if_needed))
        return None

    rewrite_statements(function.body, in_statement)
    rewrite(
        function.body,
        lambda expr: _deep(expr.args[0]) if isinstance(expr, n.Call) and expr.op == "deep_copy" else expr,
    )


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
    is_idle = isinstance(expr, n.Call) and expr.op == "deep_copy" and not _needs_copy(expr.type)
    return expr.args[0] if isinstance(expr, n.Call) and is_idle else expr


def _needs_copy(type_: t.Type) -> bool:
    if isinstance(type_, t.ObjectOf):
        return type_.is_value and type_.of.is_value
    return isinstance(type_, t.Container) or any(map(_needs_copy, t.inner_types(type_)))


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


def _deep(source: n.Expr) -> n.Expr:
    return copy_of_levels(source, _needs_copy, _of_value)


def _of_value(source: n.Expr, home: n.Class) -> n.Expr:
    if copier := home.special("copy"):
        made = n.Invoke(copier, (source,))
        return n.Call("instance", (made,), source.type) if home.type_parameters else made
    return call("object.copy", source)


def copy_of_levels(
    source: n.Expr, needs_copy: Callable[[t.Type], bool], of_object: Callable[[n.Expr, n.Class], n.Expr]
) -> n.Expr:
    """A copy of every level, from copies of one."""
    before, deep = n.Body(), partial(copy_of_levels, needs_copy=needs_copy, of_object=of_object)
    match source.type:
        case _ if not needs_copy(source.type):
            return source
        case t.ObjectOf(home):
            return of_object(source, home)
        case t.ListOf(item) if needs_copy(item):
            items = as_comprehension(source, "row")
            return n.Comprehension(deep(items.element), items.clauses)
        case t.MapOf(key_type, value_type) if needs_copy(value_type):
            key, value = temporary("key", key_type), temporary("value", value_type)
            clause = n.Clause(call("tuple.of", key, value), call("map.items", source))
            return call(
                "map.from",
                n.Comprehension(call("tuple.of", key, deep(value)), (clause,)),
                result=source.type,
            )
        case t.ListOf() | t.SetOf() | t.MapOf():
            return call("copy", source)
        case t.TupleOf(items):
            whole = pinned(source, before)
            return after(before, call("tuple.of", *(deep(field(whole, at)) for at in range(len(items)))))
        case t.OptionalOf(item):
            whole = pinned(source, before)
            held = convert(deep(n.Call("unwrap", (whole,), item)), source.type)
            return after(before, call("choose", call("is_null", whole), n.Literal(None, source.type), held))
    raise Refusal(f"a copy of {source.type}")
