"""Mending the faults of the model's Java and C++ that have one plain cure, before a compiler meets them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from tree_sitter import Node

from transglot.neural.conversions import first_conversion
from transglot.syntax import Function, Kind, Syntax
from transglot.syntax.braces import BraceSyntax
from transglot.syntax.trees import ancestors, text_of, walk

_ZEROS = {
    **dict.fromkeys(("int", "long", "float", "double", "long long", "char"), "0"),
    **dict.fromkeys(("bool", "boolean"), "false"),
    **dict.fromkeys(("string", "String"), '""'),
}
_MOST_CONVERSIONS = 30


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def repaired(syntax: Syntax, code: str, outer: Collection[str]) -> str:
    """`code` is one bare function, and `outer` the names that it may take from its file."""
    if not isinstance(syntax, BraceSyntax) or not syntax.is_valid(code) or len(syntax.functions(code)) != 1:
        return code
    code = _edited(code, _hoistings(syntax, syntax.functions(code)[0], outer))
    if syntax.name != "java":
        return code
    function = syntax.functions(code)[0]
    code = _edited(code, [*_first_values(function), *_final_throw(function)])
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


def _final_throw(function: Function) -> Iterator[_Edit]:
    """Java takes no way out of a method without its result."""
    result, body = text_of(_field(function.node, "type")), function.node.children[-1]
    last = body.children[-2]
    while last.type == "if_statement" and (otherwise := _field(last, "alternative")):
        last = otherwise
    if last.type == "if_statement" and result not in ("void", ""):
        yield _Edit(body.end_byte - 1, body.end_byte - 1, "throw new IllegalStateException ( ) ; ")
