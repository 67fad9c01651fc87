"""The cheapest way to the checker's `verified`: one run of a source serves all its targets, and no difference
is shrunk to a counterexample.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from transglot.checker import Status
from transglot.checker.attempt import attempt
from transglot.checker.batches import session
from transglot.checker.scheduling import Memo, Task, gather
from transglot.checker.source import Source
from transglot.checker.subject import Subject
from transglot.languages.harnesses import harness_of
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Sandbox


class Result(NamedTuple):
    status: Status
    code: str = ""  # the candidate that was verified


@dataclass(frozen=True)
class Proposal:
    """One bare function, and for each target language its candidates, best first."""

    language: str
    code: str
    candidates: Mapping[str, Sequence[str]]
    size = 0  # so that the checker takes all that it is given as one batch

    @property
    def languages(self) -> list[str]:
        return [self.language, *self.candidates]

    def check(self) -> Task[dict[str, Result]]:
        subject = _subject(self.language, self.code)
        if subject and any(self.candidates.values()):
            source = Source(subject, Memo())
            yield from source.prepare()
            if source.obstacle:
                return dict.fromkeys(self.candidates, Result("unchecked"))
            results = yield from gather(self._first_verified(source, target) for target in self.candidates)
            return dict(zip(self.candidates, results, strict=True))
        return dict.fromkeys(self.candidates, Result("untranslated"))

    def without_running(self, reason: str) -> dict[str, Result]:
        return dict.fromkeys(self.candidates, Result("unchecked"))

    def transient(self, answer: dict[str, Result]) -> dict[str, Result]:
        return answer

    def _first_verified(self, source: Source, target: str) -> Task[Result]:
        status: Status = "untranslated"
        for code in self.candidates[target]:
            if subject := _subject(target, code):
                status = (yield from attempt(source, subject)).verdict.status
            if status == "verified":
                return Result(status, code)
            if status == "unchecked":  # the source's inputs are too weak, for any candidate
                break
        return Result(status)


def require_toolchains(languages: Sequence[str]) -> None:
    """Raises `Unavailable` where nothing can run, which the checker would only report as `unchecked`."""
    with Sandbox() as sandbox:
        for language in languages:
            toolchain_of(language, sandbox)


def verify(proposals: Sequence[Proposal]) -> list[dict[str, Result]]:
    with session() as shared:
        return shared.check_all(proposals, True, None)


def _subject(language: str, code: str) -> Subject | None:
    harness = harness_of(language).assemble([code])
    return None if harness.error or not harness.routines else Subject(harness, harness.routines[0])
