"""Runs translations against their source on generated inputs, and chooses among candidates.

Give it many files in one call: compiles are batched across all of them. Nothing in the code under check
makes a call raise. `sandbox=False` is the user's `--no-sandbox`, and `progress` is told each number of
files that has been finished.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from transglot.checker.jobs import Choice, FileJob, FunctionJob, FunctionVerdict, PortJob
from transglot.checker.verdicts import Counterexample, Coverage, Status, Verdict

# The rest loads on first use, so that translating without a check starts quickly.
if TYPE_CHECKING:
    from transglot.checker.source import Types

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
    "sharing_work",
    "try_types",
]


def sharing_work() -> AbstractContextManager[object]:
    """Inside it, these calls share their running compilers, and explore each source only once."""
    from transglot.checker.batches import session

    return session()


def choose_candidates(
    files: Sequence[FileJob], *, sandbox: bool = True, progress: Callable[[int], None] | None = None
) -> list[list[Choice]]:
    """Return, for each file, one `Choice` for each of its `functions`, in their order."""
    from transglot.checker.batches import session
    from transglot.checker.choosing import CandidateCheck

    with session() as shared:
        return shared.check_all([CandidateCheck(file) for file in files], sandbox, progress)


def check_ports(
    ports: Sequence[PortJob], *, sandbox: bool = True, progress: Callable[[int], None] | None = None
) -> list[list[FunctionVerdict]]:
    """Return, for each port, a verdict on each function of its source."""
    from transglot.checker.batches import session
    from transglot.checker.ports import port_checks

    with session() as shared:
        return shared.check_all(port_checks(ports, shared), sandbox, progress)


def try_types(files: Sequence[tuple[str, str]], *, sandbox: bool = True) -> "list[dict[int, Types]]":
    """Given languages and code, return for each file the parameter types that its functions run best with.

    Functions, methods and constructors are known by their line, and `self` is left out. Only those whose
    types the source leaves open are tried. A class stands as `Opaque` with its name.
    """
    from transglot.checker.batches import session
    from transglot.checker.trials import TypeTrials
    from transglot.languages.harnesses import harness_of

    with session() as shared:
        trials = [
            None if harness_of(language).enforces_types else TypeTrials(language, code, shared)
            for language, code in files
        ]
        found = iter(shared.check_all([each for each in trials if each and each.size], sandbox, None))
    return [next(found) if each and each.size else {} for each in trials]
