"""Format strings, as operations that say exactly how each value is written."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from transglot.ir import types as t
from transglot.ir.constants import FALSE, integer, text, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.nodes import Body, Call, Comprehension, Expr, Literal, Variable
from transglot.ir.places import after, is_pure, pinned
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables
from transglot.languages.reading.base import Reader

_COMPUTED = "\0"
"""In a format, it stands for a number that is joined into the text."""
_PERCENT = re.compile(r"%(?:(\d+)\$)?([-+0, #]*)(\d*[*\0]?)(?:\.(\d+|[*\0]))?(?:hh?|ll?|z|L)?(.?)", re.S)
_BASES = {"x": 16, "X": 16, "o": 8, "b": 2}
_PREFIXES = {"x": "0x", "X": "0X"}
_REALS = {"e": "float.exponent", "g": "float.general"}


class Style(NamedTuple):
    kind: str = "s"
    width: int | Expr = 0
    precision: int | Expr | None = None
    fill: str = " "
    is_left: bool = False
    has_plus: bool = False
    is_grouped: bool = False
    plus: str = "+"
    """What `has_plus` puts before a number that has no minus."""


def styled(reader: Reader[Any], value: Expr, style: Style, fixed: str = "float.fixed") -> Expr:
    """`fixed` is the operation that rounds as the language's `%f` does."""
    before: Body = []
    value = value if style.kind in "sS" else reader.present(value)  # A null has a text.
    value = pinned(value, before) if style.has_plus else value
    written = _unpadded(reader, value, style, fixed)
    if style.has_plus:
        sign = reader.call(
            "choose", reader.call("ge", value, zero_of(value.type)), text(style.plus), text("")
        )
        written = reader.call("concat", sign, written)
    if style.width and style.fill == "0" and not style.is_left and style.kind != "s":
        written = reader.call("str.pad_zeros", written, _number(reader, style.width))
    elif style.width:
        op = "str.pad_right" if style.is_left else "str.pad_left"
        written = reader.call(op, written, _number(reader, style.width), Literal(style.fill, t.CHAR))
    return after(before, written)


def _number(reader: Reader[Any], given: int | Expr) -> Expr:
    return integer(given) if isinstance(given, int) else reader.coerce(given, t.I32)


def _unpadded(reader: Reader[Any], value: Expr, style: Style, fixed: str) -> Expr:
    kind, digits = style.kind, _number(reader, 6 if style.precision is None else style.precision)
    if kind in "diu" and style.precision is None:
        number = value if isinstance(value.type, t.Int) else reader.coerce(value, reader.smallest_integer)
        return reader.call("int.grouped" if style.is_grouped else "int.text", number)
    if kind in "EGS":
        return reader.call("str.upper", _unpadded(reader, value, style._replace(kind=kind.lower()), fixed))
    if kind == "f" and style.is_grouped and isinstance(digits, Literal):
        thousands = text(r"(\d)(?=(?:\d{3})+" + (r"\.)" if digits.value else "$)"))
        return reader.call("regex.replace", reader.call(fixed, value, digits), thousands, text("$1,"))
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
    bare_zero: bool = True,
) -> Expr:
    """`bare_zero` says that `%#x` writes no prefix before a zero, as in C."""
    source, joined = _format_text(reader, template)
    before: Body = []
    if re.search(r"%\d+\$", source):
        values = [pinned(each, before) for each in values]
    waiting = list(values)

    def amount(written: str) -> int | Expr:
        if written.isdigit():
            return int(written)
        if written not in ("*", _COMPUTED) or not (given := waiting if written == "*" else joined):
            raise Refusal("a format that is computed")
        return given.pop(0)

    def parts() -> Iterator[Expr]:
        end = 0
        for found in _PERCENT.finditer(source):
            yield text(source[end : found.start()])
            position, flags, width, precision, kind = found.groups()
            end = found.end()
            if kind in ("%", "n"):
                yield text("%" if kind == "%" else "\n")
                continue
            fill = "0" if "0" in flags and "-" not in flags else " "
            sizes = amount(width or "0"), amount(precision) if precision else None
            style = Style(kind, *sizes, fill, "-" in flags, "+" in flags or " " in flags, "," in flags)
            style = style._replace(plus="+" if "+" in flags else " ")
            given = list(values[int(position) - 1 : int(position)]) if position else waiting
            if not given or not kind.isalpha() or ("#" in flags and (width or kind not in _PREFIXES)):
                raise Refusal(f"the format `{found[0]}`")
            if "#" in flags:
                given[0] = value = pinned(given[0], before)
                is_bare = reader.call("eq", value, zero_of(value.type)) if bare_zero else FALSE
                yield reader.call("choose", is_bare, text(""), text(_PREFIXES[kind]))
            yield write(given.pop(0), style) if write else styled(reader, given.pop(0), style)
        if joined:
            raise Refusal("a format that is computed")
        yield text(source[end:])

    made = reader.call("concat", *parts())
    return after(before, made)


def _format_text(reader: Reader[Any], template: Expr) -> tuple[str, list[Expr]]:
    """With the numbers that are joined into it."""
    if isinstance(template, Variable):
        is_steady = len(re.findall(rf"\b{re.escape(template.name)}\s*\+?=(?!=)", reader.code)) < 2
        given = reader.texts.get(template, template)
        # The numbers that it was made of may have changed since.
        if not is_steady or not all(
            _is_never_assigned(reader, each) for each in variables(given) if each is not template
        ):
            raise Refusal("a format that is computed")
        template = given
    source, joined = "", list[Expr]()
    for part in template.args if isinstance(template, Call) and template.op == "concat" else [template]:
        if isinstance(part, Call) and part.op == "int.text" and is_pure(part):
            source, joined = source + _COMPUTED, [*joined, *part.args]
        elif (written := reader.text_of(part)) is not None:
            source += written
        else:
            raise Refusal("a format that is computed")
    return source, joined


def _is_never_assigned(reader: Reader[Any], variable: Variable) -> bool:
    """From the file's first format on, as far as the text tells."""
    name = re.escape(variable.name)
    later = reader.code[reader.code.find('"%') :]
    return not re.search(rf"\b{name}\b(\[[^]]*\])*\s*([-+*/%]?=(?!=)|\+\+|--)|(\+\+|--)\s*{name}\b", later)


def bracketed(
    reader: Reader[Any], items: Expr, show: Callable[[Expr], Expr], opening: str = "[", closing: str = "]"
) -> Expr:
    """Items with commas between."""
    if opening == "[" and isinstance(item := t.inner_types(items.type)[0], t.Int) and item != t.U64:
        return reader.call("list.text", items)
    source = as_comprehension(items)
    shown = show(source.element)
    texts = items if shown is source.element else Comprehension(shown, source.clauses)
    joined = reader.call("str.join", text(", "), texts)
    return reader.call("concat", text(opening), joined, text(closing))
