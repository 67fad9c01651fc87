"""The fields, methods and constructors of Java's classes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, as_statements, forced
from transglot.ir.classes import by_fields, families, member_function, new_field
from transglot.ir.constants import zero_of
from transglot.ir.iterators import iterated
from transglot.ir.lattice import as_member, essence
from transglot.ir.refusal import Refusal
from transglot.languages.java.reader.calls import CAUSE
from transglot.languages.java.reader.macros import CONTENTS
from transglot.languages.java.reader.statements import JavaStatements, nullable
from transglot.languages.java.reader.types import BOXES, type_name, with_dimensions
from transglot.languages.layout import ENTRY
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space, functions_named
from transglot.syntax.trees import text_of

_ORDERS = re.compile(r"Enum(Map|Set)|Tree(Map|Set)|PriorityQueue|sort|[cC]ompar|\b(min|max)\(")
_SPECIALS = {
    ("equals", 1): "eq",
    ("hashCode", 0): "hash",
    ("toString", 0): "text",
    ("compareTo", 1): "compare",
}


def modifiers(node: Node) -> set[str]:
    return {each.type for group in node.children[:1] if group.type == "modifiers" for each in group.children}


def _as_nullable_as(own: t.Type, theirs: t.Type) -> t.Type:
    if not isinstance(theirs, t.OptionalOf) or theirs.is_wrapper:
        return own
    is_generic = any(isinstance(each, t.TypeParameter) for each in (own, theirs.item))
    return nullable(own) if own != t.VOID and (is_generic or essence(own) == essence(theirs.item)) else own


class JavaMembers(JavaStatements):
    def add_method(self, node: Node, space: Space) -> None:
        name, body, words = (
            text_of(node.child_by_field_name("name")),
            node.child_by_field_name("body"),
            modifiers(node),
        )
        listed, place = parts(node.child_by_field_name("parameters")), self.place_of(node)
        is_entry = name == ENTRY and len(listed) == 1 and "String" in text_of(listed[0])
        if space.home and "static" not in words and not is_entry:
            function = member_function(space.home, name, place, _SPECIALS.get((name, len(listed)), ""))
        else:
            function = n.Function(name, place, role=n.Role.ENTRY if is_entry else n.Role.FUNCTION)
            function.home = None if is_entry else space.home
        self.add_function(node, function)
        function.is_private, function.is_abstract = "private" in words and bool(space.home), body is None
        if not is_entry:
            space.functions.setdefault(name, []).append(function)

        def declare() -> None:
            if "native" in words:
                raise Refusal("a native method")
            if not is_entry:
                self.declare_function(node, function)

        def define() -> n.Body:
            self.enter_function(node, function)
            start = self._arguments(listed[0], body) if is_entry and body else []
            return start + (self.block(body) if body else [])

        self.later_function(function, space, node, declare, define)

    def align_signatures(self, unread: Sequence[n.Function | n.Class]) -> None:
        """What may be null in a method may be so in all that it overrides, or is overridden by."""
        family, groups = families(self.module.classes), defaultdict[object, list[n.Function]](list)
        for each in self.module.functions if any(home.bases for home in family) else ():
            if each.is_method and each.has_signature and each.home in family and not each.is_private:
                groups[id(family[each.home]), each.name, len(each.stated)].append(each)
        changeable = set(unread)
        for group in groups.values():
            for one, other in list(permutations(group, 2)) * 2:  # It may reach a sibling through the base.
                if other in changeable and one.home is not other.home:
                    other.result = _as_nullable_as(other.result, one.result)
                    for own, theirs in zip(other.stated, one.stated, strict=True):
                        own.type = _as_nullable_as(own.type, theirs.type)
                    if other.home and as_member(one.result, one.home, other.home.type) == t.ANY:
                        other.result = t.ANY  # Where that is a box, no other type is narrower.

    def _arguments(self, parameter: Node, body: Node) -> n.Body:
        name = re.findall(r"\w+", text_of(parameter))[-1]
        if not re.search(rf"\b{name}\b", text_of(body)):
            return []
        words = self.declare(name, t.ListOf(t.STR, kind=t.Kind.ARRAY))
        return [n.Declare(words, self.call("arguments", result=words.type))]

    def add_explicit_constructor(self, node: Node, space: Space) -> None:
        function = self.add_function(node, self.add_constructor(space, self.place_of(node)))
        is_compact, body = node.type.startswith("compact"), child(node, "body")

        def declare() -> None:
            self.declare_function(node, function)
            function.parameters += self._components(space) if is_compact else []

        def define() -> n.Body:
            self.enter_function(node, function)
            self.enter_constructor(function)
            rest = parts(body)
            first = rest.pop(0) if rest and rest[0].type == "explicit_constructor_invocation" else None
            arguments = list(map(self.deferred, parts(child(first, "arguments")))) if first else []
            if (
                first
                and child(first, "constructor").type == "this"
                and isinstance(function.result, t.ObjectOf)
            ):
                start = [self.construct(function.result, arguments)]
            else:
                start = self.base_construction(arguments) + self._inherited(first, arguments)
                start += self.field_initialisation()
            ending = self._kept_components(function) if is_compact else []
            return self.hoisted + start + self.statements(rest, body.children[-1]) + ending

        self.later_function(function, space, node, declare, define)

    def _inherited(self, call: Node | None, arguments: Sequence[Operand]) -> n.Body:
        """Sets the fields that stand for what a standard base class holds."""
        own, given = self.space.names, parts(child(call, "arguments")) if call else []
        if CAUSE in own and arguments and isinstance((cause := forced(arguments[-1])).type, t.ObjectOf):
            return as_statements(self.assign(self.usable(CAUSE, own[CAUSE]), cause))
        if CONTENTS not in own:
            return []
        items = self.usable(CONTENTS, own[CONTENTS])
        made = self.new_standard(call, items.type, given) if call and given else zero_of(items.type)
        return as_statements(self.assign(items, made))

    # Fields

    def add_fields(self, node: Node, space: Space) -> None:
        declarators = node.children_by_field_name("declarator")
        names = [text_of(each.child_by_field_name("name")) for each in declarators]
        if space.home is None or "static" in modifiers(node) or node.type == "constant_declaration":
            holder = self.later_globals(node, space, names, lambda: self._static(node))
            holder.is_private = "private" in modifiers(node)
            return
        holder = self.add_function(
            node, n.Function("", self.place_of(node), role=n.Role.SILENT, home=space.home)
        )
        space.names.update(dict.fromkeys(names, Refusal("a field of an unknown type")))

        def declare() -> None:
            for declarator in declarators:
                self.add_field(declarator, child(node, "type"), space).is_private = "private" in modifiers(
                    node
                )

        self.later(Phase.SIGNATURES, holder, space, declare)
        for name, declarator in zip(names, declarators, strict=True):
            if given := declarator.child_by_field_name("value"):
                space.initialisers.append(lambda name=name, given=given: self._initialised(name, given))  # type: ignore[misc]

    def _static(self, node: Node) -> n.Body:
        self.generics = {}
        return self.statements([node], node.children[-1])

    def add_field(self, declarator: Node, written: Node, space: Space) -> n.Variable:
        assert space.home
        self.generics, name = {}, text_of(child(declarator, "name"))
        type_ = with_dimensions(self.type_of(written), declarator.child_by_field_name("dimensions"))
        type_ = self.without_raw(self.with_null_items(type_, name))
        type_ = self.supplied_type("Cause") if type_ == t.ERROR else type_
        is_primitive = written.type.endswith("_type") and isinstance(type_, t.Scalar)
        is_nullable = (
            (name in self.nullable_anywhere or name in self.null_arguments.fields)
            and not self.supplied_at
            and not is_primitive
            and not isinstance(type_, t.TypeParameter)
        )
        field = new_field(
            space.home, name, nullable(type_) if is_nullable else type_, self.place_of(declarator)
        )
        self.boxed.update([field] * (type_name(written) in BOXES))
        space.names[name] = field
        return field

    def _initialised(self, name: str, given: Node) -> n.Body:
        place = self.usable(name, self.space.names[name])
        body = as_statements(self.assign(place, self.expecting(given, place.type)))
        body, self.hoisted = self.hoisted + body, []
        return body

    def add_initialiser(self, node: Node, space: Space) -> None:
        if node.type == "block" and space.home:
            space.initialisers.append(lambda: self.block(node))
        else:
            self.later_globals(
                node, space, (), lambda: self.block(parts(node)[0] if node.type != "block" else node)
            )

    # What a class has without saying so

    @staticmethod
    def _components(space: Space) -> list[n.Variable]:
        return [n.Variable(each.name, each.type) for each in (space.home.fields if space.home else ())]

    @staticmethod
    def _kept_components(function: n.Function) -> n.Body:
        assert function.home and function.this
        pairs = zip(function.home.fields, function.parameters, strict=True)
        return [n.Assign(n.Member(function.this, field), given) for field, given in pairs]

    def complete_class(self, space: Space) -> None:
        home = space.home
        assert home
        for method in space.functions.get("iterator", ()):
            if method.is_method and not method.stated and iterated(method.result):
                method.special, home.specials["iter"] = "iter", method
        if home in self.rich_enumerations and self.code.matches(_ORDERS):
            order = member_function(home, "compareTo", home.place, "compare")
            order.parameters.append(n.Variable("other", home.type))
            ranks = (n.Member(each, space.hidden[1]) for each in order.parameters)
            order.result, order.body, order.is_implicit = t.I32, [n.Return(self.call("sub", *ranks))], True
            space.functions[order.name] = [order]
            self.module.functions.append(order)
        if home in self.records:
            self._complete_record(space, home)
        elif not space.constructors and not home.is_interface and home.constants is None:
            self.add_implicit_constructor(
                space,
                (),
                lambda _: (
                    self.base_construction([]) + self._inherited(None, []) + self.field_initialisation()
                ),
            )

    def _complete_record(self, space: Space, home: n.Class) -> None:
        types = [each.type for each in home.fields]
        if all([each.type for each in made.parameters] != types for made in space.constructors):
            self.add_implicit_constructor(space, self._components(space), self._kept_components)
        self.module.functions += [
            by_fields(home, e, home.fields) for e in ("eq", "hash") if e not in home.specials
        ]
        for field in home.fields:
            if field.name not in space.functions and functions_named(field.name, [space.lineage()]):
                getter = member_function(home, field.name, home.place)  # An interface asks for it.
                getter.result, getter.body = field.type, [n.Return(n.Member(getter.parameters[0], field))]
                getter.is_implicit, space.functions[field.name] = True, [getter]
                self.module.functions.append(getter)
