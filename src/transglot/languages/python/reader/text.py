"""Values as text: `print`, `str`, `repr` and the three kinds of format."""

import ast
import re
import string
from collections.abc import Sequence
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, converted, field
from transglot.ir.constants import integer, text
from transglot.ir.functional import as_comprehension
from transglot.ir.places import after, is_pure, kept, pinned
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind
from transglot.languages.python.reader.macros import PythonMacros
from transglot.languages.python.reader.mixtures import Mixtures
from transglot.languages.python.reader.webs import Webs
from transglot.languages.reading.formats import Style, bracketed, percent_format, styled

_SPECIFICATION = re.compile(r"(?:(.)?([<>]))?(\+?)(0?)(\d*)(,?)(?:\.(\d+))?([a-zA-Z%]?)")


class PythonText(PythonMacros):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.mixtures = Mixtures(module, webs)

    def spread(self, whole: n.Expr, count: int, before: n.Body) -> list[n.Expr]:
        """The first items of a sequence."""
        if isinstance(whole.type, t.TupleOf):
            whole = pinned(whole, before)
            return [field(whole, at) for at in range(len(self.unpacked(whole.type, count)))]
        whole = pinned(self.listed(whole), before, "parts")
        return [self.call("list.at", whole, integer(at)) for at in range(count)]

    def _print(self, arguments: Sequence[ast.expr], named: dict[str | None, ast.expr]) -> n.Expr:
        stream = self.value(named.pop("file")) if "file" in named else self.call("stdout")
        if not named.keys() <= {"sep", "end", "flush"}:
            raise Refusal("these options of `print`")
        between, end = (
            self.value(named[name]) if name in named else text(usual)
            for name, usual in (("sep", " "), ("end", "\n"))
        )
        parts: list[n.Expr] = []
        for argument in arguments:
            if isinstance(argument, ast.Starred):
                items = as_comprehension(self.listed(self.value(argument.value)))
                shown = self.call(
                    "str.join", between, n.Comprehension(self.macro_text(items.element), items.clauses)
                )
            else:
                shown = self._printed(argument)
            parts += [between, shown] if parts else [shown]
        return self.call("write", stream, self.call("concat", *parts, end))

    def _printed(self, node: ast.expr) -> n.Expr:
        """The two sides of a choice need not have one type."""
        if isinstance(node, ast.IfExp):
            one, other = self.expression(node.body), self.expression(node.orelse)
            if one.type != other.type:
                sides = map(self._printed, (node.body, node.orelse))
                return self.call("choose", self.condition(node.test), *sides)
        return self.macro_text(self.expression(node))

    def _whole_or_sentinel(self, value: n.Expr) -> n.Expr:
        before: n.Body = []
        value = pinned(value, before)
        tests = (
            self.call("eq", self.call("abs", value), n.Literal(e, t.F64))
            for e in sorted(self.mixtures.sentinels)
        )
        is_float = reduce(lambda left, right: self.call("or", left, right), tests)
        whole = self.call("int.text", converted(value, t.BIG))
        return after(before, self.call("choose", is_float, self.call("float.shortest", value), whole))

    def macro_text(self, value: n.Expr) -> n.Expr:
        return (
            self.coerce(value, t.STR)
            if isinstance(value.type, t.Str | t.Char)
            else self.shown(value, is_quoted=False)
        )

    def macro_repr(self, value: n.Expr) -> n.Expr:
        return self.shown(value, is_quoted=True)

    def shown(self, value: n.Expr, is_quoted: bool) -> n.Expr:
        before: n.Body = []
        match self.operand(value).type:
            case t.Str() | t.Char():
                return self.call("str.quoted", value)
            case t.Opaque() if value.type == t.ERROR and not is_quoted:
                return self.call("error.message", value)
            case t.TypeParameter() if not is_quoted:
                return self.call("any.text", value)
            case t.Int():
                return self.call("int.text", value)
            case t.Float() if self.mixtures.sentinels and self.mixtures.is_whole(value, self.functions):
                return self._whole_or_sentinel(value)
            case t.Float():
                return self.call("float.shortest", value)
            case t.Bool():
                return self.call("choose", value, text("True"), text("False"))
            case t.Void() | t.OptionalOf(t.Unknown()):
                return after(as_statements(value), text("None"))
            case t.OptionalOf():
                value = pinned(value, before)
                shown = (self.macro_repr if is_quoted else self.macro_text)(self.present(value))
                return after(before, self.call("choose", self.call("is_null", value), text("None"), shown))
            case t.TupleOf(items) if value.type not in self.mixed_lists:
                value = (
                    value if isinstance(value, n.Call) and value.op == "tuple.of" else pinned(value, before)
                )
                fields = (
                    value.args
                    if isinstance(value, n.Call) and value.op == "tuple.of"
                    else [field(value, at) for at in range(len(items))]
                )
                listed = [part for each in fields for part in (text(", "), self.macro_repr(each))]
                return after(before, self.call("concat", text("("), *listed[1:], text(")")))
            case t.ListOf(kind=Kind.LIST):
                return bracketed(self, value, self.macro_repr)
            case t.ListOf(kind=Kind.FROZEN):
                value = pinned(value, before)
                shown = bracketed(self, value, self.macro_repr, "(", "")
                end = self.call(
                    "choose", self.call("eq", self.call("len", value), integer(1)), text(",)"), text(")")
                )
                return after(before, self.call("concat", shown, end))
            case t.MapOf(missing=None):
                return bracketed(self, self.call("map.items", value), self._entry, "{", "}")
            case t.SetOf():
                value = pinned(value, before)
                shown = bracketed(self, self.listed(value), self.macro_repr, "{", "}")
                return after(before, self.call("choose", self.call("is_empty", value), text("set()"), shown))
        raise Refusal(f"{value.type} as text")

    def _entry(self, entry: n.Expr) -> n.Expr:
        return self.call(
            "concat", self.macro_repr(field(entry, 0)), text(": "), self.macro_repr(field(entry, 1))
        )

    def read_JoinedStr(self, node: ast.JoinedStr) -> n.Expr:
        return self.call("concat", *map(self.expression, node.values))

    def read_FormattedValue(self, node: ast.FormattedValue) -> n.Expr:
        value = self.expression(node.value)
        value = self.macro_repr(value) if node.conversion == ord("r") else value
        return self.macro_formatted(
            value, self.expression(node.format_spec) if node.format_spec else text("")
        )

    def macro_formatted(self, value: n.Expr, specification: n.Expr) -> n.Expr:
        found = (
            _SPECIFICATION.fullmatch(str(specification.value))
            if isinstance(specification, n.Literal)
            else None
        )
        if not found:
            raise Refusal("this format specification")
        if not found[0]:
            return self.macro_text(value)
        fill, side, plus, zero, width, comma, precision, kind = found.groups()
        is_number = isinstance(self.present(self.operand(value)).type, t.Int | t.Float)
        if not kind and precision and is_number:
            raise Refusal("a precision without a type in a format")
        kind = kind or ("d" if isinstance(value.type, t.Int) else "s")
        is_left = side == "<" or (not side and not is_number)
        style = Style(
            kind,
            int(width or 0),
            int(precision) if precision else None,
            fill or zero or " ",
            is_left,
            bool(plus),
            bool(comma),
        )
        if kind == "%":
            percent = styled(
                self, self.call("mul", value, n.Literal(100.0, t.F64)), Style("f", precision=style.precision)
            )
            return styled(
                self, self.call("concat", percent, text("%")), style._replace(kind="s", precision=None)
            )
        return styled(self, value, style)

    def _format(
        self, template: n.Expr, arguments: Sequence[ast.expr], named: dict[str | None, ast.expr]
    ) -> n.Expr:
        if not isinstance(template, n.Literal):
            raise Refusal("a format that is computed")
        before, given = n.Body(), list[n.Expr]()
        for each in arguments:
            if isinstance(each, ast.Starred):
                given += self.spread(
                    self.value(each.value), str(template.value).count("{") - len(given), before
                )
            else:
                given.append(self.expression(each))
        if re.search(r"\{\d", str(template.value)):  # They may be used twice, or out of turn.
            given = [each if is_pure(each) else kept(each, before) for each in given]
        values = {name: self.expression(each) for name, each in named.items()}
        values |= {str(at): each for at, each in enumerate(given)}
        parts, automatic = list[n.Expr](), iter(range(len(given) + 1))
        try:
            for literal, name, specification, conversion in string.Formatter().parse(str(template.value)):
                parts.append(text(literal))
                if name is not None:
                    value = values[name or str(next(automatic))]
                    parts.append(
                        self.macro_formatted(
                            self.macro_repr(value) if conversion == "r" else value, text(specification or "")
                        )
                    )
        except (ValueError, KeyError):
            raise Refusal("this format string") from None
        return after(before, self.call("concat", *parts))

    def macro_percent(self, template: n.Expr, given: n.Expr) -> n.Expr:
        before, count = n.Body(), (self.text_of(template) or "").replace("%%", "").count("%")
        values = given.args if isinstance(given, n.Call) and given.op == "tuple.of" else [given]
        if len(values) == 1 < count:
            values = self.spread(given, count, before)
        return after(before, percent_format(self, template, values))
