"""Which of a folder's Java files use which."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

_NOT_CODE = re.compile(r'''//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''', re.S)
_DECLARED = re.compile(r"\b(?:class|interface|enum|record)\s+(\w+)")
_OUTERMOST = re.compile(r"^(?:\w+ +)*(?:class|interface|enum|record)\s+(\w+)", re.M)
_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)")


def links(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    codes = {path: _NOT_CODE.sub("", code) for path, code in files.items()}
    packages = {path: found[1] if (found := _PACKAGE.search(code)) else "" for path, code in codes.items()}
    homes = defaultdict[str, list[str]](list)
    for path, code in codes.items():
        for name in {
            *_OUTERMOST.findall(code),
            *{PurePosixPath(path).stem}.intersection(_DECLARED.findall(code)),
        }:
            homes[name].append(path)
    for path, code in codes.items():
        for name in sorted(homes.keys() & set(re.findall(r"\w+", code)) - set(_DECLARED.findall(code))):
            seen = [
                other
                for other in homes[name]
                if (packages[other] == packages[path] and (packages[path] or _folder(other) == _folder(path)))
                or re.search(
                    rf"\b{re.escape(packages[other])}\.(\*|{name}\b)", code if packages[other] else ""
                )
            ]
            if named := [each for each in seen if PurePosixPath(each).stem == name or len(seen) == 1]:
                yield path, named[0]


def _folder(path: str) -> PurePosixPath:
    return PurePosixPath(path).parent


def outputs(files: Mapping[str, str]) -> dict[str, str]:
    return {path: path for path in files}
