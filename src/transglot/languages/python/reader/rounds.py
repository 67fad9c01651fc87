"""Reading each function again until no type grows."""

import ast
from bisect import bisect_left
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir.lattice import is_mutable
from transglot.ir.refusal import Refusal, as_refusal
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.toplevel import PythonTopLevel
from transglot.languages.python.reader.webs import Webs
from transglot.languages.reading.trivia import Trivia

_MOST_ROUNDS, _MOST_GUESSES = 40, 16


class PythonRounds(PythonTopLevel):
    def __init__(self, code: str, module: ast.Module, webs: Webs, sugar: Sugar) -> None:
        super().__init__(code, module, webs, sugar)
        self._remarks: list[n.Remark] = []

    def _infer(self) -> bool:
        for _ in range(_MOST_ROUNDS):
            self.has_grown = False
            for function, nodes in self.items:
                if function.has_signature:
                    self._read_item(function, nodes)
            self.unify_members()
            if not self.has_grown:
                return True
        return False

    def _read_item(self, function: n.Function, nodes: Sequence[ast.stmt]) -> None:
        self.refusals = []
        self.own_types |= {each.name: each for each in function.home.type_parameters} if function.home else {}
        self.trivia = Trivia(self.lines, self._remarks_in(function, nodes) if self._remarks and nodes else ())
        try:
            self._read_function(function, nodes)
        except Exception as error:
            self.refusals = [as_refusal(error).at(function.place)]
        real = [each for each in self.refusals if not isinstance(each, Pending)]
        function.refusal = next(iter(real or self.refusals), None)
        for each in function.home.type_parameters if function.home else ():
            del self.own_types[each.name]

    def _spans(self, function: n.Function, nodes: Sequence[ast.stmt]) -> list[tuple[int, int]]:
        """The lines whose comments are its own. Top-level code takes along those above each statement."""
        spans = []
        if function.role is n.Role.FUNCTION and not function.is_implicit and nodes:
            last, end = function.last_line, self._next_code(nodes[-1]).line
            deeper = (
                at + 1 for at in range(last, end - 1) if self.lines[at].find("#") >= function.place.column
            )
            spans.append((function.place.line, max(deeper, default=last)))
        for step in self._steps.get(function, ()):
            start = step.lineno
            while start > 1 and not self.lines[start - 2].strip():
                start -= 1
            while start > 1 and self.lines[start - 2].lstrip().startswith("#"):
                start -= 1
            is_heading = (
                start - 1 == self.module.file_of(function.place).offset
                and not self.lines[step.lineno - 2].strip()
            )
            spans.append((step.lineno if is_heading else start, step.end_lineno or 0))
        return spans

    def _remarks_in(self, function: n.Function, nodes: Sequence[ast.stmt]) -> list[n.Remark]:
        edges = (
            [bisect_left(self._remarks, line, key=lambda each: each.place.line) for line in (first, last + 1)]
            for first, last in self._spans(function, nodes)
        )
        return [each for start, end in edges for each in self._remarks[start:end]]

    def _read_function(self, function: n.Function, nodes: Sequence[ast.stmt]) -> None:
        node = self.definitions.get(function)
        written = [*node.args.defaults, *filter(None, node.args.kw_defaults)] if node else []
        try:
            parameters = function.parameters[len(function.parameters) - len(written) :]
            function.defaults = [
                self.stored(self.expression(d), p) for d, p in zip(written, parameters, strict=True)
            ]
            if not function.is_implicit and any(
                is_mutable(each.type) and not isinstance(each, n.Literal | n.Variable)
                for each in function.defaults
            ):
                raise Refusal("a mutable default, which all calls share")
        except Refusal as refusal:
            self.refusals.append(refusal.at(function.place))
        self.function_body(function, nodes)

    def run_FunctionDef(self, node: ast.FunctionDef) -> n.Body:
        function = self._by_node[node]
        if self.function.role is not n.Role.FUNCTION:
            return []  # All that it shares is global, so it stands on its own.
        if function.refusal:
            raise function.refusal
        function.cautions = self.function.cautions
        self._read_function(function, node.body[bool(ast.get_docstring(node)) :])
        return [n.Define(function)]
