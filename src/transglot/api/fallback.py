"""Asking the model for the functions that the rules refuse or get wrong. Only a verified answer goes live."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from transglot.api import choosing
from transglot.api.drafts import Draft, Unit
from transglot.languages.layout import Role


def _needs_help(unit: Unit) -> bool:
    is_readable = unit.item.role is Role.FUNCTION and unit.function is not None and bool(unit.name)
    return is_readable and unit.verdict is not None and unit.verdict.status in ("untranslated", "mismatch")


def ask_the_model(drafts: Sequence[Draft], beam: int, model: Path | None, check: bool, sandbox: bool) -> None:
    drafts = [draft for draft in drafts if any(map(_needs_help, draft.units))]
    if not drafts:
        return
    # Only now, since the model and what it runs on are slow to load.
    from transglot.api import neural_engine

    if model is None and not neural_engine.has_model():
        return
    trials = [replace(draft, units=list(map(_for_trial, draft.units))) for draft in drafts]
    neural_engine.propose(trials, beam, model)
    if check:
        for unit in (unit for trial in trials for unit in trial.units if unit.name and unit.candidates):
            unit.verdict = None
        choosing.choose(trials, sandbox)
    for draft, trial in zip(drafts, trials, strict=True):
        _adopt(draft, trial)


def _for_trial(unit: Unit) -> Unit:
    if _needs_help(unit):
        return replace(unit, candidates=[], chosen=None, verdict=None, guess="", stub="", notes=[])
    return replace(unit, function=None)


def _adopt(draft: Draft, trial: Draft) -> None:
    pairs = list(zip(draft.units, trial.units, strict=True))
    breaks_callers = any(old.candidates and not _needs_help(old) and not new.candidates for old, new in pairs)
    adopted: set[str] = set()
    for at, (old, new) in enumerate(pairs):
        if not _needs_help(old):
            continue
        if new.verdict and new.verdict.status == "verified" and not breaks_callers and old.item.function:
            draft.units[at] = new
            adopted.add(old.item.function.qualified_name)
        elif not old.candidates:
            old.guess = new.candidates[new.chosen or 0] if new.candidates else new.guess or old.guess
    for old, new in pairs:
        if old.verdict and old.verdict.blamed in adopted and new.verdict and not new.verdict.blamed:
            old.verdict = new.verdict if old.candidates else old.verdict
