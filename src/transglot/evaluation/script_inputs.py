"""The arguments that a script passes, read from its literals. Nothing is run."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence

from tree_sitter import Node

from transglot.evaluation.benchmark import Script
from transglot.languages import syntax_of
from transglot.languages.wire import Value
from transglot.syntax import Kind, Syntax
from transglot.syntax.literals import read_number
from transglot.syntax.trees import text_of, walk

# Python has one list of tuples, `param`. Java and C++ have a list for each parameter.
_COLUMN = re.compile(r"param(\d+)")
_LISTS = ("initializer_list", "array_initializer")
_TRUTHS = {"true": True, "false": False}


def script_inputs(script: Script) -> list[Sequence[Value]]:
    """The arguments of each call; none for a script whose inputs are not plain literals."""
    try:
        return _rows(script.tail) if script.language == "python" else _rows_from_columns(script)
    except (ValueError, SyntaxError):
        return []


def _rows(code: str) -> list[Sequence[Value]]:
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Assign(targets=[ast.Name("param")], value=rows):
                return list(ast.literal_eval(rows))
    return []


def _rows_from_columns(script: Script) -> list[Sequence[Value]]:
    syntax = syntax_of(script.language)
    columns: dict[int, list[Value]] = defaultdict(list)
    for node in walk(syntax.parse(script.head + script.tail).root_node, lambda node: node.type not in _LISTS):
        if node.type == "init_declarator":
            holder, values = (node.child_by_field_name(field) for field in ("declarator", "value"))
        elif node.type == "variable_declarator" and (made := node.child_by_field_name("value")):
            holder, values = node.child_by_field_name("name"), made.child_by_field_name("arguments")
        elif node.type == "method_invocation" and text_of(node.child_by_field_name("name")) == "add":
            holder, values = (node.child_by_field_name(field) for field in ("object", "arguments"))
        else:
            continue
        if values and (column := _COLUMN.fullmatch(text_of(holder))):
            columns[int(column[1])] += _items(values, syntax)
    return list(zip(*(columns[index] for index in sorted(columns)), strict=True))


def _items(node: Node, syntax: Syntax) -> list[Value]:
    return [_value(child, syntax) for child in node.named_children if not child.is_extra]


def _value(node: Node, syntax: Syntax) -> Value:
    text = text_of(node)
    if node.type in _LISTS:
        return _items(node, syntax)
    if node.type == "array_creation_expression" and (items := node.child_by_field_name("value")):
        return _items(items, syntax)
    is_text = syntax.atom_kinds.get(node.type) in (Kind.STRING, Kind.CHARACTER)
    if is_text and (value := syntax.text_value(text)) is not None:
        return value
    if text in _TRUTHS:
        return _TRUTHS[text]
    if number := read_number(text.removeprefix("-").strip()):
        size = float(number.digits) if number.is_real else int(number.digits, 0)
        return -size if text.startswith("-") else size
    raise ValueError(f"not a literal: {text}")
