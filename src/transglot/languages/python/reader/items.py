"""The items of a container: subscripts, slices, the targets of loops, and comprehensions."""

import ast
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import field, may_fail
from transglot.ir.constants import NULL, constant_value, integer
from transglot.ir.lattice import is_mutable, required
from transglot.ir.places import after, is_cheap, pinned, targets_of
from transglot.ir.refusal import Refusal, Untypable
from transglot.ir.traversal import calls, variables
from transglot.ir.types import Kind
from transglot.languages.python.reader.expressions import PythonExpressions, described


class PythonItems(PythonExpressions):
    def read_Subscript(self, node: ast.Subscript) -> n.Expr:
        return self.item_of(self.value(node.value), node)

    def item_of(self, whole: n.Expr, node: ast.Subscript) -> n.Expr:
        whole = self.coerce(whole, t.STR) if whole.type == t.CHAR else whole
        if isinstance(node.slice, ast.Slice):
            return self._slice(whole, node.slice)
        index = self.expression(node.slice)
        known = constant_value(index)
        match whole.type:
            case t.MapOf(missing=None):
                return self.call("map.at", whole, index)
            case t.MapOf(missing=ast.expr() as default):
                return self.call("map.ensure", whole, index, self.expression(default))
            case t.MapOf():
                return self.call("map.get_or", whole, index, integer(0, t.BIG))
            case t.TupleOf(items) if known is not None and -len(items) <= known < len(items):
                return field(whole, known % len(items))
            case t.TupleOf() | t.ListOf() if known == -1:
                return self.call("list.last", whole)
        before: n.Body = []
        if known is not None and known < 0:
            whole = pinned(whole, before)
            index = self.call("sub", self.call("len", whole), integer(-known))
        elif known is None:
            index = self.macro_index(index)
        return after(
            before, self.call("str.at" if isinstance(whole.type, t.Str) else "list.at", whole, index)
        )

    def macro_index(self, index: n.Expr) -> n.Expr:
        if not isinstance(required(self.operand(index).type), t.Int | t.Float | t.Bool):
            raise Untypable(f"{index.type} as an index")
        return self.call("from_either_end", self.coerce(index, t.BIG))

    def _slice(self, whole: n.Expr, bounds: ast.Slice) -> n.Expr:
        whole = self.listed(whole) if isinstance(whole.type, t.TupleOf) else whole
        start, stop, step = (each and self.value(each) for each in (bounds.lower, bounds.upper, bounds.step))
        if step and constant_value(step) == -1 and not start and not stop:
            made = self.call("str.reversed" if isinstance(whole.type, t.Str) else "list.reversed", whole)
            return self.macro_frozen(made) if getattr(whole.type, "kind", None) is Kind.FROZEN else made
        if step and constant_value(step) != 1:
            return self.call("slice.stepped", whole, start or NULL, stop or NULL, step)
        if not start and not stop:
            return whole if isinstance(whole.type, t.Str) else self.call("copy", whole)
        before: n.Body = []
        whole = whole if stop else pinned(whole, before)
        return after(
            before, self.call("slice.clamped", whole, start or integer(0), stop or self.call("len", whole))
        )

    def pattern(self, target: ast.expr, item: t.Type) -> n.Expr:
        """The variables of a loop, widened to hold their parts of each item."""
        if isinstance(target, ast.Name):
            self.widen(variable := self.webs.variables[target], item)
            return variable
        if not isinstance(target, ast.Tuple | ast.List):
            raise Refusal(f"{described(target)} as the target of a loop")
        return self.call("tuple.of", *map(self.pattern, target.elts, self.unpacked(item, len(target.elts))))

    def unpacked(self, whole: t.Type, count: int) -> Sequence[t.Type]:
        match required(whole):
            case t.TupleOf(items) if len(items) == count:
                return items
            case t.ListOf(item):
                return [item] * count
            case t.Str():
                return [t.CHAR] * count
            case t.Unknown():
                return [t.UNKNOWN] * count
        raise Untypable(f"unpacking {whole} into {count} values")

    def looping(self, target: ast.expr, iterable: ast.expr) -> tuple[n.Expr, n.Expr]:
        items = self.listed(self.expression(iterable))
        pattern = self.pattern(target, t.inner_types(items.type)[0])
        match pattern, items:
            case n.Call("tuple.of", (_, row)), n.Call("enumerate", (rows, _)) if is_mutable(
                row.type
            ) and isinstance(row, n.Variable):
                self.widen(rows, t.ListOf(row.type, kind=Kind.FROZEN))
            case n.Variable(), _ if is_mutable(pattern.type) or isinstance(pattern.type, t.FunctionOf):
                self.widen(items, t.ListOf(pattern.type, kind=Kind.FROZEN))
        return pattern, items

    def _clauses(self, generators: Sequence[ast.comprehension]) -> tuple[n.Clause, ...]:
        return tuple(
            n.Clause(*self.looping(each.target, each.iter), tuple(map(self.condition, each.ifs)))
            for each in generators
        )

    def read_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> n.Expr:
        clauses = self._clauses(node.generators)
        element = self.expression(node.elt)
        is_there = any(_shows_present(each, node.elt) for clause in node.generators for each in clause.ifs)
        return n.Comprehension(self.present(element) if is_there else element, clauses)

    def read_ListComp(self, node: ast.ListComp) -> n.Expr:
        made = self.read_GeneratorExp(node)
        match made:
            case n.Comprehension(
                element, (n.Clause(counter, n.Call("range", (n.Literal(0), count, n.Literal(1))), ()),)
            ):
                is_same = not set(targets_of(counter)).intersection(variables(element))
                if is_same and _is_filling(element, bool(self.function.cautions & n.Caution.EXACT)):
                    return self.call("list.filled", self.call("at_least_zero", count), element)
        return made

    def read_SetComp(self, node: ast.SetComp) -> n.Expr:
        return self.call("set.from", self.read_GeneratorExp(node))

    def read_DictComp(self, node: ast.DictComp) -> n.Expr:
        clauses = self._clauses(node.generators)
        entry = self.call("tuple.of", self.expression(node.key), self.expression(node.value))
        return self.macro_dict(self.call("map.from", n.Comprehension(entry, clauses)))


def _is_filling(item: n.Expr, is_wary: bool) -> bool:
    """Whether nothing could tell that a target evaluates it once, also for a list without room."""
    match item:
        case n.Call("list.filled", (count, inner)):
            return _is_filling(inner, is_wary) and (
                _is_filling(count, is_wary) if is_wary else is_cheap(count)
            )
        case n.Call("list.of" | "set.of" | "map.of", parts):
            return all(_is_filling(each, is_wary) for each in parts)
    return is_cheap(item) and not is_mutable(item.type) and not any(map(may_fail, calls(item)))


def _shows_present(test: ast.expr, value: ast.expr) -> bool:
    """Whether a value is not None if the test holds."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return any(_shows_present(each, value) for each in test.values)
    return ast.unparse(test).removesuffix(" is not None") == ast.unparse(value)
