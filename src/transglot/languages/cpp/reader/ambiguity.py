"""Where C++ cannot be parsed without knowing which names are types, and the grammar guessed wrong.

Each such place gets a pair of parentheses that changes no meaning and leaves one reading.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.syntax import SYNTAX
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax import trees
from transglot.syntax.trees import ancestors, text_of

_STANDARD_TYPES = (
    "string string_view vector deque list set map multiset multimap unordered_set unordered_map queue "
    "stack priority_queue pair tuple array optional function bitset greater less plus minus multiplies "
    "numeric_limits get max min make_pair static_cast const_cast reinterpret_cast dynamic_cast "
    "stringstream ostringstream istringstream unique_ptr shared_ptr make_unique make_shared abs uint "
    "regex weak_ptr dynamic_pointer_cast static_pointer_cast hash variant holds_alternative bit_cast "
    "make_optional ostream_iterator less_equal greater_equal equal_to is_same_v is_integral_v "
    "is_floating_point_v duration_cast uniform_int_distribution uniform_real_distribution mt19937 smatch"
)
_DECLARED_TYPE = re.compile(
    r"\b(?:enum\s+class|struct|class|enum|union|typename|using)\s+(\w+)|\btypedef\b[^;]*?(\w+)\s*(?:\[[^;]*)?;"
)
_BUILT_IN = ("primitive_type", "sized_type_specifier")
_MOST_ROUNDS = 4


def disambiguated(code: str) -> str:
    types = frozenset(_STANDARD_TYPES.split()) | {
        name for found in _DECLARED_TYPE.findall(code) for name in found
    }
    if "template" in code:
        types |= {function.name for function in SYNTAX.functions(code) if function.outer != function.node}
    for _ in range(_MOST_ROUNDS):
        data = code.encode()
        spans = {
            (each.start_byte, each.end_byte)
            for node in trees.walk(SYNTAX.parse(code).root_node)
            if node.type in _SUSPECTS
            for each in _misread(node, types)
        }
        if not spans:
            break
        for at, mark in sorted(
            (edge for start, end in spans for edge in ((start, b"("), (end, b")"))), reverse=True
        ):
            data = data[:at] + mark + data[at:]
        code = data.decode()
    return code


_SUSPECTS = frozenset({"template_function", "cast_expression", "function_declarator"})


def _names_value(node: Node | None, types: frozenset[str]) -> bool:
    return node is not None and node.type in ("type_identifier", "identifier") and text_of(node) not in types


def _misread(node: Node, types: frozenset[str]) -> Iterator[Node]:
    if node.type == "template_function":
        name, is_qualified = child(node, "name"), getattr(node.parent, "type", "") == "qualified_identifier"
        has_type = any(each.type in _BUILT_IN for each in trees.walk(node))
        if _names_value(name, types) and not is_qualified and not has_type:
            yield name  # a < b || c > (d)
    elif node.type == "cast_expression" and (written := node.child_by_field_name("type")):
        is_operand = text_of(node.child_by_field_name("value"))[:1] in "+-*&"
        if is_operand and _names_value(written.child_by_field_name("type"), types):
            yield written  # (a) - 1
    elif node.type == "function_declarator" and node.parent and node.parent.type == "declaration":
        listed = parts(node.child_by_field_name("parameters"))
        if listed and _are_arguments(listed, node.parent, types):
            yield listed[0]  # vector<int> v(n);


def _are_arguments(listed: list[Node], declaration: Node, types: frozenset[str]) -> bool:
    if text_of(declaration.child_by_field_name("type")) in ("", "void") or any(map(_is_parameter, listed)):
        return False
    first, written = listed[0], listed[0].child_by_field_name("type")
    if any(each.type == "compound_statement" for each in ancestors(declaration)):
        is_type = text_of(written).rpartition("::")[2] in types or getattr(written, "type", "") in _BUILT_IN
        return first.child_count > 1 or not is_type
    return _names_value(written, types) and not any("&" in text_of(each) for each in listed)


def _is_parameter(node: Node) -> bool:
    is_named = getattr(node.child_by_field_name("declarator"), "type", "") == "identifier"
    return is_named or is_const(node) or text_of(node).endswith(("*", "&"))
