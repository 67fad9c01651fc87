"""Output streams, their manipulators, and `printf`."""

import re
from contextlib import suppress

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.constants import constant_value, integer, text
from transglot.ir.functional import as_comprehension
from transglot.ir.nodes import (
    NOTHING,
    Assign,
    Block,
    Body,
    Call,
    Comprehension,
    Expr,
    ForEach,
    Function,
    Invoke,
    Literal,
    Variable,
)
from transglot.ir.places import after, pinned, temporary, variable_of
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.cpp.reader.pointers import Pointers
from transglot.languages.cpp.reader.types import STREAM
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.formats import Style, percent_format, styled
from transglot.languages.reading.objects import text_method
from transglot.syntax.trees import text_of, without_parentheses

_FLAGS = {
    "fixed": ("notation", "f"), "scientific": ("notation", "e"), "defaultfloat": ("notation", "g"),
    "boolalpha": ("truths", "words"), "noboolalpha": ("truths", "digits"), "left": ("side", "left"),
    "right": ("side", "right"), "hex": ("base", "x"), "oct": ("base", "o"), "dec": ("base", "d"),
    "showpoint": ("point", "kept"), "uppercase": ("case", "upper"), "nouppercase": ("case", ""),
    "showpos": ("sign", "shown"), "noshowpos": ("sign", ""),
}  # fmt: skip
_CONSOLE = ("cin", "cout", "cerr", "clog")


class Streams(Pointers):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.settings: dict[tuple[object, str], str] = {}
        """What manipulators have set on each stream, so far in the text of the function."""
        self._amounts: dict[tuple[object, str], Expr | int] = {}
        """The same for widths and precisions."""
        self._is_in_printer = False
        self.printers: set[Function] = set()
        """The free `operator<<`s of what is no class. Each gives the text that it would write."""

    def streamed(self, node: Node) -> Expr | None:
        """None unless it is a chain of `<<` that starts with a stream."""
        first, pieces = self.chain(node, "<<")
        if (stream := self.stream_at(first)) is None:
            return None
        before, key = Body(), self._key(stream)
        stream = pinned(stream, before, "out")
        written = [each for piece in pieces if (each := self._piece(key, piece, before))]
        return after(before, self.macro_written(stream, *written))

    def chain(self, node: Node, symbol: str) -> tuple[Node, list[Node]]:
        """The first operand, and the others."""
        rest: list[Node] = []
        while node.type == "binary_expression" and self.symbol(node) == symbol:
            rest.insert(0, child(node, "right"))
            node = without_parentheses(child(node, "left"))
        return node, rest

    def macro_written(self, stream: Expr, *written: Expr) -> Expr:
        if not any(each != text("") for each in written):
            return NOTHING
        if stream.type == STREAM:
            return self.assign(stream, self.call("concat", stream, *written))
        if stream == self.call("stdout"):
            return self.call("print.each", *written)
        return self.call("write", stream, self.call("concat", *written))

    def macro_all_written(self, stream: Expr, items: Expr, mark: Expr) -> Expr:
        each = temporary("item", t.inner_types(items.type)[0])
        step = self.macro_written(stream, self._formatted(self._key(stream), each), mark)
        return Block([ForEach(each, items, as_statements(step))], NOTHING)

    def stream_at(self, node: Node) -> Expr | None:
        name = text_of(node).rpartition("::")[2].strip()
        is_named = node.type.endswith("identifier") and (name in _CONSOLE or self.is_variable(name))
        is_reached = node.type in ("call_expression", "field_expression", "pointer_expression")
        if re.match(r"(std::)?i?stringstream\(", self.source_of(node)) and node.type == "call_expression":
            return self.call("reader.of", self.expression(node))
        if is_named or (is_reached and self.found_in_code(r"(stream)\s*[&*\w]")):
            stream = self.expression(node)
            return stream if stream.type in (STREAM, t.READER, t.WRITER) else None
        return None

    def _key(self, stream: Expr) -> object:
        """In a program without files, an `ostream&` is taken for `cout`."""
        if isinstance(stream, Call):
            return stream.op
        stream = variable_of(stream) or self.this or Variable("", stream.type)
        is_given = stream.type == t.WRITER or self._is_in_printer
        return "stdout" if is_given and "ofstream" not in self.code else stream

    def start_settings(self, function: Node) -> None:
        """What only other functions set on `cout`, and in one way, is taken to hold throughout this one."""
        self.settings, self._amounts = {}, {}
        head, _, body = text_of(function).partition("{")
        self._is_in_printer = bool(re.search(r"operator\s*<<", head)) and "stringstream" not in body
        if "precision" in self.code and not re.search(r"precision|fixed", body):
            self._take_precision("stdout", r"\b(cout\b[^;]*?(?:precision|fixed)[^;]*)")

    def _take_precision(self, stream: object, pattern: str) -> None:
        """The precision that the code of that pattern sets, if it is only one."""
        chains = " ".join(self.found_in_code(pattern))
        if len(digits := set(re.findall(r"precision\s*\(\s*(\d+)", chains))) == 1:
            self._amounts[stream, "setprecision"] = int(digits.pop())
            self.settings |= {(stream, "notation"): "f"} if "fixed" in chains else {}

    def macro_setting(self, stream: Expr, name: Literal, value: Expr) -> Expr:
        before: Body = []
        self._set(self._key(stream), str(name.value), value, before)
        return Block(before, NOTHING)

    def _set(self, stream: object, name: str, value: Expr, before: Body) -> None:
        if name == "setfill":
            if not isinstance(value, Literal):
                raise Refusal("`setfill` of a computed value")
            self.settings[stream, name] = str(value.value)
        elif (known := constant_value(value)) is not None:
            self._amounts[stream, name] = known
        elif name == "setw":
            self._amounts[stream, name] = self.coerce(value, t.I32)
        else:  # It holds for later statements too, which may lie outside this block.
            self._amounts[stream, name] = digits = temporary("precision", t.I32)
            before.append(Assign(digits, self.coerce(value, t.I32)))

    def macro_notation(self, stream: Expr, kind: Literal) -> Expr:
        name, value = _FLAGS[str(kind.value)]
        self.settings[self._key(stream), name] = value
        return NOTHING

    def _piece(self, stream: object, node: Node, before: Body) -> Expr | None:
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
            self._set(stream, name, self.expression(parts(child(node, "arguments"))[0]), before)
            return None
        return self._formatted(stream, self.expression(node))

    def _formatted(self, stream: object, value: Expr) -> Expr:
        def setting(name: str, default: str) -> str:
            return self.settings.get((stream, name), default)

        style = Style(
            "s",
            self._amounts.pop((stream, "setw"), 0),
            None,
            setting("setfill", " "),
            setting("side", "") == "left",
        )
        number = None
        if isinstance(value.type, t.Float):
            if setting("point", "") and setting("notation", "g") == "g":
                raise Refusal("`showpoint` without `fixed`")
            digits = self._amounts.get((stream, "setprecision"), 6)
            number = Style(setting("notation", "g"), precision=digits)
        elif isinstance(value.type, t.Int) and value.type.bits != 8:
            number = Style(setting("base", "d"))
        elif value.type == t.BOOL and setting("truths", "") == "words":
            value = self.call("choose", value, text("true"), text("false"))
        elif isinstance(value.type, t.ObjectOf) and "precision" in self.code:
            # What its `operator<<` sets on the stream outlasts it.
            head = rf"operator\s*<<\s*\([^&)]*&\s*(?=\w+\s*,[^)]*\b{value.type.of.name}\b)"
            self._take_precision(
                stream, head + r"((?:(?!stringstream|flags|copyfmt|return)[\s\S])*return[^;]*)"
            )
        if number:
            is_signed = number.kind not in "xo" and getattr(value.type, "signed", True)
            value = styled(self, value, number._replace(has_plus=is_signed and bool(setting("sign", ""))))
            value = self.call("str.upper", value) if setting("case", "") and number.kind != "d" else value
        return styled(self, value, style)

    def macro_text(self, value: Expr) -> Expr:
        if not isinstance(value.type, t.Scalar | t.Str) and (own := self._printed(value)):
            return own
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
            case t.ListOf(t.Bool(), int()):
                return self.macro_bits_text(value)
            case t.TypeParameter():
                return self.call("any.text", value)
        return self.coerce(value, t.STR)

    def _printed(self, value: Expr) -> Expr | None:
        found = [each for each in self.functions("operator<<") if each in self.printers]
        with suppress(Mismatch):
            made = self.invoke_among(found, [value]) if found else None
            taken = made.function.parameters[0].type if isinstance(made, Invoke) else value.type
            return made if type(taken) is type(value.type) else None
        return None

    def macro_bits_text(self, bits: Expr) -> Expr:
        each = as_comprehension(self.call("list.reversed", bits), "bit")
        digit = self.call("choose", each.element, text("1"), text("0"))
        return self.call("str.join", text(""), Comprehension(digit, each.clauses))

    def macro_format(self, template: Expr, *values: Expr) -> Expr:
        def write(value: Expr, style: Style) -> Expr:
            if (style.kind in "fegEG") != isinstance(value.type, t.Float):
                raise Refusal(f"`%{style.kind}` of {value.type}")
            if style.kind in "diu" and isinstance(value.type, t.Int):
                value = self.coerce(value, t.Int(max(value.type.bits or 0, 32), style.kind != "u"))
            return styled(self, value, style)

        return percent_format(self, template, values, write)
