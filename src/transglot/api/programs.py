"""A program as the rules translated it: its files, and what became of each function."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from textwrap import dedent
from typing import NamedTuple

from msgspec.structs import replace

from transglot import rules
from transglot.api.assembly import mismatch_notice, with_top_level
from transglot.api.drafts import GLOBAL_NOT_RUN, MODULE
from transglot.api.report import FunctionReport
from transglot.checker.jobs import FunctionVerdict
from transglot.checker.verdicts import Verdict
from transglot.ir.refusal import Place, Refusal
from transglot.languages import syntax_of
from transglot.languages.layout import layout_of
from transglot.languages.writing.outline import Piece, text_of

ENGINE = "rules"
_NOT_NEEDED = "the translation needs no code for it"
_LEFT_OUT = Refusal("a function that the preprocessor leaves out")


class Heading(NamedTuple):
    """A function of the source, as the report names it."""

    name: str
    qualified_name: str
    signature: str
    line: int
    first_line: int
    """With its decorators or template header."""


@lru_cache(maxsize=512)
def headings(language: str, code: str) -> list[Heading]:
    found = syntax_of(language).functions(code)
    return [
        Heading(f.name, f.qualified_name, f.signature, f.line, f.outer.start_point.row + 1) for f in found
    ]


@dataclass(eq=False)
class Entry:
    """A function of the source, or some of its top-level code."""

    file: rules.File
    outcome: rules.Outcome
    heading: Heading | None = None
    subject: object = None
    result: FunctionVerdict | None = None
    engine: str = ENGINE
    code: str | None = None
    """What stands in place of the rules' answer."""
    guess: str = ""

    @property
    def key(self) -> tuple[Place, Heading | None]:
        """The same in every translation of the program."""
        return self.outcome.place, self.heading

    @property
    def is_live(self) -> bool:
        """Whether the translation has code for it that could be run."""
        has_code = bool(self.outcome.name) and not self.outcome.refusal
        return self.code is not None or (
            has_code and (bool(self.heading) or self.outcome.role is rules.Role.ENTRY)
        )

    def verdict(self, otherwise: str) -> Verdict:
        """`otherwise` says why it was not checked."""
        if self.code is None and (refusal := self.outcome.refusal):
            message = self.result.verdict.compiler_message if self.result else ""
            return Verdict(
                "untranslated", f"the rules do not translate {refusal.construct}", compiler_message=message
            )
        if self.result:
            return self.result.verdict
        is_global = self.outcome.role is rules.Role.GLOBALS
        return Verdict(
            "unchecked", otherwise if self.is_live else GLOBAL_NOT_RUN if is_global else _NOT_NEEDED
        )


@dataclass(eq=False)
class Program:
    request: rules.Request
    stdin: Sequence[str] = ()
    wanted: Collection[str] | None = None
    """The paths of the files to check and report on, if not all."""

    @cached_property
    def output(self) -> rules.Output:
        return rules.translate(self.request)

    @cached_property
    def entries(self) -> list[Entry]:
        files, found = self.request.files, list[Entry]()
        starts = [file.offset for file in files]
        own = defaultdict[int, list[tuple[object, rules.Outcome]]](list)
        for subject, outcome in sorted(self.output.outcomes.items(), key=lambda each: each[1].place):
            own[bisect_right(starts, outcome.place.line - 1) - 1].append((subject, outcome))
        for at, file in enumerate(files):
            found += self._entries_of(file, own[at])
        return found

    @cached_property
    def about(self) -> dict[object, Entry]:
        """By what a piece is about."""
        return {each.subject: each for each in self.entries if each.subject is not None}

    def _entries_of(
        self, file: rules.File, outcomes: Sequence[tuple[object, rules.Outcome]]
    ) -> Iterator[Entry]:
        waiting = defaultdict[int, list[Heading]](list)
        for heading in headings(self.request.source, file.code):
            waiting[heading.first_line + file.offset].append(heading)
        for subject, outcome in outcomes:
            here = waiting[outcome.place.line] if outcome.is_function else []
            yield Entry(file, outcome, here.pop(0) if here else None, subject)
        spans = [outcome for _, outcome in outcomes if outcome.refusal or outcome.role is rules.Role.GLOBALS]
        for line, rest in waiting.items():
            around = (
                next((each for each in spans if each.place.line <= line <= each.last_line), None)
                if rest
                else None
            )
            left_out = rules.Outcome(Place(line, 1), line, rules.Role.SILENT, refusal=_LEFT_OUT)
            yield from (Entry(file, around or left_out, heading) for heading in rest)

    # Its files

    def texts(self, with_notices: bool = True) -> dict[str, str]:
        """By path, unformatted."""
        code_of = partial(self._code_of, with_notices=with_notices)
        return {each.path: text_of(each, self.request.target, code_of) for each in self.output.files}

    def _code_of(self, piece: Piece, with_notices: bool) -> str:
        entry = self.about.get(piece.about)
        parts = list(self._notices(entry)) if entry and with_notices else []
        parts.append(piece.code if not entry or entry.code is None else entry.code)
        return "\n".join(filter(None, parts))

    def _notices(self, entry: Entry) -> Iterator[str]:
        target, verdict = layout_of(self.request.target), entry.verdict("")
        if verdict.status == "mismatch":
            yield target.comment(mismatch_notice(verdict))
        elif verdict.status == "untranslated":
            yield target.comment(f"UNTRANSLATED: {verdict.reason}\n{_source_of(entry)}")
            if entry.guess:
                yield target.comment(f"A guess, not to be trusted:\n{target.format(entry.guess).strip()}")

    # Its report

    def reports(self, otherwise: str) -> dict[str, list[FunctionReport]]:
        """By the source's path."""
        functions = {file.path: list[FunctionReport]() for file in self.request.files}
        top_level = defaultdict[str, list[FunctionReport]](list)
        for entry in self.entries:
            outcome, heading, offset = entry.outcome, entry.heading, entry.file.offset
            is_code = outcome.role in (rules.Role.ENTRY, rules.Role.GLOBALS) and outcome.place.column > 0
            if not (heading or outcome.refusal or is_code):
                continue
            name, signature, line = heading[1:4] if heading else (MODULE, "", outcome.place.line - offset)
            verdict = entry.verdict(otherwise)
            verdict = replace(verdict, notes=[*verdict.notes, *outcome.notes])
            report = FunctionReport.from_verdict(
                verdict, name=name, signature=signature, line=line, engine=entry.engine
            )
            if report.status == "untranslated" and outcome.refusal:
                place = outcome.refusal.place or outcome.place
                is_here = 0 < place.line - offset <= len(_lines(entry.file.code))
                report.line, report.column = (place.line - offset, place.column) if is_here else (line, 1)
            (functions if heading else top_level)[entry.file.path].append(report)
        return {path: with_top_level(own, top_level[path]) for path, own in functions.items()}


def _source_of(entry: Entry) -> str:
    first, last = entry.outcome.place, max(entry.outcome.last_line, entry.outcome.place.line)
    lines = _lines(entry.file.code)[first.line - entry.file.offset - 1 : last - entry.file.offset]
    return dedent("\n".join(lines)).strip("\n")


@lru_cache(maxsize=4)
def _lines(code: str) -> list[str]:
    return code.split("\n")
