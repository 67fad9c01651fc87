"""Python's standard library: the table, the exceptions, and the helpers that stand in for what it lacks."""

from transglot.ir.nodes import Failure
from transglot.ir.table import Table
from transglot.languages.reading.base import by_name
from transglot.languages.writing.helpers import Helpers

TABLE = Table(__name__, built_in="concat print print.error tuple.of map.of set.of list.filled apply")
HELPERS = Helpers(__name__, "helpers.py.txt")

EXCEPTIONS = {
    Failure.ANY: "Exception",
    Failure.STATE: "RuntimeError",
    Failure.VALUE: "ValueError",
    Failure.INDEX: "IndexError",
    Failure.KEY: "KeyError",
    Failure.ARITHMETIC: "ArithmeticError",
    Failure.UNSUPPORTED: "NotImplementedError",
    Failure.ASSERTION: "AssertionError",
}
FAILURES = {name: (failure,) for failure, name in EXCEPTIONS.items()} | by_name({
    "BaseException": (Failure.ANY,),
    "TypeError": (Failure.UNSUPPORTED,),
    "LookupError": (Failure.INDEX, Failure.KEY),
    "ZeroDivisionError OverflowError": (Failure.ARITHMETIC,),
})  # fmt: skip
