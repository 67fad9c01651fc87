"""C++'s files, namespaces and classes."""

import re
from functools import cached_property

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import integer
from transglot.ir.refusal import SYNTAX_ERROR, Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.declarations import is_const, is_static
from transglot.languages.cpp.project import HEADERS
from transglot.languages.cpp.reader.enumerations import Enumerations
from transglot.languages.cpp.reader.fields import Prototype
from transglot.languages.cpp.reader.members import Definition
from transglot.languages.cpp.reader.scheduling import generics_in
from transglot.languages.cpp.reader.spelling import (
    declarators,
    function_declarator,
    name_node,
    path_of,
    template_arguments,
)
from transglot.languages.reading.brace_expressions import child, described, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space, space_named
from transglot.syntax import trees
from transglot.syntax.trees import first_error, text_of

_CLASSES = ("class_specifier", "struct_specifier")
_SILENT = (
    "preproc_include",
    "preproc_call",
    "static_assert_declaration",
    "expression_statement",
    "concept_definition",
)
_IDLE_BASES = (
    "enable_shared_from_this", "iterator", "unary_function", "binary_function", "noncopyable",
)  # fmt: skip


def _declared_names(node: Node) -> list[str]:
    firsts = (
        next((e for e in trees.walk(each) if e.type in ("identifier", "field_identifier")), None)
        for each, _ in declarators(node)
    )
    return [text_of(each) for each in firsts if each]


class Classes(Enumerations):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._stateless: set[n.Class] = set()
        self._may_be_interface: set[n.Class] = set()

    def collect_file(self, file: n.File, root: Node) -> None:
        is_source = len(self.module.files) > 1 and not file.path.endswith(HEADERS)
        self.private = Space(parent=self.root) if is_source else None
        self._collect(root, self.root)

    def _collect(self, body: Node, space: Space, is_private: bool = False) -> None:
        for node in self.declarations(body):
            if node.type == "access_specifier":
                is_private = text_of(node) == "private"
                continue
            try:
                self.add(Definition(node, node, space, is_private))
            except Refusal as refusal:
                self.add_refused(node, space, refusal.construct)

    def collect_part(self, root: Node, space: Space) -> None:
        self._collect(root, space)

    def add(self, written: Definition) -> None:
        node, outer, space, _, is_friend = written
        kind = node.type
        if kind in ("template_declaration", "friend_declaration"):
            if parts(node)[-1].type.endswith(("definition", "declaration", "specifier")):
                self.add(
                    written._replace(node=parts(node)[-1], is_friend=is_friend or kind.startswith("friend"))
                )
        elif kind == "function_definition":
            self.add_definition(written)
        elif kind in (*_CLASSES, "enum_specifier"):
            self.add_type(node, outer, space)
        elif kind in ("namespace_definition", "linkage_specification"):
            self._add_namespace(node, space)
        elif kind in (
            "type_definition",
            "alias_declaration",
            "using_declaration",
            "namespace_alias_definition",
        ):
            self._add_alias(node, space)
        elif kind in ("declaration", "field_declaration") and not is_friend:
            self._add_declaration(written)
        elif not is_friend and (kind not in _SILENT or (kind == "expression_statement" and parts(node))):
            self.add_refused(
                outer, space, described(node).replace("preproc", "directive").replace(" specifier", "")
            )

    def _add_namespace(self, node: Node, space: Space) -> None:
        names, inside = text_of(node.child_by_field_name("name")).split("::"), child(node, "body")
        for name in filter(None, names) if node.children[0].type != "inline" else ():
            space = space.inner(name.strip())
        if inside.type != "declaration_list":
            self.add(Definition(inside, inside, space))
        else:
            self._collect(
                inside, self._unnamed(space) if node.type.startswith("name") and names == [""] else space
            )

    def _unnamed(self, space: Space) -> Space:
        """A namespace without a name, which only its file can see."""
        inner = Space(parent=space)
        (self.private or space).imported.append(inner)
        return inner

    def _add_alias(self, node: Node, space: Space) -> None:
        written = node.child_by_field_name("type")
        if written and written.child_by_field_name("body"):
            self.unnamed[written.start_byte] = text_of(node.child_by_field_name("declarator")).strip("* ")
            self.add_type(written, node, space)
        holder = self.add_function(
            node, n.Function("", self.place_of(node), role=n.Role.SILENT, home=space.home)
        )
        holder.last_line = (
            holder.place.line if written and written.child_by_field_name("body") else holder.last_line
        )
        if node.type == "using_declaration" and space.home:  # It inherits constructors or methods.
            *_, owner, name = ["", *path_of(parts(node)[0])]
            self.heirs.update([space.home] * (owner == name))
        else:
            self.later(Phase.TYPES, holder, space, lambda: self._read_alias(node))

    def _read_alias(self, node: Node) -> None:
        self.read_template(node)
        self.statement(node)

    def _add_declaration(self, whole: Definition) -> None:
        node, outer, space, is_private, _ = whole
        written, listed = node.child_by_field_name("type"), declarators(node)
        if written and written.child_by_field_name("body"):
            self.add_type(written, written, space)
        if not listed or "extern" in map(text_of, node.children):
            return
        if text_of(listed[0][1]) in ("default", "delete"):
            self.add_function(
                outer, n.Function("operator=", self.place_of(outer), role=n.Role.SILENT, home=space.home)
            )
            return
        if (
            function_declarator(node)
            and (name := name_node(node))
            and name.type != "parenthesized_declarator"
        ):
            if text_of(listed[0][1]) == "0":
                self.add_definition(whole)
                return
            self.prototypes[space, path_of(name)[-1]].append(Prototype(node, is_private, self.doc_of(outer)))
        elif space.home and not is_static(node):
            self.add_fields(node, space, is_private)
        else:
            self._add_globals(node, space, is_private)

    def _add_globals(self, node: Node, space: Space, is_private: bool) -> None:
        names, first = _declared_names(node), declarators(node)[0]
        name = first[0]
        while inner := name.child_by_field_name("declarator"):
            name = inner
        if name.type == "qualified_identifier":
            space = space_named(path_of(name)[:-1], space.levels(self.private)) or space
        elif (
            node.type == "field_declaration"
            and not first[1]
            and names[0] in self.found_in_code(r"::\s*(\w+)\s*[=;({\[]")
        ):
            return  # It is defined outside its class.
        if self.private and space is self.root and names[0] not in self._external:
            space = self.private
        holder = self.later_globals(node, space, names, lambda: self._globals(node))
        holder.is_private = is_private
        self.later(Phase.TYPES, holder, space, lambda: self._preview(node))

    def _preview(self, node: Node) -> None:
        """A constant may be the size of a parameter."""
        for declarator, given in declarators(node) if is_const(node) else ():
            name = declarator.child_by_field_name("declarator") or declarator
            if given and name.type.endswith("identifier") and (known := self.constant_in(given)) is not None:
                self.scopes[0][path_of(name)[-1]] = integer(known, t.I32 if t.I32.holds(known) else t.I64)

    def _globals(self, node: Node) -> n.Body:
        self.read_template(node)
        return self.statements([node], node.children[-1])

    # Classes

    def _only_holds_functions(self, node: Node, outer: Node, name: str) -> bool:
        members = [
            each for each in parts(node.child_by_field_name("body")) if each.type != "access_specifier"
        ]
        is_plain = outer.type != "template_declaration" and all(
            each.type != "base_class_clause" for each in node.children
        )
        has_objects = any(
            (
                each.type == "field_declaration"
                and not is_static(each)
                and each.child_by_field_name("declarator")
                and not function_declarator(each)
            )
            or (function_declarator(each) and not each.child_by_field_name("type"))
            or text_of(each).startswith("virtual")
            or text_of(name_node(each)).startswith("operator")
            for each in members
        )
        is_declared_with = (
            node.parent is not None and node.parent.child_by_field_name("declarator") is not None
        )
        return (
            bool(members)
            and is_plain
            and not has_objects
            and not is_declared_with
            and self.mentions[name] < 2
        )

    def add_type(
        self, node: Node, outer: Node, parent: Space, generics: dict[str, Type] | None = None
    ) -> None:
        body, written = node.child_by_field_name("body"), node.child_by_field_name("name")
        if body is None:
            return None
        *path, name = path_of(written) if written else [""]
        if written and name == "hash" and template_arguments(written):
            return self._collect(body, Space(parent=parent))
        if written and template_arguments(written) and generics is None:
            return self.add_refused(outer, parent, "a specialisation of a template")
        parent = (path and space_named(path, parent.levels(self.private))) or parent
        name = name or self.unnamed.setdefault(node.start_byte, f"Unnamed{len(self.unnamed) + 1}")
        if node.type == "enum_specifier":
            return self.add_enumeration(node, name, parent)
        if self._only_holds_functions(node, outer, name):
            return self._collect(body, parent.inner(name))
        space = self.add_class(outer, name, parent)
        home = space.home
        assert home
        home.is_value = True
        try:
            space.generics = self.generics_of(node) if generics is None else generics
        except Refusal as refusal:
            home.refusal = refusal.at(home.place)
        space.borrowed = {k: v for k, v in generics_in(parent).items() if k not in space.generics}
        space.generics |= space.borrowed
        home.type_parameters = tuple(
            each for each in space.generics.values() if isinstance(each, t.TypeParameter)
        )
        if fault := next(filter(None, (first_error(each) for each in node.children if each != body)), None):
            home.refusal = Refusal(SYNTAX_ERROR, self.place_of(fault))
        self.later(Phase.TYPES, home, space, lambda: self._inherit(node, space))
        self._collect(body, space, node.type == "class_specifier")
        members = [each for group in space.functions.values() for each in group]
        if not any(
            each.type == "field_declaration"
            and each.child_by_field_name("declarator")
            and not function_declarator(each)
            and not is_static(each)
            for each in parts(body)
        ):
            self._stateless.add(home)
            is_built = bool(space.constructors or self.prototypes.get((space, name)))
            self._may_be_interface.update(
                [home] * (not is_built and any(each.is_abstract for each in members))
            )
        return self.later(Phase.CLASSES, home, space, lambda: self.complete_class(space))

    def _inherit(self, node: Node, space: Space) -> None:
        home = space.home
        assert home
        for written in (
            one for each in node.children if each.type == "base_class_clause" for one in parts(each)
        ):
            name = path_of(written)[-1]
            if written.type in ("access_specifier", "virtual"):
                continue
            if isinstance(base := self.named_type(written), t.ObjectOf):
                self.read_now(self.spaces[base.of], Phase.TYPES)
                if self._adds_nothing(self.spaces[base.of]) and len(parts(written.parent)) > 2:
                    continue
                home.bases.append(t.ObjectOf(base.of, base.arguments))
                space.bases.append(self.spaces[base.of])
            elif name in self.failures:
                home.failure = self.failures[name][0]
            elif name not in _IDLE_BASES:
                home.unknown_bases.append(n.UnknownBase(name, self.place_of(written)))
        if (
            not home.bases
            and not home.failure
            and space.name in self.found_in_code(r"\bthrow\s+(?:\w+::)*(\w+)\s*[({]")
        ):
            home.failure = n.Failure.ANY
        if sum(not each.of.is_interface for each in home.bases) > 1:
            raise Refusal("several base classes with state")
        home.is_interface = home in self._may_be_interface and all(
            each.of.is_interface for each in home.bases
        )

    def _adds_nothing(self, base: Space) -> bool:
        """As one that only forbids copying."""
        return base.home in self._stateless and not (base.functions or base.bases or base.spaces)

    @cached_property
    def _external(self) -> set[str]:
        return set(re.findall(r"\w+", " ".join(self.found_in_code(r"\bextern\b([^;{]*)"))))

    def _run_type(self, node: Node) -> n.Body:
        with self.aside():
            self.add_type(node, node, self.space)
        return []

    run_struct_specifier = run_class_specifier = run_enum_specifier = _run_type

    def run_type_definition(self, node: Node) -> n.Body:
        if len(self.scopes) > 1 and (written := child(node, "type")).child_by_field_name("body"):
            self._run_type(written)
        return super().run_type_definition(node)

    def run_declaration(self, node: Node) -> n.Body:
        if (
            len(self.scopes) > 1
            and (written := node.child_by_field_name("type"))
            and written.child_by_field_name("body")
        ):
            self._run_type(written)
        return super().run_declaration(node)
