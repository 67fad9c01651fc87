"""A program as the rules translated it: its files, and what became of each function."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from textwrap import dedent
from typing import NamedTuple

from msgspec.structs import replace

from transglot import rules
from transglot.api.report import MODULE, FunctionReport
from transglot.api.syntax_errors import syntax_error_in
from transglot.api.wording import GLOBAL_NOT_RUN, mismatch_notice, with_top_level
from transglot.checker.jobs import FunctionVerdict
from transglot.checker.verdicts import Verdict
from transglot.ir.nodes import Function
from transglot.ir.refusal import SYNTAX_ERROR, Place, Refusal
from transglot.languages import syntax_of
from transglot.languages.layout import layout_of
from transglot.languages.writing.outline import Piece, text_of, uses
from transglot.passes.naming import globals_of

ENGINE = "rules"
_NOT_NEEDED = "the translation needs no code for it"
_NOT_FOUND = "the checker did not find it in the translation"
_NOT_KNOWN = "the checker does not know it"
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

    language: str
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

    @property
    def needs_no_code(self) -> bool:
        """Such as a destructor that only frees. The checker may verify it through its class."""
        return bool(self.heading) and not self.is_live and not self.outcome.refusal

    @property
    def is_verified(self) -> bool:
        return self.is_live and self.result is not None and self.result.verdict.status == "verified"

    @property
    def needs_model(self) -> bool:
        """The model knows only free functions."""
        is_free = self.outcome.role is rules.Role.FUNCTION and not self.outcome.is_member
        return is_free and bool(self.heading) and self.verdict().status in ("untranslated", "mismatch")

    def verdict(self, why_unchecked: str = "") -> Verdict:
        """`why_unchecked` is for a run that checks nothing."""
        if self.code is None and (refusal := self.outcome.refusal):
            message = self.result.verdict.compiler_message if self.result else ""
            return Verdict("untranslated", self._why(refusal), compiler_message=message)
        if self.result and (self.is_live or self.result.verdict.status == "verified"):
            is_lost = self.result.verdict.status == "untranslated"
            return Verdict("unchecked", _NOT_FOUND) if is_lost else self.result.verdict
        idle = GLOBAL_NOT_RUN if self.outcome.role is rules.Role.GLOBALS else _NOT_NEEDED
        return Verdict("unchecked", why_unchecked or (_NOT_KNOWN if self.is_live else idle))

    def _why(self, refusal: Refusal) -> str:
        if refusal.construct == SYNTAX_ERROR:
            return syntax_error_in(self.source, self.language)
        return f"the rules do not translate {refusal.construct}"

    @cached_property
    def source(self) -> str:
        first, offset = self.outcome.place.line, self.file.offset
        lines = _lines(self.file.code)[first - offset - 1 : max(self.outcome.last_line, first) - offset]
        return dedent("\n".join(lines)).strip("\n")


@dataclass(eq=False)
class Program:
    request: rules.Request
    stdin: Sequence[str] = ()
    compiler_messages: dict[str, str] = field(default_factory=dict)
    """By the source's path, for those that were checked: why its translation as a whole does not compile."""
    troubles: set[str] = field(default_factory=set)
    """The sources whose check met trouble that may pass, in any attempt at this program."""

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
            yield Entry(self.request.source, file, outcome, here.pop(0) if here else None, subject)
        spans = [outcome for _, outcome in outcomes if outcome.refusal or outcome.role is rules.Role.GLOBALS]
        for line, rest in waiting.items():
            around = (
                next((each for each in spans if each.place.line <= line <= each.last_line), None)
                if rest
                else None
            )
            left_out = rules.Outcome(Place(line, 1), line, rules.Role.SILENT, refusal=_LEFT_OUT)
            yield from (Entry(self.request.source, file, around or left_out, heading) for heading in rest)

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
        target, verdict = layout_of(self.request.target), entry.verdict()
        if verdict.status == "mismatch":
            yield target.comment(mismatch_notice(verdict))
        elif verdict.status == "untranslated":
            yield target.comment(f"UNTRANSLATED: {verdict.reason}\n{entry.source}")
            if entry.guess:
                yield target.comment(f"A guess, not to be trusted:\n{target.format(entry.guess).strip()}")

    # Its report

    def reports(self, why_unchecked: str) -> dict[str, list[FunctionReport]]:
        """By the source's path."""
        functions = {file.path: list[FunctionReport]() for file in self.request.files}
        top_level = defaultdict[str, list[FunctionReport]](list)
        for entry in self._reported():
            outcome, heading, offset = entry.outcome, entry.heading, entry.file.offset
            name, signature, line = heading[1:4] if heading else (MODULE, "", outcome.place.line - offset)
            verdict = entry.verdict(why_unchecked)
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

    def _reported(self) -> Iterator[Entry]:
        """Top-level code is left out where the reports on functions already speak for it."""
        named = {id(each.outcome) for each in self.entries if each.heading}
        tested = uses(e.subject for e in self.entries if e.is_verified and isinstance(e.subject, Function))
        for entry in self.entries:
            outcome = entry.outcome
            if entry.heading:
                yield entry
            elif outcome.refusal:
                if outcome.refusal.construct != SYNTAX_ERROR or id(outcome) not in named:
                    yield entry
            elif outcome.role in (rules.Role.ENTRY, rules.Role.GLOBALS) and outcome.place.column > 0:
                is_global = outcome.role is rules.Role.GLOBALS
                variables = (
                    globals_of(entry.subject) if is_global and isinstance(entry.subject, Function) else []
                )
                if not variables or any(each not in tested for each in variables):
                    yield entry

    def target_names(self) -> dict[str, dict[str, str]]:
        """By the source's path and the function's name in the report."""
        names = {file.path: dict[str, str]() for file in self.request.files}
        for entry in (each for each in self.entries if each.outcome.name):
            names[entry.file.path][entry.heading.qualified_name if entry.heading else MODULE] = (
                entry.outcome.name
            )
        return names


@lru_cache(maxsize=4)
def _lines(code: str) -> list[str]:
    return code.split("\n")
