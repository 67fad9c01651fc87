"""Local iterators, joiners and matchers. The name of one stands for the variables that hold its state."""

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.constants import NULL, TRUE, integer, offset, text, zero_of
from transglot.ir.lattice import HEAPS
from transglot.ir.places import is_place, kept
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import operands
from transglot.languages.java.reader.streams import JavaStreams
from transglot.languages.reading.brace_expressions import child, parts

ITERATOR, JOINER, MATCHER = map(t.Opaque, ("an iterator", "a joiner", "a matcher"))


def _state(value: n.Expr, type_: t.Type) -> tuple[n.Expr, ...]:
    if not isinstance(value, n.Call) or value.type != type_:
        raise Mismatch(f"{value.type} as {type_}")
    return value.args


class JavaCursors(JavaStreams):
    def _is_asked(self, name: str, methods: str) -> bool:
        return name in self.code.found(rf"(\w+)\s*\.\s*(?:{methods})\b")

    def declare_iterator(self, name: str, given: Node) -> n.Body:
        """Over anything but a list, it runs through a copy of the items."""
        shape, body = self.shape(given), n.Body()
        source = self.present(self.expression(child(given, "object")))
        if shape.label == ".elements()" and isinstance(source.type, t.MapOf):
            source = self.call("map.values", source)
        items: n.Expr
        if getattr(source.type, "kind", None) in HEAPS:
            raise Refusal("an iterator over a priority queue")
        start = [self.expression(each) for each in parts(child(given, "arguments"))] or [integer(0)]
        if shape.label == ".descendingIterator()":
            items, source = kept(self.call("list.reversed", source), body, "items"), n.NOTHING
        elif isinstance(source.type, t.ListOf) and is_place(source):
            items = source = source if isinstance(source, n.Variable) else kept(source, body, "items")
        else:
            source = self.listed(source)
            items = kept(self.call("copy", source), body, "items")
        at = kept(start[0], body, "index")
        turns = shape.label == ".listIterator()" and self._is_asked(name, "previous")
        last = kept(integer(-1), body, "last") if turns else offset(at, -1)
        self.scopes[-1][name] = n.Call("position", (items, at, source, last), ITERATOR)
        return body

    def declare_matcher(self, name: str, given: Node) -> n.Body:
        shape, body = self.shape(given), n.Body()
        if shape.label != ".matcher()":
            raise Refusal("a matcher that does not come straight from a pattern")
        pattern, whole = (self.expression(each) for each in shape.children if isinstance(each, Node))
        every = self.call(
            "regex.all_matches", kept(self.coerce(whole, t.STR), body, "text"), self.macro_pattern(pattern)
        )
        groups = kept(n.Literal(None, t.OptionalOf(t.inner_types(every.type)[0])), body, "groups")
        finds = self._is_asked(name, "find")
        rest, spans = (
            kept(every, body, "matches") if finds else every,
            self.call("regex.spans", *operands(every)),
        )
        if self._is_asked(name, "start|end"):
            spans = kept(spans, body, "spans")
        self.scopes[-1][name] = n.Call("position", (groups, every, rest, spans), MATCHER)
        return body

    def _matched(self, groups: n.Expr, found: n.Expr) -> n.Expr:
        return n.Block(
            as_statements(self.assign(groups, found)), self.call("not", self.call("is_null", groups))
        )

    def macro_matches(self, matcher: n.Expr) -> n.Expr:
        groups, every, *_ = _state(matcher, MATCHER)
        return self._matched(groups, self.call("regex.match", *operands(every), TRUE))

    def macro_find(self, matcher: n.Expr) -> n.Expr:
        groups, _, rest, _ = _state(matcher, MATCHER)
        first = self.coerce(self.call("list.pop_front", rest), groups.type)
        return self._matched(groups, self.call("choose", self.call("is_empty", rest), NULL, first))

    def macro_group(self, matcher: n.Expr, number: n.Expr) -> n.Expr:
        groups, every, *_ = _state(matcher, MATCHER)
        names = self.group_names.get(self.text_of(operands(every)[1]) or "", [])
        if (name := self.text_of(number)) and name in names:
            number = integer(1 + names.index(name))
        return self.call("list.at", groups, number)

    def macro_span(self, matcher: n.Expr, side: n.Expr) -> n.Expr:
        """Of the match that was found last."""
        _, every, rest, spans = _state(matcher, MATCHER)
        if rest is every:
            raise Refusal("the place of a match that was not searched for")
        at = offset(self.call("sub", self.call("len", spans), self.call("len", rest)), -1)
        return self.call("tuple.get", self.call("list.at", spans, at), side)

    def macro_has_next(self, iterator: n.Expr) -> n.Expr:
        items, at, *_ = _state(iterator, ITERATOR)
        return self.call("lt", at, self.call("len", items))

    def macro_next_index(self, iterator: n.Expr) -> n.Expr:
        return _state(iterator, ITERATOR)[1]

    def macro_next(self, iterator: n.Expr) -> n.Expr:
        items, at, _, last = _state(iterator, ITERATOR)
        before: n.Body = [n.Assign(last, at)] if isinstance(last, n.Variable) else []
        item = kept(self.call("list.at", items, at), before, "item")
        return n.Block([*before, n.Assign(at, offset(at, 1))], item)

    def macro_previous(self, iterator: n.Expr) -> n.Expr:
        items, at, _, last = _state(iterator, ITERATOR)
        before: n.Body = [n.Assign(at, offset(at, -1)), n.Assign(last, at)]
        return n.Block(before, kept(self.call("list.at", items, at), before, "item"))

    def macro_set_last(self, iterator: n.Expr, value: n.Expr) -> n.Expr:
        items, _, source, last = _state(iterator, ITERATOR)
        if source is not items:
            raise Refusal("a change through this iterator")
        return self.assign(self.call("list.at", items, last), value)

    def macro_add_here(self, iterator: n.Expr, value: n.Expr) -> n.Expr:
        items, at, source, _ = _state(iterator, ITERATOR)
        if source is not items:
            raise Refusal("a change through this iterator")
        adding = n.Evaluate(self.call("list.insert", items, at, value))
        return n.Block([adding, n.Assign(at, offset(at, 1))], n.NOTHING)

    def macro_remove_last(self, iterator: n.Expr) -> n.Expr:
        items, at, source, index = _state(iterator, ITERATOR)
        last = self.call("list.at", items, index)
        match source:
            case _ if source is items:
                return n.Block(
                    [n.Assign(at, index), n.Evaluate(self.call("list.pop_at", items, at))], n.NOTHING
                )
            case n.Call("list.from", (whole,)) if is_place(whole):
                return self.call(
                    "set.discard" if isinstance(whole.type, t.SetOf) else "map.discard", whole, last
                )
            case n.Call("map.items", (whole,)) if is_place(whole):
                return self.call("map.discard", whole, self.call("tuple.get", last, integer(0)))
        raise Refusal("removing through this iterator")

    def declare_joiner(self, name: str, given: Node) -> n.Body:
        if given.type != "object_creation_expression" or "setEmptyValue" in self.code:
            return []
        body, words = n.Body(), n.Variable(name, t.ListOf(t.STR))
        marks = [self.coerce(self.expression(each), t.STR) for each in parts(child(given, "arguments"))]
        fixed = [each if isinstance(each, n.Literal) else kept(each, body, "mark") for each in marks]
        self.scopes[-1][name] = n.Call("position", (words, *fixed, text(""), text(""))[:4], JOINER)
        return [*body, n.Declare(words, zero_of(words.type))]

    def macro_joined_with(self, joiner: n.Expr, word: n.Expr) -> n.Expr:
        before, joiner = (list(joiner.body), joiner.value) if isinstance(joiner, n.Block) else ([], joiner)
        added = self.call("list.append", _state(joiner, JOINER)[0], self.macro_text(word))
        return n.Block([*before, n.Evaluate(added)], joiner)

    def macro_text(self, value: n.Expr) -> n.Expr:
        if value.type != JOINER:
            return super().macro_text(value)
        if isinstance(value, n.Block):
            return n.Block(value.body, self.macro_text(value.value))
        words, between, opening, closing = _state(value, JOINER)
        return self.call("concat", opening, self.call("str.join", between, words), closing)
