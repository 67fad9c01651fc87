"""For targets in which a constructor can call another only before all else.

What the arguments of that call need moves into static methods, and the other statements move behind the call.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import delegation
from transglot.ir.lattice import is_mutable
from transglot.ir.places import bound_by
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import cloned, code_of, substitute, variables, walk
from transglot.passes import for_each_function
from transglot.passes.effects import Effects
from transglot.passes.naming import Namer


def delegate_first(module: n.Module, namer: Namer) -> None:
    if not (late := {each for each in module.accepted() if each.is_constructor and _earlier(each)}):
        return
    effects, helpers = Effects(module), dict[n.Function, list[n.Function]]()
    for_each_function(
        module,
        lambda f: helpers.update({f: _Rearrangement(f, effects, namer).helpers()} if f in late else {}),
    )
    module.functions = [each for f in module.functions for each in (*helpers.get(f, ()), f)]


def _earlier(constructor: n.Function) -> n.Body:
    first, code = delegation(constructor), code_of(constructor.body)
    return code[: [getattr(each, "value", None) is first for each in code].index(True)] if first else []


def _is_shared(type_: t.Type) -> bool:
    return is_mutable(type_) or any(isinstance(each, t.ObjectOf) for each in t.nested_types(type_))


class _Rearrangement:
    def __init__(self, constructor: n.Function, effects: Effects, namer: Namer) -> None:
        self._constructor, self._effects, self._namer = constructor, effects, namer
        self._earlier = _earlier(constructor)
        statement = code_of(constructor.body)[len(self._earlier)]
        assert isinstance(statement, n.Evaluate)
        self._statement = statement
        self._later = constructor.body[constructor.body.index(statement) + 1 :]

    def helpers(self) -> list[n.Function]:
        """It also changes the constructor."""
        call, body = self._statement.value, self._constructor.body
        assert isinstance(call, n.Call)
        this, other = call.args
        base = other if isinstance(other, n.Invoke) and call.op == "construct" else None
        args, words = (
            (base.args, [e.name for e in base.function.parameters]) if base else ((other,), ["message"])
        )
        checks = [each for each in self._earlier if self._effects.of(each).throws and self._is_quiet(each)]
        steps = [self._needed([arg], checks if at == 0 else []) for at, arg in enumerate(args)]
        spent = {each for own in steps for each in own}
        kept = self._needed(self._later, [each for each in self._earlier if each not in spent])
        self._require_same(args, steps, kept)
        made = {at: self._helper(args[at], own, words[at]) for at, own in enumerate(steps) if own}
        args = tuple(made.get(at, arg) for at, arg in enumerate(args))
        self._statement.value = n.Call(
            call.op, (this, n.Invoke(base.function, args) if base else args[0]), call.type
        )
        rest = (each for each in body if each is not self._statement and (each in kept or each not in spent))
        body[:] = [self._statement, *rest]
        return [each.function for each in made.values()]

    def _needed(self, users: Sequence[n.Node], anyway: n.Body) -> n.Body:
        """The earlier statements that these depend on."""
        wanted, found = self._effects.of(users).read | set(variables(users)), n.Body()
        for each in reversed(self._earlier):
            changes = self._effects.of(each)
            if each in anyway or (changes.touched | set(bound_by(each))) & wanted:
                found.insert(0, each)
                wanted |= changes.read | set(variables(each))
        return found

    def _is_quiet(self, node: n.Node) -> bool:
        """Whether it can run twice, and without the object."""
        changes, nodes = self._effects.of(node), walk(node)
        return not (
            changes.acts
            or any(each.is_global for each in changes.touched)
            or any(each in self._constructor.parameters for each, _ in changes.mutated)
            or any(each is self._constructor.this or isinstance(each, n.Return) for each in nodes)
        )

    def _require_same(self, args: Sequence[n.Expr], steps: Sequence[n.Body], kept: n.Body) -> None:
        moved = self._effects.of(kept)
        moved.rebound = {each for each in moved.rebound if each.is_global}
        moved.mutated = {e for e in moved.mutated if e[0].is_global or e[0] in self._constructor.parameters}
        base = self._effects.of(self._statement)
        is_same = not moved.interferes(base) and not (moved.throws and base.acts)
        is_same &= moved.touched.isdisjoint(base.touched)
        is_same &= all(self._is_quiet(each) for own in steps for each in own)
        seen = set(variables([*kept, *self._later]))
        for arg, own in zip(args, steps, strict=True):
            if own and _is_shared(arg.type):  # An object that is made twice is two objects.
                made = {each for each in self._effects.of(own).rebound if _is_shared(each.type)}
                is_same &= made.isdisjoint(seen)
                seen |= made
        if not is_same:
            raise Refusal("statements before the call of another constructor", self._statement.place)

    def _helper(self, arg: n.Expr, steps: n.Body, word: str) -> n.Invoke:
        constructor, body = self._constructor, cloned([*steps, n.Return(arg)])
        own = {each: replace(each) for each in variables(body) if not each.is_global}
        given = tuple(each for each in constructor.parameters if each in own)
        substitute(body, own)
        name = self._namer.joined(f"make {word}")
        helper = n.Function(name, constructor.place, [own[each] for each in given], arg.type, body)
        helper.owner, helper.home, helper.is_private = constructor, constructor.home, True
        return n.Invoke(helper, given)
