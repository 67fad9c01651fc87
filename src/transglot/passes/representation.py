"""Choosing how each list is held, by what is done with it: as an array, a deque or a heap.

Lists that can flow into each other form one family, and are held the same way.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.places import temporary, variable_of
from transglot.ir.table import Table, in_context
from transglot.ir.traversal import calls, map_expressions, map_operands, walk, with_nested
from transglot.ir.types import Kind


class Holding(NamedTuple):
    """A way to hold a list. A family gets it if the table has a row of that class for all that is done."""

    kind: Kind
    guard: str
    """The class that such rows name."""
    wanted_for: frozenset[str] = frozenset()
    """The operations that make it worth having. With none, it is always preferred, and at every level."""


ARRAY = Holding(Kind.ARRAY, "array")
DEQUE = Holding(Kind.DEQUE, "deque", frozenset({"list.pop_front", "list.push_front"}))
HEAP = Holding(Kind.MIN_HEAP, "heap", frozenset({"heap.push", "heap.pop"}))


def _depth(type_: t.Type) -> int:
    return 1 + _depth(type_.item) if isinstance(type_, t.ListOf) else 0


def _hides_list(type_: t.Type) -> bool:
    """Whether a list lies inside something other than a list."""
    while isinstance(type_, t.ListOf):
        type_ = type_.item
    return any(isinstance(level, t.ListOf) for level in t.nested_types(type_))


def _held(type_: t.Type, holding: Holding) -> t.Type:
    if not isinstance(type_, t.ListOf):
        return type_
    return t.ListOf(type_.item if holding.wanted_for else _held(type_.item, holding), None, holding.kind)


class _Families:
    _FIXED = "fixed"

    def __init__(self, module: n.Module, joins_levels: bool) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        self._joins_levels = joins_levels
        self.uses: list[tuple[Hashable, n.Call]] = []
        self.members: list[tuple[Hashable, t.Type]] = []
        for function in with_nested(module.functions):
            self.members += [(function, function.result), *((p, p.type) for p in function.parameters)]
            if function.refusal or (function.owner is None and not joins_levels):
                # Callers outside give and expect plain lists.
                self._join(self._FIXED, function, *function.parameters)
            for parameter, default in zip(function.parameters[::-1], function.defaults[::-1], strict=False):
                self._flow(parameter, default, also=self._FIXED)
            for other in function.overrides:
                for pair in ((function, other), *zip(function.parameters, other.parameters, strict=False)):
                    self._join(*pair)
        for home in module.classes:
            self.members += [(each, each.type) for each in home.fields]
            if "eq" in home.specials:  # Not every way of holding a list compares by its items.
                self._join(self._FIXED, *home.fields)
        for function in module.accepted():
            nodes = walk(function.body)
            has_nested = any(isinstance(node, n.Define) for node in nodes)
            for node in nodes:
                self._node(node, function, has_nested)

    def of(self, key: Hashable) -> Hashable:
        while (parent := self._parents.get(key, key)) != key:
            self._parents[key] = key = self._parents.get(parent, parent)
        return key

    def is_fixed(self, family: Hashable) -> bool:
        return family == self.of(self._FIXED)

    @staticmethod
    def key(expr: n.Expr) -> Hashable:
        return variable_of(expr) or (expr.function if isinstance(expr, n.Invoke) else id(expr))

    def _join(self, first: Hashable, *others: Hashable) -> None:
        for other in others:
            self._parents[self.of(other)] = self.of(first)

    def _flow(self, *exprs: n.Expr, also: Hashable = None) -> None:
        keys = [self.key(each) for each in exprs if _depth(each.type)]
        if keys:
            is_hidden = any(_hides_list(e.type) or isinstance(e.type, t.TypeParameter) for e in exprs)
            self._join(*keys, *[also] * (also is not None), *[self._FIXED] * is_hidden)

    def _node(self, node: n.Node, function: n.Function, has_nested: bool) -> None:
        if not isinstance(node, n.Statement) and _depth(node.type):
            self.members.append((self.key(node), node.type))
        match node:
            case n.Declare(target, value) | n.Assign(target, value) | n.Update(target, value) if value:
                self._flow(target, value, *[node] if isinstance(node, n.Update) else [])
            case n.Return(value) if value:
                self._flow(value, also=self._FIXED if has_nested else function)
            case n.ForEach(target, iterable):
                self._among_levels(iterable, target)
            case n.Invoke(callee, args):
                for parameter, arg in zip(callee.parameters, args, strict=False):
                    self._flow(parameter, arg)
            case n.Block(_, value):
                self._flow(node, value)
            case n.Lambda() | n.Comprehension():
                inner = node.value if isinstance(node, n.Lambda) else node.element
                self._flow(
                    node, inner, *(node.parameters if isinstance(node, n.Lambda) else ()), also=self._FIXED
                )
            # A queue can be filled from a caller's plain list.
            case n.Call("copy", (given,)) if self._stays_apart(given):
                self.uses.append((id(node), node))
            case n.Call("list.extend", (whole, given)) if self._stays_apart(given):
                self.uses.append((self.key(whole), node))
            case n.Call(_, args):
                lists = [each for each in (*args, node) if _depth(each.type)]
                if lists:
                    outermost = max(lists, key=lambda each: _depth(each.type))
                    self._among_levels(outermost, node, *args)
                    self.uses.append((self.key(outermost), node))

    def _stays_apart(self, given: n.Expr) -> bool:
        is_list = isinstance(given, n.Variable) and _depth(given.type) > 0
        return not self._joins_levels and is_list and self.is_fixed(self.of(given))

    def _among_levels(self, outermost: n.Expr, *others: n.Expr) -> None:
        if self._joins_levels:
            return self._flow(outermost, *others)
        self._flow(outermost, *(each for each in others if each.type == outermost.type))
        for each in others:
            if each.type != outermost.type:
                self._flow(each, also=self._FIXED)
        return None


def choose_holdings(module: n.Module, table: Table, holdings: Sequence[Holding]) -> None:
    for holding in holdings:
        named = {each.op for function in module.accepted() for each in calls(function.body)}
        if not holding.wanted_for or named & holding.wanted_for:
            _choose(module, table, holding)


def _choose(module: n.Module, table: Table, holding: Holding) -> None:
    families = _Families(module, joins_levels=not holding.wanted_for)
    uses = defaultdict[Hashable, list[n.Call]](list)
    for key, call in families.uses:
        uses[families.of(key)].append(call)
    chosen = {families.of(key) for key, type_ in families.members if _depth(type_)}
    chosen -= {families.of(key) for key, type_ in families.members if not _can_hold(type_, holding)}
    if holding is HEAP:  # A loop would show the order of the items.
        nodes = walk(statement for function in module.accepted() for statement in function.body)
        loops = (
            each for node in nodes for each in (node.clauses if isinstance(node, n.Comprehension) else [node])
        )
        chosen -= {
            families.of(families.key(e.iterable)) for e in loops if isinstance(e, n.ForEach | n.Clause)
        }
    chosen = {
        family
        for family in chosen
        if not families.is_fixed(family)
        and (not holding.wanted_for or any(call.op in holding.wanted_for for call in uses[family]))
        and all(_has_row(call, table, holding) for call in uses[family])
    }

    def retyped(expr: n.Expr) -> n.Expr:
        new = map_operands(expr, retyped)
        if isinstance(new, n.Call) and families.of(id(expr)) in chosen:
            return n.Call(new.op, new.args, _held(new.type, holding))
        return new

    originals = [walk(function.body) for function in module.accepted()]  # kept, since ids are their keys
    for function in module.accepted():
        map_expressions(function.body, retyped)
    del originals
    for key, _ in families.members:
        if families.of(key) in chosen and isinstance(key, n.Variable):
            key.type = _held(key.type, holding)
        elif families.of(key) in chosen and isinstance(key, n.Function):
            key.result = _held(key.result, holding)


def _can_hold(type_: t.Type, holding: Holding) -> bool:
    if not isinstance(type_, t.ListOf):
        return True
    if type_.kind is not Kind.LIST:
        return False
    return (
        bool(holding.wanted_for)
        or isinstance(type_.item, t.Scalar | t.Str | t.EnumOf)
        or (isinstance(type_.item, t.ObjectOf) and not type_.item.arguments)
        or (_depth(type_.item) > 0 and _can_hold(type_.item, holding))
    )


def _has_row(call: n.Call, table: Table, holding: Holding) -> bool:
    deepest = max(_depth(each.type) for each in (*call.args, call))

    def held(type_: t.Type) -> t.Type:
        return _held(type_, holding) if not holding.wanted_for or _depth(type_) == deepest else type_

    def probe(expr: n.Expr) -> n.Expr:
        if not _depth(expr.type):
            return expr
        if isinstance(expr, n.Call) and expr.op == "view":
            return n.Call(expr.op, tuple(map(probe, expr.args)), held(expr.type))
        return temporary("items", held(expr.type))

    if call.op in ("view", "choose", "nonempty", "strict", "checked", "is_null") or (
        holding is ARRAY and call.op in ("list.of", "list.filled")
    ):
        return True
    if holding is DEQUE and call.op == "list.of" and call.op in table.built_in:
        return True
    use = n.Call(call.op, tuple(map(probe, call.args)), held(call.type))
    return any(
        found and found[0].names_class(holding.guard)
        for found in map(table.find, (use, in_context("discard", use)))
    )
