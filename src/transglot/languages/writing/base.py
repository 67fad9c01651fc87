"""Printing the IR: library calls by the language's table, and the frame of functions and statements.

A statement of type `X` is written by the method `write_X`.
"""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import ClassVar

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import by_home
from transglot.ir.operations import NAMES, operation
from transglot.ir.refusal import Place, Refusal
from transglot.ir.table import Row, Table, in_context
from transglot.ir.terms import Term
from transglot.ir.traversal import code_of, variables, walk
from transglot.ir.types import Type
from transglot.languages.layout import Layout
from transglot.languages.writing.code import POSTFIX, Code, Hole, Operators, Slot
from transglot.languages.writing.helpers import Helpers
from transglot.languages.writing.outline import Written
from transglot.passes.naming import Namer, globals_of, words_of
from transglot.passes.objects import classes_in
from transglot.passes.overloads import overloads

INDENT = "    "
_SHARED = frozenset("NZFBCE")
_COMPOUND = re.compile(r"\$a ([-+*/%&|^]|//|<<|>>>?) \$b")


class Writer(ABC):
    layout: ClassVar[Layout]
    table: ClassVar[Table]
    operators: ClassVar[Operators]
    helpers: ClassVar[Helpers]
    namer: ClassVar[Namer]
    reserved_at_top: ClassVar[frozenset[str]] = frozenset()
    """What no function or global may be called, besides the keywords."""
    reserved_in_class: ClassVar[frozenset[str]] = frozenset()
    hides_functions: ClassVar[bool] = True
    """Whether a variable hides a function of its name."""

    def __init__(self, module: n.Module) -> None:
        self.module = module
        self.lines: list[str] = []
        self.depth = 0
        self.current = n.Function("", Place(1, 1))
        self._used: set[str] = set()
        self.unit = module.files[0].output
        """The file that is being written."""
        self.is_project = len({file.output for file in module.files}) > 1
        self.inner: set[n.Function] = set()
        """Those that declare static members, and are written inside their class."""
        self.locals: set[str] = set()
        self.units: dict[n.Variable, str] = {}
        self.members = by_home(module.functions)
        self.overloaded: set[n.Function] = set()
        self.merged: dict[n.Function, n.Function] = {}
        """The functions that need no code, since another does their work."""
        self.used_in = defaultdict[str, set[str]](set)
        self.renamed: dict[str, str] = {}
        """The helpers and library names that the file has taken for something of its own."""

    @abstractmethod
    def lower(self) -> None:
        """Bring the module down to what can be printed, or refuse the functions that cannot be."""

    @abstractmethod
    def type_name(self, type_: Type) -> str: ...

    @abstractmethod
    def literal(self, literal: n.Literal) -> Code: ...

    @abstractmethod
    def special(self, expr: n.Expr) -> Code:
        """An expression that has no row."""

    @abstractmethod
    def definition(self, function: n.Function) -> None: ...

    @abstractmethod
    def header(self, function: n.Function) -> str: ...

    @abstractmethod
    def member(self, member: n.Member) -> Code: ...

    @abstractmethod
    def invocation(self, invoke: n.Invoke, type_: Type) -> Code:
        """Of a constructor, `type_` has the type arguments."""

    @abstractmethod
    def outer_name(self, named: n.Class | n.Function | n.Variable) -> str:
        """How the current function refers to something that needs no object."""

    @abstractmethod
    def files(
        self, texts: Mapping[n.Function, str], leads: Mapping[object, str], support: str
    ) -> list[Written]:
        """See `Outline`."""

    @abstractmethod
    def loose(self, expr: n.Expr) -> n.Expr:
        """Without a conversion that the language makes by itself where the type is known."""

    # Functions

    def name_everything(self) -> None:
        module = self.module
        self.namer.name_top_level(module, self.reserved_at_top, self.scope_of)
        self.namer.name_members(module, self.reserved_in_class, not self.hides_functions)
        taken = (
            words_of(module)
            if self.hides_functions
            else {e.name for e in module.functions} | {e.name for e in module.classes}
        )
        self.renamed |= {name: f"{name}_" for name in taken.intersection(self.helpers.by_name)}
        self.members = by_home(module.functions)
        self.overloaded = {each for group in overloads(module) for each in group}
        self.inner = {f for f in module.functions if f.role is n.Role.GLOBALS and f.home and self.is_inner(f)}
        self.locate_globals()

    def locate_globals(self) -> None:
        self.units = {
            each: self.unit_of(holder) for holder in self.module.functions for each in globals_of(holder)
        }

    def reported_name(self, function: n.Function) -> str:
        """That under which the checker finds it."""
        return function.qualified_name

    def scope_of(self, place: Place) -> object:
        return self.module.file_of(place).output

    def unit_of(self, named: n.Class | n.Function | n.Variable) -> str:
        if not isinstance(named, n.Class) and named.home:
            return self.unit_of(named.home)
        if isinstance(named, n.Variable):
            return self.units.get(named, self.unit)
        return self.module.file_of(named.place).output

    def is_inner(self, holder: n.Function) -> bool:
        """A static member whose value needs anything else of the program is defined after its class."""
        own = globals_of(holder)
        nodes = [node for node in walk(holder.body) if not isinstance(node, n.Statement)]
        is_closed = not any(
            isinstance(e, n.Invoke) or (isinstance(e, n.Variable) and e not in own) for e in nodes
        )
        is_plain = not any(next(classes_in(each.type), None) for each in nodes)
        return (
            is_closed
            and is_plain
            and len(code_of(holder.body)) == len(own)
            and holder.home is not None
            and holder.home.constants is None
        )

    @contextmanager
    def writing(self, item: n.Class | n.Function) -> Iterator[None]:
        self.current = item if isinstance(item, n.Function) else n.Function("", item.place, home=item)
        self.unit, self.lines, self.depth, self._used = self.unit_of(item), [], 0, set()
        self.locals = {
            v.name for v in (*self.current.parameters, *variables(self.current.body)) if not v.is_global
        }
        yield
        self.used_in[self.unit] |= self._used

    def text_of(self, function: n.Function) -> str:
        """If a variable would hide something that the code turns out to use, it is renamed."""
        callees = (node.function for node in walk(function.body) if isinstance(node, n.Invoke))
        avoided = {each.name for each in callees if not each.home} if self.hides_functions else set()
        while True:
            self.namer.name_locals(function, avoided)
            with self.writing(function):
                self.definition(function)
            if not (hidden := self.hidden(self.locals & self._used - self.renamed.keys()) - avoided):
                return "\n".join(self.lines)
            avoided |= hidden

    def hidden(self, names: set[str]) -> set[str]:
        return names

    def support(self) -> list[str]:
        """The helpers that the functions written so far need."""
        needed = self.helpers.needed_by(name for names in self.used_in.values() for name in names)
        return [self._with_own_names(self.helpers.by_name[name]) for name in needed]

    def _with_own_names(self, code: str) -> str:
        if not self.renamed:
            return code
        return re.sub(
            r"(?<![.:\w\"])\w+(?=[(<.])|(?<=class )\w+", lambda word: self.renamed.get(word[0], word[0]), code
        )

    def name(self, name: str) -> str:
        """A name from the library or the helpers, as this file must spell it."""
        self._used.add(name)
        return self.renamed.get(name, name)

    # Statements

    def line(self, text: str) -> None:
        self.lines += [INDENT * self.depth + each if each else "" for each in text.split("\n")]

    def statements(self, body: n.Body) -> None:
        for at, statement in enumerate(body):
            try:
                if not isinstance(statement, n.Blank) or (0 < at < len(body) - 1 and self.lines[-1:] != [""]):
                    getattr(self, f"write_{type(statement).__name__}")(statement)
            except Refusal as refusal:
                raise refusal.at(statement.place) from None

    def indented(self, body: n.Body) -> None:
        self.depth += 1
        self.statements(body)
        self.depth -= 1

    def write_Blank(self, _: n.Blank) -> None:
        self.lines.append("")

    def write_Comment(self, comment: n.Comment) -> None:
        text = self.layout.comment(comment.text)
        if (
            comment.trails
            and self.lines
            and self.lines[-1]
            and "\n" not in text
            and self.layout.comment_mark not in self.lines[-1]
        ):
            self.lines[-1] += f"  {text}"
        else:
            self.line(text)

    def assignment(self, target: n.Expr, value: n.Expr) -> str:
        if stored := self.in_context("store", target, value):
            return stored.text
        if compound := self.compound(target, value):
            return f"{self.text(target)} {compound[0]}= {compound[1]}"
        return f"{self.text(target)} = {self.text(self.loose(value))}"

    def compound(self, target: n.Expr, value: n.Expr) -> tuple[str, str] | None:
        """The operator and the right side, if an assignment can be written as `target += amount`."""
        if not isinstance(value, n.Call) or len(value.args) < 2 or value.args[0] != target:
            return None
        if value.op == "concat":
            return "+", self.appended(value.args[1:])
        found = self.table.find(value)
        symbol = found and _COMPOUND.fullmatch(found[0].code)
        is_plain = found and all(each.operands is None for each in found[0].term.operands or ())
        return (symbol[1], self.text(self.loose(value.args[1]))) if symbol and is_plain else None

    def appended(self, parts: Sequence[n.Expr]) -> str:
        return self.text(n.Call("concat", tuple(parts), t.STR))

    def effect(self, value: n.Expr) -> str:
        return (self.in_context("discard", value) or self.code(value)).text

    # Expressions

    def text(self, expr: n.Expr) -> str:
        return self.code(expr).text

    def listing(self, exprs: Iterable[n.Expr]) -> str:
        return ", ".join(map(self.text, exprs))

    def code(self, expr: n.Expr) -> Code:
        match expr:
            case n.Variable():
                return Code(self.outer_name(expr) if expr.is_global else expr.name)
            case n.Member():
                return self.member(expr)
            case n.Literal():
                return self.literal(expr)
            case (n.Invoke() as invoke) | n.Call("instance", (n.Invoke() as invoke,)):
                return self.invocation(invoke, expr.type)
            case n.Call() if found := self.table.find(expr):
                return self.by_row(found[0], expr)
        return self.special(expr)

    def arguments(self, function: n.Function, args: Sequence[n.Expr]) -> Sequence[n.Expr]:
        """Where a name has several functions, or a generic one, only exact types choose rightly."""
        is_generic = any(
            isinstance(level, t.TypeParameter) for p in function.stated for level in t.nested_types(p.type)
        )
        return args if is_generic or function in self.overloaded else list(map(self.loose, args))

    def passed(self, invoke: n.Invoke) -> str:
        """The arguments of a call, but for a method's object."""
        function = invoke.function
        return self.listing(self.arguments(function, invoke.args[function.is_method :]))

    def attribute(self, whole: n.Expr, name: str, mark: str = ".") -> Code:
        return Code(f"{Slot(POSTFIX).fill(self.code(whole))}{mark}{name}")

    def in_context(self, context: str, *operands: n.Expr) -> Code | None:
        use = in_context(context, *operands)
        return (found := self.table.find(use)) and self.by_row(found[0], use)

    def items(self, iterable: n.Expr, is_looped: bool = False) -> Code:
        """A list of which only the items matter."""
        return (
            (is_looped and self.in_context("each", iterable))
            or self.in_context("among", iterable)
            or self.code(iterable)
        )

    def condition(self, expr: n.Expr) -> str:
        return self.text(expr)

    def by_row(self, row: Row, call: n.Call) -> Code:
        template = self.operators.template(row.code)
        holes = dict(self._holes(row.term, call))
        self._used |= template.names
        if (
            len(template.pieces) == 3
            and not any(template.pieces[::2])
            and isinstance(only := template.pieces[1], Hole)
        ):
            return self.operand(*holes[only.name][0], Slot())
        text = ""
        for piece in template.pieces:
            if isinstance(piece, str):
                text += self._with_own_names(piece)
            elif piece.name in holes:
                text += ", ".join(
                    piece.slot.fill(self.operand(*each, piece.slot)) for each in holes[piece.name]
                )
            else:
                text += self.spelling(piece.name, call.args[0] if call.op == "discard" else call)
        return Code(text, template.precedence)

    def _holes(self, term: Term, call: n.Call) -> Iterator[tuple[str, list[tuple[n.Expr, str]]]]:
        """For each hole its expressions, each with the name of the parameter that it is given for."""
        kinds = self.kinds(call)
        given = list(zip(self.relaxed(call, kinds), kinds, strict=True))
        for at, pattern in enumerate(term.operands or ()):
            if pattern.operands is not None and isinstance(inner := call.args[at], n.Call):
                yield from self._holes(pattern, inner)
            elif not pattern.constant:
                yield pattern.name, given[at:] if pattern.is_spread else [given[at]]

    def kinds(self, call: n.Call) -> list[str]:
        if call.op not in NAMES:
            return [""] * len(call.args)
        # Only a parameter such as `iter[T]` is given a list.
        patterns = map(operation(call.op).parameter, range(len(call.args)))
        return ["seq" if pattern == ("iter", ()) else pattern.name for pattern in patterns]

    def relaxed(self, call: n.Call, kinds: Sequence[str]) -> list[n.Expr]:
        """The operands, without the conversions that the language makes by itself."""
        args = [
            self.loose(arg) if kind in ("i32", "i64", "f64") or (kind == "int" and not _wraps(arg)) else arg
            for arg, kind in zip(call.args, kinds, strict=True)
        ]
        pair = [at for at, kind in enumerate(kinds) if kind in _SHARED]
        if len(pair) == 2:
            args[pair[0]], args[pair[1]] = self.relaxed_pair(call, call.args[pair[0]], call.args[pair[1]])
        return args

    @abstractmethod
    def relaxed_pair(self, call: n.Call, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        """Two operands of one type, of which one may convert the other."""

    def operand(self, expr: n.Expr, kind: str, slot: Slot) -> Code:
        return self.items(expr) if kind == "iter" else self.code(expr)

    def spelling(self, name: str, call: n.Expr) -> str:
        """What a row means by `$Type`: that of the result. `$Item` is that of its items."""
        return self.type_name(call.type if name == "Type" else t.inner_types(call.type)[-1])


def _wraps(expr: n.Expr) -> bool:
    return isinstance(expr, n.Call) and expr.op == "wrap"


def number_text(value: int, base: int, separator: str) -> str:
    if base != 10 and value >= 0:
        return f"0x{value:X}" if base == 16 else f"0b{value:b}"
    return f"{value:_}".replace("_", separator) if abs(value) >= 10**6 and "000" in str(value) else str(value)


def float_text(value: float) -> str:
    """The shorter of the plain digits and, for round numbers far from 1, the form with an exponent."""
    digits, _, exponent = f"{Decimal(repr(value)).normalize():e}".partition("e")
    is_far = (abs(int(exponent)) >= 5 and len(digits) + 4 < len(f"{value:.0f}")) or "e" in repr(value)
    return f"{digits}e{int(exponent)}" if is_far else repr(value)
