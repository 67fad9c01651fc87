"""Format strings, as operations that say exactly how each value is written."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from transglot.ir import types as t
from transglot.ir.constants import integer, text, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.nodes import Body, Comprehension, Expr, Literal, Variable
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Refusal
from transglot.languages.reading.base import Reader

_PERCENT = re.compile(r"%([-+0,]*)(\d*)(?:\.(\d+))?(?:hh?|ll?|z|L)?(.?)", re.S)
_BASES = {"x": 16, "X": 16, "o": 8, "b": 2}
_REALS = {"e": "float.exponent", "g": "float.general"}


class Style(NamedTuple):
    kind: str = "s"
    width: int = 0
    precision: int | None = None
    fill: str = " "
    is_left: bool = False
    has_plus: bool = False
    is_grouped: bool = False


def styled(reader: Reader[Any], value: Expr, style: Style, fixed: str = "float.fixed") -> Expr:
    """`fixed` is the operation that rounds as the language's `%f` does."""
    before: Body = []
    value = pinned(reader.present(value), before) if style.has_plus else reader.present(value)
    written = _unpadded(reader, value, style, fixed)
    if style.has_plus:
        sign = reader.call("choose", reader.call("ge", value, zero_of(value.type)), text("+"), text(""))
        written = reader.call("concat", sign, written)
    if style.width and style.fill == "0" and not style.is_left and style.kind != "s":
        written = reader.call("str.pad_zeros", written, integer(style.width))
    elif style.width:
        op = "str.pad_right" if style.is_left else "str.pad_left"
        written = reader.call(op, written, integer(style.width), Literal(style.fill, t.CHAR))
    return after(before, written)


def _unpadded(reader: Reader[Any], value: Expr, style: Style, fixed: str) -> Expr:
    kind, digits = style.kind, integer(6 if style.precision is None else style.precision)
    if kind in "diu" and style.precision is None:
        number = value if isinstance(value.type, t.Int) else reader.coerce(value, reader.smallest_integer)
        return reader.call("int.grouped" if style.is_grouped else "int.text", number)
    if not style.is_grouped:
        if kind in _BASES and isinstance(value.type, t.Int):
            bits = reader.coerce(value, t.Int(value.type.bits, signed=False)) if value.type.bits else value
            written = reader.call("int.text_in", bits, integer(_BASES[kind]))
            return reader.call("str.upper", written) if kind == "X" else written
        if kind == "f" or kind in _REALS:
            return reader.call(_REALS.get(kind, fixed), value, digits)
        if kind == "c":
            return reader.coerce(reader.coerce(value, t.CHAR), t.STR)
        if kind == "s":
            whole = reader.macro_text(value)
            return whole if style.precision is None else reader.call("str.part", whole, integer(0), digits)
    raise Refusal(f"the format `{kind}` of {value.type}")


def percent_format(
    reader: Reader[Any],
    template: Expr,
    values: Sequence[Expr],
    write: Callable[[Expr, Style], Expr] | None = None,
) -> Expr:
    stores = (
        re.findall(rf"\b{re.escape(template.name)}\s*\+?=(?!=)", reader.code)
        if isinstance(template, Variable)
        else []
    )
    if (source := reader.text_of(template)) is None or len(stores) > 1:
        raise Refusal("a format that is computed")
    waiting = list(values)

    def parts() -> Iterator[Expr]:
        end = 0
        for found in _PERCENT.finditer(source):
            yield text(source[end : found.start()])
            flags, width, precision, kind = found.groups()
            end = found.end()
            if kind in ("%", "n"):
                yield text("%" if kind == "%" else "\n")
                continue
            if not waiting or not kind.isalpha():
                raise Refusal(f"the format `{found[0]}`")
            fill = "0" if "0" in flags and "-" not in flags else " "
            style = Style(
                kind,
                int(width or 0),
                int(precision) if precision else None,
                fill,
                "-" in flags,
                "+" in flags,
                "," in flags,
            )
            yield write(waiting.pop(0), style) if write else styled(reader, waiting.pop(0), style)
        yield text(source[end:])

    return reader.call("concat", *parts())


def bracketed(
    reader: Reader[Any], items: Expr, show: Callable[[Expr], Expr], opening: str = "[", closing: str = "]"
) -> Expr:
    """Items with commas between."""
    if opening == "[" and isinstance(item := t.inner_types(items.type)[0], t.Int) and item != t.U64:
        return reader.call("list.text", items)
    source = as_comprehension(items)
    joined = reader.call("str.join", text(", "), Comprehension(show(source.element), source.clauses))
    return reader.call("concat", text(opening), joined, text(closing))
