"""Choosing among the candidate translations of a file's functions, callees first."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from transglot.checker.attempt import Attempt, Standing, attempt, broken, compile_only
from transglot.checker.binding import Binding
from transglot.checker.blame import blaming
from transglot.checker.jobs import Choice, FileJob
from transglot.checker.scheduling import Memo, Task, gather, pause
from transglot.checker.source import Source
from transglot.checker.subject import Subject
from transglot.checker.verdicts import Verdict
from transglot.languages import syntax_of
from transglot.languages.harnesses import harness_of
from transglot.languages.running import CompileError
from transglot.syntax.trees import first_error, text_of

_MOST_PASSES = 3


class CandidateCheck:
    """Functions are known by their place in the job."""

    def __init__(self, job: FileJob) -> None:
        self._job = job
        self._syntax = syntax_of(job.target_language)
        self._choices: dict[int, Choice] = {}
        self.languages = (job.source_language, job.target_language)
        self.size = len(job.functions)

    def check(self) -> Task[list[Choice]]:
        wanted = [source for place, source in self._sources.items() if self._job.functions[place].candidates]
        yield from gather(source.prepare() for source in wanted)
        cycles = {tuple(sorted({place} | self._partners(place))) for place in range(self.size)}
        yield from gather(map(self._settle, sorted(cycles)))
        return [self._choices[place] for place in range(self.size)]

    def without_running(self, reason: str) -> list[Choice]:
        return [self._unrun(place, Verdict("unchecked", reason)) for place in range(self.size)]

    def transient(self, answer: list[Choice]) -> list[Choice]:
        return [Choice(each.index, each.verdict.transient()) for each in answer]

    @cached_property
    def _sources(self) -> dict[int, Source]:
        harness = harness_of(self._job.source_language)(self._job.source_code)
        unclaimed, sources, memo = list(harness.routines), {}, Memo()
        for place, function in enumerate(self._job.functions):
            wanted = (function.line, function.qualified_name.rpartition(".")[2])
            if routine := next((r for r in unclaimed if (r.function.line, r.function.name) == wanted), None):
                unclaimed.remove(routine)
                sources[place] = Source(Subject(harness, routine), memo)
        return sources

    @cached_property
    def _callees(self) -> dict[int, list[int]]:
        places = {source.subject.routine: place for place, source in self._sources.items()}
        callees: dict[int, list[int]] = {place: [] for place in range(self.size)}
        for place, source in self._sources.items():
            used = source.subject.harness.callees(source.subject.routine)
            callees[place] = [places[routine] for routine in used if routine in places]
        return callees

    def _partners(self, place: int) -> set[int]:
        """The functions that it calls and that call it."""
        return {other for other in self._callees[place] if place in self._callees[other]}

    def _settle(self, cycle: Sequence[int]) -> Task[None]:
        """Functions that call each other are tried with each other's best so far, until nothing changes."""
        below = [callee for callee in self._callees[cycle[0]] if callee not in cycle]
        while any(callee not in self._choices for callee in below):
            yield from pause()
        blame = self._blame({callee: self._choices[callee] for callee in below})
        indices = {callee: self._choices[callee].index for callee in below}
        indices |= {place: next(iter(self._parsing(place)), None) for place in cycle}
        chosen: dict[int, Choice] = {}
        for _ in range(_MOST_PASSES):
            assumed = dict(indices)
            for place in cycle:
                chosen[place] = yield from self._choose(place, indices, blame)
                indices[place] = chosen[place].index
            if len(cycle) == 1 or indices == assumed:
                break
        else:
            unsettled = Verdict(
                "unchecked", "no candidates of the functions that call each other agree together"
            )
            chosen = {
                place: Choice(choice.index, unsettled) if choice.index is not None else choice
                for place, choice in chosen.items()
            }
        blame = self._blame(chosen)
        for place, choice in chosen.items():
            self._choices[place] = (
                Choice(choice.index, blame) if blame and choice.verdict.status == "verified" else choice
            )

    def _blame(self, choices: Mapping[int, Choice]) -> Verdict | None:
        return blaming(
            (self._job.functions[place].qualified_name, choice.verdict) for place, choice in choices.items()
        )

    def _choose(self, place: int, indices: Mapping[int, int | None], blame: Verdict | None) -> Task[Choice]:
        if place not in self._sources:
            return self._unrun(place, Verdict("unchecked", "the checker runs only functions"))
        absent = [callee for callee in self._callees[place] if indices[callee] is None]
        if absent or not self._job.functions[place].candidates:
            missing = self._blame({callee: Choice(None, Verdict("untranslated")) for callee in absent})
            return self._unrun(place, blame or missing or Verdict("unchecked"))
        # The grammars reject some valid code, so the compiler has the last word if nothing else is left.
        parsing = self._parsing(place) or [0]
        attempts: dict[int, Attempt] = {}
        # Most first candidates are right. After a wrong one, the rest share one compile.
        for group in (parsing[:1], parsing[1:]):
            tried = yield from gather(self._attempt(place, index, indices, blame) for index in group)
            attempts |= zip(group, tried, strict=True)
            is_hopeless = bool(blame or self._sources[place].obstacle)
            if attempts[parsing[0]].standing <= (Standing.NOT_RUN if is_hopeless else Standing.AGREES):
                break
        best = min(attempts, key=lambda index: _merit(attempts[index]))
        verdict = yield from attempts[best].final_verdict()
        return Choice(None if attempts[best].standing is Standing.BROKEN else best, verdict)

    def _attempt(
        self, place: int, index: int, indices: Mapping[int, int | None], blame: Verdict | None
    ) -> Task[Attempt]:
        function, source = self._job.functions[place], self._sources[place]
        # A function has more callees than any of those that it calls, so this puts callees first.
        callees = sorted(self._callees[place], key=lambda callee: len(self._callees[callee]))
        early: list[str] = []
        late: list[str] = []
        for callee in callees:
            text = self._job.functions[callee].candidates[indices[callee] or 0]
            is_needed_by_globals = re.search(
                rf"\b{re.escape(self._job.functions[callee].target_name)}\s*\(", self._preamble
            )
            (early if is_needed_by_globals else late).append(text)
        own = function.candidates[index]
        harness = harness_of(self._job.target_language).assemble([*early, self._preamble, *late, own])
        if harness.error:
            return broken(CompileError(harness.error))
        count = sum(each.name == function.target_name for each in self._syntax.functions(own))
        named = [
            Subject(harness, routine)
            for routine in harness.routines
            if routine.function.name == function.target_name
        ]
        if not count or not named:
            if error := self._syntax_error(own):
                return broken(CompileError(error))
            return broken(CompileError(f"it does not define `{function.target_name}`"))
        parameters = source.subject.signature.parameters
        target = min(
            named[-count:],
            key=lambda each: Binding.between(parameters, each.signature.parameters, True) is None,
        )
        if not blame:
            return (yield from attempt(source, target))
        compiled = yield from compile_only(target, "")
        return compiled if compiled.standing is Standing.BROKEN else Attempt(Standing.NOT_RUN, blame)

    @cached_property
    def _preamble(self) -> str:
        """Without the declarations that do not parse, which would take the functions down with them."""
        root = self._syntax.parse(self._job.preamble).root_node
        return (
            "\n".join(text_of(node) for node in root.children if not node.has_error)
            if root.has_error
            else self._job.preamble
        )

    def _parsing(self, place: int) -> list[int]:
        """The candidates that parse, without repeats."""
        candidates = list(self._job.functions[place].candidates)
        return [
            index
            for index, text in enumerate(candidates)
            if candidates.index(text) == index and not self._syntax.parse(text).root_node.has_error
        ]

    def _unrun(self, place: int, verdict: Verdict) -> Choice:
        candidates = self._job.functions[place].candidates
        if parsing := self._parsing(place):
            return Choice(parsing[0], verdict)
        if not candidates:
            return Choice(None, Verdict("untranslated", "there is no candidate"))
        return Choice(None, broken(CompileError(self._syntax_error(candidates[0]))).verdict)

    def _syntax_error(self, code: str) -> str:
        error = first_error(self._syntax.parse(code).root_node)
        return f"syntax error at line {error.start_point.row + 1}" if error else ""


def _merit(tried: Attempt) -> tuple[object, ...]:
    """Among wrong candidates, the one that is right most often. Ties go to the better rank."""
    return (
        tried.standing,
        tried.verdict.status != "verified",
        -tried.agreement * (tried.standing is Standing.DIFFERS),
    )
