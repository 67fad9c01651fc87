"""Mending the faults of the model's Java and C++ that have one plain cure, before a compiler meets them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from tree_sitter import Node

from transglot.syntax import Function, Kind, Syntax
from transglot.syntax.braces import BraceSyntax
from transglot.syntax.trees import ancestors, text_of, walk

_WIDTHS = {"int": 1, "long": 2, "float": 3, "double": 4}
_ZEROS = {
    **dict.fromkeys((*_WIDTHS, "long long", "char"), "0"),
    **dict.fromkeys(("bool", "boolean"), "false"),
    **dict.fromkeys(("string", "String"), '""'),
}
_ARITHMETIC = {"+", "-", "*", "/", "%", "&", "|", "^"}
_AS_WIDE_AS_ARGUMENTS = {"abs", "min", "max", "floorDiv", "floorMod", "addExact", "multiplyExact"}
_DECLARING = {"formal_parameter", "local_variable_declaration", "enhanced_for_statement"}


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
    return _edited(code, [*_first_values(function), *_casts(function), *_returns(function)])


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


def _casts(function: Function) -> Iterator[_Edit]:
    """Java narrows a number only when told to."""
    nodes, result = list(walk(function.node)), text_of(_field(function.node, "type"))
    types = {function.name + "()": result}  # of each variable, or of its items
    for node in (node for node in nodes if node.type in _DECLARING):
        for named in node.children_by_field_name("declarator") or [node]:
            types[text_of(_field(named, "name"))] = text_of(_field(node, "type")).partition("[")[0].strip()
    for node in nodes:
        match node.type:
            case "variable_declarator" if node.parent:
                type_, value = text_of(_field(node.parent, "type")), _field(node, "value")
            case "assignment_expression" if text_of(node.children[1]) == "=":
                type_, value = _type_of(node.children[0], types), node.children[-1]
            case "return_statement" if all(each.type != "lambda_expression" for each in ancestors(node)):
                type_, value = result, node.children[1]
            case "array_access" | "dimensions_expr":
                type_, value = "int", node.children[-2]
            case _:
                continue
        if value and _WIDTHS.get(_type_of(value, types), 0) > _WIDTHS.get(type_, len(_WIDTHS)):
            yield _Edit(value.start_byte, value.start_byte, f"( {type_} ) ( ")
            yield _Edit(value.end_byte, value.end_byte, " )")


def _type_of(node: Node, types: dict[str, str]) -> str:
    """Of a Java expression, as far as it is plainly a number."""
    parts, name = node.named_children, text_of(_field(node, "name"))
    match node.type:
        case "identifier":
            return types.get(text_of(node), "")
        case "cast_expression":
            return text_of(parts[0])
        case "decimal_floating_point_literal":
            return "float" if text_of(node)[-1] in "fF" else "double"
        case "method_invocation" if text_of(_field(node, "object")) != "Math":
            return "" if _field(node, "object") else types.get(name + "()", "")
        case "method_invocation" if name not in _AS_WIDE_AS_ARGUMENTS:
            return "long" if name == "round" else "double"
        case "method_invocation":
            parts = parts[-1].named_children
        case "array_access":
            parts = parts[:1]
        case "ternary_expression":
            parts = parts[1:]
        case "binary_expression" if text_of(node.children[1]) in _ARITHMETIC:
            pass
        case kind if kind not in ("parenthesized_expression", "unary_expression"):
            return ""
    return max((_type_of(part, types) for part in parts), key=lambda each: _WIDTHS.get(each, 0), default="")


def _returns(function: Function) -> Iterator[_Edit]:
    """Java takes no number for a truth value, and no way out of a method without its result."""
    result, body = text_of(_field(function.node, "type")), function.node.children[-1]
    for node in walk(body, lambda node: node.type != "lambda_expression") if result == "boolean" else ():
        if node.type == "return_statement" and text_of(value := node.children[1]) in ("0", "1"):
            yield _Edit(value.start_byte, value.end_byte, "true" if text_of(value) == "1" else "false")
    last = body.children[-2]
    while last.type == "if_statement" and (otherwise := _field(last, "alternative")):
        last = otherwise
    if last.type == "if_statement" and result not in ("void", ""):
        yield _Edit(body.end_byte - 1, body.end_byte - 1, "throw new IllegalStateException ( ) ; ")
