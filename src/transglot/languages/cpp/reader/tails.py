"""A function that is given a pointer into the middle of an array gets a copy of what lies from there on.
If it changes that, the copy is written back after the call."""

from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.places import kept, root_of
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import rewrite, variables
from transglot.passes import for_each_function
from transglot.passes.effects import Effects


def copy_tails_back(module: n.Module, tails: Sequence[n.Expr]) -> None:
    """Writing one back changes the caller's array, which may be a tail in its turn."""
    count = -1
    done: list[n.Expr] = []
    while count < len(done):
        count, effects = len(done), Effects(module)

        def in_function(function: n.Function, effects: Effects = effects) -> None:
            rewrite(function.body, lambda expr: _written_back(expr, tails, effects, done))

        for_each_function(module, in_function)


def _written_back(expr: n.Expr, tails: Sequence[n.Expr], effects: Effects, done: list[n.Expr]) -> n.Expr:
    if not isinstance(expr, n.Invoke):
        return expr
    before, after, args = n.Body(), n.Body(), list(expr.args)
    for at in sorted(effects.changed_arguments(expr.function)):
        if at >= len(args) or not isinstance(tail := args[at], n.Call) or tail not in tails:
            continue
        whole, start, end = tail.args
        root, others = (
            root_of(whole),
            [e for e in expr.args if e is not tail and isinstance(e.type, t.Container)],
        )
        if root is None or root[0].is_global or root[0] in variables(others):
            raise Refusal("changing an array through a pointer into its middle, while it is seen another way")
        start = start if isinstance(start, n.Literal) else kept(start, before, "start")
        args[at] = kept(call("slice", whole, start, end), before, "rest")
        after.append(n.Evaluate(call("list.splice", whole, start, end, args[at])))
        done.append(tail)
    if not after:
        return expr
    made = n.Invoke(expr.function, tuple(args))
    if made.type == t.VOID:
        return n.Block([*before, n.Evaluate(made), *after], n.NOTHING)
    result = kept(made, before, "result")
    return n.Block(before + after, result)
