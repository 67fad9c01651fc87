"""Types for a language that declares none.

The file is read again and again. Each variable and result starts unknown, and widens to hold whatever is put
in it. What cannot be read yet stands as an unknown value, and only the last round's refusals count.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from transglot.ir import types as t
from transglot.ir.build import Operand, converted
from transglot.ir.constants import integer
from transglot.ir.lattice import is_known, join, required
from transglot.ir.nodes import Call, Class, Expr, Function, Invoke, Literal, Member, Variable
from transglot.ir.operations import ITEM_ACCESS
from transglot.ir.refusal import Mismatch, Refusal, Untypable
from transglot.ir.terms import TypePattern
from transglot.ir.types import Type
from transglot.languages.reading.base import Reader

UNREAD = Literal(None, t.UNKNOWN)
_LARGEST_TYPE = 100
_LIST = t.ListOf(t.BIG)
_RARER = (_LIST, t.ListOf(_LIST), t.ListOf(t.STR), t.STR, t.MapOf(t.STR, t.BIG), t.ListOf(t.ListOf(t.CHAR)))


class Pending(Untypable):
    """A type is not known. A later round may know it."""


def other_guesses(first: Sequence[Type], choices: Sequence[Sequence[Type]]) -> Iterator[tuple[Type, ...]]:
    """Types for parameters, nearest to the first guess first. One without choices is declared, and stays."""
    open_ = [at for at, each in enumerate(choices) if each]
    listed = [(at, choices[at][rank]) for rank in range(4) for at in open_ if rank < len(choices[at])]
    changes: list[dict[int, Type]] = [{at: type_} for at, type_ in listed]
    changes += [dict.fromkeys(open_, type_) for type_ in (t.BIG, t.STR, _LIST)]
    changes += [{at: type_} for type_ in _RARER for at in open_]
    changes += [dict.fromkeys(open_, type_) for type_ in _RARER]
    guesses = dict.fromkeys(
        tuple(change.get(at, type_) for at, type_ in enumerate(first)) for change in changes
    )
    return (guess for guess in guesses if guess != tuple(first))


def _bounded(type_: Type) -> Type:
    """One that holds itself would double in each round."""
    if next(islice(t.nested_types(type_), _LARGEST_TYPE, None), None):
        raise Refusal("types that keep growing")
    return type_


class Inference(Reader[ast.expr]):
    smallest_integer = t.BIG
    outside_domain = "strict"
    group_mark = "\\"

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.has_grown = False
        self._only_reads = False
        self.kinships: dict[frozenset[str], None] = {}
        """The names of classes that would need a common base, or more members in theirs."""

    def wish_for_kinship(self, homes: Sequence[Class]) -> None:
        self.kinships.update({frozenset(each.name for each in homes): None} if homes else {})

    def _join(self, left: Type, right: Type) -> Type | None:
        if (joined := join(left, right)) is None:
            levels = (level for each in (left, right) for level in t.nested_types(each))
            homes = {each.of for each in levels if isinstance(each, t.ObjectOf) and not each.arguments}
            self.wish_for_kinship(list(homes) if len(homes) > 1 else [])
        return joined

    def widen(self, place: Expr, type_: Type) -> bool:
        """Make what an expression comes from hold this type too. Tell whether that changed anything."""
        match place:
            case Variable():
                old, place.type = place.type, self._joined(place.type, type_, f"`{place.name}`")
                return self._note(place.type != old)
            case Member(_, field) if not any(
                isinstance(each, t.TypeParameter) for each in t.nested_types(field.type)
            ):
                return self.widen(field, type_)
            case Invoke(function):
                return self.widen_result(function, type_)
            case Call("unwrap" | "convert" | "object.view", (whole,)):
                return self.widen(whole, type_)
            case Call("tuple.get", (whole, Literal(int(at)))):
                count = len(t.inner_types(whole.type))
                return self.widen(
                    whole, t.TupleOf(tuple(type_ if each == at else t.UNKNOWN for each in range(count)))
                )
            case Call(op, (whole, *_)) if op in ITEM_ACCESS or op in (
                "list.pop",
                "list.pop_front",
                "heap.pop",
            ):
                is_map = op.startswith("map.")
                item = required(type_) if op == "map.get" else type_
                return self.widen(
                    whole, t.MapOf(t.UNKNOWN, item) if is_map else t.ListOf(item, kind=t.Kind.FROZEN)
                )
        return False

    def widen_result(self, function: Function, type_: Type) -> bool:
        old = function.result
        if (joined := self._join(old, type_)) is None:
            choices = list(t.inner_types(old) if isinstance(old, t.UnionOf) else [old])
            at = next((at for at, choice in enumerate(choices) if join(choice, type_)), len(choices))
            choices[at : at + 1] = [join(choices[at], type_) or type_ if at < len(choices) else type_]
            if any(isinstance(choice, t.OptionalOf | t.UnionOf | t.Void) for choice in choices):
                raise Refusal(f"a function that returns {' and '.join(map(str, choices))}")
            joined = t.UnionOf(tuple(choices))
        function.result = _bounded(joined)
        return self._note(joined != old)

    def _joined(self, old: Type, new: Type, what: str) -> Type:
        if (joined := self._join(old, new)) is None or isinstance(new, t.Void):
            raise Untypable(f"{what} holds both {old} and {new}")
        return _bounded(joined)

    def _note(self, has_changed: bool) -> bool:
        self.has_grown |= has_changed
        return has_changed

    # The builder's rules

    def operand(self, value: Expr) -> Expr:
        if isinstance(required(value.type), t.Unknown) and not (
            isinstance(value, Literal) and value is not UNREAD
        ):
            raise Pending("a value whose type cannot be inferred")
        return value

    def call(self, op: str, *operands: Operand, result: Type | None = None) -> Expr:
        made = super().call(op, *operands, result=result)
        return converted(made, t.BIG) if made.type == t.I32 else made

    def _bind(self, pattern: TypePattern, type_: Type, bound: dict[str, Type]) -> None:
        if isinstance(type_, t.Unknown) and (not pattern.name.isupper() or pattern.name in "NZFB"):
            raise Pending("a value whose type cannot be inferred")
        if pattern.name in ("i32", "i64", "f64") and isinstance(type_, t.Char):
            raise Mismatch("a string as a number")
        super()._bind(pattern, type_, bound)

    def _fitted(self, pattern: TypePattern, expr: Expr, bound: dict[str, Type]) -> Expr:
        self._only_reads = pattern.name == "iter" and is_known(expr.type)
        try:
            return super()._fitted(pattern, expr, bound)
        finally:
            self._only_reads = False

    def listed(self, expr: Expr) -> Expr:
        if expr.type == t.READER:
            return self.call("read.whole_lines", expr)
        return super().listed(converted(expr, t.STR) if expr.type == t.CHAR else self.operand(expr))

    def constant(self, literal: Literal) -> Expr:
        return converted(literal, t.BIG) if literal.type == t.I32 else literal

    def arithmetic(self, left: Type, right: Type) -> Type | None:
        return None if t.CHAR in (left, right) else super().arithmetic(left, right)

    def integer_for(self, real: t.Float) -> Type | None:
        # The variable holds floats at other times, or the source fails here.
        return t.BIG

    def merged(self, declared: Type, given: Type) -> Type | None:
        return self._join(declared, given)

    def common(self, left: Type, right: Type) -> Type | None:
        return super().common(left, right) or self._join(left, right)

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        if isinstance(expr.type, t.Unknown):
            return expr if isinstance(wanted, t.Unknown) else Call("convert", (expr,), wanted)
        return super().coerce(expr, wanted)

    def scalar(self, expr: Expr, wanted: Type) -> Expr:
        if isinstance(expr.type, t.Str) and wanted == t.CHAR:
            return self.call("str.at", expr, integer(0))
        return converted(expr, wanted)

    def container(self, expr: Expr, wanted: Type) -> Expr:
        """Both names for a container must agree on its items, so the narrower one widens."""
        if not self._only_reads and join(expr.type, wanted) and self.widen(expr, wanted):
            return Call("convert", (expr,), wanted)
        if isinstance(expr, Call) and not is_known(expr.type) and type(expr.type) is type(wanted):
            return Call(expr.op, expr.args, wanted)
        if isinstance(expr.type, t.ListOf) and isinstance(wanted, t.ListOf):
            wanted = replace(wanted, kind=expr.type.kind)
        return super().container(expr, wanted)

    def object(self, expr: Expr, wanted: t.ObjectOf) -> Expr:
        if wanted.arguments and not is_known(expr.type):
            self.widen(expr, wanted)
        return super().object(expr, wanted)

    def stored(self, value: Expr, place: Expr) -> Expr:
        if self.widen(place, value.type) and not isinstance(place, Variable | Member):
            raise Pending("a container whose type keeps changing")
        return super().stored(value, place)
