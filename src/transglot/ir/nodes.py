"""The nodes of the IR.

Invariants, which `validator` checks:
- Every expression has a type, and each operand has exactly the type that its operation takes. Conversions
  are nodes.
- Operands are evaluated left to right. Containers are references; numbers, strings and tuples are values.
- Expressions are never changed once made, and compare by structure. Variables, labels, functions and
  statements are changed in place, and compare by identity.
"""

from enum import Enum, Flag, auto

from msgspec import Struct, field

from transglot.ir.refusal import Place, Refusal
from transglot.ir.types import VOID, FunctionOf, ListOf, Type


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
    is_constant: bool = False
    is_temporary: bool = False
    """No person chose its name."""
    is_cache: bool = False
    """Changing it changes no result, so it does not matter in which order that happens."""
    family: object = None
    """Shared by the variables that were one in the source, and so never hold a value at the same time."""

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
    """A call of one of the file's functions. Trailing arguments that have defaults may be left out."""

    function: "Function"
    args: tuple["Expr", ...]

    @property
    def type(self) -> Type:
        return self.function.result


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


Expr = Variable | Literal | Call | Invoke | Lambda | Comprehension | Update | Block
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
    """The target is a variable, an item of a list or map, or a `tuple.of` such targets."""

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
    """`detail` is a message, or the exception that a handler caught."""

    failure: Failure
    detail: Expr | None = None


class Handler(Struct):
    failures: tuple[Failure, ...]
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
    """The body declares and initialises globals."""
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
    EXACT = DOMAIN | INDEXES | WIDTH


class Function(Struct, eq=False):
    """Anything at the top of a file, and nested functions."""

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

    def __repr__(self) -> str:
        return self.name


class Module(Struct, eq=False):
    functions: list[Function]

    def accepted(self) -> list[Function]:
        return [function for function in self.functions if not (function.owner or function).refusal]
