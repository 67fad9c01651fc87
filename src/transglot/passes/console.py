"""What only ever holds the console goes, and the console stands in its place."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, as_statements, call
from transglot.ir.constants import FALSE
from transglot.ir.lattice import required
from transglot.ir.places import after, variable_of
from transglot.ir.traversal import calls, code_of, rewrite, rewrite_statements, walk, with_nested

_CONSOLE = ("stdin", "stdout", "stderr")
_FILES = ("file.text", "writer.open")
_UNKNOWN = ""

Holder = n.Variable | n.Function


def use_console_directly(module: n.Module) -> None:
    functions = with_nested(module.accepted())
    used = {each.op for function in functions for each in calls(function.body)}
    throws = (node for function in functions for node in walk(function.body) if isinstance(node, n.Throw))
    if used.isdisjoint(_FILES) and all(each.failure is not n.Failure.FILE for each in throws):
        for function in functions:
            rewrite_statements(function.body, _without_file_handlers)
    if used.isdisjoint(_CONSOLE):
        return
    functions = _without_twins(module, functions)
    known = _consoles(functions)
    namesakes = Counter((each.home, each.name) for each in module.functions if each.role is not n.Role.SILENT)
    gone = {
        parameter
        for each in functions
        if namesakes[each.home, each.name] == 1 and not (each.overrides or each.overriders)
        for parameter in each.parameters
        if parameter in known
    }

    def direct(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Invoke(function, args):
                pairs = zip(function.parameters, args, strict=False)
                expr = n.Invoke(function, tuple(a for p, a in pairs if p not in gone))
            case n.Call("unwrap", (inner,)) if _is_console(inner):
                return inner
            case n.Call("is_null", (inner,)) if _is_console(inner):
                return FALSE
            case n.Call("write.flush" | "write.close", (inner,)) if _is_console(inner):
                return n.NOTHING
            case n.Call("write"):
                return NEUTRAL.simplified(expr)
            case n.Variable(is_field=False) if expr in known:
                return call(known[expr])
            case n.Member(whole, field) if field in known:
                return after(as_statements(whole), call(known[field]))
        return expr

    def without_store(statement: n.Statement) -> n.Body | None:
        match statement:
            case n.Declare(place, value) | n.Assign(place, value) if variable_of(place) in known:
                return as_statements(value) if value else []
        return None

    for function in functions:
        rewrite_statements(function.body, without_store)
    for function in module.accepted():
        rewrite(function.body, direct)
        rewrite_statements(function.body, _unless_idle)
        if function.role is n.Role.GLOBALS and not code_of(function.body):
            function.role = n.Role.SILENT
    for function in functions:
        pairs = zip(function.parameters[::-1], function.defaults[::-1], strict=False)
        function.defaults = [default for parameter, default in pairs if parameter not in gone][::-1]
        function.parameters = [each for each in function.parameters if each not in gone]
    for home in module.classes:
        home.fields = [each for each in home.fields if each not in known]


def _without_twins(module: n.Module, functions: list[n.Function]) -> list[n.Function]:
    """Overloads for several kinds of stream now have one signature. One that is idle, or only passes its
    stream on to another, goes."""
    groups = defaultdict[object, list[n.Function]](list)
    for each in module.accepted():
        if any(p.type in (t.READER, t.WRITER) for p in each.parameters):
            groups[each.home, each.name, *(p.type for p in each.parameters)].append(each)
    called = {node.function for f in functions for node in walk(f.body) if isinstance(node, n.Invoke)}
    heirs: dict[n.Function, n.Function] = {}
    for group in groups.values():
        idle = [each for each in group if each not in called or _only_passes_on(each)]
        heir = min(group, key=lambda each: (_only_passes_on(each), each not in called))
        heirs |= {each: heir for each in idle if each is not heir}

    def redirected(expr: n.Expr) -> n.Expr:
        is_twin = isinstance(expr, n.Invoke) and expr.function in heirs
        return n.Invoke(heirs[expr.function], expr.args) if is_twin and isinstance(expr, n.Invoke) else expr

    for twin in heirs:
        twin.role, twin.special, twin.body = n.Role.SILENT, "", []
    for function in module.accepted() if heirs else ():
        rewrite(function.body, redirected)
    return [each for each in functions if each not in heirs]


def _only_passes_on(function: n.Function) -> bool:
    match code_of(function.body):
        case [
            n.Evaluate(n.Call("construct", (_, n.Invoke(other, args))) | n.Invoke(other, args))
            | n.Return(n.Invoke(other, args))
        ]:
            return other.qualified_name == function.qualified_name and list(args) == function.parameters
    return False


def _is_console(expr: n.Expr) -> bool:
    return isinstance(expr, n.Call) and expr.op in _CONSOLE


def _consoles(functions: list[n.Function]) -> dict[Holder, str]:
    """What can hold only one of the console's streams, with the operation that gives that."""
    flows: list[tuple[Holder | None, n.Expr]] = []
    for function in functions:
        flows += zip(function.parameters[::-1], function.defaults[::-1], strict=False)
        for node in walk(function.body):
            match node:
                case n.Declare(place, value) | n.Assign(place, value) | n.Update(place, value) if value:
                    flows.append((variable_of(place), value))
                case n.Return(value) if value:
                    flows.append((function, value))
                case n.Invoke(callee, args):
                    for each in (callee, *callee.overriders):
                        flows += zip(each.parameters, args, strict=False)
    flows = [(holder, value) for holder, value in flows if required(value.type) in (t.READER, t.WRITER)]
    held = defaultdict[Holder | None, set[str]](set)

    def origins(value: n.Expr) -> set[str]:
        match value:
            case n.Call("unwrap" | "convert", (inner,)):
                return origins(inner)
            case n.Call(op):
                return {op if op in _CONSOLE else _UNKNOWN}
            case n.Literal():
                return set()
        holder = value.function if isinstance(value, n.Invoke) else variable_of(value)
        return held[holder] if holder else {_UNKNOWN}

    while growing := [(holder, value) for holder, value in flows if not origins(value) <= held[holder]]:
        for holder, value in growing:
            held[holder] |= origins(value)
    return {holder: min(ops) for holder, ops in held.items() if holder and len(ops) == 1 and min(ops)}


def _without_file_handlers(statement: n.Statement) -> n.Body | None:
    """Java has them around every read, though reading the console does not fail."""
    if not isinstance(statement, n.Try):
        return None
    statement.handlers = [each for each in statement.handlers if each.failures != (n.Failure.FILE,)]
    return _unless_idle(statement)


def _unless_idle(statement: n.Statement) -> n.Body | None:
    match statement:
        case n.Evaluate(n.NOTHING):
            return []
        case n.Try(body, [], []):
            return body
    return None


def reads_console(functions: Iterable[n.Function]) -> bool:
    return any(each.op == "stdin" for function in functions for each in calls(function.body))
