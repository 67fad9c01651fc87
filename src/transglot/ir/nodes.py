"""The nodes of the IR.

Invariants, which `validator` checks:
- Every expression has a type, and each operand has exactly the type that its operation takes. Conversions
  are nodes.
- Operands are evaluated left to right. Containers and objects are references, and all else values.
- Expressions are never changed once made, and compare by structure. Variables, labels, functions and
  statements are changed in place, and compare by identity.
"""

from bisect import bisect_right
from enum import Enum, Flag, auto
from typing import NamedTuple

from msgspec import Struct, field

from transglot.ir.lattice import as_member
from transglot.ir.refusal import Place, Refusal
from transglot.ir.types import VOID, EnumOf, FunctionOf, ListOf, ObjectOf, Type, TypeParameter


class Passing(Enum):
    """How a variable relates to what it was given."""

    VALUE = auto()
    REFERENCE = auto()
    """It is another name for that place: assigning to it, or changing it, is seen there."""
    VIEW = auto()
    """The same, but it is only read."""


class Variable(Struct, eq=False):
    name: str
    type: Type
    passing: Passing = Passing.VALUE
    is_global: bool = False
    """It outlives calls. So does a field, which to an analysis is one variable for all its objects."""
    is_constant: bool = False
    is_temporary: bool = False
    """No person chose its name."""
    is_cache: bool = False
    """Changing it changes no result, so it does not matter in which order that happens."""
    family: object = None
    """Shared by the variables that were one in the source."""
    home: "Class | None" = None
    """Of a field or a static member."""
    is_field: bool = False
    """It is mentioned only in a `Member`."""
    is_shared: bool = False
    """A field that only points to its container, so that a copy of its object has the same one."""
    is_private: bool = False
    place: Place | None = None
    """Where a field is declared."""

    def __repr__(self) -> str:
        return self.name


class Literal(Struct):
    value: bool | int | float | str | None
    type: Type
    base: int = 10


class Call(Struct):
    """An operation of `operations.txt`."""

    op: str
    args: tuple["Expr", ...]
    type: Type


class Invoke(Struct):
    """A call of one of the program's functions. Trailing arguments that have defaults may be left out.

    The first argument of a method is its object, whose class may override it. A constructor makes its object.
    """

    function: "Function"
    args: tuple["Expr", ...]

    @property
    def type(self) -> Type:
        return self.function.result


class Member(Struct):
    whole: "Expr"
    field: Variable

    @property
    def type(self) -> Type:
        return as_member(self.field.type, self.field.home, self.whole.type)


class Lambda(Struct):
    parameters: tuple[Variable, ...]
    value: "Expr"

    @property
    def type(self) -> Type:
        return FunctionOf(tuple(parameter.type for parameter in self.parameters), self.value.type)


class Clause(Struct):
    target: "Expr"
    iterable: "Expr"
    conditions: tuple["Expr", ...] = ()


class Comprehension(Struct):
    element: "Expr"
    clauses: tuple[Clause, ...]

    @property
    def type(self) -> Type:
        return ListOf(self.element.type)


class Update(Struct):
    """An assignment whose value is used. Evaluating the target has no effect."""

    target: "Expr"
    value: "Expr"
    gives_old: bool = False

    @property
    def type(self) -> Type:
        return self.target.type


class Block(Struct):
    """Statements that run before a value. `passes.flatten` moves them out of the expression."""

    body: "Body"
    value: "Expr"

    @property
    def type(self) -> Type:
        return self.value.type


Expr = Variable | Literal | Call | Invoke | Member | Lambda | Comprehension | Update | Block
NOTHING = Literal(None, VOID)


class Failure(Enum):
    """The neutral hierarchy of exceptions: `ANY` catches the others, which are unrelated."""

    ANY = auto()
    STATE = auto()
    VALUE = auto()
    INDEX = auto()
    KEY = auto()
    ARITHMETIC = auto()
    UNSUPPORTED = auto()
    ASSERTION = auto()
    END_OF_INPUT = auto()
    FILE = auto()


class Label(Struct, eq=False):
    """The identity of a loop."""

    name: str = ""


class Statement(Struct, eq=False, kw_only=True):
    place: Place | None = None


class Declare(Statement):
    """A variable with none lives throughout its function, until `passes.declarations` gives it one."""

    variable: Variable
    value: Expr | None = None


class Assign(Statement):
    """The target is a variable, a field, an item of a list or map, or a `tuple.of` such targets."""

    target: Expr
    value: Expr


class Evaluate(Statement):
    value: Expr


class If(Statement):
    condition: Expr
    body: "Body"
    otherwise: "Body" = []


class Loop(Statement):
    """`start` runs once, and `step` after each round, also one that a jump cuts short to go on."""

    condition: Expr
    body: "Body"
    label: Label = field(default_factory=Label)
    start: "Body" = []
    step: "Body" = []
    tests_last: bool = False


class ForEach(Statement):
    """The iterable is a list, evaluated once. The target is a variable, or a `tuple.of` such targets."""

    target: Expr
    iterable: Expr
    body: "Body"
    label: Label = field(default_factory=Label)


class Case(Struct):
    values: tuple[Expr, ...]
    """Empty for the default, which comes last."""
    body: "Body"


class Switch(Statement):
    """At most one case runs: none falls through, and none is left by a jump of its own."""

    subject: Expr
    cases: list[Case]


class Jump(Statement):
    label: Label
    goes_on: bool = False
    """`continue` rather than `break`."""


class Return(Statement):
    value: Expr | None = None


class Throw(Statement):
    """`detail` is a message, an object of the program's own, or the exception that a handler caught."""

    failure: Failure
    detail: Expr | None = None


class Handler(Struct):
    failures: "tuple[Failure | Class, ...]"
    variable: Variable
    body: "Body"


class Try(Statement):
    body: "Body"
    handlers: list[Handler]
    cleanup: "Body" = []


class Define(Statement):
    """A nested function. It shares the variables of those around it."""

    function: "Function"


class Comment(Statement):
    text: str
    trails: bool = False
    """It stands at the end of the line before."""


class Blank(Statement):
    pass


Body = list[Statement]
Node = Expr | Statement


class Role(Enum):
    FUNCTION = auto()
    ENTRY = auto()
    GLOBALS = auto()
    """The body declares globals or static members, and runs before the program does."""
    SILENT = auto()
    """A typedef or macro, whose meaning went into its users."""


class Caution(Flag):
    """Corners in which the plain translation differs from its source, and a longer one does not."""

    NONE = 0
    DOMAIN = auto()
    """Dividing by zero, the root of a negative number, the largest of nothing."""
    INDEXES = auto()
    """Indices and sizes that only some inputs make negative, or put just past the end."""
    WIDTH = auto()
    """Overflow and rounding on any input, however large."""
    UNBOUNDED = auto()
    """Integers past 64 bits."""
    INFINITY = auto()
    """A function that promises an integer, and at times returns the infinity that its search began with."""
    ORDER = auto()
    """Hashed containers, which are then kept sorted."""
    INPUT = auto()
    """The likeliest corners of indices, in a program that reads input and so may never be checked."""
    NUMBERS = auto()
    """Integers among floats in a container, which then holds either."""
    EXACT = DOMAIN | INDEXES | WIDTH


class Function(Struct, eq=False):
    """Anything at the top of a file or in a class, and nested functions."""

    name: str
    place: Place
    parameters: list[Variable] = []
    result: Type = VOID
    body: Body = []
    role: Role = Role.FUNCTION
    defaults: list[Expr] = []
    """Of the last parameters."""
    doc: str = ""
    is_memoized: bool = False
    cautions: Caution = Caution.NONE
    owner: "Function | None" = None
    """The top-level function that it was nested in or made for. Nothing else calls it."""
    refusal: Refusal | None = None
    has_signature: bool = True
    """False if even its parameters or result were refused, so that no call of it can be written."""
    last_line: int = 0
    declared_at: Place | None = None
    """Where a prototype stands for it."""
    home: "Class | None" = None
    this: Variable | None = None
    """The first parameter of a method, or the object that a constructor makes."""
    special: str = ""
    """What a method means to its language: one of `classes.PROTOCOLS`, or an operator."""
    is_abstract: bool = False
    is_private: bool = False
    is_property: bool = False
    is_implicit: bool = False
    """It follows from its class's declaration."""
    overrides: "list[Function]" = []
    overriders: "list[Function]" = []
    """Both hold every generation."""

    @property
    def qualified_name(self) -> str:
        return f"{self.home.name}.{self.name}" if self.home else self.name

    @property
    def is_constructor(self) -> bool:
        return self.special == "new"

    @property
    def is_method(self) -> bool:
        return self.this is not None and not self.is_constructor

    @property
    def stated(self) -> list[Variable]:
        """The parameters that are written between the parentheses."""
        return self.parameters[self.is_method :]

    def __repr__(self) -> str:
        return self.name


class UnknownBase(NamedTuple):
    name: str
    place: Place
    is_interface: bool = False
    """It has no state, and its constructor does nothing."""


class Class(Struct, eq=False):
    """Also an interface or an enumeration. Its functions are among those of the module."""

    name: str
    place: Place
    last_line: int = 0
    bases: list[ObjectOf] = []
    type_parameters: tuple[TypeParameter, ...] = ()
    fields: list[Variable] = []
    specials: dict[str, Function] = {}
    constants: dict[Variable, Literal] | None = None
    """Of an enumeration, each with its value."""
    failure: Failure | None = None
    """The standard exception that it extends directly."""
    is_interface: bool = False
    is_iterator: bool = False
    """It is the interface that stands for a language's own iterators."""
    is_value: bool = False
    """The language at hand can hold it by value, so that to change it is to change what holds it."""
    doc: str = ""
    refusal: Refusal | None = None
    unknown_bases: list[UnknownBase] = []

    @property
    def type(self) -> ObjectOf | EnumOf:
        return ObjectOf(self, self.type_parameters) if self.constants is None else EnumOf(self)

    def lineage(self) -> "list[Class]":
        """Itself, and all that it inherits from."""
        return [self, *(each for base in self.bases for each in base.of.lineage())]

    def special(self, name: str) -> Function | None:
        return next((each.specials[name] for each in self.lineage() if name in each.specials), None)

    @property
    def is_exception(self) -> bool:
        return any(each.failure for each in self.lineage())

    def __repr__(self) -> str:
        return self.name


Named = Class | Function | Variable


class Remark(Struct):
    place: Place
    text: str


class File(Struct):
    """The lines of a program's files are numbered through, so that a place also tells its file."""

    code: str
    path: str = ""
    """Of the source, within its project."""
    output: str = "Main"
    """Of the translation, without a suffix. A header shares it with its source."""
    offset: int = 0
    """The number of lines before it."""


class Module(Struct, eq=False):
    functions: list[Function]
    classes: list[Class] = []
    remarks: list[Remark] = []
    """The comments that are in no function."""
    files: list[File] = field(default_factory=lambda: [File("")])
    holds_anything: bool = False
    """Some of its values have the type `ANY`."""

    def file_of(self, place: Place) -> File:
        return self.files[max(bisect_right(self.files, place.line - 1, key=lambda each: each.offset) - 1, 0)]

    def fields(self) -> list[Variable]:
        return [each for home in self.classes for each in home.fields]

    def accepted(self) -> list[Function]:
        return [function for function in self.functions if not (function.owner or function).refusal]
