"""Finding and reading the user's code."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from transglot.api.nesting import require_shallow
from transglot.files import decode_source, read_source
from transglot.languages import language_of


def code_files(
    folder: Path, without: Path | None = None, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, str]]:
    """Each with its language. Not those that are hidden, in a virtual environment, or in `without`."""
    without = without and without.resolve()
    for parent, folders, names in os.walk(folder, onerror=on_error):
        here = Path(parent)
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or os.access(here / name / "pyvenv.cfg", os.F_OK))
            and (here / name).resolve() != without
        ]
        for path in (here / name for name in names if not name.startswith(".")):
            if language := language_of(path):
                yield path, language


def read_code(source: Path | bytes | str, language: str, name: str = "") -> str:
    """From a file, or from what is already in memory under a name. Raises `SourceError` past any limit."""
    if isinstance(source, Path):
        code, name = read_source(source), str(source)
    else:
        code = decode_source(
            source if isinstance(source, bytes) else source.encode(errors="surrogatepass"), name
        )
    require_shallow(code, language, name)
    return code
