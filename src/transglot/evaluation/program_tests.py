"""Running translated programs on their tests."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import count, zip_longest

import msgspec

from transglot.evaluation.programs import Example
from transglot.languages.build_cache import cache_folder
from transglot.languages.parallel import compile_all, run_all
from transglot.languages.running import BuildOptions, CompileError, Job, Program, Toolchain
from transglot.sandbox import Limits, RunResult

_DETAIL_CHARACTERS = 300
_REMEMBERED_SECONDS = 7 * 24 * 3600


class Stage(StrEnum):
    REFUSED = "refused"
    COMPILE_ERROR = "compile error"
    WRONG_OUTPUT = "wrong output"
    CRASH = "crash"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Failure:
    stage: Stage
    detail: str


Trial = tuple[str, Sequence[Example]]
"""A program's code, and its tests."""


def run_tests(toolchain: Toolchain, trials: Sequence[Trial], seconds: float) -> list[Failure | None]:
    """None for each program that passes. A pass is remembered, since a set is scored again and again."""
    folder, compiler = cache_folder() / "passed", toolchain.describe()
    marks = [folder / hashlib.sha256(msgspec.json.encode([compiler, seconds, t])).hexdigest() for t in trials]
    new = {index: trial for index, trial in enumerate(trials) if not marks[index].exists()}
    failures = _failures(toolchain, new, seconds, BuildOptions())
    slow = {index: new[index] for index, failure in failures.items() if failure.stage is Stage.TIMEOUT}
    if toolchain.optimising_flags:
        failures = {index: failure for index, failure in failures.items() if index not in slow}
        failures |= _failures(toolchain, slow, seconds, BuildOptions(flags=toolchain.optimising_flags))
    with suppress(OSError):  # A cache that is full or read-only costs time and nothing else.
        folder.mkdir(parents=True, exist_ok=True)
        for index in new.keys() - failures.keys():
            marks[index].touch()
        for mark in folder.iterdir():
            if time.time() - mark.stat().st_mtime > _REMEMBERED_SECONDS:
                mark.unlink()
    return [failures.get(index) for index in range(len(trials))]


def _failures(
    toolchain: Toolchain, trials: Mapping[int, Trial], seconds: float, options: BuildOptions
) -> dict[int, Failure]:
    units = [toolchain.unit_of(code) for code, _ in trials.values()]
    built = dict(zip(trials, compile_all(toolchain, units, options), strict=True))
    failures = {
        index: Failure(Stage.COMPILE_ERROR, error.message[:_DETAIL_CHARACTERS])
        for index, error in built.items()
        if isinstance(error, CompileError)
    }
    # One test of each at a time, so that a program which never ends does so only once.
    for number in count():
        jobs = {
            index: Job(program, stdin=trials[index][1][number].stdin, limits=Limits(cpu_seconds=seconds))
            for index, program in built.items()
            if isinstance(program, Program) and index not in failures and number < len(trials[index][1])
        }
        if not jobs:
            break
        for index, result in zip(jobs, run_all(toolchain, list(jobs.values())), strict=True):
            if failure := _failure(result, trials[index][1][number]):
                detail = f"test {number + 1}: {failure.detail}"[:_DETAIL_CHARACTERS]
                failures[index] = Failure(failure.stage, detail)
    return failures


def _failure(result: RunResult, test: Example) -> Failure | None:
    if result.timed_out:
        return Failure(Stage.TIMEOUT, result.summary)
    if not result.ok:
        return Failure(Stage.CRASH, result.cause or result.summary)
    for place, (expected, got) in enumerate(zip_longest(test.stdout.split(), result.stdout.split()), 1):
        if expected != got:
            said = [repr(word) if word else "the end" for word in (expected, got)]
            return Failure(Stage.WRONG_OUTPUT, f"word {place} should be {said[0]}, but is {said[1]}")
    return None
