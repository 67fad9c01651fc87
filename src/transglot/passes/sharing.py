"""Containers that are shared, for a target whose containers are values.

A second name for a container becomes a reference, or a pointer if it goes from one container to another. Any
other sharing becomes a copy, which is right as long as neither side is changed while the other can still be
seen. Where it could be, the function is refused.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import pairwise

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.classes import delegation, relatives
from transglot.ir.lattice import is_mutable, required
from transglot.ir.places import after, is_cheap, is_place, is_pure, kept, rebound, root_of, targets_of
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import (
    all_bodies,
    bodies,
    calls,
    code_of,
    expressions,
    rewrite,
    substitute,
    variables,
    walk,
)
from transglot.passes.effects import Effects, Part, lent_place
from transglot.passes.liveness import Liveness
from transglot.passes.shares import THROUGH_A_COPY, Share, changes_a_copy, is_copy, shares


def _is_large(type_: t.Type) -> bool:
    if isinstance(type_, t.ObjectOf):
        return type_.of.is_value
    is_large = isinstance(type_, t.Container | t.Str | t.FunctionOf | t.TypeParameter | t.Dynamic)
    return is_large or any(map(_is_large, t.inner_types(type_)))


def name_changed_temporaries(function: n.Function, effects: Effects) -> None:
    """Only what has a name can be passed to a function that changes it.

    Nothing can come before a constructor's call of another, so that is left to the writer.
    """
    first = delegation(function)

    def named(expr: n.Expr) -> n.Expr:
        before: n.Body = []
        if isinstance(expr, n.Invoke) and not expr.function.refusal and not (first and expr == first.args[1]):
            changed = effects.changed_arguments(expr.function)
            if any(
                _changes_generic(*each, effects)
                for each in zip(expr.function.parameters, expr.args, strict=False)
            ):
                raise Refusal(THROUGH_A_COPY)
            if any(
                isinstance(arg, n.Call) and is_copy(arg) for at, arg in enumerate(expr.args) if at in changed
            ):
                raise Refusal(THROUGH_A_COPY)
            args = [
                kept(arg, before, p.name)
                if at in changed and not is_place(arg) and p is not expr.function.this
                else arg
                for at, (p, arg) in enumerate(zip(expr.function.parameters, expr.args, strict=False))
            ]
            return after(before, n.Invoke(expr.function, tuple(args)))
        if isinstance(expr, n.Call) and expr.op == "apply":
            given = [each for each in expr.args if each.type in effects.changed_by_lambdas()]
            if any(map(is_copy, given)):
                raise Refusal(THROUGH_A_COPY)
            args = [kept(e, before) if e in given and not is_place(e) else e for e in expr.args]
            return after(before, n.Call(expr.op, tuple(args), expr.type))
        return expr

    rewrite(function.body, named)


def _changes_generic(parameter: n.Variable, arg: n.Expr, effects: Effects) -> bool:
    """Whether it is a function that changes a container, which generic code would give it a copy of."""
    if not isinstance(parameter.type, t.FunctionOf) or not isinstance(arg.type, t.FunctionOf):
        return False
    pairs = zip(parameter.type.parameters, arg.type.parameters, strict=False)
    return any(stated != given and given in effects.changed_by_lambdas() for stated, given in pairs)


def refer_to_stored(function: n.Function, effects: Effects) -> None:
    """A new container that is at once stored, and only then filled, is filled where it lies."""
    for body in list(all_bodies(function.body)):
        for first, second in pairwise(code_of(body)):
            if not isinstance(first, n.Declare) or not isinstance(first.variable.type, t.Container):
                continue
            name, made = first.variable, first.value
            match second:
                case n.Evaluate(n.Call("list.append", (whole, stored))) if stored is name:
                    place = call("list.last", whole)
                case n.Assign(n.Call("map.at" | "list.at") as place, stored) if stored is name:
                    pass
                case _:
                    continue
            rest = body[body.index(second) + 1 :]
            is_new = made and is_pure(made) and root_of(made) is None and name not in variables(place)
            if (
                made
                and is_new
                and is_cheap(place)
                and name not in rebound(rest)
                and name in effects.of(rest).touched
            ):
                substitute([second], {name: made})
                first.value, one, other = place, body.index(first), body.index(second)
                body[one], body[other] = second, first


def use_field_once_stored(function: n.Function, effects: Effects) -> None:
    """After a local container is stored in a field, it is changed there."""
    for body in list(all_bodies(function.body)):
        for at, statement in enumerate(body):
            match statement:
                case n.Assign(
                    n.Member() as field, n.Variable(type=t.ListOf() | t.SetOf() | t.MapOf()) as name
                ):
                    is_local = any(
                        isinstance(e, n.Declare) and e.variable is name and not is_place(e.value or name)
                        for e in body[:at]
                    )
                    changes = effects.of(rest := body[at + 1 :]) if is_local and is_cheap(field) else None
                    if (
                        changes
                        and name in changes.touched
                        and changes.rebound.isdisjoint({name, *variables(field)})
                    ):
                        substitute(rest, {name: field})


class Sharing:
    def __init__(self, function: n.Function, effects: Effects, outlasting: Set[n.Variable]) -> None:
        """The `outlasting` parameters cannot be references."""
        self._function, self._effects, self._outlasting = function, effects, outlasting
        self._mutated = effects.of(function.body).mutated
        self._changed = {variable for variable, _ in self._mutated}
        self._changed |= {function.parameters[at] for at in effects.changed_arguments(function)}
        self._assignments = Counter(rebound(function.body))
        self.passing: dict[n.Variable, n.Passing] = {}
        """How each variable is to be declared. It is applied once no analysis needs the IR's own meaning."""
        self._live: Liveness | None = None
        self._loops: dict[n.Variable, n.Statement] = {}
        self.pointers: set[n.Variable] = set()
        self._choose_for_parameters()
        self.pointers = self._choose_pointers()
        for node in walk(function.body):
            if isinstance(node, n.Statement):
                try:
                    self._statement(node)
                except Refusal as refusal:
                    raise refusal.at(node.place) from None

    def _choose_for_parameters(self) -> None:
        for parameter in self._function.parameters:
            at, kin = self._function.parameters.index(parameter), relatives(self._function)
            types = (each.type for one in kin for each in one.parameters[at : at + 1])
            if parameter.passing is n.Passing.REFERENCE or not any(map(_is_large, types)):
                continue
            if parameter in self._outlasting:
                if parameter in self._changed:
                    raise Refusal(f"a change to `{parameter.name}` after its caller's name has moved on")
                continue
            if (
                len(kin) > 1
                and parameter not in self._changed
                and any(e.parameters[at] in rebound(e.body) for e in kin)
            ):
                continue  # They all take it by value.
            if parameter in self._changed and self._assignments[parameter]:
                if not self._is_rebound_first(parameter):
                    raise Refusal(
                        f"`{parameter.name}` is both changed in place and bound to another container"
                    )
            elif not self._assignments[parameter]:
                self.passing[parameter] = self._alias(parameter)

    def _choose_pointers(self) -> set[n.Variable]:
        """Locals through which a container is changed, and that are only ever given places or null."""
        nodes, stores = walk(self._function.body), defaultdict[n.Variable, list[n.Assign | n.Declare]](list)
        for node in nodes:
            if isinstance(node, n.Assign | n.Declare):
                name = node.variable if isinstance(node, n.Declare) else node.target
                if (
                    isinstance(name, n.Variable)
                    and name in self._changed
                    and isinstance(required(name.type), t.Container)
                ):
                    stores[name].append(node)
        opened = Counter(
            e.args[0]
            for e in nodes
            if isinstance(e, n.Call) and e.op in ("unwrap", "is_null") and isinstance(e.args[0], n.Variable)
        )

        def can_point(name: n.Variable, own: Sequence[n.Assign | n.Declare]) -> bool:
            given = [(each, place) for each in own if each.value for place in _choices(each.value)]
            is_optional = isinstance(name.type, t.OptionalOf)
            return (
                (len(given) > 1 or is_optional)
                and bool(given)
                and not name.is_global
                and name not in self._function.parameters
                and len(own) == self._assignments[name]
                and (not is_optional or opened[name] + len(own) == sum(node is name for node in nodes))
                and not any(isinstance(node, n.Lambda) and name in variables(node) for node in nodes)
                and all(self._stays_put(each, name, place) for each, place in given)
            )

        return {name for name, own in stores.items() if can_point(name, own)}

    def _is_rebound_first(self, parameter: n.Variable) -> bool:
        return parameter not in self._will_change(0).at_start(self._function.body)

    def _alias(self, variable: n.Variable) -> n.Passing:
        return n.Passing.REFERENCE if variable in self._changed else n.Passing.VIEW

    def _statement(self, statement: n.Statement) -> None:
        match statement:
            case n.Declare(n.Variable() as name) | n.Assign(n.Variable() as name) if name in self.pointers:
                return
            case n.ForEach(n.Variable() as row, n.Call("list.of", given)) if row in self._changed and any(
                is_place(each) and isinstance(each.type, t.Container) for each in given
            ):
                raise Refusal(THROUGH_A_COPY)
            case n.ForEach(target):
                for item in targets_of(target):
                    if isinstance(item, n.Variable) and _is_large(item.type) and self._assignments[item] == 1:
                        self._loops[item] = statement
                        if item in self._changed or not self._loses_keys(statement):
                            self.passing[item] = self._alias(item)
                return
            case n.Declare(name, value) if (
                value and is_mutable(name.type) and self._can_refer(statement, name, value)
            ):
                self.passing[name] = self._alias(name)
                return
        for share in shares(statement, self._effects.lambdas):
            self._require_unseen(statement, share)
            self._require_rows_unseen(statement, share)
        if changes_a_copy(statement):
            raise Refusal(THROUGH_A_COPY)
        for each in calls(expressions(statement)):
            if each.op == "list.repeat" and is_mutable(t.inner_types(each.type)[0]):
                holder = root_of(expressions(statement)[0])
                if holder and any(v is holder[0] and depth > holder[1] for v, depth in self._mutated):
                    raise Refusal("one list in several places of another")

    def _loses_keys(self, loop: n.ForEach) -> bool:
        """Whether it may remove from the set or map that it runs over, which it can if it then ends."""
        changed = self._effects.of(loop.body).mutated
        keyed = (
            each for each in walk(loop.iterable) if isinstance(getattr(each, "type", None), t.SetOf | t.MapOf)
        )
        return any(root_of(each) in changed for each in keyed if not isinstance(each, n.Statement)) and any(
            isinstance(each, n.Jump | n.Return) for each in walk(loop.body)
        )

    def _can_refer(self, statement: n.Statement, name: n.Variable, value: n.Expr) -> bool:
        if isinstance(value, n.Invoke) and (lent := lent_place(value)) and is_place(value.args[0]):
            value = lent
        if self._assignments[name] > 1 or name.is_global or isinstance(name.type, t.ObjectOf):
            return False  # Only an object that never changes has a second name.
        return self._stays_put(statement, name, value)

    def _stays_put(self, statement: n.Statement, name: n.Variable, value: n.Expr) -> bool:
        """Whether the value is a place that is neither moved nor replaced while the name is in use."""
        root = root_of(value)
        if not root or not is_place(value):
            return False
        if any(each.op in ("map.get", "map.get_or", "heap.peek") for each in calls(value)):
            return False
        source, live = root[0], self._liveness()
        for node in walk(self._function.body):
            if not isinstance(node, n.Statement) or node is statement:
                continue
            if name in live.after[node] or any(name in live.at_start(each) for each in bodies(node)):
                changes = self._effects.of(expressions(node) if bodies(node) else node)
                if (source in changes.rebound and source is not name) or changes.moves(root):
                    return False
        return True

    def _liveness(self) -> Liveness:
        if self._live is None:
            seen = [
                v
                for v in {*self._function.parameters, *variables(self._function.body)}
                if v.is_global or v in self._function.parameters
            ]
            self._live = Liveness(
                self._function.body, at_exit=[v for v in seen if v.is_global or not self._assignments[v]]
            )
        return self._live

    @cached_property
    def _read_later(self) -> Liveness:
        """Callers seldom look at the rows of an argument again, and the check tells if one has changed."""
        body = self._function.body
        return Liveness(body, at_exit=[each for each in self._effects.of(body).read if each.is_global])

    def _will_change(self, depth: int) -> Liveness:
        """The variables whose present value is yet to be changed, at this level or below."""

        def changed(parts: Sequence[n.Node]) -> Iterator[n.Variable]:
            named = set(variables(parts))
            for variable, level in self._effects.of(parts).mutated:
                if level >= depth and (
                    variable in named or variable.is_global or not self._is_copy_of(named, variable)
                ):
                    yield variable

        return Liveness(self._function.body, changed)

    def _is_copy_of(self, named: set[n.Variable], source: n.Variable) -> bool:
        """Whether a change reaches the source only through names that are copies here."""
        return not any(name in self.passing or name in self.pointers for name in named)

    def _is_taken_over(self, statement: n.Statement, source: Part) -> bool:
        """Whether the place that it copies from gets another container before anything is changed."""
        place = statement.value if isinstance(statement, n.Declare | n.Assign) else None
        while isinstance(place, n.Call) and place.op in ("unwrap", "convert"):
            place = place.args[0]
        if place is None or place in self._function.parameters:
            return False
        body = next(each for each in all_bodies(self._function.body) if statement in each)
        own = {*variables(place), *variables(statement)}
        for later in code_of(body[body.index(statement) + 1 :]):
            if isinstance(later, n.Assign) and later.target == place:
                return is_cheap(place) and own.isdisjoint(self._effects.of(later.value).touched)
            if not isinstance(later, n.Declare | n.Assign) or own & self._effects.of(later).touched:
                break
            if any(each.source[0] is source[0] for each in shares(later)):
                break
        return False

    def _require_rows_unseen(self, statement: n.Statement, share: Share) -> None:
        """A loop may keep the rows of a container, which must not change if that is read afterwards."""
        (keeper, depth), (row, _) = share.receiver, share.source
        for whole, _ in self._effects.origins(row) if row in self._loops and keeper in self._changed else ():
            is_read = whole is not keeper and whole in self._read_later.after[self._loops[row]]
            if is_read and keeper in self._will_change(depth).after[statement]:
                raise Refusal(f"`{keeper.name}` and `{whole.name}` share a container that is then changed")

    def _require_unseen(self, statement: n.Statement, share: Share) -> None:
        receiver, source, is_direct = share
        if receiver[0] is source[0] or not {receiver[0], source[0]} & self._changed:
            return
        if self._is_taken_over(statement, source):
            return
        seen = (self._liveness() if is_direct else self._read_later).after[statement]
        for (changed, depth), (other, _) in ((receiver, source), (source, receiver)):
            if other in seen and changed in self._will_change(depth).after[statement]:
                raise Refusal(
                    f"`{receiver[0].name}` and `{source[0].name}` share a container that is then changed"
                )


def _choices(value: n.Expr) -> list[n.Expr]:
    """What it may be, other than null."""
    match value:
        case n.Call("convert", (inner,), t.OptionalOf()):
            return _choices(inner)
        case n.Call("choose", (_, *choices)):
            return [each for choice in choices for each in _choices(choice)]
    return [] if value == n.Literal(None, value.type) else [value]
