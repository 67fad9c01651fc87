"""C++'s statements."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, call
from transglot.ir.constants import TRUE, integer
from transglot.ir.flow import completes, jumps_to, left_early, negated
from transglot.ir.lattice import is_mutable
from transglot.ir.places import is_cheap, kept, pinned, rebound, targets_of, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import rewrite_statements, substitute, variables
from transglot.ir.types import Type
from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.reader.declarations import Declarations
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.idioms import THROWN_NUMBER, THROWN_TEXT
from transglot.languages.cpp.reader.pointers import pointer
from transglot.languages.cpp.reader.spelling import path_of
from transglot.languages.cpp.reader.types import Declared, is_object
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_statements import Arm
from transglot.languages.reading.spaces import space_named, visible_names
from transglot.syntax import trees
from transglot.syntax.trees import text_of

_TRAVERSAL = re.compile(
    r"for\((?:[^;=]*?)(?P<it>\w+)=(?P<whole>[^;]+)\.c?(?P<back>r?)begin\(\);(?P=it)!=(?P=whole)\.c?(?P=back)end\(\);(?:\+\+(?P=it)|(?P=it)\+\+)\)"
)


class CppStatements(Declarations):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._labels: dict[str, tuple[n.Label, bool]] = {}

    def statements(self, nodes: Sequence[Node], end: Node | None = None) -> n.Body:
        """A `goto` leaves a block that ends before its label, or goes on with a loop that starts there."""
        labelled = (at for at, each in enumerate(nodes) if each.type == "labeled_statement")
        at = next((at for at in labelled if text_of(parts(nodes[at])[0]) not in self._labels), None)
        if at is None:
            return super().statements(nodes, end)
        name = text_of(parts(nodes[at])[0])
        jumps = [i for i, each in enumerate(nodes) if re.search(rf"\bgoto\s+{name}\b", text_of(each))]
        first, body = min([*jumps, at]), n.Body()
        body += super().statements(nodes[:first])
        with self._target(name, goes_on=False) as label:
            body += left_early(super().statements(nodes[first:at]), label)
        with self._target(name, goes_on=True) as label:
            rest = self.statements(nodes[at:], end)
        if jumps_to(label, rest):
            rest = [n.Loop(TRUE, rest + [n.Jump(label)] * completes(rest), label)]
        return body + rest

    @contextmanager
    def _target(self, name: str, goes_on: bool) -> Iterator[n.Label]:
        self._labels[name] = n.Label(), goes_on
        try:
            yield self._labels[name][0]
        finally:
            del self._labels[name]

    def run_labeled_statement(self, node: Node) -> n.Body:
        return [each for inner in parts(node)[1:] for each in self.statement(inner)]

    def run_goto_statement(self, node: Node) -> n.Body:
        if (found := self._labels.get(text_of(parts(node)[0]))) is None:
            raise Refusal("a `goto` into another block")
        return [n.Jump(*found)]

    def run_attributed_statement(self, node: Node) -> n.Body:
        return self.statement(parts(node)[-1])

    def run_if_statement(self, node: Node) -> n.Body:
        """Of `if constexpr`, the other branch need not even compile."""
        if all(each.type != "constexpr" for each in node.children):
            return super().run_if_statement(node)
        if (
            holds := folded(self.condition(child(child(node, "condition"), "value")), self.constants)
        ) is None:
            return super().run_if_statement(node)
        taken = [child(node, "consequence")] if holds else parts(node.child_by_field_name("alternative"))
        return [each for branch in taken for each in self.block(branch)]

    def run_while_statement(self, node: Node) -> n.Body:
        if child(child(node, "condition"), "value").type != "declaration":
            return super().run_while_statement(node)
        with self.scope():
            start, condition = self.tested(child(node, "condition"))
            body, label = self.loop_body(child(node, "body"))
        return [n.Loop(TRUE, [*start, n.If(negated(condition), [n.Jump(label)]), *body], label)]

    def run_do_statement(self, node: Node) -> n.Body:
        """A macro's `do ... while (0)` is only a block."""
        made = super().run_do_statement(node)
        match made:
            case [n.Loop(n.Literal(False), body, label)] if not jumps_to(label, body):
                return body
        return made

    def run_namespace_alias_definition(self, node: Node) -> n.Body:
        if space := space_named(
            "".join(text_of(parts(node)[-1]).split()).strip(":").split("::"), self.levels
        ):
            self.space.spaces[text_of(child(node, "name"))] = space
        return []

    def run_compound_statement(self, node: Node) -> n.Body:
        return self.block(node)

    def run_using_declaration(self, node: Node) -> n.Body:
        *path, name = path_of(parts(node)[0])
        if space := space_named(
            [*path, name] if "namespace" in text_of(node).split() else path or [""], self.levels
        ):
            self.space.imported.append(space)
            self.levels[-1].append(space)
            self.scopes[0] = visible_names(self.space, self.levels)
        return []

    def tested(self, node: Node) -> tuple[n.Body, n.Expr]:
        first, value = node.child_by_field_name("initializer"), child(node, "value")
        start = self.statement(parts(first)[0]) if first else []
        if value.type == "declaration" and (declared := value.child_by_field_name("declarator")):
            found = self.types.declared(self.type_of(child(value, "type")), declared, is_const(value))
            self.declare_variable(found, child(value, "value"), value, start)
            return start, self.condition(self.parse_expression(text_of(found.name)))
        return start, self.condition(value)

    def run_for_statement(self, node: Node) -> n.Body:
        body = child(node, "body")
        header = "".join(text_of(node).encode()[: body.start_byte - node.start_byte].decode().split())
        found, first = _TRAVERSAL.fullmatch(header), node.child_by_field_name("initializer")
        if not found or not first:
            return super().run_for_statement(node)
        name = text_of(next(each for each in trees.walk(first) if each.type == "identifier"))
        if re.search(
            rf"(?<![*\w]){name}\b(?!->)|\*{name}\+\+", self.source_of(body)
        ):  # It is more than a name for the item.
            return super().run_for_statement(node)
        whole = self.expression(self.parse_expression(found["whole"]))
        if is_object(whole.type):
            return super().run_for_statement(node)
        return self._for_each(
            whole, [name], t.UNKNOWN, True, body, is_backward=bool(found["back"]), through_pointer=True
        )

    def run_for_range_loop(self, node: Node) -> n.Body:
        found = self.types.declared(self.type_of(child(node, "type")), child(node, "declarator"))
        names = [text_of(each) for each in (parts(found.name) or [found.name])] if found.name else []
        before: n.Body = []
        whole = self.expression(child(node, "right"))
        if is_object(whole.type):
            whole = pinned(whole, before)
            first, last = (self.method_call(whole, name, []) for name in ("begin", "end"))
            if not first or not last:
                raise Refusal(f"iterating over {whole.type}")
            if is_object(first.type):
                return before + self._by_iterator(first, last, found, node)
            whole = self.macro_part(first, last)
            whole = self.macro_span(first, last) if getattr(whole, "op", "") == "view" else whole
        return before + self._for_each(whole, names, found.type, found.is_reference, child(node, "body"))

    def _by_iterator(self, first: n.Expr, last: n.Expr, found: Declared, node: Node) -> n.Body:
        """With an iterator of the program's own."""
        before: n.Body = []
        at, end = kept(first, before, "at"), kept(last, before, "end")
        with self.scope():
            self.scopes[-1]["at__"], start = at, n.Body()
            self.declare_variable(found, self.parse_expression("*at__"), node, start)
            body, label = self.loop_body(child(node, "body"))
            step = self.effects(self.parse_expression("++at__"))
        return [
            *before,
            n.Loop(self.macro_truth(self.operator("!=", at, end)), start + body, label, step=step),
        ]

    def _for_each(
        self,
        whole: n.Expr,
        names: list[str],
        declared: Type,
        is_reference: bool,
        node: Node,
        *,
        is_backward: bool = False,
        through_pointer: bool = False,
    ) -> n.Body:
        items = self.call("map.items", whole) if isinstance(whole.type, t.MapOf) else self.listed(whole)
        item, start = t.inner_types(items.type)[0], n.Body()
        with self.scope():
            target: n.Expr
            if isinstance(whole.type, t.MapOf) or len(names) > 1:
                own = (
                    [self.declare(*each) for each in zip(names, t.inner_types(item), strict=False)]
                    if len(names) > 1
                    else list(map(temporary, ("key", "value"), t.inner_types(item)))
                )
                target = call("tuple.of", *own)
            else:
                target = n.Variable(names[0], item)
            if len(names) == 1:
                self.scopes[-1][names[0]] = pointer("address", target) if through_pointer else target
            if isinstance(target, n.Variable) and isinstance(declared, t.Scalar) and declared != item:
                target = temporary("ch" if item == t.CHAR else "item", item)
                start.append(n.Declare(self.declare(names[0], declared), self.coerce(target, declared)))
            elif not is_reference:
                start += [
                    n.Assign(each, self.copied(each)) for each in variables(target) if is_mutable(each.type)
                ]
            body, label = self.loop_body(node)
        loop = n.ForEach(
            target, self.call("list.reversed", items) if is_backward else items, start + body, label
        )
        if is_reference and set(rebound(body)).intersection(variables(target)):
            self._write_through(loop, whole, is_backward)
        return [loop]

    def _write_through(self, loop: n.ForEach, whole: n.Expr, is_backward: bool) -> None:
        """A loop that assigns to its items runs over their indices or keys."""
        if not is_cheap(whole) or (is_backward and isinstance(whole.type, t.MapOf)):
            raise Refusal("changing the items in this loop")
        if isinstance(whole.type, t.MapOf):
            key, value = variables(loop.target)
            substitute(loop.body, {value: self.call("map.at", whole, key)})
            loop.target, loop.iterable = key, self.listed(whole)
            return
        index = temporary("i", t.I32)
        place, target = self.call("str.at" if whole.type == t.STR else "list.at", whole, index), loop.target
        own = (
            {target: place}
            if isinstance(target, n.Variable)
            else {v: self.call("tuple.get", place, integer(at)) for at, v in enumerate(variables(target))}
        )
        substitute(loop.body, own)
        rewrite_statements(loop.body, self._stored_whole)
        indices = self.call("range", integer(0), self.call("len", whole), integer(1))
        loop.target, loop.iterable = index, self.call("list.reversed", indices) if is_backward else indices

    def _stored_whole(self, statement: n.Statement) -> n.Body | None:
        """A part of a text or pair is assigned by assigning a new whole."""
        if not isinstance(statement, n.Assign):
            return None
        places = list(targets_of(statement.target))
        if not any(getattr(each, "op", "") in ("str.at", "tuple.get") for each in places):
            return None
        body, values = n.Body(), [statement.value]
        if len(places) > 1:
            given = kept(statement.value, body, "values")
            values = [self.call("tuple.get", given, integer(at)) for at in range(len(places))]
        return body + [
            each for pair in zip(places, values, strict=True) for each in as_statements(self.assign(*pair))
        ]

    def run_switch_statement(self, node: Node) -> n.Body:
        header, arms = child(node, "condition"), []
        start = [s for each in parts(header.child_by_field_name("initializer")) for s in self.statement(each)]
        subject = self.expression(child(header, "value"))
        with self.leavable() as label, self.scope():
            for case in parts(child(node, "body")):
                if case.type != "case_statement":
                    raise Refusal("a statement before the first case")
                value = case.child_by_field_name("value")
                arms.append(
                    Arm(
                        [self.expression(value)] if value else [],
                        not value,
                        self.statements(parts(case)[bool(value) :]),
                    )
                )
        is_number = subject.type == t.BOOL or is_object(subject.type)
        is_mixed = any(
            each.type != subject.type
            for arm in arms
            for each in arm.values
            if isinstance(subject.type, t.EnumOf)
        )
        for values in (arm.values for arm in arms if not isinstance(subject.type, t.EnumOf) or is_mixed):
            values[:] = [self._label(each) for each in values]
        return [
            *start,
            self.switch(self.coerce(subject, t.I32) if is_number or is_mixed else subject, arms, label),
        ]

    def _label(self, value: n.Expr) -> n.Expr:
        is_plain = isinstance(value, n.Literal | n.Variable) and not isinstance(value.type, t.EnumOf)
        return value if is_plain or (known := folded(value, self.constants)) is None else integer(known)

    def run_throw_statement(self, node: Node) -> n.Body:
        if not parts(node) and self.caught:
            return [n.Throw(n.Failure.ANY, self.caught[-1])]
        thrown = parts(node)[0] if parts(node) else node
        name = path_of(child(thrown, "function"))[-1] if thrown.type == "call_expression" else ""
        if name not in self.failures or space_named([name], self.levels):
            value = self.expression(thrown)
            kind = {t.STR: THROWN_TEXT, t.I32: THROWN_NUMBER}.get(value.type, "")
            value = self.supplied_object(kind, [value]) if kind and kind in self.code else value
            is_thrown = value.type == t.ERROR or isinstance(value.type, t.ObjectOf)
            return [self.thrown(value) if is_thrown else n.Throw(n.Failure.STATE, self.macro_text(value))]
        return self.throwing(name, parts(child(thrown, "arguments")))

    def failures_of(self, name: str) -> tuple[n.Failure | n.Class, ...]:
        own = self.named_type(self.parse_expression(name))
        return (own.of,) if isinstance(own, t.ObjectOf) else super().failures_of(name.rpartition("::")[2])

    def macro_what(self, error: n.Expr) -> n.Expr:
        return self.message_of(error, "what")

    def run_try_statement(self, node: Node) -> n.Body:
        made = n.Try(self.block(child(node, "body")), [])
        for clause in parts(node)[1:]:
            caught = parts(child(clause, "parameters"))
            name = self.source_of(child(caught[0], "type")) if caught else "exception"
            variable = text_of(caught[0].child_by_field_name("declarator")).strip("& ") if caught else ""
            made.handlers.append(self.handler([name], variable, child(clause, "body")))
        return [made]
