"""Running candidates in their scripts."""

import inspect
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from transglot.evaluation.benchmark import Script
from transglot.evaluation.filling import build_options, fill
from transglot.languages.build_cache import cached_build
from transglot.languages.running import CompileError, Job, Program, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Limits, RunResult, Sandbox

DEFAULT_SECONDS = 1.0
_GOLD_SECONDS = 30.0
_TIMES_GOLD = 10
_DETAIL_CHARACTERS = 400
_RESULTS = re.compile(r"#Results:\s*(\d+),\s*(\d+)\s*\Z")


class Outcome(StrEnum):
    PASS = "pass"
    COMPILE_ERROR = "compile error"
    RUNTIME_ERROR = "runtime error"
    WRONG_OUTPUT = "wrong output"
    TIMEOUT = "time-out"
    NO_CANDIDATE = "no candidate"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""


class Judge:
    """Judges candidates in batches. It remembers its verdicts, so no candidate is run twice."""

    def __init__(self, sandbox: Sandbox, seconds: float = DEFAULT_SECONDS) -> None:
        self.sandbox, self._seconds = sandbox, seconds
        self._verdicts: dict[tuple[Script, str], Verdict] = {}
        self._gold_seconds: dict[Script, float | None] = {}

    def usable(self, scripts: Sequence[Script]) -> list[bool]:
        """Whether each script passes with its own `f_gold`. The scripts are of one language."""
        if unknown := sorted({*scripts} - self._gold_seconds.keys(), key=lambda script: script.problem):
            self._gold_seconds.update(zip(unknown, self._time_gold(unknown), strict=True))
        return [self._gold_seconds[script] is not None for script in scripts]

    def judge(self, attempts: Sequence[tuple[Script, str]]) -> list[Verdict]:
        """A verdict for each script with a candidate's code, if any. The scripts are of one language."""
        self.usable([script for script, _ in attempts])
        self._verdicts |= {attempt: Verdict(Outcome.NO_CANDIDATE) for attempt in attempts if not attempt[1]}
        # In the order of their limits, so that equal ones can share a JVM.
        new = sorted(
            dict.fromkeys(a for a in attempts if a not in self._verdicts), key=lambda a: self._limit(a[0])
        )
        if new:
            units = [fill(script, code) for script, code in new]
            results = self._run(new[0][0].language, units, [self._limit(script) for script, _ in new])
            self._verdicts.update(zip(new, map(_verdict, results), strict=True))
        return [self._verdicts[attempt] for attempt in attempts]

    def _limit(self, script: Script) -> float:
        steps = math.ceil(_TIMES_GOLD * (self._gold_seconds[script] or 0) / self._seconds)
        return self._seconds * max(1, steps)

    def _time_gold(self, scripts: Sequence[Script]) -> list[float | None]:
        """CPU seconds, or None for a script that fails. Cached, since a set is scored again and again."""
        language = scripts[0].language
        toolchain = toolchain_of(language, self.sandbox)
        units = [fill(script, script.gold.code) for script in scripts]

        def build(folder: Path) -> list[Path]:
            results = self._run(language, units, [_GOLD_SECONDS] * len(units))
            seconds = [
                result.cpu_seconds
                if isinstance(result, RunResult) and _verdict(result).outcome is Outcome.PASS
                else None
                for result in results
            ]
            (folder / "seconds.json").write_text(json.dumps(seconds))
            return [Path(__file__), Path(inspect.getfile(type(toolchain)))]

        inputs = [toolchain.describe(), build_options(language), units]
        folder = cached_build(self.sandbox, f"gold-{language}", inputs, build)
        return list(json.loads((folder / "seconds.json").read_bytes()))

    def _run(
        self, language: str, units: Sequence[Unit], seconds: Sequence[float]
    ) -> list[RunResult | CompileError]:
        toolchain = toolchain_of(language, self.sandbox)
        built = toolchain.compile(units, build_options(language))
        jobs = [
            Job(program, limits=Limits(cpu_seconds=limit))
            for program, limit in zip(built, seconds, strict=True)
            if isinstance(program, Program)
        ]
        results = iter(toolchain.run_all(jobs))
        return [next(results) if isinstance(program, Program) else program for program in built]


def _verdict(result: RunResult | CompileError) -> Verdict:
    if isinstance(result, CompileError):
        return Verdict(Outcome.COMPILE_ERROR, result.message[:_DETAIL_CHARACTERS])
    if result.timed_out:
        return Verdict(Outcome.TIMEOUT)
    counts = _RESULTS.search(result.stdout)
    if not result.ok or not counts:
        cause = result.cause or (result.summary if not result.ok else "ended before printing its results")
        return Verdict(Outcome.RUNTIME_ERROR, cause[:_DETAIL_CHARACTERS])
    if counts[1] == counts[2] != "0":
        return Verdict(Outcome.PASS)
    return Verdict(Outcome.WRONG_OUTPUT, f"{counts[1]} of {counts[2]} inputs agree")
