"""Reading each function again for as long as the types that it depends on grow."""

import ast
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from transglot.ir import nodes as n
from transglot.ir.lattice import is_mutable
from transglot.ir.refusal import Refusal, as_refusal
from transglot.languages.python.reader.inference import Pending, Typed
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.toplevel import PythonTopLevel
from transglot.languages.python.reader.trees import position
from transglot.languages.python.reader.webs import Webs, defaults_of
from transglot.languages.python.walking import children, descendants
from transglot.languages.reading.trivia import Trivia

_MOST_ROUNDS = 60
_ONLY_READING = frozenset({"copy", "count", "get", "index", "items", "keys", "values", "union", "join"})
_BUILT_IN_READERS = [
    "all",
    "any",
    "dict",
    "enumerate",
    "frozenset",
    "len",
    "list",
    "max",
    "min",
    "reversed",
    "set",
    "sorted",
    "sum",
    "tuple",
    "zip",
]


class PythonRounds(PythonTopLevel):
    def __init__(self, code: str, module: ast.Module, webs: Webs, sugar: Sugar) -> None:
        super().__init__(code, module, webs, sugar)
        self._remarks: list[n.Remark] = []

        self.faulty: dict[n.Function, Refusal] = {}
        """Those that are refused for more than a type that is still unknown."""
        self.constructor_refusals: dict[n.Function, list[Refusal]] = {}
        self.lines_read = 0
        self._nodes: dict[n.Function, Sequence[ast.stmt]] = {}
        self._readers = defaultdict[Typed | str, dict[n.Function, None]](dict)
        self._takers: dict[Typed, n.Function] = {}
        """The function of each parameter."""
        self._handled = 0
        """How many of the `changes` have had their readers read again."""

    def infer_first(self) -> None:
        self._nodes = dict(self.items)
        self._takers = {parameter: each for each in self.definitions for parameter in each.parameters}
        for function, nodes in self.items:
            roots = [self.definitions[function]] if function in self.definitions else nodes
            for node in (each for root in roots for each in descendants(root)):
                if variable := self.webs.variables.get(node):
                    self._readers[self.functions.get(variable, variable)][function] = None
            self._readers[function][function] = None
        self.infer(self._nodes)

    def infer(self, also: Iterable[n.Function] = (), until: float = math.inf) -> None:
        """Read what depends on the latest changes, but no more once so many lines have been read."""
        waiting, rounds = dict.fromkeys(also), Counter[n.Function]()
        waiting |= self._outdated()
        while waiting and self.lines_read < until:
            current, waiting = waiting, {}
            for function in current:
                waiting.pop(function, None)
                if rounds[function] == _MOST_ROUNDS:
                    function.refusal = self.faulty[function] = Refusal(
                        "types that keep growing", function.place
                    )
                elif function.has_signature:
                    self._read_item(function, self._nodes[function])
                    if self._handled < len(self.changes):
                        rounds[function] += 1
                        waiting |= {function: None, **self._outdated()}

    def _outdated(self) -> dict[n.Function, None]:
        found: dict[n.Function, None] = {}
        for typed, _ in self.changes[self._handled :]:
            for key in (typed, typed.name, self._takers.get(typed, typed)):
                found |= self._readers.get(key, {})
        self._handled = len(self.changes)
        return found

    def undo(self, count: int) -> None:
        """Go back to when there were so many changes. What they outdated waits to be read again."""
        for typed, old in dict(reversed(self.changes[count:])).items():  # the earliest of each
            self.set_type(typed, old)

    def _read_item(self, function: n.Function, nodes: Sequence[ast.stmt]) -> None:
        self.refusals, self.consulted = [], set()
        self.lines_read += function.last_line - function.place.line + 1
        self.own_types |= {each.name: each for each in function.home.type_parameters} if function.home else {}
        self.trivia = Trivia(self.lines, self._remarks_in(function, nodes) if self._remarks and nodes else ())
        try:
            self._read_function(function, nodes)
            self.unify_members(function)
        except Exception as error:
            self.refusals = [as_refusal(error).at(function.place)]
        real = [each for each in self.refusals if not isinstance(each, Pending)]
        function.refusal = next(iter(real or self.refusals), None)
        self.faulty.pop(function, None)
        if function.is_constructor:
            self.constructor_refusals[function] = real or self.refusals
        self.faulty |= {function: real[0]} if real else {}
        for consulted in self.consulted:
            self._readers[consulted][function] = None
        for each in function.home.type_parameters if function.home else ():
            del self.own_types[each.name]

    def _spans(self, function: n.Function, nodes: Sequence[ast.stmt]) -> list[tuple[int, int]]:
        """The lines whose comments are its own. Top-level code takes along those above each statement."""
        spans = []
        if function.role is n.Role.FUNCTION and not _is_made_up(function) and nodes:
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
        written = list(filter(None, defaults_of(node))) if node else []
        self.class_in_scope = function.home
        try:
            parameters = function.parameters[len(function.parameters) - len(written) :]
            function.defaults = [
                self.stored(self.expression(d), p) for d, p in zip(written, parameters, strict=True)
            ]
            for parameter, default, code in zip(parameters, function.defaults, written, strict=True):
                is_shared = _is_new_container(default) and not isinstance(code, ast.Tuple | ast.Constant)
                if node and is_shared and not self._only_reads_from(parameter, node):
                    shared = self.wishes.shared_defaults | {position(code)}
                    self.wishes = self.wishes._replace(shared_defaults=shared)
                    raise Refusal("a mutable default, which all calls share")
        except Refusal as refusal:
            self.refusals.append(refusal.at(function.place))
        self.class_in_scope = None if node else function.home
        self.function_body(function, nodes)

    def _only_reads_from(self, parameter: n.Variable, function: ast.FunctionDef) -> bool:
        """Whether a container is neither changed nor handed on."""
        nodes = descendants(function)
        harmless = {each for node in nodes for each in _read_by(node)}
        mentions = (e for e in nodes if isinstance(e, ast.Name) and self.webs.variables.get(e) is parameter)
        return function in self.sugar.implicit or harmless.issuperset(mentions)

    def run_FunctionDef(self, node: ast.FunctionDef) -> n.Body:
        function = self._by_node[node]
        if self.function.role is not n.Role.FUNCTION:
            return []  # All that it shares is global, so it stands on its own.
        if function.refusal:
            raise function.refusal
        function.cautions = self.function.cautions
        self._read_function(function, node.body[bool(ast.get_docstring(node)) :])
        return [n.Define(function)]


def _is_made_up(function: n.Function) -> bool:
    return function.is_implicit and function.last_line <= function.place.line


def _is_new_container(value: n.Expr) -> bool:
    return is_mutable(value.type) and not isinstance(value, n.Literal | n.Variable)


def _read_by(node: ast.AST) -> Sequence[ast.AST]:
    match node:
        case ast.For(iter=whole) | ast.comprehension(iter=whole) | ast.Subscript(whole, _, ast.Load()):
            return [whole]
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Starred(test):
            return [test]
        case ast.Compare() | ast.BinOp() | ast.UnaryOp() | ast.FormattedValue():
            return children(node)
        case ast.Assign(targets):
            return targets
        case ast.Call(ast.Name(name), given) if name in _BUILT_IN_READERS:
            return given
        case ast.Call(ast.Attribute(whole, name), given) if name in _ONLY_READING:
            return [whole, *given] if name in ("union", "join") else [whole]
        case ast.Call(ast.Attribute(_, "extend" | "update"), given):
            return given
    return ()
