"""The types that an operation's signature stands for, once its type variables are bound."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from transglot.ir import types as t
from transglot.ir.lattice import with_inner
from transglot.ir.nodes import Expr, Literal
from transglot.ir.operations import Operation
from transglot.ir.refusal import Mismatch
from transglot.ir.terms import NAMED_TYPES, TypePattern
from transglot.ir.types import Type

_MADE: Mapping[str, Callable[..., Type]] = {
    "list": t.ListOf,
    "set": t.SetOf,
    "map": t.MapOf,
    "opt": t.OptionalOf,
    "tuple": lambda *items: t.TupleOf(items),
}


def expected_type(pattern: TypePattern, actual: Type, bound: Mapping[str, Type]) -> Type:
    """The type that a pattern stands for. What it leaves open is as in `actual`."""
    if pattern.name.isupper():
        return bound.get(pattern.name, t.UNKNOWN)
    if pattern.name in NAMED_TYPES:
        return actual if isinstance(actual, t.Str) and pattern.name == "str" else NAMED_TYPES[pattern.name]
    if not pattern.inner:
        return actual
    actuals = t.inner_types(actual)
    if not actuals or (pattern.name == "opt" and not isinstance(actual, t.OptionalOf)):
        return _MADE[pattern.name](*(expected_type(each, t.UNKNOWN, bound) for each in pattern.inner))
    inner = [expected_type(each, given, bound) for each, given in zip(pattern.inner, actuals, strict=False)]
    return with_inner(actual, [*inner, *actuals[len(inner) :]])


def result_type(signature: Operation, args: Sequence[Expr], bound: Mapping[str, Type]) -> Type:
    match signature.name, args:
        case "tuple.of", _:
            return t.TupleOf(tuple(arg.type for arg in args))
        case "tuple.get", [whole, Literal(int(at))] if 0 <= at < len(t.inner_types(whole.type)):
            return t.inner_types(whole.type)[at]
        case "zip", _:
            return t.ListOf(t.TupleOf(tuple(t.inner_types(arg.type)[0] for arg in args)))
    if signature.result.name == "given":
        raise Mismatch(f"`{signature.name}` of {', '.join(str(arg.type) for arg in args)}")
    if signature.result.name == "same":
        first = args[0].type
        return (
            replace(first, length=None)
            if isinstance(first, t.ListOf) and signature.name != "deep_copy"
            else first
        )
    found = expected_type(signature.result, t.UNKNOWN, bound)
    return found.item if isinstance(found, t.OptionalOf) and isinstance(found.item, t.OptionalOf) else found
