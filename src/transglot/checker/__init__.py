"""Runs translations against their source on generated inputs, and chooses among candidates.

Give it many files in one call: compiles are batched across all of them. Nothing in the code under check
makes a call raise. `sandbox=False` is the user's `--no-sandbox`, and `progress` is told each number of
files that has been finished.
"""

from collections.abc import Callable, Sequence

from transglot.checker.batches import check_all
from transglot.checker.choosing import CandidateCheck
from transglot.checker.jobs import Choice, FileJob, FunctionJob, FunctionVerdict, PortJob
from transglot.checker.ports import PortCheck
from transglot.checker.verdicts import Counterexample, Coverage, Status, Verdict

__all__ = [
    "Choice",
    "Counterexample",
    "Coverage",
    "FileJob",
    "FunctionJob",
    "FunctionVerdict",
    "PortJob",
    "Status",
    "Verdict",
    "check_ports",
    "choose_candidates",
]


def choose_candidates(
    files: Sequence[FileJob], *, sandbox: bool = True, progress: Callable[[int], None] | None = None
) -> list[list[Choice]]:
    """Return, for each file, one `Choice` for each of its `functions`, in their order."""
    return check_all([CandidateCheck(file) for file in files], sandbox, progress)


def check_ports(
    ports: Sequence[PortJob], *, sandbox: bool = True, progress: Callable[[int], None] | None = None
) -> list[list[FunctionVerdict]]:
    """Return, for each port, a verdict on each function of its source."""
    return check_all([PortCheck(port) for port in ports], sandbox, progress)
