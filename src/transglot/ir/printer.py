"""The IR as text, for tests and for people who work on a pass."""

from collections.abc import Iterable, Iterator

from transglot.ir import nodes as n
from transglot.ir.operations import operation


def show(module: n.Module) -> str:
    lines = [*map(_class, module.classes), *(line for each in module.functions for line in _function(each))]
    return "".join(f"{line}\n" for line in lines)


def _class(home: n.Class) -> str:
    members = _list(home.constants) if home.constants else ", ".join(map(_declared, home.fields))
    return f"class {home.type}{''.join(f' < {base}' for base in home.bases)} {{{members}}}"


def show_expression(expr: n.Expr) -> str:
    match expr:
        case n.Variable():
            return expr.name
        case n.Literal():
            return repr(expr.value)
        case n.Call():
            stated = f":{expr.type}" if operation(expr.op).result.name == "given" else ""
            return f"{expr.op}({_list(expr.args)}){stated}"
        case n.Invoke():
            return f"@{expr.function.name}({_list(expr.args)})"
        case n.Member():
            return f"{show_expression(expr.whole)}.{expr.field.name}"
        case n.Lambda():
            return f"fn({_list(expr.parameters)}) {show_expression(expr.value)}"
        case n.Update():
            mark = "=:" if expr.gives_old else ":="
            return f"({show_expression(expr.target)} {mark} {show_expression(expr.value)})"
        case n.Block():
            return f"{{{'; '.join([*map(str.strip, _body(expr.body)), show_expression(expr.value)])}}}"
    clauses = (
        f" for {_list([c.target])} in {_list([c.iterable])}"
        + "".join(f" if {_list([each])}" for each in c.conditions)
        for c in expr.clauses
    )
    return f"[{show_expression(expr.element)}{''.join(clauses)}]"


def _list(exprs: Iterable[n.Expr | None]) -> str:
    return ", ".join(show_expression(expr) for expr in exprs if expr)


def _declared(variable: n.Variable) -> str:
    return f"{'&' * (variable.passing is n.Passing.REFERENCE)}{variable.name}: {variable.type}"


def _function(function: n.Function) -> Iterator[str]:
    parameters = ", ".join(map(_declared, function.parameters))
    head = f"{function.role.name.lower()} {function.qualified_name}({parameters}) -> {function.result}"
    if function.refusal:
        yield f"{head} refused: {function.refusal.construct}"
    else:
        yield from _section(head, function.body)


def _section(head: str, body: n.Body) -> Iterator[str]:
    yield head
    yield from _body(body)


def _body(body: n.Body) -> Iterator[str]:
    return (f"  {line}".rstrip() for statement in body for line in _statement(statement))


def _statement(statement: n.Statement) -> Iterator[str]:
    match statement:
        case n.Declare(variable, value):
            yield f"var {_declared(variable)}" + (f" = {show_expression(value)}" if value else "")
        case n.Assign(target, value):
            yield f"{show_expression(target)} = {show_expression(value)}"
        case n.Evaluate(value):
            yield show_expression(value)
        case n.If(condition, body, otherwise):
            yield from _section(f"if {show_expression(condition)}", body)
            yield from _section("else", otherwise) if otherwise else ()
        case n.Loop(condition, body, label, start, step, tests_last):
            yield from _section("start", start) if start else ()
            head = f"{'repeat' if tests_last else 'loop'} {show_expression(condition)} {label.name}"
            yield from _section(head, body)
            yield from _section("step", step) if step else ()
        case n.ForEach(target, iterable, body, label):
            yield from _section(f"for {_list([target])} in {_list([iterable])} {label.name}", body)
        case n.Switch(subject, cases):
            yield f"switch {show_expression(subject)}"
            for case in cases:
                yield from _section(f"case {_list(case.values)}" if case.values else "default", case.body)
        case n.Jump(label, goes_on):
            yield f"{'continue' if goes_on else 'break'} {label.name}"
        case n.Return(value):
            yield f"return {_list([value])}"
        case n.Throw(failure, detail):
            yield f"throw {failure.name} {_list([detail])}"
        case n.Try(body, handlers, cleanup):
            yield from _section("try", body)
            for handler in handlers:
                failures = " ".join(failure.name for failure in handler.failures)
                yield from _section(f"catch {failures} as {handler.variable.name}", handler.body)
            yield from _section("finally", cleanup) if cleanup else ()
        case n.Define(function):
            yield from _function(function)
        case n.Comment(text):
            yield f"# {text!r}"
        case _:
            yield ""
