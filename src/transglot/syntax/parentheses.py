"""The parentheses of the normal form. All languages get the same, so a model only has to copy them."""

from tree_sitter import Node

from transglot.syntax.base import Parts
from transglot.syntax.tokens import Token
from transglot.syntax.trees import text_of, without_parentheses

OPERATIONS = frozenset({"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"})
PRIMARIES = frozenset({
    "identifier", "call", "call_expression", "method_invocation", "subscript", "subscript_expression",
    "array_access", "attribute", "field_expression", "field_access",
})  # fmt: skip
_TIGHT = PRIMARIES | {"unary_expression", "unary_operator", "cast_expression", "decimal_integer_literal"}
_OR, _AND, _COMPARISON, _BITS, _SUM, _PRODUCT = range(6)
_RANKS = {
    **dict.fromkeys(("||", "or"), _OR),
    **dict.fromkeys(("&&", "and"), _AND),
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"), _COMPARISON),
    **dict.fromkeys(("|", "^", "&", "<<", ">>", ">>>"), _BITS),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/", "//", "%"), _PRODUCT),
}


def operator_of(node: Node) -> str:
    """Of a plain operation on two operands, and else ""."""
    is_plain = node.type in OPERATIONS and node.child_count == 3
    return operator if is_plain and (operator := text_of(node.children[1])) in _RANKS else ""


def as_whole_value(node: Node) -> Node:
    """Without the parentheses that an argument or an index does not need."""
    bare = without_parentheses(node)
    return bare if bare.type in _TIGHT or bare.type in OPERATIONS else node


def with_operands(node: Node) -> Parts | None:
    """An operation with parentheses where they are needed, around bit operations, and around `&&` in `||`."""
    if not (operator := operator_of(node)):
        return None
    left, middle, right = node.children
    return [*_operand(left, operator, is_left=True), middle, *_operand(right, operator, is_left=False)]


def _operand(node: Node, outer: str, is_left: bool) -> Parts:
    bare = without_parentheses(node)
    if not (inner := operator_of(bare)):
        return [bare if bare.type in _TIGHT else node]
    own, around = _RANKS[inner], _RANKS[outer]
    if own == around == _BITS:  # Python's grammar ranks these wrongly among themselves
        return [bare if is_left and inner == outer else node]
    binds = own > around or (own == around != _COMPARISON and is_left)
    is_plain = binds and _BITS not in (own, around) and (own, around) != (_AND, _OR)
    return [bare] if is_plain else [Token("("), bare, Token(")")]
