"""Which of a folder's C++ files include which, and which header belongs to which source."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

HEADERS = (".h", ".hpp", ".hh", ".hxx")
_SYSTEM = re.compile(r"(bits|ext|tr1|experimental|sys|linux|arpa|netinet)/")
_SEARCHED = ("/usr/include", "/usr/local/include")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+\.\w+)[">]', re.M)


def may_name(path: str, included: str) -> bool:
    """The compiler's search path may start inside the folder, or above it."""
    return f"/{path}".endswith(f"/{included}") or (
        included.endswith(f"/{path}") and not _SYSTEM.match(included)
    )


def is_missing(included: str) -> bool:
    """Whether a name in angle brackets is another library's, which is not installed."""
    is_foreign = bool(re.search(r"[A-Z/]|\.hpp", included)) and not _SYSTEM.match(included)
    return is_foreign and not any(Path(each, included).exists() for each in _SEARCHED)


def links(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    by_name = defaultdict[str, list[str]](list)
    for path in files:
        by_name[posixpath.basename(path)].append(path)
    for path, code in files.items():
        for name in _INCLUDE.findall(code):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            elsewhere = (each for each in by_name[posixpath.basename(name)] if may_name(each, name))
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
