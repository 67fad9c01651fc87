"""C++'s functions, and the fields, methods, operators and constructors of its classes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import OPERATORS, WORDS, by_fields, fill_by_fields, member_function, new_field
from transglot.ir.constants import text, zero_of
from transglot.ir.lattice import as_member, is_known, optional
from transglot.ir.places import kept
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables, walk
from transglot.languages.cpp.reader.declarations import declarators
from transglot.languages.cpp.reader.destructors import DESTROY, Destructors
from transglot.languages.cpp.reader.objects import DESIGNATED, path_of
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.statements import function_declarator, parameters_of
from transglot.languages.cpp.reader.types import ITERATOR, STREAM, Declared, is_const, is_object
from transglot.languages.layout import ENTRY
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space, space_named
from transglot.syntax.trees import text_of

_SPECIALS = {
    "==": "eq",
    "<": "less",
    "<=>": "compare",
    "bool": "truth",
    **{each: each for each in OPERATORS if not each.isalpha()},
}
_NAMES = {
    "!=": "differs", "=": "assign", "+=": "add", "-=": "subtract", "*=": "multiply", "/=": "divide",
    "%=": "reduce",
    "++": "increment", "--": "decrement", "!": "is false", "<<": "shifted left", ">>": "shifted right",
}  # fmt: skip


class Prototype(NamedTuple):
    node: Node
    is_private: bool
    doc: str


def name_node(node: Node) -> Node | None:
    declarator = node.child_by_field_name("declarator")
    if declarator and declarator.type == "operator_cast":
        return declarator
    return (found := function_declarator(node)) and found.child_by_field_name("declarator")


def is_static(node: Node) -> bool:
    return any(each.type == "storage_class_specifier" and text_of(each) == "static" for each in node.children)


class CppMembers(Destructors):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.prototypes = defaultdict[tuple[Space, str], list[Prototype]](list)
        self.heirs: set[n.Class] = set()
        """The classes that inherit their base's constructors."""
        self._headers: dict[n.Function, str] = {}
        self._fields: dict[n.Variable, tuple[Declared, Node | None]] = {}

    # Functions

    def _prototype(self, node: Node, space: Space, name: str) -> Prototype | None:
        def types(each: Node) -> list[str]:
            return [self.source_of(one.child_by_field_name("type") or one) for one in parameters_of(each)]

        def distance(other: Node) -> tuple[bool, bool]:
            return types(other) != types(node), (") const" in text_of(other)) != (
                ") const" in text_of(function_declarator(node))
            )

        found = [
            each
            for each in self.prototypes.get((space, name), ())
            if len(types(each.node)) == len(types(node))
        ]
        return min(found, key=lambda each: distance(each.node), default=None)

    def _class_of(self, parameter: Node, space: Space) -> Space | None:
        written = parameter.child_by_field_name("type")
        found = (
            written
            and "*" not in text_of(parameter)
            and space_named(path_of(written), space.levels(self.private))
        )
        return found if found and found.home and found.home.constants is None else None

    def add_definition(
        self, node: Node, outer: Node, space: Space, is_private: bool, is_friend: bool = False
    ) -> None:
        """`outer` is the node with its template headers."""
        written = name_node(node)
        if written is None:
            return self.add_refused(outer, space, "this form of function")
        *path, name = (
            ["operator" + self.source_of(child(written, "type"))]
            if written.type == "operator_cast"
            else path_of(written)
        )
        if path and (space_ := space_named(path, space.levels(self.private))) is None:
            return self.add_refused(outer, space, f"a member of `{'::'.join(path)}`, which is unknown")
        space = (space_ or space) if path else space
        prototype, listed = self._prototype(node, space, name), parameters_of(node)
        owner, implied = None if is_friend else space, 0
        if name.startswith("operator") and (owner is None or owner.home is None):
            implied = 2 if name == "operator<<" and "ostream" in text_of(listed[0] if listed else None) else 1
            owner = self._class_of(listed[implied - 1], space) if len(listed) >= implied else None
        home = owner.home if owner else None
        if name.startswith("~") and self.runs_destructors and node.child_by_field_name("body"):
            name = DESTROY
        if owner and home and (name.startswith("~") or self._is_idle(node, name, owner)):
            return self._add_unneeded(outer, name, owner)
        is_member = not is_static(node) and not (prototype and is_static(prototype.node))
        place = self.place_of(outer)
        if owner and home and name == owner.name:
            function = self.add_constructor(owner, place)
        elif owner and home and is_member:
            symbol = name.removeprefix("operator") if name.startswith("operator") else ""
            special = (
                "text"
                if implied == 2
                else "neg"
                if (symbol, len(listed) - implied) == ("-", 0)
                else _SPECIALS.get(symbol, "")
            )
            own = WORDS.get(special) or _NAMES.get(symbol) or name
            function = member_function(
                home, own, place, special if special not in home.specials or special in OPERATORS else ""
            )
            function.result, self.implied[function] = t.STR if special == "text" else t.VOID, implied
        else:
            is_entry = name == ENTRY and space.parent is None
            symbol = name.removeprefix("operator")
            function = n.Function(
                WORDS.get(_SPECIALS.get(symbol, ""), name) if symbol != name else name, place, home=home
            )
            function.role = n.Role.ENTRY if is_entry else n.Role.FUNCTION
        self.add_function(outer, function)
        self._headers[function] = self._header(node)
        function.is_abstract = not node.child_by_field_name("body") and "default" not in text_of(
            node.children[-1]
        )
        function.is_private = (
            bool(home) and (prototype.is_private if prototype else is_private) and not implied
        )
        if prototype:
            function.declared_at, function.doc = self.place_of(prototype.node), function.doc or prototype.doc
        if function.role is n.Role.FUNCTION and not function.is_constructor:
            where = (
                owner if owner and home else next(e for e in space.outwards() if not (e.home and is_friend))
            )
            if (
                self.private and where is self.root and not prototype
            ):  # Another program's file may have its like.
                self.private.functions.setdefault(name, []).append(function)
            if not (self.private and where is self.root and is_static(node) and not prototype):
                where.functions.setdefault(name, []).append(function)
        if name == "operator()" and home:
            self.callables[home] = function

        def declare() -> None:
            if function.role is not n.Role.ENTRY:
                self.declare_function(node, function, prototype and prototype.node)

        return self.later_function(
            function, owner if owner and home else space, outer, declare, lambda: self._body(node, function)
        )

    def _is_idle(self, node: Node, name: str, space: Space) -> bool:
        """A move, a copy that is left to the compiler or forbidden, or the `const` twin of another method."""
        listed, ending = parameters_of(node), self.source_of(node.children[-1])
        is_copying = (
            name in (space.name, "operator=")
            and len(listed) == 1
            and self._class_of(listed[0], space) is space
        )
        is_twin = any(self._headers.get(each) == self._header(node) for each in space.functions.get(name, ()))
        return (
            "delete" in ending[:8]
            or (is_copying and ("&&" in text_of(listed[0]) or "default" in ending[:9]))
            or is_twin
        )

    def _header(self, node: Node) -> str:
        return "".join(map(self.source_of, parameters_of(node)))

    def _add_unneeded(self, outer: Node, name: str, space: Space) -> None:
        self.add_function(outer, n.Function(name, self.place_of(outer), role=n.Role.SILENT, home=space.home))

    def _body(self, node: Node, function: n.Function) -> n.Body:
        start, body = self.enter_function(node, function), node.child_by_field_name("body")
        if function.this and (implied := self.implied.get(function)):
            names = [self.types.of_parameter(each) for each in parameters_of(node)[implied - 1 : implied]]
            whole = viewed(function.this, is_value=True)
            self.scopes[-1][text_of(names[0].name)] = (
                whole if names[0].is_reference else kept(self.copied(whole), start, text_of(names[0].name))
            )
            if implied == 2:
                stream = self.declare(re.findall(r"\w+", text_of(parameters_of(node)[0]))[-1], STREAM)
                start.append(n.Declare(stream, text("")))
        if function.is_constructor:
            start += self._initialisation(node)
        if (
            body is None
            and function.special in ("eq", "less", "compare")
            and function.home
            and not function.is_abstract
        ):
            fill_by_fields(function, function.home.fields)
            return function.body
        made = start + (self.block(body) if body else [])
        return self.with_parts_destroyed(made) if function.name == DESTROY else made

    # Fields

    def add_fields(self, node: Node, space: Space, is_private: bool) -> None:
        home = space.home
        assert home
        holder = self.add_function(node, n.Function("", self.place_of(node), role=n.Role.SILENT, home=home))

        def declare() -> None:
            self.read_template(node)
            names = (name for each, _ in declarators(node) for name in re.findall(r"\w+", text_of(each))[:1])
            space.names.update(dict.fromkeys(names, Refusal("a field of an unknown type")))
            for declarator, given in declarators(node):
                found = self.types.declared(self.type_of(child(node, "type")), declarator, is_const(node))
                name, type_ = text_of(found.name), found.type
                if type_ == ITERATOR or not is_known(type_):
                    raise Refusal(f"`{name}`, a field that holds an iterator")
                is_null = found.is_pointer and re.search(
                    rf"\b{name}\s*([=!]?=|[({{])\s*(nullptr|NULL)", self.code
                )
                field = new_field(
                    home,
                    name,
                    optional(type_) if is_null and not found.sizes else type_,
                    self.place_of(declarator),
                )
                field.is_private, space.names[name], self._fields[field] = is_private, field, (found, given)

        self.later(Phase.SIGNATURES, holder, space, declare)

    def _field_value(self, field: n.Variable, given: Node | None, body: n.Body) -> n.Expr | None:
        """None where it is left undefined."""
        found, usual = self._fields[field]
        is_built = (isinstance(field.type, t.Container) or is_object(field.type)) and not found.is_pointer
        if given and len(parts(given)) == 1 and (found.is_reference or not is_built):
            given = parts(given)[0]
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

    def _initialisation(self, node: Node | None, passed_on: Sequence[n.Expr] = ()) -> n.Body:
        home, this = self.space.home, self.this
        assert home and this and isinstance(this.type, t.ObjectOf)
        listed = [one for each in parts(node) if each.type == "field_initializer_list" for one in parts(each)]
        given = {path_of(parts(each)[0])[-1]: parts(each)[-1] for each in listed}
        if self.space.name in given:
            return [self.construct(this.type, list(map(self.deferred, parts(given[self.space.name]))))]
        base = next((value for name, value in given.items() if name not in self.space.names), None)
        body = self.base_construction([*passed_on, *map(self.deferred, parts(base))])
        for field in home.fields:
            if value := self._field_value(field, given.get(field.name), body):
                body.append(n.Assign(n.Member(this, field), value))
        if lost := next(
            (name for name, each in self.space.names.items() if isinstance(each, Refusal) and name in given),
            None,
        ):
            raise Refusal(f"`{lost}`, which could not be translated")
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
        order = home.specials.get("compare")
        if order and "eq" not in home.specials and self._is_defaulted(order):
            self.module.functions.append(equality := by_fields(home, "eq", home.fields))
            space.functions["operator=="] = [equality]
        self.complete_destructor(space)
        if not space.constructors and not home.is_interface:
            self.add_implicit_constructor(space, (), lambda _: self._initialisation(None))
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
            space, own, lambda _: self._initialisation(None, own)
        ).defaults = model.defaults

    def all_values(self, home: n.Class, values: list[n.Expr]) -> list[n.Expr]:
        space = self.spaces[home]
        if self.aggregates[home] is None:
            function = self.aggregates[home] = self.add_constructor(space, home.place)
            function.parameters = [n.Variable(each.name, each.type) for each in home.fields]
            assert function.this
            pairs = zip(home.fields, function.parameters, strict=True)
            function.body = [n.Assign(n.Member(function.this, field), given) for field, given in pairs]
            function.is_implicit = True
            self.module.functions.append(function)
        given = dict(zip((each.name for each in home.fields), values, strict=False))
        if named := [each.args for each in values if isinstance(each, n.Call) and each.op == DESIGNATED]:
            given = {self.text_of(name) or "": value for name, value in named}
        return [self.copied(given[e.name]) if e.name in given else self._usual_value(e) for e in home.fields]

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
