"""The options that `translate` and `check` share. Use as `strict: Strict = False`."""

from pathlib import Path
from typing import Annotated

import typer


def _require_json(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() != ".json":
        raise typer.BadParameter("the report is JSON, so its name must end in .json")
    return path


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
        "--report", metavar="FILE.json", dir_okay=False, callback=_require_json, help="Write a JSON report."
    ),
]
