"""Checking a whole translation: each function alone, in scripts on objects, or as a part of its program."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import msgspec

from transglot.checker.attempt import Attempt, Standing, attempt, broken, compile_only, not_run
from transglot.checker.batches import Session
from transglot.checker.binding import plain_name
from transglot.checker.jobs import FunctionVerdict, PortJob
from transglot.checker.objects.cast import works_on_objects
from transglot.checker.objects.checking import check_objects
from transglot.checker.pairing import Match, Pairing
from transglot.checker.programs import ProgramCheck
from transglot.checker.scheduling import Memo, Task, gather
from transglot.checker.settling import TOP_LEVEL, Settlement
from transglot.checker.source import Source
from transglot.checker.subject import Side, Subject, built_from, error_of
from transglot.checker.verdicts import Verdict
from transglot.languages import syntax_of
from transglot.languages.harness import Harness
from transglot.languages.outline import Entry, Role, Routine
from transglot.syntax.trees import first_error

_TOP_LEVEL_LINE = 0


class PortCheck:
    def __init__(self, job: PortJob, pairing: Pairing, memo: Memo) -> None:
        self._job, self._pairing, self._memo = job, pairing, memo
        functions = syntax_of(job.source_language).functions(job.source_code)
        self._functions = [each for each in functions if self._is_wanted(each.line)]
        self._attempts: dict[Routine | None, Attempt] = {}
        self._program: ProgramCheck | None = None
        self.languages = (job.source_language, job.target_language)
        self.size = len(self._functions) or 1

    def check(self) -> Task[list[FunctionVerdict]]:
        source, lines = self._source, self._job.lines
        wanted = [routine for routine in source.routines if self._is_wanted(routine.function.line)]
        has_top_level = source.has_top_level_code if lines is None else _TOP_LEVEL_LINE in lines
        needs_program = has_top_level or any(routine.is_main for routine in wanted)
        yield from gather([self._try(wanted), *([self._run_program()] if needs_program else [])])
        if not needs_program and any(self._needs_program(routine) for routine in wanted):
            yield from self._run_program()
        # What differs may only be using a function that was not asked about.
        rows: list[Routine | None] = [*wanted, *[None] * has_top_level]
        yield from gather(map(self._complete, rows))
        suspects = [
            each
            for row in rows
            if (tried := self._attempts.get(row)) and tried.standing is Standing.DIFFERS
            for each in tried.uses
        ]
        yield from self._try([each for each in dict.fromkeys(suspects) if each not in self._attempts])
        settlement = Settlement(self._pairing, source, self._attempts, self._why_absent)
        return (yield from gather(map(settlement.verdict_on, rows)))

    def without_running(self, reason: str) -> list[FunctionVerdict]:
        verdict = Verdict("unchecked", reason)
        rows = [
            FunctionVerdict(each.qualified_name, each.signature, each.line, verdict)
            for each in self._functions
        ]
        return rows + [FunctionVerdict(TOP_LEVEL, "", 1, verdict)] * (
            _TOP_LEVEL_LINE in (self._job.lines or ())
        )

    def transient(self, answer: list[FunctionVerdict]) -> list[FunctionVerdict]:
        return [replace(each, verdict=each.verdict.transient()) for each in answer]

    def _is_wanted(self, line: int) -> bool:
        return self._job.lines is None or line in self._job.lines

    @cached_property
    def _source(self) -> Harness:
        return self._pairing.source.files[self._job.source_path]

    @cached_property
    def _target(self) -> Harness:
        return self._pairing.target.files[self._job.target_path]

    @cached_property
    def _why_absent(self) -> str:
        error = first_error(syntax_of(self._job.target_language).parse(self._job.target_code).root_node)
        cause = f"; it has a syntax error at line {error.start_point.row + 1}" if error else ""
        return f"the translation has no function of this name{cause}"

    def _match(self, routine: Routine) -> Match | None:
        return self._pairing.match(routine.part.file.entry(routine))

    def _try(self, routines: Iterable[Routine]) -> Task[None]:
        alone, entries, on_objects = [], list[Entry](), list[Entry]()
        for routine in (each for each in routines if not each.is_main):
            entry, match = routine.part.file.entry(routine), self._match(routine)
            if match is None:
                # A constructor of an abstract class, say, need not have become a function of its own.
                on_objects += [entry] * (entry.role is Role.CONSTRUCTOR)
            elif match.is_stub:
                stub = Verdict("untranslated", "the translation has only a stub for it")
                self._attempts[routine] = Attempt(Standing.NOT_RUN, stub)
            elif works_on_objects(self._pairing, match) or not (match.target and match.target.routine):
                on_objects.append(entry)
            else:
                alone.append(self._try_alone(routine, match.target.routine))
                entries.append(entry)
                on_objects += [entry] * self._may_show_objects(entry)
        for found in (yield from gather([*alone, self._try_in_scripts(on_objects)])):
            self._note(found)
        lacking = [each for each in entries if self._needs_history(each) and each not in on_objects]
        self._note((yield from self._try_in_scripts(lacking)))

    def _try_in_scripts(self, entries: Sequence[Entry]) -> Task[dict[Routine, Attempt]]:
        if not entries:
            return {}
        return (
            yield from check_objects(self._pairing, self._source, self._target, entries, self._job.witnesses)
        )

    def _note(self, found: Mapping[Routine, Attempt]) -> None:
        for routine, tried in found.items():
            self._attempts[routine] = min(tried, self._attempts.get(routine, tried), key=_telling)

    def _needs_history(self, entry: Entry) -> bool:
        """Whether earlier calls may give its globals the values that it needs, as a program does itself."""
        tried = self._attempts.get(entry.routine)
        is_weak = tried and tried.standing is Standing.AGREES and tried.verdict.status == "unchecked"
        return bool(is_weak and not self._source.is_program and Side(entry).variables)

    def _may_show_objects(self, entry: Entry) -> bool:
        """Whether it is a static method that shares variables with the objects of its class."""
        if entry.owner is None or not (variables := set(Side(entry).variables)):
            return False
        members = (each for each in self._pairing.source.members(entry.owner) if not each.stands_alone)
        return any(not variables.isdisjoint(Side(each).variables) for each in members)

    def _try_alone(self, routine: Routine, counterpart: Routine) -> Task[dict[Routine, Attempt]]:
        source, target = (
            Source(Subject(routine.part.file, routine), self._memo),
            Subject(counterpart.part.file, counterpart),
        )
        yield from source.prepare()
        tried = yield from attempt(source, target)
        if tried.standing is Standing.DIFFERS and (name := self._set_up_by_main(source.subject, target)):
            tried = not_run(f"it uses the global `{name}`, which only the translation's `main` sets")
        if tried.standing is Standing.BROKEN and source.obstacle:
            tried = replace(tried, verdict=msgspec.structs.replace(tried.verdict, reason=source.obstacle))
        return {routine: replace(tried, uses=routine.part.file.callees(routine))}

    def _set_up_by_main(self, source: Subject, target: Subject) -> str:
        """A global that the source's top-level code gives its value, and the translation only as it runs."""
        main = self._target.main
        if main is None or not source.harness.has_top_level_code:
            return ""
        set_there = set(map(plain_name, self._target.assigned_in(main)))
        for name in target.variables:
            statements = sum(plain_name(name) in map(plain_name, part.names) for part in source.parts)
            if statements and plain_name(name) in (
                set_there if statements == 1 else map(plain_name, main.part.uses)
            ):
                return name
        return ""

    def _needs_program(self, routine: Routine) -> bool:
        tried = self._attempts.get(routine)
        return tried is None or (
            tried.verdict.status == "unchecked" and tried.standing is not Standing.BROKEN
        )

    def _run_program(self) -> Task[None]:
        programs = [file for file in self._pairing.target_files(self._source) if file.is_program]
        if self._source.is_program and programs:
            self._program = ProgramCheck(self._source, programs[0], self._job.stdin)
            yield from self._program.run()

    def _complete(self, routine: Routine | None) -> Task[None]:
        """Take the program's word where there is no better, and at least compile what was never run."""
        main = self._source.main
        entry_name = (
            TOP_LEVEL if self._source.has_top_level_code or main is None else main.function.qualified_name
        )
        said = self._program.verdict_on(routine, entry_name) if self._program else None
        own = self._attempts.get(routine)
        if routine is None:
            is_program = self._source.has_top_level_code
            self._attempts[None] = said if said and is_program else (yield from self._compile_file())
            return
        match = self._match(routine)
        if (
            own
            and self._job.witnesses is None
            and own.verdict.status == "unchecked"
            and own.standing is Standing.NOT_RUN
            and match
            and match.target
            and match.target.routine
        ):
            counterpart = match.target.routine
            if not routine.part.file.entry(routine).stands_alone or works_on_objects(self._pairing, match):
                compiled = yield from compile_only(Subject(counterpart.part.file, counterpart), "")
                own = compiled if compiled.standing is Standing.BROKEN else own
        if found := said if routine.is_main else _joined(routine, own, said):
            self._attempts[routine] = found

    def _compile_file(self) -> Task[Attempt]:
        if self._source.has_top_level_code:
            return not_run("the translation has no `main` and no top-level code")
        error = error_of((yield from built_from(self._target, self._target.undriven(self._target.whole))))
        return (
            broken(error)
            if error
            else not_run("it only declares globals, which are checked where they are used")
        )


def port_checks(jobs: Sequence[PortJob], session: Session) -> list[PortCheck]:
    """Jobs that pass the same two projects share one reading of them."""
    keys = [(id(job.source_files or job), id(job.target_files or job)) for job in jobs]
    groups = defaultdict[object, list[PortJob]](list)
    for key, job in zip(keys, jobs, strict=True):
        groups[key].append(job)
    pairings = {key: Pairing(own, session.sources) for key, own in groups.items()}
    return [PortCheck(job, pairings[key], session.memo) for key, job in zip(keys, jobs, strict=True)]


def _telling(tried: Attempt) -> tuple[bool, ...]:
    """Of two attempts at one function, the one that says most sorts first."""
    order: Sequence[Standing] = (Standing.DIFFERS, Standing.BROKEN, Standing.DOUBTFUL)
    return *(tried.standing is not each for each in order), tried.verdict.status != "verified"


def _joined(routine: Routine, own: Attempt | None, said: Attempt | None) -> Attempt | None:
    """`said` is what the program's runs say of a function."""
    if said is None or own is None:
        return said and replace(said, is_absent=True) if own is None else own
    is_open = (
        own.verdict.status == "unchecked"
        and not own.verdict.blamed
        and own.standing in (Standing.AGREES, Standing.NOT_RUN)
    )
    is_alone = bool(own.verdict.inputs) and not Side(routine.part.file.entry(routine)).has_state
    if is_open and not is_alone:
        return replace(said, uses=own.uses)
    in_program = {name: text for name, text in said.verdict.range.items() if is_open}
    verdict = msgspec.structs.replace(own.verdict, range={**own.verdict.range, **in_program})
    return replace(own, verdict=verdict, outgrows=own.outgrows or said.outgrows)
