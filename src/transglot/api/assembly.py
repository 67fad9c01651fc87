"""From a settled draft to its file and its report. Whatever is not right says so in both."""

from collections.abc import Iterator

from transglot.api.drafts import Draft, Unit
from transglot.api.report import MODULE, FunctionReport
from transglot.api.wording import mismatch_notice, with_top_level
from transglot.checker.verdicts import Verdict
from transglot.languages.layout import Role
from transglot.syntax import Kind


def assemble(draft: Draft) -> str:
    """The unformatted file."""
    stubs: set[str] = set()
    blocks: list[str] = []
    for before, unit in zip([None, *draft.units], draft.units, strict=False):
        if block := "\n".join(_block(draft, unit, stubs)):
            blocks.append(
                f"{blocks.pop()}\n{block}" if before and blocks and _are_neighbours(before, unit) else block
            )
    return draft.target.file(draft.stem, blocks)


def _are_neighbours(first: Unit, second: Unit) -> bool:
    """Globals on successive lines stay so."""
    are_globals = all(unit.item.role is Role.GLOBAL and unit.candidates for unit in (first, second))
    if not are_globals or any("\n\n" in unit.candidates[0] for unit in (first, second)):
        return False
    return second.item.line - first.item.node.end_point.row in (1, 2)


def _block(draft: Draft, unit: Unit, stubs: set[str]) -> Iterator[str]:
    target, verdict = draft.target, unit.verdict
    yield from map(target.comment, unit.lead)
    if unit.chosen is not None:
        if verdict and verdict.status == "mismatch":
            yield target.comment(mismatch_notice(verdict))
        yield unit.candidates[unit.chosen]
    elif verdict:
        yield target.comment(f"UNTRANSLATED: {verdict.reason}\n{unit.item.code}")
        if unit.guess:
            yield target.comment(f"A guess, not to be trusted:\n{_guess(draft, unit)}")
        stub = _stub(draft, unit)
        if stub and stub not in stubs:
            stubs.add(stub)
            yield stub


def _guess(draft: Draft, unit: Unit) -> str:
    return draft.target.format(unit.guess).strip()


def _stub(draft: Draft, unit: Unit) -> str:
    target = draft.target
    if unit.item.role is Role.ENTRY:
        return target.entry(target.throw("the entry point was not translated"))
    if not unit.name:
        return ""
    return target.stub(unit.name, _sound_header(draft, unit), f"{unit.name} was not translated")


def _sound_header(draft: Draft, unit: Unit) -> str | None:
    """The guess's header, which keeps callers compiling, if it names nothing unknown."""
    target, syntax = draft.target, draft.target.syntax
    for function in syntax.functions(unit.guess)[:1]:
        trial = target.stub(unit.name, header := target.header(function), "")
        unknown = [
            t for t in syntax.tokens(trial) if t.kind is Kind.FREE and t.text not in syntax.standard_names
        ]
        if function.name == unit.name and syntax.is_valid(trial) and not unknown:
            return header
    return None


def reports(draft: Draft) -> list[FunctionReport]:
    """One for each function and method, and one for all top-level code."""
    functions, top_level = [], []
    for unit in draft.units:
        if not unit.verdict:
            continue
        item = unit.item
        for function in [item.function] if item.function else item.methods:
            functions.append(
                _report(unit, unit.verdict, function.qualified_name, function.signature, function.line)
            )
        if not item.function and not item.methods:
            top_level.append(_report(unit, unit.verdict, MODULE, "", item.line))
    return with_top_level(functions, top_level)


def _report(unit: Unit, verdict: Verdict, name: str, signature: str, line: int) -> FunctionReport:
    report = FunctionReport.from_verdict(
        verdict, name=name, signature=signature, line=line, engine=unit.engine
    )
    if verdict.status == "untranslated":
        report.line, report.column = unit.place or (line, unit.item.column)
    return report
