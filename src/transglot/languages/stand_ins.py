"""The functions and output streams that a driver makes for parameters that take one.

A stream prints what it is given, with `> ` before each line. A function depends on its seed `k`, and on
`s = a + 2b + 3c...`, where its arguments count as numbers: a text as the sum of its codes, an object as 0.
"""

from collections.abc import Sequence

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.wire import StandIn

OUTPUT = types.TypeParameter("an output stream")
"""It is not `Opaque`, which means a class to the checker."""
STREAM = StandIn("o", 0)
SEEDS = 7
_FORMULAS = {
    "b": "(s + {k}) mod 3 != 0",
    "i": "(s + {k}) mod 19",
    "f": "s / 2 + {k}",
    "s": '"s" + (s + {k}) mod 7',
    "v": "print (s + {k}) mod 1009",
    "l": "{0} < {1}",
    "d": "{0} - {1}, rounded away from 0 and within 100",
}
_KINDS = {types.Bool: "b", types.Int: "i", types.Float: "f", types.Str: "s", types.Void: "v"}


def function_type(parameters: Sequence[Type], result: Type) -> Type:
    """`Opaque` where no function can be made with such results."""
    plain = tuple(each if isinstance(each, types.Scalar | types.Str) else types.Int() for each in parameters)
    result = types.Int() if result == types.Dynamic() else result
    return types.FunctionOf(plain, result) if type(result) in _KINDS else types.Opaque("a function")


def kind_of(type_: Type) -> str:
    """Of the stand-ins that it takes, or "". What may be a comparison must be a consistent one."""
    match type_:
        case types.OptionalOf(item):
            return kind_of(item)
        case types.FunctionOf((first, second), types.Bool()) if type(first) is type(second):
            return "l"
        case types.FunctionOf((first, second), types.Int(signed=True)) if type(first) is type(second):
            return "d"
        case types.FunctionOf(_, result):
            return _KINDS[type(result)]
    return STREAM.kind * (type_ == OUTPUT)


def describe(stand_in: StandIn) -> str:
    if stand_in == STREAM:
        return "<a stream>"
    operands = "ba" if stand_in.seed % 2 else "ab"
    return f"<a function: {_FORMULAS[stand_in.kind].format(*operands, k=stand_in.seed)}>"
