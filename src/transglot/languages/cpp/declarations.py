"""What a C++ declaration says of itself: its qualifiers, its names and its place."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from transglot.languages.cpp.syntax import SYNTAX, declared_names
from transglot.syntax.trees import ancestors, text_of, walk

CLASSES = ("class_specifier", "struct_specifier")
TYPES = (*CLASSES, "enum_specifier")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*(<[^<>]*>[^<>]*)*>")


def is_static(node: Node) -> bool:
    return any(
        child.type == "storage_class_specifier" and text_of(child) == "static" for child in node.children
    )


def is_const(node: Node) -> bool:
    return any(
        child.type == "type_qualifier" and text_of(child).startswith("const") for child in node.children
    )


def function_declarator(node: Node) -> Node | None:
    """Of a function's definition or prototype, or of one declarator; None for a variable."""
    outermost = node if node.type.endswith("_declarator") else node.child_by_field_name("declarator")
    inside = walk(outermost, lambda inner: inner.type != "init_declarator") if outermost else iter(())
    found = next((inner for inner in inside if inner.type.endswith("function_declarator")), None)
    is_pointer = found is not None and found.children[0].type == "parenthesized_declarator"
    return None if is_pointer or (outermost and outermost.type == "init_declarator") else found


def split_name(spelling: str) -> tuple[list[str], str]:
    """`Stack<T>::operator <` as its scopes and its own name, `operator<`."""
    scopes, keyword, symbol = re.split(r"\b(operator)\b|$", spelling, maxsplit=1)
    *path, name = (word.strip() for word in _TEMPLATE_ARGUMENTS.sub("", scopes).split("::"))
    if keyword:
        symbol = symbol.strip()
        name = (
            f"operator {symbol.partition('(')[0].strip()}"
            if symbol[:1].isalpha()
            else "operator" + symbol.replace(" ", "")
        )
    return path, name


def type_name(node: Node) -> str:
    """Of a class or an enum, which may have its name from a `typedef`."""
    named = node.child_by_field_name("name")
    if named is None and node.parent and node.parent.type == "type_definition":
        named = node.parent.child_by_field_name("declarator")
    return split_name(text_of(named))[1]


def types_in(declaration: Node) -> list[Node]:
    """The classes and enums that it defines, outermost first."""
    inside = walk(declaration, lambda node: node.type not in ("function_definition", "lambda_expression"))
    return [
        node for node in inside if node.type in TYPES and node.child_by_field_name("body") and type_name(node)
    ]


def members_of(class_: Node) -> Iterator[tuple[Node, bool]]:
    """Each with whether it is public."""
    body, is_public = class_.child_by_field_name("body"), class_.type != "class_specifier"
    for node in body.named_children if body else ():
        if node.type == "access_specifier":
            is_public = text_of(node) == "public"
        elif not node.is_extra:
            yield node, is_public


def unwrapped(node: Node) -> Node:
    while node.type in ("template_declaration", "friend_declaration") and node.named_children:
        node = node.named_children[-1]
    return node


def data_members(class_: Node) -> Iterator[tuple[str, Node, Node, bool]]:
    """Each one's name, declaration and declarator, and whether it is public."""
    for member, is_public in members_of(class_):
        for declarator in (
            member.children_by_field_name("declarator") if member.type == "field_declaration" else ()
        ):
            if not function_declarator(declarator) and (names := declared_names(declarator)):
                yield text_of(names[0]), member, declarator, is_public


def base_spellings(class_: Node) -> list[str]:
    clauses = (child for child in class_.children if child.type == "base_class_clause")
    named = (node for clause in clauses for node in clause.named_children)
    return [text_of(node) for node in named if node.type != "access_specifier" and not node.is_extra]


def template_parameters(node: Node) -> list[Node]:
    """Those of the headers right before a declaration."""
    found: list[Node] = []
    while (node := node.parent or node).type == "template_declaration":
        header = node.child_by_field_name("parameters")
        found += header.named_children if header else []
    return found


def namespaces_of(node: Node) -> list[str]:
    around = (each for each in ancestors(node) if each.type == "namespace_definition")
    return [name for each in around if (name := text_of(each.child_by_field_name("name")))][::-1]


def names_declared(node: Node) -> frozenset[str]:
    """Of a variable, a prototype, an alias, or a type with its enumerators."""
    if node.type not in (*TYPES, "union_specifier", "declaration", "type_definition", "alias_declaration"):
        return frozenset()
    inside = walk(
        node,
        lambda inner: inner.type not in ("field_declaration_list", "parameter_list", "lambda_expression"),
    )
    # `struct Node* head;` only mentions its class.
    declaring = (
        inner
        for inner in inside
        if inner == node or inner.type not in TYPES or inner.child_by_field_name("body")
    )
    return frozenset(text_of(name) for inner in declaring for name, _ in SYNTAX.declarations(inner))
