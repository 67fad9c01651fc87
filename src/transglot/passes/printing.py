"""Printing several things in turn, as one text wherever computing a later one prints nothing itself."""

from transglot.ir import nodes as n
from transglot.ir.build import call
from transglot.ir.traversal import rewrite
from transglot.passes.effects import Effects


def join_prints(function: n.Function, effects: Effects) -> None:
    def joined(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Call) or expr.op != "print.each":
            return expr
        groups: list[list[n.Expr]] = [[]]
        for part in expr.args:
            if groups[-1] and effects.of(part).can_come_between:
                groups.append([])
            groups[-1].append(part)
        *earlier, last = (call("print", call("concat", *group)) for group in groups)
        return n.Block(list(map(n.Evaluate, earlier)), last) if earlier else last

    rewrite(function.body, joined)
