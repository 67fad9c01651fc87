"""What the checker needs from a language: a file cut into parts, and any of its code as a program."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, Self

from transglot.languages.nodes import assumed_names
from transglot.languages.outline import Class, Entry, Part, Routine, Signature
from transglot.languages.project import Project, reached
from transglot.languages.running import DRIVER, BuildOptions, CompileError, Place, Unit
from transglot.syntax import Syntax, Token

IS_RANDOM, READS_CLOCK, READS_INPUT = "is random", "reads the clock", "reads its input"
USES_SYSTEM = "uses files, the network or the system"

_PLACE = re.compile(r"(?m)^(?:\./)?([^\s:]+):(\d+)")

Entries = Sequence[tuple[Entry, int]]
"""Each with the number of arguments that it will be given, besides a receiver."""


class Probing(Enum):
    NONE = auto()
    BRANCHES = auto()
    FULL = auto()
    """Also comparisons, which guide the search for inputs, and overflow where it is not found otherwise."""


@dataclass
class Marks:
    """The probes in one function."""

    entrance: int = 0
    """Passed by every call. It is 0, which only counts a step, where a driver serves a single function."""
    branches: dict[int, int] = field(default_factory=dict)
    """Each with its line."""


@dataclass(frozen=True)
class Driven:
    """Code with all that it uses, inside a driver that speaks `transglot.languages.wire`."""

    unit: Unit
    marks: Mapping[Routine | None, Marks] = field(default_factory=dict)
    """None stands for the top-level code of a program."""
    probes: int = 0
    """How many there are in all. They are numbered from 1."""
    flaw: CompileError | None = None
    """An error that a compiler would have found. In a run it shows only on the paths that are taken."""
    origins: Mapping[str, Sequence[Place]] = field(default_factory=dict)
    """For each file of the unit, where each of its lines came from."""

    def traced(self, error: CompileError) -> CompileError:
        """The error in terms of the user's files."""

        def origin(name: str, line: int) -> Place | None:
            lines = self.origins.get(name)
            return lines[min(max(line, 1), len(lines)) - 1] if lines else None

        def reworded(match: re.Match[str]) -> str:
            path, line = origin(match[1], int(match[2])) or (DRIVER, 0)
            return match[0] if path == DRIVER else f"{path or match[1].rpartition('/')[2]}:{line}"

        places = tuple(filter(None, (origin(*place) for place in error.places)))
        return CompileError(_PLACE.sub(reworded, error.message), places)


class Harness(ABC):
    """One file, or bare functions. Reading it never runs it."""

    syntax: ClassVar[Syntax]
    options: ClassVar[BuildOptions]
    enforces_types: ClassVar[bool] = True
    overflow_is_undefined: ClassVar[bool] = False
    manages_memory: ClassVar[bool] = False
    """Its code can leave memory unset, and leak it."""
    misuse_errors: ClassVar[frozenset[str]]
    """Exceptions that say an input was never meant: a bad index or size, a null, a wrong type."""
    type_errors: ClassVar[frozenset[str]] = frozenset()
    # The patterns are searched in the code's words, which single spaces separate.
    outside_world: ClassVar[Mapping[str, re.Pattern[str]]]
    """What makes a result depend on more than the arguments, by the phrase that says so."""
    hash_order: ClassVar[re.Pattern[str]]
    sorted_tables: ClassVar[tuple[re.Pattern[str], str] | None] = None
    """A substitution in the code that makes its hash tables sorted ones."""
    single_precision: ClassVar[re.Pattern[str] | None] = None
    parses_numbers: ClassVar[re.Pattern[str]]

    parts: list[Part]
    routines: list[Routine]
    """In the order of `Syntax.functions`, and on the same lines as in the code given."""
    error = ""
    """Set when the file cannot be read at all."""

    def __init__(
        self, code: str, *, add_imports: bool = False, path: str = "", project: Project | None = None
    ) -> None:
        """Standard names are imported if `add_imports`, and also if the code imports nothing."""
        self.path, self.project = path, project or Project(type(self), {path: code}, self)
        self._entries: dict[Routine, Entry] = {}
        self._assumed = assumed_names(code)
        self.read(code, add_imports)

    @classmethod
    def assemble(cls, pieces: Sequence[str]) -> Self:
        """A file made of bare functions and globals, in this order."""
        return cls("\n".join(pieces), add_imports=True)

    @abstractmethod
    def read(self, code: str, add_imports: bool) -> None:
        """Set `parts` and `routines`. The project's other files may not have been read yet."""

    @abstractmethod
    def read_classes(self) -> Iterable[Class]: ...

    @abstractmethod
    def read_entry(self, routine: Routine) -> Entry: ...

    @abstractmethod
    def dependencies(self) -> Iterable["Harness"]:
        """The project's files that this one uses directly."""

    @abstractmethod
    def tokens(self, part: Part) -> Sequence[Token]:
        """Without those of the parts inside it."""

    @abstractmethod
    def assigned_in(self, routine: Routine) -> Collection[str]: ...

    @abstractmethod
    def drive_entries(
        self, entries: Entries, probing: Probing, scripted: bool = True, hollow: Collection[Routine] = ()
    ) -> Driven | CompileError:
        """A program that answers calls of these, by their position. `hollow` lose their bodies."""

    @abstractmethod
    def drive_program(self, probing: Probing) -> Driven | CompileError:
        """The whole file as the program that it is. It traces its probes and its end on stderr."""

    @abstractmethod
    def undriven(self, parts: Sequence[Part]) -> Driven | CompileError:
        """These parts, only to be compiled."""

    @property
    def has_top_level_code(self) -> bool:
        return False

    @property
    def loose_tokens(self) -> Sequence[Token]:
        """Those of top-level code that is in no part."""
        return ()

    @property
    def is_program(self) -> bool:
        return self.has_top_level_code or self.main is not None

    @property
    def included(self) -> Collection["Harness"]:
        """The files whose text becomes part of this one's."""
        return ()

    def can_mean(self, user: Part, other: Part) -> bool:
        """Whether a name may mean another file's part, though this file defines it too."""
        return False

    def drive(self, routine: Routine, probing: Probing, arity: int | None) -> Driven | CompileError:
        """A program that answers calls with `arity` arguments. With None, it only compiles the function."""
        if arity is None:
            return self.undriven(self.needs([routine.part]))
        return self.drive_entries([(self.entry(routine), arity)], probing, scripted=False)

    def entry(self, routine: Routine) -> Entry:
        if routine not in self._entries:
            self._entries[routine] = self.read_entry(routine)
        return self._entries[routine]

    def is_assumed(self, part: Part) -> bool:
        """Such a class stands last, so that lines keep their numbers, but must be defined first."""
        return not self._assumed.isdisjoint((part.parent or part).names)

    def signature(self, routine: Routine) -> Signature:
        return self.entry(routine).signature

    def needs(self, roots: Iterable[Part]) -> list[Part]:
        """The parts that must be compiled with these."""
        return self.project.closure(roots, whole_classes=True)

    def used_by(self, part: Part) -> list[Part]:
        """The parts that it may run, with itself."""
        return self.project.closure([part], whole_classes=False)

    def callees(self, routine: Routine) -> list[Routine]:
        """The other functions that it uses, directly or not, in any file."""
        return routines_in(
            part for part in self.used_by(routine.part) if part.names and part is not routine.part
        )

    def users_of(self, name: str) -> set[Part]:
        return set(self.project.index(_users).get((self, name), ()))

    def parts_named(self, name: str) -> Sequence[Part]:
        return self._parts_by_name.get(name, ())

    def class_named(self, name: str) -> Class | None:
        found = [each for each in self.project.classes_named(name) if each.part.file in self.visible]
        return min(found, key=lambda each: each.part.file is not self, default=None)

    @cached_property
    def classes(self) -> list[Class]:
        return list(self.read_classes())

    @cached_property
    def main(self) -> Routine | None:
        return next((routine for routine in self.routines if routine.is_main), None)

    @cached_property
    def visible(self) -> Collection["Harness"]:
        """This file, and those that it uses, directly or not."""
        return dict.fromkeys(reached(self, lambda file: file._dependencies))

    @cached_property
    def whole(self) -> list[Part]:
        """All parts of the program that starts in this file."""
        mains = {file.main.part for file in self.visible if file.main and file is not self}
        return [part for file in self.visible for part in file.parts if part not in mains]

    @cached_property
    def _dependencies(self) -> list["Harness"]:
        return list(self.dependencies()) if len(self.project.texts) > 1 else []

    @cached_property
    def _parts_by_name(self) -> dict[str, list[Part]]:
        index = defaultdict(list)
        for part in self.parts:
            for name in () if part.bound_to else part.names or [""]:
                index[name].append(part)
        return index

    @cached_property
    def _routines_by_part(self) -> dict[Part, list[Routine]]:
        index = defaultdict(list)
        for routine in self.routines:
            index[routine.part].append(routine)
        return index


def routines_in(parts: Iterable[Part]) -> list[Routine]:
    return [routine for part in parts for routine in part.file._routines_by_part.get(part, ())]


def _users(file: Harness) -> Iterable[tuple[tuple[Harness, str], Part]]:
    return (((file, name), part) for part in file.parts for name in part.uses)
