"""Asking the model for the functions that the rules refuse or get wrong. Only a verified answer goes live."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from transglot.api import choosing, neural_engine, refining
from transglot.api.drafts import Draft, Unit
from transglot.api.programs import Entry, Program
from transglot.checker.verdicts import Verdict
from transglot.languages.layout import Role, layout_of
from transglot.rules import Role as RulesRole

_KEPT = Verdict("unchecked")


def ask_the_model(
    programs: Sequence[Program], beam: int, model: Path | None, check: bool, sandbox: bool
) -> None:
    if model is None and not neural_engine.has_model():
        return
    questions = [question for program in programs for question in _questions(program)]
    drafts = [each.draft for each in questions]
    neural_engine.propose(drafts, beam, model)
    if check:
        for unit in (unit for draft in drafts for unit in draft.units if unit.candidates):
            unit.verdict = None
        choosing.choose(drafts, sandbox)
    answered = defaultdict[Program, list[Entry]](list)
    for program, draft, asked in questions:
        for entry, unit in asked.items():
            entry.guess = unit.candidates[unit.chosen or 0] if unit.candidates else unit.guess
            if unit.verdict and unit.verdict.status == "verified" and _fits_its_header(program, entry):
                answered[program].append(entry)
            if draft.met_trouble:
                program.troubles.add(entry.file.path)
    _adopt(answered, sandbox)


class _Question(NamedTuple):
    """One file, with the rules' answers for its other functions, which the model's may call."""

    program: Program
    draft: Draft
    asked: dict[Entry, Unit]


def _questions(program: Program) -> Iterator[_Question]:
    codes: dict[object, str] = {p.about: p.code for written in program.output.files for p in written.pieces}
    for _, group in groupby(program.entries, lambda entry: entry.file.path):
        entries = list(group)
        if any(each.needs_model for each in entries):
            yield _question(program, entries, {each: codes.get(each.subject, "") for each in entries})


def _question(program: Program, entries: Sequence[Entry], codes: Mapping[Entry, str]) -> _Question:
    request, file = program.request, entries[0].file
    draft = Draft.of(file.code, PurePosixPath(file.output).name, request.source, request.target)
    globals_ = (codes[e] for e in entries if e.outcome.role is RulesRole.GLOBALS and not e.outcome.is_member)
    draft.support = [*program.output.helpers, *globals_]
    by_line, units, asked = {each.heading.line: each for each in entries if each.heading}, [], {}
    for unit in draft.units:
        entry = by_line.get(unit.item.function.line) if unit.item.function else None
        if unit.item.role is not Role.FUNCTION or not entry or not unit.name:
            continue
        units.append(unit)
        if entry.needs_model:
            asked[entry] = unit
            continue
        unit.function, unit.verdict, unit.name = None, _KEPT, entry.outcome.name or unit.name
        unit.candidates, unit.chosen = list(filter(None, [codes[entry]])), 0
    draft.units = units
    return _Question(program, draft, asked)


def _fits_its_header(program: Program, entry: Entry) -> bool:
    """A header file declares the function as the rules would have it, and may have no caller to tell."""
    own = [each for each in program.output.files if each.path.rpartition(".")[0] == entry.file.output]
    if len(own) < 2:
        return True
    layout = layout_of(program.request.target)
    declared = "".join(word for each in own for piece in each.pieces for word in piece.code.split())
    return "".join(layout.header(layout.syntax.functions(entry.guess)[0]).split()) + ";" in declared


def _adopt(answered: Mapping[Program, list[Entry]], sandbox: bool) -> None:
    """An answer must also hold in the whole program, where its callers were written for the rules' signature.

    Those that do not are dropped, and the others are tried again without them.
    """
    while trials := [_Trial(program, entries) for program, entries in answered.items() if entries]:
        refining.check([each.program for each in trials], sandbox)
        answered = {each.program: each.settle() for each in trials}


class _Trial:
    """A program with the model's answers put in, waiting for its check."""

    def __init__(self, program: Program, answered: list[Entry]) -> None:
        self.program, self._answered = program, answered
        self._results = {entry: entry.result for entry in program.entries}
        self._verified = [entry for entry in program.entries if entry.is_verified]
        self._messages = dict(program.compiler_messages)
        for entry in answered:
            entry.code = entry.guess
        for entry in (each for each in program.entries if each.is_live):
            entry.result = None

    def settle(self) -> list[Entry]:
        """Keep all the answers or none. Returns those that deserve a trial without the others."""
        passed = [each for each in self._answered if each.is_verified]
        if passed != self._answered:
            self._undo()
            return passed
        if self._does_harm():
            self._undo()
        else:
            for entry in passed:
                entry.engine = neural_engine.ENGINE
        return []

    def _does_harm(self) -> bool:
        program = self.program
        is_spoilt = any(said and not self._messages.get(at) for at, said in program.compiler_messages.items())
        is_broken = any(each.is_live and each.result and each.result.is_broken for each in program.entries)
        return is_spoilt or is_broken or not all(each.is_verified for each in self._verified)

    def _undo(self) -> None:
        for entry, result in self._results.items():
            entry.code, entry.result = None, result
        self.program.compiler_messages = self._messages
