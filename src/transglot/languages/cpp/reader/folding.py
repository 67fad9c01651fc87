"""The values of integer expressions that are known when C++ is compiled."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import wrapped_value

_OPERATIONS: Mapping[str, Callable[..., int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg,
    "bit_or": operator.or_, "bit_and": operator.and_, "bit_xor": operator.xor, "bit_not": operator.inv,
    "shl": lambda a, b: a << (b & 63), "shr": lambda a, b: a >> (b & 63), "min": min, "max": max,
    "trunc_div": lambda a, b: int(Fraction(a, b)), "trunc_mod": lambda a, b: a - b * int(Fraction(a, b)),
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt,
    "ge": operator.ge, "not": operator.not_, "and": operator.and_, "or": operator.or_,
    "choose": lambda test, a, b: a if test else b,
    **dict.fromkeys(("convert", "wrap", "enum.value", "enum.with_value"), int),
}  # fmt: skip


def folded(expr: n.Expr, known: Mapping[n.Variable, int]) -> int | None:
    match expr:
        case n.Literal(int(value)):
            return int(value)
        case n.Literal(str(letter), t.Char()):
            return ord(letter)
        case n.Variable(type=t.EnumOf(home)) if home.constants and expr in home.constants:
            return folded(home.constants[expr], known)
        case n.Variable():
            return known.get(expr)
        case n.Call("largest" | "smallest" as op, _, t.Int(bounds=(low, high))):
            return int(high if op == "largest" else low)
        case n.Call(op, args, type_) if op in _OPERATIONS and not isinstance(type_, t.Float):
            values = [folded(each, known) for each in args]
            if None not in values and not (op.startswith("trunc") and values[1] == 0):
                result = int(_OPERATIONS[op](*values))
                return wrapped_value(result, type_) if isinstance(type_, t.Int) else result
    return None
