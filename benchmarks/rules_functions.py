"""What the rules make of the functions in `functions/`.

    python benchmarks/rules_functions.py DATA aside [--count N]      the share that is verified
    python benchmarks/rules_functions.py DATA sound [--count N]      crashes, and refusals by cause
    python benchmarks/rules_functions.py DATA compile [--count N]    outputs that compile as they stand

`aside` reads the self-contained functions of the tenth that is kept aside, translates them with `auto`, and
prints only totals. The others read the rest. A count takes a seeded sample of so many functions from each
file, and then each goes to one of its two targets in turn.
"""

import argparse
import gzip
import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from checker_data import share

from transglot import rules
from transglot.api.translation import Options, Source, translate_sources
from transglot.ir.refusal import Fault, Refusal
from transglot.languages import NAMES, syntax_of
from transglot.languages.harness import Probing
from transglot.languages.harnesses import harness_of
from transglot.languages.layout import layout_of
from transglot.languages.running import BuildOptions, CompileError, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Sandbox
from transglot.syntax import Kind
from transglot.training.corpus.similarity import function_is_aside

Task = tuple[str, Source, str]
"""The name of the data file, a function, and the target."""


def functions_of(path: Path, is_aside: bool, seed: int) -> Iterator[Source]:
    language = path.name.partition(".")[0].partition("-")[0]
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        codes = [json.loads(line)["code"] for line in lines]
    random.Random(seed).shuffle(codes)
    for code in codes:
        found = syntax_of(language).functions(code)
        if found and function_is_aside(found[0].name) == is_aside:
            yield Source(code, language, path.name)


def has_no_free_name(source: Source) -> bool:
    syntax = syntax_of(source.language)
    free = {token.text for token in syntax.tokens(source.code) if token.kind is Kind.FREE}
    return free <= syntax.standard_names.keys()


def self_contained(sources: Sequence[Source], sandbox: Sandbox) -> list[Source]:
    """Those that compile alone with the standard imports; in Python, that have no free name."""
    harness = harness_of(sources[0].language)
    if not harness.enforces_types:
        return list(filter(has_no_free_name, sources))
    files = [harness(source.code, add_imports=True) for source in sources]
    driven = [file.drive(file.routines[0], Probing.NONE, None) if file.routines else None for file in files]
    units = {at: each.unit for at, each in enumerate(driven) if each and not isinstance(each, CompileError)}
    built = toolchain_of(sources[0].language, sandbox).compile(list(units.values()), harness.options)
    return [sources[at] for at, each in zip(units, built, strict=True) if not isinstance(each, CompileError)]


def tasks_of(arguments: argparse.Namespace) -> Iterator[Task]:
    is_aside = arguments.measure == "aside"
    for path in sorted((arguments.data / "functions").glob("*.jsonl.gz")):
        every = functions_of(path, is_aside, arguments.seed)
        sources = [source for source, _ in zip(every, range(arguments.count or 10**9), strict=False)]
        if is_aside:
            with Sandbox() as sandbox:
                sources = self_contained(sources, sandbox)
        for at, source in enumerate(sources):
            targets = [name for name in NAMES if name != source.language]
            for target in [targets[at % 2]] if arguments.count else targets:
                yield path.name.partition(".")[0], source, target


def measure_aside(tasks: Sequence[Task]) -> None:
    statuses: dict[str, Counter[str]] = {name: Counter() for name, _, _ in tasks}
    for target in NAMES:
        own = [(name, source) for name, source, wanted in tasks if wanted == target]
        done = translate_sources([source for _, source in own], Options(target, "auto"))
        for (name, _), (_, report) in zip(own, done, strict=True):
            statuses[name][report.functions[0].status] += 1
    for language in NAMES:
        files = {name: counts for name, counts in statuses.items() if name.startswith(language)}
        for name, counts in {**files, f"all {language}": sum(files.values(), Counter())}.items():
            print(f"{name:16} verified {share(counts['verified'], counts.total()):18} {dict(counts)}")


def measure_soundness(tasks: Sequence[Task]) -> None:
    causes: Counter[str] = Counter()
    crashes, start = 0, time.process_time()
    for name, source, target in tasks:
        try:
            outcomes = rules.translate(rules.Request(source.code, source.language, target)).outcomes
            refusals = [each.refusal for each in outcomes.values() if each.refusal]
        except Refusal as refusal:
            refusals = [refusal]
        if faults := [each for each in refusals if isinstance(each, Fault)]:
            crashes += 1
            print(f"crash in {name} to {target}: {faults[0].construct}\n{source.code}")
        causes.update(re.sub("`[^`]*`", "`…`", each.construct) for each in refusals[:1])
    milliseconds = 1000 * (time.process_time() - start) / len(tasks)
    print(
        f"{len(tasks)} translations, {crashes} crashes, {causes.total()} refused, {milliseconds:.1f} ms each"
    )
    for cause, count in causes.most_common(10):
        print(f"{count:6} {cause}")


def measure_compiling(tasks: Sequence[Task]) -> None:
    for target in NAMES:
        sources = [source for _, source, wanted in tasks if wanted == target]
        done = translate_sources(sources, Options(target, "rules", check=False))
        codes = [
            code for code, report in done if all(each.status == "unchecked" for each in report.functions)
        ]
        ending = layout_of(target).entry("") if target == "cpp" else ""
        with Sandbox() as sandbox:
            built = toolchain_of(target, sandbox).compile(
                [Unit(code + ending) for code in codes], BuildOptions(standalone=True)
            )
        errors = [each.message for each in built if isinstance(each, CompileError)]
        print(f"to {target}: {share(len(built) - len(errors), len(built))} compile", *errors, sep="\n")


def main() -> None:
    measures = {"aside": measure_aside, "sound": measure_soundness, "compile": measure_compiling}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with functions/")
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--count", type=int, help="functions of each file; default: all")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    measures[arguments.measure](list(tasks_of(arguments)))


if __name__ == "__main__":
    main()
