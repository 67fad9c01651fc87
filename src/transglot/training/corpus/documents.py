"""Documents: the files of folders and archives, and the records of JSON Lines."""

import gzip
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

import msgspec

from transglot.diagnostics import SourceError, UsageError
from transglot.files import MAX_SOURCE_BYTES, decode_source, read_source
from transglot.languages import NAMES, language_of
from transglot.training.corpus.licences import licence_of_file, licence_of_text

Skip = Callable[[SourceError], None]


class Document(NamedTuple):
    language: str
    code: str
    licence: str | None
    is_record: bool = False
    problem: str | None = None  # of a record that is one solution of a programming problem


class _Record(msgspec.Struct):
    code: str
    language: str | None = None
    license: str | None = None
    id: str | int | None = None
    tests: msgspec.Raw = msgspec.Raw()


def read_documents(path: Path, language: str | None, skip: Skip) -> Iterator[Document]:
    """`language` is for records that state none. A file or record that cannot be used goes to `skip`."""
    if path.is_dir():
        visible = (
            p for p in path.rglob("*") if not any(s.startswith(".") for s in p.relative_to(path).parts)
        )
        for file in sorted(p for p in visible if p.is_file()):
            yield from _read_file(file, path, language, skip)
    elif not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    elif path.name.endswith((".tar", ".tar.gz", ".tgz")):
        yield from _read_archive(path, skip)
    elif _is_json_lines(path) or language_of(path):
        yield from _read_file(path, path.parent, language, skip)
    else:
        raise UsageError(
            f"{path}: expected source code, a folder, a tar archive, or a .jsonl or .jsonl.gz file"
        )


def _is_json_lines(path: Path) -> bool:
    return path.name.endswith((".jsonl", ".jsonl.gz"))


def _read_file(path: Path, top: Path, default_language: str | None, skip: Skip) -> Iterator[Document]:
    if _is_json_lines(path):
        yield from _read_records(path, top, default_language, skip)
    elif language := language_of(path):
        try:
            code = read_source(path)
        except SourceError as error:
            skip(error)
        else:
            yield Document(language, code, licence_of_text(code) or licence_of_file(path, top))


def _read_archive(path: Path, skip: Skip) -> Iterator[Document]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                language = language_of(PurePath(member.name))
                if language and member.isfile() and (file := archive.extractfile(member)):
                    try:
                        code = decode_source(file.read(MAX_SOURCE_BYTES + 1), f"{path}/{member.name}")
                    except SourceError as error:
                        skip(error)
                    else:
                        yield Document(language, code, licence_of_text(code))
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SourceError(f"is not a whole tar archive: {error}", str(path)) from None


def _read_records(path: Path, top: Path, default_language: str | None, skip: Skip) -> Iterator[Document]:
    named = next((word for word in re.split(r"[-_.]", path.name.lower()) if word in NAMES), None)
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = msgspec.json.decode(line, type=_Record)
            code = decode_source(record.code.encode(), "")
        except (msgspec.DecodeError, SourceError) as error:
            skip(SourceError(str(error), str(path), number))
            continue
        language = (record.language or default_language or named or "").lower().replace("c++", "cpp")
        if not language:
            raise UsageError(
                f"{path}:{number}: neither record nor file name gives a language; pass --language"
            )
        if language not in NAMES:
            skip(SourceError(f"the language {language!r} is not supported", str(path), number))
            continue
        problem = str(record.id).rsplit("-", 1)[0] if record.tests and record.id is not None else None
        licence = record.license or licence_of_text(code) or licence_of_file(path, top)
        yield Document(language, code, licence, is_record=True, problem=problem)


def _lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise SourceError(f"cannot be read as UTF-8 JSON Lines: {error}", str(path)) from None
