"""Facts about control flow that need no analysis, and small restructurings built on them."""

from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.constants import FALSE, TRUE, text
from transglot.ir.nodes import (
    Body,
    Call,
    Evaluate,
    Expr,
    Failure,
    If,
    Jump,
    Label,
    Loop,
    Return,
    Statement,
    Switch,
    Throw,
    Try,
)
from transglot.ir.traversal import code_of, walk

_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def negated(condition: Expr) -> Expr:
    """The opposite condition, as a person would write it."""
    match condition:
        # Floats and sets are not totally ordered.
        case Call(op, (left, right)) if op in _OPPOSITES and isinstance(left.type, t.Int | t.Char | t.Str):
            return Call(_OPPOSITES[op], (left, right), t.BOOL)
        case Call("and" | "or" as op, parts):
            return Call("or" if op == "and" else "and", tuple(map(negated, parts)), t.BOOL)
    return call("not", condition)


def jumps_to(label: Label, body: Body, goes_on: bool | None = None) -> list[Jump]:
    jumps = (node for node in walk(body) if isinstance(node, Jump) and node.label is label)
    return [jump for jump in jumps if goes_on in (None, jump.goes_on)]


def completes(body: Body, trusts_exit: bool = False) -> bool:
    """Whether control can reach the end, by the rules of a compiler that does not evaluate conditions."""
    return all(statement_completes(statement, trusts_exit) for statement in body)


def statement_completes(statement: Statement, trusts_exit: bool = False) -> bool:
    match statement:
        case Return() | Throw() | Jump():
            return False
        case Evaluate(Call("exit")):
            return not trusts_exit
        case If(_, body, otherwise):
            return completes(body, trusts_exit) or completes(otherwise, trusts_exit)
        case Loop(condition, body, label):
            reaches_test = not statement.tests_last or completes(body) or bool(jumps_to(label, body, True))
            return (condition != TRUE and reaches_test) or bool(jumps_to(label, body, goes_on=False))
        case Switch(_, cases):
            return all(case.values for case in cases) or any(completes(c.body, trusts_exit) for c in cases)
        case Try(body, handlers, cleanup):
            return completes(cleanup) and any(map(completes, [body, *(handler.body for handler in handlers)]))
    return True


def left_early(body: Body, label: Label) -> Body:
    """A block that jumps to its own end, as branches where that is possible, else as a loop of one round."""
    if not jumps_to(label, body):
        return body
    structured = _without_jumps(body, label)
    return [Loop(FALSE, body, label, tests_last=True)] if structured is None else structured


def _without_jumps(body: Body, label: Label) -> Body | None:
    for at, statement in enumerate(body):
        if not jumps_to(label, [statement]):
            continue
        if isinstance(statement, Jump):
            return body[:at]
        if not isinstance(statement, If):
            return None
        branches, rest = [statement.body, statement.otherwise], body[at + 1 :]
        if all(map(completes, branches)) and code_of(rest)[:1] and not isinstance(code_of(rest)[0], Jump):
            return None  # The rest would have to be written twice.
        chosen, other = (_without_jumps(each + rest if completes(each) else each, label) for each in branches)
        if chosen is None or other is None:
            return None
        made = (
            If(statement.condition, chosen, other)
            if code_of(chosen)
            else If(negated(statement.condition), chosen + other)
        )
        made.place = statement.place
        return [*body[:at], made]
    return body


def stub_body(name: str) -> Body:
    """The checker knows a stub by this message."""
    return [Throw(Failure.UNSUPPORTED, text(f"{name} was not translated"))]
