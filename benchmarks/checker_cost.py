"""What checking a folder costs for each function, against compiling and running each function afresh.

The folder holds the validation functions, each with the one that people wrote for the same problem as its
translation. Many of those differ, which adds shrinking and time-outs, so the verified ones are also timed
alone. Afresh means the papers' way: one compiler and one process for a function's script.
"""

import os
import re
import time
from collections.abc import Callable, Sequence
from functools import partial

from checker_data import command_line, validation_set, verdicts_on, working_scripts

from transglot.checker import Verdict
from transglot.evaluation.benchmark import FILLED, GOLD, Script
from transglot.languages import NAMES
from transglot.languages.running import BuildOptions, Job, Program, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Sandbox

_FRESH_SAMPLE = 12


def seconds_each(work: Callable[[], object], count: int) -> tuple[float, float]:
    """CPU seconds of this process and all its children, and seconds on the clock."""
    cpu, wall = sum(os.times()[:4]), time.monotonic()
    work()
    return (sum(os.times()[:4]) - cpu) / count, (time.monotonic() - wall) / count


def run_afresh(scripts: Sequence[Script]) -> None:
    with Sandbox() as sandbox:
        for script in scripts:
            toolchain = toolchain_of(script.language, sandbox)
            code = script.head + script.gold.code.replace(GOLD, FILLED) + script.tail
            # The scripts import a class that they never use and that no JDK has any more.
            code = code.replace("import javafx.util.Pair;", "").replace("public class", "class")
            name = found[1] if (found := re.search(r"(?m)^\s*class (\w+)", script.head)) else "Main"
            (program,) = toolchain.compile([Unit(code, name)], BuildOptions(standalone=True))
            assert isinstance(program, Program), program
            toolchain.run(Job(program))


def main() -> None:
    options = command_line(__doc__, None, "functions in the folder (default: all)").parse_args()
    benchmark = validation_set(options.data)
    scripts = {language: working_scripts(benchmark, language, options) for language in NAMES}
    fresh = {}
    for language, own in scripts.items():
        # What is built once and cached is not part of either cost.
        verdicts_on(language, language, [(own[0].gold.code, own[0].gold.code)])
        fresh[language], wall = seconds_each(partial(run_afresh, own[:_FRESH_SAMPLE]), _FRESH_SAMPLE)
        print(f"{language} afresh: {fresh[language]:.3f} CPU s, {wall:.3f} s on the clock", flush=True)
    for source in options.languages:
        for target in (name for name in NAMES if name != source):
            others = benchmark.scripts[target]
            pairs = [
                (s.gold.code, others[s.problem].gold.code) for s in scripts[source] if s.problem in others
            ]
            baseline, verdicts = fresh[source] + fresh[target], list[Verdict]()
            check = partial(_check_into, verdicts, source, target)
            _report(f"{source} to {target}, all", check, pairs[: options.count], baseline)
            right = [pair for pair, said in zip(pairs, verdicts, strict=False) if said.status == "verified"]
            _report(f"{source} to {target}, those verified", check, right, baseline)


def _check_into(verdicts: list[Verdict], source: str, target: str, pairs: Sequence[tuple[str, str]]) -> None:
    verdicts += verdicts_on(source, target, pairs)


def _report(
    label: str,
    check: Callable[[Sequence[tuple[str, str]]], None],
    pairs: Sequence[tuple[str, str]],
    baseline: float,
) -> None:
    cpu, wall = seconds_each(partial(check, pairs), len(pairs))
    print(
        f"{label} ({len(pairs)}): {cpu:.3f} CPU s, {wall:.3f} s on the clock; "
        f"{cpu / baseline:.0%} of running both sides afresh",
        flush=True,
    )


if __name__ == "__main__":
    main()
