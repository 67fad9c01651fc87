"""The operations that make text of a value, as the format specifications of an f-string."""

from transglot.ir import nodes as n
from transglot.ir import types as t

REAL_FORMATS = {"float.fixed": "f", "float.general": "g", "float.exponent": "e"}
_BASES = {2: "b", 8: "o", 16: "x"}


def with_specification(part: n.Expr) -> tuple[n.Expr, str]:
    """A value, and the format specification that makes this text of it."""
    match part:
        case n.Call("int.text" | "convert", (value,)):
            return value, ""
        case n.Invoke(method, (value,)) if method.special == "text" and getattr(value, "op", "") != "super":
            return value, ""
        case n.Call("list.text", (value,)) if (
            isinstance(value.type, t.ListOf) and value.type.kind is t.Kind.LIST
        ):
            return value, ""
        case n.Call(op, (value, n.Literal(digits))) if op in REAL_FORMATS:
            return value, "g" if (op, digits) == ("float.general", 6) else f".{digits}{REAL_FORMATS[op]}"
        case n.Call("int.text_in", (value, n.Literal(int(base)))) if base in _BASES:
            return value, _BASES[base]
        case n.Call(
            "str.pad_left" | "str.pad_right" | "str.pad_zeros" as op, (inner, n.Literal(width), *fill)
        ) if all(each == n.Literal(" ", t.CHAR) for each in fill):
            value, rest = with_specification(inner)
            if isinstance(value.type, t.Int | t.Float) or (isinstance(value.type, t.Str | t.Char) and fill):
                return value, f"{'0' if not fill else '>' if op == 'str.pad_left' else '<'}{width}{rest}"
    return part, ""
