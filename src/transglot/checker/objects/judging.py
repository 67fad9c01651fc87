"""Comparing what the two sides did with a script, step by step.

What a method returns, prints and raises decides. Fields decide where they are public on both sides. Elsewhere
the two may hold the same thing in different ways, so a difference there only tells which call began it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from transglot.checker import kin
from transglot.checker.comparing import Gap, Sort
from transglot.checker.exploring import Case
from transglot.checker.findings import TAKES_NO_NULL, UNFIT, Finding, Judge, Weight
from transglot.checker.inputs import Input
from transglot.checker.objects.cast import Move
from transglot.checker.objects.scripts import Script, Step, with_objects, written
from transglot.checker.objects.stage import Run, Stage
from transglot.checker.scheduling import Task
from transglot.checker.values import ORDINARY, children, leaves, numbers, show
from transglot.checker.verdicts import Counterexample
from transglot.languages.outline import Role
from transglot.languages.wire import (
    GARBAGE,
    NO_CODE,
    RELEASE,
    Call,
    Constant,
    End,
    Instance,
    Kept,
    Outcome,
    Unreadable,
    Value,
)

_RELEASE = Call((), 10**15, 2000, times=0, entry=RELEASE, fill=GARBAGE)
_ACCIDENTS = 6
_VACUOUS = Outcome(End.RETURNED)
"""Stands for a call that the translation has no need of, or that its types rule out."""


@dataclass(frozen=True)
class Drift:
    """A field that began to differ."""

    at: int
    gap: Gap
    is_from_the_start: bool
    """So it is likely to be held in another way."""

    @property
    def is_doubtful(self) -> bool:
        return self.gap.is_public and self.gap.sort is not Sort.SHAPE


@dataclass(frozen=True)
class Stop:
    """Why the comparison of a script ended early."""

    at: int
    weight: Weight
    remark: str
    source: str
    translation: str
    outgrows: bool = False


@dataclass
class Trial:
    run: Run
    agreed: int = 0
    stop: Stop | None = None
    drifts: list[Drift] = field(default_factory=list)
    remarks: dict[str, int] = field(default_factory=dict)
    """On steps that agreed."""
    shown: list[int] = field(default_factory=list)
    """The steps whose whole effect was compared, in fields or in what they returned."""

    def before(self, moves: Collection[Move]) -> "Trial":
        """What it says up to the first call of one of these."""
        end = next((at for at, step in enumerate(self.run.script) if step.move in moves), None)
        if end is None:
            return self
        return Trial(
            self.run.before(end),
            min(self.agreed, end),
            self.stop if self.stop and self.stop.at < end else None,
            [each for each in self.drifts if each.at < end],
            {remark: at for remark, at in self.remarks.items() if at < end},
            [at for at in self.shown if at < end],
        )

    @property
    def culprit(self) -> Move | None:
        """The first call that went wrong, or if the language wrote that one, the next that did not."""
        if self.stop is None or self.stop.weight is not Weight.DIFFERS:
            return None
        script, at = self.run.script, self.stop.at
        private = [
            index
            for index, step in enumerate(script[: at + 1])
            if step.move.entry.is_private and not step.slot
        ]
        begun = [drift.at for drift in self.drifts if not drift.is_from_the_start]
        return next(
            (step.move for step in script[min([at, *private, *begun]) :] if step.move.entry.routine), None
        )

    @property
    def script(self) -> Script:
        """As much of it as shows the difference."""
        script, start = self.run.script, self.stop.at if self.stop else len(self.run.script)
        end = next((at for at in range(start, len(script)) if script[at].move.entry.routine), start)
        return script[: end + 1]

    @property
    def evidence(self) -> list[int]:
        """A step counts once its effect has been seen, at once or by a later call."""
        return list(range(min(max(self.shown, default=-1) + 1, len(self.run.sound))))

    @property
    def example(self) -> Counterexample:
        assert self.stop is not None
        return Counterexample(
            written(self.run.script[: self.stop.at + 1]), self.stop.source, self.stop.translation
        )


def trials_of(stage: Stage, runs: Sequence[Run]) -> Task[list[Trial]]:
    runs = [each for each in _with_few_accidents(runs) if each.script]
    cases = [_cases(run) for run in runs]
    by_move = defaultdict[Move, list[Case]](list)
    for run, own in zip(runs, cases, strict=True):
        for step, case in zip(run.script, own, strict=True):
            by_move[step.move].append(case)
    judges = {move: Judge(move.source, move.target, move.binding, own) for move, own in by_move.items()}
    plans = [_plan(stage, judges, run, own) for run, own in zip(runs, cases, strict=True)]
    answers = yield from stage.run_target(
        [[each for each in plan if isinstance(each, Call)] for plan in plans]
    )
    trials = []
    for run, own, plan, answered in zip(runs, cases, plans, map(iter, answers), strict=True):
        outcomes = [next(answered) if isinstance(each, Call) else each for each in plan]
        trials.append(_Comparison(run, own, outcomes, judges).trial())
    return trials


def _with_few_accidents(runs: Sequence[Run]) -> Iterator[Run]:
    """They prove nothing, and each may cost the translation's driver its process."""
    seen = Counter[object]()
    for run in runs:
        if run.ends_by_accident:
            seen[kind := (run.script[-1].move, run.outcomes[-1].error_name)] += 1
        yield run.before(len(run.sound)) if run.ends_by_accident and seen[kind] > _ACCIDENTS else run


def _cases(run: Run) -> list[Case]:
    cases, largest, text = [], 0.0, ""
    for at, (step, outcome) in enumerate(zip(run.script, run.outcomes, strict=True)):
        input_ = Input(step.arguments, earlier=(largest, text))
        largest = input_.magnitude
        text = text or next(
            (leaf for leaf in leaves(step.arguments) if isinstance(leaf, str) and not leaf.isascii()), ""
        )
        bare = _without_objects(step, outcome, step.move.objects, step.move.match.view.source)
        cases.append(Case(input_, bare, counts=at < len(run.sound)))
    return cases


def _without_objects(step: Step, outcome: Outcome, objects: Sequence[int], view: kin.Viewer) -> Outcome:
    """Objects that a script keeps are compared by their fields' own rules."""
    arguments = [None if at in objects else value for at, value in enumerate(outcome.arguments)]
    is_made = step.move.entry.role is Role.CONSTRUCTOR
    return msgspec.structs.replace(
        outcome, result=None if is_made else view(outcome.result), arguments=arguments
    )


def _plan(stage: Stage, judges: dict[Move, Judge], run: Run, cases: Sequence[Case]) -> list[Call | Outcome]:
    plan: list[Call | Outcome] = []
    plain: dict[int, Value] = {}
    for step, case in zip(run.script, cases, strict=True):
        move = step.move
        if isinstance(case.outcome.result, Constant) and step.slot and not move.match.target:
            plain[step.slot] = case.outcome.result.number
        if plain:
            arguments = (
                with_objects(each, lambda kept: plain.get(kept.slot, kept)) for each in step.arguments
            )
            case = replace(case, input=replace(case.input, arguments=tuple(arguments)))
        call = judges[move].call(case) if move.match.target else _VACUOUS
        if isinstance(call, Call):
            times = int(not any(isinstance(each, Call) for each in plan))
            plan.append(
                msgspec.structs.replace(
                    call, times=times, entry=stage.target_numbers[move], slot=step.slot, fill=GARBAGE
                )
            )
        elif call is _VACUOUS or (kin.is_equality(move.entry) and not isinstance(step.arguments[1], Kept)):
            plan.append(_VACUOUS)
        else:
            return [*plan, call]
    is_released = stage.target is not None and stage.target.manages_memory and not run.ends_by_accident
    # A ring that the script has made is no leak of the translation's.
    return plan + [_RELEASE] * (is_released and not any(step.closes_ring for step in run.script))


class _Comparison:
    def __init__(
        self, run: Run, cases: Sequence[Case], outcomes: Sequence[Outcome], judges: dict[Move, Judge]
    ) -> None:
        self._run, self._cases, self._outcomes, self._judges = run, cases, outcomes, judges
        self._trial = Trial(run)
        self._unlike: set[tuple[str, ...]] = set()

    def trial(self) -> Trial:
        trial, count = self._trial, len(self._run.script)
        for at, outcome in enumerate(self._outcomes[:count]):
            if outcome.end is End.SKIPPED:
                return trial
            made, expected = self._run.script[at].slot, self._run.outcomes[at]
            if outcome is _VACUOUS and made and (expected.stdout or expected.error or expected.changed):
                remark = "it has an effect, and the translation has no code for it"
                return replace(trial, stop=Stop(at, Weight.DOUBTFUL, remark, "", ""))
            if outcome is not _VACUOUS and (
                stop := self._behaviour(at) or self._hashes(at) or self._fields(at)
            ):
                return replace(trial, stop=stop)
            trial.agreed += 1
            trial.shown += [at] * (outcome is _VACUOUS and not self._run.script[at].slot)
        for released in self._outcomes[count:]:
            if released.end in (End.UNDEFINED, End.CRASHED):
                fault = "leaks memory" if "leak" in released.error else f"is undefined ({released.error})"
                ending = f"{fault} once its objects are destroyed"
                trial.stop = Stop(
                    count - 1, Weight.DIFFERS, f"the translation {fault}", "ends without fault", ending
                )
        return trial

    def _behaviour(self, at: int) -> Stop | None:
        step, case, outcome = self._run.script[at], self._cases[at], self._outcomes[at]
        move, judge = step.move, self._judges[step.move]
        objects = [index for origin, index in move.binding.pairs() if origin in move.objects]
        if case.outcome.overflowed or "overflow" in outcome.error.lower():
            case = replace(case, input=replace(case.input, earlier=(*case.input.earlier, self._reach(at))))
        finding = judge.finding(
            case, _without_objects(step, outcome, objects, move.match.view.target), self._unlike
        )
        if UNFIT in outcome.error and any(step.arguments[index] is None for index in move.objects):
            finding = Finding(case, outcome, Weight.NOTED, TAKES_NO_NULL)
        if outcome.error_name == NO_CODE and case.outcome.end is End.RETURNED:
            finding = Finding(case, outcome, Weight.DOUBTFUL, "only the translation calls an abstract method")
        if finding.weight is Weight.AGREES:
            expected = case.outcome
            self._trial.shown += [at] * bool(
                expected.result is not None
                or expected.stdout
                or expected.error
                or not move.objects + [0] * bool(step.slot)
            )
            if finding.remark:
                self._trial.remarks.setdefault(finding.remark, at)
            return None
        example = judge.counterexample(finding)
        return Stop(
            at, finding.weight, finding.remark, example.source, example.translation, judge.outgrows(finding)
        )

    def _reach(self, at: int) -> float:
        """Modest numbers that a script multiplies together count as one large one."""
        sizes = [
            max(abs(number), 1) for step in self._run.script[: at + 1] for number in numbers(step.arguments)
        ]
        return ORDINARY + 1 if sum(map(math.log, sizes)) > 2 * math.log(ORDINARY) else 0

    def _hashes(self, at: int) -> Stop | None:
        """Their values are the language's own affair, but equal objects must get equal ones."""
        script, ours, theirs = self._run.script, self._run.outcomes, self._outcomes
        if not kin.is_hash(script[at].move.entry) or ours[at].end is not End.RETURNED:
            return None
        self._trial.shown.append(at)
        if at < 2 or script[at - 1].move is not script[at].move or ours[at - 1].result != ours[at].result:
            return None
        pair = (script[at - 1].arguments[0], script[at].arguments[0])
        is_said_equal = (
            kin.is_equality(script[at - 2].move.entry)
            and script[at - 2].arguments == pair
            and ours[at - 2].result
        )
        is_alike = ours[at - 1].arguments == ours[at].arguments and not any(
            isinstance(leaf, Unreadable) for leaf in leaves(ours[at].arguments)
        )
        if (is_said_equal or is_alike) and theirs[at - 1].result != theirs[at].result:
            return Stop(
                at,
                Weight.DIFFERS,
                "equal objects do not hash alike",
                "gives both one hash",
                "gives them different hashes",
            )
        return None

    def _fields(self, at: int) -> Stop | None:
        step, ours, theirs = self._run.script[at], self._run.outcomes[at], self._outcomes[at]
        if ours.end is not End.RETURNED or theirs.end is not End.RETURNED:
            return None
        move, is_made = step.move, step.move.entry.role is Role.CONSTRUCTOR
        pairs = [
            _of_one_class(ours.arguments[origin], theirs.arguments[index])
            for origin, index in move.binding.pairs()
            if origin in move.objects
        ]
        pairs += [(ours.result, theirs.result)] * is_made
        judge = self._judges[move]
        gaps = [gap for pair in pairs for gap in judge.comparer.gaps(*pair) if gap.sort is not Sort.DANGLING]
        if not gaps and all(_is_wholly_compared(*pair) for pair in pairs):
            self._trial.shown.append(at)
        for gap in (each for each in gaps if each.field not in self._unlike):
            # No function is to blame for what the language does, so the next call answers for it.
            if gap.sort is Sort.VALUE and move.entry.routine is None:
                continue
            is_clear = gap.sort is Sort.VALUE or (
                not is_made and gap.sort in (Sort.LENGTH, Sort.ITEMS, *[Sort.ORDER] * move.entry.stands_alone)
            )
            if (gap.is_public and is_clear) or not self._cases[at].input.is_ascii:
                return self._stop_at_field(at, gap)
            self._unlike.add(gap.field)
            self._trial.drifts.append(Drift(at, gap, is_made and gap.sort is not Sort.VALUE))
        return None

    def _stop_at_field(self, at: int, gap: Gap) -> Stop:
        case, name = self._cases[at], ".".join(gap.path) or "the object"
        if case.outcome.overflowed:
            case = replace(case, input=replace(case.input, earlier=(*case.input.earlier, self._reach(at))))
        excuse = self._judges[self._run.script[at].move].excuse(case, self._outcomes[at])
        ours, theirs = (f"leaves {name} = {show(value)}" for value in (gap.source, gap.target))
        return Stop(
            at,
            Weight.NOTED if excuse else Weight.DIFFERS,
            excuse or f"`{name}` is left different",
            ours,
            theirs,
        )


def _of_one_class(source: Value, target: Value) -> tuple[Value, Value]:
    """Both sides were given the same object, though C++ may show only the base that a parameter names."""
    if isinstance(source, Instance) and isinstance(target, Instance):
        return source, Instance(source.name, target.fields)
    return source, target


def _is_wholly_compared(source: Value, target: Value) -> bool:
    ours, theirs = children(source), children(target)
    has_unread = any(isinstance(each, Unreadable) for each in (source, target, *ours, *theirs))
    return len(theirs) >= len(ours) and not has_unread
