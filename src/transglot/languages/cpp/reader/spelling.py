"""What the names in C++'s declarations and expressions are made of, and how a function's text uses them."""

import itertools
import re
from collections.abc import Iterator

from tree_sitter import Node

from transglot.languages.cpp.reader.repairs import original_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of

_AROUND_FUNCTIONS = ("pointer_declarator", "reference_declarator", "operator_cast", "qualified_identifier")


def segments(node: Node) -> list[Node]:
    """The parts of a qualified name."""
    if node.type == "qualified_identifier":
        scope = node.child_by_field_name("scope")
        return [*(segments(scope) if scope else ()), *segments(child(node, "name"))]
    return segments(parts(node)[-1]) if node.type in ("dependent_type", "dependent_name") else [node]


def plain_name(segment: Node) -> str:
    """Without template arguments."""
    if segment.type == "operator_cast":
        return "operator " + " ".join(text_of(segment).removeprefix("operator").partition("(")[0].split())
    name = segment.child_by_field_name("name") if segment.type.startswith("template") else None
    return original_name("".join(text_of(name or segment).split()))


def path_of(node: Node) -> list[str]:
    return list(map(plain_name, segments(node)))


def template_arguments(node: Node) -> list[Node]:
    """Those of the last part of a name."""
    last = segments(node)[-1]
    return parts(last.child_by_field_name("arguments")) if last.type.startswith("template") else []


def function_declarator(node: Node) -> Node | None:
    found = node.child_by_field_name("declarator")
    while found and not found.type.endswith("function_declarator"):
        found = parts(found)[-1] if found.type in _AROUND_FUNCTIONS and parts(found) else None
    return found


def name_node(node: Node) -> Node | None:
    """Of a function."""
    declarator = node.child_by_field_name("declarator")
    if declarator and segments(declarator)[-1].type == "operator_cast":
        return declarator
    return (found := function_declarator(node)) and found.child_by_field_name("declarator")


def parameters_of(node: Node) -> list[Node]:
    declarator = function_declarator(node)
    listed = parts(declarator and declarator.child_by_field_name("parameters"))
    return [each for each in listed if text_of(each) != "void"]


def declarators(node: Node) -> list[tuple[Node, Node | None]]:
    """Each with its value. That of a field stands beside its declarator, not in it."""
    found: list[tuple[Node, Node | None]] = []
    for at, each in enumerate(node.children):
        if (role := node.field_name_for_child(at)) == "declarator":
            found.append((each, each.child_by_field_name("value")))
        elif role == "default_value" and found:
            found[-1] = (found[-1][0], each)
    return found


def template_headers(node: Node) -> Iterator[Node]:
    """Those on a declaration, the innermost first."""
    return itertools.takewhile(lambda each: each.type == "template_declaration", ancestors(node))


def function_around(node: Node) -> Node:
    return next((each for each in (node, *ancestors(node)) if each.type == "function_definition"), node)


def says(pattern: str, name: str, node: Node) -> bool:
    """Whether the body of the function at or around a node matches, with the name in place of `NAME`."""
    function = function_around(node)
    word = rf"(?<![\w.])(?<!->){re.escape(name)}\b"
    body = text_of(function.child_by_field_name("body") or function)
    return re.search(pattern.replace("NAME", word), body) is not None


STEPS = r"(?<!\*)(?<!\* )NAME\s*[-+]=|NAME\s*(\+\+|--)|(\+\+|--)\s*NAME(?!\s*(\[|->))"
IS_PASSED = r"[(,]\s*NAME\s*[,)]"


def is_written(node: Node) -> bool:
    """Whether an expression is assigned, stepped or swapped, or a reference is bound to it."""
    while node.parent and node.parent.type == "parenthesized_expression":
        node = node.parent
    around = node.parent or node
    if around.type == "init_declarator":
        return text_of(around).startswith("&") and not text_of(around.parent).startswith("const")
    if around.type == "argument_list":
        return re.match(r"(std::)?swap\b", text_of(around.parent)) is not None
    return around.type == "update_expression" or (
        around.type == "assignment_expression" and around.children[0] == node
    )


def rest_of_block(node: Node) -> str:
    """The code after a declaration, as far as its names are in scope."""
    return text_of(node.parent).partition(text_of(node))[2]


def code_after(node: Node) -> str:
    """As far as the end of its function."""
    function = function_around(node)
    return text_of(function).encode()[node.end_byte - function.start_byte :].decode()


def may_change(name: str, code: str) -> bool:
    """Also if it is passed on, or a member or an item of it is named."""
    word = rf"(?<![\w.]){re.escape(name)}\b"
    pattern = (
        rf"{word}\s*(\+\+|--|([-+*/%|&^]|<<|>>)?=(?!=)|[.\[])|(\+\+|--|>>|&)\s*{word}|[(,]\s*{word}\s*[,)]"
    )
    return re.search(pattern, code) is not None


def code_to_come(name: str, node: Node) -> str:
    """The code after a node, and that of the loops around it whose bodies do not declare the name."""
    word = re.escape(name)
    loops = (
        text_of(e)
        for e in ancestors(node)
        if e.type in ("for_statement", "for_range_loop", "while_statement", "do_statement")
    )
    declared = rf"\{{.*(?:[\w>]\s+|[\w>]\s*&\s*)(?<!return ){word}\s*[=;({{]"
    kept_across = (each for each in loops if not re.search(declared, each, re.S))
    return "\n".join([code_after(node), *kept_across])


def is_used_again(name: str, node: Node) -> bool:
    return re.search(rf"(?<![\w.>]){re.escape(name)}\b", code_to_come(name, node)) is not None
