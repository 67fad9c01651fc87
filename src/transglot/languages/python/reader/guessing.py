"""Types for what nothing in the program gives a value: the parameters of a library, above all."""

import ast
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import NULL
from transglot.ir.lattice import is_known, join, map_type, optional, required, specialised
from transglot.ir.refusal import Untypable
from transglot.ir.traversal import calls, walk
from transglot.ir.types import Type
from transglot.languages.python.reader.documented import stated_types
from transglot.languages.python.reader.inference import Pending
from transglot.languages.python.reader.rounds import PythonRounds
from transglot.languages.python.reader.sugar import Sugar
from transglot.languages.python.reader.trees import none_tests
from transglot.languages.python.reader.webs import Webs, parameters_of
from transglot.languages.python.walking import descendants
from transglot.languages.reading.base import ParameterTypes

_OF_INTEGERS = frozenset(
    {"int.text", "floor_div", "floor_mod", "from_either_end", "int.pow", "range", "shl", "shr"}
)
_LINKS = frozenset({"next", "prev", "previous", "left", "right", "parent", "child", "children", "neighbors"})
_LINK = re.compile(r"(?i)(set[_ ]?)?(next|prev(ious)?|left|right|parent|child)_?(node|child)?")
_MOST_GUESSES, _MOST_REREADS, _SPARE_LINES = 16, 12, 4_000
_LIST = t.ListOf(t.BIG)
_USUAL = (t.BIG, t.STR, _LIST)
_RARER = (_LIST, t.ListOf(_LIST), t.ListOf(t.STR), t.STR, t.MapOf(t.STR, t.BIG), t.ListOf(t.ListOf(t.CHAR)))
Guess = dict[n.Variable, Type]

_MIXING_REREADS = 6


class PythonGuessing(PythonRounds):
    def __init__(self, code: str, module: ast.Module, webs: Webs, sugar: Sugar) -> None:
        super().__init__(code, module, webs, sugar)
        self._maybe_real: list[tuple[n.Function, n.Variable]] = []
        self._maybe_text: list[tuple[n.Function, n.Variable]] = []

    def infer_types(self, tried: ParameterTypes) -> None:
        """What the program itself tells comes first. Then guesses fill the gaps, the surest first."""
        unstated = {p for function in self.definitions for p in function.stated if not is_known(p.type)}
        called = self._called()
        self.only_given = self._only_given(each for each in self.definitions if each not in called)
        self.infer_first()
        self._settle_links(lambda each: each.type == NULL.type and self._is_link(each))
        self.infer()
        open_ = {
            function: [p for p in function.stated if p in unstated]
            for function in self.definitions
            if function.has_signature
        }
        usages = {
            function: self._usages(function, tried(function.place.line))
            for function, parameters in open_.items()
            if parameters and (function not in called or not all(is_known(p.type) for p in parameters))
        }

        def doubt(function: n.Function) -> tuple[bool, ...]:
            is_vague = any(
                usages[function][p][0] == t.BIG and t.STR in usages[function][p] for p in open_[function]
            )
            return function in self.faulty, function in called, not function.is_constructor, is_vague

        order = sorted(usages, key=doubt)
        for function in order:
            # The other methods may yet tell what a method takes in place of None.
            due = [p for p in open_[function] if not (function.home and p.type == NULL.type)]
            self._guess(
                function, [p for p in due if function not in called or not is_known(p.type)], usages[function]
            )
        self._settle_links()
        self.infer()
        for function in order:
            self._guess(function, [p for p in open_[function] if p.type == NULL.type], usages[function])
        self.infer(function for function, _ in self.items if self.classes)
        self._settle()

    def try_mixing(self) -> None:
        """Unions come last, since any wrong guess can be read with them. They stay if less is refused."""
        if not any(isinstance(each, Untypable) for each in self.faulty.values()):
            return
        count, wishes = len(self.changes), self.wishes
        lost = [function for function, _ in self.items if function.refusal]
        kept = [each for each in self.only_given if each]
        if any(self.only_given & set(each.stated) for each in self.faulty):
            kept += self.module.fields()  # A wrong guess must not spread to a whole class.
        given = {each: each.type for each in kept if is_known(each.type)}
        self.mixes = True
        self.infer(lost, limit := self.lines_read + _MIXING_REREADS * max(len(self.lines), 100))
        if is_settled := self.lines_read < limit:
            self._settle()
        self.wishes = self.wishes._replace(copies=wishes.copies)  # A union serves instead.
        is_better = is_settled and {function for function, _ in self.items if function.refusal} < set(lost)
        if not is_better or any(each.type != type_ for each, type_ in given.items()):
            self.mixes, self.wishes = False, wishes
            self.undo(count)
            self.infer(function for function, _ in self.items if function.refusal or function in lost)

    def _settle(self) -> None:
        for settle in (
            self._settle_links,
            self._settle_callbacks,
            self._settle_results,
            self._settle_items,
            self._settle_reals,
            self._settle_letters,
        ):
            settle()
            self.infer()

    def _only_given(self, uncalled: Iterable[n.Function]) -> set[n.Variable]:
        mentions = self.webs.variables.items()
        stored = {each for node, each in mentions if isinstance(getattr(node, "ctx", None), ast.Store)}
        return {
            p for each in uncalled for p in each.stated[: len(each.stated) - self.optional[each]]
        } - stored

    def _called(self) -> set[n.Function]:
        """By name, from anywhere but itself or, for a constructor, its own class."""
        named: set[n.Function | n.Class | str] = set()
        for function, nodes in self.items:
            for node in (each for root in nodes for each in descendants(root)):
                if variable := self.webs.variables.get(node):
                    found = self.functions.get(variable) or self.classes.get(variable)
                    named.update([found] if found and found not in (function, function.home) else [])
                elif isinstance(node, ast.Attribute) and node.attr != function.name:
                    named.add(node.attr)
        return {
            function
            for function, node in self.definitions.items()
            if (function.home if function.is_constructor else node.name if function.home else function)
            in named
        }

    def _usages(self, function: n.Function, tried: Sequence[Type]) -> dict[n.Variable, list[Type]]:
        """For each parameter, what a trial found and then what its use suggests."""
        node = self.definitions[function]
        signature = self.signatures.read(node, is_method=bool(function.this))
        trials = dict(zip((each.name for each in signature.parameters), tried, strict=False))
        trials |= dict.fromkeys(_idle_arrays(node) if not function.this else (), _LIST)
        listed = {
            e.name: e.guesses or (e.type,) for e in filter(None, (*signature.parameters, signature.rest))
        }
        found = {}
        for parameter in function.stated:
            types = [*filter(None, [trials.get(parameter.name)]), *listed.get(parameter.name, _USUAL)]
            found[parameter] = list(map(self.inferable, types))
        return found

    def _guess(
        self, function: n.Function, parameters: Sequence[n.Variable], usages: Mapping[n.Variable, list[Type]]
    ) -> None:
        """Keep the first guess under which all can be read, or else the one that costs least."""
        if not parameters:
            return
        stated = stated_types(self.definitions[function])
        choices = {p: self._candidates(p, function, usages[p], stated.get(p.name)) for p in parameters}
        count, faulty, wishes = len(self.changes), set(self.faulty), self.wishes

        def attempt(guess: Guess) -> tuple[int, bool]:
            self.undo(count)
            self.wishes = wishes
            for parameter, type_ in guess.items():
                self.set_type(parameter, join(parameter.type, type_) or parameter.type)
            self.infer()
            return len(self.faulty.keys() - faulty), bool(function.refusal) and not function.home

        guesses = _guesses(choices)
        best = last = next(guesses)
        least = attempt(best)
        causes = [function.refusal, *(self.faulty[each] for each in self.faulty.keys() - faulty)]
        is_explained = isinstance(function.refusal, Pending) and faulty and not least[0]
        is_doubted = (
            any(isinstance(each, Untypable) for each in causes) and self.wishes.kinships == wishes.kinships
        )
        for guess in itertools.islice(guesses, _MOST_GUESSES) if is_doubted and not is_explained else ():
            if not any(least) or self.lines_read > _MOST_REREADS * len(self.lines) + _SPARE_LINES:
                break
            cost, last = attempt(guess), guess
            if cost < least and function not in self.faulty:
                best, least = guess, cost
        if best is not last:
            attempt(best)
        if (refusal := self.faulty.get(function)) and least[0] > 1 and not function.special:
            function.has_signature = False  # It is lost anyway, and must not take others with it.
            attempt({})
            function.refusal = refusal
        for parameter in parameters:
            self._maybe_real += [(function, parameter)] * (
                parameter.type == t.BIG and t.F64 in usages[parameter]
            )
            self._maybe_text += [(function, parameter)] * (parameter.type == t.CHAR)

    def _candidates(
        self, parameter: n.Variable, function: n.Function, usage: list[Type], stated: ast.expr | None
    ) -> list[Type]:
        """The likeliest first."""
        if parameter.type == NULL.type:  # That it is tested does not make it a truth value.
            usage = sorted(usage, key=lambda each: required(each) == t.BOOL)
        reached = self._reached(parameter)
        asked = {
            name for each in reached if isinstance(each, n.Variable) for name in self.asked.get(each, ())
        }
        leads = (required(each.type if isinstance(each, n.Variable) else each) for each in reached[1:])
        lead: Type | None = next((each for each in leads if each not in (t.UNKNOWN, t.VOID)), None)
        hints = (
            self.annotated(stated),
            self._class_with(asked, function.home) if asked else None,
            lead,
            function.home.type if function.home and _is_of_own_class(parameter, function) else None,
        )
        found = [_completed(each, usage) for each in hints if each and not isinstance(each, t.Unknown)] + [
            *usage[:1],
            *self._classes_used_by(function)[:1],
            *usage[1:],
        ]
        is_tested = any(
            getattr(e, "id", "") == parameter.name for e in none_tests(self.definitions[function])
        )
        found = [
            (optional if is_tested else required)(each) if isinstance(required(each), t.ObjectOf) else each
            for each in found
        ]
        is_truth = parameter.type == t.BOOL  # It would pass for a number.
        fitting = [each for each in found if join(parameter.type, each) and not is_truth]
        return list(dict.fromkeys(fitting[:1] if is_known(parameter.type) else fitting)) or [parameter.type]

    def _classes_used_by(self, function: n.Function) -> list[Type]:
        """Those whose fields it asks of what has no type yet, which may have come from any parameter."""
        nodes = descendants(self.definitions[function]) if self.asked else ()
        asked = (self.asked.get(each) for each in map(self.webs.variables.get, nodes) if each)
        return [found for names in asked if names and (found := self._class_with(names, function.home))]

    def _reached(self, variable: n.Variable) -> list[n.Variable | Type]:
        """Itself, and where its value goes. The nearest come first."""
        found: list[n.Variable | Type] = [variable]
        for each in found:
            if isinstance(each, n.Variable):
                found += [other for other in self.leads.get(each, ()) if other not in found]
        return found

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

    def _settle_links(self, is_due: Callable[[n.Variable], bool] = lambda _: True) -> None:
        """What has only ever been given None is of the class whose members it is asked for."""
        for variable, asked in self.asked.items():
            if (
                isinstance(required(variable.type), t.Unknown)
                and is_due(variable)
                and (found := self._class_with(asked, variable.home))
            ):
                self.widen(variable, found)

    def _is_link(self, field: n.Variable) -> bool:
        """Whether it can only lead to another object of its class."""
        others = (each for each in self.module.classes if each is not field.home)
        return field.home is not None and all(not self.asked[field] <= self.members[e].keys() for e in others)

    def _settle_callbacks(self) -> None:
        for parameter in (each for function in self.definitions for each in function.stated):
            self.set_type(parameter, map_type(parameter.type, _like_argument))

    def _settle_results(self) -> None:
        """A function that only passes on what its own calls return has no result."""
        for function in self.definitions:
            is_waiting = not function.refusal or isinstance(function.refusal, Pending)
            if is_waiting and isinstance(required(function.result), t.Unknown):
                self.set_type(function, t.VOID if isinstance(function.result, t.OptionalOf) else t.BIG)

    def _settle_reals(self) -> None:
        """A number that only goes into a float may as well be one, and then the function takes both."""
        for function, parameter in self._maybe_real:
            nodes = walk(function.body)
            is_formula = all(
                not isinstance(each, n.Loop | n.ForEach | n.Invoke) for each in nodes
            ) and not any(isinstance(each, n.Call) and each.op in _OF_INTEGERS for each in nodes)
            if is_formula and required(function.result) == t.F64 and not function.refusal:
                self.widen(parameter, t.F64)

    def _settle_letters(self) -> None:
        """A letter that is used as a string may as well be one, unless its code or its like is used too."""
        for function, parameter in self._maybe_text:
            uses = [each for each in calls(function.body) if parameter in each.args]
            is_letter = any(
                each.op.startswith("char.") or (each.op == "convert" and each.type != t.STR) for each in uses
            )
            is_compared = any(each.type == t.BOOL and each.op != "str.contains" for each in uses)
            if not is_letter and not is_compared:
                self.widen(parameter, t.STR)

    def _settle_items(self) -> None:
        """A container in which nothing is ever put may as well be for integers."""
        for variable in dict.fromkeys([*self.webs.variables.values(), *self.module.fields()]):
            if not is_known(variable.type) and not isinstance(variable.type, t.Unknown):
                link = variable.home.type if variable.home and variable.name.strip("_") in _LINKS else t.BIG
                self.set_type(variable, specialised(variable.type, {t.UNKNOWN: link}))


def _guesses(choices: Mapping[n.Variable, Sequence[Type]]) -> Iterator[Guess]:
    """Those nearest to the likeliest come first."""
    first = {parameter: types[0] for parameter, types in choices.items()}
    open_ = [each for each in choices if not is_known(each.type)]
    changes = [{}, *({p: choices[p][rank]} for rank in range(1, 4) for p in open_ if rank < len(choices[p]))]
    changes += [dict.fromkeys(open_, type_) for type_ in _USUAL]
    changes += [{parameter: type_} for type_ in _RARER for parameter in open_]
    changes += [dict.fromkeys(open_, type_) for type_ in _RARER]
    return map(dict, dict.fromkeys(tuple((first | change).items()) for change in changes))


def _like_argument(type_: Type) -> Type:
    """A function of which nothing else is known gives what it takes."""
    if isinstance(type_, t.FunctionOf) and type_.parameters and type_.result == t.UNKNOWN:
        return t.FunctionOf(type_.parameters, type_.parameters[0])
    return type_


def _completed(hint: Type, usage: Sequence[Type]) -> Type:
    """A hint may name a container without its items, integers for what takes floats, or letters for words."""
    if hint == t.BOOL or isinstance(hint, t.ObjectOf):
        return hint
    joined = (join(hint, required(each)) for each in (usage[:1] if is_known(hint) else usage))
    return next(filter(None, joined), hint)


def _is_of_own_class(parameter: n.Variable, method: n.Function) -> bool:
    """By its name, or that of its method."""
    is_optional = parameter.type == NULL.type
    is_link = _LINK.fullmatch(parameter.name if method.is_constructor and is_optional else method.name)
    is_operand = method.special not in ("*", "/") and not method.name.endswith(("item", "get", "set"))
    return bool(is_link) or (parameter.name == "other" and is_operand)


def _idle_arrays(function: ast.FunctionDef) -> list[str]:
    """The parameters that are never used, and are followed by what is then likely to be their length."""
    used = {each.id for each in descendants(function) if isinstance(each, ast.Name)}
    names = [each.arg for each in parameters_of(function)]
    return [name for name, after in itertools.pairwise(names) if name not in used and after in ("n", "N")]
