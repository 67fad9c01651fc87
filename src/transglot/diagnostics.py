"""Errors meant for the user: each names the file, the place and the cause."""


class TransglotError(Exception):
    """A problem that the user can mend. The CLI prints it without a traceback."""


class UsageError(TransglotError):
    """The call itself is wrong: an unknown language, a missing file, options that conflict."""


class SourceError(TransglotError):
    """Something at a known place in an input. Lines and columns count from 1."""

    def __init__(
        self, cause: str, path: str = "", line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(cause, path, line, column)
        self.cause, self.path, self.line, self.column = cause, path, line, column

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part)
        return f"{place}: {self.cause}" if place else self.cause
