"""The report of a run, shared by `translate` and `check`. Its JSON form is part of the interface."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import msgspec

from transglot.checker.verdicts import Grounds, Status, Verdict
from transglot.diagnostics import UsageError
from transglot.files import write_atomically

MODULE = "<module>"
"""The name under which top-level code is reported."""
STATUSES: tuple[Status, ...] = get_args(Status)
"""Best first."""


class FunctionReport(Grounds):
    """One function, with the fields of its `Verdict`."""

    name: str
    """Qualified. Top-level code is `<module>`."""
    status: Status
    engine: str | None
    """`rules` or `neural`; None where no engine wrote the code, as in `transglot check`."""
    signature: str
    line: int
    column: int | None = None
    reason: str = ""

    @property
    def verdict(self) -> Verdict:
        return msgspec.convert(self, Verdict, from_attributes=True)

    @classmethod
    def from_verdict(
        cls, verdict: Verdict, *, name: str, signature: str, line: int, engine: str | None
    ) -> "FunctionReport":
        return cls(
            name=name, signature=signature, line=line, engine=engine, **msgspec.structs.asdict(verdict)
        )


class Texts(msgspec.Struct):
    """The code that a file's report speaks of, to be shown to people. It is no part of the JSON form."""

    source_language: str
    source: str
    target_language: str
    translation: str
    names: dict[str, str] = {}
    """For a function of the report, its qualified name in the translation, where that is known."""

    def __repr__(self) -> str:
        return "Texts(...)"


class FileReport(msgspec.Struct, omit_defaults=True):
    source: str
    output: str | None
    """The translation's path; None when it went to stdout or was not written."""
    functions: list[FunctionReport]
    error: str = ""
    """Why the file as a whole could not be handled."""
    texts: Texts | None = None


class Report(msgspec.Struct):
    files: list[FileReport]

    def functions(self) -> Iterator[FunctionReport]:
        for file in self.files:
            yield from file.functions

    def counts(self) -> Counter[Status]:
        """Best status first."""
        return Counter(sorted((function.status for function in self.functions()), key=STATUSES.index))

    def to_json(self) -> bytes:
        bare = Report([msgspec.structs.replace(file, texts=None) for file in self.files])
        return _encoded(json.dumps(msgspec.to_builtins(bare), indent=2, ensure_ascii=False) + "\n")

    def to_html(self) -> str:
        from transglot.api.page import page

        return page(self)

    def write(self, path: str | Path) -> None:
        """As a page if the name ends in `.html`, and else as JSON."""
        is_page = Path(path).suffix.lower() == ".html"
        try:
            write_atomically(Path(path), _encoded(self.to_html()) if is_page else self.to_json())
        except OSError as error:
            raise UsageError(f"{path}: cannot write the report: {error.strerror}") from None


def _encoded(text: str) -> bytes:
    """A file's name need not be Unicode."""
    return text.encode(errors="backslashreplace")
