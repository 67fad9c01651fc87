"""Spreading a toolchain's work over the cores, in shares large enough to pay for a compiler's start."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from transglot.languages.running import BuildOptions, CompileError, Job, Program, Toolchain, Unit
from transglot.languages.shared_runs import SharingToolchain
from transglot.machine import cores
from transglot.sandbox import RunResult

_FEWEST_JOBS = 6

T = TypeVar("T")
R = TypeVar("R")


def compile_all(
    toolchain: Toolchain, units: Sequence[Unit], options: BuildOptions
) -> list[Program | CompileError]:
    return _in_shares(partial(toolchain.compile, options=options), units, toolchain.fewest_units)


def run_all(toolchain: Toolchain, jobs: Sequence[Job]) -> list[RunResult]:
    if not isinstance(toolchain, SharingToolchain):
        return side_by_side([partial(toolchain.run, job) for job in jobs])
    return _in_shares(toolchain.run_all, jobs, _FEWEST_JOBS)


def side_by_side(tasks: Sequence[Callable[[], R]]) -> list[R]:
    if len(tasks) < 2 or len(cores()) < 2:
        return [task() for task in tasks]
    pool = ThreadPoolExecutor(len(cores()))
    try:
        return list(pool.map(lambda task: task(), tasks))
    finally:
        # After Ctrl-C, it is the closing of the sandbox that ends what still runs.
        pool.shutdown(wait=False, cancel_futures=True)


def _in_shares(work: Callable[[Sequence[T]], list[R]], items: Sequence[T], fewest: int) -> list[R]:
    count = max(1, min(len(cores()), len(items) // fewest))
    shares = [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]
    return [
        result for results in side_by_side([partial(work, share) for share in shares]) for result in results
    ]
