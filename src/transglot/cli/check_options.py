"""The options that `translate` and `check` share. Use as `strict: Strict = False`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer


def _ending_in(*suffixes: str) -> Callable[[Path | None], Path | None]:
    def require(path: Path | None) -> Path | None:
        if path is not None and path.suffix.lower() not in suffixes:
            raise typer.BadParameter(f"the report's name must end in {' or '.join(suffixes)}")
        return path

    return require


Strict = Annotated[bool, typer.Option("--strict", help="Fail unless every function is verified.")]
NoSandbox = Annotated[
    bool,
    typer.Option("--no-sandbox", help="Run the code with your own rights. Only for code that you trust."),
]
StdinFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--stdin", metavar="FILE", exists=True, dir_okay=False, help="A program's sample input; may repeat."
    ),
]
ReportPath = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE.json",
        dir_okay=False,
        callback=_ending_in(".json"),
        help="Write a JSON report.",
    ),
]
ReportOrPagePath = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE",
        dir_okay=False,
        callback=_ending_in(".json", ".html"),
        help="Write a report: .json, or .html for a page with the code side by side.",
    ),
]
