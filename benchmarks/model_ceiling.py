"""The computational accuracy of a perfectly faithful translator.

    python benchmarks/model_ceiling.py SCRIPTS

A script compares a candidate with a person's version in the target language. Here the source function itself
stands for the candidate. It is run on the target script's inputs, and must give what that script's own
function gives: the result, or without one the arguments as it leaves them.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from checker_data import share

from transglot.checker.binding import adapt, fits
from transglot.checker.comparing import Comparer
from transglot.checker.scheduling import Task, Workshop, gather, run
from transglot.checker.subject import Built, Subject
from transglot.evaluation.benchmark import Benchmark, Script
from transglot.evaluation.script_inputs import script_inputs
from transglot.languages.harness import Probing
from transglot.languages.harnesses import harness_of
from transglot.languages.wire import Call, End, Outcome, Value
from transglot.sandbox import Sandbox

STEPS, MILLISECONDS = 10**15, 1000
SCRIPTS_TOLERANCE = Comparer(1e-3)


class Gold:
    """A script's own function, compiled."""

    def __init__(self, script: Script) -> None:
        harness = harness_of(script.language).assemble([script.gold.code])
        self.script, self._subject = script, Subject(harness, harness.routines[0])
        self._types = [parameter.type for parameter in self._subject.signature.parameters]

    def build(self) -> Task[None]:
        self._built = yield from self._subject.build(Probing.NONE, len(self._types))

    def outcomes(self, rows: Sequence[Sequence[Value]]) -> Task[list[Outcome | None]]:
        """None where it does not return, or cannot take the arguments."""
        if not isinstance(self._built, Built):
            return [None] * len(rows)
        calls = {
            at: Call(tuple(map(adapt, row, self._types)), STEPS, MILLISECONDS)
            for at, row in enumerate(rows)
            if len(row) == len(self._types) and all(map(fits, row, self._types))
        }
        outcomes = yield from run(self.script.language, self._built.program, list(calls.values()))
        returned = {at: each for at, each in zip(calls, outcomes, strict=True) if each.end is End.RETURNED}
        return [returned.get(at) for at in range(len(rows))]


def as_left(row: Sequence[Value], outcome: Outcome | None) -> Sequence[Value]:
    """A script that compares results gives both functions the same arrays, the candidate first."""
    if outcome is None or outcome.result is None:
        return row
    pairs = zip(row, outcome.arguments, strict=True)
    return [new if isinstance(old, list) and isinstance(new, list) else old for old, new in pairs]


def agrees(gold: Outcome, source: Outcome | None) -> bool:
    if source is None:
        return False
    if gold.result is None:
        return SCRIPTS_TOLERANCE.same(list(gold.arguments), list(source.arguments))
    return SCRIPTS_TOLERANCE.same(gold.result, source.result)


def passes(source: Gold, target: Gold) -> Task[bool | None]:
    """Inputs on which the target's own function fails here do not count. None if that leaves none."""
    rows = script_inputs(target.script)
    ours = yield from source.outcomes(rows)
    theirs = yield from target.outcomes(list(map(as_left, rows, ours)))
    verdicts = [agrees(gold, own) for gold, own in zip(theirs, ours, strict=True) if gold]
    return all(verdicts) if verdicts else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scripts", type=Path)
    benchmark = Benchmark.load(parser.parse_args().scripts)
    golds = {script: Gold(script) for scripts in benchmark.scripts.values() for script in scripts.values()}
    with Sandbox() as sandbox:
        workshop = Workshop(sandbox)
        workshop.finish(gather(gold.build() for gold in golds.values()))
        for direction in benchmark.directions():
            tasks = (passes(golds[pair.source], golds[pair.target]) for pair in benchmark.pairs(*direction))
            known = [each for each in workshop.finish(gather(tasks)) if each is not None]
            print(" to ".join(direction), share(sum(known), len(known)))


if __name__ == "__main__":
    main()
