"""Where the translations to score come from: an engine, or a folder of another tool's outputs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from transglot.api.translation import Engine, Options, Source, translate_sources
from transglot.checker import Verdict
from transglot.diagnostics import SourceError
from transglot.evaluation.benchmark import Pair
from transglot.files import read_source
from transglot.languages import language_of

_RANKED = re.compile(r"(.+)\.(\d+)")


@dataclass(frozen=True)
class Translations:
    """What a tool made of one function."""

    greedy: str | None
    beam: Sequence[str] = ()
    """Best first."""
    verdict: Verdict | None = None
    """Set if the tool has checked `greedy` already."""


class Model(Protocol):
    def translate(
        self, functions: Sequence[str], source: str, target: str, beam: int = 1
    ) -> list[list[str]]: ...


def translate_pairs(model: Model, pairs: Sequence[Pair], beam: int = 1) -> list[Translations]:
    """The model sees the source's gold function and nothing else. The pairs are of one direction."""
    if not pairs:
        return []
    functions = [pair.source.gold.code for pair in pairs]
    direction = pairs[0].source.language, pairs[0].target.language
    greedy = model.translate(functions, *direction, beam=1)
    beams = model.translate(functions, *direction, beam=beam) if beam > 1 else [[] for _ in pairs]
    return [
        Translations(first[0] if first else None, ranked) for first, ranked in zip(greedy, beams, strict=True)
    ]


def translate_checked(
    engine: Engine, pairs: Sequence[Pair], model: Path | None, sandbox: bool
) -> list[Translations]:
    """As `transglot translate` would, given the source's gold function and nothing else."""
    sources = [Source(pair.source.gold.code, pair.source.language, pair.source.problem) for pair in pairs]
    options = Options(pairs[0].target.language, engine, model=model, sandbox=sandbox)
    return [
        Translations(None if own.status == "untranslated" else code, verdict=own.verdict)
        for code, report in translate_sources(sources, options)
        for own in report.functions[:1]
    ]


def read_outputs(folder: Path, pairs: Sequence[Pair], unreadable: list[SourceError]) -> list[Translations]:
    """Read `PROBLEM.ext` as the greedy answer, and `PROBLEM.1.ext`, `PROBLEM.2.ext`, ... as a beam.

    A file that is not text counts as missing, and is added to `unreadable`.
    """
    targets = {pair.target.problem: pair.target.language for pair in pairs}
    greedy: dict[str, str] = {}
    beams: dict[str, dict[int, str]] = defaultdict(dict)
    for path in sorted(folder.iterdir()):
        ranked = None if path.stem in targets else _RANKED.fullmatch(path.stem)
        problem = ranked[1] if ranked else path.stem
        if problem not in targets or language_of(path) != targets[problem]:
            continue
        try:
            if ranked:
                beams[problem][int(ranked[2])] = read_source(path)
            else:
                greedy[problem] = read_source(path)
        except SourceError as error:
            unreadable.append(error)
    return [
        Translations(greedy.get(name), [code for _, code in sorted(beams[name].items())]) for name in targets
    ]
