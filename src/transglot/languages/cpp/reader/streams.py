"""Output streams, their manipulators, and `printf`."""

import re

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import constant_value, integer, text
from transglot.ir.nodes import Expr, Variable
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.reader.pointers import Pointers
from transglot.languages.cpp.reader.types import STREAM
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.formats import Style, percent_format, styled
from transglot.languages.reading.objects import text_method
from transglot.syntax.trees import text_of

_FLAGS = {
    "fixed": ("notation", "f"), "scientific": ("notation", "e"), "defaultfloat": ("notation", "g"),
    "boolalpha": ("truths", "words"), "noboolalpha": ("truths", "digits"), "left": ("side", "left"),
    "right": ("side", "right"), "hex": ("base", "x"), "oct": ("base", "o"), "dec": ("base", "d"),
}  # fmt: skip
_CONSOLE = ("cout", "cerr", "clog")


class Streams(Pointers):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.settings: dict[tuple[object, str], str] = {}
        """What manipulators have set on each stream, so far in the text of the function."""

    def streamed(self, node: Node) -> Expr | None:
        """None unless it is a chain of `<<` that starts with a stream."""
        pieces = []
        while node.type == "binary_expression" and self.symbol(node) == "<<":
            pieces.append(child(node, "right"))
            node = child(node, "left")
        name = text_of(node).rpartition("::")[2].strip()
        stream: str | Expr = (
            self.expression(node) if node.type == "identifier" and self.is_variable(name) else name
        )
        if stream not in _CONSOLE and not (isinstance(stream, Variable) and stream.type == STREAM):
            return None
        written = [each for piece in reversed(pieces) if (each := self._piece(stream, piece))]
        if not isinstance(stream, str):
            return self.assign(stream, self.call("concat", stream, *written))
        return (
            self.call("print.each", *written)
            if stream == "cout"
            else self.call("print.error", self.call("concat", *written))
        )

    def _piece(self, stream: object, node: Node) -> Expr | None:
        name = re.sub(r"^std::|\(.*", "", self.source_of(node), flags=re.S)
        if self.is_variable(name) or self.functions(name):
            name = ""
        if name in ("endl", "flush"):
            return text("\n" * (name == "endl"))
        if name in _FLAGS:
            self.settings[stream, _FLAGS[name][0]] = _FLAGS[name][1]
            return None
        if name in ("setprecision", "setw", "setfill"):
            given = self.expression(parts(child(node, "arguments"))[0])
            value = getattr(given, "value", None) if name == "setfill" else constant_value(given)
            if value is None:
                raise Refusal(f"`{name}` of a computed value")
            self.settings[stream, name] = str(value)
            return None
        return self._formatted(stream, self.expression(node))

    def _formatted(self, stream: object, value: Expr) -> Expr:
        def setting(name: str, default: str) -> str:
            return self.settings.get((stream, name), default)

        style = Style(
            "s",
            int(self.settings.pop((stream, "setw"), 0)),
            None,
            setting("setfill", " "),
            setting("side", "") == "left",
        )
        if isinstance(value.type, t.Float):
            value = styled(
                self, value, Style(setting("notation", "g"), precision=int(setting("setprecision", "6")))
            )
        elif isinstance(value.type, t.Int) and value.type.bits != 8:
            value = styled(self, value, Style(setting("base", "d")))
        elif value.type == t.BOOL and setting("truths", "") == "words":
            value = self.call("choose", value, text("true"), text("false"))
        return styled(self, value, style)

    def macro_text(self, value: Expr) -> Expr:
        match value.type:
            case t.Int(8):
                value = self.coerce(value, t.CHAR)
            case t.Int() | t.Bool():
                return self.call("int.text", self.coerce(value, t.I32) if value.type == t.BOOL else value)
            case t.Float():
                return self.call("float.general", value, integer(6))
            case t.ObjectOf(home, _, True):
                return self.invoke_among([text_method(self.module, home, lambda _: None)], [], value)
            case t.EnumOf():
                return self.call("int.text", self.coerce(value, t.I32))
            case t.TypeParameter():
                return self.call("any.text", value)
        return self.coerce(value, t.STR)

    def macro_format(self, template: Expr, *values: Expr) -> Expr:
        def write(value: Expr, style: Style) -> Expr:
            if (style.kind in "feg") != isinstance(value.type, t.Float):
                raise Refusal(f"`%{style.kind}` of {value.type}")
            if style.kind in "diu" and isinstance(value.type, t.Int):
                value = self.coerce(value, t.Int(max(value.type.bits or 0, 32), style.kind != "u"))
            return styled(self, value, style)

        return percent_format(self, template, values, write)
