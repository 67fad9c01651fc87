"""Scores that compare a translation's text with the reference. They run nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from transglot.diagnostics import TransglotError
from transglot.evaluation.benchmark import FILLED
from transglot.evaluation.candidate import Candidate
from transglot.languages import syntax_of
from transglot.syntax import Kind

try:
    from sacrebleu.metrics.bleu import BLEU
except ModuleNotFoundError:
    raise TransglotError("scoring needs sacrebleu: pip install 'transglot[train]'") from None


@dataclass(frozen=True)
class TextScores:
    bleu: float
    exact_match: float
    """Both are percentages."""


def text_scores(hypotheses: Sequence[str], references: Sequence[str], language: str) -> TextScores:
    """Corpus BLEU and exact match on code tokens. Pass an empty string where there is no translation."""
    if not references:
        return TextScores(0.0, 0.0)
    said, meant = ([_words(code, language) for code in codes] for codes in (hypotheses, references))
    bleu = BLEU(tokenize="none", force=True).corpus_score(said, [meant]).score
    return TextScores(bleu, percentage([a == b for a, b in zip(said, meant, strict=True)]))


def percentage(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / len(flags) if flags else 0.0


def _words(code: str, language: str) -> str:
    """The function's tokens between spaces, without comments, and under one name whatever it was called."""
    candidate, syntax = Candidate.read(code, language), syntax_of(language)
    entry = candidate.entry
    tokens = syntax.without_comments(syntax.tokens(entry.code if entry else candidate.code))
    return " ".join(
        FILLED
        if entry and token.text == entry.name and token.kind is Kind.BOUND
        else "▁".join(token.text.split(" "))
        for token in tokens
    )
