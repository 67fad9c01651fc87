"""Variables and results that hold values of several types, where it still shows how each is printed."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.operations import ITEM_ACCESS
from transglot.languages.python.reader.trees import last_name
from transglot.languages.python.reader.webs import Webs, own_nodes, parameters_of
from transglot.languages.python.walking import children, descendants

_SMALLEST_SENTINEL = 1e5
_INFINITY = re.compile(r"(?i)float\('[-+]?inf(inity)?'\)|(math\.)?inf")
_GIVE_INTEGERS = frozenset({"int", "len", "range", "ceil", "floor", "ord", "str"})
_KEEP_INTEGERS = frozenset(
    {"min", "max", "abs", "sum", "sorted", "list", "map", "zip", "enumerate", "reversed", "input", "gcd"}
)
_EXACT = frozenset({"add", "sub", "neg", "abs", "min", "max", "choose", "list.min", "list.max", "unwrap"})


class Mixtures:
    def __init__(self, module: ast.Module, webs: Webs) -> None:
        self._module, self._variables = module, webs.variables

    @cached_property
    def only_printed(self) -> set[n.Variable]:
        """The variables, and the names of functions, whose values go nowhere but into `print`."""
        nodes = list(descendants(self._module))
        shown = {
            each.func if isinstance(each, ast.Call) else each
            for node in nodes
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"
            for each in node.args
        }
        updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
        read = {e for e in nodes if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Load)} | updated
        printed, used = ({self._variables.get(each) for each in group} for group in (shown, read - shown))
        return {each for each in printed - used if each}

    @cached_property
    def sentinels(self) -> set[float]:
        """The floats from which a search among integers may start, without their signs."""
        return {value for node in descendants(self._module) if (value := _sentinel(node))}

    def is_whole(self, value: n.Expr, names: Mapping[n.Variable, n.Function]) -> bool:
        """Whether a float is an integer in the source, unless it is one of the `sentinels`."""
        match value:
            case n.Variable():
                return not value.is_temporary and value not in self._real
            case n.Invoke(function):
                return any(each is function and name not in self._real for name, each in names.items())
            case n.Call(op, (whole, *_)) if op in ITEM_ACCESS:
                return self.is_whole(whole, names)
            case n.Call(op, args) if op in _EXACT:
                reals = [e for e in args if t.F64 in t.nested_types(e.type) and not _was_integer(e, op)]
                return bool(reals) and all(self.is_whole(each, names) for each in reals)
        return False

    @cached_property
    def _real(self) -> set[n.Variable | None]:
        """What any other float may reach."""
        flows: list[tuple[ast.AST, ast.AST]] = []
        arguments = defaultdict[n.Variable | None, list[ast.expr]](list)
        nodes = list(descendants(self._module))
        for node in nodes:
            match node:
                case ast.Assign(targets, value):
                    flows += [(each, value) for each in targets]
                case ast.AugAssign(target):
                    flows.append((target, ast.BinOp(target, node.op, node.value)))
                case ast.AnnAssign(target, _, source) | ast.NamedExpr(target, source) if source:
                    flows.append((target, source))
                case ast.For(target, items) | ast.comprehension(target, items):
                    flows.append((target, items))
                case ast.Call(callee, given, named):
                    values = [*given, *(each.value for each in named)]
                    arguments[self._variables.get(callee)] += values
                    if "push" in ast.unparse(callee) or isinstance(callee, ast.Attribute):
                        flows += [(holder, each) for holder in (callee, *given[:1]) for each in values]
        for node in (each for each in nodes if isinstance(each, ast.FunctionDef)):
            passed = arguments[self._variables.get(node)] or [ast.Constant(0.5)]
            flows += [
                (each, value) for each in parameters_of(node) for value in (*passed, *node.args.defaults)
            ]
            flows += [(node, each) for each in own_nodes(node.body) if isinstance(each, ast.Return)]
        real: set[n.Variable | None] = set()
        while (
            more := {e for target, value in flows if self._has_real(value, real) for e in self._roots(target)}
            - real
        ):
            real |= more
        return real

    def _roots(self, target: ast.AST) -> list[n.Variable]:
        if isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
            return self._roots(target.value)
        if isinstance(target, ast.Tuple | ast.List):
            return [root for each in target.elts for root in self._roots(each)]
        return [self._variables[target]] if target in self._variables else []

    def _has_real(self, node: ast.AST, real: set[n.Variable | None]) -> bool:
        match node:
            case _ if _sentinel(node) or isinstance(node, ast.Compare):
                return False
            case ast.Constant(float()) | ast.BinOp(op=ast.Div()) | ast.Name("float"):
                return True
            case ast.BinOp(left, _, right) if any(
                isinstance(e, ast.Constant) and _sentinel(e) for e in (left, right)
            ):
                return True
            case ast.Call(callee) if callee not in self._variables:
                is_method = isinstance(callee, ast.Attribute) and last_name(callee.value) != "math"
                if last_name(callee) in _GIVE_INTEGERS or not (
                    is_method or last_name(callee) in _KEEP_INTEGERS
                ):
                    return last_name(callee) not in _GIVE_INTEGERS
                parts = [*node.args, *node.keywords, *children(callee)]
                return any(self._has_real(each, real) for each in parts)
            case ast.Attribute(owner):
                return last_name(owner) != "sys"
        return self._variables.get(node) in real or any(self._has_real(e, real) for e in children(node))


def _was_integer(value: n.Expr, op: str) -> bool:
    is_number = isinstance(value, n.Literal) and value.value in (0, -1) and op not in ("add", "sub")
    return is_number or (isinstance(value, n.Call) and value.op == "convert")


def _sentinel(node: ast.AST) -> float | None:
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, float) and node.value >= _SMALLEST_SENTINEL else None
    is_named = isinstance(node, ast.Call | ast.Attribute) and last_name(node) in ("float", "inf")
    return float("inf") if is_named and _INFINITY.fullmatch(ast.unparse(node)) else None
