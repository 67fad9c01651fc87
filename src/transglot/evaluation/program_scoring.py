"""Scoring translations of whole programs, and the table and JSON of those scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import msgspec
from rich.table import Table

from transglot.api.translation import Options, Source, translate_sources
from transglot.diagnostics import SourceError
from transglot.evaluation.program_tests import Failure, Stage, run_tests
from transglot.evaluation.programs import SampleProgram
from transglot.evaluation.tables import direction_table
from transglot.files import read_source
from transglot.languages import syntax_of
from transglot.languages.running import Toolchain


@dataclass(frozen=True)
class TranslatedProgram:
    code: str
    """Empty if there is none."""
    refusal: str = ""
    """Why some of it was not translated. It may pass all the same."""


@dataclass(frozen=True)
class FailedProgram:
    id: str
    stage: Stage
    detail: str


@dataclass(frozen=True)
class ProgramScores:
    source: str
    target: str
    programs: int
    passed: int
    accuracy: float
    stages: dict[Stage, int]
    failures: Sequence[FailedProgram]
    """Without the programs that are kept aside."""


def translate_programs(
    programs: Sequence[SampleProgram], language: str, options: Options
) -> list[TranslatedProgram]:
    """The translator sees each program's code and nothing else."""
    translated = []
    for code, report in translate_sources(
        [Source(each.code, language, each.id) for each in programs], options
    ):
        refusals = (
            f"{function.name}, line {function.line}: {function.reason}"
            for function in report.functions
            if function.status == "untranslated"
        )
        translated.append(TranslatedProgram(code, report.error or next(refusals, "")))
    return translated


def read_programs(folder: Path, programs: Sequence[SampleProgram], language: str) -> list[TranslatedProgram]:
    def read(path: Path) -> TranslatedProgram:
        try:
            return TranslatedProgram(read_source(path))
        except SourceError as error:
            return TranslatedProgram("", str(error))

    return [read(folder / (each.id + syntax_of(language).suffixes[0])) for each in programs]


def score_programs(
    direction: tuple[str, str],
    programs: Sequence[SampleProgram],
    translations: Sequence[TranslatedProgram],
    toolchain: Toolchain,
    seconds: float,
) -> ProgramScores:
    pairs = list(zip(programs, translations, strict=True))
    results = iter(
        run_tests(toolchain, [(made.code, each.tests) for each, made in pairs if made.code], seconds)
    )
    failed = []
    for program, made in pairs:
        failure = next(results) if made.code else Failure(Stage.REFUSED, "the translation is empty")
        if failure:
            failed.append((program, Failure(Stage.REFUSED, made.refusal) if made.refusal else failure))
    stages, passed = Counter(failure.stage for _, failure in failed), len(programs) - len(failed)
    return ProgramScores(
        *direction,
        len(programs),
        passed,
        100 * passed / max(len(programs), 1),
        {stage: stages[stage] for stage in Stage},
        [FailedProgram(each.id, why.stage, why.detail) for each, why in failed if not each.is_kept_aside],
    )


def as_json(directions: Sequence[ProgramScores]) -> bytes:
    average = {"accuracy": fmean(scores.accuracy for scores in directions)}
    return msgspec.json.format(msgspec.json.encode({"average": average, "directions": directions}))


def table(directions: Sequence[ProgramScores]) -> Table:
    made = direction_table("Programs", ["Programs", "Pass (%)", *(stage.capitalize() for stage in Stage)])
    for scores in directions:
        cells = (scores.programs, f"{scores.accuracy:.1f}", *scores.stages.values())
        made.add_row(f"{scores.source}-{scores.target}", *map(str, cells))
    if len(directions) > 1:
        made.add_row("average", "", f"{fmean(scores.accuracy for scores in directions):.1f}", style="bold")
    return made
