"""A Python program, from its files to one module."""

import ast
import re
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import zero_of
from transglot.ir.lattice import is_known
from transglot.ir.refusal import Refusal, Untypable
from transglot.ir.traversal import bottom_up, retype, rewrite
from transglot.ir.types import Type
from transglot.languages.python.reader.functions import settle_captures
from transglot.languages.python.reader.guessing import PythonGuessing
from transglot.languages.python.reader.imports import Imports
from transglot.languages.python.reader.kinship import Kinship
from transglot.languages.python.reader.parsing import comments, left_out_function, parsed
from transglot.languages.python.reader.records import make_records
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.supplement import Supplement
from transglot.languages.python.reader.toplevel import is_wide
from transglot.languages.python.reader.trees import branch_at, field_set_by, position
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.reader.wholeness import Wholeness
from transglot.languages.python.reader.wishes import NO_WISHES, Wishes, specialise
from transglot.languages.python.walking import descendants
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.passes import for_each_function
from transglot.passes.cloning import clone_objects
from transglot.passes.generators import is_endless, spell_out_generator
from transglot.passes.laziness import pull_lazily
from transglot.passes.overriding import refuse_clashing_overrides
from transglot.passes.sequencing import Sequencer

_MAKES_FLOATS = re.compile(r"\d\.|\.\d|\d[eE]|/|\*\*|float|pow|import")


class PythonReader(PythonGuessing):
    def __init__(self, code: str, files: Sequence[n.File] = (), wishes: Wishes = NO_WISHES) -> None:
        files = files or [n.File(code)]
        trees = [parsed(each.code, each.offset) for each in files]
        self._modules = [each.module for each in trees]
        made = {function for each in trees for function in (*each.implicit, *specialise(each.module, wishes))}
        records = make_records(self._modules, wishes.records)
        supplement = Supplement(self._modules, wishes)
        kinship = Kinship(self._modules, wishes.kinships)
        sugar, self._imports = Sugar(self._modules), Imports(self._modules, [each.path for each in files])
        webs = Webs(self._modules, [names | supplement.names for names in self._imports.exported()])
        self._imports.link(webs)
        supplement.link(webs)
        self._module = ast.Module([node for module in self._modules for node in module.body], [])
        super().__init__(code, self._module, webs, sugar)
        self.module.files = list(files)
        self.keyed = records.union(*(each.keyed for each in trees))
        self.wishes, self.supplement = wishes, supplement
        sugar.implicit |= kinship.implicit | supplement.implicit | made
        self.left_out += [function for each in trees for function in each.left_out]
        self.left_out += [left_out_function(each, is_lost=False) for each in sugar.spent]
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

    @staticmethod
    def idle_cautions(code: str) -> n.Caution:
        if not _MAKES_FLOATS.search(code):
            return n.Caution.INFINITY | n.Caution.NUMBERS
        return n.Caution.NONE if "inf" in code.lower() else n.Caution.INFINITY

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        def again(wishes: Wishes) -> n.Module:
            return PythonReader(self.code, self.module.files, wishes).read(cautions, types)

        granted = self.wishes
        self.declare_classes()
        for node in descendants(self._module):
            if isinstance(node, ast.FunctionDef) and node in self.webs.variables:
                self._declare(node)
        for at, module in enumerate(self._modules):
            self._arrange(module, at in self._imports.imported)
        constants = (nodes[0] for each, nodes in self.items if each.role is n.Role.GLOBALS)
        is_unbounded = any(map(is_wide, constants)) or self.supplement.has("Decimal")
        always = n.Caution.UNBOUNDED if is_unbounded else n.Caution.NONE
        for function, _ in self.items:
            function.cautions = always | cautions(function.place.line)
            if function in self.definitions and _searches_from_infinity(function, self.definitions[function]):
                self.whole_results.add(function)
        self.keeps_integers = any(n.Caution.NUMBERS in each.cautions for each, _ in self.items)
        self.infer_types(types)
        if self.wishes == granted:
            self.try_mixing()
        if self.wishes != granted:
            return again(self.wishes)
        made = self._finished()
        if not (early := self.prints_too_early()) <= self.wishes.late_prints:
            return again(self.wishes._replace(late_prints=self.wishes.late_prints | early))
        if wishes := self._second_thoughts():
            return min(made, again(wishes), key=_losses)
        if self.blurred_records - self.wishes.records and "print" in self.code:
            wishes = self.wishes._replace(records=self.wishes.records | self.blurred_records)
            return min(again(wishes), made, key=_losses)  # It is more exact, so it wins a tie.
        return made

    def _second_thoughts(self) -> Wishes | None:
        """Under which less may be refused."""
        lost = {each for pair in self.constructor_refusals.items() for each in self._lost_fields(*pair)}
        if not lost <= self.wishes.left_out:
            return self.wishes._replace(left_out=self.wishes.left_out | lost)
        if any(each.home and each.home.type_parameters for each in self.faulty):
            return self.wishes._replace(keeps_generics=False)
        if not any(isinstance(each, Untypable) for each in self.faulty.values()):
            return None
        if self.mixed_lists and not self.wishes.has_mixed_lists:
            return self.wishes._replace(has_mixed_lists=True)
        if not self.wishes.trusts_annotations:
            return None
        stated = (
            isinstance(e, ast.AnnAssign) or getattr(e, "returns", None) for e in descendants(self._module)
        )
        return self.wishes._replace(trusts_annotations=False) if any(stated) else None

    def _lost_fields(
        self, constructor: n.Function, refusals: list[Refusal]
    ) -> list[tuple[tuple[int, ...], str]]:
        """The statements that keep a constructor from being read, if they set fields or lie in a branch."""
        found: dict[tuple[int, ...], str] = {}
        for refusal in refusals if not constructor.is_implicit else ():
            line = refusal.place.line if refusal.place else 0
            body = self.definitions[constructor].body
            around = [each for each in body if each.lineno <= line <= (each.end_lineno or 0)]
            if inside := branch_at(body, line):
                around = [inside[1]]
            elif len(around) != 1 or not field_set_by(around[0]):
                return []
            found.setdefault(position(around[0]), refusal.construct)
        return list(found.items())

    def _finished(self) -> n.Module:
        functions = [function for function, _ in self.items]
        for function in functions:
            if function.refusal:
                function.body = []
                function.has_signature &= bool(function.special) or not function.is_implicit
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
        Wholeness(self.module, functions, self.promoted, self.initialised).track()
        self._declare_globals(functions)
        own = {id(each) for function, nodes in self.items for each in self._remarks_in(function, nodes)}
        self.module.remarks += [each for each in self._remarks if id(each) not in own]
        self.module.functions = functions + self.left_out
        retype(self.module, _settled)
        refuse_clashing_overrides(self.module)
        Sequencer(self.module).find_places_last(self.stores.__contains__)
        self._resolve_laziness()
        if "deepcopy" in self.code:
            clone_objects(self.module)
        for function in functions if self.reads_input else ():
            rewrite(function.body, _without_idle_strip)
        for entry in [each for each in functions if each.role is n.Role.ENTRY]:
            self._merge_main(entry, functions)
        return self.module

    def _resolve_laziness(self) -> None:
        may_be_endless = any(map(is_endless, self.generators))
        for_each_function(
            self.module,
            settle_captures,
            lambda function: pull_lazily(function, self.iterators, may_be_endless),
            lambda function: (
                spell_out_generator(function, self.iterators) if function in self.generators else None
            ),
        )


def _losses(module: n.Module) -> tuple[int, int]:
    """A constructor takes its whole class with it."""
    refused = [each for each in module.functions if each.refusal]
    return sum(each.is_constructor for each in refused), len(refused)


def _searches_from_infinity(function: n.Function, node: ast.FunctionDef) -> bool:
    if function.result != t.BIG or n.Caution.INFINITY in function.cautions:
        return False
    kinds = {getattr(each, "id", getattr(each, "attr", type(each))) for each in descendants(node)}
    return ast.Div not in kinds and bool({"inf", "float"} & kinds)


def _without_idle_strip(expr: n.Expr) -> n.Expr:
    """Words have no space around them."""
    match expr:
        case n.Comprehension(element, (n.Clause(word, n.Call("str.words")),) as clauses):
            stripped = n.Call("str.strip", (word,), t.STR)
            return n.Comprehension(bottom_up(lambda e: word if e == stripped else e)(element), clauses)
    return expr


def _settled(type_: Type) -> Type:
    return t.BIG if isinstance(type_, t.Unknown) else type_
