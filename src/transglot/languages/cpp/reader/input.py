"""Input by `>>`, `getline` and `scanf`, and text in arrays of characters.

A read whose success is tested leaves its variable alone at the end of the input. Any other gives zero there.
Where a function asks for a stream's state, variables hold that.
"""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, converted
from transglot.ir.constants import FALSE, TRUE, integer, offset, zero_of
from transglot.ir.flow import negated
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls
from transglot.languages.cpp.reader.spelling import function_around, says
from transglot.languages.cpp.reader.streams import Streams
from transglot.languages.cpp.reader.types import ITERATOR, STREAM, is_array
from transglot.syntax.trees import text_of

_FORMAT = re.compile(r"\s+|%(\*?)(?:hh?|ll?|z|L|I64)?([diufegsc])|(%)|.", re.S)


_OPENING = ("file.text", "writer.open")
_ASKS = r"NAME\s*\.\s*(fail|good|eof)\b|(!|\b(if|while|bool>?)\s*\()\s*NAME\s*[);&|]"


class _State(NamedTuple):
    has_failed: n.Variable
    has_ended: n.Variable | None


class Input(Streams):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._files: list[n.Expr] = []
        """Those whose state the function asks for. One that could not be opened is null."""
        self._tested_once: list[n.Expr] = []
        """Of those, the ones that it only asks in the statement after it opens them."""
        self._states: dict[tuple[n.Function, object], _State] = {}

    def watch(self, name: str, stream: n.Expr, node: Node) -> n.Body:
        """Declare its state, if the function asks for that and does all the reading itself."""
        if not says(_ASKS, name, node) or says(
            r"(?<!getline)(?<!if )(?<!if)(?<!while )(?<!while)(?<!bool)(?<!>)[(,]\s*NAME\s*[,)]", name, node
        ):
            return []
        body: n.Body = []
        sees_end = says(r"NAME\s*\.\s*(good|eof)", name, node)
        if not says(r"NAME\s*>>|getline\s*\(\s*NAME", name, node) or says(
            r"NAME\s*\.\s*(get|ign|peek)", name, node
        ):
            return []
        state = _State(
            kept(self.call("is_null", stream) if stream in self._files else FALSE, body, f"{name} failed"),
            kept(FALSE, body, f"{name} ended") if sees_end else None,
        )
        self._states[self.function, self._key(stream)] = state
        return body

    def opened(self, name: str, file: n.Variable, value: n.Expr, node: Node) -> n.Body | None:
        """The declaration of a file, if the function asks whether it could be opened."""
        asks = re.findall(
            f"({_ASKS}|NAME\\.is_open)".replace("NAME", rf"\b{name}\b"), text_of(function_around(node))
        )
        is_file = isinstance(value, n.Literal) or any(each.op in _OPENING for each in calls(value))
        if not asks or not is_file:
            return None
        following = re.sub(rf"(?s).*?\b{name}\.open\s*\([^;]*;\s*", "", text_of(node.parent), count=1)
        following = following if isinstance(value, n.Literal) else text_of(node.next_named_sibling)
        self._files.append(file)
        self._tested_once += [file] * (
            len(asks) == 1 and bool(re.match(rf"if\s*\(\W*{name}\b(?!\.eof)", following))
        )
        if isinstance(value, n.Literal):
            return [n.Declare(file, value)]
        return [n.Declare(file), self._attempt(file, value)]

    @staticmethod
    def _attempt(file: n.Expr, value: n.Expr) -> n.Statement:
        handler = n.Handler(
            (n.Failure.FILE,), temporary("error", t.ERROR), [n.Assign(file, zero_of(file.type))]
        )
        return n.Try([n.Assign(file, value)], [handler])

    def macro_reopened(self, file: n.Expr, value: n.Expr) -> n.Expr:
        if file not in self._files:
            return self.assign(file, value)
        body, state = [self._attempt(file, value)], self._state(file)
        return n.Block(
            body + ([n.Assign(state.has_failed, self.call("is_null", file))] if state else []), n.NOTHING
        )

    def _state(self, stream: n.Expr) -> _State | None:
        return self._states.get((self.function, self._key(stream)))

    def macro_state(self, stream: n.Expr, question: n.Expr) -> n.Expr:
        is_file = stream.type == t.WRITER or stream in self._tested_once
        if self.text_of(question) == "open" or (is_file and not self._state(stream)):
            is_closed = self.call("is_null", stream)
            return is_closed if self.text_of(question) == "fail" else negated(is_closed)
        if (state := self._state(stream)) is None:
            raise Refusal("the state of a stream that is also read elsewhere, or by the character")
        has_ended = state.has_ended or FALSE
        is_good = self.call("and", negated(state.has_failed), negated(has_ended))
        return {"fail": state.has_failed, "eof": has_ended}.get(self.text_of(question) or "", is_good)

    def macro_cleared(self, stream: n.Expr) -> n.Expr:
        return n.Block([n.Assign(each, FALSE) for each in self._state(stream) or () if each], n.NOTHING)

    def _watched(self, state: _State, succeeds: n.Expr, has_ended: n.Expr = FALSE) -> n.Expr:
        """A stream that has failed reads no more."""
        body: n.Body = [n.Assign(state.has_failed, self.call("not", succeeds))]
        body += [n.Assign(state.has_ended, has_ended)] if state.has_ended else []
        return n.Block([n.If(negated(state.has_failed), body)], negated(state.has_failed))

    def extracted(self, node: Node) -> n.Expr | None:
        """None unless it is a chain of `>>` that starts with a stream."""
        is_tested, (node, targets) = node != self.unused, self.chain(node, ">>")
        if (stream := self.stream_at(node)) is None:
            return None

        if self.settings.get((self._key(stream), "base"), "d") != "d":
            raise Refusal("reading numbers that are not decimal")

        def read(source: n.Expr) -> n.Expr:
            places = [None if self.source_of(e) in ("ws", "std::ws") else self.expression(e) for e in targets]
            skip = TRUE, [n.Evaluate(self.call("read.skip_space", source))]
            steps = [self._scan(source, each) if each else skip for each in places]
            if (state := self._state(stream)) is None:
                return self._in_turn(steps, is_tested)
            is_over = negated(self.call("read.has_more", source))
            if places[-1] and places[-1].type == t.CHAR:
                is_over = state.has_failed
            return self._watched(state, self._in_turn(steps, is_tested=True), is_over)

        return self._from(stream, read)

    def _from(self, stream: n.Expr, read: Callable[[n.Expr], n.Expr]) -> n.Expr:
        """A string stream that is also written to is its text, of which a read leaves the rest."""
        if stream.type != STREAM:
            return read(stream)
        before: n.Body = []
        source = kept(self.call("reader.of", stream), before, "unread")
        made = read(source)
        result = made if made.type == t.VOID else kept(made, before, "is read")
        before += as_statements(made) if made.type == t.VOID else []
        before.append(n.Assign(stream, self.call("read.rest", source)))
        return n.Block(before, n.NOTHING if made.type == t.VOID else result)

    def _in_turn(self, steps: Sequence[tuple[n.Expr, Sequence[n.Statement]]], is_tested: bool) -> n.Expr:
        if not is_tested:
            return n.Block([each for _, body in steps for each in body], n.NOTHING)
        tests = (self.call("and", can, n.Block(list(body), TRUE)) for can, body in steps)
        return reduce(lambda left, right: self.call("and", left, right), tests)

    def _scan(self, source: n.Expr, place: n.Expr) -> tuple[n.Expr, n.Body]:
        """Whether the read can succeed, and the read."""
        if isinstance(place.type, t.ObjectOf | t.EnumOf) and (own := self.functions("operator>>")):
            return self.call("read.has_word", source), as_statements(self.invoke_among(own, [source, place]))
        types: dict[t.Type, t.Type] = {t.BOOL: t.I32, t.F32: t.F64, t.Int(8): t.CHAR, t.Int(8, False): t.CHAR}
        type_ = types.get(place.type, place.type)
        if isinstance(type_, t.Int | t.Float):
            type_ = self.arithmetic(type_, t.I32) or type_
        elif type_ != t.CHAR:
            type_ = t.STR
        can = self.call("read.has_number" if isinstance(type_, t.Int | t.Float) else "read.has_word", source)
        if isinstance(type_, t.Int) and n.Caution.DOMAIN in self.function.cautions:
            can = self.call(
                "and", can, self.call("ne", self.call("read.peek", source), n.Literal(".", t.CHAR))
            )
        return can, self._put(place, self.call("read.scan", source, result=type_))

    def _put(self, place: n.Expr, value: n.Expr) -> n.Body:
        if place.type == ITERATOR or is_array(place.type):
            return as_statements(self.macro_put_text(place, value))
        before: n.Body = []
        place = pinned(place, before)
        return before + as_statements(self.assign(place, value))

    def macro_put_text(self, target: n.Expr, value: n.Expr) -> n.Expr:
        before: n.Body = []
        if target.type != ITERATOR:
            target = pinned(target, before)
        letters = self.call("copy", self.listed(self.call("concat", value, n.Literal("\0", t.CHAR))))
        return after(before, self.macro_overwrite(target, kept(letters, before, "letters")))

    def macro_put_part(self, target: n.Expr, value: n.Expr, room: n.Expr) -> n.Expr:
        """As much as fits. The result is the length of all of it."""
        before: n.Body = []
        value = pinned(value, before)
        fitting = self.call("str.part", value, integer(0), offset(converted(room, t.I32), -1))
        return n.Block(before + as_statements(self.macro_put_text(target, fitting)), self.call("len", value))

    @abstractmethod
    def macro_overwrite(self, target: n.Expr, items: n.Expr) -> n.Expr: ...

    def macro_got_line(self, stream: n.Expr, place: n.Expr, mark: n.Expr) -> n.Expr:
        def read(source: n.Expr) -> n.Expr:
            body = self._put(place, self.call("read.until", source, mark))
            steps = [(self.call("read.has_more", source), body)]
            if (state := self._state(stream)) is None:
                return self._in_turn(steps, self.is_value_used)
            if state.has_ended:
                raise Refusal("asking whether `getline` met the end")
            return self._watched(state, self._in_turn(steps, is_tested=True))

        return self._from(stream, read)

    def macro_got_letter(self, source: n.Expr, place: n.Expr) -> n.Expr:
        return self._in_turn([self._letter(source, place)], is_tested=True)

    def _letter(self, source: n.Expr, place: n.Expr) -> tuple[n.Expr, n.Body]:
        return self.call("read.has_more", source), self._put(place, self.call("read.code", source))

    def macro_scanned(self, source: n.Expr, template: n.Expr, *pointers: n.Expr) -> n.Expr:
        """Its value is the number of reads that succeeded, or -1 if the input had ended."""
        if (written := self.text_of(template)) is None:
            raise Refusal("a format that is computed")
        before, waiting = n.Body(), list(pointers)
        source = pinned(source, before, "unread")
        steps: list[tuple[n.Expr, n.Body]] = []
        between = before
        fits: n.Expr = TRUE
        for found in _FORMAT.finditer(written):
            if found[1] or found[3] or (found[2] and not waiting):
                raise Refusal(f"the format `{written}`")
            if found[2]:
                place = waiting.pop(0) if found[2] == "s" else self.pointed_at(waiting.pop(0))
                can, between = (self._letter if found[2] == "c" else self._scan)(source, place)
                steps.append((self.call("and", fits, can), between))
                fits = TRUE
            elif found[0].isspace():
                skip: n.Body = [n.Evaluate(self.call("read.skip_space", source))]
                if not re.match(r"%\w*[diufegs]", written[found.end() :]):
                    between += skip * (fits == TRUE)
                    fits = fits if fits == TRUE else self.call("and", fits, n.Block(skip, TRUE))
            else:
                comes = self.call("eq", self.call("read.peek", source), n.Literal(found[0], t.CHAR))
                taken: n.Body = [n.Evaluate(self.call("read.code", source))]
                if self.is_value_used and "%" in written[found.end() :]:
                    fits = self.call("and", self.call("and", fits, comes), n.Block(taken, TRUE))
                else:
                    between.append(n.If(comes, taken))
        if not self.is_value_used:
            return after(before, self._in_turn(steps, is_tested=False))
        count = kept(integer(0), before, "count")
        chain: n.Body = []
        for at, (can, body) in reversed(list(enumerate(steps, 1))):
            chain = [n.If(can, [*body, n.Assign(count, integer(at)), *chain])]
        has_ended = self.call(
            "and", self.call("eq", count, integer(0)), negated(self.call("read.has_word", source))
        )
        return n.Block([*before, *chain, n.If(has_ended, [n.Assign(count, integer(-1))])], count)
