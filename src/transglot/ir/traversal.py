"""Walking and rewriting the IR. Only this module lists the children of each node."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace

from msgspec import Struct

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
_SIMPLE = frozenset({Assign, Declare, Evaluate, Return})


def operands(expr: Expr) -> Sequence[Expr]:
    match expr:
        case Call() | Invoke():
            return expr.args
        case Variable() | Literal():
            return ()
        case Member():
            return expr.whole, expr.field
        case Update():
            return expr.target, expr.value
        case Lambda():
            return (*expr.parameters, expr.value)
        case Block():
            return (expr.value,)
    parts = (part for c in expr.clauses for part in (c.iterable, c.target, *c.conditions))
    return (*parts, expr.element)


def expressions(statement: Statement) -> Sequence[Expr]:
    """Those that a statement holds itself, with the variables that it declares."""
    match statement:
        case Assign():
            return statement.target, statement.value
        case Declare():
            return (statement.variable, statement.value) if statement.value else (statement.variable,)
        case If() | Loop():
            return (statement.condition,)
        case Evaluate(value) | Return(value) | Throw(_, value):
            return (value,) if value else ()
        case ForEach():
            return statement.iterable, statement.target
        case Switch():
            return (statement.subject, *(value for case in statement.cases for value in case.values))
        case Try():
            return [handler.variable for handler in statement.handlers]
        case Define():
            return statement.function.parameters
    return ()


def bodies(statement: Statement) -> Sequence[Body]:
    if type(statement) in _SIMPLE:
        return ()
    match statement:
        case If():
            return statement.body, statement.otherwise
        case Loop():
            return statement.start, statement.body, statement.step
        case ForEach():
            return (statement.body,)
        case Switch():
            return [case.body for case in statement.cases]
        case Try():
            return (statement.body, *(handler.body for handler in statement.handlers), statement.cleanup)
        case Define():
            return (statement.function.body,)
    return ()


def walk(root: Node | Iterable[Node]) -> list[Node]:
    """Every node at or below the root, each before its children."""
    found: list[Node] = []
    if isinstance(root, Struct):
        _gather((root,), found)
    else:
        _gather(root, found)
    return found


def _gather(nodes: Iterable[Node], found: list[Node]) -> None:
    """Most of the rules' time is spent here, so the commonest nodes are told by their exact class."""
    for node in nodes:
        found.append(node)
        if type(node) is Variable or type(node) is Literal:
            continue
        if type(node) is Call:
            _gather(node.args, found)
        elif type(node) is Assign:
            _gather((node.target, node.value), found)
        elif isinstance(node, Statement):
            _gather(expressions(node), found)
            for body in bodies(node):
                _gather(body, found)
        else:
            if type(node) is Block:
                _gather(node.body, found)
            _gather(operands(node), found)


def variables(root: Node | Iterable[Node]) -> list[Variable]:
    """Each mention, in order."""
    return [node for node in walk(root) if type(node) is Variable]


def calls(root: Node | Iterable[Node]) -> list[Call]:
    return [node for node in walk(root) if type(node) is Call]


def code_of(body: Body) -> Body:
    return [statement for statement in body if not isinstance(statement, Comment | Blank)]


def map_operands(expr: Expr, change: Change) -> Expr:
    if isinstance(expr, (Variable, Literal)):
        return expr
    if isinstance(expr, Call):
        return Call(expr.op, tuple(map(change, expr.args)), expr.type)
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
        if type(node) is Variable or type(node) is Call or type(node) is Literal:
            continue
        if isinstance(node, Statement):
            yield from bodies(node)
        elif isinstance(node, Block):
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
            for new in [statement] if replacement is None else replacement:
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
    nested = (node.function for f in functions for node in walk(f.body) if isinstance(node, Define))
    return [*functions, *nested]


def retype(module: Module, change: Callable[[Type], Type]) -> None:
    """Apply `change` to every level of every type. It must give its own results back as they are."""
    known: dict[Type, Type] = {}

    def changed(type_: Type) -> Type:
        return known.get(type_) or known.setdefault(type_, map_type(type_, change))

    def retyped(expr: Expr) -> Expr:
        if isinstance(expr, Call):
            return Call(expr.op, expr.args, changed(expr.type))
        return Literal(expr.value, changed(expr.type), expr.base) if isinstance(expr, Literal) else expr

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
