"""Whether differences come only from the order of the source's hash tables, which nobody promised.

Comparing without order would also pass a translation that forgets to sort. So the source is run again with
sorted tables in their place, which is one of the things that it may do, and must then agree exactly.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from transglot.checker.exploring import STEPS, call_of
from transglot.checker.findings import Finding, Judge, Weight
from transglot.checker.scheduling import Task, build, run
from transglot.checker.subject import Subject
from transglot.languages.harness import Probing
from transglot.languages.running import CompileError, Program

_IN_SORTED_ORDER = "takes the source's hash tables in sorted order, where the source's own is unspecified"


def allowing_for_order(source: Subject, judge: Judge, findings: Sequence[Finding]) -> Task[list[Finding]]:
    """The findings, with all differences withdrawn if sorted tables explain every one."""
    open_ = {at: each for at, each in enumerate(findings) if each.weight in (Weight.DOUBTFUL, Weight.DIFFERS)}
    program = (yield from _with_sorted_tables(source)) if open_ and source.may_show_hash_order else None
    if program is None:
        return list(findings)
    calls = [call_of(each.case.input, max(STEPS, 2 * each.case.outcome.steps)) for each in open_.values()]
    outcomes = yield from run(source.language, program, calls)
    revised = list(findings)
    for (at, finding), outcome in zip(open_.items(), outcomes, strict=True):
        first = finding.case.outcome
        # Coverage stays that of the source as it is written.
        case = replace(finding.case, outcome=msgspec.structs.replace(outcome, probes=first.probes))
        if outcome.end is not first.end or judge.finding(case, finding.outcome).weight is not Weight.AGREES:
            return list(findings)
        revised[at] = Finding(case, finding.outcome, Weight.AGREES, _IN_SORTED_ORDER)
    return revised


def _with_sorted_tables(source: Subject) -> Task[Program | None]:
    harness = source.harness
    if harness.sorted_tables is None:
        return None
    driven = source.drive(Probing.BRANCHES)
    if isinstance(driven, CompileError):
        return None
    (pattern, sorted_name), unit = harness.sorted_tables, driven.unit
    files = {name: pattern.sub(sorted_name, text) for name, text in unit.files.items()}
    built = yield from build(
        source.language, replace(unit, code=pattern.sub(sorted_name, unit.code), files=files)
    )
    return None if isinstance(built, CompileError) else built
