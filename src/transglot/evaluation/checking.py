"""Scoring the checker: what it chooses among a function's candidates, and whether its verdicts hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from transglot.checker import Choice, FileJob, FunctionJob, Verdict, choose_candidates
from transglot.evaluation.benchmark import FILLED, GOLD, Pair
from transglot.evaluation.candidate import bare_function
from transglot.evaluation.judge import Judge, Outcome
from transglot.evaluation.metrics import percentage
from transglot.evaluation.replay import Replay, replay
from transglot.evaluation.translations import Translations


@dataclass(frozen=True)
class CheckedProblem:
    problem: str
    chosen: str
    """The checker's choice; empty if it has none."""
    verdict: Verdict
    outcome: Outcome
    """Of the choice, in the target's script."""
    chosen_replay: Replay
    greedy_replay: Replay


@dataclass(frozen=True)
class CheckScores:
    """Percentages, but for the counts."""

    accuracy: float
    """Computational accuracy of the checker's choices."""
    greedy_as_source: float
    chosen_as_source: float
    """These two behave as their source does on its script's inputs, of the `replayed` problems."""
    verified: float
    replayed: int
    verified_replayed: int
    verified_wrong: int
    """Of the `verified_replayed`, those that the script's inputs prove wrong."""
    problems: Sequence[CheckedProblem]


def score_checker(pairs: Sequence[Pair], translations: Sequence[Translations], judge: Judge) -> CheckScores:
    """The checker chooses from the beam, or without one, judges the greedy candidate."""
    pools = [list(made.beam or filter(None, [made.greedy])) for made in translations]
    choices = [Choice(0 if made.greedy else None, made.verdict) for made in translations if made.verdict]
    if len(choices) < len(pairs):
        answers = choose_candidates(list(map(_job, pairs, pools)), sandbox=judge.sandbox.confined)
        choices = [choice for [choice] in answers]
    chosen = ["" if c.index is None else pool[c.index] for c, pool in zip(choices, pools, strict=True)]
    verdicts = judge.judge([(pair.target, code) for pair, code in zip(pairs, chosen, strict=True)])
    both = [(code, made.greedy or "") for code, made in zip(chosen, translations, strict=True)]
    problems = [
        CheckedProblem(pair.target.problem, code, choice.verdict, verdict.outcome, *replays)
        for pair, code, choice, verdict, replays in zip(
            pairs, chosen, choices, verdicts, replay(pairs, both, judge.sandbox), strict=True
        )
    ]
    replayed = [problem for problem in problems if problem.chosen_replay.inputs]
    verified = [problem for problem in replayed if problem.verdict.status == "verified"]
    return CheckScores(
        accuracy=percentage([problem.outcome is Outcome.PASS for problem in problems]),
        greedy_as_source=percentage([not problem.greedy_replay.difference for problem in replayed]),
        chosen_as_source=percentage([not problem.chosen_replay.difference for problem in replayed]),
        verified=percentage([problem.verdict.status == "verified" for problem in problems]),
        replayed=len(replayed),
        verified_replayed=len(verified),
        verified_wrong=sum(bool(problem.chosen_replay.difference) for problem in verified),
        problems=problems,
    )


def _job(pair: Pair, candidates: Sequence[str]) -> FileJob:
    """All that the checker sees: the bare source function and its candidates, never a script."""
    target = pair.target.language
    function = FunctionJob(GOLD, 1, FILLED, [bare_function(code, target) for code in candidates])
    return FileJob(pair.source.language, pair.source.gold.code, target, [function])
