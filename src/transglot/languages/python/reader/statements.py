"""Python's statements. A node of type `X` is read by the method `run_X`."""

import ast
import inspect
from collections.abc import Sequence
from itertools import zip_longest

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.constants import FALSE, NULL, TRUE
from transglot.ir.flow import completes, jumps_to
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import rewrite_statements
from transglot.languages.python.reader.assignments import PythonAssignments
from transglot.languages.python.reader.expressions import described
from transglot.languages.python.reader.patterns import is_plain
from transglot.languages.python.reader.trees import last_name, none_tests
from transglot.languages.python.reader.webs import Webs, parameters_of
from transglot.languages.python.walking import descendants
from transglot.languages.reading.trivia import Trivia


class PythonStatements(PythonAssignments):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.whole_results: set[n.Function] = set()
        """Functions that promise an integer, and whose only floats are infinities to start a search from."""
        self.trivia = Trivia(self.lines, ())
        self._loops: list[n.Label] = []

    def block(self, nodes: Sequence[ast.stmt]) -> n.Body:
        body: n.Body = []
        for node, following in zip_longest(nodes, nodes[1:]):
            place = self.place_of(node)
            is_error = self.function.is_constructor and self.function.home and self.function.home.is_exception
            self.is_in_message = (
                bool(is_error)
                or isinstance(node, ast.Raise | ast.Assert)
                or (isinstance(node, ast.Assign) and isinstance(following, ast.Raise))
            )
            self.trivia.add_before(place, body)
            if self.function.last_line > self.function.place.line:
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
        if isinstance(node.value, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in node.value.elts):
            return [made for each in node.value.elts for made in self.run_Expr(ast.Expr(each))]
        if isinstance(node.value, ast.Constant) and node.value.value is ...:
            return []
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            return [n.Comment(inspect.cleandoc(node.value.value))]
        return as_statements(
            self.read_Call(node.value, True)
            if isinstance(node.value, ast.Call)
            else self.expression(node.value)
        )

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
        match node.items:
            case [ast.withitem(ast.Call(callee, kinds), None)] if self.path(callee) == "contextlib.suppress":
                handler = ast.ExceptHandler(ast.Tuple(kinds, ast.Load()), None, [])
                return self.block([ast.copy_location(ast.Try(node.body, [handler], [], []), node)])
        if self.home_of(manager := self.value(node.items[0].context_expr)):
            return self._managed(manager, node)
        opened, closing = n.Body(), n.Body()
        for item in node.items:
            stream = self.value(item.context_expr)
            if stream.type not in (t.READER, t.WRITER) or not isinstance(item.optional_vars, ast.Name):
                raise Refusal("`with` on anything but a file or an object")
            opened += self._assign(item.optional_vars, stream)
            if stream.type == t.WRITER:
                closing.append(n.Evaluate(self.call("write.close", self._place(item.optional_vars))))
        body = self.block(node.body)
        return [*opened, n.Try(body, [], closing)] if closing else opened + body

    def _managed(self, manager: n.Expr, node: ast.With) -> n.Body:
        """Its `__exit__` learns whether there was an exception, but not which."""
        before, (item, *others) = n.Body(), node.items
        manager, leave = kept(manager, before, "manager"), self.named(self.home_of(manager), "__exit__")
        entered = self.special(manager, "enter")
        if not entered or not isinstance(leave, n.Function) or not _only_cleans_up(self.definitions[leave]):
            raise Refusal("`with` on an object whose `__exit__` looks at or stops an exception")
        before += self._assign(item.optional_vars, entered) if item.optional_vars else as_statements(entered)
        body = self.block([ast.copy_location(ast.With(others, node.body), node)] if others else node.body)
        failed, error = (
            kept(self.coerce(NULL, t.OptionalOf(t.BOOL)), before, "failed"),
            temporary("error", t.ERROR),
        )
        noting: n.Body = [n.Assign(failed, self.coerce(TRUE, failed.type)), n.Throw(n.Failure.ANY, error)]
        given = [self.call("list.of")] if leave in self.variadic else [failed, NULL, NULL]
        cleanup = as_statements(self.invoke_with(leave, [manager, *given]))
        return [*before, n.Try(body, [n.Handler((n.Failure.ANY,), error, noting)], cleanup)]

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
        if node.value and self.path(node.value) == "NotImplemented" and self.function.special != "eq":
            return [n.Throw(n.Failure.UNSUPPORTED)]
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
        if function.special in ("eq", "less"):
            return [*before, n.Return(FALSE if value == NULL else self.macro_truth(value))]
        if function.special == "hash":
            inner = value.args[0] if isinstance(value, n.Call) and value.op == "convert" else value
            return [
                n.Return(inner if getattr(inner, "op", "") == "hash" else n.Call("hash", (value,), t.I32))
            ]
        names = (key for key, each in self.functions.items() if each is function)
        if self.reads_input and self._holds_text(function, next(names, None), function.result, value):
            value = self.macro_text(value)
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


def _only_cleans_up(method: ast.FunctionDef) -> bool:
    """Whether an `__exit__` asks no more than whether there was an exception, and lets that pass."""
    nodes, (first, *others) = descendants(method), [each.arg for each in parameters_of(method)[1:]] or [""]
    tested = none_tests(method) if not method.args.vararg else []
    mentions = (each for each in nodes if isinstance(each, ast.Name) and each.id in (first, *others))
    results = (each.value for each in nodes if isinstance(each, ast.Return) and each.value)
    return all(each.id == first and each in tested for each in mentions) and all(
        isinstance(each, ast.Constant) and not each.value for each in results
    )


def _tests_type(test: ast.expr) -> bool:
    return any(
        isinstance(each, ast.Call) and last_name(each) in ("isinstance", "type", "hasattr", "callable")
        for each in descendants(test)
    )
