"""Runs translations against their source on generated inputs, and chooses among candidates.

Give it many files in one call: compiles are batched across all of them.
"""

from collections.abc import Sequence

from transglot.checker.jobs import Choice, FileJob, FunctionJob, PortJob
from transglot.checker.verdicts import Counterexample, Coverage, Status, Verdict

__all__ = [
    "Choice",
    "Counterexample",
    "Coverage",
    "FileJob",
    "FunctionJob",
    "PortJob",
    "Status",
    "Verdict",
    "choose_candidates",
]


def choose_candidates(files: Sequence[FileJob], *, sandbox: bool = True) -> list[list[Choice]]:
    """Return, for each file, one `Choice` for each of its `functions`, in their order.

    Nothing in the code under check makes this raise. `sandbox=False` is the user's `--no-sandbox`.
    """
    raise NotImplementedError
