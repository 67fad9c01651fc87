"""`transglot check`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transglot.cli.check_options import NoSandbox, ReportOrPagePath, StdinFiles, Strict
from transglot.cli.console import coloured, printable, progress, show
from transglot.cli.summary import details, totals

if TYPE_CHECKING:
    from transglot.api.report import FileReport, Report

_AGREE, _DIFFER, _NOT_CHECKED = 0, 1, 3
_ENTRY_POINTS = ("main", "<module>")


def command(
    source: Annotated[Path, typer.Argument(help="The original: a file, or a folder.")],
    translation: Annotated[Path, typer.Argument(help="Its translation: a file, or a folder.")],
    stdin: StdinFiles = None,
    strict: Strict = False,
    no_sandbox: NoSandbox = False,
    report: ReportOrPagePath = None,
) -> None:
    """Run a translation against its source, function by function, and as a program.

    Exit code: 0 they agree, 1 they differ, 2 wrong call, 3 something could not be checked.

    \b
    Examples:
      transglot check stats.py Stats.java
      transglot check old/ new/ --report report.html
      transglot check solve.py solve.cpp --stdin sample.txt
    """
    from transglot.api.checking import Comparison
    from transglot.files import read_source

    samples = [read_source(path) for path in stdin or ()]
    comparison = Comparison(source, translation)
    with progress("Checking", len(comparison.pairs)) as advance:
        result = comparison.check(samples, not no_sandbox, advance)
    tables = ["\n".join(_table(file)) for file in result.files if file.functions or file.error]
    show("\n\n".join([*tables, totals(result)]), is_result=True)
    if report:
        result.write(report)
    raise typer.Exit(_exit_code(result, strict, has_samples=bool(samples)))


def _table(file: "FileReport") -> Iterator[str]:
    yield printable(f"{file.source} -> {file.output}" if file.output else file.source)
    if file.error:
        yield f"  {coloured('error')}: {printable(file.error)}"
    width = max([len("function"), *(len(function.name) for function in file.functions)])
    if file.functions:
        yield f"  {'function':{width}}  {'status':12}  inputs  branches"
    for function in file.functions:
        coverage = f"{function.coverage.taken}/{function.coverage.branches}" if function.coverage else ""
        counts = f"{function.inputs or '':>6}  {coverage:>8}"
        status = coloured(function.status) + " " * (12 - len(function.status))
        yield f"  {printable(function.name):{width}}  {status}  {counts}".rstrip()
        yield from (f"      {printable(line)}" for line in (function.reason, *details(function)) if line)


def _exit_code(report: "Report", strict: bool, has_samples: bool) -> int:
    from transglot.checker.verdicts import SAMPLES

    if report.counts()["mismatch"]:
        return _DIFFER
    open_ = [function for function in report.functions() if function.status != "verified"]
    has_run = any(SAMPLES in function.range for function in report.functions())
    entries = [
        function for function in report.functions() if function.name.rpartition(".")[2] in _ENTRY_POINTS
    ]
    if has_samples and entries and not strict:
        # Samples ask about the programs, whose functions need not have been ported one by one.
        open_ = [function for function in entries if SAMPLES not in function.range]
    elif not strict:
        # Example code beside the functions is seldom ported line by line, so only `--strict` insists on it.
        open_ = [function for function in open_ if function not in entries and SAMPLES not in function.range]
    has_errors = any(file.error for file in report.files)
    return _NOT_CHECKED if open_ or has_errors or not (has_run or report.counts()["verified"]) else _AGREE
