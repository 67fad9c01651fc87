"""Getting the plainest translation that the check accepts out of the rules.

The first attempt leaves out the guards that only unusual inputs need. A function that the check then finds
fault with is written again with each `Caution`, and gets the first that mends it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from transglot.api import choosing
from transglot.api.drafts import Draft, Unit
from transglot.api.rule_engine import drafted
from transglot.checker import try_types
from transglot.checker.findings import RAISES_ON_OVERFLOW
from transglot.rules import Caution, Request

_CAUTIONS = (Caution.DOMAIN, Caution.INDEXES, Caution.WIDTH, Caution.ORDER, Caution.INFINITY, Caution.EXACT)
_MOST_ROUNDS = 3
"""Mending a function can bring out a fault in its callers."""
_LARGEST_MODEST_INPUT = 10_000
_RANKS = ("verified", "unchecked", "mismatch", "untranslated")


@dataclass
class _File:
    request: Request
    draft: Draft

    def under(self, cautions: dict[int, Caution]) -> "_File":
        request = replace(self.request, cautions={**self.request.cautions, **cautions})
        return _File(request, drafted(request, self.draft.stem))

    def functions(self) -> dict[int, Unit]:
        return {unit.item.line: unit for unit in self.draft.units if unit.name}

    def code(self) -> list[str]:
        return [unit.guess or "".join(unit.candidates) for unit in self.draft.units]


def checked_drafts(requests: Sequence[Request], stems: Sequence[str], sandbox: bool) -> list[Draft]:
    found = try_types([(request.source, request.code) for request in requests], sandbox=sandbox)
    typed = [replace(request, parameter_types=types) for request, types in zip(requests, found, strict=True)]
    files = [_File(request, drafted(request, stem)) for request, stem in zip(typed, stems, strict=True)]
    choosing.choose([file.draft for file in files], sandbox)
    tried: list[set[int]] = [set() for _ in files]
    for _ in range(_MOST_ROUNDS):
        variants = [list(_variants(file, done)) for file, done in zip(files, tried, strict=True)]
        if not any(variants):
            break
        choosing.choose([variant.draft for group in variants for variant in group], sandbox)
        files = [_best(file, group) for file, group in zip(files, variants, strict=True)]
        choosing.choose([file.draft for file in files if not _is_settled(file.draft)], sandbox)
    return [file.draft for file in files]


def _is_settled(draft: Draft) -> bool:
    return all(unit.verdict or not unit.candidates for unit in draft.units)


def _overflows_early(unit: Unit) -> bool:
    """The check also tries numbers so large that no one would want `BigInteger` for their sake."""
    notes = (
        [note for note in unit.verdict.notes if note.startswith(RAISES_ON_OVERFLOW)] if unit.verdict else []
    )
    return any(
        all(int(digits) <= _LARGEST_MODEST_INPUT for digits in re.findall(r"\b\d+", note)) for note in notes
    )


def _fault(unit: Unit) -> int:
    """Zero for a function with which nothing is wrong."""
    if not unit.verdict:
        return 0
    is_doubted = unit.verdict.status == "unchecked" and ", as with " in unit.verdict.reason
    return 2 * _RANKS.index(unit.verdict.status) + is_doubted + _overflows_early(unit)


def _variants(file: _File, done: set[int]) -> Iterator[_File]:
    """Those whose code differs, for the functions at fault that have not had their turn."""
    units = {line: unit for line, unit in file.functions().items() if line not in done and unit.verdict}
    wrong = [
        line
        for line, unit in units.items()
        if (unit.verdict and unit.verdict.status == "mismatch") or _fault(unit) == 3
    ]
    growing = [
        line
        for line, unit in units.items()
        if _overflows_early(unit) or (unit.verdict and "64 bits" in unit.verdict.reason)
    ]
    done.update(wrong, growing)
    choices = [dict.fromkeys(wrong, caution) for caution in _CAUTIONS if wrong]
    choices += [
        dict.fromkeys(wrong + growing, Caution.UNBOUNDED | more)
        for more in (Caution.NONE, Caution.DOMAIN | Caution.INDEXES)
        if wrong or growing
    ]
    seen = [file.code()]
    for cautions in choices:
        if (variant := file.under(cautions)).code() not in seen:
            seen.append(variant.code())
            yield variant


def _best(file: _File, variants: Sequence[_File]) -> _File:
    """Each function as in the first variant that does best by it, and that breaks no other."""
    own, chosen = file.functions(), dict[int, _File]()
    sound = [
        v
        for v in variants
        if all(u.candidates or not own[line].candidates for line, u in v.functions().items() if line in own)
    ]
    for line, unit in own.items():
        rivals = [each for each in sound if line in each.request.cautions and line in each.functions()]
        best = min(rivals, key=lambda each: _fault(each.functions()[line]), default=None)
        if best and _fault(best.functions()[line]) < _fault(unit):
            chosen[line] = best
    if not chosen:
        return file
    mixed = file.under({line: variant.request.cautions[line] for line, variant in chosen.items()})
    same = next((variant for variant in variants if variant.code() == mixed.code()), None)
    return _File(mixed.request, same.draft) if same else mixed
