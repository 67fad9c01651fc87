"""A program's text. Readers ask about the whole of it at each function, so it remembers its answers."""

import re
from functools import cached_property


class Text(str):
    @cached_property
    def _known(self) -> dict[object, bool]:
        return {}

    @cached_property
    def _found(self) -> dict[str, frozenset[str]]:
        return {}

    def __contains__(self, part: object) -> bool:
        if part not in self._known:
            self._known[part] = super().__contains__(str(part))
        return self._known[part]

    def matches(self, pattern: re.Pattern[str]) -> bool:
        if pattern not in self._known:
            self._known[pattern] = pattern.search(self) is not None
        return self._known[pattern]

    def found(self, pattern: str) -> frozenset[str]:
        """All that the pattern's one group matches."""
        if pattern not in self._found:
            self._found[pattern] = frozenset(re.findall(pattern, self))
        return self._found[pattern]
