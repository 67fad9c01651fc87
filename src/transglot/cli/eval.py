"""`transglot eval`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from transglot.cli.check_options import NoSandbox, ReportPath
from transglot.diagnostics import SourceError, UsageError

if TYPE_CHECKING:
    from transglot.evaluation.benchmark import Benchmark


def command(
    scripts: Annotated[
        Path, typer.Argument(help="Test scripts in TransCoder's layout: a folder or a .tar.gz.")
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
        Literal["neural", "rules", "auto"],
        typer.Option(help="rules and auto translate as `transglot translate` does, with its check."),
    ] = "neural",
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
    time_limit: Annotated[
        float,
        typer.Option(
            min=0.1, max=3600, help="CPU seconds for a candidate; more where the gold function is slow."
        ),
    ] = 1.0,
    check: Annotated[
        bool, typer.Option(help="Also score the checker's choices and verdicts. Takes several times as long.")
    ] = True,
    report: ReportPath = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Score an engine, or another tool's outputs: BLEU, exact match and computational accuracy."""
    from rich.console import Console

    from transglot.evaluation.benchmark import Benchmark
    from transglot.evaluation.judge import Judge
    from transglot.evaluation.report import as_json, tables
    from transglot.evaluation.scoring import score
    from transglot.evaluation.translations import read_outputs, translate_checked, translate_pairs
    from transglot.files import write_atomically
    from transglot.sandbox import Sandbox

    if outputs and (model or beam > 1):
        raise UsageError("--outputs scores files, so it takes neither --model nor --beam")
    benchmark = Benchmark.load(scripts)
    directions = _choose_directions(benchmark, direction or (), outputs)
    if engine != "neural" and (outputs or beam > 1):
        raise UsageError(f"--engine {engine} takes neither --outputs nor --beam")
    if not outputs and engine == "neural":
        from transglot.neural.translator import Translator

        translator = Translator.load(model)
    progress = Console(stderr=True, markup=False, highlight=False)
    unreadable: list[SourceError] = []
    results = []
    with Sandbox(confined=not no_sandbox) as sandbox:
        judge = Judge(sandbox, time_limit)
        for name, (source, target) in directions.items():
            pairs = benchmark.pairs(source, target, limit)
            with progress.status(f"{name}: {len(pairs)} problems"):
                if outputs:
                    translations = read_outputs(outputs / name, pairs, unreadable)
                elif engine != "neural":
                    translations = translate_checked(engine, pairs, model, sandbox=not no_sandbox)
                else:
                    translations = translate_pairs(translator, pairs, beam)
                results.append(score(pairs, translations, judge, check))
    for error in unreadable:
        progress.print(f"counted as missing: {error}")
    for table in tables(results):
        Console().print(table, "")
    if report:
        try:
            write_atomically(report, as_json(results))
        except OSError as error:
            raise UsageError(f"{report}: {error.strerror}") from None


def _choose_directions(
    benchmark: "Benchmark", asked: Sequence[str], outputs: Path | None
) -> dict[str, tuple[str, str]]:
    possible = {f"{source}-{target}": (source, target) for source, target in benchmark.directions()}
    if not possible:
        raise UsageError("no problem has scripts in two languages")
    for name in asked:
        if name not in possible:
            raise UsageError(f"the scripts have no direction {name!r}; choose among {', '.join(possible)}")
    names = list(asked or possible)
    if outputs:
        present = [name for name in names if (outputs / name).is_dir()]
        if not present or (asked and present != names):
            missing = ", ".join(name for name in names if name not in present)
            raise UsageError(f"{outputs} has no folder named {missing}")
        names = present
    return {name: possible[name] for name in names}
