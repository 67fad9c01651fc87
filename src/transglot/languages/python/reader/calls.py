"""Python's calls: of the file's functions, and of the built-ins that no row of the table can describe."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import constant_value, integer, minus, offset, plus, text
from transglot.ir.functional import applied
from transglot.ir.lattice import bind_type_parameters, is_known, join, specialised
from transglot.ir.places import after, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal, Untypable
from transglot.ir.types import Type
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.supplement import Supplement
from transglot.languages.python.reader.text import PythonText
from transglot.languages.python.reader.trees import position
from transglot.languages.python.reader.webs import Webs, parameters_of
from transglot.languages.python.reader.wishes import Copy

_OPERATORS: dict[str, ast.operator] = {
    "add": ast.Add(), "sub": ast.Sub(), "mul": ast.Mult(), "truediv": ast.Div(), "floordiv": ast.FloorDiv(),
    "mod": ast.Mod(), "pow": ast.Pow(), "xor": ast.BitXor(), "or_": ast.BitOr(), "and_": ast.BitAnd(),
}  # fmt: skip
_COMPARISONS: dict[str, ast.cmpop] = {
    "lt": ast.Lt(), "le": ast.LtE(), "gt": ast.Gt(), "ge": ast.GtE(), "eq": ast.Eq(), "ne": ast.NotEq(),
}  # fmt: skip
BINARY = frozenset(f"operator.{name}" for name in (*_OPERATORS, *_COMPARISONS))
_Made = TypeVar("_Made", bound=ast.expr)


class PythonCalls(PythonText):
    supplement: Supplement

    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.definitions: dict[n.Function, ast.FunctionDef] = {}
        self.variadic: dict[n.Function, int] = {}
        """How many arguments each takes before its `*args`."""
        self.optional = Counter[n.Function]()
        """How many parameters with defaults each has."""
        self._defaults: dict[str, ast.expr] = {}
        """One node for each default of a `defaultdict`, so that its type is the same in every round."""

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        if (variable := self.webs.variables.get(node.func)) and variable in self.functions:
            return self.invoke(self.functions[variable], node)
        named = {keyword.arg: keyword.value for keyword in node.keywords}
        match self.shape(node).label, node.args:
            case "print()", arguments:
                return self._print(arguments, named)
            case label, [_, _] if label.removesuffix("()") in BINARY:
                return self.expression(self.application(node.func, node.args))
            case "itertools.starmap()", [function, items]:
                return self._star_map(function, self.listed(self.expression(items)))
            case "dict()" | "collections.OrderedDict()", [] if named and None not in named:
                keys: list[ast.expr | None] = [ast.Constant(each) for each in named]
                return self.expression(self._located(ast.Dict(keys, list(named.values())), node))
            case "zip()", given if "strict" in named and ast.unparse(named["strict"]) == "False":
                return self.read_Call(self._located(ast.Call(node.func, given, []), node))
            case "warnings.warn()", [message, *_]:
                return self.call(
                    "print.error", self.call("concat", self.macro_text(self.value(message)), text("\n"))
                )
            case ".start()", [] if is_statement and (task := self._thread_task(node)):
                return self.read_Call(ast.copy_location(ast.Call(task, [], []), node))
            case "any()" | "all()", [ast.ListComp() as whole] if not is_pure(
                results := self.expression(whole)
            ):
                before: n.Body = []  # The list is made to its end, whatever its first items are.
                made_first = kept(results, before, "results")
                return after(before, self.reusing(whole, made_first, lambda: self.library(node)))
            case "float()", [ast.IfExp(test, ast.Constant(str()) as one, other)]:
                first, second = (ast.Call(node.func, [each], []) for each in (one, other))
                return self.expression(self._located(ast.IfExp(test, first, second), node))
            case "min()" | "max()", [_, _, *_] if named:
                items = ast.List(node.args, ast.Load())
                return self.read_Call(self._located(ast.Call(node.func, [items], node.keywords), node))
            case "bisect.bisect_left()" | "bisect.bisect_right()" | "bisect.bisect()" as label, given if (
                named
            ):
                return self._bisection(
                    label, {**dict(zip(("a", "x", "lo", "hi"), given, strict=False)), **named}
                )
            case ".cache_clear()", [] if is_statement and self._is_last_use(node):
                return n.NOTHING
            case "collections.defaultdict()", [factory, *start] if len(start) < 2:
                default = (
                    factory.body
                    if isinstance(factory, ast.Lambda)
                    else self._located(ast.Call(factory, [], []), node)
                )
                self._defaults.setdefault(ast.dump(default), default)
                value = self.expression(default).type
                made: n.Expr = n.Call("map.of", (), t.MapOf(t.UNKNOWN, value))
                if start:
                    made = self.value(self._located(ast.Call(ast.Name("dict", ast.Load()), start, []), node))
                return self.macro_dict(made, self._defaults[ast.dump(default)])
            case ".format()", arguments if isinstance(node.func, ast.Attribute):
                return self._format(self.value(node.func.value), arguments, named)
        return self.library(node, is_statement)

    def _star_map(self, function: ast.expr, items: n.Expr) -> n.Expr:
        if not isinstance(item := t.inner_types(items.type)[0], t.TupleOf):
            raise Untypable(f"`starmap` over {items.type}")
        parts = list(map(temporary, "abcd", item.items))
        element = applied(self.function_value(function, item.items), parts)
        return n.Comprehension(element, (n.Clause(self.call("tuple.of", *parts), items),))

    def _is_last_use(self, call: ast.Call) -> bool:
        """Whether it is a method of a nested function, called just before the one around that returns."""
        owner = self.webs.variables.get(getattr(call.func, "value", call))
        following = next((each for each in self.lines[call.end_lineno :] if each.strip()), "")
        is_nested = owner in self.functions and owner is not None and not owner.is_global
        return is_nested and re.fullmatch(r"\s*return( [^(]*)?", following) is not None

    def _bisection(self, label: str, given: dict[str | None, ast.expr]) -> n.Expr:
        """As a loop, so that the key is computed only for the items that it visits."""
        before: n.Body = []
        items, wanted = self.listed(self.value(given["a"])), pinned(self.value(given["x"]), before)
        first = None
        if isinstance(items, n.Call) and items.op == "range" and constant_value(items.args[2]) == 1:
            first = pinned(items.args[0], before)
            length = minus(items.args[1], first)
        else:
            length = self.call("len", items := pinned(items, before))
        low = kept(self.value(given["lo"]) if "lo" in given else integer(0, t.BIG), before, "low")
        high = kept(self.value(given["hi"]) if "hi" in given else length, before, "high")
        body: n.Body = []
        middle = kept(self.call("floor_div", self.call("add", low, high), integer(2)), body, "middle")
        item = plus(first, middle) if first else self.call("list.at", items, middle)
        if "key" in given:
            item = applied(self.function_value(given["key"], [item.type]), [item])
        is_early = self.call("lt" if "left" in label else "le", item, wanted)
        body.append(n.If(is_early, [n.Assign(low, offset(middle, 1))], [n.Assign(high, middle)]))
        return n.Block([*before, n.Loop(self.call("lt", low, high), body)], low)

    def _thread_task(self, start: ast.Call) -> ast.expr | None:
        """What a thread runs that is only there for its large stack, as the last line of a file."""
        match start.func:
            case ast.Attribute(ast.Call(kind, [], [ast.keyword("target", task)])):
                is_last = not "".join(self.lines[start.end_lineno :]).strip()
                return task if is_last and self.path(kind) == "threading.Thread" else None
        return None

    @staticmethod
    def _located(made: _Made, model: ast.expr) -> _Made:
        return ast.fix_missing_locations(ast.copy_location(made, model))

    def helper(self, name: str, *values: n.Expr) -> n.Expr:
        found = (
            e for e in self.functions.values() if e.is_implicit and e.name == self.supplement.own_name(name)
        )
        if (function := next(found, None)) is None:
            self.wishes = self.wishes._replace(helpers=self.wishes.helpers | {name})
            raise Pending(f"`{name}`")
        return self.invoke_with(function, values)

    def _packed(self, node: ast.Call, count: int) -> ast.Call:
        """With all arguments after so many in one tuple."""
        if any(isinstance(each, ast.Starred) for each in node.args[:count]):
            raise Refusal("`*` in place of named parameters")
        rest = ast.Call(ast.Name("tuple", ast.Load()), [ast.List(node.args[count:], ast.Load())], [])
        if len(node.args) < count:
            return node
        return ast.Call(node.func, [*node.args[:count], self._located(rest, node.func)], node.keywords)

    def invoke(self, function: n.Function, node: ast.Call, whole: n.Expr | None = None) -> n.Expr:
        if not function.has_signature:
            raise Refusal(f"`{function.name}`, which could not be translated")
        if function in self.variadic:
            node = self._packed(node, self.variadic[function])
        if node.args and isinstance(last := node.args[-1], ast.Starred) and not node.keywords:
            before: n.Body = []
            values = [pinned(self.expression(each), before) for each in node.args[:-1]]
            values += self.spread(self.value(last.value), len(function.stated) - len(values), before)
            return after(before, self.invoke_with(function, [whole, *values] if whole else values))
        names = [parameter.name for parameter in function.stated]
        self.consulted.add(function)
        given: dict[str | None, ast.expr] = {
            **dict(zip(names, node.args, strict=False)),
            **{k.arg: k.value for k in node.keywords},
        }
        defaults = dict(zip(reversed(names), reversed(function.defaults), strict=False))
        if (
            len(given) < len(node.args) + len(node.keywords)
            or not given.keys() <= set(names) <= given.keys() | defaults.keys()
        ):
            raise Refusal(f"these arguments for `{function.name}`")
        count = max((at + 1 for at, name in enumerate(names) if name in given), default=0)
        values = [self.expression(given[name]) if name in given else defaults[name] for name in names[:count]]
        if not all(join(each.type, value.type) for each, value in zip(function.stated, values, strict=False)):
            self._wish_for_copy(function, node, values)
        return self.invoke_with(function, [whole, *values] if whole and function.is_method else values)

    def _wish_for_copy(self, function: n.Function, node: ast.Call, values: Sequence[n.Expr]) -> None:
        """Objects of different classes get a common base instead."""
        kinds = [e.type for e, p in zip(values, function.stated, strict=False) if not join(p.type, e.type)]
        is_kin = any(isinstance(level, t.ObjectOf) for each in kinds for level in t.nested_types(each))
        is_supplied = not function.home and self.definitions.get(function) in self.supplement.implicit
        is_fixed = (
            (function.is_implicit and not is_supplied)
            or function.special
            or function.overrides
            or function.overriders
        )
        is_generic = function.home and function.home.type_parameters
        if not (is_kin or is_fixed or is_generic) and hasattr(node, "lineno") and all(map(is_known, kinds)):
            suffix = "_".join(re.findall(r"[a-z]+", " ".join(map(str, kinds))))
            wish = Copy(position(node), position(self.definitions[function]), suffix)
            if all(each.call != wish.call for each in self.wishes.copies):
                self.wishes = self.wishes._replace(copies=self.wishes.copies | {wish})

    def invoke_with(self, function: n.Function, values: Sequence[n.Expr]) -> n.Expr:
        """What is passed widens the parameters, or for a generic class the type arguments of its object."""
        home, first = function.home, function.is_method
        self.consulted.add(function)
        if not function.has_signature or not 0 <= len(function.parameters) - len(values) <= len(
            function.defaults
        ):
            raise Refusal(
                f"`{function.qualified_name}`, which could not be translated or takes other arguments"
            )
        given: dict[Type, Type] = dict.fromkeys(home.type_parameters if home else (), t.UNKNOWN)
        for parameter, value in zip(function.parameters, values, strict=False) if given else ():
            found: dict[Type, Type] = {}
            bind_type_parameters(parameter.type, value.type, found)
            given |= {name: join(given[name], each) or each for name, each in found.items() if name in given}
        if given and first and home:
            self.widen(values[0], specialised(home.type, given))
        args = [
            self.stored(value, each)
            if (wanted := specialised(each.type, given)) == each.type
            else self.coerce(value, wanted)
            for value, each in zip(values[first:], function.stated, strict=False)
        ]
        made, result = n.Invoke(function, (*values[:first], *args)), specialised(function.result, given)
        return made if result == made.type else n.Call("instance", (made,), result)

    def function_value(self, node: ast.expr, parameters: Sequence[Type]) -> n.Expr:
        if any(isinstance(each, t.Unknown) for each in parameters):
            raise Pending("a function whose parameters' types cannot be inferred")
        if isinstance(node, ast.Lambda):
            declared = [self.webs.variables[each] for each in parameters_of(node)]
            if len(declared) != len(parameters):
                raise Mismatch(f"a function of {len(declared)} parameters")
            for variable, type_ in zip(declared, parameters, strict=True):
                variable.type = type_
            return n.Lambda(tuple(declared), self.operand(self.expression(node.body)))
        own = tuple(map(temporary, "ab" if len(parameters) == 2 else "xyzuvw", parameters))
        names: list[ast.expr] = [ast.Name(each.name, ast.Load()) for each in own]
        self.webs.variables.update(zip(names, own, strict=True))
        return n.Lambda(own, self.operand(self.expression(self.application(node, names))))

    def application(self, function: ast.expr, arguments: list[ast.expr]) -> ast.expr:
        """The plainest code for a call."""
        home, _, name = (self.path(function) or "").partition(".")
        maker = self.path(function.func) if isinstance(function, ast.Call) else None
        given = function.args if isinstance(function, ast.Call) else []
        made: ast.expr = ast.Call(function, arguments, [])
        if home == "operator" and name in _OPERATORS and len(arguments) == 2:
            made = ast.BinOp(arguments[0], _OPERATORS[name], arguments[1])
        elif home == "operator" and name in _COMPARISONS and len(arguments) == 2:
            made = ast.Compare(arguments[0], [_COMPARISONS[name]], arguments[1:])
        elif home == "str" and name and arguments:
            made = ast.Call(ast.Attribute(arguments[0], name, ast.Load()), arguments[1:], [])
        elif maker == "functools.partial" and isinstance(function, ast.Call) and given:
            made = self.application(given[0], [*given[1:], *arguments])
            if isinstance(made, ast.Call):
                made.keywords = function.keywords
        elif maker in ("operator.attrgetter", "operator.itemgetter") and given and arguments:
            parts: list[ast.expr] = [
                ast.Subscript(arguments[0], each, ast.Load())
                if maker == "operator.itemgetter"
                else ast.Attribute(arguments[0], str(getattr(each, "value", "")), ast.Load())
                for each in given
            ]
            made = ast.Tuple(parts, ast.Load()) if len(parts) > 1 else parts[0]
        return self._located(made, function)
