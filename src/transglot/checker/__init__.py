"""Runs translations against their source on generated inputs, and chooses among candidates.

Give it many files in one call: compiles are batched across all of them. Nothing in the code under check
makes a call raise. `sandbox=False` is the user's `--no-sandbox`, and `progress` is told each number of
files that has been finished.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from transglot.checker.batches import check_all
from transglot.checker.choosing import CandidateCheck
from transglot.checker.jobs import Choice, FileJob, FunctionJob, FunctionVerdict, PortJob
from transglot.checker.pairing import Pairing
from transglot.checker.ports import PortCheck
from transglot.checker.source import Types
from transglot.checker.trials import TypeTrials
from transglot.checker.verdicts import Counterexample, Coverage, Status, Verdict
from transglot.languages.harnesses import harness_of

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
    "try_types",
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
    groups = defaultdict[object, list[PortJob]](list)
    for port in ports:
        groups[_projects_of(port)].append(port)
    pairings = {projects: Pairing(jobs) for projects, jobs in groups.items()}
    return check_all([PortCheck(port, pairings[_projects_of(port)]) for port in ports], sandbox, progress)


def try_types(files: Sequence[tuple[str, str]], *, sandbox: bool = True) -> list[dict[int, Types]]:
    """Given languages and code, return for each file the parameter types that its functions run best with.

    Functions, methods and constructors are known by their line, and `self` is left out. Only those whose
    types the source leaves open are tried. A class stands as `Opaque` with its name.
    """
    trials = [
        None if harness_of(language).enforces_types else TypeTrials(language, code)
        for language, code in files
    ]
    found = iter(check_all([each for each in trials if each and each.size], sandbox, None))
    return [next(found) if each and each.size else {} for each in trials]


def _projects_of(port: PortJob) -> tuple[int, int]:
    return id(port.source_files or port), id(port.target_files or port)
