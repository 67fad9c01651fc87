"""Printing C++'s expressions."""

import math
import re
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import required
from transglot.ir.places import bound_by
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables, walk
from transglot.ir.types import Type
from transglot.languages.cpp.library import is_inexact
from transglot.languages.cpp.writer.statements import DISPLAYS, CppStatements
from transglot.languages.writing.base import float_text, number_text
from transglot.languages.writing.code import POSTFIX, PREFIX, Code, Slot
from transglot.syntax.literals import quote

_SUFFIXES: dict[Type, str] = {t.I64: "LL", t.U32: "U", t.U64: "ULL"}
_TAKE_BRACES = frozenset(
    {
        "list.append",
        "heap.push",
        "set.add",
        "set.contains",
        "map.contains",
        "map.at",
        "map.get_or",
        "map.ensure",
    }
)
_THROUGH_POINTER = re.compile(r"^\(\*(\w+)\)\.")
_STREAM_DIGITS = n.Literal(6, t.I32)


def _is_pointer_to_text(expr: n.Expr) -> bool:
    if isinstance(expr, n.Call) and expr.op == "choose":
        return all(map(_is_pointer_to_text, expr.args[1:]))
    return isinstance(expr, n.Literal) and expr.type == t.STR and "\0" not in str(expr.value)


class CppPrinter(CppStatements):
    def code(self, expr: n.Expr) -> Code:
        match expr if self.pointers else None:
            case (n.Variable() as name) | n.Call("unwrap", (n.Variable() as name,)) if name in self.pointers:
                return Code(f"*{name.name}", PREFIX)
            case n.Call("is_null", (n.Variable() as name,)) if name in self.pointers:
                return Code(f"!{name.name}", PREFIX)
            case n.Call("not", (n.Call("is_null", (n.Variable() as name,)),)) if name in self.pointers:
                return self.operators.binary(Code(name.name), "!=", Code("nullptr"))
        code = super().code(expr)
        return code._replace(text=_THROUGH_POINTER.sub(r"\1->", code.text)) if self.pointers else code

    def literal(self, literal: n.Literal) -> Code:
        value, type_ = literal.value, literal.type
        if value is None and isinstance(held := required(type_), t.ObjectOf):
            return Code(f"{self.type_name(held)}()" if held.of.is_value else "nullptr")
        if type_ in (t.READER, t.WRITER, t.ANY):
            return Code(f"{self.type_name(type_)}()")
        if type_ == t.BIG and isinstance(value, int):
            digits = str(value) if abs(value) < 2**63 else quote(str(value))
            return Code(f"{self.type_name(type_)}({digits})")
        if value is None or isinstance(value, bool):
            return Code("std::nullopt" if value is None else str(value).lower())
        if isinstance(value, str):
            if type_ == t.CHAR and not value.isascii():
                raise Refusal("a character that takes several bytes")
            text = quote(value, "'" if type_ == t.CHAR else '"').replace("'\\000'", "'\\0'")
            return Code(
                f"std::string({text}, {len(value.encode())})" if type_ == t.STR and "\0" in value else text
            )
        if isinstance(value, float):
            name = "quiet_NaN" if value != value else "infinity"
            limit = f"std::numeric_limits<{self.type_name(type_)}>::{name}()"
            text = (
                float_text(value) + "f" * (type_ == t.F32)
                if math.isfinite(value)
                else "-" * (value < 0) + limit
            )
        elif value in (-(2**31), -(2**63)) and isinstance(type_, t.Int) and not type_.holds(-value):
            return Code("INT_MIN" if type_ == t.I32 else "LLONG_MIN")
        else:
            text = number_text(value, literal.base, "'") + _SUFFIXES.get(type_, "")
        return Code(text, PREFIX if text.startswith("-") else POSTFIX)

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("convert" | "wrap", (value,), type_) if isinstance(type_, t.Scalar):
                return Code(f"static_cast<{self.type_name(type_)}>({self.text(value)})")
            case n.Call("convert", (value,), type_) if isinstance(required(type_), t.ObjectOf):
                return Code(f"static_cast<{self.type_name(type_)}>({self.text(value)})")
            case n.Call("convert", (value,), type_):
                return Code(f"{self.type_name(type_)}({self.text(value)})")
            case n.Call(op) if op in DISPLAYS:
                return Code(self.type_name(expr.type) + self._braces(expr))
            case n.Call("tuple.get", (whole, n.Literal(int(at)))):
                if len(t.inner_types(whole.type)) == 2:
                    return Code(f"{Slot(POSTFIX).fill(self.code(whole))}.{('first', 'second')[at]}")
                return Code(f"std::get<{at}>({self.text(whole)})")
            case n.Call("any.holds" | "is_instance", (whole, sample)) if whole.type == t.ANY:
                return Code(f"{self.name('is_a')}<{self.type_name(sample.type)}>({self.text(whole)})")
            case n.Call("any.holds", (whole, sample)) if isinstance(whole.type, t.UnionOf):
                return Code(f"std::holds_alternative<{self.type_name(sample.type)}>({self.text(whole)})")
            case n.Call("apply", (function, *args)):
                return Code(f"{self.text(function)}({self.listing(args)})")
            case n.Lambda(parameters, value) | n.Call("closure", (n.Lambda(parameters, value),)):
                listed = ", ".join(
                    f"{self.type_name(p.type)} {p.name}"
                    if isinstance(p.type, t.Scalar)
                    else f"{'auto&&' if p.type in self.lent_to_lambdas else 'const auto&'} {p.name}"
                    for p in parameters
                )
                own = {*parameters, *(each for node in walk(value) for each in bound_by(node))}
                captures = "&" * any(v not in own and not v.is_global for v in variables(value))
                if isinstance(expr, n.Call) and captures:
                    captures = "=, this" if self.current.this in variables(value) else "="
                stated = f" -> {self.type_name(value.type)}" * (
                    is_inexact(value)
                    or isinstance(value.type, t.TupleOf | t.Container | t.OptionalOf)
                    or isinstance(value, n.Block)
                )
                return Code(f"[{captures}]({listed}){stated} {self.lambda_body(value)}")
        return super().special(expr)

    def loose(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("convert", (value,), t.OptionalOf()):
                return self.loose(value)
            case n.Call("convert", (value,), t.UnionOf()):
                return value
            case n.Call("convert", (value,), t.Int()) if value.type == t.BOOL:
                return value
            case n.Call("wrap", (value,), t.Int(int(bits), False)) if (
                bits >= 32 and isinstance(value.type, t.Int) and value.type.bits == bits
            ):
                return value
            case n.Literal(int(value), t.Int(signed=False), base) if t.I32.holds(value):
                return n.Literal(value, t.I32, base)
        return super().loose(expr)

    def relaxed(self, call: n.Call, kinds: Sequence[str]) -> list[n.Expr]:
        args = super().relaxed(call, kinds)
        for at, (arg, kind) in enumerate(zip(call.args, kinds, strict=True)):
            match arg:
                case n.Call("convert", (index,), t.Int(32)) if kind == "i32" and index.type == t.I64:
                    args[at] = index
                case n.Call("convert", (single,)) if kind == "f64" and single.type == t.F32:
                    args[at] = arg  # The function has an overload for single precision.
                case _ if call.op == "any.view" and isinstance(arg.type, t.Scalar) and is_inexact(arg):
                    args[at] = n.Call("convert", (arg,), arg.type)
                case n.Literal(None) if call.op in ("list.contains", "list.count"):
                    args[at] = n.Call("convert", (arg,), arg.type)  # `std::ranges` cannot compare a bare one.
                case _ if (
                    (kind in ("T", "K", "V") or call.op == "store")
                    and isinstance(arg.type, t.Scalar)
                    and call.op not in ("checked", "nonzero")
                ):
                    args[at] = self.loose(arg)
        return args

    def kinds(self, call: n.Call) -> list[str]:
        """A member function knows what its braces stand for."""
        is_tuple = [isinstance(arg, n.Call) and arg.op == "tuple.of" for arg in call.args]
        return [
            "member" if braced and call.op in _TAKE_BRACES else kind
            for kind, braced in zip(super().kinds(call), is_tuple, strict=True)
        ]

    def relaxed_pair(self, call: n.Call, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        if call.op == "choose" and isinstance(call.type, t.ObjectOf):
            one, other = (
                e if e.type == call.type else n.Call("convert", (e,), call.type) for e in (left, right)
            )
            return one, other
        if call.op in ("min", "max") and not any(
            self.table.classes["inexact"](each) for each in (left, right)
        ):
            return left, right
        if call.op in ("min", "max", "int.gcd"):
            return self.loose(left), self.loose(right)
        if isinstance(left.type, t.Int) and not left.type.signed and call.type == t.BOOL:
            return left, self.loose(right) if isinstance(right, n.Literal) else right
        if (
            call.op == "choose"
            and isinstance(left.type, t.OptionalOf)
            and all(isinstance(each, n.Literal) for each in (left, right))
        ):
            return n.Call("convert", (left,), left.type), right
        if call.type == t.BOOL and _is_pointer_to_text(left) and _is_pointer_to_text(right):
            return n.Call("convert", (left,), t.STR), right
        return super().relaxed_pair(call, left, right)

    def operand(self, expr: n.Expr, kind: str, slot: Slot) -> Code:
        """A literal is no `std::string`, and has neither its members nor its end."""
        if kind == "member" and isinstance(expr, n.Call):
            return Code(self._braces(expr))
        inner = (
            expr.args[0] if kind == "iter" and isinstance(expr, n.Call) and expr.op == "list.from" else expr
        )
        if _is_pointer_to_text(inner) and (slot.least == POSTFIX or kind in ("seq", "iter")):
            return Code(f"std::string({self.text(inner)})")
        return super().operand(expr, kind, slot)

    def items(self, iterable: n.Expr, is_looped: bool = False) -> Code:
        match iterable:
            case n.Call("list.from", (text,)) if _is_pointer_to_text(text):
                return Code(f"std::string({self.text(text)})")
            case n.Call("list.of", args, t.ListOf(t.Int() | t.Char())) if (
                is_looped and args and all(isinstance(a, n.Literal) for a in args)
            ):
                return Code(self._braces(iterable))
        return super().items(iterable, is_looped)

    def concatenation(self, parts: Sequence[n.Expr]) -> Code:
        values = [_letter(part) for part in parts]
        if all(value.type == t.CHAR or _is_pointer_to_text(value) for value in values[:2]):
            values[0] = n.Call("convert", (values[0],), t.STR)
        whole = self.code(values[0])
        for value in values[1:]:
            whole = self.operators.binary(whole, "+", self.code(value))
        return whole

    def appended(self, parts: Sequence[n.Expr]) -> str:
        return self.text(_letter(parts[0])) if len(parts) == 1 else super().appended(parts)

    def printing(self, parts: Sequence[n.Expr], is_error: bool) -> str:
        slot = self.operators.slot("<<", is_left=False)
        return " << ".join(
            [
                f"std::{'cerr' if is_error else 'cout'}",
                *(slot.fill(self.code(_streamed(each))) for each in parts),
            ]
        )


def _letter(part: n.Expr) -> n.Expr:
    return part.args[0] if isinstance(part, n.Call) and part.op == "convert" else part


def _streamed(part: n.Expr) -> n.Expr:
    """What a stream turns into this very text."""
    match part:
        case n.Call("int.text", (value,)) if isinstance(value.type, t.Int) and value.type.bits != 8:
            return value
        case n.Call("float.general", (value, digits)) if digits == _STREAM_DIGITS:
            return value
        case n.Literal("\n"):
            return n.Literal("\n", t.CHAR)
    return _letter(part)
