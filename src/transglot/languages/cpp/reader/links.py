"""Pointers to pointers that walk a linked structure, as in `for (Node** p = &head; *p; p = &(*p)->next)`.

One is held as the object whose field it points to, which is null while it points to where it began.
"""

import re
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import all_fields
from transglot.ir.constants import integer
from transglot.ir.places import kept
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.reader.construction import Construction
from transglot.languages.cpp.reader.pointers import pointer
from transglot.languages.cpp.reader.spelling import function_around
from transglot.languages.reading.brace_expressions import child
from transglot.syntax.trees import text_of


class _Link(NamedTuple):
    root: n.Expr
    owner: n.Variable
    fields: list[n.Variable]
    side: n.Expr
    """Which of the fields it is, if there are several."""


class Links(Construction):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._links: dict[int, tuple[n.Expr, _Link]] = {}
        """By the id of what each one's name stands for."""

    def link(self, name: str, root: n.Expr, node: Node, body: n.Body) -> n.Expr:
        """What a name stands for that first points to this place."""
        moves = " ".join(re.findall(rf"(?<![\w*.>]){name}\s*=[^;=]*&[^;]*", text_of(function_around(node))))
        named, kind = re.findall(r"->\s*(\w+)", moves), root.type
        fields = (
            [e for e in all_fields(kind.of) if e.name in named and e.type == kind]
            if isinstance(kind, t.ObjectOf)
            else []
        )
        if not fields:
            return pointer("address", root)
        owner = kept(n.Literal(None, kind), body, f"{name} owner")
        side = kept(integer(0), body, f"{name} side") if fields[1:] else integer(0)
        place: n.Expr = n.Member(owner, fields[-1])
        for at, each in reversed(list(enumerate(fields[:-1]))):
            place = n.Call("choose", (self.call("eq", side, integer(at)), n.Member(owner, each), place), kind)
        made = pointer("address", n.Call("choose", (self.call("is_null", owner), root, place), kind))
        self._links[id(made)] = made, _Link(root, owner, fields, side)
        return made

    def read_assignment_expression(self, node: Node) -> n.Expr:
        left = child(node, "left")
        known = self.named(text_of(left)) if self._links and left.type == "identifier" else None
        if id(known) not in self._links:
            return super().read_assignment_expression(node)
        place = self.pointed_at(self.expression(child(node, "right")))
        return n.Block(self._moved_to(self._links[id(known)][1], place), n.NOTHING)

    def _moved_to(self, link: _Link, place: n.Expr) -> n.Body:
        match place:
            case _ if place == link.root:
                return [n.Assign(link.owner, n.Literal(None, link.owner.type))]
            case n.Call("choose", (test, *places)):
                return [n.If(test, *(self._moved_to(link, each) for each in places))]
            case n.Member(whole, field) if field in link.fields:
                sides = [n.Assign(link.side, integer(link.fields.index(field)))] * (len(link.fields) > 1)
                return [n.Assign(link.owner, self.coerce(whole, link.owner.type)), *sides]
        raise Refusal("a pointer that moves to another object")
