"""Small helpers over tree-sitter nodes. None recurses, so deep code cannot overflow the stack."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def walk(root: Node, enter: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Yield nodes in source order, skipping what lies below those for which `enter` is false."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        if enter is None or node is root or enter(node):
            stack.extend(reversed(node.children))


def holding(nodes: list[Node], offsets: Sequence[int] | None) -> list[Node]:
    """Those in which one of the sorted byte offsets lies. All, for None."""
    if offsets is None:
        return nodes
    return [n for n in nodes if bisect_left(offsets, n.start_byte) != bisect_left(offsets, n.end_byte)]


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def first_error(root: Node) -> Node | None:
    """The first place where the parser had to skip or invent something."""
    if not root.has_error:
        return None
    faults = (node for node in walk(root, lambda node: node.has_error) if node.is_error or node.is_missing)
    return next(faults, root)


def without_parentheses(node: Node) -> Node:
    while node.type == "parenthesized_expression" and node.child_count == 3:
        node = node.children[1]
    return node


def place_of(node: Node, source: bytes) -> tuple[int, int]:
    """Line and column from 1, the column in characters where tree-sitter counts bytes."""
    row, offset = node.start_point
    return row + 1, len(source[node.start_byte - offset : node.start_byte].decode(errors="replace")) + 1
