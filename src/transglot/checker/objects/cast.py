"""What scripts can do: the calls that both sides have, and the ways to get an object of each class."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from transglot.checker import kin
from transglot.checker.binding import Binding, fits, plain_name
from transglot.checker.pairing import Match, Pairing, classes_by_plain_name, object_type
from transglot.checker.source import Types, without_widths
from transglot.checker.subject import Constants, Side
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.harness import READS_CLOCK, Harness
from transglot.languages.outline import Class, Entry, Parameter, Role, Signature
from transglot.languages.project import lineage, reached
from transglot.languages.stand_ins import kind_of

_BACK_LINKS = ("prev", "previous", "parent", "back", "owner")
_NULL = re.compile(r"\b(null|None|nullptr|NULL|nullopt)\b")


@dataclass(eq=False)
class Move:
    """One kind of step."""

    match: Match
    binding: Binding
    types: Types
    """Of its arguments, among which a receiver comes first."""
    classes: dict[str, Class]
    """Those that the types name."""
    makes: Class | None = None

    @property
    def entry(self) -> Entry:
        return self.match.source

    @cached_property
    def source(self) -> Side:
        return Side(self.entry)

    @cached_property
    def target(self) -> Side:
        return Side(self.match.target or self.entry)

    @cached_property
    def constants(self) -> Constants:
        return self.source.constants | self.target.constants

    @cached_property
    def objects(self) -> list[int]:
        """The positions of arguments that are just one object."""
        pairs = enumerate(zip(self.types, self.entry.parameters, strict=True))
        return [at for at, (type_, parameter) in pairs if object_type(type_) and not parameter.by_reference]

    def may_be_null(self, type_: Type) -> bool:
        """Null is passed only for the links of a structure, and to code that speaks of it."""
        class_ = self.classes.get(object_type(type_) or "")
        is_expected = _NULL.search(self.entry.routine.function.code if self.entry.routine else "") is not None
        return (
            isinstance(type_, types.OptionalOf)
            and class_ is not None
            and (is_expected or links_of(class_) > 0)
        )

    @property
    def is_observer(self) -> bool:
        return len(self.types) <= 1 and not kin.is_hash(self.entry)


class Cast:
    def __init__(self, pairing: Pairing, focus: Iterable[Entry]) -> None:
        self._pairing = pairing
        self.moves: dict[Entry, Move] = {}
        self.absent: dict[Entry, str] = {}
        """Why each of the others cannot be called."""
        self.makers = defaultdict[Class, list[Move]](list)
        self.methods = defaultdict[Class, list[Move]](list)
        """With those that it inherits."""
        self.setters = defaultdict[Class, list[Move]](list)
        self.back_links = defaultdict[Class, list[Move]](list)
        """The setters of fields that lead back to where a link came from."""
        self.kinds: dict[Class, list[Class]] = {}
        """For each class, itself and all that derive from it."""
        self.focus = list(focus)
        self._featured = {kind for each in self.focus if each.owner for kind in self._descendants(each.owner)}
        self._enlisted: set[Class] = set()
        self._waiting = [
            each.owner for each in self.focus if each.owner and not self.played(each).stands_alone
        ]
        for entry in self.focus:
            if not (entry.role is Role.CONSTRUCTOR and self._is_abstract(entry.owner)):
                self._move(entry)
        self.companions = {
            move: list(filter(None, map(self._move, _sharing_globals(move.entry))))
            for move in list(self.moves.values())
            if move.entry.stands_alone and not move.classes and move.source.variables
        }
        """For a function of plain values that has state: all that use the same globals, with itself."""
        while self._waiting:
            self._enlist(self._waiting.pop())

    def played(self, entry: Entry) -> Entry:
        match = self._pairing.match(entry)
        return match.source if match else entry

    def dismiss(self, move: Move, reason: str) -> None:
        entry = next(entry for entry, each in self.moves.items() if each is move)
        del self.moves[entry]
        self.absent[entry] = reason
        for group in (
            *self.companions.values(),
            *self.makers.values(),
            *self.methods.values(),
            *self.setters.values(),
            *self.back_links.values(),
        ):
            group[:] = [each for each in group if each is not move]

    def _is_abstract(self, class_: Class | None) -> bool:
        return class_ is not None and self._pairing.source.is_abstract(class_)

    def _has_heir(self, class_: Class) -> bool:
        """Whether an object of a concrete subclass can be made without one of this class."""
        heirs = (each for each in self._descendants(class_) if not self._is_abstract(each))
        return any(class_ not in maker.classes.values() for each in heirs for maker in self.makers[each])

    def _descendants(self, class_: Class) -> list[Class]:
        return reached(class_, self._pairing.source.subclasses)

    def _enlist(self, class_: Class) -> None:
        if class_ not in self.kinds:
            self.kinds[class_] = self._descendants(class_)
        for kind in [each for each in reversed(self.kinds[class_]) if each not in self._enlisted]:
            self._enlisted.add(kind)
            self.kinds.setdefault(kind, self._descendants(kind))
            methods = self._methods_of(kind)
            self.makers[kind] = list(self._makers_of(kind))
            is_featured = kind in self._featured
            for entry in methods if self.makers[kind] else ():
                is_simple = not any(map(_holds_class, entry.signature.parameters)) and not entry.is_private
                if (is_featured or is_simple) and (move := self._move(entry)):
                    self.methods[kind].append(move)
            for move in filter(None, map(self._move, self._setters_of(kind))):
                (self.back_links if is_back_link(move.entry.name) else self.setters)[kind].append(move)

    def _methods_of(self, class_: Class) -> list[Entry]:
        found: dict[tuple[object, ...], Entry] = {}
        for base in lineage(class_):
            for entry in (each for each in self._pairing.source.members(base) if not each.is_abstract):
                is_instance = self.played(entry).has_receiver
                # A static method that has state may show what objects have done.
                if is_instance or (entry.role is Role.FUNCTION and entry in self.focus and base is class_):
                    overload = [
                        str(each.type)
                        for each in entry.signature.parameters
                        if entry.part.file.enforces_types
                    ]
                    key = (entry.name, entry.role is Role.SETTER, *overload)
                    # Of two in one class, Python keeps the later.
                    found[key] = entry if key not in found or found[key].owner is base else found[key]
        return list(found.values())

    def _makers_of(self, class_: Class) -> Iterator[Move]:
        entries = [Entry(Role.CONSTANT, name, Signature(), class_) for name in class_.constants]
        if class_.can_be_made and not (self._is_abstract(class_) and self._has_heir(class_)):
            constructors = self._pairing.source.constructors(class_)
            entries += [each for each in constructors if not each.is_private] or constructors
            factories = [
                each
                for each in self._pairing.source.members(class_)
                if each.role is Role.FUNCTION
                and not each.is_private
                and object_type(each.signature.result) == class_.name
                if not any(map(_holds_class, each.parameters))
            ]
            # A private constructor may count on what its factory has made sure of.
            entries = (
                factories if factories and all(each.is_private for each in entries) else entries + factories
            )
        # Without any of those, its objects come from whatever returns one.
        if not entries and not self._pairing.source.subclasses(class_):
            entries = self._pairing.source.index(_by_result).get(class_, [])
        for move in filter(None, map(self._move, entries)):
            move.makes = class_
            yield move

    def _setters_of(self, class_: Class) -> Iterator[Entry]:
        """For the fields that a class leaves to its users."""
        is_bare = not any(maker.types for maker in self.makers[class_])
        has_methods = any(
            each.has_receiver for base in lineage(class_) for each in self._pairing.source.members(base)
        )
        for base in lineage(class_):
            for each in base.fields:
                parameter = each.parameter
                is_link = types.Opaque(base.name) in types.nested_types(parameter.likeliest)
                is_simple = not has_methods or not types.inner_types(parameter.likeliest)
                is_free = each.is_public and each.is_assignable and not each.is_managed
                if is_free and (is_link or (is_bare and is_simple and not is_back_link(parameter.name))):
                    yield each.setter(base)

    def _move(self, entry: Entry) -> Move | None:
        if entry not in self.moves and entry not in self.absent:
            found = self._cast(entry)
            if isinstance(found, str):
                self.absent[entry] = found
            else:
                self.moves[entry] = found
                self._waiting += found.classes.values()
        return self.moves.get(entry)

    def _cast(self, entry: Entry) -> Move | str:
        match = self._pairing.match(entry)
        if match is None:
            return "the translation has no function of this name"
        if match.is_stub:
            return "the translation has only a stub for it"
        match = self._as_played(match)
        source, binding = match.source, match.binding
        if not (source.owner or source.stands_alone):
            return "it belongs to a class whose objects the checker cannot make"
        if binding is None:
            assert match.target is not None
            counts = (len(each.signature.parameters) for each in (match.target, source))
            return "the translation takes {} parameters, the source {}".format(*counts)
        settled = settled_types(self._pairing, match)
        move = Move(match, binding, settled, {})
        move.target.supplied = (READS_CLOCK,)  # Constructors that became one share it. Any use would differ.
        if obstacle := move.source.obstacle or move.target.obstacle:
            return f"the {'source' if move.source.obstacle else 'translation'} was not run: {obstacle}"
        if clash := binding.clash(settled):
            return clash
        passed = dict(binding.pairs())
        for at, (parameter, type_) in enumerate(zip(source.parameters, settled, strict=True)):
            for name in _class_names(type_):
                class_ = (
                    source.owner if source.has_receiver and at == 0 else source.part.file.class_named(name)
                )
                if class_ is None or not (
                    at not in passed or self._pairing.class_for(class_) or class_.is_numeric
                ):
                    return f"the checker cannot make values of {name} for `{parameter.name}` on both sides"
                move.classes[name] = class_
            is_number = any(
                each.is_numeric and object_type(type_) == name for name, each in move.classes.items()
            )
            if at in passed and not (is_number or _can_take(binding.target[passed[at]].type, type_)):
                declared = binding.target[passed[at]].type
                return f"the translation takes {declared} for `{parameter.name}`, the source {type_}"
        return move

    def _as_played(self, match: Match) -> Match:
        source, target = match.source, match.target
        if source.signature.is_variadic:
            source = replace(source, signature=source.signature.with_rest_as_list)
        if source.role is Role.CONSTRUCTOR and self._is_abstract(source.owner):
            source, target = replace(source, makes_bare=True), target and replace(target, makes_bare=True)
        return replace(match, source=source, target=target)


def settled_types(pairing: Pairing, match: Match) -> Types:
    """Types that the source leaves open are the translation's, where the source allows for those."""
    source, binding = match.source, match.binding
    settled = [parameter.likeliest for parameter in source.parameters]
    for origin, index in binding.pairs() if binding else ():
        assert binding is not None
        parameter, declared = source.parameters[origin], binding.target[index].type
        hint = _in_source_terms(pairing, without_widths(declared))
        if not parameter.guesses or hint is None or types.Dynamic() in types.nested_types(hint):
            continue
        examples = [example[origin - source.has_receiver] for example in source.signature.examples]
        is_open = types.Dynamic() in types.nested_types(parameter.type)
        if _class_names(hint) or _class_names(settled[origin]):
            is_better = is_open and all(example is None for example in examples)
        else:
            is_better = (is_open or hint in parameter.guesses) and all(fits(each, hint) for each in examples)
        settled[origin] = hint if is_better else settled[origin]
    takes_its_like = kin.is_equality(source) or (kin.is_ordering(source) and settled[1] == types.Dynamic())
    is_with_number = (
        takes_its_like
        and source.part.file.enforces_types
        and isinstance(settled[1], types.Scalar | types.Str)
    )
    if takes_its_like and not is_with_number and source.owner and source.has_receiver:
        settled[1] = types.Opaque(source.owner.name)
    return tuple(settled)


def works_on_objects(pairing: Pairing, match: Match) -> bool:
    file = match.source.part.file
    names = (name for type_ in settled_types(pairing, match) for name in _class_names(type_))
    return not match.source.stands_alone or any(map(file.class_named, names))


def _sharing_globals(entry: Entry) -> Iterator[Entry]:
    file, variables = entry.part.file, set(Side(entry).variables)
    for other in (file.entry(each) for each in file.routines if not each.is_main):
        if other.stands_alone and not other.is_private and not variables.isdisjoint(Side(other).variables):
            yield other


def _by_result(file: Harness) -> Iterator[tuple[Class | None, Entry]]:
    for entry in map(file.entry, file.routines):
        made = file.class_named(object_type(entry.signature.result) or "")
        if entry.role in (Role.FUNCTION, Role.METHOD) and entry.owner is not made and not entry.is_private:
            yield made, entry


def _in_source_terms(pairing: Pairing, type_: Type) -> Type | None:
    match type_:
        case types.Opaque(name):
            namesakes = pairing.source.index(classes_by_plain_name).get(plain_name(name))
            return types.Opaque(namesakes[0].name) if namesakes else None
        case types.ListOf(item) | types.SetOf(item) | types.OptionalOf(item):
            inner = _in_source_terms(pairing, item)
            return inner and replace(type_, item=inner)
    return (
        None
        if any(
            name not in pairing.source.index(classes_by_plain_name)
            for name in map(plain_name, _class_names(type_))
        )
        else type_
    )


def _can_take(declared: Type, type_: Type) -> bool:
    """Whether both sides have objects at this place, or neither."""
    is_open = types.Dynamic() in types.nested_types(declared)
    return is_open or bool(kind_of(type_)) or bool(_class_names(declared)) == bool(_class_names(type_))


def _class_names(type_: Type) -> list[str]:
    return [inner.spelling for inner in types.nested_types(type_) if isinstance(inner, types.Opaque)]


def links_of(class_: Class) -> int:
    """How many of its fields lead to more of its own kind."""
    return sum(
        types.Opaque(class_.name) in types.nested_types(each.parameter.likeliest) for each in class_.fields
    )


def is_back_link(name: str) -> bool:
    return plain_name(name) in _BACK_LINKS


def holds_object(type_: Type) -> bool:
    return bool(_class_names(type_))


def _holds_class(parameter: Parameter) -> bool:
    return holds_object(parameter.likeliest)
