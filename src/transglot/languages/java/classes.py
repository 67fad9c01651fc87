"""What the checker needs to know of a Java class in order to build its objects."""

import re
from collections.abc import Collection

from tree_sitter import Node

from transglot.languages.brace_harness import assigned_names
from transglot.languages.java.declarations import binary_name, is_static, members_of, modifiers, name_of
from transglot.languages.java.signatures import Classes, TypeReader
from transglot.languages.outline import Class, Field, Parameter, Part, Signature
from transglot.syntax.trees import text_of

_RECORD_METHODS = {"equals": 1, "hashCode": 0, "toString": 0}
_SUPERTYPES = ("superclass", "super_interfaces", "extends_interfaces")


def read_class(node: Node, part: Part, class_names: Classes) -> Class:
    members, reader = members_of(node), TypeReader(node, class_names)
    methods = [member for member in members if member.type == "method_declaration"]
    managed = {name for method in methods for name in assigned_names(method)}
    fields = [
        Field(
            Parameter(name_of(declarator), reader.declared(member, declarator)),
            "private" not in modifiers(member),
            "final" not in modifiers(member),
            name_of(declarator) in managed,
        )
        for member in members
        if member.type == "field_declaration" and not is_static(member)
        for declarator in member.children_by_field_name("declarator")
    ]
    constructors = [member for member in members if member.type == "constructor_declaration"]
    implicit = [Signature()] * (node.type == "class_declaration" and not constructors)
    if is_record := node.type == "record_declaration":
        components = reader.parameters(node)
        fields = [Field(each, is_public=True, is_assignable=False, is_managed=False) for each in components]
        written = ([each.type for each in reader.parameters(constructor)] for constructor in constructors)
        implicit = [Signature(components)] * ([each.type for each in components] not in written)
    supertypes = " ".join(text_of(child) for child in node.children if child.type in _SUPERTYPES)
    return Class(
        name_of(node),
        binary_name(node),
        part,
        bases=tuple(re.findall(r"\b[A-Z]\w*(?![\w.])", re.sub(r"<[^<>]*(<[^<>]*>[^<>]*)*>", "", supertypes))),
        fields=tuple(fields),
        constants=tuple(name_of(member) for member in members if member.type == "enum_constant"),
        is_declared_abstract="abstract" in modifiers(node),
        can_be_made=is_record or (node.type == "class_declaration" and not needs_outer_object(node)),
        implicit_constructors=tuple(implicit),
        implicit_methods=_RECORD_METHODS if is_record else {},
    )


def is_plain(class_: Node, extended: Collection[str]) -> bool:
    """Whether a class only holds methods, so that one new object is as good as another."""
    has_supertypes = any(child.type in _SUPERTYPES for child in class_.children)
    state = ("field_declaration", "constructor_declaration", "block")
    has_state = any(member.type in state and not is_static(member) for member in members_of(class_))
    return _is_concrete(class_) and not (has_supertypes or has_state or name_of(class_) in extended)


def only_method(interface: Node) -> Node | None:
    methods = [each for each in members_of(interface) if each.type == "method_declaration"]
    abstract = [each for each in methods if not each.child_by_field_name("body")]
    is_alone = interface.type == "interface_declaration" and not any(
        e.type in _SUPERTYPES for e in interface.children
    )
    return abstract[0] if is_alone and len(abstract) == len(methods) == 1 else None


def needs_outer_object(class_: Node) -> bool:
    is_nested = class_.parent is not None and class_.parent.type in ("class_body", "enum_body_declarations")
    return class_.type == "class_declaration" and is_nested and not is_static(class_)


def _is_concrete(class_: Node) -> bool:
    is_class = class_.type == "class_declaration" and "abstract" not in modifiers(class_)
    return is_class and not needs_outer_object(class_)
