"""Finding by trial the types with which a function runs, where its source declares none."""

from transglot.checker.batches import Session
from transglot.checker.jobs import PortJob
from transglot.checker.objects.cast import holds_object
from transglot.checker.objects.trials import try_method_types
from transglot.checker.pairing import Pairing
from transglot.checker.scheduling import Task, gather
from transglot.checker.source import Source, Types
from transglot.checker.subject import Subject
from transglot.languages.outline import Entry


class TypeTrials:
    def __init__(self, language: str, code: str, session: Session) -> None:
        self._memo = session.memo
        self._pairing = Pairing([PortJob(language, code, language, code)], session.sources)
        (self._file,) = self._pairing.source.files.values()
        entries = map(self._file.entry, self._file.routines)
        self._open = [entry for entry in entries if any(len(each.guesses) > 1 for each in entry.parameters)]
        self.languages, self.size = (language,), len(self._open)

    def check(self) -> Task[dict[int, Types]]:
        on_objects = [
            entry
            for entry in self._open
            if any(holds_object(each.likeliest) for each in entry.parameters) or not entry.stands_alone
        ]
        alone = [self._try(entry) for entry in self._open if entry not in on_objects]
        groups = yield from gather([*alone, try_method_types(self._pairing, self._file, on_objects)])
        return {
            entry.routine.function.line: types
            for group in groups
            for entry, types in group.items()
            if entry.routine and types
        }

    def without_running(self, reason: str) -> dict[int, Types]:
        return {}

    def transient(self, answer: dict[int, Types]) -> dict[int, Types]:
        return answer

    def _try(self, entry: Entry) -> Task[dict[Entry, Types]]:
        assert entry.routine is not None
        source = Source(Subject(self._file, entry.routine), self._memo)
        yield from source.prepare()
        if not source.obstacle:
            yield from source.settle_types()
        return {entry: source.types[: len(entry.parameters)]}
