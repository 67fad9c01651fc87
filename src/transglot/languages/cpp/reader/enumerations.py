"""C++'s enumerations. One is only constants if it has flags or synonyms, or is never named as a type."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.reader.members import CppMembers
from transglot.languages.cpp.templates import without_comments
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space
from transglot.syntax.trees import text_of


class Enumerations(CppMembers):
    @cached_property
    def mentions(self) -> Counter[str]:
        """Of each name, other than before `::`."""
        return Counter(re.findall(r"\b(\w+)\b(?!\s*::)", without_comments(self.code)))

    def add_enumeration(self, node: Node, name: str, parent: Space) -> None:
        is_scoped = any(each.type in ("class", "struct") for each in node.children)
        listed = {text_of(child(e, "name")): e for e in parts(child(node, "body")) if e.type == "enumerator"}
        given = [text_of(each.child_by_field_name("value")) for each in listed.values()]
        numbers = list(filter(None, given))
        are_flags = any(re.search(r"[|<]", each) or each in listed for each in given) or len(
            set(numbers)
        ) < len(numbers)
        is_combined = name in self.found_in_code(r"\boperator\s*[|&]=?\s*\(\s*(?:const\s+)?(\w+)")
        is_named = self.mentions[name] > 1 or bool(
            node.parent and node.parent.child_by_field_name("declarator")
        )
        if are_flags or is_combined or not (is_scoped or is_named):
            self._add_constants(node, listed, parent.inner(name), is_scoped)
        else:
            self._add_class(node, listed, self.add_class(node, name, parent), is_scoped)

    def _values(self, listed: Mapping[str, Node]) -> dict[str, n.Literal]:
        found, value = dict[str, n.Literal](), -1
        with self.scope():
            for name, each in listed.items():
                given = each.child_by_field_name("value")
                if (known := self.constant_in(given) if given else value + 1) is None:
                    raise Refusal("a computed value in an enumeration", self.place_of(each))
                value, base = known, 16 if text_of(given).startswith("0x") else 10
                self.scopes[-1][name] = found[name] = n.Literal(
                    value, t.I32 if t.I32.holds(value) else t.I64, base
                )
        return found

    def _add_constants(self, node: Node, listed: Mapping[str, Node], own: Space, is_scoped: bool) -> None:
        own.alias, parent = t.I32, own.parent or own
        where = own if is_scoped else parent

        def preview() -> None:
            values = self._values(listed)
            own.alias = t.I64 if any(each.type == t.I64 for each in values.values()) else t.I32
            where.names.update(values)

        def constants() -> n.Body:
            body: n.Body = []
            for name, value in self._values(listed).items():
                written = f"{own.name}_{name}" if is_scoped else name
                body += self.declare_constant(written, value)
                own.names[name] = parent.names[written]
            return body

        holder = self.later_globals(node, parent, [] if is_scoped else list(listed), constants)
        self.later(Phase.TYPES, holder, parent, preview)

    def _add_class(self, node: Node, listed: Mapping[str, Node], space: Space, is_scoped: bool) -> None:
        home, constants = space.home, dict[n.Variable, n.Literal]()
        assert home and space.parent
        home.constants, names = constants, {} if is_scoped else space.parent.names
        list(self.declarations(child(node, "body")))  # for its comments

        def declare() -> None:
            values = self._values(listed)
            if len({each.value for each in values.values()}) < len(values):
                raise Refusal("an enumeration with two names for one value")
            for name, value in values.items():
                place = self.place_of(listed[name])
                variable = n.Variable(
                    name, home.type, is_global=True, is_constant=True, home=home, place=place
                )
                constants[variable], space.names[name], names[name] = value, variable, variable

        self.later(Phase.TYPES, home, space, declare)
