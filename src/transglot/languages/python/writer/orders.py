"""Sets and maps that need a class of the helpers for their order. Others are plain, and sorted when asked."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import essence
from transglot.ir.traversal import calls, walk
from transglot.passes.order import SeenOrders

MAKING = frozenset({"set.of", "set.from", "map.of", "map.from", "map.counts"})


def searched(call: n.Call) -> n.Expr | None:
    """The sorted set or map whose first, last or nearest key it asks for."""
    whole = call.args[0] if call.op.startswith("keys.") else None
    whole = whole.args[0] if isinstance(whole, n.Call) and whole.op == "list.from" else whole
    return whole if whole and getattr(whole.type, "order", None) is t.Order.SORTED else None


class Orders:
    def __init__(self, module: n.Module) -> None:
        functions = module.accepted()
        nodes = walk(statement for function in functions for statement in function.body)
        called = {each.function for each in nodes if isinstance(each, n.Invoke)}
        repeated: list[n.Node] = [e for e in nodes if isinstance(e, n.Loop | n.ForEach | n.Define)]
        repeated += [
            statement for each in functions if each in called or each.this for statement in each.body
        ]
        is_searched = any(isinstance(each, n.Call) and searched(each) for each in nodes)
        wholes = filter(None, map(searched, calls(repeated) if is_searched else ()))
        self._searched = {essence(each.type) for each in wholes}
        self._seen = SeenOrders(module)

    def class_for(self, type_: t.Type) -> str | None:
        match type_:
            case t.SetOf(order=t.Order.SORTED) | t.MapOf(order=t.Order.SORTED) if (
                essence(type_) in self._searched
            ):
                return "SortedSet" if isinstance(type_, t.SetOf) else "SortedDict"
            case t.SetOf(order=t.Order.INSERTION) if type_ in self._seen:
                return "LinkedSet"
        return None
