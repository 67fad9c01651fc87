"""Where C++ cannot be parsed without knowing which names are types, and the grammar guessed wrong.

Each such place gets a pair of parentheses that changes no meaning and leaves one reading.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from transglot.languages.cpp.syntax import SYNTAX
from transglot.languages.reading.brace_expressions import parts
from transglot.syntax.trees import text_of, walk

_STANDARD_TYPES = (
    "string string_view vector deque list set map multiset multimap unordered_set unordered_map queue "
    "stack priority_queue pair tuple array optional function bitset greater less plus minus multiplies "
    "numeric_limits get max min make_pair static_cast const_cast reinterpret_cast dynamic_cast "
    "stringstream ostringstream istringstream unique_ptr shared_ptr make_unique make_shared abs uint "
    "regex weak_ptr dynamic_pointer_cast static_pointer_cast"
)
_DECLARED_TYPE = re.compile(
    r"\b(?:enum\s+class|struct|class|enum|union|typename|using)\s+(\w+)|\btypedef\b[^;]*?(\w+)\s*(?:\[[^;]*)?;"
)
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
            for node in walk(SYNTAX.parse(code).root_node)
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
    if (
        node.type == "template_function"
        and _names_value(name := node.child_by_field_name("name"), types)
        and name
    ):
        yield name  # a < b || c > (d)
    elif node.type == "cast_expression" and (written := node.child_by_field_name("type")):
        is_operand = text_of(node.child_by_field_name("value"))[:1] in "+-*&"
        if is_operand and _names_value(written.child_by_field_name("type"), types):
            yield written  # (a) - 1
    elif node.type == "function_declarator" and node.parent and node.parent.type == "declaration":
        for first in parts(node.child_by_field_name("parameters"))[:1]:
            written = first.child_by_field_name("type")
            is_named = getattr(first.child_by_field_name("declarator"), "type", "") == "identifier"
            is_local = node.parent.parent is not None and node.parent.parent.type != "translation_unit"
            if not is_named and (_names_value(written, types) or (is_local and first.child_count > 1)):
                yield first  # vector<int> v(n);
