"""For C++, which reads the variable of `total += visit()` only after the call."""

from functools import cache

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.places import is_pure, kept, variable_of
from transglot.ir.traversal import calls, rewrite
from transglot.passes.effects import Effects

_COMBINING = frozenset({"add", "sub", "mul", "bit_and", "bit_or", "bit_xor"})


def read_variables_last(module: n.Module) -> None:
    effects = cache(lambda: Effects(module))

    def is_disturbed(expr: n.Expr) -> bool:
        if not isinstance(expr, n.Call) or expr.op not in _COMBINING or not isinstance(expr.type, t.Scalar):
            return False
        left, right = expr.args
        while isinstance(left, n.Call) and left.op in ("convert", "wrap"):
            left = left.args[0]
        variable = variable_of(left)
        return bool(variable) and not is_pure(right) and variable in effects().of(right).rebound

    def reordered(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Call) or not is_disturbed(expr):
            return expr
        before: n.Body = []
        right = kept(expr.args[1], before)
        return n.Block(before, n.Call(expr.op, (expr.args[0], right), expr.type))

    for function in module.accepted():
        if any(map(is_disturbed, calls(function.body))):
            rewrite(function.body, reordered)
