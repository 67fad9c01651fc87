"""Translating many projects: from the cache where it can be, and else in batches on all cores."""

from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heapreplace
from math import ceil

from transglot.api.cache import Cache
from transglot.api.report import FileReport
from transglot.api.translation import Options, Project, Translated, translate_projects
from transglot.api.workers import map_on_cores
from transglot.diagnostics import TransglotError
from transglot.machine import cores

# In characters of source. A process must earn its start, and a batch that of the compilers.
_LEAST_PER_PROCESS, _MOST_PER_BATCH = 6_000, 32_000


def translate_in_batches(
    projects: Sequence[Project], options: Options, use_cache: bool
) -> Iterator[tuple[Project, Translated]]:
    """In the order in which they are done."""
    cache, waiting = Cache(options) if use_cache else None, []
    for project in projects:
        if cache and (known := cache.get(project)):
            yield project, known
        else:
            waiting.append(project)
    if not waiting:
        return
    processes = max(1, min(len(cores()), sum(map(_size, waiting)) // _LEAST_PER_PROCESS))
    for batch, results in map_on_cores(partial(_translate, options), _batches(waiting, processes), processes):
        lost = (_failed(each, "the process that translated it was ended") for each in batch)
        for project, done in zip(batch, results or lost, strict=True):
            if cache:
                cache.put(project, done)
            yield project, done
    if cache:
        cache.drop_old_entries()


def _size(project: Project) -> int:
    return sum(len(each.code) + 1 for each in project.sources)


def _batches(projects: Sequence[Project], processes: int) -> list[list[Project]]:
    """Of about one size, and as many for each process. The largest projects come first."""
    count = processes * ceil(sum(map(_size, projects)) / processes / _MOST_PER_BATCH)
    batches: list[list[Project]] = [[] for _ in range(min(count, len(projects)))]
    sizes = [(0, at) for at in range(len(batches))]
    for project in sorted(projects, key=_size, reverse=True):
        size, at = sizes[0]
        batches[at].append(project)
        heapreplace(sizes, (size + _size(project), at))
    return batches


def _translate(options: Options, batch: list[Project]) -> list[Translated]:
    try:
        return translate_projects(batch, options)
    except (TransglotError, OSError):
        raise  # These are the run's, such as a damaged model, and every other batch would meet them too.
    except Exception as error:
        if len(batch) == 1:
            return [_failed(batch[0], f"not translated, through a fault of transglot's own ({error!r})")]
    return [done for project in batch for done in _translate(options, [project])]


def _failed(project: Project, cause: str) -> Translated:
    reports = [FileReport(each.path, None, [], f"{each.path}: {cause}") for each in project.sources]
    return Translated({}, reports, is_transient=True)
