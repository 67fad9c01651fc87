"""Mending the faults of the model's Java and C++ that have one plain cure, before a compiler meets them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from tree_sitter import Node

from transglot.neural.conversions import first_conversion
from transglot.syntax import Function, Kind, Syntax
from transglot.syntax.braces import BraceSyntax
from transglot.syntax.trees import ancestors, text_of, walk, without_parentheses

_ZEROS = {
    **dict.fromkeys(("int", "long", "float", "double", "long long", "char"), "0"),
    **dict.fromkeys(("bool", "boolean"), "false"),
    **dict.fromkeys(("string", "String"), '""'),
}
_MOST_CONVERSIONS = 30
_LOOPS = ("while_statement", "for_statement", "do_statement")
_JUMPS = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_DEFAULT = re.compile(r"\s*=\s*-?\s*[\w.]+\s*(?=[,)])")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def repaired(syntax: Syntax, code: str, outer: Collection[str]) -> str:
    """`code` is one bare function, and `outer` the names that it may take from its file."""
    if syntax.name == "java":
        code = _without_defaults(code)
    if not isinstance(syntax, BraceSyntax) or not syntax.is_valid(code) or len(syntax.functions(code)) != 1:
        return code
    code = _edited(code, _hoistings(syntax, syntax.functions(code)[0], outer))
    if syntax.name != "java":
        return code
    function = syntax.functions(code)[0]
    code = _edited(code, [*_first_values(function), *_endings(function)])
    for _ in range(_MOST_CONVERSIONS):  # one at a time, since they nest
        if not (found := first_conversion(syntax.functions(code)[0])):
            break
        code = _edited(code, [_Edit(found[0].start_byte, found[0].end_byte, found[1])])
    return code


def _edited(code: str, edits: Iterable[_Edit]) -> str:
    data = bytearray(code.encode())
    for start, end, text in sorted(edits, reverse=True):
        data[start:end] = text.encode()
    return data.decode()


def _without_defaults(code: str) -> str:
    """Java's parameters have none."""
    heading, brace, body = code.partition("{")
    return _DEFAULT.sub(" ", heading) + brace + body


def _field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def _hoistings(syntax: BraceSyntax, function: Function, outer: Collection[str]) -> Iterator[_Edit]:
    """A local that is used outside its scope, or declared twice in it, is declared once, at the top."""
    body = function.node.children[-1]
    declared, assigned = defaultdict[str, list[Node]](list), dict[str, str]()
    for node in walk(body):
        if (
            node.type == syntax.declaration_type
            and len(own := node.children_by_field_name("declarator")) == 1
        ):
            named = _field(own[0], "name", "declarator") if own[0].child_count else own[0]
            if text_of(own[0]).partition("=")[0].strip() == text_of(named):
                declared[text_of(named)].append(node)
        elif node.type == "assignment_expression" and node.children[0].type == "identifier":
            assigned.setdefault(text_of(node.children[0]), text_of(node.children[-1]))
    free = {token.text for token in syntax.tokens_of(function.outer) if token.kind is Kind.FREE}
    lost = (free & {*declared, *assigned}) - set(outer) - syntax.standard_names.keys()
    twice = {
        name
        for name, nodes in declared.items()
        for first, later in combinations(nodes, 2)
        if first.parent == later.parent or (syntax.name == "java" and first.parent in [*ancestors(later)])
    }
    truth = "boolean" if syntax.name == "java" else "bool"
    for name in sorted(lost | twice):
        guess = truth if assigned.get(name) in ("true", "false") else "int"
        type_, *others = {text_of(_field(node, "type")) for node in declared[name]} or {guess}
        if others or type_ not in _ZEROS:
            continue
        yield _Edit(body.start_byte + 1, body.start_byte + 1, f" {type_} {name} = {_ZEROS[type_]} ;")
        for node in declared[name]:
            [declarator] = node.children_by_field_name("declarator")
            has_value = _field(declarator, "value") is not None
            yield _Edit(node.start_byte, declarator.start_byte if has_value else declarator.end_byte, "")


def _first_values(function: Function) -> Iterator[_Edit]:
    """Java refuses a local that it cannot prove to be set before its use."""
    for node in walk(function.node):
        is_bare = node.type == "variable_declarator" and node.child_count == 1
        if is_bare and node.parent and (zero := _ZEROS.get(text_of(_field(node.parent, "type")))):
            yield _Edit(node.end_byte, node.end_byte, f" = {zero}")


def _endings(function: Function) -> Iterator[_Edit]:
    """Java takes no statement that is never reached, and no way out of a method without its result."""
    result, body = text_of(_field(function.node, "type")), function.node.children[-1]
    ends = [_can_end(each) for each in body.named_children]
    if False in ends:
        yield _Edit(body.named_children[ends.index(False)].end_byte, body.end_byte - 1, " ")
    elif None not in ends and result not in ("void", ""):
        yield _Edit(body.end_byte - 1, body.end_byte - 1, "throw new IllegalStateException ( ) ; ")


def _can_end(node: Node) -> bool | None:
    """Whether what follows a statement can be reached, by Java's rules. None where those take more care."""
    if node.type == "block":
        return next((end for end in map(_can_end, node.named_children) if not end), True)
    if node.type == "if_statement" and (otherwise := _field(node, "alternative")):
        ends = {_can_end(each) for each in (_field(node, "consequence"), otherwise) if each}
        return True if True in ends else None if None in ends else False
    if node.type in _LOOPS:
        condition = _field(node, "condition")
        if condition and text_of(without_parentheses(condition)) not in ("true", "1"):
            return node.type != "do_statement" or _can_end(node.named_children[0]) or None
        return any(_left_by(each) == node for each in walk(node) if each.type == "break_statement")
    if node.type in ("switch_expression", "labeled_statement") or node.type.startswith("try_"):
        return None
    return node.type not in _JUMPS


def _left_by(jump: Node) -> Node | None:
    kinds = (*_LOOPS, "enhanced_for_statement", "switch_expression")
    return next((each for each in ancestors(jump) if each.type in kinds), None)
