"""Batching. Each function's check is written as if it were alone, as a generator that yields what it needs.

`gather` runs many side by side, and `Workshop` serves all that they ask for at one time together, so that
a compiler or a JVM starts once for all of them.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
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
_SIGNALS_OF_OTHERS = (9, 15)

T = TypeVar("T")


@dataclass(frozen=True)
class _Build:
    language: str
    unit: Unit


@dataclass(frozen=True)
class _Run:
    language: str
    job: Job


class _Trouble:
    """Tells those who watch a task that it has met what a second try may not."""


_Request = _Build | _Run | _Trouble
Task = Generator[list[_Request], list[Any], T]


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
            except Exception:
                # Others may be waiting for work that these have begun.
                for each in running.values():
                    each.close()
                raise
        if running:
            answers = iter((yield [request for requests in asked.values() for request in requests]))
            replies = {index: [next(answers) for _ in requests] for index, requests in asked.items()}
    return [results[index] for index in sorted(results)]


def pause() -> Task[None]:
    """Let the other tasks go on."""
    yield []


def watched(task: Task[T]) -> Task[tuple[T, bool]]:
    """With whether it met passing trouble."""
    met_trouble = False
    try:
        requests = next(task)
        while True:
            met_trouble = met_trouble or any(isinstance(each, _Trouble) for each in requests)
            requests = task.send((yield requests))
    except StopIteration as finished:
        return finished.value, met_trouble


class Memo:
    """Does each piece of work once, however many tasks want it."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[Any, bool]] = {}
        self._begun: set[Hashable] = set()

    def once(self, key: Hashable, work: Callable[[], Task[T]]) -> Task[T]:
        while key in self._begun:
            yield from pause()
        if key not in self._done:
            self._begun.add(key)
            try:
                self._done[key] = yield from watched(work())
            finally:
                self._begun.discard(key)
        elif self._done[key][1]:
            yield [_Trouble()]
        result: T = self._done[key][0]
        return result

    def clear(self) -> None:
        self._done.clear()
        self._begun.clear()


def build(language: str, unit: Unit) -> Task[Program | CompileError]:
    built: Program | CompileError | None = None
    while built is None:
        (built,) = yield [_Build(language, unit)]
    if isinstance(built, CompileError) and built.is_transient:
        yield [_Trouble()]
    return built


def run(language: str, program: Program, calls: Sequence[Call], frugal: bool = False) -> Task[list[Outcome]]:
    """One outcome for each call. Those after a time-out are skipped, so put the largest last."""
    outcomes: list[Outcome] = []
    limits = _FRUGAL_LIMITS if frugal else _LIMITS
    for restarts in range(_MOST_RESTARTS):
        if len(outcomes) >= len(calls):
            break
        stdin = "".join(call.encode() for call in calls[len(outcomes) :])
        (result,) = yield from run_jobs(language, [Job(program, stdin=stdin, limits=limits)])
        outcomes += decode_outcomes(result.stdout)
        # Someone else is likelier to have killed it than it itself, so the call is made again.
        if len(outcomes) < len(calls) and not _timed_out(outcomes) and (restarts or not _was_killed(result)):
            outcomes.append(_last_outcome(result))
        if _timed_out(outcomes):
            yield [_Trouble()]
            break
    return (outcomes + [Outcome(End.SKIPPED)] * len(calls))[: len(calls)]


def run_jobs(language: str, jobs: Sequence[Job]) -> Task[list[RunResult]]:
    results: list[RunResult] = yield [_Run(language, job) for job in jobs]
    if any(each.timed_out or _was_killed(each) for each in results):
        yield [_Trouble()]
    return results


def _timed_out(outcomes: Sequence[Outcome]) -> bool:
    return bool(outcomes) and outcomes[-1].end is End.TIME


def _was_killed(result: RunResult) -> bool:
    return result.ending is Ending.EXITED and -result.exit_code in _SIGNALS_OF_OTHERS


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

    def _serve(self, requests: Sequence[_Request]) -> list[Any]:
        """Builds get no answer while anything else goes on, so that they pile up into few batches."""
        runs = not all(isinstance(request, _Build) for request in requests)
        groups = defaultdict[str, dict[int, Any]](dict)
        for index, request in enumerate(requests):
            if not isinstance(request, _Trouble) and isinstance(request, _Run) == runs:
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
        answers = dict(zip(new, built, strict=True))
        self._built |= {
            key: each for key, each in answers.items() if isinstance(each, Program) or not each.is_transient
        }
        return {index: answers.get(key) or self._built[key] for index, key in keys.items()}
