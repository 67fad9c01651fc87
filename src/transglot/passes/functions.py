"""Nested functions, remembered results and reference parameters, for targets that lack them."""

from msgspec.structs import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, as_statements, call
from transglot.ir.classes import relatives
from transglot.ir.constants import integer, zero_of
from transglot.ir.parts import with_part
from transglot.ir.places import after, assigned_by, bound_by, is_cheap, kept, rebound, steadied
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import (
    map_expressions,
    map_operands,
    rewrite,
    rewrite_statements,
    substitute,
    substituted,
    walk,
    with_nested,
)  # fmt: skip
from transglot.passes.closures import reassigned_captures
from transglot.passes.declarations import declare_variables
from transglot.passes.effects import Effects, captures


def remember_results(module: n.Module) -> None:
    """A function that caches its results gets a map from its arguments to them."""
    for function in module.accepted():

        def nested(statement: n.Statement) -> n.Body | None:
            if isinstance(statement, n.Define) and (memo := _memoized(statement.function, "memo")):
                return [n.Declare(memo, zero_of(memo.type)), statement]
            return None

        rewrite_statements(function.body, nested)
        if memo := _memoized(function, f"{function.name}_memo"):
            memo.is_global, memo.home, memo.is_private = True, function.home, True
            declaration: n.Body = [n.Declare(memo, zero_of(memo.type))]
            holder = n.Function(
                memo.name,
                function.place,
                body=declaration,
                role=n.Role.GLOBALS,
                owner=function,
                home=function.home,
            )
            module.functions.insert(module.functions.index(function), holder)


def _memoized(function: n.Function, name: str) -> n.Variable | None:
    if not function.is_memoized:
        return None
    if function.result == t.VOID or not function.parameters:
        raise Refusal("a cached function without arguments or result", function.place)
    start: n.Body = []
    only, *others = function.parameters
    is_direct = not others and only not in rebound(function.body)
    key = only if is_direct else kept(call("tuple.of", only, *others) if others else only, start, "key")
    memo = n.Variable(name, t.MapOf(key.type, function.result), is_temporary=True, is_cache=True)
    entry = call("map.at", memo, key)

    def storing(statement: n.Statement) -> n.Body | None:
        if (
            not isinstance(statement, n.Return)
            or statement.value is None
            or isinstance(statement.value, n.Literal)
        ):
            return None
        before: n.Body = []
        value = (
            statement.value
            if isinstance(statement.value, n.Variable)
            else kept(statement.value, before, "result")
        )
        return [*before, n.Assign(entry, value), n.Return(value)]

    rewrite_statements(function.body, storing)
    function.body[:0] = [*start, n.If(call("map.contains", memo, key), [n.Return(entry)])]
    return memo


def lift_nested_functions(module: n.Module) -> None:
    """Each goes before its top-level function, and takes what it shared as further parameters."""
    for function in module.accepted():
        shared = captures(function)
        if not shared:
            continue
        everyone, this = [function, *shared], function.this
        assigned = {v for each in shared for v in rebound(each.body) if v in shared[each]}
        defaults = {each: (len(each.parameters), each.defaults) for each in shared}

        def passing_on(expr: n.Expr, shared: dict[n.Function, list[n.Variable]] = shared) -> n.Expr:
            if not isinstance(expr, n.Invoke) or expr.function not in shared:
                return expr
            count, values = defaults[expr.function]  # noqa: B023
            missing = values[len(values) - (count - len(expr.args)) :]
            wanted = shared[expr.function]
            first = [each for each in wanted if each is this]  # noqa: B023
            return n.Invoke(
                expr.function, (*first, *expr.args, *missing, *(v for v in wanted if v not in first))
            )

        for each in reversed(everyone):
            rewrite_statements(each.body, lambda statement: [] if isinstance(statement, n.Define) else None)
        for each in everyone:
            rewrite(each.body, passing_on)
        for each, wanted in shared.items():
            passing = {v: n.Passing.REFERENCE if v in assigned else n.Passing.VALUE for v in wanted}
            own = {v: replace(v, passing=how, is_constant=False) for v, how in passing.items()}
            substitute(each.body, own)
            each.home, each.this, each.is_private = function.home, this and own.pop(this, None), True
            each.parameters, each.defaults = [*filter(None, [each.this]), *each.parameters, *own.values()], []
            each.owner, each.cautions = function, function.cautions
            module.functions.insert(module.functions.index(function), each)


def drop_idle_references(module: n.Module) -> None:
    """A reference that nothing assigns to is a value."""
    functions = with_nested(module.accepted())
    references = {p: f for f in functions for p in f.parameters if p.passing is n.Passing.REFERENCE}
    for parameter in references:
        parameter.passing = n.Passing.VALUE
    while needed := [
        each.parameters[f.parameters.index(p)]
        for p, f in references.items()
        if p.passing is n.Passing.VALUE and p in rebound(f.body)
        for each in relatives(f)
    ]:
        for parameter in needed:
            parameter.passing = n.Passing.REFERENCE


def box_references(module: n.Module, lambdas_copy: bool = False) -> None:
    """A reference becomes a list of one item. A local variable that is passed as one lives in such a list.

    Where `lambdas_copy` their variables, so does one that a lambda must see change.
    """
    functions = with_nested(module.functions)
    boxes: dict[n.Variable, n.Variable] = {}
    for function in functions:
        shared = reassigned_captures(function) if lambdas_copy else []
        for variable in shared:
            _make_local(variable, function)
        nodes = walk(function.body)
        passed = [*shared, *(v for node in nodes if isinstance(node, n.Invoke) for v in assigned_by(node))]
        fixed = {
            *function.parameters,
            *(v for node in nodes if not isinstance(node, n.Declare) for v in bound_by(node)),
        }
        local = [v for v in passed if isinstance(v, n.Variable) and not v.is_global and v not in fixed]
        for variable in (*local, *(p for p in function.parameters if p.passing is n.Passing.REFERENCE)):
            boxes.setdefault(
                variable,
                n.Variable(variable.name, t.ListOf(variable.type), is_temporary=variable.is_temporary),
            )
    if not boxes:
        return
    for function in module.accepted():
        _use_boxes(function, boxes)
    for function in functions:
        function.parameters = [boxes.get(parameter, parameter) for parameter in function.parameters]


def _make_local(variable: n.Variable, function: n.Function) -> None:
    """A parameter or a loop's item only gives it its first value."""
    given = n.Variable(f"first {variable.name}", variable.type, is_temporary=True)
    if variable in function.parameters and variable.passing is n.Passing.VALUE:
        function.parameters[function.parameters.index(variable)] = given
        function.body.insert(0, n.Declare(variable, given))
    for loop in walk(function.body):
        if isinstance(loop, n.ForEach) and variable in bound_by(loop):
            loop.target = substituted(loop.target, {variable: given})
            loop.body.insert(0, n.Declare(variable, given))


def _content(box: n.Expr) -> n.Expr:
    return call("list.at", box, integer(0))


def _assignment(place: n.Expr, value: n.Expr) -> n.Assign:
    replaced = with_part(NEUTRAL, place, value)
    return _assignment(*replaced) if replaced else n.Assign(place, value)


def _use_boxes(function: n.Function, boxes: dict[n.Variable, n.Variable]) -> None:
    def unboxed(expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Variable):
            return _content(boxes[expr]) if expr in boxes else expr
        if not isinstance(expr, n.Invoke):
            return map_operands(expr, unboxed)
        before: n.Body = []
        copied_back: n.Body = []
        args, changed = [], list(map(unboxed, filter(is_cheap, assigned_by(expr))))
        for parameter, arg in zip(expr.function.parameters, expr.args, strict=False):
            if parameter.passing is not n.Passing.REFERENCE:
                args.append(unboxed(arg))
            elif isinstance(arg, n.Variable) and arg in boxes:
                args.append(boxes[arg])
            elif is_cheap(place := unboxed(arg)):
                place = steadied(place, changed, before)
                args.append(kept(call("list.of", place), before, f"{parameter.name} box"))
                copied_back.append(_assignment(place, _content(args[-1])))
            else:
                raise Refusal("a computed argument for a reference parameter")
        result: n.Expr = n.Invoke(expr.function, tuple(args))
        if copied_back and result.type == t.VOID:
            before, result = before + as_statements(result), n.NOTHING
        elif copied_back:
            result = kept(result, before, "result")
        return after(before + copied_back, result)

    def declared(statement: n.Statement) -> n.Body | None:
        if isinstance(statement, n.Declare) and statement.variable in boxes:
            first = statement.value or zero_of(statement.variable.type)
            return [n.Declare(boxes[statement.variable], call("list.of", first))]
        return None

    nodes = walk(function.body)
    known = {*function.parameters, *(node.variable for node in nodes if isinstance(node, n.Declare))}
    if any(node in boxes.keys() - known for node in nodes if isinstance(node, n.Variable)):
        declare_variables(function)
    map_expressions(function.body, unboxed)
    rewrite_statements(function.body, declared)


def refuse_aliased_references(function: n.Function, effects: Effects) -> None:
    """A global that is passed by reference is copied in and out, so the callee must not use it as well."""
    for call_ in (each for each in walk(function.body) if type(each) is n.Invoke):
        for place in assigned_by(call_):
            if (
                isinstance(place, n.Variable)
                and place.is_global
                and place in effects.of(call_.function.body).read
            ):
                raise Refusal(f"`{place.name}` by reference to a function that also uses it by its name")


def refuse_references_of_lambdas(function: n.Function) -> None:
    """A call of a function value passes no references."""
    for made in (each for each in walk(function.body) if type(each) is n.Lambda):
        references = [each for each in made.parameters if each.passing is n.Passing.REFERENCE]
        if set(references).intersection(rebound(made)) or any(
            each in made.parameters for each in assigned_by(made.value) if isinstance(made.value, n.Invoke)
        ):
            raise Refusal("a function value that assigns to a reference parameter")
