"""Code that runs before the program does, for targets in which only declarations stand outside functions."""

from transglot.ir import nodes as n
from transglot.ir.constants import zero_of
from transglot.ir.traversal import code_of
from transglot.passes.naming import Namer


def _declares_global(statement: n.Statement) -> bool:
    return isinstance(statement, n.Declare) and statement.variable.is_global


def move_out_initialisers(module: n.Module, namer: Namer) -> None:
    """A global whose value takes statements to make gets it from a function. Other statements become one
    function, and its call is all that stays."""
    functions = []
    for holder in module.functions:
        code = code_of(holder.body)
        if holder.role is n.Role.GLOBALS and not holder.refusal and not all(map(_declares_global, code)):
            *steps, last = code
            if (
                isinstance(last, n.Declare)
                and _declares_global(last)
                and not any(map(_declares_global, steps))
            ):
                functions.append(_maker(holder, steps, last, namer))
            else:
                functions += _runner(holder)
        functions.append(holder)
    module.functions = functions


def _maker(holder: n.Function, steps: n.Body, last: n.Declare, namer: Namer) -> n.Function:
    name = namer.joined(f"make {last.variable.name.lower().strip('_')}")
    maker = n.Function(
        name, holder.place, [], last.variable.type, [*steps, n.Return(last.value)], owner=holder
    )
    holder.body = [n.Declare(last.variable, n.Invoke(maker, ()))]
    return maker


def _runner(holder: n.Function) -> list[n.Function]:
    declared = n.Function("", holder.place, role=n.Role.GLOBALS, owner=holder, home=holder.home)
    runner = n.Function("initialise", holder.place, owner=holder)
    for statement in holder.body:
        if not isinstance(statement, n.Declare) or not _declares_global(statement):
            runner.body.append(statement)
            continue
        variable, value = statement.variable, statement.value
        variable.is_constant = False
        declared.body.append(n.Declare(variable, zero_of(variable.type)))
        runner.body += [n.Assign(variable, value, place=statement.place)] if value else []
    holder.body = [n.Evaluate(n.Invoke(runner, ()))]
    return [declared, runner] if declared.body else [runner]
