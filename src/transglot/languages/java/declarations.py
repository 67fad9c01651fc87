"""What a Java declaration says of itself: its modifiers, its names and its place."""

import re

from tree_sitter import Node

from transglot.languages.java.syntax import SYNTAX
from transglot.syntax.trees import ancestors, text_of


def modifiers(node: Node) -> set[str]:
    first = next(iter(node.children), None)
    return {word.type for word in first.children} if first and first.type == "modifiers" else set()


def is_static(node: Node) -> bool:
    return "static" in modifiers(node) or node.type == "static_initializer"


def name_of(node: Node) -> str:
    return text_of(node.child_by_field_name("name"))


def members_of(class_: Node) -> list[Node]:
    body = class_.child_by_field_name("body")
    nodes = body.named_children if body else []
    return [
        each
        for node in nodes
        for each in (node.named_children if node.type == "enum_body_declarations" else [node])
    ]


def is_main(method: Node) -> bool:
    declared = text_of(method.child_by_field_name("parameters"))
    return name_of(method) == "main" and bool(re.search(r"String.*(\[|\.\.\.)", declared))


def package_of(root: Node) -> str:
    declared = (node.named_children[-1] for node in root.children if node.type == "package_declaration")
    return text_of(next(declared, None))


def public_class(root: Node) -> str:
    """The name that the file must have, if it must have one."""
    classes = (node for node in root.children if node.type in SYNTAX.owner_types)
    return next((name_of(node) for node in classes if "public" in modifiers(node)), "")


def binary_name(node: Node) -> str:
    """Of a class, or of the class around a member: `package.Outer$Inner`."""
    *path, root = node, *ancestors(node)
    name = "$".join(name_of(each) for each in reversed(path) if each.type in SYNTAX.owner_types)
    return ".".join(filter(None, (package_of(root), name)))
