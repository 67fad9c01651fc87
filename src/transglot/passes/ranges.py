"""Range analysis: which numbers can reach each operation, given which can come in.

The functions are walked until nothing grows. Numbers in local variables follow the flow of control, and are
narrowed by the conditions passed. A container stands for all the numbers in it, wherever they were put.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from operator import is_

from msgspec import Struct

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import TRUE
from transglot.ir.lattice import required
from transglot.ir.operations import MUTATING
from transglot.ir.places import assigned_by, rebound, root_of, targets_of
from transglot.ir.traversal import calls, map_expressions, map_operands, variables, walk
from transglot.passes import intervals as i
from transglot.passes.assumptions import MODEST, Inputs, result_of
from transglot.passes.effects import BINDING, Effects, bindings
from transglot.passes.intervals import EMPTY, EVERYTHING, Cell, Interval
from transglot.passes.shares import shares, sources_of

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


class Fact(Struct):
    operands: tuple[Interval, ...]
    result: Interval
    """The true value, before it is cut to a width."""


State = dict[n.Variable, Interval] | None
"""None where control cannot be."""


def _joined(*states: State) -> State:
    whole: State = None
    for state in states:
        if whole is None:
            whole = state and dict(state)
        elif state is not None:
            for variable, values in state.items():
                whole[variable] = whole.get(variable, EMPTY) | values
    return whole


class Ranges:
    def __init__(
        self,
        module: n.Module,
        effects: Effects,
        inputs: Inputs,
        wraps: Callable[[n.Call], bool] = lambda _: True,
        positions: Collection[n.Variable] = (),
        ceiling: Interval = EVERYTHING,
    ) -> None:
        """An overflow that does not `wrap` is taken not to happen. Parameters among `positions` are no
        larger than a length. Unbounded integers fail outside the `ceiling`."""
        self._inputs, self._wraps, self._positions, self._ceiling = inputs, wraps, positions, ceiling
        self._cells: defaultdict[Hashable, Cell] = defaultdict(Cell)
        self._users: defaultdict[Cell, list[int]] = defaultdict(list)
        self._touched: set[Cell] = set()
        self._turn = 0
        self._values: defaultdict[n.Variable, Interval] = defaultdict(lambda: EMPTY)
        self._facts: dict[int, Fact] = {}
        self._results: dict[int, Fact] = {}
        self._kept: list[n.Expr] = []  # so that no id in the facts is used again
        self._exits: defaultdict[tuple[n.Label, bool], list[State]] = defaultdict(list)
        self._assigned: dict[n.Statement, set[n.Variable]] = {}
        self._aliases: defaultdict[n.Variable, set[n.Variable]] = defaultdict(set)
        self._shared = set(effects.captured)
        self._tracked: dict[n.Variable, bool] = {}
        self._lambdas: list[n.Lambda] = []
        self._functions: dict[n.Variable, n.Lambda | None] = {}
        """The lambda of each variable that is only ever given one."""
        functions = module.accepted()
        sums, products = set[n.Variable](), set[n.Variable]()
        nodes = walk(statement for function in functions for statement in function.body)
        self._lambdas += (node for node in nodes if type(node) is n.Lambda)
        for node in nodes:
            if type(node) is n.Variable or type(node) is n.Call:
                continue
            if isinstance(node, n.Declare) and isinstance(node.value, n.Lambda):
                self._functions.setdefault(node.variable, node.value)
            elif isinstance(node, n.Assign) and isinstance(node.target, n.Variable):
                self._functions[node.target] = None
            if isinstance(node, n.Assign | n.Update) and isinstance(node.target, n.Member):
                ops = {each.op for each in calls(node.value)}
                (products if ops & {"mul", "shl", "bit_xor", "largest", "smallest"} else sums).update(
                    [node.target.field] * bool(ops)
                )
            if isinstance(node, n.Invoke):
                self._shared.update(place for place in assigned_by(node) if isinstance(place, n.Variable))
            for name, source, _ in bindings(node) if type(node) in BINDING else ():
                if root := root_of(source):
                    self._aliases[name].add(root[0])
            for (holder, _), (held, _), _ in (
                shares(node, self._lambdas) if isinstance(node, n.Statement) else ()
            ):
                self._aliases[holder].add(held)
        self._sums = sums - products if inputs is MODEST else set()
        self._mutated = {v for function in functions for v, _ in effects.of(function.body).mutated}
        self._mutated.update(*self._aliases.values())
        self._settle(functions)
        for scratch in (self._results, self._assigned, self._users, self._touched):
            scratch.clear()

    def _settle(self, functions: list[n.Function]) -> None:
        """A round takes the functions that use a value which has grown. The last one takes all."""
        due = everyone = list(range(len(functions)))
        while due:
            self._facts.clear()
            self._values.clear()
            self._touched.clear()
            for self._turn in due:
                self._function(functions[self._turn])
            grown = [cell for cell in self._touched if cell.settle(self._inputs.longest)]
            due = sorted({at for cell in grown for at in self._users[cell]}) or everyone * (due != everyone)

    def _cell(self, key: Hashable) -> Cell:
        self._touched.add(cell := self._cells[key])
        if self._users[cell][-1:] != [self._turn]:
            self._users[cell].append(self._turn)
        return cell

    # Results

    def fact(self, call: n.Expr) -> Fact | None:
        return self._facts.get(id(call))

    def of_variable(self, variable: n.Variable) -> Interval:
        return self._values[variable] if self._is_tracked(variable) else self._cell(variable).value

    def of_result(self, function: n.Function) -> Interval:
        is_open = function.refusal or function.is_abstract
        return self._inputs.of_type(function.result) if is_open else self._cell(function).value

    def rewrite(self, body: n.Body, change: Callable[[n.Call, n.Call], n.Expr]) -> None:
        """Replace each operation, innermost first, keeping its facts. `change` gets it as it was, and as it
        is with its operands changed."""

        map_expressions(body, partial(self._rewritten, change))

    def _rewritten(self, change: Callable[[n.Call, n.Call], n.Expr], old: n.Expr) -> n.Expr:
        new = map_operands(old, partial(self._rewritten, change))
        if type(old) is not n.Call or type(new) is not n.Call:
            return new
        if all(map(is_, old.args, new.args)):
            self._kept.append(new := old)
        else:
            self._carry(old, new)
        if (changed := change(old, new)) is not new:
            self._carry(old, changed)
        return changed

    def _carry(self, old: n.Expr, new: n.Expr) -> None:
        self._kept += (old, new)
        if isinstance(new, n.Call) and (fact := self.fact(old)):
            self._facts.setdefault(id(new), fact)

    # Variables

    def _is_tracked(self, variable: n.Variable) -> bool:
        if (known := self._tracked.get(variable)) is None:
            is_own = (
                not variable.is_global
                and variable not in self._shared
                and variable.passing is n.Passing.VALUE
            )
            known = self._tracked[variable] = is_own and isinstance(required(variable.type), t.Scalar)
        return known

    def _limits(self, type_: t.Type) -> Interval:
        if type(type_) is not t.Int:
            return EVERYTHING
        return self._ceiling if type_.bits is None else i.of_type(type_)

    def _store(self, place: n.Expr, values: Interval, state: dict[n.Variable, Interval]) -> None:
        if isinstance(place, n.Variable) and self._is_tracked(place):
            state[place] = values
            self._values[place] |= values
        elif isinstance(place, n.Variable):
            self._cell(place).add(values)
        elif isinstance(place, n.Member):
            self._value(place.whole, state)
            self._cell(place.field).add(values)
        elif isinstance(place, n.Call) and place.op == "tuple.of":
            for part in targets_of(place):
                self._store(part, values, state)
        elif isinstance(place, n.Call):
            self._value(place, state)
            self._fill(
                place, values | self._facts[id(place)].operands[-1] if place.op == "map.at" else values
            )

    def _fill(self, container: n.Expr, values: Interval) -> None:
        root = root_of(container)
        waiting, seen = [root[0]] if root else sources_of(container, self._lambdas), set()
        while waiting:
            if (variable := waiting.pop()) not in seen:
                seen.add(variable)
                self._cell(variable).add(values)
                waiting += self._aliases.get(variable, ())

    # Statements

    def _function(self, function: n.Function) -> None:
        state: dict[n.Variable, Interval] = {}
        self._current = function
        for parameter in function.parameters:
            values = self._cell((function, parameter)).value
            if function.owner is None:
                is_position = parameter in self._positions
                values |= (
                    i.around_zero(self._inputs.longest)
                    if is_position
                    else self._inputs.of_type(parameter.type)
                )
            self._store(parameter, values.clamped(self._limits(parameter.type)), state)
        for parameter, default in zip(
            reversed(function.parameters), reversed(function.defaults), strict=False
        ):
            self._cell((function, parameter)).add(self._value(default, state))
        self._body(function.body, state)

    def _body(self, body: n.Body, state: State) -> State:
        for statement in body:
            if state is not None:
                state = self._statement(statement, state)
        return state

    def _statement(self, statement: n.Statement, state: dict[n.Variable, Interval]) -> State:
        match statement:
            case n.Assign() if type(statement.target) is n.Variable:
                self._store(statement.target, self._value(statement.value, state), state)
            case n.Assign(n.Call("tuple.of", targets), n.Call("tuple.of", values)):
                for target, given in zip(targets, [self._value(each, state) for each in values], strict=True):
                    self._store(target, given, state)
            case n.Declare(target, value) | n.Assign(target, value):
                self._store(target, self._value(value, state) if value else EMPTY, state)
            case n.If(condition, body, otherwise):
                chosen, other = self._branch(condition, state)
                return _joined(self._body(body, chosen), self._body(otherwise, other))
            case n.Loop() | n.ForEach():
                return self._loop(statement, state)
            case n.Switch(subject, cases):
                self._value(subject, state)
                skipped = state if all(case.values for case in cases) else None
                return _joined(skipped, *(self._body(case.body, dict(state)) for case in cases))
            case n.Jump(label, goes_on):
                self._exits[label, goes_on].append(state)
                return None
            case n.Return(value) | n.Throw(_, value):
                self._cell(self._current).add(self._value(value, state) if value else EMPTY)
                return None
            case n.Evaluate(value):
                self._value(value, state)
            case n.Try(body, handlers, cleanup):
                ended = self._body(body, dict(state))
                state |= {variable: self._values[variable] for variable in rebound(body)}
                ended = _joined(ended, *(self._body(handler.body, dict(state)) for handler in handlers))
                cleaned = self._body(cleanup, _joined(ended, state) if cleanup else ended)
                return None if ended is None else cleaned
            case n.Define(function):
                outer = self._current
                self._function(function)
                self._current = outer
        return state

    def _loop(self, loop: n.Loop | n.ForEach, state: dict[n.Variable, Interval]) -> State:
        if loop not in self._assigned:
            repeated: list[n.Node] = [
                *loop.body,
                *([loop.condition, *loop.step] if isinstance(loop, n.Loop) else []),
            ]
            self._assigned[loop] = set(filter(self._is_tracked, rebound(repeated)))
            self._cells.update({(loop, variable): Cell(can_shrink=True) for variable in self._assigned[loop]})
        if isinstance(loop, n.Loop):
            self._body(loop.start, state)
        else:
            self._value(loop.iterable, state)
        entry = dict(state)
        for variable in self._assigned[loop]:
            state[variable] = state.get(variable, EMPTY) | self._cell((loop, variable)).value
        inside: State
        left: State
        if isinstance(loop, n.ForEach):
            inside, left = dict(state), state
            self._bind_items(loop.target, loop.iterable, entry, inside)
            left |= {
                v: left.get(v, EMPTY) | inside.get(v, EMPTY)
                for v in targets_of(loop.target)
                if isinstance(v, n.Variable)
            }
        else:
            inside, left = (state, None) if loop.tests_last else self._branch(loop.condition, state)
        again = _joined(self._body(loop.body, inside), *self._exits.pop((loop.label, True), ()))
        if isinstance(loop, n.Loop):
            again = self._body(loop.step, again)
            if loop.tests_last and again is not None:
                again, left = self._branch(loop.condition, again)
            left = None if loop.condition == TRUE else left
        for variable in self._assigned[loop] if again else ():
            self._cell((loop, variable)).add((again or {}).get(variable, EMPTY))
        return _joined(left, *self._exits.pop((loop.label, False), ()))

    def _bind_items(
        self,
        target: n.Expr,
        items: n.Expr,
        outside: dict[n.Variable, Interval],
        inside: dict[n.Variable, Interval],
    ) -> None:
        match target, items:
            case n.Call("tuple.of", (count, item)), n.Call("enumerate", (whole, start)):
                self._store(
                    count, i.add(self._value(start, outside), Interval(0, self._inputs.longest)), inside
                )
                self._bind_items(item, whole, outside, inside)
            case _:
                self._store(target, self._value(items, outside), inside)
        for part in targets_of(target):
            if part.type in (t.CHAR, t.BOOL):
                self._store(part, self._inputs.of_type(part.type), inside)

    def _branch(
        self, condition: n.Expr, state: dict[n.Variable, Interval]
    ) -> tuple[dict[n.Variable, Interval], dict[n.Variable, Interval]]:
        """The states in which a condition holds and does not. Both are walked, even if one has no values."""
        match condition:
            case n.Call("not", (inner,)):
                return self._branch(inner, state)[::-1]
            case n.Call("and", (left, right)):
                holds, fails = self._branch(left, state)
                both, second_fails = self._branch(right, holds)
                return both, _joined(fails, second_fails) or {}
            case n.Call("or", (left, right)):
                holds, fails = self._branch(left, state)
                second_holds, neither = self._branch(right, fails)
                return _joined(holds, second_holds) or {}, neither
        self._value(condition, state)
        holds, fails = dict(state), dict(state)
        if isinstance(condition, n.Call) and condition.op in _OPPOSITE:
            (left, right), (a, b) = condition.args, self._facts[id(condition)].operands
            for op, side in ((condition.op, holds), (_OPPOSITE[condition.op], fails)):
                self._narrow(left, op, b, side)
                self._narrow(right, _MIRRORED[op], a, side)
        return holds, fails

    def _narrow(self, expr: n.Expr, op: str, other: Interval, state: dict[n.Variable, Interval]) -> None:
        gap = not isinstance(expr.type, t.Float)
        match expr:
            case _ if other.is_empty or type(expr) is n.Literal:
                pass
            case n.Call("convert", (inner,)) if not isinstance(inner.type, t.Float):
                if gap:
                    self._narrow(inner, op, other, state)
            case n.Call(
                "mul", (n.Variable() as root, same) | (n.Call("mul", (n.Variable() as root, _)), same)
            ) if same is root:
                if op in ("lt", "le") and 0 <= other.high < i.INF and set(variables(expr)) == {root}:
                    self._narrow(
                        root, "le", i.point(int(other.high ** (1 / len(variables(expr)))) + 1), state
                    )
            case n.Update(target, _, False):
                self._narrow(target, op, other, state)
            case n.Call("add" | "sub" as shift, (inner, n.Literal(int(amount))), t.Int(signed=True)):
                self._narrow(inner, op, i.add(other, i.point(amount if shift == "sub" else -amount)), state)
            case n.Variable() if expr in state:
                low, high = values = state[expr]
                if op == "ne":
                    if other.low == other.high and gap:
                        low, high = low + (low == other.low), high - (high == other.low)
                        state[expr] = values & Interval(low, high)
                    return
                low = other.low + gap * (op == "gt") if op in ("gt", "ge", "eq") else -i.INF
                high = other.high - gap * (op == "lt") if op in ("lt", "le", "eq") else i.INF
                state[expr] = values & Interval(low, high)

    # Expressions

    def _value(self, expr: n.Expr, state: dict[n.Variable, Interval]) -> Interval:
        if type(expr) is n.Variable:
            values = state.get(expr) if self._is_tracked(expr) else None
            return (values or self.of_variable(expr)).clamped(self._limits(expr.type))
        if type(expr) is n.Call:
            return self._call(expr, state)
        match expr:
            case n.Literal():
                if isinstance(constant := expr.value, str):
                    return i.point(ord(constant)) if expr.type == t.CHAR else EMPTY
                return EMPTY if constant is None or constant != constant else _finite(constant)
            case n.Invoke(function, args):
                given, callees = [self._value(arg, state) for arg in args], (function, *function.overriders)
                for callee in callees:
                    for parameter, arg, values in zip(callee.parameters, args, given, strict=False):
                        self._cell((callee, parameter)).add(values)
                        if parameter in self._mutated or parameter.passing is n.Passing.REFERENCE:
                            self._fill(arg, self._cell(parameter).value)
                return i.hull(map(self.of_result, callees)).clamped(self._limits(expr.type))
            case n.Member(whole, field):
                self._value(whole, state)
                # It starts at zero, and code outside may set one that is public.
                outside = EMPTY if field.is_private else self._inputs.of_type(expr.type)
                values = (self.of_variable(field) | outside | i.point(0)).clamped(self._limits(expr.type))
                # All objects share its values here, so a sum of two would seem to double for ever.
                return (
                    values.clamped(i.around_zero(MODEST.largest * MODEST.longest))
                    if field in self._sums
                    else values
                )
            case n.Update(target, value, gives_old):
                old, new = self._value(target, state), self._value(value, state)
                self._store(target, new, state)
                return old if gives_old else new
            case n.Block(body, value):
                state.update(self._body(body, dict(state)) or {})
                return self._value(value, state)
            case n.Comprehension(element, clauses):
                inside = dict(state)
                for clause in clauses:
                    self._bind_items(clause.target, clause.iterable, dict(inside), inside)
                    for condition in clause.conditions:
                        inside, _ = self._branch(condition, inside)
                return self._value(element, inside)
        assert isinstance(expr, n.Lambda)
        return self._lambda(expr, None, state)

    def _lambda(
        self, function: n.Lambda, given: Interval | None, state: dict[n.Variable, Interval]
    ) -> Interval:
        inside = dict(state)
        for parameter in function.parameters:
            is_given = given is not None and parameter.type not in (t.CHAR, t.BOOL)
            values = given if given and is_given else self._inputs.of_type(parameter.type)
            self._store(parameter, values | self._cell((n.Lambda, parameter)).value, inside)
        self._cell(id(function)).add(result := self._value(function.value, inside))
        return result

    def _applied(self, call: n.Call, operands: Sequence[Interval]) -> Interval:
        """A function value may be any lambda of its type. Several would seem to feed each other for ever,
        so those only take what may come from outside."""
        function, result = call.args[0], EMPTY
        given = self._functions.get(function) if isinstance(function, n.Variable) else None
        fitting = (
            [given] if given else [each for each in self._lambdas if each.type == required(function.type)]
        )
        for each in fitting:
            for parameter, arg, values in zip(each.parameters, call.args[1:], operands[1:], strict=True):
                self._cell((n.Lambda, parameter)).add(values if len(fitting) == 1 else EMPTY)
                if isinstance(parameter.type, t.Container):
                    self._fill(arg, self._cell(parameter).value)
            result |= self._cell(id(each)).value
        return result

    def _call(self, call: n.Call, state: dict[n.Variable, Interval]) -> Interval:
        op, args = call.op, call.args
        operands: tuple[Interval, ...]
        if op in ("and", "or", "choose"):
            holds, fails = self._branch(call if op != "choose" else args[0], state)
            operands = (
                (self._value(args[1], holds), self._value(args[2], fails)) if op == "choose" else (i.TRUTH,)
            )
            state.update(_joined(holds, fails) or {})
            result = i.hull(operands)
        else:
            found: list[Interval] = []
            for arg in args:
                found.append(
                    self._lambda(arg, next(iter(found), None), state)
                    if type(arg) is n.Lambda and op != "apply"
                    else self._value(arg, state)
                )
            operands = tuple(found)
            result = self._result(call, operands)
            if op == "apply":
                result |= self._applied(call, operands)
            if op in MUTATING:
                self._fill(args[0], result)
                result = self._inputs.of_type(call.type) if call.type in (t.CHAR, t.BOOL) else result
        if earlier := self._facts.get(id(call)):
            self._facts[id(call)] = Fact(
                tuple(map(Interval.__or__, earlier.operands, operands)), earlier.result | result
            )
        else:
            self._facts[id(call)] = Fact(operands, result)
        limits = self._limits(call.type)
        if result.within(limits) or result.is_empty:
            return result
        return (
            limits if op == "wrap" or (call.type != t.BIG and self._wraps(call)) else result.clamped(limits)
        )

    def _result(self, call: n.Call, operands: tuple[Interval, ...]) -> Interval:
        """From one round to the next, most operands stay as they were."""
        if call.op == "add" and (middle := self._midpoint(call, operands)):
            return middle
        if (known := self._results.get(id(call))) is None or known.operands != operands:
            known = self._results[id(call)] = Fact(operands, result_of(call, operands, self._inputs))
        return known.result

    def _midpoint(self, call: n.Call, operands: tuple[Interval, ...]) -> Interval | None:
        """`low + (high - low) / 2` lies between the two, which its parts do not show."""
        match call:
            case n.Call(
                "add",
                (
                    low,
                    n.Call(
                        "trunc_div" | "floor_div" | "shr" | "ushr",
                        (n.Call("sub", (_, same)) as span, n.Literal()),
                    ),
                ),
            ) if same == low:
                return operands[0] | self._facts[id(span)].operands[0]
        return None


def _finite(value: float) -> Interval:
    return Interval(min(value, 1e300), max(value, -1e300)) if isinstance(value, float) else i.point(value)
