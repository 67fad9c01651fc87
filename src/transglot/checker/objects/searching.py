"""Running the source alone, to find scripts on which it is defined and which reach its branches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from transglot.checker import kin
from transglot.checker.objects.cast import Move
from transglot.checker.objects.scripts import Script
from transglot.checker.objects.stage import Run, Stage
from transglot.checker.objects.writing import ScriptWriter
from transglot.checker.scheduling import Task
from transglot.languages.outline import Role, Routine
from transglot.languages.wire import End, Value

_FIRST_ROUND, _FEWEST_EACH, _LATER_ROUND, _MOST_PER_ROUND = 130, 14, 50, 1500
_MOST_ROUNDS = 4
_COMFORTABLE = 65
_REMEMBERED = 30


@dataclass
class Tally:
    """The steps that entered one function."""

    inputs: set[int] = field(default_factory=set)
    probes: set[int] = field(default_factory=set)
    effects: set[str] = field(default_factory=set)
    arguments: list[tuple[Value, ...]] = field(default_factory=list)
    uses: set[Routine] = field(default_factory=set)
    """These three are of the steps that called it directly."""


def tally(stage: Stage, runs: Iterable[tuple[Run, Sequence[int]]]) -> defaultdict[Routine, Tally]:
    """Of the steps at these positions. An input is the calls so far, or for a constructor the script."""
    tallies = defaultdict[Routine, Tally](Tally)
    for run, positions in runs:
        keys, whole = [0], hash(tuple(step.key for step in run.script))
        for step in run.script:
            keys.append(hash((keys[-1], step.key)))
        for at in positions:
            step, outcome = run.script[at], run.outcomes[at]
            entered = stage.entered(outcome)
            for routine in entered:
                tallies[routine].inputs.add(
                    whole if step.move.entry.role is Role.CONSTRUCTOR else keys[at + 1]
                )
                tallies[routine].probes.update(outcome.probes)
            if own := step.move.entry.routine:
                tallies[own].uses.update(entered)
                tallies[own].arguments.append(step.arguments)
                if len(tallies[own].effects) < 2:
                    after = outcome.arguments if outcome.result is None else ()
                    tallies[own].effects.add(
                        repr((outcome.result, outcome.stdout, outcome.error_name, after, outcome.changed))
                    )
    return tallies


class Search:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.banned: list[Move] = []
        self.runs: list[Run] = []
        self._writer = ScriptWriter(stage.cast, self.banned)
        self._tried: set[tuple[object, ...]] = set()
        moves = stage.cast.moves
        wanted = {entry.routine for entry in stage.cast.focus}
        # A function that cannot be called directly is reached through the others.
        has_indirect = any(entry not in moves for entry in stage.cast.focus)
        self._focus = [
            move
            for move in moves.values()
            if move.entry.routine in wanted or (has_indirect and move.entry.routine)
        ]
        self._wanted = wanted

    def ban(self, move: Move) -> None:
        self.banned.append(move)
        firsts = (
            next((at for at, step in enumerate(run.script) if step.move is move), len(run.script))
            for run in self.runs
        )
        self.runs = [run.before(first) for run, first in zip(self.runs, firsts, strict=True) if first]

    def grow(self) -> Task[None]:
        reached = -1
        for _ in range(_MOST_ROUNDS):
            tallies = tally(self._stage, ((run, range(len(run.sound))) for run in self.runs))
            focus = [move for move in self._writer.allowed(self._focus) if self._lacks(move, tallies)]
            probes = len({probe for each in tallies.values() for probe in each.probes})
            is_counted = all(
                len(tallies[move.entry.routine].inputs) >= _COMFORTABLE
                for move in focus
                if move.entry.routine
            )
            if not focus or (is_counted and probes == reached):
                return
            reached = probes
            scripts = [script for move in focus for script in self._scripts(move, len(focus))]
            if not scripts:
                return
            for run in (yield from self._stage.run_source(sorted(scripts, key=len))):
                self._keep(run)

    def follow_up(self, starts: Iterable[Script]) -> Task[list[Run]]:
        scripts = [script for start in starts for script in self._writer.sequels(start)]
        runs = yield from self._stage.run_source(scripts[:_MOST_PER_ROUND])
        self.runs += runs
        return runs

    def _lacks(self, move: Move, tallies: defaultdict[Routine, Tally]) -> bool:
        assert move.entry.routine is not None
        own, marks = tallies[move.entry.routine], self._stage.built.marks
        routines = [
            each for each in {move.entry.routine, *own.uses} if each in self._wanted and each in marks
        ]
        return (
            not own.arguments
            or any(len(tallies[each].inputs) < _COMFORTABLE for each in routines)
            or any(marks[each].branches.keys() - tallies[each].probes for each in routines)
            or (len(own.effects) < 2 and not move.is_observer and not move.makes)
        )

    def _scripts(self, move: Move, rivals: int) -> list[Script]:
        writer = self._writer
        needs_many = move.entry.stands_alone or kin.is_hash(move.entry) or kin.is_equality(move.entry)
        first = _FIRST_ROUND if needs_many else max(_FEWEST_EACH, _FIRST_ROUND // rivals)
        count = min(_LATER_ROUND, _MOST_PER_ROUND // rivals + 1) if self.runs else first
        parents, weights = self._parents(move)
        varied = writer.random.choices(parents, weights, k=2 * count // 3) if parents else []
        drawn = [
            *(writer.varied(move, parent) for parent in varied),
            *(writer.script(move) for _ in range(count - len(varied))),
        ]
        fresh = {
            key: script
            for script in drawn
            if script and (key := tuple(step.key for step in script)) not in self._tried
        }
        self._tried.update(fresh)
        return list(fresh.values())

    def _parents(self, move: Move) -> tuple[list[Script], list[float]]:
        """A script counts for as much as the rarest thing that the move did in it."""
        features = {
            run.sound: own
            for run in self.runs
            if (
                own := {
                    probe
                    for step, outcome in zip(run.sound, run.outcomes, strict=False)
                    if step.move is move
                    for probe in outcome.probes
                }
            )
        }
        seen = Counter(probe for own in features.values() for probe in own)
        return list(features), [len(own) / min(seen[probe] for probe in own) for own in features.values()]

    def _keep(self, run: Run) -> None:
        self.runs += [run] * bool(run.script)
        for step, outcome in zip(run.script, run.outcomes, strict=True):
            accepted = self._writer.accepted[step.move]
            if step.slot and not step.needs and outcome.end is End.RETURNED and len(accepted) < _REMEMBERED:
                accepted.append(step.arguments)
