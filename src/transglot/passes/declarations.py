"""Declaring each variable in the innermost block that can hold it, with a value where one is read."""

from collections import Counter

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import zero_of
from transglot.ir.places import assigned_by, bound_by
from transglot.ir.traversal import bodies, expressions, rewrite_statements, substitute, variables, walk
from transglot.passes.liveness import Liveness


def declare_variables(function: n.Function) -> None:
    nodes = walk(function.body)
    declared = {
        *function.parameters,
        function.this,
        *(variable for node in nodes for variable in bound_by(node)),
    }
    missing = dict.fromkeys(
        v for v in nodes if isinstance(v, n.Variable) and not v.is_global and v not in declared
    )
    if missing:
        _declare(function.body, list(missing), Liveness(function.body))


def _declare(body: n.Body, names: list[n.Variable], live: Liveness) -> None:
    mentioned = {statement: set(variables(statement)) for statement in body}
    inner: dict[int, tuple[n.Body, list[n.Variable]]] = {}
    for name in names:
        first, *others = [statement for statement, found in mentioned.items() if name in found]
        if not others and (home := _only_body(first, name, live)) is not None:
            inner.setdefault(id(home), (home, []))[1].append(name)
            continue
        at = body.index(first)
        if isinstance(first, n.Assign) and first.target is name and name not in variables(first.value):
            body[at] = declaration = n.Declare(name, first.value, place=first.place)
            mentioned = {declaration if key is first else key: found for key, found in mentioned.items()}
        else:
            while at and isinstance(comment := body[at - 1], n.Comment) and not comment.trails:
                at -= 1
            body.insert(at, n.Declare(name, place=first.place))
    for home, own in inner.values():
        _declare(home, own, live)


def _only_body(statement: n.Statement, name: n.Variable, live: Liveness) -> n.Body | None:
    """The one block of a statement that uses a variable, unless its value is carried from round to round."""
    homes = [body for body in bodies(statement) if name in variables(body)]
    if len(homes) != 1 or name in variables(expressions(statement)):
        return None
    if isinstance(statement, n.Loop | n.ForEach) and (
        homes[0] is not statement.body or name in live.at_start(homes[0])
    ):
        return None
    return homes[0]


def _overlapping_families(body: n.Body) -> set[object]:
    """Those of which one variable is set while another is still needed, as lowering can bring about."""
    live = Liveness(body)
    return {
        name.family
        for statement, needed in live.after.items()
        if isinstance(statement, n.Assign | n.Declare)
        for name in assigned_by(statement)
        if isinstance(name, n.Variable)
        and any(each.family is name.family and each is not name and each.type == name.type for each in needed)
    }


def reuse_relatives(function: n.Function) -> None:
    """A variable that was one with an earlier one of its type is that one again, where that is in scope."""
    merged: dict[n.Variable, n.Variable] = {}
    mentions = Counter(variables(function.body))
    families = Counter(variable.family for variable in mentions)
    kin = Counter(variable.family for variable in {*mentions, *function.parameters})
    divided = {family for family, count in kin.items() if count > 1 and family is not None}
    if not divided:
        return
    reusable = divided - _overlapping_families(function.body)
    counters = {v for node in walk(function.body) if isinstance(node, n.ForEach) for v in bound_by(node)}

    def reuse_counter(loop: n.Loop, scope: list[n.Variable]) -> None:
        match loop.start:
            case [n.Declare(name, value)] if value and name.family in reusable:
                busy = {*variables(loop), *counters}
                idle = (v for v in scope if v.family is name.family and v.type == name.type and v not in busy)
                if relative := next(idle, None):
                    merged[name], loop.start = relative, [n.Assign(name, value)]

    def visit(body: n.Body, outer: list[n.Variable]) -> None:
        scope = list(outer)
        for at, statement in enumerate(body):
            if isinstance(statement, n.Declare) and (name := statement.variable).family in reusable:
                relatives = (v for v in scope if v.family is name.family and v.type == name.type)
                if (
                    statement.value
                    and not isinstance(name.type, t.Container)
                    and (relative := next(relatives, None))
                ):
                    merged[name] = relative
                    body[at] = n.Assign(name, statement.value, place=statement.place)
                else:
                    scope.append(name)
            if isinstance(statement, n.Loop):
                reuse_counter(statement, scope)
            own = [
                v for v in bound_by(statement) if isinstance(statement, n.ForEach) and statement.target is v
            ]
            for inner in bodies(statement):
                if not isinstance(statement, n.Loop) or inner is statement.body:
                    visit(inner, scope + own)

    def is_idle(statement: n.Statement) -> bool:
        """As `i = 0` is before a loop that has an `i` of its own."""
        if not isinstance(statement, n.Declare) or not isinstance(statement.value, n.Literal):
            return False
        name = statement.variable
        return (
            name.family is not None
            and not name.is_global
            and mentions[name] == 1
            and families[name.family] > 1
        )

    rewrite_statements(function.body, lambda statement: [] if is_idle(statement) else None)
    visit(function.body, [p for p in function.parameters if p.passing is n.Passing.VALUE])
    if merged:
        substitute(function.body, merged)


def initialise_variables(function: n.Function) -> None:
    """A variable that may be read before it is assigned starts at zero. One that is never used goes."""
    bare = [node for node in walk(function.body) if isinstance(node, n.Declare) and node.value is None]
    if not bare:
        return
    live, mentions = Liveness(function.body), Counter(variables(function.body))
    nested = {
        v for node in walk(function.body) if isinstance(node, n.Define | n.Lambda) for v in variables(node)
    }

    def initialised(statement: n.Statement) -> n.Body | None:
        if not isinstance(statement, n.Declare) or statement.value is not None:
            return None
        name = statement.variable
        if name.is_global or name in live.after[statement] or name in nested:
            statement.value = zero_of(name.type)
        elif mentions[name] == 1:
            return []
        return None

    rewrite_statements(function.body, initialised)
