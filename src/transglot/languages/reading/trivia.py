"""Comments and blank lines, handed out in source order so that each goes before the code that follows it."""

from collections import deque
from collections.abc import Iterable, Sequence

from transglot.ir.nodes import Blank, Body, Comment, Remark
from transglot.ir.refusal import Place


class Trivia:
    def __init__(self, lines: Sequence[str], remarks: Iterable[Remark]) -> None:
        self._lines, self._remarks = lines, deque(remarks)

    def add_before(self, place: Place, body: Body, deeper_than: int = 0) -> None:
        """Append what lies before a place, and stop at a comment that is indented no `deeper_than` that."""
        while self._remarks and self._remarks[0].place < place:
            remark = self._remarks[0]
            (line, column), text = remark.place, remark.text
            trails = bool(self._lines[line - 1][: column - 1].strip())
            if not trails and column <= deeper_than:
                break
            self._remarks.popleft()
            if not trails:
                self.add_gap(remark.place, body)
            body.append(Comment(text, trails and "\n" not in text))

    def add_gap(self, place: Place, body: Body) -> None:
        starts_line = not self._lines[place.line - 1][: place.column - 1].strip()
        if body and starts_line and place.line > 1 and not self._lines[place.line - 2].strip():
            body.append(Blank())
