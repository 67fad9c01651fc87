"""Which of Java's strings, arrays and containers may be null, as far as the text tells."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from transglot.languages.java.reader.types import BOXES, type_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of, walk, without_parentheses

MEETS_NULL = re.compile(r"(\w+)\s*(?:=[\w\s.]+\(\s*\)\s*\)\s*)?[=!]?=\s*null\b")
_INDEX = r"\[(?:[^][]|\[[^][]*\])*\]|\.get\((?:[^()]|\([^()]*\))*\)"
_PART = r"(?:[^;()]|\([^;()]*\))"
_ITEM_MEETS_NULL = re.compile(rf"(\w+)((?:{_INDEX})+)\s*(?:[=!]=|=(?:(?!=){_PART}*[?:])?)\s*null\b")
_TAKES_NULL = re.compile(
    rf"(\w+)(?:\.(?:add|offer|push|put|set)\w*\((?:{_PART}*[,?:])?\s*null\s*[:)]"
    r"|\s*=\s*(?:\{|Arrays\.asList\()[^;{}()]*\bnull\b)"
)
_GETTER = re.compile(r"\)\s*\{\s*return\s+(?:this\.)?(\w+)\s*;")
_OWN_CALL = re.compile(r"[;{]\s*(?:this\.)?(\w+)\([^;{]*;")
_CONTAINER_TYPES = ("array_type", "generic_type")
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


def null_depths(code: str) -> dict[str, int]:
    """For the names of arrays and containers that may hold a null: how many levels down."""
    if "null" not in code:
        return {}
    maps = set(re.findall(r"Map\s*<[^;=()]*>\s+(\w+)", code))
    found = {
        name: len(re.findall(_INDEX, indices))
        for name, indices in _ITEM_MEETS_NULL.findall(code)
        if name not in maps
    }
    compared = set(MEETS_NULL.findall(code))
    for each, name in re.findall(r"(\w+)\s*(?::|=(?=\s*\w+\[))\s*(\w+)\s*[)\[]", code):
        if each in compared and re.search(rf"\b{name}\s*=\s*new \w+\[[^][]+\]\s*;", code):
            found.setdefault(name, 1)
    return dict.fromkeys(_TAKES_NULL.findall(code), 1) | found


class _Reads:
    """The places where the value of each name is used."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._named = defaultdict[str, list[Node]](list)
        self._fields: set[str] = set()
        for node in nodes:
            if node.type in ("field_access", "identifier"):
                self._named[text_of(node.child_by_field_name("field") or node)].append(node)
            elif node.type == "field_declaration":
                self._fields.update(text_of(e.children[0]) for e in node.children_by_field_name("declarator"))

    def take(self, name: str) -> list[Node]:
        """Each is given out once."""
        return [each for each in self._named.pop(name, ()) if each.type == "field_access" or _is_value(each)]

    def unguarded(self, name: str) -> list[Node]:
        """Those of a field, in the methods that neither test it for null nor set it."""
        if name not in self._fields:
            return []
        self._fields.remove(name)
        guard = re.compile(rf"\b{re.escape(name)}\s*(?:[=!]=\s*null|=(?!=))")
        found = (each for each in self._named[name] if each.type == "field_access" or _is_value(each))
        return [each for each in found if not guard.search(text_of(_method_of(each)))]


def _method_of(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in _DECLARATIONS), None)


class NullArguments:
    """Follows each null through parameters and results into fields. Callees are known by their names."""

    def __init__(self, roots: Sequence[Node], is_wary: Callable[[Node], bool]) -> None:
        """In a method that `is_wary`, a null is also followed through locals."""
        self.parameters: set[Node] = set()
        self.fields: set[str] = set()
        self.results: set[Node] = set()
        unset = {name for root in roots for name in _unset_fields(root)}
        has_null = bool(unset) or any("null" in text_of(root) for root in roots)
        nodes = [node for root in roots if has_null for node in walk(root)]
        self._declared = defaultdict[tuple[str, int], list[list[Node]]](list)
        for node in (each for each in nodes if each.type in _DECLARATIONS):
            listed = parts(node.child_by_field_name("parameters"))
            self._declared[text_of(node.child_by_field_name("name")), len(listed)].append(listed)
        calls = defaultdict[str, list[Node]](list)
        for node in (each for each in nodes if each.type == "method_invocation"):
            calls[_callee(node)].append(node)
        reads = _Reads(nodes)
        self.fields |= unset
        copied = {each for name in unset for each in reads.take(name)}
        waiting = [*filter(is_null, nodes), *copied]
        for method in (each for each in nodes if each.type in _DECLARATIONS and is_wary(each)):
            assigned, _ = nullable_names(method)
            waiting += [
                each for each in walk(method) if each.type == "identifier" and text_of(each) in assigned
            ]
        for value in waiting:
            if (giver := _returned_by(value)) and giver not in self.results:
                self.results.add(giver)
                waiting += calls.pop(text_of(giver.child_by_field_name("name")), ())
            if (
                (around := value.parent)
                and around.type == "assignment_expression"
                and value == around.children[-1]
            ):
                self.fields.add(name := text_of(around.children[0]).removeprefix("this."))
                more = reads.take(name) if value in copied else reads.unguarded(name)
                waiting += more
                copied.update(more if value in copied else ())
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


def _is_value(name: Node) -> bool:
    """Whether it stands alone, and for no parameter."""
    method = _method_of(name)
    listed = parts(method.child_by_field_name("parameters")) if method else []
    is_hidden = any(text_of(each.child_by_field_name("name")) == text_of(name) for each in listed)
    return not is_hidden and getattr(name.parent, "type", "") != "field_access"


def _unset_fields(root: Node) -> Iterator[str]:
    """Those that some constructor leaves null: strings, boxed numbers, constants, and what a getter shows."""
    kinds = (*BOXES, "String", *re.findall(r"\benum\s+(\w+)", text_of(root)))
    for body in walk(root, lambda node: node.type not in ("block", "constructor_body")):
        members = parts(body) if body.type == "class_body" else []
        shown = set(_GETTER.findall(text_of(body)) if members else ())
        for field in (each for each in members if each.type == "field_declaration"):
            if re.search("static|final", text_of(field.children[0])):
                continue
            written = child(field, "type")
            for each in field.children_by_field_name("declarator"):
                name = text_of(each.children[0] if is_null(each.children[-1]) else each)
                is_seen = text_of(written) in kinds or (name in shown and written.type in _CONTAINER_TYPES)
                if is_seen and name.isidentifier() and not _Setting(members, name).is_sure:
                    yield name


class _Setting:
    """Whether every way to make an object sets a field."""

    def __init__(self, members: Sequence[Node], name: str) -> None:
        self._pattern = re.compile(rf"\b{re.escape(name)}\s*=(?!=)")
        self._methods = [each for each in members if each.type == "method_declaration"]
        made = [child(each, "body") for each in members if each.type == "constructor_declaration"]
        made = [each for each in made if not re.search(r"\bthis\s*\(", text_of(each))]
        blocks = (each for each in members if each.type == "block")
        self.is_sure = any(map(self._sets, blocks)) or (bool(made) and all(map(self._sets, made)))

    def _sets(self, node: Node | None, follows_calls: bool = True) -> bool:
        """A loop, `switch` or `try` is trusted to reach its assignment."""
        if node is None or node.type == "throw_statement":
            return node is not None
        if node.type == "if_statement":
            sides = map(node.child_by_field_name, ("consequence", "alternative"))
            return all(self._sets(each, follows_calls) for each in sides)
        if node.type in ("block", "constructor_body"):
            return any(self._sets(each, follows_calls) for each in parts(node))
        called = _OWN_CALL.findall(";" + text_of(node)) if follows_calls else []
        helpers = (each for each in self._methods if text_of(child(each, "name")) in called)
        return bool(self._pattern.search(text_of(node))) or any(
            self._sets(each.child_by_field_name("body"), follows_calls=False) for each in helpers
        )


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
