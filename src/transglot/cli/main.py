"""The `transglot` command. Each subcommand imports what it needs only when it runs."""

import sys
from typing import Annotated

import typer

from transglot.cli import check, corpus, doctor, eval, train, translate
from transglot.cli.console import say
from transglot.diagnostics import TransglotError

app = typer.Typer(
    help="Translate code among Python, Java and C++, and check each translation by running it.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for module in (translate, check, corpus, train, eval, doctor):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"transglot {version('transglot')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (TransglotError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2)
