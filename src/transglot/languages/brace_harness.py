"""What the harnesses of the languages with braces share: editing a file's text, and probing its branches.

Edits never add or remove a line, so a compiler's messages point into the user's file.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from transglot.languages.harness import Harness, Part, Probing, Routine
from transglot.syntax import Kind
from transglot.syntax.trees import text_of, walk, without_parentheses

_LOOPS = frozenset({"for_statement", "while_statement", "do_statement"})
_DECISIONS = _LOOPS | {"if_statement", "ternary_expression", "conditional_expression"}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_JUNCTIONS = frozenset({"&&", "||", "and", "or"})
_UNUSED = "\0"


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    order: int = 0
    """Among edits at one place, the lowest comes first."""


def apply_edits(code: bytes, edits: Iterable[Edit]) -> str:
    """Apply edits, skipping those that lie inside the text which another replaces."""
    pieces, at = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end, edit.order)):
        if edit.start >= at:
            pieces += [
                code[at : edit.start],
                edit.text.encode(),
                b"\n" * code.count(b"\n", edit.start, edit.end),
            ]
            at = edit.end
    return b"".join([*pieces, code[at:]]).decode()


def operator_of(node: Node) -> str:
    return text_of(node.child_by_field_name("operator"))


def is_constant(node: Node) -> bool:
    return not any(part.type in ("identifier", "this") for part in walk(node))


def assigned_names(root: Node) -> set[str]:
    """Names that are assigned, stepped or have their address taken anywhere."""
    targets = (
        node.child_by_field_name("left") or node
        for node in walk(root)
        if node.type in ("assignment_expression", "update_expression", "pointer_expression")
    )
    return {text_of(node) for target in targets for node in walk(target) if node.type == "identifier"}


class Prober:
    """Collects the edits that make functions report which way they went. `hit` names a function that
    takes a probe's number, counts a step and returns true. Probe 0 only counts the step."""

    def __init__(self, hit: str) -> None:
        self.edits: list[Edit] = []
        self.branches: dict[int, int] = {}
        self.in_own_function = False
        self._hit = hit
        self.count = 0

    def surround(self, node: Node, before: str, after: str) -> None:
        # Nodes come outermost first, so later openings go inside earlier ones, and closings mirror them.
        order = len(self.edits) + 1
        self.edits.append(Edit(node.start_byte, node.start_byte, before, order))
        self.edits.append(Edit(node.end_byte, node.end_byte, after, -order))

    def probe(self, node: Node, is_branch: bool = True) -> str:
        self.count += 1
        if is_branch and self.in_own_function:
            self.branches[self.count] = node.start_point.row + 1
        return f"{self._hit}({self.count})"

    def condition(self, node: Node, is_branch: bool) -> None:
        # Unlike a call around it, this form keeps what Java knows about assigned variables.
        self.surround(
            node, "((", f") && {self.probe(node, is_branch)} || {self.probe(node, is_branch)} && false)"
        )

    def after(self, node: Node, statement: str) -> None:
        self.edits.append(Edit(node.end_byte, node.end_byte, f" {statement}; "))

    @property
    def step(self) -> str:
        return f"{self._hit}(0)"


class BraceHarness(Harness):
    hit: ClassVar[str]
    each_loop: ClassVar[str]

    code: bytes
    owners: frozenset[str]
    """The names of the file's classes and namespaces."""

    @abstractmethod
    def can_wrap(self, condition: Node) -> bool:
        """Whether a condition means the same inside a larger expression."""

    @abstractmethod
    def probe_more(self, node: Node, prober: Prober, probing: Probing) -> None:
        """Probe what only this language has."""

    def text(self, parts: Sequence[Part], edits: Iterable[Edit] = ()) -> str:
        kept = set(parts)
        cuts = [Edit(part.start, part.end, "") for part in self.parts if part not in kept]
        return apply_edits(self.code, [*cuts, *edits])

    def names_used(self, nodes: Sequence[Node]) -> frozenset[str]:
        tokens = [token for node in nodes for token in self.syntax.tokens_of(node)]
        names = {token.text for token in tokens if token.kind is Kind.FREE}
        # `items.add` means no `add` of this file, but `this.add` and `Util.add` may.
        if names & self.owners or any(token.text == "this" for token in tokens):
            names |= {token.text for token in tokens if token.kind is Kind.MEMBER}
        return frozenset(names)

    def function_part(self, node: Node, name: Node, parent: Part | None, remembers: bool = False) -> Part:
        own = text_of(name).split("::")
        # A call of its own name may mean another overload.
        repeats = sum(part.text == name.text and part.type == name.type for part in walk(node)) > 1
        uses = self.names_used([node]) | frozenset(own if repeats else own[:-1])
        return Part(frozenset(own), uses, node.start_byte, node.end_byte, parent, remembers=remembers)

    def innermost_part(self, node: Node) -> Part:
        around = (part for part in self.parts if part.start <= node.start_byte and node.end_byte <= part.end)
        stray = Part(frozenset({_UNUSED}), self.names_used([node]), node.start_byte, node.end_byte)
        return min(around, key=lambda part: part.end - part.start, default=stray)

    def probes(self, routine: Routine, probing: Probing) -> Prober:
        prober = Prober(self.hit)
        if probing is not Probing.NONE:
            needed = set(self.needs(routine))
            for other in (other for other in self.routines if other.part in needed):
                prober.in_own_function = other is routine
                self._probe_function(other.function.node, prober, probing)
        return prober

    def _probe_function(self, function: Node, prober: Prober, probing: Probing) -> None:
        body = function.child_by_field_name("body")
        assert body is not None
        if body.child_count and body.children[0].type == "{" and function.type != "constructor_declaration":
            prober.after(body.children[0], prober.step)
        probed: set[Node] = set()
        for node in walk(body):
            for condition, is_branch in self._conditions(node, prober, probing):
                if condition not in probed:
                    probed.add(condition)
                    prober.condition(condition, is_branch)
            inner = node.child_by_field_name("body")
            if inner and node.type == self.each_loop:
                prober.surround(inner, f"{{ {prober.probe(node)}; ", " }")
            elif inner and node.type == "catch_clause":
                prober.after(inner.children[0], prober.probe(node))
            self.probe_more(node, prober, probing)

    def _conditions(self, node: Node, prober: Prober, probing: Probing) -> Iterator[tuple[Node, bool]]:
        if node.type in _DECISIONS:
            condition = node.child_by_field_name("condition")
            if condition and condition.type == "condition_clause":
                condition = condition.child_by_field_name("value")
            if condition and self._is_open(condition):
                yield without_parentheses(condition), True
            elif node.type in _LOOPS and (body := node.child_by_field_name("body")):
                prober.surround(body, f"{{ {prober.step}; ", " }")
        elif probing is Probing.FULL and node.type == "binary_expression" and self._is_open(node):
            if operator_of(node) in _COMPARISONS:
                yield node, False
            elif operator_of(node) in _JUNCTIONS:
                # The right operand of a chain is enough to tell its cases apart, and comparisons come later.
                right = node.children[-1]
                if operator_of(without_parentheses(right)) not in _COMPARISONS and self._is_open(right):
                    yield right, False

    def _is_open(self, condition: Node) -> bool:
        return not is_constant(condition) and not condition.has_error and self.can_wrap(condition)


def split_generic(spelling: str) -> tuple[str, list[str]]:
    """`map<int, set<int>>` as its name and the spellings of its arguments."""
    name, bracket, rest = spelling.partition("<")
    arguments, depth = [""], 0
    for character in rest.rpartition(">")[0]:
        depth += (character == "<") - (character == ">")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return name.strip(), [argument.strip() for argument in arguments] if bracket else []
