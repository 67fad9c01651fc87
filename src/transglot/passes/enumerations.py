"""What a target's enumerations cannot tell about their constants, as functions that list them."""

from collections.abc import Callable, Mapping

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.constants import integer, text
from transglot.ir.refusal import Place
from transglot.ir.traversal import rewrite


def counts_from_zero(home: n.Class) -> bool:
    return [each.value for each in (home.constants or {}).values()] == list(range(len(home.constants or ())))


def enumeration_of(call: n.Call) -> n.Class | None:
    levels = t.nested_types(
        call.args[0].type if call.op in ("enum.name", "enum.value", "enum.index") else call.type
    )
    return next((each.of for each in levels if isinstance(each, t.EnumOf)), None)


def spell_out_enumerations(module: n.Module, is_native: Callable[[str, n.Class], bool]) -> None:
    made: dict[tuple[n.Class, str], n.Function] = {}

    def spelled_out(expr: n.Expr) -> n.Expr:
        if (
            not isinstance(expr, n.Call)
            or not expr.op.startswith("enum.")
            or not (home := enumeration_of(expr))
        ):
            return expr
        op, constants = expr.op, home.constants or {}
        if op == "enum.value" and counts_from_zero(home):
            op = "enum.index"
        if is_native(op, home):
            return converted(n.Call(op, expr.args, t.I32), expr.type) if op != expr.op else expr
        if op == "enum.all":
            return n.Call("list.of", tuple(constants), expr.type)
        if (home, op) not in made:
            made[home, op] = _lookup(home, op, constants)
            module.functions.append(made[home, op])
        function = made[home, op]
        return converted(
            n.Invoke(function, (converted(expr.args[0], function.parameters[0].type),)), expr.type
        )

    for function in module.accepted() if any(each.constants for each in module.classes) else ():
        rewrite(function.body, spelled_out)


def _lookup(home: n.Class, op: str, constants: Mapping[n.Variable, n.Literal]) -> n.Function:
    what = op.removeprefix("enum.").removeprefix("with_")
    facts: list[n.Expr] = [
        text(each.name) if what == "name" else integer(at) if what == "index" else constants[each]
        for at, each in enumerate(constants)
    ]
    is_inverse = "with_" in op
    keys, results = (facts, list(constants)) if is_inverse else (list(constants), facts)
    given = n.Variable(what if is_inverse else home.name.lower(), keys[0].type, is_temporary=True)
    cases = [n.Case((key,), [n.Return(result)]) for key, result in zip(keys, results, strict=True)]
    body = [n.Switch(given, cases), n.Throw(n.Failure.VALUE, text(f"no such {home.name}"))]
    name = f"{home.name.lower()} with {what}" if is_inverse else f"{what} of"
    return n.Function(name, Place(home.last_line, 0), [given], results[0].type, body, is_implicit=True)
