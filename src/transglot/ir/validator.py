"""Checks the invariants that `nodes` states. A fault is a bug in a reader or a pass, never in the input."""

from collections.abc import Iterator

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import essence, is_known, join
from transglot.ir.operations import NAMES, operation
from transglot.ir.places import targets_of
from transglot.ir.printer import show_expression
from transglot.ir.terms import NAMED_TYPES, TypePattern
from transglot.ir.traversal import bodies, expressions, walk

ASSIGNABLE = frozenset({"list.at", "list.last", "map.at"})


def faults(function: n.Function) -> list[str]:
    return [f"{function.name}: {fault}" for fault in _body(function.body, function, ())]


def _body(body: n.Body, function: n.Function, loops: tuple[n.Label, ...]) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, n.Define):
            yield from faults(statement.function)
            continue
        yield from _statement(statement, function, loops)
        for node in walk(expressions(statement)):
            if not isinstance(node, n.Statement):
                yield from _expression(node)
        inside = (*loops, statement.label) if isinstance(statement, n.Loop | n.ForEach) else loops
        for inner in bodies(statement):
            yield from _body(inner, function, inside)


def _statement(statement: n.Statement, function: n.Function, loops: tuple[n.Label, ...]) -> Iterator[str]:
    match statement:
        case n.Declare(target, value) | n.Assign(target, value) if value:
            if not isinstance(target.type, t.TupleOf):
                yield from _expect(value, target.type)
            for place in targets_of(target):
                if not isinstance(place, n.Variable | n.Member) and not (
                    isinstance(place, n.Call) and place.op in ASSIGNABLE
                ):
                    yield f"{show_expression(place)} cannot be assigned to"
        case n.If(condition) | n.Loop(condition):
            yield from _expect(condition, t.BOOL)
        case n.ForEach(_, iterable) if not isinstance(iterable.type, t.ListOf):
            yield f"a loop over {iterable.type}"
        case n.Return(value):
            yield from _expect(value or n.NOTHING, function.result)
        case n.Jump(label) if label not in loops:
            yield "a jump outside its loop"


def _expression(expr: n.Expr) -> Iterator[str]:
    if not is_known(expr.type):
        yield f"{show_expression(expr)} has the type {expr.type}"
    if isinstance(expr, n.Invoke):
        parameters = expr.function.parameters
        if not 0 <= len(parameters) - len(expr.args) <= len(expr.function.defaults):
            yield f"{show_expression(expr)} has the wrong number of arguments"
        for parameter, arg in zip(parameters, expr.args, strict=False):
            if not any(isinstance(level, t.TypeParameter) for level in t.nested_types(parameter.type)):
                yield from _expect(arg, parameter.type)
    elif isinstance(expr, n.Call):
        if expr.op not in NAMES or not operation(expr.op).takes(len(expr.args)):
            yield f"no operation {expr.op} of {len(expr.args)} operands"
            return
        signature = operation(expr.op)
        bound: dict[str, t.Type] = {}
        pairs = [(signature.parameter(at), arg.type) for at, arg in enumerate(expr.args)]
        pairs += [(signature.result, expr.type)] * (signature.result.name not in ("given", "same", "opt"))
        if not all(_fits(pattern, type_, bound) for pattern, type_ in pairs):
            yield f"{show_expression(expr)} is given {', '.join(str(type_) for _, type_ in pairs)}"


def _fits(pattern: TypePattern, type_: t.Type, bound: dict[str, t.Type]) -> bool:
    if pattern.name.isupper():
        return _suits(type_, bound.setdefault(pattern.name, type_)) or _suits(bound[pattern.name], type_)
    if pattern.name in NAMED_TYPES:
        return essence(type_) == NAMED_TYPES[pattern.name]
    inner = zip(pattern.inner, t.inner_types(type_), strict=False)
    return TypePattern(pattern.name).admits(type_) and all(_fits(each, given, bound) for each, given in inner)


def _suits(given: t.Type, wanted: t.Type) -> bool:
    if isinstance(given, t.ObjectOf) and isinstance(wanted, t.ObjectOf):
        return join(essence(given), essence(wanted)) is not None
    if (
        isinstance(given, t.FunctionOf)
        and isinstance(wanted, t.FunctionOf)
        and _suits(given.result, wanted.result)
    ):
        given = t.FunctionOf(given.parameters, wanted.result)
    return essence(given) == essence(wanted)


def _expect(expr: n.Expr, wanted: t.Type) -> Iterator[str]:
    if not _suits(expr.type, wanted):
        yield f"{show_expression(expr)} is {expr.type}, not {wanted}"
