"""`transglot translate`"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from transglot.cli.check_options import NoSandbox, ReportOrPagePath, StdinFiles, Strict
from transglot.cli.console import progress, show
from transglot.cli.summary import summary
from transglot.diagnostics import SourceError, UsageError

if TYPE_CHECKING:
    from transglot.api.report import FileReport
    from transglot.api.translation import Options

_STDIN = "<stdin>"


def _languages(incomplete: str) -> list[str]:
    from transglot.languages import NAMES

    return [name for name in NAMES if name.startswith(incomplete)]


def command(
    path: Annotated[Path, Argument(help="A file, a folder, or - for standard input.")],
    target: Annotated[
        str, Option("--to", metavar="LANG", autocompletion=_languages, help="python, java or cpp.")
    ],
    source: Annotated[
        str | None,
        Option("--from", metavar="LANG", autocompletion=_languages, help="Default: by the file's suffix."),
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
    no_cache: Annotated[
        bool, Option("--no-cache", help="Neither use nor keep a folder's earlier results.")
    ] = False,
    stdin: StdinFiles = None,
    strict: Strict = False,
    no_sandbox: NoSandbox = False,
    report: ReportOrPagePath = None,
) -> None:
    """Translate code, and check each function by running it against its source.

    Exit code: 0 all went well, 1 a function or a file needs a person, 2 wrong call.

    \b
    Examples:
      transglot translate Digits.java --to python
      transglot translate src --to cpp -o out --report report.html
      transglot translate solve.py --to java --stdin sample.txt
      transglot translate - --from cpp --to java < snippet.txt
    """
    from transglot.api.report import Report
    from transglot.api.translation import Options
    from transglot.files import read_source
    from transglot.languages import require_language

    samples = [read_source(each) for each in stdin or ()]
    options = Options(target, engine, beam, model, not no_check, not no_sandbox, exact, samples)
    source = source and require_language(source)
    if path.is_dir():
        result = Report(_translate_folder(path, source, output, only, force, not no_cache, options))
    elif only:
        raise UsageError(f"{path}: is no folder, so --only has nothing to choose from")
    else:
        result = Report([_translate_one(path, source, output, force, options)])
    show("\n".join(summary(result, strict)))
    if report:
        result.write(report)
    accepted = {"verified"} if strict else {"verified", "unchecked"}
    raise Exit(int(any(file.error for file in result.files) or not result.counts().keys() <= accepted))


def _translate_folder(
    path: Path,
    language: str | None,
    output: Path | None,
    only: str | None,
    force: bool,
    use_cache: bool,
    options: "Options",
) -> "list[FileReport]":
    from transglot.api.folders import Folder
    from transglot.api.outputs import require_free

    if output is None:
        raise UsageError(f"{path}: a folder needs -o, the folder to write")
    folder, reports = Folder(path, language, options, output, only), []
    require_free(folder.outputs(), force)
    with progress("Translating", len(folder.chosen)) as advance:
        for report in folder.translate(force, use_cache):
            reports.append(report)
            advance(1)
    return sorted(reports, key=lambda file: file.source)


def _translate_one(
    path: Path, language: str | None, output: Path | None, force: bool, options: "Options"
) -> "FileReport":
    from transglot.api.finding import read_code
    from transglot.api.outputs import output_file, require_free, write_output
    from transglot.api.report import FileReport
    from transglot.api.translation import DEFAULT_STEM, Source, translate_sources
    from transglot.files import MAX_SOURCE_BYTES

    is_stdin, language = str(path) == "-", _source_language(path, language)
    name, stem = (_STDIN, DEFAULT_STEM) if is_stdin else (str(path), path.stem)
    if output:
        output = output_file(output, stem, options.target)
        require_free([output], force)
    try:
        code = read_code(sys.stdin.buffer.read(MAX_SOURCE_BYTES + 1) if is_stdin else path, language, name)
    except SourceError as error:
        return FileReport(name, None, [], str(error))
    with progress("Translating", 1):
        source = Source(code, language, name, output.stem if output else stem)
        [(translated, report)] = translate_sources([source], options)
    failure = write_output(output, translated, force) if output else _print_code(translated)
    report.output, report.error = str(output) if output and not failure else None, failure or report.error
    return report


def _source_language(path: Path, given: str | None) -> str:
    from transglot.languages import NAMES, language_of

    if str(path) == "-" and not given:
        raise UsageError("standard input needs --from")
    if str(path) != "-" and not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    if language := given or language_of(path):
        return language
    raise UsageError(f"{path}: its name does not tell its language; pass --from {'|'.join(NAMES)}")


def _print_code(code: str) -> str:
    """Returns what went wrong, if anything."""
    try:
        sys.stdout.buffer.write(code.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Else it fails again at the exit.
        if not isinstance(error, BrokenPipeError):  # That is a reader such as `head`, which has had enough.
            return f"standard output cannot be written: {error.strerror}"
    return ""
