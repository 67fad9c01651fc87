"""Which variables may still be used, before and after each statement."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from transglot.ir.constants import TRUE
from transglot.ir.nodes import (
    Assign,
    Block,
    Body,
    Declare,
    Define,
    Evaluate,
    ForEach,
    Function,
    If,
    Jump,
    Label,
    Loop,
    Node,
    Return,
    Statement,
    Switch,
    Throw,
    Try,
    Variable,
)  # fmt: skip
from transglot.ir.places import assigned_by, declared_in, targets_of
from transglot.ir.traversal import expressions, variables, walk

Live = frozenset[Variable]
Uses = Callable[[Sequence[Node]], Iterable[Variable]]


class Liveness:
    """`uses` says what counts as a use. Assigning to a variable ends the life of its old value."""

    def __init__(self, body: Body, uses: Uses = variables, at_exit: Iterable[Variable] = ()) -> None:
        self.before: defaultdict[Statement, Live] = defaultdict(frozenset)
        self.after: defaultdict[Statement, Live] = defaultdict(frozenset)
        self._uses, self._at_exit = uses, frozenset(at_exit)
        self._jumps: dict[tuple[Label, bool], Live] = {}
        self._handled: Live = frozenset()
        self._own: dict[Statement, tuple[Live, Live]] = {}
        inner = [node for node in walk(body) if type(node) is Define or type(node) is Block]
        # A nested function may be called at any time, and more than once.
        anytime = frozenset().union(*(self._taken_by(each) for each in inner if type(each) is Define))
        self._handled = anytime
        self._body(body, self._at_exit | anytime)
        anywhere = self._at_exit.union(uses(body)) if inner else frozenset()
        for each in inner:
            self._at_exit = self._handled = anywhere - declared_in(each)
            if isinstance(each, Block):
                self._body(each.body, self._at_exit.union(uses([each.value])))
            else:
                nested = (self._taken_by(e) for e in walk(each.function.body) if type(e) is Define)
                self._handled = self._handled.union(*nested)
                self._body(each.function.body, self._handled)

    def _taken_by(self, nested: Define) -> Live:
        return frozenset(self._uses([nested])) - declared_in(nested)

    def at_start(self, body: Body) -> Live:
        return self.before[body[0]] if body else frozenset()

    def _body(self, body: Body, live: Live) -> Live:
        for statement in reversed(body):
            self.after[statement] = live | self._handled
            live = self.before[statement] = self._statement(statement, live) | self._handled
        return live

    def _used_and_assigned(self, statement: Statement) -> tuple[Live, Live]:
        if statement not in self._own:
            assigned: list[Variable] = []
            parts: list[Node] = list(expressions(statement))
            if isinstance(statement, Assign | ForEach | Declare):
                target = statement.variable if isinstance(statement, Declare) else statement.target
                places = list(targets_of(target))
                assigned = [place for place in places if isinstance(place, Variable)]
                parts = [part for part in parts if part is not target]
                if isinstance(statement, Assign) and isinstance(statement.value, Variable):
                    parts = [statement.value]
                parts += [Assign(place, place) for place in places if not isinstance(place, Variable)]
            self._own[statement] = frozenset(self._uses(parts)), frozenset(assigned)
        return self._own[statement]

    def _statement(self, statement: Statement, live: Live) -> Live:
        used, assigned = self._used_and_assigned(statement)
        match statement:
            case If(_, body, otherwise):
                return used | self._body(body, live) | self._body(otherwise, live)
            case Switch(_, cases):
                skipped = live if all(case.values for case in cases) else frozenset()
                return used.union(skipped, *(self._body(case.body, live) for case in cases))
            case Loop(condition, body, label):
                test = entry = used | (frozenset() if condition == TRUE else live)
                for _ in range(2):  # The second round sees what the first found at the top.
                    entry = self._round(body, label, self._body(statement.step, test), live)
                    if entry <= test:
                        break
                    test |= entry
                return self._body(statement.start, entry if statement.tests_last else test)
            case ForEach(_, _, body, label):
                top = live | self._round(body, label, live, live) - assigned
                if top != live:
                    self._round(body, label, top, live)
                return used | top
            case Jump(label, goes_on):
                return self._jumps.get((label, goes_on), live)
            case Return() | Throw():
                return used | self._at_exit
            case Try(body, handlers, cleanup):
                live, outer = self._body(cleanup, live), self._handled
                self._handled = outer | live if cleanup else outer
                self._handled = self._handled.union(*[self._body(handler.body, live) for handler in handlers])
                live, self._handled = self._body(body, live) | self._handled, outer
                return live
        return used | live - assigned

    def _round(self, body: Body, label: Label, next_round: Live, after: Live) -> Live:
        self._jumps[label, True], self._jumps[label, False] = next_round, after
        return self._body(body, next_round)


def watched_statements(function: Function) -> set[Statement]:
    """Those under a `try` that assign to what may still be read after they fail halfway."""
    tried = walk(each for node in walk(function.body) if type(node) is Try for each in node.body)
    if not tried:
        return set()
    live, found = Liveness(function.body), set[Statement]()
    for node in (each for each in tried if isinstance(each, Assign | Declare | Evaluate)):
        places = [place for each in (node, *walk(expressions(node))) for place in assigned_by(each)]
        if any(each.is_global or each in live.before[node] for each in variables(places)):
            found.add(node)
    return found
