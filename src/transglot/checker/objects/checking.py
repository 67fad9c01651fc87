"""A verdict for each method, constructor and function on objects, from the scripts that reach it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from transglot.checker import kin
from transglot.checker.attempt import ERRATIC, Attempt, Standing, broken, not_run
from transglot.checker.blame import blaming
from transglot.checker.comparing import Sort
from transglot.checker.findings import Weight
from transglot.checker.objects.cast import Cast, Move, holds_object
from transglot.checker.objects.judging import Trial, trials_of
from transglot.checker.objects.scripts import Script, simpler_scripts, size_of, written
from transglot.checker.objects.searching import Search, Tally, tally
from transglot.checker.objects.stage import Stage
from transglot.checker.pairing import Pairing, object_type
from transglot.checker.scheduling import Task, gather
from transglot.checker.sufficiency import ENOUGH_INPUTS, Reach
from transglot.checker.values import describe_range
from transglot.checker.verdicts import Verdict
from transglot.ir import types
from transglot.languages.harness import Harness, Marks
from transglot.languages.outline import Entry, Routine
from transglot.languages.project import lineage

_MOST_PASSES, _MOST_SHRINKS = 6, 8
_FOLLOWED_UP = 8


def check_objects(
    pairing: Pairing, source: Harness, target: Harness, focus: Sequence[Entry]
) -> Task[dict[Routine, Attempt]]:
    """Also on any other function found at fault. All share one driver, unless that does not compile."""
    stage = Stage(Cast(pairing, focus), source, target)
    yield from stage.prepare()
    if not (stage.error or stage.obstacle or not stage.cast.moves):
        return (yield from _Check(stage).verdicts())
    families = defaultdict[object, list[Entry]](list)
    for entry in focus:
        families[lineage(entry.owner)[-1] if entry.owner and not entry.stands_alone else entry].append(entry)
    if len(families) > 1 and (stage.error or stage.obstacle):
        found = yield from gather(check_objects(pairing, source, target, each) for each in families.values())
        return {routine: tried for each in found for routine, tried in each.items()}
    return {
        entry.routine: broken(stage.error)
        if stage.error
        else not_run(stage.cast.absent.get(entry) or stage.obstacle)
        for entry in focus
        if entry.routine
    }


class _Check:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._search = stage, Search(stage)
        self._faults: dict[Routine, Attempt] = {}
        self._trials: list[Trial] = []

    def verdicts(self) -> Task[dict[Routine, Attempt]]:
        """A call that is at fault is left out of later scripts, so that the others are judged without it."""
        for _ in range(_MOST_PASSES):
            yield from self._search.grow()
            self._trials = yield from trials_of(self._stage, self._search.runs)
            if not any(trial.culprit for trial in self._trials) and (starts := _drifting(self._trials)):
                self._trials += yield from trials_of(self._stage, (yield from self._search.follow_up(starts)))
            suspects = defaultdict[Move, list[Trial]](list)
            for trial in self._trials:
                if culprit := trial.culprit:
                    suspects[culprit].append(trial)
            if not suspects:
                break
            smallest = yield from gather(self._shrunk(min(each, key=_size)) for each in suspects.values())
            for suspect, shrunk in zip(suspects, smallest, strict=True):
                self._convict(self._culprit(shrunk) if shrunk else suspect, shrunk, len(suspects[suspect]))
            self._trials = [
                trial
                for trial in self._trials
                if not any(s.move in self._search.banned for s in trial.run.script)
            ]
            self._trials = [trial for trial in self._trials if not trial.culprit]
        self._excuse_private_faults()
        entries = (entry for entry in self._stage.cast.focus if entry.routine not in self._faults)
        return {
            entry.routine: self._verdict(entry, entry.routine) for entry in entries if entry.routine
        } | self._faults

    def _shrunk(self, trial: Trial) -> Task[Trial | None]:
        """None if the difference does not show again."""
        best, again = None, [trial.script]
        for _ in range(_MOST_SHRINKS):
            runs = yield from self._stage.run_source(
                [*again, *simpler_scripts((best or trial).script)], twice=True
            )
            trials = yield from trials_of(self._stage, [run for run in runs if run.script])
            differing = [each for each in trials if each.culprit and (not best or _size(each) < _size(best))]
            if not differing:
                break
            best, again = min(differing, key=_size), []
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
            for other in self._trials:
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
        if move not in self._search.banned:
            self._search.ban(move)
        if trial is None or trial.stop is None:
            self._faults.setdefault(routine, not_run(ERRATIC))
            return
        stop, steps = trial.stop, list(zip(trial.script, trial.run.outcomes, strict=False))
        shown_by = steps[stop.at][0].move
        notes = [f"differs in {count} of {len(self._trials)} sequences of calls"]
        notes += [f"the fault begins here, and `{shown_by.entry.name}` shows it"] * (shown_by is not move)
        notes += [
            "the source uses a hash table, whose order may decide this"
        ] * move.source.may_show_hash_order
        verdict = Verdict(
            "mismatch", stop.remark, inputs=len(self._trials), counterexample=trial.example, notes=notes
        )
        uses = {each for step, outcome in steps if step.move is move for each in self._stage.entered(outcome)}
        self._faults.setdefault(
            routine, Attempt(Standing.DIFFERS, verdict, outgrows=stop.outgrows, uses=uses - {routine})
        )

    def _excuse_private_faults(self) -> None:
        """A private method may count on what its callers make sure of."""
        for move in self._search.banned:
            routine = move.entry.routine
            assert routine is not None
            example = self._faults[routine].verdict.counterexample
            shows = any(
                routine in each.uses for other, each in self._faults.items() if not _entry(other).is_private
            )
            is_called = any(
                routine in each.uses for other, each in self._tallies.items() if other is not routine
            )
            if move.entry.is_private and example and is_called and not shows:
                reason = (
                    f"it differs when called directly, but never through its callers, as with {example.input}"
                )
                self._faults[routine] = Attempt(Standing.DOUBTFUL, Verdict("unchecked", reason))

    @cached_property
    def _tallies(self) -> defaultdict[Routine, Tally]:
        return tally(self._stage, ((trial.run, trial.evidence) for trial in self._trials))

    @cached_property
    def _remarks(self) -> defaultdict[tuple[Routine | None, Weight], dict[str, str]]:
        """For each function and weight, each remark with its smallest example."""
        remarks = defaultdict[tuple[Routine | None, Weight], dict[str, str]](dict)
        for trial in sorted(self._trials, key=_size):
            found = [(at, Weight.NOTED, remark) for remark, at in trial.remarks.items()]
            found += [(stop.at, stop.weight, stop.remark) for stop in filter(None, [trial.stop])]
            for drift in trial.drifts:
                is_unseen = (
                    self._lacks_methods and drift.gap.sort is not Sort.SHAPE and not drift.is_from_the_start
                )
                name = ".".join(drift.gap.path) or "the object"
                weight = Weight.DOUBTFUL if drift.is_doubtful or is_unseen else Weight.NOTED
                found.append((drift.at, weight, f"`{name}` is left different, though no call shows it"))
            for at, weight, remark in found:
                own = remarks[trial.run.script[at].move.entry.routine, weight]
                if remark not in own:
                    own[remark] = f"{remark}, as with {written(trial.run.script[: at + 1])}"
        return remarks

    @property
    def _lacks_methods(self) -> bool:
        absent = (entry for entry in self._stage.cast.absent if entry.routine and entry.has_receiver)
        return bool(self._search.banned) or any(not entry.is_private for entry in absent)

    def _verdict(self, entry: Entry, routine: Routine) -> Attempt:
        own, move = self._tallies[routine], self._stage.cast.moves.get(entry)
        reach = Reach.of(self._stage.built.marks.get(routine, Marks()).branches, own.probes)
        stops = (
            trial.stop
            for trial in self._trials
            if trial.stop and trial.run.script[trial.stop.at].move is move
        )
        outgrows = any(stop.outgrows for stop in stops)
        doubt = next(iter(self._remarks[routine, Weight.DOUBTFUL].values()), "")
        reason = doubt or self._weakness(entry, move, own) or reach.weakness
        faults = ((other.function.qualified_name, each.verdict) for other, each in self._faults.items())
        if reason and not doubt and move and (blame := blaming(faults, "it cannot be tried without")):
            return Attempt(Standing.NOT_RUN, blame)
        positions = [
            at
            for at in range(len(entry.parameters))
            if move and own.arguments and not holds_object(move.types[at])
        ]
        verdict = Verdict(
            "unchecked" if reason else "verified",
            reason,
            inputs=len(own.inputs),
            range={
                move.entry.parameters[at].name: describe_range([arguments[at] for arguments in own.arguments])
                for at in positions
                if move
            },
            coverage=reach.coverage if own.inputs else None,
            notes=[*self._remarks[routine, Weight.NOTED].values(), *_notes_on(move, own), *reach.notes],
        )
        standing = Standing.DOUBTFUL if doubt else Standing.AGREES if own.inputs else Standing.NOT_RUN
        return Attempt(standing, verdict, outgrows=outgrows, uses=own.uses - {routine})

    def _weakness(self, entry: Entry, move: Move | None, own: Tally) -> str:
        if not own.inputs:
            tried = any(step.move is move for run in self._search.runs for step in run.script)
            unmade = (
                "no call of it was usable" if tried else "the checker cannot make the objects that it needs"
            )
            return self._stage.cast.absent.get(entry) or unmade
        if len(own.inputs) < ENOUGH_INPUTS and not (
            self._is_finite(move) if move else all(map(self._is_finite, self._stage.cast.moves.values()))
        ):
            return f"only {len(own.inputs)} usable inputs"
        if move and len(own.effects) == 1 and not move.makes and not kin.is_hash(entry):
            is_fixed = move.is_observer and not self._lacks_methods
            if not is_fixed and not entry.is_private:
                return "the source gave the same result for every input"
        return ""

    def _is_finite(self, move: Move) -> bool:
        """Whether neither it nor anything that makes or changes its objects takes more than a few values."""
        cast = self._stage.cast
        kinds = [
            kind for class_ in (*move.classes.values(), move.makes) if class_ for kind in cast.kinds[class_]
        ]
        changing = [
            each
            for kind in kinds
            if not kind.constants
            for each in (*cast.makers[kind], *cast.methods[kind], *cast.setters[kind])
        ]
        return all(
            isinstance(type_, types.Bool) or each.classes.get(object_type(type_) or "") in kinds
            for each in (move, *changing)
            for type_ in each.types
        )


def _drifting(trials: Sequence[Trial]) -> list[Script]:
    """Some scripts up to where a field begins to differ, for each call and field where one does."""
    starts = defaultdict[object, list[Script]](list)
    for trial in trials:
        for drift in (each for each in trial.drifts if not each.is_from_the_start):
            starts[trial.run.script[drift.at].move, drift.gap.field].append(trial.run.script[: drift.at + 1])
    return [start for group in starts.values() for start in group[:: len(group) // _FOLLOWED_UP + 1]]


def _notes_on(move: Move | None, own: Tally) -> list[str]:
    if move is None or not own.arguments:
        return ["checked through its callers"] * bool(own.inputs)
    pairs = zip(move.entry.parameters, move.types, strict=True)
    hinted = [
        (each, used)
        for each, used in pairs
        if each.guesses and not holds_object(used) and str(each.likeliest) != str(used)
    ]
    return [
        *(
            f"`{each.name}` was tried as the translation's {used}, not as {each.likeliest}"
            for each, used in hinted
        ),
        *["hash values are not compared, only that equal objects hash alike"] * kin.is_hash(move.entry),
    ]


def _entry(routine: Routine) -> Entry:
    return routine.part.file.entry(routine)


def _size(trial: Trial) -> tuple[object, ...]:
    return size_of(trial.script)
