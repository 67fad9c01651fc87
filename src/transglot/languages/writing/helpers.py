"""The small functions that a translation carries where its language has no plain idiom.

They live in one source file for each language, with two blank lines between them.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from importlib.resources import files

_NAME = re.compile(
    r"^(?!\s*(?:#|//|/\*|\*|@))(?:.*?\b(?:class|record|struct) (\w+)"
    r"|[^\n=(]*?(\w+(?=\()|\b[A-Z]{2,}(?= = )))",
    re.M,
)


class Helpers:
    def __init__(self, package: str, name: str) -> None:
        self._package, self._name = package, name

    @cached_property
    def by_name(self) -> dict[str, str]:
        """The file's first block only describes it."""
        blocks = (files(self._package) / self._name).read_text(encoding="utf-8").split("\n\n\n")[1:]
        return {found[1] or found[2]: block.strip() for block in blocks if (found := _NAME.search(block))}

    def needed_by(self, names: Iterable[str]) -> list[str]:
        """The helpers among these names and those that they use, in the file's order."""
        found, waiting = set(), [name for name in names if name in self.by_name]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                code = re.sub(r'(?m)^\s*(#|//|/\*|""").*', "", self.by_name[name])
                waiting += [
                    word
                    for word in re.findall(r"(?<![.:\w])\w+(?=[(<&]|\):\n)", code)
                    if word in self.by_name
                ]
        return [name for name in self.by_name if name in found]
