"""What a harness reads from a file: its parts, functions and classes, in terms free of any language."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from transglot.ir.types import Dynamic, Opaque, Type, Void
from transglot.languages.wire import Value
from transglot.syntax import Function
from transglot.syntax.trees import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

    from transglot.languages.harness import Harness


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    """As declared; `Dynamic` where it is not, and `Opaque` with its plain name for a class."""
    guesses: tuple[Type, ...] = ()
    """Where the declaration leaves room: the types that may be meant, likeliest first."""
    by_reference: bool = False
    """A number, character, string or pointer whose change the caller sees."""
    default: str = ""
    """The code of its default value, if it has one."""
    holds_null: bool = False
    """It can, though its type does not say so."""
    expects_null: bool = False
    """Its code also looks for that."""
    is_sample: bool = False
    """Its type is only one of those that a template may take."""
    held_as: str = ""
    """What the driver must make of a list, where the language's types do not tell it."""

    @property
    def likeliest(self) -> Type:
        return self.guesses[0] if self.guesses else self.type


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...] = ()
    """Without the object that a method is called on."""
    result: Type = field(default_factory=Dynamic)
    examples: tuple[Sequence[Value], ...] = ()
    """Arguments that the file itself passes."""
    obstacle: str = ""
    """Why the function cannot be called, if it cannot."""
    rest: Parameter | None = None
    """The list of any more arguments that it takes, as a function that dispatches to overloads does."""

    @property
    def is_variadic(self) -> bool:
        return self.rest is not None

    @property
    def with_rest_as_list(self) -> "Signature":
        """A driver spreads the last argument of an entry that has this signature."""
        if self.rest is None or self.rest in self.parameters:
            return self
        return replace(self, parameters=(*self.parameters, self.rest), examples=())


@dataclass(frozen=True, eq=False)
class Part:
    """A declaration that can be left out of a program which does not use it."""

    file: "Harness"
    names: frozenset[str]
    """Empty for a part that every program needs."""
    uses: frozenset[str]
    start: int
    end: int
    parent: "Part | None" = None
    members: frozenset[str] = frozenset()
    """The names that it looks up in objects, whose classes are not known."""
    bound_to: frozenset[str] = frozenset()
    """The classes that do not compile or work without it."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The globals that it declares and a call could change: for each name, how the driver reaches it."""
    remembers: bool = False
    """It has state that the driver cannot reach, such as a static local."""
    is_local: bool = False
    """Other files cannot use it."""
    obstacle: str = ""
    """Why code that uses it cannot be run."""


@dataclass(frozen=True, eq=False)
class Routine:
    function: Function
    part: Part
    is_main: bool = False

    @property
    def statements(self) -> "list[Node]":
        body = self.function.node.child_by_field_name("body")
        inner = body.named_children if body else []
        return [each for each in inner if not each.is_extra and text_of(each)[:1] not in "\"'"]

    @property
    def is_constant(self) -> bool:
        """Whether one can read that it always does the same: nothing, raise, or return a literal."""
        return all(
            each.type in ("throw_statement", "raise_statement", "pass_statement")
            or (
                each.type == "return_statement"
                and not any(node.type.endswith(("identifier", "this")) for node in walk(each))
            )
            for each in self.statements[:1]
        )

    def holds(self, path: str, line: int) -> bool:
        node = self.function.outer
        return path == self.part.file.path and node.start_point.row < line <= node.end_point.row + 1


@dataclass(frozen=True)
class Field:
    parameter: Parameter
    """Its name and type."""
    is_public: bool
    is_assignable: bool
    is_managed: bool
    """Methods of its class assign it."""

    def setter(self, owner: "Class") -> "Entry":
        return Entry(Role.SETTER, self.parameter.name, Signature((self.parameter,), Void()), owner)


@dataclass(frozen=True, eq=False)
class Class:
    name: str
    path: str
    """How the driver names it."""
    part: Part
    bases: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()
    constants: tuple[str, ...] = ()
    """Those of an enum."""
    abstract_methods: frozenset[str] = frozenset()
    is_declared_abstract: bool = False
    is_numeric: bool = False
    """Its constants are numbers too."""
    can_be_made: bool = True
    """False for interfaces, and for classes that need an object around them."""
    implicit_constructors: tuple[Signature, ...] = ()
    inherits_constructors: bool = False
    implicit_methods: Mapping[str, int] = field(default_factory=dict)
    """Those that the language writes, as for a record: for each name, how many arguments it takes."""


class Role(Enum):
    FUNCTION = auto()
    """Also a static method."""
    LONE_METHOD = auto()
    """Of a class that only holds methods, so that one new object is as good as another."""
    METHOD = auto()
    CONSTRUCTOR = auto()
    DESTRUCTOR = auto()
    CONSTANT = auto()
    GETTER = auto()
    SETTER = auto()
    """These two read and assign a field or a property."""


@dataclass(frozen=True, eq=False)
class Entry:
    """Something that a driver can be asked to do."""

    role: Role
    name: str
    signature: Signature
    owner: Class | None = None
    routine: Routine | None = None
    """None where the language supplies the code."""
    is_private: bool = False
    is_abstract: bool = False
    """Its body only stands in for its overrides."""
    makes_bare: bool = False
    """A constructor of an abstract class, whose abstract methods are then to raise `wire.NO_CODE`."""

    @property
    def part(self) -> Part:
        declared = self.routine or self.owner
        assert declared is not None
        return declared.part

    @property
    def parts(self) -> list[Part]:
        """Its class may have inherited it."""
        return [self.part, self.owner.part] if self.owner else [self.part]

    @property
    def stands_alone(self) -> bool:
        return self.role in (Role.FUNCTION, Role.LONE_METHOD)

    @property
    def has_receiver(self) -> bool:
        return self.role in (Role.METHOD, Role.GETTER, Role.SETTER)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Those of a call, which passes the receiver first."""
        receiver = Parameter("self", Opaque(self.owner.name if self.owner else "an object"))
        return (receiver,) * self.has_receiver + self.signature.parameters


def variables_of(parts: Iterable[Part]) -> dict[str, str]:
    return {name: access for part in parts for name, access in part.variables.items()}


def has_state(parts: Iterable[Part]) -> bool:
    return any(part.variables or part.remembers for part in parts)
