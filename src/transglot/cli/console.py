"""Everything but code goes to stderr, and progress shows only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from transglot.diagnostics import UsageError

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def progress_bars(enabled: bool = True) -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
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
