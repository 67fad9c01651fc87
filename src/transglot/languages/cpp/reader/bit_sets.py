"""A `bitset` is a list of truth values, the lowest bit first."""

from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import integer, minus, offset, plus
from transglot.ir.flow import negated
from transglot.ir.places import after, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.reader.literals import Literals

_LOGIC = {"&": "bit_and", "|": "bit_or", "^": "bit_xor"}


def is_bit_set(type_: Type) -> bool:
    return isinstance(type_, t.ListOf) and type_ == t.ListOf(t.BOOL, type_.length or -1)


class BitSets(Literals):
    def _bit_by_bit(self, type_: Type, bit: Callable[[n.Expr], n.Expr]) -> n.Expr:
        at = temporary("i", t.I32)
        every = self.call("range", integer(0), integer(getattr(type_, "length", 0)), integer(1))
        return self.call("list.view", n.Comprehension(bit(at), (n.Clause(at, every),)), result=type_)

    def bits_from(self, value: n.Expr, type_: Type) -> n.Expr:
        """From a number, or from text with the highest bit first."""
        before: n.Body = []
        value = pinned(value if value.type == t.STR else self.coerce(value, t.U64), before)

        def bit(at: n.Expr) -> n.Expr:
            if value.type == t.STR:
                size = self.call("len", value)
                digit = self.call("str.at", value, minus(offset(size, -1), at))
                return self.call(
                    "and", self.call("lt", at, size), self.call("eq", digit, n.Literal("1", t.CHAR))
                )
            is_set = self.macro_truth(self.call("bit_and", self.call("shr", value, at), integer(1)))
            return (
                self.call("and", self.call("lt", at, integer(64)), is_set)
                if getattr(type_, "length", 0) > 64
                else is_set
            )

        return after(before, self._bit_by_bit(type_, bit))

    def macro_flipped(self, bits: n.Expr) -> n.Expr:
        return self.assign(bits, self.on_bits("~", bits))

    def on_bits(self, symbol: str, *operands: n.Expr) -> n.Expr:
        before: n.Body = []
        bits, other = pinned(operands[0], before), operands[-1]
        if len(operands) == 2:
            other = pinned(self.coerce(other, bits.type if symbol in _LOGIC else t.I32), before)

        def bit(at: n.Expr) -> n.Expr:
            if symbol in _LOGIC:
                return self.call(_LOGIC[symbol], *(self.call("list.at", each, at) for each in (bits, other)))
            if symbol == "~":
                return negated(self.call("list.at", bits, at))
            if symbol not in ("<<", ">>"):
                raise Refusal(f"`{symbol}` on {bits.type}")
            source = minus(at, other) if symbol == "<<" else plus(at, other)
            is_inside = (
                self.call("ge", at, other)
                if symbol == "<<"
                else self.call("lt", source, self.call("len", bits))
            )
            return self.call("and", is_inside, self.call("list.at", bits, source))

        return after(before, self._bit_by_bit(bits.type, bit))

    def macro_bits_value(self, bits: n.Expr) -> n.Expr:
        return self.call("int.parse_prefix", self.macro_bits_text(bits), integer(2), result=t.U64)
