"""Asking the model for the functions that the rules refuse or get wrong. Only a verified answer goes live."""

from collections.abc import Sequence
from pathlib import Path

from transglot.api import choosing, neural_engine, refining
from transglot.api.drafts import Draft, Unit
from transglot.api.programs import Entry, Program
from transglot.checker.verdicts import Verdict
from transglot.languages.layout import Role
from transglot.rules import Role as RulesRole

_KEPT = Verdict("unchecked")


def ask_the_model(
    programs: Sequence[Program], beam: int, model: Path | None, check: bool, sandbox: bool
) -> None:
    if model is None and not neural_engine.has_model():
        return
    drafts, asked = zip(*map(_drafted, programs), strict=True)
    neural_engine.propose(drafts, beam, model)
    if check:
        for unit in (unit for draft in drafts for unit in draft.units if unit.candidates):
            unit.verdict = None
        choosing.choose(drafts, sandbox)
    answered = []
    for program, units in zip(programs, asked, strict=True):
        for entry, unit in units.items():
            entry.guess = unit.candidates[unit.chosen or 0] if unit.candidates else unit.guess
        if verified := [e for e, unit in units.items() if unit.verdict and unit.verdict.status == "verified"]:
            answered.append((program, verified))
    _adopt(answered, sandbox)


def _drafted(program: Program) -> tuple[Draft, dict[Entry, Unit]]:
    """With the rules' answers for the other functions, which the model's may call."""
    request, [file] = program.request, program.request.files
    draft = Draft.of(file.code, file.output, request.source, request.target)
    codes: dict[object, str] = {
        piece.about: piece.code for written in program.output.files for piece in written.pieces
    }
    entries = {each.heading.line: each for each in program.entries if each.heading}
    globals_ = (
        codes.get(e.subject, "")
        for e in program.entries
        if e.outcome.role is RulesRole.GLOBALS and not e.outcome.is_member
    )
    draft.support = [*program.output.helpers, *globals_]
    units, asked = [], {}
    for unit in draft.units:
        entry = entries.get(unit.item.function.line) if unit.item.function else None
        if unit.item.role is not Role.FUNCTION or not entry or not unit.name:
            continue
        units.append(unit)
        if entry.needs_model:
            asked[entry] = unit
            continue
        unit.function, unit.verdict, unit.name = None, _KEPT, entry.outcome.name or unit.name
        unit.candidates, unit.chosen = list(filter(None, [codes.get(entry.subject)])), 0
    draft.units = units
    return draft, asked


def _adopt(answered: Sequence[tuple[Program, list[Entry]]], sandbox: bool) -> None:
    """An answer must also hold in the whole file, where its callers were written for the rules' signature.

    Those that do not are dropped, and the others are tried again without them.
    """
    before = {entry: entry.result for program, _ in answered for entry in program.entries}
    messages = {program: dict(program.compiler_messages) for program, _ in answered}
    was_verified = {entry for entry in before if entry.is_verified}
    while answered:
        for program, entries in answered:
            for entry in entries:
                entry.code = entry.guess
            for entry in (each for each in program.entries if each.is_live):
                entry.result = None
        refining.check([program for program, _ in answered], sandbox)
        again = []
        for program, entries in answered:
            passed = [each for each in entries if each.is_verified]
            is_spoilt = any(program.compiler_messages.values()) and not any(messages[program].values())
            does_harm = is_spoilt or any(
                (each.is_live and each.result and each.result.is_broken)
                or (each in was_verified and not each.is_verified)
                for each in program.entries
            )
            if passed == entries and not does_harm:
                for entry in entries:
                    entry.engine = neural_engine.ENGINE
                continue
            for entry in program.entries:
                entry.code, entry.result = None, before[entry]
            program.compiler_messages = dict(messages[program])
            if passed and passed != entries:
                again.append((program, passed))
        answered = again
