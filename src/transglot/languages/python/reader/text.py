"""Values as text: `print`, `str`, `repr` and the three kinds of format."""

import ast
import math
import re
import string
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, converted, field
from transglot.ir.constants import integer, text
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import is_mutable, required
from transglot.ir.places import after, is_cheap, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind
from transglot.languages.python.reader.mixtures import Mixtures
from transglot.languages.python.reader.regexes import PythonRegexes
from transglot.languages.python.reader.trees import placed, position
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.walking import descendants
from transglot.languages.reading.formats import Style, bracketed, percent_format, styled
from transglot.passes.effects import Effects

_BASES = {"b": 2, "o": 8, "x": 16}
_KEY = re.compile(r"(?<!%)%\((\w+)\)")
_PLACES = (ast.Name, ast.Attribute, ast.Subscript)
_COMPUTED = "\0"
_SPECIFICATION = re.compile(
    r"(?:(.)?([<>^]))?([-+ ]?)(#?)(0?)(\d*|\0)([,_]?)(?:\.(\d+|\0))?([a-zA-Z%]?)", re.S
)


class PythonText(PythonRegexes):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.mixtures = Mixtures(module, webs)
        self._doubtful_prints: dict[tuple[int, ...], list[tuple[n.Expr, n.Expr]]] = {}
        """The text of an argument that can change, with that of a later one that has effects."""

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
        parts, before = list[n.Expr](), n.Body()
        early = self._before_any_text(arguments, before)
        for argument in arguments:
            if argument in early:
                shown = self.macro_text(early[argument])
            elif isinstance(argument, ast.Starred):
                items = as_comprehension(self.listed(self.value(argument.value)))
                shown = self.call(
                    "str.join", between, n.Comprehension(self.macro_text(items.element), items.clauses)
                )
            else:
                shown = self._printed(argument)
            parts += [between, shown] if parts else [shown]
        if not early:
            self._note_doubts(arguments, parts[::2])
        return after(before, self.call("write", stream, self.call("concat", *parts, end)))

    def _before_any_text(self, arguments: Sequence[ast.expr], before: n.Body) -> dict[ast.expr, n.Expr]:
        """In `print(items, items.pop())`, the list shows as the call has left it."""
        if not arguments or position(arguments[0]) not in self.wishes.late_prints:
            return {}
        values = {e: self._printed(e) if isinstance(e, ast.IfExp) else self.expression(e) for e in arguments}
        return {
            node: value
            if isinstance(value, n.Literal)
            or value.type == t.VOID
            or (is_cheap(value) and _can_change(value))
            else kept(value, before)
            for node, value in values.items()
        }

    def prints_too_early(self) -> frozenset[tuple[int, ...]]:
        """Those that show a container or object ahead of an argument that changes it."""
        if not self._doubtful_prints:
            return frozenset()
        effects = Effects(self.module)
        return frozenset(
            where
            for where, pairs in self._doubtful_prints.items()
            if any(effects.of(shown).read & effects.of(later).touched for shown, later in pairs)
        )

    def _note_doubts(self, arguments: Sequence[ast.expr], texts: Sequence[n.Expr]) -> None:
        if any(isinstance(each, ast.Starred) for each in arguments) or all(map(is_pure, texts[1:])):
            return
        pairs = [
            (shown, later)
            for (node, shown), (_, later) in combinations(zip(arguments, texts, strict=True), 2)
            if isinstance(node, _PLACES) and not is_pure(later) and _can_change(self.expression(node))
        ]
        if pairs:
            self._doubtful_prints[position(arguments[0])] = pairs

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
        return after(
            before, self.call("choose", is_float, self.call("float.shortest", self.macro_real(value)), whole)
        )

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
            case t.TypeParameter() if not is_quoted and n.Caution.DOMAIN in self.function.cautions:
                value = pinned(value, before)
                shown = self.call("any.text", value)
                return after(before, self.call("choose", self.call("is_null", value), text("None"), shown))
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
        value = self._converted(self.expression(node.value), chr(max(node.conversion, 0)))
        return self.macro_formatted(
            value, self.expression(node.format_spec) if node.format_spec else text("")
        )

    def _converted(self, value: n.Expr, letter: str | None) -> n.Expr:
        if letter == "a":
            raise Refusal("`!a` in a format")
        return self.macro_repr(value) if letter == "r" else self.macro_text(value) if letter == "s" else value

    def macro_formatted(self, value: n.Expr, specification: n.Expr) -> n.Expr:
        """A width or a precision may be computed."""
        parts = (
            specification.args
            if isinstance(specification, n.Call) and specification.op == "concat"
            else [specification]
        )
        numbers = [
            e.args[0] for e in parts if isinstance(e, n.Call) and e.op == "int.text" and is_cheap(e.args[0])
        ]
        written = "".join(_COMPUTED if (known := self.text_of(each)) is None else known for each in parts)
        if (
            not (found := _SPECIFICATION.fullmatch(written))
            or written.count(_COMPUTED) != len(numbers)
            or found[1] == _COMPUTED
        ):
            raise Refusal("this format specification")
        if not written:
            return self.macro_text(value)
        fill, side, sign, prefix, zero, width, comma, precision, kind = found.groups()
        sizes = [
            numbers.pop(0) if each == _COMPUTED else int(each) if each else None
            for each in (width, precision)
        ]
        value = self.present(self.operand(value))
        is_number = isinstance(value.type, t.Int | t.Float | t.Bool)
        if not kind and is_number and (precision or (comma and value.type == t.F64)):
            raise Refusal("a precision or a comma without a type in a format")
        kind = kind or ("d" if isinstance(value.type, t.Int | t.Bool) else "s")
        is_left = side == "<" or (not side and not is_number)
        style = Style(
            kind, sizes[0] or 0, sizes[1], fill or zero or " ", is_left, sign in ("+", " "), bool(comma), sign
        )
        if kind != "%" and side != "^" and not prefix and comma != "_":
            return styled(self, value, style)
        if zero and not side and prefix and kind in _BASES and not sign:
            return self._padded_after_prefix(value, style)
        if zero and not side:
            raise Refusal("this format specification")
        bare = self._bare(value, style._replace(width=0), bool(prefix))
        bare = self.call("str.replace", bare, text(","), text("_")) if comma == "_" else bare
        if side == "^":
            return self._centred(bare, style)
        return styled(self, bare, Style("s", style.width, None, style.fill, is_left))

    def _bare(self, value: n.Expr, style: Style, has_prefix: bool) -> n.Expr:
        if has_prefix and (style.kind not in _BASES or style.has_plus):
            raise Refusal("this format specification")
        if has_prefix:
            return self.macro_signed(value, text(f"0{style.kind}"), integer(_BASES[style.kind]))
        if style.kind == "%":
            percent = self.call("mul", value, n.Literal(100.0, t.F64))
            return self.call("concat", styled(self, percent, style._replace(kind="f")), text("%"))
        return styled(self, value, style)

    def _padded_after_prefix(self, value: n.Expr, style: Style) -> n.Expr:
        before: n.Body = []
        value, prefix = pinned(value, before), f"0{style.kind}"
        head = kept(
            self.call("choose", self.call("lt", value, integer(0)), text(f"-{prefix}"), text(prefix)),
            before,
            "prefix",
        )
        width = integer(style.width) if isinstance(style.width, int) else style.width
        digits = self.call("int.text_in", self.call("abs", value), integer(_BASES[style.kind]))
        padded = self.call("str.pad_zeros", digits, self.call("sub", width, self.call("len", head)))
        return n.Block(before, self.call("concat", head, padded))

    def _centred(self, bare: n.Expr, style: Style) -> n.Expr:
        """An odd space goes to the right."""
        before, fill = n.Body(), n.Literal(style.fill, t.CHAR)
        bare, width = (
            pinned(bare, before),
            integer(style.width) if isinstance(style.width, int) else style.width,
        )
        half = self.call("floor_div", self.call("add", self.call("len", bare), width), integer(2))
        return after(
            before, self.call("str.pad_right", self.call("str.pad_left", bare, half, fill), width, fill)
        )

    def _format(
        self, template: n.Expr, arguments: Sequence[ast.expr], named: dict[str | None, ast.expr]
    ) -> n.Expr:
        if (written := self.text_of(template)) is None:
            if None in named or any(isinstance(each, ast.Starred) for each in arguments):
                raise Refusal("`*` with a format that is computed")
            keys = [*map(str, range(len(arguments))), *filter(None, named)]
            listed = [self.expression(each) for each in (*arguments, *named.values())]
            return self._at_run_time("fill_braces", template, listed, self.call("list.of", *map(text, keys)))
        before, given = n.Body(), list[n.Expr]()
        for each in arguments:
            if isinstance(each, ast.Starred):
                given += self.spread(self.value(each.value), written.count("{") - len(given), before)
            else:
                given.append(self.expression(each))
        if re.search(r"\{\d", written):  # They may be used twice, or out of turn.
            given = [each if is_pure(each) else kept(each, before) for each in given]
        values = {name: self.expression(each) for name, each in named.items()}
        values |= {str(at): each for at, each in enumerate(given)}
        try:
            made = self._filled(written, values, iter(range(len(given) + 1)))
        except (ValueError, KeyError, SyntaxError):
            raise Refusal("this format string") from None
        return after(before, made)

    def _filled(self, written: str, values: dict[str | None, n.Expr], automatic: Iterator[int]) -> n.Expr:
        parts: list[n.Expr] = []
        for literal, name, specification, conversion in string.Formatter().parse(written):
            parts.append(text(literal))
            if name is not None:
                head = re.split(r"[.\[]", name)[0]
                value = self._part_of(values[head or str(next(automatic))], name.removeprefix(head))
                style = self._filled(specification or "", values, automatic)
                parts.append(self.macro_formatted(self._converted(value, conversion), style))
        return self.call("concat", *parts)

    def _part_of(self, whole: n.Expr, path: str) -> n.Expr:
        """As a field of a format names it: `.name` or `[key]`."""
        if not path:
            return whole
        node = self.parse_expression("whole" + re.sub(r"\[(\D[^\]]*)\]", r"['\1']", path))
        placed(node, ast.Constant(None, lineno=self.function.place.line, col_offset=0))
        root = next(each for each in descendants(node) if isinstance(each, ast.Name))
        self.webs.variables[root] = temporary("whole", whole.type)
        return self.reusing(root, whole, lambda: self.expression(node))

    def macro_percent(self, template: n.Expr, given: n.Expr) -> n.Expr:
        before, count = n.Body(), (self.text_of(template) or "").replace("%%", "").count("%")
        is_tuple = isinstance(given.type, t.TupleOf) or getattr(given.type, "kind", None) is Kind.FROZEN
        values: Sequence[n.Expr] = [given]
        if not self._is_spelled_out(template):
            is_listed = isinstance(given.type, t.TupleOf)
            values = self.spread(given, len(t.inner_types(given.type)), before) if is_listed else values
            return after(before, self._at_run_time("fill_percent", template, values))
        if keys := _KEY.findall(written := self.text_of(template) or ""):
            whole, template = pinned(given, before), text(_KEY.sub("%", written))
            values = [self.call("map.at", whole, text(key)) for key in keys]
        elif isinstance(given, n.Call) and given.op in ("tuple.of", "list.of") and is_tuple:
            values = given.args
        elif count > 1 or is_tuple:
            values = self.spread(given, count, before)
        return after(before, percent_format(self, template, values, self._styled, bare_zero=False))

    def _is_spelled_out(self, template: n.Expr) -> bool:
        """But for numbers that are joined into it, which are widths."""
        parts = template.args if isinstance(template, n.Call) and template.op == "concat" else [template]
        return all(self.text_of(each) is not None or getattr(each, "op", "") == "int.text" for each in parts)

    def _at_run_time(self, name: str, template: n.Expr, values: Sequence[n.Expr], *more: n.Expr) -> n.Expr:
        """A format that is not known beforehand gets each value as text, and as a number if it is one."""
        before: n.Body = []
        values = [pinned(self.operand(each), before) for each in values]
        if not all(isinstance(each.type, t.Str | t.Char | t.Int | t.Float) for each in values):
            raise Refusal("a format that is computed, for other than numbers and strings")
        numbers = (
            n.Literal(math.nan, t.F64) if isinstance(e.type, t.Str | t.Char) else self.macro_real(e)
            for e in values
        )
        lists = self.call("list.of", *map(self.macro_text, values)), self.call("list.of", *numbers)
        return after(before, self.helper(name, template, *lists, *more))

    @abstractmethod
    def helper(self, name: str, *values: n.Expr) -> n.Expr:
        """The call of a function of the supplement."""

    def read_BinOp(self, node: ast.BinOp) -> n.Expr:
        """A dictionary that only fills a format may hold values of any types."""
        match node:
            case ast.BinOp(ast.Constant(str(written)), ast.Mod(), ast.Dict(keys, values)):
                given = {getattr(key, "value", None): each for key, each in zip(keys, values, strict=True)}
                if given.keys() >= set(names := _KEY.findall(written)) and len(set(names)) == len(names):
                    listed = [self.expression(given[name]) for name in names]
                    return percent_format(
                        self, text(_KEY.sub("%", written)), listed, self._styled, bare_zero=False
                    )
        return super().read_BinOp(node)

    def _styled(self, value: n.Expr, style: Style) -> n.Expr:
        if style.kind in "rs":
            value = self.macro_repr(value) if style.kind == "r" else self.macro_text(value)
        return styled(self, value, style._replace(kind="s") if style.kind == "r" else style)


def _can_change(value: n.Expr) -> bool:
    return is_mutable(value.type) or isinstance(required(value.type), t.ObjectOf)
