"""For Python and C++, which evaluate an assigned value before they find its place. The IR does so after."""

from collections.abc import Callable, Iterator
from functools import cached_property

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.operations import ITEM_ACCESS, SAME_OBJECT
from transglot.ir.places import is_pure, kept, root_of, targets_of, variable_of
from transglot.ir.traversal import calls, rewrite, rewrite_statements
from transglot.passes.effects import Changes, Effects

_COMBINING = frozenset({"add", "sub", "mul", "bit_and", "bit_or", "bit_xor"})


class Sequencer:
    def __init__(self, module: n.Module) -> None:
        self._module = module

    @cached_property
    def _effects(self) -> Effects:
        return Effects(self._module)

    def read_variables_last(self) -> None:
        """C++ reads the variable of `total += visit()` only after the call."""

        def is_disturbed(expr: n.Expr) -> bool:
            if not (operands := _combined(expr)):
                return False
            variable, right = variable_of(operands[0]), operands[1]
            return bool(variable) and not is_pure(right) and variable in self._effects.of(right).rebound

        def reordered(expr: n.Expr) -> n.Expr:
            before: n.Body = []
            return n.Block(before, _with_right_kept(expr, before)) if is_disturbed(expr) else expr

        for function in self._module.accepted():
            if any(map(is_disturbed, calls(function.body))):
                rewrite(function.body, reordered)

    def find_places_last(self, is_meant: Callable[[n.Assign], bool], updates_last: bool = False) -> None:
        """With `updates_last`, the item of `sizes[at] += visit()` is read after the call too."""

        def reordered(store: n.Statement) -> n.Body | None:
            if not isinstance(store, n.Assign) or isinstance(store.target, n.Variable) or not is_meant(store):
                return None
            target, value, before = store.target, store.value, n.Body()
            if updates_last and (operands := _combined(value)) and operands[0] == target:
                if self._moves(operands[1], target) or self._overwrites(operands[1], target):
                    store.value = _with_right_kept(value, before)
            elif any(self._moves(value, each) for each in targets_of(target)):
                store.value = _held(value, before)
            return [*before, store] if before else None

        for function in self._module.accepted():
            rewrite_statements(function.body, reordered)

    def _moves(self, value: n.Expr, place: n.Expr) -> bool:
        """Whether it matters which comes first: evaluating the value, or finding the place."""
        if isinstance(place, n.Variable) or (is_pure(value) and is_pure(place)):
            return False
        changes = self._effects.of(value)
        return any(self._is_disturbed(each, changes) for each in _way_to(place))

    def _is_disturbed(self, step: n.Expr, changes: Changes) -> bool:
        if not isinstance(step.type, t.Container | t.ObjectOf) or not (root := root_of(step)):
            return self._effects.of(step).interferes(changes)
        variable, depth = root
        return variable in changes.rebound or any((variable, up) in changes.mutated for up in range(depth))

    def _overwrites(self, value: n.Expr, item: n.Expr) -> bool:
        if is_pure(value) or not (root := root_of(item)):
            return False
        return (root[0], root[1] - 1) in self._effects.of(value).mutated


def _way_to(place: n.Expr) -> Iterator[n.Expr]:
    """The containers, objects and keys that lead to a place."""
    whole: n.Expr
    match place:
        case n.Member(whole):
            pass
        case n.Call(op, (whole, *keys)) if op in ITEM_ACCESS or op in SAME_OBJECT:
            yield from keys
        case _:
            return
    yield whole
    yield from _way_to(whole)


def _combined(expr: n.Expr) -> tuple[n.Expr, n.Expr] | None:
    """The operands of what may be a compound assignment's value."""
    if not isinstance(expr, n.Call) or expr.op not in _COMBINING or not isinstance(expr.type, t.Scalar):
        return None
    left, right = expr.args
    while isinstance(left, n.Call) and left.op in ("convert", "wrap"):
        left = left.args[0]
    return left, right


def _with_right_kept(expr: n.Expr, before: n.Body) -> n.Expr:
    assert isinstance(expr, n.Call)
    return n.Call(expr.op, (expr.args[0], kept(expr.args[1], before)), expr.type)


def _held(value: n.Expr, before: n.Body) -> n.Expr:
    if isinstance(value, n.Call) and value.op == "tuple.of":
        return n.Call(value.op, tuple(_held(each, before) for each in value.args), value.type)
    return value if isinstance(value, n.Literal) else kept(value, before)
