"""Batching. Each function's check is written as if it were alone, as a generator that yields what it needs.

`gather` runs many side by side, and `Workshop` serves all that they ask for at one time together, so that
a compiler or a JVM starts once for all of them.
"""

from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from transglot.languages.harnesses import harness_of
from transglot.languages.parallel import compile_all, run_all, side_by_side
from transglot.languages.running import CompileError, Job, Program, Toolchain, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.languages.wire import Call, End, Outcome, decode_outcomes
from transglot.sandbox import MB, Ending, Limits, RunResult, Sandbox

_LIMITS = Limits(cpu_seconds=30, wall_seconds=120, memory_bytes=512 * MB, output_bytes=16 * MB)
# Many generated numbers become the size of a table. With little memory, those fail at once.
_FRUGAL_LIMITS = replace(_LIMITS, memory_bytes=96 * MB)
_MOST_RESTARTS = 4

T = TypeVar("T")


@dataclass(frozen=True)
class _Build:
    language: str
    unit: Unit


@dataclass(frozen=True)
class _Run:
    language: str
    job: Job


Task = Generator[list[_Build | _Run], list[Any], T]


def gather(tasks: Iterable[Task[T]]) -> Task[list[T]]:
    running = dict(enumerate(tasks))
    replies: dict[int, Any] = dict.fromkeys(running)
    results: dict[int, T] = {}
    while running:
        asked = {}
        for index, task in list(running.items()):
            try:
                asked[index] = task.send(replies[index])
            except StopIteration as finished:
                results[index] = finished.value
                del running[index]
        if running:
            answers = iter((yield [request for requests in asked.values() for request in requests]))
            replies = {index: [next(answers) for _ in requests] for index, requests in asked.items()}
    return [results[index] for index in sorted(results)]


def pause() -> Task[None]:
    """Let the other tasks go on."""
    yield []


def build(language: str, unit: Unit) -> Task[Program | CompileError]:
    built: Program | CompileError | None = None
    while built is None:
        (built,) = yield [_Build(language, unit)]
    return built


def run(language: str, program: Program, calls: Sequence[Call], frugal: bool = False) -> Task[list[Outcome]]:
    """One outcome for each call. Those after a time-out are skipped, so put the largest last."""
    outcomes: list[Outcome] = []
    for _ in range(_MOST_RESTARTS):
        if len(outcomes) >= len(calls) or (outcomes and outcomes[-1].end is End.TIME):
            break
        stdin = "".join(call.encode() for call in calls[len(outcomes) :])
        (result,) = yield [
            _Run(language, Job(program, stdin=stdin, limits=_FRUGAL_LIMITS if frugal else _LIMITS))
        ]
        answered = list(decode_outcomes(result.stdout))
        outcomes += answered
        if len(outcomes) < len(calls) and not (answered and answered[-1].end is End.TIME):
            outcomes.append(_last_outcome(result))
    return (outcomes + [Outcome(End.SKIPPED)] * len(calls))[: len(calls)]


def run_jobs(language: str, jobs: Sequence[Job]) -> Task[list[RunResult]]:
    return (yield [_Run(language, job) for job in jobs])


def _last_outcome(result: RunResult) -> Outcome:
    """What became of the call during which a driver ended."""
    if result.timed_out:
        return Outcome(End.TIME)
    if result.ending in (Ending.MEMORY, Ending.OUTPUT):
        return Outcome(End.EXHAUSTED, result.ending.name.lower())
    return Outcome(End.CRASHED, result.summary)


class Workshop:
    """The toolchains of one sandbox."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._toolchains: dict[str, Toolchain] = {}
        self._built: dict[object, Program | CompileError] = {}

    def toolchain(self, language: str) -> Toolchain:
        """Raises `Unavailable` if the language's compiler is missing."""
        if language not in self._toolchains:
            self._toolchains[language] = toolchain_of(language, self._sandbox)
        return self._toolchains[language]

    def finish(self, task: Task[T]) -> T:
        try:
            requests = next(task)
            while True:
                requests = task.send(self._serve(requests))
        except StopIteration as finished:
            result: T = finished.value
            return result

    def _serve(self, requests: Sequence[_Build | _Run]) -> list[Any]:
        """Builds get no answer while anything can run, so that they pile up into few batches."""
        runs = any(isinstance(request, _Run) for request in requests)
        groups = defaultdict[str, dict[int, Any]](dict)
        for index, request in enumerate(requests):
            if isinstance(request, _Run) == runs:
                groups[request.language][index] = request.job if isinstance(request, _Run) else request.unit
        # Code that needs no compiler goes first, since what it leads to may join the others' batch.
        if not runs and (quick := [name for name in groups if not harness_of(name).enforces_types]):
            groups = defaultdict(dict, {name: groups[name] for name in quick})
        serve = self._run if runs else self._build
        served = side_by_side([partial(serve, name, own) for name, own in groups.items()])
        replies = {index: reply for each in served for index, reply in each.items()}
        return [replies.get(index) for index in range(len(requests))]

    def _run(self, language: str, jobs: Mapping[int, Job]) -> dict[int, Any]:
        # Only neighbours with equal limits can share a process.
        order = sorted(
            jobs, key=lambda index: (jobs[index].limits.memory_bytes, jobs[index].limits.cpu_seconds)
        )
        return dict(
            zip(order, run_all(self.toolchain(language), [jobs[index] for index in order]), strict=True)
        )

    def _build(self, language: str, units: Mapping[int, Unit]) -> dict[int, Any]:
        """The methods of one class all ask for the same unit."""
        keys = {index: (language, unit.code, *unit.files.items()) for index, unit in units.items()}
        new = {key: units[index] for index, key in keys.items() if key not in self._built}
        built = compile_all(self.toolchain(language), list(new.values()), harness_of(language).options)
        self._built.update(zip(new, built, strict=True))
        return {index: self._built[key] for index, key in keys.items()}
