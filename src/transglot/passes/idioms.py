"""Recognising in lower-level code what a target with ranges and tuples says more directly."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, call, converted
from transglot.ir.constants import offset
from transglot.ir.places import is_cheap, temporary
from transglot.ir.traversal import all_bodies, calls, rewrite, rewrite_statements, variables, walk
from transglot.passes.effects import Changes, Effects
from transglot.passes.liveness import Liveness
from transglot.passes.ranges import Ranges

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def use_ranges(function: n.Function, effects: Effects, ranges: Ranges) -> None:
    """A loop that counts to a fixed bound, and whose counter nothing else changes or reads afterwards."""
    live = Liveness(function.body, lambda parts: effects.of(parts).read)

    def counted(loop: n.Statement) -> n.Body | None:
        if not isinstance(loop, n.Loop) or loop.tests_last or len(loop.step) != 1:
            return None
        match loop.step[0]:
            case n.Assign(n.Variable(_, t.Int()) as counter, advance) if not counter.is_global:
                starts = [
                    s
                    for s in loop.start
                    if isinstance(s, n.Declare | n.Assign) and variables(s)[0] is counter
                ]
            case _:
                return None
        changes = effects.of(loop.body)
        if (
            len(starts) != 1
            or not (start := starts[0].value)
            or counter in changes.rebound
            or counter in live.after[loop]
        ):
            return None
        others = [each for each in loop.start if each is not starts[0]]
        if counter in variables(others) or counter.passing is n.Passing.REFERENCE:
            return None
        changes.rebound.add(counter)
        found = _step(counter, advance, ranges)
        stop = found and _stop(counter, loop.condition, found[1])
        if not found or not stop or not all(effects.is_invariant(each, changes) for each in (found[0], stop)):
            return None
        bounds = (start, converted(stop, counter.type), found[0])
        each = n.ForEach(counter, n.Call("range", bounds, t.ListOf(counter.type)), loop.body, loop.label)
        return [*others, _over_items(each, counter, changes)]

    rewrite_statements(function.body, counted)


def _bare(expr: n.Expr) -> n.Expr:
    while (
        isinstance(expr, n.Call) and expr.op in ("convert", "wrap") and isinstance(expr.args[0].type, t.Int)
    ):
        expr = expr.args[0]
    return expr


def _step(counter: n.Variable, advance: n.Expr, ranges: Ranges) -> tuple[n.Expr, bool] | None:
    """The step, and whether it rises."""
    match _bare(advance):
        case n.Call("add" | "sub" as op, (first, amount)) as sum_ if _bare(first) is counter:
            fact = ranges.fact(sum_)
            if fact and fact.operands[1].low > 0:
                amount = converted(amount, counter.type)
                is_literal = isinstance(amount, n.Literal) and isinstance(amount.value, int)
                back = (
                    n.Literal(-int(amount.value or 0), amount.type)
                    if isinstance(amount, n.Literal) and is_literal
                    else n.Call("neg", (amount,), amount.type)
                )
                return (amount, True) if op == "add" else (back, False)
    return None


def _stop(counter: n.Variable, condition: n.Expr, rises: bool) -> n.Expr | None:
    if not isinstance(condition, n.Call) or condition.op not in _MIRRORED:
        return None
    op, (left, bound) = condition.op, condition.args
    if _bare(bound) is counter:
        op, left, bound = _MIRRORED[op], bound, left
    if _bare(left) is not counter or not isinstance(bound.type, t.Int) or (op in ("lt", "le")) != rises:
        return None
    return offset(bound, {"le": 1, "ge": -1}.get(op, 0))


def _over_items(loop: n.ForEach, counter: n.Variable, changes: Changes) -> n.ForEach:
    """A loop over every index of a sequence, which uses each only to read the item there."""
    match loop.iterable:
        case n.Call(_, (n.Literal(0), n.Call("len", (n.Variable() as whole,)), n.Literal(1))) if (
            whole not in changes.touched
        ):
            reads = [
                each
                for each in calls(loop.body)
                if each.op in ("list.at", "str.at") and each.args == (whole, counter)
            ]
            if reads and len(reads) == variables(loop.body).count(counter):
                item, body = temporary(_item_name(whole), reads[0].type), loop.body
                first = body[0]
                if isinstance(first, n.Declare) and first.value == reads[0] and len(reads) == 1:
                    item, body = first.variable, body[1:]
                rewrite(body, lambda expr: item if expr == reads[0] else expr)
                return n.ForEach(item, NEUTRAL.listed(whole), body, loop.label)
    return loop


def _item_name(whole: n.Variable) -> str:
    if isinstance(whole.type, t.Str):
        return "ch"
    if isinstance(t.inner_types(whole.type)[0], t.ListOf):
        return "row"
    is_plural = (
        whole.name.endswith("s")
        and not whole.name.endswith(("ss", "ies", "res", "ans"))
        and len(whole.name) > 1
    )
    return whole.name[:-1] if is_plural else "item"


def use_swaps(function: n.Function) -> None:
    """Three assignments through a variable that serves nothing else."""
    live = None
    for body in all_bodies(function.body):
        for at in reversed(range(len(body) - 2)):
            match body[at : at + 3]:
                case [
                    n.Declare(n.Variable() as spare, one) | n.Assign(n.Variable() as spare, one),
                    n.Assign(first, other),
                    n.Assign(second, last) as end,
                ] if (
                    last is spare
                    and one == first
                    and other == second
                    and is_cheap(first)
                    and is_cheap(second)
                ):
                    live = live or Liveness(function.body)
                    is_independent = not any(v is first for v in walk(second)) and spare not in variables(
                        [first, second]
                    )
                    if spare not in live.after[end] and not spare.is_global and is_independent:
                        swap = n.Assign(
                            call("tuple.of", first, second), call("tuple.of", second, first), place=end.place
                        )
                        body[at : at + 3] = [*[n.Declare(spare)] * isinstance(body[at], n.Declare), swap]
