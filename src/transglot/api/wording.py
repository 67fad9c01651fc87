"""What the output and the report say of a function, whichever engine wrote it."""

from collections.abc import Sequence

from msgspec.structs import replace

from transglot.api.report import STATUSES, FunctionReport
from transglot.checker.verdicts import Verdict

GLOBAL_NOT_RUN = "a global is checked only through the functions that use it"


def mismatch_notice(verdict: Verdict) -> str:
    example = verdict.counterexample
    if not example:
        return f"MISMATCH: {verdict.reason}"
    return (
        f"MISMATCH on {example.input}\n  source:      {example.source}\n  translation: {example.translation}"
    )


def with_top_level(
    functions: list[FunctionReport], top_level: Sequence[FunctionReport]
) -> list[FunctionReport]:
    """All top-level code gets one report, with its worst status. Globals count only if they are all of it."""
    if top_level:
        worst = max(top_level, key=lambda each: (each.reason != GLOBAL_NOT_RUN, STATUSES.index(each.status)))
        others = [r for r in top_level if r is not worst and r.status == "untranslated"]
        more = (f"also untranslated, at line {r.line}: {r.reason}" for r in others)
        functions.append(replace(worst, notes=[*worst.notes, *more]))
    return functions
