"""A Python program: its globals, its top-level code, and the rounds of inference."""

import ast
import inspect
import itertools
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import zero_of
from transglot.ir.lattice import is_known, is_mutable, join, required, specialised
from transglot.ir.places import rebound
from transglot.ir.refusal import Place, Refusal, Untypable, as_refusal
from transglot.ir.traversal import bottom_up, calls, retype, rewrite, variables, walk
from transglot.ir.types import Type
from transglot.languages.layout import ENTRY
from transglot.languages.python.reader.aliases import may_read_input
from transglot.languages.python.reader.classes import PythonClasses
from transglot.languages.python.reader.imports import Imports
from transglot.languages.python.reader.inference import Pending, other_guesses
from transglot.languages.python.reader.kinship import Kinship
from transglot.languages.python.reader.parsing import comments, parsed
from transglot.languages.python.reader.sugar import Sugar, last_name
from transglot.languages.python.reader.webs import Webs, own_nodes, parameters_of
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.trivia import Trivia
from transglot.passes import for_each_function
from transglot.passes.generators import is_endless, spell_out_generator
from transglot.passes.laziness import pull_lazily

_MOST_ROUNDS, _MOST_GUESSES = 40, 16
_OF_INTEGERS = frozenset(
    {"int.text", "floor_div", "floor_mod", "from_either_end", "int.pow", "range", "shl", "shr"}
)
_MOST_CHARACTERS_REREAD = 400_000
_LINKS = frozenset({"next", "prev", "previous", "left", "right", "parent", "child", "children", "neighbors"})


def _is_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse


class PythonReader(PythonClasses):
    def __init__(
        self, code: str, files: Sequence[n.File] = (), kinships: Iterable[frozenset[str]] = ()
    ) -> None:
        files = files or [n.File(code)]
        trees = [parsed(each.code, each.offset) for each in files]
        self._modules = [module for module, _ in trees]
        kinships = list(kinships)
        kinship = Kinship(self._modules, kinships)
        sugar, self._imports = Sugar(self._modules), Imports(self._modules, [each.path for each in files])
        webs = Webs(self._modules, self._imports.exported())
        self._imports.link(webs)
        self._module = ast.Module([node for module in self._modules for node in module.body], [])
        super().__init__(code, self._module, webs, sugar)
        self.module.files = list(files)
        self.kinships = dict.fromkeys(kinships)
        sugar.implicit |= kinship.implicit
        self.left_out += [function for _, refused in trees for function in refused]
        self._guessed: dict[int, tuple[Sequence[Type], Sequence[Sequence[Type]]]] = {}
        """By line: the types that the parameters were given, and for each the others that may be meant."""
        self._maybe_real: list[tuple[n.Function, n.Variable]] = []
        self._maybe_text: list[tuple[n.Function, n.Variable]] = []
        self._remarks = [
            r
            for each in files
            if "#" in each.code
            for r in comments(each.code, each.offset)
            if r.text[:2] != "!/"
        ]
        self._by_node: dict[ast.FunctionDef, n.Function] = {}
        self._steps: dict[n.Function, list[ast.stmt]] = {}

    @classmethod
    def of(cls, files: Sequence[n.File]) -> "PythonReader":
        return cls("\n".join(each.code for each in files), files)

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        """A function that makes no sense with the likeliest types of its parameters is read with others."""
        known = list(self.kinships)
        best = self._read(cautions, types)
        if len(self.kinships) > len(known):
            return PythonReader(self.code, self.module.files, self.kinships).read(cautions, types)
        chosen = {line: types(line) for line in self._guessed}
        rereads = iter(range(max(_MOST_CHARACTERS_REREAD // (len(self.code) + 1), 4)))
        for line, (first, choices) in self._guessed.items():
            if not isinstance(_refusal_at(best, line), Untypable):
                continue
            for guess, _ in zip(
                itertools.islice(other_guesses(first, choices), _MOST_GUESSES), rereads, strict=False
            ):
                trial = {**chosen, line: guess}
                module = PythonReader(self.code, self.module.files, known)._read(
                    cautions, defaultdict(tuple, trial).__getitem__
                )
                if _refusal_at(module, line) is None:
                    best, chosen = module, trial
                    break
        return best

    def _read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        self.declare_classes()
        for node in ast.walk(self._module):
            if isinstance(node, ast.FunctionDef) and node in self.webs.variables:
                self._declare(node)
        for at, module in enumerate(self._modules):
            self._arrange(module, at in self._imports.imported)
        self._top_level = {function for function, _ in self.items}
        for function, _ in self.items:
            function.cautions = cautions(function.place.line)
        for function, node in self.definitions.items():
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
            self._settle_links,
            self._settle_results,
            self._settle_items,
            self._settle_reals,
            self._settle_letters,
        ):
            if settle():
                is_settled = self._infer()
        for function, _ in self.items:
            if not is_settled and not function.refusal:
                function.refusal = Refusal("types that keep growing", function.place)
        return self._finished()

    # What the file holds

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
            if isinstance(node, ast.FunctionDef):
                self.items.append((self._by_node[node], node.body[bool(ast.get_docstring(node)) :]))
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                self.module.remarks.append(
                    n.Remark(self.place_of(node), inspect.cleandoc(str(node.value.value)))
                )
            elif _is_silent(node):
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
                earlier.update(map(self.webs.variables.get, ast.walk(node)))
        at_import = [each for each in steps if is_imported and not _is_guard(each)]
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
        inner = {
            self.webs.variables.get(each)
            for each in ast.walk(node.value)
            if isinstance(getattr(each, "ctx", None), ast.Store)
        }
        used = {
            self.webs.variables[each] for each in ast.walk(node.value) if each in self.webs.variables
        } - inner
        is_wanted = any(each.is_global or (each.name.isupper() and not is_running) for each in assigned)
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

    # Inference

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

    def _seed_parameters(self, types: ParameterTypes, only_uncalled: bool) -> bool:
        """Where neither an annotation nor a call tells a parameter's type, a trial or its use does."""
        called = {
            self.functions[variable]
            for function, nodes in self.items
            for node in nodes
            for each in ast.walk(node)
            if (variable := self.webs.variables.get(each)) in self.functions
            and variable
            and self.functions[variable] is not function
        }
        if self.classes:
            named = {getattr(each, "attr", None) for each in ast.walk(self._module)}
            made = {
                self.classes.get(v) for each, v in self.webs.variables.items() if isinstance(each, ast.Name)
            }
            for function, node in self.definitions.items():
                is_used = (
                    function.home in made
                    if function.is_constructor
                    else node.name in named or function.special
                )
                called.update([function] * bool(function.home and is_used))
        has_seeded = False
        for function, node in self.definitions.items():
            is_open = not all(is_known(each.type) for each in function.stated)
            tried = types(function.place.line)
            if not function.has_signature or (only_uncalled and function in called) or not (is_open or tried):
                continue
            choices = [
                each.guesses or (each.type,)
                for each in self.signatures.read(node, is_method=bool(function.this)).parameters
            ]
            first = [*(tried or (each[0] for each in choices))]
            for at, parameter in enumerate(function.stated[: len(first)]) if self.classes else ():
                first[at] = self._object_like(parameter, function) or first[at]
            for at in _idle_arrays(node) if not function.this else ():
                first[at : at + 1] = [t.ListOf(t.BIG)]
            if is_open and function in self._top_level and len(first) == len(choices) == len(function.stated):
                self._guessed[function.place.line] = (
                    first,
                    [
                        c if not is_known(p.type) else ()
                        for c, p in zip(choices, function.stated, strict=True)
                    ],
                )
            for parameter, guess, others in zip(function.stated, first, choices, strict=False):
                if not is_known(parameter.type):
                    parameter.type = join(parameter.type, self.inferable(guess)) or parameter.type
                    self._maybe_real += [(function, parameter)] * (
                        parameter.type == t.BIG and t.F64 in others
                    )
                    self._maybe_text += [(function, parameter)] * (parameter.type == t.CHAR)
                    has_seeded = True
        return has_seeded

    def _object_like(self, parameter: n.Variable, function: n.Function) -> Type | None:
        """The class whose members a parameter is asked for, or its own if its name says that it is a link."""
        nodes = (each for each in ast.walk(self.definitions[function]) if isinstance(each, ast.Attribute))
        asked = {each.attr for each in nodes if self.webs.variables.get(each.value) is parameter}
        if asked:
            return self._class_with(asked, function.home)
        is_link = parameter.name in _LINKS - {"children", "neighbors"} and function.is_constructor
        is_link |= function.name.replace("_", " ").lower() in {
            f"set{gap}{e}" for e in _LINKS for gap in ("", " ")
        }
        return function.home.type if function.home and is_link else None

    def _class_with(self, asked: set[str], likeliest: n.Class | None) -> Type | None:
        homes = [*filter(None, [likeliest]), *(each for each in self.module.classes if not each.refusal)]
        if any(asked <= set(dir(each)) for each in (str, list, dict, set)):
            return None
        return next(
            (
                each.type
                for each in homes
                if all(any(name in self.members[e] for e in each.lineage()) for name in asked)
            ),
            None,
        )

    def _settle_links(self) -> bool:
        """What has only ever been given None is of the class whose members it is asked for."""
        has_settled = False
        for variable, asked in self.asked.items():
            if isinstance(required(variable.type), t.Unknown) and (
                found := self._class_with(asked, variable.home)
            ):
                has_settled |= self.widen(variable, found)
        return has_settled

    def _settle_results(self) -> bool:
        """A function that only passes on what its own calls return has no result."""
        idle = [
            f
            for f in self.definitions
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
            for v in {*self.webs.variables.values(), *self.module.fields()}
            if not is_known(v.type) and not isinstance(v.type, t.Unknown)
        ]
        for variable in open_:
            link = variable.home.type if variable.home and variable.name.strip("_") in _LINKS else t.BIG
            variable.type = specialised(variable.type, {t.UNKNOWN: link})
        return bool(open_)

    # The result

    def _finished(self) -> n.Module:
        functions = [function for function, _ in self.items]
        for function in functions:
            if function.refusal:
                function.body = []
                function.has_signature &= all(
                    is_known(each.type) for each in function.parameters
                ) and is_known(function.result)
                # Callers count on the stub's defaults.
                last = function.parameters[len(function.parameters) - len(function.defaults) :]
                function.defaults = [
                    given if isinstance(given, n.Literal) and given.type == each.type else zero_of(each.type)
                    for each, given in zip(last, function.defaults, strict=True)
                    if function.has_signature
                ]
        functions += [*self.complete_classes(), *self.module.functions]
        self._declare_globals(functions)
        own = {id(each) for function, nodes in self.items for each in self._remarks_in(function, nodes)}
        self.module.remarks += [each for each in self._remarks if id(each) not in own]
        self.module.functions = functions + self.left_out
        retype(self.module, _settled)
        self._resolve_iterators()
        for function in functions if self.reads_input else ():
            rewrite(function.body, _without_idle_strip)
        for entry in [each for each in functions if each.role is n.Role.ENTRY]:
            self._merge_main(entry, functions)
        return self.module

    def _resolve_iterators(self) -> None:
        may_be_endless = any(map(is_endless, self.generators))
        for_each_function(
            self.module,
            lambda function: pull_lazily(function, self.iterators, may_be_endless),
            lambda function: (
                spell_out_generator(function, self.iterators) if function in self.generators else None
            ),
        )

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
        for file, names in zip(self.module.files, self.webs.tops, strict=True):
            if bare := [
                n.Declare(each) for each in names.values() if each in used and each not in self.initialised
            ]:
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


def _is_silent(node: ast.stmt) -> bool:
    """Imports, classes and what only serves annotations need no code where they stand."""
    match node:
        case (
            ast.Assign([ast.Name("__all__")]) | ast.Import() | ast.ImportFrom() | ast.ClassDef() | ast.Pass()
        ):
            return True
        case ast.Expr(ast.Call() as value):
            return last_name(value) == "setrecursionlimit"
        case ast.Assign(_, ast.Call() as value):
            return last_name(value) == "TypeVar"
    return isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING"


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


def _without_idle_strip(expr: n.Expr) -> n.Expr:
    """Words have no space around them."""
    match expr:
        case n.Comprehension(element, (n.Clause(word, n.Call("str.words")),) as clauses):
            stripped = n.Call("str.strip", (word,), t.STR)
            return n.Comprehension(bottom_up(lambda e: word if e == stripped else e)(element), clauses)
    return expr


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
