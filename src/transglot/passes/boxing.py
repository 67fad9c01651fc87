"""Values of any type, for a target that holds them in a box which can be empty."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import compared_as, families
from transglot.ir.constants import zero_of
from transglot.ir.lattice import required
from transglot.ir.operations import MUTATING, NAMES, operation
from transglot.ir.places import is_place, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls, operands, retype, rewrite, walk
from transglot.passes import for_each_function
from transglot.passes.effects import Effects, lent_by
from transglot.passes.protocols import all_types

_MAYBE = t.OptionalOf(t.ANY)
_CROSSING = ("any.view", "any.cast", "is_instance")


def box_values(module: n.Module) -> set[n.Class]:
    """Return the classes whose objects may get into a box."""
    if not module.holds_anything:
        return set()
    effects = Effects(module)
    for_each_function(module, lambda f: _refuse_changed_views(f, effects), lambda f: rewrite(f.body, _boxed))
    retype(module, lambda level: t.ANY if level == _MAYBE else level)
    crossing = [
        required(each.type)
        for function in module.accepted()
        for call in calls(function.body)
        if call.op in _CROSSING and t.ANY in (call.type, call.args[0].type)
        for each in (call, *call.args)
    ]
    if any(isinstance(each, t.TypeParameter) for each in crossing):
        crossing += all_types(module)
    family = families(module.classes)
    homes = (each.of for each in crossing if isinstance(each, t.ObjectOf) and not each.of.is_exception)
    return {each for home in homes for each in family[home]}


def _is_view(expr: n.Node) -> bool:
    """Of a container as one with other items."""
    return (
        isinstance(expr, n.Call)
        and expr.op == "any.view"
        and all(isinstance(each.type, t.Container) for each in (expr, *expr.args))
    )


def _is_held_elsewhere(container: n.Expr) -> bool:
    return is_place(container) or (isinstance(container, n.Invoke) and bool(lent_by(container.function)))


def _refuse_changed_views(function: n.Function, effects: Effects) -> None:
    """A view becomes a copy."""
    changed = {variable for variable, _ in effects.of(function.body).mutated}
    for node in walk(function.body):
        match node:
            case n.Invoke(callee, args):
                used = [args[at] for at in effects.changed_arguments(callee) if at < len(args)]
            case n.Call(op, args) if op in MUTATING:
                used = list(args[:1])
            case n.Assign(n.Call(_, (whole, *_))):
                used = [whole]
            case n.Declare(target, value) | n.Assign(target, value) if value:
                used = [value] * (not isinstance(target, n.Variable) or target in changed)
            case _:
                continue
        if any(_is_view(each) and _is_held_elsewhere(operands(each)[0]) for each in used):
            raise Refusal("a change to a container through a raw type")


def _boxed(expr: n.Expr) -> n.Expr:
    match expr:
        case n.Call("any.view", (whole,), type_) if _is_view(expr):
            return _converted(whole, type_)
        case n.Call("any.view", (value,), t.ANY) if isinstance(value.type, t.ObjectOf):
            return _converted(value, t.ANY)
        case n.Call("convert" | "unwrap", (inner,)) if required(inner.type) == required(expr.type) == t.ANY:
            return inner
        case n.Call("map.get", args) if expr.type == _MAYBE:
            return n.Call("map.get_or", (*args, zero_of(t.ANY)), t.ANY)
        case n.Call(op) if expr.type == _MAYBE and (
            op == "instance" or (op in NAMES and operation(op).result.name == "opt")
        ):
            return n.Call("any.view", (expr,), t.ANY)
    return expr


def _converted(value: n.Expr, wanted: t.Type) -> n.Expr:
    match value.type, wanted:
        case given, _ if given == wanted:
            return value
        case t.ObjectOf() as given, t.ANY if (base := compared_as(given)) != given:
            return n.Call("any.view", (n.Call("convert", (value,), base),), wanted)
        case _, t.ANY:
            return n.Call("any.view", (value,), wanted)
        case t.ANY, _:
            return n.Call("any.cast", (value,), wanted)
        case t.ListOf(item), t.ListOf(other):
            each = temporary("item", item)
            return n.Comprehension(_converted(each, other), (n.Clause(each, value),))
        case t.SetOf(item), t.SetOf(other):
            items = n.Call("list.from", (value,), t.ListOf(item))
            return n.Call("set.from", (_converted(items, t.ListOf(other)),), wanted)
        case t.MapOf(), t.MapOf():
            parts = tuple(map(temporary, ("key", "value"), inner := t.inner_types(value.type)))
            others = t.inner_types(wanted)
            entries = n.Call("map.items", (value,), t.ListOf(t.TupleOf(inner)))
            entry = n.Call("tuple.of", tuple(map(_converted, parts, others)), t.TupleOf(others))
            clause = n.Clause(n.Call("tuple.of", parts, t.TupleOf(inner)), entries)
            return n.Call("map.from", (n.Comprehension(entry, (clause,)),), wanted)
    raise Refusal(f"{value.type} as {wanted}")
