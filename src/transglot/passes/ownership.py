"""How a target without a garbage collector holds the objects of each class.

All classes that inheritance joins are held alike.
"""

from collections.abc import Iterator, Set
from enum import Enum, auto

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import all_fields, families
from transglot.ir.places import is_place, rebound, targets_of
from transglot.ir.traversal import expressions, operands, walk
from transglot.passes.closures import lasting_lambdas, used_by
from transglot.passes.effects import lent_by
from transglot.passes.objects import changed_fields, class_of, classes_in
from transglot.passes.protocols import all_types

_IDENTITY = frozenset({"same", "is_null", "is_instance", "downcast"})
_SEARCHES = ("list.contains", "list.count", "list.find", "list.rfind", "list.remove", "hash", "eq", "ne")


class Ownership(Enum):
    VALUE = auto()
    """Nothing can tell a copy from the original: it never changes, or never has two names."""
    SHARED = auto()
    """Its references are counted."""
    POOLED = auto()
    """Objects may refer to each other in a ring, so all live until the program ends."""


def choose_ownership(module: n.Module, boxed: Set[n.Class]) -> dict[n.Class, Ownership]:
    """Any object may hold one that is `boxed`."""
    classes = [each for each in module.classes if each.constants is None and not each.refusal]
    if not classes:
        return {}
    uses, family = _Uses(module), families(classes)
    changed = changed_fields(module)
    abstract = {each.home for each in module.functions if each.is_abstract}

    def is_frozen(type_: t.Type) -> bool:
        if isinstance(type_, t.ObjectOf):
            fields = all_fields(type_.of)
            return not _is_ring(type_.of, family) and all(
                f not in changed and is_frozen(f.type) for f in fields
            )
        return not isinstance(type_, t.Container) and all(map(is_frozen, t.inner_types(type_)))

    chosen = {}
    for home in classes:
        is_alone = len(family[home]) == 1 and not home.is_interface and home not in uses.identified
        is_alone &= home not in abstract
        if home.is_exception:
            chosen[home] = Ownership.VALUE
        elif home in boxed or any(_is_ring(each, family) for each in family[home]):
            chosen[home] = Ownership.POOLED
        elif is_alone and (home not in uses.aliased or is_frozen(home.type)):
            chosen[home] = Ownership.VALUE
        else:
            chosen[home] = Ownership.POOLED if uses.escaping.intersection(family[home]) else Ownership.SHARED
        home.is_value = chosen[home] is Ownership.VALUE
    return chosen


def _is_ring(start: n.Class, family: dict[n.Class, list[n.Class]]) -> bool:
    reached: set[n.Class] = set()
    waiting = [start]
    while waiting:
        for field in all_fields(waiting.pop()):
            held = {each for home in classes_in(field.type) for each in family.get(home, ())} - reached
            reached |= held
            waiting += held
    return start in reached


class _Uses:
    def __init__(self, module: n.Module) -> None:
        self.identified: set[n.Class] = set()
        """Null or identity matters."""
        self.aliased: set[n.Class] = set()
        self.escaping: set[n.Class] = set()
        """A method passes its own object on."""
        for function in module.functions:
            replaced = (class_of(each.type) for each in rebound(function.body) if each in function.parameters)
            self.aliased.update(filter(None, replaced))
            self.identified.update(
                home for each in function.defaults if _is_null(each) for home in classes_in(each.type)
            )
            for captured in (v for each in lasting_lambdas(function) for v in used_by(each, function)):
                homes = list(filter(None, [class_of(captured.type)]))
                self.aliased.update(homes)
                for each in (self.identified, self.escaping) if captured is function.this else ():
                    each.update(homes)
            for node in walk(function.body):
                self._node(node, function)
        for level in all_types(module):
            self.aliased.update(home for inner in t.inner_types(level) if (home := class_of(inner)))
            if isinstance(level, t.SetOf | t.MapOf) and not (
                isinstance(t.inner_types(level)[0], t.ObjectOf) and level.order is t.Order.SORTED
            ):
                self._compared(t.inner_types(level)[0])

    def _compared(self, type_: t.Type) -> None:
        self.identified.update(home for home in classes_in(type_) if not home.special("eq"))

    def _node(self, node: n.Node, function: n.Function) -> None:
        if isinstance(node, n.Call) and node.args:
            if node.op in _IDENTITY:
                self.identified.update(filter(None, [class_of(node.args[0].type)]))
            elif node.op in _SEARCHES:
                self._compared(node.args[-1].type)
        for value in self._passed_on(node):
            if (home := class_of(value.type)) is None:
                continue
            is_blank = isinstance(node, n.Call) and node.op == "list.filled" and not home.special("empty")
            if _is_null(value) and not is_blank:
                self.identified.add(home)
            is_own = (
                isinstance(value, n.Variable) and not value.is_global and value not in function.parameters
            )
            if is_place(value) and not (isinstance(node, n.Return) and is_own):
                self.aliased.add(home)
            if value is function.this and not (isinstance(node, n.Call) and node.op == "is_null"):
                self.escaping.add(home)
        if isinstance(node, n.Invoke):
            if lent_by(node.function) and node.function.home:  # What it lends could be changed.
                self.aliased.add(node.function.home)
            for value in node.args[node.function.is_method :]:
                self.escaping.update(filter(None, [class_of(value.type)] * (value is function.this)))
                self.identified.update(filter(None, [class_of(value.type)] * _is_null(value)))

    @staticmethod
    def _passed_on(node: n.Node) -> Iterator[n.Expr]:
        """The operands that may get another name. An argument of a function only gets a reference."""
        match node:
            case n.Assign(_, value) | n.Declare(_, value) | n.Update(_, value):
                yield from targets_of(value) if value else ()
            case n.Member() | n.Invoke() | n.Throw() | n.Try():
                return
            case n.Call(
                "super" | "construct" | "construct.error" | "object.copy" | "class_name" | "same_class"
            ):
                return
            case n.Lambda(_, value):
                yield value
            case n.Statement():
                yield from expressions(node)
            case _:
                yield from operands(node)


def _is_null(value: n.Expr) -> bool:
    return isinstance(value, n.Literal) and value.value is None
