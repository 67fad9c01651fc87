"""What `<type_traits>` and `numeric_limits` tell of a type."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.constants import integer
from transglot.ir.lattice import join
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.reader.types import pointer_to

_TESTS: Mapping[str, Callable[..., bool]] = {
    "is_same": operator.eq,
    "is_integral": lambda type_: isinstance(type_, t.Int | t.Char | t.Bool),
    "is_floating_point": lambda type_: isinstance(type_, t.Float),
    "is_arithmetic": lambda type_: isinstance(type_, t.Scalar),
    "is_signed": lambda type_: isinstance(type_, t.Float | t.Char) or getattr(type_, "signed", False),
    "is_unsigned": lambda type_: type_ == t.BOOL or not getattr(type_, "signed", True),
    "is_enum": lambda type_: isinstance(type_, t.EnumOf),
}
_UNCHANGED = ("decay", "remove_const", "remove_cv", "remove_cvref", "remove_reference", "add_const")
TYPE_TRAITS = (
    *_UNCHANGED,
    "enable_if",
    "conditional",
    "make_signed",
    "make_unsigned",
    "common_type",
    "add_pointer",
    "underlying_type",
)
_REALS: Mapping[str, tuple[float, float]] = {
    "min": (2.0**-126, 2.0**-1022), "epsilon": (2.0**-23, 2.0**-52), "denorm_min": (2.0**-149, 2.0**-1074),
    "infinity": (math.inf, math.inf), "quiet_NaN": (math.nan, math.nan),
    "digits": (24, 53), "digits10": (6, 15), "max_digits10": (9, 17),
}  # fmt: skip


def _require_known(types: Sequence[Type]) -> None:
    if any(isinstance(each, t.TypeParameter) for each in types):
        raise Refusal("a question about a type parameter")


def is_test(name: str) -> bool:
    return name in _TESTS


def answer(name: str, types: Sequence[Type]) -> n.Expr:
    _require_known(types)
    return n.Literal(_TESTS[name](*types), t.BOOL)


def derived_type(name: str, arguments: Sequence[Type | int]) -> Type:
    types = [each for each in arguments if not isinstance(each, int)]
    match name, arguments:
        case "enable_if", [int(holds), *_] if holds:
            return types[0] if types else t.VOID
        case "conditional", [int(holds), _, _]:
            return types[not holds]
        case "make_signed" | "make_unsigned", [t.Int() | t.Char() as given]:
            return t.Int(getattr(given, "bits", 8), signed=name == "make_signed")
        case "common_type", [_, _] if found := join(*types):
            return found
        case "add_pointer", [_]:
            return pointer_to(types[0], is_read_only=False)
        case "underlying_type", [_]:
            return t.I32
        case _, [_] if name in _UNCHANGED:
            return types[0]
    raise Refusal(f"the type `{name}` with these arguments")


def limit(type_: Type, name: str) -> n.Expr:
    _require_known([type_])
    if name in ("is_signed", "is_integer"):
        return answer(name.replace("integer", "integral"), [type_])
    if isinstance(type_, t.Float) and name in _REALS:
        value = _REALS[name][type_.bits == 64]
        return n.Literal(value, t.I32 if isinstance(value, int) else type_)
    whole = t.Int(8) if type_ == t.CHAR else type_
    if name == "max" or (name in ("min", "lowest") and isinstance(whole, t.Int)):
        return call("largest" if name == "max" else "smallest", result=whole)
    if name == "lowest":
        return call("neg", call("largest", result=whole))
    if isinstance(whole, t.Int) and whole.bounds and name in ("digits", "digits10", "epsilon"):
        high = whole.bounds[1]
        return integer({"digits": high.bit_length(), "digits10": len(str(high)) - 1}.get(name, 0))
    raise Refusal(f"`numeric_limits::{name}`")
