"""Overloads get numbered names, and one function of the plain name that chooses among them."""

from collections import defaultdict

from transglot.ir import nodes as n
from transglot.ir.classes import families, relatives
from transglot.passes.overloads import overloads

Dispatchers = dict[n.Function, tuple[str, list[n.Function]]]
"""By the function that it follows: the name of each, and what it chooses among."""


def number_overloads(module: n.Module) -> Dispatchers:
    found: Dispatchers = {}
    for group in map(_of_one_kind, overloads(module)):
        if len(group) > 1 and not group[0].is_method:
            found[group[-1]] = (group[0].name, group)
            _number([[each] for each in group], group[0].name)
    family, methods = families(module.classes), defaultdict[tuple[n.Class, str], list[n.Function]](list)
    for each in module.functions:
        if each.home and each.is_method and each.has_signature and not each.is_property:
            methods[family.get(each.home, [each.home])[0], each.name].append(each)
    for (_, name), group in methods.items():
        found |= _among_kin(name, group) if len(group) > 1 else {}
    return found


def _of_one_kind(group: list[n.Function]) -> list[n.Function]:
    """Where some overloads take an object and some do not, the first keep the name."""
    own = [each for each in group if each.this]
    for at, function in enumerate((each for each in group if own and not each.this), 1):
        function.name += f"_static{at if at > 1 else ''}"
    return own or group


def _number(groups: list[list[n.Function]], name: str) -> None:
    for at, group in enumerate(groups, 1):
        for function in group:
            function.name = f"{name[1:-2] if name.startswith('__') else name}_{at}"


def _among_kin(name: str, methods: list[n.Function]) -> Dispatchers:
    """A class also has the overloads that it inherits. A method is numbered as what it overrides."""
    firsts = [each for each in methods if not each.overrides]
    visible = {
        home: list({min(map(id, relatives(e))): e for e in firsts if e.home in home.lineage()}.values())
        for home in filter(None, dict.fromkeys(each.home for each in firsts))
    }
    if all(len(each) < 2 for each in visible.values()):
        return {}
    _number(list({min(map(id, kin)): kin for kin in map(relatives, firsts)}.values()), name)
    last = {each.home: each for each in methods}
    return {last[home]: (name, choices) for home, choices in visible.items()}
