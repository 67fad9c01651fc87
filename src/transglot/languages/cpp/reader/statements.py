"""C++'s statements and functions."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.constants import TRUE, integer
from transglot.ir.flow import completes, jumps_to, left_early
from transglot.ir.lattice import is_known, is_mutable
from transglot.ir.places import is_cheap, kept, rebound, root_of, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import substitute, variables, walk
from transglot.ir.types import Type
from transglot.languages.cpp.reader.declarations import Declarations, declarators
from transglot.languages.cpp.reader.objects import path_of
from transglot.languages.cpp.reader.pointers import pointer
from transglot.languages.cpp.reader.types import ITERATOR, STREAM, is_array, is_const, is_object
from transglot.languages.cpp.signatures import is_only_dereferenced
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_statements import Arm
from transglot.languages.reading.spaces import space_named, visible_names
from transglot.syntax import trees
from transglot.syntax.trees import text_of

_TRAVERSAL = re.compile(
    r"for\((?:[^;=]*?)(?P<it>\w+)=(?P<whole>[^;]+)\.c?(?P<back>r?)begin\(\);(?P=it)!=(?P=whole)\.c?(?P=back)end\(\);(?:\+\+(?P=it)|(?P=it)\+\+)\)"
)
_AROUND_FUNCTIONS = ("pointer_declarator", "reference_declarator", "operator_cast")


def function_declarator(node: Node) -> Node | None:
    found = node.child_by_field_name("declarator")
    while found and not found.type.endswith("function_declarator"):
        found = parts(found)[-1] if found.type in _AROUND_FUNCTIONS and parts(found) else None
    return found


def parameters_of(node: Node) -> list[Node]:
    declarator = function_declarator(node)
    return [
        each
        for each in parts(declarator and declarator.child_by_field_name("parameters"))
        if text_of(each) != "void"
    ]


class CppStatements(Declarations):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._by_value: set[n.Variable] = set()
        self._pointers: set[n.Variable] = set()
        self._labels: dict[str, tuple[n.Label, bool]] = {}
        self.implied: dict[n.Function, int] = {}

    def preview_globals(self, node: Node) -> None:
        """A constant may be the size of a parameter."""
        for declarator, value in declarators(node) if is_const(node) else ():
            if value and (known := self._constant(value)) is not None:
                self.scopes[0][text_of(declarator.child_by_field_name("declarator") or declarator)] = integer(
                    known
                )

    # Functions

    def generics_of(self, node: Node) -> dict[str, Type]:
        """Those of the template headers on a declaration."""
        headers = itertools.takewhile(lambda each: each.type == "template_declaration", trees.ancestors(node))
        parameters = [one for each in headers for one in parts(each.child_by_field_name("parameters"))]
        if any(
            each.type not in ("type_parameter_declaration", "optional_type_parameter_declaration")
            for each in parameters
        ):
            raise Refusal("a template parameter that is not a type")
        names = (text_of(name) for each in parameters for name in parts(each)[:1])
        return {name: t.TypeParameter(name, is_ordered=node.type == "function_definition") for name in names}

    def read_template(self, node: Node) -> None:
        plain = {
            name: each for name, each in self.types.aliases.items() if not isinstance(each, t.TypeParameter)
        }
        own, around = (
            self.generics_of(node),
            {k: v for each in self.space.outwards() for k, v in each.generics.items()},
        )
        if (
            around
            and node.type == "function_definition"
            and node.parent
            and not any(each.type == "field_declaration_list" for each in trees.ancestors(node))
        ):  # Outside its class, a member may have other names for the class's parameters.
            own = {**own, **dict(zip(reversed(own), reversed(around.values()), strict=False))}
        self.types.aliases = plain | around | own

    def declare_function(self, node: Node, function: n.Function, prototype: Node | None = None) -> None:
        self.read_template(node)
        declarator = child(node, "declarator")
        written = node.child_by_field_name("type") or declarator.child_by_field_name("type")
        result = self.type_of(written) if written and function.special != "text" else function.result
        while not declarator.type.endswith("function_declarator"):
            if declarator.type == "pointer_declarator":
                is_single = isinstance(result, t.ObjectOf) and result.is_value
                result = (
                    replace(result, is_value=False) if is_single and isinstance(result, t.ObjectOf)
                    else t.STR if result == t.CHAR else t.ListOf(result, kind=t.Kind.ARRAY)
                )  # fmt: skip
            elif declarator.type == "reference_declarator":
                self.lending.add(function)
            declarator = parts(declarator)[-1]
        stated = [parts(each)[0] for each in parts(declarator) if each.type == "trailing_return_type"]
        function.result = self.type_of(stated[0]) if stated else result
        is_idle = not re.search(r"\b(return|throw|exit)\b", text_of(node)) and bool(
            node.child_by_field_name("body")
        )
        if is_idle and not function.is_constructor:
            function.result = t.VOID  # It can only be called for its effects.
        function.result = t.I32 if function.special == "compare" else function.result
        listed = self.own_parameters(function, parameters_of(node))
        for parameter, first in zip(
            listed, self.own_parameters(function, parameters_of(prototype or node)), strict=True
        ):
            function.parameters.append(made := self._parameter(parameter, node))
            if default := first.child_by_field_name("default_value") or parameter.child_by_field_name(
                "default_value"
            ):
                function.defaults.append(self.coerce(self.expression(default), made.type))

    def own_parameters(self, function: n.Function, written: list[Node]) -> list[Node]:
        """Without those that a free operator has for what a method takes as its object."""
        return written[self.implied.get(function, 0) :]

    def _parameter(self, node: Node, function: Node) -> n.Variable:
        found = self.types.of_parameter(node)
        if not is_known(found.type) or found.type in (ITERATOR, STREAM):
            raise Refusal(f"a parameter of the type `{text_of(child(node, 'type'))}`")
        variable, is_reference = n.Variable(text_of(found.name) or "unused", found.type), found.is_reference
        if (
            found.is_pointer
            and not found.sizes
            and is_array(found.type)
            and self._is_single(variable, function)
        ):
            variable.type, is_reference = t.inner_types(found.type)[0], True
            self._pointers.add(variable)
        if found.type == t.STR and (found.is_pointer or found.sizes):
            self.c_strings.append(variable)
        if not is_reference:
            self._by_value.add(variable)
        elif isinstance(variable.type, t.Container):
            self.shared.append(variable)
        elif not is_const(node) and variable.type not in (t.READER, t.WRITER):
            variable.passing = n.Passing.REFERENCE
        return variable

    def _is_single(self, parameter: n.Variable, function: Node) -> bool:
        """Whether a pointer stands for one value rather than an array."""
        is_moved = re.search(
            rf"\b{parameter.name}\s*(\+\+|--|[-+]?=(?!=))|(\+\+|--)\s*{parameter.name}\b",
            re.sub(rf"\*\s*{parameter.name}\s*(?=[-+]?=|\))", "", text_of(function)),
        )
        return not is_moved and (
            f"{parameter.name}->" in self.source_of(function)
            or is_only_dereferenced(parameter.name, function)
        )

    def enter_function(self, node: Node, function: n.Function) -> n.Body:
        self.read_template(node)
        self.start_settings(node)
        start = self._arguments(node) if function.role is n.Role.ENTRY else []
        body = text_of(node.child_by_field_name("body"))
        for parameter in function.stated:
            name = parameter.name
            self.scopes[-1][name] = (
                pointer("address", parameter) if parameter in self._pointers else parameter
            )
            is_pointer = is_array(parameter.type) or parameter in self.c_strings
            if is_pointer and re.search(rf"\b{name}\s*(\+\+|--|[-+]=)|(\+\+|--)\s*{name}\b(?!\s*\[)", body):
                self.scopes[-1][name] = pointer("position", parameter, kept(integer(0), start, f"{name} at"))
            elif parameter in self._by_value and (copy := self.copied(parameter)) is not parameter:
                start.append(n.Assign(parameter, copy))
        return start

    def _arguments(self, main: Node) -> n.Body:
        names = [text_of(self.types.of_parameter(each).name) for each in parameters_of(main)]
        if len(names) != 2 or not any(
            name and re.search(rf"\b{name}\b", text_of(child(main, "body"))) for name in names
        ):
            return []
        first = self.call("list.of", self.call("program_name"))
        words = self.declare(names[1] or "argv", t.ListOf(t.STR))
        self.scopes[-1][names[0]] = self.call("len", words)
        return [n.Declare(words, self.call("list.concat", first, self.call("arguments")))]

    def returning(self, value: n.Expr) -> n.Body:
        if self.function.role is n.Role.ENTRY and isinstance(value, n.Block):
            return [*value.body, *self.returning(value.value)]
        if self.function.role is n.Role.ENTRY:
            return [n.Return() if value == integer(0) else n.Evaluate(self.call("exit", value))]
        if value.type == ITERATOR and is_array(self.function.result):
            value = self.tail(value)
        made = super().returning(value)
        if isinstance(last := made[-1], n.Return) and last.value and self.function not in self.lending:
            root = root_of(last.value)
            is_shared = (
                not root
                or root[0].is_global
                or root[0] in self.function.parameters
                or (last.value is not root[0] and is_object(last.value.type))
            )
            last.value = self.copied(last.value) if is_shared else last.value
        return made

    # Control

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
            found = self.types.declared(self.type_of(child(value, "type")), declared)
            given = self.expression(child(value, "value"))
            variable = self.declare(text_of(found.name), found.type if is_known(found.type) else given.type)
            return [*start, n.Declare(variable, self.stored(given, variable))], self.macro_truth(variable)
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
        return self._for_each(
            whole, [name], t.UNKNOWN, True, body, is_backward=bool(found["back"]), through_pointer=True
        )

    def run_for_range_loop(self, node: Node) -> n.Body:
        found = self.types.declared(self.type_of(child(node, "type")), child(node, "declarator"))
        names = [text_of(each) for each in (parts(found.name) or [found.name])] if found.name else []
        return self._for_each(
            self.expression(child(node, "right")), names, found.type, found.is_reference, child(node, "body")
        )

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
        if not is_cheap(whole) or is_backward:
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
        for statement in walk(loop.body):
            if (
                isinstance(statement, n.Assign)
                and isinstance(statement.target, n.Call)
                and statement.target.op in ("str.at", "tuple.get")
            ):
                made = self.assign(statement.target, statement.value)
                if isinstance(made, n.Block) and isinstance(whole_store := made.body[0], n.Assign):
                    statement.target, statement.value = whole_store.target, whole_store.value
        loop.target, loop.iterable = (
            index,
            self.call("range", integer(0), self.call("len", whole), integer(1)),
        )

    def run_switch_statement(self, node: Node) -> n.Body:
        subject, arms = self.expression(child(child(node, "condition"), "value")), []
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
        return [self.switch(self.coerce(subject, t.I32) if subject.type == t.BOOL else subject, arms, label)]

    def run_throw_statement(self, node: Node) -> n.Body:
        if not parts(node) and self.caught:
            return [n.Throw(n.Failure.ANY, self.caught[-1])]
        thrown = parts(node)[0] if parts(node) else node
        if thrown.type != "call_expression":
            value = self.expression(thrown)
            is_thrown = value.type == t.ERROR or isinstance(value.type, t.ObjectOf)
            return [self.thrown(value) if is_thrown else n.Throw(n.Failure.STATE, self.macro_text(value))]
        return self.throwing(
            self.shape(thrown).label.removesuffix("()").rpartition("::")[2], parts(child(thrown, "arguments"))
        )

    def run_try_statement(self, node: Node) -> n.Body:
        made = n.Try(self.block(child(node, "body")), [])
        for clause in parts(node)[1:]:
            caught = parts(child(clause, "parameters"))
            name = text_of(child(caught[0], "type")).rpartition("::")[2] if caught else "exception"
            variable = text_of(caught[0].child_by_field_name("declarator")).strip("& ") if caught else ""
            made.handlers.append(self.handler([name], variable, child(clause, "body")))
        return [made]
