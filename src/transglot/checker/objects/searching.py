"""Running the source alone, to find scripts on which it is defined and which reach its branches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from transglot.checker import kin
from transglot.checker.objects.cast import Move
from transglot.checker.objects.scripts import Script
from transglot.checker.objects.stage import Run, Stage
from transglot.checker.objects.writing import ScriptWriter
from transglot.checker.scheduling import Task
from transglot.checker.sufficiency import ENOUGH_INPUTS, Reach
from transglot.languages.outline import Role, Routine
from transglot.languages.wire import End, Value

_FIRST_ROUND, _FEWEST_EACH, _LATER_ROUND, _MOST_PER_ROUND = 130, 14, 50, 1500
_MOST_PER_LATER_ROUND, _RUNS_PER_PROBE = 400, 8
_USUAL_ROUNDS, _MOST_ROUNDS = 4, 10
_STUBBORN_ROUND = 150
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


def tally(
    stage: Stage, runs: Iterable[tuple[Run, Sequence[int]]], so_far: defaultdict[Routine, Tally] | None = None
) -> defaultdict[Routine, Tally]:
    """Of the steps at these positions. An input is the calls so far, or for a constructor the script."""
    tallies = defaultdict[Routine, Tally](Tally) if so_far is None else so_far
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
        wanted = {entry.routine for entry in stage.cast.focus if entry.routine in stage.built.marks}
        # A function that cannot be called directly is reached through the others.
        has_indirect = any(entry not in moves for entry in stage.cast.focus)
        self._focus = [
            move
            for move in moves.values()
            if move.entry.routine in wanted or (has_indirect and move.entry.routine)
        ]
        self._wanted = wanted
        self._out_of_reach: set[int] = set()
        """Branches that an earlier search has given up on."""

    def go_on_from(self, runs: Iterable[Run]) -> None:
        """Only these count from now on: the others' steps were not all compared."""
        self.runs = []
        self._writer.accepted.clear()
        self._keep(runs)

    def grow(self) -> Task[list[Run]]:
        """Returns the new runs. Late rounds are only for functions that would not be verified otherwise."""
        known, reached, is_stubborn = len(self.runs), -1, False
        tallies = tally(self._stage, _sound(self.runs))
        for round_ in range(_MOST_ROUNDS):
            focus = [move for move in self._writer.allowed(self._focus) if self._lacks(move, tallies)]
            probes = len({probe for each in tallies.values() for probe in each.probes})
            is_counted = all(
                len(tallies[move.entry.routine].inputs) >= _COMFORTABLE
                for move in focus
                if move.entry.routine
            )
            if (is_stubborn and probes == reached) or (round_ and self._stage.spent > 1):
                break
            if round_ >= _USUAL_ROUNDS or (is_counted and probes == reached):
                is_stubborn, focus = True, [move for move in focus if self._is_weak(move, tallies)]
            reached, most = probes, _STUBBORN_ROUND if is_stubborn else _LATER_ROUND
            scripts = []
            for move in focus:
                self._writer.may_tangle = round_ > 0 and self._needs_more(move, tallies)
                scripts += self._scripts(move, len(focus), most)
            if not scripts:
                break
            scripts.sort(key=len)
            runs = yield from (
                self._telling(scripts, tallies) if self.runs else self._stage.run_source(scripts)
            )
            self._keep(runs)
            tally(self._stage, _sound(runs), tallies)
        for routine, marks in self._stage.built.marks.items():
            if routine and tallies[routine].inputs:
                self._out_of_reach |= marks.branches.keys() - tallies[routine].probes
        return self.runs[known:]

    def _telling(self, scripts: Sequence[Script], tallies: defaultdict[Routine, Tally]) -> Task[list[Run]]:
        """The runs that do something rare, or call what lacks inputs. Comparing the rest would not pay."""
        seen = Counter(probe for run in self.runs for probe in run.probes)
        lacking = {routine for routine, own in tallies.items() if len(own.inputs) < _COMFORTABLE}
        lacking |= {
            move.entry.routine for move in self._focus if move.entry.routine and self._is_dull(move, tallies)
        }
        entrances, kept = {self._stage.built.marks[each].entrance for each in lacking & self._wanted}, []
        for run in (yield from self._stage.scout(scripts)):
            if run.probes & entrances or any(seen[probe] < _RUNS_PER_PROBE for probe in run.probes):
                kept.append(run)
                seen.update(run.probes)
        return (yield from self._stage.run_source([run.script for run in kept]))

    def _is_dull(self, move: Move, tallies: defaultdict[Routine, Tally]) -> bool:
        assert move.entry.routine is not None
        own, marks = tallies[move.entry.routine], self._stage.built.marks.get(move.entry.routine)
        is_fixed = move.is_observer and not (marks and marks.branches.keys() - own.probes)
        return not (is_fixed or move.makes or move.entry.routine.is_constant) and len(own.effects) < 2

    def follow_up(self, starts: Iterable[Script]) -> Task[list[Run]]:
        scripts = [script for start in starts for script in self._writer.sequels(start)]
        return self._stage.run_source(scripts[:_MOST_PER_ROUND])

    def _needs_more(self, move: Move, tallies: defaultdict[Routine, Tally]) -> bool:
        assert move.entry.routine is not None
        is_rare = len(tallies[move.entry.routine].inputs) < ENOUGH_INPUTS
        return is_rare or self._is_dull(move, tallies) or self._is_weak(move, tallies)

    def _is_weak(self, move: Move, tallies: defaultdict[Routine, Tally]) -> bool:
        assert move.entry.routine is not None
        own, marks = tallies[move.entry.routine], self._stage.built.marks
        return any(
            Reach.of(marks[each].branches, tallies[each].probes).weakness
            or ENOUGH_INPUTS // 2 <= len(tallies[each].inputs) < ENOUGH_INPUTS
            for each in own.uses
            if each in self._wanted
        )

    def _lacks(self, move: Move, tallies: defaultdict[Routine, Tally]) -> bool:
        assert move.entry.routine is not None
        own, marks = tallies[move.entry.routine], self._stage.built.marks
        routines = [
            each for each in {move.entry.routine, *own.uses} if each in self._wanted and each in marks
        ]
        return (
            not own.arguments
            or any(len(tallies[each].inputs) < _COMFORTABLE for each in routines)
            or any(
                marks[each].branches.keys() - tallies[each].probes - self._out_of_reach for each in routines
            )
            or self._is_dull(move, tallies)
        )

    def _scripts(self, move: Move, rivals: int, most: int) -> list[Script]:
        writer = self._writer
        needs_many = move.entry.stands_alone or kin.is_hash(move.entry) or kin.is_equality(move.entry)
        first = _FIRST_ROUND if needs_many else max(_FEWEST_EACH, _FIRST_ROUND // rivals)
        count = min(most, _MOST_PER_LATER_ROUND // rivals + 1) if self.runs else first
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

    def _keep(self, runs: Iterable[Run]) -> None:
        for run in runs:
            self.runs += [run] * bool(run.script)
            for step, outcome in zip(run.script, run.outcomes, strict=True):
                if step.slot and not step.needs and outcome.end is End.RETURNED:
                    accepted = self._writer.accepted[step.move]
                    accepted += [step.arguments] * (len(accepted) < _REMEMBERED)


def _sound(runs: Iterable[Run]) -> Iterator[tuple[Run, range]]:
    return ((run, range(len(run.sound))) for run in runs)
