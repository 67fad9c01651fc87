"""Reading users' source files, and writing results so that an interruption loses nothing."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from transglot.diagnostics import SourceError

MAX_SOURCE_BYTES = 10_000_000


def decode_source(data: bytes, name: str) -> str:
    """Return UTF-8 source text without a byte order mark and with `\\n` line ends."""
    if len(data) > MAX_SOURCE_BYTES:
        raise SourceError(f"larger than the limit of {MAX_SOURCE_BYTES:,} bytes", name)
    if b"\0" in data:
        raise SourceError("holds NUL bytes, so it is binary or UTF-16; save source code as UTF-8", name)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError("not UTF-8 text; save the file as UTF-8", name, line) from None


def read_source(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode_source(file.read(MAX_SOURCE_BYTES + 1), str(path))
    except OSError as error:
        raise SourceError(error.strerror or "cannot be read", str(path)) from None


def write_atomically(path: Path, data: bytes, replace: bool = True) -> None:
    """Leave either the old file or the whole new one, whatever happens.

    Without `replace`, raises `FileExistsError`, also for a file that another run has only just written.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if replace:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            partial.replace(path)
        else:
            _claim(path, partial)
    finally:
        partial.unlink(missing_ok=True)


def _claim(path: Path, partial: Path) -> None:
    try:
        path.hardlink_to(partial)
    except OSError:
        # Either the name is taken, or the file system has no hard links. This fails only in the first case.
        path.touch(exist_ok=False)
        partial.replace(path)


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """Give an empty folder, which takes the place of `path` only once it is whole and on disk."""
    path = path.resolve()
    partial, old = (path.with_name(f".{path.name}.{os.getpid()}.{state}") for state in ("partial", "old"))
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        for written in partial.iterdir():
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        if path.exists():
            path.rename(old)
        partial.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
