"""Finding what each function and class of a source has become in its translation."""

import posixpath
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from transglot.checker import kin
from transglot.checker.binding import Binding, plain_name
from transglot.checker.comparing import field_name
from transglot.checker.jobs import PortJob
from transglot.checker.kin import View, key_of
from transglot.checker.subject import Side
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.harness import Harness
from transglot.languages.harnesses import harness_of
from transglot.languages.outline import Class, Entry, Parameter, Role, Routine, Signature
from transglot.languages.project import Project, lineage
from transglot.syntax import Kind


@dataclass(frozen=True, eq=False)
class Match:
    source: Entry
    target: Entry | None
    """None for making an object whose class has become free functions, or a constant that is now a number."""
    view: View = field(default_factory=View)

    @property
    def is_stub(self) -> bool:
        return self.target is not None and Side(self.target).is_stub

    @property
    def binding(self) -> Binding | None:
        ours = self.source.parameters
        if self.target is None:
            return Binding(ours, (), (), enforces_types=False)
        theirs, is_typed = self.target.parameters, self.target.part.file.enforces_types
        skipped = int(self.source.has_receiver and self.target.stands_alone and len(theirs) < len(ours))
        found = Binding.between(ours[skipped:], theirs, is_typed, self.target.signature.is_variadic)
        if found is None:
            return None
        origins = [None if origin is None else origin + skipped for origin in found.origins]
        return Binding(ours, found.target, origins[::-1] if self.view.swaps else origins, is_typed)


class Pairing:
    """For all the jobs that share two projects."""

    def __init__(self, jobs: Sequence[PortJob], known: dict[Hashable, Project]) -> None:
        """`known` holds the sources that have been read, and gets this one."""
        first = jobs[0]
        sources = first.source_files or {first.source_path: first.source_code}
        targets = first.target_files or {first.target_path: first.target_code}
        self.source = known.setdefault(
            (first.source_language, *sources.items()),
            Project(harness_of(first.source_language), sources, is_source=True),
        )
        is_itself = (first.source_language, sources) == (first.target_language, targets)
        self.target = self.source if is_itself else Project(harness_of(first.target_language), targets)
        self._paths = {job.source_path: job.target_path for job in jobs}
        self._names = {(job.source_path, *key): name for job in jobs for key, name in job.names.items()}
        self.match, self.class_for = cache(self._match), cache(self._class_for)

    def target_files(self, source: Harness) -> list[Harness]:
        """Its translation, and a header or source file that goes with that."""
        path = self._paths.get(source.path, source.path)
        alike = self.target.index(_by_place).get(place_of(path), [])
        return sorted(alike, key=lambda file: file.path != path)

    def _match(self, entry: Entry) -> Match | None:
        owner = self.class_for(entry.owner) if entry.owner else None
        if entry.role is Role.CONSTRUCTOR:
            return self._constructor(entry, owner)
        if entry.role is Role.CONSTANT:
            if owner is None and entry.owner and entry.owner.is_numeric:
                return Match(entry, None)
            names = (name for name in _constants_of(owner) if plain_name(name) == plain_name(entry.name))
            return next((Match(entry, replace(entry, name=name, owner=owner)) for name in names), None)
        if entry.role is Role.DESTRUCTOR:
            return None
        if named := [_paired(entry, each, kin.view_between(entry, each)) for each in self._named(entry)]:
            return self._nearest(named, owner)
        return self._by_kin(entry, owner)

    def _by_kin(self, entry: Entry, owner: Class | None) -> Match | None:
        subject = owner if entry.has_receiver else self._class_of_first(entry)
        siblings = self.source.members(entry.owner) if entry.owner else []
        taken = {
            key_of(each.name)
            for each in siblings
            if each is not entry and len(each.parameters) == len(entry.parameters)
        }
        unbound = None
        for name, view in kin.kin_of(entry):
            is_own = name == key_of(entry.name)
            # A relation may be read off another, but two different methods do not share a translation.
            is_claimed = view == View() and (name in taken or not taken.isdisjoint(kin.rivals_of(entry)))
            if not is_own and (subject is None or is_claimed):
                continue
            found = [_paired(entry, each, view) for each in self._candidates(entry, name, owner, subject)]
            if view == View() and (kin.is_operator(entry) or not is_own):
                found = [each for each in found if each.target and _gives_as_much(entry, each.target)]
            if found and (nearest := self._nearest(found, owner)).binding:
                return nearest
            unbound = unbound or (nearest if found and is_own else None)
        return unbound

    def _candidates(
        self, entry: Entry, name: str, owner: Class | None, subject: Class | None
    ) -> Iterator[Entry]:
        """`subject` is what the class of the first argument has become."""
        family, scope = lineage(subject) if subject else [], self._scope(entry)
        is_own = name == key_of(entry.name)
        for each in self.target.index(_by_name).get(name, ()):
            if each.role in (Role.CONSTRUCTOR, Role.DESTRUCTOR):
                continue
            first = object_type(each.parameters[0].type) if each.parameters else None
            if each.owner in family or (each.part.file in scope and first in [base.name for base in family]):
                yield each
            elif is_own and each.part.file in scope:
                is_of_another = (
                    each.owner not in (None, owner) and owner and self._is_a_counterpart(each.owner)
                )
                is_free = (
                    each.stands_alone
                    and first is None
                    and (owner is None or not each.part.file.enforces_types)
                )
                if not is_of_another and (entry.stands_alone or is_free):
                    yield each
        for class_ in family:
            yield from (each for each in _implicit_members(class_) if key_of(each.name) == name)

    def _constructor(self, entry: Entry, owner: Class | None) -> Match | None:
        named = self._named(entry)
        copies = [each for each in named if each.has_receiver and not each.signature.parameters]
        is_copy = [object_type(each.type) for each in entry.parameters] == [entry.owner and entry.owner.name]
        if others := [each for each in named if each.role is Role.FUNCTION] + copies * is_copy:
            return Match(entry, others[0])
        if owner is None:
            return None if entry.parameters else Match(entry, None)
        matches = [
            Match(entry, each) for each in self.target.constructors(owner) if _may_construct(entry, each)
        ]
        fitting = [each for each in matches if each.binding]
        meant = [each for each in fitting if each.target in named]
        return self._nearest(meant if len(meant) == 1 else fitting, owner) if fitting else None

    def _named(self, entry: Entry) -> list[Entry]:
        function = entry.routine.function if entry.routine else None
        name = self._names.get((entry.part.file.path, function.line, function.name)) if function else None
        if name is None:
            return []
        path, scope = _path(name), self._scope(entry)
        namesakes = self.target.index(_by_written_name).get(path[-1], ())
        return [
            each.part.file.entry(each)
            for each in namesakes
            if each.part.file in scope and _path(each.function.qualified_name)[-len(path) :][-2:] == path[-2:]
        ]

    def _class_for(self, class_: Class) -> Class | None:
        named = (
            each.owner
            for entry in self.source.members(class_)
            if not entry.stands_alone
            for each in self._named(entry)
        )
        files = self.target_files(class_.part.file)
        scope = [each for file in files for each in file.visible]
        namesakes = self.target.index(classes_by_plain_name).get(plain_name(class_.name), [])
        # A nested class may be named as the file's own, which then only holds the others.
        ranked = sorted(
            (each for each in namesakes if each.part.file in scope or not files),
            key=lambda each: (
                each.part.file not in files,
                not (each.fields or each.constants),
                _outer(each) != _outer(class_),
            ),
        )
        return next(filter(None, (*ranked, *named)), None)

    def _class_of_first(self, entry: Entry) -> Class | None:
        name = object_type(entry.parameters[0].likeliest) if entry.parameters else None
        class_ = entry.part.file.class_named(name) if name else None
        return self.class_for(class_) if class_ else None

    def _is_a_counterpart(self, class_: Class | None) -> bool:
        return class_ is not None and plain_name(class_.name) in self.source.index(classes_by_plain_name)

    def _scope(self, entry: Entry) -> set[Harness]:
        return {each for file in self.target_files(entry.part.file) for each in file.visible}

    def _nearest(self, matches: Sequence[Match], owner: Class | None) -> Match:
        """Among overloads, and methods of several classes, the one that looks most like the source."""
        family, files = lineage(owner) if owner else [], self.target_files(matches[0].source.part.file)

        def distance(match: Match) -> tuple[object, ...]:
            source, target = match.source, match.target
            assert target is not None
            pairs = [
                (_bare(ours.likeliest), _bare(theirs.type))
                for ours, theirs in zip(
                    source.signature.parameters, target.signature.parameters, strict=False
                )
            ]
            return (
                target.owner not in family and target.part.file not in files,
                target.owner not in family
                if family
                else target.owner is not None and not target.stands_alone,
                match.binding is None,
                abs(len(source.parameters) - len(target.parameters)),
                sum(type(ours) is not type(theirs) for ours, theirs in pairs),
                sum(ours != theirs for ours, theirs in pairs),
                family.index(target.owner) if target.owner in family else 0,
                target.routine is None,
                source.name != target.name,
                kin.is_operator(source) != kin.is_operator(target),
            )

        # Of two definitions that are alike, Python keeps the later.
        return min(reversed(matches), key=distance)


def place_of(path: str) -> tuple[str, str]:
    """What a file and its translation have in common."""
    folder, name = posixpath.split(path)
    return plain_name(folder), plain_name(posixpath.splitext(name)[0])


def object_type(type_: Type) -> str | None:
    """The name of its class, for an object that may be null."""
    bare = _bare(type_)
    return bare.spelling if isinstance(bare, types.Opaque) else None


def classes_by_plain_name(file: Harness) -> Iterator[tuple[str, Class]]:
    return ((plain_name(each.name), each) for each in file.classes)


def _constants_of(class_: Class | None) -> Sequence[str]:
    """An enum with fields may have become a class with one object for each, and with its name in it."""
    if class_ is None or class_.constants:
        return class_.constants if class_ else ()
    file = class_.part.file
    tokens = [token for part in file.parts for token in file.tokens(part)]
    texts = {file.syntax.text_value(token.text) for token in tokens if token.kind is Kind.STRING}
    return [token.text for token in tokens if token.text in texts]


def _bare(type_: Type) -> Type:
    return type_.item if isinstance(type_, types.OptionalOf) else type_


def _paired(source: Entry, target: Entry, view: View) -> Match:
    needs_object = source.role is Role.LONE_METHOD and target.has_receiver
    return Match(replace(source, role=Role.METHOD) if needs_object else source, target, view)


def _gives_as_much(source: Entry, target: Entry) -> bool:
    return (
        source.signature.result == types.Void()
        or target.signature.result != types.Void()
        or not target.routine
        or target.role is Role.SETTER
    )


def _may_construct(source: Entry, target: Entry) -> bool:
    """A constructor that only sets fields takes them by their own names and order."""
    if source.routine and target.routine:
        return True
    ours, theirs = ([field_name(each.name) for each in side.parameters] for side in (source, target))
    is_renamed = len(ours) == len(theirs) and set(ours).isdisjoint(theirs) and source.routine is not None
    return ours == theirs[: len(ours)] or is_renamed or target.signature.is_variadic


def _implicit_members(class_: Class) -> Iterator[Entry]:
    for name, arity in class_.implicit_methods.items():
        yield Entry(
            Role.METHOD, name, Signature((Parameter("other", types.Opaque(class_.name)),) * arity), class_
        )
    for each in class_.fields:
        if each.is_public:
            yield Entry(Role.GETTER, each.parameter.name, Signature(result=each.parameter.type), class_)
            yield from [each.setter(class_)] * each.is_assignable


def _path(qualified: str) -> list[str]:
    scopes, keyword, symbol = qualified.replace(" ", "").replace("::", ".").partition("operator")
    *owners, last = (scope.partition("<")[0] for scope in scopes.split("."))
    return [*owners, last + keyword + symbol]


def _outer(class_: Class) -> frozenset[str]:
    return frozenset(map(plain_name, class_.part.parent.names)) if class_.part.parent else frozenset()


def _by_place(file: Harness) -> list[tuple[tuple[str, str], Harness]]:
    return [(place_of(file.path), file)]


def _by_name(file: Harness) -> Iterator[tuple[str, Entry]]:
    return ((key_of(entry.name), entry) for entry in map(file.entry, file.routines))


def _by_written_name(file: Harness) -> Iterable[tuple[str, Routine]]:
    return ((_path(routine.function.qualified_name)[-1], routine) for routine in file.routines)
