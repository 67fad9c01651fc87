"""A verdict for each method, constructor and function on objects, from the scripts that reach it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from transglot.checker import kin
from transglot.checker.attempt import ERRATIC, Attempt, Standing, broken, not_run
from transglot.checker.binding import plain_name
from transglot.checker.blame import blaming, needing
from transglot.checker.comparing import Sort
from transglot.checker.findings import Weight
from transglot.checker.inputs import FEW_VALUES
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
from transglot.languages.harness import Harness, Marks
from transglot.languages.outline import Entry, Role, Routine
from transglot.languages.project import lineage

_MOST_PASSES, _MOST_TOP_UPS, _MOST_SHRINKS = 7, 2, 8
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
        self._tolerated: list[Move] = []
        """Makers that differ, and stay for the objects that they make right."""
        self._followed: set[tuple[Move, tuple[str, ...]]] = set()
        """Each call and field where a field has begun to differ."""
        self._stubs: dict[Routine | None, str] = {}
        """What some functions have run into."""

    def verdicts(self) -> Task[dict[Routine, Attempt]]:
        """A call that is at fault is left out of later scripts, so that the others are judged without it."""
        search, top_ups = self._search, 0
        for _ in range(_MOST_PASSES):
            self._admit((yield from trials_of(self._stage, (yield from search.grow()))))
            if starts := self._unfollowed_drifts():
                self._admit((yield from trials_of(self._stage, (yield from search.follow_up(starts)))))
            suspects = defaultdict[Move, list[Trial]](list)
            for trial in self._trials:
                if culprit := trial.culprit:
                    suspects[culprit].append(trial)
            smallest = yield from gather(self._shrunk(min(each, key=_size)) for each in suspects.values())
            for suspect, shrunk in zip(suspects, smallest, strict=True):
                self._convict(self._culprit(shrunk) if shrunk else suspect, shrunk, len(suspects[suspect]))
            self._ban_unfinished()
            self._trials, earlier = [], self._trials
            self._admit(earlier)
            search.go_on_from(trial.run.before(trial.agreed) for trial in self._trials)
            top_ups += not suspects
            if not suspects and (top_ups > _MOST_TOP_UPS or not self._has_lost_inputs(earlier)):
                break
        self._trials = [trial for trial in self._trials if not trial.culprit]
        self._excuse_private_faults()
        entries = (entry for entry in self._stage.cast.focus if entry.routine not in self._faults)
        return {
            entry.routine: self._verdict(entry, entry.routine) for entry in entries if entry.routine
        } | self._faults

    def _admit(self, trials: Iterable[Trial]) -> None:
        """Each as far as no call that is known to be at fault takes part."""
        for trial in trials:
            kept = trial.before(self._search.banned)
            kept = kept.before(self._tolerated) if kept.culprit in self._tolerated else kept
            self._trials += [kept] * bool(kept.run.script)

    def _unfollowed_drifts(self) -> list[Script]:
        """Some scripts up to where a field begins to differ, for each call and field where one does."""
        starts = defaultdict[tuple[Move, tuple[str, ...]], list[Script]](list)
        for trial in self._trials:
            for drift in (each for each in trial.drifts if not each.is_from_the_start):
                if (key := (trial.run.script[drift.at].move, drift.gap.field)) not in self._followed:
                    starts[key].append(trial.run.script[: drift.at + 1])
        self._followed.update(starts)
        return [start for group in starts.values() for start in group[:: len(group) // _FOLLOWED_UP + 1]]

    def _ban_unfinished(self) -> None:
        """A method that mostly runs into a stub would cut most scripts short."""
        stopped = Counter[Move]()
        for trial in self._trials:
            if trial.stop and trial.stop.weight is Weight.UNFINISHED:
                stopped[move := trial.run.script[trial.stop.at].move] += 1
                entered = self._stage.entered(trial.run.outcomes[trial.stop.at])
                users = [each for each in entered if self._names_stub(each, trial.stop.remark)]
                self._stubs = dict.fromkeys([move.entry.routine, *users], trial.stop.remark) | self._stubs
        for move, count in stopped.items():
            if self._agreed_calls(move) < (1 if move.makes else count):
                self._search.banned.append(move)

    def _names_stub(self, routine: Routine, stub: str) -> bool:
        return any(
            plain_name(each.function.name) == plain_name(stub) for each in routine.part.file.callees(routine)
        )

    def _agreed_calls(self, move: Move) -> int:
        sound = (trial for trial in self._trials if not trial.culprit)
        return sum(step.move is move for trial in sound for step in trial.run.script[: trial.agreed])

    def _has_lost_inputs(self, trials: Sequence[Trial]) -> bool:
        """Whether comparisons that ended early have left some function short."""
        lost = tally(self._stage, ((t.run, range(t.agreed, len(t.run.sound))) for t in trials if t.stop))
        kept = self._tally() if lost else {}
        return any(
            len(kept[routine].inputs) < ENOUGH_INPUTS or not own.probes <= kept[routine].probes
            for routine, own in lost.items()
            if routine not in self._faults and routine not in self._stubs
        )

    def _shrunk(self, trial: Trial) -> Task[Trial | None]:
        """None if the difference does not show again."""
        best, again = None, [trial.script]
        for _ in range(_MOST_SHRINKS):
            runs = yield from self._stage.run_source(
                [*again, *simpler_scripts((best or trial).script)], times=2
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
        others = [step.move for step in (trial.script if trial else ()) if step.move in self._tolerated]
        if move.makes and trial and move not in self._tolerated and self._agreed_calls(move) > count:
            self._tolerated.append(move)
        elif move not in self._search.banned:
            self._search.banned.append(move)
        if trial is None or trial.stop is None:
            self._faults.setdefault(routine, not_run(ERRATIC))
            return
        if others and move not in others:
            reason = f"it differs only on objects from `{others[0].entry.name}`, which differs too"
            verdict = Verdict("unchecked", f"{reason}, as with {trial.example.input}")
            self._faults.setdefault(routine, Attempt(Standing.DOUBTFUL, verdict))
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
        for routine, fault in list(self._faults.items()):
            example = fault.verdict.counterexample
            shows = any(
                routine in each.uses for other, each in self._faults.items() if not _entry(other).is_private
            )
            is_called = any(
                routine in each.uses for other, each in self._tallies.items() if other is not routine
            )
            if _entry(routine).is_private and example and is_called and not shows:
                reason = (
                    f"it differs when called directly, but never through its callers, as with {example.input}"
                )
                self._faults[routine] = Attempt(Standing.DOUBTFUL, Verdict("unchecked", reason))

    @cached_property
    def _tallies(self) -> defaultdict[Routine, Tally]:
        return self._tally()

    def _tally(self) -> defaultdict[Routine, Tally]:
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
        if routine in self._stubs:
            return Attempt(Standing.NOT_RUN, needing(self._stubs[routine]))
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
        # The scripts in which it left a field different may have gone with a call that was banned.
        if not reason and self._search.banned and any(each is move for each, _ in self._followed):
            reason = "it leaves a field different"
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
            return self._stage.cast.absent.get(entry) or (not tried and self._unmade(entry)) or unmade
        if len(own.inputs) < ENOUGH_INPUTS and not (
            self._is_finite(move) if move else all(map(self._is_finite, self._stage.cast.moves.values()))
        ):
            return f"only {len(own.inputs)} usable inputs"
        if move and len(own.effects) == 1 and not move.makes and not kin.is_hash(entry):
            is_fixed = (move.is_observer and not self._lacks_methods) or (
                entry.routine and entry.routine.is_constant
            )
            if not is_fixed and not entry.is_private:
                return "the source gave the same result for every input"
        return ""

    def _unmade(self, entry: Entry) -> str:
        """What stands in the way of its class's first constructor."""
        for maker, reason in self._stage.cast.absent.items():
            if maker.role is Role.CONSTRUCTOR and maker.owner is entry.owner:
                return f"its constructor cannot be tried: {reason}"
        return ""

    def _is_finite(self, move: Move) -> bool:
        """Whether neither it nor anything that makes or changes its objects takes more than a few values."""
        if move.makes and not move.source.has_state and all(each in FEW_VALUES for each in move.types):
            return True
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
            type_ in FEW_VALUES or each.classes.get(object_type(type_) or "") in kinds
            for each in (move, *changing)
            for type_ in each.types
        )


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
