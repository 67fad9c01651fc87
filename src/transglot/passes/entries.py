"""Getting a map's container, or storing a new one if there is none, as one step."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, call
from transglot.ir.places import assigned_by, is_cheap, is_pure, pinned, rebound
from transglot.ir.traversal import all_bodies, calls, code_of, rewrite, substitute, variables


def ensure_entries(function: n.Function) -> None:
    if not any(each.op in ("map.get", "map.get_or") for each in calls(function.body)):
        return
    for body in list(all_bodies(function.body)):
        for first in [each for each in body if isinstance(each, n.Declare)]:
            name, rest = first.variable, code_of(body[body.index(first) + 1 :])
            match first.value:
                case n.Call("map.get", (whole, key), t.OptionalOf(t.ListOf() | t.SetOf() | t.MapOf())):
                    done = _after_null_test(first, call("map.at", whole, key), rest)
                case n.Call("map.get_or", (whole, key, made), t.ListOf() | t.SetOf() | t.MapOf()):
                    done = _storing_back(name, call("map.at", whole, key), rest) if is_pure(made) else None
                    first.value = call("map.ensure", whole, key, made) if done else first.value
                case _:
                    continue
            if done:
                body.remove(done)


def _after_null_test(first: n.Declare, entry: n.Expr, rest: n.Body) -> n.Statement | None:
    """`if (v == null) { v = new …; m.put(k, v); }`"""
    name, test = first.variable, next(iter(rest), None)
    if not isinstance(test, n.If) or test.otherwise or test.condition != call("is_null", name):
        return None
    match code_of(test.body), entry:
        case [n.Assign(target, n.Call("convert", (made,))), n.Assign(place, stored)], n.Call(_, (whole, key)):
            is_plain = is_cheap(entry) and is_pure(made) and name not in rebound(rest[1:])
            if is_plain and (target, place, stored) == (name, entry, NEUTRAL.present(name)):
                first.variable, first.value = (
                    n.Variable(name.name, entry.type),
                    call("map.ensure", whole, key, made),
                )
                substitute(rest[1:], {name: n.Call("convert", (first.variable,), name.type)})
                rewrite(rest[1:], lambda e: NEUTRAL.simplified(e) if isinstance(e, n.Call) else e)
                return test
    return None


def _storing_back(name: n.Variable, entry: n.Expr, rest: n.Body) -> n.Statement | None:
    """`v.add(x); m.put(k, v);`"""
    for statement in rest if is_cheap(entry) else ():
        match statement:
            case n.Assign(place, stored) if place == entry and stored is name:
                return statement
            case n.Evaluate(n.Call(_, (whole, *values))) if whole is name and all(map(is_pure, values)):
                if variables(entry)[0] not in variables(values):
                    continue
        break
    return None


def ensure_referred_entries(function: n.Function) -> None:
    """An entry that is passed by reference is made first, so that it can be assigned afterwards."""

    def ensured(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Invoke) or not any(map(_makes_entry, assigned_by(expr))):
            return expr
        before, args = n.Body(), list(expr.args)
        for at, (parameter, arg) in enumerate(zip(expr.function.parameters, args, strict=False)):
            if parameter.passing is n.Passing.REFERENCE and _makes_entry(arg):
                made = pinned(arg, before)
                assert isinstance(made, n.Call)
                before.append(n.Evaluate(made))
                args[at] = call("map.at", *made.args[:2])
        return n.Block(before, n.Invoke(expr.function, tuple(args)))

    if any(map(_makes_entry, calls(function.body))):
        rewrite(function.body, ensured)


def _makes_entry(place: n.Expr) -> bool:
    return isinstance(place, n.Call) and place.op == "map.ensure"
