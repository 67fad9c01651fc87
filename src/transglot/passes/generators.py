"""A function that yields, as a class whose fields remember where it stopped."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import new_field
from transglot.ir.constants import FALSE, TRUE, integer
from transglot.ir.flow import completes, negated
from transglot.ir.iterators import Iterators, iterated, override
from transglot.ir.places import bound_by, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls, rewrite_statements, substitute, variables, walk
from transglot.passes.laziness import pulling

_DONE = -1


def _yields(root: n.Statement | n.Body) -> bool:
    return any(each.op == "yield" for each in calls(root))


def is_endless(function: n.Function) -> bool:
    returns = any(isinstance(node, n.Return | n.Throw) for node in walk(function.body))
    return _yields(function.body) and not completes(function.body) and not returns


def spell_out_generator(function: n.Function, iterators: Iterators) -> None:
    if not _yields(function.body):
        return
    nodes = walk(function.body)
    if any(isinstance(each, n.Define) or getattr(each, "op", "") == "super" for each in nodes):
        raise Refusal("a generator with a nested function or `super`")
    rewrite_statements(function.body, lambda each: _with_state_in_variables(each, iterators))
    machine = _Machine(function, iterators)
    made = n.Invoke(machine.constructor, tuple(function.parameters))
    function.body = [n.Return(n.Call("instance", (made,), made.type) if t.inner_types(made.type) else made)]


def _with_state_in_variables(statement: n.Statement, iterators: Iterators) -> n.Body | None:
    """And no variable of the source belongs to a loop, so that each can become a field."""
    if isinstance(statement, n.Try | n.Switch) and _yields(statement):
        raise Refusal("`yield` inside `try`, `with` or `match`")
    if not isinstance(statement, n.ForEach):
        return None
    if _yields(statement):
        return pulling(statement, iterators)
    each = temporary("item", t.inner_types(statement.iterable.type)[0])
    statement.target, statement.body = each, [n.Assign(statement.target, each), *statement.body]
    return None


class _Machine:
    """Each stretch of code without a `yield` is one case of a switch."""

    def __init__(self, function: n.Function, iterators: Iterators) -> None:
        advance, self._give = iterators.generator
        assert advance.home
        item, owner = iterated(function.result) or t.UNKNOWN, function.home
        words = f"{owner.name if owner else ''} {function.name}".replace("_", " ").split()
        name = "".join(each[0].upper() + each[1:] for each in words).removesuffix("Iterator") + "Iterator"
        generics = owner.type_parameters if owner else ()
        home = iterators.add_class(name, t.ObjectOf(advance.home, (item,)), generics=generics)
        home.place, home.last_line = function.place._replace(column=0), function.place.line
        self.constructor, this = iterators.add_method(home, home.name)
        method, self._this = iterators.add_method(home, advance.name, t.BOOL)
        override(method, advance)
        method.cautions = function.cautions
        self._state = n.Member(self._this, new_field(home, "state", t.I32))
        fields = {
            each: new_field(home, "owner" if each is function.this else each.name, each.type)
            for each in _remembered(function)
        }
        for each in function.parameters:
            self.constructor.parameters.append(given := n.Variable(fields[each].name, each.type))
            self.constructor.body.append(n.Assign(n.Member(this, fields[each]), given))
        self.constructor.body.append(n.Assign(n.Member(this, self._state.field), integer(0)))
        rewrite_statements(function.body, lambda each: _undeclared(each, fields))
        substitute(function.body, {each: n.Member(self._this, field) for each, field in fields.items()})
        self._label, self._cases = n.Label(), list[n.Body]([[]])
        self._targets: dict[tuple[n.Label, bool], int] = {}
        self._split(function.body, self._cases[0]).extend(self._finish())
        cases = [n.Case((integer(at),), _until_left(each)) for at, each in enumerate(self._cases)]
        switch = n.Switch(self._state, [*cases, n.Case((), [n.Return(FALSE)])])
        method.body = [n.Loop(TRUE, [switch], self._label)]

    def _new_case(self) -> int:
        self._cases.append([])
        return len(self._cases) - 1

    def _go_to(self, state: int) -> n.Body:
        return [n.Assign(self._state, integer(state)), n.Jump(self._label, goes_on=True)]

    def _finish(self) -> n.Body:
        return [n.Assign(self._state, integer(_DONE)), n.Return(FALSE)]

    def _redirected(self, statement: n.Statement) -> n.Body | None:
        if isinstance(statement, n.Jump) and (
            state := self._targets.get((statement.label, statement.goes_on))
        ):
            return self._go_to(state)
        return self._finish() if isinstance(statement, n.Return) else None

    def _split(self, body: n.Body, case: n.Body) -> n.Body:
        """Add the statements to a case. Return the case in which they end."""
        for statement in body:
            match statement:
                case n.Evaluate(n.Call("yield", (value,))):
                    state = self._new_case()
                    given = n.Invoke(self._give, (self._this, value))
                    case += [n.Assign(self._state, integer(state)), n.Return(given, place=statement.place)]
                case n.If(condition, chosen, other) if _yields(statement):
                    otherwise = self._new_case()
                    state = self._new_case() if other else otherwise
                    case.append(n.If(negated(condition), self._go_to(otherwise), place=statement.place))
                    self._split(chosen, case).extend(self._go_to(state))
                    if other:
                        self._split(other, self._cases[otherwise]).extend(self._go_to(state))
                case n.Loop(condition, inside, label) if _yields(statement):
                    head, state = self._new_case(), self._new_case()
                    self._targets |= {(label, True): head, (label, False): state}
                    case += self._go_to(head)
                    if condition != TRUE:
                        self._cases[head].append(n.If(negated(condition), self._go_to(state)))
                    self._split(inside, self._cases[head]).extend(self._go_to(head))
                case _:
                    rewrite_statements(own := [statement], self._redirected)
                    case += own
                    continue
            case = self._cases[state]
        return case


def _remembered(function: n.Function) -> list[n.Variable]:
    nodes = walk(function.body)
    own = {each for node in nodes if not isinstance(node, n.Declare) for each in bound_by(node)}
    found = dict.fromkeys([*function.parameters, *variables(function.body)])
    return [each for each in found if not each.is_global and each not in own]


def _undeclared(statement: n.Statement, fields: dict[n.Variable, n.Variable]) -> n.Body | None:
    if not isinstance(statement, n.Declare) or statement.variable not in fields:
        return None
    return [n.Assign(statement.variable, statement.value)] if statement.value else []


def _until_left(case: n.Body) -> n.Body:
    """Without what follows a way out, and without a last jump, since the loop goes on anyway."""
    end = next((at for at in range(len(case)) if not completes(case[at : at + 1])), len(case) - 1)
    return case[: end + (not isinstance(case[end], n.Jump))]
