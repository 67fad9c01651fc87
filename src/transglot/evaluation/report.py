"""The scores of all directions, as tables and as JSON."""

from collections.abc import Sequence
from statistics import fmean

import msgspec
from rich.table import Table

from transglot.evaluation.judge import Outcome
from transglot.evaluation.scoring import DirectionScores

_HEADINGS = {
    "bleu": "BLEU",
    "exact_match": "Exact",
    "greedy": "Greedy",
    "top_of_beam": "Top of N",
    "best_of_beam": "Best of N",
}


def averages(directions: Sequence[DirectionScores]) -> dict[str, float]:
    """Each direction counts the same, as in the papers. Scores that some direction lacks are left out."""
    columns = {name: [getattr(scores, name) for scores in directions] for name in _HEADINGS}
    return {name: fmean(values) for name, values in columns.items() if None not in values}


def as_json(directions: Sequence[DirectionScores]) -> bytes:
    return msgspec.json.format(
        msgspec.json.encode({"average": averages(directions), "directions": directions})
    )


def tables(directions: Sequence[DirectionScores]) -> list[Table]:
    shown = [name for name in _HEADINGS if any(getattr(scores, name) is not None for scores in directions)]
    scores_table = _table("Scores (%)", ["Problems", "Left out", *(_HEADINGS[name] for name in shown)])
    outcomes_table = _table(
        "Outcomes of the greedy candidates", [outcome.capitalize() for outcome in Outcome]
    )
    for scores in directions:
        label = f"{scores.source}-{scores.target}"
        counts = map(str, (len(scores.problems), len(scores.left_out)))
        scores_table.add_row(label, *counts, *(_percent(getattr(scores, name)) for name in shown))
        outcomes_table.add_row(label, *map(str, scores.outcomes.values()))
    if len(directions) > 1:
        average = averages(directions)
        scores_table.add_row(
            "average", "", "", *(_percent(average.get(name)) for name in shown), style="bold"
        )
    return [scores_table, outcomes_table]


def _table(title: str, headings: Sequence[str]) -> Table:
    table = Table(title=title, title_justify="left", box=None, pad_edge=False)
    table.add_column("Direction", no_wrap=True)
    for heading in headings:
        table.add_column(heading, justify="right")
    return table


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
