"""What C++'s table names for strings and the text of C."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, converted
from transglot.ir.constants import NULL, TRUE, integer, minus, plus, text
from transglot.ir.flow import negated
from transglot.ir.functional import as_comprehension
from transglot.ir.nodes import Expr
from transglot.ir.places import after, is_cheap, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.memory import Memory

_REAL = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
# A hexadecimal number stays whole, so that it is not taken for its leading zero.
_REAL_AND_REST = rf"^(?!\s*[-+]?0[xX])({_REAL[1:]})[\s\S]*"
_SEARCHES = ("str.find", "str.rfind", "list.find", "list.rfind")


class Text(Memory):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.searches: set[n.Variable] = set()
        """The sizes that have been given the result of a search."""
        self._signed: dict[int, Expr] = {}
        """What was cast to a signed integer, by identity. A size or a position looks no different for it."""

    def macro_with_sign(self, value: Expr) -> Expr:
        if isinstance(value, n.Call | n.Block) and isinstance(value.type, t.Int) and value.type.signed:
            self._signed[id(value)] = value
        return value

    def is_size(self, value: Expr) -> bool:
        """Whether it is the size of a container, which has no sign."""
        return isinstance(value, n.Call) and value.op == "len" and id(value) not in self._signed

    def macro_within_ascii(self, code: Expr, changed: Expr) -> Expr:
        """C gives the other bytes no case."""
        if n.Caution.DOMAIN not in self.function.cautions or not is_cheap(code) or code.type == t.CHAR:
            return changed
        return self.call("choose", self.call("lt", code, integer(128)), changed, self.coerce(code, t.I32))

    def macro_counted(self, start: Expr, count: Expr) -> Expr:
        """So many characters from where a pointer points."""
        if isinstance(start, n.Call) and start.op == "address" and count == integer(1):
            return self.coerce(self.pointed_at(start), t.STR)
        if not self.is_c_text(start) or not isinstance(count.type, t.Int):
            raise Mismatch("a string where a pointer to characters is needed")
        return self.coerce(self.macro_text_between(start, self.macro_moved(start, count)), t.STR)

    def macro_text_between(self, first: Expr, last: Expr) -> Expr:
        return self.call("str.from_chars", self.macro_span(first, last))

    def is_search(self, value: Expr) -> bool:
        """Whether it is computed from a search, and so may be `npos`, which is held as -1."""
        match value:
            case _ if id(value) in self._signed:
                return False
            case n.Call("add", (_, n.Literal())):
                return False  # It wraps to zero, as -1 does.
            case n.Call("sub" | "convert" | "wrap" | "choose" as op, args):
                return self.is_search(args[op == "choose"])
            case n.Block(_, last):
                return self.is_search(last)
        return (
            value in self.searches if isinstance(value, n.Variable) else getattr(value, "op", "") in _SEARCHES
        )

    def macro_at_most(self, whole: Expr, count: Expr) -> Expr:
        """A count of characters, where `npos` or anything near it means all."""
        size = self.call("len", whole)
        if (folded(count, {}) or 0) < 0:
            return size
        is_doubted = n.Caution.DOMAIN in self.function.cautions and folded(count, {}) is None
        if not self.is_search(count) and not is_doubted:
            return count
        before: n.Body = []
        count = pinned(count, before, "count")
        is_all = self.call("gt", count, size) if count.type == t.U64 else self.call("lt", count, integer(0))
        return after(before, self.call("choose", is_all, size, converted(count, t.I32)))

    def macro_found_at(self, start: Expr, index: Expr) -> Expr:
        """The pointer that a search of text gives."""
        before, whole = n.Body(), self.coerce(start, t.STR)
        match index:
            case n.Call("str.find" | "str.rfind", (_, wanted, *_)) if is_cheap(wanted):
                occurs = self.call("str.contains", whole, wanted)
            case _:
                occurs = self.call("ge", index := pinned(index, before, "index"), integer(0))
        rest = self.call("slice", whole, index, self.call("len", whole))
        return after(before, self.call("choose", occurs, self.coerce(rest, t.OptionalOf(t.STR)), NULL))

    def macro_parsed(self, start: Expr, end: Expr, length: Expr, value: Expr) -> Expr:
        """A number, of whose text the end is told by a pointer or a length, if there is a place for that."""
        if end in (NULL, integer(0)):
            return value
        place = self.pointed_at(end)
        reached = length if isinstance(place.type, t.Int) else self.macro_moved(start, length)
        before: n.Body = []
        value = kept(value, before, "number")
        return n.Block(before + as_statements(self.assign(place, reached)), value)

    def macro_next_text(self, whole: Expr) -> Expr:
        if whole.type != t.STR:
            raise Mismatch("a list as a string")
        before: n.Body = []
        letters = kept(self.call("copy", self.listed(whole)), before, "letters")
        goes_on = kept(self.call("list.next_permutation", letters), before, "goes on")
        return n.Block(
            before + as_statements(self.assign(whole, self.call("str.from_chars", letters))), goes_on
        )

    def macro_next_order(self, items: Expr) -> Expr:
        if not isinstance(items, n.Call) or items.op != "view":
            return self.call("list.next_permutation", items)
        before, at = n.Body(), temporary("i", t.I32)
        whole, start = (pinned(each, before) for each in items.args[:2])
        part = kept(self.call("slice", whole, start, items.args[2]), before, "part")
        goes_on = kept(self.call("list.next_permutation", part), before, "goes on")
        step = n.Assign(self.call("list.at", whole, plus(at, start)), self.call("list.at", part, at))
        every = self.call("range", integer(0), self.call("len", part), integer(1))
        return n.Block([*before, n.ForEach(at, every, [step])], goes_on)

    def macro_letters(self, codes: Expr) -> Expr:
        return self.coerce(codes, t.ListOf(t.CHAR))

    def macro_are_among(self, whole: Expr, letters: Expr) -> Expr:
        each = as_comprehension(self.listed(whole), "ch")
        return n.Comprehension(
            self.call("str.contains", self.coerce(letters, t.STR), each.element), each.clauses
        )

    def macro_last_among(self, whole: Expr, letters: Expr, is_wanted: Expr) -> Expr:
        return self.call("list.rfind", self.macro_are_among(whole, letters), is_wanted)

    def macro_first_among(self, whole: Expr, letters: Expr, is_wanted: Expr, *start: Expr) -> Expr:
        if start in ((), (integer(0),)):
            return self.call("list.find", self.macro_are_among(whole, letters), is_wanted)
        at = temporary("i", t.I32)
        before, letters = n.Body(), self.coerce(letters, t.STR)
        whole, first = pinned(whole, before), self.macro_at_most(whole, start[0])
        is_among = self.call("str.contains", letters, self.call("str.at", whole, at))
        found, label = kept(integer(-1), before, "found"), n.Label()
        step = n.If(
            is_among if is_wanted == TRUE else negated(is_among), [n.Assign(found, at), n.Jump(label)]
        )
        rest = self.call("range", converted(first, t.I32), self.call("len", whole), integer(1))
        self.searches.add(found)
        return n.Block([*before, n.ForEach(at, rest, [step], label)], found)

    def macro_real_length(self, start: Expr) -> Expr:
        whole = self.coerce(start, t.STR)
        return minus(
            self.call("len", whole),
            self.call("len", self.call("regex.replace", whole, text(_REAL), text(""))),
        )

    def macro_real_start(self, whole: Expr) -> Expr:
        """Without what follows the number, which C++ ignores."""
        if n.Caution.DOMAIN not in self.function.cautions:
            return whole
        return self.call("regex.replace", self.coerce(whole, t.STR), text(_REAL_AND_REST), text("$1"))

    def macro_bytes_compared(self, one: Expr, other: Expr) -> Expr:
        if (item := t.inner_types(one.type)[0]) == t.CHAR:
            return self.call("compare", *(self.call("str.from_chars", each) for each in (one, other)))
        if item != t.Int(8, signed=False):
            raise Refusal(f"`memcmp` of {item}")
        return self.call("compare", one, other)
