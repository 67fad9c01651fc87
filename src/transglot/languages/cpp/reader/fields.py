"""The fields of C++'s classes, how constructors fill them, and what a class has without saying so."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.classes import all_fields, by_fields, member_function, new_field
from transglot.ir.constants import zero_of
from transglot.ir.lattice import as_member, is_known, optional, required
from transglot.ir.places import is_cheap
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables, walk
from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.reader.destructors import Destructors
from transglot.languages.cpp.reader.objects import DESIGNATED
from transglot.languages.cpp.reader.pointers import place_type, position_in
from transglot.languages.cpp.reader.spelling import declarators, parameters_of, path_of
from transglot.languages.cpp.reader.types import (
    ITERATOR,
    Cursor,
    Declared,
    cursor_into,
    holds_c_text,
    is_array,
    is_object,
)
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space
from transglot.syntax.trees import text_of
from transglot.syntax.trees import walk as walk_tree


class Prototype(NamedTuple):
    node: Node
    is_private: bool
    doc: str


class Fields(Destructors):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.prototypes = defaultdict[tuple[Space, str], list[Prototype]](list)
        self.heirs: set[n.Class] = set()
        """The classes that inherit their base's constructors."""
        self._fields: dict[n.Variable, tuple[Declared, Node | None]] = {}
        self._lost = defaultdict[n.Class | None, set[str]](set)
        """The fields that were refused. Nothing can read them, so nothing need fill them."""

    def add_fields(self, node: Node, space: Space, is_private: bool) -> None:
        home = space.home
        assert home
        holder = self.add_function(node, n.Function("", self.place_of(node), role=n.Role.SILENT, home=home))

        def declare() -> None:
            names = [name for each, _ in declarators(node) for name in re.findall(r"\w+", text_of(each))[:1]]
            space.names.update(dict.fromkeys(names, Refusal("a field of an unknown type")))
            self._lost[home].update(names)
            for declarator, given in declarators(node):
                field = self._field(home, node, declarator, given)
                field.is_private, space.names[field.name] = is_private, field
                self._lost[home].discard(field.name)

        self.later(Phase.SIGNATURES, holder, space, declare)

    def _field(self, home: n.Class, node: Node, declarator: Node, given: Node | None) -> n.Variable:
        found = self.types.declared(self.type_of(child(node, "type")), declarator, is_const(node))
        name = text_of(found.name)
        if found.is_pointer and is_array(found.type) and self._follows_sibling(name, node):
            found = found._replace(type=cursor_into(found.type))
        if isinstance(type_ := found.type, Cursor):
            field = new_field(home, name, place_type(type_.whole), self.place_of(declarator))
            self._fields[field] = found, given
            return field
        if ITERATOR in t.nested_types(type_) or not is_known(type_):
            raise Refusal(f"`{name}`, a field that holds an iterator")
        if found.is_reference and not is_const(node) and isinstance(type_, t.Scalar | t.Str):
            raise Refusal(f"`{name}`, a field that refers to a variable")
        is_null = found.is_pointer and name in self.found_in_code(
            r"\b(\w+)\s*(?:[=!]?=|[({])\s*(?:nullptr|NULL)"
        )
        is_nullable = is_null and not found.sizes and type_ != t.STR
        field = new_field(home, name, optional(type_) if is_nullable else type_, self.place_of(declarator))
        self._fields[field] = found, given
        field.is_shared = found.is_reference or (found.is_pointer and not found.sizes)
        if holds_c_text(type_):
            self.c_strings.add(field)
            self.moving.add(field)
        if found.is_reference:
            self.shared.add(field)
        if (width := declarator.next_named_sibling) and width.type == "bitfield_clause":
            self.bit_widths[field] = self.constant_in(parts(width)[0]) or 1
        return field

    def _follows_sibling(self, name: str, node: Node) -> bool:
        """Whether a pointer is set from another field, and that from nothing but `new` or null."""
        siblings = {text_of(e) for e in walk_tree(node.parent or node) if e.type == "field_identifier"} - {
            name
        }
        sources = self.found_in_code(rf"\b{name}\s*[=({{](?:\s*\w+\s*=)*\s*(\w+)\s*[-+;)}}]") & siblings
        owners = self.found_in_code(r"\b(\w+)\s*[=({]\s*new\b")
        return bool(sources & owners) and name not in owners

    def usable(self, name: str, found: n.Expr | Refusal, whole: n.Expr | None = None) -> n.Expr:
        made = super().usable(name, found, whole)
        return self._as_declared(made) if isinstance(made, n.Member) else made

    def _as_declared(self, member: n.Member) -> n.Expr:
        """A field that is an iterator leads into the one container of its type that the same object has."""
        field = member.field
        if (
            field not in self._fields
            or not field.home
            or not isinstance(type_ := self._fields[field][0].type, Cursor)
        ):
            return member
        match [each for each in all_fields(field.home) if required(each.type) == type_.whole]:
            case [container] if is_cheap(member):
                return position_in(self.present(n.Member(member.whole, container)), member)
        raise Refusal(f"`{field.name}`, an iterator into a container that its object does not hold")

    def known_fields(self, home: n.Class) -> list[n.Variable]:
        """For what needs every one of them."""
        for name in sorted(self._lost[home]):
            raise Refusal(f"`{name}`, which could not be translated")
        return home.fields

    def run_expression_statement(self, node: Node) -> n.Body:
        lost = (
            re.fullmatch(r"(?:this->)?(\w+)=[\w.&-]+;", self.source_of(node))
            if self.function.is_constructor
            else None
        )
        is_idle = lost and lost[1] in self._lost[self.space.home] and lost[1] not in self.scopes[-1]
        return [] if is_idle else super().run_expression_statement(node)

    def _field_value(self, field: n.Variable, given: Node | None, body: n.Body) -> n.Expr | None:
        """None where it is left undefined."""
        found, usual = self._fields[field]
        is_built = (isinstance(field.type, t.Container) or is_object(field.type)) and not found.is_pointer
        if given and not parts(given) and not found.sizes:
            return self.made_from(field.type, [])
        if given and len(parts(given)) == 1 and (found.is_reference or not is_built):
            given = parts(given)[0]
        elif given and not parts(given):
            given = usual = None
        value = self.first_value(found, given or usual, body)
        if value is None:
            is_made = is_object(field.type) or isinstance(field.type, t.Container | t.Str | t.TupleOf)
            return zero_of(field.type) if is_made else None
        assert self.this
        return (
            self.coerce(value, field.type)
            if found.is_reference
            else self.stored(value, n.Member(self.this, field))
        )

    def _first_position(self, member: n.Member, given: Node | None) -> n.Body:
        written = next(iter(parts(given)), None) or self._fields[member.field][1]
        try:
            place = self._as_declared(member)
        except Refusal:
            return []  # Nothing can read it.
        return as_statements(self.assign(place, self.expression(written))) if written else []

    def initialisation(self, node: Node | None, passed_on: Sequence[n.Expr] = ()) -> n.Body:
        home, this = self.space.home, self.this
        assert home and this and isinstance(this.type, t.ObjectOf)
        listed = [one for each in parts(node) if each.type == "field_initializer_list" for one in parts(each)]
        given = {path_of(parts(each)[0])[-1]: parts(each)[-1] for each in listed}
        if self.space.name in given:
            return [self.construct(this.type, list(map(self.deferred, parts(given[self.space.name]))))]
        others = (value for name, value in given.items() if name not in self.space.names)
        base = next((each for each in others if parts(each)), None)
        body = self.base_construction([*passed_on, *map(self.deferred, parts(base))])
        for field in home.fields:
            if self._fields[field][0].type == ITERATOR:
                body += self._first_position(n.Member(this, field), given.get(field.name))
            elif value := self._field_value(field, given.get(field.name), body):
                body.append(n.Assign(n.Member(this, field), value))
        for name in sorted(self._lost[home] & given.keys()):
            if re.search(r"\w\s*\(|\+\+|--|\bnew\b", text_of(given[name])):  # Its value may have effects.
                raise Refusal(f"`{name}`, which could not be translated")
        return self.hoisted + body

    # What a class has without saying so

    def complete_class(self, space: Space) -> None:
        home = space.home
        assert home
        for model in space.bases[0].constructors if home in self.heirs and space.bases else ():
            types = [each.type for each in model.parameters]
            is_copying = (
                len(types) == 1 and is_object(types[0]) and getattr(types[0], "of", None) is model.home
            )
            if not is_copying and all(
                [p.type for p in each.parameters] != types for each in space.constructors
            ):
                self._inherit_constructor(space, model)
        if home in self.heirs and home.failure:
            message = n.Variable("message", t.STR)
            self.add_implicit_constructor(space, [message], lambda _: self.initialisation(None, [message]))
        order = home.specials.get("compare")
        if order and "eq" not in home.specials and self._is_defaulted(order):
            self.module.functions.append(equality := by_fields(home, "eq", self.known_fields(home)))
            space.functions["operator=="] = [equality]
        self.complete_destructor(space)
        is_elsewhere = any(
            space.name not in text_of(e)
            for each in self.prototypes[space, space.name]
            for e in parameters_of(each.node)
        )
        if not space.constructors and not home.is_interface and not is_elsewhere:
            self.add_implicit_constructor(space, (), lambda _: self.initialisation(None))
            self.aggregates.update({home: None} if not home.bases else {})
        for each in (one for one in space.constructors if one.has_signature):
            if len(each.parameters) == len(each.defaults):
                home.specials["empty"] = each
            elif len(each.parameters) == 1 and each.parameters[0].type == replace(home.type, is_value=True):  # type: ignore[arg-type]
                copier = member_function(home, "copy", each.place, "copy")
                copier.result, copier.is_implicit = each.result, True
                copier.body = [n.Return(n.Invoke(each, tuple(copier.parameters)))]
                self.module.functions.append(copier)

    def _is_defaulted(self, function: n.Function) -> bool:
        return re.search(r"=\s*default\b", self.lines[function.last_line - 1]) is not None

    def _inherit_constructor(self, space: Space, model: n.Function) -> None:
        assert space.home
        seen = space.home.type
        own = [n.Variable(e.name, as_member(e.type, model.home, seen), e.passing) for e in model.parameters]
        self.add_implicit_constructor(
            space, own, lambda _: self.initialisation(None, own)
        ).defaults = model.defaults

    def all_values(self, home: n.Class, values: list[n.Expr]) -> list[n.Expr]:
        space, fields = self.spaces[home], self.known_fields(home)
        if self.aggregates[home] is None:
            function = self.aggregates[home] = self.add_constructor(space, home.place)
            function.parameters = [n.Variable(each.name, each.type) for each in home.fields]
            assert function.this
            pairs = zip(fields, function.parameters, strict=True)
            function.body = [n.Assign(n.Member(function.this, field), given) for field, given in pairs]
            function.is_implicit = True
            self.module.functions.append(function)
        given = dict(zip((each.name for each in home.fields), values, strict=False))
        if named := [each.args for each in values if isinstance(each, n.Call) and each.op == DESIGNATED]:
            given = {self.text_of(name) or "": value for name, value in named}
        return [
            self.copied(self.fitted(given[e.name], e)) if e.name in given else self._usual_value(e)
            for e in fields
        ]

    def _usual_value(self, field: n.Variable) -> n.Expr:
        found, given = self._fields[field]
        return self.first_value(found, given, self.hoisted) or zero_of(found.type)

    def merge_aggregate_constructors(self) -> None:
        """The one without arguments calls the one for all fields, or goes if nothing needs it."""
        called = {
            node.function
            for each in self.module.accepted()
            for node in walk(each.body)
            if isinstance(node, n.Invoke)
        }
        for home, whole in self.aggregates.items():
            empty = home.specials.get("empty")
            if whole is None or empty is None or empty.this is None or empty.refusal:
                continue
            given = {
                e.target.field: e.value
                for e in empty.body
                if isinstance(e, n.Assign) and isinstance(e.target, n.Member)
            }
            if empty not in called:
                self.module.functions.remove(empty)
                del home.specials["empty"]
            elif len(given) == len(empty.body) and empty.this not in variables(given.values()):
                values = tuple(given.get(each) or zero_of(each.type) for each in home.fields)
                empty.body = [n.Evaluate(n.Call("construct", (empty.this, n.Invoke(whole, values)), t.VOID))]
