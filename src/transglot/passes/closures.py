"""Lambdas that may be called after their function has returned."""

from itertools import count

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.operations import operation
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import map_expressions, map_operands, rewrite, variables, walk
from transglot.passes.declarations import bound_by
from transglot.passes.effects import Effects, captures


def lasting_lambdas(function: n.Function) -> list[n.Lambda]:
    """All but those that are at once given to something that only calls them."""
    nodes = walk(function.body)
    lambdas = [each for each in nodes if isinstance(each, n.Lambda)]
    brief: list[n.Expr | None] = []
    for node in nodes if lambdas else ():
        match node:
            case n.Call(op, args):
                brief += [arg for at, arg in enumerate(args) if operation(op).parameter(at).name == "fn"]
            case n.Invoke(callee, args) if not callee.overriders:
                brief += [
                    arg for arg, p in zip(args, callee.parameters, strict=False) if _is_only_called(p, callee)
                ]
            case n.Declare(name, value) if not name.is_global and _is_only_called(name, function):
                brief.append(value)
    return [each for each in lambdas if all(each is not other for other in brief)]


def _is_only_called(name: n.Variable, function: n.Function) -> bool:
    if not isinstance(name.type, t.FunctionOf):
        return False
    nodes = walk(function.body)
    calls = sum(isinstance(e, n.Call) and e.op == "apply" and e.args[0] is name for e in nodes)
    calls += sum(isinstance(e, n.Invoke) and e.function is function and name in e.args for e in nodes)
    is_captured = any(
        isinstance(e, n.Lambda) and name in variables(e) for e in nodes if name in function.parameters
    )
    return not is_captured and nodes.count(name) == calls + (name not in function.parameters)


def close_over_copies(function: n.Function, effects: Effects) -> None:
    if not (lasting := lasting_lambdas(function)):
        return

    def closed(expr: n.Expr) -> n.Expr:
        is_lasting, made = any(expr is each for each in lasting), map_operands(expr, closed)
        if not is_lasting:
            return made
        shared = {each for each in variables(expr) if not each.is_global and each is not function.this}
        later = [each for each in function.body if expr in walk(each)][:1]
        rest = function.body[function.body.index(later[0]) :] if later else function.body
        changes = (*effects.of(rest).mutated, *effects.of([getattr(expr, "value", expr)]).mutated)
        if changed := next(
            (v for v, _ in changes if v in shared and not isinstance(v.type, t.ObjectOf)), None
        ):
            raise Refusal(f"a lambda that outlives `{changed.name}`, which is still changed")
        return n.Call("closure", (made,), made.type)

    map_expressions(function.body, closed)


def keep_values_of_rounds(function: n.Function) -> None:
    """For a target in which a loop's variables are the same in every round."""
    if not (lasting := lasting_lambdas(function)):
        return
    loops = [each for each in walk(function.body) if isinstance(each, n.Loop | n.ForEach)]
    renewed = {
        variable for node in walk(loops) for variable in bound_by(node) if not isinstance(node, n.Lambda)
    }

    def closed(expr: n.Expr) -> n.Expr:
        fixed = (
            [e for e in dict.fromkeys(variables(expr)) if e in renewed]
            if any(expr is e for e in lasting)
            else []
        )
        nested = (
            e.function
            for e in (walk(expr) if any(expr is e for e in lasting) else ())
            if isinstance(e, n.Invoke)
        )
        if any(not renewed.isdisjoint(captures(function).get(each, ())) for each in nested):
            raise Refusal("a lambda with statements that outlives its round of a loop")
        own = {variable for node in (walk(expr) if fixed else ()) for variable in bound_by(node)}
        made, fixed = map_operands(expr, closed), [each for each in fixed if each not in own]
        return n.Call("closure", (made, *fixed), made.type) if fixed else made

    map_expressions(function.body, closed)


def name_long_lambdas(function: n.Function) -> None:
    """For a target whose lambdas hold no statements."""
    numbers = count(1)

    def named(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Lambda) or not any(
            isinstance(each, n.Block | n.Update) for each in walk(expr)
        ):
            return expr
        body: n.Body = as_statements(expr.value) if expr.value.type == t.VOID else [n.Return(expr.value)]
        made = n.Function(
            f"compute_{next(numbers)}", function.place, list(expr.parameters), expr.value.type, body
        )
        own = tuple(n.Variable(each.name, each.type) for each in expr.parameters)
        return n.Block([n.Define(made)], n.Lambda(own, n.Invoke(made, own)))

    rewrite(function.body, named)
