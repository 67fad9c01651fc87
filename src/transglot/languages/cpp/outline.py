"""A C++ file cut into declarations, and the project's files that complete it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise

from tree_sitter import Node

from transglot.languages.brace_edits import Edit, apply_edits
from transglot.languages.brace_harness import BraceHarness, assigned_names
from transglot.languages.cpp.classes import is_plain, nesting, public_path, read_class
from transglot.languages.cpp.declarations import (
    data_members,
    function_declarator,
    is_const,
    is_static,
    members_of,
    names_declared,
    namespaces_of,
    split_name,
    template_parameters,
    type_name,
    types_in,
    unwrapped,
)
from transglot.languages.cpp.dialects import standardised
from transglot.languages.cpp.instances import Sampler, integers
from transglot.languages.cpp.project import is_missing, may_name
from transglot.languages.cpp.signatures import TypeReader, aliases_in
from transglot.languages.cpp.syntax import SYNTAX, declared_names
from transglot.languages.cpp.templates import sample_arguments
from transglot.languages.outline import Class, Part, Routine
from transglot.languages.project import Project, reached
from transglot.syntax import Token
from transglot.syntax.trees import ancestors, text_of, walk

_GROUPS = ("namespace_definition", "declaration_list", "linkage_specification", "preproc_if", "preproc_ifdef")
_MACROS = ("preproc_def", "preproc_function_def")
_SOURCES = (".cpp", ".cc", ".cxx")
_CLASS_NAMES = re.compile(r"\b(?:class|struct|enum)\s+(?:class\s+)?(\w+)\s*(?:final\s*)?[:{]")
_OPTIONAL_NAMESPACE = re.compile(r"#\s*ifdef\s+(?!__)(\w+)\s+(?:namespace\s+\w+\s*\{|\})\s*#\s*endif\b")
_START_UP = re.compile(rb"[^=({]*=\s*\(\s*\w+\(\)\s*,")
_DEFINED = re.compile(r"#\s*define\s+(\w+)")
_EXTENDED = re.compile(r"\b(?:class|struct)\s+\w+\s*(?:final\s*)?:([^{;]*)\{")


class CppOutline(BraceHarness):
    def read(self, code: str, add_imports: bool) -> None:
        self.uses_std = add_imports or "#include" not in code
        code = _OPTIONAL_NAMESPACE.sub(self._if_defined, code)
        code = standardised(code) if self.project.is_source else code
        self.sample: Sampler = cache(sample_arguments) if self.project.is_source else integers
        self.root = SYNTAX.parse(code).root_node
        if guards := list(_include_guards(self.root)):
            code = apply_edits(code.encode(), guards)
            self.root = SYNTAX.parse(code).root_node
        self.code = code.encode()
        owners = (node for node in walk(self.root) if node.type in SYNTAX.owner_types)
        self.owners = frozenset(text_of(node.child_by_field_name("name")) for node in owners)
        self._assigned = assigned_names(self.root)
        self._aliases = dict(aliases_in(self.root))
        functions = SYNTAX.functions(code)
        self._defined = {function.name for function in functions}
        self.class_parts: dict[Node, Part] = {}
        self._includes: dict[Part, str] = {}
        self._promised, self._provided = set[str](), set[str]()
        self.parts = self._with_start_up(list(self._parts_in(self.root)))
        self.routines = [
            Routine(function, self.part_around(function.node), function.qualified_name == "main")
            for function in functions
        ]

    def _with_start_up(self, parts: list[Part]) -> list[Part]:
        """`bool done = (fill(), true);` belongs to the variables that `fill` reaches."""

        def used_by(user: Part) -> list[Part]:
            return [each for each in parts if each.names & user.uses]

        for at, part in enumerate(parts):
            if not part.parent and _START_UP.match(self.code, part.start, part.end):
                names = {name for each in reached(part, used_by) for name in each.variables}
                parts[at] = replace(part, names=part.names | names)
        return parts

    def _if_defined(self, found: re.Match[str]) -> str:
        return found[0] if found[1] in self.project.words(_DEFINED) else "\n" * found[0].count("\n")

    def read_classes(self) -> Iterator[Class]:
        return (read_class(node, part, self.types) for node, part in self.class_parts.items())

    def dependencies(self) -> Iterator["CppOutline"]:
        """What it includes, and the source files that define what it declares."""
        yield from self._direct_includes
        is_header = not self.path.endswith(_SOURCES)
        for name in [posixpath.splitext(self.path)[0], *sorted(self._promised - self._provided)]:
            files = [file for file in self.project.index(_provisions).get(name, ()) if file is not self]
            including = [file for file in files if self in file.included]
            yield from including or [file for file in files if not (is_header or file.main)]

    def can_mean(self, user: Part, other: Part) -> bool:
        return not any(own.is_local for name in other.names for own in self.parts_named(name))

    def hidden_uses(self, node: Node, tokens: Sequence[Token]) -> set[str]:
        # The grammar takes `vector<int> v(A * B);` for a function with a parameter `B`.
        misread = (
            text_of(name)
            for declarator in walk(node)
            if declarator.type == "function_declarator"
            and declarator.parent
            and declarator.parent.type == "declaration"
            for name in walk(declarator.children[-1])
            if name.type == "identifier"
        )
        scoped = zip(tokens, pairwise(tokens[1:]), strict=False)
        return {
            *misread,
            *(name.text for scope, (colons, name) in scoped if colons.text == "::" and scope.text != "std"),
        }

    @cached_property
    def included(self) -> Collection["CppOutline"]:
        return dict.fromkeys(reached(self, lambda file: file._direct_includes)[1:])

    @cached_property
    def types(self) -> TypeReader:
        files = [*self.included, self]
        return TypeReader(
            {name: meaning for file in files for name, meaning in file._aliases.items()},
            {type_name(node): node for file in files for node in reversed(file.class_parts)},
            self.sample,
        )

    @cached_property
    def classes_of(self) -> dict[Part, list[Node]]:
        index = defaultdict(list)
        for node, part in self.class_parts.items():
            index[part].append(node)
        return dict(index)

    @cached_property
    def class_nodes(self) -> dict[Class, Node]:
        return dict(zip(self.classes, self.class_parts, strict=True))

    @cached_property
    def own_includes(self) -> dict[Part, "CppOutline"]:
        """The directives that name a file of the project."""
        found = {part: self._find(name) for part, name in self._includes.items()}
        return {part: file for part, file in found.items() if file}

    @property
    def _direct_includes(self) -> list["CppOutline"]:
        return list(self.own_includes.values())

    def _find(self, name: str) -> "CppOutline | None":
        """Beside this file, or else under any folder that could be on the compiler's search path."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), name))
        namesakes = self.project.index(_file_name).get(posixpath.basename(name), ())
        fitting = [file for file in namesakes if file.path == beside or may_name(file.path, name)]
        return min(fitting, key=lambda file: (file.path != beside, len(file.path)), default=None)

    def _parts_in(self, holder: Node) -> Iterator[Part]:
        for node in holder.named_children:
            inner, span = unwrapped(node), (node.start_byte, node.end_byte)
            if node.type in _GROUPS:
                yield from self._parts_in(node)
            elif inner.type == "function_definition" and (name := SYNTAX.function_name(inner)):
                yield self._outer_function_part(node, name)
            elif node.type in _MACROS:
                words = frozenset(re.findall(r"\w+", text_of(node.child_by_field_name("value"))))
                yield Part(self, frozenset(), words, *span)
            elif node.type == "preproc_include":
                yield from self._include_part(node)
            elif (classes := types_in(node)) or (names_declared(inner) and not self._member_owners(inner)):
                yield from self._declaration_parts(node, classes)
            elif owners := self._classes_among(
                text_of(inner.child_by_field_name("declarator")).split("=")[0]
            ):
                # A static member's definition, or an operator's prototype.
                self._provided |= self._member_owners(inner)
                yield replace(self.part_of(node, owners, None), bound_to=owners)
            elif node.type == "using_declaration" and not re.search(r"\b(namespace|std)\b", text_of(node)):
                yield self.part_of(node, re.findall(r"\w+", text_of(node))[-1:], None)

    def _member_owners(self, declaration: Node) -> frozenset[str]:
        name = re.split(r"[=(\[{]", text_of(declaration.child_by_field_name("declarator")))[0]
        return self._classes_among(name.rpartition("::")[0])

    def _include_part(self, node: Node) -> Iterator[Part]:
        spelling = text_of(node.child_by_field_name("path"))
        is_own = posixpath.basename(spelling[1:-1]) in self.project.derived(_file_names)
        if is_own or (spelling.startswith('"') and "bits/" not in spelling) or is_missing(spelling[1:-1]):
            # A header that is not at hand costs only the functions that need it.
            part = Part(self, frozenset({text_of(node)}), frozenset(), node.start_byte, node.end_byte)
            self._includes[part] = spelling[1:-1]
            yield part

    def _outer_function_part(self, node: Node, name: Node) -> Part:
        scopes, own = split_name(text_of(name))
        part = self._function_part(node, name, None)
        if owners := self._classes_among(" ".join(scopes[-1:])):
            self._provided |= owners
            return _bound(replace(part, uses=part.uses | owners), owners, own)
        if not part.is_local:
            self._provided.add(own)
        if not own.isidentifier():
            operands = self._classes_among(text_of(function_declarator(unwrapped(node))))
            return replace(part, names=operands, bound_to=operands)
        return part

    def _function_part(self, node: Node, name: Node, parent: Part | None) -> Part:
        part = self.function_part(node, name, parent)
        return replace(
            part,
            names=frozenset({split_name(text_of(name))[1]}),
            remembers=any(map(_is_static_variable, walk(node))),
            is_local=parent is None and self._is_local(unwrapped(node)),
        )

    def _declaration_parts(self, node: Node, classes: Sequence[Node]) -> Iterator[Part]:
        methods = [
            (class_, member, name)
            for class_ in classes
            for member, _ in members_of(class_)
            if (inner := unwrapped(member)).type == "function_definition"
            and inner.child_by_field_name("body")
            if (name := SYNTAX.function_name(inner))
        ]
        methods.sort(key=lambda method: method[1].start_byte)
        inner = unwrapped(node)
        names = names_declared(inner) | set(map(type_name, classes))
        shell = self.part_of(node, names, None, without=[member for _, member, _ in methods])
        variables = self._variables(node) if node.type == "declaration" else {}
        statics = {name: class_ for class_ in classes for name in static_variables(class_)}
        variables |= {
            name: f"{public_path(class_, self.sample)}::checked_{name}()"
            for name, class_ in statics.items()
            if not any(map(template_parameters, nesting(class_)))
        }
        # A specialisation, as of `std::hash`, belongs to its argument.
        specialised = self._classes_among(text_of(inner.child_by_field_name("name")).partition("<")[2])
        shell = replace(
            shell,
            names=specialised or names,
            uses=shell.uses | names,
            bound_to=specialised,
            variables=variables,
            remembers=bool(statics),
            is_local=self._is_local(inner)
            or (bool(classes or is_const(inner)) and self.path.endswith(_SOURCES)),
        )
        is_promise = classes or function_declarator(inner) or "extern" in text_of(inner.children[0])
        (self._promised if is_promise else self._provided).update(
            () if shell.is_local and not is_promise else names
        )
        self.class_parts |= dict.fromkeys(() if specialised else classes, shell)
        yield shell
        stands_alone = (
            len(classes) == 1 and not specialised and is_plain(classes[0], self.project.words(_EXTENDED))
        )
        for class_, member, name in methods:
            part = self._function_part(member, name, shell)
            owner = specialised or frozenset({type_name(class_)})
            yield part if stands_alone else _bound(part, owner, split_name(text_of(name))[1])

    def _classes_among(self, text: str) -> frozenset[str]:
        return self.project.words(_CLASS_NAMES).intersection(re.findall(r"\w+", text))

    def _is_local(self, node: Node) -> bool:
        is_unnamed = any(
            each.type == "namespace_definition" and not each.child_by_field_name("name")
            for each in ancestors(node)
        )
        return self.path.endswith(_SOURCES) and (is_static(node) or is_unnamed)

    def _variables(self, declaration: Node) -> dict[str, str]:
        if is_const(declaration):
            return {}
        spelling = text_of(declaration.child_by_field_name("type"))
        is_scalar = TypeReader(self._aliases, {}).is_scalar(declaration)
        variables = {}
        for declarator in declaration.children_by_field_name("declarator"):
            name = text_of(next(iter(declared_names(declarator)), None))
            is_set_once = (
                text_of(declarator.child_by_field_name("declarator")) == name and name not in self._assigned
            )
            # `vector<int> v(N);` looks the same, but says `vector`.
            is_call = any(node.type == "function_declarator" for node in walk(declarator))
            is_prototype = is_call and (
                name in self._defined or "<" not in spelling or self._declares(declarator)
            )
            if not is_prototype and not (is_scalar and is_set_once and declarator.type == "init_declarator"):
                variables[name] = "::".join([*namespaces_of(declaration), name])
        return variables

    @staticmethod
    def _declares(declarator: Node) -> bool:
        """Whether what stands in its brackets can only be parameters."""
        lists = (node for node in walk(declarator) if node.type == "parameter_list")
        return bool(re.search(r"\(\s*\)|\w[\s&>]+\w|\b(int|long|double)\b", text_of(next(lists, None))))


def node_of(class_: Class) -> Node:
    assert isinstance(class_.part.file, CppOutline)
    return class_.part.file.class_nodes[class_]


def static_variables(class_: Node) -> list[str]:
    return [name for name, member, _, _ in data_members(class_) if _is_static_variable(member)]


def _bound(part: Part, owners: frozenset[str], name: str) -> Part:
    """Operators and destructors run wherever their class is used."""
    return replace(part, names=part.names if name.isidentifier() else owners, bound_to=owners)


def _is_static_variable(node: Node) -> bool:
    is_declaration = node.type in ("declaration", "field_declaration")
    is_method = node.type == "field_declaration" and function_declarator(node) is not None
    return is_declaration and is_static(node) and not is_const(node) and not is_method


def _include_guards(root: Node) -> Iterator[Edit]:
    """Each file is copied into a program only once."""
    nodes = [node for node in root.children if not node.is_extra]
    for node in nodes:
        if text_of(node).split() == ["#pragma", "once"]:
            yield Edit(node.start_byte, node.end_byte, "")
    if [node.type for node in nodes] == ["preproc_ifdef"] and not nodes[0].child_by_field_name("alternative"):
        opening, name, definition, *_ = [*(node for node in nodes[0].children if not node.is_extra), root]
        if opening.type == "#ifndef" and text_of(definition).split()[:2] == ["#define", text_of(name)]:
            closing = nodes[0].children[-1]
            yield from (
                Edit(opening.start_byte, definition.end_byte, ""),
                Edit(closing.start_byte, closing.end_byte, ""),
            )


def _provisions(file: CppOutline) -> list[tuple[str, CppOutline]]:
    """What a source file defines for others, and the path that it shares with its header."""
    names = [posixpath.splitext(file.path)[0], *file._provided]
    return [(name, file) for name in names] if file.path.endswith(_SOURCES) else []


def _file_name(file: CppOutline) -> list[tuple[str, CppOutline]]:
    return [(posixpath.basename(file.path), file)]


def _file_names(project: Project) -> frozenset[str]:
    return frozenset(map(posixpath.basename, project.texts))
