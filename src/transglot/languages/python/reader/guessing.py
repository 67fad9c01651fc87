"""Types for what nothing in the program gives a value: the parameters of a library, above all."""

import ast
import itertools

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import is_known, join, required, specialised
from transglot.ir.traversal import calls, walk
from transglot.ir.types import Type
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.rounds import PythonRounds
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.webs import Webs, parameters_of
from transglot.languages.python.walking import descendants
from transglot.languages.reading.base import ParameterTypes

_OF_INTEGERS = frozenset(
    {"int.text", "floor_div", "floor_mod", "from_either_end", "int.pow", "range", "shl", "shr"}
)
_LINKS = frozenset({"next", "prev", "previous", "left", "right", "parent", "child", "children", "neighbors"})


class PythonGuessing(PythonRounds):
    def __init__(self, code: str, module: ast.Module, webs: Webs, sugar: Sugar) -> None:
        super().__init__(code, module, webs, sugar)
        self._maybe_real: list[tuple[n.Function, n.Variable]] = []
        self._maybe_text: list[tuple[n.Function, n.Variable]] = []

    def _seed_parameters(self, types: ParameterTypes, only_uncalled: bool) -> bool:
        """Where neither an annotation nor a call tells a parameter's type, a trial or its use does."""
        called = {
            self.functions[variable]
            for function, nodes in self.items
            for node in nodes
            for each in descendants(node)
            if (variable := self.webs.variables.get(each)) in self.functions
            and variable
            and self.functions[variable] is not function
        }
        if self.classes:
            named = {getattr(each, "attr", None) for each in descendants(self._module)}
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
        nodes = (each for each in descendants(self.definitions[function]) if isinstance(each, ast.Attribute))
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


def _idle_arrays(function: ast.FunctionDef) -> list[int]:
    """The parameters that are never used, and are followed by what is then likely to be their length."""
    used = {each.id for each in descendants(function) if isinstance(each, ast.Name)}
    names = [each.arg for each in parameters_of(function)]
    return [
        at
        for at, pair in enumerate(itertools.pairwise(names))
        if pair[0] not in used and pair[1] in ("n", "N")
    ]
