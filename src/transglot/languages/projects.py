"""The programs in a folder: files that use each other are translated together."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from pathlib import PurePosixPath

from transglot.languages import require_language


def programs(
    language: str, files: Mapping[str, str], importable: Callable[[str], str] = str
) -> Iterator[dict[str, str]]:
    """Given code by relative path: for each program its files, each after those that it uses.

    With each comes its translation's path without a suffix, made `importable` if another file uses it."""
    project = import_module(f"transglot.languages.{require_language(language)}.project")
    used, neighbours = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for path, other in project.links(files):
        used[path].append(other)
        neighbours[path].append(other)
        neighbours[other].append(path)
    stems = {
        path: str(PurePosixPath(named).with_suffix("")) for path, named in project.outputs(files).items()
    }
    imported = {stems[other] for path in used for other in used[path] if stems[other] != stems[path]}
    outputs = {path: importable(stem) if stem in imported else stem for path, stem in stems.items()}
    seen = set[str]()
    for first in files:
        if first not in seen:
            members = sorted(_below([first], neighbours))
            seen.update(members)
            yield {path: outputs[path] for path in _below(members, used)}


def _below(starts: list[str], edges: Mapping[str, list[str]]) -> Iterator[str]:
    """All that can be reached, each after what it leads to."""
    seen: set[str] = set()
    stack = [("", iter(starts))]
    while stack:
        if (path := next((each for each in stack[-1][1] if each not in seen), None)) is not None:
            seen.add(path)
            stack.append((path, iter(edges.get(path, ()))))
        elif done := stack.pop()[0]:
            yield done
