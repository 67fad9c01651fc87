"""Everything but code goes to stderr, and progress shows only on a terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from transglot.diagnostics import UsageError

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {
    "verified": "green",
    "unchecked": "yellow",
    "mismatch": "red",
    "untranslated": "red",
    "error": "red",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def say_error(error: object) -> None:
    show(f"{coloured('error')}: {printable(str(error))}")


def show(text: str, is_result: bool = False) -> None:
    """Text that may be `coloured`. Only a terminal gets the colours."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    typer.echo(text, err=not is_result, color=False if is_plain else None)


def coloured(status: str, text: str = "") -> str:
    return typer.style(text or status, fg=_COLOURS[status], bold=True)


def printable(text: str) -> str:
    """So that what a file holds cannot command the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


@contextmanager
def progress(description: str, files: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that is told each number of files that is done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    with progress_bars() as bars:
        bar = bars.add_task(description, total=files if files > 1 else None)
        yield lambda done: bars.advance(bar, done)


def progress_bars(enabled: bool = True) -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(*columns, console=console, transient=True, disable=not (enabled and console.is_terminal))


@contextmanager
def needing_train_extra(command: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"`transglot {command}` needs {error.name}, of the train extra; in the project's folder, "
            "run: pip install '.[train]'"
        ) from None
