"""What ties the supplement to Python's own syntax: numbers that mix with built-in ones."""

import ast
from functools import partial

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import integer
from transglot.ir.places import kept, pinned, temporary
from transglot.ir.refusal import Untypable
from transglot.languages.python.reader.numerals import PythonNumerals

_NUMBERS = ("Fraction", "Decimal", "Complex")


class PythonSupplied(PythonNumerals):
    def _number_class(self, type_: t.Type) -> n.Class | None:
        home = type_.of if isinstance(type_, t.ObjectOf) else None
        return home if home and any(self.supplement.has(each, home.name) for each in _NUMBERS) else None

    def _lifted(self, home: n.Class | None, value: n.Expr) -> n.Expr:
        """A built-in number as an object of that class. Only complex numbers mix with floats."""
        made = self.named(home, "__init__")
        if not isinstance(made, n.Function) or not isinstance(value.type, t.Int | t.Float):
            return value
        wanted = made.stated[0].type
        if isinstance(value.type, t.Float) and wanted != t.F64:
            raise Untypable(f"a float as a `{made.name}`")
        return self.invoke_with(made, [self.macro_text(value) if wanted == t.STR else value])

    def _alike(self, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        home = self._number_class(left.type) or self._number_class(right.type)
        return (self._lifted(home, left), self._lifted(home, right)) if home else (left, right)

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        if self.classes and len(operands) == 2 and symbol not in ("**", "in"):
            operands = self._alike(*operands)
        return super().operator(symbol, *operands)

    def comparison(self, op: ast.cmpop, left: n.Expr, right: n.Expr) -> n.Expr:
        return super().comparison(op, *(self._alike(left, right) if self.classes else (left, right)))

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        home = self.class_named(node.func) if self.supplement.names and len(node.args) == 1 else None
        if home and self._number_class(home.type):
            value = self._lifted(home, self.value(node.args[0]))
            if value.type == home.type:
                return value
        if (
            (self.classes or self.has_unions)
            and node.args
            and self.path(node.func) == "sum"
            and not node.keywords
        ):
            items = self.expression(node.args[0])
            if isinstance(items.type, t.ListOf) and isinstance(items.type.item, t.ObjectOf | t.UnionOf):
                return self._total(items, self.value(node.args[1]) if node.args[1:] else integer(0, t.BIG))
            return self.reusing(node.args[0], items, partial(super().read_Call, node, is_statement))
        return super().read_Call(node, is_statement)

    def _total(self, items: n.Expr, start: n.Expr) -> n.Expr:
        before, each = n.Body(), temporary("item", t.inner_types(items.type)[0])
        items = pinned(items, before, "items")
        start = self._lifted(self._number_class(each.type), start)
        start = self.coerce(start, self.either(each.type, start.type) or each.type)
        total = kept(start, before, "total")
        step = n.Assign(total, self.coerce(self.operator("+", total, each), total.type))
        return n.Block([*before, n.ForEach(each, items, [step])], total)
