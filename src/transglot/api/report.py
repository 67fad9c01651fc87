"""The report of a run, shared by `translate` and `check`. Its JSON form is part of the interface."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from transglot.checker.verdicts import Grounds, Status, Verdict
from transglot.diagnostics import UsageError
from transglot.files import write_atomically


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


class FileReport(msgspec.Struct, omit_defaults=True):
    source: str
    output: str | None
    """The translation's path; None when it went to stdout or was not written."""
    functions: list[FunctionReport]
    error: str = ""
    """Why the file as a whole could not be handled."""


class Report(msgspec.Struct):
    files: list[FileReport]

    def functions(self) -> Iterator[FunctionReport]:
        for file in self.files:
            yield from file.functions

    def counts(self) -> Counter[Status]:
        return Counter(function.status for function in self.functions())

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def write(self, path: Path) -> None:
        try:
            write_atomically(path, self.to_json())
        except OSError as error:
            raise UsageError(f"{path}: cannot write the report: {error.strerror}") from None
