"""Values that have one of several types. A use is read for each type that can serve it."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from typing import NamedTuple, cast

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import FALSE, NULL, TRUE, zero_of
from transglot.ir.lattice import essence, is_known, required, same_choice, union_of
from transglot.ir.places import after, is_pure, pinned
from transglot.ir.refusal import Mismatch, Untypable
from transglot.ir.types import Type
from transglot.languages.python.reader.annotations import PythonAnnotations
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.trees import placed
from transglot.languages.python.walking import children, descendants
from transglot.languages.reading.objects import first_that_holds

_ORDERING = ("min()", "max()", "sorted()", ".sort()")
_NUMBERS = {t.BOOL, t.BIG, t.F64}


class _Test(NamedTuple):
    condition: ast.expr
    subject: ast.expr
    holds: bool


class PythonUnions(PythonAnnotations):
    _is_choosing = False
    _key: ast.expr | None = None
    """The function by which the call at hand orders its items."""

    def by_choice(self, value: n.Expr, use: Callable[[n.Expr], n.Expr], may_test: bool = True) -> n.Expr:
        """Where the value has a type that cannot serve, Python raises, and so does the cast."""
        before, made = n.Body(), dict[Type, n.Expr]()
        held = pinned(value := self.present(value), before)
        for choice in t.inner_types(value.type):
            count, outer, self._is_choosing = len(self.refusals), self._is_choosing, True
            try:
                made[choice] = use(_cast(held, choice))
            except Pending:
                raise
            except Untypable:
                del self.refusals[count:]
            finally:
                self._is_choosing = outer
        if len(made) == 1:
            return use(_cast(value, *made)) if before else next(iter(made.values()))
        if not made or not may_test:
            raise Mismatch(f"this use of {value.type}")
        tests = [each for each in made.values() if each.type == t.BOOL]
        if len(tests) == len(t.inner_types(value.type)) and FALSE in tests:
            return after(before, self._any_of(held, made))
        choices = [(self.call("any.holds", held, zero_of(choice)), each) for choice, each in made.items()]
        return after(before, first_that_holds(choices, self._chosen))

    def _any_of(self, value: n.Expr, tests: dict[Type, n.Expr]) -> n.Expr:
        open_ = (
            self.call("and", self.call("any.holds", value, zero_of(choice)), test)
            for choice, test in tests.items()
            if test != FALSE
        )
        return reduce(partial(self.call, "or"), open_, cast(n.Expr, FALSE))

    def _chosen(self, test: n.Expr, one: n.Expr, other: n.Expr) -> n.Expr:
        if one.type != other.type and (both := union_of(one.type, other.type, is_exact=True)):
            one, other = self.coerce(one, both), self.coerce(other, both)
        return self.call("choose", test, one, other)

    def coerce(self, expr: n.Expr, wanted: Type) -> n.Expr:
        if not self.has_unions or essence(expr.type) == essence(wanted) or wanted == t.UNKNOWN:
            return super().coerce(expr, wanted)
        match expr:
            case n.Call("convert", (inner,), t.UnionOf()) if is_known(inner.type):
                return self.coerce(inner, wanted)
            case n.Call("choose") | n.Block() if isinstance(expr.type, t.UnionOf) and isinstance(
                wanted, t.UnionOf
            ):
                return super().coerce(expr, wanted)
        if isinstance(expr.type, t.UnionOf) and not isinstance(wanted, t.OptionalOf):
            return self.by_choice(expr, partial(self._as_choice, wanted))
        if isinstance(wanted, t.UnionOf) and not isinstance(expr.type, t.OptionalOf | t.Unknown):
            choice = next((each for each in wanted.items if same_choice(each, expr.type)), None)
            if choice is None:
                raise Mismatch(f"{expr.type} where {wanted} is needed")
            return n.Call("convert", (self.coerce(expr, choice),), wanted)
        return super().coerce(expr, wanted)

    def _as_choice(self, wanted: Type, value: n.Expr) -> n.Expr:
        if not isinstance(wanted, t.UnionOf) and not self.common(value.type, wanted):
            raise Mismatch(f"{value.type} where {wanted} is needed")
        return self.coerce(value, wanted)

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        at = next((at for at, e in enumerate(operands) if _is_union(e)), None) if self.has_unions else None
        is_item = at == 0 and symbol == "in" and operands[0].type in t.inner_types(operands[1].type)[:1]
        if at is None or is_item:
            return super().operator(symbol, *operands)
        before: n.Body = []
        held = [pinned(each, before) for each in operands]
        return after(before, self.by_choice(held[at], partial(self._operating, symbol, held, at)))

    def _operating(self, symbol: str, operands: Sequence[n.Expr], at: int, value: n.Expr) -> n.Expr:
        whole = operands[-1].type
        if (symbol, at) == ("in", 0) and isinstance(whole, t.Container):
            key = t.inner_types(whole)[0]
            if not self.common(key, value.type) and not isinstance(key, t.UnionOf):
                return FALSE
        return self.operator(symbol, *operands[:at], value, *operands[at + 1 :])

    def comparison(self, op: ast.cmpop, left: n.Expr, right: n.Expr) -> n.Expr:
        """Numbers of different types can be equal."""
        is_mixed = self.has_unions and isinstance(op, ast.Eq) and (_is_union(left) or _is_union(right))
        numbers = [_NUMBERS.intersection(t.nested_types(each.type)) for each in (left, right) if is_mixed]
        if not (is_mixed and all(numbers) and len(set.union(*numbers)) > 1):
            return super().comparison(op, left, right)
        before: n.Body = []
        held = pinned(left, before), pinned(right, before)
        one, other = held if _is_union(left) else held[::-1]
        return after(before, self._unless_null(one, partial(self.comparison, op, other)))

    def integer_for(self, real: t.Float) -> Type | None:
        return None if self._is_choosing else super().integer_for(real)

    def macro_truth(self, value: n.Expr) -> n.Expr:
        is_union = isinstance(value.type, t.UnionOf)
        return self.by_choice(value, self.macro_truth) if is_union else super().macro_truth(value)

    def shown(self, value: n.Expr, is_quoted: bool) -> n.Expr:
        if not isinstance(value.type, t.UnionOf):
            return super().shown(value, is_quoted)
        return self.by_choice(value, self.macro_repr if is_quoted else self.macro_text)

    def listed(self, expr: n.Expr) -> n.Expr:
        return self.by_choice(expr, self.listed) if _is_union(expr) else super().listed(expr)

    def is_instance(self, value: n.Expr, kind: ast.expr) -> n.Expr:
        if not _is_union(value):
            return super().is_instance(value, kind)
        return self._unless_null(value, lambda each: self.is_instance(each, kind))

    def is_exactly(self, value: n.Expr, kind: ast.expr) -> n.Expr:
        if not _is_union(value):
            return super().is_exactly(value, kind)
        return self._unless_null(value, lambda each: self.is_exactly(each, kind))

    def name_of_type(self, value: n.Expr) -> n.Expr:
        is_union = isinstance(value.type, t.UnionOf)
        return self.by_choice(value, self.name_of_type) if is_union else super().name_of_type(value)

    def _unless_null(self, value: n.Expr, test: Callable[[n.Expr], n.Expr]) -> n.Expr:
        before: n.Body = []
        made = self.by_choice(value := pinned(value, before), test)
        if isinstance(value.type, t.OptionalOf):
            made = self.call("and", self.call("not", self.call("is_null", value)), made)
        return after(before, made)

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        if self.has_unions and self.shape(node).label in _ORDERING:
            node = self._with_key(node)
        read = partial(super().read_Call, node, is_statement)
        return self._by_operands(node, read) if self.has_unions else read()

    def _with_key(self, node: ast.Call) -> ast.Call:
        """Numbers of both kinds are ordered as floats."""
        self._key = next((each.value for each in node.keywords if each.arg == "key"), None)
        given = [self.expression(each).type for each in node.args or [getattr(node.func, "value", node.func)]]
        if self._key or not any(map(_is_numeric, given if given[1:] else t.inner_types(given[0])[:1])):
            return node
        key = ast.keyword("key", placed(ast.Name("float", ast.Load()), node))
        return ast.copy_location(ast.Call(node.func, node.args, [*node.keywords, key]), node)

    def function_value(self, node: ast.expr, parameters: Sequence[Type]) -> n.Expr:
        is_key, made = node is self._key, super().function_value(node, parameters)
        if is_key and isinstance(made, n.Lambda) and _is_numeric(required(made.value.type)):
            return n.Lambda(made.parameters, self.coerce(made.value, t.F64))
        return made

    def read_Attribute(self, node: ast.Attribute) -> n.Expr:
        read = partial(super().read_Attribute, node)
        return self._by_operands(node, read) if self.has_unions else read()

    def read_Subscript(self, node: ast.Subscript) -> n.Expr:
        read = partial(super().read_Subscript, node)
        return self._by_operands(node, read) if self.has_unions else read()

    def _by_operands(
        self, node: ast.Call | ast.Attribute | ast.Subscript, read: Callable[[], n.Expr]
    ) -> n.Expr:
        """What cannot be read as it is, is read for each type of its first operand that has several."""
        count = len(self.refusals)
        try:
            return read()
        except Pending:
            raise
        except Untypable:
            for at, operand in enumerate(_operands(node)):
                kept = len(self.refusals)
                value = self.expression(operand)
                del self.refusals[kept:]
                if _is_union(value):
                    del self.refusals[count:]
                    again = partial(self.reusing, operand, read=lambda: self._by_operands(node, read))
                    return self.by_choice(value, again, may_test=not at or is_pure(value))
            raise

    def read_List(self, node: ast.List) -> n.Expr:
        made = super().read_List(node)
        if not (self.wishes.has_mixed_lists and isinstance(made, n.Call) and made.op == "tuple.of"):
            return made
        apart = sorted(
            t.inner_types(made.type), key=lambda each: isinstance(each, t.Scalar) and each != t.CHAR
        )
        item = reduce(lambda left, right: left and union_of(left, right), apart, cast(Type | None, t.UNKNOWN))
        if item is None:
            return made
        self.has_unions = True
        return n.Call("list.of", tuple(self.coerce(each, item) for each in made.args), t.ListOf(item))

    def read_Name(self, node: ast.Name | ast.Attribute) -> n.Expr:
        value = super().read_Name(node)
        if not self.has_unions or not _is_union(value) or not (tests := self._tests.get(node)):
            return value
        left = [
            each for each in t.inner_types(required(value.type)) if self._passes(_cast(value, each), tests)
        ]
        is_there = isinstance(value.type, t.UnionOf) or not self._passes(NULL, tests)
        return _cast(self.present(value), left[0]) if len(left) == 1 and is_there else value

    def _passes(self, value: n.Expr, tests: Sequence[_Test]) -> bool:
        count = len(self.refusals)
        outcomes = [self.reusing(e.subject, value, partial(self.expression, e.condition)) for e in tests]
        del self.refusals[count:]
        return all(
            made != (FALSE if each.holds else TRUE) for made, each in zip(outcomes, tests, strict=True)
        )

    @cached_property
    def _tests(self) -> dict[ast.AST, list[_Test]]:
        """For a name that is read, the tests of its type that its value has come through."""
        found: dict[ast.AST, list[_Test]] = {}
        for test, holds, region in _regions(self.tree):
            for subject in _subjects(test):
                variable, nodes = self.webs.variables.get(subject), map(descendants, region)
                uses = [e for each in nodes for e in each if self.webs.variables.get(e) is variable]
                is_steady = all(isinstance(getattr(each, "ctx", None), ast.Load) for each in uses)
                for use in uses if variable and is_steady else ():
                    found.setdefault(use, []).append(_Test(test, subject, holds))
        return found


def _subjects(test: ast.expr) -> list[ast.expr]:
    """The name whose type is all that is asked."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return _subjects(inner)
        case ast.Call(ast.Name("isinstance"), [subject, _]) | ast.Compare(
            ast.Call(ast.Name("type"), [subject])
        ):
            return [subject]
    return []


def _regions(tree: ast.Module) -> Iterator[tuple[ast.expr, bool, Sequence[ast.AST]]]:
    """Each test with an outcome, and the code that runs only after that."""
    for node in descendants(tree):
        if isinstance(node, ast.If):
            yield from ((node.test, True, node.body), (node.test, False, node.orelse))
        elif isinstance(node, ast.IfExp):
            yield from ((node.test, True, [node.body]), (node.test, False, [node.orelse]))
        elif isinstance(node, ast.BoolOp):
            yield node.values[0], isinstance(node.op, ast.And), node.values[1:]
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            yield from ((test, True, [node.elt]) for test in node.generators[-1].ifs)
        body = node.body if isinstance(node, ast.FunctionDef | ast.For | ast.While | ast.If) else []
        for at, each in enumerate(body):
            if isinstance(each, ast.If) and isinstance(each.body[-1], ast.Return | ast.Raise | ast.Continue):
                yield each.test, False, body[at + 1 :]


def _operands(node: ast.Call | ast.Attribute | ast.Subscript) -> list[ast.expr]:
    given = [getattr(node.func, "value", None), *node.args] if isinstance(node, ast.Call) else children(node)
    return [each for each in given if isinstance(each, ast.Name | ast.Attribute | ast.Subscript | ast.Call)]


def _is_union(value: n.Expr) -> bool:
    return isinstance(required(value.type), t.UnionOf)


def _is_numeric(type_: Type) -> bool:
    return isinstance(type_, t.UnionOf) and _NUMBERS.issuperset(type_.items)


def _cast(value: n.Expr, choice: Type) -> n.Expr:
    return n.Call("any.cast", (value,), choice)
