"""Checking a whole translation that someone else made, function by function."""

from functools import cached_property

from msgspec.structs import replace

from transglot.checker.attempt import Attempt, Standing, attempt
from transglot.checker.binding import plain_name
from transglot.checker.blame import blaming, is_at_fault
from transglot.checker.jobs import FunctionVerdict, PortJob
from transglot.checker.scheduling import Task, gather
from transglot.checker.source import Source
from transglot.checker.subject import Subject
from transglot.checker.verdicts import Verdict
from transglot.languages import syntax_of
from transglot.languages.harnesses import harness_of
from transglot.syntax.trees import first_error

TOP_LEVEL = "<module>"


class PortCheck:
    def __init__(self, job: PortJob) -> None:
        self._job = job
        self._functions = syntax_of(job.source_language).functions(job.source_code)
        self.languages = (job.source_language, job.target_language)
        self.size = len(self._functions)

    def check(self) -> Task[list[FunctionVerdict]]:
        source = harness_of(self._job.source_language)(self._job.source_code)
        subjects = [Subject(source, routine) for routine in source.routines]
        attempts = yield from gather(map(self._attempt, subjects))
        # A helper that the port has inlined or renamed costs its callers nothing.
        first = {s.routine: tried.verdict for s, tried in zip(subjects, attempts, strict=True) if tried}
        callees = {subject.routine: source.callees(subject.routine) for subject in subjects}

        def settle(subject: Subject, tried: Attempt | None) -> Task[Verdict]:
            if tried is None:
                return Verdict("untranslated", self._why_absent)
            below = [each for each in callees[subject.routine] if subject.routine not in callees[each]]
            faulty = [each for each in below if each in first and is_at_fault(first[each])]
            faulty.sort(key=lambda each: len(callees[each]))
            blame = blaming((each.function.qualified_name, first[each]) for each in faulty)
            if not blame and tried.standing is Standing.BROKEN:
                return replace(tried.verdict, status="unchecked")
            return blame or (yield from tried.final_verdict())

        verdicts = yield from gather(map(settle, subjects, attempts))
        answers = [
            FunctionVerdict(function.qualified_name, function.signature, function.line, verdict)
            for function, verdict in zip(self._functions, verdicts, strict=True)
        ]
        if source.has_top_level_code:
            answers.append(
                FunctionVerdict(TOP_LEVEL, "", 1, Verdict("unchecked", "the checker runs only functions"))
            )
        return answers

    def without_running(self, reason: str) -> list[FunctionVerdict]:
        verdict = Verdict("unchecked", reason)
        return [
            FunctionVerdict(each.qualified_name, each.signature, each.line, verdict)
            for each in self._functions
        ]

    @cached_property
    def _targets(self) -> list[Subject]:
        harness = harness_of(self._job.target_language)(self._job.target_code)
        return [Subject(harness, routine) for routine in harness.routines]

    @cached_property
    def _why_absent(self) -> str:
        error = first_error(syntax_of(self._job.target_language).parse(self._job.target_code).root_node)
        cause = f"; it has a syntax error at line {error.start_point.row + 1}" if error else ""
        return f"the translation has no function of this name{cause}"

    def _attempt(self, subject: Subject) -> Task[Attempt | None]:
        name = subject.routine.function.name
        namesakes = [
            each for each in self._targets if plain_name(each.routine.function.name) == plain_name(name)
        ]
        if not namesakes:
            return None
        source = Source(subject)
        yield from source.prepare()
        # Of two definitions that are alike, Python keeps the later.
        tried = yield from attempt(
            source, min(reversed(namesakes), key=lambda target: _distance(subject, target))
        )
        if tried.standing is Standing.BROKEN and source.obstacle:
            return Attempt(Standing.NOT_RUN, Verdict("unchecked", source.obstacle))
        return tried


def _distance(source: Subject, target: Subject) -> tuple[object, ...]:
    """Among overloads, and methods of several classes, the one that looks most like the source."""
    ours, theirs = source.signature.parameters, target.signature.parameters
    paths = [
        list(map(plain_name, each.routine.function.qualified_name.split("."))) for each in (source, target)
    ]
    pairs = [(a.guesses[0] if a.guesses else a.type, b.type) for a, b in zip(ours, theirs, strict=False)]
    return (
        paths[0][-2:-1] != paths[1][-2:-1],
        abs(len(ours) - len(theirs)),
        sum(type(a) is not type(b) for a, b in pairs),
        sum(a != b for a, b in pairs),
        source.routine.function.name != target.routine.function.name,
    )
