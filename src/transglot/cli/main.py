"""The `transglot` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from transglot.cli import corpus, doctor, eval, train, translate
from transglot.cli.console import say
from transglot.diagnostics import TransglotError

app = typer.Typer(
    help="Translate code among Python, Java and C++, and check each translation by running it.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for module in (translate, corpus, train, eval, doctor):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def main() -> None:
    try:
        app()
    except (TransglotError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2)
