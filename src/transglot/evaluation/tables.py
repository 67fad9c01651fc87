"""The look of the tables of scores."""

from collections.abc import Sequence

from rich.table import Table


def direction_table(title: str, headings: Sequence[str]) -> Table:
    table = Table(title=title, title_justify="left", box=None, pad_edge=False)
    table.add_column("Direction", no_wrap=True)
    for heading in headings:
        table.add_column(heading, justify="right")
    return table
