"""Where C++ calls another method than a language does in which every method is virtual."""

from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import walk


def rename_hiding_methods(module: n.Module, is_virtual: Callable[[n.Function], bool]) -> None:
    """One that only hides its base's stays an override, unless a call of the base's could reach it."""
    plain = [f for f in module.functions if f.overriders and not (f.overrides or f.special or is_virtual(f))]
    nodes = walk(each for function in module.accepted() if plain for each in function.body)
    declared = {each.variable for each in nodes if isinstance(each, n.Declare) and _is_made(each.value)}
    invokes = (each for each in nodes if isinstance(each, n.Invoke) and each.function.overriders)
    called = {each.function for each in invokes if not _is_exact(each.args[0], declared)}
    for base in (each for each in plain if not called.isdisjoint((each, *each.overriders))):
        for heir in base.overriders:
            heir.name, heir.overrides, heir.overriders = f"{heir.name}_{heir.home}", [], []
        base.overriders = []


def _is_made(value: n.Expr | None) -> bool:
    """As an object that a variable holds itself is."""
    if not isinstance(value, n.Call) or not isinstance(value.type, t.ObjectOf) or not value.type.is_value:
        return False
    return isinstance(made := value.args[0], n.Invoke) and made.function.is_constructor


def _is_exact(whole: n.Expr, declared: set[n.Variable]) -> bool:
    while isinstance(whole, n.Call) and whole.op == "object.view":
        whole = whole.args[0]
    return whole in declared if isinstance(whole, n.Variable) else getattr(whole, "op", "") == "super"


def refuse_early_dispatch(module: n.Module) -> None:
    """While a base class is being made, its object is not yet one of the subclass."""
    for made in [each for each in module.accepted() if each.is_constructor]:
        reached = [made]
        for function in reached:
            invokes = (each for each in walk(function.body) if isinstance(each, n.Invoke))
            own = (
                each.function for each in invokes if each.function.is_method and each.args[0] is function.this
            )
            reached += [each for each in dict.fromkeys(own) if each not in reached]
        for method in reached:
            if any(
                e.home and e.home is not made.home and made.home in e.home.lineage()
                for e in method.overriders
            ):
                construct = f"a constructor that calls `{method.name}`, which a subclass overrides"
                made.refusal, made.body = Refusal(construct, made.place), []
