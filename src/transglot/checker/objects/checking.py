"""A verdict for each method, constructor and function on objects, from the scripts that reach it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from transglot.checker import kin
from transglot.checker.attempt import Attempt, Standing, broken, not_run
from transglot.checker.blame import blaming, needing
from transglot.checker.comparing import Sort
from transglot.checker.findings import Weight
from transglot.checker.inputs import FEW_VALUES
from transglot.checker.jobs import Witness
from transglot.checker.objects.cast import Cast, Move, holds_object
from transglot.checker.objects.inquiry import Inquiry, size_of_trial
from transglot.checker.objects.scripts import written
from transglot.checker.objects.searching import Tally
from transglot.checker.objects.stage import Stage
from transglot.checker.objects.witnesses import replayed, witnesses_of
from transglot.checker.pairing import Pairing, object_type
from transglot.checker.scheduling import Task, gather
from transglot.checker.sufficiency import ENOUGH_INPUTS, Reach
from transglot.checker.values import describe_range
from transglot.checker.verdicts import Verdict
from transglot.languages.harness import Harness, Marks
from transglot.languages.outline import Entry, Role, Routine
from transglot.languages.project import lineage


def check_objects(
    pairing: Pairing,
    source: Harness,
    target: Harness,
    focus: Sequence[Entry],
    witnesses: Mapping[int, Sequence[Witness]] | None,
) -> Task[dict[Routine, Attempt]]:
    """Also on any other function found at fault. All share one driver, unless that does not compile."""
    stage = Stage(Cast(pairing, focus), source, target)
    yield from stage.prepare()
    if not (stage.error or stage.obstacle or not stage.cast.moves):
        if witnesses is None:
            return (yield from _inquire(stage, focus))
        routines = [each.routine for each in focus if each.routine]
        again = yield from gather(replayed(stage, witnesses.get(e.function.line, ())) for e in routines)
        return dict(zip(routines, again, strict=True))
    families = defaultdict[object, list[Entry]](list)
    for entry in focus:
        families[lineage(entry.owner)[-1] if entry.owner and not entry.stands_alone else entry].append(entry)
    if len(families) > 1 and (stage.error or stage.obstacle):
        found = yield from gather(
            check_objects(pairing, source, target, each, witnesses) for each in families.values()
        )
        return {routine: tried for each in found for routine, tried in each.items()}
    return {
        entry.routine: broken(stage.error)
        if stage.error
        else not_run(stage.cast.absent.get(entry) or stage.obstacle)
        for entry in focus
        if entry.routine
    }


def _inquire(stage: Stage, focus: Sequence[Entry]) -> Task[dict[Routine, Attempt]]:
    inquiry = Inquiry(stage)
    yield from inquiry.run()
    verdicts = _Verdicts(stage, inquiry)
    sound = (entry for entry in focus if entry.routine not in inquiry.faults)
    found = {each.routine: verdicts.on(each, each.routine) for each in sound if each.routine}
    for routine, fault in inquiry.faults.items():
        found[routine] = replace(fault, witnesses=witnesses_of(inquiry.suspicious[routine]))
    return found


class _Verdicts:
    def __init__(self, stage: Stage, inquiry: Inquiry) -> None:
        self._stage, self._inquiry = stage, inquiry

    @cached_property
    def _remarks(self) -> defaultdict[tuple[Routine | None, Weight], dict[str, str]]:
        """For each function and weight, each remark with its smallest example."""
        remarks = defaultdict[tuple[Routine | None, Weight], dict[str, str]](dict)
        for trial in sorted(self._inquiry.trials, key=size_of_trial):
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
        return bool(self._inquiry.search.banned) or any(not entry.is_private for entry in absent)

    def on(self, entry: Entry, routine: Routine) -> Attempt:
        if routine in self._inquiry.stubs:
            return Attempt(Standing.NOT_RUN, needing(self._inquiry.stubs[routine]))
        own, move = self._inquiry.tallies[routine], self._stage.cast.moves.get(entry)
        reach = Reach.of(self._stage.built.marks.get(routine, Marks()).branches, own.probes)
        stopped = [(trial, stop) for trial in self._inquiry.trials if (stop := trial.stop)]
        stopped = [(trial, stop) for trial, stop in stopped if trial.run.script[stop.at].move is move]
        outgrows = any(stop.outgrows for _, stop in stopped)
        doubt = next(iter(self._remarks[routine, Weight.DOUBTFUL].values()), "")
        reason = doubt or self._weakness(entry, move, own, reach) or reach.weakness
        # The scripts in which it left a field different may have gone with a call that was banned.
        if (
            not reason
            and self._inquiry.search.banned
            and any(each is move for each, _ in self._inquiry.followed)
        ):
            reason = "it leaves a field different"
        faults = (
            (other.function.qualified_name, each.verdict) for other, each in self._inquiry.faults.items()
        )
        is_unmade = not own.inputs and bool(self._unmade(entry))
        if (
            reason
            and not (doubt or is_unmade)
            and move
            and (blame := blaming(faults, "it cannot be tried without"))
        ):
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
        troubled = [trial for trial, stop in stopped if stop.outgrows or stop.weight is Weight.DOUBTFUL]
        troubled += [
            trial
            for trial in self._inquiry.trials
            if any(each.is_doubtful and trial.run.script[each.at].move is move for each in trial.drifts)
        ]
        witnesses = witnesses_of(trial.script for trial in troubled)
        return Attempt(standing, verdict, outgrows=outgrows, uses=own.uses - {routine}, witnesses=witnesses)

    def _weakness(self, entry: Entry, move: Move | None, own: Tally, reach: Reach) -> str:
        if not own.inputs:
            tried = any(step.move is move for run in self._inquiry.search.runs for step in run.script)
            unmade = (
                "no call of it was usable" if tried else "the checker cannot make the objects that it needs"
            )
            return self._stage.cast.absent.get(entry) or (not tried and self._unmade(entry)) or unmade
        if len(own.inputs) < ENOUGH_INPUTS and not (
            self._is_finite(move) if move else all(map(self._is_finite, self._stage.cast.moves.values()))
        ):
            return f"only {len(own.inputs)} usable inputs"
        if move and len(own.effects) == 1 and not move.makes and not kin.is_hash(entry):
            is_plain = not (move in self._stage.cast.companions or self._lacks_methods or reach.untaken)
            is_fixed = (move.is_observer and is_plain) or (entry.routine and entry.routine.is_constant)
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
        if move in (cast := self._stage.cast).companions:
            return False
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
