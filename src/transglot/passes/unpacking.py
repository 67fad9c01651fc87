"""Assignments to several places at once, as one assignment after another."""

from collections.abc import Callable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert, field
from transglot.ir.constants import integer, text
from transglot.ir.places import is_cheap, is_pure, kept, pinned, root_of
from transglot.ir.traversal import rewrite_statements, variables, walk
from transglot.passes.effects import Effects
from transglot.passes.liveness import watched_statements


def assign_one_by_one(function: n.Function, effects: Effects, keeps: Callable[[n.Assign], bool]) -> None:
    used, watched = variables(function.body), watched_statements(function)

    def is_ignored(target: n.Expr) -> bool:
        return isinstance(target, n.Variable) and target.is_temporary and used.count(target) == 1

    def split(statement: n.Statement) -> n.Body | None:
        if not isinstance(statement, n.Assign):
            return None
        match statement.target:
            case n.Call("tuple.of", targets) if not keeps(statement) or _moves_later_target(targets):
                before: n.Body = []
                values = _parts(statement.value, targets, before)
                pairs = [
                    (a, b) for a, b in zip(targets, values, strict=True) if not (is_ignored(a) and is_pure(b))
                ]
                assignments = _in_turn(pairs, before, effects, statement in watched)
                return before + [made for each in assignments for made in split(each) or [each]]
        return None

    rewrite_statements(function.body, split)


def _moves_later_target(targets: Sequence[n.Expr]) -> bool:
    """As in `a[i], a[a[i]] = ...`, which is no swap."""
    first, last = targets[0], targets[-1]
    return isinstance(last, n.Call) and first in walk(last.args)


def _parts(value: n.Expr, targets: Sequence[n.Expr], before: n.Body) -> list[n.Expr]:
    if isinstance(value, n.Call) and value.op in ("tuple.of", "list.of") and len(value.args) == len(targets):
        return list(value.args)
    is_safe = is_cheap(value) and not set(variables(value)).intersection(variables(targets))
    whole = (
        pinned(value, before) if is_safe else kept(value, before, "pair" if len(targets) == 2 else "parts")
    )
    if isinstance(whole.type, t.TupleOf):
        return [field(whole, at) for at in range(len(targets))]
    failure = n.Throw(n.Failure.VALUE, text(f"expected {len(targets)} values"))
    before.append(n.If(call("ne", call("len", whole), integer(len(targets))), [failure]))
    op = "str.at" if isinstance(whole.type, t.Str) else "list.at"
    return [call(op, whole, integer(at)) for at in range(len(targets))]


def _as_written(variable: n.Variable) -> object:
    """Those that were one in the source are to be one again."""
    return variable.family or variable


def _in_turn(
    pairs: list[tuple[n.Expr, n.Expr]], before: n.Body, effects: Effects, is_watched: bool
) -> n.Body:
    """A value that an earlier assignment would disturb is kept first. All are, if a handler would see."""
    assigned: set[object] = set()
    disturbed = []
    for target, value in pairs:
        changes = effects.of(value)
        disturbed.append(not assigned.isdisjoint(map(_as_written, changes.read | changes.touched)))
        root = root_of(target)
        assigned.update(map(_as_written, effects.of(root[0]).read if root else variables(target)))
    # Keeping one value moves it ahead of the others, which is only right if none has an effect.
    keeps_all = any(disturbed) and not all(is_pure(value) for _, value in pairs)
    keeps_all |= is_watched and not all(isinstance(v, n.Variable | n.Literal) for _, v in pairs[1:])
    assignments: n.Body = []
    for (target, value), is_disturbed in zip(pairs, disturbed, strict=True):
        if not (isinstance(target, n.Call) and target.op == "tuple.of"):
            value = convert(value, target.type)
        if is_disturbed or (keeps_all and not isinstance(value, n.Literal)):
            is_named = isinstance(target, n.Variable) and not isinstance(value, n.Variable)
            value = kept(value, before, f"next {variables(target)[0].name}" if is_named else "temp")
        assignments.append(n.Assign(target, value))
    return assignments
