"""Carrying comments around the model: each goes back above the matching statement, or above the function."""

from collections import defaultdict

from tree_sitter import Node

from transglot.languages.layout import Layout
from transglot.syntax import Function
from transglot.syntax.trees import text_of, walk

_LEAST_SIMILARITY = 0.25
_PUNCTUATION = frozenset("(){}[];:,.")


def with_comments(source: Layout, function: Function, target: Layout, code: str) -> tuple[str, str]:
    """The comments to stand above the translation `code`, and `code` with the others in it."""
    statements = source.statements_of(function)
    comments = [(n, text) for n in walk(function.outer) if (text := source.comment_text(n)) is not None]
    if not comments:
        return "", code
    written = [
        statement for found in target.syntax.functions(code)[:1] for statement in target.statements_of(found)
    ]
    matches = _matching([_gist(source, s) for s in statements], [_gist(target, s) for s in written])
    above: list[str] = []
    inside: defaultdict[int, list[str]] = defaultdict(list)
    for node, text in comments:
        owner = _owner(node, statements)
        (inside[matches[owner]] if owner in matches else above).append(target.comment(text))
    data = code.encode()
    for at in sorted(inside, reverse=True):
        start = written[at].start_byte
        before = data[data.rfind(b"\n", 0, start) + 1 : start]
        margin, opening = (before, b"") if not before.strip() else (b"", b"\n")
        lines = "\n".join(inside[at]).encode().split(b"\n")
        data = data[:start] + opening + b"".join(line + b"\n" + margin for line in lines) + data[start:]
    return "\n".join(above), data.decode()


def _owner(comment: Node, statements: list[Node]) -> int:
    """The statement on whose line a comment stands, else the next. -1 if it speaks of the whole function."""
    row = comment.start_point.row
    if not statements or (comment.start_byte < statements[0].start_byte and not _is_on_own_line(comment)):
        return -1
    earlier = [at for at, s in enumerate(statements) if s.start_byte < comment.start_byte]
    on_line = [at for at in earlier if statements[at].start_point.row == row]
    on_line = on_line or [
        at for at in earlier if statements[at].end_point.row == row and not _is_on_own_line(comment)
    ]
    return on_line[-1] if on_line else min(len(earlier), len(statements) - 1)


def _is_on_own_line(comment: Node) -> bool:
    """False too for a docstring, which is a statement."""
    before = comment.prev_sibling
    return comment.is_extra and (before is None or before.end_point.row < comment.start_point.row)


def _gist(layout: Layout, statement: Node) -> set[str]:
    """The words of a statement, without those of the statements nested in it."""
    atoms, spelling = layout.syntax.atom_types, layout.syntax.shared_spelling
    nodes = walk(statement, lambda node: node.type not in layout.block_types and node.type not in atoms)
    leaves = (text_of(n) for n in nodes if not n.is_extra and (not n.child_count or n.type in atoms))
    return {spelling.get(text, text).strip("\"'").rstrip("_") for text in leaves if text not in _PUNCTUATION}


def _matching(source: list[set[str]], target: list[set[str]]) -> dict[int, int]:
    """Pair statements in order, so that their similarity is greatest in sum."""
    best = [[0.0] * (len(target) + 1) for _ in range(len(source) + 1)]
    for i in reversed(range(len(source))):
        for j in reversed(range(len(target))):
            similarity = len(source[i] & target[j]) / max(len(source[i] | target[j]), 1)
            paired = best[i + 1][j + 1] + similarity if similarity >= _LEAST_SIMILARITY else 0
            best[i][j] = max(paired, best[i + 1][j], best[i][j + 1])
    matches, i, j = {}, 0, 0
    while i < len(source) and j < len(target):
        if best[i][j] == best[i][j + 1]:
            j += 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            matches[i] = j
            i, j = i + 1, j + 1
    return matches
