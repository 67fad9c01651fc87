"""The value of a condition of the preprocessor, once its macros are expanded."""

import operator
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
    "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_,
}  # fmt: skip


def holds(condition: str) -> bool:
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
        return text_of(node) == "true"
    if node.type == "unary_expression" and symbol == "!":
        return not _value(parts(node)[0])
    if node.type == "binary_expression" and symbol in _BINARY:
        return _BINARY[symbol](*map(_value, parts(node)))
    raise Refusal("this condition of the preprocessor")
