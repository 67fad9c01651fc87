"""Of the runnable functions kept aside on which the rules fail, the share that the model gets verified.

    python benchmarks/model_rescues.py DATA [--count N] [--beam N] [--model DIR]

The functions are those of `rules_functions.py DATA aside`, and only totals are printed. The rules fail where
they refuse, or where the check finds a difference. A function is runnable if the checker verifies it against
itself. That leaves out those that always raise, or that take an object of a class that is not there.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from checker_data import share
from rules_functions import Task, tasks_of

from transglot.api.translation import Options, Source, translate_sources
from transglot.checker import PortJob, check_ports
from transglot.languages import NAMES

FAILURES = ("untranslated", "mismatch")


class Failure(NamedTuple):
    source: Source
    target: str
    status: str
    is_runnable: bool


def statuses(sources: Sequence[Source], options: Options) -> list[str]:
    return [report.functions[0].status for _, report in translate_sources(sources, options)]


def failures_of(tasks: Sequence[Task]) -> Iterator[Failure]:
    for target in NAMES:
        sources = [source for _, source, wanted in tasks if wanted == target]
        by_rules = zip(sources, statuses(sources, Options(target, "rules")), strict=True)
        failed = [(source, status) for source, status in by_rules if status in FAILURES]
        alone = check_ports([PortJob(s.language, s.code, s.language, s.code) for s, _ in failed])
        for (source, status), verdicts in zip(failed, alone, strict=True):
            yield Failure(source, target, status, verdicts[0].verdict.status == "verified")


def report_rescues(failures: Sequence[Failure], beam: int | None, model: Path | None) -> None:
    rescued = Counter[str]()
    for target in NAMES:
        own = [each for each in failures if each.target == target and each.is_runnable]
        by_model = statuses([each.source for each in own], Options(target, "neural", beam, model))
        rescued.update(each.status for each, got in zip(own, by_model, strict=True) if got == "verified")
    runnable = Counter(each.status for each in failures if each.is_runnable)
    print(f"the rules fail on {len(failures)}, of which {runnable.total()} are runnable")
    for status in FAILURES:
        print(f"where they are {status}: {share(rescued[status], runnable[status])}")
    print(f"verified by the model: {share(rescued.total(), runnable.total())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with functions/")
    parser.add_argument("--count", type=int, help="functions of each file; default: all")
    parser.add_argument("--beam", type=int)
    parser.add_argument("--model", type=Path)
    parser.set_defaults(measure="aside", seed=0)
    arguments = parser.parse_args()
    tasks = list(tasks_of(arguments))
    print(f"{len(tasks)} translations")
    report_rescues(list(failures_of(tasks)), arguments.beam, arguments.model)


if __name__ == "__main__":
    main()
