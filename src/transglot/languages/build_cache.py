"""Things built once from trusted sources, such as precompiled headers, kept in the user's cache folder.

An entry records the size and time of its own files and of all that it was built from, and is rebuilt when
any differs. So the folder, or any part of it, can be deleted at any time between runs.
"""

import hashlib
import json
import os
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from transglot.sandbox import Sandbox

_STAMP = "stamp.json"
_KEPT_PER_KIND = 4
_IN_USE_SECONDS = 3600
_BUILDING: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "transglot"


def cached_build(
    sandbox: Sandbox, kind: str, inputs: object, build: Callable[[Path], Iterable[Path]]
) -> Path:
    """Return a folder that `build` has filled, now or earlier, for the same JSON-like `inputs`.

    `build` returns the files outside the folder that its result depends on.
    """
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()
    entry = cache_folder() / kind / digest[:24]
    with _BUILDING[entry]:
        return _fresh_folder(sandbox, entry, build)


def _fresh_folder(sandbox: Sandbox, entry: Path, build: Callable[[Path], Iterable[Path]]) -> Path:
    if _is_fresh(entry):
        with suppress(OSError):
            os.utime(entry)
        return entry
    folder = sandbox.new_folder()
    names = [*map(str, build(folder))]
    names += [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    try:
        _store(folder, entry, names)
    except OSError:
        return folder  # A cache that is full or read-only costs time and nothing else.
    return entry


def _describe(entry: Path, names: Iterable[str]) -> dict[str, list[int]]:
    statuses = {name: (entry / name).stat() for name in names}
    return {name: [status.st_size, status.st_mtime_ns] for name, status in statuses.items()}


def _is_fresh(entry: Path) -> bool:
    try:
        recorded = json.loads((entry / _STAMP).read_bytes())
        return bool(recorded == _describe(entry, recorded))
    except (OSError, ValueError):
        return False


def _store(folder: Path, entry: Path, names: list[str]) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    _drop_old_entries(entry.parent)
    with tempfile.TemporaryDirectory(dir=entry.parent) as staging:
        copy = Path(shutil.copytree(folder, Path(staging, "entry")))
        (copy / _STAMP).write_text(json.dumps(_describe(copy, names)))
        # Another process may have built it meanwhile, and be using it.
        if not _is_fresh(entry):
            shutil.rmtree(entry, ignore_errors=True)
            copy.rename(entry)


def _drop_old_entries(kind: Path) -> None:
    by_last_use = sorted((entry.stat().st_mtime, entry) for entry in kind.iterdir())
    for last_use, entry in by_last_use[:-_KEPT_PER_KIND]:
        if time.time() - last_use > _IN_USE_SECONDS:
            shutil.rmtree(entry, ignore_errors=True)
