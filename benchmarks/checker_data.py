"""What the checker's benchmarks share: their command line, and the functions that they run on."""

import argparse
import gzip
import json
import random
from collections.abc import Sequence
from pathlib import Path

import msgspec

from transglot.checker import FileJob, FunctionJob, Verdict, choose_candidates
from transglot.evaluation.benchmark import Benchmark, Script
from transglot.evaluation.judge import Judge
from transglot.languages import NAMES, syntax_of
from transglot.sandbox import Sandbox
from transglot.training.corpus.similarity import function_is_aside


def command_line(description: str | None, count: int | None, meaning: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with gfg-valid.tar.gz and functions/")
    parser.add_argument("--languages", nargs="+", choices=NAMES, default=NAMES, help="source languages")
    parser.add_argument("--count", type=int, default=count, help=meaning)
    parser.add_argument("--scripts", type=int, help="draw only so many validation scripts for each language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--details", type=Path, help="append a JSON line for each function to this file")
    return parser


def validation_set(data: Path) -> Benchmark:
    return Benchmark.load(data / "gfg-valid.tar.gz")


def working_scripts(benchmark: Benchmark, language: str, options: argparse.Namespace) -> list[Script]:
    """The validation scripts that pass with their own function, shuffled."""
    scripts = sorted(benchmark.scripts[language].values(), key=lambda script: script.problem)
    random.Random(options.seed).shuffle(scripts)
    scripts = scripts[: options.scripts]
    with Sandbox() as sandbox:
        return [script for script, ok in zip(scripts, Judge(sandbox).usable(scripts), strict=True) if ok]


def training_functions(data: Path, language: str, count: int, seed: int) -> list[str]:
    """A sample of `functions/`, with the same number from each file, and none that is kept aside."""
    paths, sample = sorted((data / "functions").glob(f"{language}*.jsonl.gz")), []
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            codes = [json.loads(line)["code"] for line in lines]
        random.Random(seed).shuffle(codes)
        allowed = (code for code in codes if not _is_kept_aside(code, language))
        sample += [code for _, code in zip(range(count // len(paths)), allowed, strict=False)]
    return sample


def _is_kept_aside(code: str, language: str) -> bool:
    functions = syntax_of(language).functions(code)
    return not functions or function_is_aside(functions[0].name)


def verdicts_on(source: str, target: str, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
    """Check bare functions, each against one candidate of the same name."""
    jobs = []
    for code, candidate in pairs:
        function = syntax_of(source).functions(code)[0]
        wanted = FunctionJob(function.qualified_name, function.line, function.name, [candidate])
        jobs.append(FileJob(source, code, target, [wanted]))
    return [choice.verdict for (choice,) in choose_candidates(jobs)]


def record(path: Path | None, verdict: Verdict, **fields: object) -> None:
    if path:
        with path.open("ab") as file:
            file.write(msgspec.json.encode({**fields, "verdict": verdict}) + b"\n")


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.1%})"
