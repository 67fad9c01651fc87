"""What a Python file holds: functions, globals and top-level code."""

import ast
import inspect
import typing
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import is_mutable
from transglot.ir.places import rebound
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import variables, walk
from transglot.languages.layout import ENTRY
from transglot.languages.python.names import LIMIT_SETTERS
from transglot.languages.python.reader.aliases import may_read_input
from transglot.languages.python.reader.classes import PythonClasses
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.trees import last_name
from transglot.languages.python.reader.webs import Webs, bound_name, own_nodes
from transglot.languages.python.walking import descendants

_LOUD = frozenset({"__name__", "exit", "print", "quit", "stderr", "stdout", "sys", "threading"})
_TYPE_MAKERS = frozenset({*typing.__all__, "dict", "list", "set", "tuple"})


class PythonTopLevel(PythonClasses):
    def __init__(self, code: str, module: ast.Module, webs: Webs, sugar: Sugar) -> None:
        super().__init__(code, module, webs, sugar)
        self._by_node: dict[ast.FunctionDef, n.Function] = {}
        self._steps: dict[n.Function, list[ast.stmt]] = {}

    def _declare(self, node: ast.FunctionDef) -> None:
        function = self._by_node[node] = self.declare_function(node)
        if (earlier := self.functions.setdefault(self.webs.variables[node], function)) is not function:
            function.refusal = Refusal("a second function of one name", function.place)
            earlier.has_signature = function.has_signature = False

    def _arrange(self, module: ast.Module, is_imported: bool) -> None:
        """A global's first assignment initialises it, if that can happen before the program runs."""
        steps: list[ast.stmt] = []
        earlier: set[n.Variable | None] = set()
        for node in module.body:
            subscripted = getattr(getattr(node, "value", None), "value", None)
            if isinstance(node, ast.FunctionDef):
                self.items.append((self._by_node[node], node.body[bool(ast.get_docstring(node)) :]))
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                self.module.remarks.append(
                    n.Remark(self.place_of(node), inspect.cleandoc(str(node.value.value)))
                )
            elif _is_silent(node) and subscripted not in self.webs.variables:
                continue
            elif names := self._initialised_by(node, earlier, bool(steps)):
                self.initialised.update(names)
                self.items.append(
                    (
                        n.Function(
                            "", self.place_of(node), role=n.Role.GLOBALS, last_line=node.end_lineno or 0
                        ),
                        [node],
                    )
                )
            else:
                steps.append(node)
                nested = (each for each in own_nodes([node]) if isinstance(each, ast.FunctionDef))
                self.items += [(self._by_node[e], e.body[bool(ast.get_docstring(e)) :]) for e in nested]
                earlier.update(map(self.webs.variables.get, descendants(node)))
        at_import = (
            [each for each in steps if not _is_guard(each)] if is_imported else self._setting_up(steps)
        )
        for variable in self._named_in(at_import) & self._named_in([e for e in steps if e not in at_import]):
            variable.is_global = True
        for role, own in (
            (n.Role.GLOBALS, at_import),
            (n.Role.ENTRY, [e for e in steps if e not in at_import]),
        ):
            if own:
                function = n.Function(ENTRY * (role is n.Role.ENTRY), self.place_of(own[0]), role=role)
                function.last_line, self._steps[function] = own[-1].end_lineno or 0, own
                body = [
                    e
                    for step in own
                    for e in (step.body if isinstance(step, ast.If) and _is_guard(step) else [step])
                ]
                self.items.append((function, body))

    def _named_in(self, roots: Sequence[ast.AST]) -> set[n.Variable]:
        return set(
            filter(None, (self.webs.variables.get(node) for each in roots for node in descendants(each)))
        )

    def _setting_up(self, steps: list[ast.stmt]) -> list[ast.stmt]:
        """The first steps, if they only fill globals: a library's functions need those with no `main` run."""
        if not steps or not self.definitions or self.reads_input:
            return []
        unseen = dict(self._defining)
        quiet = list(takewhile(lambda step: self._is_quiet(step, unseen), steps))
        while quiet and not any(
            each.is_global and each not in self.functions
            for each in self._named_in(quiet[-1:]) - self.classes.keys()
        ):
            quiet.pop()
        return quiet

    def _is_quiet(self, step: ast.stmt, unseen: dict[n.Variable, ast.AST]) -> bool:
        """Whether it prints nothing, nor does any function or class that it may reach."""
        reached: list[ast.AST] = [step]
        for node in (each for root in reached for each in descendants(root)):
            if isinstance(node, ast.Name) and node.id in _LOUD:
                return False
            variable = self.webs.variables.get(node)
            if variable and (definition := unseen.pop(variable, None)):
                reached.append(definition)
        return True

    @cached_property
    def _defining(self) -> dict[n.Variable, ast.AST]:
        return {
            v: node
            for node, v in self.webs.variables.items()
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
        }

    def _initialised_by(
        self, node: ast.stmt, earlier: set[n.Variable | None], is_running: bool
    ) -> list[n.Variable]:
        if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
            return []
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = [
            each
            for target in targets
            for each in (target.elts if isinstance(target, ast.Tuple) else [target])
        ]
        assigned = [self.webs.variables[each] for each in names if isinstance(each, ast.Name)]
        inner = {self.webs.variables.get(each) for each in descendants(node.value) if bound_name(each)}
        used = {
            self.webs.variables[each] for each in descendants(node.value) if each in self.webs.variables
        } - inner
        is_wanted = any(
            each.is_global or each.name.endswith("__") or (each.name.isupper() and not is_running)
            for each in assigned
        )
        is_early = all(e in self.initialised or e in self.functions or e in self.classes for e in used)
        is_early &= not (is_running and used)
        is_early &= not may_read_input(node) and not (
            self.reads_input and used & {*self.functions, *self.classes}
        )
        if (
            len(assigned) < len(names)
            or not is_wanted
            or not is_early
            or any(each in self.initialised or each in earlier for each in assigned)
        ):
            return []
        for variable in assigned:
            variable.is_global = True
        return assigned

    def _declare_globals(self, functions: list[n.Function]) -> None:
        assignments = Counter(v for function in functions for v in rebound(function.body) if v.is_global)
        for function in functions:
            if function.role is n.Role.GLOBALS and function not in self._steps:
                function.body = [made for statement in function.body for made in _as_declarations(statement)]
        used = dict.fromkeys(
            v
            for function in functions
            for v in variables(function.body)
            if v.is_global and not v.is_field and not isinstance(v.place, Place)
        )
        for variable in used:
            variable.is_constant = (
                assignments[variable] == 1 and variable in self.initialised and not is_mutable(variable.type)
            )
        for file, names in zip(self.module.files, self.webs.outermost, strict=True):
            if bare := [n.Declare(each) for each in names if each in used and each not in self.initialised]:
                functions.insert(
                    0, n.Function("", Place(file.offset + 1, 0), body=list(bare), role=n.Role.GLOBALS)
                )

    @staticmethod
    def _merge_main(entry: n.Function, functions: list[n.Function]) -> None:
        """A `main` that the top-level code only calls is the entry point itself."""
        match [each for each in entry.body if not isinstance(each, n.Blank)]:
            case [n.Evaluate(n.Invoke(main, ()))] if main.name == ENTRY and not main.home:
                callers = [
                    node
                    for function in functions
                    for node in walk(function.body)
                    if isinstance(node, n.Invoke) and node.function is main
                ]
                if main.result == t.VOID and not main.parameters and len(callers) == 1:
                    main.role, entry.role, entry.body = n.Role.ENTRY, n.Role.SILENT, []


def _is_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse


def is_wide(node: ast.stmt) -> bool:
    """Whether it spells out an integer of more than 64 bits."""
    for each in descendants(node):
        match each:
            case ast.Constant(int(value)) if value >= 2**63:
                return True
            case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(power))):
                if base ** min(max(power, 0), 63) >= 2**63:
                    return True
    return False


def _is_silent(node: ast.stmt) -> bool:
    """Imports, classes and what only serves annotations need no code where they stand."""
    match node:
        case (
            ast.Assign([ast.Name("__all__")]) | ast.Import() | ast.ImportFrom() | ast.ClassDef() | ast.Pass()
        ):
            return True
        case ast.Expr(ast.Call() as value):
            return last_name(value) in LIMIT_SETTERS
        case ast.Assign(_, ast.Call() as value):
            return last_name(value) == "TypeVar"
        case ast.Assign(_, ast.Subscript() as value):
            return last_name(value) in _TYPE_MAKERS
    return isinstance(node, ast.AnnAssign) and last_name(node.annotation) == "TypeAlias"


def _as_declarations(statement: n.Statement) -> n.Body:
    match statement:
        case n.Assign(n.Variable() as name, value) if name.is_global:
            return [n.Declare(name, value, place=statement.place)]
        case n.Assign(n.Call("tuple.of", names), n.Call("tuple.of", values)):
            return [
                made for pair in zip(names, values, strict=True) for made in _as_declarations(n.Assign(*pair))
            ]
        case n.Assign(n.Call("tuple.of", names)):
            return [*(n.Declare(name) for name in variables(names)), statement]
    return [statement]
