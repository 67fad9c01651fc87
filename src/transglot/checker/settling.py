"""From the attempts at a file's functions to their verdicts: who is at fault, and who only suffers."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from transglot.checker.attempt import Attempt, Standing
from transglot.checker.binding import plain_name
from transglot.checker.blame import blaming, needing
from transglot.checker.jobs import FunctionVerdict
from transglot.checker.pairing import Pairing
from transglot.checker.scheduling import Task
from transglot.checker.verdicts import Verdict
from transglot.languages.harness import Harness
from transglot.languages.outline import Entry, Role, Routine
from transglot.languages.project import reached
from transglot.languages.running import DRIVER, CompileError

TOP_LEVEL = "<module>"


class Settlement:
    def __init__(
        self, pairing: Pairing, source: Harness, attempts: Mapping[Routine | None, Attempt], why_absent: str
    ) -> None:
        self._pairing, self._source, self._attempts, self._why_absent = pairing, source, attempts, why_absent

    def verdict_on(self, routine: Routine | None) -> Task[FunctionVerdict]:
        """None stands for top-level code."""
        function = routine.function if routine else None
        row = (function.qualified_name, function.signature, function.line) if function else (TOP_LEVEL, "", 1)
        tried = self._attempts.get(routine)
        if routine and (derived := self._derived(routine.part.file.entry(routine), tried)):
            return FunctionVerdict(*row, derived)
        if tried is None or tried.is_absent:
            in_program = tried.verdict.range if tried else {}
            return FunctionVerdict(*row, Verdict("untranslated", self._why_absent, range=in_program))
        if tried.error:
            return self._of_error(routine, row, tried.verdict, tried.error)
        if blame := self._blame(routine, tried):
            return FunctionVerdict(*row, blame, tried.outgrows, witnesses=tried.witnesses)
        verdict = yield from tried.final_verdict()
        is_doubted = tried.standing is Standing.DOUBTFUL
        return FunctionVerdict(*row, verdict, tried.outgrows, is_doubted, witnesses=tried.witnesses)

    def _blame(self, routine: Routine | None, tried: Attempt) -> Verdict | None:
        """A helper that the port has inlined or renamed costs its callers nothing."""
        matches = (self._pairing.match(each.part.file.entry(each)) for each in tried.uses)
        if tried.standing is Standing.DIFFERS and (
            stub := next((m for m in matches if m and m.is_stub), None)
        ):
            return needing(stub.source.name)
        used = ((each, self._attempts[each]) for each in tried.uses if each in self._attempts)
        faulty = [
            pair for pair in used if pair[1].standing is Standing.DIFFERS and routine not in pair[1].uses
        ]
        faulty.sort(key=lambda pair: (len(pair[1].uses), pair[0].function.line))
        return blaming((each.function.qualified_name, theirs.verdict) for each, theirs in faulty)

    def _of_error(
        self, routine: Routine | None, row: tuple[str, str, int], verdict: Verdict, error: CompileError
    ) -> FunctionVerdict:
        places = [place for place in error.places if place[0] != DRIVER]
        holders = [self._holder(place) for place in places]
        is_entry = routine is None or routine.is_main
        # A linker names no line. Top-level code answers for all that lies in no function's translation.
        is_own = routine in holders or not places or (is_entry and self._is_in_main(places))
        if is_own or (culprit := next(filter(None, holders), None)) is None:
            return FunctionVerdict(*row, replace(verdict, status="unchecked"), is_broken=is_own)
        name = culprit.function.qualified_name
        return FunctionVerdict(
            *row, Verdict("unchecked", f"it needs `{name}`, whose translation does not compile", blamed=name)
        )

    def _is_in_main(self, places: list[tuple[str, int]]) -> bool:
        mains = [file.main for file in self._pairing.target_files(self._source) if file.main]
        return any(main.holds(*place) for main in mains for place in places)

    def _holder(self, place: tuple[str, int]) -> Routine | None:
        """The source function whose translation has this line."""
        return next((own for own, theirs in self._counterparts if theirs.holds(*place)), None)

    @cached_property
    def _counterparts(self) -> list[tuple[Routine, Routine]]:
        routines = (routine for file in self._source.visible for routine in file.routines)
        matches = ((routine, self._pairing.match(routine.part.file.entry(routine))) for routine in routines)
        return [
            (own, match.target.routine)
            for own, match in matches
            if match and match.target and match.target.routine
        ]

    def _derived(self, entry: Entry, tried: Attempt | None) -> Verdict | None:
        """For functions that have nothing of their own to compare."""
        owner = entry.owner
        if owner is None or entry.routine is None or (tried and tried.standing is Standing.BROKEN):
            return None
        if entry.role is Role.DESTRUCTOR:
            if not entry.routine.statements:
                return Verdict("verified", inputs=1, notes=["its body is empty"])
            if not _only_frees(entry.routine):
                return Verdict(
                    "unchecked", "the checker does not compare what destructors do, beyond freeing memory"
                )
            others = [each for each in self._family(entry) if each.role is not Role.DESTRUCTOR]
            return self._as_good_as(others, "it only frees memory, and a translation must not leak")
        if entry.role is Role.CONSTRUCTOR and owner.constants:
            others = [each for each in self._family(entry) if each.has_receiver]
            return self._as_good_as(others, "only its constants call it, and their methods show what it did")
        if entry.is_abstract:
            others = [each for each in self._family(entry) if plain_name(each.name) == plain_name(entry.name)]
            concrete = [each for each in others if not each.is_abstract]
            return self._as_good_as(concrete, "it is abstract, and was checked through its overrides")
        return None

    def _family(self, entry: Entry) -> Iterator[Entry]:
        assert entry.owner is not None
        project = self._pairing.source
        return (each for kind in reached(entry.owner, project.subclasses) for each in project.members(kind))

    def _as_good_as(self, entries: list[Entry], note: str) -> Verdict:
        verdicts = [
            self._attempts[each.routine].verdict for each in entries if each.routine in self._attempts
        ]
        if verdicts and all(each.status == "verified" for each in verdicts):
            return Verdict("verified", inputs=max(each.inputs for each in verdicts), notes=[note])
        return Verdict(
            "unchecked", "it has no effect of its own, and the methods that show it are not all verified"
        )


def _only_frees(destructor: Routine) -> bool:
    parts = destructor.part.file.used_by(destructor.part)
    words = {token.text for token in destructor.part.file.tokens(destructor.part)}
    shared = {name for part in parts for name in part.variables}
    return words.isdisjoint(shared | {"cout", "printf", "puts", "print", "write", "<<"})
