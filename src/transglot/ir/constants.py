"""Literals, and the values of constant expressions."""

import operator
from collections.abc import Callable, Mapping

from transglot.ir import types as t
from transglot.ir.nodes import Call, Expr, Invoke, Literal, Variable
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type

TRUE, FALSE, NULL = Literal(True, t.BOOL), Literal(False, t.BOOL), Literal(None, t.OptionalOf(t.UNKNOWN))
_FOLDED: Mapping[str, Callable[..., int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg, "convert": int,
    "bit_or": operator.or_, "bit_and": operator.and_, "bit_xor": operator.xor,
}  # fmt: skip


def integer(value: int, type_: Type = t.I32) -> Literal:
    return Literal(value, type_)


def text(value: str) -> Literal:
    return Literal(value, t.STR)


def zero_of(type_: Type) -> Expr:
    """What a value-initialised variable holds."""
    match type_:
        case t.Bool():
            return FALSE
        case t.Int():
            return Literal(0, type_)
        case t.Float():
            return Literal(0.0, type_)
        case t.Char():
            return Literal("\0", type_)
        case t.Str():
            return text("")
        case t.ObjectOf(home, _, True) if empty := home.special("empty"):
            return Call("object.view", (Invoke(empty, ()),), type_)
        case t.EnumOf(home) if home.constants:
            return next(iter(home.constants))
        case t.OptionalOf() | t.ObjectOf() | t.Dynamic():
            return Literal(None, type_)
        case t.READER | t.WRITER:
            return Literal(None, type_)
        case t.ListOf(item, int(length)):
            return Call("list.filled", (integer(length), zero_of(item)), type_)
        case t.ListOf() | t.SetOf() | t.MapOf():
            op = (
                "list.of"
                if isinstance(type_, t.ListOf)
                else "set.of"
                if isinstance(type_, t.SetOf)
                else "map.of"
            )
            return Call(op, (), type_)
        case t.TupleOf(items):
            return Call("tuple.of", tuple(map(zero_of, items)), type_)
        case t.TypeParameter() | t.FunctionOf():
            return Call("default", (), type_)
    raise Refusal(f"a default value of {type_}")


def constant_value(expr: Expr, known: Mapping[Variable, int] | None = None) -> int | None:
    match expr:
        case Literal(int(value)):
            return value
        case Variable() if known:
            return known.get(expr)
        case Call("shl" | "trunc_div" as op, args, t.Int() as type_) if known is not None:
            left, right = (constant_value(arg, known) for arg in args)
            if (
                left is not None
                and right is not None
                and left >= 0
                and (0 <= right < 64 if op == "shl" else right > 0)
            ):
                return wrapped_value(left << right, type_) if op == "shl" else left // right
        case Call("shift_count", (distance, _)):
            return constant_value(distance, known)
        case Call(op, args, t.Int()) if op in _FOLDED:
            values = [constant_value(arg, known) for arg in args]
            return None if None in values else _FOLDED[op](*values)
    return None


def wrapped_value(value: int, type_: t.Int) -> int:
    low, high = type_.bounds or (value, value)
    return (value - low) % (high - low + 1) + low


def offset(expr: Expr, amount: int) -> Expr:
    """An integer plus a constant, as a person would write it: `n - 1` plus 1 is `n`."""
    match expr:
        case Literal(int(value)):
            return Literal(value + amount, expr.type)
        case Call("add" | "sub" as op, (base, Literal(int(value)))):
            return offset(base, amount + (value if op == "add" else -value))
    if amount == 0:
        return expr
    return Call("add" if amount > 0 else "sub", (expr, Literal(abs(amount), expr.type)), expr.type)


def plus(left: Expr, right: Expr) -> Expr:
    """The sum of two integers of one type."""
    if isinstance(right, Literal) and isinstance(right.value, int):
        return offset(left, right.value)
    return plus(right, left) if isinstance(left, Literal) else Call("add", (left, right), left.type)


def minus(left: Expr, right: Expr) -> Expr:
    match left, right:
        case _, Literal(int(value)):
            return offset(left, -value)
        case Call("add", (base, rest)), _ if base == right:
            return rest
    return Literal(0, left.type) if left == right else Call("sub", (left, right), left.type)
