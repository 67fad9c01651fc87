"""Control flow that a target lacks, in terms of what it has."""

from collections.abc import Callable
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir.build import call
from transglot.ir.constants import FALSE, TRUE, text
from transglot.ir.flow import completes, negated, statement_completes
from transglot.ir.places import pinned, temporary
from transglot.ir.traversal import all_bodies, cloned, rewrite_statements, walk
from transglot.ir.types import BOOL, VOID


def with_steps_inside(loop: n.Loop) -> None:
    """Move the step, and a test that comes last, to wherever a round ends."""
    ending = loop.step
    if loop.tests_last and loop.condition != TRUE:
        leave = n.Jump(loop.label)
        ending = [*ending, leave if loop.condition == FALSE else n.If(negated(loop.condition), [leave])]

    def before_jump(statement: n.Statement) -> n.Body | None:
        is_continue = isinstance(statement, n.Jump) and statement.label is loop.label and statement.goes_on
        return [*cloned(ending), statement] if is_continue else None

    rewrite_statements(loop.body, before_jump)
    loop.body += ending if completes(loop.body) else []
    loop.condition = TRUE if loop.tests_last else loop.condition
    loop.step, loop.tests_last = [], False


def use_plain_loops(function: n.Function) -> None:
    """For a target whose loops have only a condition."""

    def plain(loop: n.Statement) -> n.Body | None:
        if not isinstance(loop, n.Loop):
            return None
        with_steps_inside(loop)
        start, loop.start = loop.start, []
        return [*start, loop]

    rewrite_statements(function.body, plain)


def use_flags_for_far_jumps(function: n.Function) -> None:
    """A jump out of several loops leaves one at a time."""

    def leave_first(loop: n.Statement) -> n.Body | None:
        if not isinstance(loop, n.Loop | n.ForEach):
            return None
        own = {node.label for node in walk(loop) if isinstance(node, n.Loop | n.ForEach)}
        flags: dict[tuple[n.Label, bool], n.Variable] = {}

        def flagged(jump: n.Statement) -> n.Body | None:
            if not isinstance(jump, n.Jump) or jump.label in own:
                return None
            flag = flags.setdefault(
                (jump.label, jump.goes_on), temporary("skip" if jump.goes_on else "done", BOOL)
            )
            return [n.Assign(flag, TRUE), n.Jump(loop.label)]

        rewrite_statements(loop.body, flagged)
        onward = (n.If(flag, [n.Jump(*jump)]) for jump, flag in flags.items())
        return [*(n.Declare(flag, FALSE) for flag in flags.values()), loop, *onward]

    rewrite_statements(function.body, leave_first)


def use_branches_for_switches(function: n.Function, keeps: Callable[[n.Switch], bool]) -> None:
    def branches(switch: n.Statement) -> n.Body | None:
        if not isinstance(switch, n.Switch) or keeps(switch):
            return None
        before: n.Body = []
        subject = pinned(switch.subject, before)
        chain: n.Body = []
        for case in reversed(switch.cases):
            tests = [call("eq", subject, value) for value in case.values]
            chain = (
                [n.If(reduce(lambda a, b: call("or", a, b), tests), case.body, chain)] if tests else case.body
            )
        return [*before, *chain]

    rewrite_statements(function.body, branches)


def drop_unreachable(function: n.Function) -> None:
    """Also a last `return` that says nothing. Comments stay."""
    for body in all_bodies(function.body):
        end = next((at for at, each in enumerate(body) if not statement_completes(each)), len(body))
        body[end + 1 :] = [each for each in body[end + 1 :] if isinstance(each, n.Comment)]
    if len(function.body) > 1 and isinstance(last := function.body[-1], n.Return) and last.value is None:
        function.body.pop()


def fail_at_the_end(function: n.Function) -> None:
    """For a target that insists on a result from every path."""
    if function.result != VOID and not function.is_constructor and completes(function.body):
        function.body.append(n.Throw(n.Failure.STATE, text("no result for this input")))
