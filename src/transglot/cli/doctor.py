"""`transglot doctor`"""

import typer


def command() -> None:
    """Find and try the sandbox and the compilers that checking needs. Exits with 1 if one is missing."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from transglot.languages.build_cache import cache_folder
    from transglot.languages.diagnosis import diagnose

    findings = diagnose()
    table = Table("Part", "State", "Details", box=None, pad_edge=False)
    table.columns[2].overflow = "fold"
    for finding in findings:
        state = Text("ok", "green") if finding.works else Text("unavailable", "red")
        table.add_row(finding.part, state, Text(finding.details))
    table.add_row("cache", "", Text(f"{cache_folder()} (safe to delete)"))
    console = Console()
    console.print(table)
    if not all(finding.works for finding in findings):
        console.print("\nTranslation still works, but what cannot be run stays `unchecked`.")
        raise typer.Exit(1)
