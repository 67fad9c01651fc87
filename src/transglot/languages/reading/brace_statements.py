"""The statements and functions that the languages with braces share.

A statement of type `x` is read by the method `run_x`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.constants import TRUE
from transglot.ir.flow import completes, left_early
from transglot.ir.lattice import is_known, is_mutable
from transglot.ir.places import is_pure
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import cloned, code_of, walk
from transglot.ir.types import Type
from transglot.languages.reading.brace_expressions import BraceExpressions, child, described, parts
from transglot.languages.reading.objects import is_instance
from transglot.languages.reading.spaces import space_named
from transglot.languages.reading.trivia import Trivia
from transglot.syntax.trees import text_of


class Exit(NamedTuple):
    """Something that `break` can leave."""

    label: n.Label
    is_loop: bool


class Arm(NamedTuple):
    """The statements under some labels of a switch, as they are written."""

    values: list[n.Expr]
    is_default: bool
    body: n.Body


class BraceStatements(BraceExpressions):
    block_type: ClassVar[str]
    failures: ClassVar[dict[str, tuple[n.Failure, ...]]]
    """For each standard exception, what catching it catches. Throwing it throws the first."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.function = n.Function("", Place(1, 1))
        self.exits: list[Exit] = []
        self.hoisted: n.Body = []
        """What must come before the statement that is being read."""
        self.caught: list[n.Variable] = []
        self.trivia = Trivia(self.lines, ())
        self.next_label = ""

    def declare(self, name: str, type_: Type) -> n.Variable:
        variable = self.scopes[-1][name] = n.Variable(name, type_)
        if len(self.scopes) == 1:
            variable.is_global, variable.home = True, self.function.home
            variable.is_private = self.function.is_private
        return variable

    # Functions as values

    def nested_function(
        self, name: str, parameters: list[n.Variable], result: Type, body: Node, is_named: bool = False
    ) -> n.Function:
        """The parameters are in scope. An unknown result is that of the first `return`."""
        function = n.Function(name, self.place_of(body), parameters, result, cautions=self.function.cautions)
        if is_named:
            self.local_functions[name] = function
        outer = self.function, self.exits, self.hoisted
        self.function, self.exits, self.hoisted = function, [], []
        try:
            function.body = (
                self.block(body)
                if body.type == self.block_type
                else self.returning(self.expecting(body, result))
            )
        finally:
            self.function, self.exits, self.hoisted = outer
        if not is_known(function.result):
            function.result = t.VOID
        return function

    def lambda_of(
        self, parameters: list[n.Variable], result: Type, body: Node, copies: Sequence[n.Statement] = ()
    ) -> n.Expr:
        """`copies` are for the parameters that are passed by value."""
        function = self.nested_function(
            "compare" if len(parameters) == 2 else "compute", parameters, result, body
        )
        match code_of(function.body):
            case [n.Return(value) | n.Evaluate(value)] if value and (
                not copies or (is_pure(value) and not is_mutable(value.type))
            ):
                return n.Lambda(tuple(parameters), value)
        function.body[:0] = copies
        steps = function.body[: -1 if function.body and isinstance(function.body[-1], n.Return) else None]
        if function.result == t.VOID and not any(isinstance(e, n.Return | n.Define) for e in walk(steps)):
            only = steps[0].value if len(steps) == 1 and isinstance(steps[0], n.Evaluate) else None
            is_plain = only and only.type == t.VOID
            return n.Lambda(tuple(parameters), only if only and is_plain else n.Block(steps, n.NOTHING))
        self.hoisted.append(n.Define(function))
        own = tuple(n.Variable(each.name, each.type) for each in parameters)
        return n.Lambda(own, n.Invoke(function, own))

    def lambda_from_code(self, code: Callable[[list[str]], str], types: Sequence[Type]) -> n.Expr:
        """A function that the source only names, from the code of a call of it."""
        with self.scope():
            names = [f"argument{at}__" for at in range(len(types))]
            parameters = [self.declare(name, type_) for name, type_ in zip(names, types, strict=True)]
            try:
                value = self.expression(self.parse_expression(code(names)))
            except Refusal as refusal:
                raise Refusal(refusal.construct) from None
        for parameter, name in zip(parameters, "ab" if len(types) == 2 else "xyzuvw", strict=False):
            parameter.name, parameter.is_temporary = name, True
        return n.Lambda(tuple(parameters), value)

    # Statements

    def statement(self, node: Node) -> n.Body:
        outer, self.hoisted = self.hoisted, []
        try:
            if (run := getattr(self, f"run_{node.type}", None)) is None and node.type != ";":
                raise Refusal(described(node))
            body: n.Body = run(node) if run else []
            body = self.hoisted + body
        except Refusal as refusal:
            raise Refusal(refusal.construct, refusal.place or self.place_of(node)) from None
        finally:
            self.hoisted = outer
        for each in body:
            each.place = each.place or self.place_of(node)
        return body

    def statements(self, nodes: Sequence[Node], end: Node | None = None) -> n.Body:
        body: n.Body = []
        for node in nodes:
            self.trivia.add_before(self.place_of(node), body)
            self.trivia.add_gap(self.place_of(node), body)
            body += self.statement(node)
        if end:
            self.trivia.add_before(self.place_of(end), body)
        return body

    def block(self, node: Node) -> n.Body:
        with self.scope():
            if node.type == self.block_type:
                return self.statements(parts(node), node.children[-1])
            body = self.statements([node])
            self.trivia.add_before(Place(node.end_point.row + 2, 0), body, deeper_than=1 << 30)
            return body

    def run_expression_statement(self, node: Node) -> n.Body:
        return [statement for each in parts(node) for statement in self.effects(each)]

    def tested(self, node: Node) -> tuple[n.Body, n.Expr]:
        """What a statement's header declares, and its condition."""
        return [], self.condition(node)

    def run_if_statement(self, node: Node) -> n.Body:
        with self.scope():
            start, condition = self.tested(child(node, "condition"))
            body, other = self.block(child(node, "consequence")), node.child_by_field_name("alternative")
            if other and other.type == "else_clause":
                other = parts(other)[0]
            otherwise = (
                [] if not other else self.statement(other) if other.type == node.type else self.block(other)
            )
        return [*start, n.If(condition, body, otherwise)]

    def loop_body(self, node: Node) -> tuple[n.Body, n.Label]:
        label, self.next_label = n.Label(self.next_label), ""
        self.exits.append(Exit(label, is_loop=True))
        body = self.block(node)
        self.exits.pop()
        return body, label

    def run_while_statement(self, node: Node) -> n.Body:
        start, condition = self.tested(child(node, "condition"))
        if start:
            raise Refusal("a declaration in a loop's condition")
        return [n.Loop(condition, *self.loop_body(child(node, "body")))]

    def run_do_statement(self, node: Node) -> n.Body:
        body, label = self.loop_body(child(node, "body"))
        return [n.Loop(self.condition(child(node, "condition")), body, label, tests_last=True)]

    def run_for_statement(self, node: Node) -> n.Body:
        with self.scope():
            firsts = node.children_by_field_name("init") + node.children_by_field_name("initializer")
            start = [
                s
                for each in firsts
                for s in (self.statement if "declaration" in each.type else self.effects)(each)
            ]
            test = node.child_by_field_name("condition")
            condition = self.condition(test) if test else TRUE
            step = [
                statement
                for each in node.children_by_field_name("update")
                for statement in self.effects(each)
            ]
            return [n.Loop(condition, *self.loop_body(child(node, "body")), start, step)]

    @contextmanager
    def leavable(self, name: str = "") -> Iterator[n.Label]:
        self.exits.append(Exit(n.Label(name), is_loop=False))
        yield self.exits[-1].label
        self.exits.pop()

    def _jump(self, node: Node, goes_on: bool) -> n.Body:
        name = "".join(map(text_of, parts(node)))
        for label, is_loop in reversed(self.exits):
            if label.name == name if name else is_loop or not (goes_on or label.name):
                return [n.Jump(label, goes_on)]
        raise Refusal("a jump with nothing to leave")

    def run_break_statement(self, node: Node) -> n.Body:
        return self._jump(node, goes_on=False)

    def run_continue_statement(self, node: Node) -> n.Body:
        return self._jump(node, goes_on=True)

    def run_return_statement(self, node: Node) -> n.Body:
        if not parts(node):
            return [n.Return()]
        return self.returning(self.expecting(parts(node)[0], self.function.result))

    def returning(self, value: n.Expr) -> n.Body:
        if (
            isinstance(value, n.Update)
            and self.function.special == "text"
            and isinstance(value.target, n.Variable)
        ):
            return [*as_statements(value), n.Return(self.coerce(value.target, t.STR))]
        if isinstance(self.function.result, t.Unknown):
            self.function.result = value.type
        if self.function.result == t.VOID:
            return [*as_statements(value), n.Return()]
        return [n.Return(self.coerce(value, self.function.result))]

    def switch(self, subject: n.Expr, arms: Sequence[Arm], label: n.Label) -> n.Statement:
        """An arm that falls through gets a copy of what follows it."""
        cases: list[Arm] = []
        following: n.Body = []
        for values, is_default, body in reversed(arms):
            if not code_of(body) and cases:
                last = cases.pop()
                last.body[:0] = body
                cases.append(Arm(values + last.values, is_default or last.is_default, last.body))
                continue
            following = body + cloned(following) if completes(body) else body
            cases.append(Arm(values, is_default, list(following)))
        cases.reverse()
        made = [
            n.Case(
                () if arm.is_default else tuple(self.coerce(v, subject.type) for v in arm.values),
                left_early(cloned(arm.body), label),
            )
            for arm in sorted(cases, key=lambda arm: arm.is_default)
        ]
        _declare_in_each(made)
        return n.Switch(subject, made)

    # Exceptions

    def failures_of(self, name: str) -> tuple[n.Failure | n.Class, ...]:
        if (space := space_named([name], self.levels)) and space.home and not space.home.refusal:
            return (space.home,)
        if name not in self.failures:
            raise Refusal(f"the exception `{name}`")
        return self.failures[name]

    def throwing(self, name: str, arguments: Sequence[Node]) -> n.Body:
        failure = self.failures_of(name)[0]
        if isinstance(failure, n.Class):
            return [self.thrown(self.new_object(t.ObjectOf(failure), list(map(self.deferred, arguments))))]
        detail = self.macro_text(self.expression(arguments[0])) if arguments else None
        return [n.Throw(n.Failure.STATE if failure is n.Failure.ANY else failure, detail)]

    def thrown(self, value: n.Expr) -> n.Statement:
        if isinstance(value.type, t.ObjectOf) and not value.type.of.is_exception:
            raise Refusal(f"throwing an object of `{value.type}`, which is no exception")
        return n.Throw(
            n.Failure.ANY, value if isinstance(value.type, t.ObjectOf) else self.coerce(value, t.ERROR)
        )

    def message_of(self, error: n.Expr, method: str) -> n.Expr:
        """The program's own exceptions may override the method that gives it."""
        message = self.call("error.message", error)
        for home, space in self.spaces.items():
            is_first = method in space.functions and all(
                method not in e.functions for e in space.lineage()[1:]
            )
            if is_first and home.is_exception and isinstance(home.type, t.ObjectOf) and not home.refusal:
                if isinstance(error.type, t.ObjectOf) and home in error.type.of.lineage():
                    return self.invoke_among(space.functions[method], [], error)
                own = self.invoke_among(space.functions[method], [], n.Call("downcast", (error,), home.type))
                message = self.call("choose", is_instance(error, home), own, message)
        return message

    def handler(self, names: Sequence[str], variable: str, body: Node) -> n.Handler:
        with self.scope():
            failures = dict.fromkeys(failure for name in names for failure in self.failures_of(name))
            only, *others = failures
            type_ = only.type if isinstance(only, n.Class) and not others else t.ERROR
            self.caught.append(self.declare(variable or "error", type_))
            block = self.block(body)
            return n.Handler(tuple(failures), self.caught.pop(), block)


def _declare_in_each(cases: Sequence[n.Case]) -> None:
    """The cases of a switch share one scope, so a later one may use what an earlier one declared."""
    declared = [each.variable for case in cases for each in case.body if isinstance(each, n.Declare)]
    for case in cases:
        nodes = walk(case.body)
        own = [node.variable for node in nodes if isinstance(node, n.Declare)]
        case.body[:0] = [
            n.Declare(v) for v in dict.fromkeys(declared) if v not in own and any(node is v for node in nodes)
        ]
