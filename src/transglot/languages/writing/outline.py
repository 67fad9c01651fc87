"""From the text of each function to whole files: what stands where, and what each part needs."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from transglot.ir import nodes as n
from transglot.ir.classes import by_home
from transglot.ir.traversal import walk
from transglot.languages import syntax_of
from transglot.passes.naming import globals_of
from transglot.passes.objects import classes_in

if TYPE_CHECKING:
    from transglot.languages.writing.base import Writer

Item = n.Class | n.Function
"""What stands in a file on its own. A function here has no owner."""
AnyWriter = TypeVar("AnyWriter", bound="Writer")


class Piece(NamedTuple):
    code: str
    about: Item | None = None
    """Set on the one piece above which a notice on it belongs."""
    depth: int = 0
    is_tight: bool = False
    """No blank line comes before it."""


class Written(NamedTuple):
    path: str
    pieces: list[Piece]
    imports_at: int
    """How many pieces come before the imports of the standard library."""
    imports: Sequence[str] = ()
    """Those that its names do not show."""
    own_names: frozenset[str] = frozenset()
    """What it takes from other files, and so must not import from the standard library."""


def uses(functions: Iterable[n.Function]) -> dict[n.Class | n.Function | n.Variable, None]:
    """The classes, functions, globals and fields that these name, in order."""
    found: dict[n.Class | n.Function | n.Variable, None] = {}
    for function in functions:
        nodes = walk([*function.parameters, *function.defaults, *function.body])
        for node in nodes:
            if isinstance(node, n.Invoke):
                found[node.function] = None
            elif isinstance(node, n.Variable) and node.is_global:
                found[node] = None
            elif isinstance(node, n.Try):
                found |= {
                    each: None for h in node.handlers for each in h.failures if isinstance(each, n.Class)
                }
        types = dict.fromkeys(
            [function.result, *(node.type for node in nodes if not isinstance(node, n.Statement))]
        )
        found |= {home: None for each in types for home in classes_in(each)}
    return found


class Outline(ABC, Generic[AnyWriter]):
    def __init__(
        self, writer: AnyWriter, texts: Mapping[n.Function, str], leads: Mapping[object, str], support: str
    ) -> None:
        """`leads` are the comments above each item and field, and for a file's path those at its two ends.
        `support` is the path, without a suffix, of the helpers that several files share."""
        self.writer, self.module, self.texts, self.leads = writer, writer.module, texts, leads
        self.support = support
        self.parts = defaultdict[n.Function, list[n.Function]](list)
        for function in self.module.functions:
            self.parts[function.owner or function] += [function] * (function in texts)
        shown = [f for f in self.module.functions if not f.owner and (self.parts[f] or f.refusal)]
        self.members = by_home(sorted((f for f in shown if self.is_member(f)), key=lambda each: each.place))
        self.items: dict[str, list[Item]] = {file.output: [] for file in self.module.files}
        tops: list[Item] = [*self.module.classes, *(f for f in shown if not self.is_member(f))]
        for item in sorted(tops, key=lambda each: (getattr(each, "role", 0) is n.Role.ENTRY, each.place)):
            self.items[writer.unit_of(item)].append(item)
        self._holders = {
            v: f.owner or f for f in self.module.functions if f.role is n.Role.GLOBALS for v in globals_of(f)
        }
        self._needs: dict[Item, list[Item]] = {}

    @abstractmethod
    def files(self) -> list[Written]: ...

    def is_member(self, function: n.Function) -> bool:
        """Whether it is written inside its class."""
        return function.home is not None and (
            function.role is not n.Role.GLOBALS or function in self.writer.inner
        )

    def item_of(self, used: n.Class | n.Function | n.Variable) -> Item | None:
        found = self._holders.get(used, used.home) if isinstance(used, n.Variable) else used
        if isinstance(found, n.Function):
            found = found.owner or found
            return found.home if self.is_member(found) else found
        return found

    def needs(self, item: Item) -> list[Item]:
        """Of a class: its bases, its fields' types, and all that its members need."""
        if item not in self._needs:
            found: list[Item | None]
            if isinstance(item, n.Class):
                statics = (v for each in self.writer.members[item] for v in globals_of(each))
                types = (*item.bases, *(each.type for each in (*item.fields, *statics)))
                found = [home for each in types for home in classes_in(each)]
                found += [need for each in self.members[item] for need in self.needs(each)]
            else:
                found = [item.home, *map(self.item_of, uses(self.parts[item]))]
            self._needs[item] = [each for each in dict.fromkeys(found) if each and each is not item]
        return self._needs[item]

    def reached(self, items: Iterable[Item]) -> list[Item]:
        """All that running these may need."""
        found = list(items)
        seen = set(found)
        for item in found:
            found += [each for each in self.needs(item) if each not in seen]
            seen.update(self.needs(item))
        return found

    @staticmethod
    def in_order(items: Sequence[Item], earlier: Callable[[Item], Iterable[Item]]) -> list[Item]:
        """As they are, but that each comes after those of them that it has `earlier`."""
        waiting, ordered = set(items), []
        stack: list[tuple[Item | None, Iterator[Item]]] = [(None, iter(items))]
        while stack:
            if (following := next((each for each in stack[-1][1] if each in waiting), None)) is not None:
                waiting.remove(following)
                stack.append((following, iter(earlier(following))))
            elif done := stack.pop()[0]:
                ordered.append(done)
        return ordered

    # Pieces

    def led(self, key: object, piece: Piece) -> list[Piece]:
        """With the comments that stood above it."""
        if not (lead := self.leads.get(key)):
            return [piece]
        comment = Piece(lead.rstrip(), None, piece.depth, piece.is_tight and "\n" not in lead)
        return [comment, piece._replace(is_tight=not lead.endswith("\n"))]

    def function_pieces(self, function: n.Function, before: Item | None, depth: int = 0) -> list[Piece]:
        """Globals on successive lines stay so."""
        code = "\n\n".join(self.texts[each] for each in self.parts[function])
        is_tight = (
            isinstance(before, n.Function)
            and before.role is function.role is n.Role.GLOBALS
            and len(self.parts[before]) == len(self.parts[function]) == 1
            and function.place.line - before.last_line in (0, 1)
        )
        return self.led(function, Piece(code, function, depth, is_tight))

    def listed(self, items: Sequence[Item], depth: int = 0) -> Iterator[Piece]:
        for before, item in zip([None, *items], items, strict=False):
            if isinstance(item, n.Function):
                yield from self.function_pieces(item, before, depth)
            elif item.refusal:
                yield from self.led(item, Piece("", item, depth))
            else:
                yield from self.class_pieces(item, depth)

    @abstractmethod
    def class_pieces(self, home: n.Class, depth: int) -> Iterable[Piece]: ...

    def ends(self, unit: str, which: str) -> list[Piece]:
        """The comments at a file's `start` or `end`."""
        return [Piece(text.rstrip())] if (text := self.leads.get((unit, which))) else []

    def helpers(self, unit: str | None, depth: int = 0) -> list[Piece]:
        """Those of one file, unless it shares a file of them with others. For None, those of all."""
        if (unit is None) != self.writer.is_project:
            return []
        return [Piece(code, depth=depth) for code in self.writer.support()]


def tight(pieces: Iterable[Piece]) -> list[Piece]:
    """With no blank line before the first."""
    return [each._replace(is_tight=True) if at == 0 else each for at, each in enumerate(pieces)]


def text_of(
    written: Written, language: str, code_of: Callable[[Piece], str] = lambda piece: piece.code
) -> str:
    """The unformatted file, with the imports that it needs."""
    texts = ((piece, indent(code_of(piece), "    " * piece.depth)) for piece in written.pieces)
    blocks = [("\n" if piece.is_tight else "\n\n") + text if text else "" for piece, text in texts]
    standard = syntax_of(language).imports(code) if (code := "".join(blocks)) else []
    needed = (line for line in standard if re.findall(r"\w+", line)[-1] not in written.own_names)
    lines = sorted({*needed, *written.imports}, key=_import_rank)
    imports = "\n".join(lines).replace("\nusing", "\n\nusing")
    blocks.insert(written.imports_at, f"\n\n{imports}\n" if lines else "")
    return "".join(blocks).strip("\n") + "\n" * bool(code)


def _import_rank(line: str) -> tuple[bool, bool, str]:
    return line.startswith("using"), line.startswith(("from", "import static")), line
