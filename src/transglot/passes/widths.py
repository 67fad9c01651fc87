"""Giving unbounded integers a width, for targets whose integers have one.

They are 64 bits wide, and arithmetic that can pass that from 32-bit inputs is `checked`. What serves as an
index or a size, and can be no larger than one, is 32 bits wide, so that it needs no cast. Under
`Caution.UNBOUNDED`, whatever can pass 64 bits stays unbounded.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, converted
from transglot.ir.constants import constant_value
from transglot.ir.lattice import arithmetic_type, as_member, map_type
from transglot.ir.operations import operation
from transglot.ir.places import assigned_by, variable_of
from transglot.ir.refusal import TOO_WIDE, Refusal
from transglot.ir.traversal import calls, map_expressions, map_operands, variables, walk
from transglot.passes import for_each_function
from transglot.passes.assumptions import ANY, WORDS
from transglot.passes.console import reads_console
from transglot.passes.effects import Effects
from transglot.passes.intervals import EVERYTHING, Interval, of_type
from transglot.passes.ranges import Ranges

_POSITIONAL = frozenset({
    "add", "sub", "neg", "min", "max", "choose", "convert", "at_least_zero", "from_either_end", "bit_not",
})  # fmt: skip
_SCALING = frozenset({"mul", "floor_div", "quotient", "shr", "shl"})
_COMPARING = frozenset({"lt", "le", "gt", "ge", "eq", "ne"})
_CHECKED = frozenset({"add", "sub", "mul", "neg", "shl", "abs", "list.sum", "convert"})
# Their helpers work in 64 bits, and check for themselves.
_WIDE = frozenset({"int.pow", "int.pow_mod", "int.factorial", "int.comb", "int.lcm", "int.gcd", "int.sqrt"})


def has_unbounded(module: n.Module) -> bool:
    types = {
        node.type for f in module.accepted() for node in walk(f.body) if not isinstance(node, n.Statement)
    }
    types |= {each for f in module.functions for each in (f.result, *(p.type for p in f.parameters))}
    return any(t.BIG in t.nested_types(each) for each in (*types, *(f.type for f in module.fields())))


def _outgrows(node: n.Node) -> bool:
    """Whether everyday inputs take it past 64 bits. No check will tell, in a program that needs input."""
    match node:
        case n.Literal(int(value), t.BIG):
            return not t.I64.holds(value)
        case n.Call("int.pow" | "shl" as op, (_, power), t.BIG):
            return (op == "int.pow" and constant_value(power) is None) or (constant_value(power) or 0) >= 63
    return isinstance(node, n.Call) and node.op in ("int.factorial", "int.comb")


def _terms(expr: n.Expr) -> Iterator[n.Variable]:
    """The variables that are about as large as the expression."""
    match expr:
        case (n.Variable(_, t.Int()) as variable) | n.Member(_, n.Variable(_, t.Int()) as variable):
            yield variable
        case n.Call(op, args, t.Int()) if op in _POSITIONAL or (
            op in _SCALING and any(isinstance(a, n.Literal) for a in args)
        ):
            yield from (variable for arg in args for variable in _terms(arg))


def _bounds(loop: n.Loop) -> list[n.Variable]:
    """The integers that a loop's start and condition name, its counter among them."""
    return [variable for variable in variables([*loop.start, loop.condition]) if variable.type == t.BIG]


def _is_length(value: n.Expr | None) -> bool:
    match value:
        case n.Call("add" | "sub", (inner, n.Literal())) | n.Call("convert", (inner,)):
            return _is_length(inner)
    return isinstance(value, n.Call) and value.op == "len"


def _positions(module: n.Module) -> set[n.Variable]:
    """The variables that reach an index or a size, or bound one."""
    found: list[n.Variable] = []
    feeds = defaultdict[n.Variable, list[n.Variable]](list)
    for function in module.accepted():
        seeds = found if n.Caution.WIDTH not in function.cautions else []
        for node in walk(function.body):
            match node:
                case n.Call("convert", (index,), t.Int(32)):
                    seeds += _terms(index)
                case n.Declare(place, value) | n.Assign(place, value) if value and (
                    target := variable_of(place)
                ):
                    feeds[target] += _terms(value)
                case n.Call(op, (left, right)) if op in _COMPARING and op not in ("eq", "ne"):
                    for variable in _terms(left):
                        feeds[variable] += _terms(right)
                case n.Invoke(callee, args):
                    for parameter, arg in zip(callee.parameters, args, strict=False):
                        feeds[parameter] += _terms(arg)
    positions: set[n.Variable] = set()
    while found:
        if (variable := found.pop()) not in positions:
            positions.add(variable)
            found += feeds[variable]
    return positions


class Widths:
    def __init__(self, module: n.Module, effects: Effects) -> None:
        self._module, functions = module, module.accepted()
        has_input = reads_console(functions)
        is_evident = has_input and any(map(_outgrows, walk(s for f in functions for s in f.body)))
        self._is_open = is_evident or any(n.Caution.UNBOUNDED in f.cautions for f in functions)
        self._positions = _positions(module)
        inputs = (
            ANY._replace(largest=2**63 - 1, parses_any_size=self._is_open)
            if any(n.Caution.WIDTH in f.cautions for f in functions)
            else WORDS._replace(parses_any_size=self._is_open and not has_input)
        )
        ceiling = EVERYTHING if self._is_open else of_type(t.I64)
        self.ranges = Ranges(module, effects, inputs, positions=self._positions, ceiling=ceiling)
        self._item = t.I64

    def _width(self, values: Interval, narrowest: t.Int = t.I64) -> t.Int:
        fitting = (each for each in (narrowest, t.I64) if values.is_empty or values.within(of_type(each)))
        return next(fitting, t.BIG if self._is_open else t.I64)

    def _stored(self, type_: t.Type) -> t.Type:
        """All containers hold one width, so that any of them can be given to any function."""
        return map_type(type_, lambda level: self._item if level == t.BIG else level)

    def choose(self) -> None:
        functions = self._module.functions
        nodes = walk(statement for function in self._module.accepted() for statement in function.body)
        parameters = {parameter for function in functions for parameter in function.parameters}
        virtual = [function for function in functions if function.overrides or function.overriders]
        everyone = {*parameters, *self._module.fields()}
        everyone |= {node for node in nodes if isinstance(node, n.Variable)}
        # These must have the very type of what they stand for.
        tied = {p for node in nodes if isinstance(node, n.Lambda) for p in node.parameters}
        tied |= {
            v
            for node in nodes
            if isinstance(node, n.Invoke | n.ForEach)
            for v in assigned_by(node)
            if isinstance(v, n.Variable)
        }
        tied |= {
            v
            for node in nodes
            if isinstance(node, n.Assign) and isinstance(node.target, n.Call) and node.target.op == "tuple.of"
            for v in variables(node.target)
        }
        tied |= {parameter for function in virtual for parameter in function.parameters}
        tied |= {v for v in everyone if v.passing is n.Passing.REFERENCE or v.type != t.BIG}
        stored = [self.ranges.of_variable(v) for v in tied if t.BIG in t.nested_types(v.type)]
        stored += [
            self.ranges.of_result(f)
            for f in functions
            if (f.result != t.BIG or f.overrides) and t.BIG in t.nested_types(f.result)
        ]
        self._item = t.BIG if any(self._width(values) == t.BIG for values in stored) else t.I64
        self._was = {variable: variable.type for variable in everyone}
        assigned = [
            (v, e.value)
            for e in nodes
            if isinstance(e, n.Declare | n.Assign)
            for v in assigned_by(e)
            if isinstance(v, n.Variable)
        ]
        small = self._positions | {v for v, _ in assigned} - {
            v for v, value in assigned if not _is_length(value)
        }
        counters = {
            v
            for node in nodes
            if isinstance(node, n.Loop) and len(set(_bounds(node)) - small) <= 1
            for v in variables(node.step)[:1]
        }
        for variable in everyone:
            is_own = variable not in parameters
            is_small = variable in self._positions or (is_own and (variable in small or variable in counters))
            values = self.ranges.of_variable(variable)
            own = self._width(values, t.I32 if is_small else t.I64)
            variable.type = self._stored(variable.type) if variable in tied else own
        self._results = {function: function.result for function in functions}
        for function in functions:
            is_number = function.result == t.BIG and not (function.overrides or function.overriders)
            function.result = (
                self._width(self.ranges.of_result(function)) if is_number else self._stored(function.result)
            )
        for home in self._module.classes:
            home.bases = [replace(b, arguments=tuple(map(self._stored, b.arguments))) for b in home.bases]
        for function in self._module.functions:
            if function.refusal and function.has_signature:
                self._in_defaults(function)
        for_each_function(self._module, self._in_function)

    def _in_defaults(self, function: n.Function) -> None:
        parameters = function.parameters[len(function.parameters) - len(function.defaults) :]
        function.defaults = [
            _as(self._sized(d), p.type) for d, p in zip(function.defaults, parameters, strict=True)
        ]

    def _in_function(self, function: n.Function) -> None:
        map_expressions(function.body, self._sized)
        self._in_defaults(function)
        for node in walk(function.body):
            match node:
                case n.Declare(target, value) | n.Assign(target, value) if value:
                    node.value = _as(value, target.type)
                case n.Return(value) if value:
                    node.value = _as(value, function.result)
                case n.Switch(subject, cases):
                    node.cases = [
                        n.Case(tuple(_as(v, subject.type) for v in c.values), c.body) for c in cases
                    ]
        if not self._is_open and any(each.type == t.BIG for each in calls(function.body)):
            raise Refusal(TOO_WIDE)

    def _old_type(self, expr: n.Expr) -> t.Type:
        if isinstance(expr, n.Variable):
            return self._was[expr]
        if isinstance(expr, n.Member):
            return as_member(self._was[expr.field], expr.field.home, self._old_type(expr.whole))
        if isinstance(expr, n.Update | n.Block):
            return self._old_type(expr.target if isinstance(expr, n.Update) else expr.value)
        return self._results[expr.function] if isinstance(expr, n.Invoke) else expr.type

    def _as_stored(self, expr: n.Expr) -> n.Expr:
        return _as(self._sized(expr), self._stored(self._old_type(expr)))

    def _sized(self, expr: n.Expr) -> n.Expr:
        """The expression in the narrowest type that suits it. Its user converts it."""
        match expr:
            case n.Literal(int(value), t.Int(None), base):
                if not self._is_open and not t.I64.holds(value):
                    raise Refusal(TOO_WIDE)
                return n.Literal(value, self._width(Interval(value, value), t.I32), base)
            case n.Literal(value, type_, base):
                return n.Literal(value, self._stored(type_), base)
            case n.Invoke(function, args):
                return n.Invoke(
                    function,
                    tuple(
                        self._as_stored(a)
                        if isinstance(p.type, t.TypeParameter)
                        else _as(self._sized(a), p.type)
                        for a, p in zip(args, function.parameters, strict=False)
                    ),
                )
            case n.Update(target, value, gives_old):
                place = self._sized(target)
                return n.Update(place, _as(self._sized(value), place.type), gives_old)
            case n.Lambda(parameters, value):
                return n.Lambda(parameters, self._as_stored(value))
            case n.Call():
                return self._operation(expr)
        return map_operands(expr, self._sized)

    def _operation(self, expr: n.Call) -> n.Expr:
        fact, signature = self.ranges.fact(expr), operation(expr.op)
        values = fact.result if fact else Interval(0, 0)
        if (
            expr.op == "convert"
            and isinstance(expr.type, t.Scalar)
            and isinstance(expr.args[0].type, t.Scalar)
        ):
            inner = self._sized(expr.args[0])
            if expr.type != t.BIG:
                return converted(inner, expr.type)
            if not isinstance(inner.type, t.Float):
                return inner if isinstance(inner.type, t.Int) else converted(inner, t.I32)
            return self._checked(n.Call("convert", (inner,), self._width(values)), values)
        shared = [
            at
            for at, arg in enumerate(expr.args)
            if self._old_type(arg) == t.BIG and signature.parameter(at).name in ("N", "Z", "B", "C", "E")
        ]
        loose = [at for at in range(len(expr.args)) if signature.parameter(at).name in ("int", "number")]
        follows = expr.type == t.BIG and (signature.result.name == "same" or expr.op in ("strict", "lenient"))
        args = [
            self._sized(arg) if at in shared or at in loose or (follows and at == 0) else self._as_stored(arg)
            for at, arg in enumerate(expr.args)
        ]
        if follows:
            return n.Call(expr.op, tuple(args), args[0].type)
        if not shared or expr.op == "range":
            made = n.Call(expr.op, tuple(args), self._stored(expr.type))
            if expr.op == "int.parse" and expr.type == t.BIG and self._is_open:
                return n.Call(expr.op, made.args, t.BIG)
            return self._checked(made, values) if expr.op == "list.sum" else NEUTRAL.simplified(made)
        width: t.Type = t.I64 if expr.op in _WIDE or expr.op == "int.bit_count" else t.I32
        for each in (
            *(args[at].type for at in shared),
            self._width(values, t.I32) if expr.type == t.BIG else t.I32,
        ):
            width = arithmetic_type(width, each) or width
        if expr.op in ("shl", "shr", "int.pow") and args[1].type == t.BIG:
            args[1] = converted(args[1], t.I32)
        operands = tuple(converted(arg, width) if at in shared else arg for at, arg in enumerate(args))
        made = n.Call(expr.op, operands, width if expr.type == t.BIG else expr.type)
        if expr.op == "shr" and width != t.BIG and fact and fact.operands[1].high >= 32:
            made = _far_shift(made, fact.operands[1].high)
        return self._checked(made, values) if expr.op in _CHECKED else NEUTRAL.simplified(made)

    def _checked(self, expr: n.Call, values: Interval) -> n.Expr:
        is_safe = values.is_empty or values.within(of_type(expr.type))
        if expr.op in _CHECKED and not is_safe:
            return n.Call("checked", (expr,), expr.type)
        return NEUTRAL.simplified(expr)


def _far_shift(shift: n.Call, furthest: float) -> n.Call:
    """A machine takes the distance modulo the width, where shifting further should change nothing more."""
    value, distance = shift.args
    if furthest >= 64:
        distance = NEUTRAL.call("min", distance, n.Literal(63, distance.type))
    return n.Call("shr", (converted(value, t.I64), distance), t.I64)


def _as(expr: n.Expr, wanted: t.Type) -> n.Expr:
    return converted(expr, wanted) if isinstance(expr.type, t.Int) and isinstance(wanted, t.Int) else expr
