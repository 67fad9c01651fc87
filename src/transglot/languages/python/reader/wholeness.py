"""A Python variable may hold an integer at one time and a float at another. In a translation it is a float.

Where the difference shows, as when it is printed, a truth value beside it tells which of the two it has.
The items of a container have none, and count as floats.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, converted
from transglot.ir.classes import new_field
from transglot.ir.constants import FALSE, TRUE
from transglot.ir.lattice import item_of, required
from transglot.ir.places import after, is_cheap, is_pure, kept, pinned, targets_of, temporary, variable_of
from transglot.ir.refusal import Place
from transglot.ir.traversal import calls, rewrite, rewrite_statements, walk

REAL, IS_INTEGER = "surely real", "is integer"
"""Operations that only the reader sees: a float that the source has as one, and the test for an integer."""
Holder = n.Variable | n.Function
_BOTH = frozenset({True, False})
_PASSING = frozenset({"convert", "unwrap", "strict", "neg", "abs", "round_digits"})
_COMBINING = frozenset({"add", "sub", "mul", "floor_div", "floor_mod"})
_CHOOSING = {"min": "lt", "max": "gt"}


def _is_real(type_: t.Type) -> bool:
    return isinstance(required(type_), t.Float)


def _holder(expr: n.Expr) -> Holder | None:
    return expr.function if isinstance(expr, n.Invoke) else variable_of(expr)


def _can_change(function: n.Function) -> bool:
    """Whether it can be given another parameter, or tell more than its result."""
    is_fixed = function.overrides or function.overriders or function.is_memoized or function.refusal
    return not is_fixed and function.special in ("", "new")


def _pairs(target: n.Expr, value: n.Expr) -> Iterator[tuple[n.Expr, n.Expr]]:
    """Each place with what it is given. A variable that no one assigns stands for a part of a container."""
    if not (isinstance(target, n.Call) and target.op == "tuple.of"):
        yield target, value
        return
    types = (
        value.type.items if isinstance(value.type, t.TupleOf) else [item_of(value.type)] * len(target.args)
    )
    is_spelled = isinstance(value, n.Call) and value.op == "tuple.of"
    parts = value.args if isinstance(value, n.Call) and is_spelled else [_some(each) for each in types]
    for pair in zip(target.args, parts, strict=False):
        yield from _pairs(*pair)


def _some(type_: t.Type | None) -> n.Expr:
    return n.Call("default", (), type_ or t.F64)


class Wholeness:
    def __init__(
        self,
        module: n.Module,
        functions: list[n.Function],
        promoted: Collection[int],
        initialised: set[n.Variable],
    ) -> None:
        self._module, self._functions, self._promoted = module, functions, promoted
        self._initialised = initialised
        self._flows = defaultdict[Holder, list[n.Expr]](list)
        self._kinds = defaultdict[Holder | None, frozenset[bool]](frozenset)
        """Whether it may be an integer, and whether it may not."""
        self._flags: dict[Holder, n.Variable] = {}
        self._takers: dict[Holder, n.Function] = {}
        self._flagged: dict[n.Function, list[int]] = {}
        """The places of the parameters that have a flag."""

    def track(self) -> None:
        functions = list(self._functions)
        marked = {
            f: [e for e in calls(f.body) if e.op in ("float.shortest", IS_INTEGER, REAL)] for f in functions
        }
        asked = [(f, each.args[0]) for f in functions for each in marked[f] if each.op != REAL]
        if asked:
            self._analyse(functions)
        for function, value in asked:
            self._demand(value, function)
        for function in dict.fromkeys(self._takers[each] for each in self._flags if each in self._takers):
            self._flagged[function] = [at for at, p in enumerate(function.parameters) if p in self._flags]
            flags = [self._flags[function.parameters[at]] for at in self._flagged[function]]
            function.parameters, function.defaults = (
                function.parameters + flags,
                function.defaults + [FALSE] * len(flags),
            )
        for function in (each for each in functions if self._flags or marked[each]):
            self._set_flags(function)
        for function in (each for each in functions if marked[each]):
            rewrite(function.body, lambda e: e.args[0] if isinstance(e, n.Call) and e.op == REAL else e)

    # What each may hold

    def _analyse(self, functions: list[n.Function]) -> None:
        nested = (e.function for f in functions for e in walk(f.body) if isinstance(e, n.Define))
        for function in (*functions, *nested):
            for parameter in function.parameters:  # Any caller outside the program gives a float.
                self._kinds[parameter] = frozenset({False})
            self._takers |= dict.fromkeys(function.parameters, function)
            self._note_flows(function)
        while grown := {
            holder: found
            for holder, values in self._flows.items()
            if (found := self._kinds[holder].union(*map(self._kinds_of, values))) != self._kinds[holder]
        }:
            self._kinds.update(grown.items())

    def _note_flows(self, function: n.Function) -> None:
        nodes = walk(function.body)
        inner = {id(e) for node in nodes if isinstance(node, n.Define) for e in walk(node.function.body)}
        for node in (each for each in nodes if id(each) not in inner):
            for holder, value in self._flows_of(node, function):
                if holder and _is_real(holder.result if isinstance(holder, n.Function) else holder.type):
                    self._flows[holder].append(value)

    @staticmethod
    def _flows_of(node: n.Node, function: n.Function) -> list[tuple[Holder | None, n.Expr]]:
        pairs: list[tuple[n.Expr, n.Expr]] = []
        match node:
            case n.Assign(target, value) | n.Update(target, value) | n.Declare(target, value) if value:
                pairs += _pairs(target, value)
            case n.ForEach(target, items):
                pairs += _pairs(target, _some(item_of(items.type)))
            case n.Comprehension(_, clauses):
                pairs += [(place, _some(t.F64)) for each in clauses for place in targets_of(each.target)]
            case n.Lambda(parameters):
                pairs += [(each, _some(t.F64)) for each in parameters]
            case n.Invoke(callee) if _can_change(callee):
                pairs += zip(callee.parameters, _all_arguments(node), strict=False)
            case n.Return(value) if value:
                return [(function, value if _can_change(function) else _some(t.F64))]
        return [(variable_of(target), value) for target, value in pairs]

    def _kinds_of(self, expr: n.Expr) -> frozenset[bool]:
        if not _is_real(expr.type):
            return frozenset({True} if isinstance(required(expr.type), t.Int) else ())
        match expr:
            case n.Literal(value):
                return frozenset(() if value is None else {id(expr) in self._promoted})
            case n.Block(_, value) | n.Call("instance", (value,)):
                return self._kinds_of(value)
            case n.Call(op, (value, *_)) if op in _PASSING:
                return self._kinds_of(value)
            case n.Call(op, args) if op in _COMBINING:
                left, right = map(self._kinds_of, args)
                return frozenset(one and other for one in left for other in right)
            case n.Call(op, (*_, left, right)) if op in _CHOOSING or op == "choose":
                return self._kinds_of(left) | self._kinds_of(right)
        holder = _holder(expr)
        return self._kinds[holder] if holder in self._flows else frozenset({False})

    def _demand(self, value: n.Expr, user: n.Function) -> None:
        """Make the flags that it takes to tell what a value is."""
        waiting = [value]
        for expr in (each for each in waiting if self._kinds_of(each) == _BOTH):
            if (holder := _holder(expr)) is None:
                waiting += expr.args if isinstance(expr, n.Call) else [getattr(expr, "value", n.NOTHING)]
            elif holder not in self._flags:
                self._flags[holder] = self._new_flag(holder, user)
                waiting += self._flows[holder]

    def _new_flag(self, holder: Holder, user: n.Function) -> n.Variable:
        name = f"{holder.name} {'gave' if isinstance(holder, n.Function) else 'is'} int"
        if isinstance(holder, n.Variable) and holder.is_field and holder.home:
            flag = new_field(holder.home, name, t.BOOL)
            flag.is_private = True
            return flag
        flag = temporary(name, t.BOOL)
        flag.is_global = isinstance(holder, n.Function) or holder.is_global
        if holder in self._initialised:
            flag.home = holder.home
            self._initialised.add(flag)
        elif flag.is_global:
            top = Place(self._module.file_of(user.place).offset + 1, 0)
            self._functions.insert(0, n.Function("", top, body=[n.Declare(flag)], role=n.Role.GLOBALS))
        return flag

    # Keeping the flags true

    def _flag_of(self, place: n.Expr) -> n.Expr | None:
        flag = self._flags.get(holder) if (holder := _holder(place)) else None
        return n.Member(place.whole, flag) if flag and isinstance(place, n.Member) else flag

    def _split(self, expr: n.Expr, before: n.Body) -> tuple[n.Expr, n.Expr]:
        """The value, and whether it is an integer."""
        if (kinds := self._kinds_of(expr)) != _BOTH:
            return expr, TRUE if True in kinds else FALSE
        match expr:
            case n.Block(body, value):
                before += body
                return self._split(value, before)
            case n.Invoke(function):
                return kept(expr, before), kept(self._flags[function], before, "is int")
            case n.Call("choose", (condition, *sides)):
                return self._split_choice(condition, sides, before)
            case n.Call(op, args):
                values, flags = list[n.Expr](), list[n.Expr]()
                for each in args:
                    value, flag = self._split(each, before)
                    values.append(value if is_pure(value) and op not in _CHOOSING else pinned(value, before))
                    flags += [flag] * _is_real(each.type)
                made = n.Call(op, tuple(values), expr.type)
                if op in _CHOOSING:  # Of two that are equal, the first wins.
                    return made, call("choose", call(_CHOOSING[op], *values[::-1]), *flags[::-1])
                return made, reduce(lambda one, other: call("and", one, other), flags)
        expr = pinned(expr, before)
        return expr, self._flag_of(expr) or FALSE

    def _split_choice(self, condition: n.Expr, sides: list[n.Expr], before: n.Body) -> tuple[n.Expr, n.Expr]:
        bodies = [n.Body(), n.Body()]
        values, flags = zip(*map(self._split, sides, bodies), strict=True)
        if not any(bodies) and is_cheap(condition):
            return call("choose", condition, *values), call("choose", condition, *flags)
        value, flag = temporary("value", sides[0].type), temporary("is int", t.BOOL)
        for body, *pair in zip(bodies, values, flags, strict=True):
            body += [n.Assign(value, pair[0]), n.Assign(flag, pair[1])]
        before.append(n.If(condition, *bodies))
        return value, flag

    def _set_flags(self, function: n.Function) -> None:
        nested = [each.function for each in walk(function.body) if isinstance(each, n.Define)]
        givers: dict[n.Statement, n.Function] = {
            e: f for f in (function, *nested) for e in walk(f.body) if isinstance(e, n.Return)
        }
        rewrite(function.body, self._changed)
        rewrite_statements(function.body, lambda each: self._flagging(each, givers.get(each)))

    def _changed(self, expr: n.Expr) -> n.Expr:
        before: n.Body = []
        match expr:
            case n.Call("float.shortest", (given,)) if True in self._kinds_of(given):
                value, flag = self._split(given, before)
                value = value if flag == TRUE else pinned(value, before)
                whole = call("int.text", converted(value, t.BIG))
                return after(before, call("choose", flag, whole, call("float.shortest", value)))
            case n.Call(op, (given,)) if op == IS_INTEGER:
                _, flag = self._split(given, before)
                return after(before, flag)
            case n.Update(target, value) if self._flag_of(target):
                return n.Block([n.Assign(target, value)], target)
            case n.Invoke(callee) if callee in self._flagged:
                args = _all_arguments(expr)[: -len(self._flagged[callee])]
                flags = []
                for at, each in enumerate(args):
                    if at in self._flagged[callee]:
                        each, flag = self._split(each, before)
                        flags.append(flag)
                    args[at] = each if is_pure(each) else pinned(each, before)
                return after(before, n.Invoke(callee, (*args, *flags)))
        return expr

    def _flagging(self, statement: n.Statement, giver: n.Function | None) -> n.Body | None:
        before: n.Body = []
        match statement:
            case n.Return(value) if value and giver in self._flags and giver:
                statement.value, flag = self._split(value, before)
                statement.value = (
                    statement.value if is_pure(statement.value) else pinned(statement.value, before)
                )
                return [*before, n.Assign(self._flags[giver], flag), statement]
            case n.ForEach(target, items):
                for place, item in _pairs(target, _some(item_of(items.type))):
                    if own := self._flag_of(place):
                        statement.body.insert(0, n.Assign(own, self._split(item, before)[1]))
            case n.Assign(target, value) | n.Declare(target, value) if value:
                changes, settings = dict[int, n.Expr](), list[tuple[n.Expr, n.Expr]]()
                for place, given in _pairs(target, value):
                    if own := self._flag_of(place):
                        changes[id(given)], flag = self._split(given, before)
                        settings += [(own, flag)] * (own != flag)
                statement.value = _with_parts(value, changes)
                if len(settings) > 1:
                    settings = [
                        (
                            call("tuple.of", *(e[0] for e in settings)),
                            call("tuple.of", *(e[1] for e in settings)),
                        )
                    ]
                return [*before, *(n.Assign(*each) for each in settings), statement]
        return None


def _all_arguments(made: n.Invoke) -> list[n.Expr]:
    missing = len(made.function.parameters) - len(made.args)
    return [*made.args, *(made.function.defaults[-missing:] if missing > 0 else ())]


def _with_parts(value: n.Expr, changes: dict[int, n.Expr]) -> n.Expr:
    if isinstance(value, n.Call) and value.op == "tuple.of":
        return n.Call(value.op, tuple(_with_parts(each, changes) for each in value.args), value.type)
    return changes.get(id(value), value)
