"""What Java's table names besides operations: text, and calls whose meaning depends on more than types."""

from collections.abc import Callable
from dataclasses import replace

from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, field, forced
from transglot.ir.constants import NULL, integer, offset, text
from transglot.ir.functional import applied, as_comprehension, as_loops
from transglot.ir.lattice import is_known, required
from transglot.ir.nodes import (
    NOTHING,
    Assign,
    Block,
    Body,
    Call,
    Caution,
    Class,
    Clause,
    Comprehension,
    Expr,
    Failure,
    ForEach,
    If,
    Invoke,
    Lambda,
    Literal,
    Loop,
    Member,
    Throw,
    Variable,
)
from transglot.ir.operations import ITEM_ACCESS
from transglot.ir.places import after, is_place, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.reading.formats import Style, bracketed, percent_format, styled
from transglot.languages.reading.objects import text_method
from transglot.languages.reading.orders import Orders

CONTENTS = "<contents>"


class JavaMacros(Orders):
    sort_by_comparator = "list.sort_with"

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.boxed: set[Variable] = set()
        self.records: set[Class] = set()
        self.rich_enumerations: dict[Class, list[str]] = {}
        """Those that have fields, and so are read as classes. Each with the names of its constants."""

    def macro_equal_or_both_null(self, left: Expr, right: Expr) -> Expr:
        both = [left, right]
        if any(isinstance(each.type, t.OptionalOf) and is_known(each.type) for each in both):
            both = [
                e if isinstance(e.type, t.OptionalOf | t.ObjectOf) else self.coerce(e, t.OptionalOf(e.type))
                for e in both
            ]
        return self.call("eq", *both)

    def macro_text(self, value: Expr) -> Expr:
        before: Body = []
        match value.type:
            case t.Str() | t.Char():
                return self.coerce(value, t.STR)
            case t.Int():
                return self.call("int.text", value)
            case t.Float():
                return self.call("float.shortest_capital", value)
            case t.Bool():
                return self.call("choose", value, text("true"), text("false"))
            case t.OptionalOf():
                return self._text_or_null(value, self.macro_text)
            case t.TupleOf([_, _]):
                value = pinned(value, before)
                return after(
                    before,
                    self.call(
                        "concat",
                        self.macro_text(field(value, 0)),
                        text("="),
                        self.macro_text(field(value, 1)),
                    ),
                )
            case t.ObjectOf(home) if home.name == "ComparatorMap" and not home.place.column:
                entries = self.method_call(value, "entrySet", []) or value
                return bracketed(self, entries, self.macro_text, "{", "}")
            case t.ObjectOf(home) if not home.special("text") and (items := self.contents_of(value)):
                return self.macro_text(items)
            case t.ObjectOf(home):
                is_wary = Caution.DOMAIN in self.function.cautions and value is not self.this
                value = pinned(value, before) if is_wary else value
                shown = self.invoke_among([text_method(self.module, home, self._implied_text)], [], value)
                guarded = self.call("choose", self.call("is_null", value), text("null"), shown)
                return (
                    after(before, guarded) if is_wary else Call("text_or_null", (shown, text("null")), t.STR)
                )
            case t.EnumOf(home):
                return (
                    Invoke(own, (value,)) if (own := home.special("text")) else self.call("enum.name", value)
                )
            case t.ERROR:
                return self.call("error.message", value)
            case t.TypeParameter() | t.Dynamic():
                return self.call("any.text", value)
            case t.SetOf(order=t.Order.BITS):
                return bracketed(self, self.listed(value), self.macro_text, "{", "}")
            case t.MapOf():
                return bracketed(self, self.call("map.items", value), self.macro_text, "{", "}")
            case t.SetOf() | t.ListOf(kind=Kind.LIST | Kind.DEQUE | Kind.STACK):
                return bracketed(self, self.listed(value), self.macro_text)
        raise Refusal(f"{value.type} as text")

    def _text_or_null(self, value: Expr, show: Callable[[Expr], Expr]) -> Expr:
        before: Body = []
        value = pinned(value, before)
        shown = show(self.present(value)) if value != NULL else text("")
        return after(before, self.call("choose", self.call("is_null", value), text("null"), shown))

    def contents_of(self, whole: Expr) -> Expr | None:
        """The container or builder in an object whose class extends one."""
        return self.member(whole, CONTENTS)

    def _implied_text(self, home: Class) -> Callable[[Expr], Expr] | None:
        def of_record(whole: Expr) -> Expr:
            pairs = ((text(f", {e.name}="), self.macro_text(Member(whole, e))) for e in home.fields)
            listed = self.call("concat", *(part for pair in pairs for part in pair))
            first, *rest = listed.args if isinstance(listed, Call) else [listed]
            return self.call(
                "concat", text(f"{home.name}[{str(getattr(first, 'value', ''))[2:]}"), *rest, text("]")
            )

        if home in self.rich_enumerations:
            return lambda whole: Member(whole, home.fields[0])
        return of_record if home in self.records else None

    def macro_array_text(self, items: Expr) -> Expr:
        if isinstance(items.type, t.OptionalOf):
            return self._text_or_null(items, self.macro_array_text)
        is_nested = isinstance(required(t.inner_types(items.type)[0]), t.ListOf)
        return bracketed(self, items, self.macro_array_text if is_nested else self.macro_text)

    def macro_format(self, template: Expr, *values: Expr) -> Expr:
        def write(value: Expr, style: Style) -> Expr:
            if style.kind in "gG":
                raise Refusal("the format `%g`")
            value = (style.kind in "fe" and self.method_call(value, "doubleValue", [])) or value
            style = style._replace(kind={"b": "s", "B": "S"}.get(style.kind, style.kind))
            made = styled(self, value, style, "float.fixed_half_up")
            if Caution.DOMAIN not in self.function.cautions:
                return made
            faults = (
                []
                if isinstance(style.precision, int | None)
                else [self.call("lt", style.precision, integer(0))]
            )
            if not isinstance(width := style.width, int):
                is_plain = not style.is_left and style.fill == " "
                faults.append(self.call("eq" if is_plain else "le", width, integer(0)))
                left = styled(
                    self,
                    value,
                    style._replace(width=self.call("neg", width), is_left=True),
                    "float.fixed_half_up",
                )
                made = (
                    self.call("choose", self.call("lt", width, integer(0)), left, made) if is_plain else made
                )
            return after([If(each, [Throw(Failure.VALUE, text("a bad format"))]) for each in faults], made)

        return percent_format(self, template, values, write, bare_zero=False)

    def macro_remove_all(self, items: Expr, others: Expr, keeps: Expr) -> Expr:
        before: Body = []
        others, each = pinned(others, before), temporary("item", t.inner_types(items.type)[0])
        stays = self.call("eq", self.call("list.contains", others, each), keeps)
        return after(
            before, self.call("replace_all", items, Comprehension(each, (Clause(each, items, (stays,)),)))
        )

    def macro_remove(self, items: Expr, which: Expr) -> Expr:
        """Given an `int` it takes an index, and given an `Integer` a value."""
        from_collection = isinstance(which, Call) and (
            which.op in ITEM_ACCESS or which.op.endswith(("pop", "pop_front", "unwrap"))
        )
        is_array_item = (
            isinstance(which, Call)
            and which.op == "list.at"
            and which.args[0].type == t.ListOf(t.I32, kind=Kind.ARRAY)
        )
        is_boxed = (from_collection and not is_array_item) or (
            isinstance(which, Variable) and which in self.boxed
        )
        if required(which.type) != t.I32 or (is_boxed and t.inner_types(items.type)[0] == t.I32):
            return self.call("list.remove", items, which)
        return self.call("list.pop_at", items, which)

    def macro_array(self, items: Expr) -> Expr:
        """A new list, as the array that Java makes of it."""
        items = Call("copy", (items,), items.type) if isinstance(items, Comprehension) else items
        if isinstance(items, Call) and isinstance(items.type, t.ListOf):
            return Call(items.op, items.args, replace(items.type, kind=Kind.ARRAY))
        return items

    def macro_real_text(self, spelled: Expr) -> Expr:
        """The targets take other spellings, which a handler would notice."""
        if Caution.DOMAIN in self.function.cautions or "NumberFormatException" in self.code:
            return self.supplied_call("bareReal", [spelled])
        return spelled

    def macro_whitespace(self, letter: Expr) -> Expr:
        """Java counts the four separators of ASCII too."""
        if Caution.DOMAIN not in self.function.cautions:
            return self.call("char.is_space", letter)
        before: Body = []
        letter = pinned(letter, before, "ch")
        is_separator = self.call("str.contains", text("\x1c\x1d\x1e\x1f"), letter)
        return after(before, self.call("or", self.call("char.is_space", letter), is_separator))

    def macro_numbers(self, items: Expr, item: Type) -> Expr:
        is_other = is_place(items) and t.inner_types(items.type) != (item,)
        return self.coerce(as_comprehension(items) if is_other else items, t.ListOf(item))

    def macro_as_list(self, items: Expr) -> Expr:
        if isinstance(items, Call) and isinstance(items.type, t.ListOf):
            return Call(items.op, items.args, replace(items.type, kind=Kind.LIST))
        return (
            Call("list.view", (items,), replace(items.type, kind=Kind.LIST))
            if isinstance(items, Variable) and isinstance(items.type, t.ListOf)
            else items
        )

    def macro_without_char(self, whole: Expr, index: Expr) -> Expr:
        if index == offset(self.call("len", whole), -1):
            return self.call("slice", whole, integer(0), index)
        before: Body = []
        index = pinned(index, before, "index")
        return after(before, self.call("str.splice", whole, index, offset(index, 1), text("")))

    def macro_padded_slice(self, whole: Expr, start: Expr, end: Expr) -> Expr:
        """`Arrays.copyOfRange` may end past the array."""
        if Caution.INDEXES not in self.function.cautions:
            return self.call("slice", whole, start, end)
        before: Body = []
        whole, start, end = (pinned(each, before) for each in (whole, start, end))
        stop = self.call("min", end, self.call("len", whole))
        made = kept(self.call("slice", whole, start, stop), before, "part")
        before += as_statements(
            self.call("list.resize", made, self.call("sub", end, start), self.macro_zero_item(whole))
        )
        return Block(before, made)

    def macro_with_length(self, whole: Expr, size: Expr) -> Expr:
        if Caution.INDEXES not in self.function.cautions or size == integer(0):
            return self.call("slice", whole, integer(0), size)
        padded = self.call("str.pad_right", whole, size, Literal("\0", t.CHAR))
        return self.call("slice", padded, integer(0), size)

    def macro_trimmed(self, whole: Expr) -> Expr:
        """`trim` also takes control characters, and no space beyond ASCII."""
        if Caution.DOMAIN not in self.function.cautions:
            return self.call("str.strip", whole)
        blanks = text("".join(map(chr, range(ord(" ") + 1))))
        return self.call("str.strip_right", self.call("str.strip_left", whole, blanks), blanks)

    def macro_size(self, whole: Expr) -> Expr:
        if getattr(whole.type, "order", None) is t.Order.BITS:
            raise Refusal("the capacity of a `BitSet`")
        return self.call("len", whole)

    def macro_next_clear(self, bits: Expr, start: Expr) -> Expr:
        before: Body = []
        bits, at = pinned(bits, before), kept(self.coerce(start, t.I32), before, "index")
        return Block([*before, Loop(self.call("set.contains", bits, at), [Assign(at, offset(at, 1))])], at)

    def lazy_ordered(self, items: Operand, comparator: Operand) -> Expr:
        return self.call("list.sort_with", items, comparator)

    def lazy_set_all(self, whole: Operand, make: Deferred) -> Expr:
        before: Body = []
        items, function = pinned(forced(whole), before), make.function([t.I32])
        at = function.parameters[0] if isinstance(function, Lambda) else temporary("i", t.I32)
        store = self.assign(self.call("list.at", items, at), applied(function, [at]))
        every = self.call("range", integer(0), self.call("len", items), integer(1))
        return Block([*before, ForEach(at, every, as_statements(store))], NOTHING)

    def macro_push_all(self, heap: Expr, items: Expr) -> Expr:
        source = as_comprehension(self.listed(items))
        return Block(as_loops(source, as_statements(self.call("heap.push", heap, source.element))), NOTHING)

    def macro_exact_hash(self, *values: Expr) -> Expr:
        """Outside `hashCode`, where any number will do, a hash value may be printed or used as an index."""
        if self.function.special == "hash":
            return self.call("hash", *map(self._hashable, values))
        return self._exact_hash(values[0])

    def macro_combined_hash(self, *values: Expr) -> Expr:
        if self.function.special == "hash":
            return self.call("hash", *map(self._hashable, values))
        return self.supplied_call("combinedHash", [self.call("list.of", *map(self._exact_hash, values))])

    def _hashable(self, value: Expr) -> Expr:
        """Equal containers give equal values, and no list holds a list."""
        if isinstance(value.type, t.OptionalOf) and isinstance(value.type.item, t.Container):
            before: Body = []
            value = pinned(value, before)
            present = self.call("hash", self._hashable(self.present(value)))
            return after(before, self.call("choose", self.call("is_null", value), integer(0), present))
        if isinstance(value.type, t.SetOf | t.MapOf):
            return self.call("len", value)
        if isinstance(value.type, t.ListOf) and isinstance(value.type.item, t.Container):
            rows = as_comprehension(value, "row")
            return Comprehension(self.call("hash", self._hashable(rows.element)), rows.clauses)
        return value

    def _exact_hash(self, value: Expr) -> Expr:
        before: Body = []
        match value.type:
            case t.Bool():
                return self.call("choose", value, integer(1231), integer(1237))
            case t.Str():
                return self.call("str.polynomial", value)
            case t.Float(bits):
                return self._exact_hash(self.call("float.bits" if bits == 64 else "float.single_bits", value))
            case t.Int(64):
                value = pinned(value, before)
                folded = self.call("bit_xor", value, self.call("ushr", value, integer(32)))
                return after(before, self.coerce(folded, t.I32))
            case t.Char() | t.Int(8 | 16 | 32):
                return self.coerce(value, t.I32)
            case t.ListOf():
                source = as_comprehension(value)
                hashes = Comprehension(self._exact_hash(source.element), source.clauses)
                return self.supplied_call("combinedHash", [hashes])
        return self.call("hash", self._hashable(value))
