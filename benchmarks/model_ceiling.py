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


def outcomes_of(script: Script, rows: Sequence[Sequence[Value]]) -> Task[list[Outcome | None]]:
    """None for arguments that the function cannot take."""
    harness = harness_of(script.language).assemble([script.gold.code])
    subject = Subject(harness, harness.routines[0])
    types = [parameter.type for parameter in subject.signature.parameters]
    built = yield from subject.build(Probing.NONE, len(types))
    if not isinstance(built, Built):
        return [None] * len(rows)
    takes = [len(row) == len(types) and all(map(fits, row, types)) for row in rows]
    calls = [
        Call(tuple(map(adapt, row, types)), STEPS, MILLISECONDS)
        for row, is_taken in zip(rows, takes, strict=True)
        if is_taken
    ]
    answers = iter((yield from run(script.language, built.program, calls)))
    return [next(answers) if is_taken else None for is_taken in takes]


def agrees(gold: Outcome, source: Outcome | None) -> bool:
    if source is None or source.end is not End.RETURNED:
        return False
    if gold.result is None:
        return SCRIPTS_TOLERANCE.same(list(gold.arguments), list(source.arguments))
    return SCRIPTS_TOLERANCE.same(gold.result, source.result)


def measure(scripts: Sequence[Script]) -> Task[dict[tuple[str, str], bool]]:
    """For one problem, by direction. Inputs on which the target's own function fails here do not count."""
    rows = [(script.language, row) for script in scripts for row in script_inputs(script)]
    results = yield from gather(outcomes_of(script, [row for _, row in rows]) for script in scripts)
    by_language = {script.language: own for script, own in zip(scripts, results, strict=True)}
    passes = {}
    for target, golds in by_language.items():
        usable = {
            at: gold
            for at, gold in enumerate(golds)
            if rows[at][0] == target and gold and gold.end is End.RETURNED
        }
        for source in by_language.keys() - {target} if usable else ():
            passes[source, target] = all(agrees(gold, by_language[source][at]) for at, gold in usable.items())
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scripts", type=Path)
    benchmark = Benchmark.load(parser.parse_args().scripts)
    problems = sorted({problem for scripts in benchmark.scripts.values() for problem in scripts})
    groups = [[own[problem] for own in benchmark.scripts.values() if problem in own] for problem in problems]
    with Sandbox() as sandbox:
        results = Workshop(sandbox).finish(gather(measure(group) for group in groups if len(group) > 1))
    for direction in benchmark.directions():
        passes = [result[direction] for result in results if direction in result]
        print(" to ".join(direction), share(sum(passes), len(passes)))


if __name__ == "__main__":
    main()
