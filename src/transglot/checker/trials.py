"""Finding by trial the types with which a function runs, where its source declares none."""

from transglot.checker.scheduling import Task, gather
from transglot.checker.source import Source, Types
from transglot.checker.subject import Subject
from transglot.languages.harnesses import harness_of


class TypeTrials:
    def __init__(self, language: str, code: str) -> None:
        harness = harness_of(language)(code)
        subjects = (Subject(harness, routine) for routine in harness.routines)
        self._open = [s for s in subjects if any(len(each.guesses) > 1 for each in s.signature.parameters)]
        self.languages, self.size = (language,), len(self._open)

    def check(self) -> Task[dict[int, Types]]:
        found = yield from gather(map(self._try, self._open))
        pairs = zip(self._open, found, strict=True)
        return {subject.routine.function.line: types for subject, types in pairs if types}

    def without_running(self, reason: str) -> dict[int, Types]:
        return {}

    @staticmethod
    def _try(subject: Subject) -> Task[Types]:
        source = Source(subject)
        yield from source.prepare()
        if not source.obstacle:
            yield from source.settle_types()
        return source.types
