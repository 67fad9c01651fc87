"""Running the checks of many files: a sandbox for each batch, and an answer even where nothing can run."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from transglot.checker.scheduling import Task, Workshop, gather
from transglot.sandbox import Sandbox, Unavailable

# Enough to share the start of compilers and JVMs, and few enough to bound memory and scratch space.
_FUNCTIONS_PER_BATCH = 128
_LOG = logging.getLogger(__name__)

Answer = TypeVar("Answer", covariant=True)


class FileCheck(Protocol[Answer]):
    @property
    def languages(self) -> Sequence[str]: ...

    @property
    def size(self) -> int: ...

    def check(self) -> Task[Answer]: ...

    def without_running(self, reason: str) -> Answer: ...


def check_all(
    files: Sequence[FileCheck[Answer]], confined: bool, progress: Callable[[int], None] | None
) -> list[Answer]:
    answers: list[Answer] = []
    for batch in _batches(files):
        try:
            with Sandbox(confined) as sandbox:
                workshop = Workshop(sandbox)
                answers += workshop.finish(gather(_check(file, workshop) for file in batch))
        except Unavailable as error:
            answers += [file.without_running(str(error)) for file in batch]
        if progress:
            progress(len(batch))
    return answers


def _check(file: FileCheck[Answer], workshop: Workshop) -> Task[Answer]:
    try:
        for language in file.languages:
            workshop.toolchain(language)
        return (yield from file.check())
    except Unavailable as error:
        return file.without_running(str(error))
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
