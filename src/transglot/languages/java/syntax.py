"""Java's tokens, scopes and normal form."""

import textwrap
from collections.abc import Iterable
from types import MappingProxyType

import tree_sitter_java
from tree_sitter import Node

from transglot.languages.java.names import RESERVED, STANDARD_NAMES
from transglot.syntax.base import Parts
from transglot.syntax.braces import BraceSyntax
from transglot.syntax.literals import LONG, SINGLE, Number, unescape
from transglot.syntax.parentheses import operator_of
from transglot.syntax.scopes import Declaration
from transglot.syntax.tokens import Kind

_CLASSES = frozenset({"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"})
_METHODS = frozenset({"method_declaration", "constructor_declaration"})
_LOOPS = frozenset({"for_statement", "enhanced_for_statement", "while_statement", "do_statement"})
_LOCALS = {"formal_parameter", "catch_formal_parameter", "resource", "instanceof_expression"}
_REALS = ["decimal_floating_point_literal", "hex_floating_point_literal"]
_INTEGERS = [f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")]
_MAX_INT = 2**31 - 1


class JavaSyntax(BraceSyntax):
    name = "java"
    suffixes = (".java",)
    reserved = RESERVED
    standard_names = STANDARD_NAMES
    shared_spelling = MappingProxyType({"boolean": "bool", "String": "string"})
    function_prefix = "static "

    atom_kinds = MappingProxyType({
        "string_literal": Kind.STRING, "character_literal": Kind.CHARACTER,
        "line_comment": Kind.COMMENT, "block_comment": Kind.COMMENT,
        **dict.fromkeys(_INTEGERS + _REALS, Kind.NUMBER),
    })  # fmt: skip
    name_types = frozenset({"identifier", "type_identifier"})
    scope_types = (
        _CLASSES | _METHODS | _LOOPS | {"block", "switch_block", "lambda_expression", "catch_clause"}
    )
    function_types = _METHODS
    owner_types = _CLASSES
    block_type = "block"
    declaration_type = "local_variable_declaration"
    control_types = _LOOPS | {"if_statement"}

    def normal_parts(self, node: Node) -> Parts | None:
        """Modifiers and `== true` go, and `int a[]` becomes `int[] a`."""
        if node.type == "modifiers":
            return []
        if operator_of(node) == "==" and node.children[2].type == "true":
            return node.children[:1]
        if node.type == "formal_parameter" and (brackets := node.child_by_field_name("dimensions")):
            return [*node.children[:-2], brackets, node.children[-2]]
        return super().normal_parts(node)

    def declarator_parts(self, declarator: Node) -> Parts:
        brackets = declarator.child_by_field_name("dimensions")
        return [brackets, *(c for c in declarator.children if c != brackets)] if brackets else [declarator]

    def declarations(self, node: Node) -> Iterable[Declaration]:
        kind = node.type
        if kind in _CLASSES or kind in ("method_declaration", "enum_constant"):
            return [Declaration(name, hoisted=True) for name in node.children_by_field_name("name")]
        if kind == "variable_declarator" or kind in _LOCALS:
            is_field = node.parent is not None and node.parent.type == "field_declaration"
            return [Declaration(name, is_field) for name in node.children_by_field_name("name")]
        if kind == "enhanced_for_statement":
            names = node.children_by_field_name("name")
        elif kind == "lambda_expression":
            names = node.children_by_field_name("parameters")
        elif kind in ("inferred_parameters", "type_parameter", "labeled_statement"):
            names = node.named_children
        else:
            return ()
        return [Declaration(name, hoisted=False) for name in names if name.type in self.name_types]

    def namespace(self, name: Node, parent: Node) -> str | None:
        """A method and a variable may share a name."""
        kind = parent.type
        if kind in ("method_invocation", "method_declaration") and parent.child_by_field_name("name") == name:
            return None if parent.child_by_field_name("object") else "method"
        is_path = kind in ("field_access", "scoped_identifier", "scoped_type_identifier", "method_reference")
        return None if is_path and parent.start_byte != name.start_byte else ""

    def text_value(self, literal: str) -> str | None:
        if not literal.startswith('"""'):
            return super().text_value(literal)
        # The closing line of a text block counts towards its margin even when blank.
        lines = textwrap.dedent(literal[3:-3].partition("\n")[2] + "$")[:-1].split("\n")
        return unescape("\n".join(line.rstrip() for line in lines))

    def write_number(self, number: Number) -> str:
        if number.is_real:
            return number.digits + "f" * (SINGLE in number.widths)
        limit = _MAX_INT if number.digits.isdigit() else 2 * _MAX_INT + 1
        return number.digits + "L" * (LONG in number.widths or int(number.digits, 0) > limit)


SYNTAX = JavaSyntax(tree_sitter_java.language())
