"""Overloads that only fill in arguments, as default arguments."""

from collections import defaultdict
from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import relatives
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import code_of, rewrite

Erased = Callable[[n.Function], tuple[object, ...]]


def overloads(module: n.Module) -> list[list[n.Function]]:
    groups = defaultdict[object, list[n.Function]](list)
    for function in module.functions:
        if function.role is n.Role.FUNCTION and function.has_signature and not function.is_property:
            groups[function.home or module.file_of(function.place).output, function.name].append(function)
    return [group for group in groups.values() if len(group) > 1]


def merge_twin_constructors(module: n.Module, erased: Erased) -> dict[n.Function, n.Function]:
    """One that only hands its arguments to another, from which the target could not tell it, is that one."""
    merged = {
        each: made.function
        for group in overloads(module)
        for each in group
        if each.is_constructor
        and (made := _forwarded(each))
        and made.function in group
        and erased(each) == erased(made.function)
        and list(map(_uncopied, made.args)) == each.parameters
    }
    _replace(module, merged)
    return merged


def separate_alike(module: n.Module, erased: Erased) -> None:
    """Overloads that the target could not tell apart get names of their own. A constructor cannot."""
    for group in overloads(module):
        seen: set[object] = set()
        for function in sorted(group, key=lambda each: bool(each.special)):
            key = erased(function)
            keys = {key[: len(key) - omitted] for omitted in range(len(function.defaults) + 1)}
            if seen.isdisjoint(keys):
                seen |= keys
            elif function.is_constructor:
                function.refusal = Refusal(
                    "a constructor that takes the same types as another", function.place
                )
                function.has_signature = False
            else:
                name = (
                    function.name
                    + "_" * sum(each.name.startswith(function.name + "_") for each in group)
                    + "_"
                )
                for each in relatives(function):
                    each.name = name


def use_defaults_for_overloads(module: n.Module) -> dict[n.Function, n.Function]:
    """Return those that went, each with the one that now does its work."""
    merged: dict[n.Function, n.Function] = {}
    for group in overloads(module):
        for short in sorted(group, key=lambda each: -len(each.parameters)):
            made = _forwarded(short)
            if made is None or (whole := merged.get(made.function, made.function)) not in group:
                continue
            own, rest = made.args[: len(short.parameters)], made.args[len(short.parameters) :]
            is_prefix = len(own) == len(short.parameters) and all(
                arg is mine and mine.type == theirs.type
                for arg, mine, theirs in zip(own, short.parameters, whole.parameters, strict=False)
            )
            defaults = [
                *rest,
                *whole.defaults[len(whole.defaults) + len(made.args) - len(whole.parameters) :],
            ]
            is_next = len(whole.parameters) - len(whole.defaults) == len(made.args)
            if is_prefix and is_next and rest and all(map(_is_constant, rest)) and not whole.refusal:
                whole.defaults, merged[short] = defaults, whole
    _replace(module, merged)
    return merged


def _replace(module: n.Module, merged: dict[n.Function, n.Function]) -> None:
    if merged:
        module.functions = [each for each in module.functions if each not in merged]
        for function in module.accepted():
            rewrite(function.body, lambda expr: _redirected(expr, merged))


def _uncopied(value: n.Expr) -> n.Expr:
    return (
        _uncopied(value.args[0]) if isinstance(value, n.Call) and value.op in ("copy", "list.view") else value
    )


def _is_constant(value: n.Expr) -> bool:
    return isinstance(value, n.Literal) and not isinstance(value.type, t.Container)


def _forwarded(function: n.Function) -> n.Invoke | None:
    if function.refusal or function.overrides or function.overriders or function.defaults:
        return None
    match code_of(function.body):
        case [
            n.Return(n.Invoke() as made)
            | n.Evaluate((n.Invoke() as made) | n.Call("construct", (_, n.Invoke() as made)))
        ]:
            return made if made.function is not function and not made.function.overriders else None
    return None


def _redirected(expr: n.Expr, merged: dict[n.Function, n.Function]) -> n.Expr:
    if isinstance(expr, n.Invoke) and expr.function in merged:
        return n.Invoke(merged[expr.function], expr.args)
    return expr
