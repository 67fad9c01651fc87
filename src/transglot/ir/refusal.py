"""How the rules say no: with the construct, and its place as soon as someone up the stack knows it."""

from typing import NamedTuple

SYNTAX_ERROR = "a syntax error"
TOO_WIDE = "an integer of more than 64 bits"


class Place(NamedTuple):
    """Lines and columns count from 1."""

    line: int
    column: int


class Refusal(Exception):
    def __init__(self, construct: str, place: Place | None = None) -> None:
        super().__init__(construct)
        self.construct, self.place = construct, place

    def at(self, place: Place | None) -> "Refusal":
        """The innermost place wins."""
        self.place = self.place or place
        return self


class Untypable(Refusal):
    """The construct is known, but not for these types."""


class Mismatch(Untypable):
    """The same, for one reading of the construct. Another may fit."""


class Fault(Refusal):
    """A bug in the rules. Like any refusal it is reported, and costs only its function."""


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RecursionError):
        return Refusal("code that is nested too deeply")
    return Fault(f"this code, through a fault of their own ({error!r})")
