"""The neutral types of a C++ function."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from types import MappingProxyType

from tree_sitter import Node

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.brace_harness import split_generic
from transglot.languages.cpp.declarations import (
    function_declarator,
    is_const,
    split_name,
    type_name,
)
from transglot.languages.cpp.instances import Range, Sampler, arguments_in_scope, integers, range_of
from transglot.languages.cpp.syntax import declared_names
from transglot.languages.outline import Parameter, Signature
from transglot.languages.stand_ins import OUTPUT, function_type
from transglot.syntax import Function
from transglot.syntax.trees import text_of, walk

_UNBOUNDED = "__integer_of_any_size"
_HELPERS = {"BigInt": (_UNBOUNDED, ("falling", "text")), "Object": ("auto", ("holds", "as_pointer"))}
_SIMPLE: dict[str, Type] = {
    _UNBOUNDED: types.Int(),
    "void": types.Void(),
    "bool": types.Bool(),
    "char": types.Char(),
    "float": types.Float(32),
    "double": types.Float(64),
    "long double": types.Float(64),
    "string": types.Str(),
    "string_view": types.Str(),
    "auto": types.Dynamic(),
    "ostream": OUTPUT,
    "TextWriter": OUTPUT,
    "size_t": types.Int(64, signed=False),
    **dict.fromkeys(("ptrdiff_t", "ssize_t", "off_t", "streamsize", "intptr_t"), types.Int(64)),
    **{f"int{bits}_t": types.Int(bits) for bits in (8, 16, 32, 64)},
    **{f"{u}int{bits}_t": types.Int(bits, signed=False) for u in ("u", "u_") for bits in (8, 16, 32, 64)},
}
_SIZES = {"size_type": "size_t", "difference_type": "ptrdiff_t"}
_NAME = re.compile(r"(?:\w+(?:<[^<>]*>)?\s*::\s*)*(\w+)(?!\w|\s*::)")
_INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
_LISTS = {"vector", "deque", "list", "multiset", "stack", "queue"}
_NUMBERS = (types.Bool, types.Int, types.Float, types.Char)
_SCALARS = (*_NUMBERS, types.Str, types.OptionalOf)
_FUNCTION = types.Opaque("a function")
_POINTERS = ("shared_ptr", "unique_ptr", "weak_ptr", "Ref")
_LONGEST_FIXED_ARRAY, _LONGEST_FIRST_SIZE = 300, 32
_LONGEST_ALIAS_CHAIN = 8


class TypeReader:
    """Reads types in the light of a file's typedefs, macros and constants."""

    def __init__(
        self,
        aliases: Mapping[str, str],
        classes: Mapping[str, Node],
        sample: Sampler = integers,
        generic: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        self._aliases, self._classes, self.sample, self.generic = (
            {**aliases, **generic},
            classes,
            sample,
            generic,
        )

    def inside(self, node: Node, class_: Node | None = None) -> "TypeReader":
        generic = arguments_in_scope(node, class_, self.sample)
        return TypeReader(self._aliases, self._classes, self.sample, generic) if generic else self

    def range_of(self, function: Node) -> Range | None:
        return range_of(function, parameter_nodes(function), self._expand)

    def signature(self, function: Function) -> Signature:
        parameters = tuple(
            replace(
                self._parameter(node, node.child_by_field_name("declarator"), function.node),
                is_sample=self.sample is not integers
                and any(text_of(each) in self.generic for each in walk(node) if not each.child_count),
            )
            for node in parameter_nodes(function.node)
        )
        result = self.read(text_of(function.node.child_by_field_name("type")) or "void")
        declarator = function.node.child_by_field_name("declarator")
        if declarator and declarator.type == "pointer_declarator":
            result = types.Str() if result == types.Char() else self._pointer_to(result)
        if span := self.range_of(function.node):
            indexed = (
                Parameter(each.name, types.Int(32), by_reference=_is_changeable(node))
                if at in span.positions
                else each
                for at, (each, node) in enumerate(
                    zip(parameters, parameter_nodes(function.node), strict=True)
                )
            )
            parameters = (Parameter("items", self.read(span.container), is_sample=True), *indexed)
            result = types.Int(32) if span.is_result else result
        return Signature(parameters, result)

    def field(self, declaration: Node, declarator: Node) -> Parameter:
        return replace(self._parameter(declaration, declarator, declaration), default="")

    @staticmethod
    def with_defaults_of(prototype: Node, signature: Signature) -> Signature:
        defaults = [text_of(node.child_by_field_name("default_value")) for node in parameter_nodes(prototype)]
        pairs = zip(signature.parameters, ["", *defaults][-len(signature.parameters) :], strict=False)
        return replace(signature, parameters=tuple(replace(each, default=text) for each, text in pairs))

    def is_scalar(self, declaration: Node) -> bool:
        return isinstance(self.read(text_of(declaration.child_by_field_name("type"))), _NUMBERS)

    def _is_class(self, type_: Type) -> bool:
        return isinstance(type_, types.Opaque) and type_.spelling in self._classes

    def _pointer_to(self, item: Type) -> Type:
        return types.OptionalOf(item) if self._is_class(item) else types.Opaque(f"{item}*")

    def _parameter(self, node: Node, declarator: Node | None, function: Node) -> Parameter:
        name = text_of(next(iter(declared_names(declarator)), None))
        spelling = text_of(node.child_by_field_name("type"))
        type_ = types.Opaque("auto") if spelling == "auto" else self.read(spelling or "...")
        is_fixed = is_const(node)
        is_reference = is_pointer = False
        pointed = self._expand(spelling).rstrip().removesuffix("*")
        if isinstance(type_, types.Opaque) and type_.spelling.endswith("*"):  # By an alias.
            type_, is_pointer, is_fixed = types.ListOf(self.read(pointed)), True, "const" in pointed.split()
        # The outermost declarator is the innermost type: `*a[3]` is three pointers.
        while declarator and declarator.type.endswith("_declarator"):
            if "array" in declarator.type:
                type_ = self._array(type_, declarator)
            elif "pointer" in declarator.type and self._is_class(type_) and not _is_indexed(name, function):
                type_ = types.OptionalOf(type_)
            elif "pointer" in declarator.type:
                type_, is_pointer = types.ListOf(type_), True
            elif "reference" in declarator.type:
                is_reference = True
            elif "parenthesized" not in declarator.type:
                given = text_of(declarator.child_by_field_name("parameters"))
                type_ = (
                    self.read(f"function<{spelling}{given}>") if type_ == self.read(spelling) else _FUNCTION
                )
                return Parameter(name, type_, default=text_of(node.child_by_field_name("default_value")))
            inner = declarator.child_by_field_name("declarator")
            declarator = inner or (
                None if "array" in declarator.type else next(iter(declarator.named_children), None)
            )
        if isinstance(type_, types.ListOf) and not isinstance(self.read(spelling), types.ListOf):
            if is_pointer and isinstance(type_.item, _SCALARS) and is_only_dereferenced(name, function):
                type_, is_reference = type_.item, True
            elif is_fixed and type_ == types.ListOf(types.Char()):
                type_ = types.Str()
        by_reference = is_reference and not is_fixed and isinstance(type_, _SCALARS)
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
            spelling = _NAME.sub(
                lambda name: _SIZES.get(name[1]) or self._aliases.get(name[1], name[0]), spelling
            )
        return spelling

    def read(self, spelling: str) -> Type:
        return self._read_expanded(
            re.sub(r"\b(const|struct|class|enum|typename)\b|\bstd\s*::", "", self._expand(spelling))
        )

    def _read_expanded(self, spelling: str) -> Type:
        if spelling.rstrip().endswith("*"):
            return self._pointer_to(self._read_expanded(spelling.rstrip()[:-1]))
        if function := re.fullmatch(r"\s*function\s*<([^(]*)\((.*)\)\s*>\s*", spelling, re.S):
            declared = (each for each in split_generic(f"<{function[2]}>")[1] if each not in ("", "void"))
            given = [self._read_expanded(each.partition("&")[0]) for each in declared]
            return function_type(given, self._read_expanded(function[1]))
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
            case _, [item] if name.rpartition("::")[2] in _POINTERS and self._is_class(item):
                return types.OptionalOf(item)
        # The objects of a template are all built with one set of arguments.
        if class_ := self._classes.get(own := split_name(spelling)[1]):
            pairs = zip(items, self.sample(class_).values(), strict=False)
            if all(own in built or item == self.read(built) for item, built in pairs):
                return types.Opaque(own)
        return types.Opaque(" ".join(spelling.split()))

    def _number(self, spelling: str) -> int | None:
        """The value of an array's size, if it is a sum of known numbers and not huge."""
        with suppress(ValueError):
            total = sum(int(term.strip(" ()")) for term in self._expand(spelling).split("+"))
            return total if total <= _LONGEST_FIXED_ARRAY else None
        return None


def parameter_nodes(function: Node) -> list[Node]:
    declarator = function_declarator(function)
    declared = declarator.child_by_field_name("parameters") if declarator else None
    nodes = [node for node in declared.named_children if not node.is_extra] if declared else []
    return [node for node in nodes if text_of(node) != "void"]


def is_printer(function: Function) -> bool:
    declared = parameter_nodes(function.node)
    return (
        len(declared) == 2
        and function.name.replace(" ", "") == "operator<<"
        and "ostream" in text_of(declared[0])
    )


def _is_changeable(parameter: Node) -> bool:
    declarator = text_of(parameter.child_by_field_name("declarator"))
    return "&" in declarator and ("*" in declarator or not is_const(parameter))


def _is_indexed(name: str, function: Node) -> bool:
    pattern = rf"(?<![\w.>]){re.escape(name)}\s*(\[|\+)"
    return bool(name) and re.search(pattern, text_of(function.child_by_field_name("body"))) is not None


def helper_meaning(class_: Node) -> str:
    """The type as which a helper of the rules crosses. The driver knows it by the same members."""
    meaning, members = _HELPERS.get(type_name(class_), ("", ()))
    return meaning if all(f" {name}(" in text_of(class_) for name in members) else ""


def aliases_in(root: Node) -> Iterator[tuple[str, str]]:
    for node in walk(root, lambda node: node.type != "function_definition"):
        field = node.child_by_field_name
        if node.type == "preproc_def" and text_of(field("name")) not in text_of(field("value")).split():
            yield text_of(field("name")), text_of(field("value")).partition("//")[0].strip()
        elif node.type == "class_specifier" and (meaning := helper_meaning(node)):
            yield text_of(field("name")), meaning
        elif node.type == "alias_declaration":
            yield text_of(field("name")), text_of(field("type"))
        elif node.type == "type_definition":
            meant = field("type") or node
            spelling = type_name(meant) if meant.child_by_field_name("body") else text_of(meant)
            alias = text_of(field("declarator"))
            if pointer := re.fullmatch(r"\(\s*\*\s*(\w+)\s*\)\s*(\(.*\))", alias, re.S):
                yield pointer[1], f"function<{spelling}{pointer[2]}>"
                continue
            qualified = "const " * is_const(node) + spelling + "*" * alias.count("*")
            name, *sizes = re.split(r"[][]+", alias.lstrip("* ").rstrip("]"))
            yield name, reduce(lambda item, size: f"array<{item}, {size}>", reversed(sizes), qualified)
        elif node.type == "init_declarator" and text_of(field("value")).isdigit():
            yield text_of(field("declarator")), text_of(field("value"))


def is_only_dereferenced(name: str, function: Node) -> bool:
    """Whether a pointer stands for one value: the body says `*name`, and else at most passes it on."""
    body = function.child_by_field_name("body") or function
    users = [node.parent for node in walk(body) if node.type == "identifier" and text_of(node) == name]
    kinds = {user.type for user in users if user}
    return "pointer_expression" in kinds and kinds <= {"pointer_expression", "argument_list"}
