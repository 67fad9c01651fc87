"""`transglot eval`"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from transglot.cli.check_options import NoSandbox, ReportPath
from transglot.diagnostics import SourceError, UsageError

_Engine = Literal["neural", "rules", "auto"]
_Split = Literal["all", "rest", "kept-aside"]
_SCRIPT_SECONDS, _PROGRAM_SECONDS = 1.0, 5.0


@dataclass(frozen=True)
class _Request:
    directions: Sequence[str]
    model: Path | None
    outputs: Path | None
    limit: int | None
    check: bool
    sandbox: bool


def command(
    scripts: Annotated[
        Path,
        typer.Argument(
            metavar="SET",
            help="Test scripts in TransCoder's layout (a folder or a .tar.gz), or programs with tests "
            "(LANGUAGE.jsonl.gz, or a folder of such files).",
        ),
    ],
    direction: Annotated[
        list[str] | None,
        typer.Option(
            "--direction",
            "-d",
            metavar="SOURCE-TARGET",
            help="Such as java-python; may repeat. Default: all.",
        ),
    ] = None,
    engine: Annotated[
        _Engine | None,
        typer.Option(
            help="rules and auto translate as `transglot translate` does. "
            "Default: neural for scripts, auto for programs."
        ),
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model folder. Default: the shipped model.")] = None,
    beam: Annotated[int, typer.Option(min=1, help="Above 1, also score a beam of this size.")] = 1,
    outputs: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="Score another tool's SOURCE-TARGET/PROBLEM.ext files."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="A fixed sample of so many problems a direction.")
    ] = None,
    split: Annotated[
        _Split, typer.Option(help="Of programs: all, the third that is kept aside, or the rest.")
    ] = "all",
    time_limit: Annotated[
        float | None,
        typer.Option(
            min=0.1, max=3600, help="CPU seconds for a run. Default: 1 for scripts, 5 for programs."
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(help="Scripts: also score the checker. Programs: check while translating. Far slower."),
    ] = True,
    report: ReportPath = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Score an engine, or another tool's outputs, on functions or on whole programs."""
    from transglot.evaluation.programs import holds_programs
    from transglot.files import write_atomically

    if outputs and (model or beam > 1):
        raise UsageError("--outputs scores files, so it takes neither --model nor --beam")
    if engine in ("rules", "auto") and (outputs or beam > 1):
        raise UsageError(f"--engine {engine} takes neither --outputs nor --beam")
    request = _Request(direction or (), model, outputs, limit, check, not no_sandbox)
    if holds_programs(scripts):
        if beam > 1:
            raise UsageError("--beam scores test scripts, not programs")
        scores = _score_programs(scripts, request, engine or "auto", split, time_limit or _PROGRAM_SECONDS)
    elif split != "all":
        raise UsageError("--split chooses among programs, not test scripts")
    else:
        scores = _score_scripts(scripts, request, engine or "neural", beam, time_limit or _SCRIPT_SECONDS)
    if report:
        try:
            write_atomically(report, scores)
        except OSError as error:
            raise UsageError(f"{report}: {error.strerror}") from None


def _score_scripts(path: Path, request: _Request, engine: _Engine, beam: int, seconds: float) -> bytes:
    from rich.console import Console

    from transglot.evaluation.benchmark import Benchmark
    from transglot.evaluation.judge import Judge
    from transglot.evaluation.report import as_json, tables
    from transglot.evaluation.scoring import score
    from transglot.evaluation.translations import read_outputs, translate_checked, translate_pairs
    from transglot.sandbox import Sandbox

    benchmark = Benchmark.load(path)
    if not benchmark.directions():
        raise UsageError("no problem has scripts in two languages")
    directions = _choose_directions(benchmark.directions(), request)
    if not request.outputs and engine == "neural":
        from transglot.neural.translator import Translator

        translator = Translator.load(request.model)
    progress = Console(stderr=True, markup=False, highlight=False)
    unreadable: list[SourceError] = []
    results = []
    with Sandbox(request.sandbox) as sandbox:
        judge = Judge(sandbox, seconds)
        for name, (source, target) in directions.items():
            pairs = benchmark.pairs(source, target, request.limit)
            with progress.status(f"{name}: {len(pairs)} problems"):
                if request.outputs:
                    translations = read_outputs(request.outputs / name, pairs, unreadable)
                elif engine != "neural":
                    translations = translate_checked(engine, pairs, request.model, request.sandbox)
                else:
                    translations = translate_pairs(translator, pairs, beam)
                results.append(score(pairs, translations, judge, request.check))
    for error in unreadable:
        progress.print(f"counted as missing: {error}")
    for table in tables(results):
        Console().print(table, "")
    return as_json(results)


def _score_programs(path: Path, request: _Request, engine: _Engine, split: _Split, seconds: float) -> bytes:
    from rich.console import Console

    from transglot.api.translation import Options
    from transglot.evaluation import program_scoring as scoring
    from transglot.evaluation.programs import load_programs, sample
    from transglot.languages import NAMES
    from transglot.languages.toolchains import toolchain_of
    from transglot.sandbox import Sandbox

    sets = load_programs(path)
    possible = [
        (source, target) for source in NAMES if source in sets for target in NAMES if target != source
    ]
    results = []
    for name, (source, target) in _choose_directions(possible, request).items():
        programs = sample(sets[source], split, request.limit)
        with (
            Sandbox(request.sandbox) as sandbox,
            Console(stderr=True).status(f"{name}: {len(programs)} programs"),
        ):
            toolchain = toolchain_of(target, sandbox)
            if request.outputs:
                made = scoring.read_programs(request.outputs / name, programs, target)
            else:
                options = Options(
                    target, engine, model=request.model, check=request.check, sandbox=request.sandbox
                )
                made = scoring.translate_programs(programs, source, options)
            results.append(scoring.score_programs((source, target), programs, made, toolchain, seconds))
    Console().print(scoring.table(results))
    return scoring.as_json(results)


def _choose_directions(pairs: Collection[tuple[str, str]], request: _Request) -> dict[str, tuple[str, str]]:
    possible = {f"{source}-{target}": (source, target) for source, target in pairs}
    for name in request.directions:
        if name not in possible:
            raise UsageError(f"the set has no direction {name!r}; choose among {', '.join(possible)}")
    names = list(request.directions or possible)
    if outputs := request.outputs:
        present = [name for name in names if (outputs / name).is_dir()]
        if not present or (request.directions and present != names):
            missing = ", ".join(name for name in names if name not in present)
            raise UsageError(f"{outputs} has no folder named {missing}")
        names = present
    return {name: possible[name] for name in names}
