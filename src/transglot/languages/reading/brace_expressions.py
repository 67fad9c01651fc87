"""The expressions, scopes and conversions that the statically typed languages with braces share.

A node of type `x` is read by the method `read_x`.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, converted, forced
from transglot.ir.constants import FALSE, TRUE, integer
from transglot.ir.lattice import essence, is_known, join, map_type, required, widens
from transglot.ir.nodes import Block, Body, Call, Expr, Function, Invoke, Literal, Passing, Update
from transglot.ir.places import after, is_place, kept, pinned
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.ir.types import Type
from transglot.languages.layout import Layout
from transglot.languages.reading.base import HOLE_PREFIX, Reader
from transglot.syntax.trees import text_of

_SPELLED_OUT = {"and": "&&", "or": "||", "not": "!", "xor": "^", "not_eq": "!=", "bitand": "&", "bitor": "|"}


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def child(node: Node, *fields: str) -> Node:
    """The first of these fields that the node has."""
    for name in fields:
        if (found := node.child_by_field_name(name)) is not None:
            return found
    raise Refusal(f"this form of {described(node)}")


def described(node: Node) -> str:
    return node.type.replace("_", " ")


class BraceExpressions(Reader[Node]):
    layout: ClassVar[Layout]
    outside_domain = "lenient"
    char_code: ClassVar[t.Int]
    """The integers that a character can stand for."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.scopes: list[dict[str, Expr | Refusal]] = [{}]
        """What each name stands for. A reference stands for the place that it refers to."""
        self.functions: dict[str, list[Function]] = {}
        self.unused: Node | None = None
        """The expression whose value the current statement throws away."""

    def place_of(self, node: Node) -> Place:
        row, column = node.start_point
        line = self.lines[row] if row < len(self.lines) else ""
        return Place(
            row + 1, 1 + (column if line.isascii() else len(line.encode()[:column].decode(errors="ignore")))
        )

    def source_of(self, node: Node) -> str:
        return "".join(text_of(node).split())

    # Names

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append({})
        try:
            yield
        finally:
            self.scopes.pop()

    def is_variable(self, name: str) -> bool:
        return name.startswith(HOLE_PREFIX) or any(name in scope for scope in self.scopes)

    def read_identifier(self, node: Node) -> Expr:
        name = text_of(node)
        for scope in reversed(self.scopes):
            if isinstance(found := scope.get(name), Refusal):
                raise Refusal(f"`{name}`, which could not be translated")
            if found is not None:
                return found
        return self.library(node)

    def library(self, node: Node) -> Expr:
        if (made := self.by_table(node, node == self.unused)) is None:
            raise Refusal(f"`{self.shape(node).label}`, which is unknown")
        return made

    # Expressions

    def expression(self, node: Node) -> Expr:
        try:
            if (read := getattr(self, f"read_{node.type}", None)) is None:
                raise Refusal(described(node))
            made: Expr = read(node)
        except Refusal as refusal:
            raise Refusal(refusal.construct, refusal.place or self.place_of(node)) from None
        return made

    def effects(self, node: Node) -> Body:
        self.unused = node
        return as_statements(self.expression(node))

    def condition(self, node: Node) -> Expr:
        return self.macro_truth(self.expression(node))

    def macro_truth(self, value: Expr) -> Expr:
        return self.coerce(value, t.BOOL)

    def read_true(self, _: Node) -> Expr:
        return TRUE

    def read_false(self, _: Node) -> Expr:
        return FALSE

    def read_parenthesized_expression(self, node: Node) -> Expr:
        return self.expression(parts(node)[0])

    def symbol(self, node: Node) -> str:
        written = text_of(child(node, "operator"))
        return _SPELLED_OUT.get(written, written)

    def read_unary_expression(self, node: Node) -> Expr:
        symbol, value = self.symbol(node), self.expression(parts(node)[0])
        if symbol == "+":
            return self.coerce(value, self.arithmetic(required(value.type), t.I32) or value.type)
        return self.call("not", self.macro_truth(value)) if symbol == "!" else self.operator(symbol, value)

    def read_binary_expression(self, node: Node) -> Expr:
        symbol, left, right = self.symbol(node), child(node, "left"), child(node, "right")
        if symbol in ("&&", "||"):
            return self.call("and" if symbol == "&&" else "or", self.condition(left), self.condition(right))
        return self.operator(symbol, self.expression(left), self.expression(right))

    def read_choice(self, node: Node) -> Expr:
        condition = self.condition(child(node, "condition"))
        return self.call(
            "choose", condition, *(self.expression(child(node, f)) for f in ("consequence", "alternative"))
        )

    def read_assignment_expression(self, node: Node) -> Expr:
        before: Body = []
        symbol, place = self.symbol(node), self.expression(child(node, "left"))
        value = self.expression(child(node, "right"))
        if symbol != "=" or not isinstance(place, Call) or place.op != "list.at" or node != self.unused:
            place = pinned(place, before)
        return after(
            before, self.assign(place, value if symbol == "=" else self.operator(symbol[:-1], place, value))
        )

    def read_update_expression(self, node: Node) -> Expr:
        before: Body = []
        mark = next(each for each in node.children if not each.is_named)
        place = pinned(self.expression(parts(node)[0]), before)
        made = self.assign(place, self.operator(mark.type[0], place, integer(1)))
        if mark == node.children[0] or node == self.unused:
            return after(before, made)
        if isinstance(made, Update) and made.target == place:
            return after(before, Update(made.target, made.value, gives_old=True))
        old = self.snapshot(place, before)
        return Block(before + as_statements(made), old)

    def snapshot(self, place: Expr, before: Body) -> Expr:
        return kept(place, before, "old")

    # Calls of the file's functions

    def invoke(self, name: str, arguments: Sequence[Node]) -> Expr:
        operands = [self.deferred(each) for each in arguments]
        return self.invoke_with(name, operands)

    def invoke_with(self, name: str, operands: Sequence[Operand]) -> Expr:
        """Raises `Mismatch` if no overload takes these arguments."""
        if not all(function.has_signature for function in self.functions[name]):
            raise Refusal(f"`{name}`, which could not be translated")
        fitting: list[tuple[int, Expr]] = []
        problem = Mismatch(f"`{name}` with {len(operands)} arguments")
        for function in self.functions[name]:
            if 0 <= len(function.parameters) - len(operands) <= len(function.defaults):
                try:
                    fitting.append(self._invocation(function, operands))
                except Mismatch as mismatch:
                    problem = mismatch
        if not fitting:
            raise problem
        return min(fitting, key=lambda each: each[0])[1]

    def _invocation(self, function: Function, operands: Sequence[Operand]) -> tuple[int, Expr]:
        """With a cost that ranks it among overloads."""
        given: dict[Type, Type] = {}

        def concrete(type_: Type) -> Type:
            return map_type(type_, lambda level: given.get(level, level))

        cost, args = 0, []
        for parameter, operand in zip(function.parameters, operands, strict=False):
            if isinstance(parameter.type, t.FunctionOf) and isinstance(operand, Deferred):
                value = operand.function([concrete(each) for each in parameter.type.parameters])
            else:
                value = self.passed(forced(operand), parameter.type, parameter.passing, function)
            _bind_type_parameters(parameter.type, value.type, given)
            wanted = concrete(parameter.type)
            cost += _conversion_cost(value.type, wanted)
            args.append(self.coerce(value, wanted))
            if parameter.passing is Passing.REFERENCE and not is_place(args[-1]):
                args[-1] = self.unnamed_reference(args[-1])
        made: Expr = Invoke(function, tuple(args))
        result = concrete(function.result)
        return cost, made if result == function.result else Call("instance", (made,), result)

    def passed(self, value: Expr, wanted: Type, passing: Passing, function: Function) -> Expr:
        return value

    @abstractmethod
    def unnamed_reference(self, value: Expr) -> Expr:
        """What is passed for a reference parameter, given something that is no variable or item."""

    # Conversions

    def common(self, left: Type, right: Type) -> Type | None:
        if (
            is_known(left)
            and is_known(right)
            and isinstance(left, t.OptionalOf) != isinstance(right, t.OptionalOf)
        ):
            left, right = required(left), required(right)
        return super().common(left, right)

    def scalar(self, expr: Expr, wanted: Type) -> Expr:
        match expr.type, wanted:
            case t.Int() as source, t.Int() as narrow if not widens(source, narrow):
                fits = isinstance(expr, Literal) and isinstance(expr.value, int) and narrow.holds(expr.value)
                return converted(expr, wanted) if fits else Call("wrap", (expr,), wanted)
            case t.Char(), t.Int(int(bits)) if bits < 32:
                return self.scalar(converted(expr, t.I32), wanted)
            case t.Int() | t.Float(), t.Char():
                return converted(self.scalar(expr, self.char_code), wanted)
            case t.Float(), t.Int() as whole:
                return self.truncated(expr, whole)
        return converted(expr, wanted)

    def truncated(self, real: Expr, wanted: t.Int) -> Expr:
        return converted(real, wanted)

    def container(self, expr: Expr, wanted: Type) -> Expr:
        if isinstance(expr, Call) and expr.op == "list.from" and isinstance(wanted, t.ListOf):
            return super().container(expr, wanted)
        if isinstance(expr.type, t.Container) and is_place(expr):
            raise Mismatch(f"{expr.type} where {wanted} is needed")
        return super().container(expr, wanted)


def _bind_type_parameters(declared: Type, actual: Type, given: dict[Type, Type]) -> None:
    if isinstance(declared, t.TypeParameter):
        given.setdefault(declared, actual)
    for pair in zip(t.inner_types(declared), t.inner_types(actual), strict=False):
        _bind_type_parameters(*pair, given)


def _conversion_cost(source: Type, wanted: Type) -> int:
    if essence(source) == essence(wanted):
        return 0
    if isinstance(wanted, t.Int) and (
        source in (t.CHAR, t.BOOL) or (isinstance(source, t.Int) and widens(source, wanted))
    ):
        return 1 + (wanted.bits or 0) // 64
    return 3 if join(source, wanted) == wanted else 10
