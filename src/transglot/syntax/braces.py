"""What the languages with braces and semicolons have in common."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from tree_sitter import Node

from transglot.syntax.base import Parts, Syntax
from transglot.syntax.literals import quote, unescape
from transglot.syntax.parentheses import PRIMARIES, as_whole_value, operator_of, with_operands
from transglot.syntax.tokens import NEWLINE, Kind, Token
from transglot.syntax.trees import text_of, walk, without_parentheses

_BODY_FIELDS = ("body", "consequence", "alternative")
_DECLARATORS = ("variable_declarator", "init_declarator")
_VALUE_LISTS = {
    "argument_list", "subscript_argument_list", "dimensions_expr", "condition_clause", "ternary_expression",
    "conditional_expression",
}  # fmt: skip
_EFFECTS = {"update_expression", "assignment_expression", "call_expression", "method_invocation"}
_COMPOUND = {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"}


def _step(target: Node, operator: str, value: str, whole: Node) -> Parts | None:
    """`++i` and `i += 1` as `i++`, where the value is not used."""
    parent = whole.parent
    is_statement = parent and (
        parent.type == "expression_statement" or whole in parent.children_by_field_name("update")
    )
    is_step = operator in ("+=", "-=") and value == "1" and target.type == "identifier"
    return [target, Token(operator[0] * 2)] if is_statement and is_step else None


def _assignment(node: Node) -> Parts | None:
    """`x = x + y` as `x += y`."""
    target, operator, value = node.children[0], text_of(node.children[1]), node.children[2]
    bare = without_parentheses(value)
    is_place = all(part.type not in _EFFECTS for part in walk(target))
    is_own = operator_of(bare) in _COMPOUND and text_of(bare.children[0]) == text_of(target)
    if operator == "=" and is_place and is_own:
        operator, bare = operator_of(bare) + "=", without_parentheses(value := bare.children[2])
    whole: Parts = [target, Token(operator), value if bare.type == "comma_expression" else bare]
    return _step(target, operator, text_of(bare), node) or whole


def _without_false(node: Node) -> Parts | None:
    """`x == false` as `!x`."""
    is_test = operator_of(node) == "==" and node.children[2].type == "false"
    return [Token("!"), node.children[0]] if is_test and node.children[0].type in PRIMARIES else None


class BraceSyntax(Syntax):
    block_type: ClassVar[str]
    declaration_type: ClassVar[str]  # of local variables
    control_types: ClassVar[frozenset[str]]  # statements whose body may lack braces

    def parts(self, node: Node) -> Parts | None:
        if self.atom_kinds.get(node.type) is not Kind.COMMENT:
            return None
        comment = Token(text_of(node).strip(), Kind.COMMENT, node.start_byte)
        before, after = node.prev_sibling, node.next_sibling
        starts_line = before is None or before.end_point.row < node.start_point.row
        ends_line = comment.text.startswith("/*") and after and after.start_point.row > node.end_point.row
        return [*[Token(NEWLINE)] * starts_line, comment, *[Token(NEWLINE)] * bool(ends_line)]

    def normal_parts(self, node: Node) -> Parts | None:
        """Every body gets braces, every variable its own declaration, and every update the same form."""
        if node.type == self.declaration_type:
            return self._separate_declarations(node)
        if node.type == "update_expression" and (sign := text_of(node.children[0])) in ("++", "--"):
            return _step(node.children[-1], sign[0] + "=", "1", node)
        if node.type == "assignment_expression" and node.child_count == 3:
            return _assignment(node)
        if node.type == "binary_expression":
            return _without_false(node) or with_operands(node)
        if node.type in _VALUE_LISTS:
            return [as_whole_value(child) for child in node.children]
        if node.type == "array_access":
            return [node.children[0], *map(as_whole_value, node.children[1:])]
        if node.type in self.control_types:
            bodies = [node.child_by_field_name(field) for field in _BODY_FIELDS]
            if node.type == "else_clause":
                bodies = [node.children[-1]]
            return [
                p for child in node.children for p in (self._braced(child) if child in bodies else [child])
            ]
        if node.type == "return_statement":
            return [without_parentheses(child) for child in node.children]
        if node.type in _DECLARATORS and (value := node.child_by_field_name("value")):
            bare = without_parentheses(value)
            if bare != value and bare.type != "comma_expression":
                return [bare if child == value else child for child in node.children]
        return None

    def _separate_declarations(self, node: Node) -> Parts | None:
        declarators, children = node.children_by_field_name("declarator"), node.children
        shared = children[: children.index(declarators[0])] if declarators else []
        defines_type = any(part.child_by_field_name("body") for part in shared)
        if not declarators or defines_type or not node.parent or node.parent.type != self.block_type:
            return None
        return [part for one in declarators for part in (*shared, *self.declarator_parts(one), Token(";"))]

    def declarator_parts(self, declarator: Node) -> Parts:
        return [declarator]

    def _braced(self, body: Node) -> Parts:
        is_chained = body.type == "if_statement" and text_of(body.prev_sibling) == "else"
        if body.type in (self.block_type, "else_clause") or is_chained:
            return [body]
        return [Token("{"), *([] if text_of(body) == ";" else [body]), Token("}")]

    def without_comments(self, tokens: Sequence[Token]) -> list[Token]:
        code = [token for token in tokens if token.kind is not Kind.COMMENT]
        has_directives = any(token.text.startswith("#") for token in code)
        return [token for token in code if has_directives or token.text != NEWLINE]

    def spaced(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        gap = ""
        for word in words:
            yield ("\n", "") if word == NEWLINE and gap != "\n" else (gap, "" if word == NEWLINE else word)
            gap = "\n" if word.startswith("//") else "" if word == NEWLINE else " "

    def text_value(self, literal: str) -> str | None:
        is_plain = literal[:1] in "\"'" and literal[-1:] == literal[:1] and not literal.startswith('"""')
        return unescape(literal[1:-1]) if is_plain else None

    def write_character(self, value: str) -> str:
        return quote(value, "'")
