"""The notation of the tables: terms over operations, with guards on types.

    list.at(a:array, sub(len(a), 1)):int

A bare name is a hole, and `*name` one for all remaining operands. A hole named twice matches equal
expressions. After a colon comes a guard: a type class such as `list[int]`, a choice such as `set|map`, or
its opposite, as in `!array`. The same term can be matched against the IR, or built from it.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

from msgspec import Struct

from transglot.ir import types as t
from transglot.ir.nodes import Call, Comprehension, Expr, Literal, Variable
from transglot.ir.types import Kind, Order, Type

_TOKEN = re.compile(r""""(?:\\.|[^"])*"|'(?:\\.|[^'])*'|-?\d+(?:\.\d+)?(?:e-?\d+)?|[\w.]+|\S""")
_CONSTANTS = {"true": True, "false": False, "null": None, "infinity": float("inf"), "nan": float("nan")}

NAMED_TYPES: Mapping[str, Type] = {
    "void": t.VOID, "bool": t.BOOL, "char": t.CHAR, "str": t.STR, "error": t.ERROR, "big": t.BIG,
    "f32": t.F32, "f64": t.F64, "reader": t.READER, "writer": t.WRITER,
    **{f"{sign}{bits}": t.Int(bits, sign == "i") for sign in "iu" for bits in (8, 16, 32, 64)},
}  # fmt: skip


def _has_kind(*kinds: Kind) -> Callable[[Type], bool]:
    return lambda type_: isinstance(type_, t.ListOf) and type_.kind in kinds


def _is_a(*classes: type) -> Callable[[Type], bool]:
    return lambda type_: isinstance(type_, classes)


def _has_order(*orders: Order) -> Callable[[Type], bool]:
    return lambda type_: isinstance(type_, t.SetOf | t.MapOf) and type_.order in orders


TYPE_CLASSES: Mapping[str, Callable[[Type], bool]] = {
    **{name: lambda type_, named=named: type_ == named for name, named in NAMED_TYPES.items()},
    **{kind.name.lower(): _has_kind(kind) for kind in Kind if kind not in (Kind.LIST, Kind.SORTED)},
    "any": lambda _: True,
    "int": _is_a(t.Int),
    "unsigned": lambda type_: isinstance(type_, t.Int) and not type_.signed,
    "float": _is_a(t.Float),
    "number": _is_a(t.Int, t.Float),
    "scalar": _is_a(t.Int, t.Float, t.Bool, t.Char),
    "str": _is_a(t.Str),
    "builder": lambda type_: isinstance(type_, t.Str) and type_.is_builder,
    "text": _is_a(t.Str, t.Char),
    "list": _is_a(t.ListOf),
    "heap": _has_kind(Kind.MIN_HEAP, Kind.MAX_HEAP),
    "multiset": _has_kind(Kind.SORTED),
    "seq": _is_a(t.ListOf, t.Str),
    "set": _is_a(t.SetOf),
    "map": _is_a(t.MapOf),
    "keyed": _is_a(t.SetOf, t.MapOf),
    "sorted": _has_order(Order.SORTED, Order.DESCENDING, Order.BITS),
    "bits": _has_order(Order.BITS),
    "linked": _has_order(Order.INSERTION),
    "container": _is_a(t.ListOf, t.SetOf, t.MapOf),
    "iter": _is_a(t.ListOf, t.SetOf, t.MapOf, t.Str, t.TupleOf),
    "tuple": _is_a(t.TupleOf),
    "opt": _is_a(t.OptionalOf),
    "union": _is_a(t.UnionOf),
    "fn": _is_a(t.FunctionOf),
    "generic": _is_a(t.TypeParameter),
    "dynamic": _is_a(t.Dynamic),
    "opaque": _is_a(t.Opaque),
    "object": _is_a(t.ObjectOf),
    "enum": _is_a(t.EnumOf),
    "thrown": lambda type_: type_ == t.ERROR or (isinstance(type_, t.ObjectOf) and type_.of.is_exception),
    "flat": lambda type_: not any(isinstance(level, t.Container) for level in t.nested_types(type_)),
}


def _is_zero(expr: Expr) -> bool:
    if isinstance(expr, Call):
        return expr.op in ("list.of", "set.of", "map.of") and not expr.args
    return isinstance(expr, Literal) and (not expr.value or (expr.value == "\0" and expr.type == t.CHAR))


def _is_whole(expr: Expr) -> bool:
    """A real number that plainly has no fraction."""
    match expr:
        case Literal(float(value)):
            return value.is_integer()
        case Call("convert", (inner,)):
            return isinstance(inner.type, t.Int)
    return False


ExpressionClasses = Mapping[str, Callable[[Expr], bool]]
EXPRESSION_CLASSES: ExpressionClasses = {
    "literal": lambda expr: isinstance(expr, Literal),
    "simple": lambda expr: isinstance(expr, Literal | Variable),
    "comprehension": lambda expr: isinstance(expr, Comprehension),
    "zero": _is_zero,
    "whole": _is_whole,
}


class TypePattern(NamedTuple):
    """A class of types, or in a signature a type variable, with patterns for the types inside."""

    name: str
    inner: tuple["TypePattern", ...] = ()

    def admits(self, type_: Type) -> bool:
        if not self.inner:
            return TYPE_CLASSES[self.name](type_)
        pairs = zip(self.inner, t.inner_types(type_), strict=False)
        return TYPE_CLASSES[self.name](type_) and all(pattern.admits(inner) for pattern, inner in pairs)


class Guard(Struct, frozen=True):
    choices: tuple[TypePattern, ...]
    is_negated: bool

    def admits(self, expr: Expr, classes: ExpressionClasses = EXPRESSION_CLASSES) -> bool:
        for choice in self.choices:
            if classes[choice.name](expr) if choice.name in classes else choice.admits(expr.type):
                return not self.is_negated
        return self.is_negated


Bindings = dict[str, Expr | tuple[Expr, ...]]


class Term(Struct, frozen=True):
    name: str
    operands: "tuple[Term, ...] | None" = None
    """None for a hole or a constant."""
    guards: tuple[Guard, ...] = ()
    constant: Literal | None = None
    is_spread: bool = False

    def parts(self) -> list["Term"]:
        found = [self]
        for operand in self.operands or ():
            found += operand.parts()
        return found

    def may_match(self, heads: Sequence[str]) -> bool:
        """Of a call whose first operands are calls of these operations, where that is not empty."""
        pairs = zip(self.operands or (), heads, strict=False)
        return all(operand.operands is None or operand.name == head for operand, head in pairs)

    def holes(self) -> list[str]:
        return [part.name for part in self.parts() if part.operands is None and not part.constant]

    def match(self, expr: Expr, found: Bindings, classes: ExpressionClasses = EXPRESSION_CLASSES) -> bool:
        if self.constant:
            if type(expr) is not Literal or expr.value != self.constant.value:
                return False
        elif self.operands is None:
            if (known := found.setdefault(self.name, expr)) is not expr and known != expr:
                return False
        elif type(expr) is not Call or expr.op != self.name:
            return False
        else:
            patterns, args = self.operands, expr.args
            if patterns and patterns[-1].is_spread:
                found[patterns[-1].name] = args[len(patterns) - 1 :]
                patterns, args = patterns[:-1], args[: len(patterns) - 1]
            if len(patterns) != len(args):
                return False
            for pattern, arg in zip(patterns, args, strict=True):
                if not pattern.match(arg, found, classes):
                    return False
        for guard in self.guards:  # noqa: SIM110 - a generator would take most of the time
            if not guard.admits(expr, classes):
                return False
        return True


class Notation:
    """Reads terms and type patterns from one line of a table."""

    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.findall(text)[::-1]

    def take(self) -> str:
        token: str = self._tokens.pop()
        return token

    def skip(self, token: str) -> bool:
        return bool(self._tokens) and self._tokens[-1] == token and bool(self._tokens.pop())

    def term(self) -> Term:
        is_spread, name = self.skip("*"), self.take()
        operands = None
        if self.skip("("):
            operands = []
            while not self.skip(")"):
                operands.append(self.term())
                self.skip(",")
        guards = []
        while self.skip(":"):
            is_negated, choices = self.skip("!"), [self.type_pattern()]
            while self.skip("|"):
                choices.append(self.type_pattern())
            guards.append(Guard(tuple(choices), is_negated))
        found = None if operands is None else tuple(operands)
        return Term(name, found, tuple(guards), _constant(name), is_spread)

    def type_pattern(self) -> TypePattern:
        name, inner = self.take(), []
        if self.skip("["):
            while not self.skip("]"):
                inner.append(self.type_pattern())
                self.skip(",")
        return TypePattern(name, tuple(inner))


def _constant(token: str) -> Literal | None:
    if token not in _CONSTANTS and token[0] not in "\"'-0123456789":
        return None
    value = _CONSTANTS[token] if token in _CONSTANTS else ast.literal_eval(token)
    if isinstance(value, str):
        return Literal(value, t.CHAR if token[0] == "'" else t.STR)
    types: dict[type, Type] = {bool: t.BOOL, int: t.I32, float: t.F64}
    return Literal(value, types.get(type(value), t.OptionalOf(t.UNKNOWN)))


def table_lines(package: str, name: str) -> list[str]:
    """The rows of a table, without its comments and blank lines."""
    lines = (files(package) / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def head_of(line: str) -> str:
    return line.partition("(")[0]
