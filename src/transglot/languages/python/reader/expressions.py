"""Python's expressions, but for calls. A node of type `X` is read by the method `read_X`."""

import ast
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import TypeVar

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.constants import FALSE, NULL, TRUE, constant_value
from transglot.ir.lattice import is_known, is_mutable, item_of, join, required
from transglot.ir.places import after, is_cheap, is_pure, pinned, variable_of
from transglot.ir.refusal import Mismatch, Place, Refusal, Untypable
from transglot.ir.traversal import walk
from transglot.ir.types import Kind, Order
from transglot.languages.python.library import TABLE
from transglot.languages.python.names import STANDARD_NAMES
from transglot.languages.python.reader.aliases import imported_names, may_read_input
from transglot.languages.python.reader.inference import UNREAD, Inference, Pending
from transglot.languages.python.reader.webs import Webs
from transglot.languages.reading.base import HOLE_PREFIX, Shape
from transglot.languages.reading.objects import are_given_containers

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.MatMult: "@",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.USub: "-",
    ast.Invert: "~",
}  # fmt: skip
COUNTS = "counts"
"""As a map's `missing`: an absent key counts as zero. Any other is the code of the value to insert."""
_NOT_FINITE = re.compile(r"(?ia)\s*[-+]?(inf(inity)?|nan)\s*")
_Read = TypeVar("_Read")
_MOST_SPELLED_OUT = _LONGEST_RECORD = 4


def described(node: ast.AST) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", " ", type(node).__name__).lower()


class PythonExpressions(Inference):
    table = TABLE

    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        """The `module` holds the statements of all files."""
        super().__init__(code)
        self.tree, self.webs = module, webs
        self.reads_input = may_read_input(module)
        self.mixed_lists: set[t.Type] = set()
        """The tuples that stand for lists of unrelated items."""
        self.classes: dict[n.Variable, n.Class] = {}
        self.functions: dict[n.Variable, n.Function] = {}
        self.function = n.Function("", Place(1, 1))
        self.refusals: list[Refusal] = []
        self._known: dict[ast.expr, n.Expr] = {}
        self._imported = imported_names(module) if "import" in code else {}

    def place_of(self, node: ast.expr | ast.stmt | ast.excepthandler) -> Place:
        line = self.lines[node.lineno - 1] if node.lineno <= len(self.lines) else ""
        return Place(node.lineno, 1 + len(line.encode()[: node.col_offset].decode(errors="ignore")))

    def parse_expression(self, code: str) -> ast.expr:
        return ast.parse(code, mode="eval").body

    def source_of(self, node: ast.expr) -> str:
        return ast.dump(node)

    def is_keyword(self, node: ast.expr) -> bool:
        return isinstance(node, ast.keyword | ast.Starred)

    def path(self, node: ast.AST) -> str | None:
        """The full name of something in the library, such as `math.sqrt`."""
        if isinstance(node, ast.Attribute) and node not in self.webs.variables:
            return (owner := self.path(node.value)) and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name) or node in self.webs.variables or node.id.startswith(HOLE_PREFIX):
            return None
        home = re.match(r"from (\w+) import", STANDARD_NAMES.get(node.id, ""))
        return self._imported.get(node.id) or (f"{home[1]}.{node.id}" if home else node.id)

    def shape(self, node: ast.expr) -> Shape:
        match node:
            case ast.Call(callee, [ast.Constant(str(word))], []) if (
                _NOT_FINITE.fullmatch(word) and self.path(callee) == "float"
            ):
                return Shape("float()", [ast.copy_location(ast.Constant(repr(float(word))), node)])
            case ast.Call(callee, arguments, keywords):
                operands = [*arguments, *sorted(keywords, key=lambda keyword: keyword.arg or "")]
                if path := self.path(callee):
                    return Shape(f"{path}()", operands)
                if isinstance(callee, ast.Attribute):
                    return Shape(f".{callee.attr}()", [callee.value, *operands])
            case ast.Attribute(whole, name) if not self.path(node):
                return Shape(f".{name}", [whole])
            case ast.keyword(name, value):
                return Shape(f"{name}=", [value])
            case ast.Starred(value):
                return Shape("*", [value])
            case ast.Constant(value):
                return Shape(repr(value))
            case ast.UnaryOp(ast.USub(), ast.Constant(value)):
                return Shape(f"-{value!r}")
            case ast.Name(name) if name.startswith(HOLE_PREFIX):
                return Shape(name)
        return Shape(self.path(node) or described(node))

    def reusing(self, node: ast.expr, value: n.Expr, read: Callable[[], _Read]) -> _Read:
        """Read something in which this node has been read already."""
        outer, self._known = self._known, {**self._known, node: value}
        try:
            return read()
        finally:
            self._known = outer

    def expression(self, node: ast.expr) -> n.Expr:
        if node in self._known:
            return self._known[node]
        try:
            if (read := getattr(self, f"read_{type(node).__name__}", None)) is None:
                raise Refusal(described(node))
            made: n.Expr = read(node)
        except Refusal as refusal:
            self.refusals.append(refusal.at(self.place_of(node)))
            return UNREAD
        if isinstance(made.type, t.Unknown):
            self.refusals.append(
                Pending(f"`{ast.unparse(node)[:40]}`, whose type cannot be inferred", self.place_of(node))
            )
        return made

    def value(self, node: ast.expr) -> n.Expr:
        """An expression that must be there, and whose type must be known, to go on."""
        return self.present(self.operand(self.expression(node)))

    def library(self, node: ast.expr, is_statement: bool = False) -> n.Expr:
        if (made := self.by_table(node, is_statement)) is None:
            raise Refusal(f"`{self.shape(node).label}`, which is unknown")
        return made

    # Atoms

    def read_Constant(self, node: ast.Constant) -> n.Expr:
        match node.value:
            case None:
                return NULL
            case bool(value):
                return TRUE if value else FALSE
            case int(value):
                prefix = (
                    self.lines[node.lineno - 1][node.col_offset :][:2].lower()
                    if node.lineno <= len(self.lines)
                    else ""
                )
                return n.Literal(value, t.BIG, {"0x": 16, "0b": 2}.get(prefix, 10))
            case float(value):
                return n.Literal(value, t.F64)
            case str(value):
                return n.Literal(value, t.CHAR if len(value) == 1 and value.isascii() else t.STR)
        raise Refusal(f"a literal of the type {type(node.value).__name__}")

    def read_Name(self, node: ast.Name | ast.Attribute) -> n.Expr:
        variable = self.webs.variables.get(node)
        if variable is None:
            return self.library(node)
        if variable in self.functions or variable in self.classes:
            raise Refusal(f"the function or class `{variable.name}` as a value")
        if variable in self.webs.unassigned:
            raise Refusal(f"`{variable.name}`, which is read before it is assigned")
        return variable

    def read_Attribute(self, node: ast.Attribute) -> n.Expr:
        if node in self.webs.variables:
            return self.read_Name(node)
        if self.path(node):
            return self.library(node)
        if (made := self.by_table(node)) is None:
            raise Untypable(f"the attribute `{node.attr}`")
        return made

    def _display(self, op: str, items: Sequence[ast.expr]) -> n.Expr:
        if not any(isinstance(item, ast.Starred) for item in items):
            return self.call(op, *map(self.expression, items))
        pieces = (
            self.listed(self.value(e.value)) if isinstance(e, ast.Starred) else self._display("list.of", [e])
            for e in items
        )
        whole = reduce(lambda left, right: self.call("list.concat", left, right), pieces)
        return self.call("set.from" if op == "set.of" else "copy", whole)

    def read_List(self, node: ast.List) -> n.Expr:
        try:
            return self._display("list.of", node.elts)
        except Mismatch:
            made = self._display("tuple.of", node.elts)
            self.mixed_lists.add(made.type)
            return made

    def read_Set(self, node: ast.Set) -> n.Expr:
        return self._display("set.of", node.elts)

    def read_Tuple(self, node: ast.Tuple) -> n.Expr:
        is_long = len(node.elts) > _LONGEST_RECORD and isinstance(node.ctx, ast.Load)
        if len(node.elts) < 2 or (
            is_long and all(isinstance(each, ast.Constant | ast.UnaryOp | ast.Tuple) for each in node.elts)
        ):
            with suppress(Mismatch):
                return self.macro_frozen(self._display("list.of", node.elts))
        made = self._display("tuple.of", self.without_stars(node.elts))
        is_uniform = isinstance(made.type, t.TupleOf) and len(set(made.type.items)) == 1
        return self.listed(made) if is_long and is_uniform and is_known(made.type) else made

    def without_stars(self, nodes: Sequence[ast.expr]) -> list[ast.expr]:
        """With the items of each starred tuple that has a name spelled out."""
        found: list[ast.expr] = []
        for node in nodes:
            is_named = isinstance(node, ast.Starred) and isinstance(node.value, ast.Name | ast.Attribute)
            if (
                isinstance(node, ast.Starred)
                and is_named
                and isinstance(held := self.value(node.value).type, t.TupleOf)
            ):
                items = (
                    ast.Subscript(node.value, ast.Constant(at), ast.Load()) for at in range(len(held.items))
                )
                found += (ast.fix_missing_locations(ast.copy_location(each, node)) for each in items)
            else:
                found.append(node)
        return found

    def read_Dict(self, node: ast.Dict) -> n.Expr:
        if None in node.keys:
            return self._merged(node)
        pairs = (
            self.call("tuple.of", self.expression(k), self.expression(v))
            for k, v in zip(node.keys, node.values, strict=True)
            if k
        )
        return self.macro_dict(self.call("map.of", *pairs))

    def _merged(self, node: ast.Dict) -> n.Expr:
        parts = (
            self.read_Dict(ast.Dict([key], [value])) if key else self.value(value)
            for key, value in zip(node.keys, node.values, strict=True)
        )
        entries = reduce(
            lambda a, b: self.call("list.concat", a, b), (self.call("map.items", each) for each in parts)
        )
        return self.macro_dict(self.call("map.from", entries))

    def macro_frozen(self, items: n.Expr) -> n.Expr:
        frozen = t.ListOf(t.inner_types(items.type)[0], kind=Kind.FROZEN)
        return (
            n.Call(items.op, items.args, frozen)
            if isinstance(items, n.Call)
            else n.Call("copy", (items,), frozen)
        )

    def macro_dict(self, made: n.Expr, missing: object = None) -> n.Expr:
        assert isinstance(made, n.Call)
        key, value = t.inner_types(made.type)
        return n.Call(made.op, made.args, t.MapOf(key, value, Order.INSERTION, missing))

    # Operators

    def condition(self, node: ast.expr) -> n.Expr:
        if isinstance(node, ast.BoolOp):
            op = "and" if isinstance(node.op, ast.And) else "or"
            return reduce(lambda left, right: self.call(op, left, right), map(self.condition, node.values))
        return self.macro_truth(self.expression(node))

    def macro_truth(self, value: n.Expr) -> n.Expr:
        match value.type:
            case t.Unknown():
                return n.Call("convert", (value,), t.BOOL)
            case t.Void():
                return after(as_statements(value), FALSE)
            case t.OptionalOf() if (
                isinstance(value, n.Call)
                and value.op == "choose"
                and value.args[1] == self.coerce(TRUE, value.type)
            ):
                return value.args[0] if isinstance(value.args[2], n.Literal) else self.call("eq", value, TRUE)
            case t.OptionalOf(t.Unknown()) if value != NULL:
                return self.call("not", self.call("is_null", value))
            case t.OptionalOf():
                before: n.Body = []
                value = pinned(value, before)
                return after(
                    before,
                    self.call(
                        "and",
                        self.call("not", self.call("is_null", value)),
                        self.macro_truth(self.present(value)),
                    ),
                )
            case t.Char() | t.TupleOf() if is_pure(value):
                return TRUE
            case t.Str() | t.ListOf() | t.SetOf() | t.MapOf():
                return self.call("not", self.call("is_empty", value))
        return self.coerce(value, t.BOOL)

    def read_BoolOp(self, node: ast.BoolOp) -> n.Expr:
        def combined(left: n.Expr, right: n.Expr) -> n.Expr:
            if {left.type, right.type} <= {t.BOOL, t.UNKNOWN}:
                return self.call(
                    "and" if isinstance(node.op, ast.And) else "or", *map(self.macro_truth, (left, right))
                )
            before: n.Body = []
            left = pinned(left, before)
            held = left.type.item if isinstance(left.type, t.OptionalOf) else None
            is_apart = held == t.UNKNOWN or (isinstance(held, t.ObjectOf) and not join(left.type, right.type))
            choices = (right, left) if isinstance(node.op, ast.And) else (self.present(left), right)
            if (
                isinstance(node.op, ast.And)
                and right.type == t.BOOL
                and isinstance(left.type, t.Str | t.Container)
            ):
                choices = right, FALSE  # An empty container stands for false here.
            elif isinstance(node.op, ast.And) and is_apart:
                choices = right, NULL
            elif isinstance(node.op, ast.And) and self.macro_truth(left) == TRUE:
                return after(before, right)
            return after(before, self.call("choose", self.macro_truth(left), *choices))

        match node:
            case ast.BoolOp(ast.Or(), [ast.BoolOp(ast.And(), [test, chosen]), other]):
                if (value := self.expression(chosen)).type not in (t.BOOL, t.UNKNOWN):  # `test and a or b`
                    otherwise = self.expression(other)
                    first = self.call(
                        "choose",
                        self.macro_truth(value := pinned(value, before := n.Body())),
                        self.present(value),
                        otherwise,
                    )
                    if is_pure(otherwise) or not any(isinstance(each, n.Block) for each in walk(otherwise)):
                        return self.call("choose", self.condition(test), after(before, first), otherwise)
        return reduce(combined, map(self.expression, node.values))

    def read_IfExp(self, node: ast.IfExp) -> n.Expr:
        test, sides = self.condition(node.test), [self.expression(node.body), self.expression(node.orelse)]
        is_negated = isinstance(test, n.Call) and test.op == "not"
        asked, protected = (test.args[0], 0) if isinstance(test, n.Call) and is_negated else (test, 1)
        if (
            asked == n.Call("is_null", (sides[protected],), t.BOOL)
            and is_known(sides[protected].type)
            and is_pure(asked)
        ):
            sides[protected] = self.present(sides[protected])
        return self.call("choose", test, *sides)

    def read_UnaryOp(self, node: ast.UnaryOp) -> n.Expr:
        if isinstance(node.op, ast.Not):
            return self.call("not", self.condition(node.operand))
        value = self.value(node.operand)
        return value if isinstance(node.op, ast.UAdd) else self.operator(SYMBOLS[type(node.op)], value)

    def read_BinOp(self, node: ast.BinOp) -> n.Expr:
        return self.operator(SYMBOLS[type(node.op)], self.value(node.left), self.value(node.right))

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        """What is made of a tuple is one."""
        made, left = super().operator(symbol, *operands), operands[0].type
        is_tuple = isinstance(left, t.TupleOf) or getattr(left, "kind", None) is Kind.FROZEN
        is_list = isinstance(made, n.Call) and getattr(made.type, "kind", None) is Kind.LIST
        return self.macro_frozen(made) if is_tuple and is_list else made

    def macro_repeated(self, items: n.Expr, count: n.Expr) -> n.Expr:
        items = self.listed(items)
        count, before = self.call("at_least_zero", self.coerce(count, t.BIG)), n.Body()
        match items:
            case n.Call("list.of", (item,)) if not is_mutable(item.type):
                return after(before, self.call("list.filled", count, pinned(item, before)))
        return self.call("list.repeat", items, count)

    def macro_power(self, base: n.Expr, exponent: n.Expr) -> n.Expr:
        known = constant_value(exponent)
        if known == 2 and isinstance(base, n.Variable):
            return self.call("mul", base, base)
        if isinstance(exponent, n.Literal) and exponent.value == 0.5:
            return self.call("sqrt", base)
        is_negative = (known or 0) < 0 or (isinstance(exponent, n.Call) and exponent.op == "neg")
        if isinstance(base.type, t.Float) or isinstance(exponent.type, t.Float) or is_negative:
            return self.call("pow", base, exponent)
        if (value := constant_value(base)) is not None and known is not None and known < 128:
            return n.Literal(value**known, t.BIG)
        return self.call("int.pow", base, self.coerce(exponent, t.BIG))

    def read_Compare(self, node: ast.Compare) -> n.Expr:
        def rest(left: n.Expr, steps: list[tuple[ast.cmpop, ast.expr]]) -> n.Expr:
            (op, operand), *later = steps
            before, right = n.Body(), self.expression(operand)
            if later:
                left, right = (
                    (left, right) if is_cheap(right) else (pinned(left, before), pinned(right, before))
                )
            self._note_comparison(op, left, right)
            test = self.comparison(op, self.operand(left), self.operand(right))
            return after(before, self.call("and", test, rest(right, later)) if later else test)

        return rest(self.expression(node.left), list(zip(node.ops, node.comparators, strict=True)))

    def _note_comparison(self, op: ast.cmpop, left: n.Expr, right: n.Expr) -> None:
        if isinstance(op, ast.In | ast.NotIn):
            self.lead(left, item_of(required(right.type)) or t.UNKNOWN)
            return
        for one, other in ((left, right), (right, left)):
            if not isinstance(other, n.Literal):  # A float is compared with 0 too, and a string with "a".
                self.lead(one, variable_of(other) or other.type)

    def comparison(self, op: ast.cmpop, left: n.Expr, right: n.Expr) -> n.Expr:
        if t.VOID in (left.type, right.type):
            raise Untypable("comparing the result of a function that has none")
        if isinstance(op, ast.NotIn | ast.IsNot | ast.NotEq):
            opposite = {ast.NotIn: ast.In, ast.IsNot: ast.Is, ast.NotEq: ast.Eq}[type(op)]
            return self.call("not", self.comparison(opposite(), left, right))
        if isinstance(op, ast.In):
            return self._membership(left, self.present(right))
        if isinstance(op, ast.Is | ast.Eq):
            if right == NULL:
                return self.call("is_null", left)
            if isinstance(op, ast.Is) and isinstance(required(right.type), t.ObjectOf):
                return self.call("same", left, right)
            if isinstance(op, ast.Is) and are_given_containers(self.function, left, right):
                return self.call("same", left, right)
            is_sentinel = isinstance(right, n.Variable) and right.is_global and right.type == t.STR
            if isinstance(op, ast.Is) and not (is_sentinel or isinstance(right.type, t.Scalar | t.EnumOf)):
                raise Refusal("`is` between containers or strings")
            is_unrelated = join(left.type, right.type) is None and not any(
                t.UnionOf in map(type, t.nested_types(each.type)) for each in (left, right)
            )
            return (
                FALSE if is_unrelated and is_pure(left) and is_pure(right) else self.call("eq", left, right)
            )
        return self.operator(SYMBOLS[type(op)], self.present(left), self.present(right))

    def _membership(self, item: n.Expr, whole: n.Expr) -> n.Expr:
        match whole:
            case n.Call("list.of" | "tuple.of" | "set.of", choices) if 0 < len(
                choices
            ) <= _MOST_SPELLED_OUT and is_cheap(item):
                return reduce(
                    lambda a, b: self.call("or", a, b),
                    (self.comparison(ast.Eq(), item, each) for each in choices),
                )
            case n.Call("range", (start, stop, n.Literal(1))) if is_cheap(item):
                return self.call("and", self.call("le", start, item), self.call("lt", item, stop))
        return self.operator("in", item, whole)

    def read_NamedExpr(self, node: ast.NamedExpr) -> n.Expr:
        return self.assign(self.webs.variables[node.target], self.operand(self.expression(node.value)))
