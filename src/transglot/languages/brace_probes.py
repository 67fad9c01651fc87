"""Making functions of the languages with braces report which way they went."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import ClassVar

from tree_sitter import Node

from transglot.languages.brace_edits import Edit
from transglot.languages.harness import Harness, Marks, Probing
from transglot.languages.outline import Routine
from transglot.syntax.trees import text_of, walk, without_parentheses

_LOOPS = frozenset({"for_statement", "while_statement", "do_statement"})
_DECISIONS = _LOOPS | {"if_statement", "ternary_expression", "conditional_expression"}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_JUNCTIONS = frozenset({"&&", "||", "and", "or"})


def operator_of(node: Node) -> str:
    return text_of(node.child_by_field_name("operator"))


def is_constant(node: Node) -> bool:
    return not any(part.type in ("identifier", "this") for part in walk(node))


class Prober(ABC):
    """Collects the edits for each file."""

    hit: ClassVar[str]
    """A function that takes a probe's number, counts a step and returns true. Probe 0 only counts."""
    each_loop: ClassVar[str]
    no_code: ClassVar[str]
    """A statement that raises `wire.NO_CODE`."""

    def __init__(self, routines: Iterable[Routine], probing: Probing, marks_entrances: bool) -> None:
        self.edits = defaultdict[Harness, list[Edit]](list)
        self.marks: dict[Routine | None, Marks] = {}
        self.count = 0
        self.probing = probing
        for routine in () if probing is Probing.NONE else routines:
            self.file = routine.part.file
            self.count += marks_entrances
            self._marks = self.marks[routine] = Marks(self.count * marks_entrances)
            self._probe_function(routine.function.node)

    @abstractmethod
    def can_wrap(self, condition: Node) -> bool:
        """Whether a condition means the same inside a larger expression."""

    @abstractmethod
    def probe_more(self, node: Node) -> None:
        """Probe what only this language has."""

    def empty(self, routines: Iterable[Routine]) -> None:
        for routine in routines:
            if body := routine.function.node.child_by_field_name("body"):
                self.edits[routine.part.file].append(
                    Edit(body.start_byte, body.end_byte, f"{{ {self.no_code} }}")
                )

    def surround(self, node: Node, before: str, after: str) -> None:
        # Nodes come outermost first, so later openings go inside earlier ones, and closings mirror them.
        edits = self.edits[self.file]
        order = len(edits) + 1
        edits.append(Edit(node.start_byte, node.start_byte, before, order))
        edits.append(Edit(node.end_byte, node.end_byte, after, -order))

    def probe(self, node: Node, is_branch: bool = True) -> str:
        self.count += 1
        if is_branch:
            self._marks.branches[self.count] = node.start_point.row + 1
        return f"{self.hit}({self.count})"

    def after(self, node: Node, statement: str) -> None:
        self.edits[self.file].append(Edit(node.end_byte, node.end_byte, f" {statement}; "))

    def _probe_function(self, function: Node) -> None:
        body = function.child_by_field_name("body")
        assert body is not None
        if body.child_count and body.children[0].type == "{":
            calls = (node for node in body.children if node.type == "explicit_constructor_invocation")
            self.after(next(calls, body.children[0]), f"{self.hit}({self._marks.entrance})")
        probed: set[Node] = set()
        for node in walk(body):
            for condition, is_branch in self._conditions(node):
                if condition not in probed:
                    probed.add(condition)
                    # Unlike a call around it, this form keeps what Java knows about assigned variables.
                    yes, no = self.probe(condition, is_branch), self.probe(condition, is_branch)
                    self.surround(condition, "((", f") && {yes} || {no} && false)")
            inner = node.child_by_field_name("body")
            if inner and node.type == self.each_loop:
                self.surround(inner, f"{{ {self.probe(node)}; ", " }")
            elif inner and node.type == "catch_clause":
                self.after(inner.children[0], self.probe(node))
            self.probe_more(node)

    def _conditions(self, node: Node) -> Iterator[tuple[Node, bool]]:
        if node.type in _DECISIONS:
            condition = node.child_by_field_name("condition")
            if condition and condition.type == "condition_clause":
                condition = condition.child_by_field_name("value")
            if condition and self._is_open(condition):
                yield without_parentheses(condition), True
            elif node.type in _LOOPS and (body := node.child_by_field_name("body")):
                self.surround(body, f"{{ {self.hit}(0); ", " }")
        elif self.probing is Probing.FULL and node.type == "binary_expression" and self._is_open(node):
            if operator_of(node) in _COMPARISONS:
                yield node, False
            elif operator_of(node) in _JUNCTIONS:
                # The right operand of a chain is enough to tell its cases apart, and comparisons come later.
                right = node.children[-1]
                if operator_of(without_parentheses(right)) not in _COMPARISONS and self._is_open(right):
                    yield right, False

    def _is_open(self, condition: Node) -> bool:
        return not is_constant(condition) and not condition.has_error and self.can_wrap(condition)
