"""A Python file: its functions, its globals, its top-level code, and the rounds of inference."""

import ast
import itertools
import re
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import is_known, is_mutable, join, map_type, required
from transglot.ir.places import rebound
from transglot.ir.refusal import Place, Refusal, Untypable, as_refusal
from transglot.ir.traversal import calls, retype, variables, walk
from transglot.ir.types import Type
from transglot.languages.layout import ENTRY
from transglot.languages.python.reader.inference import Pending, other_guesses
from transglot.languages.python.reader.parsing import comments, parsed
from transglot.languages.python.reader.statements import PythonStatements
from transglot.languages.python.reader.webs import own_nodes, parameters_of
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.trivia import Remark, Trivia

_MOST_ROUNDS, _MOST_GUESSES = 40, 16
_OF_INTEGERS = frozenset(
    {"int.text", "floor_div", "floor_mod", "from_either_end", "int.pow", "range", "shl", "shr"}
)
_CACHES = ("functools.cache", "functools.lru_cache")


def _is_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse


class PythonReader(PythonStatements):
    def __init__(self, code: str) -> None:
        self._module, self._unparsed = parsed(code)
        super().__init__(code, self._module)
        self._guessed: dict[int, tuple[Sequence[Type], Sequence[Sequence[Type]]]] = {}
        """By line: the types that the parameters were given, and for each the others that may be meant."""
        self._maybe_real: list[tuple[n.Function, n.Variable]] = []
        self._maybe_text: list[tuple[n.Function, n.Variable]] = []
        self._remarks = list(comments(code)) if "#" in code else []
        self._definitions: dict[ast.FunctionDef, n.Function] = {}
        self._items: list[tuple[n.Function, Sequence[ast.stmt]]] = []

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        """A function that makes no sense with the likeliest types of its parameters is read with others."""
        best = self._read(cautions, types)
        chosen = {line: types(line) for line in self._guessed}
        for line, (first, choices) in self._guessed.items():
            if not isinstance(_refusal_at(best, line), Untypable):
                continue
            for guess in itertools.islice(other_guesses(first, choices), _MOST_GUESSES):
                trial = {**chosen, line: guess}
                module = PythonReader(self.code)._read(cautions, lambda at, trial=trial: trial.get(at, ()))  # type: ignore[misc]
                if _refusal_at(module, line) is None:
                    best, chosen = module, trial
                    break
        return best

    def _read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        for node in ast.walk(self._module):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node in self.webs.variables:
                self._declare(node)
        self._arrange()
        self._top_level = {function for function, _ in self._items}
        for function, _ in self._items:
            function.cautions = cautions(function.place.line)
        for node, function in self._definitions.items():
            if (
                function in self._top_level
                and function.result == t.BIG
                and n.Caution.INFINITY not in function.cautions
            ):
                kinds = {type(each) for each in ast.walk(node)} | {
                    getattr(each, "id", getattr(each, "attr", None)) for each in ast.walk(node)
                }
                self.whole_results.update(
                    [function] * (ast.Div not in kinds and bool({"inf", "float"} & kinds))
                )
        self._seed_parameters(types, only_uncalled=True)
        is_settled = self._infer()
        if self._seed_parameters(types, only_uncalled=False):
            is_settled = self._infer()
        for settle in (
            self._settle_results,
            self._settle_items,
            self._settle_reals,
            self._settle_letters,
        ):
            if settle():
                is_settled = self._infer()
        for function, _ in self._items:
            if not is_settled and not function.refusal:
                function.refusal = Refusal("types that keep growing", function.place)
        return self._finished()

    # What the file holds

    def _declare(self, node: ast.FunctionDef | ast.ClassDef) -> None:
        first = min([node, *node.decorator_list], key=lambda each: each.lineno)
        function = n.Function(node.name, Place(first.lineno, node.col_offset + 1), result=t.UNKNOWN)
        earlier = self.functions.setdefault(self.webs.variables[node], function)
        if isinstance(node, ast.ClassDef):
            function.has_signature = False
            return
        self._definitions[node] = function
        function.doc = ast.get_docstring(node) or ""
        function.parameters = [self.webs.variables[each] for each in parameters_of(node)]
        for parameter, written in zip(function.parameters, parameters_of(node), strict=True):
            parameter.type = self.annotated(written.annotation)
        returned = [
            each.value for each in own_nodes(node.body) if isinstance(each, ast.Return) and each.value
        ]
        is_void = all(isinstance(each, ast.Constant) and each.value is None for each in returned)
        function.result = t.VOID if is_void else self.annotated(node.returns)
        decorators = [
            self.path(each.func if isinstance(each, ast.Call) else each) for each in node.decorator_list
        ]
        function.is_memoized = bool(decorators)
        if earlier is not function:
            earlier.has_signature = False
        problem = (
            "a second function of one name" if earlier is not function
            else "a decorator" if not set(decorators) <= set(_CACHES)
            else "`*args` or `**kwargs`" if node.args.vararg or node.args.kwarg
            else "a required keyword parameter" if node.args.defaults and None in node.args.kw_defaults
            else ""
        )  # fmt: skip
        if problem:
            function.refusal, function.has_signature = Refusal(problem, function.place), False

    def _arrange(self) -> None:
        """A global's first assignment initialises it, if that can happen before the program runs."""
        steps: list[ast.stmt] = []
        initialised: set[n.Variable] = set()
        for node in self._module.body:
            if isinstance(node, ast.FunctionDef):
                self._items.append((self._definitions[node], node.body[bool(ast.get_docstring(node)) :]))
            elif isinstance(node, ast.ClassDef):
                self._unparsed.append(
                    n.Function(
                        "",
                        self.functions[self.webs.variables[node]].place,
                        role=n.Role.SILENT,
                        refusal=Refusal("a class"),
                    )
                )
            elif names := self._initialised_by(node, steps, initialised):
                initialised.update(names)
                self._items.append((n.Function("", self.place_of(node), role=n.Role.GLOBALS), [node]))
            elif not isinstance(node, ast.Import | ast.ImportFrom) and not (
                isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            ):
                steps.append(node)
        self._initialised, self._steps = initialised, steps
        if steps:
            body = [
                each
                for step in steps
                for each in (step.body if isinstance(step, ast.If) and _is_guard(step) else [step])
            ]
            self._items.append((n.Function(ENTRY, self.place_of(steps[0]), role=n.Role.ENTRY), body))

    def _initialised_by(
        self, node: ast.stmt, steps: Sequence[ast.stmt], initialised: set[n.Variable]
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
        inner = {
            self.webs.variables.get(each)
            for each in ast.walk(node.value)
            if isinstance(getattr(each, "ctx", None), ast.Store)
        }
        used = {
            self.webs.variables[each] for each in ast.walk(node.value) if each in self.webs.variables
        } - inner
        earlier = {self.webs.variables.get(each) for step in steps for each in ast.walk(step)}
        is_wanted = any(each.is_global or (each.name.isupper() and not steps) for each in assigned)
        is_early = used <= initialised | self.functions.keys() and not (steps and used)
        if (
            len(assigned) < len(names)
            or not is_wanted
            or not is_early
            or (initialised | earlier).intersection(assigned)
        ):
            return []
        for variable in assigned:
            variable.is_global = True
        return assigned

    # Inference

    def _infer(self) -> bool:
        for _ in range(_MOST_ROUNDS):
            self.has_grown = False
            for function, nodes in self._items:
                if function.has_signature:
                    self._read_item(function, nodes)
            if not self.has_grown:
                return True
        return False

    def _read_item(self, function: n.Function, nodes: Sequence[ast.stmt]) -> None:
        self.refusals = []
        self.trivia = Trivia(self.lines, self._remarks_in(function, nodes) if self._remarks and nodes else ())
        try:
            self._read_function(function, nodes)
        except Exception as error:
            self.refusals = [as_refusal(error).at(function.place)]
        real = [each for each in self.refusals if not isinstance(each, Pending)]
        function.refusal = next(iter(real or self.refusals), None)

    def _remarks_in(self, function: n.Function, nodes: Sequence[ast.stmt]) -> list[Remark]:
        """Top-level code takes along the block of comments above each of its statements."""
        spans = [(function.place.line, self._next_code(nodes[-1]).line - 1)] * (
            function.role is n.Role.FUNCTION
        )
        for step in self._steps if function.role is n.Role.ENTRY else ():
            above = (self.lines[line].strip()[:1] for line in reversed(range(step.lineno - 1)))
            lead = re.match(r" *#*", "".join(first or " " for first in above))
            spans.append((step.lineno - (len(lead[0]) if lead else 0), step.end_lineno or 0))
        return [
            r for r in self._remarks if any(a <= r.place.line <= b for a, b in spans) and r.text[:2] != "!/"
        ]

    def _read_function(self, function: n.Function, nodes: Sequence[ast.stmt]) -> None:
        node = next((node for node, each in self._definitions.items() if each is function), None)
        written = [*node.args.defaults, *filter(None, node.args.kw_defaults)] if node else []
        try:
            parameters = function.parameters[len(function.parameters) - len(written) :]
            function.defaults = [
                self.stored(self.expression(d), p) for d, p in zip(written, parameters, strict=True)
            ]
            if any(
                is_mutable(each.type) and not isinstance(each, n.Literal | n.Variable)
                for each in function.defaults
            ):
                raise Refusal("a mutable default, which all calls share")
        except Refusal as refusal:
            self.refusals.append(refusal.at(function.place))
        self.function_body(function, nodes)

    def run_FunctionDef(self, node: ast.FunctionDef) -> n.Body:
        function = self._definitions[node]
        if function.refusal or self.function.role is not n.Role.FUNCTION:
            raise function.refusal or Refusal("a function defined by top-level code")
        function.cautions = self.function.cautions
        self._read_function(function, node.body[bool(ast.get_docstring(node)) :])
        return [n.Define(function)]

    def _seed_parameters(self, types: ParameterTypes, only_uncalled: bool) -> bool:
        """Where neither an annotation nor a call tells a parameter's type, a trial or its use does."""
        called = {
            self.functions[variable]
            for function, nodes in self._items
            for node in nodes
            for each in ast.walk(node)
            if isinstance(each, ast.Name)
            and (variable := self.webs.variables.get(each)) in self.functions
            and variable
            and self.functions[variable] is not function
        }
        has_seeded = False
        for node, function in self._definitions.items():
            is_open = not all(is_known(each.type) for each in function.parameters)
            tried = types(function.place.line)
            if not function.has_signature or (only_uncalled and function in called) or not (is_open or tried):
                continue
            choices = [
                each.guesses or (each.type,)
                for each in self.signatures.read(node, is_method=False).parameters
            ]
            first = [*(tried or (each[0] for each in choices))]
            for at in _idle_arrays(node):
                first[at : at + 1] = [t.ListOf(t.BIG)]
            if (
                is_open
                and function in self._top_level
                and len(first) == len(choices) == len(function.parameters)
            ):
                self._guessed[function.place.line] = (
                    first,
                    [
                        c if not is_known(p.type) else ()
                        for c, p in zip(choices, function.parameters, strict=True)
                    ],
                )
            for parameter, guess, others in zip(function.parameters, first, choices, strict=False):
                if not is_known(parameter.type):
                    parameter.type = join(parameter.type, self.inferable(guess)) or parameter.type
                    self._maybe_real += [(function, parameter)] * (
                        parameter.type == t.BIG and t.F64 in others
                    )
                    self._maybe_text += [(function, parameter)] * (parameter.type == t.CHAR)
                    has_seeded = True
        return has_seeded

    def _settle_results(self) -> bool:
        """A function that only passes on what its own calls return has no result."""
        idle = [
            f
            for f in self._definitions.values()
            if isinstance(required(f.result), t.Unknown) and (not f.refusal or isinstance(f.refusal, Pending))
        ]
        for function in idle:
            function.result = t.VOID if isinstance(function.result, t.OptionalOf) else t.BIG
        return bool(idle)

    def _settle_reals(self) -> bool:
        """A number that only goes into a float may as well be one, and then the function takes both."""
        has_widened = False
        for function, parameter in self._maybe_real:
            nodes = walk(function.body)
            is_formula = all(
                not isinstance(each, n.Loop | n.ForEach | n.Invoke) for each in nodes
            ) and not any(isinstance(each, n.Call) and each.op in _OF_INTEGERS for each in nodes)
            if is_formula and required(function.result) == t.F64 and not function.refusal:
                has_widened |= self.widen(parameter, t.F64)
        return has_widened

    def _settle_letters(self) -> bool:
        """A letter that is used as a string may as well be one, unless its code or its like is used too."""
        has_widened = False
        for function, parameter in self._maybe_text:
            uses = [each for each in calls(function.body) if parameter in each.args]
            is_letter = any(
                each.op.startswith("char.") or (each.op == "convert" and each.type != t.STR) for each in uses
            )
            is_compared = any(each.type == t.BOOL and each.op != "str.contains" for each in uses)
            has_widened |= not is_letter and not is_compared and self.widen(parameter, t.STR)
        return has_widened

    def _settle_items(self) -> bool:
        """A container in which nothing is ever put may as well be for integers."""
        open_ = [
            v
            for v in set(self.webs.variables.values())
            if not is_known(v.type) and not isinstance(v.type, t.Unknown)
        ]
        for variable in open_:
            variable.type = map_type(variable.type, _settled)
        return bool(open_)

    # The result

    def _finished(self) -> n.Module:
        functions = [function for function, _ in self._items]
        for function in functions:
            if function.refusal:
                function.body, function.defaults = [], []
                function.has_signature &= all(
                    is_known(each.type) for each in function.parameters
                ) and is_known(function.result)
        self._declare_globals(functions)
        retype(functions, _settled)
        self._merge_main(functions)
        return n.Module(functions + self._unparsed)

    def _declare_globals(self, functions: list[n.Function]) -> None:
        assignments = [v for function in functions for v in rebound(function.body) if v.is_global]
        for function in functions:
            if function.role is n.Role.GLOBALS:
                function.body = [made for statement in function.body for made in _as_declarations(statement)]
        used = dict.fromkeys(v for function in functions for v in variables(function.body) if v.is_global)
        for variable in used:
            variable.is_constant = (
                assignments.count(variable) == 1
                and variable in self._initialised
                and not is_mutable(variable.type)
            )
        bare: n.Body = [n.Declare(variable) for variable in used if variable not in self._initialised]
        if bare:
            functions.insert(0, n.Function("", Place(0, 0), body=bare, role=n.Role.GLOBALS))

    @staticmethod
    def _merge_main(functions: list[n.Function]) -> None:
        """A `main` that the top-level code only calls is the entry point itself."""
        entry = functions[-1] if functions else None
        match entry and [each for each in entry.body if not isinstance(each, n.Blank)]:
            case [n.Evaluate(n.Invoke(main, ()))] if (
                entry and entry.role is n.Role.ENTRY and main.name == ENTRY
            ):
                callers = [
                    node
                    for function in functions
                    for node in walk(function.body)
                    if isinstance(node, n.Invoke) and node.function is main
                ]
                if main.result == t.VOID and not main.parameters and len(callers) == 1:
                    main.role, entry.role, entry.body = n.Role.ENTRY, n.Role.SILENT, []


def _refusal_at(module: n.Module, line: int) -> Refusal | None:
    return next((each.refusal for each in module.functions if each.place.line == line), None)


def _idle_arrays(function: ast.FunctionDef) -> list[int]:
    """The parameters that are never used, and are followed by what is then likely to be their length."""
    used = {each.id for each in ast.walk(function) if isinstance(each, ast.Name)}
    names = [each.arg for each in parameters_of(function)]
    return [
        at
        for at, pair in enumerate(itertools.pairwise(names))
        if pair[0] not in used and pair[1] in ("n", "N")
    ]


def _settled(type_: Type) -> Type:
    return t.BIG if isinstance(type_, t.Unknown) else type_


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
