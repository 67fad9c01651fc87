"""Which references may be null, for a target whose types say so."""

from collections.abc import Collection

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.classes import delegation, relatives
from transglot.ir.places import after, pinned, targets_of, variable_of
from transglot.ir.traversal import calls, rewrite, walk, with_nested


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

    while more := {place for place, value in flows if place not in found and _may_be_null(value, found)}:
        found |= more
    return found


def _may_be_null(value: n.Expr, places: Collection[object]) -> bool:
    match value:
        case n.Call("choose", (_, *choices)):
            return any(_may_be_null(each, places) for each in choices)
        case n.Call("object.view", (seen,)):
            return _may_be_null(seen, places)
        case n.Literal() | n.Call("map.get"):
            return True
    return (value.function if isinstance(value, n.Invoke) else variable_of(value)) in places


def print_nulls(module: n.Module) -> None:
    """An object is tested before it is printed if it may be null."""
    functions = [f for f in module.functions if any(each.op == "text_or_null" for each in calls(f.body))]
    places = nullable_places(module) | _unset_fields(module) if functions else set()

    def tested(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Call) or expr.op != "text_or_null":
            return expr
        made, word = expr.args
        assert isinstance(made, n.Invoke)
        if not _may_be_null(made.args[0], places):
            return made
        before: n.Body = []
        whole = pinned(made.args[0], before)
        return after(before, call("choose", call("is_null", whole), word, n.Invoke(made.function, (whole,))))

    for function in functions:
        rewrite(function.body, tested)


def compare_nulls(module: n.Module) -> None:
    """For a target whose equality is a method: a left operand that may be null is marked as optional."""
    places = nullable_places(module)

    def marked(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("eq" | "ne", (left, right)) if isinstance(left.type, t.ObjectOf) and _may_be_null(
                left, places
            ):
                return n.Call(expr.op, (n.Call("convert", (left,), t.OptionalOf(left.type)), right), t.BOOL)
        return expr

    for function in module.accepted() if places else ():
        rewrite(function.body, marked)


def _unset_fields(module: n.Module) -> set[n.Variable]:
    """Those that some constructor leaves as they are."""
    unset: set[n.Variable] = set()
    for made in (each for each in module.functions if each.is_constructor):
        first = delegation(made)
        if made.home and not (
            first and getattr(getattr(first.args[1], "function", None), "home", None) is made.home
        ):
            assigned = {variable_of(node.target) for node in walk(made.body) if isinstance(node, n.Assign)}
            unset |= set(made.home.fields) - assigned
    return unset
