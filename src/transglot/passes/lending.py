"""Arguments that a callee may replace or move while it needs them, so that no reference will do."""

from collections.abc import Iterator, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import relatives
from transglot.ir.places import is_place, root_of
from transglot.ir.traversal import expressions, variables, walk
from transglot.passes.effects import Changes, Effects, Part
from transglot.passes.liveness import Liveness


def outlasting_parameters(module: n.Module, effects: Effects) -> set[n.Variable]:
    """Those that may be used after the place that they were passed from has got another value."""
    found: set[n.Variable] = set()
    asked: set[tuple[n.Variable, frozenset[Part]]] = set()
    for node in walk(statement for function in module.accepted() for statement in function.body):
        if type(node) is not n.Invoke:
            continue
        for at, arg in enumerate(node.args):
            if isinstance(arg.type, t.Scalar | t.ObjectOf) or not is_place(arg) or not (root := root_of(arg)):
                continue
            if not _replaces(effects.of(node), [root]):
                continue
            for callee in (node.function, *node.function.overriders):
                parameter, names = callee.parameters[at], frozenset(_names_for(root, callee, node.args))
                if (parameter, names) not in asked and _outlasts(parameter, list(names), callee, effects):
                    found.update(each.parameters[at] for each in relatives(callee))
                asked.add((parameter, names))
    return found


def _names_for(place: Part, callee: n.Function, args: Sequence[n.Expr]) -> Iterator[Part]:
    """How the callee can reach it, other than by a parameter that only stands for its value."""
    whole, depth = place
    if whole.is_global:
        yield place
    for parameter, arg in zip(callee.parameters, args, strict=False):
        root = root_of(arg)
        if root and root[0] is whole and (root[1] < depth or parameter.passing is n.Passing.REFERENCE):
            yield parameter, depth - root[1]


def _replaces(changes: Changes, names: Sequence[Part]) -> bool:
    return any(each[0] in changes.rebound or changes.moves(each) for each in names)


def _outlasts(parameter: n.Variable, names: Sequence[Part], callee: n.Function, effects: Effects) -> bool:
    live = Liveness(callee.body, lambda parts: effects.of(parts).read)
    for statement, later in live.after.items():
        own = expressions(statement)
        if parameter in later or parameter in variables(own):
            # An assignment stores last, and a loop goes on reading what it runs over.
            is_whole = (
                parameter in later if isinstance(statement, n.Assign) else isinstance(statement, n.ForEach)
            )
            if _replaces(effects.of(statement if is_whole else own), names):
                return True
    return False
