"""Checking a translation that the user already has."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from transglot.api.finding import code_files, read_code
from transglot.api.report import FileReport, FunctionReport, Report, Texts
from transglot.checker import FunctionVerdict, PortJob, check_ports
from transglot.checker.pairing import place_of
from transglot.diagnostics import SourceError, UsageError
from transglot.languages import NAMES, language_of, syntax_of
from transglot.languages.cpp.project import HEADERS
from transglot.languages.harnesses import harness_of
from transglot.syntax import trees

_Place = tuple[str, str]
"""A folder and a stem."""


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


class Comparison:
    """Two files, or two folders whose files may use each other."""

    def __init__(self, source: Path, translation: Path) -> None:
        for path in (source, translation):
            if not path.exists():
                raise UsageError(f"{path}: no such file or folder")
        if source.is_dir() != translation.is_dir():
            raise UsageError("give two files, or two folders")
        self._ours, self._theirs = _Files(source, translation), _Files(translation, source)
        if not self._ours.paths:
            raise UsageError(f"{source}: no Python, Java or C++ file in this folder")
        self.pairs: Mapping[Path, Path | None] = (
            _paired(self._ours.places(), self._theirs.places()) if source.is_dir() else {source: translation}
        )

    def check(
        self, stdin: Sequence[str] = (), sandbox: bool = True, progress: Callable[[int], None] | None = None
    ) -> Report:
        reports, jobs = {}, {}
        for path, translated in self.pairs.items():
            try:
                language, code, name, files = self._ours.about(path)
                if translated:
                    target, text, target_name, target_files = self._theirs.about(translated)
                    jobs[path] = PortJob(
                        language, code, target, text, name, target_name, files, target_files, stdin=stdin
                    )
                elif syntax_of(language).functions(code) or harness_of(language)(code).is_program:
                    raise SourceError("no translation of this name", str(path))
            except SourceError as error:
                reports[path] = FileReport(str(path), str(translated) if translated else None, [], str(error))
        if progress:
            progress(len(self.pairs) - len(jobs))
        results = check_ports(list(jobs.values()), sandbox=sandbox, progress=progress)
        for (path, job), verdicts in zip(jobs.items(), results, strict=True):
            reports[path] = _file_report(str(path), str(self.pairs[path]), job, verdicts)
        return Report([reports[path] for path in self.pairs if path in reports])


def _paired(sources: Mapping[Path, _Place], translations: Mapping[Path, _Place]) -> dict[Path, Path | None]:
    """Each source with the translation of the same stem and subfolder.

    Packages and `include` folders move files, so a name that is unique among the rest on both sides will do.
    """
    found = {place: path for path, place in reversed([*translations.items()])}  # `a.cpp` wins over `a.h`.
    ours = set(sources.values())
    lone = _by_name({path: place for path, place in sources.items() if place not in found})
    moved = _by_name({path: place for path, place in translations.items() if place not in ours})
    for name in lone.keys() & moved.keys():
        if _main_file(lone[name]) and (partner := _main_file(moved[name])):
            found |= {sources[path]: partner for path in lone[name]}
    return {path: found.get(place) for path, place in sources.items()}


def _by_name(places: Mapping[Path, _Place]) -> dict[str, list[Path]]:
    paths = defaultdict(list)
    for path, (_, name) in places.items():
        paths[name].append(path)
    return paths


def _main_file(namesakes: Sequence[Path]) -> Path | None:
    """The only one, but for its header."""
    main = [path for path in namesakes if path.suffix not in HEADERS] or namesakes
    return main[0] if len(main) == 1 else None


class _Files:
    """The code in a folder, or a file with the headers of its name, by language and relative path."""

    def __init__(self, path: Path, other_side: Path) -> None:
        self._root = path if path.is_dir() else path.parent
        if path.is_dir():
            self.paths = dict(sorted(code_files(path, without=other_side)))
        elif language := language_of(path):
            beside = (path.with_suffix(suffix) for suffix in HEADERS if language == "cpp")
            self.paths = dict.fromkeys((path, *filter(Path.is_file, beside)), language)
        else:
            suffixes = ", ".join(syntax_of(name).suffixes[0] for name in NAMES)
            raise UsageError(f"{path}: cannot tell its language; its name should end in one of {suffixes}")
        self._texts = defaultdict[str, dict[str, str]](dict)
        self._errors: dict[Path, SourceError] = {}
        for each, language in self.paths.items():
            try:
                self._texts[language][self._name(each)] = read_code(each, language)
            except SourceError as error:
                self._errors[each] = error

    def places(self) -> dict[Path, _Place]:
        return {path: place_of(self._name(path)) for path in self.paths}

    def about(self, path: Path) -> tuple[str, str, str, Mapping[str, str]]:
        """Its language, code, relative path and project."""
        if path in self._errors:
            raise self._errors[path]
        language, name = self.paths[path], self._name(path)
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
    fault = trees.first_error(syntax_of(job.source_language).parse(job.source_code).root_node)
    is_inside_checked = fault and any(
        function.outer.start_byte <= fault.start_byte <= function.outer.end_byte
        for function in syntax_of(job.source_language).functions(job.source_code)
    )
    if fault and not is_inside_checked:
        place = trees.place_of(fault, job.source_code.encode())
        error = SourceError("syntax error; functions here may have been missed", source, *place)
        return FileReport(source, output, functions, str(error), texts)
    return FileReport(source, output, functions, texts=texts)
