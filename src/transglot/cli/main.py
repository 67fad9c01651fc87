"""The `transglot` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from transglot.cli.console import say_error
from transglot.diagnostics import TransglotError

_COMMANDS = ("translate", "check", "corpus", "train", "eval", "doctor")
# Trees of code are many small objects, so by default a tenth of the time goes into looking for garbage. Full
# collections stay frequent, since each finished pass leaves cycles as large as the program.
_COLLECTION_THRESHOLDS = 100_000, 0, 0


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"transglot {version('transglot')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Translate code among Python, Java and C++, and check each translation by running it.

    \b
    Examples:
      transglot translate Digits.java --to python
      transglot translate src --to cpp -o out --report report.html
      transglot check stats.py Stats.java
    """


def _app(commands: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for name in commands:
        app.command(name)(import_module(f"transglot.cli.{name}").command)
    return app


def main() -> None:
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As stderr does. Code is written as UTF-8.
    named = [name for name in sys.argv[1:2] if name in _COMMANDS]
    try:
        _app(named or _COMMANDS)(prog_name="transglot")
    except (TransglotError, OSError) as error:
        say_error(error)
        sys.exit(2)
    finally:
        gc.freeze()  # Else the interpreter looks through all objects once more as it ends.
