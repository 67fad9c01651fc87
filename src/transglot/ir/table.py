"""A language's library table: how it spells each operation.

    list.append(a, b)    <=>  $a.add($b)        read and written
    len(a:array)         =>   $a.length         only written
    list.last(a)         <=   $a.peekLast()     only read

On the left is a term (see `terms`), and on the right code with the same holes. The first row that fits wins,
so special cases come first. Rows are parsed on first use, since a file needs few of them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from transglot.ir.nodes import Call, Expr
from transglot.ir.places import is_cheap
from transglot.ir.terms import (
    EXPRESSION_CLASSES,
    Bindings,
    ExpressionClasses,
    Notation,
    Term,
    head_of,
    table_lines,
)
from transglot.ir.types import VOID

HOLE = re.compile(r"\$(\*?)(\w+)")
_FILTER = re.compile(r" for \w+ in \S+ if ([^)]*)")
_MARK = re.compile(r" +(<=>|=>|<=) +")


class Row:
    def __init__(self, line: str) -> None:
        self._term, mark, self.code = _MARK.split(line, maxsplit=1)
        self.is_read, self.is_written = "<" in mark, ">" in mark

    @cached_property
    def term(self) -> Term:
        return Notation(self._term).term()

    @cached_property
    def compared_holes(self) -> list[str]:
        """Those that stand for two expressions, of which the code writes one."""
        return [name for name, count in Counter(self.term.holes()).items() if count > 1]

    @cached_property
    def repeated_holes(self) -> list[str]:
        """Those that the code writes twice, or tests for every item."""
        written = Counter(HOLE.findall(self.code) + HOLE.findall(" ".join(_FILTER.findall(self.code))))
        return [name for (_, name), count in written.items() if count > 1]

    def names_class(self, name: str) -> bool:
        guards = (guard for part in self.term.parts() for guard in part.guards if not guard.is_negated)
        return any(choice.name == name for guard in guards for choice in guard.choices)


class Table:
    def __init__(self, package: str, built_in: str = "", classes: ExpressionClasses | None = None) -> None:
        """`built_in` are the operations that the writer spells without a row; `classes` are more guards."""
        self.built_in = frozenset(built_in.split())
        self.classes = {**EXPRESSION_CLASSES, **(classes or {})}
        self._lines = table_lines(package, "library.txt")
        self._written: dict[str, list[Row]] = {}
        self._fitting: dict[tuple[str, ...], list[Row]] = {}

    @cached_property
    def _by_operation(self) -> dict[str, list[str]]:
        lines = defaultdict(list)
        for line in self._lines:
            lines[head_of(line)].append(line)
        return lines

    def rows(self) -> Iterator[Row]:
        return map(Row, self._lines)

    def reading(self, fragment: str) -> list[Row]:
        """The rows for reading whose code holds this text."""
        rows = (Row(line) for line in self._lines if fragment in line)
        return [row for row in rows if row.is_read and fragment in row.code]

    def _rows_for(self, call: Call) -> list[Row]:
        """Those that the operations in its first two operands do not rule out."""
        key = (call.op, *[each.op if type(each) is Call else "" for each in call.args[:2]])
        if key not in self._fitting:
            if call.op not in self._written:
                rows = map(Row, self._by_operation.get(call.op, ()))
                self._written[call.op] = [row for row in rows if row.is_written]
            self._fitting[key] = [row for row in self._written[call.op] if row.term.may_match(key[1:])]
        return self._fitting[key]

    def find(self, call: Call) -> tuple[Row, Bindings] | None:
        for row in self._rows_for(call):
            found: Bindings = {}
            if row.term.match(call, found, self.classes):
                compared = (found[name] for name in row.compared_holes)
                if all(not isinstance(each, tuple) and is_cheap(each) for each in compared):
                    return row, found
        return None


def in_context(context: str, *operands: Expr) -> Call:
    """What a table is asked about a use of expressions, rather than an operation.

    `store` is an assignment, `discard` a value that is not used, `each` what a loop runs over, `among` an
    operand of which only the items matter, and `test` a condition.
    """
    return Call(context, operands, VOID)
