"""What Python's table names for the methods of strings that take several operations."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.constants import constant_value, integer, text, zero_of
from transglot.ir.functional import as_comprehension
from transglot.ir.lattice import required
from transglot.ir.places import after, kept, pinned, temporary
from transglot.languages.python.reader.items import PythonItems


class PythonStrings(PythonItems):
    def macro_translated(self, whole: n.Expr, old: n.Expr, new: n.Expr) -> n.Expr:
        before, letters = n.Body(), as_comprehension(self.listed(whole), "ch")
        old, new = (pinned(self.coerce(each, t.STR), before) for each in (old, new))
        other = self.call("str.at", new, self.call("str.rfind", old, letters.element))
        each = self.call("choose", self.call("str.contains", old, letters.element), other, letters.element)
        return after(before, self.call("str.from_chars", n.Comprehension(each, letters.clauses)))

    def macro_affixes(self, whole: n.Expr, choices: n.Expr, test: n.Literal) -> n.Expr:
        before, each = n.Body(), as_comprehension(self.listed(choices), "affix")
        fits = self.call(str(test.value), pinned(whole, before), each.element)
        return after(before, n.Comprehension(fits, each.clauses))

    def macro_partition(self, whole: n.Expr, mark: n.Expr) -> n.Expr:
        before: n.Body = []
        mark = pinned(self.coerce(mark, t.STR), before)
        parts = kept(self.call("str.split_first", whole, mark, integer(1)), before, "parts")
        is_found = self.call("gt", self.call("len", parts), integer(1))
        rest = (self.call("choose", is_found, e, text("")) for e in (mark, self.call("list.last", parts)))
        return n.Block(before, self.call("tuple.of", self.call("list.at", parts, integer(0)), *rest))

    def macro_centered(self, whole: n.Expr, width: n.Expr, fill: n.Expr) -> n.Expr:
        """An odd space goes to the left if the width is odd too."""
        before: n.Body = []
        whole, width, fill = (pinned(each, before) for each in (self.coerce(whole, t.STR), width, fill))
        both = self.call(
            "add", self.call("add", width, self.call("len", whole)), self.call("bit_and", width, integer(1))
        )
        left = self.call("str.pad_left", whole, self.call("floor_div", both, integer(2)), fill)
        return after(before, self.call("str.pad_right", left, width, fill))

    def macro_signed(self, number: n.Expr, prefix: n.Expr, base: n.Expr) -> n.Expr:
        """As `bin` writes it: the sign comes before the prefix."""
        before: n.Body = []
        number = pinned(number, before)
        sign = self.call(
            "choose", self.call("lt", number, integer(0)), self.call("concat", text("-"), prefix), prefix
        )
        return after(
            before, self.call("concat", sign, self.call("int.text_in", self.call("abs", number), base))
        )

    def macro_all_are(self, whole: n.Expr, test: n.Literal) -> n.Expr:
        """There is a character, and each passes the test."""
        before: n.Body = []
        whole = pinned(whole, before)
        letters = as_comprehension(self.listed(whole), "ch")
        each = n.Comprehension(self.call(str(test.value), letters.element), letters.clauses)
        return after(before, self.call("and", self.macro_truth(whole), self.call("list.all", each)))

    def macro_replaced_by(self, whole: n.Expr, table: n.Expr) -> n.Expr:
        """The table's keys and values may be codes, and None takes a character out."""
        before, letters = n.Body(), as_comprehension(self.listed(whole), "ch")
        table, letter = pinned(table, before), letters.element
        key, value = t.inner_types(table.type)
        code = converted(letter, t.BIG) if key == t.BIG else letter
        if isinstance(value, t.Str | t.Char):
            each = self.call("map.get_or", table, code, letter)
        else:
            found = self.call("map.at", table, code)
            new = converted(self.present(found), t.CHAR) if required(value) == t.BIG else self.present(found)
            new = (
                self.call("choose", self.call("is_null", found), text(""), new)
                if value != required(value)
                else new
            )
            each = self.call("choose", self.call("map.contains", table, code), new, letter)
        made = n.Comprehension(each, letters.clauses)
        return after(
            before,
            self.call("str.join", text(""), made)
            if each.type == t.STR
            else self.call("str.from_chars", made),
        )

    def macro_without(self, whole: n.Expr, letters: n.Expr) -> n.Expr:
        before, each = n.Body(), temporary("ch", t.CHAR)
        stays = self.call("not", self.call("str.contains", pinned(letters, before), each))
        return after(
            before,
            self.call(
                "str.from_chars", n.Comprehension(each, (n.Clause(each, self.listed(whole), (stays,)),))
            ),
        )

    def _may_lie_outside(self, start: n.Expr) -> bool:
        known = constant_value(start)
        return known != 0 and ((known or 0) < 0 or n.Caution.INDEXES in self.function.cautions)

    def macro_start_in(self, whole: n.Expr, start: n.Expr) -> n.Expr:
        """A negative start counts from the end."""
        if not self._may_lie_outside(start):
            return start
        before: n.Body = []
        start = pinned(start, before)
        from_end = self.call("max", self.call("add", start, self.call("len", whole)), integer(0))
        if (constant_value(start) or 0) < 0:
            return from_end
        return after(before, self.call("choose", self.call("lt", start, integer(0)), from_end, start))

    def macro_found_from(self, whole: n.Expr, part: n.Expr, start: n.Expr) -> n.Expr:
        """Past the end not even an empty part is found."""
        if not self._may_lie_outside(start):
            return self.call("str.find", whole, part, start)
        before: n.Body = []
        whole, part, start = (pinned(each, before) for each in (whole, part, start))
        found = self.call("str.find", whole, part, self.macro_start_in(whole, start))
        is_past = self.call("gt", start, self.call("len", whole))
        return after(before, self.call("choose", is_past, integer(-1), found))

    def macro_affix_within(
        self, whole: n.Expr, affix: n.Expr, start: n.Expr, end: n.Expr, op: n.Literal
    ) -> n.Expr:
        if n.Caution.INDEXES not in self.function.cautions:
            return self.call(str(op.value), self.call("slice.clamped", whole, start, end), affix)
        before: n.Body = []  # Not even an empty one is found in a stretch that ends before it starts.
        whole, start, end = (pinned(each, before) for each in (whole, start, end))
        from_end = self.call("add", start, self.call("len", whole))
        first = self.call("choose", self.call("lt", start, integer(0)), from_end, start)
        is_there = self.call(
            "le", first, self.call("len", self.call("slice.clamped", whole, integer(0), end))
        )
        fits = self.call(str(op.value), self.call("slice.clamped", whole, start, end), affix)
        return after(before, self.call("and", is_there, fits))

    def macro_first_words(self, whole: n.Expr, count: n.Expr) -> n.Expr:
        """So many words, and then the rest as it is."""
        before, space = n.Body(), text(" \t\n\r\v\f")
        words, rest = kept(zero_of(t.ListOf(t.STR)), before, "words"), temporary("rest", t.STR)
        word, count = temporary("word", t.STR), pinned(count, before)
        before.append(n.Declare(rest, self.call("str.strip_left", whole, space)))
        first = self.call("list.at", self.call("str.words", rest), integer(0))
        following = self.call("slice", rest, self.call("len", word), self.call("len", rest))
        body: n.Body = [
            n.Declare(
                word, self.call("choose", self.call("eq", self.call("len", words), count), rest, first)
            ),
            n.Evaluate(self.call("list.append", words, word)),
            n.Assign(rest, self.call("str.strip_left", following, space)),
        ]
        return n.Block([*before, n.Loop(self.macro_truth(rest), body)], words)
