"""Checking a translation that the user already has."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from transglot.api.finding import code_files, read_code
from transglot.api.report import FileReport, FunctionReport, Report, Texts
from transglot.checker import FunctionVerdict, PortJob, check_ports
from transglot.checker.pairing import place_of
from transglot.diagnostics import SourceError, UsageError
from transglot.languages import NAMES, language_of, require_language, syntax_of
from transglot.languages.cpp.project import HEADERS
from transglot.languages.harnesses import harness_of
from transglot.syntax.trees import first_error


def check(
    code: str, translation: str, *, source: str, target: str, stdin: Sequence[str] = (), sandbox: bool = True
) -> Report:
    """Run each function of `code` against its namesake in `translation`, and return the verdicts.

    `source` and `target` are their languages, and `stdin` holds sample inputs for a program. The report has
    one file.
    """
    code, translation = read_code(code, source, "<source>"), read_code(translation, target, "<translation>")
    samples = [stdin] if isinstance(stdin, str) else stdin
    job = PortJob(source, code, target, translation, stdin=samples)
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
    sources = _code_files(source)
    if not sources:
        raise UsageError(f"{source}: no Python, Java or C++ file in this folder")
    # Packages and `include` folders move files, so a name that is unique on both sides will do too.
    moved = defaultdict[str, list[Path]](list)
    for place in translations.keys() - {_place(path, source) for path in sources}:
        moved[place[1]].append(translations[place])
    pairs = []
    for path in sources:
        place = _place(path, source)
        namesakes = moved[place[1]] if len(moved[place[1]]) == 1 else []
        pairs.append((path, translations.get(place) or next(iter(namesakes), None)))
    return pairs


def check_files(
    source: Path,
    translation: Path,
    *,
    stdin: Sequence[str] = (),
    sandbox: bool = True,
    progress: Callable[[int], None] | None = None,
) -> Report:
    """Two files, or two folders whose files may use each other."""
    pairs, ours, theirs = pair_files(source, translation), _Files(source), _Files(translation)
    reports, jobs = {}, {}
    for path, translated in pairs:
        try:
            language, code, name, files = ours.about(path)
            if translated:
                target, text, target_name, target_files = theirs.about(translated)
                jobs[path, translated] = PortJob(
                    language, code, target, text, name, target_name, files, target_files, stdin=stdin
                )
            elif syntax_of(language).functions(code) or harness_of(language)(code).is_program:
                raise SourceError("no translation of this name", str(path))
        except SourceError as error:
            reports[path] = FileReport(str(path), str(translated) if translated else None, [], str(error))
    if progress:
        progress(len(pairs) - len(jobs))
    results = check_ports(list(jobs.values()), sandbox=sandbox, progress=progress)
    for ((path, translated), job), verdicts in zip(jobs.items(), results, strict=True):
        reports[path] = _file_report(str(path), str(translated), job, verdicts)
    return Report([reports[path] for path, _ in pairs if path in reports])


class _Files:
    """The code in a folder, or a file with the headers of its name, by language and relative path."""

    def __init__(self, path: Path) -> None:
        self._root = path if path.is_dir() else path.parent
        self._texts = defaultdict[str, dict[str, str]](dict)
        self._errors: dict[Path, SourceError] = {}
        beside = (path.with_suffix(suffix) for suffix in HEADERS if language_of(path) == "cpp")
        for each in _code_files(path) if path.is_dir() else {path, *filter(Path.is_file, beside)}:
            try:
                language = language_of(each) or ""
                self._texts[language][self._name(each)] = read_code(each, language)
            except SourceError as error:
                self._errors[each] = error

    def about(self, path: Path) -> tuple[str, str, str, Mapping[str, str]]:
        """Its language, code, relative path and project."""
        if path in self._errors:
            raise self._errors[path]
        language, name = require_language(language_of(path) or ""), self._name(path)
        return language, self._texts[language][name], name, self._texts[language]

    def _name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()


def _file_report(
    source: str, output: str | None, job: PortJob, verdicts: Sequence[FunctionVerdict]
) -> FileReport:
    functions = [
        FunctionReport.from_verdict(
            each.verdict, name=each.name, signature=each.signature, line=each.line, engine=None
        )
        for each in verdicts
    ]
    texts = Texts(job.source_language, job.source_code, job.target_language, job.target_code)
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
        return FileReport(source, output, functions, str(error), texts)
    return FileReport(source, output, functions, texts=texts)


def _code_files(folder: Path) -> list[Path]:
    return sorted(path for path, _ in code_files(folder))


def _place(path: Path, folder: Path) -> tuple[str, str]:
    return place_of(path.relative_to(folder).as_posix())
