"""Generic functions that do arithmetic, as one overload for each number type, for targets that lack them."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.constants import zero_of
from transglot.ir.lattice import bind_type_parameters, specialised
from transglot.ir.traversal import calls, cloned, rewrite, substitute, variables, walk

_ARITHMETIC = frozenset({"add", "sub", "mul", "neg", "abs", "convert", "list.sum"})
_USUAL = (t.I32, t.I64, t.F64)
"""For a function that the program never calls."""
Instances = Mapping[tuple[n.Function, t.Type], n.Function]


def instantiate_arithmetic(module: n.Module) -> None:
    generic = {f: name for f in module.accepted() if not f.home and (name := _only_type_parameter(f))}
    needy = {
        f for f, name in generic.items() if any(e.op in _ARITHMETIC and e.type == name for e in calls(f.body))
    }
    while more := {
        f for f in generic.keys() - needy if any(_given(e) == generic[f] for e in _invokes(f, needy))
    }:
        needy |= more
    if not needy:
        return
    given = (_given(each) for f in module.accepted() for each in _invokes(f, needy))
    wanted = list(dict.fromkeys(each for each in given if not isinstance(each, t.TypeParameter))) or list(
        _USUAL
    )
    if not all(isinstance(each, t.Int | t.Float) for each in wanted):
        return
    made: Instances = {(f, each): _instance(f, {generic[f]: each}) for f in needy for each in wanted}
    for function in (*made.values(), *(each for each in module.accepted() if each not in needy)):
        rewrite(function.body, lambda expr: _redirected(expr, made))
    for function in needy:
        first, *others = (made[function, each] for each in wanted)
        for each in others:
            each.is_implicit = True
        at = module.functions.index(function)
        module.functions[at : at + 1] = [first, *others]


def _only_type_parameter(function: n.Function) -> t.Type | None:
    levels = (level for each in function.parameters for level in t.nested_types(each.type))
    names = {level for level in levels if isinstance(level, t.TypeParameter)}
    is_plain = len(names) == 1 and not any(isinstance(e, n.Define | n.Lambda) for e in walk(function.body))
    return names.pop() if is_plain else None


def _invokes(function: n.Function, callees: Collection[n.Function]) -> list[n.Invoke]:
    return [node for node in walk(function.body) if isinstance(node, n.Invoke) and node.function in callees]


def _given(invoke: n.Invoke) -> t.Type:
    """What its type parameter stands for in a call."""
    found: dict[t.Type, t.Type] = {}
    for parameter, arg in zip(invoke.function.parameters, invoke.args, strict=False):
        bind_type_parameters(parameter.type, arg.type, found)
    return next(iter(found.values()), t.UNKNOWN)


def _instance(function: n.Function, given: Mapping[t.Type, t.Type]) -> n.Function:
    def retyped(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("convert", (value,), t.TypeParameter()):
                return converted(value, given[expr.type])
            case n.Call("default", _, t.TypeParameter()):
                return zero_of(given[expr.type])
            case n.Call(op, args, type_):
                return n.Call(op, args, specialised(type_, given))
        return expr

    local = (each for each in (*function.parameters, *variables(function.body)) if not each.is_global)
    own = {each: replace(each, type=specialised(each.type, given)) for each in local}
    body = cloned(function.body)
    substitute(body, own)
    rewrite(body, retyped)
    parameters, defaults = [own[each] for each in function.parameters], list(map(retyped, function.defaults))
    result = specialised(function.result, given)
    return replace(function, parameters=parameters, defaults=defaults, result=result, body=body)


def _redirected(expr: n.Expr, made: Instances) -> n.Expr:
    match expr:
        case n.Invoke(function, args) if found := made.get((function, _given(expr))):
            return n.Invoke(found, args)
        case n.Call("instance", (n.Invoke() as invoke,)) if invoke.type == expr.type:
            return invoke
    return expr
