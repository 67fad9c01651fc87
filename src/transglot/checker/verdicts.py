"""What the checker concludes about one function. These structs go into the JSON report as they are."""

from typing import Literal

import msgspec

Status = Literal["verified", "unchecked", "mismatch", "untranslated"]
SAMPLES = "<stdin>"
"""The key in a verdict's `range` that says the function took part in runs of programs that agreed."""


class Counterexample(msgspec.Struct, frozen=True):
    """A small input on which the two sides differ, and what each did with it, as text for people."""

    input: str
    source: str
    translation: str


class Coverage(msgspec.Struct, frozen=True):
    """How many of the source's branches the compared inputs took."""

    taken: int
    branches: int


class Grounds(msgspec.Struct, omit_defaults=True, kw_only=True):
    """What a status rests on."""

    inputs: int = 0
    """Distinct inputs on which both sides were compared."""
    range: dict[str, str] = {}
    """For each parameter, what those inputs spanned."""
    coverage: Coverage | None = None
    counterexample: Counterexample | None = None
    notes: list[str] = []
    """Differences that do not change the status, such as on non-ASCII text. Show them beside it."""
    compiler_message: str = ""
    """Set when the translation does not compile; among candidates, the error of the first."""
    blamed: str = ""
    """The qualified name of the callee at fault, when that is why this function is `unchecked`."""
    is_transient: bool = False
    """It is not `verified`, and its file's check met trouble that may pass: a time-out, a full disk, a killed
    or missing compiler. Another run may end otherwise."""


class Verdict(Grounds):
    status: Status
    reason: str = ""
    """One line on why the status is not `verified`."""

    def transient(self) -> "Verdict":
        return msgspec.structs.replace(self, is_transient=self.status != "verified")
