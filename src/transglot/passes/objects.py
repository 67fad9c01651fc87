"""Objects, from the terms in which readers leave them to those that all writers start from."""

import re
from collections.abc import Iterator, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, call
from transglot.ir.classes import delegation, families
from transglot.ir.constants import FALSE, TRUE, zero_of
from transglot.ir.functional import made_anew
from transglot.ir.lattice import bind_type_parameters, map_type, required
from transglot.ir.operations import MUTATING
from transglot.ir.places import assigned_by, holder_of, is_pure, root_of
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import bottom_up, calls, code_of, retype, rewrite, rewrite_statements, walk
from transglot.passes import for_each_function

ORDERING = re.compile(r"[lg][te]|compare|min|max|heap\.\w+|list\.(sort|sorted|sort_descending|min|max)")


def class_of(type_: t.Type) -> n.Class | None:
    type_ = required(type_)
    return type_.of if isinstance(type_, t.ObjectOf) else None


def classes_in(type_: t.Type) -> Iterator[n.Class]:
    return (level.of for level in t.nested_types(type_) if isinstance(level, t.ObjectOf | t.EnumOf))


def changed_fields(module: n.Module) -> set[n.Variable]:
    """Those that are assigned, or changed in place, other than while their own object is made."""
    changed = set()
    for function in module.accepted():
        for node in walk(function.body):
            is_change = isinstance(node, n.Call) and node.op in MUTATING
            for place in node.args[:1] if isinstance(node, n.Call) and is_change else assigned_by(node):
                is_made = function.is_constructor and holder_of(place) is function.this
                if (root := root_of(place)) and root[0].is_field and not is_made:
                    changed.add(root[0])
    return changed


def _makes_objects(item: n.Expr) -> bool:
    return not is_pure(item) or any(each.op == "object.copy" for each in calls(item))


def settle_objects(module: n.Module) -> None:
    """Any reference may now be null, and none is a value."""
    if not module.classes:
        return
    family = families(module.classes)
    nodes = [node for function in module.accepted() for node in walk(function.body)]
    tested = [each.args[0] for each in nodes if isinstance(each, n.Call) and each.op == "is_null"]
    given = [each.value for each in nodes if isinstance(each, n.Return) and each.value]
    nullable = {id(family[home]) for each in tested if (home := class_of(each.type))}
    nullable |= {id(family[home]) for each in given if _may_lack(each) and (home := class_of(each.type))}

    ordered = set(_ordered_parameters(nodes))

    def plain(level: t.Type) -> t.Type:
        level = level.item if isinstance(level, t.OptionalOf) and class_of(level) else level
        if isinstance(level, t.TypeParameter) and level.name in ordered:
            return t.TypeParameter(level.name, is_ordered=True)
        return t.ObjectOf(level.of, level.arguments) if isinstance(level, t.ObjectOf) else level

    def settled(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Call):
            return expr
        home = class_of(expr.args[0].type if expr.type == t.BOOL and expr.args else expr.type)
        if expr.op == "list.filled" and _makes_objects(expr.args[1]):
            return made_anew(expr.args[1], expr.args[0])
        match expr:
            case _ if home is None:
                return expr
            case n.Call("object.view" | "convert" | "unwrap", (inner,)) if class_of(inner.type):
                is_made = isinstance(inner, n.Invoke) and inner.type != expr.type and t.inner_types(expr.type)
                return n.Call("instance", (inner,), expr.type) if is_made else inner
            case n.Call("instance", (inner,)) if inner.type == expr.type and not home.type_parameters:
                return inner
            case n.Call("eq" | "ne" as op, args) if not any("eq" in each.specials for each in family[home]):
                same = n.Call("same", args, t.BOOL)
                return same if op == "eq" else call("not", same)
            case n.Call("map.get", args) if id(family[home]) not in nullable:
                return n.Call("map.at", args, expr.type)
            case n.Call("choose", (n.Call("is_empty"), n.Literal(None), item)) if (
                id(family[home]) not in nullable
            ):
                return item
        return expr

    retype(module, plain)
    for home in module.classes:
        home.is_value = False
        home.type_parameters = tuple(
            t.TypeParameter(e.name, e.is_ordered or e.name in ordered) for e in home.type_parameters
        )
    for function in module.functions:
        if function.this:
            function.this.type = map_type(function.this.type, plain)
        rewrite(function.body, settled)
        function.defaults = list(map(bottom_up(settled), function.defaults))
    for_each_function(module, _trust_equality)


def _ordered_parameters(nodes: Sequence[n.Node]) -> Iterator[str]:
    """The type parameters whose values are compared."""
    for node in nodes:
        if isinstance(node, n.Call) and node.args:
            is_sorted = getattr(node.args[0].type, "order", None) is t.Order.SORTED
            if is_sorted or ORDERING.fullmatch(node.op):
                first = next(iter(t.inner_types(node.args[0].type)), node.args[0].type)
                yield from (each.name for each in t.nested_types(first) if isinstance(each, t.TypeParameter))


def generic_printers(module: n.Module) -> list[n.Function]:
    """The source's functions that make text of a value of a type parameter."""
    own = (each for each in module.accepted() if each.place.column or each.is_implicit)
    return [f for f in own if any(each.op == "any.text" for each in calls(f.body))]


def uncertain_text(module: n.Module) -> list[t.Type]:
    """The floats, truth values and containers that those are given. Each language prints these its way."""
    printing, given = generic_printers(module), list[t.Type]()
    for node in walk(s for function in module.accepted() for s in function.body) if printing else ():
        if isinstance(node, n.Invoke) and node.function in printing:
            found: dict[t.Type, t.Type] = {}
            for parameter, arg in zip(node.function.parameters, node.args, strict=False):
                bind_type_parameters(parameter.type, arg.type, found)
            given += map(required, found.values())
    return [each for each in given if isinstance(each, t.Bool | t.Float | t.Container | t.TupleOf)]


def refuse_uncertain_text(module: n.Module) -> None:
    for function in generic_printers(module) if uncertain_text(module) else ():
        function.refusal = Refusal(
            "a float, truth value or container of a generic type as text", function.place
        )


def _may_lack(value: n.Expr) -> bool:
    return any(
        each.op == "map.get" or any(a == n.Literal(None, a.type) for a in each.args) for each in calls(value)
    )


def _trust_equality(method: n.Function) -> None:
    """Each writer adds its own language's test of what `eq` is given."""
    if method.special != "eq" or not method.home:
        return
    other, is_final = method.parameters[1], not method.overrides and not method.overriders

    def trusting(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("is_null", (tested,)) if tested is other:
                return FALSE
            case n.Call("same_class", args) if is_final and set(map(id, args)) == set(
                map(id, method.parameters)
            ):
                return TRUE
            case n.Call("not" | "and" | "or"):
                return NEUTRAL.simplified(expr)
        return expr

    def decided(statement: n.Statement) -> n.Body | None:
        match statement:
            case n.If(n.Literal(holds), body, otherwise):
                return body if holds else otherwise
            case n.If(n.Call("same", args), [n.Return(n.Literal(True))], []) if other in args:
                return []  # only a short cut
        return None

    rewrite(method.body, trusting)
    rewrite_statements(method.body, decided)
    match code_of(method.body):
        case [n.Declare(alias, value) as first, *_] if value is other:
            method.body.remove(first)
            method.parameters[1] = alias
            rewrite(method.body, lambda expr: alias if expr is other else expr)


def initialise_fields(module: n.Module) -> None:
    """For a target in which a field does not exist until it is assigned."""
    for function in module.accepted():
        home, this = function.home, function.this
        if not function.is_constructor or not home or not this:
            continue
        first = delegation(function)
        if first and isinstance(other := first.args[1], n.Invoke) and other.function.home is home:
            continue
        is_seen_early = _calls_down(first)
        missing = [each for each in home.fields if is_seen_early or each not in _assigned_first(function)]
        at = 1 + next((at for at, each in enumerate(function.body) if getattr(each, "value", 0) is first), -1)
        at = 0 if is_seen_early else at
        function.body[at:at] = [n.Assign(n.Member(this, each), zero_of(each.type)) for each in missing]


def _calls_down(first: n.Call | None) -> bool:
    """Whether the base's constructor may run a method of the class that is being made."""
    base = first and first.args[1]
    nodes = walk(base.function.body) if isinstance(base, n.Invoke) else []
    is_direct = any(isinstance(node, n.Invoke) and node.function.is_method for node in nodes)
    return is_direct or (isinstance(base, n.Invoke) and _calls_down(delegation(base.function)))


def _assigned_first(constructor: n.Function) -> set[n.Variable]:
    """The fields that a constructor assigns before anything could read them."""
    assigned: set[n.Variable] = set()
    seen: set[n.Variable] = set()
    for statement in code_of(constructor.body):
        match statement:
            case n.Assign(n.Member(whole, field), value) if whole is constructor.this:
                nodes, own = walk(value), [field]
            case n.Evaluate(n.Call("construct" | "construct.error")):
                continue
            case _:
                nodes, own = walk(statement), []
        members = [node for node in nodes if isinstance(node, n.Member) and node.whole is constructor.this]
        seen.update(each.field for each in members)
        is_passed_on = sum(node is constructor.this for node in nodes) > len(members)
        if is_passed_on or any(isinstance(node, n.Return) for node in nodes):
            break
        assigned.update(each for each in own if each not in seen)
    return assigned


def open_what_is_shared(module: n.Module) -> None:
    """A member stays private only if nothing outside its class uses it."""
    for function in module.accepted() if module.classes else ():
        for node in walk([*function.body, *function.defaults]):
            used = node.function if isinstance(node, n.Invoke) else node
            if isinstance(used, n.Function | n.Variable) and used.home is not function.home:
                used.is_private = False
        function.is_private &= not (function.overrides or function.overriders)
    for holder in (each for each in module.functions if each.role is n.Role.GLOBALS):
        holder.is_private &= all(
            each.variable.is_private for each in holder.body if isinstance(each, n.Declare)
        )
