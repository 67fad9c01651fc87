"""Running the checks of many files in batches, with an answer even where nothing can run."""

import logging
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

from transglot.checker.scheduling import Memo, Task, Workshop, gather, watched
from transglot.languages.project import Project
from transglot.sandbox import Sandbox, Unavailable

# Enough to share the start of compilers and JVMs, and few enough to bound memory and scratch space.
_FUNCTIONS_PER_BATCH = 128
_FUNCTIONS_PER_SANDBOX = 256
_LOG = logging.getLogger(__name__)

_CURRENT: ContextVar["Session | None"] = ContextVar("session", default=None)

Answer = TypeVar("Answer")


class FileCheck(Protocol[Answer]):
    @property
    def languages(self) -> Sequence[str]: ...

    @property
    def size(self) -> int: ...

    def check(self) -> Task[Answer]: ...

    def without_running(self, reason: str) -> Answer: ...

    def transient(self, answer: Answer) -> Answer:
        """The answer, marked as one that met passing trouble."""


class Session:
    """What checks keep for later ones: a sandbox with its compilers, and all that is known of the sources."""

    def __init__(self) -> None:
        self.memo = Memo()
        self.sources: dict[Hashable, Project] = {}
        self._sandbox: Sandbox | None = None
        self._workshop: Workshop
        self._served = 0

    def check_all(
        self, files: Sequence[FileCheck[Answer]], confined: bool, progress: Callable[[int], None] | None
    ) -> list[Answer]:
        answers: list[Answer] = []
        for batch in _batches(files):
            try:
                workshop = self._workshop_for(batch, confined)
                answers += workshop.finish(gather(_check(file, workshop) for file in batch))
            except (Unavailable, OSError) as error:
                self.close()
                answers += [_postponed(file, error) for file in batch]
            if progress:
                progress(len(batch))
        return answers

    def close(self) -> None:
        sandbox, self._sandbox, self._served = self._sandbox, None, 0
        self.memo.clear()
        if sandbox:
            sandbox.close()

    def _workshop_for(self, batch: Sequence[FileCheck[Answer]], confined: bool) -> Workshop:
        if self._served >= _FUNCTIONS_PER_SANDBOX or (self._sandbox and self._sandbox.confined != confined):
            self.close()
        if self._sandbox is None:
            self._sandbox = Sandbox(confined)
            self._workshop = Workshop(self._sandbox)
        self._served += sum(file.size for file in batch)
        return self._workshop


@contextmanager
def session() -> Iterator[Session]:
    """The one that is open, or else a new one."""
    if current := _CURRENT.get():
        yield current
        return
    with closing(Session()) as opened:
        token = _CURRENT.set(opened)
        try:
            yield opened
        finally:
            _CURRENT.reset(token)


def _postponed(file: FileCheck[Answer], error: Unavailable | OSError) -> Answer:
    reason = f"the check could not be run: {error.strerror}" if isinstance(error, OSError) else str(error)
    return file.transient(file.without_running(reason))


def _check(file: FileCheck[Answer], workshop: Workshop) -> Task[Answer]:
    try:
        for language in file.languages:
            workshop.toolchain(language)
        answer, met_trouble = yield from watched(file.check())
        return file.transient(answer) if met_trouble else answer
    except (Unavailable, OSError) as error:
        return _postponed(file, error)
    except RecursionError:
        return file.without_running("the code is nested too deeply for the checker")
    except Exception as error:  # One file that trips the checker must not cost the others their verdicts.
        _LOG.debug("the checker failed", exc_info=True)
        return file.without_running(f"the checker failed on this file ({type(error).__name__}: {error})")


def _batches(files: Sequence[FileCheck[Answer]]) -> Iterator[list[FileCheck[Answer]]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _FUNCTIONS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
