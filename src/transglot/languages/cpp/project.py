"""Which of a folder's C++ files include which, and which header belongs to which source."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

HEADERS = (".h", ".hpp", ".hh", ".hxx")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+\.\w+)[">]', re.M)


def links(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    by_name = defaultdict[str, list[str]](list)
    for path in files:
        by_name[posixpath.basename(path)].append(path)
    for path, code in files.items():
        for name in _INCLUDE.findall(code):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            elsewhere = (
                each for each in by_name[posixpath.basename(name)] if f"/{each}".endswith(f"/{name}")
            )
            if found := beside if beside in files else next(elsewhere, None):
                yield path, found


def outputs(files: Mapping[str, str]) -> dict[str, str]:
    """For each file, the one after which its translation is named. A header goes with its source."""
    found = {path: path for path in files}
    for source, header in links(files):
        is_pair = PurePosixPath(source).stem == PurePosixPath(header).stem and header.endswith(HEADERS)
        if is_pair and not source.endswith(HEADERS):
            found[header] = source
    return found
