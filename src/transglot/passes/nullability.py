"""Which references may be null, for a target whose types say so."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import relatives
from transglot.ir.places import targets_of, variable_of
from transglot.ir.traversal import walk, with_nested


def nullable_places(module: n.Module) -> set[n.Variable | n.Function]:
    """Variables and fields, and the functions whose results may be."""
    found: set[n.Variable | n.Function] = set()
    flows: list[tuple[n.Variable | n.Function, n.Expr]] = []
    for function in with_nested(module.accepted()) if module.classes else ():
        flows += zip(function.parameters[::-1], function.defaults[::-1], strict=False)
        for node in walk(function.body):
            match node:
                case n.Declare(place, value) | n.Assign(place, value) if value:
                    pairs = zip(map(variable_of, targets_of(place)), targets_of(value), strict=False)
                    flows += [(variable, given) for variable, given in pairs if variable]
                case n.Return(value) if value:
                    flows += [(each, value) for each in relatives(function)]
                case n.Invoke(callee, args):
                    flows += zip(
                        callee.parameters[callee.is_method :], args[callee.is_method :], strict=False
                    )
                case n.Call("is_null", (tested,)):
                    found.update(filter(None, [variable_of(tested)]))
    flows = [(place, value) for place, value in flows if isinstance(value.type, t.ObjectOf)]

    def may_be_null(value: n.Expr) -> bool:
        match value:
            case n.Call("choose", (_, *choices)):
                return any(map(may_be_null, choices))
            case n.Literal() | n.Call("map.get"):
                return True
        return (value.function if isinstance(value, n.Invoke) else variable_of(value)) in found

    while more := {place for place, value in flows if place not in found and may_be_null(value)}:
        found |= more
    return found
