"""Which class each of C++'s functions and operators belongs to, and what it is to that class."""

import re
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import OPERATORS, WORDS, fill_by_fields, member_function
from transglot.ir.constants import text
from transglot.ir.places import kept
from transglot.languages.cpp.declarations import is_const, is_static
from transglot.languages.cpp.reader.destructors import DESTROY
from transglot.languages.cpp.reader.fields import Fields, Prototype
from transglot.languages.cpp.reader.functions import is_postfix
from transglot.languages.cpp.reader.operators import POSTFIX
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.spelling import (
    IS_PASSED,
    function_declarator,
    name_node,
    parameters_of,
    path_of,
    says,
    template_arguments,
)
from transglot.languages.cpp.reader.types import STREAM
from transglot.languages.layout import ENTRY
from transglot.languages.reading.spaces import Space, space_named
from transglot.syntax.trees import ancestors, text_of

_SPECIALS = {
    "==": "eq",
    "<": "less",
    "<=>": "compare",
    " bool": "truth",
    **{each: each for each in OPERATORS if not each.isalpha()},
}
_NAMES = {
    "!=": "differs", "=": "assign", "+=": "add", "-=": "subtract", "*=": "multiply", "/=": "divide",
    "%=": "reduce", "&=": "intersect", "|=": "unite", "^=": "toggle", "<<=": "shift left",
    ">>=": "shift right", "->": "target", "~": "inverted", "==": "equals value", "<": "less than value",
    "<=>": "compare to value", "++" + POSTFIX: "post increment", "--" + POSTFIX: "post decrement",
    "++": "increment", "--": "decrement", "!": "is false", "<<": "shifted left", ">>": "shifted right",
}  # fmt: skip


_UNARY = {"-": ("neg", "negated"), "*": ("", "value"), "+": ("", "positive"), "&": ("", "address")}


class Definition(NamedTuple):
    node: Node
    outer: Node
    """The same with its template headers."""
    space: Space
    is_private: bool = False
    is_friend: bool = False


class Heading(NamedTuple):
    name: str
    """By which the source calls it."""
    space: Space
    """Its class, or else where it is defined."""
    prototype: Prototype | None
    implied: int
    """How many of its parameters are its stream or its object."""
    is_member: bool


class CppMembers(Fields):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._headers: dict[n.Function, tuple[str, Node]] = {}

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

    def add_definition(self, written: Definition) -> None:
        if heading := self.heading_of(written):
            function = self.new_function(written, heading)
            self.register(function, written, heading)
            self.schedule(function, written, heading)

    def heading_of(self, written: Definition) -> Heading | None:
        """None if that is all that there is to do with it."""
        node, outer, space, _, is_friend = written
        if (named := name_node(node)) is None:
            self.add_refused(outer, space, "this form of function")
            return None
        *path, name = path_of(named)
        if path and (inside := space_named(path, space.levels(self.private))):
            space = inside
        elif path:
            self.add_refused(outer, space, f"a member of `{'::'.join(path)}`, which is unknown")
            return None
        prototype, listed, implied = self._prototype(node, space, name), parameters_of(node), 0
        owner = space if space.home and not is_friend else None
        if _is_operator(name) and owner is None and listed:
            implied = 2 if name == "operator<<" and "ostream" in text_of(listed[0]) else 1
            owner = self._class_of(listed[implied - 1], space) if len(listed) >= implied else None
            implied -= owner is None
        elif (hashed := self._hashed_class(written)) is not None:
            name, owner, implied = "hash", hashed, 1
        name += POSTFIX * is_postfix(node)
        if name.startswith("~") and self.runs_destructors and node.child_by_field_name("body"):
            name = DESTROY
        if "delete" in self.source_of(node.children[-1])[:8] or (owner and self._is_idle(node, name, owner)):
            self.add_function(
                outer, n.Function(name, self.place_of(outer), role=n.Role.SILENT, home=space.home)
            )
            return None
        is_member = (
            owner is not None and not is_static(node) and not (prototype and is_static(prototype.node))
        )
        return Heading(name, owner or space, prototype, implied, is_member)

    def _hashed_class(self, written: Definition) -> Space | None:
        """For the call operator of a specialisation of `std::hash`."""
        holder = next((each for each in ancestors(written.node) if each.type.endswith("_specifier")), None)
        name = holder and holder.child_by_field_name("name")
        listed = parameters_of(written.node)
        is_hash = name and path_of(name)[-1] == "hash" and template_arguments(name) and len(listed) == 1
        return self._class_of(listed[0], written.space) if is_hash else None

    def new_function(self, written: Definition, heading: Heading) -> n.Function:
        node, outer = written.node, written.outer
        name, space, prototype, implied, is_member = heading
        home, place = None if written.is_friend and not is_member else space.home, self.place_of(outer)
        special, own = self._meaning(node, heading)
        if home and name == space.name:
            function = member_function(home, home.name, place, "new")
        elif home and is_member:
            function = member_function(home, own, place)
            function.special = special
        else:
            function = n.Function(own, place, home=home)
            function.role = n.Role.ENTRY if name == ENTRY and space.parent is None else n.Role.FUNCTION
            self.printers |= {function} if implied else set()
        self.add_function(outer, function)
        self.implied[function], self._headers[function] = implied, (self._header(node), node)
        function.is_abstract = not node.child_by_field_name("body") and "default" not in text_of(
            node.children[-1]
        )
        is_private = prototype.is_private if prototype else written.is_private
        function.is_private = bool(home) and is_private and not implied
        if prototype:
            function.declared_at, function.doc = self.place_of(prototype.node), function.doc or prototype.doc
        if any("explicit" in each.type for each in (prototype.node if prototype else node).children):
            self.explicit.add(function)
        if any("initializer_list" in text_of(each) for each in parameters_of(node)[:1]):
            self.list_takers.add(function)
        return function

    def _meaning(self, node: Node, heading: Heading) -> tuple[str, str]:
        """What it is to its class, and its name in a language that does not know that."""
        name, space, _, implied, is_member = heading
        if not _is_operator(name):
            return "hash" * bool(implied), name
        symbol, others = name.removeprefix("operator"), parameters_of(node)[implied:]
        if implied > is_member:
            return "text", WORDS["text"]
        if symbol in _UNARY and len(others) == (not is_member):
            return _UNARY[symbol]
        special = _SPECIALS.get(symbol, "")
        if (
            is_member
            and special in ("eq", "less", "compare")
            and (not others or self._class_of(others[0], space) is not space)
        ):
            special = ""
        fallback = "to " + " ".join(re.findall(r"(\w+)(?!\w|::)", symbol.replace("const", "")))
        return special, WORDS.get(special) or _NAMES.get(symbol) or fallback

    def register(self, function: n.Function, written: Definition, heading: Heading) -> None:
        """Make it known by its name."""
        name, space, prototype, _, _ = heading
        if function.is_constructor:
            space.constructors.append(function)
            return
        if space.home and function.special in space.home.specials and function.special not in OPERATORS:
            function.special = ""
        if space.home and function.special and function.is_method:
            space.home.specials[function.special] = function
        if name == "operator()" and space.home:
            self.callables[space.home] = function
        where = next(each for each in space.outwards() if each.home is function.home or not each.home)
        is_own = self.private is not None and where is self.root and not prototype
        if function.role is n.Role.FUNCTION and is_own and self.private:  # Another file may have its like.
            self.private.functions.setdefault(name, []).append(function)
        if function.role is n.Role.FUNCTION and not (is_own and is_static(written.node)):
            where.functions.setdefault(name, []).append(function)

    def schedule(self, function: n.Function, written: Definition, heading: Heading) -> None:
        def declare() -> None:
            if function.role is n.Role.FUNCTION:
                self.declare_function(written.node, function, heading.prototype and heading.prototype.node)
                function.result = t.I32 if function.special == "hash" else function.result

        def define() -> n.Body:
            return [] if function.role is n.Role.SILENT else self._body(written.node, function)

        self.later_function(function, heading.space, written.outer, declare, define)

    def _is_idle(self, node: Node, name: str, space: Space) -> bool:
        """A destructor, a move, a copy that is left to the compiler, or the `const` twin of a method."""
        listed, ending = parameters_of(node), self.source_of(node.children[-1])
        is_copying = (
            name in (space.name, "operator=")
            and len(listed) == 1
            and self._class_of(listed[0], space) is space
        )
        if name.startswith("~") or (is_copying and ("&&" in text_of(listed[0]) or "default" in ending[:9])):
            return True
        header, group = self._header(node), space.functions.get(name, [])
        twin = next(
            (each for each in group if each in self._headers and self._headers[each][0] == header), None
        )
        if twin is None:
            return False
        if _twin_rank(node) <= _twin_rank(self._headers[twin][1]):
            return True
        group.remove(twin)
        twin.role, twin.special, twin.this, twin.parameters = n.Role.SILENT, "", None, []
        if space.home:
            space.home.specials = {key: each for key, each in space.home.specials.items() if each is not twin}
        return False

    def _header(self, node: Node) -> str:
        """Its parameters without their names. One that takes what may be moved counts as its twin."""
        written = (
            re.sub(r"(?<=[\s&*>])\w+\s*(=.*)?$", "", text_of(each), flags=re.S)
            for each in parameters_of(node)
        )
        joined = "".join(f"{each},".replace("&&", "&").replace("const ", "") for each in written)
        return "".join(joined.split()) + text_of(
            node.parent and node.parent.child_by_field_name("parameters")
        )

    def _body(self, node: Node, function: n.Function) -> n.Body:
        start, body = self.enter_function(node, function), node.child_by_field_name("body")
        if (implied := self.implied[function]) > function.is_method:
            name = re.findall(r"\w+", text_of(parameters_of(node)[0]))[-1]
            first = self.call("writer.buffer") if says(IS_PASSED, name, node) else text("")
            start.append(n.Declare(self.declare(name, STREAM if first.type == t.STR else t.WRITER), first))
        if function.this and implied:
            names = [self.types.of_parameter(each) for each in parameters_of(node)[implied - 1 : implied]]
            whole = viewed(function.this, is_value=True)
            self.scopes[-1][text_of(names[0].name)] = (
                whole if names[0].is_reference else kept(self.copied(whole), start, text_of(names[0].name))
            )
        if function.is_constructor:
            start += self.initialisation(node)
        if (
            body is None
            and function.special in ("eq", "less", "compare")
            and function.home
            and not function.is_abstract
        ):
            fill_by_fields(function, self.known_fields(function.home))
            return function.body
        made = start + (self.block(body) if body else [])
        return self.with_parts_destroyed(made) if function.name == DESTROY and function.this else made


def _is_operator(name: str) -> bool:
    return re.match(r"operator\W", name) is not None


def _twin_rank(node: Node) -> tuple[bool, ...]:
    """The twin is kept that does the work itself, copies its arguments, and can lend a place."""
    declarator = function_declarator(node)
    passes_on = re.search(r"const_cast|static_cast\s*<\s*const|as_const", text_of(node))
    return not passes_on, "&&" not in text_of(declarator), not (declarator and is_const(declarator))
