"""A file on its way to being translated: its units, their candidates, and what became of each."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from transglot.api.syntax_errors import describe
from transglot.checker.verdicts import Verdict
from transglot.languages.layout import ENTRY, Item, Layout, Role, layout_of
from transglot.syntax import Function, Kind
from transglot.syntax.trees import first_error, place_of


@dataclass(eq=False)
class Unit:
    """What is translated, and stands or falls, as one."""

    item: Item
    name: str = ""  # of a function, in the target
    lead: list[str] = field(default_factory=list)  # the comments above it
    function: Function | None = None  # what an engine reads; globals and top-level code are wrapped in one
    engine: str | None = None
    candidates: list[str] = field(default_factory=list)  # best first; all parse
    guess: str = ""  # an answer that is not fit to be live code
    chosen: int | None = None
    verdict: Verdict | None = None
    place: tuple[int, int] | None = None  # of the construct that stopped it, where that is not its start

    def refuse(self, reason: str, compiler_message: str = "") -> None:
        self.guess = self.guess or next(iter(self.candidates), "")
        self.candidates, self.chosen = [], None
        self.verdict = Verdict("untranslated", reason, compiler_message=compiler_message)


@dataclass
class Draft:
    code: str
    stem: str
    source: Layout
    target: Layout
    units: list[Unit]
    names: dict[str, str]  # all that the file declares, with its name in the target
    support: list[str] = field(default_factory=list)  # what the candidates may use besides the units

    @classmethod
    def of(cls, code: str, stem: str, source: str, target: str) -> "Draft":
        reader, writer = layout_of(source), layout_of(target)
        units = list(_units(reader.items(code)))
        declared = [name for unit in units for name in unit.item.names]
        declared += [u.item.function.name for u in units if u.item.role is Role.FUNCTION and u.item.function]
        names: dict[str, str] = {}
        for name in dict.fromkeys(declared):
            usable = writer.syntax.usable_name(name)
            while usable == ENTRY or (usable != name and usable in declared) or usable in names.values():
                usable += "_"
            names[name] = usable
        draft = cls(code, stem, reader, writer, units, names)
        taken: set[str] = set()
        for unit in units:
            draft._prepare(unit, taken)
        return draft

    def _prepare(self, unit: Unit, taken: set[str]) -> None:
        item = unit.item
        if item.role is Role.COMMENT:
            return
        if fault := first_error(item.function.outer if item.function else item.node):
            unit.place = place_of(fault, self.code.encode())
            unit.refuse(describe(fault))
        elif item.role is Role.OTHER:
            unit.refuse(
                f"only functions, globals and the entry point are translated, not this {item.construct}"
            )
        if item.role is Role.FUNCTION and item.function:
            name = self.names[item.function.name]
            key = name + item.function.signature * self.target.has_overloads
            if key in taken:
                unit.refuse(f"the target would take it for a redefinition of the earlier `{name}`")
                return
            taken.add(key)
            unit.name = name
        if not unit.verdict:
            unit.function = (
                item.function if item.role is Role.FUNCTION else self.source.wrapped(item.statements)
            )

    @property
    def met_trouble(self) -> bool:
        return any(unit.verdict and unit.verdict.is_transient for unit in self.units)

    def class_names(self) -> set[str]:
        """What the file declares in the parts that are not translated."""
        others = (unit.item.code for unit in self.units if unit.item.role is Role.OTHER)
        return {t.text for code in others for t in self.source.syntax.tokens(code) if t.kind is Kind.BOUND}

    def outside_names(self, unit: Unit) -> set[str]:
        """The names that a unit takes from the rest of the file, or from nowhere that is known."""
        syntax = self.source.syntax
        tokens = syntax.tokens_of(unit.function.outer) if unit.function else []
        free = {token.text for token in tokens if token.kind is Kind.FREE}
        return {name for name in free if name in self.names or name not in syntax.standard_names}


def _units(items: list[Item]) -> Iterator[Unit]:
    """Comments join the item below them, and all top-level statements become one entry, which comes last."""
    lead: list[Item] = []
    steps: list[Item] = []
    has_entry = False
    last: Unit | None = None
    for before, item in zip([None, *items], items, strict=False):
        if (
            item.role is Role.COMMENT
            and last
            and before is last.item
            and before.node.end_point.row + 1 == item.line
        ):
            last.lead.append(item.statements)  # It ends the line of what it is about.
            continue
        if item.role is Role.COMMENT:
            if lead and lead[-1].node.end_point.row + 2 < item.line:  # a blank line parts them
                yield Unit(lead[0], lead=[comment.statements for comment in lead])
                lead = []
            lead.append(item)
            continue
        if item.role is Role.ENTRY and not item.function:
            steps += [*(replace(comment, statements=comment.code) for comment in lead), item]
        else:
            if item.role is Role.ENTRY and has_entry:
                item = replace(item, role=Role.OTHER, construct="second entry point")
            has_entry |= item.role is Role.ENTRY
            yield (last := Unit(item, lead=[comment.statements for comment in lead]))
        lead = []
    if steps:
        first = next(step for step in steps if step.role is Role.ENTRY)
        faulty = next((step for step in steps if step.node.has_error), first)
        code, statements = ("\n".join(getattr(step, f) for step in steps) for f in ("code", "statements"))
        yield Unit(replace(first, node=faulty.node, code=code, statements=statements))
    if lead:
        yield Unit(lead[0], lead=[comment.statements for comment in lead])
