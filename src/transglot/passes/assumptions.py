"""What range analysis assumes of a function's inputs, and what each operation can then give."""

from functools import cache, lru_cache
from typing import NamedTuple

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.operations import MUTATING, operation
from transglot.ir.places import is_pure
from transglot.passes import intervals as i
from transglot.passes.intervals import EMPTY, EVERYTHING, Interval

_COUNTS = frozenset(
    {
        "len",
        "list.count",
        "str.count",
        "list.lower_bound",
        "list.upper_bound",
        "list.find_or_end",
        "enum.index",
    }
)
_SEARCHES = frozenset({"str.find", "str.rfind", "list.find", "list.rfind"})
_LOOKUPS = frozenset({"set.discard", "set.remove", "map.discard", "list.remove", "map.at", "map.get"})

_COMPOSITE = frozenset({t.Str, t.ListOf, t.SetOf, t.MapOf, t.TupleOf})
_PARSING = frozenset({"int.parse", "int.parse_prefix", "float.parse", "apply", "enum.value", "read.scan"})


class Inputs(NamedTuple):
    """What is assumed of the world outside."""

    largest: float
    """No number that comes in is larger in size."""
    longest: int
    """No container is longer, and no sum has more terms."""
    last_char: int
    parses_any_size: bool = False

    def of_type(self, type_: t.Type) -> Interval:
        """The numbers in a value that comes from outside."""
        return _from_outside(type_, self.largest, self.last_char)


@lru_cache(maxsize=256, typed=True)
def _from_outside(type_: t.Type, largest: float, last_char: int) -> Interval:
    if type_ in (t.CHAR, t.BOOL):
        return Interval(0, last_char) if type_ == t.CHAR else i.TRUTH
    numbers = (each for each in t.nested_types(type_) if isinstance(each, t.Int | t.Float))
    return i.hull(i.of_type(each).clamped(i.around_zero(largest)) for each in numbers)


MODEST = Inputs(10_000, 10_000, 127)
WORDS = Inputs(2**31, 2**28, 0xFFFF)
ANY = Inputs(i.INF, 2**28, 0xFFFF)


def result_of(call: n.Call, operands: tuple[Interval, ...], inputs: Inputs) -> Interval:
    """The numbers in an operation's result. For one that changes a container, those that it puts there."""
    op, type_, longest = call.op, call.type, inputs.longest
    first = call.args[0].type if call.args else type_
    if type(type_) is t.Bool and op not in MUTATING:
        return i.TRUTH
    if op in ("compare", "str.difference"):  # Their operands need hold no number.
        return i.TRANSFERS[op]()
    if (op in i.TRANSFERS or op == "ushr") and type(first) not in _COMPOSITE:
        return EMPTY if any([low > high for low, high in operands]) else _computed(call, operands)  # noqa: C419
    if op in ("largest", "smallest"):
        return i.point(i.of_type(type_)[op == "largest"]) if isinstance(type_, t.Int) else EVERYTHING
    if op in ("hash", "str.polynomial", "clock", "float.bits", "float.single_bits"):
        return i.of_type(type_)
    if op == "str.bytes":
        return Interval(-128 if inputs.last_char > 127 else 0, 127)
    if op in ("read.code", "read.peek"):
        return Interval(-1, inputs.last_char)
    if op in _COUNTS or op in _SEARCHES or op == "list.binary_search":
        return Interval(0 if op in _COUNTS else -1 if op in _SEARCHES else -longest, longest)
    if op == "list.sum":
        return operands[0] if operands[0].is_empty else i.mul(operands[0], Interval(0, longest))
    if op in ("convert", "saturate") and isinstance(first, t.Float) and isinstance(type_, t.Int):
        return i.truncated(operands[0])
    if op == "int.parse" and type_ == t.BIG and inputs.parses_any_size:
        return EVERYTHING
    if op in _PARSING or (type_ == t.CHAR and op != "convert" and op not in MUTATING):
        return inputs.of_type(type_)
    if isinstance(type_, t.Float) and operation(op).result.name == "f64":
        return EVERYTHING
    if op in ("enumerate", "map.counts"):
        return _moved(op, operands) | Interval(0, longest)
    return EMPTY if isinstance(type_, t.Str) and op not in MUTATING else _moved(op, operands)


def _computed(call: n.Call, operands: tuple[Interval, ...]) -> Interval:
    if call.op == "ushr":
        value, distance = operands
        unsigned = value if value.low >= 0 else Interval(0, i.of_type(call.type).high * 2 + 1)
        return i.TRANSFERS["shr"](unsigned, distance)
    result = i.TRANSFERS[call.op](*operands)
    is_square = call.op == "mul" and call.args[0] == call.args[1] and is_pure(call)
    return result.clamped(i.NATURAL) if is_square else result


def _moved(op: str, operands: tuple[Interval, ...]) -> Interval:
    """Most operations only move numbers about: those of the operands that are not mere indices or keys."""
    if op == "list.filled":
        return operands[1]
    moved = operands[:1] if op in _LOOKUPS else operands[::2] if op == "map.get_or" else operands
    return i.hull([each for at, each in enumerate(moved) if _is_moved(op, at)])


@cache
def _is_moved(op: str, at: int) -> bool:
    return at == 0 or operation(op).parameter(at).name not in ("i32", "i64", "opt", "fn")
