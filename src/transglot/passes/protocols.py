"""The methods that a target's containers and sorts call, made from those that a class has."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.classes import WORDS, by_fields, member_function
from transglot.ir.constants import integer, text
from transglot.ir.refusal import Place
from transglot.ir.traversal import calls, walk
from transglot.passes.objects import ORDERING, class_of, classes_in


def all_types(module: n.Module) -> set[t.Type]:
    """Every level of every type."""
    found = {each.type for each in module.fields()}
    for function in module.functions:
        found.update((function.result, *(each.type for each in function.parameters)))
        found.update(node.type for node in walk(function.body) if not isinstance(node, n.Statement))
    return {level for each in found for level in t.nested_types(each)}


def _order(method: n.Function, left: n.Expr, right: n.Expr) -> n.Expr:
    """Whether the left comes first."""
    made = n.Invoke(method, (left, right))
    return made if method.special == "less" else call("lt", made, integer(0))


def _derive(module: n.Module, model: n.Function, special: str) -> None:
    assert model.home
    method = member_function(model.home, WORDS[special], model.place, special)
    method.parameters.append(n.Variable("other", model.parameters[1].type))
    this, other = method.parameters
    before, after = _order(model, this, other), _order(model, other, this)
    value = {
        "less": before,
        "<=": call("not", after),
        "eq": call("not", call("or", before, after)),
        "compare": call("choose", before, integer(-1), call("choose", after, integer(1), integer(0))),
    }[special]
    method.body, method.result, method.owner = [n.Return(value)], value.type, model
    method.owner = None if (model.owner or model).refusal else method.owner  # It can call the stub.
    module.functions.insert(module.functions.index(model) + 1, method)


def derive_order(module: n.Module, special: str) -> None:
    for home in module.classes:
        model = home.specials.get("compare") or home.specials.get("less")
        if model and model.has_signature and not home.special(special):
            _derive(module, model, special)


def make_keys_hashable(module: n.Module, sorted_too: bool) -> None:
    """`sorted_too` is for a target that keeps sorted sets and maps in hash tables."""
    keyed = (
        (each for each in all_types(module) if isinstance(each, t.SetOf | t.MapOf)) if module.classes else ()
    )
    for level in sorted(keyed, key=str):
        if level.order is t.Order.SORTED and not sorted_too:
            continue
        for home in filter(lambda each: class_of(each.type), classes_in(t.inner_types(level)[0])):
            order = home.special("compare") or home.special("less")
            if order and level.order is t.Order.SORTED and not home.special("eq"):
                _derive(module, order, "eq")
            if (equality := home.special("eq")) and equality.home and not home.special("hash"):
                model = equality.owner or equality
                named = dict.fromkeys(node.field for node in walk(model.body) if isinstance(node, n.Member))
                plain = [
                    e for e in named if e in equality.home.fields and isinstance(e.type, t.Scalar | t.Str)
                ]
                method = by_fields(equality.home, "hash", plain)
                method.is_implicit, method.place, method.owner = False, model.place, model
                module.functions.insert(module.functions.index(equality) + 1, method)


def complete_tuple_orders(module: n.Module) -> None:
    """`(priority, count, task)` is ordered without comparing tasks, but C++ asks that it could be."""
    nodes = (
        (each for function in module.accepted() for each in calls(function.body)) if module.classes else ()
    )
    for node in (each for each in nodes if each.args and ORDERING.fullmatch(each.op)):
        tuples = (level for level in t.nested_types(node.args[0].type) if isinstance(level, t.TupleOf))
        for home in filter(None, (class_of(item) for each in tuples for item in each.items)):
            if not home.special("less") and not home.special("compare"):
                method = member_function(home, WORDS["less"], Place(home.last_line, 0), "less")
                method.parameters.append(n.Variable("other", home.type))
                method.body = [n.Throw(n.Failure.UNSUPPORTED, text(f"objects of {home.name} have no order"))]
                method.result, method.is_implicit = t.BOOL, True
                module.functions.append(method)
