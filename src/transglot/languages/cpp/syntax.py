"""C++'s tokens, scopes and normal form."""

import re
from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType

import tree_sitter_cpp
from tree_sitter import Node, Tree

from transglot.languages.cpp.names import RESERVED, STANDARD_NAMES, USING_STD
from transglot.syntax.base import Parts
from transglot.syntax.braces import BraceSyntax
from transglot.syntax.literals import LONG, SINGLE, UNSIGNED, Number
from transglot.syntax.parentheses import operator_of
from transglot.syntax.scopes import Declaration
from transglot.syntax.tokens import NEWLINE, Kind, Token
from transglot.syntax.trees import text_of

_CLASSES = frozenset({"class_specifier", "struct_specifier", "union_specifier"})
_LOOPS = frozenset({"for_statement", "for_range_loop", "while_statement", "do_statement"})
_DECLARATIONS = {
    "declaration", "parameter_declaration", "optional_parameter_declaration", "type_definition",
    "function_definition", "for_range_loop",
}  # fmt: skip
_NAMED = _CLASSES | {
    "enum_specifier",
    "enumerator",
    "alias_declaration",
    "preproc_def",
    "preproc_function_def",
}
_DIRECTIVES = {"preproc_include", "preproc_def", "preproc_function_def", "preproc_call"}
_CONDITIONALS = {"preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "preproc_elifdef"}
_SYNONYMS = {"and": "&&", "or": "||", "not": "!", "xor": "^", "not_eq": "!=", "NULL": "nullptr"}
_SCOPE = re.compile(rb"(\branges\s*)?::\s*")
# As in `class LIB_API Box {`, which the grammar takes for a function.
_CLASS_MACRO = re.compile(
    r"^[ \t]*(?:class|struct)[ \t]+([A-Z][A-Z\d_]+)"
    r"(?=\s+(?!final\b)\w+\s*(?:final\s*)?(?:\{\s*(?!\d|\})|:(?!:)))",
    re.M,
)
_RAW_STRING = re.compile(r'R"([^(]*)\((.*)\)\1"', re.S)


def declared_names(declarator: Node | None) -> list[Node]:
    """The names at the core of a declarator such as `*(&table)[3]`."""
    while declarator and declarator.type.endswith("_declarator"):
        if declarator.type == "structured_binding_declarator":
            return declarator.named_children
        declarator = declarator.child_by_field_name("declarator") or next(
            iter(declarator.named_children), None
        )
    return [declarator] if declarator else []


def _membership(node: Node) -> Parts | None:
    """`m.find(k) != m.end()` as `m.contains(k)`."""
    if (operator := operator_of(node)) not in ("==", "!=") or node.children[0].type != "call_expression":
        return None
    (method, *arguments), end = node.children[0].children, "".join(text_of(node.children[2]).split())
    if method.type != "field_expression" or text_of(method.children[-1]) != "find":
        return None
    if end != "".join(text_of(method).split()).removesuffix("find") + "end()":
        return None
    test: Parts = [*method.children[:-1], Token("contains", Kind.MEMBER), *arguments]
    return test if operator == "!=" else [Token("!"), *test]


class CppSyntax(BraceSyntax):
    name = "cpp"
    suffixes = (".cpp", ".cc", ".cxx", ".h", ".hh", ".hpp")
    reserved = RESERVED
    standard_names = STANDARD_NAMES
    shared_spelling = MappingProxyType({"nullptr": "null"})

    atom_kinds = MappingProxyType({
        "string_literal": Kind.STRING, "raw_string_literal": Kind.STRING, "char_literal": Kind.CHARACTER,
        "number_literal": Kind.NUMBER, "user_defined_literal": Kind.SYMBOL, "comment": Kind.COMMENT,
    })  # fmt: skip
    name_types = frozenset(
        {"identifier", "type_identifier", "field_identifier", "namespace_identifier", "statement_identifier"}
    )
    scope_types = _LOOPS | {"function_definition", "compound_statement", "lambda_expression", "if_statement"}
    function_types = frozenset({"function_definition"})
    function_wrappers = frozenset({"template_declaration"})
    owner_types = _CLASSES | {"namespace_definition"}
    block_type = "compound_statement"
    declaration_type = "declaration"
    control_types = _LOOPS | {"if_statement", "else_clause"}

    def parse(self, code: str) -> Tree:
        return super().parse(
            _CLASS_MACRO.sub(lambda found: found[0].removesuffix(found[1]).ljust(len(found[0])), code)
        )

    def parts(self, node: Node) -> Parts | None:
        kind = node.type
        if kind in _DIRECTIVES:  # one token, since spaces matter in `#define F(x)`
            return [Token(NEWLINE), Token(text_of(node).strip(), start=node.start_byte), Token(NEWLINE)]
        if kind in _CONDITIONALS:
            head = (
                node.child_by_field_name("condition") or node.child_by_field_name("name") or node.children[0]
            )
            ends = [child for child in node.children if child == head or child.type == "#endif"]
            parts: list[Node | Token] = []
            for child in node.children:
                parts += [Token(NEWLINE)] * child.type.startswith("#")
                parts += [child, Token(NEWLINE)] if child in ends else [child]
            return parts
        if kind == "number_literal" and (text := text_of(node))[0] in "+-":
            return [Token(text[0], start=node.start_byte), Token(text[1:], Kind.NUMBER, node.start_byte + 1)]
        return super().parts(node)

    def normal_parts(self, node: Node) -> Parts | None:
        """`std::` and linkage go, and `long long int` and alternative operators get one spelling."""
        kind = node.type
        if kind in _SYNONYMS:
            return [Token(_SYNONYMS[kind], start=node.start_byte)]
        if kind == "qualified_identifier" and text_of(node.child_by_field_name("scope")) == "std":
            return node.children[-1:]
        if kind == "storage_class_specifier" and node.parent and node.parent.type == "function_definition":
            return []
        if kind == "sized_type_specifier" and text_of(node).split()[-2:] == ["long", "int"]:
            return node.children[:-1]
        return _membership(node) or super().normal_parts(node)

    def declarations(self, node: Node) -> Iterable[Declaration]:
        kind = node.type
        if kind in _DECLARATIONS:
            names = [name for d in node.children_by_field_name("declarator") for name in declared_names(d)]
        elif kind in _NAMED:
            names = node.children_by_field_name("name")
        elif kind == "type_parameter_declaration":
            names = node.named_children
        else:
            return ()
        is_function = kind == "function_definition"
        return [Declaration(name, is_function) for name in names if name.type in self.name_types]

    def namespace(self, name: Node, parent: Node) -> str | None:
        if name.type == "field_identifier":
            return None
        if parent.type in ("template_type", "template_function"):
            name, parent = parent, parent.parent or parent
        if parent.type == "qualified_identifier" and parent.child_by_field_name("name") == name:
            return "std" if text_of(parent.child_by_field_name("scope")) == "std" else None
        return ""

    def function_name(self, node: Node) -> Node | None:
        return next(iter(declared_names(node.child_by_field_name("declarator"))), None)

    def library_names(self, tokens: Sequence[Token]) -> Iterator[str]:
        # The grammar takes `size_t` and `NULL` for keywords.
        return (token.text for token in tokens if token.kind in (Kind.FREE, Kind.SYMBOL))

    def imports(self, code: str) -> list[str]:
        tokens, data = self.standard_tokens(code), code.encode()
        scopes = {found.end(): found[1] for found in _SCOPE.finditer(data)}
        needs_using = any(self.library_names([each for each in tokens if each.start not in scopes]))
        # A name in `std::ranges` is declared in the same header as its namesake in `std`.
        in_ranges = (each.text for each in tokens if scopes.get(each.start))
        headers = self.missing_imports(code, [*self.library_names(tokens), *in_ranges])
        return headers + [USING_STD] * (needs_using and USING_STD not in code)

    def text_value(self, literal: str) -> str | None:
        raw = _RAW_STRING.fullmatch(literal)
        return raw[2] if raw else super().text_value(literal)

    def write_number(self, number: Number) -> str:
        if number.is_real:
            return number.digits + "f" * (SINGLE in number.widths)
        return number.digits + "U" * (UNSIGNED in number.widths) + "LL" * (LONG in number.widths)


SYNTAX = CppSyntax(tree_sitter_cpp.language())
