"""The neutral types of a C++ function."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from tree_sitter import Node

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.brace_harness import split_generic
from transglot.languages.cpp.syntax import declared_names
from transglot.languages.harness import Parameter, Signature
from transglot.syntax import Function
from transglot.syntax.trees import text_of, walk

_SIMPLE: dict[str, Type] = {
    "void": types.Void(),
    "bool": types.Bool(),
    "char": types.Char(),
    "float": types.Float(32),
    "double": types.Float(64),
    "long double": types.Float(64),
    "string": types.Str(),
    "string_view": types.Str(),
    "auto": types.Dynamic(),
    "size_t": types.Int(64, signed=False),
    "ptrdiff_t": types.Int(64),
    **{f"int{bits}_t": types.Int(bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": types.Int(bits, signed=False) for bits in (8, 16, 32, 64)},
}
_INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
_LISTS = {"vector", "deque", "list", "multiset", "stack", "queue"}
_SCALARS = (types.Bool, types.Int, types.Float, types.Char, types.Str)
_LONGEST_FIXED_ARRAY, _LONGEST_FIRST_SIZE = 300, 32
_LONGEST_ALIAS_CHAIN = 8


class TypeReader:
    """Reads types in the light of a file's typedefs, macros and constants."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases

    def signature(self, function: Function) -> Signature:
        reader = TypeReader({**self._aliases, **dict.fromkeys(type_parameters(function), "int")})
        parameters = tuple(reader._parameter(node, function.node) for node in parameter_nodes(function.node))
        result = reader.read(text_of(function.node.child_by_field_name("type")))
        declarator = function.node.child_by_field_name("declarator")
        if declarator and declarator.type == "pointer_declarator":
            result = types.Str() if result == types.Char() else types.Opaque(f"{result}*")
        return Signature(parameters, result)

    def _parameter(self, node: Node, function: Node) -> Parameter:
        declarator = node.child_by_field_name("declarator")
        name = text_of(next(iter(declared_names(declarator)), None))
        spelling = text_of(node.child_by_field_name("type"))
        type_ = types.Opaque("auto") if spelling == "auto" else self.read(spelling or "...")
        is_const = any(text_of(child) == "const" for child in node.children)
        is_reference = is_pointer = False
        # The outermost declarator is the innermost type: `*a[3]` is three pointers.
        while declarator and declarator.type.endswith("_declarator"):
            if "array" in declarator.type:
                type_ = self._array(type_, declarator)
            elif "pointer" in declarator.type:
                type_, is_pointer = types.ListOf(type_), True
            elif "reference" in declarator.type:
                is_reference = True
            elif "parenthesized" not in declarator.type:
                type_ = types.Opaque("a function")
            inner = declarator.child_by_field_name("declarator")
            declarator = inner or (
                None if "array" in declarator.type else next(iter(declarator.named_children), None)
            )
        if isinstance(type_, types.ListOf) and not isinstance(self.read(spelling), types.ListOf):
            if is_pointer and isinstance(type_.item, _SCALARS) and is_only_dereferenced(name, function):
                type_, is_reference = type_.item, True
            elif is_const and type_ == types.ListOf(types.Char()):
                type_ = types.Str()
        by_reference = is_reference and not is_const and isinstance(type_, _SCALARS)
        default = text_of(node.child_by_field_name("default_value"))
        return Parameter(name, type_, by_reference=by_reference, default=default)

    def _array(self, item: Type, declarator: Node) -> Type:
        length = self._number(text_of(declarator.child_by_field_name("size")))
        inner = declarator.child_by_field_name("declarator")
        if inner is None or inner.type == "identifier":
            # The first size of a parameter binds nobody, and a large one is only a capacity.
            return types.ListOf(item, length if length and length <= _LONGEST_FIRST_SIZE else None)
        return types.ListOf(item, length) if length else types.Opaque("an array with long rows")

    def _expand(self, spelling: str) -> str:
        for _ in range(_LONGEST_ALIAS_CHAIN):
            spelling = re.sub(r"\w+", lambda word: self._aliases.get(word[0], word[0]), spelling)
        return spelling

    def read(self, spelling: str) -> Type:
        return self._read_expanded(re.sub(r"\bconst\b|\bstd\s*::", "", self._expand(spelling)))

    def _read_expanded(self, spelling: str) -> Type:
        name, arguments = split_generic(spelling)
        words = name.split()
        if (simple := _SIMPLE.get(" ".join(words))) is not None:
            return simple
        if words and _INTEGER_WORDS.issuperset(words):
            bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
            return types.Int(bits, signed="unsigned" not in words)
        items = [self._read_expanded(argument) for argument in arguments]
        match name, items:
            case _, [item] if name in _LISTS:
                return types.ListOf(item)
            case "array", [item, _] if length := self._number(arguments[1]):
                return types.ListOf(item, length)
            case "set" | "unordered_set", [item, *_]:
                return types.SetOf(item)
            case "map" | "unordered_map" | "InsertionMap", [key, value, *_]:
                return types.MapOf(key, value)
            case "pair" | "tuple", [_, *_]:
                return types.TupleOf(tuple(items))
            case "optional", [item]:
                return types.OptionalOf(item)
        return types.Opaque(" ".join(spelling.split()))

    def _number(self, spelling: str) -> int | None:
        """The value of an array's size, if it is a sum of known numbers and not huge."""
        with suppress(ValueError):
            total = sum(int(term.strip(" ()")) for term in self._expand(spelling).split("+"))
            return total if total <= _LONGEST_FIXED_ARRAY else None
        return None


def parameter_nodes(function: Node) -> list[Node]:
    declarator = function.child_by_field_name("declarator")
    lists = (node for node in walk(declarator or function) if node.type == "parameter_list")
    declared = next(lists, None)
    nodes = [node for node in declared.named_children if not node.is_extra] if declared else []
    return [node for node in nodes if text_of(node) != "void"]


def type_parameters(function: Function) -> list[str]:
    """A template is checked with `int` for each of these."""
    header = function.outer.child_by_field_name("parameters") if function.outer != function.node else None
    declared = header.named_children if header else []
    return [
        text_of(node.named_children[0])
        for node in declared
        if "type_parameter" in node.type and node.named_children
    ]


def aliases_in(root: Node) -> Iterator[tuple[str, str]]:
    for node in walk(root, lambda node: node.type != "function_definition"):
        field = node.child_by_field_name
        if node.type == "preproc_def" and text_of(field("name")) not in text_of(field("value")).split():
            yield text_of(field("name")), text_of(field("value")).partition("//")[0].strip()
        elif node.type == "alias_declaration":
            yield text_of(field("name")), text_of(field("type"))
        elif node.type == "type_definition":
            yield text_of(field("declarator")), text_of(field("type"))
        elif node.type == "init_declarator" and text_of(field("value")).isdigit():
            yield text_of(field("declarator")), text_of(field("value"))


def is_only_dereferenced(name: str, function: Node) -> bool:
    """Whether a pointer stands for one value: the body says `*name`, and else at most passes it on."""
    body = function.child_by_field_name("body") or function
    users = [node.parent for node in walk(body) if node.type == "identifier" and text_of(node) == name]
    kinds = {user.type for user in users if user}
    return "pointer_expression" in kinds and kinds <= {"pointer_expression", "argument_list"}
