"""Python's statements. A node of type `X` is read by the method `run_X`."""

import ast
import inspect
from collections.abc import Callable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.constants import FALSE, NULL, TRUE, integer, offset
from transglot.ir.flow import completes, jumps_to
from transglot.ir.lattice import is_mutable, map_type, with_inner
from transglot.ir.places import after, has_own_effect, is_cheap, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Place, Refusal, Untypable
from transglot.ir.traversal import rewrite_statements, walk
from transglot.ir.types import Type
from transglot.ir.validator import ASSIGNABLE
from transglot.languages.python.library import FAILURES
from transglot.languages.python.reader.expressions import SYMBOLS, described
from transglot.languages.python.reader.objects import DUNDERS
from transglot.languages.python.reader.patterns import PythonPatterns, is_plain
from transglot.languages.python.reader.sugar import last_name
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.signatures import SignatureReader
from transglot.languages.reading.trivia import Trivia

_TYPE_NAMES = ("bool", "int", "float", "str")
_IN_PLACE = {
    (t.ListOf, "+"): "list.extend", (t.SetOf, "|"): "set.add_all", (t.SetOf, "&"): "set.retain_all",
    (t.SetOf, "-"): "set.discard_all", (t.MapOf, "|"): "map.put_all",
}  # fmt: skip


class _Annotations(SignatureReader):
    def __init__(self, module: ast.Module, own: Callable[[ast.expr], Type | None]) -> None:
        self._own = own
        super().__init__(module)

    def annotation(self, node: ast.expr | None, depth: int = 0) -> Type:
        return (node and self._own(node)) or super().annotation(node, depth)


class PythonStatements(PythonPatterns):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.signatures = _Annotations(module, self._own_type)
        self.own_types: dict[str, Type] = {}
        """By name: the classes, and the type parameters of the class at hand."""
        self.whole_results: set[n.Function] = set()
        """Functions that promise an integer, and whose only floats are infinities to start a search from."""
        self.trivia = Trivia(self.lines, ())
        self._as_text: set[n.Variable | n.Function] = set()
        """What is only printed and holds several types, and so holds the text instead."""
        self._loops: list[n.Label] = []
        self._caught: list[n.Variable] = []

    def _own_type(self, node: ast.expr) -> Type | None:
        found = self.own_types.get(last_name(node)) if not isinstance(node, ast.Call) else None
        given = node.slice if isinstance(node, ast.Subscript) else None
        if not found and last_name(node) in ("Iterator", "Generator") and "yield" in self.code:
            return self.iterators.of(self.annotated(given.elts[0] if isinstance(given, ast.Tuple) else given))
        listed = (
            given.elts if isinstance(given, ast.Tuple) else [given] * len(t.inner_types(found or t.UNKNOWN))
        )
        return (
            found and with_inner(found, list(map(self.annotated, listed)))
            if found and t.inner_types(found)
            else found
        )

    def annotated(self, annotation: ast.expr | None) -> Type:
        return self.inferable(self.signatures.annotation(annotation))

    @staticmethod
    def inferable(declared: Type) -> Type:
        """What a declaration leaves open, or names in other terms, is left to inference."""

        def level(type_: Type) -> Type:
            if isinstance(type_, t.MapOf):
                return t.MapOf(type_.key, type_.value, t.Order.INSERTION)
            return t.UNKNOWN if isinstance(type_, t.Dynamic | t.Opaque | t.Void) else type_

        return map_type(declared, level)

    def block(self, nodes: Sequence[ast.stmt]) -> n.Body:
        body: n.Body = []
        for node in nodes:
            place = self.place_of(node)
            self.trivia.add_before(place, body)
            self.trivia.add_gap(place, body)
            try:
                if (run := getattr(self, f"run_{type(node).__name__}", None)) is None:
                    raise Refusal(f"{described(node)} statement".replace("class def statement", "a class"))
                made = run(node)
            except Refusal as refusal:
                self.refusals.append(refusal.at(place))
                made = [n.Throw(n.Failure.STATE)] if isinstance(node, ast.Return | ast.Raise) else []
            for each in made:
                each.place = each.place or place
            body += made
            if isinstance(node, ast.If) and made and not isinstance(made[-1], n.If) and not completes(made):
                return body  # The types have decided that the rest is never reached.
        if nodes:
            self.trivia.add_before(self._next_code(nodes[-1]), body, deeper_than=nodes[-1].col_offset)
        return body

    def _next_code(self, node: ast.stmt) -> Place:
        line = node.end_lineno or node.lineno
        while line < len(self.lines) and self.lines[line].lstrip()[:1] in ("", "#"):
            line += 1
        return Place(line + 1, 0)

    def _nothing(self, _: ast.stmt) -> n.Body:
        return []

    run_Pass = run_Global = run_Nonlocal = run_Import = run_ImportFrom = _nothing

    def run_Expr(self, node: ast.Expr) -> n.Body:
        if isinstance(node.value, ast.Yield | ast.YieldFrom):
            return self.yielding(node.value)
        if isinstance(node.value, ast.Constant) and node.value.value is ...:
            return []
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            return [n.Comment(inspect.cleandoc(node.value.value))]
        return as_statements(
            self.read_Call(node.value, True)
            if isinstance(node.value, ast.Call)
            else self.expression(node.value)
        )

    # Assignment

    def run_Assign(self, node: ast.Assign) -> n.Body:
        body: n.Body = []
        if self.path(node.value) in _TYPE_NAMES and not any(map(self._is_read, node.targets)):
            return []  # As in `flag = bool`, it only stands for a declaration.
        value = self.expression(node.value)
        if len(node.targets) > 1 and not isinstance(value, n.Literal):
            first, *others = node.targets
            is_named = (isinstance(first, ast.Name) and not is_cheap(value)) or (
                is_mutable(value.type) and isinstance(first, ast.Name)
            )
            if not is_named:
                value, others = kept(value, body), node.targets
            else:
                body, value = self._assign(first, value), self.webs.variables[first]
            return body + [statement for target in others for statement in self._assign(target, value)]
        return [statement for target in node.targets for statement in self._assign(target, value)]

    def _is_read(self, target: ast.expr) -> bool:
        variable = self.webs.variables.get(target)
        mentions = (node for node, each in self.webs.variables.items() if each is variable)
        return variable is None or any(isinstance(getattr(each, "ctx", None), ast.Load) for each in mentions)

    def run_AnnAssign(self, node: ast.AnnAssign) -> n.Body:
        if isinstance(node.target, ast.Name):
            self.widen(self.webs.variables[node.target], self.annotated(node.annotation))
        elif isinstance(node.target, ast.Attribute):
            self.widen(self._place(node.target), self.annotated(node.annotation))
        return self._assign(node.target, self.expression(node.value)) if node.value else []

    def _place(self, target: ast.expr) -> n.Expr:
        if isinstance(target, ast.Name):
            if (variable := self.webs.variables[target]) in self.functions:
                raise Refusal(f"assigning to `{target.id}`, which names a function")
            return variable
        if isinstance(target, ast.Attribute) and not self.path(target):
            return self.read_Attribute(target)
        if not isinstance(target, ast.Subscript):
            raise Refusal(f"assigning to this {described(target)}")
        whole = self.value(target.value)
        if not isinstance(whole.type, t.ListOf | t.MapOf):
            raise Untypable(f"assigning to an item of {whole.type}")
        return self.read_Subscript(target)

    def _assign(self, target: ast.expr, value: n.Expr) -> n.Body:
        if self.classes and (made := self._by_method(target, value)) is not None:
            return made
        before: n.Body = []
        if (
            isinstance(target, ast.Subscript)
            and isinstance(target.slice, ast.Slice)
            and not target.slice.step
        ):
            return self._splice(target, self.listed(value))
        if isinstance(target, ast.Tuple | ast.List) and any(isinstance(e, ast.Starred) for e in target.elts):
            return self._assign_starred(target.elts, value)
        if isinstance(target, ast.Tuple | ast.List):
            value = self.present(self.operand(self.as_tuple(value)))
            if isinstance(value, n.Block):
                before, value = list(value.body), value.value
            if isinstance(value.type, t.SetOf | t.MapOf) or value.type == t.READER:
                value = self.listed(value)
            pattern = self._pattern(target, value.type)
            if isinstance(value, n.Call) and value.op == "tuple.of":
                parts = zip(value.args, pattern.args if isinstance(pattern, n.Call) else (), strict=True)
                value = self.call(
                    "tuple.of",
                    *(v if isinstance(p.type, t.TupleOf) else self.coerce(v, p.type) for v, p in parts),
                )
            return [*before, n.Assign(pattern, value)]
        place = self._place(target)
        if isinstance(place, n.Variable) and self._holds_text(place, place, place.type, value):
            place.type, value = t.STR, self.macro_text(value)
        if not isinstance(place, n.Variable) and _disturbs(value, place):
            value = kept(value, before)  # The value comes first, and may move the place.
        if isinstance(place, n.Block):
            before, place = before + place.body, place.value
        return before + as_statements(self.assign(place, value))

    def _holds_text(
        self, holder: n.Variable | n.Function, name: n.Variable | None, held: Type, value: n.Expr
    ) -> bool:
        kinds = {t.STR if each == t.CHAR else each for each in (held, value.type)}
        is_mixed = len(kinds) > 1 and all(isinstance(each, t.Scalar | t.Str) for each in kinds)
        if is_mixed and holder not in self._as_text and name in self.mixtures.only_printed:
            self._as_text.add(holder)
            self.has_grown = True
        return holder in self._as_text

    def _assign_starred(self, targets: Sequence[ast.expr], value: n.Expr) -> n.Body:
        body, items = n.Body(), self.listed(value)
        if len(targets) == 1 and isinstance(only := targets[0], ast.Starred):
            return self._assign(only.value, self.macro_sortable(items))
        whole, is_past = kept(items, body, "parts"), False
        for at, target in enumerate(targets):
            from_end = offset(self.call("len", whole), at - len(targets) + isinstance(target, ast.Starred))
            if isinstance(target, ast.Starred):
                rest, is_past = self.macro_thawed(self.call("slice", whole, integer(at), from_end)), True
                body += self._assign(target.value, rest)
            else:
                body += self._assign(
                    target, self.call("list.at", whole, from_end if is_past else integer(at))
                )
        return body

    def _by_method(self, target: ast.expr, value: n.Expr) -> n.Body | None:
        """An assignment to a property, or to an item of an object."""
        if isinstance(target, ast.Attribute):
            return self.set_attribute(target, value)
        if isinstance(target, ast.Subscript) and self.home_of(whole := self.value(target.value)):
            made = self.special(whole, "setitem", self.expression(target.slice), value)
            return as_statements(made) if made else None
        return None

    def _pattern(self, target: ast.expr, type_: Type) -> n.Expr:
        if isinstance(target, ast.Tuple | ast.List):
            if any(isinstance(each, ast.Starred) for each in target.elts):
                raise Refusal("a starred target")
            return self.call(
                "tuple.of", *map(self._pattern, target.elts, self.unpacked(type_, len(target.elts)))
            )
        place = self._place(target)
        self.widen(place, type_)
        if isinstance(place, n.Call) and place.op.startswith("map."):
            return n.Call("map.at", place.args[:2], place.type)
        if not isinstance(place, n.Variable | n.Member) and not (
            isinstance(place, n.Call) and place.op in ASSIGNABLE
        ):
            raise Refusal("this target among several")
        return place

    def _splice(self, target: ast.Subscript, items: n.Expr) -> n.Body:
        assert isinstance(target.slice, ast.Slice)
        before: n.Body = []
        whole, (start, stop) = (
            pinned(self.value(target.value), before),
            (e and self.value(e) for e in (target.slice.lower, target.slice.upper)),
        )
        if not start and not stop:
            return [*before, n.Evaluate(self.call("replace_all", whole, items))]
        return [
            *before,
            n.Evaluate(
                self.call("list.splice", whole, start or integer(0), stop or self.call("len", whole), items)
            ),
        ]

    def run_AugAssign(self, node: ast.AugAssign) -> n.Body:
        if self.classes and (made := self._augmented_object(node)) is not None:
            return made
        before: n.Body = []
        place, symbol, value = (
            self.operand(pinned(self._place(node.target), before)),
            SYMBOLS[type(node.op)],
            self.value(node.value),
        )
        current = self.present(place)
        is_frozen = isinstance(current.type, t.ListOf) and current.type.kind is t.Kind.FROZEN
        if (op := _IN_PLACE.get((type(current.type), symbol))) and not is_frozen:
            is_single = (
                op == "list.extend"
                and isinstance(value, n.Call)
                and value.op == "list.of"
                and len(value.args) == 1
            )
            operands = value.args if is_single and isinstance(value, n.Call) else [value]
            return [*before, n.Evaluate(self.call("list.append" if is_single else op, current, *operands))]
        if isinstance(place, n.Call) and place.op == "list.last" and _disturbs(value, place):
            current, value = kept(current, before, "last"), kept(value, before)
        return before + as_statements(self.assign(place, self.operator(symbol, current, value)))

    def _augmented_object(self, node: ast.AugAssign) -> n.Body | None:
        is_item = isinstance(node.target, ast.Subscript) and self.home_of(self.value(node.target.value))
        current = self.expression(node.target) if is_item else self._place(node.target)
        symbol, value = SYMBOLS[type(node.op)], self.value(node.value)
        if made := self.special(current, f"i{DUNDERS.get(symbol)}", value):
            return self._assign(node.target, made)
        if isinstance(current, n.Invoke):
            if not all(map(is_cheap, current.args)):
                raise Refusal("updating a property or item of a computed object")
            return self._assign(node.target, self.operator(symbol, current, value))
        return None

    def run_Delete(self, node: ast.Delete) -> n.Body:
        body: n.Body = []
        for target in node.targets:
            if isinstance(target, ast.Name):
                continue  # It only frees memory.
            if not isinstance(target, ast.Subscript):
                raise Refusal("`del` of anything but an item")
            if isinstance(target.slice, ast.Slice) and not target.slice.step:
                body += self._splice(target, self.call("list.of"))
            elif own := self.special(whole := self.value(target.value), "delitem", self.value(target.slice)):
                body += as_statements(own)
            elif isinstance(whole.type, t.MapOf):
                made = self.call("map.discard", whole, self.expression(target.slice))
                body.append(n.Evaluate(made if whole.type.missing == "counts" else self.call("strict", made)))
            else:
                body.append(
                    n.Evaluate(self.call("list.pop_at", whole, self.macro_index(self.value(target.slice))))
                )
        return body

    # Control

    def run_If(self, node: ast.If) -> n.Body:
        count = len(self.refusals)
        condition = self._test(node.test)
        if condition in (TRUE, FALSE) and count == len(self.refusals) and _tests_type(node.test):
            return self.block(
                node.body if condition == TRUE else node.orelse
            )  # The other is for other types.
        return [n.If(condition, self.block(node.body), self.block(node.orelse))]

    def _test(self, node: ast.expr) -> n.Expr:
        """A condition that cannot be read yet must not hide the statements under it."""
        try:
            return self.condition(node)
        except Refusal as refusal:
            self.refusals.append(refusal.at(self.place_of(node)))
            return FALSE

    def _loop_body(self, nodes: Sequence[ast.stmt]) -> tuple[n.Body, n.Label]:
        self._loops.append(n.Label())
        return self.block(nodes), self._loops.pop()

    def run_While(self, node: ast.While) -> n.Body:
        return self._with_else(n.Loop(self._test(node.test), *self._loop_body(node.body)), node.orelse)

    def run_With(self, node: ast.With) -> n.Body:
        opened, closing = n.Body(), n.Body()
        for item in node.items:
            stream = self.value(item.context_expr)
            if stream.type not in (t.READER, t.WRITER) or not isinstance(item.optional_vars, ast.Name):
                raise Refusal("`with` on anything but a file")
            opened += self._assign(item.optional_vars, stream)
            if stream.type == t.WRITER:
                closing.append(n.Evaluate(self.call("write.close", self._place(item.optional_vars))))
        body = self.block(node.body)
        return [*opened, n.Try(body, [], closing)] if closing else opened + body

    def _for_lines(self, node: ast.For, source: n.Expr) -> n.Body:
        """Each is read in its turn, since the body may read too."""
        before: n.Body = []
        source = pinned(source, before, "lines")
        taken = self._assign(node.target, self.call("read.whole_line", source))
        body, label = self._loop_body(node.body)
        loop = n.Loop(self.call("read.has_more", source), taken + body, label)
        return before + self._with_else(loop, node.orelse)

    def run_For(self, node: ast.For) -> n.Body:
        variable = self.webs.variables.get(node.iter)
        if self.path(node.iter) == "sys.stdin" or (variable and variable.type == t.READER):
            return self._for_lines(node, self.value(node.iter))
        try:
            target, items = self.looping(node.target, node.iter)
        except Refusal:
            self._loop_body(node.body)  # It may tell what the items are.
            raise
        return self._with_else(n.ForEach(target, items, *self._loop_body(node.body)), node.orelse)

    def _with_else(self, loop: n.Loop | n.ForEach, nodes: Sequence[ast.stmt]) -> n.Body:
        breaks, otherwise = jumps_to(loop.label, loop.body, goes_on=False) if nodes else [], self.block(nodes)
        if not breaks:
            return [loop, *otherwise]
        flag = temporary("completed", t.BOOL)
        rewrite_statements(loop.body, lambda each: [n.Assign(flag, FALSE), each] if each in breaks else None)
        return [n.Declare(flag, TRUE), loop, n.If(flag, otherwise)]

    def run_Break(self, node: ast.Break | ast.Continue) -> n.Body:
        if not self._loops:
            raise Refusal("a jump with nothing to leave")
        return [n.Jump(self._loops[-1], isinstance(node, ast.Continue))]

    run_Continue = run_Break

    def run_Return(self, node: ast.Return) -> n.Body:
        if isinstance(node.value, ast.IfExp) and isinstance(self.function.result, t.UnionOf | t.Unknown):
            branches = (
                [ast.copy_location(ast.Return(each), node)] for each in (node.value.body, node.value.orelse)
            )
            return [
                n.If(self._test(node.value.test), self.block(next(branches))),
                *self.block(next(branches)),
            ]
        return self.returning(self.expression(node.value) if node.value else NULL)

    def returning(self, value: n.Expr) -> n.Body:
        before, function = n.Body(), self.function
        if value.type == t.VOID:
            before, value = as_statements(value), NULL
        if function.result == t.VOID or function.is_constructor or function in self.generators:
            return [*before, n.Return()]
        if function.special == "iter" and value != NULL:
            value = self.macro_iterator(value)
        if function.special == "hash":
            inner = value.args[0] if isinstance(value, n.Call) and value.op == "convert" else value
            return [
                n.Return(inner if getattr(inner, "op", "") == "hash" else n.Call("hash", (value,), t.I32))
            ]
        name = next((key for key, each in self.functions.items() if each is function), None)
        if self.reads_input and self._holds_text(function, name, function.result, value):
            function.result, value = t.STR, self.macro_text(value)
        if function not in self.whole_results or value.type != t.F64:
            self.widen_result(function, value.type)
        return [*before, n.Return(self.coerce(value, function.result))]

    def function_body(self, function: n.Function, nodes: Sequence[ast.stmt]) -> None:
        outer = self.function, self._loops
        self.function, self._loops = function, []
        function.body = self.block(nodes)
        if (
            function.result != t.VOID
            and not (function.is_constructor or function.is_abstract or function in self.generators)
            and completes(function.body)
        ):
            try:
                function.body += self.returning(NULL)
            except Refusal as refusal:
                self.refusals.append(refusal.at(function.place))
        self.function, self._loops = outer

    def run_Match(self, node: ast.Match) -> n.Body:
        before: n.Body = []
        subject = pinned(self.value(node.subject), before, "subject")
        arms = [(self._choices(case.pattern), case) for case in node.cases if is_plain(case.pattern)]
        is_switch = len(arms) == len(node.cases) and not any(case.guard for case in node.cases)
        if is_switch and all(each.type == subject.type for values, _ in arms for each in values):
            cases = [n.Case(tuple(values), self._case_body(case, subject)) for values, case in arms]
            return [*before, n.Switch(subject, cases)]
        made: list[tuple[n.Expr, n.Body]] = []
        for case in node.cases:
            captures: n.Body = []
            if (test := self.matches(case.pattern, subject, captures)) == FALSE:
                continue
            if case.guard:
                test, captures = self.call("and", test, after(captures, self.condition(case.guard))), []
            made.append((test, captures + self.block(case.body)))
        chain: n.Body = []
        for test, body in reversed(made):
            chain = body if test == TRUE else [n.If(test, body, chain)]
        return before + chain

    def _choices(self, pattern: ast.pattern) -> list[n.Expr]:
        """None for a pattern that matches anything."""
        match pattern:
            case ast.MatchValue(value):
                return [self.expression(value)]
            case ast.MatchSingleton(value):
                return [NULL if value is None else TRUE if value else FALSE]
            case ast.MatchOr(patterns):
                return [value for each in patterns for value in self._choices(each)]
        return self._choices(pattern.pattern) if isinstance(pattern, ast.MatchAs) and pattern.pattern else []

    def _case_body(self, case: ast.match_case, subject: n.Expr) -> n.Body:
        return self.capture(case.pattern, subject) + self.block(case.body)

    # Exceptions

    def _failures(self, node: ast.expr | None) -> tuple[n.Failure | n.Class, ...]:
        if node and (home := self.class_named(node)):
            return (home,)
        if isinstance(node, ast.Tuple):
            return tuple(dict.fromkeys(failure for each in node.elts for failure in self._failures(each)))
        name = self.path(node) if node else "Exception"
        if name not in FAILURES:
            raise Refusal(f"the exception `{ast.unparse(node) if node else name}`")
        return FAILURES[name]

    def run_Raise(self, node: ast.Raise) -> n.Body:
        self.is_in_message = True
        try:
            return self._raising(node)
        finally:
            self.is_in_message = False

    def _raising(self, node: ast.Raise) -> n.Body:
        if self._caught and (node.exc is None or self.webs.variables.get(node.exc) is self._caught[-1]):
            return [n.Throw(n.Failure.ANY, self._caught[-1])]
        kind, arguments = (node.exc.func, node.exc.args) if isinstance(node.exc, ast.Call) else (node.exc, [])
        if kind and kind in self.webs.variables and not self.class_named(kind):
            if not getattr(self.home_of(thrown := self.value(node.exc or kind)), "is_exception", False):
                raise Refusal(f"raising {thrown.type}")
            return [n.Throw(n.Failure.ANY, thrown)]
        failure = self._failures(kind)[0]
        if isinstance(failure, n.Class):
            made = (
                node.exc if isinstance(node.exc, ast.Call) else ast.Call(kind or ast.Constant(None), [], [])
            )
            return [n.Throw(n.Failure.ANY, self.read_Call(made))]
        detail = self.macro_text(self.expression(arguments[0])) if arguments else None
        return [n.Throw(n.Failure.STATE if failure is n.Failure.ANY else failure, detail)]

    def run_Assert(self, node: ast.Assert) -> n.Body:
        detail = self.macro_text(self.expression(node.msg)) if node.msg else None
        return [n.If(self.call("not", self.condition(node.test)), [n.Throw(n.Failure.ASSERTION, detail)])]

    def run_Try(self, node: ast.Try) -> n.Body:
        made = n.Try(self.block(node.body), [])
        for handler in node.handlers:
            self._caught.append(self.webs.variables.get(handler) or temporary("error", t.ERROR))
            only, *others = self._failures(handler.type)
            self._caught[-1].type = only.type if isinstance(only, n.Class) and not others else t.ERROR
            body = self.block(handler.body)
            made.handlers.append(n.Handler(self._failures(handler.type), self._caught.pop(), body))
        whole: n.Body = [made] if made.handlers else made.body
        if otherwise := self.block(node.orelse):
            if any(completes(handler.body) for handler in made.handlers):
                flag = temporary("succeeded", t.BOOL)
                made.body.append(n.Assign(flag, TRUE))
                whole, otherwise = [n.Declare(flag, FALSE), made], [n.If(flag, otherwise)]
            whole += otherwise
        cleanup = self.block(node.finalbody)
        if cleanup and whole == [made]:
            made.cleanup = cleanup
        return [n.Try(whole, [], cleanup)] if cleanup and not made.cleanup else whole


def _tests_type(test: ast.expr) -> bool:
    return any(
        isinstance(each, ast.Call) and last_name(each) in ("isinstance", "type") for each in ast.walk(test)
    )


def _disturbs(value: n.Expr, place: n.Expr) -> bool:
    """Whether evaluating the value may change which place this is."""
    if is_pure(value):
        return False
    is_positional = any(isinstance(node, n.Call) and node.op in ("list.last", "len") for node in walk(place))
    return is_positional or (any(map(has_own_effect, walk(place))) and not is_cheap(place))
