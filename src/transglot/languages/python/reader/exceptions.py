"""Raising and catching."""

import ast
import builtins

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import FALSE, TRUE
from transglot.ir.flow import completes
from transglot.ir.places import temporary
from transglot.ir.refusal import Refusal
from transglot.languages.python.library import FAILURES
from transglot.languages.python.reader.statements import PythonStatements
from transglot.languages.python.reader.trees import last_name
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.walking import descendants


def failure_of(name: str | None) -> n.Failure | None:
    """What raising a built-in exception amounts to. Not all of them can be told apart when caught."""
    lineage = getattr(getattr(builtins, name or "", None), "__mro__", ())
    known = (FAILURES[each.__name__][0] for each in lineage if each.__name__ in FAILURES)
    return next(known, None) if Exception in lineage or name in FAILURES else None


class PythonExceptions(PythonStatements):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        handlers = [each for each in descendants(module) if isinstance(each, ast.ExceptHandler)]
        self.handled = {last_name(node) for each in handlers if each.type for node in descendants(each.type)}
        """The names of the exceptions that are caught anywhere."""
        self._names_errors = any(each.name for each in handlers)
        """Only then can the program see that a `KeyError` shows its argument as `repr` does."""
        self._caught: list[n.Variable] = []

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
        if self._caught and (node.exc is None or self.webs.variables.get(node.exc) is self._caught[-1]):
            return [n.Throw(n.Failure.ANY, self._caught[-1])]
        kind, arguments = (node.exc.func, node.exc.args) if isinstance(node.exc, ast.Call) else (node.exc, [])
        if kind and kind in self.webs.variables and not self.class_named(kind):
            if not getattr(self.home_of(thrown := self.value(node.exc or kind)), "is_exception", False):
                raise Refusal(f"raising {thrown.type}")
            return [n.Throw(n.Failure.ANY, thrown)]
        failure = failure_of(self.path(kind) if kind else None) or self._failures(kind)[0]
        if isinstance(failure, n.Class):
            made = (
                node.exc if isinstance(node.exc, ast.Call) else ast.Call(kind or ast.Constant(None), [], [])
            )
            return [n.Throw(n.Failure.ANY, self.read_Call(made))]
        is_quoted = failure is n.Failure.KEY and self._names_errors
        show = self.macro_repr if is_quoted else self.macro_text
        detail = show(self.expression(arguments[0])) if arguments else None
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
