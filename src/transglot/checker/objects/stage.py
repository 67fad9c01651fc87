"""Compiling a cast on both sides, and running scripts there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.structs import replace

from transglot.checker import kin
from transglot.checker.exploring import STEPS, is_deliberate
from transglot.checker.objects.cast import Cast, Move
from transglot.checker.objects.scripts import Script
from transglot.checker.scheduling import Task, gather, run
from transglot.checker.source import first_line, probed
from transglot.checker.subject import Built, built_from, error_of
from transglot.checker.values import children
from transglot.languages.harness import Entries, Harness, Probing
from transglot.languages.outline import Routine
from transglot.languages.running import DRIVER, CompileError
from transglot.languages.wire import (
    GARBAGE,
    HUGE,
    NO_CODE,
    SCOUTING,
    UNSET,
    Call,
    End,
    Instance,
    Outcome,
    Value,
)

_MILLISECONDS, _NATIVE_MILLISECONDS = 200, 16
_CALLS_PER_RUN = 2500
_MOST_BUILDS = 5
# Effort is counted in plain calls rather than in time, so that a verdict repeats on any machine.
_EFFORT, _EFFORT_PER_MOVE, _STEPS_PER_CALL = 40_000, 2_000, 500
_EFFORTS = {End.RETURNED: 1, End.RAISED: 1, End.SKIPPED: 0, End.TIME: 2_000}
_OF_A_FAILURE = 15


@dataclass(frozen=True)
class Run:
    """A script as far as the source says what a translation should do, and what the source did."""

    script: Script
    outcomes: Sequence[Outcome]
    ends_by_accident: bool = False
    """Its last step failed without meaning to. That is no evidence, but worth a look."""

    @property
    def sound(self) -> Script:
        return self.script[: len(self.script) - self.ends_by_accident]

    @cached_property
    def probes(self) -> frozenset[int]:
        return frozenset(probe for outcome in self.outcomes[: len(self.sound)] for probe in outcome.probes)

    def before(self, count: int) -> "Run":
        return self if count >= len(self.script) else Run(self.script[:count], self.outcomes[:count])


class Stage:
    def __init__(self, cast: Cast, source: Harness, target: Harness | None) -> None:
        """Without a target, only the source is run."""
        self.cast, self.source, self.target = cast, source, target
        self.built: Built
        self._translation: Built
        self.numbers: dict[Move, int] = {}
        self.target_numbers: dict[Move, int] = {}
        self._routines: dict[int, Routine] = {}
        self._hollow: set[Routine] = set()
        self.error: CompileError | None = None
        """The translation's."""
        self.obstacle = ""
        self._effort = 0

    @property
    def spent(self) -> float:
        """The share of the effort that this cast deserves."""
        return self._effort / (_EFFORT + _EFFORT_PER_MOVE * len(self.cast.moves))

    def prepare(self) -> Task[None]:
        """A move that a driver cannot be written for is dropped, so that it costs no other."""
        for _ in range(_MOST_BUILDS):
            moves = list(self.cast.moves.values())
            if not moves:
                return
            ours = [(move.entry, len(move.entry.signature.parameters)) for move in moves]
            translated = [move for move in moves if move.match.target]
            theirs = [
                (move.target.entry, len(move.binding.target) - move.target.entry.has_receiver)
                for move in translated
            ]
            source, *target = yield from gather([self._build_source(ours), *self._build_target(theirs)])
            # A source's flaw shows on the paths that have it, and is then taken for an accident.
            errors, hollow = [source] if isinstance(source, CompileError) else [], len(self._hollow)
            faults = [(_at_fault(error, moves) + self._hollowed(error, moves), error) for error in errors]
            for error in filter(None, map(error_of, target)):
                if not error.is_drivers:
                    self.error = error
                    return
                faults.append((_at_fault(error, translated), error))
            if not faults:
                assert isinstance(source, Built)
                self.built, self._translation = (
                    source,
                    next((each for each in target if isinstance(each, Built)), source),
                )
                self.numbers = {move: number for number, move in enumerate(moves)}
                self.target_numbers = {move: number for number, move in enumerate(translated)}
                self.obstacle = ""
                self._routines = {
                    marks.entrance: routine for routine, marks in source.marks.items() if routine
                }
                return
            for culprits, error in faults:
                cause = (
                    "the checker cannot call it"
                    if error.is_drivers
                    else "the source does not compile on its own"
                )
                self.obstacle = f"{cause}: {first_line(error.message)}"
                for move in [each for each in dict.fromkeys(culprits) if each in self.cast.moves.values()]:
                    self.cast.dismiss(move, self.obstacle)
            if not all(culprits for culprits, _ in faults) and len(self._hollow) == hollow:
                return

    def _hollowed(self, error: CompileError, moves: Sequence[Move]) -> list[Move]:
        """Empty the source's functions that do not compile, and return their moves."""
        routines = (each for file in self.source.visible for each in file.routines)
        flawed = {each for each in routines if any(each.holds(*place) for place in error.places)}
        self._hollow |= flawed
        return [move for move in moves if move.entry.routine in flawed]

    def entered(self, outcome: Outcome) -> list[Routine]:
        return [self._routines[probe] for probe in outcome.probes if probe in self._routines]

    def run_source(self, scripts: Sequence[Script], is_repeated: bool = False) -> Task[list[Run]]:
        """A second run, on other garbage, shows what the source leaves unset or does not repeat.

        There always is one where memory can be unset.
        """
        return self._run_with(scripts, (0, GARBAGE)[: 1 + (is_repeated or self.source.manages_memory)])

    def scout(self, scripts: Sequence[Script]) -> Task[list[Run]]:
        """Only for the probes that they pass. Writing down objects takes longer than most calls do."""
        return self._run_with(scripts, (0 if self.source.manages_memory else SCOUTING,))

    def _run_with(self, scripts: Sequence[Script], fills: Sequence[int]) -> Task[list[Run]]:
        calls = [
            [
                Call(
                    step.arguments,
                    STEPS,
                    _NATIVE_MILLISECONDS if self.source.manages_memory else _MILLISECONDS,
                    int(at == 0),
                    self.numbers[step.move],
                    step.slot,
                    fill,
                )
                for at, step in enumerate(script)
            ]
            for script in scripts
            for fill in fills
        ]
        outcomes = yield from self._run(self.source, self.built, calls, frugal=True)
        return [
            _usable(script, outcomes[len(fills) * at : len(fills) * (at + 1)])
            for at, script in enumerate(scripts)
        ]

    def run_target(self, calls: Sequence[Sequence[Call]]) -> Task[list[list[Outcome]]]:
        assert self.target is not None
        return self._run(self.target, self._translation, calls, frugal=False)

    def _run(
        self, file: Harness, built: Built, scripts: Sequence[Sequence[Call]], frugal: bool
    ) -> Task[list[list[Outcome]]]:
        batches: list[list[Call]] = [[]]
        for calls in scripts:
            if len(batches[-1]) > _CALLS_PER_RUN:
                batches.append([])
            batches[-1] += calls
        answers = yield from gather(run(file.syntax.name, built.program, calls, frugal) for calls in batches)
        every = [outcome for batch in answers for outcome in batch]
        self._effort += sum(_EFFORTS.get(e.end, _OF_A_FAILURE) + e.steps // _STEPS_PER_CALL for e in every)
        outcomes = iter(every)
        return [[next(outcomes) for _ in calls] for calls in scripts]

    def _build_source(self, entries: Entries) -> Task[Built | CompileError]:
        return probed(
            self.source, partial(self.source.drive_entries, entries, hollow=self._hollow), Probing.FULL
        )

    def _build_target(self, entries: Entries) -> list[Task[Built | CompileError]]:
        target = self.target
        return [built_from(target, target.drive_entries(entries, Probing.NONE))] if target and entries else []


def _at_fault(error: CompileError, moves: Sequence[Move]) -> list[Move]:
    """Those whose callers do not compile."""
    numbers = {line for path, line in error.places if path == DRIVER}
    return [move for number, move in enumerate(moves) if number in numbers]


def _usable(script: Script, runs: Sequence[Sequence[Outcome]]) -> Run:
    outcomes: list[Outcome] = []
    for step, first, second in zip(script, runs[0], runs[-1], strict=True):
        outcome = first if first is second else _merged(step.move, first, second)
        if outcome is None or outcome.end not in (End.RETURNED, End.RAISED) or outcome.error_name == NO_CODE:
            break
        plain = [value for at, value in enumerate(outcome.arguments) if at not in step.move.objects]
        if HUGE in plain or (outcome.result == HUGE and not step.slot):
            break
        # What has overflowed may stay in an object.
        outcomes.append(
            replace(outcome, overflowed=True) if outcomes and outcomes[-1].overflowed else outcome
        )
        source = step.move.source
        if (outcome.overflowed and source.harness.overflow_is_undefined) or (
            outcome.end is End.RAISED and not is_deliberate(source, outcome)
        ):
            return Run(script[: len(outcomes)], outcomes, ends_by_accident=True)
        if step.slot and (outcome.end is End.RAISED or outcome.result is None):
            break
    return Run(script[: len(outcomes)], outcomes)


def _merged(move: Move, first: Outcome, second: Outcome) -> Outcome | None:
    """None if the two differ in more than fields, which are then taken to be unset."""
    ours, theirs = ((each.end, each.error_name, each.stdout, each.probes) for each in (first, second))
    result = first.result if kin.is_hash(move.entry) else _masked(first.result, second.result)
    if ours != theirs or _shows_unset(result):
        return None
    changed = {name: _masked(first.changed.get(name), second.changed.get(name)) for name in first.changed}
    return replace(
        first, result=result, arguments=list(map(_masked, first.arguments, second.arguments)), changed=changed
    )


def _masked(first: Value, second: Value) -> Value:
    if first == second or (first != first and second != second):
        return first
    if isinstance(first, Instance) and isinstance(second, Instance):
        return Instance(
            first.name,
            {name: _masked(value, second.fields.get(name)) for name, value in first.fields.items()},
        )
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(_masked, first, second))
    return UNSET


def _shows_unset(value: Value) -> bool:
    return value == UNSET or (isinstance(value, list) and any(map(_shows_unset, children(value))))
