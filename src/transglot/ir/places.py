"""Places, which are variables, fields and the parts of them, and what it is safe to evaluate twice."""

from collections.abc import Iterable, Iterator, Sequence

from transglot.ir.nodes import (
    Assign,
    Block,
    Body,
    Call,
    Comprehension,
    Declare,
    Define,
    Expr,
    ForEach,
    Invoke,
    Lambda,
    Literal,
    Member,
    Node,
    Passing,
    Try,
    Update,
    Variable,
)  # fmt: skip
from transglot.ir.operations import ACTING, ITEM_ACCESS, MUTATING, SAME_OBJECT
from transglot.ir.traversal import expressions, operands, variables, walk
from transglot.ir.types import Container, ObjectOf, Str, Type

_MOST_CHEAP_LEAVES = 9
_PARTS = ITEM_ACCESS | {"str.at", "str.at_or_end"}
_NAMING = ("unwrap", "nonempty", "object.view")


def root_of(expr: Expr) -> tuple[Variable, int] | None:
    """The variable that an expression is a part of, and how many levels down."""
    depth = 0
    while isinstance(expr, Call) and (expr.op in ITEM_ACCESS or expr.op in SAME_OBJECT):
        depth += expr.op in ITEM_ACCESS and expr.op != "tuple.get"
        expr = expr.args[0]
    if isinstance(expr, Member):
        return expr.field, depth
    return (expr, depth) if isinstance(expr, Variable) else None


def holder_of(expr: Expr) -> Expr | None:
    """The object in whose field a place lies."""
    while isinstance(expr, Call) and (expr.op in ITEM_ACCESS or expr.op in SAME_OBJECT):
        expr = expr.args[0]
    return expr.whole if isinstance(expr, Member) else None


def variable_of(place: Expr) -> Variable | None:
    """The variable or field that a place is, as a whole."""
    return place.field if isinstance(place, Member) else place if isinstance(place, Variable) else None


def is_place(expr: Expr) -> bool:
    """Whether it names an object that exists, rather than making one."""
    while isinstance(expr, Call) and (expr.op in ITEM_ACCESS or expr.op in _NAMING):
        expr = expr.args[0]
    return isinstance(expr, Variable | Member)


def targets_of(target: Expr) -> Iterator[Expr]:
    if isinstance(target, Call) and target.op == "tuple.of":
        for part in target.args:
            yield from targets_of(part)
    else:
        yield target


def assigned_by(node: Node) -> Iterable[Expr]:
    """The places that one node assigns to."""
    if type(node) is Variable or type(node) is Call or type(node) is Literal:
        return ()
    match node:
        case Assign() | Update() | ForEach():
            return targets_of(node.target)
        case Declare():
            return (node.variable,)
        case Invoke():
            pairs = zip(node.function.parameters, node.args, strict=False)
            return [arg for p, arg in pairs if p.passing is Passing.REFERENCE]
        case Comprehension():
            return [target for clause in node.clauses for target in targets_of(clause.target)]
    return ()


def bound_by(node: Node) -> list[Variable]:
    """The variables that a node declares."""
    if type(node) in (Variable, Call, Literal, Assign):
        return []
    match node:
        case Declare():
            return [node.variable]
        case ForEach():
            return variables(node.target)
        case Lambda():
            return list(node.parameters)
        case Comprehension():
            return variables(clause.target for clause in node.clauses)
        case Try() | Define():
            return variables(expressions(node))
    return []


def declared_in(root: Node) -> set[Variable]:
    return {variable for node in walk(root) for variable in bound_by(node)}


def rebound(root: Node | Iterable[Node]) -> list[Variable]:
    """The variable of each assignment at or below the root."""
    return [place for node in walk(root) for place in assigned_by(node) if isinstance(place, Variable)]


def has_own_effect(node: Node) -> bool:
    """Calls of the file's functions count, whatever they do. `passes.effects` knows better."""
    if type(node) is Call:
        return node.op in MUTATING or node.op in ACTING
    return type(node) in (Invoke, Update, Block)


def is_pure(expr: Expr) -> bool:
    return not any(map(has_own_effect, walk(expr)))


def is_disturbed(value: Expr, by: Expr) -> bool:
    """Whether a number or string may come out otherwise if it is evaluated after another expression."""
    assigned = rebound(by)
    is_exposed = any(each.is_global or each in assigned for each in variables(value))
    return not isinstance(value.type, Container) and (is_exposed or not is_pure(value))


def is_cheap(expr: Expr) -> bool:
    """Whether writing it twice changes neither the meaning nor, by much, the time or the look."""
    if isinstance(expr, Variable | Literal | Lambda):
        return True
    nodes = walk(expr)
    leaves = sum(not isinstance(node, Call) for node in nodes) - 2 * sum(isinstance(n, Member) for n in nodes)
    return leaves <= _MOST_CHEAP_LEAVES and all(map(_is_cheap_step, nodes))


def _is_cheap_step(node: Node) -> bool:
    if not isinstance(node, Call):
        return isinstance(node, Variable | Literal | Member)
    if node.op == "map.ensure" or (node.op in ("list.of", "set.of", "map.of") and not node.args):
        return True  # The second time, the key is there.
    if node.op in MUTATING or node.op in ACTING or node.op in ("deep_copy", "object.copy"):
        return False
    if node.op in _PARTS or node.op in SAME_OBJECT or node.op in ("len", "is_empty"):
        return True
    scans = node.op.startswith(("list.", "str.", "regex."))
    return not scans and not isinstance(node.type, Container | Str)


def temporary(name: str, type_: Type) -> Variable:
    return Variable(name, type_, is_temporary=True)


def kept(expr: Expr, before: Body, name: str = "value") -> Variable:
    """A new variable that holds the value, declared at the end of `before`."""
    variable = temporary(name, expr.type)
    before.append(Declare(variable, expr))
    return variable


def pinned(expr: Expr, before: Body, name: str = "") -> Expr:
    """The same value or place, now cheap. What was not is evaluated at the end of `before`."""
    if is_cheap(expr):
        return expr
    if isinstance(expr, Block):
        before += expr.body
        return pinned(expr.value, before, name)
    if isinstance(expr, Member):
        return Member(pinned(expr.whole, before), expr.field)
    if isinstance(expr, Call) and (expr.op in _PARTS or expr.op in SAME_OBJECT):
        whole, *keys = operands(expr)
        return Call(expr.op, (pinned(whole, before), *(_pinned_key(key, before) for key in keys)), expr.type)
    if isinstance(expr.type, ObjectOf):
        name = name or expr.type.of.name[0].lower() + expr.type.of.name[1:]
    default = (
        "items" if isinstance(expr.type, Container) else "text" if isinstance(expr.type, Str) else "value"
    )
    return kept(expr, before, name or default)


def _pinned_key(key: Expr, before: Body) -> Expr:
    """The signs that an index counts from the end stay beside its list."""
    match key:
        case Call("convert", (Call("from_either_end") as inner,)) | Call("from_either_end" | "neg", (inner,)):
            return Call(key.op, (_pinned_key(inner, before),), key.type)
    return pinned(key, before, "index")


def steadied(place: Expr, assigned: Sequence[Expr], before: Body) -> Expr:
    """A cheap place that stays where it is when those are assigned, as `a[a[i]]` and `node.next` may not."""

    def is_moved(part: Expr) -> bool:
        read = (each for each in walk(part) if isinstance(each, Variable | Member | Call))
        return any(_may_be_one(each, other) for each in read for other in assigned)

    match place:
        case Member(whole, field) if isinstance(whole.type, ObjectOf) and not whole.type.is_value:
            return Member(kept(whole, before, "owner"), field) if is_moved(whole) else place
        case Member(whole, field):
            return Member(steadied(whole, assigned, before), field)
        case Call(op, (whole, *keys)) if op in _PARTS:
            fixed = (kept(key, before, "index") if is_moved(key) else key for key in keys)
            return Call(op, (steadied(whole, assigned, before), *fixed), place.type)
    return place


def _may_be_one(read: Expr, place: Expr) -> bool:
    return read.type == place.type and (root := root_of(read)) is not None and root == root_of(place)


def after(before: Body, value: Expr) -> Expr:
    return Block(before, value) if before else value
