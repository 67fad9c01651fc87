"""Java's standard library: the table, the exceptions, and the helpers that stand in for what it lacks."""

from transglot.ir import types as t
from transglot.ir.lattice import required
from transglot.ir.nodes import Call, Expr, Failure, Member
from transglot.ir.operations import NAMES, PICKING, operation
from transglot.ir.table import Table
from transglot.languages.reading.base import by_name
from transglot.languages.writing.helpers import Helpers

_GUARDS = ("checked", "strict", "nonzero")
_GENERIC = PICKING | {"heap.pop", "map.ensure"}


def is_boxed(expr: Expr) -> bool:
    """Whether a number is an object as Java sees it, because it comes out of a collection."""
    if isinstance(expr, Member) and isinstance(expr.field.type, t.TypeParameter):
        return isinstance(expr.type, t.Scalar)
    if not isinstance(expr, Call) or expr.op not in NAMES or not isinstance(required(expr.type), t.Scalar):
        return isinstance(expr.type, t.OptionalOf)
    if expr.op in ("unwrap", "tuple.get", "apply", "instance") or isinstance(expr.type, t.OptionalOf):
        return True
    if expr.op == "choose":
        return all(is_boxed(each) and not _is_inferred(each) for each in expr.args[1:])
    is_array = (
        bool(expr.args) and isinstance(whole := expr.args[0].type, t.ListOf) and whole.kind is t.Kind.ARRAY
    )
    return operation(expr.op).result.name in ("T", "V") and not is_array and expr.op not in _GUARDS


def _is_inferred(expr: Expr) -> bool:
    match expr:
        case Call("map.at", (_, Call("known_key"))):
            return True
    return isinstance(expr, Call) and expr.op in _GENERIC and is_boxed(expr)


def _is_comparable(type_: t.Type) -> bool:
    return not isinstance(type_, t.Container)


def _is_of_comparable(expr: Expr) -> bool:
    inner = t.inner_types(expr.type)
    return all(map(_is_comparable, inner[-1:] if isinstance(expr.type, t.FunctionOf) else inner[:1]))


TABLE = Table(
    __name__,
    built_in="convert wrap concat print print.error list.filled tuple.of tuple.get map.of apply is_instance "
    "downcast super construct construct.error enum.all enum.with_name any.holds",
    classes={
        "boxed": is_boxed,
        "inferred": _is_inferred,
        "maybe": lambda expr: getattr(expr.type, "is_wrapper", False),
        "long": lambda expr: expr.type in (t.I64, t.U32, t.U64),
        "comparable": lambda expr: _is_comparable(expr.type),
        "of_comparable": _is_of_comparable,
    },
)
HELPERS = Helpers(__name__, "Helpers.java.txt")

EXCEPTIONS = {
    Failure.ANY: "RuntimeException",
    Failure.STATE: "IllegalStateException",
    Failure.VALUE: "IllegalArgumentException",
    Failure.INDEX: "IndexOutOfBoundsException",
    Failure.KEY: "NoSuchElementException",
    Failure.ARITHMETIC: "ArithmeticException",
    Failure.UNSUPPORTED: "UnsupportedOperationException",
    Failure.ASSERTION: "AssertionError",
    Failure.END_OF_INPUT: "NoSuchElementException",
    Failure.FILE: "UncheckedIOException",
}
FAILURES: dict[str, tuple[Failure, ...]] = by_name({
    **{name: (failure,) for failure, name in EXCEPTIONS.items()},
    "Exception Throwable Error": (Failure.ANY,),
    "NoSuchElementException": (Failure.KEY, Failure.END_OF_INPUT, Failure.INDEX),
    "IOException FileNotFoundException UnsupportedEncodingException": (Failure.FILE,),
    "CloneNotSupportedException ClassCastException": (Failure.UNSUPPORTED,),
    "ConcurrentModificationException InternalError OutOfMemoryError": (Failure.STATE,),
    "NegativeArraySizeException": (Failure.INDEX,),
    "NumberFormatException InputMismatchException ParseException": (Failure.VALUE,),
    "ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException EmptyStackException": (Failure.INDEX,),
    "NullPointerException": (Failure.KEY, Failure.END_OF_INPUT),
})  # fmt: skip

SPECIALS = {
    "eq": "equals",
    "hash": "hashCode",
    "text": "toString",
    "compare": "compareTo",
    "iter": "iterator",
}
IMPORTS = by_name({
    "ByteArrayOutputStream FileOutputStream PrintStream UncheckedIOException": "java.io",
    "Files Paths": "java.nio.file",
    "CompletableFuture": "java.util.concurrent",
})  # fmt: skip
"""The packages of what is written but is none of the standard names that a snippet may use."""
