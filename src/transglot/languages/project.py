"""The files of one language that belong together, each read once, and what each part of them needs."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from transglot.languages.outline import Class, Entry, Part, Role, Signature

if TYPE_CHECKING:
    from transglot.languages.harness import Harness

T = TypeVar("T")


class Project:
    def __init__(
        self,
        kind: "type[Harness]",
        texts: Mapping[str, str],
        only: "Harness | None" = None,
        is_source: bool = False,
    ) -> None:
        """`only` is the one file of a project that was made for it. A source is read with more goodwill."""
        self.is_source = is_source
        self.texts, self._kind, self._only = texts, kind, only
        self._matches: dict[Hashable, frozenset[str]] = {}
        self._constructors: dict[Class, list[Entry]] = {}
        self._indexes: dict[Hashable, dict[Any, list[Any]]] = {}

    @cached_property
    def files(self) -> dict[str, "Harness"]:
        return {
            path: self._only or self._kind(code, path=path, project=self) for path, code in self.texts.items()
        }

    def derived(self, derive: Callable[["Project"], frozenset[str]]) -> frozenset[str]:
        """What a function makes of `texts`. It is called once."""
        if derive not in self._matches:
            self._matches[derive] = derive(self)
        return self._matches[derive]

    def words(self, pattern: re.Pattern[str]) -> frozenset[str]:
        """The words in all matches. It parses nothing, so a file may ask while it is being read."""
        if pattern not in self._matches:
            found = (match for text in self.texts.values() for match in pattern.findall(text))
            self._matches[pattern] = frozenset(re.findall(r"\w+", " ".join(found)))
        return self._matches[pattern]

    def index(self, listing: Callable[[Any], Iterable[tuple[Hashable, T]]]) -> Mapping[Hashable, list[T]]:
        """What a function lists for each file, by key. It is built once for each function."""
        if listing not in self._indexes:
            index = defaultdict(list)
            for file in self.files.values():
                for key, item in listing(file):
                    index[key].append(item)
            self._indexes[listing] = dict(index)
        return self._indexes[listing]

    def classes_named(self, name: str) -> list[Class]:
        return self.index(_classes).get(name, [])

    def subclasses(self, base: Class) -> list[Class]:
        """The direct ones."""
        return self.index(_subclasses).get(base, [])

    def members(self, owner: Class) -> list[Entry]:
        """The functions that a class itself defines, in whichever file."""
        return self.index(_members).get(owner, [])

    def is_abstract(self, class_: Class) -> bool:
        """Whether it says so, or has an abstract method that no nearer class defines."""
        defined = set[str]()
        for base in lineage(class_):
            if not base.abstract_methods <= defined:
                return True
            defined.update(each.name for each in self.members(base))
        return class_.is_declared_abstract

    def constructors(self, owner: Class) -> list[Entry]:
        """Those that it defines, inherits, or gets from the language."""
        if owner not in self._constructors:
            self._constructors[owner] = []  # Broken code may derive a class from itself.
            self._constructors[owner] = self._find_constructors(owner)
        return self._constructors[owner]

    def _find_constructors(self, owner: Class) -> list[Entry]:
        own = [each for each in self.members(owner) if each.role is Role.CONSTRUCTOR]
        implicit = [
            Entry(Role.CONSTRUCTOR, owner.name, signature, owner)
            for signature in owner.implicit_constructors
            if all(each.signature is not signature for each in own)
        ]
        bases = lineage(owner)[1:2] if owner.inherits_constructors else []
        inherited = [replace(each, owner=owner) for base in bases for each in self.constructors(base)]
        if inherited and implicit and implicit[0].parameters:
            # A record's constructor takes the fields of its base first.
            return [
                replace(implicit[0], signature=Signature(inherited[0].parameters + implicit[0].parameters))
            ]
        return own + (inherited or implicit)

    def closure(self, roots: Iterable[Part], whole_classes: bool) -> list[Part]:
        """The roots and all that they use, directly or not, in the order of their files.

        Without `whole_classes`, it leaves out the methods that nothing names.
        """
        waiting = list(roots)
        visible = {file for home in {part.file for part in waiting} for file in home.visible}
        # Code in another file can reach a static method only through its class.
        is_one_file = len({part.file for part in waiting}) == 1
        homes = {ancestor for part in waiting if is_one_file for ancestor in _ancestors(part)}
        found, files, named = set[Part](), set["Harness"](), set[str]()
        unnamed = defaultdict[str, list[Part]](list)
        while waiting:
            part = waiting.pop()
            if part in found:
                continue
            found.add(part)
            if part.file not in files:
                files |= (arriving := {part.file, *part.file.included} - files)
                waiting += [each for file in arriving for each in file.parts_named("")]
            waiting += [*_ancestors(part), *self._named_by(part)]
            for name in (part.uses | part.members) - named:
                named.add(name)
                waiting += unnamed.pop(name, ())
            # In a function's own class, `items.add` is no reason to take a static `add`.
            separable = () if part in homes else self.index(_separable_members).get(part, ())
            for member in (each for each in (*self._bound_to(part), *separable) if each.file in visible):
                if (whole_classes and member.bound_to) or member.names & named:
                    waiting.append(member)
                else:
                    for name in member.names:
                        unnamed[name].append(member)
        return sorted(found, key=lambda part: (part.file.path, part.start, -part.end))

    def _named_by(self, part: Part) -> Iterator[Part]:
        for name in part.uses:
            own = part.file.parts_named(name)
            yield from own
            for other in self.index(_exports).get(name, ()) if len(self.texts) > 1 else ():
                is_visible = other.file is not part.file and other.file in part.file.visible
                if is_visible and (not own or part.file.can_mean(part, other)):
                    yield other

    def _bound_to(self, part: Part) -> list[Part]:
        index = self.index(_bound_members)
        return [*index.get(part, ()), *(member for name in part.names for member in index.get(name, ()))]


def _ancestors(part: Part) -> Iterator[Part]:
    while part.parent:
        yield (part := part.parent)


def _exports(file: "Harness") -> Iterator[tuple[str, Part]]:
    tops = (part for part in file.parts if not (part.parent or part.bound_to or part.is_local))
    return ((name, part) for part in tops for name in part.names)


def _bound_members(file: "Harness") -> Iterator[tuple[Part | str, Part]]:
    """By the part around it, or where it stands outside its class, by that one's name."""
    for part in (each for each in file.parts if each.bound_to):
        yield from [(part.parent, part)] if part.parent else ((name, part) for name in part.bound_to)


def _separable_members(file: "Harness") -> Iterator[tuple[Part | None, Part]]:
    return ((part.parent, part) for part in file.parts if not part.bound_to)


def _classes(file: "Harness") -> Iterator[tuple[str, Class]]:
    return ((each.name, each) for each in file.classes)


def _subclasses(file: "Harness") -> Iterator[tuple[Class | None, Class]]:
    return (
        (file.class_named(base), each) for each in file.classes for base in each.bases if base != each.name
    )


def _members(file: "Harness") -> Iterator[tuple[Class | None, Entry]]:
    return ((entry.owner, entry) for entry in map(file.entry, file.routines))


def reached(start: T, neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """Nearest first, beginning with `start`."""
    found, seen = [start], {start}
    for each in found:
        for neighbour in neighbours(each):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found


def lineage(class_: Class) -> list[Class]:
    """A class, and then its bases as far as the project has them."""
    return reached(class_, lambda each: filter(None, map(each.part.file.class_named, each.bases)))
