"""Of the runnable functions kept aside on which the rules fail, the share that the model gets verified.

    python benchmarks/model_rescues.py DATA [--count N] [--refused]

The functions are those of `rules_functions.py DATA aside`, and only totals are printed. With `--refused`, the
rules fail only where they refuse, which spares checking all that they translate.
"""

import argparse
from collections import Counter
from pathlib import Path

from checker_data import share
from rules_functions import tasks_of

from transglot.api.translation import Options, Source, translate_sources
from transglot.languages import NAMES


def statuses(sources: list[Source], options: Options) -> list[str]:
    return [report.functions[0].status for _, report in translate_sources(sources, options)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with functions/")
    parser.add_argument("--count", type=int, help="functions of each file; default: all")
    parser.add_argument("--refused", action="store_true")
    parser.add_argument("--model", type=Path)
    parser.set_defaults(measure="aside", seed=0)
    arguments = parser.parse_args()
    tasks, total = list(tasks_of(arguments)), Counter[str]()
    for target in NAMES:
        sources = [source for _, source, wanted in tasks if wanted == target]
        by_rules = statuses(sources, Options(target, "rules", check=not arguments.refused))
        failed = [
            s for s, status in zip(sources, by_rules, strict=True) if status in ("untranslated", "mismatch")
        ]
        counts = Counter(statuses(failed, Options(target, "neural", model=arguments.model)))
        print(f"to {target}: {share(counts['verified'], len(failed))} {dict(counts)}")
        total += counts
    print(f"verified: {share(total['verified'], total.total())}, out of {len(tasks)} tasks")


if __name__ == "__main__":
    main()
