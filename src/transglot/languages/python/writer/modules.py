"""How one Python module reaches the names of another, also where the two need each other."""

from collections import defaultdict

from transglot.ir import nodes as n
from transglot.ir.nodes import Named
from transglot.ir.places import rebound
from transglot.languages.writing.base import Writer
from transglot.languages.writing.outline import uses
from transglot.passes.naming import globals_of


def module_name(unit: str) -> str:
    return unit.replace("/", ".")


class Modules:
    """A name is imported at the top. If its module needs this one too, and it is not needed while this one
    loads, its module is imported at the bottom instead.

    A variable that changes is reached through its module.
    """

    def __init__(self, writer: Writer) -> None:
        self.first = defaultdict[str, dict[str, dict[str, str]]](dict)
        """For each file and each other: the names that it imports, with what it calls them."""
        self.whole = defaultdict[str, dict[str, str]](dict)
        """For each file: the others that it imports as modules, with what it calls them."""
        self._writer, self._edges = writer, defaultdict[str, set[str]](set)
        self._taken = defaultdict[str, set[str]](set)
        self._at_load = defaultdict[str, set[Named]](set)
        self._reached: dict[str, set[str]] = {}
        if writer.is_project:
            self._survey(writer.module)

    def _survey(self, module: n.Module) -> None:
        unit_of = self._writer.unit_of
        self._changing = {
            v for f in module.functions if f.role is not n.Role.GLOBALS for v in rebound(f.body)
        }
        for home in module.classes:
            self._taken[unit_of(home)].add(home.name)
            self._edges[unit_of(home)].update(unit_of(base.of) for base in home.bases)
            self._at_load[unit_of(home)].update(base.of for base in home.bases)
        for function in module.functions:
            unit = unit_of(function)
            self._edges[unit].update(unit_of(each) for each in uses([function]))
            self._taken[unit].update([function.name] * (not function.home))
            self._taken[unit].update(each.name for each in globals_of(function) if not each.home)
            early = n.Function("", function.place, defaults=function.defaults)
            waiting = [function if function.role is n.Role.GLOBALS else early]
            while waiting:
                for used in uses([waiting.pop()]).keys() - self._at_load[unit]:
                    self._at_load[unit].add(used)
                    waiting += [used] if isinstance(used, n.Function) and unit_of(used) == unit else []

    def needs(self, unit: str, other: str) -> bool:
        if unit not in self._reached:
            found, waiting = set[str](), [unit]
            while waiting:
                more = self._edges[last := waiting.pop()] - found - {last}
                found |= more
                waiting += more
            self._reached[unit] = found
        return other in self._reached[unit]

    def is_late(self, unit: str, other: str) -> bool:
        return self.needs(other, unit) and other not in {self._writer.unit_of(e) for e in self._at_load[unit]}

    def spelling(self, unit: str, other: str, named: Named) -> str:
        stem = other.rpartition("/")[2]
        if named in self._changing or self.is_late(unit, other):
            if other not in self.whole[unit]:
                self.whole[unit][other] = self._free(
                    unit, f"{stem}_module" if stem in self._taken[other] else stem
                )
            return f"{self.whole[unit][other]}.{named.name}"
        names = self.first[unit].setdefault(other, {})
        if named.name not in names:
            is_taken = named.name in self._taken[unit]
            names[named.name] = self._free(unit, f"{stem}_{named.name}" if is_taken else named.name)
        return names[named.name]

    def _free(self, unit: str, name: str) -> str:
        while name in self._taken[unit]:
            name += "_"
        self._taken[unit].add(name)
        return name

    def lines(self, unit: str, is_late: bool) -> list[str]:
        found = [
            f"import {module_name(other)}" + f" as {name}" * (name != module_name(other))
            for other, name in sorted(self.whole[unit].items())
            if self.is_late(unit, other) == is_late
        ]
        for other, names in sorted(self.first[unit].items()) if not is_late else ():
            listed = ", ".join(name + f" as {own}" * (own != name) for name, own in sorted(names.items()))
            found.append(f"from {module_name(other)} import {listed}")
        return found

    def own_names(self, unit: str) -> frozenset[str]:
        return frozenset(self._taken[unit])
