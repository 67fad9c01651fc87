"""The copies that value semantics asks for, as copies of one level at a time."""

from collections.abc import Callable
from functools import partial

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert, field
from transglot.ir.classes import all_fields, member_function
from transglot.ir.functional import as_comprehension
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import (
    walk,
)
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
        deep = [each for each in all_fields(home) if needs_deep_copy(each.type) and not each.is_shared]
        if deep and home.is_value and "copy" not in home.specials:
            copiers.append((member_function(home, "copy", Place(home.last_line, 0), "copy"), deep))
    for copier, deep in copiers:
        this = copier.parameters[0]
        made = kept(call("object.copy", this), copier.body, "made")
        copier.body += [n.Assign(n.Member(made, each), deep_copy_of(n.Member(this, each))) for each in deep]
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


def needs_deep_copy(type_: t.Type) -> bool:
    if isinstance(type_, t.ObjectOf):
        return type_.is_value and type_.of.is_value
    return isinstance(type_, t.Container) or any(map(needs_deep_copy, t.inner_types(type_)))


def deep_copy_of(source: n.Expr) -> n.Expr:
    return copy_of_levels(source, needs_deep_copy, _of_value)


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
