"""The places in which the languages with braces declare names: files, packages, namespaces and classes."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.refusal import Refusal


@dataclass(eq=False)
class Space:
    name: str = ""
    parent: "Space | None" = None
    home: n.Class | None = None
    """None also for a class that only holds functions."""
    names: dict[str, n.Expr | Refusal] = field(default_factory=dict)
    functions: dict[str, list[n.Function]] = field(default_factory=dict)
    spaces: dict[str, "Space"] = field(default_factory=dict)
    generics: dict[str, t.Type] = field(default_factory=dict)
    borrowed: dict[str, t.Type] = field(default_factory=dict)
    """Those of the `generics` that a class around it declares."""
    bases: list["Space"] = field(default_factory=list)
    imported: list["Space"] = field(default_factory=list)
    constructors: list[n.Function] = field(default_factory=list)
    hidden: list[n.Variable] = field(default_factory=list)
    """The fields that each constructor is given first, though the source does not say so."""
    initialisers: list[Callable[[], n.Body]] = field(default_factory=list)
    """Each reads what a constructor does for one field or block."""
    alias: t.Type | None = None
    """The type that stands for a class which is not needed."""

    def inner(self, name: str) -> "Space":
        return self.spaces.get(name) or self.spaces.setdefault(name, Space(name, self))

    def lineage(self) -> list["Space"]:
        found = [self]
        for each in found:
            found += [base for base in each.bases if base not in found]
        return found

    def outwards(self) -> Iterator["Space"]:
        yield self
        yield from self.parent.outwards() if self.parent else ()

    def levels(self, private: "Space | None" = None) -> list[list["Space"]]:
        """Where a name is looked for. An earlier level hides a later one. A file's `private` names come right
        after those of classes."""
        around = list(self.outwards())
        at = max((at for at, each in enumerate(around, 1) if each.home), default=0)
        around[at:at] = [private] if private and private not in around else []
        imported = [one for each in around for other in each.imported for one in other.lineage()]
        return [*(each.lineage() for each in around), imported]

    def member(self, name: str) -> n.Expr | Refusal | None:
        return next((each.names[name] for each in self.lineage() if name in each.names), None)


def visible_names(own: Space, levels: Sequence[Sequence[Space]]) -> ChainMap[str, n.Expr | Refusal]:
    """What is declared through it goes to `own`."""
    return ChainMap(own.names, *(each.names for level in levels for each in level if each is not own))


def functions_named(name: str, levels: Sequence[Sequence[Space]]) -> list[n.Function]:
    found = ([f for each in level for f in each.functions.get(name, ())] for level in levels)
    return next(filter(None, found), [])


def space_named(path: Sequence[str], levels: Sequence[Sequence[Space]]) -> Space | None:
    first = (each.spaces[path[0]] for level in levels for each in level if path and path[0] in each.spaces)
    for found in first:
        inside: Space | None = found
        for name in path[1:]:
            inside = inside and next((e.spaces[name] for e in inside.lineage() if name in e.spaces), None)
        if inside:
            return inside
    return None
