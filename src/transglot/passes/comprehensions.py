"""Comprehensions as loops. One that feeds a sum, a test or another container builds no list on the way."""

from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, convert, field
from transglot.ir.constants import FALSE, TRUE, integer, zero_of
from transglot.ir.flow import jumps_to, negated
from transglot.ir.functional import as_comprehension, as_loops, made_anew
from transglot.ir.places import after, is_cheap, is_pure, kept, pinned, root_of
from transglot.ir.traversal import map_expressions, map_operands, rewrite_statements, variables, walk
from transglot.passes.effects import Effects

LAZY = frozenset({"range", "enumerate", "zip"})
"""Sequences that only a loop can run over, in a target that has no comprehensions."""
_ALWAYS_LOOPS = frozenset({"list.any", "list.all", "map.from", "map.counts"})
_FUSED = _ALWAYS_LOOPS | {"list.sum", "set.from", "len", "str.from_chars"}


def use_loops_for_comprehensions(
    function: n.Function, keeps: Callable[[n.Expr], bool] = lambda _: False
) -> None:
    """`keeps` tells which comprehensions, lazy sequences and folds of them the target can write."""

    def visit(expr: n.Expr) -> n.Expr:
        if type(expr) is n.Variable or type(expr) is n.Literal:
            return expr
        if id(expr) in looped_over:
            return iterable(expr)
        if keeps(expr) or (lowered := _as_loop(expr)) is None:
            return map_operands(expr, visit)
        return visit_lowered(lowered)

    def visit_lowered(block: n.Expr) -> n.Expr:
        note_loops(block)
        return map_operands(block, visit)

    def iterable(expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Call) and (expr.op in LAZY or expr.op == "list.reversed"):
            args = (
                iterable(a) if expr.op == "list.reversed" and _counts_by_one(a) else visit(a)
                for a in expr.args
            )
            return n.Call(expr.op, tuple(args), expr.type)
        looped_over.pop(id(expr), None)
        return visit(expr)

    def note_loops(root: n.Node | n.Body) -> None:
        looped_over.update({id(e.iterable): e.iterable for e in walk(root) if type(e) is n.ForEach})

    looped_over: dict[int, n.Expr] = {}
    note_loops(function.body)
    map_expressions(function.body, visit)


def _is_range(expr: n.Expr) -> bool:
    return isinstance(expr, n.Call) and expr.op == "range"


def _counts_by_one(expr: n.Expr) -> bool:
    return isinstance(expr, n.Call) and expr.op == "range" and getattr(expr.args[2], "value", 0) == 1


def _is_generated(items: n.Expr) -> bool:
    return isinstance(items, n.Comprehension) or (isinstance(items, n.Call) and items.op in LAZY)


def _as_loop(expr: n.Expr) -> n.Expr | None:
    match expr:
        case n.Call(op, (items,)) if op in _ALWAYS_LOOPS or (op in _FUSED and _is_generated(items)):
            return _folded(expr, as_comprehension(items))
        case n.Call("str.join", (n.Literal(""), n.Comprehension() as items)):
            return _folded(expr, items)
        case n.Call("list.extend", (whole, n.Comprehension() as items)) if is_cheap(whole) and _is_apart(
            whole, items
        ):
            return n.Block(
                as_loops(items, [n.Evaluate(call("list.append", whole, items.element))]), n.NOTHING
            )
        case n.Call("list.filled", (count, item)) if any(isinstance(e, n.Comprehension) for e in walk(item)):
            return _as_loop(made_anew(item, count))
        case _ if _is_generated(expr):
            source, before = as_comprehension(expr, "i" if _is_range(expr) else "item"), n.Body()
            made = kept(zero_of(expr.type), before, "items")
            return n.Block(
                before + as_loops(source, [n.Evaluate(call("list.append", made, source.element))]), made
            )
    return None


def _is_apart(whole: n.Expr, items: n.Comprehension) -> bool:
    """Whether making the items cannot read the list that they go into."""
    root = root_of(whole)
    return root is not None and root[0] not in variables(items) and (is_pure(items) or not root[0].is_global)


def _folded(fold: n.Call, items: n.Comprehension) -> n.Expr:
    before: n.Body = []
    inside: n.Body = []
    element, label = items.element, n.Label()
    match fold.op:
        case "list.any" | "list.all":
            wants = fold.op == "list.any"
            made = kept(FALSE if wants else TRUE, before, "found" if wants else "holds")
            inside = [
                n.If(
                    element if wants else negated(element),
                    [n.Assign(made, TRUE if wants else FALSE), n.Jump(label)],
                )
            ]
        case "len" | "list.sum":
            is_test = (
                isinstance(element, n.Call) and element.op == "convert" and element.args[0].type == t.BOOL
            )
            made = kept(zero_of(fold.type), before, "count" if is_test or fold.op == "len" else "total")
            inside = [
                n.Assign(
                    made, call("add", made, integer(1, fold.type) if is_test or fold.op == "len" else element)
                )
            ]
            if is_test and isinstance(element, n.Call):
                inside = [n.If(element.args[0], inside)]
        case "set.from":
            made = kept(zero_of(fold.type), before, "members")
            inside = [n.Evaluate(call("set.add", made, element))]
        case "map.from":
            made = kept(zero_of(fold.type), before, "entries")
            key, value = halves(element, inside)
            inside.append(n.Assign(call("map.at", made, key), value))
        case "map.counts":
            made, key = kept(zero_of(fold.type), before, "counts"), pinned(element, inside, "key")
            count = call("map.get_or", made, key, integer(0))
            inside.append(n.Assign(call("map.at", made, key), call("add", count, integer(1))))
        case _:
            made = kept(zero_of(t.STR), before, "text")
            inside = [n.Assign(made, call("concat", made, element))]
    return after(before + as_loops(items, inside, label), made)


def halves(entry: n.Expr, before: n.Body) -> tuple[n.Expr, ...]:
    """The key and value of a map's entry, which is evaluated once."""
    if isinstance(entry, n.Call) and entry.op == "tuple.of":
        return entry.args
    pair = pinned(entry, before, "entry")
    return field(pair, 0), field(pair, 1)


def fuse_loops(function: n.Function, effects: Effects) -> None:
    """A loop over a comprehension takes each element as it is made, if it cannot tell."""

    def fused(loop: n.Statement) -> n.Body | None:
        if not isinstance(loop, n.ForEach) or not isinstance(items := loop.iterable, n.Comprehension):
            return None
        is_flat = len(items.clauses) == 1 or not jumps_to(loop.label, loop.body, goes_on=True)
        if not is_flat or not is_pure(items) or effects.of(items).read & effects.of(loop.body).touched:
            return None
        value = (
            convert(items.element, loop.target.type) if isinstance(loop.target, n.Variable) else items.element
        )
        return as_loops(items, [n.Assign(loop.target, value), *loop.body], loop.label)

    rewrite_statements(function.body, fused)
