"""The scores of one direction, with every problem's candidates and their outcomes.

pairs = Benchmark.load(path).pairs("java", "python")
with Sandbox() as sandbox:
    scores = score(pairs, translate_pairs(model, pairs, beam=5), Judge(sandbox))
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from transglot.evaluation.benchmark import Pair
from transglot.evaluation.checking import CheckScores, score_checker
from transglot.evaluation.judge import Judge, Outcome
from transglot.evaluation.metrics import percentage, text_scores
from transglot.evaluation.translations import Translations


@dataclass(frozen=True)
class Attempt:
    code: str
    outcome: Outcome
    detail: str = ""

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASS


@dataclass(frozen=True)
class ProblemResult:
    problem: str
    source: str
    reference: str
    greedy: Attempt
    beam: Sequence[Attempt]


@dataclass(frozen=True)
class DirectionScores:
    """Scores are percentages of `problems`."""

    source: str
    target: str
    bleu: float
    exact_match: float
    greedy: float
    top_of_beam: float | None
    """The beam's highest-ranked candidate passes. None when there is no beam."""
    best_of_beam: float | None
    """Any of the beam's candidates passes."""
    outcomes: dict[Outcome, int]
    """Of the greedy candidates."""
    left_out: Sequence[str]
    """Problems whose target script fails with its own gold function."""
    problems: Sequence[ProblemResult]
    check: CheckScores | None


def score(
    pairs: Sequence[Pair], translations: Sequence[Translations], judge: Judge, check: bool = False
) -> DirectionScores:
    """Score one direction's pairs, of which there is at least one, given the translations of each.

    With `check`, also score the checker on them, which takes several times as long.
    """
    source, target = pairs[0].source.language, pairs[0].target.language
    usable = judge.usable([pair.target for pair in pairs])
    kept = [(pair, made) for pair, made, ok in zip(pairs, translations, usable, strict=True) if ok]
    judge.judge([(pair.target, code) for pair, made in kept for code in (made.greedy or "", *made.beam)])

    def attempt(pair: Pair, code: str | None) -> Attempt:
        [verdict] = judge.judge([(pair.target, code or "")])  # Remembered from the batch.
        return Attempt(code or "", verdict.outcome, verdict.detail)

    problems = [
        ProblemResult(
            pair.target.problem,
            pair.source.gold.code,
            pair.target.gold.code,
            attempt(pair, made.greedy),
            [attempt(pair, code) for code in made.beam],
        )
        for pair, made in kept
    ]
    text = text_scores([p.greedy.code for p in problems], [p.reference for p in problems], target)
    outcomes = Counter(problem.greedy.outcome for problem in problems)

    def any_of_first(count: int | None) -> float | None:
        passed = [any(attempt.passed for attempt in problem.beam[:count]) for problem in problems]
        return percentage(passed) if any(problem.beam for problem in problems) else None

    return DirectionScores(
        source,
        target,
        text.bleu,
        text.exact_match,
        greedy=percentage([problem.greedy.passed for problem in problems]),
        top_of_beam=any_of_first(1),
        best_of_beam=any_of_first(None),
        outcomes={outcome: outcomes[outcome] for outcome in Outcome},
        left_out=sorted(pair.target.problem for pair, ok in zip(pairs, usable, strict=True) if not ok),
        problems=problems,
        check=score_checker([pair for pair, _ in kept], [made for _, made in kept], judge) if check else None,
    )
