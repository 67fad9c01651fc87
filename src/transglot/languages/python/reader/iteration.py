"""Python's generators and iterators, and loops over objects."""

import ast

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import field
from transglot.ir.constants import integer
from transglot.ir.functional import as_comprehension
from transglot.ir.iterators import Iterators, iterated
from transglot.ir.lattice import is_known
from transglot.ir.places import after, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.objects import PythonObjects
from transglot.languages.python.reader.webs import Webs
from transglot.passes.laziness import collected, is_lazy


class PythonIteration(PythonObjects):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.iterators = Iterators(self.module, lambda: self.function.place, "has next", can_remove=False)
        self.generators: set[n.Function] = set()

    def yielding(self, node: ast.Yield | ast.YieldFrom) -> n.Body:
        if self.function not in self.generators or node.value is None:
            raise Refusal("a `yield` without a value, or in a nested function")
        value = self.operand(self.expression(node.value))
        if isinstance(node, ast.Yield):
            return [self._given(value)]
        items = self.listed(value)
        each = temporary("item", t.inner_types(items.type)[0])
        return [n.ForEach(each, items, [self._given(each)])]

    def _given(self, value: n.Expr) -> n.Statement:
        function = self.function
        self.widen_result(function, self.iterators.of(value.type))
        if (item := iterated(function.result)) is None:
            raise Refusal("a generator of unrelated values")
        return n.Evaluate(n.Call("yield", (self.coerce(value, item),), t.VOID))

    def read_Yield(self, _: ast.Yield) -> n.Expr:
        raise Refusal("a `yield` whose value is used")

    def _iterator_of(self, whole: n.Expr) -> n.Expr | None:
        made = whole if iterated(whole.type) else self.special(whole, "iter")
        if made and not is_known(iterated(made.type) or made.type):
            raise Pending("an iterator whose items' type cannot be inferred")
        return self.present(made) if made and iterated(made.type) else None

    def listed(self, expr: n.Expr) -> n.Expr:
        if not self.home_of(expr):
            return super().listed(expr)
        if iterator := self._iterator_of(expr):
            return self.iterators.drained(iterator)
        before, at = n.Body(), temporary("i", t.BIG)
        if all(self.named(self.home_of(expr), name) for name in ("__len__", "__getitem__")):
            length = self.special(whole := pinned(expr, before), "len")
            if length and (item := self.special(whole, "getitem", at)):
                every = self.call("range", integer(0), length, integer(1))
                return after(before, n.Comprehension(item, (n.Clause(at, every),)))
        return super().listed(self.as_tuple(expr))

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        """`in` takes from an iterator up to the item that it finds."""
        home = self.home_of(operands[-1])
        if symbol != "in" or not home or not any(each.is_iterator for each in home.lineage()):
            return super().operator(symbol, *operands)
        before, items = n.Body(), as_comprehension(self.listed(operands[1]))
        is_found = self.comparison(ast.Eq(), items.element, pinned(operands[0], before))
        return after(before, self.call("list.any", n.Comprehension(is_found, items.clauses)))

    def stored(self, value: n.Expr, place: n.Expr) -> n.Expr:
        is_listed = isinstance(place.type, t.ListOf) and self.home_of(value) and self._iterator_of(value)
        return super().stored(self.listed(value) if is_listed else value, place)

    def read_ListComp(self, node: ast.ListComp) -> n.Expr:
        made = super().read_ListComp(node)
        return collected(made) if is_lazy(made) else made

    def macro_iterator(self, whole: n.Expr) -> n.Expr:
        return self._iterator_of(whole) or self.iterators.over(self.listed(whole))

    def macro_next(self, items: n.Expr, *default: n.Expr) -> n.Expr:
        if not self.home_of(self.operand(items)):
            return super().macro_next(items, *default)
        if not default and (own := self.special(items, "next")):
            return own
        if (iterator := self._iterator_of(items)) is None:
            raise Mismatch(f"`next` of {items.type}")
        before: n.Body = []
        iterator = pinned(iterator, before, "iterator") if default else iterator
        item = self.iterators.next(iterator)
        return after(
            before,
            self.call("choose", self.iterators.has_next(iterator), item, *default) if default else item,
        )

    def macro_lazy(self, items: n.Expr) -> n.Expr:
        if not is_lazy(items := self.listed(items)):
            raise Mismatch("a list where an iterator is needed")
        return items

    def looping(self, target: ast.expr, iterable: ast.expr) -> tuple[n.Expr, n.Expr]:
        """A named tuple that the target takes apart becomes a plain one first."""
        if not self.records or not isinstance(target, ast.Tuple | ast.List):
            return super().looping(target, iterable)
        items = self.listed(self.expression(iterable))
        each = temporary("item", t.inner_types(items.type)[0])
        if (plain := self._taken_apart(each, target)) is not each:
            items = n.Comprehension(plain, (n.Clause(each, items),))
        return self.reusing(iterable, items, lambda: PythonObjects.looping(self, target, iterable))

    def _taken_apart(self, whole: n.Expr, target: ast.expr) -> n.Expr:
        if not isinstance(target, ast.Tuple | ast.List):
            return whole
        plain = self.as_tuple(whole)
        if not isinstance(plain.type, t.TupleOf) or len(plain.type.items) != len(target.elts):
            return whole
        parts = [field(plain, at) for at in range(len(target.elts))]
        changed = list(map(self._taken_apart, parts, target.elts))
        return plain if changed == parts else self.call("tuple.of", *changed)
