"""What the languages with braces and semicolons have in common."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from tree_sitter import Node

from transglot.syntax.base import Parts, Syntax
from transglot.syntax.literals import quote, unescape
from transglot.syntax.tokens import NEWLINE, Kind, Token
from transglot.syntax.trees import text_of, without_parentheses

_BODY_FIELDS = ("body", "consequence", "alternative")
_VALUE_FIELDS = {"assignment_expression": "right", "variable_declarator": "value", "init_declarator": "value"}


def _step(node: Node) -> Parts | None:
    """`++i` and `i += 1` as `i++`, where the value is not used."""
    parent = node.parent
    is_statement = parent and (
        parent.type == "expression_statement" or node in parent.children_by_field_name("update")
    )
    texts = [text_of(child) for child in node.children]
    if is_statement and texts[0] in ("++", "--") and node.children[1].type == "identifier":
        return node.children[::-1]
    if is_statement and texts[1:] in (["+=", "1"], ["-=", "1"]) and node.children[0].type == "identifier":
        return [node.children[0], Token(texts[1][0] * 2)]
    return None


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
        """Every body gets braces, every variable its own declaration, and every step by one the same form.

        A whole returned or assigned value loses its parentheses.
        """
        if node.type == self.declaration_type:
            return self._separate_declarations(node)
        if node.type in ("update_expression", "assignment_expression") and (step := _step(node)):
            return step
        if node.type in self.control_types:
            bodies = [node.child_by_field_name(field) for field in _BODY_FIELDS]
            if node.type == "else_clause":
                bodies = [node.children[-1]]
            return [
                p for child in node.children for p in (self._braced(child) if child in bodies else [child])
            ]
        if node.type == "return_statement":
            return [without_parentheses(child) for child in node.children]
        if node.type in _VALUE_FIELDS and (value := node.child_by_field_name(_VALUE_FIELDS[node.type])):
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
