"""Output streams, their manipulators, and `printf`."""

import re

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import constant_value, integer, text
from transglot.ir.nodes import NOTHING, Call, Expr, Literal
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
    "showpoint": ("point", "kept"),
}  # fmt: skip
_CONSOLE = ("cin", "cout", "cerr", "clog")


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
        if (stream := self.stream_at(node)) is None:
            return None
        key = self._key(stream)
        written = [each for piece in reversed(pieces) if (each := self._piece(key, piece))]
        if stream.type == STREAM:
            return self.assign(stream, self.call("concat", stream, *written))
        if not any(each != text("") for each in written):
            return NOTHING
        if stream == self.call("stdout"):
            return self.call("print.each", *written)
        return self.call("write", stream, self.call("concat", *written))

    def stream_at(self, node: Node) -> Expr | None:
        name = text_of(node).rpartition("::")[2].strip()
        if node.type not in ("identifier", "qualified_identifier") or not (
            name in _CONSOLE or self.is_variable(name)
        ):
            return None
        stream = self.expression(node)
        return stream if stream.type in (STREAM, t.READER, t.WRITER) else None

    def _key(self, stream: Expr) -> object:
        """In a program without files, an `ostream&` is taken for `cout`."""
        if isinstance(stream, Call):
            return stream.op
        return "stdout" if stream.type == t.WRITER and "ofstream" not in self.code else stream

    def start_settings(self, function: Node) -> None:
        """What only other functions set on `cout`, and in one way, is taken to hold throughout this one."""
        self.settings.clear()
        if "precision" in self.code and not re.search(r"precision|fixed", text_of(function)):
            chains = " ".join(re.findall(r"\bcout\b[^;]*", self.code))
            if len(digits := set(re.findall(r"precision\s*\(\s*(\d+)", chains))) == 1:
                self.settings["stdout", "setprecision"] = digits.pop()
                self.settings["stdout", "notation"] = "f" if "fixed" in chains else "g"

    def macro_precision(self, stream: Expr, digits: Expr) -> Expr:
        if (value := constant_value(digits)) is None:
            raise Refusal("a precision that is computed")
        self.settings[self._key(stream), "setprecision"] = str(value)
        return NOTHING

    def macro_notation(self, stream: Expr, kind: Literal) -> Expr:
        name, value = _FLAGS[str(kind.value)]
        self.settings[self._key(stream), name] = value
        return NOTHING

    def _piece(self, stream: object, node: Node) -> Expr | None:
        name = re.sub(r"^std::|\(.*", "", self.source_of(node), flags=re.S)
        if self.is_variable(name) or self.functions(name):
            name = ""
        if name in ("endl", "flush"):
            return text("\n" * (name == "endl"))
        name = "fixed" if re.fullmatch(r"(std::)?setiosflags\(.*::fixed\)", self.source_of(node)) else name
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
            if setting("point", "") and setting("notation", "g") == "g":
                raise Refusal("`showpoint` without `fixed`")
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
