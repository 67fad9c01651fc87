"""Translating files on disk: what is read, where it is written, and what is never overwritten."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from transglot.api.report import FileReport
from transglot.api.translation import Options, Source, Translated, translate_programs
from transglot.diagnostics import SourceError, UsageError
from transglot.files import read_source, write_atomically
from transglot.languages import NAMES, language_of, syntax_of
from transglot.languages.projects import programs

_FILES_PER_BATCH = 128


def source_language(path: Path, given: str | None) -> str:
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    if language := given or language_of(path):
        return language
    raise UsageError(f"{path}: its name does not tell its language; pass --from {'|'.join(NAMES)}")


def output_file(output: Path, stem: str, target: str) -> Path:
    """For one source, `output` is the file itself if it has a source file's suffix, and else its folder."""
    named = None if output.is_dir() else language_of(output)
    if named and named != target:
        raise UsageError(f"{output}: is not a name for {target} code")
    return output if named else output / (stem + syntax_of(target).suffixes[0])


class Folder:
    """All of it is read, since a file that is chosen may use the others."""

    def __init__(
        self, folder: Path, language: str | None, options: Options, output: Path, only: str | None
    ) -> None:
        if output.is_file():
            raise UsageError(f"{output}: is a file, and a folder's translation needs a folder")
        self._folder, self._options, self._output = folder, options, output
        self._suffix = syntax_of(options.target).suffixes[0]
        found = dict(self._sources(language))
        self.chosen = {
            path
            for path in found
            if not only or fnmatch(path, only) or fnmatch(PurePosixPath(path).name, only)
        }
        if not self.chosen:
            raise UsageError(
                f"{folder}: holds no {language or 'source'} files to translate to {options.target}"
            )
        self._errors: dict[str, str] = {}
        self._programs = self._without_rivals(list(self._grouped(found)))
        stems = {each.stem for program in self._programs for each in program if each.path in self.chosen}
        self.chosen |= {each.path for program in self._programs for each in program if each.stem in stems}

    def _sources(self, language: str | None) -> Iterator[tuple[str, str]]:
        output = self._output.resolve()
        for path in sorted(self._folder.rglob("*")):
            relative, found = path.relative_to(self._folder), language_of(path)
            is_hidden = any(part.startswith(".") for part in relative.parts)
            is_earlier_output = output != self._folder.resolve() and path.resolve().is_relative_to(output)
            is_wanted = found != self._options.target and language in (None, found)
            if found and is_wanted and not (is_hidden or is_earlier_output or path.is_dir()):
                yield relative.as_posix(), found

    def _grouped(self, found: dict[str, str]) -> Iterator[list[Source]]:
        codes = defaultdict[str, dict[str, str]](dict)
        for path, language in found.items():
            try:
                codes[language][path] = read_source(self._folder / path)
            except SourceError as error:
                self._errors[path] = str(error)
        for language, files in codes.items():
            # The model reads each file on its own.
            groups = (
                [{path: path} for path in files]
                if self._options.engine == "neural"
                else programs(language, files)
            )
            for group in (each for each in groups if not self.chosen.isdisjoint(each)):
                yield [
                    Source(files[e], language, e, str(PurePosixPath(named).with_suffix("")))
                    for e, named in group.items()
                ]

    def _without_rivals(self, groups: list[list[Source]]) -> list[list[Source]]:
        """Files of one program may share a translation. Those of two cannot."""
        writers = defaultdict[str, dict[int, str]](dict)
        for at, group in enumerate(groups):
            for source in group:
                writers[source.stem][at] = PurePosixPath(source.path).name
        lost = set[int]()
        for stem, rivals in ((stem, each) for stem, each in writers.items() if len(each) > 1):
            names, output = " and ".join(sorted(rivals.values())), self._output / (stem + self._suffix)
            message = f"{names} would both become {output}; use --only"
            self._errors |= {
                e.path: str(SourceError(message, str(self._folder / e.path)))
                for at in rivals
                for e in groups[at]
            }
            lost.update(rivals)
        return [group for at, group in enumerate(groups) if at not in lost]

    def outputs(self) -> list[Path]:
        """Those that are known before translating."""
        own = (each for program in self._programs for each in program if each.path in self.chosen)
        return list(dict.fromkeys(self._output / (each.stem + self._suffix) for each in own))

    def translate(self, force: bool) -> Iterator[FileReport]:
        """Write each translation as its batch is done. A file that fails costs no other."""
        for path, error in self._errors.items():
            if path in self.chosen:
                yield FileReport(str(self._folder / path), None, [], error)
        batch: list[list[Source]] = []
        for at, program in enumerate(self._programs, 1):
            batch.append(program)
            if sum(map(len, batch)) >= _FILES_PER_BATCH or at == len(self._programs):
                names = [self._support_name(each) for each in batch]
                for sources, done in zip(
                    batch, translate_programs(batch, self._options, self.chosen, names), strict=True
                ):
                    yield from self._write(sources, done, force)
                batch = []

    @staticmethod
    def _support_name(program: Sequence[Source]) -> str:
        """It stays the same from run to run, and differs from program to program."""
        return re.sub(r"\W", "_", min(each.stem for each in program)).lower().strip("_") + "_support"

    def _write(self, sources: Sequence[Source], done: Translated, force: bool) -> Iterator[FileReport]:
        """Besides its own, a file brings those that it needs to build: a header, helpers, `__init__.py`."""
        stems = {each.stem: each.path in self.chosen for each in sources}
        errors = {}
        for path, code in done.files.items():
            stem, output = str(PurePosixPath(path).with_suffix("")), self._output / path
            is_kept = (
                stem not in stems and output.exists() and (not code or output.read_bytes() == code.encode())
            )
            if stems.get(stem, True) and not is_kept:
                try:
                    require_free([output], force)
                except UsageError as error:
                    errors[stem] = str(error)
                else:
                    errors[stem] = errors.get(stem) or written(FileReport("", None, []), code, output).error
        shared = next((error for stem, error in errors.items() if error and stem not in stems), "")
        for source, report in zip(sources, done.reports, strict=True):
            if source.path in self.chosen:
                report.source, report.error = (
                    str(self._folder / source.path),
                    errors.get(source.stem) or shared,
                )
                report.output = (
                    None if errors.get(source.stem) else str(self._output / (source.stem + self._suffix))
                )
                yield report


def require_free(outputs: Sequence[Path], force: bool) -> None:
    taken = [path for path in outputs if path.exists() or path.is_symlink()]
    if taken and not force:
        more = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise UsageError(f"{taken[0]}{more}: already exists; pass --force to replace it")


def written(report: FileReport, code: str, output: Path) -> FileReport:
    try:
        write_atomically(output, code.encode())
    except OSError as error:
        report.error = f"{output}: cannot be written: {error.strerror}"
    else:
        report.output = str(output)
    return report
