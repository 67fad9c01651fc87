"""What the table names for regular expressions. A pattern is its text, and a match the list of its groups."""

import re
from collections.abc import Callable
from functools import cached_property

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, field, forced
from transglot.ir.constants import NULL, TRUE, integer, text, zero_of
from transglot.ir.functional import applied
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.python.reader.binary import PythonBytes

_ESCAPED_OR_SET = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]", re.S)
_EXTENDED = re.compile(r"^\(\?[im]+\)|(?<=\(\?)<(?=[=!])")
_HARMLESS = re.compile(r"\\[1-9\[\]\\{]")
_ASKS_FOR_GROUPS = re.compile(r"\.(?:groups?|start|end|span)\(")
_ASKS_FOR_SPANS = re.compile(r"\.(?:start|end|span)\(\)")
_GROUPS, _SPAN = t.ListOf(t.OptionalOf(t.STR)), t.TupleOf((t.BIG, t.BIG))


class PythonRegexes(PythonBytes):
    @cached_property
    def _asks_for_groups(self) -> bool:
        return _ASKS_FOR_GROUPS.search(self.code) is not None

    @cached_property
    def _asks_for_spans(self) -> bool:
        return _ASKS_FOR_SPANS.search(self.code) is not None

    def macro_pattern(self, pattern: n.Expr) -> n.Expr:
        written = self._sample(pattern)
        if written is None:
            return super().macro_pattern(pattern)
        super().macro_pattern(text(_HARMLESS.sub("x", _EXTENDED.sub("", written))))
        is_marked = isinstance(pattern, n.Call) and pattern.op == "regex.extended"
        return (
            self.call("regex.extended", pattern) if _EXTENDED.search(written) and not is_marked else pattern
        )

    def _sample(self, pattern: n.Expr) -> str | None:
        """Its text, with a letter for each part that `re.escape` makes."""
        match pattern:
            case n.Call("concat", parts):
                samples = list(map(self._sample, parts))
                return None if None in samples else "".join(filter(None, samples))
            case n.Invoke(function) if function.is_implicit and function.name.startswith("escape_pattern"):
                return "x"
        return self.text_of(pattern)

    def macro_compiled(self, pattern: n.Expr) -> n.Expr:
        """What has a pattern's methods came from `re.compile`, which has looked at it."""
        if not isinstance(pattern.type, t.Str | t.Char) or "compile" not in self.code:
            raise Mismatch(f"{pattern.type} as a pattern")
        return pattern

    def _group_count(self, pattern: n.Expr) -> int:
        if (written := self._sample(pattern)) is None:
            raise Refusal("the groups of a regular expression that is computed")
        return len(re.findall(r"\((?!\?)", _ESCAPED_OR_SET.sub("x", written)))

    def macro_anchored(self, pattern: n.Expr) -> n.Expr:
        written = self.text_of(pattern)
        if re.match(r"\(\?i?m", written or ""):
            return self.call("concat", text(r"(?<![\s\S])(?:"), pattern, text(")"))
        if written is None or "|" in written:
            return self.call("concat", text("^(?:"), pattern, text(")"))
        return pattern if written.startswith("^") else self.call("concat", text("^"), pattern)

    def macro_found(self, test: n.Expr) -> n.Expr:
        """A match. Unless the file asks for more, only its presence can be used."""
        if not (self.function.is_implicit or self._asks_for_groups) or not isinstance(test, n.Call):
            return self.call("choose", test, TRUE, NULL)
        is_whole = n.Literal(test.op == "regex.matches", t.BOOL)
        if not self._asks_for_spans:
            return self.call("regex.match", *test.args, is_whole)
        before: n.Body = []
        whole, pattern = (pinned(each, before) for each in test.args)
        groups = kept(self.call("regex.match", whole, pattern, is_whole), before, "groups")
        span = (
            self.call("tuple.of", integer(0), self.call("len", whole))
            if is_whole.value
            else self.call("list.at", self.call("regex.spans", whole, pattern), integer(0))
        )
        made = self.call("tuple.of", self.present(groups), self.coerce(span, _SPAN))
        return n.Block(before, self.call("choose", self.call("is_null", groups), NULL, made))

    def macro_all_matches(self, whole: n.Expr, pattern: n.Expr) -> n.Expr:
        before: n.Body = []
        if not self._asks_for_spans:
            return self.call("regex.all_matches", whole, pattern)
        made = self._spanned(pinned(whole, before), pinned(pattern, before))
        return after(before, made)

    def _spanned(self, whole: n.Expr, pattern: n.Expr) -> n.Expr:
        spans = self.coerce(self.call("regex.spans", whole, pattern), t.ListOf(_SPAN))
        return self.call("zip", self.call("regex.all_matches", whole, pattern), spans)

    def macro_groups_of(self, match: n.Expr) -> n.Expr:
        """With the whole match first."""
        match = self.present(self.operand(match))
        if match.type not in (_GROUPS, t.TupleOf((_GROUPS, _SPAN))):
            raise Mismatch(f"{match.type} as a match")
        return match if match.type == _GROUPS else field(match, 0)

    def macro_span(self, match: n.Expr) -> n.Expr:
        if self.macro_groups_of(match).type == self.present(match).type:
            raise Mismatch("a list as a match")
        return field(self.present(match), 1)

    def macro_groups(self, groups: n.Expr) -> n.Expr:
        before: n.Body = []
        groups = pinned(groups, before)
        return after(
            before, self.macro_frozen(self.call("slice", groups, integer(1), self.call("len", groups)))
        )

    def macro_all_found(self, whole: n.Expr, pattern: n.Expr) -> n.Expr:
        """With groups, `findall` gives those in place of the matches."""
        if not (count := self._group_count(pattern)):
            return self.call("regex.find_all", whole, pattern)
        each = temporary("match", _GROUPS)
        groups = (self.call("list.at", each, integer(at + 1)) for at in range(count))
        parts = [self.call("choose", self.call("is_null", e), text(""), self.present(e)) for e in groups]
        clause = n.Clause(each, self.call("regex.all_matches", whole, pattern))
        return n.Comprehension(self.call("tuple.of", *parts) if count > 1 else parts[0], (clause,))

    def macro_parted(self, whole: n.Expr, pattern: n.Expr) -> n.Expr:
        """What the groups match stands between the parts."""
        if not (count := self._group_count(pattern)):
            return self.call("regex.split", whole, pattern)
        if count > 1 or not re.fullmatch(r"\([^?].*\)", self.text_of(pattern) or ""):
            raise Refusal("splitting by a regular expression with groups inside it")
        return self._pieces(whole, pattern, lambda groups, _: self.call("list.at", groups, integer(0)))

    def _substituted(self, whole: n.Expr, pattern: n.Expr, function: Deferred) -> n.Expr:
        def replacement(groups: n.Expr, span: n.Expr) -> n.Expr:
            match = self.call("tuple.of", groups, span) if self._asks_for_spans else groups
            return applied(function.function([match.type]), [match])

        return self.call("str.join", text(""), self._pieces(whole, pattern, replacement))

    def _pieces(self, whole: n.Expr, pattern: n.Expr, make: Callable[[n.Expr, n.Expr], n.Expr]) -> n.Expr:
        """The text between the matches, in turn with what is made of each."""
        before: n.Body = []
        whole, pattern = pinned(self.coerce(whole, t.STR), before), pinned(pattern, before)
        made, end = kept(zero_of(t.ListOf(t.STR)), before, "pieces"), kept(integer(0, t.BIG), before, "end")
        groups, span = temporary("groups", _GROUPS), temporary("span", _SPAN)
        pieces = self.call("slice", whole, end, field(span, 0)), self.coerce(make(groups, span), t.STR)
        body: n.Body = [n.Evaluate(self.call("list.append", made, each)) for each in pieces]
        body.append(n.Assign(end, field(span, 1)))
        before.append(n.ForEach(self.call("tuple.of", groups, span), self._spanned(whole, pattern), body))
        rest = self.call("slice", whole, end, self.call("len", whole))
        return n.Block([*before, n.Evaluate(self.call("list.append", made, rest))], made)

    def lazy_replaced(self, whole: Operand, pattern: Operand, replacement: Deferred) -> n.Expr:
        count = len(self.refusals)
        if isinstance(replacement.value().type, t.FunctionOf):
            del self.refusals[count:]  # It was read without its parameter's type.
            return self._substituted(forced(whole), forced(pattern), replacement)
        return self.call(
            "regex.replace", whole, pattern, self.macro_replacement(self.operand(replacement.value()))
        )
