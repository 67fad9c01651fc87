"""Types for a language that declares none.

Functions are read again and again. Each variable and result starts unknown, and widens to hold what is put
in it. What cannot be read yet stands as an unknown value, and only the last round's refusals count.
"""

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from transglot.ir import types as t
from transglot.ir.build import Operand, converted
from transglot.ir.constants import NULL, integer
from transglot.ir.lattice import blurs, is_known, join, required, union_of
from transglot.ir.nodes import Call, Class, Expr, Function, Invoke, Literal, Member, Variable
from transglot.ir.operations import ITEM_ACCESS
from transglot.ir.places import variable_of
from transglot.ir.refusal import Mismatch, Refusal, Untypable
from transglot.ir.terms import TypePattern
from transglot.ir.types import Type
from transglot.languages.python.reader.wishes import NO_WISHES
from transglot.languages.reading.base import Reader

UNREAD = Literal(None, t.UNKNOWN)
_LARGEST_TYPE = 40
Typed = Variable | Function
"""What has a type that can grow. That of a function is its result."""


class Pending(Untypable):
    """A type is not known. A later round may know it."""


def _bounded(type_: Type) -> Type:
    """One that holds itself would double in each round."""
    if next(islice(t.nested_types(type_), _LARGEST_TYPE, None), None):
        raise Refusal("types that keep growing")
    if any(t.VOID in t.inner_types(e) for e in t.nested_types(type_) if not isinstance(e, t.FunctionOf)):
        raise Untypable("keeping the result of a function that has none")
    return type_


class Inference(Reader[ast.expr]):
    smallest_integer = t.BIG
    outside_domain = "strict"
    group_mark = "\\"

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.changes: list[tuple[Typed, Type]] = []
        """Each with the type that it had before."""
        self.consulted: set[Typed | str] = set()
        """The members and functions that the code at hand depends on. A name stands for a missing member."""
        self.leads = defaultdict[Variable, dict[Variable | Type, None]](dict)
        """Where values go whose types are not known, and what they are compared with."""
        self.promoted: dict[int, Literal] = {}
        """By identity: the floats that the source has as integers."""
        self._only_reads = False
        self.wishes = NO_WISHES
        self.mixes = False
        """Any variable or container may hold a choice of types. Without that, only results do."""
        self.has_unions = False
        self.keeps_integers = False
        """Those among floats in a container do not become floats."""

    def wish_for_kinship(self, homes: Sequence[Class]) -> None:
        names = frozenset(each.name for each in homes)
        if names and names not in self.wishes.kinships:
            self.wishes = self.wishes._replace(kinships=(*self.wishes.kinships, names))

    def _join(self, left: Type, right: Type) -> Type | None:
        if self.keeps_integers and blurs(left, right) and not isinstance(required(left), t.Scalar):
            return self._union(left, right, is_deep=True)
        if (joined := join(left, right)) is None:
            levels = (level for each in (left, right) for level in t.nested_types(each))
            homes = {each.of for each in levels if isinstance(each, t.ObjectOf) and not each.arguments}
            self.wish_for_kinship(list(homes) if len(homes) > 1 else [])
        return joined

    def widen(self, place: Expr, type_: Type) -> bool:
        """Make what an expression comes from hold this type too. Tell whether that changed anything."""
        match place:
            case Variable():
                return type_ != place.type and self.set_type(
                    place, self._joined(place.type, type_, f"`{place.name}`")
                )
            case Member(_, field) if not any(
                isinstance(each, t.TypeParameter) for each in t.nested_types(field.type)
            ):
                return self.widen(field, type_)
            case Member(_, field) if type_ == NULL.type:
                return self.widen(field, type_)
            case Invoke(function):
                return self.widen_result(function, type_)
            case Call("unwrap" | "convert" | "object.view" | "any.cast", (whole,)):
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
        if function.special in ("eq", "less", "text"):  # Every language fixes what these give.
            return False
        if (joined := self._join(old, type_) or self._union(old, type_, is_deep=self.mixes)) is None:
            raise Untypable(f"a function that returns {old} and {type_}")
        return self.set_type(function, _bounded(joined))

    def _joined(self, old: Type, new: Type, what: str) -> Type:
        if (joined := self._join(old, new) or self.either(old, new)) is None or isinstance(new, t.Void):
            raise Untypable(f"{what} holds both {old} and {new}")
        return _bounded(joined)

    def either(self, left: Type, right: Type) -> Type | None:
        if self.mixes:
            return self._union(left, right, is_deep=True)
        found = union_of(left, right) if self.has_unions else None
        return found if found in (left, right) else None

    def _union(self, left: Type, right: Type, is_deep: bool) -> Type | None:
        found = union_of(left, right, self.keeps_integers)
        if found is None or not (is_deep or isinstance(required(found), t.UnionOf)):
            return None
        self.has_unions = True
        return found

    def set_type(self, typed: Typed, type_: Type) -> bool:
        """Tell whether that is a change."""
        if isinstance(typed, Variable):
            old, typed.type = typed.type, type_
        else:
            old, typed.result = typed.result, type_
        if old != type_:
            self.changes.append((typed, old))
        return old != type_

    def lead(self, value: Expr, to: Variable | Type) -> None:
        if isinstance(required(value.type), t.Unknown) and (variable := variable_of(value)):
            self.leads[variable][to] = None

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
        if self.keeps_integers and blurs(declared, given):
            return self._union(declared, given, is_deep=True)
        return self._join(declared, given)

    def common(self, left: Type, right: Type) -> Type | None:
        return super().common(left, right) or self._join(left, right)

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        if isinstance(required(expr.type), t.Unknown) and is_known(wanted):
            self.lead(expr, wanted)
        if isinstance(expr.type, t.Unknown):
            return expr if isinstance(wanted, t.Unknown) else Call("convert", (expr,), wanted)
        return super().coerce(expr, wanted)

    def scalar(self, expr: Expr, wanted: Type) -> Expr:
        if isinstance(expr.type, t.Str) and wanted == t.CHAR:
            return self.call("str.at", expr, integer(0))
        made = converted(expr, wanted)
        if isinstance(made, Literal) and isinstance(wanted, t.Float) and made is not expr:
            self.promoted[id(made)] = made
        return made

    def container(self, expr: Expr, wanted: Type) -> Expr:
        """Both names for a container must agree on its items, so the narrower one widens."""
        if (
            not self._only_reads
            and (join(expr.type, wanted) or self.either(expr.type, wanted))
            and self.widen(expr, wanted)
        ):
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

    def text_of(self, value: Expr) -> str | None:
        value = self.texts.get(variable, value) if (variable := variable_of(value)) else value
        is_wrapped = isinstance(value, Call) and value.op in ("regex.extended", "convert")
        return super().text_of(value.args[0] if isinstance(value, Call) and is_wrapped else value)

    def stored(self, value: Expr, place: Expr) -> Expr:
        self.lead(value, variable_of(place) or place.type)
        if isinstance(place, Member) and isinstance(value.type, t.Str | t.Char):
            self.texts[place.field] = value if self.texts.get(place.field, value) == value else place
        if self.widen(place, value.type) and not isinstance(place, Variable | Member):
            raise Pending("a container whose type keeps changing")
        return super().stored(value, place)
