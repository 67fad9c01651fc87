"""Loops that change the rows of a shallow copy, for a target in which the copy would have its own rows."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.constants import integer
from transglot.ir.operations import SHALLOW
from transglot.ir.places import is_cheap, is_place, root_of, targets_of, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import rewrite_statements, variables
from transglot.passes.effects import Changes, Effects
from transglot.passes.liveness import Liveness
from transglot.passes.shares import THROUGH_A_COPY, is_shared_type

_POSITIONAL = ("slice", "slice.clamped", "slice.stepped", "list.reversed")
_VIEWS = ("map.values", "map.items")


def change_rows_in_place(function: n.Function, effects: Effects) -> None:
    """`for row in grid[1:]` runs over positions in the grid instead."""

    def in_place(loop: n.Statement) -> n.Body | None:
        if isinstance(loop, n.ForEach) and any(is_shared_type(e.type) for e in targets_of(loop.target)):
            changes = effects.of(loop.body)
            loop.target, loop.iterable = redirected(loop.target, loop.iterable, loop, changes)
        return None

    def redirected(row: n.Expr, rows: n.Expr, loop: n.ForEach, changes: Changes) -> tuple[n.Expr, n.Expr]:
        match row, rows:
            case n.Call("tuple.of", (count, item)), n.Call("enumerate", (items, start)):
                item, items = redirected(item, items, loop, changes)
                return call("tuple.of", count, item), call("enumerate", items, start)
            case n.Call("tuple.of", parts), n.Call("zip", sequences) if len(parts) == len(sequences):
                pairs = [redirected(*each, loop, changes) for each in zip(parts, sequences, strict=True)]
                return call("tuple.of", *(e for e, _ in pairs)), call("zip", *(e for _, e in pairs))
        whole = _copied(rows)
        is_changed = any(name in variables(row) for name, _ in changes.mutated)
        if whole is rows or not is_changed or not (root := root_of(whole)) or not isinstance(rows, n.Call):
            return row, rows
        if rows.op in _VIEWS and rows.args[0] is whole:
            return row, rows
        if root not in changes.mutated and is_cheap(whole) and changes.rebound.isdisjoint(variables(whole)):
            if rows.op in ("copy", "list.from"):
                return redirected(row, rows.args[0], loop, changes)
            if rows.op in _POSITIONAL and rows.args[0] is whole and is_place(whole):
                positions = _positions(rows)
                at = temporary("i", t.inner_types(positions.type)[0])
                loop.body.insert(0, n.Assign(row, call("list.at", whole, converted(at, t.I32))))
                return at, positions
        if root[0].is_global or root[0] in Liveness(function.body, at_exit=function.parameters).after[loop]:
            raise Refusal(THROUGH_A_COPY)
        return row, rows

    rewrite_statements(function.body, in_place)


def _copied(rows: n.Expr) -> n.Expr:
    return _copied(rows.args[0]) if isinstance(rows, n.Call) and rows.op in SHALLOW else rows


def _positions(rows: n.Call) -> n.Expr:
    whole, *bounds = rows.args
    length = call("len", whole)
    match bounds:
        case [n.Literal(int(start)), stop] if start >= 0 and stop == converted(length, stop.type):
            return call("range", integer(start), length, integer(1))
    return call(rows.op, call("range", integer(0), length, integer(1)), *bounds)
