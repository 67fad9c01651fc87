"""Scope analysis: tie each use of a name to its declaration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tree_sitter import Node

from transglot.syntax.trees import holding, text_of


class Declaration(NamedTuple):
    name: Node
    hoisted: bool  # visible in its whole scope, also above the declaration


class ScopeRules(Protocol):
    @property
    def scope_types(self) -> frozenset[str]: ...

    @property
    def name_types(self) -> frozenset[str]: ...

    def declarations(self, node: Node) -> Iterable[Declaration]:
        """The names that `node` declares in the scope around it."""

    def namespace(self, name: Node, parent: Node) -> str | None:
        """The table in which a name is looked up, or None for a member, which is in no scope."""


@dataclass
class Scope:
    parent: "Scope | None" = None
    # (namespace, name) -> (offset of the first declaration, offset from which it is visible)
    names: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict)

    def find(self, key: tuple[str, str], used_at: int) -> int:
        scope: Scope | None = self
        while scope:
            if (entry := scope.names.get(key)) and entry[1] <= used_at:
                return entry[0]
            scope = scope.parent
        return -1


def resolve(root: Node, rules: ScopeRules, only: Sequence[int] | None = None) -> dict[int, int]:
    """Map the offset of each name to that of its declaration, or to -1 if it is free. Members are absent.

    `only` has the offsets of all mentions of the names that matter."""
    uses: list[tuple[Scope, tuple[str, str], int]] = []
    declarations: dict[int, int] = {}  # a function's name lies inside the scope that the function opens
    stack = [(root, root, Scope())]
    while stack:
        node, parent, scope = stack.pop()
        if node.type in rules.name_types:
            if (namespace := rules.namespace(node, parent)) is not None:
                uses.append((scope, (namespace, text_of(node)), node.start_byte))
            continue
        for name, hoisted in rules.declarations(node):
            key = (rules.namespace(name, name.parent or node) or "", text_of(name))
            first, _ = scope.names.setdefault(key, (name.start_byte, 0 if hoisted else name.start_byte))
            declarations[name.start_byte] = first
        inner = Scope(scope) if node.type in rules.scope_types else scope
        stack += [(child, node, inner) for child in reversed(holding(node.named_children, only))]
    return {at: declarations.get(at, scope.find(key, at)) for scope, key, at in uses}
