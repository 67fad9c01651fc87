"""Walking and rewriting the IR. Only this module lists the children of each node."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from operator import attrgetter
from typing import Any

from transglot.ir.lattice import map_type
from transglot.ir.nodes import (
    Assign,
    Blank,
    Block,
    Body,
    Call,
    Case,
    Clause,
    Comment,
    Comprehension,
    Declare,
    Define,
    Evaluate,
    Expr,
    ForEach,
    Function,
    Handler,
    If,
    Invoke,
    Lambda,
    Literal,
    Loop,
    Member,
    Module,
    Node,
    Return,
    Statement,
    Switch,
    Throw,
    Try,
    Update,
    Variable,
)  # fmt: skip
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type

Change = Callable[[Expr], Expr]

# Most of the rules' time goes into walking, and a table by class is several times as quick as `match`.
_OPERANDS: Mapping[type, Callable[[Any], Sequence[Expr]]] = {
    Call: attrgetter("args"),
    Invoke: attrgetter("args"),
    Member: attrgetter("whole", "field"),
    Update: attrgetter("target", "value"),
    Lambda: lambda each: (*each.parameters, each.value),
    Block: lambda each: (each.value,),
    Comprehension: lambda each: (
        *(part for c in each.clauses for part in (c.iterable, c.target, *c.conditions)),
        each.element,
    ),
}
_EXPRESSIONS: Mapping[type, Callable[[Any], Sequence[Expr]]] = {
    Assign: attrgetter("target", "value"),
    Declare: lambda each: (each.variable, each.value) if each.value else (each.variable,),
    **dict.fromkeys((If, Loop), lambda each: (each.condition,)),
    **dict.fromkeys((Evaluate, Return), lambda each: (each.value,) if each.value else ()),
    Throw: lambda each: (each.detail,) if each.detail else (),
    ForEach: attrgetter("iterable", "target"),
    Switch: lambda each: (each.subject, *(value for case in each.cases for value in case.values)),
    Try: lambda each: [handler.variable for handler in each.handlers],
    Define: attrgetter("function.parameters"),
}
_BODIES: Mapping[type, Callable[[Any], Sequence[Body]]] = {
    If: attrgetter("body", "otherwise"),
    Loop: attrgetter("start", "body", "step"),
    ForEach: lambda each: (each.body,),
    Switch: lambda each: [case.body for case in each.cases],
    Try: lambda each: (each.body, *(handler.body for handler in each.handlers), each.cleanup),
    Define: lambda each: (each.function.body,),
}
_PARTS = {**_OPERANDS, **_EXPRESSIONS}


def operands(expr: Expr) -> Sequence[Expr]:
    return listed(expr) if (listed := _OPERANDS.get(type(expr))) else ()


def expressions(statement: Statement) -> Sequence[Expr]:
    """Those that a statement holds itself, with the variables that it declares."""
    return listed(statement) if (listed := _EXPRESSIONS.get(type(statement))) else ()


def bodies(statement: Statement) -> Sequence[Body]:
    return listed(statement) if (listed := _BODIES.get(type(statement))) else ()


def walk(root: Node | Iterable[Node]) -> list[Node]:
    """Every node at or below the root, each before its children."""
    found: list[Node] = []
    _gather(root if hasattr(root, "__iter__") else (root,), found)
    return found


def _gather(nodes: Iterable[Any], found: list[Node]) -> None:
    for node in nodes:
        found.append(node)
        kind = type(node)
        if kind is Variable or kind is Literal:
            continue
        if kind is Call:
            _gather(node.args, found)
        elif kind in _PARTS:
            if kind is Block:
                _gather(node.body, found)
            _gather(_PARTS[kind](node), found)
            if kind in _BODIES:
                for body in _BODIES[kind](node):
                    if body:
                        _gather(body, found)


def variables(root: Node | Iterable[Node]) -> list[Variable]:
    """Each mention, in order."""
    return [node for node in walk(root) if type(node) is Variable]


def calls(root: Node | Iterable[Node]) -> list[Call]:
    return [node for node in walk(root) if type(node) is Call]


def code_of(body: Body) -> Body:
    return [statement for statement in body if not isinstance(statement, Comment | Blank)]


def map_operands(expr: Expr, change: Change) -> Expr:
    if type(expr) is Call:
        return Call(expr.op, tuple(map(change, expr.args)), expr.type)
    if type(expr) is Variable or type(expr) is Literal:
        return expr
    match expr:
        case Invoke():
            return Invoke(expr.function, tuple(map(change, expr.args)))
        case Member():
            return Member(change(expr.whole), expr.field)
        case Update():
            return Update(change(expr.target), change(expr.value), expr.gives_old)
        case Lambda():
            return Lambda(expr.parameters, change(expr.value))
        case Block():
            map_expressions(expr.body, change)
            return Block(expr.body, change(expr.value))
    assert isinstance(expr, Comprehension)
    clauses = (
        Clause(change(c.target), change(c.iterable), tuple(map(change, c.conditions))) for c in expr.clauses
    )
    return Comprehension(change(expr.element), tuple(clauses))


def map_own_expressions(statement: Statement, change: Change) -> None:
    match statement:
        case Assign():
            statement.target, statement.value = change(statement.target), change(statement.value)
        case If() | Loop():
            statement.condition = change(statement.condition)
        case Declare() | Evaluate() | Return() if statement.value:
            statement.value = change(statement.value)
        case ForEach():
            statement.iterable, statement.target = change(statement.iterable), change(statement.target)
        case Throw() if statement.detail:
            statement.detail = change(statement.detail)
        case Switch():
            statement.subject = change(statement.subject)
            statement.cases = [Case(tuple(map(change, case.values)), case.body) for case in statement.cases]


def map_expressions(body: Body, change: Change) -> None:
    """Replace each whole expression of each statement. `change` sees to what lies below it."""
    for statement in body:
        try:
            map_own_expressions(statement, change)
        except Refusal as refusal:
            raise refusal.at(statement.place) from None
        for inner in bodies(statement):
            map_expressions(inner, change)


def bottom_up(change: Change) -> Change:
    def visit(expr: Expr) -> Expr:
        return change(map_operands(expr, visit))

    return visit


def rewrite(body: Body, change: Change) -> None:
    """Replace every expression, innermost first."""
    map_expressions(body, bottom_up(change))


def substituted(expr: Expr, values: Mapping[Variable, Expr]) -> Expr:
    return bottom_up(lambda each: values.get(each, each) if isinstance(each, Variable) else each)(expr)


def substitute(body: Body, values: Mapping[Variable, Expr]) -> None:
    map_expressions(body, lambda expr: substituted(expr, values))
    for node in walk(body):
        if isinstance(node, Declare) and isinstance(renamed := values.get(node.variable), Variable):
            node.variable = renamed


def all_bodies(body: Body) -> Iterator[Body]:
    """A body and those inside it, in expressions too, innermost first."""
    for node in reversed(walk(body)):
        if type(node) in _BODIES:
            yield from _BODIES[type(node)](node)
        elif type(node) is Block:
            yield node.body
    yield body


def rewrite_statements(body: Body, change: Callable[[Statement], Body | None]) -> None:
    """Replace every statement, innermost first. None keeps it. What replaces it inherits its place."""
    for each in all_bodies(body):
        written: Body = []
        for statement in each:
            try:
                replacement = change(statement)
            except Refusal as refusal:
                raise refusal.at(statement.place) from None
            if replacement is None:
                written.append(statement)
                continue
            for new in replacement:
                new.place = new.place or statement.place
                written.append(new)
        each[:] = written


def cloned(body: Body) -> Body:
    """Statements that can be changed apart from these, with the same variables and labels."""

    def fresh_blocks(expr: Expr) -> Expr:
        if isinstance(expr, Block):
            return Block(cloned(expr.body), fresh_blocks(expr.value))
        return map_operands(expr, fresh_blocks)

    copies = [copy(statement) for statement in body]
    for each in copies:
        map_own_expressions(each, fresh_blocks)
        if isinstance(each, If | Loop | ForEach | Try):
            each.body = cloned(each.body)
        match each:
            case If():
                each.otherwise = cloned(each.otherwise)
            case Loop():
                each.start, each.step = cloned(each.start), cloned(each.step)
            case Switch():
                each.cases = [Case(case.values, cloned(case.body)) for case in each.cases]
            case Try():
                each.handlers = [Handler(h.failures, h.variable, cloned(h.body)) for h in each.handlers]
                each.cleanup = cloned(each.cleanup)
    return copies


def with_nested(functions: Iterable[Function]) -> list[Function]:
    nested = (node.function for f in functions for node in walk(f.body) if type(node) is Define)
    return [*functions, *nested]


def retype(module: Module, change: Callable[[Type], Type]) -> None:
    """Apply `change` to every level of every type. It must give its own results back as they are."""
    known: dict[Type, Type] = {}

    def changed(type_: Type) -> Type:
        return known.get(type_) or known.setdefault(type_, map_type(type_, change))

    def retyped(expr: Expr) -> Expr:
        if type(expr) is Call:
            return Call(expr.op, expr.args, changed(expr.type))
        return Literal(expr.value, changed(expr.type), expr.base) if type(expr) is Literal else expr

    functions = module.functions
    for home in module.classes:
        home.bases = [replace(base, arguments=tuple(map(changed, base.arguments))) for base in home.bases]
        for each in home.fields:
            each.type = changed(each.type)
    for function in with_nested(functions):
        function.result = changed(function.result)
        function.defaults = list(map(bottom_up(retyped), function.defaults))
    for function in functions:
        for variable in {*function.parameters, *variables(function.body)}:
            variable.type = changed(variable.type)
        rewrite(function.body, retyped)
