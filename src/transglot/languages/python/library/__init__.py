"""Python's standard library: the table, the exceptions, and the helpers that stand in for what it lacks."""

from transglot.ir.nodes import Failure
from transglot.ir.table import Table
from transglot.languages.reading.base import by_name
from transglot.languages.writing.helpers import Helpers

_OF_CLASSES = "is_instance super construct construct.error enum.all enum.with_value enum.with_name"
TABLE = Table(
    __name__, built_in="concat print print.error tuple.of map.of set.of list.filled apply " + _OF_CLASSES
)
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
    Failure.END_OF_INPUT: "EOFError",
    Failure.FILE: "OSError",
}
FAILURES = {name: (failure,) for failure, name in EXCEPTIONS.items()} | by_name({
    "BaseException": (Failure.ANY,),
    "IOError FileNotFoundError": (Failure.FILE,),
    "StopIteration": (Failure.END_OF_INPUT,),
    "TypeError": (Failure.UNSUPPORTED,),
    "LookupError": (Failure.INDEX, Failure.KEY),
    "ZeroDivisionError OverflowError": (Failure.ARITHMETIC,),
})  # fmt: skip

DUNDERS = {
    "new": "init", "eq": "eq", "hash": "hash", "text": "str", "less": "lt", "+": "add", "-": "sub",
    "*": "mul", "/": "truediv", "%": "mod", "neg": "neg", "&": "and", "|": "or", "^": "xor", "<=": "le",
    ">": "gt", ">=": "ge", "[]": "getitem", "[]=": "setitem", "()": "call", "len": "len", "in": "contains",
    "truth": "bool", "iter": "iter",
}  # fmt: skip
"""The name of each special method, without its underscores."""
IMPORTS = by_name({
    "ABC abstractmethod": "abc", "dataclass": "dataclasses", "Enum IntEnum": "enum",
    "Generic TypeVar TextIO": "typing", "Path": "pathlib", "StringIO": "io", "pack unpack": "struct",
})  # fmt: skip
"""The modules of what is written but is none of the standard names that a snippet may use."""
