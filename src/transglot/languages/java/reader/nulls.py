"""Which of Java's strings, arrays and containers may be null, as far as the text tells."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from transglot.languages.java.reader.types import type_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of, walk, without_parentheses

MEETS_NULL = re.compile(r"(\w+)\s*(?:=[\w\s.]+\(\s*\)\s*\)\s*)?[=!]?=\s*null\b")
_DECLARATIONS = ("method_declaration", "constructor_declaration")
_CALLS = (
    "method_invocation",
    "object_creation_expression",
    "explicit_constructor_invocation",
    "enum_constant",
)


def is_null(node: Node | None) -> bool:
    """Whether an expression is, or may choose, the literal `null`."""
    node = node and without_parentheses(node)
    if node and node.type == "ternary_expression":
        return any(is_null(node.child_by_field_name(side)) for side in ("consequence", "alternative"))
    return node is not None and node.type == "null_literal"


def nullable_names(scope: Node) -> tuple[set[str], set[str]]:
    """The names that are assigned `null`, and those that are compared with it."""
    assigned, compared = set[str](), set[str]()
    for node in walk(scope) if "null" in text_of(scope) else ():
        if node.type in ("variable_declarator", "assignment_expression") and is_null(node.children[-1]):
            assigned.add(text_of(node.children[0]))
        elif node.type == "binary_expression" and any(map(is_null, parts(node))):
            sides = map(without_parentheses, parts(node))
            compared.update(text_of(e.children[0] if e.type == "assignment_expression" else e) for e in sides)
    return assigned, compared


class NullArguments:
    """Follows each null through parameters and results into fields. Callees are known by their names."""

    def __init__(self, roots: Sequence[Node]) -> None:
        self.parameters: set[Node] = set()
        self.fields: set[str] = set()
        self.results: set[Node] = set()
        has_null = any("null" in text_of(root) for root in roots)
        nodes = [node for root in roots if has_null for node in walk(root)]
        self._declared = defaultdict[tuple[str, int], list[list[Node]]](list)
        for node in (each for each in nodes if each.type in _DECLARATIONS):
            listed = parts(node.child_by_field_name("parameters"))
            self._declared[text_of(node.child_by_field_name("name")), len(listed)].append(listed)
        calls = defaultdict[str, list[Node]](list)
        for node in (each for each in nodes if each.type == "method_invocation"):
            calls[_callee(node)].append(node)
        waiting = list(filter(is_null, nodes))
        for value in waiting:
            if (method := _returned_by(value)) and method not in self.results:
                self.results.add(method)
                waiting += calls.pop(text_of(method.child_by_field_name("name")), ())
            if (
                (around := value.parent)
                and around.type == "assignment_expression"
                and value == around.children[-1]
            ):
                self.fields.add(text_of(around.children[0]).removeprefix("this."))
            for parameter in set(self._receivers(value)) - self.parameters:
                self.parameters.add(parameter)
                name, method = text_of(parameter.child_by_field_name("name")), list(ancestors(parameter))[1]
                waiting += [
                    each for each in walk(method) if each.type == "identifier" and text_of(each) == name
                ]

    def _receivers(self, value: Node) -> Iterator[Node]:
        call = value.parent and value.parent.parent
        if call and call.type in _CALLS and value in (given := parts(call.child_by_field_name("arguments"))):
            for listed in self._declared[_callee(call), len(given)]:
                yield listed[given.index(value)]


def _returned_by(value: Node) -> Node | None:
    if value.parent is None or value.parent.type != "return_statement":
        return None
    around = next(
        (e for e in ancestors(value) if e.type in ("method_declaration", "lambda_expression")), value
    )
    return around if around.type == "method_declaration" else None


def _callee(call: Node) -> str:
    if call.type == "method_invocation":
        return text_of(child(call, "name"))
    if call.type == "object_creation_expression":
        return type_name(child(call, "type"))
    home = next(
        (
            each
            for each in ancestors(call)
            if each.type.endswith(("class_declaration", "enum_declaration", "record_declaration"))
        ),
        call,
    )
    base = home.child_by_field_name("superclass")
    is_super = text_of(call.child_by_field_name("constructor")) == "super"
    return type_name(parts(base)[0]) if base and is_super else text_of(home.child_by_field_name("name"))
