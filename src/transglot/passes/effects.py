"""What a piece of code can read and change, through the functions that it calls and through aliases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from transglot.ir.classes import relatives
from transglot.ir.lattice import is_mutable
from transglot.ir.nodes import (
    Assign,
    Block,
    Call,
    Comprehension,
    Declare,
    Define,
    Evaluate,
    Expr,
    ForEach,
    Function,
    Invoke,
    Lambda,
    Member,
    Module,
    Node,
    Return,
    Throw,
    Variable,
)  # fmt: skip
from transglot.ir.operations import ACTING, MUTATING
from transglot.ir.places import assigned_by, declared_in, holder_of, is_pure, root_of, targets_of
from transglot.ir.refusal import Place
from transglot.ir.traversal import calls, code_of, substituted, variables, walk
from transglot.ir.types import Container, Type

Part = tuple[Variable, int]
"""The containers so many levels inside a variable."""
_DEEPEST = 4
_LENDING = ("list.at", "list.last", "map.at", "map.ensure")
BINDING = frozenset({Declare, Assign, ForEach, Comprehension})
"""The nodes that can have `bindings`."""


class Changes(Struct):
    read: set[Variable] = set()
    rebound: set[Variable] = set()
    mutated: set[Part] = set()
    acts: bool = False
    resized: set[Variable] = set()
    """Those of the mutated in which more may have happened than storing a number or string in a list."""
    throws: bool = False
    """By a statement of its own."""

    @property
    def touched(self) -> set[Variable]:
        return self.rebound | {variable for variable, _ in self.mutated}

    @property
    def can_come_between(self) -> bool:
        """Whether it matters what has been printed by the time that it runs."""
        return self.acts or self.throws

    def moves(self, place: Part) -> bool:
        """Whether a container around the place changes, so that a reference to it would be left behind."""
        whole, depth = place
        return any(each is whole and level < depth for each, level in self.mutated)

    def interferes(self, other: "Changes") -> bool:
        """Whether it matters which of the two runs first."""
        both_act = (self.acts and other.acts) or self._cuts_off(other) or other._cuts_off(self)
        contested = (self.touched & other.read) | (other.touched & self.read)
        return both_act or not all(variable.is_cache for variable in contested)

    def _cuts_off(self, other: "Changes") -> bool:
        return self.throws and bool(other.acts or other.rebound or other.mutated)


def captures(function: Function) -> dict[Function, list[Variable]]:
    """For each function nested in this one, the outer variables that it needs, for its callees too."""
    own: dict[Function, set[Variable]] = {}
    needed: dict[Function, dict[Variable, None]] = {}

    def visit(current: Function, outer: set[Variable]) -> None:
        nodes = walk(current.body)
        nested = [node.function for node in nodes if isinstance(node, Define)]
        inside = defaultdict[Variable, int](int)
        children = [each for each in nested if not any(each in _defined_in(other) for other in nested)]
        for variable in (v for child in children for v in (*child.parameters, *variables(child.body))):
            inside[variable] += 1
        direct: dict[Variable, None] = {}
        for node in nodes:
            if isinstance(node, Variable) and not node.is_global:
                inside[node] -= 1
                if inside[node] < 0:
                    direct[node] = None
        own[current] = {*current.parameters, *direct} - outer
        needed[current] = {variable: None for variable in direct if variable in outer}
        for child in children:
            visit(child, outer | own[current])

    if not _defined_in(function):
        return {}
    visit(function, set())
    callees = {each: [n.function for n in walk(each.body) if isinstance(n, Invoke)] for each in needed}
    for _ in needed:
        for each, wanted in needed.items():
            passed_on = [v for callee in callees[each] for v in needed.get(callee, ()) if v not in own[each]]
            inner = {v for child in _defined_in(each) for v in own[child]}
            wanted.update(dict.fromkeys(v for v in passed_on if v not in inner))
    return {each: list(wanted) for each, wanted in needed.items() if each is not function}


def free_variables(inner: Lambda | Define) -> set[Variable]:
    """What it names, and does not declare."""
    return set(variables(inner)) - declared_in(inner)


def _defined_in(function: Function) -> list[Function]:
    return [node.function for node in walk(function.body) if type(node) is Define]


def bindings(node: Node) -> Iterator[tuple[Variable, Expr, int]]:
    """The variables that a node makes names for a container, or for what lies so many levels inside it."""
    match node:
        case Declare(target, value) | Assign(target, value) if value:
            sources = [(target, value, 0)]
            if isinstance(target, Call) and isinstance(value, Call) and target.op == value.op == "tuple.of":
                sources = [(part, given, 0) for part, given in zip(target.args, value.args, strict=True)]
        case ForEach():
            sources = [(node.target, node.iterable, 1)]
        case Comprehension():
            sources = [(clause.target, clause.iterable, 1) for clause in node.clauses]
        case _:
            return
    for pattern, source, depth in sources:
        for name in targets_of(pattern):
            if isinstance(name, Variable) and is_mutable(name.type):
                yield from ((name, each, depth) for each in _origins(source))


def _parts(place: Expr) -> Iterator[Part]:
    """What a place lies in: its variable or field, and each object around that which is held by value."""
    if lent := lent_place(place):
        yield from _parts(lent)
    elif root := root_of(place):
        yield root
        if (holder := holder_of(place)) and is_mutable(holder.type):
            yield from _parts(holder)


def _handed_back(value: Expr) -> Iterator[Expr]:
    """The value, and the arguments that it may be, if it is what a call returns."""
    yield value
    while isinstance(value, Member) or (isinstance(value, Call) and value.op == "object.view"):
        value = value.whole if isinstance(value, Member) else value.args[0]
    if isinstance(value, Invoke) and is_mutable(value.type):
        results = (node.value for node in walk(value.function.body) if type(node) is Return and node.value)
        returned = [root_of(each) for result in results for each in _choices(result)]
        for parameter, argument in zip(value.function.parameters, value.args, strict=False):
            if (parameter, 0) in returned:
                yield from _handed_back(argument)


def lent_by(function: Function) -> Expr | None:
    """The container that a getter hands out: a field, or an item of one."""
    match code_of(function.body[:3]):
        case [Return(place)] if (
            place and is_mutable(place.type) and not (function.overrides or function.overriders)
        ):
            whole, is_plain = place, True
            while isinstance(whole, Call) and whole.op in _LENDING and isinstance(place.type, Container):
                is_plain &= all(map(is_pure, whole.args[1:]))
                whole = whole.args[0]
            return place if is_plain and isinstance(whole, Member) and whole.whole is function.this else None
    return None


def lent_place(value: Expr) -> Expr | None:
    """What the call of such a getter stands for."""
    if isinstance(value, Invoke) and (lent := lent_by(value.function)):
        return substituted(lent, dict(zip(value.function.parameters, value.args, strict=False)))
    return None


def _origins(expr: Expr) -> Iterator[Expr]:
    return (each for choice in _choices(expr) for each in _handed_back(choice))


def _choices(expr: Expr) -> Iterator[Expr]:
    match expr:
        case Call("choose", (_, *choices)):
            yield from (origin for choice in choices for origin in _choices(choice))
        case Call("enumerate", (items, _)) | Call("convert", (items,)):
            yield from _choices(items)
        case Block(_, value):
            yield from _choices(value)
        case Call("zip", parts):
            yield from parts
        case _:
            yield expr


class Effects:
    """True of the module as it was when this was made, and of code that passes derive from it."""

    def __init__(self, module: Module) -> None:
        accepted = module.accepted()
        self._aliases: defaultdict[Variable, set[Part]] = defaultdict(set)
        self.called: set[Function] = set()
        nested: list[Function] = []
        lambdas: list[Lambda] = []
        self.lambdas = lambdas
        is_applied = False
        for node in walk(statement for function in accepted for statement in function.body):
            if type(node) in BINDING:
                for name, source, depth in bindings(node):
                    self._aliases[name].update((root, level + depth) for root, level in _parts(source))
            elif type(node) is Invoke:
                self.called.update((node.function, *node.function.overriders))
            elif type(node) is Define:
                nested.append(node.function)
            elif type(node) is Lambda:
                lambdas.append(node)
            elif type(node) is Call:
                is_applied |= node.op == "apply"
        outer = accepted if nested else ()
        self.captured = {v for function in outer for wanted in captures(function).values() for v in wanted}
        self._shared = self.captured.union(*map(free_variables, lambdas if is_applied else ()))
        self._changed: dict[Function, set[int]] = {}
        self._summaries = {
            function: Changes() for function in (*accepted, *nested) if function in self.called
        }
        self._any_lambda = Function("", Place(1, 1), body=[Evaluate(each.value) for each in lambdas])
        """It stands for whichever one an `apply` runs."""
        self._summaries.update({self._any_lambda: Changes()} if lambdas else {})
        self._any_lambda.parameters = [each for one in lambdas for each in one.parameters]
        callers = defaultdict[Function, list[Function]](list)
        for function in self._summaries:
            nodes = walk(function.body)
            if lambdas and any(type(node) is Call and node.op == "apply" for node in nodes):
                callers[self._any_lambda].append(function)
            for callee in {node.function for node in nodes if type(node) is Invoke}:
                for each in (callee, *callee.overriders):
                    callers[each].append(function)
        waiting = dict.fromkeys(reversed(self._summaries))
        while waiting:
            function, _ = waiting.popitem()
            if (summary := self._summary(function)) != self._summaries[function]:
                self._summaries[function] = summary
                waiting.update(dict.fromkeys(callers[function]))

    def _summary(self, function: Function) -> Changes:
        def is_shared(variable: Variable) -> bool:
            return variable.is_global or variable in self._shared

        changes = self.of(function.body)
        mutated = {part for part in changes.mutated if is_shared(part[0]) or part[0] in function.parameters}
        if function.is_constructor:  # Nothing else can see its object yet.
            fields = [node for node in walk(function.body) if isinstance(node, Member)]
            is_alone = not any(
                isinstance(node, Invoke) and node.function.is_method for node in walk(function.body)
            )
            own = {each.field for each in fields if is_alone} - {
                e.field for e in fields if e.whole is not function.this
            }
            changes.read -= own
            changes.rebound -= own
        return Changes(
            set(filter(is_shared, changes.read)),
            set(filter(is_shared, changes.rebound)),
            mutated,
            changes.acts,
            changes.resized.intersection(variable for variable, _ in mutated),
            changes.throws,
        )

    def of(self, root: Node | Iterable[Node]) -> Changes:
        changes = Changes()
        for node in walk(root):
            if type(node) is Variable:
                changes.read.add(node)
                continue
            if type(node) is Call:
                changes.acts |= node.op in ACTING and not node.op.startswith("construct")
                if node.op in MUTATING:
                    self._mutate(node.args[0], 0, changes)
                elif node.op == "apply" and self._any_lambda.body:
                    self._apply(node.args[1:], changes)
                continue
            for place in assigned_by(node):
                if isinstance(place, Variable):
                    changes.rebound.add(place)
                elif isinstance(place, Member):
                    changes.rebound.add(place.field)
                    if is_mutable(place.whole.type):
                        self._mutate(place.whole, 0, changes)
                elif isinstance(place, Call) and place.args:
                    is_store = place.op != "map.at" and not is_mutable(place.type)
                    self._mutate(place.args[0], 0, changes, resizes=not is_store)
            changes.throws |= type(node) is Throw
            if type(node) is Invoke:
                for function in (node.function, *node.function.overriders):
                    self._invoke(function, node.args, changes)
        for variable in list(changes.read):
            changes.read.update(source for source, _ in self._aliases.get(variable, ()))
        return changes

    def _invoke(self, function: Function, args: Sequence[Expr], changes: Changes) -> None:
        summary = self._summaries.get(function) or Changes(acts=True)
        changes.read |= summary.read
        changes.rebound |= summary.rebound
        changes.acts |= summary.acts
        changes.throws |= summary.throws
        given = dict(zip(function.parameters, args, strict=False))
        for variable, depth in summary.mutated:
            self._mutate(given.get(variable, variable), depth, changes, variable in summary.resized)

    def _apply(self, args: Sequence[Expr], changes: Changes) -> None:
        summary = self._summaries[self._any_lambda]
        changes.read |= summary.read
        changes.rebound |= summary.rebound
        for variable, depth in summary.mutated:
            is_parameter = variable in self._any_lambda.parameters
            for each in (arg for arg in args if arg.type == variable.type) if is_parameter else [variable]:
                self._mutate(each, depth, changes, variable in summary.resized)

    def _mutate(self, container: Expr, depth: int, changes: Changes, resizes: bool = True) -> None:
        waiting = [(root, level + depth) for each in _origins(container) for root, level in _parts(each)]
        reached: set[Part] = set()
        while waiting:
            variable, level = part = waiting.pop()
            if part not in reached and level <= _DEEPEST:
                reached.add(part)
                waiting += [(source, level + below) for source, below in self._aliases.get(variable, ())]
        changes.mutated |= reached
        changes.resized.update(variable for variable, _ in reached if resizes)

    def changed_by_lambdas(self) -> set[Type]:
        """The types of the containers that some lambda takes, and changes in place."""
        mutated = self._summaries[self._any_lambda].mutated if self.lambdas else ()
        given = (each for each, _ in mutated if each in self._any_lambda.parameters)
        return {each.type for each in given if isinstance(each.type, Container)}

    def origins(self, variable: Variable) -> set[Part]:
        """What it is another name for."""
        return self._aliases.get(variable, set())

    def changed_arguments(self, function: Function) -> set[int]:
        """The positions of the parameters that it, or a method of the same signature, changes in place."""
        if function not in self._changed:
            self._changed[function] = {
                each.parameters.index(variable)
                for each in relatives(function)
                for variable, _ in self.of(each.body).mutated
                if variable in each.parameters
            }
        return self._changed[function]

    def is_invariant(self, expr: Expr, changes: Changes) -> bool:
        """Whether an expression has no effect, and keeps its value while these changes are made."""
        own = self.of(expr)
        if own.touched or own.acts:
            return False
        # Storing into a list leaves its length alone.
        measured = [root[0] for each in calls(expr) if each.op == "len" and (root := root_of(each.args[0]))]
        named = variables(expr)
        is_call = any(isinstance(node, Invoke) for node in walk(expr))
        only_measured = set() if is_call else {v for v in measured if named.count(v) == measured.count(v)}
        is_resized = only_measured & (changes.resized | changes.rebound)
        return not is_resized and not (own.read - only_measured) & changes.touched
