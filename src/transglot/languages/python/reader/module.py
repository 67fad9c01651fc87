"""A Python program: its globals, its top-level code, and the rounds of inference."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import zero_of
from transglot.ir.lattice import is_known
from transglot.ir.refusal import Refusal, Untypable
from transglot.ir.traversal import bottom_up, retype, rewrite
from transglot.ir.types import Type
from transglot.languages.python.reader.guessing import PythonGuessing
from transglot.languages.python.reader.imports import Imports
from transglot.languages.python.reader.inference import other_guesses
from transglot.languages.python.reader.kinship import Kinship
from transglot.languages.python.reader.parsing import comments, parsed
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.walking import descendants
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.passes import for_each_function
from transglot.passes.generators import is_endless, spell_out_generator
from transglot.passes.laziness import pull_lazily

_MOST_GUESSES = 16
_MOST_CHARACTERS_REREAD = 400_000


class PythonReader(PythonGuessing):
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
        self._remarks = [
            r
            for each in files
            if "#" in each.code
            for r in comments(each.code, each.offset)
            if r.text[:2] != "!/"
        ]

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
        for node in descendants(self._module):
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
                kinds = {type(each) for each in descendants(node)} | {
                    getattr(each, "id", getattr(each, "attr", None)) for each in descendants(node)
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


def _refusal_at(module: n.Module, line: int) -> Refusal | None:
    return next((each.refusal for each in module.functions if each.place.line == line), None)


def _without_idle_strip(expr: n.Expr) -> n.Expr:
    """Words have no space around them."""
    match expr:
        case n.Comprehension(element, (n.Clause(word, n.Call("str.words")),) as clauses):
            stripped = n.Call("str.strip", (word,), t.STR)
            return n.Comprehension(bottom_up(lambda e: word if e == stripped else e)(element), clauses)
    return expr


def _settled(type_: Type) -> Type:
    return t.BIG if isinstance(type_, t.Unknown) else type_
