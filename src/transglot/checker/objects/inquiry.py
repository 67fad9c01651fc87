"""Comparing scripts until each call that is at fault has been found, and set aside."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from transglot.checker.attempt import ERRATIC, Attempt, Standing, not_run
from transglot.checker.binding import plain_name
from transglot.checker.exploring import TOO_SLOW
from transglot.checker.findings import Weight
from transglot.checker.objects.cast import Move
from transglot.checker.objects.judging import Trial, trials_of
from transglot.checker.objects.scripts import Script, simpler_scripts, size_of
from transglot.checker.objects.searching import Search, Tally, tally
from transglot.checker.objects.stage import Stage
from transglot.checker.scheduling import Task, gather
from transglot.checker.sufficiency import ENOUGH_INPUTS
from transglot.checker.verdicts import Verdict
from transglot.languages.outline import Entry, Routine

_MOST_PASSES, _MOST_TOP_UPS, _MOST_SHRINKS = 7, 2, 8
_FOLLOWED_UP = 8
_MOST_SPENT = 2


class Inquiry:
    """After `run`, `trials` hold the evidence for all functions that are not among the `faults`."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self.search = stage, Search(stage)
        self.faults: dict[Routine, Attempt] = {}
        self.trials: list[Trial] = []
        self._tolerated: list[Move] = []
        """Makers that differ, and stay for the objects that they make right."""
        self.followed: set[tuple[Move, tuple[str, ...]]] = set()
        """Each call and field where a field has begun to differ."""
        self.suspicious = defaultdict[Routine | None, list[Script]](list)
        """The scripts in which each function differed."""
        self.stubs: dict[Routine | None, str] = {}
        """What some functions have run into."""

    def run(self) -> Task[None]:
        """A call that is at fault is left out of later scripts, so that the others are judged without it."""
        search, top_ups = self.search, 0
        for _ in range(_MOST_PASSES):
            self._admit((yield from trials_of(self._stage, (yield from search.grow()))))
            if starts := self._unfollowed_drifts():
                self._admit((yield from trials_of(self._stage, (yield from search.follow_up(starts)))))
            suspects = defaultdict[Move, list[Trial]](list)
            for trial in self.trials:
                if culprit := trial.culprit:
                    suspects[culprit].append(trial)
            smallest = yield from gather(
                self._shrunk(min(each, key=size_of_trial)) for each in suspects.values()
            )
            for suspect, shrunk in zip(suspects, smallest, strict=True):
                culprit = self._culprit(shrunk) if shrunk else suspect
                self._convict(culprit, shrunk, len(suspects[suspect]))
                own = filter(None, (shrunk, *suspects[suspect]))
                self.suspicious[culprit.entry.routine] += [each.script for each in own]
            self._ban_unfinished()
            self.trials, earlier = [], self.trials
            self._admit(earlier)
            search.go_on_from(trial.run.before(trial.agreed) for trial in self.trials)
            if self._stage.spent > _MOST_SPENT:
                break
            top_ups += not suspects
            if not suspects and (top_ups > _MOST_TOP_UPS or not self._has_lost_inputs(earlier)):
                break
        for trial in self.trials:
            if trial.culprit and trial.culprit.entry.routine:
                verdict = Verdict("unchecked", f"it may differ, as with {trial.example.input}")
                self.faults.setdefault(trial.culprit.entry.routine, Attempt(Standing.DOUBTFUL, verdict))
                self.suspicious[trial.culprit.entry.routine].append(trial.script)
        self.trials = [trial for trial in self.trials if not trial.culprit]
        self._excuse_private_faults()

    def _admit(self, trials: Iterable[Trial]) -> None:
        """Each as far as no call that is known to be at fault takes part."""
        for trial in trials:
            kept = trial.before(self.search.banned)
            kept = kept.before(self._tolerated) if kept.culprit in self._tolerated else kept
            self.trials += [kept] * bool(kept.run.script)

    def _unfollowed_drifts(self) -> list[Script]:
        """Some scripts up to where a field begins to differ, for each call and field where one does."""
        starts = defaultdict[tuple[Move, tuple[str, ...]], list[Script]](list)
        for trial in self.trials:
            for drift in (each for each in trial.drifts if not each.is_from_the_start):
                if (key := (trial.run.script[drift.at].move, drift.gap.field)) not in self.followed:
                    starts[key].append(trial.run.script[: drift.at + 1])
        self.followed.update(starts)
        return [start for group in starts.values() for start in group[:: len(group) // _FOLLOWED_UP + 1]]

    def _ban_unfinished(self) -> None:
        """A method that mostly runs into a stub would cut most scripts short."""
        stopped = Counter[Move]()
        for trial in self.trials:
            if trial.stop and trial.stop.weight is Weight.UNFINISHED:
                stopped[move := trial.run.script[trial.stop.at].move] += 1
                entered = self._stage.entered(trial.run.outcomes[trial.stop.at])
                users = [each for each in entered if self._names_stub(each, trial.stop.remark)]
                self.stubs = dict.fromkeys([move.entry.routine, *users], trial.stop.remark) | self.stubs
        for move, count in stopped.items():
            if self._agreed_calls(move) < (1 if move.makes else count):
                self.search.banned.append(move)

    def _names_stub(self, routine: Routine, stub: str) -> bool:
        return any(
            plain_name(each.function.name) == plain_name(stub) for each in routine.part.file.callees(routine)
        )

    def _agreed_calls(self, move: Move) -> int:
        sound = (trial for trial in self.trials if not trial.culprit)
        return sum(step.move is move for trial in sound for step in trial.run.script[: trial.agreed])

    def _has_lost_inputs(self, trials: Sequence[Trial]) -> bool:
        """Whether comparisons that ended early have left some function short."""
        lost = tally(self._stage, ((t.run, range(t.agreed, len(t.run.sound))) for t in trials if t.stop))
        kept = self._tally() if lost else {}
        return any(
            len(kept[routine].inputs) < ENOUGH_INPUTS or not own.probes <= kept[routine].probes
            for routine, own in lost.items()
            if routine not in self.faults and routine not in self.stubs
        )

    def _shrunk(self, trial: Trial) -> Task[Trial | None]:
        """None if the difference does not show again."""
        best, again = None, [trial.script]
        for _ in range(_MOST_SHRINKS):
            runs = yield from self._stage.run_source(
                [*again, *simpler_scripts((best or trial).script)], is_repeated=True
            )
            trials = yield from trials_of(self._stage, [run for run in runs if run.script])
            differing = [
                each
                for each in trials
                if each.culprit and (not best or size_of_trial(each) < size_of_trial(best))
            ]
            if not differing:
                break
            best, again = min(differing, key=size_of_trial), []
            if best.stop and best.stop.remark.endswith(TOO_SLOW):  # Each further try would wait as long.
                break
        return best

    def _culprit(self, trial: Trial) -> Move:
        """Where no field tells, a mere look is cleared if it is always right without some earlier call."""
        script, outcomes, shown_by = trial.script, trial.run.outcomes, trial.culprit
        assert shown_by is not None
        before, after = outcomes[len(script) - 2].arguments[:1], outcomes[len(script) - 1].arguments[:1]
        if shown_by is not script[-1].move or not shown_by.entry.has_receiver or before != after:
            return shown_by
        for earlier in (
            step.move for step in reversed(script[:-1]) if not step.slot and step.move.entry.routine
        ):
            effects = set[str]()
            for other in self.trials:
                moves = [step.move for step in other.run.script]
                end = moves.index(earlier) if earlier in moves else len(moves)
                if other.culprit and other.stop and other.stop.at < end and moves[other.stop.at] is shown_by:
                    break
                own = (
                    other.run.outcomes[at] for at in range(min(end, other.agreed)) if moves[at] is shown_by
                )
                effects.update(repr((each.result, each.stdout)) for each in own)
            else:
                if len(effects) > 1:
                    return earlier
        return shown_by

    def _convict(self, move: Move, trial: Trial | None, count: int) -> None:
        routine = move.entry.routine
        assert routine is not None
        others = [step.move for step in (trial.script if trial else ()) if step.move in self._tolerated]
        if move.makes and trial and move not in self._tolerated and self._agreed_calls(move) > count:
            self._tolerated.append(move)
        elif move not in self.search.banned:
            self.search.banned.append(move)
        if trial is None or trial.stop is None:
            self.faults.setdefault(routine, not_run(ERRATIC))
            return
        if others and move not in others:
            reason = f"it differs only on objects from `{others[0].entry.name}`, which differs too"
            verdict = Verdict("unchecked", f"{reason}, as with {trial.example.input}")
            self.faults.setdefault(routine, Attempt(Standing.DOUBTFUL, verdict))
            return
        stop, steps = trial.stop, list(zip(trial.script, trial.run.outcomes, strict=False))
        shown_by = steps[stop.at][0].move
        notes = [f"differs in {count} of {len(self.trials)} sequences of calls"]
        notes += [f"the fault begins here, and `{shown_by.entry.name}` shows it"] * (shown_by is not move)
        notes += [
            "the source uses a hash table, whose order may decide this"
        ] * move.source.may_show_hash_order
        verdict = Verdict(
            "mismatch", stop.remark, inputs=len(self.trials), counterexample=trial.example, notes=notes
        )
        uses = {each for step, outcome in steps if step.move is move for each in self._stage.entered(outcome)}
        self.faults.setdefault(
            routine, Attempt(Standing.DIFFERS, verdict, outgrows=stop.outgrows, uses=uses - {routine})
        )

    def _excuse_private_faults(self) -> None:
        """A private method may count on what its callers make sure of."""
        for routine, fault in list(self.faults.items()):
            example = fault.verdict.counterexample
            shows = any(
                routine in each.uses for other, each in self.faults.items() if not _entry(other).is_private
            )
            is_called = any(
                routine in each.uses for other, each in self.tallies.items() if other is not routine
            )
            if _entry(routine).is_private and example and is_called and not shows:
                reason = (
                    f"it differs when called directly, but never through its callers, as with {example.input}"
                )
                self.faults[routine] = Attempt(Standing.DOUBTFUL, Verdict("unchecked", reason))

    @cached_property
    def tallies(self) -> defaultdict[Routine, Tally]:
        return self._tally()

    def _tally(self) -> defaultdict[Routine, Tally]:
        return tally(self._stage, ((trial.run, trial.evidence) for trial in self.trials))


def _entry(routine: Routine) -> Entry:
    return routine.part.file.entry(routine)


def size_of_trial(trial: Trial) -> tuple[object, ...]:
    return size_of(trial.script)
