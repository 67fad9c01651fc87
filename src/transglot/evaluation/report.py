"""The scores of all directions, as tables and as JSON."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import msgspec
from rich.table import Table

from transglot.evaluation.checking import CheckScores
from transglot.evaluation.judge import Outcome
from transglot.evaluation.scoring import DirectionScores
from transglot.evaluation.tables import direction_table

_HEADINGS = {
    "bleu": "BLEU",
    "exact_match": "Exact",
    "greedy": "Greedy",
    "top_of_beam": "Top of N",
    "best_of_beam": "Best of N",
}
_CHECK_HEADINGS = {
    "accuracy": "Accuracy, chosen",
    "greedy_as_source": "As source, greedy",
    "chosen_as_source": "As source, chosen",
    "verified": "Verified",
}


def averages(directions: Sequence[DirectionScores]) -> dict[str, float]:
    """Each direction counts the same, as in the papers. Scores that some direction lacks are left out."""
    columns = {name: [getattr(scores, name) for scores in directions] for name in _HEADINGS}
    return {name: fmean(values) for name, values in columns.items() if None not in values}


def check_averages(checks: Sequence[CheckScores]) -> dict[str, float]:
    """The wrong among the verified are few, so they are pooled rather than averaged."""
    means = {name: fmean(getattr(check, name) for check in checks) for name in _CHECK_HEADINGS}
    counts = ("verified_wrong", "verified_replayed")
    return means | {name: sum(getattr(check, name) for check in checks) for name in counts}


def as_json(directions: Sequence[DirectionScores]) -> bytes:
    average: dict[str, object] = {**averages(directions)}
    if checks := [scores.check for scores in directions if scores.check]:
        average["check"] = check_averages(checks)
    return msgspec.json.format(msgspec.json.encode({"average": average, "directions": directions}))


def tables(directions: Sequence[DirectionScores]) -> list[Table]:
    shown = [name for name in _HEADINGS if any(getattr(scores, name) is not None for scores in directions)]
    scores_table = direction_table(
        "Scores (%)", ["Problems", "Left out", *(_HEADINGS[name] for name in shown)]
    )
    outcomes_table = direction_table(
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
    checks = {f"{scores.source}-{scores.target}": scores.check for scores in directions if scores.check}
    return [scores_table, outcomes_table, *([_check_table(checks)] if checks else [])]


def _check_table(checks: Mapping[str, CheckScores]) -> Table:
    table = direction_table("With the checker (%)", [*_CHECK_HEADINGS.values(), "Verified, but wrong"])
    rows = {label: [check] for label, check in checks.items()}
    if len(checks) > 1:
        rows["average"] = list(checks.values())
    for label, group in rows.items():
        values = check_averages(group)
        wrong, verified = values["verified_wrong"], values["verified_replayed"]
        share = f"{100 * wrong / verified:.1f} ({wrong}/{verified})" if verified else ""
        cells = [_percent(values[name]) for name in _CHECK_HEADINGS]
        table.add_row(label, *cells, share, style="bold" if len(group) > 1 else None)
    return table


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
