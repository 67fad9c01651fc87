"""Links that no tree of constructor calls can make: those that lead back, and those that close a ring."""

from collections.abc import Iterator, Sequence
from random import Random

from transglot.checker.objects.cast import Cast, holds_object, is_back_link
from transglot.checker.objects.scripts import Step
from transglot.languages.outline import Class, Role
from transglot.languages.wire import Kept, Value


def tangles(cast: Cast, class_: Class, root: Kept, steps: Sequence[Step], random: Random) -> Iterator[Step]:
    """For the structure that these steps have made."""
    children = _children(class_, steps)
    nodes, parents = [root], dict[Kept, Value]({root: None})
    for node in nodes:
        nodes += children.get(node, ())
        parents |= dict.fromkeys(children.get(node, ()), node)
    forward = [move for move in cast.setters[class_] if holds_object(move.types[1])]
    if len(forward) == 1 and random.random() < 0.6:
        entrance = root if random.random() < 0.7 else random.choice(nodes)
        yield Step(forward[0], (nodes[-1], entrance), closes_ring=True)
        parents[root] = nodes[-1] if entrance == root else None
    for move in cast.back_links[class_]:
        yield from (Step(move, (node, parent), closes_ring=True) for node, parent in parents.items())


def _children(class_: Class, steps: Sequence[Step]) -> dict[Kept, list[Kept]]:
    own, found = {Kept(step.slot) for step in steps if step.move.makes is class_}, dict[Kept, list[Kept]]()
    for step in steps:
        entry, given = step.move.entry, step.arguments
        if step.move.makes is class_:
            pairs = zip(entry.parameters, given, strict=False)
            owner, links = Kept(step.slot), [value for each, value in pairs if not is_back_link(each.name)]
        elif entry.role is Role.SETTER and isinstance(given[0], Kept):
            owner, links = given[0], list(given[1:])
        else:
            continue
        found.setdefault(owner, []).extend(each for each in links if isinstance(each, Kept) and each in own)
    return found
