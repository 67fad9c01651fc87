"""What the checker needs from a language: a file cut into parts, and any function of it as a program."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, Self

from transglot.ir.types import Dynamic, Type
from transglot.languages.running import BuildOptions, CompileError, Unit
from transglot.languages.wire import Value
from transglot.syntax import Function, Syntax

NEEDS_OBJECT = "it works on an object, and the checker does not build objects"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    """As declared; `Dynamic` where it is not."""
    guesses: tuple[Type, ...] = ()
    """Where the declaration leaves room: the types that may be meant, likeliest first."""
    by_reference: bool = False
    """A number, character or string whose change the caller sees."""
    default: str = ""
    """The code of its default value, if it has one."""


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...] = ()
    result: Type = field(default_factory=Dynamic)
    examples: tuple[Sequence[Value], ...] = ()
    """Arguments that the file itself passes."""
    obstacle: str = ""
    """Why the function cannot be called, if it cannot."""


@dataclass(frozen=True, eq=False)
class Part:
    """A declaration that can be left out of a program which does not use it."""

    names: frozenset[str]
    """Empty for a part that every program needs."""
    uses: frozenset[str]
    start: int
    end: int
    parent: "Part | None" = None
    variables: Mapping[str, str] = field(default_factory=dict)
    """The globals that it declares and a call could change: for each name, how the driver reaches it."""
    remembers: bool = False
    """It has state that the driver cannot reach, such as a static local."""


@dataclass(frozen=True, eq=False)
class Routine:
    function: Function
    part: Part
    is_main: bool = False


class Probing(Enum):
    NONE = auto()
    BRANCHES = auto()
    FULL = auto()
    """Also comparisons, which guide the search for inputs, and overflow where it is not found otherwise."""


@dataclass(frozen=True)
class Driven:
    """A function with all that it uses, inside a driver that speaks `transglot.languages.wire`."""

    unit: Unit
    branches: Mapping[int, int] = field(default_factory=dict)
    """The probes on the function's own branches, each with its line."""
    probes: int = 0
    """How many there are in all. They are numbered from 1."""
    flaw: str = ""
    """An error that a compiler would have found. In a run it shows only on the paths that are taken."""


class Harness(ABC):
    """One file, or bare functions. Reading it never runs it."""

    syntax: ClassVar[Syntax]
    options: ClassVar[BuildOptions]
    enforces_types: ClassVar[bool] = True
    overflow_is_undefined: ClassVar[bool] = False
    misuse_errors: ClassVar[frozenset[str]]
    """Exceptions that say an input was never meant: a bad index or size, a null, a wrong type."""
    type_errors: ClassVar[frozenset[str]] = frozenset()
    # The patterns are searched in the code's words, which single spaces separate.
    outside_world: ClassVar[Mapping[str, re.Pattern[str]]]
    """What makes a result depend on more than the arguments, by the phrase that says so."""
    hash_order: ClassVar[re.Pattern[str]]
    single_precision: ClassVar[re.Pattern[str] | None] = None

    parts: list[Part]
    routines: list[Routine]
    """In the order of `Syntax.functions`, and on the same lines as in the code given."""
    error = ""
    """Set when the file cannot be read at all."""
    has_top_level_code = False

    @abstractmethod
    def __init__(self, code: str, *, add_imports: bool = False) -> None:
        """Standard names are imported if `add_imports`, and also if the code imports nothing."""

    @classmethod
    def assemble(cls, pieces: Sequence[str]) -> Self:
        """A file made of bare functions and globals, in this order."""
        return cls("\n".join(pieces), add_imports=True)

    @abstractmethod
    def signature(self, routine: Routine) -> Signature: ...

    @abstractmethod
    def drive(self, routine: Routine, probing: Probing, arity: int | None) -> Driven | CompileError:
        """A program that answers calls with `arity` arguments. With None, it only compiles the function."""

    @abstractmethod
    def text(self, parts: Sequence[Part]) -> str:
        """The file with only these parts."""

    def needs(self, routine: Routine) -> list[Part]:
        """The parts that a function uses, directly or not, with its own, in the file's order."""
        return self.reachable([routine.part, *self._parts_by_name[""]])

    def callees(self, routine: Routine) -> list[Routine]:
        """The other functions that it uses, directly or not."""
        needed = set(self.reachable([routine.part])) - {routine.part}
        return [other for other in self.routines if other.part in needed]

    def reachable(self, roots: Iterable[Part]) -> list[Part]:
        found, waiting = set[Part](), list(roots)
        while waiting:
            part = waiting.pop()
            if part not in found:
                found.add(part)
                waiting += [part.parent] if part.parent else []
                waiting += [used for name in part.uses for used in self._parts_by_name.get(name, ())]
        return sorted(found, key=lambda part: (part.start, -part.end))

    @cached_property
    def _parts_by_name(self) -> dict[str, list[Part]]:
        index = defaultdict(list)
        for part in self.parts:
            for name in part.names or [""]:
                index[name].append(part)
        return index


def variables_of(parts: Iterable[Part]) -> dict[str, str]:
    return {name: access for part in parts for name, access in part.variables.items()}


def has_state(parts: Iterable[Part]) -> bool:
    return any(part.variables or part.remembers for part in parts)
