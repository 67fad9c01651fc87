"""How deeply code may be nested: far more than real code is, and little enough to be translated quickly."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from transglot.diagnostics import SourceError
from transglot.languages import syntax_of

MAX_LEVELS, MAX_LOOPS = 1000, 50
_FRAMES_PER_LEVEL = 10
_LOOPS = {"for_statement", "enhanced_for_statement", "for_range_loop", "while_statement", "do_statement"}


def require_shallow(code: str, language: str, path: str) -> None:
    stack = [(syntax_of(language).parse(code).root_node, 0, 0)]
    while stack:
        node, level, loops = stack.pop()
        loops += node.type in _LOOPS
        if level > MAX_LEVELS or loops > MAX_LOOPS:
            limit = f"{MAX_LOOPS} loops" if loops > MAX_LOOPS else f"{MAX_LEVELS:,} levels"
            raise SourceError(f"nested more deeply than the limit of {limit}", path, node.start_point.row + 1)
        if node.descendant_count > min(MAX_LEVELS - level, MAX_LOOPS - loops):
            stack += [(child, level + 1, loops) for child in node.named_children]


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Python's default would stop the rules at a sum of 200 terms."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, MAX_LEVELS * _FRAMES_PER_LEVEL))
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)
