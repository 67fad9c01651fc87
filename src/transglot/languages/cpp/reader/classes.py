"""C++'s files, namespaces, classes and enumerations."""

import re
from collections import Counter
from functools import cached_property

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import integer
from transglot.ir.refusal import SYNTAX_ERROR, Refusal
from transglot.languages.cpp.project import HEADERS
from transglot.languages.cpp.reader.ambiguity import disambiguated
from transglot.languages.cpp.reader.declarations import declarators
from transglot.languages.cpp.reader.macros import Preprocessor
from transglot.languages.cpp.reader.members import CppMembers, Prototype, is_static, name_node
from transglot.languages.cpp.reader.objects import path_of
from transglot.languages.cpp.reader.statements import function_declarator
from transglot.languages.cpp.reader.tails import copy_tails_back
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.brace_expressions import child, described, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space, space_named
from transglot.syntax.trees import first_error, text_of, walk

_CLASSES = ("class_specifier", "struct_specifier")
_SILENT = ("preproc_include", "preproc_call", "static_assert_declaration", "expression_statement")
_COMMENT = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.S)


def _declared_names(node: Node) -> list[str]:
    firsts = (
        next((e for e in walk(each) if e.type in ("identifier", "field_identifier")), None)
        for each, _ in declarators(node)
    )
    return [text_of(each) for each in firsts if each]


class CppReader(CppMembers):
    def __init__(self, code: str) -> None:
        preprocessor = Preprocessor(code)
        super().__init__(disambiguated(preprocessor.code))
        self._remarks_on_macros = preprocessor.remarks
        self._may_be_interface: set[n.Class] = set()

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        module = super().read(cautions, types)
        module.remarks += self._remarks_on_macros
        self.refuse_missed_destructions()
        if self.aggregates:
            self.merge_aggregate_constructors()
        if self.tails:
            copy_tails_back(module, self.tails)
        return module

    @cached_property
    def _mentions(self) -> Counter[str]:
        """Of each name, other than before `::`."""
        return Counter(re.findall(r"\b(\w+)\b(?!\s*::)", _COMMENT.sub("", self.code)))

    def collect_file(self, file: n.File, root: Node) -> None:
        is_source = len(self.module.files) > 1 and not file.path.endswith(HEADERS)
        self.private = Space(parent=self.root) if is_source else None
        self._collect(root, self.root)

    def _collect(self, body: Node, space: Space, is_private: bool = False) -> None:
        for node in self.declarations(body):
            if node.type == "access_specifier":
                is_private = text_of(node) == "private"
            else:
                self._add(node, node, space, is_private)

    def _add(self, node: Node, outer: Node, space: Space, is_private: bool, is_friend: bool = False) -> None:
        kind = node.type
        if kind in ("template_declaration", "friend_declaration"):
            if parts(node)[-1].type.endswith(("definition", "declaration", "specifier")):
                self._add(
                    parts(node)[-1], outer, space, is_private, is_friend or kind == "friend_declaration"
                )
        elif kind == "function_definition":
            self.add_definition(node, outer, space, is_private, is_friend)
        elif kind in (*_CLASSES, "enum_specifier"):
            self._add_type(node, outer, space)
        elif kind in ("namespace_definition", "linkage_specification") and not node.has_error:
            names = text_of(node.child_by_field_name("name")).split("::")
            for name in filter(None, names):
                space = space.inner(name.strip())
            inside = child(node, "body")
            if inside.type != "declaration_list":
                return self._add(inside, inside, space, False)
            self._collect(
                inside, self._unnamed(space) if kind.startswith("name") and names == [""] else space
            )
        elif kind == "namespace_definition" and (inside_ := node.child_by_field_name("body")):
            self._collect(inside_, space.inner(text_of(node.child_by_field_name("name"))))
        elif kind in ("type_definition", "alias_declaration", "using_declaration"):
            self._add_alias(node, space)
        elif kind in ("declaration", "field_declaration") and not is_friend:
            self._add_declaration(node, outer, space, is_private)
        elif not is_friend and (kind not in _SILENT or (kind == "expression_statement" and parts(node))):
            self.add_refused(
                outer, space, described(node).replace("preproc", "directive").replace(" specifier", "")
            )
        return None

    def _unnamed(self, space: Space) -> Space:
        """A namespace without a name, which only its file can see."""
        inner = Space(parent=space)
        (self.private or space).imported.append(inner)
        return inner

    def _add_alias(self, node: Node, space: Space) -> None:
        written = node.child_by_field_name("type")
        if written and written.child_by_field_name("body"):
            self.unnamed[written.start_byte] = text_of(node.child_by_field_name("declarator")).strip("* ")
            self._add_type(written, node, space)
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

    def _add_declaration(self, node: Node, outer: Node, space: Space, is_private: bool) -> None:
        written, listed = node.child_by_field_name("type"), declarators(node)
        if written and written.child_by_field_name("body"):
            self._add_type(written, written, space)
        if not listed or "extern" in map(text_of, node.children):
            return
        if (
            function_declarator(node)
            and (name := name_node(node))
            and name.type != "parenthesized_declarator"
        ):
            if text_of(listed[0][1]) == "0":
                self.add_definition(node, outer, space, is_private)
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
            and re.search(rf"::\s*{names[0]}\s*[=;({{\[]", self.code)
        ):
            return  # It is defined outside its class.
        if (
            self.private
            and space is self.root
            and not re.search(rf"\bextern\b[^;{{]*\b{names[0]}\b", self.code)
        ):
            space = self.private
        holder = self.later_globals(node, space, names, lambda: self._globals(node))
        holder.is_private = is_private
        self.later(Phase.TYPES, holder, space, lambda: self.preview_globals(node))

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
            and self._mentions[name] < 2
        )

    def _add_type(self, node: Node, outer: Node, parent: Space) -> None:
        body, written = node.child_by_field_name("body"), node.child_by_field_name("name")
        if body is None:
            return None
        if written and written.type != "type_identifier":
            return self.add_refused(outer, parent, "a specialisation of a template")
        name = text_of(written) or self.unnamed.setdefault(node.start_byte, f"Unnamed{len(self.unnamed) + 1}")
        if node.type == "enum_specifier":
            return self._add_enumeration(node, name, parent)
        if self._only_holds_functions(node, outer, name):
            return self._collect(body, parent.inner(name))
        space = self.add_class(outer, name, parent)
        home = space.home
        assert home
        home.is_value = True
        try:
            space.generics = self.generics_of(node)
        except Refusal as refusal:
            home.refusal = refusal.at(home.place)
        space.generics |= {k: v for each in parent.outwards() for k, v in each.generics.items()}
        home.type_parameters = tuple(
            each for each in space.generics.values() if isinstance(each, t.TypeParameter)
        )
        if fault := next(filter(None, (first_error(each) for each in node.children if each != body)), None):
            home.refusal = Refusal(SYNTAX_ERROR, self.place_of(fault))
        self.later(Phase.TYPES, home, space, lambda: self._inherit(node, space))
        self._collect(body, space, node.type == "class_specifier")
        members = [each for group in space.functions.values() for each in group]
        has_state = bool(space.constructors or (space, name) in self.prototypes) or any(
            each.type == "field_declaration" and not function_declarator(each) and not is_static(each)
            for each in parts(body)
        )
        self._may_be_interface.update([home] * (not has_state and any(each.is_abstract for each in members)))
        return self.later(Phase.CLASSES, home, space, lambda: self.complete_class(space))

    def _inherit(self, node: Node, space: Space) -> None:
        home = space.home
        assert home
        self.read_template(node)
        for written in (
            one for each in node.children if each.type == "base_class_clause" for one in parts(each)
        ):
            name = path_of(written)[-1]
            if isinstance(self.own_type(written), t.ObjectOf) and isinstance(
                base := self.type_of(written), t.ObjectOf
            ):
                home.bases.append(t.ObjectOf(base.of, base.arguments))
                space.bases.append(self.spaces[base.of])
            elif name in self.failures:
                home.failure = self.failures[name][0]
            elif written.type != "access_specifier" and name != "enable_shared_from_this":
                raise Refusal(f"a class that extends `{name}`", self.place_of(written))
        if sum(not each.of.is_interface for each in home.bases) > 1:
            raise Refusal("several base classes with state")
        home.is_interface = home in self._may_be_interface and all(
            each.of.is_interface for each in home.bases
        )

    def _add_enumeration(self, node: Node, name: str, parent: Space) -> None:
        """A plain one is only constants if it has flags or synonyms, or is never named as a type."""
        is_scoped = any(each.type in ("class", "struct") for each in node.children)
        listed = [each for each in parts(child(node, "body")) if each.type == "enumerator"]
        names = [text_of(each.child_by_field_name("name")) for each in listed]

        def values() -> list[int]:
            found: list[int] = []
            for name_, each in zip(names, listed, strict=True):
                given = each.child_by_field_name("value")
                if (value := self._constant(given) if given else found[-1] + 1 if found else 0) is None:
                    raise Refusal("a computed value in an enumeration", self.place_of(each))
                found.append(value)
                self.scopes[-1][name_] = integer(value)
            return found

        given = [text_of(each.child_by_field_name("value")) for each in listed]
        are_flags = any(re.search(r"[|<]", each) or each in names for each in given)
        is_named = self._mentions[name] > 1 or bool(
            node.parent and node.parent.child_by_field_name("declarator")
        )
        if not is_scoped and (are_flags or not is_named):
            parent.inner(name).alias = t.I32

            def constants() -> n.Body:
                made = [
                    n.Declare(self.declare(e, t.I32), integer(v))
                    for e, v in zip(names, values(), strict=True)
                ]
                for each in made:
                    each.variable.is_constant, self.constants[each.variable] = (
                        True,
                        int(getattr(each.value, "value", 0)),
                    )
                return list(made)

            return self.later(Phase.TYPES, self.later_globals(node, parent, names, constants), parent, values)
        space = self.add_class(node, name, parent)
        home = space.home
        assert home
        home.constants = {}
        list(self.declarations(child(node, "body")))  # for its comments

        def declare() -> None:
            with self.scope():
                numbers = values()
            if len(set(numbers)) < len(numbers):
                raise Refusal("an enumeration with two names for one value")
            for each, at, value in zip(names, listed, numbers, strict=True):
                variable = n.Variable(
                    each, home.type, is_global=True, is_constant=True, home=home, place=self.place_of(at)
                )
                (home.constants if home.constants is not None else {})[variable] = integer(value)
                space.names[each] = variable
                parent.names.update({} if is_scoped else {each: variable})

        return self.later(Phase.TYPES, home, space, declare)

    def _run_type(self, node: Node) -> n.Body:
        with self.aside():
            self._add_type(node, node, self.space)
        return []

    run_struct_specifier = run_class_specifier = run_enum_specifier = _run_type

    def run_declaration(self, node: Node) -> n.Body:
        if (
            len(self.scopes) > 1
            and (written := node.child_by_field_name("type"))
            and written.child_by_field_name("body")
        ):
            self._run_type(written)
        return super().run_declaration(node)
