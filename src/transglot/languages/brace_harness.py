"""What the harnesses of the languages with braces share: cutting a file's text into its parts."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from transglot.languages.brace_edits import Edit, Listing, apply_edits
from transglot.languages.harness import Harness
from transglot.languages.outline import Part, Routine
from transglot.syntax import Kind, Token
from transglot.syntax.trees import text_of, walk

_UNUSED = "\0"
_BLANK = re.compile(rb"(?:\s|//[^\n]*|/\*.*?\*/)*+", re.S)


class _Stretch(NamedTuple):
    """Text that belongs to one part and to none inside it, or with None, to the file."""

    start: int
    end: int
    part: Part | None


def assigned_names(root: Node) -> set[str]:
    """Names that are assigned, stepped or have their address taken anywhere."""
    targets = (
        node.child_by_field_name("left") or node
        for node in walk(root)
        if node.type in ("assignment_expression", "update_expression", "pointer_expression")
    )
    kinds = ("identifier", "field_identifier")
    return {text_of(node) for target in targets for node in walk(target) if node.type in kinds}


class BraceHarness(Harness):
    code: bytes
    root: Node
    owners: frozenset[str]
    """The names of the file's classes and namespaces."""

    def part_of(
        self, node: Node, names: Iterable[str], parent: Part | None, without: Sequence[Node] = ()
    ) -> Part:
        """`without` are the nodes inside it that become parts of their own."""
        edges = [edge for inner in without for edge in (inner.start_byte, inner.end_byte)]
        tokens = [token for token in self.syntax.tokens_of(node) if bisect_right(edges, token.start) % 2 == 0]
        uses = self.hidden_uses(node, tokens) | {
            token.text
            for token in tokens
            if token.kind is Kind.FREE or bisect_right(edges, token.declared_at) % 2
        }
        members = frozenset(token.text for token in tokens if token.kind is Kind.MEMBER)
        # `items.add` means no `add` of this file, but `this.add` and `Util.add` may.
        if uses & self.owners or any(token.text == "this" for token in tokens):
            uses |= members
        return Part(self, frozenset(names), frozenset(uses), node.start_byte, node.end_byte, parent, members)

    def hidden_uses(self, node: Node, tokens: Sequence[Token]) -> set[str]:
        """Names that the analysis of scopes takes for members or locals."""
        return set()

    def function_part(self, node: Node, name: Node, parent: Part | None) -> Part:
        own = text_of(name).rpartition("::")[2].strip()
        part = self.part_of(node, [own], parent)
        # A call of its own name may mean another overload.
        repeats = sum(text_of(inner) == own for inner in walk(node) if not inner.child_count) > 1
        return replace(part, uses=part.uses | {own}) if repeats else part

    def part_around(self, node: Node) -> Part:
        stretch = self._stretch_at(node.start_byte)
        return stretch.part or self.part_of(node, [_UNUSED], None)

    def tokens(self, part: Part) -> Sequence[Token]:
        return self._tokens.get(part, ())

    def assigned_in(self, routine: Routine) -> Collection[str]:
        return assigned_names(routine.function.node)

    def copy_into(
        self, listing: Listing, parts: Iterable[Part], edits: Iterable[Edit], added: Mapping[int, str]
    ) -> None:
        """The file with only these of its parts. What is `added` at an offset gets a line of its own."""
        ordered, cuts = sorted(edits, key=lambda edit: edit.start), sorted(added)
        starts = [edit.start for edit in ordered]
        for stretch in sorted(each for part in (None, *parts) for each in self._stretches_of.get(part, ())):
            inside = cuts[bisect_left(cuts, stretch.start) : bisect_left(cuts, stretch.end)]
            for start, end in pairwise(sorted({stretch.start, *inside, stretch.end})):
                if start in added:
                    listing.add(added[start])
                own = ordered[bisect_left(starts, start) : bisect_left(starts, end)]
                line = bisect_left(self._line_ends, start) + 1
                listing.copy(apply_edits(self.code, own, start, end), self.path, line)

    def _stretch_at(self, offset: int) -> _Stretch:
        return self._stretches[bisect_right(self._stretches, offset, key=lambda each: each.start) - 1]

    @cached_property
    def _stretches(self) -> list[_Stretch]:
        stretches, around, at = [], list[Part](), 0
        for part in [*sorted(self.parts, key=lambda part: (part.start, -part.end)), None]:
            start = part.start if part else len(self.code)
            while around and around[-1].end <= start:
                stretches.append(_Stretch(at, at := around[-1].end, around.pop()))
            stretches.append(_Stretch(at, at := start, around[-1] if around else None))
            around += [part] if part else []
        return [stretch for stretch in stretches if stretch.start < stretch.end]

    @cached_property
    def _stretches_of(self) -> dict[Part | None, list[_Stretch]]:
        index = defaultdict(list)
        for stretch in self._stretches:
            if not _BLANK.fullmatch(self.code, stretch.start, stretch.end):
                index[stretch.part].append(stretch)
        return index

    @cached_property
    def _tokens(self) -> dict[Part | None, list[Token]]:
        index = defaultdict(list)
        for token in self.syntax.tokens_of(self.root):
            if token.start >= 0:
                index[self._stretch_at(token.start).part].append(token)
        return index

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer(b"\n", self.code)]


def by_file(parts: Iterable[Part]) -> dict[BraceHarness, list[Part]]:
    index = defaultdict(list)
    for part in parts:
        assert isinstance(part.file, BraceHarness)
        index[part.file].append(part)
    return index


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
