"""C++ for the checker: a file cut into declarations, and one function behind `resources/check_driver.hpp`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Self

from tree_sitter import Node

from transglot.ir import types
from transglot.languages.brace_harness import BraceHarness, Edit, Prober, apply_edits, assigned_names
from transglot.languages.cpp.names import USING_STD
from transglot.languages.cpp.signatures import TypeReader, aliases_in, parameter_nodes, type_parameters
from transglot.languages.cpp.syntax import SYNTAX, declared_names
from transglot.languages.harness import (
    NEEDS_OBJECT,
    Driven,
    Part,
    Probing,
    Routine,
    Signature,
    has_state,
    variables_of,
)
from transglot.languages.running import BuildOptions, Unit
from transglot.syntax import Function
from transglot.syntax.trees import ancestors, text_of, walk

_RESOURCES = Path(__file__).with_name("resources")
_SUPPORT = ("check_values.hpp", "check_driver.hpp")
_FLAGS = (
    "-fsanitize=float-cast-overflow",
    "-fno-sanitize-recover=float-cast-overflow",
    # The driver decides about these itself.
    "-fsanitize-recover=signed-integer-overflow,vla-bound",
    # These double the time of compiling, and what matters among them crashes anyway.
    "-fno-sanitize=null,alignment,vptr,pointer-overflow,nonnull-attribute,returns-nonnull-attribute,enum",
    "-fno-sanitize-address-use-after-scope",
)
_DRIVER = "transglot::CheckDriver"
_RENAMED_MAIN = "checked_main"
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_GROUPS = ("namespace_definition", "declaration_list", "linkage_specification", "preproc_if", "preproc_ifdef")
_MACROS = ("preproc_def", "preproc_function_def")


class CppHarness(BraceHarness):
    syntax = SYNTAX
    options = BuildOptions(
        {name: (_RESOURCES / name).read_text(encoding="utf-8") for name in _SUPPORT},
        sanitize=True,
        flags=_FLAGS,
    )
    overflow_is_undefined = True
    misuse_errors = frozenset({"out_of_range", "length_error", "bad_array_new_length"})
    outside_world = MappingProxyType({
        "is random": re.compile(r"\b(s?rand \(|random_device|mt19937\w*|\w*random_engine|random_shuffle)"),
        "reads the clock": re.compile(
            r"\b(chrono|gettimeofday|clock_gettime)\b|\b(time \( (0|NULL|nullptr|&)|clock \( \))"
        ),
        "reads its input": re.compile(r"\b(cin|stdin|scanf|getchar|gets)\b"),
        "uses files, the network or the system": re.compile(
            r"\b([io]?fstream|filesystem|(fopen|freopen|socket|system|popen|getenv) \()"
        ),
    })  # fmt: skip
    hash_order = re.compile(r"\bunordered_\w+")
    single_precision = re.compile(r"\b(float|[\d.]+[fF])\b")
    hit = f"{_DRIVER}::hit"
    each_loop = "for_range_loop"

    def __init__(self, code: str, *, add_imports: bool = False) -> None:
        self.code = code.encode()
        root = SYNTAX.parse(code).root_node
        # On a line that exists, and after any directive, which must have its line to itself.
        first = next((node.start_byte for node in root.children if not node.type.startswith("preproc")), 0)
        self._opening = [Edit(first, first, f"{USING_STD} ")] * (add_imports or "#include" not in code)
        owners = (node for node in walk(root) if node.type in SYNTAX.owner_types)
        self.owners = frozenset(text_of(node.child_by_field_name("name")) for node in owners)
        self._assigned = assigned_names(root)
        self._types = TypeReader(dict(aliases_in(root)))
        functions = SYNTAX.functions(code)
        self._defined = {function.name for function in functions}
        self.parts = list(self._parts_in(root, None))
        self.routines = [
            Routine(function, self.innermost_part(function.node), function.qualified_name == "main")
            for function in functions
        ]

    @classmethod
    def assemble(cls, pieces: Sequence[str]) -> Self:
        """Functions that call each other need a declaration before the first call."""
        undeclared = [(index, each) for index, piece in enumerate(pieces) for each in SYNTAX.functions(piece)]
        text = ""
        for index, piece in enumerate(pieces):
            called = set(re.findall(r"(\w+)\s*\(", piece))
            ahead = [each for at, each in undeclared if at > index and each.name in called]
            undeclared = [(at, each) for at, each in undeclared if each not in ahead]
            # A default may be stated only once, and a template needs its header.
            plain = [each for each in ahead if each.outer == each.node and "=" not in each.signature]
            text += "".join(f"{each.signature};\n" for each in plain) + piece + "\n"
        return cls(text, add_imports=True)

    def signature(self, routine: Routine) -> Signature:
        if routine.is_main:
            return Signature(result=types.Void())
        function = routine.function
        owner = _class_of(function.node)
        is_method = owner is not None and not _is_static(function.node) and not _is_plain(owner)
        if is_method or "::" in text_of(function.name_node) or not function.name.isidentifier():
            return Signature(obstacle=NEEDS_OBJECT)
        return self._types.signature(function)

    def drive(self, routine: Routine, probing: Probing, arity: int | None) -> Driven:
        parts, prober = self.needs(routine), self.probes(routine, probing)
        edits = [*self._opening, *prober.edits]
        for main in (other.function for other in self.routines if other.is_main):
            edits.append(Edit(main.name_node.start_byte, main.name_node.end_byte, _RENAMED_MAIN))
            edits.append(Edit(main.node.end_byte - 1, main.node.end_byte - 1, "return 0;", order=1))
        # A class's helpers are private, and are checked like any function.
        labels = (node for other in self.routines for node in _private_openings(other.function.node))
        edits += dict.fromkeys(labels)
        serve = ""
        if arity is not None:
            listed = "".join(
                f'{_DRIVER}::global("{name}", {path});' for name, path in variables_of(parts).items()
            )
            aliases = "".join(f"using {name} = int; " for name in type_parameters(routine.function))
            state = str(has_state(parts)).lower()
            serve = (
                f"{aliases}return {_DRIVER}::serve(+{_caller(routine, arity)}, {state}, [] {{ {listed} }});"
            )
        code = f"{self.text(parts, edits)}\nsigned main() {{ {serve} }}\n"
        return Driven(Unit(code, "checked"), prober.branches, prober.count)

    def can_wrap(self, condition: Node) -> bool:
        return condition.type != "declaration"

    def probe_more(self, node: Node, prober: Prober, probing: Probing) -> None:
        if node.type == "case_statement":
            colon = next(child for child in node.children if child.type == ":")
            if colon != node.children[-1]:  # A label that shares the next one's statements is no branch.
                prober.after(colon, prober.probe(node))
        elif node.type == "declaration" and probing is Probing.FULL:
            for name in self._uninitialised(node):
                prober.after(node, f"{_DRIVER}::litter(&{name}, sizeof {name})")

    def _uninitialised(self, declaration: Node) -> Iterator[str]:
        """Local numbers and arrays of them that get no first value."""
        is_statement = declaration.parent is not None and declaration.parent.type == "compound_statement"
        if is_statement and self._is_scalar(declaration) and not _is_static(declaration):
            words = re.findall(r"\w+", text_of(declaration))
            for declarator in declaration.children_by_field_name("declarator"):
                if declarator.type in ("identifier", "array_declarator"):
                    names = map(text_of, declared_names(declarator))
                    yield from (name for name in names if words.count(name) == 1)

    def _is_scalar(self, declaration: Node) -> bool:
        type_ = self._types.read(text_of(declaration.child_by_field_name("type")))
        return isinstance(type_, types.Bool | types.Int | types.Float | types.Char)

    def names_used(self, nodes: Sequence[Node]) -> frozenset[str]:
        # The grammar takes `vector<int> v(A * B);` for a function with a parameter `B`.
        misread = (
            text_of(name)
            for node in nodes
            for declarator in walk(node)
            if declarator.type == "function_declarator"
            and declarator.parent
            and declarator.parent.type == "declaration"
            for name in walk(declarator.children[-1])
            if name.type == "identifier"
        )
        return super().names_used(nodes) | frozenset(misread)

    def _parts_in(self, holder: Node, parent: Part | None) -> Iterator[Part]:
        for node in holder.named_children:
            inner = node.named_children[-1] if node.type == "template_declaration" else node
            start, end = node.start_byte, node.end_byte
            if node.type in _GROUPS:
                yield from self._parts_in(node, parent)
            elif inner.type == "function_definition" and (name := SYNTAX.function_name(inner)):
                part = self.function_part(node, name, parent, _has_static_local(inner))
                yield replace(part, names=frozenset()) if "operator" in name.type else part
            elif node.type in _CLASSES and _is_plain(node) and (body := node.child_by_field_name("body")):
                part = Part(
                    frozenset({text_of(node.child_by_field_name("name"))}), frozenset(), start, end, parent
                )
                yield part
                yield from self._parts_in(body, part)
            elif node.type in _MACROS:
                words = frozenset(re.findall(r"\w+", text_of(node.child_by_field_name("value"))))
                yield Part(frozenset(), words, start, end)
            elif node.type == "preproc_include" and '"' in text_of(node) and "bits/" not in text_of(node):
                # The project's own headers are not at hand, so they cost only the functions that need them.
                yield Part(frozenset({text_of(node)}), frozenset(), start, end)
            elif names := _names_declared(inner):
                is_class = inner.type in _CLASSES
                remembers = is_class and any(map(_is_static_variable, walk(inner)))
                variables = self._variables(node) if node.type == "declaration" else {}
                yield Part(names, self.names_used([node]) | names, start, end, parent, variables, remembers)

    def _variables(self, declaration: Node) -> dict[str, str]:
        if _is_constant(declaration):
            return {}
        spelling = text_of(declaration.child_by_field_name("type"))
        is_scalar = self._is_scalar(declaration)
        scopes = [
            text_of(node.child_by_field_name("name"))
            for node in ancestors(declaration)
            if node.type == "namespace_definition"
        ]
        variables = {}
        for declarator in declaration.children_by_field_name("declarator"):
            name = text_of(next(iter(declared_names(declarator)), None))
            is_set_once = (
                text_of(declarator.child_by_field_name("declarator")) == name and name not in self._assigned
            )
            # `vector<int> v(N);` looks the same, but says `vector`.
            is_call = any(node.type == "function_declarator" for node in walk(declarator))
            is_prototype = is_call and (name in self._defined or "<" not in spelling)
            if not is_prototype and not (is_scalar and is_set_once and declarator.type == "init_declarator"):
                variables[name] = "::".join([*filter(None, reversed(scopes)), name])
        return variables


def _caller(routine: Routine, arity: int) -> str:
    """A lambda that calls the function, so that the compiler settles overloads, defaults and templates."""
    function = routine.function
    if routine.is_main:
        return f"[] {{ {_RENAMED_MAIN}({'0, nullptr' if parameter_nodes(function.node) else ''}); }}"
    names = [f"checked_argument{index}" for index in range(arity)]
    declared = map(_renamed_parameter, parameter_nodes(function.node), names)
    return f"[]({', '.join(declared)}) {{ return {_callee(function)}({', '.join(names)}); }}"


def _renamed_parameter(node: Node, name: str) -> str:
    declarator = node.child_by_field_name("declarator") or node.child_by_field_name("type") or node
    text = (node.text or b"")[: declarator.end_byte - node.start_byte]
    old = next((found for found in declared_names(declarator) if found.type == "identifier"), None)
    if old is None:
        return f"{text.decode()} {name}"
    return apply_edits(text, [Edit(old.start_byte - node.start_byte, old.end_byte - node.start_byte, name)])


def _callee(function: Function) -> str:
    owners, _, name = function.qualified_name.replace(".", "::").rpartition("::")
    if _class_of(function.node) and not _is_static(function.node):
        return f"{owners}().{name}"
    return f"{owners}::{name}" if owners else name


def _private_openings(method: Node) -> Iterator[Edit]:
    owner = _class_of(method)
    if owner and (body := owner.child_by_field_name("body")):
        yield Edit(body.start_byte + 1, body.start_byte + 1, "public:")
        yield from (
            Edit(n.start_byte, n.end_byte, "public") for n in body.children if n.type == "access_specifier"
        )


def _names_declared(node: Node) -> frozenset[str]:
    """Of a variable, a prototype, an alias, or a type with its enumerators."""
    if node.type not in (*_CLASSES, "enum_specifier", "declaration", "type_definition", "alias_declaration"):
        return frozenset()
    inside = walk(
        node,
        lambda inner: inner.type not in ("field_declaration_list", "parameter_list", "lambda_expression"),
    )
    return frozenset(text_of(name) for inner in inside for name, _ in SYNTAX.declarations(inner))


def _class_of(node: Node) -> Node | None:
    return next((owner for owner in ancestors(node) if owner.type in _CLASSES), None)


def _is_plain(class_: Node) -> bool:
    """Whether a class only holds methods, so that one new object is as good as another."""
    body = class_.child_by_field_name("body")
    if body is None or class_.parent is None or class_.parent.type not in ("translation_unit", *_GROUPS):
        return False
    members = [member for member in body.named_children if member.type not in ("access_specifier", "comment")]
    are_methods = all(
        member.type == "function_definition"
        and member.child_by_field_name("type")
        and "operator" not in text_of(member.child_by_field_name("declarator"))
        for member in members
    )
    return are_methods and not any(child.type == "base_class_clause" for child in class_.children)


def _is_static(node: Node) -> bool:
    return any(
        child.type == "storage_class_specifier" and text_of(child) == "static" for child in node.children
    )


def _is_constant(node: Node) -> bool:
    return any(
        child.type == "type_qualifier" and text_of(child).startswith("const") for child in node.children
    )


def _is_static_variable(node: Node) -> bool:
    return node.type in ("declaration", "field_declaration") and _is_static(node) and not _is_constant(node)


def _has_static_local(function: Node) -> bool:
    return any(map(_is_static_variable, walk(function)))


HARNESS = CppHarness
