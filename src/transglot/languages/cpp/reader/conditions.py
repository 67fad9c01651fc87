"""The value of a condition of the preprocessor, once its macros are expanded."""

import operator
import re
from collections.abc import Callable, Mapping

from tree_sitter import Node

from transglot.ir.refusal import Refusal
from transglot.languages.cpp.syntax import SYNTAX
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.literals import read_number
from transglot.syntax.trees import text_of

_BINARY: Mapping[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b), "&&": lambda a, b: bool(a and b), "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "+": operator.add,
    "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63),
    "/": lambda a, b: b and int(a / b), "%": lambda a, b: b and a - b * int(a / b),
}  # fmt: skip


_UNARY: Mapping[str, Callable[[int], int]] = {
    "!": operator.not_,
    "-": operator.neg,
    "+": int,
    "~": operator.inv,
}
_KNOWN = {
    "true": 1, "CHAR_BIT": 8, "UCHAR_MAX": 2**8 - 1, "USHRT_MAX": 2**16 - 1, "INT_MAX": 2**31 - 1,
    **dict.fromkeys(("UINT_MAX", "UINT32_MAX"), 2**32 - 1),
    **dict.fromkeys(("LONG_MAX", "LLONG_MAX", "INT64_MAX"), 2**63 - 1),
    **dict.fromkeys(("ULONG_MAX", "ULLONG_MAX", "UINT64_MAX", "SIZE_MAX", "UINTPTR_MAX"), 2**64 - 1),
}  # fmt: skip


def holds(condition: str) -> bool:
    condition = re.sub(r"(__has_\w+)\s*\([^()]*\)", r"\1", condition)
    directive = SYNTAX.parse(f"#if {condition}\n#endif\n").root_node.children[0]
    if directive.has_error:
        raise Refusal("this condition of the preprocessor")
    return bool(_value(child(directive, "condition")))


def _value(node: Node) -> int:
    """A name that is left counts as zero, and so does a question to the compiler, such as `__has_feature`."""
    symbol = text_of(node.child_by_field_name("operator"))
    if node.type == "parenthesized_expression":
        return _value(parts(node)[0])
    if (
        node.type == "number_literal"
        and (number := read_number(text_of(node).lstrip("-")))
        and not number.is_real
    ):
        return int(number.digits, 0) * (-1 if text_of(node).startswith("-") else 1)
    if node.type in ("identifier", "call_expression"):
        return _KNOWN.get(text_of(node), 0)
    if node.type == "unary_expression":
        return _UNARY[symbol](_value(parts(node)[0]))
    if node.type == "binary_expression" and symbol in _BINARY:
        return _BINARY[symbol](*map(_value, parts(node)))
    raise Refusal("this condition of the preprocessor")
