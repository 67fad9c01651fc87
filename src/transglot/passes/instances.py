"""Generic functions as one overload for each type that they are given, where a target lacks their kind."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.classes import relatives
from transglot.ir.constants import zero_of
from transglot.ir.lattice import bind_type_parameters, specialised
from transglot.ir.traversal import (
    calls,
    cloned,
    map_expressions,
    map_operands,
    rewrite,
    substitute,
    variables,
    walk,
)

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


def own_type_parameters(function: n.Function) -> list[t.TypeParameter]:
    """Those that are not its class's."""
    known = {each.name for each in function.home.type_parameters} if function.home else set()
    types = (function.result, *(each.type for each in function.stated))
    levels = (level for each in types for level in t.nested_types(each))
    return list(dict.fromkeys(e for e in levels if isinstance(e, t.TypeParameter) and e.name not in known))


def type_arguments(invoke: n.Invoke, result: t.Type) -> tuple[t.Type, ...]:
    """What the callee's own type parameters stand for in a call that has this result."""
    found: dict[t.Type, t.Type] = {}
    for parameter, arg in zip(invoke.function.parameters, invoke.args, strict=False):
        bind_type_parameters(parameter.type, arg.type, found)
    bind_type_parameters(invoke.function.result, result, found)
    return tuple(found.get(each, t.UNKNOWN) for each in own_type_parameters(invoke.function))


def instantiate_overridable(module: n.Module) -> None:
    """Generic methods that can be overridden. They stay as they are unless every call gives plain types."""
    generic = [f for f in module.accepted() if (f.overriders or f.is_abstract) and own_type_parameters(f)]
    for group in {frozenset(kin := relatives(each)): kin for each in generic}.values():
        count = len(own_type_parameters(group[0]))
        is_plain = all(
            len(own_type_parameters(f)) == count
            and not f.refusal
            and not any(isinstance(e, n.Define | n.Lambda) for e in walk(f.body))
            for f in group
        )
        outside = (call for f in module.accepted() if f not in group for call in _generic_calls(f, group))
        wanted = list(dict.fromkeys(type_arguments(*each) for each in outside))
        inside = ((f, type_arguments(*each)) for f in group for each in _generic_calls(f, group))
        is_open = any(
            isinstance(e, t.TypeParameter | t.Unknown)
            for one in wanted
            for each in one
            for e in t.nested_types(each)
        )
        if (
            is_plain
            and wanted
            and not is_open
            and all(list(given) == own_type_parameters(f) for f, given in inside)
        ):
            _instantiate_group(module, group, wanted)


def _generic_calls(function: n.Function, callees: Collection[n.Function]) -> list[tuple[n.Invoke, t.Type]]:
    """Each with the type of its result."""
    results = {id(each.args[0]): each.type for each in calls(function.body) if each.op == "instance"}
    return [(each, results.get(id(each), each.type)) for each in _invokes(function, callees)]


def _instantiate_group(
    module: n.Module, group: Sequence[n.Function], wanted: Sequence[tuple[t.Type, ...]]
) -> None:
    made = {
        (f, types): _instance(f, dict(zip(own_type_parameters(f), types, strict=True)))
        for f in group
        for types in wanted
    }

    def redirected(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("instance", (n.Invoke(callee, args) as invoke,)) | (n.Invoke(callee, args) as invoke):
                if found := callee in group and made.get((callee, type_arguments(invoke, expr.type))):
                    return n.Invoke(found, tuple(map(redirected, args)))
        return map_operands(expr, redirected)

    for (function, types), each in made.items():
        each.overrides = [made[other, types] for other in function.overrides]
        each.overriders = [made[other, types] for other in function.overriders]
        each.is_implicit |= types != wanted[0]
    for function in group:
        at = module.functions.index(function)
        module.functions[at : at + 1] = [made[function, types] for types in wanted]
    for function in module.accepted():
        map_expressions(function.body, redirected)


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
            case n.Literal(None, type_):
                return n.Literal(None, specialised(type_, given))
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
    this = function.this and own.get(function.this)
    return replace(function, this=this, parameters=parameters, defaults=defaults, result=result, body=body)


def _redirected(expr: n.Expr, made: Instances) -> n.Expr:
    match expr:
        case n.Invoke(function, args) if found := made.get((function, _given(expr))):
            return n.Invoke(found, args)
        case n.Call("instance", (n.Invoke() as invoke,)) if invoke.type == expr.type:
            return invoke
    return expr
