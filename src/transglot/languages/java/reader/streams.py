"""Java's readers and writers. One that wraps another is that other."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import FALSE, integer, offset, plus, text
from transglot.ir.functional import as_comprehension
from transglot.ir.places import kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.languages.java.reader.patterns import JavaPatterns
from transglot.syntax.trees import text_of

_NEW_PATH = re.compile(r"new\s+(java\.io\.)?File\b|Paths?\s*\.")
_OF_TEXT = ("Scanner", "StringTokenizer", "StringReader")


class JavaStreams(JavaPatterns):
    @property
    def paths(self) -> frozenset[str]:
        """The names of files and paths, which are read as their text."""
        return self.code.found(r"\b(?:File|Path)\s+(\w+)")

    def macro_write_file(self, path: n.Expr, written: n.Expr, appends: n.Expr) -> n.Expr:
        before: n.Body = []
        if isinstance(written.type, t.ListOf) and isinstance(written.type.item, t.Str):
            lines = as_comprehension(written, "line")
            ended = n.Comprehension(self.call("concat", lines.element, text("\n")), lines.clauses)
            written = self.call("str.join", text(""), ended)
        elif isinstance(written, n.Call) and written.op == "str.bytes":
            [written] = written.args
        written = pinned(written, before)
        file = kept(self.call("writer.open", path, appends), before, "file")
        steps = [self.call("write", file, written), self.call("write.close", file)]
        return n.Block([*before, *map(n.Evaluate, steps)], n.NOTHING)

    def new_stream(self, name: str, type_: t.Type, arguments: Sequence[Node]) -> n.Expr:
        first, *rest = arguments
        is_file = text_of(first) in self.paths or bool(_NEW_PATH.match(text_of(first)))
        source = self.present(self.expression(first))
        if source.type == type_:
            return source
        if type_ == t.WRITER:
            appends = self.expression(rest[0]) if rest and name.startswith("File") else FALSE
            return self.call("writer.open", source, appends)
        if is_file or name not in _OF_TEXT:
            return self.call("reader.of", self.call("file.text", source))
        marks = self.text_of(self.expression(rest[0])) if rest else " "
        if marks is None or " " not in marks or rest[1:]:
            raise Refusal("a tokenizer whose delimiters do not include a space")
        for mark in "".join(marks.split()):
            source = self.call("str.replace", source, text(mark), text(" "))
        return self.call("reader.of", source)

    def macro_chained(self, writer: n.Expr, written: n.Expr) -> n.Expr:
        before: n.Body = []
        writer = pinned(writer, before)
        return n.Block([*before, n.Evaluate(self.call("write", writer, written))], writer)

    def macro_read_into(self, source: n.Expr, buffer: n.Expr, start: n.Expr, most: n.Expr) -> n.Expr:
        """It stops after a line, as a read from the console does."""
        before, label = n.Body(), n.Label()
        source, buffer, start, most = (pinned(each, before) for each in (source, buffer, start, most))
        count = kept(integer(0), before, "count")
        place = self.call("list.at", buffer, plus(start, count) if start != integer(0) else count)
        body: n.Body = [
            n.Assign(place, self.coerce(self.call("read.code", source), place.type)),
            n.Assign(count, offset(count, 1)),
        ]
        body.insert(1, n.Declare(last := temporary("last", place.type), place))
        body.append(n.If(self.call("eq", last, n.Literal("\n", t.CHAR)), [n.Jump(label)]))
        goes_on = self.call("and", self.call("lt", count, most), self.call("read.has_more", source))
        result = self.call("choose", self.call("eq", count, integer(0)), integer(-1), count)
        return n.Block([*before, n.Loop(goes_on, body, label)], result)
