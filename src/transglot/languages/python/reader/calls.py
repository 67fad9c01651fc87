"""Python's calls: of the file's functions, and of the built-ins that no row of the table can describe."""

import ast
import re
import string
from collections.abc import Sequence
from functools import reduce
from typing import TypeVar

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, converted, field
from transglot.ir.constants import constant_value, integer, minus, offset, plus, text
from transglot.ir.functional import applied, as_comprehension
from transglot.ir.lattice import bind_type_parameters, join, specialised
from transglot.ir.places import after, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.macros import PythonMacros
from transglot.languages.python.reader.mixtures import Mixtures
from transglot.languages.python.reader.webs import Webs, parameters_of
from transglot.languages.reading.formats import Style, bracketed, percent_format, styled

_SPECIFICATION = re.compile(r"(?:(.)?([<>]))?(\+?)(0?)(\d*)(,?)(?:\.(\d+))?([a-zA-Z%]?)")
_OPERATORS = {
    "operator.add": "+",
    "operator.sub": "-",
    "operator.mul": "*",
    "operator.xor": "^",
    "operator.or_": "|",
    "operator.and_": "&",
}


_Made = TypeVar("_Made", bound=ast.expr)


class PythonCalls(PythonMacros):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.mixtures = Mixtures(module, webs)
        self._defaults: dict[str, ast.expr] = {}
        """One node for each default of a `defaultdict`, so that its type is the same in every round."""

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        if (variable := self.webs.variables.get(node.func)) is not None:
            if variable not in self.functions:
                raise Refusal(f"calling `{variable.name}`, which is a variable")
            return self.invoke(self.functions[variable], node)
        named = {keyword.arg: keyword.value for keyword in node.keywords}
        match self.shape(node).label, node.args:
            case "print()", arguments:
                return self._print(arguments, named)
            case ".start()", [] if is_statement and (task := self._thread_task(node)):
                return self.read_Call(ast.copy_location(ast.Call(task, [], []), node))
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
            case "collections.defaultdict()", [factory]:
                default = (
                    factory.body
                    if isinstance(factory, ast.Lambda)
                    else self._located(ast.Call(factory, [], []), node)
                )
                self._defaults.setdefault(ast.dump(default), default)
                value = self.expression(default).type
                return self.macro_dict(
                    n.Call("map.of", (), t.MapOf(t.UNKNOWN, value)), self._defaults[ast.dump(default)]
                )
            case ".format()", arguments if isinstance(node.func, ast.Attribute):
                return self._format(self.value(node.func.value), arguments, named)
        return self.library(node, is_statement)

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

    def invoke(self, function: n.Function, node: ast.Call, whole: n.Expr | None = None) -> n.Expr:
        if not function.has_signature:
            raise Refusal(f"`{function.name}`, which could not be translated")
        if node.args and isinstance(last := node.args[-1], ast.Starred) and not node.keywords:
            before: n.Body = []
            values = [pinned(self.expression(each), before) for each in node.args[:-1]]
            values += self.spread(self.value(last.value), len(function.stated) - len(values), before)
            return after(before, self.invoke_with(function, [whole, *values] if whole else values))
        names = [parameter.name for parameter in function.stated]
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
        return self.invoke_with(function, [whole, *values] if whole and function.is_method else values)

    def spread(self, whole: n.Expr, count: int, before: n.Body) -> list[n.Expr]:
        """The first items of a sequence."""
        if isinstance(whole.type, t.TupleOf):
            whole = pinned(whole, before)
            return [field(whole, at) for at in range(len(self.unpacked(whole.type, count)))]
        whole = pinned(self.listed(whole), before, "parts")
        return [self.call("list.at", whole, integer(at)) for at in range(count)]

    def invoke_with(self, function: n.Function, values: Sequence[n.Expr]) -> n.Expr:
        """What is passed widens the parameters, or for a generic class the type arguments of its object."""
        home, first = function.home, function.is_method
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
        own = tuple(map(temporary, "ab" if len(parameters) == 2 else "xyz", parameters))
        names: list[ast.expr] = [ast.Name(each.name, ast.Load()) for each in own]
        self.webs.variables.update(zip(names, own, strict=True))
        path = self.path(node) or ""
        if path in _OPERATORS:
            return n.Lambda(own, self.operator(_OPERATORS[path], *own))
        if (
            isinstance(node, ast.Call)
            and self.path(node.func) == "operator.attrgetter"
            and len(node.args) == 1
        ):
            name = str(getattr(node.args[0], "value", ""))
            return n.Lambda(own, self.value(self._located(ast.Attribute(names[0], name, ast.Load()), node)))
        if path.startswith("str."):
            made: ast.expr = ast.Call(ast.Attribute(names[0], path[4:], ast.Load()), names[1:], [])
        elif (
            isinstance(node, ast.Call)
            and self.path(node.func) == "operator.itemgetter"
            and len(node.args) == 1
        ):
            made = ast.Subscript(names[0], node.args[0], ast.Load())
        else:
            made = ast.Call(node, names, [])
        return n.Lambda(own, self.operand(self.expression(self._located(made, node))))

    # Text

    def _print(self, arguments: Sequence[ast.expr], named: dict[str | None, ast.expr]) -> n.Expr:
        stream = self.value(named.pop("file")) if "file" in named else self.call("stdout")
        if not named.keys() <= {"sep", "end", "flush"}:
            raise Refusal("these options of `print`")
        between, end = (
            self.value(named[name]) if name in named else text(usual)
            for name, usual in (("sep", " "), ("end", "\n"))
        )
        parts: list[n.Expr] = []
        for argument in arguments:
            if isinstance(argument, ast.Starred):
                items = as_comprehension(self.listed(self.value(argument.value)))
                shown = self.call(
                    "str.join", between, n.Comprehension(self.macro_text(items.element), items.clauses)
                )
            else:
                shown = self._printed(argument)
            parts += [between, shown] if parts else [shown]
        return self.call("write", stream, self.call("concat", *parts, end))

    def _printed(self, node: ast.expr) -> n.Expr:
        """The two sides of a choice need not have one type."""
        if isinstance(node, ast.IfExp):
            one, other = self.expression(node.body), self.expression(node.orelse)
            if one.type != other.type:
                sides = map(self._printed, (node.body, node.orelse))
                return self.call("choose", self.condition(node.test), *sides)
        return self.macro_text(self.expression(node))

    def _whole_or_sentinel(self, value: n.Expr) -> n.Expr:
        before: n.Body = []
        value = pinned(value, before)
        tests = (
            self.call("eq", self.call("abs", value), n.Literal(e, t.F64))
            for e in sorted(self.mixtures.sentinels)
        )
        is_float = reduce(lambda left, right: self.call("or", left, right), tests)
        whole = self.call("int.text", converted(value, t.BIG))
        return after(before, self.call("choose", is_float, self.call("float.shortest", value), whole))

    def macro_text(self, value: n.Expr) -> n.Expr:
        return (
            self.coerce(value, t.STR)
            if isinstance(value.type, t.Str | t.Char)
            else self.shown(value, is_quoted=False)
        )

    def macro_repr(self, value: n.Expr) -> n.Expr:
        return self.shown(value, is_quoted=True)

    def shown(self, value: n.Expr, is_quoted: bool) -> n.Expr:
        before: n.Body = []
        match self.operand(value).type:
            case t.Str() | t.Char():
                return self.call("str.quoted", value)
            case t.Opaque() if value.type == t.ERROR and not is_quoted:
                return self.call("error.message", value)
            case t.TypeParameter() if not is_quoted:
                return self.call("any.text", value)
            case t.Int():
                return self.call("int.text", value)
            case t.Float() if self.mixtures.sentinels and self.mixtures.is_whole(value, self.functions):
                return self._whole_or_sentinel(value)
            case t.Float():
                return self.call("float.shortest", value)
            case t.Bool():
                return self.call("choose", value, text("True"), text("False"))
            case t.Void() | t.OptionalOf(t.Unknown()):
                return after(as_statements(value), text("None"))
            case t.OptionalOf():
                value = pinned(value, before)
                shown = (self.macro_repr if is_quoted else self.macro_text)(self.present(value))
                return after(before, self.call("choose", self.call("is_null", value), text("None"), shown))
            case t.TupleOf(items) if value.type not in self.mixed_lists:
                value = (
                    value if isinstance(value, n.Call) and value.op == "tuple.of" else pinned(value, before)
                )
                fields = (
                    value.args
                    if isinstance(value, n.Call) and value.op == "tuple.of"
                    else [field(value, at) for at in range(len(items))]
                )
                listed = [part for each in fields for part in (text(", "), self.macro_repr(each))]
                return after(before, self.call("concat", text("("), *listed[1:], text(")")))
            case t.ListOf(kind=Kind.LIST):
                return bracketed(self, value, self.macro_repr)
            case t.ListOf(kind=Kind.FROZEN):
                value = pinned(value, before)
                shown = bracketed(self, value, self.macro_repr, "(", "")
                end = self.call(
                    "choose", self.call("eq", self.call("len", value), integer(1)), text(",)"), text(")")
                )
                return after(before, self.call("concat", shown, end))
            case t.MapOf(missing=None):
                return bracketed(self, self.call("map.items", value), self._entry, "{", "}")
            case t.SetOf():
                value = pinned(value, before)
                shown = bracketed(self, self.listed(value), self.macro_repr, "{", "}")
                return after(before, self.call("choose", self.call("is_empty", value), text("set()"), shown))
        raise Refusal(f"{value.type} as text")

    def _entry(self, entry: n.Expr) -> n.Expr:
        return self.call(
            "concat", self.macro_repr(field(entry, 0)), text(": "), self.macro_repr(field(entry, 1))
        )

    def read_JoinedStr(self, node: ast.JoinedStr) -> n.Expr:
        return self.call("concat", *map(self.expression, node.values))

    def read_FormattedValue(self, node: ast.FormattedValue) -> n.Expr:
        value = self.expression(node.value)
        value = self.macro_repr(value) if node.conversion == ord("r") else value
        return self.macro_formatted(
            value, self.expression(node.format_spec) if node.format_spec else text("")
        )

    def macro_formatted(self, value: n.Expr, specification: n.Expr) -> n.Expr:
        found = (
            _SPECIFICATION.fullmatch(str(specification.value))
            if isinstance(specification, n.Literal)
            else None
        )
        if not found:
            raise Refusal("this format specification")
        if not found[0]:
            return self.macro_text(value)
        fill, side, plus, zero, width, comma, precision, kind = found.groups()
        is_number = isinstance(self.present(self.operand(value)).type, t.Int | t.Float)
        if not kind and precision and is_number:
            raise Refusal("a precision without a type in a format")
        kind = kind or ("d" if isinstance(value.type, t.Int) else "s")
        is_left = side == "<" or (not side and not is_number)
        style = Style(
            kind,
            int(width or 0),
            int(precision) if precision else None,
            fill or zero or " ",
            is_left,
            bool(plus),
            bool(comma),
        )
        if kind == "%":
            percent = styled(
                self, self.call("mul", value, n.Literal(100.0, t.F64)), Style("f", precision=style.precision)
            )
            return styled(
                self, self.call("concat", percent, text("%")), style._replace(kind="s", precision=None)
            )
        return styled(self, value, style)

    def _format(
        self, template: n.Expr, arguments: Sequence[ast.expr], named: dict[str | None, ast.expr]
    ) -> n.Expr:
        if not isinstance(template, n.Literal):
            raise Refusal("a format that is computed")
        before, given = n.Body(), list[n.Expr]()
        for each in arguments:
            if isinstance(each, ast.Starred):
                given += self.spread(
                    self.value(each.value), str(template.value).count("{") - len(given), before
                )
            else:
                given.append(self.expression(each))
        if re.search(r"\{\d", str(template.value)):  # They may be used twice, or out of turn.
            given = [each if is_pure(each) else kept(each, before) for each in given]
        values = {name: self.expression(each) for name, each in named.items()}
        values |= {str(at): each for at, each in enumerate(given)}
        parts, automatic = list[n.Expr](), iter(range(len(given) + 1))
        try:
            for literal, name, specification, conversion in string.Formatter().parse(str(template.value)):
                parts.append(text(literal))
                if name is not None:
                    value = values[name or str(next(automatic))]
                    parts.append(
                        self.macro_formatted(
                            self.macro_repr(value) if conversion == "r" else value, text(specification or "")
                        )
                    )
        except (ValueError, KeyError):
            raise Refusal("this format string") from None
        return after(before, self.call("concat", *parts))

    def macro_percent(self, template: n.Expr, given: n.Expr) -> n.Expr:
        before, count = n.Body(), (self.text_of(template) or "").replace("%%", "").count("%")
        values = given.args if isinstance(given, n.Call) and given.op == "tuple.of" else [given]
        if len(values) == 1 < count:
            values = self.spread(given, count, before)
        return after(before, percent_format(self, template, values))
