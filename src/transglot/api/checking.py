"""Checking a translation that the user already has."""

from collections.abc import Callable, Sequence
from pathlib import Path

from transglot.api.report import FileReport, FunctionReport, Report
from transglot.checker import FunctionVerdict, PortJob, check_ports
from transglot.checker.binding import plain_name
from transglot.diagnostics import SourceError, UsageError
from transglot.files import read_source
from transglot.languages import NAMES, language_of, require_language, syntax_of
from transglot.syntax.trees import first_error


def check(code: str, translation: str, *, source: str, target: str, sandbox: bool = True) -> Report:
    """Run each function of `code` against its namesake in `translation`, and return the verdicts.

    `source` and `target` are their languages. The report has one file.
    """
    job = PortJob(require_language(source), code, require_language(target), translation)
    (verdicts,) = check_ports([job], sandbox=sandbox)
    return Report([_file_report("<source>", None, job, verdicts)])


def pair_files(source: Path, translation: Path) -> list[tuple[Path, Path | None]]:
    """Two files, or each file of one folder with the one of the same stem and subfolder in the other."""
    for path in (source, translation):
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
    if source.is_dir() != translation.is_dir():
        raise UsageError("give two files, or two folders")
    if not source.is_dir():
        for path in (source, translation):
            if language_of(path) is None:
                suffixes = ", ".join(syntax_of(name).suffixes[0] for name in NAMES)
                raise UsageError(
                    f"{path}: cannot tell its language; its name should end in one of {suffixes}"
                )
        return [(source, translation)]
    # In reverse, so that `a.cpp` wins over `a.h`.
    translations = {_place(path, translation): path for path in reversed(_code_files(translation))}
    pairs = [(path, translations.get(_place(path, source))) for path in _code_files(source)]
    if not pairs:
        raise UsageError(f"{source}: no Python, Java or C++ file in this folder")
    return pairs


def check_files(
    pairs: Sequence[tuple[Path, Path | None]],
    *,
    sandbox: bool = True,
    progress: Callable[[int], None] | None = None,
) -> Report:
    reports, jobs = {}, {}
    for source, translation in pairs:
        try:
            if translation is None:
                raise SourceError("no translation of this name", str(source))
            jobs[source, translation] = PortJob(*_read(source), *_read(translation))
        except SourceError as error:
            reports[source] = FileReport(
                str(source), str(translation) if translation else None, [], str(error)
            )
    results = check_ports(list(jobs.values()), sandbox=sandbox, progress=progress)
    for ((source, translation), job), verdicts in zip(jobs.items(), results, strict=True):
        reports[source] = _file_report(str(source), str(translation), job, verdicts)
    return Report([reports[source] for source, _ in pairs])


def _file_report(
    source: str, output: str | None, job: PortJob, verdicts: Sequence[FunctionVerdict]
) -> FileReport:
    functions = [
        FunctionReport.from_verdict(
            each.verdict, name=each.name, signature=each.signature, line=each.line, engine=None
        )
        for each in verdicts
    ]
    # Code that does not parse may hide functions, which would otherwise be passed over in silence.
    fault = first_error(syntax_of(job.source_language).parse(job.source_code).root_node)
    is_inside_checked = fault and any(
        function.outer.start_byte <= fault.start_byte <= function.outer.end_byte
        for function in syntax_of(job.source_language).functions(job.source_code)
    )
    if fault and not is_inside_checked:
        error = SourceError(
            "syntax error; functions here may have been missed",
            source,
            fault.start_point.row + 1,
            fault.start_point.column + 1,
        )
        return FileReport(source, output, functions, str(error))
    return FileReport(source, output, functions)


def _read(path: Path) -> tuple[str, str]:
    return require_language(language_of(path) or ""), read_source(path)


def _code_files(folder: Path) -> list[Path]:
    visible = (
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    return sorted(path for path in visible if path.is_file() and language_of(path))


def _place(path: Path, folder: Path) -> tuple[Path, str]:
    return path.parent.relative_to(folder), plain_name(path.stem)
