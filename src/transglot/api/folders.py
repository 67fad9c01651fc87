"""Translating files on disk: what is read, where it is written, and what is never overwritten."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from transglot.api.report import FileReport
from transglot.api.translation import Options, Source, translate_sources
from transglot.diagnostics import SourceError, UsageError
from transglot.files import read_source, write_atomically
from transglot.languages import NAMES, language_of, syntax_of

_FILES_PER_BATCH = 128


class Planned(NamedTuple):
    source: Path
    language: str
    output: Path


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


def plan_folder(
    folder: Path, language: str | None, target: str, output: Path, only: str | None
) -> list[Planned]:
    if output.is_file():
        raise UsageError(f"{output}: is a file, and a folder's translation needs a folder")
    suffix, planned = syntax_of(target).suffixes[0], []
    for path in sorted(folder.rglob("*")):
        relative, found = path.relative_to(folder), language_of(path)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        is_earlier_output = output.resolve() != folder.resolve() and path.resolve().is_relative_to(
            output.resolve()
        )
        is_wanted = found not in (None, target) and language in (None, found)
        is_chosen = not only or fnmatch(relative.as_posix(), only) or fnmatch(path.name, only)
        if found and is_wanted and is_chosen and not (is_hidden or is_earlier_output or path.is_dir()):
            planned.append(Planned(path, found, output / relative.with_suffix(suffix)))
    if not planned:
        raise UsageError(f"{folder}: holds no {language or 'source'} files to translate to {target}")
    return planned


def require_free(outputs: Sequence[Path], force: bool) -> None:
    taken = [path for path in outputs if path.exists() or path.is_symlink()]
    if taken and not force:
        more = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise UsageError(f"{taken[0]}{more}: already exists; pass --force to replace it")


def translate_files(planned: Sequence[Planned], options: Options) -> Iterator[FileReport]:
    """Write each translation as its batch is done. A file that fails costs no other."""
    writers = defaultdict(list)
    for file in planned:
        writers[file.output].append(file.source)
    for at in range(0, len(planned), _FILES_PER_BATCH):
        readable = []
        for file in planned[at : at + _FILES_PER_BATCH]:
            try:
                if len(rivals := writers[file.output]) > 1:
                    names = " and ".join(rival.name for rival in rivals)
                    raise SourceError(
                        f"{names} would both become {file.output}; use --only", str(file.source)
                    )
                readable.append(
                    (
                        file,
                        Source(read_source(file.source), file.language, str(file.source), file.output.stem),
                    )
                )
            except SourceError as error:
                yield FileReport(str(file.source), None, [], str(error))
        results = translate_sources([source for _, source in readable], options)
        for (file, _), (code, report) in zip(readable, results, strict=True):
            yield written(report, code, file.output)


def written(report: FileReport, code: str, output: Path) -> FileReport:
    try:
        write_atomically(output, code.encode())
    except OSError as error:
        report.error = f"{output}: cannot be written: {error.strerror}"
    else:
        report.output = str(output)
    return report
