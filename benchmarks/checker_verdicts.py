"""How many functions get a verdict, and whether any differs from itself.

Each validation function is checked against itself. With --parallel it is checked against the function that
people wrote for the same problem in each other language; with --training, `functions/` is sampled instead.
"""

from collections import Counter

from checker_data import (
    command_line,
    record,
    share,
    training_functions,
    validation_set,
    verdicts_on,
    working_scripts,
)

from transglot.languages import NAMES


def main() -> None:
    parser = command_line(__doc__, None, "functions for each language (default: all, or 200 of functions/)")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--parallel", action="store_true")
    kind.add_argument("--training", action="store_true")
    options = parser.parse_args()
    benchmark = validation_set(options.data)
    for source in options.languages:
        for target in [name for name in NAMES if (name != source) == options.parallel]:
            if options.training:
                codes = training_functions(options.data, source, options.count or 200, options.seed)
                pairs = list(zip(codes, codes, strict=True))
            else:
                others = benchmark.scripts[target]
                scripts = [s for s in working_scripts(benchmark, source, options) if s.problem in others]
                pairs = [(s.gold.code, others[s.problem].gold.code) for s in scripts[: options.count]]
            verdicts = verdicts_on(source, target, pairs)
            for (code, candidate), verdict in zip(pairs, verdicts, strict=True):
                record(options.details, verdict, source=source, target=target, code=code, candidate=candidate)
            counts = Counter(verdict.status for verdict in verdicts)
            decided = share(counts["verified"] + counts["mismatch"], len(pairs) - counts["untranslated"])
            print(
                f"{source} to {target}: a verdict on {decided}; {counts['verified']} verified, "
                f"{counts['mismatch']} mismatch, {counts['untranslated']} left out for not compiling alone",
                flush=True,
            )


if __name__ == "__main__":
    main()
