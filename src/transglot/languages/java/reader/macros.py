"""What Java's table names besides operations: text, and calls whose meaning depends on more than types."""

import re
from collections.abc import Callable
from dataclasses import replace

from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, field, forced
from transglot.ir.constants import NULL, constant_value, integer, offset, text, zero_of
from transglot.ir.functional import applied, as_comprehension, as_loops
from transglot.ir.lattice import required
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
from transglot.ir.places import after, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.reading.formats import Style, bracketed, percent_format, styled
from transglot.languages.reading.objects import text_method
from transglot.languages.reading.orders import Orders

_PLAIN_PATTERN = re.compile(r"(?:[^\\.^$|?*+()\[\]{}]|\\\W)+")


class JavaMacros(Orders):
    sort_by_comparator = "list.sort_with"

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.boxed: set[Variable] = set()
        self.records: set[Class] = set()
        self.rich_enumerations: dict[Class, list[str]] = {}
        """Those that have fields, and so are read as classes. Each with the names of its constants."""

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
                value = pinned(value, before)
                shown = self.macro_text(self.present(value)) if value != NULL else text("")
                return after(before, self.call("choose", self.call("is_null", value), text("null"), shown))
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
            case t.TypeParameter():
                return self.call("any.text", value)
            case t.SetOf(order=t.Order.BITS):
                return bracketed(self, self.listed(value), self.macro_text, "{", "}")
            case t.MapOf():
                return bracketed(self, self.call("map.items", value), self.macro_text, "{", "}")
            case t.SetOf() | t.ListOf(kind=Kind.LIST | Kind.DEQUE | Kind.STACK):
                return bracketed(self, self.listed(value), self.macro_text)
        raise Refusal(f"{value.type} as text")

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
        is_nested = isinstance(t.inner_types(items.type)[0], t.ListOf)
        return bracketed(self, items, self.macro_array_text if is_nested else self.macro_text)

    def macro_format(self, template: Expr, *values: Expr) -> Expr:
        def write(value: Expr, style: Style) -> Expr:
            if style.kind == "g":
                raise Refusal("the format `%g`")
            return styled(
                self, value, style._replace(kind="s") if style.kind == "b" else style, "float.fixed_half_up"
            )

        return percent_format(self, template, values, write)

    def macro_split(self, whole: Expr, pattern: Expr) -> Expr:
        if isinstance(pattern, Literal) and _PLAIN_PATTERN.fullmatch(str(pattern.value)):
            return self.call("str.split_trimmed", whole, self._plain(pattern))
        if pattern == text(""):
            return self.coerce(self.listed(whole), t.ListOf(t.STR))
        return self.call("regex.split_trimmed", whole, self.macro_pattern(pattern))

    def macro_split_all(self, whole: Expr, pattern: Expr) -> Expr:
        made = self.macro_split(whole, pattern)
        return (
            Call(made.op.removesuffix("_trimmed"), made.args, made.type) if isinstance(made, Call) else made
        )

    def _plain(self, pattern: Expr) -> Expr:
        if not _PLAIN_PATTERN.fullmatch(written := self.text_of(pattern) or ""):
            raise Refusal("a regular expression that is applied only so many times")
        return text(re.sub(r"\\(.)", r"\1", written))

    def macro_split_limited(self, whole: Expr, pattern: Expr, limit: Expr) -> Expr:
        if (constant_value(limit) or 0) < 1:
            raise Refusal("`split` with a limit that is computed")
        return self.call("str.split_first", whole, self._plain(pattern), offset(limit, -1))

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

    def macro_numbers(self, items: Expr, item: Type) -> Expr:
        return self.coerce(items, t.ListOf(item))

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

    def macro_size(self, whole: Expr) -> Expr:
        if getattr(whole.type, "order", None) is t.Order.BITS:
            raise Refusal("the capacity of a `BitSet`")
        return self.call("len", whole)

    def macro_next_clear(self, bits: Expr, start: Expr) -> Expr:
        before: Body = []
        bits, at = pinned(bits, before), kept(self.coerce(start, t.I32), before, "index")
        return Block([*before, Loop(self.call("set.contains", bits, at), [Assign(at, offset(at, 1))])], at)

    def macro_map_of(self, *values: Expr) -> Expr:
        return self.call(
            "map.of", *(self.call("tuple.of", *pair) for pair in zip(values[::2], values[1::2], strict=False))
        )

    def macro_distinct(self, items: Expr) -> Expr:
        item = t.inner_types(items.type)[0]
        return self.call(
            "copy", self.listed(self.call("set.from", items, result=t.SetOf(item, t.Order.INSERTION)))
        )

    def lazy_ordered(self, items: Operand, comparator: Operand) -> Expr:
        return self.call("list.sort_with", items, comparator)

    def lazy_ensured(self, whole: Operand, key: Operand, make: Deferred) -> Expr:
        before, table = Body(), forced(whole)
        fixed = pinned(self.coerce(forced(key), t.inner_types(table.type)[0]), before, "key")
        value = applied(make.function([fixed.type]), [fixed])
        if not is_pure(value):
            raise Refusal("`computeIfAbsent` with a function that has effects")
        return after(before, self.call("map.ensure", table, fixed, value))

    def macro_entry(self, whole: Expr, key: Expr) -> Expr:
        before: Body = []
        key = pinned(key, before, "key")
        return after(before, self.call("tuple.of", key, self.call("map.at", whole, key)))

    def macro_decimal(self, pattern: Expr, value: Expr) -> Expr:
        """A `DecimalFormat` is read as its pattern."""
        if not (found := re.fullmatch(r"#*0(?:\.(0+))?", self.text_of(pattern) or "")):
            raise Refusal("this pattern of `DecimalFormat`")
        return self.call("float.fixed", value, integer(len(found[1] or "")))

    def lazy_set_all(self, whole: Operand, make: Deferred) -> Expr:
        before: Body = []
        items, function = pinned(forced(whole), before), make.function([t.I32])
        at = function.parameters[0] if isinstance(function, Lambda) else temporary("i", t.I32)
        store = self.assign(self.call("list.at", items, at), applied(function, [at]))
        every = self.call("range", integer(0), self.call("len", items), integer(1))
        return Block([*before, ForEach(at, every, as_statements(store))], NOTHING)

    def lazy_merged(self, whole: Operand, key: Operand, given: Operand, combine: Deferred) -> Expr:
        before: Body = []
        table, fixed, value = (pinned(forced(each), before) for each in (whole, key, given))
        old = self.call("map.at", table, fixed)
        value = self.coerce(value, old.type)
        both = applied(combine.function([old.type] * 2), [old, value])
        return self._replaced(
            old, self.call("choose", self.call("map.contains", table, fixed), both, value), before
        )

    def lazy_computed(self, whole: Operand, key: Operand, make: Deferred) -> Expr:
        before: Body = []
        table, fixed = (pinned(forced(each), before) for each in (whole, key))
        old = kept(self.call("map.get", table, fixed), before, "old")
        value = applied(make.function([fixed.type, old.type]), [fixed, old])
        return self._replaced(self.call("map.at", table, fixed), value, before)

    def _replaced(self, entry: Expr, value: Expr, before: Body) -> Expr:
        if isinstance(value.type, t.OptionalOf):
            raise Refusal("a function that may remove the entry of a map")
        return Block(before + as_statements(self.assign(entry, value)), entry)

    def macro_entry_if_any(self, whole: Expr, key: Expr) -> Expr:
        before: Body = []
        key = kept(key, before, "key")
        entry = self.macro_entry(whole, self.present(key))
        return Block(before, self.call("choose", self.call("is_null", key), NULL, entry))

    def macro_push_all(self, heap: Expr, items: Expr) -> Expr:
        source = as_comprehension(self.listed(items))
        return Block(as_loops(source, as_statements(self.call("heap.push", heap, source.element))), NOTHING)

    def macro_counted(self, keys: Expr) -> Expr:
        return self.call("map.counts", keys, result=t.MapOf(t.inner_types(keys.type)[0], t.I64))

    def lazy_grouped(self, whole: Operand, make_key: Deferred) -> Expr:
        before, items = Body(), forced(whole)
        each = temporary("item", t.inner_types(items.type)[0])
        key, empty = applied(make_key.function([each.type]), [each]), zero_of(t.ListOf(each.type))
        made = kept(zero_of(t.MapOf(key.type, empty.type)), before, "groups")
        step = self.call("list.append", self.call("map.ensure", made, key, empty), each)
        return Block([*before, ForEach(each, items, as_statements(step))], made)

    def lazy_mapped(self, whole: Operand, *makers: Deferred) -> Expr:
        before, body, items = Body(), Body(), forced(whole)
        each = temporary("item", t.inner_types(items.type)[0])
        key, value = (applied(make.function([each.type]), [each]) for make in makers)
        key, made = pinned(key, body, "key"), kept(zero_of(t.MapOf(key.type, value.type)), before, "entries")
        body.append(If(self.call("map.contains", made, key), [Throw(Failure.STATE, text("Duplicate key"))]))
        body.append(Assign(self.call("map.at", made, key), value))
        return Block([*before, ForEach(each, items, body)], made)
