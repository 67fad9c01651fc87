"""The order of sets and maps: which one each has, and whether anything can see it."""

from collections.abc import Iterator
from dataclasses import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import essence, plain_level
from transglot.ir.operations import with_trait
from transglot.ir.places import is_pure
from transglot.ir.traversal import code_of, retype, rewrite, variables, walk
from transglot.ir.types import Order
from transglot.passes.objects import classes_in

_UNORDERED = with_trait("unordered")
_VIEWS = frozenset({"list.from", "map.values", "map.items"})
_COMMUTATIVE = frozenset({"add", "mul", "min", "max", "bit_and", "bit_or", "bit_xor"})


def forget_source_kinds(module: n.Module) -> None:
    """What a declaration said about holding a value served the reader. Where it left the order of a set or
    map open, any will do, so it takes that of its peers and can be passed to them."""
    orders: dict[object, Order] = {}

    def noted(level: t.Type) -> t.Type:
        level = plain_level(level)
        if isinstance(level, t.SetOf | t.MapOf) and level.order is not Order.UNSPECIFIED:
            orders.setdefault(replace(level, order=Order.UNSPECIFIED), level.order)
            if _is_generic(level):
                orders.setdefault(type(level), level.order)
        return level

    def ordered(level: t.Type) -> t.Type:
        if isinstance(level, t.SetOf | t.MapOf) and level.order is Order.UNSPECIFIED:
            order = orders.get(level) or orders.get(type(level), otherwise)
            keys = classes_in(t.inner_types(level)[0])
            can_sort = all(e.constants is not None or e.special("less") or e.special("compare") for e in keys)
            return replace(level, order=order) if can_sort or order is not Order.SORTED else level
        return level

    is_wary = any(n.Caution.ORDER in function.cautions for function in module.functions)
    otherwise = Order.SORTED if is_wary else Order.UNSPECIFIED
    retype(module, noted)
    for function in module.functions:
        rewrite(
            function.body,
            lambda expr: expr.args[0] if isinstance(expr, n.Call) and expr.op == "list.view" else expr,
        )
    if orders or is_wary:
        retype(module, ordered)


def _is_generic(type_: t.Type) -> bool:
    return any(isinstance(level, t.TypeParameter) for level in t.nested_types(type_))


class SeenOrders:
    """The types of the sets and maps whose order may reach a result. A generic one stands for any."""

    def __init__(self, module: n.Module) -> None:
        functions = module.accepted()
        self._seen = {essence(each.type) for function in functions for each in seen_in_order(function.body)}
        types = {each.type for f in functions if self._seen for each in (*f.parameters, *variables(f.body))}
        generic = {type(level) for each in types for level in t.nested_types(each) if _is_generic(level)}
        self._kinds = generic.intersection(map(type, self._seen))

    def __contains__(self, type_: t.Type) -> bool:
        return type(type_) in self._kinds or essence(type_) in self._seen


def forget_unseen_order(module: n.Module) -> None:
    """A set or map whose order of insertion nothing can see need not keep it."""
    seen = SeenOrders(module)

    def loosened(level: t.Type) -> t.Type:
        if isinstance(level, t.SetOf | t.MapOf) and level.order is Order.INSERTION and level not in seen:
            return replace(level, order=Order.UNSPECIFIED)
        return level

    retype(module, loosened)


def seen_in_order(body: n.Body) -> Iterator[n.Expr]:
    """The sets and maps whose order may reach a result."""
    harmless: set[int] = set()
    for node in walk(body):
        match node:
            case n.Call(op, (items, *_)) if op in _UNORDERED or (op == "copy" and id(node) in harmless):
                harmless.add(id(items))
            case n.Comprehension(_, clauses) if id(node) in harmless:
                harmless.update(id(clause.iterable) for clause in clauses)
            case n.ForEach(_, items, inside) if _commutes(inside):
                harmless.add(id(items))
            case n.Call(op, (whole,)) if (
                op in _VIEWS and id(node) not in harmless and not isinstance(whole.type, t.Str)
            ):
                yield whole


def _commutes(body: n.Body) -> bool:
    """Whether a loop's rounds only add to totals that none reads, or end with one fixed answer."""
    nodes, totals, answers = walk(body), [], []
    for node in nodes:
        match node:
            case n.Assign(n.Variable() as total, n.Call(op, (first, rest))) if (
                op in _COMMUTATIVE and first is total
            ):
                totals.append((total, op))
                if not is_pure(rest):
                    return False
            case n.Return(n.Literal() as answer):
                answers.append(answer)
            case n.If(condition) if is_pure(condition):
                pass
            case n.Statement() if code_of([node]) and not (isinstance(node, n.Jump) and node.goes_on):
                return False
    mentions = variables(body)
    is_unread = all(mentions.count(total) == 2 * totals.count((total, op)) for total, op in totals)
    return is_unread and all(answer == answers[0] for answer in answers)
