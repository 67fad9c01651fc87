"""Where a statement gives a second name to a container, which a target without references would copy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.functional import applied
from transglot.ir.lattice import is_mutable, required
from transglot.ir.operations import ITEM_ACCESS, MUTATING, PICKING, SHALLOW, operation
from transglot.ir.places import assigned_by, is_place, root_of, temporary
from transglot.ir.traversal import calls, expressions, walk
from transglot.passes.effects import Part, lent_by

THROUGH_A_COPY = "a change to a container through a copy of it"
_HOLDING = {"list.of": 1, "map.of": 1, "tuple.of": 0, "choose": 0, "convert": 0, "min": 0, "max": 0}
"""How many levels down each puts its operands."""
Returned = dict[n.Function, list[Part]]


class Share(NamedTuple):
    receiver: Part
    source: Part
    is_direct: bool
    """The code names the very container, not one that holds it or a function that gives it."""


def shares(statement: n.Statement, lambdas: Sequence[n.Lambda] = ()) -> Iterator[Share]:
    """The `lambdas` are those that a call of a function value may run."""
    for receiver, value in stored_by(statement):
        results = [value]
        if isinstance(value, n.Call) and value.op == "apply":
            results = [applied(each, value.args[1:]) for each in lambdas if each.type == value.args[0].type]
        for result in results:
            yield from _held(receiver, result) if receiver else ()


def sources_of(place: n.Expr, lambdas: Sequence[n.Lambda]) -> list[n.Variable]:
    """Where a container may lie that the code reaches through a call."""
    while isinstance(place, n.Call) and place.op in ITEM_ACCESS:
        place = place.args[0]
    return [each.source[0] for each in shares(n.Declare(temporary("whole", place.type), place), lambdas)]


def stored_by(statement: n.Statement) -> list[tuple[Part | None, n.Expr]]:
    """Each value with where it goes."""
    match statement:
        case n.Declare(target, value) | n.Assign(target, value) if value:
            return [(root_of(target), value)]
        case n.Evaluate(n.Call(op, (whole, *values))) if op in MUTATING and (root := root_of(whole)):
            items = [v for at, v in enumerate(values, 1) if operation(op).parameter(at).name in ("T", "V")]
            return [((root[0], root[1] + 1), item) for item in items if op != "replace_all"]
    return []


def _held(receiver: Part, value: n.Expr) -> Iterator[Share]:
    name, depth = receiver
    match value:
        case _ if not is_shared_type(value.type):
            return
        case _ if is_place(value) and (source := root_of(value)):
            yield Share(receiver, source, True)
        case n.Call(op, args) if op in _HOLDING:
            yield from (each for arg in args for each in _held((name, depth + _HOLDING[op]), arg))
        case n.Call(op, (n.Call("list.of", given) | n.Call("nonempty", (n.Call("list.of", given),)), *_)) if (
            op in PICKING
        ):
            yield from (each for item in given for each in _held(receiver, item))
        case n.Call(op, args) if op in PICKING or (op in SHALLOW and _has_rows(value.type)):
            for whole, level in filter(None, (root_of(arg) for arg in args if _has_rows(arg.type))):
                yield Share((name, depth + (op in SHALLOW)), (whole, level + 1), False)
        case n.Call("instance", (n.Invoke() as made,)) | (n.Invoke() as made):
            yield from (Share(receiver, source, False) for source in _given_by(made, {}))


def is_shared_type(type_: t.Type) -> bool:
    return is_mutable(type_) and not isinstance(type_, t.ObjectOf)


def _has_rows(type_: t.Type) -> bool:
    return any(map(is_shared_type, t.inner_types(type_)))


def _given_by(invoke: n.Invoke, known: Returned) -> Iterator[Part]:
    """The fields, globals and arguments that it may return, or parts of them."""
    for function in (invoke.function, *invoke.function.overriders):
        if function not in known:
            known[function] = []  # Its calls of itself add nothing.
            known[function] = list(dict.fromkeys(_returned_by(function, known)))
        given = dict(zip(function.parameters, invoke.args, strict=False))
        for whole, level in known[function]:
            if whole.is_global:
                yield whole, level
            elif whole in given and (root := root_of(given[whole])):
                yield root[0], root[1] + level


def _returned_by(function: n.Function, known: Returned) -> Iterator[Part]:
    """With the places that a returned variable was taken from, or put into."""
    nodes = walk(function.body)
    results = (each.value for each in nodes if isinstance(each, n.Return) and each.value)
    for inner in (each for value in results for each in held_in(value)):
        if not is_shared_type(inner.type) and not isinstance(required(inner.type), t.TypeParameter):
            continue
        if isinstance(inner, n.Invoke):
            yield from _given_by(inner, known)
        elif is_place(inner) and (root := root_of(inner)):
            yield root
            if not root[0].is_global and root[0] not in function.parameters:
                yield from _other_names(root[0], nodes)


def held_in(value: n.Expr) -> Iterator[n.Expr]:
    """The values that it is, or is put together from."""
    if isinstance(value, n.Call) and (value.op in _HOLDING or value.op in ("instance", "unwrap")):
        yield from (each for arg in value.args for each in held_in(arg))
    else:
        yield value


def _other_names(local: n.Variable, nodes: Sequence[n.Node]) -> Iterator[Part]:
    """None, if the function then puts something else where it took it from."""
    replaced = [root_of(each.target) for each in nodes if isinstance(each, n.Assign)]
    for statement in (each for each in nodes if isinstance(each, n.Statement)):
        for receiver, value in ((place, e) for place, whole in stored_by(statement) for e in held_in(whole)):
            source = root_of(value) if is_place(value) else None
            if receiver == (local, 0) and source and source not in replaced:
                yield source
            elif receiver and source == (local, 0):
                yield receiver


def changes_a_copy(statement: n.Statement) -> bool:
    """As `table.get(key, []).append(item)` would."""
    changed = [each.args[0] for each in calls(expressions(statement)) if each.op in MUTATING]
    changed += [e.args[0] for e in assigned_by(statement) if isinstance(e, n.Call) and e.op in ITEM_ACCESS]
    return any(map(is_copy, changed))


def _is_held(value: n.Expr) -> bool:
    """Whether it is, or holds, a container that has another name."""
    return any(not each.source[0].is_temporary for each in _held((temporary("whole", value.type), 0), value))


def is_copy(value: n.Expr) -> bool:
    match value:
        case n.Call(op, (whole, *_)) if op in PICKING or op == "map.get_or":
            return is_place(whole) or _is_held(value)
        case n.Call("map.ensure", (_, _, default)):
            return _is_held(default)
        case n.Call(op, (whole, *_)) if op in ITEM_ACCESS or op == "unwrap":
            return is_copy(whole)
        case n.Call("apply"):
            return is_shared_type(value.type)
        case n.Call("instance", (n.Invoke() as made,)) | (n.Invoke() as made) if is_shared_type(value.type):
            return not lent_by(made.function) and any(_given_by(made, {}))
    return False
