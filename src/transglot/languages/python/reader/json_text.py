"""`json.dumps`, written out for the type of what it is given."""

import ast

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import field
from transglot.ir.constants import integer, text
from transglot.ir.functional import as_comprehension
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Refusal, Untypable
from transglot.languages.python.reader.unions import PythonUnions


class PythonJson(PythonUnions):
    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        if len(node.args) == 1 and self.path(node.func) == "json.dumps":
            return self._dumped(node)
        return super().read_Call(node, is_statement)

    def _dumped(self, node: ast.Call) -> n.Expr:
        try:
            given = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
        except ValueError:
            raise Refusal("a computed option of `json.dumps`") from None
        indent, is_sorted = given.pop("indent", None), given.pop("sort_keys", False)
        comma, colon = given.pop("separators", (", " if indent is None else ",", ": "))
        if given or not isinstance(indent, int | None):
            raise Refusal("these options of `json.dumps`")

        def group(brackets: str, parts: n.Expr) -> n.Expr:
            layout = text(comma), integer(-1 if indent is None else indent, t.BIG)
            return self.helper("json_group", text(brackets), parts, *layout)

        def entry(key: n.Expr, value: n.Expr) -> n.Expr:
            is_text = isinstance(key.type, t.Str | t.Char)
            return self.call("concat", dumped(key if is_text else dumped(key)), text(colon), dumped(value))

        def dumped(value: n.Expr) -> n.Expr:
            before: n.Body = []
            return after(before, simply(pinned(self.operand(value), before)))

        def simply(value: n.Expr) -> n.Expr:
            match value.type:
                case t.Str() | t.Char() | t.Float():
                    name = "json_number" if isinstance(value.type, t.Float) else "json_text"
                    return self.helper(name, value)
                case t.Int():
                    return self.macro_text(value)
                case t.Bool():
                    return self.call("choose", value, text("true"), text("false"))
                case t.OptionalOf(item):
                    shown = text("null") if item == t.UNKNOWN else simply(self.present(value))
                    return self.call("choose", self.call("is_null", value), text("null"), shown)
                case t.UnionOf():
                    return self.by_choice(value, simply)
                case t.TupleOf(items):
                    return group(
                        "[]", self.call("list.of", *(dumped(field(value, at)) for at in range(len(items))))
                    )
                case t.ListOf():
                    each = as_comprehension(value)
                    return group("[]", n.Comprehension(dumped(each.element), each.clauses))
                case t.MapOf():
                    keys = self.listed(value)
                    each = as_comprehension(self.call("list.sorted", keys) if is_sorted else keys)
                    shown = entry(each.element, self.call("map.at", value, each.element))
                    return group("{}", n.Comprehension(shown, each.clauses))
                case t.ObjectOf(home) if home.name in self.keyed:
                    fields = self.record_fields(home)
                    fields = sorted(fields, key=lambda each: each.name) if is_sorted else fields
                    return group(
                        "{}", self.call("list.of", *(entry(text(e.name), n.Member(value, e)) for e in fields))
                    )
            raise Untypable(f"{value.type} as JSON")

        return dumped(self.expression(node.args[0]))
