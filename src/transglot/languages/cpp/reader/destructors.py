"""Destructors that do more than free memory. Each becomes a method, which is called where its object ends."""

import re
from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.classes import member_function
from transglot.ir.places import pinned
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import walk
from transglot.languages.cpp.reader.functions import Functions
from transglot.languages.cpp.reader.types import is_object, is_object_pointer
from transglot.languages.reading.brace_expressions import parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space
from transglot.syntax import trees
from transglot.syntax.trees import text_of

DESTROY = "destroy object"
_MISSED = "a destructor with effects, of an object that is copied or held by another"
_HAS_EFFECTS = re.compile(
    r"cout|cerr|printf|puts|close|--|-=|\+=|\+\+\s*\w+\s*;|\w\+\+\s*;|push|insert|erase"
)


class Destructors(Functions):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._ended: set[n.Variable] = set()
        """The local objects whose destructors are called."""

    @cached_property
    def runs_destructors(self) -> bool:
        """If one has an effect, all count, since one may free the object of another."""
        nodes = (each for root in self.roots if "~" in self.code for each in trees.walk(root))
        return any(
            _HAS_EFFECTS.search(text_of(node.child_by_field_name("body")))
            for node in nodes
            if node.type == "function_definition" and "~" in text_of(node.child_by_field_name("declarator"))
        )

    def _destruction(self, whole: n.Expr) -> n.Body:
        made = self.runs_destructors and self.method_call(whole, DESTROY, [])
        return as_statements(made) if made else []

    def complete_destructor(self, space: Space) -> None:
        """A class without one of its own needs one for its fields, or for its subclasses to override."""
        home = space.home
        assert home
        if not self.runs_destructors or DESTROY in space.functions:
            return
        heirs = (self.spaces[each] for each in self.module.classes if home in each.lineage())
        held = (
            self.spaces[e.type.of] for e in home.fields if isinstance(e.type, t.ObjectOf) and e.type.is_value
        )
        if any(DESTROY in each.functions for each in (*heirs, *held)):
            method = member_function(home, DESTROY, Place(home.last_line, 0))
            method.is_implicit, space.functions[DESTROY] = True, [method]
            self.module.functions.append(method)
            self.later(
                Phase.FUNCTIONS, method, space, lambda: method.body.extend(self.with_parts_destroyed([]))
            )

    def with_parts_destroyed(self, body: n.Body) -> n.Body:
        """After a destructor's own statements come its fields, the last first, and then its bases."""
        home, this = self.space.home, self.this
        assert home and this
        wholes: list[n.Expr] = [
            n.Member(this, each) for each in reversed(home.fields) if is_object(each.type)
        ]
        wholes += [n.Call("super", (this,), base) for base in reversed(home.bases)]
        rest = [statement for each in wholes for statement in self._destruction(each)]
        return (
            [n.Try(body, [], rest)]
            if rest and any(isinstance(e, n.Return) for e in walk(body))
            else body + rest
        )

    def read_delete_expression(self, node: Node) -> n.Expr:
        before: n.Body = []
        whole = pinned(self.expression(parts(node)[0]), before) if self.runs_destructors else n.NOTHING
        if not is_object_pointer(whole.type) or not (body := self._destruction(whole)):
            return super().read_delete_expression(node)
        return n.Block([*before, n.If(self.macro_truth(whole), body)], n.NOTHING)

    def statements(self, nodes: Sequence[Node], end: Node | None = None) -> n.Body:
        body = super().statements(nodes, end)
        for at, statement in (
            reversed(list(enumerate(body))) if self.runs_destructors and self.scopes[1:] else ()
        ):
            match statement:
                case n.Declare(name, n.Call("object.view", (n.Invoke() | n.Call("instance"),))) | n.Declare(
                    name, n.Call("deep_copy", (n.Call("object.view", (n.Invoke(),)),))
                ) if (
                    is_object(name.type) and name not in self._ended and (cleanup := self._destruction(name))
                ):
                    self._ended.add(name)
                    body[at + 1 :] = [n.Try(body[at + 1 :], [], cleanup)]
        return body

    def refuse_missed_destructions(self) -> None:
        """The end of a copy, a temporary, a global, or what a container or smart pointer holds is unknown."""
        for home, space in self.spaces.items() if self.runs_destructors else ():
            held = (r"(?<!_cast)[<,]\s*(\w+)\s*(?=[>,])", r"(?<!~)\b(\w+)\s+\w+\s*\[")
            is_held = any(home.name in self.found_in_code(each) for each in held)
            if is_held or self._is_loose(home):
                for method in (e for one in space.lineage() for e in one.functions.get(DESTROY, ())):
                    if not method.is_implicit or method.home is home:
                        method.refusal = Refusal(
                            _MISSED,
                            method.place,
                        )

    def _is_loose(self, home: n.Class) -> bool:
        def is_own(type_: t.Type) -> bool:
            return is_object(type_) and getattr(type_, "of", None) is home

        for function in self.module.accepted():
            if is_own(function.result) and function not in self.lending:
                return True
            nodes = walk(function.body)
            made = sum(isinstance(e, n.Call) and is_own(e.type) and _makes_value(e) for e in nodes)
            owned = sum(
                isinstance(e, n.Declare) and e.variable in self._ended and is_own(e.variable.type)
                for e in nodes
            )
            owned += sum(
                function.is_constructor
                and isinstance(e, n.Assign)
                and isinstance(e.target, n.Member)
                and is_own(e.target.type)
                for e in nodes
            )
            if made > owned:
                return True
        return False


def _makes_value(expr: n.Call) -> bool:
    match expr:
        case n.Call("object.view", (n.Invoke(function),)):
            return function.is_constructor
    return expr.op == "deep_copy"
