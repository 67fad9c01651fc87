"""C++'s standard library: the table, the exceptions, and the helpers that stand in for what it lacks."""

from transglot.ir import types as t
from transglot.ir.nodes import Call, Expr, Failure, Literal
from transglot.ir.table import Table
from transglot.languages.reading.base import by_name
from transglot.languages.reading.supplement import Supplement
from transglot.languages.writing.helpers import Helpers

_KEEP_TYPE = frozenset(
    {"add", "sub", "mul", "neg", "abs", "trunc_div", "trunc_mod", "choose", "bit_and", "bit_or", "shl", "shr"}
)
_OTHER_TYPE = frozenset(
    {
        "len",
        "list.count",
        "list.lower_bound",
        "list.upper_bound",
        "list.find_or_end",
        "int.bit_length",
        "int.gcd",
        "largest",
        "smallest",
    }
)


def is_inexact(expr: Expr) -> bool:
    """Whether C++ may give it another type than the IR does, as it gives a length a wider one."""
    if isinstance(expr, Literal):
        return isinstance(expr.type, t.Str | t.OptionalOf | t.ObjectOf) or (
            isinstance(expr.type, t.Int) and (expr.type.bits or 0) < 32
        )
    if not isinstance(expr, Call):
        return False
    if expr.op in _KEEP_TYPE:
        return any(is_inexact(arg) for arg in expr.args if arg.type != t.BOOL or expr.type == t.BOOL)
    return (
        expr.op in _OTHER_TYPE
        or (expr.op == "list.at" and expr.type == t.BOOL)
        or (expr.op == "convert" and not isinstance(expr.type, t.Scalar | t.Str))
    )


TABLE = Table(
    __name__,
    built_in="convert wrap concat print print.error list.of set.of map.of tuple.of tuple.get apply "
    "is_instance downcast super construct construct.error same same_class object.copy any.holds",
    classes={
        "inexact": lambda expr: is_inexact(expr) or (isinstance(expr, Call) and expr.op == "convert"),
        "of_objects": lambda expr: any(
            isinstance(each, t.ObjectOf | t.Dynamic) for each in t.nested_types(expr.type)
        ),
    },
)
HELPERS = Helpers(__name__, "helpers.hpp")
SUPPLEMENT = Supplement(__name__)

EXCEPTIONS = {
    Failure.ANY: "exception",
    Failure.STATE: "runtime_error",
    Failure.VALUE: "invalid_argument",
    Failure.INDEX: "out_of_range",
    Failure.KEY: "range_error",
    Failure.ARITHMETIC: "domain_error",
    Failure.UNSUPPORTED: "logic_error",
    Failure.ASSERTION: "logic_error",
    Failure.END_OF_INPUT: "range_error",
    Failure.FILE: "ios::failure",
}
FAILURES = by_name({
    "exception": (Failure.ANY,),
    "bad_alloc bad_cast system_error": (Failure.STATE,),
    "runtime_error": (Failure.STATE, Failure.ARITHMETIC),
    "logic_error": (Failure.UNSUPPORTED, Failure.VALUE, Failure.INDEX, Failure.KEY),
    "invalid_argument length_error": (Failure.VALUE,),
    "out_of_range": (Failure.INDEX, Failure.KEY),
    "domain_error overflow_error underflow_error range_error": (Failure.ARITHMETIC,),
})  # fmt: skip
INCLUDES = {
    "dynamic_pointer_cast": "#include <memory>",
    "hash": "#include <functional>",
    "bit_cast": "#include <bit>",
    "weak_ordering": "#include <compare>",
    "TextWriter": "#include <fstream>",
    "read_file": "#include <fstream>",
    "nanoseconds": "#include <chrono>",
    **dict.fromkeys(
        ("FileError", "TextReader", "read_word", "read_line", "read_until"), "#include <iostream>"
    ),
    **dict.fromkeys(
        [
            "cosh",
            "expm1",
            "isfinite",
            "isinf",
            "isnan",
            "log1p",
            "nearbyint",
            "nextafter",
            "signbit",
            "sinh",
            "tanh",
        ],
        "#include <cmath>",
    ),
    "BigInt": "#include <compare>",
    "Object": "#include <compare>",
    "typeid": "#include <typeinfo>",
}
"""For what is written but is none of the standard names that a snippet may use."""
