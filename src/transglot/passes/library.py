"""Fitting operations to a target's table. One that has no row is replaced by its meaning, or refused."""

from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, as_statements, rewrites_of
from transglot.ir.places import after, is_cheap, is_place, kept, pinned
from transglot.ir.refusal import Refusal
from transglot.ir.table import Row, Table, in_context
from transglot.ir.terms import Bindings, Term
from transglot.ir.traversal import bodies, map_operands, map_own_expressions

_TRANSPARENT = frozenset({"strict", "lenient", "nonzero", "nonempty", "in_bounds", "known_key"})
"""Guards that a target needs a row for only if it would not fail, or not go on, by itself."""


class Fitter:
    def __init__(self, table: Table, otherwise: Callable[[n.Call], n.Expr | None] = lambda _: None) -> None:
        """`otherwise` gives the target's own meanings of what its table lacks."""
        self._table, self._otherwise = table, otherwise

    def __call__(self, function: n.Function) -> None:
        self._body(function.body)
        function.defaults = list(map(self._expression, function.defaults))

    def _body(self, body: n.Body) -> None:
        fitted: n.Body = []
        for statement in body:
            try:
                fitted += self._statement(statement)
            except Refusal as refusal:
                raise refusal.at(statement.place) from None
        body[:] = fitted

    def _statement(self, statement: n.Statement) -> n.Body:
        before: n.Body = []
        match statement:
            case n.Evaluate(value) if parts := self._in_context(before, "discard", value):
                [statement.value] = parts
            case n.Evaluate(value):
                made = as_statements(self._expression(value))
                for each in made:
                    each.place = statement.place
                return made
            case n.Assign(target, value) if parts := self._in_context(before, "store", target, value):
                statement.target, statement.value = parts
            case _:
                map_own_expressions(statement, self._expression)
        for inner in bodies(statement):
            self._body(inner)
        return [*before, statement]

    def _in_context(self, before: n.Body, context: str, *operands: n.Expr) -> tuple[n.Expr, ...]:
        use = in_context(context, *(map(self._unguarded, operands)))
        found = self._table.find(use)
        return self._by_row(use, *found, before).args if found else ()

    def _unguarded(self, expr: n.Expr) -> n.Expr:
        """Without the guards on its operands that the target has no use for."""
        if not isinstance(expr, n.Call) or not any(
            isinstance(a, n.Call) and a.op in _TRANSPARENT for a in expr.args
        ):
            return expr
        if (found := self._table.find(expr)) and any(
            part.name in _TRANSPARENT for part in found[0].term.parts()
        ):
            return expr
        idle = [isinstance(a, n.Call) and a.op in _TRANSPARENT and not self._table.find(a) for a in expr.args]
        args = (
            a.args[0] if is_idle and isinstance(a, n.Call) else a
            for a, is_idle in zip(expr.args, idle, strict=True)
        )
        return n.Call(expr.op, tuple(args), expr.type)

    def _expression(self, expr: n.Expr) -> n.Expr:
        expr = self._unguarded(expr)
        if isinstance(expr, n.Block):
            self._body(expr.body)
            return n.Block(expr.body, self._expression(expr.value))
        if not isinstance(expr, n.Call):
            return map_operands(expr, self._expression)
        if found := self._table.find(expr):
            before: n.Body = []
            fitted = self._by_row(expr, *found, before)
            return after(before, fitted)
        if expr.op in _TRANSPARENT:
            return self._expression(expr.args[0])
        if meaning := self._otherwise(expr) or _meaning(expr):
            return self._expression(meaning)
        if expr.op in self._table.built_in:
            return map_operands(expr, self._expression)
        if expr.op.startswith(("position", "address")):
            raise Refusal("a pointer or iterator as a value")
        raise Refusal(f"`{expr.op}` of {', '.join(str(arg.type) for arg in expr.args) or expr.type}")

    def _by_row(self, call: n.Call, row: Row, found: Bindings, before: n.Body) -> n.Call:
        """What the row's code writes twice is evaluated once, and so is all that comes before it."""
        named = row.term.holes() if row.repeated_holes else ()
        holes = [name for name in named if not isinstance(found[name], tuple)]
        costly = [
            at for at, name in enumerate(holes) if name in row.repeated_holes and not _is_cheap(found[name])
        ]
        early = set(holes[: costly[-1] + 1] if costly else ())

        def fitted(term: Term, expr: n.Expr) -> n.Expr:
            if term.operands is None or not isinstance(expr, n.Call):
                if term.name not in early:
                    return self._expression(expr)
                lines: n.Body = []
                value = pinned(expr, lines)
                value = value if _is_cheap(value) else kept(value, lines, "items")
                self._body(lines)
                before.extend(lines)
                return self._expression(value)
            patterns = [*term.operands, *term.operands[-1:] * (len(expr.args) - len(term.operands))]
            return n.Call(expr.op, tuple(map(fitted, patterns, expr.args)), expr.type)

        result = fitted(row.term, call)
        assert isinstance(result, n.Call)
        return result


def _is_cheap(bound: n.Expr | tuple[n.Expr, ...]) -> bool:
    """A container that is written twice must be the same object both times."""
    match bound:
        case tuple():
            return True
        case n.Call("view" | "nonempty", (whole, *_)) | n.Call(
            "list.from", (n.Variable(_, t.SetOf() | t.Str()) as whole,)
        ):
            return is_cheap(bound) and _is_cheap(whole)
        case n.Call(op, _, t.ListOf() | t.SetOf() | t.MapOf() | t.Str()):
            return is_cheap(bound) and is_place(bound) and op not in ("map.ensure", "map.get_or")
        case n.Literal(_, t.Str()):
            return False
    return is_cheap(bound)


def _meaning(call: n.Call) -> n.Expr | None:
    for pattern, meaning in rewrites_of(call.op, " := "):
        found: Bindings = {}
        if pattern.match(call, found):
            made = NEUTRAL.instantiate(meaning, found)
            return made if call.type == t.VOID else NEUTRAL.coerce(made, call.type)
    return None
