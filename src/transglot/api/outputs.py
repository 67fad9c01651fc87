"""Where translations are written, and what is never overwritten."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from transglot.diagnostics import UsageError
from transglot.files import write_atomically
from transglot.languages import language_of, syntax_of

_TAKEN = "already exists; pass --force to replace it"


def output_file(output: Path, stem: str, target: str) -> Path:
    """For one source, `output` is the file itself if it has a source file's suffix, and else its folder."""
    named = None if output.is_dir() else language_of(output)
    if named and named != target:
        raise UsageError(f"{output}: is not a name for {target} code")
    if not named and output.exists() and not output.is_dir():
        raise UsageError(f"{output}: is neither a folder nor a name for {target} code")
    return output if named else output / (stem + syntax_of(target).suffixes[0])


def require_free(outputs: Sequence[Path], force: bool) -> None:
    taken = [] if force else [path for path in outputs if path.exists() or path.is_symlink()]
    if taken:
        more = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise UsageError(f"{taken[0]}{more}: {_TAKEN}")


def write_output(output: Path, code: str, force: bool) -> str:
    """Returns what went wrong, if anything. A file that already holds this code is left as it is."""
    data = code.encode()
    try:
        if not _holds(output, data):
            write_atomically(output, data, replace=force)
    except OSError as error:
        is_taken = isinstance(error, FileExistsError) and output.parent.is_dir()
        if not (is_taken and _holds(output, data)):  # Another run may have just written the same.
            return f"{output}: {_TAKEN if is_taken else f'cannot be written: {error.strerror}'}"
    return ""


def _holds(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        return path.is_file() and path.read_bytes() == data
    return False
