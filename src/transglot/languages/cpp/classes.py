"""What the checker needs to know of a C++ class in order to build its objects."""

import re
from collections.abc import Collection
from dataclasses import replace

from tree_sitter import Node

from transglot.languages.brace_harness import assigned_names
from transglot.languages.cpp.declarations import (
    CLASSES,
    base_spellings,
    data_members,
    function_declarator,
    is_const,
    is_static,
    members_of,
    namespaces_of,
    split_name,
    template_parameters,
    type_name,
    unwrapped,
)
from transglot.languages.cpp.instances import Sampler, integers
from transglot.languages.cpp.signatures import TypeReader, parameter_nodes
from transglot.languages.cpp.syntax import SYNTAX
from transglot.languages.cpp.templates import own_parameters
from transglot.languages.outline import Class, Field, Part, Signature
from transglot.syntax.trees import ancestors, text_of

PURE, _DEFAULTED = re.compile(r"=\s*0\s*;$"), re.compile(r"=\s*default\s*;$")
_INHERITING = re.compile(r"using\s[\w:]*?(\w+)(<.*>)?::\1\s*;")


def read_class(node: Node, part: Part, reader: TypeReader) -> Class:
    name = type_name(node)
    if node.type == "enum_specifier":
        constants = tuple(text_of(each.child_by_field_name("name")) for each, _ in members_of(node))
        return Class(
            name,
            public_path(node, reader.sample),
            part,
            constants=constants,
            is_numeric=True,
            can_be_made=False,
        )
    functions = declared_functions(node)
    methods = [each for own, each, _ in functions if own != name]
    managed = {name for method in methods for name in assigned_names(method)}
    # What a method that is defined elsewhere assigns is not known.
    is_open = all(
        method.type == "function_definition" or method.child_by_field_name("type") is None
        for method in methods
    )
    data = [each for each in data_members(node) if not is_static(each[1])]
    fields = tuple(
        Field(
            reader.inside(node).field(member, declarator),
            is_public,
            not is_const(member) and declarator.type not in ("array_declarator", "reference_declarator"),
            own in managed or not is_open,
        )
        for own, member, declarator, is_public in data
    )
    constructors = [each for own, each, _ in functions if own == name]
    has_default = not constructors or any(
        _DEFAULTED.search(text_of(each)) and not parameter_nodes(each) for each in constructors
    )
    implicit = [Signature()] * has_default
    is_simple = all(is_public and each.type != "array_declarator" for _, _, each, is_public in data)
    if data and is_simple and not constructors and not base_spellings(node):
        implicit.append(Signature(tuple(replace(each.parameter, default="{}") for each in fields)))
    defaulted = {own for own, each, _ in functions if _DEFAULTED.search(text_of(each))}
    comparisons = {"operator==", "operator<=>"} if "operator<=>" in defaulted else defaulted & {"operator=="}
    return Class(
        name,
        public_path(node, reader.sample),
        part,
        bases=tuple(split_name(base)[1] for base in base_spellings(node)),
        fields=fields,
        abstract_methods=frozenset(own for own, each, _ in functions if PURE.search(text_of(each))),
        can_be_made=len(reader.sample(node)) == len(template_parameters(node)) and not is_specialised(node),
        implicit_constructors=tuple(implicit),
        inherits_constructors=any(_INHERITING.fullmatch(text_of(each)) for each, _ in members_of(node)),
        implicit_methods=dict.fromkeys(sorted(comparisons), 1),
    )


def declared_functions(class_: Node) -> list[tuple[str, Node, bool]]:
    """Each one's name and its definition or prototype, and whether it is public."""
    members = ((unwrapped(member), is_public) for member, is_public in members_of(class_))
    return [
        (split_name(text_of(SYNTAX.function_name(member)))[1], member, is_public)
        for member, is_public in members
        if function_declarator(member)
    ]


def is_plain(class_: Node, extended: Collection[str]) -> bool:
    """Whether a class only holds methods, so that one new object is as good as another."""
    are_methods = all(
        member.type == "function_definition"
        and member.child_by_field_name("type")
        and member.child_by_field_name("body")
        and "operator" not in text_of(member.child_by_field_name("declarator"))
        for member, _ in members_of(class_)
    )
    is_alone = not (base_spellings(class_) or template_parameters(class_) or type_name(class_) in extended)
    return class_.type in CLASSES and are_methods and is_alone


def is_specialised(class_: Node) -> bool:
    return "<" in text_of(class_.child_by_field_name("name"))


def declared_path(node: Node, sample: Sampler) -> str:
    return "::".join([*namespaces_of(node), *(_instance(each, sample) for each in nesting(node))])


def public_path(node: Node, sample: Sampler) -> str:
    """A nested type may be private, so the driver reaches it through an alias."""
    outermost, *inner = nesting(node)
    return "::".join([*namespaces_of(node), _instance(outermost, sample), *map(alias_of, inner)])


def alias_of(nested: Node) -> str:
    return f"Checked{type_name(nested)}"


def nesting(node: Node) -> list[Node]:
    """The classes around a type, outermost first, and then itself."""
    return [*reversed([each for each in ancestors(node) if each.type in CLASSES]), node]


def _instance(node: Node, sample: Sampler) -> str:
    given = zip(own_parameters(node), sample(node).values(), strict=True)
    required = [value for each, value in given if sample is not integers or not each.default]
    return type_name(node) + f"<{', '.join(required)}>" * bool(template_parameters(node))
