"""Telling the function at fault from those that only call it."""

from collections.abc import Iterable

from transglot.checker.verdicts import Verdict


def is_at_fault(verdict: Verdict) -> bool:
    return verdict.status in ("mismatch", "untranslated")


def blaming(callees: Iterable[tuple[str, Verdict]], relation: str = "it uses") -> Verdict | None:
    """The verdict of a caller, if one of the functions that it uses, given by name, is at fault."""
    for name, verdict in callees:
        if is_at_fault(verdict):
            fault = (
                "differs from its source" if verdict.status == "mismatch" else "has no working translation"
            )
            return Verdict("unchecked", f"{relation} `{name}`, which {fault}", blamed=name)
    return None


def needing(stub: str) -> Verdict:
    return Verdict("unchecked", f"it needs `{stub}`, which is not translated", blamed=stub)
