"""Filling a draft with what the rules make of its file."""

from collections import defaultdict
from dataclasses import replace

from transglot import rules
from transglot.api.drafts import GLOBAL_NOT_RUN, Draft, Unit
from transglot.checker.verdicts import Verdict
from transglot.ir.refusal import SYNTAX_ERROR, Refusal
from transglot.languages.layout import ENTRY, Role

ENGINE = "rules"
_ROLES = {rules.Role.FUNCTION: Role.FUNCTION, rules.Role.ENTRY: Role.ENTRY, rules.Role.GLOBALS: Role.GLOBAL}


def drafted(request: rules.Request, stem: str) -> Draft:
    draft = Draft.of(request.code, stem, request.source, request.target)
    try:
        output = rules.translate(request)
    except Refusal as refusal:
        for unit in draft.units:
            if unit.item.role is not Role.COMMENT and not unit.verdict:
                _refuse(unit, refusal)
        return draft
    draft.support, draft.support_comes_first = output.support, output.support_comes_first
    draft.units = _filled(draft.units, output.pieces)
    return draft


def _filled(units: list[Unit], pieces: list[rules.Piece]) -> list[Unit]:
    """The units in the order of their pieces. Those without one, such as comments, stay before the next."""
    by_line = defaultdict[int, list[Unit]](list)
    top_level = next((u for u in units if u.item.role is Role.ENTRY and not u.item.function), None)
    for each in units:
        if each.item.role is not Role.COMMENT and each is not top_level:
            by_line[each.item.line].append(each)
    owners: list[Unit] = []
    for piece in pieces:
        is_top_level = piece.name == ENTRY and piece.role is not rules.Role.FUNCTION
        if by_line[piece.line]:
            unit = by_line[piece.line].pop(0)
        elif top_level and is_top_level:
            unit = top_level
        elif piece.role is rules.Role.SILENT:
            continue
        else:
            unit = Unit(replace(units[0].item, role=_ROLES[piece.role], function=None, methods=(), code=""))
        _fill(unit, piece)
        owners.append(unit)
    before: dict[Unit, list[Unit]] = {owner: [] for owner in owners}
    waiting: list[Unit] = []
    for unit in units:
        if unit in before:
            before[unit], waiting = waiting, []
        elif unit.item.role is Role.COMMENT or unit.verdict:
            waiting.append(unit)
        elif unit.item.role is Role.FUNCTION:
            _refuse(unit, Refusal("a function that the preprocessor leaves out"))
            waiting.append(unit)
    return [each for owner in owners for each in (*before[owner], owner)] + waiting


def _fill(unit: Unit, piece: rules.Piece) -> None:
    unit.engine, unit.notes = ENGINE, list(piece.notes)
    if piece.refusal:
        unit.stub = piece.code
        if not unit.verdict or (unit.item.role is Role.FUNCTION and piece.refusal.construct != SYNTAX_ERROR):
            _refuse(unit, piece.refusal)
        return
    unit.verdict, unit.place = None, None
    if piece.role is rules.Role.SILENT:
        unit.item = replace(unit.item, role=Role.COMMENT)
        return
    unit.item = replace(unit.item, role=_ROLES[piece.role])
    unit.name = piece.name if piece.role is rules.Role.FUNCTION else ""
    unit.candidates, unit.chosen = [piece.code], 0
    if (
        piece.has_doc
        and unit.lead
        and unit.item.function
        and not unit.item.function.code.startswith(("def", "@"))
    ):
        unit.lead.pop()
    if piece.role is rules.Role.GLOBALS:
        unit.verdict = Verdict("unchecked", GLOBAL_NOT_RUN)


def _refuse(unit: Unit, refusal: Refusal) -> None:
    unit.engine, unit.place = ENGINE, refusal.place
    unit.refuse(f"the rules do not translate {refusal.construct}")
