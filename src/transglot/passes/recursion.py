"""Whether a program's recursion may go deeper than a small stack allows."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from transglot.ir import nodes as n
from transglot.ir.traversal import walk, with_nested

_SHRINKING = frozenset(
    {"trunc_div", "floor_div", "quotient", "shr", "ushr", "trunc_mod", "floor_mod", "remainder"}
)


def may_recurse_deeply(functions: Iterable[n.Function]) -> bool:
    callees: dict[n.Function, set[n.Function]] = {}
    for function in with_nested(list(functions)):
        nodes = walk(function.body)
        inside = {id(e) for node in nodes if isinstance(node, n.Define) for e in walk(node.function.body)}
        callees[function] = {
            callee
            for node in nodes
            if isinstance(node, n.Invoke) and id(node) not in inside and not _is_shallow(node, function)
            for callee in _callees(node)
        }
    try:
        TopologicalSorter(callees).prepare()
    except CycleError:
        return True
    return False


def _callees(invoke: n.Invoke) -> list[n.Function]:
    is_exact = any(getattr(each, "op", "") == "super" for each in invoke.args[:1])
    return [invoke.function, *([] if is_exact else invoke.function.overriders)]


def _is_shallow(invoke: n.Invoke, caller: n.Function) -> bool:
    """It divides one of its own parameters, as a power by squaring and Euclid's algorithm do."""
    return invoke.function is caller and any(
        isinstance(arg, n.Call)
        and arg.op in _SHRINKING
        and arg.args[arg.op.endswith(("mod", "remainder"))] is parameter
        for parameter, arg in zip(caller.parameters, invoke.args, strict=False)
    )
