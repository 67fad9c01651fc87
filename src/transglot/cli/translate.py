"""`transglot translate`"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from transglot.cli.check_options import NoSandbox, ReportPath, StdinFiles, Strict
from transglot.cli.console import progress_bars, say
from transglot.diagnostics import SourceError, UsageError

if TYPE_CHECKING:
    from transglot.api.report import FileReport, Report
    from transglot.api.translation import Options

_STDIN = "<stdin>"


def command(
    path: Annotated[Path, Argument(help="A file, a folder, or - for standard input.")],
    target: Annotated[str, Option("--to", metavar="python|java|cpp")],
    source: Annotated[
        str | None, Option("--from", metavar="LANG", help="Default: by the file's suffix.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file or folder. Default: stdout.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace existing files.")] = False,
    engine: Annotated[
        Literal["auto", "rules", "neural"],
        Option(help="auto: the rules, then the model for what they refuse or get wrong."),
    ] = "auto",
    exact: Annotated[
        bool, Option("--exact", help="Guard every corner: overflow, division by zero, negative indices.")
    ] = False,
    beam: Annotated[
        int | None, Option(help="Candidates a function. Default: 5, or 1 with --no-check.")
    ] = None,
    model: Annotated[Path | None, Option(help="A model folder. Default: the shipped model.")] = None,
    only: Annotated[
        str | None, Option(metavar="GLOB", help="Of a folder, only the files that match.")
    ] = None,
    no_check: Annotated[bool, Option("--no-check", help="Compile and run nothing.")] = False,
    stdin: StdinFiles = None,
    strict: Strict = False,
    no_sandbox: NoSandbox = False,
    report: ReportPath = None,
) -> None:
    """Translate code, and check each function by running it against its source."""
    from transglot.api.report import Report
    from transglot.api.translation import Options
    from transglot.files import read_source
    from transglot.languages import require_language

    samples = [read_source(each) for each in stdin or ()]
    options = Options(target, engine, beam, model, not no_check, not no_sandbox, exact, samples)
    source = source and require_language(source)
    if path.is_dir():
        result = Report(_translate_folder(path, source, output, only, force, options))
    else:
        result = Report([_translate_one(path, source, output, force, options)])
    for line in _summary(result):
        say(line)
    if report:
        result.write(report)
    accepted = {"verified"} if strict else {"verified", "unchecked"}
    raise Exit(int(any(file.error for file in result.files) or not result.counts().keys() <= accepted))


def _translate_folder(
    path: Path, language: str | None, output: Path | None, only: str | None, force: bool, options: "Options"
) -> "list[FileReport]":
    from transglot.api import folders

    if output is None:
        raise UsageError(f"{path}: a folder needs -o, the folder to write")
    folder = folders.Folder(path, language, options, output, only)
    folders.require_free(folder.outputs(), force)
    with progress_bars() as bars:
        done = bars.track(folder.translate(force), len(folder.chosen), description="Translating")
        return sorted(done, key=lambda file: file.source)


def _translate_one(
    path: Path, language: str | None, output: Path | None, force: bool, options: "Options"
) -> "FileReport":
    from transglot.api import folders
    from transglot.api.report import FileReport
    from transglot.api.translation import DEFAULT_STEM, Source, translate_sources
    from transglot.files import MAX_SOURCE_BYTES, decode_source, read_source

    is_stdin = str(path) == "-"
    if is_stdin and not language:
        raise UsageError("standard input needs --from")
    name, stem = (_STDIN, DEFAULT_STEM) if is_stdin else (str(path), path.stem)
    language = language if is_stdin and language else folders.source_language(path, language)
    if output:
        output = folders.output_file(output, stem, options.target)
        folders.require_free([output], force)
    try:
        code = (
            decode_source(sys.stdin.buffer.read(MAX_SOURCE_BYTES + 1), name)
            if is_stdin
            else read_source(path)
        )
    except SourceError as error:
        return FileReport(name, None, [], str(error))
    [(translated, report)] = translate_sources(
        [Source(code, language, name, output.stem if output else stem)], options
    )
    if output:
        return folders.written(report, translated, output)
    sys.stdout.buffer.write(translated.encode())
    sys.stdout.buffer.flush()
    return report


def _summary(report: "Report") -> Iterator[str]:
    """Where a person is needed, and then the totals."""
    reasons = {function.reason for function in report.functions() if function.status != "verified"}
    is_one_reason = len(reasons) == 1 and report.counts().keys() == {"unchecked"}
    for file in report.files:
        if file.error:
            yield f"error: {file.error}"
        for function in file.functions:
            place = f"{file.source}:{function.line}" + (f":{function.column}" if function.column else "")
            if function.status != "verified" and not is_one_reason:
                yield f"{place}: {function.name}: {function.status}: {function.reason}"
            if example := function.counterexample:
                yield f"  input:       {example.input}"
                yield f"  source:      {example.source}"
                yield f"  translation: {example.translation}"
            yield from (f"{place}: {function.name}: note: {note}" for note in function.notes)
    totals = ", ".join(f"{count} {status}" for status, count in report.counts().most_common())
    yield (totals or "no functions") + (f": {reasons.pop()}" if is_one_reason else "")
