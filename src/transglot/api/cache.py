"""Translated projects, kept in the user's cache folder under a digest of all that they depend on.

An entry starts with a checksum, so one that is damaged or half written is made again.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import msgspec

from transglot.api.translation import Options, Project, Translated
from transglot.languages.build_cache import cache_folder

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = (
    "clang_format", "msgspec", "numpy", "onnxruntime", "ruff", "safetensors", "tokenizers",
    "tree_sitter", "tree_sitter_cpp", "tree_sitter_java", "tree_sitter_python",
)  # fmt: skip
_CHECKSUM_BYTES = sha256().digest_size
_KEPT_SECONDS = 30 * 24 * 3600


class Cache:
    """One that is full or read-only costs time and nothing else."""

    def __init__(self, options: Options) -> None:
        self._options, self._folder = options, cache_folder() / "translations"
        stamps = [(str(path), _stamp(path)) for path in _inputs(options)]
        self._setting = sha256(ascii((sys.version, options, stamps)).encode()).hexdigest()

    def get(self, project: Project) -> Translated | None:
        entry = self._entry(project)
        with suppress(OSError):
            data = entry.read_bytes()
            checksum, content = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
            if checksum == sha256(content).digest():
                os.utime(entry)
                return msgspec.msgpack.decode(content, type=Translated)
        return None

    def put(self, project: Project, done: Translated) -> None:
        """Not what a second try may mend."""
        if done.is_transient:
            return
        with suppress(OSError, UnicodeEncodeError):
            content = msgspec.msgpack.encode(done)
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds the user's code.
            self._entry(project).write_bytes(sha256(content).digest() + content)

    def drop_old_entries(self) -> None:
        with suppress(OSError):
            for entry in self._folder.iterdir():
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    entry.unlink()

    def _entry(self, project: Project) -> Path:
        return self._folder / sha256(ascii((self._setting, project)).encode()).hexdigest()


def _inputs(options: Options) -> Iterator[Path]:
    """The files on which a result depends, besides its sources. The package holds the shipped model."""
    for folder in filter(None, (_PACKAGE, options.model)):
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            yield from (Path(parent, name) for name in sorted(names))
    yield from (Path(spec.origin) for spec in map(find_spec, _LIBRARIES) if spec and spec.origin)
    if options.check:
        from transglot.languages.toolchains import toolchain_files

        yield from toolchain_files()


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()
