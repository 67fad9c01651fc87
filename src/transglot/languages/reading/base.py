"""Reading library calls and operators by a language's table.

A row's code is parsed by the language's own parser, and matched against the source's tree by shape. The first
row whose shape, guards and operation all fit gives the meaning.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import ClassVar, Generic, NamedTuple, TypeVar

from transglot.ir import types as t
from transglot.ir.build import Builder, Deferred, Operand, as_statements, forced
from transglot.ir.constants import zero_of
from transglot.ir.functional import applied, as_comprehension, plainest
from transglot.ir.lattice import required
from transglot.ir.nodes import (
    NOTHING,
    Assign,
    Block,
    Body,
    Call,
    Caution,
    Comprehension,
    Evaluate,
    Expr,
    File,
    ForEach,
    If,
    Jump,
    Label,
    Literal,
    Member,
    Module,
    Update,
    Variable,
)
from transglot.ir.operations import with_trait
from transglot.ir.parts import with_part
from transglot.ir.places import after, is_place, is_pure, kept, pinned, steadied, temporary
from transglot.ir.refusal import Mismatch, Refusal, Untypable
from transglot.ir.table import HOLE, Row, Table
from transglot.ir.traversal import bottom_up
from transglot.ir.types import Type
from transglot.ir.validator import ASSIGNABLE
from transglot.languages.reading.text import Text

Syntax = TypeVar("Syntax")
Cautions = Callable[[int], Caution]
"""For the line on which a function starts."""
ParameterTypes = Callable[[int], Sequence[Type]]
"""For the same: the types that trials found, where the source declares none. Empty without a trial."""
HOLE_PREFIX = "hole_"
_SPREAD_PREFIX = HOLE_PREFIX + "s_"
_FOREIGN_PATTERN = re.compile(r"\(\?[^:=!]|\\[^dDwWsSbBnrt\W]|[*+?}]\+|&&|\[[^\]]*\[|\{,|(?<!\\)\{(?!\d)")
_GROUP_REFERENCE = re.compile(r"[\\$]")
_PARTIAL = with_trait("partial")
_STATEMENT_ONLY = ("discard", "store")


class Shape(NamedTuple):
    """A node of the source, without what makes no difference, such as parentheses and `std::`."""

    label: str
    children: Sequence[object] = ()
    word: str = ""
    """A name that the code of any row for it holds. By default, the last in the label."""


class _Pattern(NamedTuple):
    label: str
    children: tuple["_Pattern", ...]


class Reader(Builder, ABC, Generic[Syntax]):
    table: ClassVar[Table]
    outside_domain: ClassVar[str]
    """What `partial` operations do there: `strict` or `lenient`."""
    group_mark: ClassVar[str] = "$"
    """What comes before the number of a group in a replacement."""

    def __init__(self, code: str) -> None:
        self.code, self.lines = Text(code), code.split("\n")
        self.is_value_used = True
        """Of the library call that is being read."""
        self.texts: dict[Variable, Expr] = {}
        self.text_choices: dict[Variable, Sequence[Expr]] = {}
        """For the variable of a loop over a list of literals."""
        self.module = Module([], files=[File(code)])

    @classmethod
    def of(cls, files: Sequence[File]) -> "Reader[Syntax]":
        """For the files of one program."""
        reader = cls("\n".join(each.code for each in files))
        reader.module.files = list(files)
        return reader

    @staticmethod
    def idle_cautions(code: str) -> Caution:
        """Those that cannot change how this code is translated."""
        return Caution.INFINITY | Caution.NUMBERS

    @abstractmethod
    def read(self, cautions: Cautions, types: ParameterTypes) -> Module: ...

    @abstractmethod
    def expression(self, node: Syntax) -> Expr: ...

    @abstractmethod
    def function_value(self, node: Syntax, parameters: Sequence[Type]) -> Expr:
        """A lambda, or the name of a function, as a function of these types."""

    @abstractmethod
    def shape(self, node: Syntax) -> Shape: ...

    @abstractmethod
    def parse_expression(self, code: str) -> Syntax: ...

    @abstractmethod
    def source_of(self, node: Syntax) -> str: ...

    @abstractmethod
    def macro_truth(self, value: Expr) -> Expr: ...

    @abstractmethod
    def macro_text(self, value: Expr) -> Expr:
        """A value as the language prints it."""

    def macro(self, name: str) -> Callable[..., Expr] | None:
        """A table may name `x` for a method `macro_x`, or `lazy_x` if that takes functions still unread."""
        if method := getattr(self, f"macro_{name}", None):
            is_used = self.is_value_used

            def applied(*operands: Operand) -> Expr:
                values = list(map(forced, operands))
                self.is_value_used = is_used  # An operand may have been a call too.
                made: Expr = method(*values)
                return made

            return applied
        return getattr(self, f"lazy_{name}", None)

    def call(self, op: str, *operands: Operand, result: Type | None = None) -> Expr:
        made = plainest(super().call(op, *operands, result=result))
        return Call(self.outside_domain, (made,), made.type) if op in _PARTIAL else made

    # The table

    def deferred(self, node: Syntax) -> Deferred:
        return Deferred(lambda: self.expression(node), lambda types: self.function_value(node, types))

    def by_table(self, node: Syntax, is_statement: bool = False) -> Expr | None:
        """None if no row has the node's shape."""
        shape = self.shape(node)
        words = [shape.word] if shape.word else re.findall(r"\w+", shape.label)
        operands: dict[Hashable, Deferred] = {}
        tried = False
        for row, pattern in _patterns(type(self), words[-1], shape.label) if words else ():
            found: dict[str, list[Syntax]] = {}
            if (row.term.name in _STATEMENT_ONLY and not is_statement) or not self._matches(
                pattern, shape, found
            ):
                continue
            holes: dict[str, Operand | tuple[Operand, ...]] = {}
            for name, nodes in found.items():
                values = tuple(
                    operands.get(each) or operands.setdefault(each, self.deferred(each)) for each in nodes
                )
                holes[name.removeprefix(_SPREAD_PREFIX).removeprefix(HOLE_PREFIX)] = (
                    values if name.startswith(_SPREAD_PREFIX) else values[0]
                )
            tried, self.is_value_used = True, not is_statement
            if (made := self._by_row(row, holes)) is not None:
                return made
        if tried:
            types = [str(each.type) for each in (operand.known for operand in operands.values()) if each]
            raise Untypable(f"`{shape.label}` with {', '.join(types) or 'these arguments'}")
        return None

    def _matches(self, pattern: _Pattern, shape: Shape, found: dict[str, list[Syntax]]) -> bool:
        parts, children = pattern.children, list[Syntax](shape.children)  # type: ignore[arg-type]
        spread = next((at for at, part in enumerate(parts) if part.label.startswith(_SPREAD_PREFIX)), None)
        if pattern.label != shape.label or len(children) < len(parts) - (spread is not None):
            return False
        if spread is not None:
            end = len(children) - (len(parts) - spread - 1)
            found[parts[spread].label], children[spread:end] = children[spread:end], []
            parts = parts[:spread] + parts[spread + 1 :]
            if any(map(self.is_keyword, found[pattern.children[spread].label])):
                return False
        if len(children) != len(parts):
            return False
        for part, child in zip(parts, children, strict=True):
            if not part.label.startswith(HOLE_PREFIX):
                if not self._matches(part, self.shape(child), found):
                    return False
            elif (earlier := found.setdefault(part.label, [child])[0]) is not child:
                if self.source_of(earlier) != self.source_of(child):
                    return False
            elif self.is_keyword(child):
                return False
        return True

    def is_keyword(self, node: Syntax) -> bool:
        """Whether a node is a named argument, which no hole stands for."""
        return False

    def _by_row(self, row: Row, holes: dict[str, Operand | tuple[Operand, ...]]) -> Expr | None:
        is_used = self.is_value_used
        for part in row.term.parts():
            if (
                part.guards
                and part.operands is None
                and not isinstance(hole := holes.get(part.name, ()), tuple)
            ):
                value = self.operand(forced(hole))
                if not all(guard.admits(value, self.table.classes) for guard in part.guards):
                    value = self.present(value)
                if not all(guard.admits(value, self.table.classes) for guard in part.guards):
                    return None
                holes = {**holes, part.name: value}
        self.is_value_used = is_used
        try:
            return self.instantiate(row.term, holes)
        except Mismatch:
            return None

    def operand(self, value: Expr) -> Expr:
        """A value that is about to decide between rows."""
        return value

    def operator(self, symbol: str, *operands: Expr) -> Expr:
        code = f"$a {symbol} $b" if len(operands) == 2 else f"{symbol}$a"
        for row in _operator_rows(type(self), code):
            if (made := self._by_row(row, dict(zip("ab", operands, strict=False)))) is not None:
                return made
        raise Untypable(f"`{symbol}` on {' and '.join(str(each.type) for each in operands)}")

    # Assignment

    def assign(self, place: Expr, value: Expr) -> Expr:
        """The place is cheap."""
        if replaced := with_part(self, place, value):
            before: Body = []
            if not is_pure(value):  # It may change another part of the same whole.
                replaced = with_part(self, place, kept(value, before)) or replaced
            return Block(before + as_statements(self.assign(*replaced)), place)
        match place:
            case Call("unwrap" | "instance", (inner,)):
                return self.assign(inner, value)
            case Member():
                return Update(place, self.stored(value, place))
            case Call("tuple.of"):
                return Block([Assign(place, self.stored(value, place))], NOTHING)
            case Call("map.ensure" | "map.get_or" | "map.get", (whole, key, *default)):
                if default:  # Storing inserts the key anyway.
                    lookup = Call("map.get_or", place.args, place.type)
                    value = bottom_up(lambda each: lookup if each == place else each)(value)
                return self.assign(Call("map.at", (whole, key), t.inner_types(whole.type)[1]), value)
            case Variable() | Call() if isinstance(place, Variable) or place.op in ASSIGNABLE:
                return Update(place, self.stored(value, place))
        raise Refusal("assigning to this expression")

    def stored(self, value: Expr, place: Expr) -> Expr:
        """A value as this place will hold it."""
        if isinstance(place, Variable) and isinstance(value.type, t.Str | t.Char):
            self.texts[place] = value if self.texts.get(place, value) == value else place
        return self.coerce(value, place.type)

    def updated(self, place: Expr, change: Callable[[Expr], Expr]) -> Expr:
        """A string's method that changes it, as an assignment of the changed string."""
        before: Body = []
        if isinstance(place, Block):
            before, place = list(place.body), place.value
        if isinstance(place, Update):  # a chain of such calls
            before, place = [*before, Assign(place.target, place.value)], place.target
        if not is_place(place):
            return after(before, change(pinned(place, before) if before else place))
        place = pinned(place, before)
        return after(before, self.assign(place, change(place)))

    # What tables may name

    def macro_store(self, place: Expr, value: Expr) -> Expr:
        return self.assign(place, value)

    def macro_discard(self, value: Expr) -> Expr:
        return value

    def macro_first(self, value: Expr, *_: Expr) -> Expr:
        """The other operands make no difference."""
        return value

    def macro_then(self, first: Expr, second: Expr) -> Expr:
        return after(as_statements(first), second)

    def macro_items(self, whole: Expr) -> Expr:
        return self.listed(whole)

    def macro_cast(self, value: Expr, wanted: Type) -> Expr:
        return self.coerce(value, wanted)

    def macro_zero_item(self, whole: Expr) -> Expr:
        return zero_of(t.inner_types(required(whole.type))[-1])

    def macro_swap(self, one: Expr, other: Expr) -> Expr:
        before: Body = []
        places = pinned(one, before), pinned(other, before)
        one, other = (steadied(each, places, before) for each in places)
        if all(
            isinstance(each, Variable | Member) or (isinstance(each, Call) and each.op in ASSIGNABLE)
            for each in (one, other)
        ):
            before.append(Assign(self.call("tuple.of", one, other), self.call("tuple.of", other, one)))
        else:
            spare = kept(one, before, "temp")
            before += as_statements(self.assign(one, other)) + as_statements(self.assign(other, spare))
        return Block(before, NOTHING)

    def macro_flattened(self, rows: Expr) -> Expr:
        source = as_comprehension(rows, "row")
        items = as_comprehension(self.listed(source.element))
        return Comprehension(items.element, (*source.clauses, *items.clauses))

    def macro_truths(self, items: Expr) -> Expr:
        source = as_comprehension(self.listed(items))
        return Comprehension(self.macro_truth(source.element), source.clauses)

    def macro_running_sums(self, items: Expr, *initial: Expr) -> Expr:
        before, source = Body(), as_comprehension(self.listed(items))
        type_ = self.call("add", source.element, *initial or [source.element]).type
        total = kept(self.coerce(initial[0], type_) if initial else zero_of(type_), before, "total")
        sums = kept(Call("list.of", (total,) * len(initial), t.ListOf(type_)), before, "sums")
        step = Block([Assign(total, self.call("add", total, source.element))], total)
        return Block(
            [*before, Evaluate(self.call("list.extend", sums, Comprehension(step, source.clauses)))], sums
        )

    def lazy_taken_while(self, whole: Operand, test: Deferred) -> Expr:
        before, label, items = Body(), Label(), self.listed(forced(whole))
        each = temporary("item", t.inner_types(items.type)[0])
        made = kept(zero_of(t.ListOf(each.type)), before, "taken")
        fails = self.call("not", self.macro_truth(applied(test.function([each.type]), [each])))
        body: Body = [If(fails, [Jump(label)]), Evaluate(self.call("list.append", made, each))]
        return Block([*before, ForEach(each, items, body, label)], made)

    def macro_pattern(self, pattern: Expr) -> Expr:
        return self._portable(pattern, _FOREIGN_PATTERN, "regular expression")

    def macro_replacement(self, replacement: Expr) -> Expr:
        """The IR refers to a group as `$1`."""
        if isinstance(replacement, Literal) and isinstance(written := replacement.value, str):
            reference = rf"{re.escape(self.group_mark)}([1-9])(?!\d)"
            self._portable(Literal(re.sub(reference, "", written), t.STR), _GROUP_REFERENCE, "replacement")
            return Literal(re.sub(reference, r"$\1", written), replacement.type)
        return self._portable(replacement, _GROUP_REFERENCE, "replacement")

    def text_of(self, value: Expr) -> str | None:
        """That of a literal, or of a variable that has been given only one."""
        value = self.texts.get(value, value) if isinstance(value, Variable) else value
        return value.value if isinstance(value, Literal) and isinstance(value.value, str) else None

    def _portable(self, given: Expr, foreign: re.Pattern[str], what: str) -> Expr:
        """Only known text in the syntax that the three libraries share can be passed on."""
        texts = map(
            self.text_of, self.text_choices.get(given, [given]) if isinstance(given, Variable) else [given]
        )
        if any(text is None or foreign.search(text) for text in texts):
            raise Refusal(f"a {what} that is computed, or not portable")
        return given


@cache
def _blank(reader: type[Reader[Syntax]]) -> Reader[Syntax]:
    return reader("")


@cache
def _patterns(kind: type[Reader[Syntax]], word: str, label: str) -> Sequence[tuple[Row, _Pattern]]:
    reader = _blank(kind)

    def compiled(node: Syntax) -> _Pattern:
        shape = reader.shape(node)
        return _Pattern(shape.label, tuple(map(compiled, shape.children)))  # type: ignore[arg-type]

    def parsed(row: Row) -> _Pattern:
        code = HOLE.sub(lambda hole: (_SPREAD_PREFIX if hole[1] else HOLE_PREFIX) + hole[2], row.code)
        return compiled(reader.parse_expression(code))

    rows = (row for row in kind.table.reading(word) if re.search(rf"(?<![\w$]){word}\b", row.code))
    return [(row, pattern) for row in rows if (pattern := parsed(row)).label == label]


@cache
def _operator_rows(kind: type[Reader[Syntax]], code: str) -> Sequence[Row]:
    return [row for row in kind.table.reading(code) if row.code == code]


def by_name(groups: Mapping[str, Syntax]) -> dict[str, Syntax]:
    """A table in which several names, with spaces between, share an entry."""
    return {name: value for names, value in groups.items() for name in names.split()}
