"""Changing the text of a file, and putting pieces of files together with a record of each line's origin."""

from collections.abc import Iterable
from typing import NamedTuple

from transglot.languages.running import DRIVER, Place


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    order: int = 0
    """Among edits at one place, the lowest comes first."""


def apply_edits(code: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """A stretch of the code, on the same lines. Edits inside the text that another replaces are skipped."""
    pieces, at = [], start
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end, edit.order)):
        if edit.start >= at:
            pieces += [
                code[at : edit.start],
                edit.text.encode(),
                b"\n" * code.count(b"\n", edit.start, edit.end),
            ]
            at = edit.end
    return b"".join([*pieces, code[at:end]]).decode()


class Listing:
    """A file for a compiler."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self.origins: list[Place] = []

    def copy(self, text: str, path: str, line: int) -> None:
        self._pieces.append(text)
        self.origins += [(path, line + step) for step in range(text.count("\n") + 1)]

    def add(self, text: str, entry: int = -1) -> None:
        self._pieces.append(text)
        self.origins += [(DRIVER, entry)] * (text.count("\n") + 1)

    @property
    def text(self) -> str:
        return "\n".join(self._pieces) + "\n"
