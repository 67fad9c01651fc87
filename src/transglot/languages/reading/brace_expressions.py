"""The expressions, scopes and conversions that the statically typed languages with braces share.

A node of type `x` is read by the method `read_x`.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, converted, forced
from transglot.ir.constants import FALSE, NULL, TRUE, integer
from transglot.ir.lattice import bind_type_parameters, essence, is_known, join, required, specialised, widens
from transglot.ir.nodes import (
    Block,
    Body,
    Call,
    Class,
    Expr,
    Function,
    Invoke,
    Lambda,
    Literal,
    Member,
    Passing,
    Update,
    Variable,
)
from transglot.ir.places import after, is_place, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.ir.types import Type
from transglot.languages.layout import Layout
from transglot.languages.reading.base import HOLE_PREFIX, Reader
from transglot.languages.reading.spaces import Space, functions_named
from transglot.syntax.trees import text_of

OUTER = "outer"
"""The hidden field that holds the object in which one was made."""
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
    generic_cost: ClassVar[float] = 0.1
    """What a type parameter adds to an overload's rank. A widening adds 1 or 2."""
    finds_place_last: ClassVar[bool] = False
    """Whether an assigned value is evaluated before its place."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.roots: list[Node] = []
        """Of each file's tree."""
        self.root = self.space = Space()
        self.levels: list[list[Space]] = [[self.root]]
        self.spaces: dict[Class, Space] = {}
        self.this: Variable | None = None
        self.given: dict[Variable, Variable] = {}
        """In a constructor: the parameter for each hidden field."""
        self.callables: dict[Class, Function] = {}
        """The method by which an object can stand for a function."""
        self._read: dict[Node, Expr | Refusal] = {}
        self.scopes: list[MutableMapping[str, Expr | Refusal]] = [self.root.names]
        """What each name stands for. A reference stands for the place that it refers to."""
        self.local_functions: dict[str, Function] = {}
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
        return self.named(text_of(node)) or self.library(node)

    def named(self, name: str) -> Expr | None:
        found = next((scope[name] for scope in reversed(self.scopes) if name in scope), None)
        return self.usable(name, found) if found else None

    def usable(self, name: str, found: Expr | Refusal, whole: Expr | None = None) -> Expr:
        if isinstance(found, Refusal):
            raise Refusal(f"`{name}`, which could not be translated")
        if not isinstance(found, Variable) or not found.is_field or found.home is None:
            return found
        return (whole is None and self.given.get(found)) or Member(whole or self.receiver(found.home), found)

    def functions(self, name: str) -> list[Function]:
        local = self.local_functions.get(name)
        return [local] if local else functions_named(name, self.levels)

    # Objects

    def receiver(self, home: Class) -> Expr:
        """The object that a member belongs to where the source does not name one."""
        whole: Expr | None = self.this
        while whole and isinstance(whole.type, t.ObjectOf | t.EnumOf):
            if home in whole.type.of.lineage():
                return whole
            outer = next((each for each in self.spaces[whole.type.of].hidden if each.name == OUTER), None)
            whole = outer and (self.given.get(outer) or Member(whole, outer))
        raise Refusal(f"a member of `{home.name}` without an object")

    def space_of(self, value: Expr) -> Space | None:
        type_ = required(value.type)
        return self.spaces.get(type_.of) if isinstance(type_, t.ObjectOf | t.EnumOf) else None

    def member(self, whole: Expr, name: str) -> Expr | None:
        found = (space := self.space_of(whole)) and space.member(name)
        return self.usable(name, found, self.present(whole)) if found else None

    def method_call(self, whole: Expr, name: str, operands: Sequence[Operand]) -> Expr | None:
        found = (space := self.space_of(whole)) and functions_named(name, [space.lineage()])
        return self.invoke_among(found, operands, self.present(whole)) if found else None

    @contextmanager
    def looking_at(self, node: Node) -> Iterator[Expr | None]:
        """Its value, if it has one on its own. It is not read a second time inside."""
        try:
            self._read[node] = value = self.expression(node)
        except Refusal as refusal:
            self._read[node], value = refusal, None
        try:
            yield value
        finally:
            self._read.pop(node, None)

    def new_object(self, type_: t.ObjectOf, operands: Sequence[Operand]) -> Expr:
        space = self.spaces[type_.of]
        if not space.constructors:
            raise Refusal(
                f"an object of `{type_.of.name}`, which has no constructor that could be translated"
            )
        given = dict[Type, Type](zip(type_.of.type_parameters, type_.arguments, strict=False))
        return self.invoke_among(
            space.constructors, [*map(self.hidden_value, space.hidden), *operands], given=given
        )

    def hidden_value(self, field: Variable) -> Expr:
        if field.name == OUTER and isinstance(field.type, t.ObjectOf | t.EnumOf):
            return self.receiver(field.type.of)
        if (found := self.given.get(field) or self.named(field.name)) is None:
            raise Refusal(f"a class that uses `{field.name}`, outside the scope of that")
        return found

    def as_function(self, value: Expr, parameters: Sequence[Type]) -> Expr:
        """An object that stands for a function, or anything else as it is."""
        homes = value.type.of.lineage() if isinstance(value.type, t.ObjectOf) else ()
        if (method := next((self.callables[each] for each in homes if each in self.callables), None)) is None:
            return value
        own = tuple(map(temporary, "ab" if len(parameters) == 2 else "xyz", parameters))
        return Lambda(own, self.invoke_among([method], own, value))

    def library(self, node: Node) -> Expr:
        if (made := self.by_table(node, node == self.unused)) is None:
            raise Refusal(f"`{self.shape(node).label}`, which is unknown")
        return made

    # Expressions

    def expression(self, node: Node) -> Expr:
        if self._read and (known := self._read.get(node)):
            if isinstance(known, Refusal):
                raise known
            return known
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

    def read_assignment_expression(self, node: Node) -> Expr:
        before: Body = []
        symbol, place = self.symbol(node), self.expression(child(node, "left"))
        value = self.expecting(child(node, "right"), place.type)
        if symbol != "=" and (made := self.method_call(place, f"operator{symbol}", [value])):
            return made
        is_direct = isinstance(place, Member) or (isinstance(place, Call) and place.op == "list.at")
        if symbol != "=" or not is_direct or node != self.unused:
            place = pinned(self.assignable(place), before)
        if before and self.finds_place_last and isinstance(value.type, t.Scalar) and not is_pure(value):
            value, before = kept(value, first := Body()), first + before
        return after(
            before, self.assign(place, value if symbol == "=" else self.operator(symbol[:-1], place, value))
        )

    def assignable(self, place: Expr) -> Expr:
        return place

    def expecting(self, node: Node, wanted: Type) -> Expr:
        """A lambda takes its types from where it goes."""
        is_function = isinstance(function := required(wanted), t.FunctionOf) and "null" not in node.type
        if is_function and isinstance(function, t.FunctionOf):
            return self.function_value(node, function.parameters)
        return self.expression(node)

    def read_update_expression(self, node: Node) -> Expr:
        before: Body = []
        mark = next(each for each in node.children if not each.is_named)
        place = pinned(self.assignable(self.expression(parts(node)[0])), before)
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
        return self.invoke_among(self.functions(name), list(map(self.deferred, arguments)))

    def invoke_among(
        self,
        functions: Sequence[Function],
        operands: Sequence[Operand],
        whole: Expr | None = None,
        given: Mapping[Type, Type] | None = None,
    ) -> Expr:
        """Raises `Mismatch` if no overload takes these arguments. `given` are explicit type arguments."""
        name = functions[0].qualified_name
        fitting: list[tuple[float, Expr]] = []
        problem = Mismatch(f"`{name}` with {len(operands)} arguments")
        for function in functions:
            if function.has_signature and 0 <= len(function.stated) - len(operands) <= len(function.defaults):
                first = (
                    [whole or self.receiver(function.home)] if function.is_method and function.home else []
                )
                try:
                    fitting.append(self._invocation(function, [*first, *operands], dict(given or {})))
                except Mismatch as mismatch:
                    problem = mismatch
        # One whose signature is unknown may be the one that is meant.
        if not all(each.has_signature for each in functions) and all(cost >= 1 for cost, _ in fitting):
            raise Refusal(f"`{name}`, which could not be translated")
        if not fitting:
            raise problem
        return min(fitting, key=lambda each: each[0])[1]

    def _invocation(
        self, function: Function, operands: Sequence[Operand], given: dict[Type, Type]
    ) -> tuple[float, Expr]:
        """With a cost that ranks it among overloads."""
        for at, (parameter, operand) in enumerate(zip(function.parameters, operands, strict=False)):
            if (
                parameter.passing is Passing.REFERENCE
                and isinstance(choice := forced(operand), Call)
                and choice.op == "choose"
            ):
                (cost, one), (_, other) = (
                    self._invocation(function, [*operands[:at], each, *operands[at + 1 :]], dict(given))
                    for each in choice.args[1:]
                )
                return cost, Call("choose", (choice.args[0], one, other), one.type)
        cost, args = 0.0, []
        for parameter, operand in zip(function.parameters, operands, strict=False):
            if isinstance(parameter.type, t.FunctionOf) and isinstance(operand, Deferred):
                value = operand.function([specialised(each, given) for each in parameter.type.parameters])
            elif parameter is function.this:
                args.append(forced(operand))
                bind_type_parameters(parameter.type, args[0].type, given)
                continue
            else:
                value = self.passed(
                    self.argument(operand, specialised(parameter.type, given)),
                    parameter.type,
                    parameter.passing,
                    function,
                )
            if value != NULL:
                bind_type_parameters(parameter.type, value.type, given)
            wanted = specialised(parameter.type, given)
            is_generic = isinstance(parameter.type, t.TypeParameter | t.Dynamic)
            cost += self.boxing_cost(value, parameter)
            cost += 0.01 * (_is_array(value.type) != _is_array(wanted))
            cost += is_generic * self.generic_cost + (
                _null_cost(wanted)
                if value == NULL
                else _conversion_cost(required(value.type), required(wanted))
            )
            args.append(self.coerce(value, wanted))
            if parameter.passing is Passing.REFERENCE and not is_place(args[-1]):
                args[-1] = self.unnamed_reference(args[-1])
        if function.is_constructor and function.home:
            given = {each: given.get(each, t.UNKNOWN) for each in function.home.type_parameters}
        made: Expr = Invoke(function, tuple(args))
        result = specialised(function.result, given)
        return cost, made if result == function.result else Call("instance", (made,), result)

    def boxing_cost(self, value: Expr, parameter: Variable) -> int:
        return 0

    def argument(self, operand: Operand, wanted: Type) -> Expr:
        return forced(operand)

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
            and not isinstance(required(left), t.ObjectOf)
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


def _is_array(type_: Type) -> bool:
    return getattr(required(type_), "kind", None) is t.Kind.ARRAY


def _null_cost(wanted: Type) -> float:
    """A null goes to the most specific type that can hold one."""
    if isinstance(held := required(wanted), t.ObjectOf):
        return 1 + 1 / len(held.of.lineage())
    if wanted == t.STR:
        return 2.5  # C++ makes a string of it only where no pointer will do.
    is_open = isinstance(held, t.TypeParameter | t.UnionOf | t.Dynamic)
    return 10 if isinstance(wanted, t.Scalar) else 3 if is_open else 1


def _conversion_cost(source: Type, wanted: Type) -> int:
    if essence(source) == essence(wanted) or wanted == t.ANY:
        return 0
    if isinstance(source, t.ObjectOf) and isinstance(wanted, t.ObjectOf) and wanted.of in source.of.lineage():
        return source.of.lineage().index(wanted.of)
    if isinstance(wanted, t.Int) and (
        source in (t.CHAR, t.BOOL) or (isinstance(source, t.Int) and widens(source, wanted))
    ):
        return 1 + (wanted.bits or 0) // 64
    return 3 if join(source, wanted) == wanted else 10
