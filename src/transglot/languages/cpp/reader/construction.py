"""How C++ makes one value from others: casts, conversions, braces and the library's constructors."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import FALSE, NULL, integer, zero_of
from transglot.ir.lattice import HEAPS, as_ancestor, item_of, optional, required
from transglot.ir.nodes import Body, Call, Expr, Function, Literal, Variable
from transglot.ir.places import after, pinned, root_of, variable_of
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.reader.bit_sets import BitSets, is_bit_set
from transglot.languages.cpp.reader.pointers import viewed
from transglot.languages.cpp.reader.types import ITERATOR, STREAM, Functor, SortedList, is_array
from transglot.languages.reading.brace_expressions import child
from transglot.languages.reading.objects import downcast
from transglot.syntax.trees import text_of, without_parentheses

_BYTES = (t.Int(8), t.Int(8, signed=False))
_NULLABLE = (t.STR, t.READER, t.WRITER)


class Construction(BitSets):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.shared: set[Variable] = set()
        """The containers that have another name, which must see what is assigned to them."""
        self.read_only: set[Variable] = set()
        """The pointers that hold a copy of what they point to."""
        self.value_initialising: set[Function] = set()
        """Those that ask for the zero of a type parameter."""

    def _zero(self, type_: Type) -> Expr:
        self.value_initialising |= {self.function} if isinstance(type_, t.TypeParameter) else set()
        return zero_of(type_)

    def macro_zero_item(self, whole: Expr) -> Expr:
        return self._zero(super().macro_zero_item(whole).type)

    def read_cast_expression(self, node: Node) -> Expr:
        return self.cast(child(node, "value"), child(node, "type"))

    def cast(self, node: Node, written: Node) -> Expr:
        wanted = self.type_of(written)
        if is_array(wanted) or (wanted == t.STR and "*" in text_of(written)):
            made = self.allocation(node, wanted) if is_array(wanted) else None
            return made or self.as_pointer(self.expression(node), wanted, is_const(written))
        if isinstance(wanted, t.ObjectOf) and self.shape(node).label in ("malloc()", "calloc()"):
            return viewed(zero_of(replace(wanted, is_value=True)), is_value=False)
        value = self.expression(node)
        value = self.copied(value) if value.type == wanted and "&" not in text_of(written) else value
        if isinstance(wanted, t.ObjectOf) and as_ancestor(wanted, getattr(required(value.type), "of", None)):
            return downcast(value, wanted)
        return value if wanted == t.VOID else self.macro_with_sign(self.coerce(value, wanted))

    def held_by(self, value: Expr) -> Expr:
        """A pointer that may be null, as the text or the one value that it points to."""
        is_text = self.position(value).op == "position" and self.is_c_text(value)
        held = self.coerce(value, t.STR) if is_text else self.pointed_at(value)
        return self.coerce(held, optional(held.type))

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        target = required(wanted)
        if expr in (NULL, integer(0)) and (
            is_array(target) or target in _NULLABLE or (expr == NULL and isinstance(wanted, t.FunctionOf))
        ):
            return Literal(None, wanted)
        match expr:
            case Call("choose", (test, *choices), t.OptionalOf(t.Str())) if wanted == t.STR:
                return Call("choose", (test, *(self.coerce(each, wanted) for each in choices)), wanted)
            case Literal(None) if wanted == t.STR:
                return Literal(None, wanted)
            case Call("choose", _, t.OptionalOf(t.Str())) if is_array(wanted):
                raise Refusal("a pointer from a search, through which text may be changed")
        if (
            isinstance(expr, Literal)
            and expr.type == t.STR
            and is_array(wanted)
            and item_of(wanted) in _BYTES
        ):
            return self.as_pointer(expr, wanted, is_read_only=True)
        if isinstance(wanted, t.UnionOf) and expr.type in wanted.items:
            return Call("convert", (expr,), wanted)
        if is_bit_set(wanted) and isinstance(expr.type, t.Int | t.Str):
            return self.bits_from(expr, wanted)
        if wanted == t.BOOL and (
            is_array(required(expr.type)) or expr.type in (ITERATOR, t.READER, t.WRITER, STREAM)
        ):
            return self.macro_truth(expr)
        if isinstance(expr, Call) and expr.op == "tuple.of" and not isinstance(target, t.Unknown):
            expr = self._braced(expr, wanted)
        elif target == t.STR and (
            expr.type == ITERATOR
            or required(expr.type) == t.ListOf(t.CHAR, getattr(expr.type, "length", None), Kind.ARRAY)
        ):
            whole = self.tail(expr)
            expr = whole if whole.type == t.STR else self.call("str.until_zero", whole)
        elif (
            isinstance(target, t.ListOf) and target.item == t.CHAR and is_array(target) and expr.type == t.STR
        ):
            expr = self.call("copy", self.listed(expr), result=target)
        return super().coerce(expr, wanted)

    def _braced(self, braces: Call, wanted: Type) -> Expr:
        values, target = braces.args, required(wanted)
        match target:
            case t.ObjectOf(home, _, True):
                takers = [each for each in self.spaces[home].constructors if each in self.list_takers]
                with suppress(Mismatch):
                    if takers and values:
                        return viewed(self.invoke_among(takers, [braces]), is_value=True)
                return self.made_of(target, values)
            case _ if not values:
                return self.made_from(wanted, [])
            case t.ListOf(item, None) | t.SetOf(item) if inner := _doubled(values, item):
                return self._braced(inner, wanted)
            case SortedList():
                return self.sorted_from(target, super().coerce(braces, t.ListOf(target.item)))
            case t.ListOf() if len(values) == 1 and values[0].type == target:
                return values[0]
            case t.ListOf(_, int()) if is_bit_set(target) and len(values) == 1 and values[0].type != t.BOOL:
                return values[0]
            case t.ListOf(item, int(length)) if (rows := _regrouped(values, item, length)) is not None:
                return self._braced(Call("tuple.of", rows, t.TupleOf(tuple(e.type for e in rows))), wanted)
            case t.ListOf(item, int(length)) if len(values) < length:
                if all(value == zero_of(value.type) for value in values):
                    return zero_of(target)
                rest = self.call("list.filled", integer(length - len(values)), zero_of(item))
                given = self.copied(super().coerce(braces, replace(target, length=None)))
                return Call("list.concat", (given, rest), target)
            case t.ListOf(item, kind=Kind.SORTED):
                return self.call(
                    "list.sorted", self.copied(super().coerce(braces, t.ListOf(item))), result=target
                )
            case t.SetOf(item):
                return self.call("set.of", *(self.coerce(each, item) for each in values), result=target)
            case t.MapOf(key, value):
                return self.call(
                    "map.of", *(self.coerce(each, t.TupleOf((key, value))) for each in values), result=target
                )
            case t.Str() if len(values) == 2 and values[0].type != t.CHAR:
                return self.made_from(target, values)
            case t.Str():
                return self.call("concat", *(self.coerce(each, t.STR) for each in values))
            case (
                t.Bool() | t.Int() | t.Float() | t.Char() | t.EnumOf() | t.TypeParameter() | t.ObjectOf()
            ) if len(values) == 1:
                return values[0]
        return braces

    def stored(self, value: Expr, place: Expr) -> Expr:
        if isinstance(place, Variable) and place.type == t.U64 and self.is_search(value):
            self.searches.add(place)
        if value.type == ITERATOR and is_array(required(place.type)):
            value = self.whole_array(value)
        return self.copied(super().stored(value, place))

    def whole_array(self, value: Expr) -> Expr:
        if self.position(value).args[1:] != (integer(0),):
            raise Refusal("keeping a pointer into the middle of an array, or to a single value")
        return self.macro_whole(value)

    def assign(self, place: Expr, value: Expr) -> Expr:
        if isinstance(place, Call) and (root := root_of(place)) and root[0] in self.read_only:
            raise Refusal(f"assigning through `{root[0].name}`, a pointer that a function returned")
        if (
            isinstance(place.type, t.Container)
            and not is_array(place.type)
            and variable_of(place) in self.shared
        ):
            return self.call("replace_all", place, self.stored(value, place))
        return super().assign(place, value)

    def read_compound_literal_expression(self, node: Node) -> Expr:
        return self.copied(
            self.coerce(self.expression(child(node, "value")), self.type_of(child(node, "type")))
        )

    def constructed(self, type_: Type, arguments: Sequence[Node]) -> Expr:
        is_braced = [each.type for each in arguments] == ["initializer_list"]
        if isinstance(type_, t.ObjectOf) and type_.is_value:
            with suppress(*[Mismatch] * is_braced):
                if not (is_braced and type_.of in self.aggregates):
                    return self.made_of(type_, list(map(self.deferred, arguments)))
        if isinstance(type_, t.FunctionOf) and arguments:
            return self.function_value(arguments[0], type_.parameters)
        if (
            arguments
            and type_ in self.orders.values()
            and self.functions(text_of(without_parentheses(arguments[-1])))
        ):
            arguments = arguments[:-1]  # The type says how it compares.
        values = list(map(self.expression, arguments))
        if type_ == t.STR and len(values) == 2 and self.source_of(arguments[0]).endswith(".c_str()"):
            values[0] = self.position(values[0])
        return self.made_from(type_, values)

    def made_from(self, type_: Type, values: Sequence[Expr]) -> Expr:
        if isinstance(type_, t.ObjectOf) and type_.is_value:
            is_whole = len(values) == 1 and (
                getattr(values[0], "op", "") == "tuple.of"
                or self.space_of(values[0]) is self.spaces[type_.of]
            )
            return self.copied(self.coerce(values[0], type_)) if is_whole else self.made_of(type_, values)
        is_range = (
            len(values) == 2
            and isinstance(type_, t.Container | t.Str)
            and all(
                each.type == ITERATOR or is_array(each.type) or (each.type, type_) == (t.STR, t.STR)
                for each in values
            )
        )
        if not values:
            return self.functor(type_) if isinstance(type_, Functor) else self._zero(type_)
        if is_range:
            return self._from_items(self.macro_span(*values), type_)
        match type_, values:
            case t.READER, [path]:
                return self.call("reader.of", self.call("file.text", path))
            case t.WRITER, [path]:
                return self.call("writer.open", path, FALSE)
            case t.ListOf(item, None), [count, *given] if isinstance(count.type, t.Scalar) and len(given) < 2:
                before: Body = []
                value = self.copied(self.coerce(given[0], item)) if given else self._zero(item)
                value = pinned(value, before) if isinstance(item, t.Scalar) else value
                return after(before, self.call("list.filled", count, value, result=type_))
            case t.Str(), [count, character] if isinstance(count.type, t.Scalar):
                one = self.coerce(character, t.CHAR)
                return self.coerce(one, t.STR) if count == integer(1) else self.call("str.repeat", one, count)
            case t.Str(), [start, count] if self.is_c_text(start):
                return self.macro_counted(start, count)
            case t.Str(), [whole, start, *count] if whole.type == t.STR:
                return self.call(
                    "str.part", whole, start, self.macro_at_most(whole, count[0] if count else integer(-1))
                )
            case t.TupleOf(), [_, _, *_]:
                return self.copied(self.coerce(self.call("tuple.of", *values), type_))
            case _, [value]:
                return self.macro_with_sign(self.copied(self.coerce(value, type_)))
        raise Refusal(f"this constructor of {type_}")

    def _from_items(self, items: Expr, type_: Type) -> Expr:
        match type_:
            case SortedList():
                return self.sorted_from(type_, items)
            case t.Str():
                return self.call("str.from_chars", items)
            case t.SetOf(item):
                return self.call(
                    "set.from", self.coerce(self.copied_rows(items), t.ListOf(item)), result=type_
                )
            case t.MapOf():
                return self.call("map.from", self.copied_rows(items), result=type_)
            case t.ListOf(item, kind=kind):
                op = "heap.from" if kind in HEAPS else "list.sorted" if kind is Kind.SORTED else "deep_copy"
                return self.call(op, self.coerce(items, t.ListOf(item)), result=type_)
        raise Refusal(f"{type_} from a range")

    def functor(self, type_: Functor) -> Expr:
        return self.lambda_from_code(f" {type_.symbol} ".join, type_.parameters)


def _doubled(values: Sequence[Expr], item: Type) -> Call | None:
    """Inner braces that cannot make one item, and so hold the items."""
    match values:
        case [Call("tuple.of", (_, _, *_) as inner) as braces]:
            is_texts = item == t.STR and all(each.type == t.STR for each in inner)
            return braces if is_texts or isinstance(item, t.Scalar) else None
    return None


def _regrouped(values: Sequence[Expr], item: Type, length: int) -> tuple[Expr, ...] | None:
    """The items of an array whose braces are doubled, or left out around its rows."""
    first = values[0]
    inner = first.args if isinstance(first, Call) and first.op == "tuple.of" else None
    if inner is not None and len(values) == 1:
        is_flat = isinstance(item, t.Scalar | t.Str | t.EnumOf | t.TypeParameter)
        is_doubled = (
            length > 1
            and bool(inner)
            and all(getattr(each, "op", "") == "tuple.of" or each.type == item for each in inner)
        )
        return inner if inner and (is_flat or is_doubled) else None
    if isinstance(item, t.ListOf) and (width := _leaf_count(item)) and isinstance(first.type, t.Scalar):
        rows = (tuple(values[at : at + width]) for at in range(0, len(values), width))
        return tuple(Call("tuple.of", row, t.TupleOf(tuple(each.type for each in row))) for row in rows)
    return None


def _leaf_count(type_: Type) -> int:
    return (type_.length or 0) * _leaf_count(type_.item) if isinstance(type_, t.ListOf) else 1
