"""Lambdas that may be called after their function has returned."""

from collections.abc import Callable, Collection, Sequence
from itertools import count

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.classes import member_function, new_field
from transglot.ir.operations import operation
from transglot.ir.places import assigned_by, bound_by, is_place, rebound
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import map_expressions, map_operands, rewrite, substitute, variables, walk
from transglot.passes.effects import Effects, captures, free_variables

_HOLDER = "Shared"


def lasting_lambdas(function: n.Function) -> list[n.Lambda]:
    """All but those that are at once given to something that only calls them."""
    nodes = walk(function.body)
    lambdas = [each for each in nodes if isinstance(each, n.Lambda)]
    brief: list[n.Expr | None] = []
    for node in nodes if lambdas else ():
        match node:
            case n.Call(op, args):
                brief += [arg for at, arg in enumerate(args) if operation(op).parameter(at).name == "fn"]
            case n.Invoke(callee, args):
                brief += [
                    arg for arg, p in zip(args, callee.parameters, strict=False) if _is_only_called(p, callee)
                ]
            case n.Declare(name, value) if not name.is_global and _is_only_called(name, function):
                brief.append(value)
    return [each for each in lambdas if all(each is not other for other in brief)]


def _is_only_called(name: n.Variable, function: n.Function, asking: Collection[n.Variable] = ()) -> bool:
    """Here, or in the functions that it is passed on to."""
    if not isinstance(name.type, t.FunctionOf) or function.is_abstract or function.overriders:
        return False
    if name in asking:
        return True
    nodes = walk(function.body)
    calls = sum(isinstance(e, n.Call) and e.op == "apply" and e.args[0] is name for e in nodes)
    calls += sum(
        arg is name and _is_only_called(parameter, each.function, {*asking, name})
        for each in nodes
        if isinstance(each, n.Invoke)
        for arg, parameter in zip(each.args, each.function.parameters, strict=False)
    )
    is_captured = any(
        isinstance(e, n.Lambda) and name in variables(e) for e in nodes if name in function.parameters
    )
    return not is_captured and nodes.count(name) == calls + (name not in function.parameters)


def used_by(made: n.Lambda, function: n.Function) -> list[n.Variable]:
    """With what the nested functions that it calls take from around them."""
    callees = (each.function for each in walk(made) if isinstance(each, n.Invoke))
    return [
        *variables(made),
        *(variable for each in callees for variable in captures(function).get(each, ())),
    ]


def _changed_captures(lasting: n.Lambda, function: n.Function, effects: Effects) -> list[n.Variable]:
    """What it shares with its function, if one of them may change that once the lambda is made."""
    own = {variable for node in walk(lasting) for variable in bound_by(node)}
    shared = {
        each for each in used_by(lasting, function) if not each.is_global and each is not function.this
    } - own
    later = [each for each in function.body if any(node is lasting for node in walk(each))][:1]
    rest = function.body[function.body.index(later[0]) :] if later else function.body
    changes = (*effects.of(rest).mutated, *effects.of([lasting.value]).mutated)
    changed = [each for each, _ in changes if not isinstance(each.type, t.ObjectOf)]
    return [each for each in dict.fromkeys([*changed, *rebound(lasting)]) if each in shared]


def reassigned_captures(function: n.Function) -> list[n.Variable]:
    """The variables of its lambdas that one assigns to, or that are assigned while one waits to be called."""
    nodes = walk(function.body)
    if not (lambdas := [each for each in nodes if isinstance(each, n.Lambda)]):
        return []
    waiting = [*lasting_lambdas(function), *(each.value for each in nodes if isinstance(each, n.Declare))]
    found = []
    for made in lambdas:
        later: Sequence[n.Node] = walk(made)
        if any(made is each for each in waiting):
            loops = (each for each in nodes if isinstance(each, n.Loop | n.ForEach))
            first = next((loop for loop in loops if any(made is each for each in walk(loop))), made)
            later = nodes[next(at for at, each in enumerate(nodes) if each is first) :]
        free = free_variables(made)
        assigned = (place for node in later if not bound_by(node) for place in assigned_by(node))
        found += [e for e in assigned if isinstance(e, n.Variable) and e in free and not e.is_global]
    return list(dict.fromkeys(found))


def share_changed_captures(module: n.Module) -> None:
    """For a target whose lasting lambdas copy their variables. One that changes moves into an object."""
    lasting = {f: found for f in module.accepted() if (found := lasting_lambdas(f))}
    effects = Effects(module) if lasting else None
    for function, lambdas in lasting.items():
        assert effects
        changed = (each for one in lambdas for each in _changed_captures(one, function, effects))
        declared = {
            node.variable
            for node in walk(function.body)
            if isinstance(node, n.Declare) and node.value and not is_place(node.value)
        }
        for variable in (each for each in dict.fromkeys(list(changed)) if each in declared):
            _move_into_object(variable, function, _holder(module, function.place))


def _holder(module: n.Module, near: Place) -> n.Function:
    """The constructor of the class of such objects."""
    if made := next((f for f in module.functions if f.name == _HOLDER and not f.place.column), None):
        return made
    held, place = t.TypeParameter("T"), Place(module.file_of(near).offset + 1, 0)
    home = n.Class(_HOLDER, place, place.line, type_parameters=(held,), doc="A variable that lambdas share.")
    made = member_function(home, _HOLDER, place, "new")
    assert made.this
    made.is_implicit, made.parameters = True, [n.Variable("value", held)]
    made.body = [n.Assign(n.Member(made.this, new_field(home, "value", held)), made.parameters[0])]
    module.classes.append(home)
    module.functions.append(made)
    return made


def _move_into_object(variable: n.Variable, function: n.Function, make: n.Function) -> None:
    assert make.home
    holder = n.Variable(variable.name, t.ObjectOf(make.home, (variable.type,)))
    substitute(function.body, {variable: n.Member(holder, make.home.fields[0])})
    for node in walk(function.body):
        if isinstance(node, n.Declare) and node.variable is variable and node.value:
            node.variable, node.value = (
                holder,
                n.Call("instance", (n.Invoke(make, (node.value,)),), holder.type),
            )


def close_over_copies(function: n.Function, effects: Effects) -> None:
    if not (lasting := lasting_lambdas(function)):
        return
    for each in lasting:
        if changed := _changed_captures(each, function, effects):
            raise Refusal(f"a lambda that outlives `{changed[0].name}`, which is still changed")

    def closed(expr: n.Expr) -> n.Expr:
        is_lasting, made = any(expr is each for each in lasting), map_operands(expr, closed)
        return n.Call("closure", (made,), made.type) if is_lasting else made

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


def name_long_lambdas(function: n.Function, is_statement: Callable[[n.Call], bool]) -> None:
    """For a target whose lambdas hold no statements."""
    numbers = count(1)

    def named(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Lambda) or not any(
            isinstance(each, n.Block | n.Update) or (isinstance(each, n.Call) and is_statement(each))
            for each in walk(expr)
        ):
            return expr
        body: n.Body = as_statements(expr.value) if expr.value.type == t.VOID else [n.Return(expr.value)]
        made = n.Function(
            f"compute_{next(numbers)}", function.place, list(expr.parameters), expr.value.type, body
        )
        own = tuple(n.Variable(each.name, each.type) for each in expr.parameters)
        return n.Block([n.Define(made)], n.Lambda(own, n.Invoke(made, own)))

    rewrite(function.body, named)
