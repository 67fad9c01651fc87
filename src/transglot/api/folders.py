"""Translating a folder: which files are read, which of them form a project, and what each becomes."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from transglot.api.batches import translate_in_batches
from transglot.api.finding import code_files, read_code
from transglot.api.outputs import write_output
from transglot.api.report import FileReport
from transglot.api.translation import Options, Project, Source, Translated
from transglot.diagnostics import SourceError, UsageError
from transglot.languages import syntax_of
from transglot.languages.layout import layout_of
from transglot.languages.projects import programs


class Folder:
    """A chosen file is translated with its whole project, so `only` does not change what it becomes."""

    def __init__(
        self, folder: Path, language: str | None, options: Options, output: Path, only: str | None
    ) -> None:
        if output.is_file():
            raise UsageError(f"{output}: is a file, and a folder's translation needs a folder")
        self._folder, self._options, self._output = folder, options, output
        self._suffix = syntax_of(options.target).suffixes[0]
        self._errors: dict[str, str] = {}
        self._written: dict[str, Path] = {}
        """By the name that a file system which ignores case sees."""
        found = {
            path.relative_to(folder).as_posix(): own
            for path, own in sorted(code_files(folder, output, self._note_unreadable))
            if own != options.target and language in (None, own)
        }
        self.chosen = {
            path
            for path in found
            if not only or fnmatch(path, only) or fnmatch(PurePosixPath(path).name, only)
        }
        if not self.chosen:
            kind = f"{language or 'source'} files" + f" that match {only!r}" * bool(only)
            raise UsageError(f"{folder}: holds no {kind} to translate to {options.target}")
        self.chosen.update(self._errors)
        groups = list(self._grouped(found))
        stems = {each.stem for group in groups for each in group if each.path in self.chosen}
        self._projects = self._without_rivals(
            [each for each in _with_support(groups) if any(s.path in self.chosen for s in each.sources)]
        )
        self.chosen |= {each.path for own, _ in self._projects for each in own if each.stem in stems}

    def _note_unreadable(self, error: OSError) -> None:
        self._errors[os.path.relpath(error.filename, self._folder)] = f"{error.filename}: {error.strerror}"

    def _grouped(self, found: dict[str, str]) -> Iterator[list[Source]]:
        codes = defaultdict[str, dict[str, str]](dict)
        for path, language in found.items():
            try:
                codes[language][path] = read_code(self._folder / path, language)
            except SourceError as error:
                self._errors[path] = str(error)
        for language, files in codes.items():
            # The model reads each file on its own.
            groups = (
                ({path: _stem(path)} for path in files)
                if self._options.engine == "neural"
                else programs(language, files, layout_of(self._options.target).importable)
            )
            for group in groups:
                yield [Source(files[path], language, path, stem) for path, stem in group.items()]

    def _without_rivals(self, projects: list[Project]) -> list[Project]:
        """Files of one project may share a translation. Those of two cannot."""
        writers = defaultdict[str, dict[int, str]](dict)
        for at, project in enumerate(projects):
            for source in project.sources:
                writers[source.stem][at] = PurePosixPath(source.path).name
        lost = set[int]()
        for stem, rivals in ((stem, each) for stem, each in writers.items() if len(each) > 1):
            names = " and ".join(sorted(rivals.values()))
            message = f"{names} would both become {self._output_of(stem)}; use --only"
            self._errors |= {
                e.path: str(SourceError(message, str(self._folder / e.path)))
                for at in rivals
                for e in projects[at].sources
            }
            lost.update(rivals)
        return [each for at, each in enumerate(projects) if at not in lost]

    def _output_of(self, stem: str) -> Path:
        return self._output / (stem + self._suffix)

    def outputs(self) -> list[Path]:
        """Those that are known before translating."""
        own = (each for project in self._projects for each in project.sources if each.path in self.chosen)
        return list(dict.fromkeys(self._output_of(each.stem) for each in own))

    def translate(self, force: bool, use_cache: bool = False) -> Iterator[FileReport]:
        """Write each translation as its batch is done. A file that fails costs no other."""
        for path, error in self._errors.items():
            if path in self.chosen:
                yield FileReport(str(self._folder / path), None, [], error)
        for project, done in translate_in_batches(self._projects, self._options, use_cache):
            errors = self._write(project.sources, done, force)
            for source, report in zip(project.sources, done.reports, strict=True):
                if source.path in self.chosen:
                    is_written = done.files and source.stem not in errors
                    report.source = str(self._folder / source.path)
                    report.output = str(self._output_of(source.stem)) if is_written else None
                    report.error = errors.get(source.stem) or errors.get("") or report.error
                    yield report

    def _write(self, sources: Sequence[Source], done: Translated, force: bool) -> dict[str, str]:
        """Besides its own, a file brings those that it needs to build: a header, helpers, `__init__.py`.

        Returns the errors by stem. That of a file which all share has the empty one.
        """
        stems = {each.stem: each.path in self.chosen for each in sources}
        errors: dict[str, str] = {}
        for path, code in done.files.items():
            stem, output = _stem(path), self._output / path
            is_marker_there = stem not in stems and not code and output.exists()
            if (
                stems.get(stem, True)
                and not is_marker_there
                and (error := self._write_file(output, code, force))
            ):
                errors.setdefault(stem if stem in stems else "", error)
        return errors

    def _write_file(self, output: Path, code: str, force: bool) -> str:
        earlier = self._written.setdefault(str(output).casefold(), output)
        if str(earlier) != str(output) and earlier.exists() and output.exists() and output.samefile(earlier):
            return f"{output}: is the same file as {earlier} here; rename one of their sources"
        return write_output(output, code, force)


def _stem(path: str) -> str:
    return path.rpartition(".")[0]


def _with_support(groups: Sequence[Sequence[Source]]) -> Iterator[Project]:
    """The name of a project's helpers stays the same from run to run, and is that of nothing else."""
    taken = {each.stem.lower().partition("/")[0] for group in groups for each in group}
    for group in groups:
        name = re.sub(r"\W", "_", min(each.stem for each in group)).lower().strip("_") + "_support"
        name = name if name.isidentifier() else f"_{name}"
        while name in taken:
            name = f"_{name}"
        taken.update([name] * (len(group) > 1))
        yield Project(group, name)
