"""Moving statements out of expressions, without changing what runs, or in which order.

Nothing is hoisted out of a branch that may not run, or out of a loop's condition: those become `if`s.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, call
from transglot.ir.constants import FALSE, TRUE
from transglot.ir.flow import negated
from transglot.ir.lattice import is_mutable
from transglot.ir.operations import ITEM_ACCESS, SAME_OBJECT
from transglot.ir.places import has_own_effect, is_pure, kept, root_of, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import bodies, expressions, map_own_expressions, substitute, variables, walk
from transglot.passes.effects import Changes, Effects
from transglot.passes.jumps import with_steps_inside
from transglot.passes.liveness import watched_statements


class Flattener:
    def __init__(self, effects: Effects, keeps: Callable[[n.Update], bool], is_ordered: bool = True) -> None:
        """`keeps` tells which assignments the target can write inside an expression. Unless it `is_ordered`,
        it may evaluate operands in any order."""
        self._effects, self._keeps, self._is_ordered = effects, keeps, is_ordered
        self._watched: set[n.Statement] = set()

    def __call__(self, function: n.Function) -> None:
        self._watched = watched_statements(function)
        function.body = self._body(function.body)

    def _body(self, body: n.Body) -> n.Body:
        flat: n.Body = []
        for statement in body:
            start = len(flat)
            try:
                self._statement(statement, flat)
            except Refusal as refusal:
                raise refusal.at(statement.place) from None
            for each in flat[start:]:
                each.place = each.place or statement.place
        return flat

    def _statement(self, statement: n.Statement, out: n.Body) -> None:
        if isinstance(statement, n.Loop):
            return self._loop(statement, out)
        for inner in bodies(statement):
            inner[:] = self._body(inner)
        if not any(map(has_own_effect, walk(expressions(statement)))):
            return out.append(statement)
        later = self._postponed(statement)
        match statement:
            case n.Evaluate(n.Update() | n.Block() | n.Call("choose" | "and" | "or") as value):
                out += self._body(as_statements(value))
            case n.Declare(target, n.Block(body, n.Variable() as made)) | n.Assign(
                n.Variable() as target, n.Block(body, n.Variable() as made)
            ) if self._can_build_in(target, made, body) and statement not in self._watched:
                out += self._body(_built_in(statement, target, made, body))
            case n.Return(n.Call("choose", (condition, chosen, other))) if self._needs_lines(chosen, other):
                out += self._body([n.If(condition, [n.Return(chosen)]), n.Return(other)])
            case n.If(n.Call("and", (left, right)), body, []) if self._needs_lines(right):
                out += self._body([n.If(left, [n.If(right, body)])])
            case n.Assign(n.Call("tuple.of", targets, type_), value) if self._needs_lines(*targets):
                # Each place is found only when those before it have their values.
                held = tuple(temporary("value", each.type) for each in targets)
                out += map(n.Declare, held)
                out += self._body(
                    [n.Assign(n.Call("tuple.of", held, type_), value), *map(n.Assign, targets, held)]
                )
            case n.Assign(n.Call(op, parts, type_), value) if op != "tuple.of":
                # Languages differ on whether they find the place before they evaluate the value.
                *places, statement.value = self._operands([*parts, value], out, is_ordered=False)
                statement.target = n.Call(op, tuple(places), type_)
                out.append(statement)
            case n.Assign(n.Member(whole, field), value):
                whole, statement.value = self._operands([whole, value], out, is_ordered=False)
                statement.target = n.Member(whole, field)
                out.append(statement)
            case n.If(condition, body, otherwise):
                statement.condition = test = self._value(condition, out)
                out += body if test == TRUE else otherwise if test == FALSE else [statement]
            case _:
                map_own_expressions(statement, lambda expr: self._value(expr, out))
                out.append(statement)
        out += later
        return None

    def _can_build_in(self, target: n.Variable, made: n.Variable, body: n.Body) -> bool:
        is_declared = any(isinstance(each, n.Declare) and each.variable is made for each in body)
        is_free = not target.is_global and target not in self._effects.of(body).read
        return made.is_temporary and is_declared and is_free and made.type == target.type

    def _postponed(self, statement: n.Statement) -> n.Body:
        """`a[i++] = x` reads best as `a[i] = x`, then `i += 1`."""
        if not isinstance(statement, n.Assign | n.Declare | n.Evaluate) or statement in self._watched:
            return []
        mentions, later = Counter(variables(expressions(statement))), []

        def without(expr: n.Expr) -> n.Expr:
            match expr:
                case n.Update(n.Variable() as counter, value, True) if not self._keeps(expr) and is_pure(
                    value
                ):
                    is_own = not counter.is_global and counter not in self._effects.captured
                    if is_own and mentions[counter] == 2 and variables(value) == [counter]:
                        later.append(n.Assign(counter, value))
                        return counter
                case n.Call(op, args, type_) if op not in ("and", "or", "choose"):
                    return n.Call(op, tuple(map(without, args)), type_)
                case n.Invoke(function, args):
                    return n.Invoke(function, tuple(map(without, args)))
            return expr

        map_own_expressions(statement, without)
        return list(later)

    def _loop(self, loop: n.Loop, out: n.Body) -> None:
        start, step = self._body(loop.start), self._body(loop.step)
        if all(isinstance(each, n.Assign | n.Declare) for each in start):
            loop.start = start
        else:
            out += start
            loop.start = []
        loop.step = step
        tests = _conjuncts(loop.condition)
        simple = next((at for at, test in enumerate(tests) if self._needs_lines(test)), len(tests))
        if not all(isinstance(each, n.Assign | n.Evaluate) for each in step) or (
            loop.tests_last and simple < len(tests)
        ):
            with_steps_inside(loop)
            tests = _conjuncts(loop.condition)
        if simple < len(tests) and loop.condition != TRUE:
            loop.condition = _conjunction(tests[:simple])
            loop.body[:0] = [n.If(negated(test), [n.Jump(loop.label)]) for test in tests[simple:]]
        loop.body = self._body(loop.body)
        out.append(loop)

    def _needs_lines(self, *exprs: n.Expr) -> bool:
        nodes = walk(exprs)
        inside = {id(node) for each in nodes if isinstance(each, n.Lambda) for node in walk(each.value)}
        own = [node for node in nodes if id(node) not in inside]
        if any(
            isinstance(node, n.Block) or (isinstance(node, n.Update) and not self._keeps(node))
            for node in own
        ):
            return True
        return not self._is_ordered and any(
            isinstance(node, n.Call | n.Invoke) and self._races(node) for node in own
        )

    def _races(self, expr: n.Call | n.Invoke) -> bool:
        if isinstance(expr, n.Call) and expr.op in ("and", "or", "choose", "construct"):
            return False
        if len(expr.args) < 2 or all(map(is_pure, expr.args)):
            return False
        changes = list(map(self._evaluation, expr.args))
        return any(one.interferes(other) for at, one in enumerate(changes) for other in changes[:at])

    def _evaluation(self, expr: n.Expr) -> Changes:
        """Naming a container does not read its items."""
        if isinstance(expr, n.Variable) and (isinstance(expr.type, t.Container) or is_mutable(expr.type)):
            return Changes()
        if isinstance(expr, n.Member) and is_mutable(expr.type):
            return Changes({*self._evaluation(expr.whole).read}, acts=not is_pure(expr))
        return self._effects.of(expr)

    def _value(self, expr: n.Expr, out: n.Body) -> n.Expr:
        match expr:
            case n.Block(body, value):
                out += self._body(body)
                return self._value(value, out)
            case n.Update(target, value, gives_old) if not self._keeps(expr):
                if not gives_old and not isinstance(value, n.Literal):
                    target = self._steady(target, self._effects.of(expr), out)
                result = (
                    kept(target, out, "old")
                    if gives_old
                    else value
                    if isinstance(value, n.Literal)
                    else target
                )
                out += self._body([n.Assign(target, value)])
                return result
            case n.Call("construct", (this, n.Invoke(function, args))):
                # Nothing may come before it, so its operands are left in the target's own order.
                made = n.Invoke(function, tuple(self._value(each, out) for each in args))
                return n.Call("construct", (this, made), t.VOID)
            case n.Update(target, value, gives_old):
                return n.Update(target, self._value(value, out), gives_old)
            case n.Call("and" | "or" as op, (left, right)) if self._needs_lines(right):
                result = kept(self._value(left, out), out, "holds")
                out += self._body(
                    [n.If(result if op == "and" else call("not", result), [n.Assign(result, right)])]
                )
                return result
            case n.Call("choose", (condition, chosen, other)) if self._needs_lines(chosen, other):
                result = temporary("value", expr.type)
                choice = n.If(condition, [n.Assign(result, chosen)], [n.Assign(result, other)])
                out += self._body([n.Declare(result), choice])
                return result
            case n.Call("and" | "or" | "choose" as op, (first, *rest), type_):
                return n.Call(
                    op, (self._value(first, out), *(self._value(each, out) for each in rest)), type_
                )
            case n.Call("not", (n.Block() as inner,)):
                return negated(self._value(inner, out))
            case n.Call(op, args, type_):
                # What an operand prints must come before a stream starts on the text around it.
                if op == "print" and not self._is_ordered and self._effects.of(args).can_come_between:
                    return n.Call(op, (kept(self._value(args[0], out), out, "text"),), type_)
                return n.Call(op, tuple(self._operands(args, out, self._is_ordered)), type_)
            case n.Invoke(function, args):
                return n.Invoke(function, tuple(self._operands(args, out, self._is_ordered)))
            case n.Member(whole, field):
                return n.Member(self._value(whole, out), field)
            case n.Lambda(parameters, value):
                inside: n.Body = []
                value = self._value(value, inside)
                return n.Lambda(parameters, n.Block(inside, value) if inside else value)
        return expr

    def _steady(self, place: n.Expr, changes: Changes, out: n.Body) -> n.Expr:
        """The place as it is found now, to be read again after these changes."""
        match place:
            case n.Member(whole, field):
                return n.Member(self._secured(whole, changes, out), field)
            case n.Call(op, parts, type_):
                return n.Call(op, tuple(self._secured(each, changes, out) for each in parts), type_)
        return place

    def _operands(self, operands: Sequence[n.Expr], out: n.Body, is_ordered: bool) -> list[n.Expr]:
        done: list[n.Expr] = []
        for operand in operands:
            before: n.Body = []
            value = self._value(operand, before)
            if before or not (is_ordered or (is_pure(value) and all(map(is_pure, done)))):
                changes = self._effects.of(before if is_ordered else [*before, value])
                done = self._all_secured(done, changes, out)
                if not self._is_ordered and any(_is_moved(each, changes) for each in done):
                    value = value if is_pure(value) else kept(value, before)
            out += before
            done.append(value)
        return done

    def _all_secured(self, operands: list[n.Expr], changes: Changes, out: n.Body) -> list[n.Expr]:
        """One that moves ahead may itself disturb those before it."""
        lines: n.Body = []
        for at in reversed(range(len(operands))):
            own: n.Body = []
            moved = self._secured(operands[at], changes, own)
            if not own and lines:
                moved = self._secured(operands[at], self._effects.of(lines), own)
            operands[at], lines = moved, own + lines
        out += lines
        return operands

    def _secured(self, expr: n.Expr, changes: Changes, out: n.Body) -> n.Expr:
        """An operand that was due before these changes, with the value that it had then."""
        if not self._evaluation(expr).interferes(changes) or isinstance(expr, n.Lambda):
            return expr
        match expr:
            case n.Call("convert", (n.Call("from_either_end") as inner,)) | n.Call(
                "from_either_end", (inner,)
            ):
                return n.Call(expr.op, (self._secured(inner, changes, out),), expr.type)
        is_part = isinstance(expr, n.Call) and (expr.op in ITEM_ACCESS or expr.op in SAME_OBJECT)
        if isinstance(expr, n.Call) and is_part and isinstance(expr.type, t.Container) and root_of(expr):
            return n.Call(expr.op, tuple(self._secured(arg, changes, out) for arg in expr.args), expr.type)
        return kept(expr, out)


def _is_moved(place: n.Expr, changes: Changes) -> bool:
    root = root_of(place) if isinstance(place.type, t.Container) else None
    return root is not None and changes.moves(root)


def _built_in(statement: n.Statement, target: n.Variable, made: n.Variable, body: n.Body) -> n.Body:
    """Statements that build a temporary, now building the variable that was to receive it."""
    if isinstance(statement, n.Assign):
        body = [
            n.Assign(made, each.value)
            if isinstance(each, n.Declare) and each.variable is made and each.value
            else each
            for each in body
            if not (isinstance(each, n.Declare) and each.variable is made and not each.value)
        ]
    substitute(body, {made: target})
    return body


def _conjuncts(condition: n.Expr) -> list[n.Expr]:
    if isinstance(condition, n.Call) and condition.op == "and":
        return [test for part in condition.args for test in _conjuncts(part)]
    return [condition]


def _conjunction(tests: Sequence[n.Expr]) -> n.Expr:
    whole: n.Expr = TRUE
    for test in tests:
        whole = call("and", whole, test)
    return whole
