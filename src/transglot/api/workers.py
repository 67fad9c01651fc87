"""Spreading work over processes, since threads would take turns at the interpreter."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from multiprocessing.connection import Connection, wait
from multiprocessing.queues import SimpleQueue
from typing import TypeVar

from transglot.machine import cores

_MOST_PROCESSES = 61  # Windows allows no more.

T = TypeVar("T")
R = TypeVar("R")


def map_on_cores(work: Callable[[T], R], items: Sequence[T], processes: int) -> Iterator[tuple[T, R | None]]:
    """Each item with its result, as they are done. None is for one whose process was ended."""
    processes = min(processes, len(items), _MOST_PROCESSES)
    if processes < 2:
        yield from ((item, work(item)) for item in items)
        return
    context = multiprocessing.get_context("spawn")
    shares: SimpleQueue[list[int]] = context.SimpleQueue()
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(processes, context, _start, (shares, lifeline, gc.get_threshold()))
    with pool, held:
        for at in range(processes):
            shares.put(cores()[at::processes])
        futures = {pool.submit(work, item): item for item in items}
        for future in as_completed(futures):
            is_lost = isinstance(future.exception(), BrokenExecutor)
            yield futures[future], None if is_lost else future.result()


def _start(shares: "SimpleQueue[list[int]]", lifeline: Connection, thresholds: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the caller to handle.
    gc.set_threshold(*thresholds)
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    # The checker starts a compiler for each core that it may use, so each process gets cores of its own.
    if (share := shares.get()) and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, share)


def _end_with(lifeline: Connection) -> None:
    """The caller's end closes when it is done, interrupted or killed."""
    wait([lifeline])
    os._exit(0)
