"""A whole C++ program. Its templates are first read for any type, and those that cannot be are read again."""

import re
from collections import defaultdict

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import bind_type_parameters
from transglot.ir.places import rebound
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import calls, walk
from transglot.ir.types import Type
from transglot.languages.cpp.reader.ambiguity import disambiguated
from transglot.languages.cpp.reader.idioms import plainly
from transglot.languages.cpp.reader.macros import Preprocessor
from transglot.languages.cpp.reader.packs import without_packs
from transglot.languages.cpp.reader.repairs import repaired
from transglot.languages.cpp.reader.spelling import template_headers
from transglot.languages.cpp.reader.tails import copy_tails_back
from transglot.languages.cpp.reader.templates import Templates
from transglot.languages.cpp.reader.types import has_parameters, is_object
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.brace_files import Phase, Subject
from transglot.passes import for_each_function
from transglot.passes.copies import changeability
from transglot.passes.dispatch import refuse_early_dispatch, rename_hiding_methods
from transglot.passes.protocols import all_types
from transglot.passes.sequencing import Sequencer

_SEARCHING = re.compile(r"(list|set|map)\.(contains|count|find\w*|add|try_add|ensure|get\w*)")
_ARITHMETIC = frozenset({"add", "sub", "mul", "neg", "abs", "convert", "list.sum"})


class CppReader(Templates):
    def __init__(self, code: str) -> None:
        preprocessor = Preprocessor(code)
        super().__init__(disambiguated(repaired(without_packs(plainly(preprocessor.code)))))
        self._remarks_on_macros = preprocessor.remarks

    def collect_file(self, file: n.File, root: Node) -> None:
        super().collect_file(file, root)
        if file is self.module.files[-1]:
            self.later(Phase.FINISH, n.Function("", Place(1, 1)), self.root, self._finish)

    def _finish(self) -> None:
        self.make_unused()
        for each in [one for one in self.module.functions if one.home and one.home.refusal]:
            assert each.home
            if (
                not each.home.place.line <= each.place.line <= each.home.last_line
            ):  # It is lost with its class.
                lost = Refusal(f"`{each.home.name}`, which could not be translated", each.place)
                self.module.functions.append(
                    n.Function("", each.place, role=n.Role.SILENT, refusal=lost, last_line=each.last_line)
                )

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        if "__int128" in self.code:
            given = cautions
            cautions = lambda line: given(line) | n.Caution.UNBOUNDED  # noqa: E731
        module = self._read_with(set(), cautions, types)
        if not (needy := self._needy_templates()):
            return module
        again = self._anew()
        second = again._read_with(set(needy), cautions, types)
        subjects: list[Subject] = [*second.functions, *second.classes]
        refused = {each.place for each in subjects if each.refusal}
        helped = {offset for offset, places in needy.items() if not places or not places <= refused}
        if len(helped) == len(needy):
            return second
        return self._anew()._read_with(helped, cautions, types) if helped else module

    def _anew(self) -> "CppReader":
        reader = self.of(self.module.files)
        assert isinstance(reader, CppReader)
        return reader

    def _read_with(self, concrete: set[int], cautions: Cautions, types: ParameterTypes) -> n.Module:
        self.concrete = concrete
        module = super().read(cautions, types)
        module.remarks += self._remarks_on_macros
        for each in module.functions:
            each.special = each.special if each.has_signature or each.is_constructor else ""
        for home in module.classes:
            home.specials = {key: each for key, each in home.specials.items() if each.has_signature}
        rename_hiding_methods(module, self._is_virtual)
        refuse_early_dispatch(module)
        if any("eq" in each.specials for each in module.classes):
            for_each_function(module, _refuse_pointers_as_values)
        sequencer = Sequencer(module)
        sequencer.find_places_last(lambda _: True, updates_last=True)
        sequencer.read_variables_last()
        self.refuse_missed_destructions()
        if self.aggregates:
            self.merge_aggregate_constructors()
        if self.tails:
            copy_tails_back(module, self.tails)
        return module

    def _is_virtual(self, method: n.Function) -> bool:
        assert method.home
        declaration = "\n".join(self.lines[method.home.place.line - 1 : method.home.last_line])
        name = re.escape(method.name)
        is_named = re.search(rf"\b{name}\s*\(", declaration) is not None
        return not is_named or re.search(rf"\bvirtual\b[^;{{}}]*\b{name}\s*\(", declaration) is not None

    def _needy_templates(self) -> dict[int, set[Place]]:
        """By their offsets, each with the places of its refusals. With none, it is only doubtful."""
        if not self.generic:
            return {}
        by_place = {self.place_of([*template_headers(e)][-1]): offset for offset, e in self.generic.items()}
        given = defaultdict[n.Function | n.Class, set[Type]](set)
        for node in walk(each for function in self.module.accepted() for each in function.body):
            if isinstance(node, n.Invoke):
                levels = {level for each in node.args for level in t.nested_types(each.type)}
                given[node.function.home or node.function] |= levels
                given[node.function] |= levels
        needy = defaultdict[int, set[Place]](set)
        doubtful, copying = set(), _copying_templates(self.module)
        for function in self.module.functions:
            space = self.spaces[function.home] if function.home else self.root
            owners: list[Subject] = [function, *(each.home for each in space.outwards() if each.home)]
            if (owner := next((each for each in owners if each.place in by_place), None)) is None:
                continue
            if function.refusal:
                needy[by_place[owner.place]].add(function.place)
            elif function in copying or self._is_doubtful(function, given[owner]):
                doubtful.add(by_place[owner.place])
        for home in (each for each in self.module.classes if each.refusal and each.place in by_place):
            needy[by_place[home.place]].add(home.place)
        return {**needy, **{offset: set() for offset in doubtful}}

    def _is_doubtful(self, function: n.Function, given: set[Type]) -> bool:
        """Whether it does what some target cannot do for any type, given the types that it is called with."""
        found = calls([*function.body, *function.defaults])
        computes = any(each.op in _ARITHMETIC and isinstance(each.type, t.TypeParameter) for each in found)
        assigns = any(each.passing is n.Passing.REFERENCE for each in rebound(function.body))
        prints = any(each.op == "any.text" for each in found)
        return (
            any(each.op == "any.view" for each in found)
            or (assigns and any(map(is_object, given)))
            or (computes and (function.home is not None or any(map(_computes_its_own_way, given))))
            or (prints and any(isinstance(each, t.Float | t.Bool) for each in given))
            or function in self.value_initialising
        )


def _computes_its_own_way(type_: Type) -> bool:
    is_plain = type_ in (t.I32, t.I64, t.F64)
    return isinstance(type_, t.Scalar | t.Str) and not is_plain


def _copying_templates(module: n.Module) -> set[n.Function]:
    """The generic functions given values that must be copied, or that lack the order which they assume."""
    can_change, callees = changeability(module), defaultdict[n.Function, list[n.Function]](list)
    given = (each for each in all_types(module) if isinstance(each, t.ObjectOf))
    holders = {each.of for each in given if any(map(can_change, each.arguments))}
    waiting = [function for function in module.functions if function.home in holders]

    def is_unfit(parameter: Type, actual: Type) -> bool:
        is_unordered = isinstance(actual, t.ObjectOf) and not actual.of.special("less")
        return can_change(actual) or (is_unordered and getattr(parameter, "is_ordered", False))

    for function in module.accepted():
        for node in walk(function.body):
            made = node.args[0] if isinstance(node, n.Call) and node.op == "instance" else node
            if isinstance(made, n.Invoke):
                found: dict[Type, Type] = {}
                for parameter, arg in zip(made.function.parameters, made.args, strict=False):
                    bind_type_parameters(parameter.type, arg.type, found)
                if isinstance(node, n.Call):
                    bind_type_parameters(made.function.result, node.type, found)
                waiting += [made.function] * any(is_unfit(*each) for each in found.items())
                callees[function] += [made.function] * any(map(has_parameters, found.values()))
    reached: set[n.Function] = set()
    while waiting:
        if (function := waiting.pop()) not in reached:
            reached.add(function)
            waiting += callees[function]
    return reached


def _refuse_pointers_as_values(function: n.Function) -> None:
    """Containers compare addresses, where a target's would ask the objects."""
    for each in calls(function.body):
        key = each.args[1].type if _SEARCHING.fullmatch(each.op) else None
        if isinstance(key, t.ObjectOf) and not key.is_value and key.of.special("eq"):
            raise Refusal(f"looking for a pointer to `{key.of.name}`, whose objects have an equality")
