"""Scripts that showed a fault, kept to tell quickly whether another translation still has it."""

from collections.abc import Iterable, Sequence

from transglot.checker.attempt import Attempt, Standing, not_run
from transglot.checker.findings import Weight
from transglot.checker.jobs import Witness
from transglot.checker.objects.cast import Move
from transglot.checker.objects.judging import Trial, trials_of
from transglot.checker.objects.scripts import Script, Step, size_of
from transglot.checker.objects.stage import Stage
from transglot.checker.scheduling import Task
from transglot.checker.verdicts import Verdict

_KEPT = 16


def witnesses_of(scripts: Iterable[Script]) -> list[Witness]:
    """From the smallest to the largest, since these may show different faults."""
    ordered = sorted(scripts, key=size_of)
    return [
        tuple((_name_of(step.move), step.arguments, step.slot) for step in script)
        for script in ordered[:: len(ordered) // _KEPT + 1]
    ]


def replayed(stage: Stage, witnesses: Sequence[Witness]) -> Task[Attempt]:
    """`verified` says no more here than that they all agree."""
    moves = {_name_of(move): move for move in stage.cast.moves.values()}
    scripts = [
        tuple(Step(moves[name], arguments, slot) for name, arguments, slot in witness)
        for witness in witnesses
        if all(name in moves for name, _, _ in witness)
    ]
    runs = (yield from stage.run_source(scripts)) if scripts else []
    if not (trials := (yield from trials_of(stage, [run for run in runs if run.script])) if runs else []):
        return not_run("it has shown no fault that could be tried again")
    weights = {trial.stop.weight for trial in trials if trial.stop}
    outgrows = any(trial.stop.outgrows for trial in trials if trial.stop)
    if not weights.isdisjoint((Weight.DIFFERS, Weight.UNFINISHED)):
        return Attempt(Standing.DIFFERS, Verdict("mismatch", "it differs as before"), outgrows=outgrows)
    if Weight.DOUBTFUL in weights or any(map(_drifts, trials)):
        return Attempt(Standing.DOUBTFUL, Verdict("unchecked", "it may differ as before"), outgrows=outgrows)
    return Attempt(Standing.AGREES, Verdict("verified"), outgrows=outgrows)


def _drifts(trial: Trial) -> bool:
    return any(each.is_doubtful for each in trial.drifts)


def _name_of(move: Move) -> object:
    """The same for every translation that takes the same types."""
    entry = move.entry
    line = entry.routine.function.line if entry.routine else 0
    return entry.role, entry.owner and entry.owner.name, entry.name, line, str(move.types)
