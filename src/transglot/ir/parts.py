"""A character of a string and a field of a tuple cannot be set. The whole is replaced instead."""

from transglot.ir import types as t
from transglot.ir.build import Builder, field
from transglot.ir.nodes import Call, Expr


def with_part(builder: Builder, place: Expr, value: Expr) -> tuple[Expr, Expr] | None:
    """The whole and its new value. None for any other place."""
    match place:
        case Call("str.at" | "str.at_or_end", (whole, index)):
            return whole, builder.call("str.with_char", whole, index, value)
        case Call("tuple.get", (whole, _)):
            fields = [field(whole, at) for at in range(len(t.inner_types(whole.type)))]
            parts = (builder.coerce(value, each.type) if each == place else each for each in fields)
            return whole, builder.call("tuple.of", *parts)
    return None
