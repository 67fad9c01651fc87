"""How much agreement it takes to say `verified`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from transglot.checker.verdicts import Coverage

ENOUGH_INPUTS = 50
_ENOUGH_COVERAGE = 0.9


@dataclass(frozen=True)
class Reach:
    """Which of a function's branches some inputs took."""

    branches: int
    untaken: Sequence[int]
    """Their lines."""

    @classmethod
    def of(cls, branches: Mapping[int, int], taken: Collection[int]) -> "Reach":
        return cls(len(branches), [line for probe, line in branches.items() if probe not in taken])

    @property
    def coverage(self) -> Coverage:
        return Coverage(self.branches - len(self.untaken), self.branches)

    @property
    def weakness(self) -> str:
        if len(self.untaken) <= max(1, self.branches - _ENOUGH_COVERAGE * self.branches + 1e-9):
            return ""
        return f"no input took {len(self.untaken)} of its {self.branches} branches, at {self._lines}"

    @property
    def notes(self) -> list[str]:
        return [f"no input took the branch at {self._lines}"] if self.untaken and not self.weakness else []

    @property
    def _lines(self) -> str:
        distinct = sorted(set(self.untaken))
        return f"line{'s' * (len(distinct) > 1)} {', '.join(map(str, distinct))}"
