"""Functions as values: lambdas, the names of functions, and calls of what holds one."""

import ast
import math
from collections import Counter
from itertools import takewhile

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import TRUE
from transglot.ir.functional import applied
from transglot.ir.lattice import required
from transglot.ir.places import after, pinned, rebound
from transglot.ir.refusal import Refusal, Untypable
from transglot.ir.traversal import walk, with_nested
from transglot.languages.python.reader.calls import BINARY
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.patterns import PythonPatterns
from transglot.languages.python.reader.webs import Webs, parameters_of
from transglot.passes.closures import lasting_lambdas, used_by

_COUNTS = {
    **{f"math.{name}": 1 for name, value in vars(math).items() if callable(value)},
    **{f"str.{name}": 1 for name in dir(str)},
    **dict.fromkeys(
        [
            "abs",
            "bool",
            "chr",
            "float",
            "int",
            "len",
            "list",
            "ord",
            "print",
            "repr",
            "round",
            "set",
            "sorted",
            "str",
            "sum",
            "tuple",
        ],
        1,
    ),
    **dict.fromkeys([*BINARY, "min", "max", "pow", "math.pow", "math.gcd", "math.hypot", "math.atan2"], 2),
}
"""How many arguments each takes."""


class PythonFunctionValues(PythonPatterns):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self._lambdas: dict[ast.expr, ast.Lambda] = {}
        """One for each name that is a value, so that its parameters are the same in every round."""
        self._tested: ast.expr | None = None

    def read_Lambda(self, node: ast.Lambda) -> n.Expr:
        if node.args.vararg or node.args.kwarg or node.args.kwonlyargs:
            raise Refusal("a lambda with `*args` or `**kwargs`")
        parameters, before = [self.webs.variables[each] for each in parameters_of(node)], n.Body()
        for default in reversed(
            node.args.defaults
        ):  # It is how a lambda keeps a value. No call may replace it.
            before.insert(
                0, n.Declare(parameters[-1], self.stored(self.expression(default), parameters.pop()))
            )
        return after(before, n.Lambda(tuple(parameters), self.expression(node.body)))

    def _as_lambda(self, node: ast.expr, models: list[n.Variable]) -> n.Expr:
        if node not in self._lambdas:
            declared = [ast.arg(each.name) for each in models]
            names: list[ast.expr] = [ast.Name(each.name, ast.Load()) for each in models]
            for parameter, name in zip(declared, names, strict=True):
                made = n.Variable(parameter.arg, t.UNKNOWN, is_temporary=True)
                self.webs.variables[parameter] = self.webs.variables[name] = made
            arguments = ast.arguments([], declared, None, [], [], None, [])
            self._lambdas[node] = ast.Lambda(arguments, self.application(node, names))
        for parameter, model in zip(parameters_of(self._lambdas[node]), models, strict=False):
            self.widen(self.webs.variables[parameter], model.type)
        return self.read_Lambda(self._lambdas[node])

    def as_value(self, node: ast.expr, function: n.Function, count: int) -> n.Expr:
        if not function.has_signature or function in self.variadic:
            raise Refusal(f"`{function.name}` as a value")
        self.consulted.add(function)
        total = len(function.parameters)
        return self._as_lambda(node, function.parameters[total - count : total - self.optional[function]])

    def read_Name(self, node: ast.Name | ast.Attribute) -> n.Expr:
        variable = self.webs.variables.get(node)
        function = self.functions.get(variable) if variable else None
        if function:
            return self.as_value(node, function, len(function.parameters))
        if variable in self.classes and isinstance(
            made := self.named(self.class_named(node), "__init__"), n.Function
        ):
            return self.as_value(node, made, len(made.parameters))
        return self._of_library(node) or super().read_Name(node)

    def read_Attribute(self, node: ast.Attribute) -> n.Expr:
        return self._of_library(node) or super().read_Attribute(node)

    def _of_library(self, node: ast.expr) -> n.Expr | None:
        count = _COUNTS.get(self.path(node) or "")
        return self._of_count(node, count) if count else None

    def _of_count(self, node: ast.expr, count: int) -> n.Expr:
        return self._as_lambda(node, [n.Variable(name, t.UNKNOWN) for name in ("x", "ab")[count - 1]])

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        callee, path = node.func, self.path(node.func)
        if (given := self.without_stars(node.args)) != node.args:
            node = ast.copy_location(ast.Call(callee, given, node.keywords), node)
        variable = self.webs.variables.get(callee)
        if path in ("operator.itemgetter", "operator.attrgetter"):
            return self._of_count(node, 1)
        if isinstance(callee, ast.IfExp) and not node.keywords:
            sides = [self.application(each, node.args) for each in (callee.body, callee.orelse)]
            return self.expression(ast.copy_location(ast.IfExp(callee.test, *sides), node))
        if path == "functools.partial" and node.args:
            return self._partial(node)
        is_value = variable or not isinstance(callee, ast.Name | ast.Attribute)
        if not is_value or variable in self.functions or (self.classes and self.class_of_kind(callee)):
            return super().read_Call(node, is_statement)
        function = self.expression(callee)
        if self.home_of(function):
            return super().read_Call(node, is_statement)
        return self.applying(function, node, is_statement)

    def _partial(self, node: ast.Call) -> n.Expr:
        first, *given = node.args
        variable = self.webs.variables.get(first)
        function = self.functions.get(variable) if variable else None
        fixed = [*given, *(each.value for each in node.keywords)]
        if not all(isinstance(each, ast.Name | ast.Constant) for each in fixed):
            raise Refusal("`partial` with other than names and literals")
        if function is None:
            if (count := _COUNTS.get(self.path(first) or "", 0) - len(given)) < 1:
                raise Refusal("`partial` of this function")
            return self._of_count(node, count)
        if not node.keywords:
            return self.as_value(node, function, len(function.parameters) - len(given))
        self.consulted.add(function)
        needed = function.parameters[len(given) : len(function.parameters) - self.optional[function]]
        named = {each.arg for each in node.keywords}
        return self._as_lambda(node, list(takewhile(lambda each: each.name not in named, needed)))

    def condition(self, node: ast.expr) -> n.Expr:
        self._tested = node
        return super().condition(node)

    def applying(self, function: n.Expr, node: ast.Call, is_statement: bool) -> n.Expr:
        is_tested = node is self._tested
        if node.keywords or any(isinstance(each, ast.Starred) for each in node.args):
            raise Refusal("named or starred arguments for a function that is a value")
        args, held = list(map(self.expression, node.args)), required(function.type)
        if function in args:
            raise Refusal("a function that is passed to itself")
        given = tuple(each.type for each in args)
        if isinstance(held, t.Unknown):
            self.lead(
                function, t.FunctionOf(given, t.VOID if is_statement else t.BOOL if is_tested else t.UNKNOWN)
            )
            raise Pending(f"`{ast.unparse(node.func)}`, whose type cannot be inferred")
        if not isinstance(held, t.FunctionOf) or len(held.parameters) != len(args):
            raise Untypable(f"calling {held} with {len(args)} arguments")
        wanted = t.FunctionOf(given, t.UNKNOWN)
        function = self.present(function)
        if (joined := self._join(held, wanted)) is None:
            raise Untypable(f"calling {held} with {', '.join(map(str, given))}")
        if joined != held:
            self.coerce(function, joined)
            raise Pending("a function whose parameters' types cannot be inferred")
        before, function = (
            (list(function.body), function.value) if isinstance(function, n.Block) else ([], function)
        )
        values = list(map(self.coerce, args, held.parameters))
        if isinstance(function, n.Lambda):
            values = [pinned(each, before) for each in values]
        return after(before, applied(function, values))

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        """A lambda learns the types of its parameters from where it goes."""
        made = expr.value if isinstance(expr, n.Block) else expr
        if isinstance(made, n.Lambda) and isinstance(wanted, t.FunctionOf):
            for parameter, type_ in zip(made.parameters, wanted.parameters, strict=False):
                self.widen(parameter, type_)
        return super().coerce(expr, wanted)

    def macro_truth(self, value: n.Expr) -> n.Expr:
        return TRUE if isinstance(value.type, t.FunctionOf) else super().macro_truth(value)


def settle_captures(function: n.Function) -> None:
    """A Python lambda sees what its variables are given later. One in another language does not."""
    if not (lasting := lasting_lambdas(function)):
        return
    loops = [each for each in walk(function.body) if isinstance(each, n.Loop | n.ForEach | n.Comprehension)]
    counts = Counter([*rebound(function.body), *rebound(loops)])
    counts.update(parameter for each in with_nested([function]) for parameter in each.parameters)
    for each in walk(function.body):
        if isinstance(each, n.Block) and isinstance(each.value, n.Lambda):
            counts -= Counter(dict.fromkeys(rebound(each.body), counts.total()))  # Its defaults are its own.
    for made in lasting:
        used = used_by(made, function)
        own = {*made.parameters, *rebound(made)}
        if late := next((e for e in used if counts[e] > 1 and not e.is_global and e not in own), None):
            raise Refusal(f"a function that is kept while its variable `{late.name}` changes")
        for at, each in enumerate(function.body):  # A writer may have to put what it shares in an object.
            if (
                isinstance(each, n.Assign)
                and isinstance(name := each.target, n.Variable)
                and name in used
                and not name.is_global
            ):
                function.body[at] = n.Declare(name, each.value, place=each.place)
