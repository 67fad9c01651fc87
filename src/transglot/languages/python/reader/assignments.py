"""Python's statements that assign or delete."""

import ast
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, field
from transglot.ir.constants import integer, offset, text
from transglot.ir.lattice import is_mutable, join_all
from transglot.ir.places import has_own_effect, is_cheap, is_disturbed, is_pure, kept, pinned, temporary
from transglot.ir.refusal import Refusal, Untypable
from transglot.ir.traversal import walk
from transglot.ir.types import Type
from transglot.ir.validator import ASSIGNABLE
from transglot.languages.python.reader.binary import UNCHANGING
from transglot.languages.python.reader.expressions import SYMBOLS, described
from transglot.languages.python.reader.objects import DUNDERS
from transglot.languages.python.reader.supplied import PythonSupplied
from transglot.languages.python.reader.webs import Webs

_TYPE_NAMES = ("bool", "int", "float", "str")
_IN_PLACE = {
    (t.ListOf, "+"): "list.extend", (t.SetOf, "|"): "set.add_all", (t.SetOf, "&"): "set.retain_all",
    (t.SetOf, "-"): "set.discard_all", (t.MapOf, "|"): "map.put_all",
}  # fmt: skip


class PythonAssignments(PythonSupplied):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self._as_text: set[n.Variable | n.Function] = set()
        """What is only printed and holds several types, and so holds the text instead."""
        self.stores: set[n.Statement] = set()
        """The statements of plain assignments, whose value comes before their place."""

    def run_Assign(self, node: ast.Assign) -> n.Body:
        body: n.Body = []
        if self.path(node.value) in _TYPE_NAMES and not any(map(self._is_read, node.targets)):
            return []  # As in `flag = bool`, it only stands for a declaration.
        value = self.expression(node.value)
        if len(node.targets) > 1 and not isinstance(value, n.Literal):
            first, *others = node.targets
            is_named = (isinstance(first, ast.Name) and not is_cheap(value)) or (
                is_mutable(value.type) and isinstance(first, ast.Name)
            )
            if not is_named:
                value, others = kept(value, body), node.targets
            else:
                body, value = self._assign(first, value), self.webs.variables[first]
            return body + [statement for target in others for statement in self._assign(target, value)]
        return [statement for target in node.targets for statement in self._assign(target, value)]

    def _is_read(self, target: ast.expr) -> bool:
        variable = self.webs.variables.get(target)
        mentions = (node for node, each in self.webs.variables.items() if each is variable)
        return variable is None or any(isinstance(getattr(each, "ctx", None), ast.Load) for each in mentions)

    def run_AnnAssign(self, node: ast.AnnAssign) -> n.Body:
        if isinstance(node.target, ast.Name | ast.Attribute) and self.wishes.trusts_annotations:
            self.widen(self._place(node.target), self.annotated(node.annotation))
        return self._assign(node.target, self.expression(node.value)) if node.value else []

    def _place(self, target: ast.expr) -> n.Expr:
        if isinstance(target, ast.Name):
            if (variable := self.webs.variables[target]) in self.functions:
                raise Refusal(f"assigning to `{target.id}`, which names a function")
            return variable
        if isinstance(target, ast.Attribute) and not self.path(target):
            return self.read_Attribute(target)
        if not isinstance(target, ast.Subscript):
            raise Refusal(f"assigning to this {described(target)}")
        whole = self.value(target.value)
        if entry := self.entry(whole, target.slice):
            return entry
        if not isinstance(whole.type, t.ListOf | t.MapOf):
            raise Untypable(f"assigning to an item of {whole.type}")
        return self.read_Subscript(target)

    def _assign(self, target: ast.expr, value: n.Expr) -> n.Body:
        if self.classes and (made := self._by_method(target, value)) is not None:
            return made
        before: n.Body = []
        if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
            return (self._assign_stepped if target.slice.step else self._splice)(target, self.listed(value))
        if isinstance(target, ast.Tuple | ast.List) and any(isinstance(e, ast.Starred) for e in target.elts):
            return self._assign_starred(target.elts, value)
        if isinstance(target, ast.Tuple | ast.List):
            value = self.present(self.operand(self.as_tuple(value)))
            if isinstance(value, n.Block):
                before, value = list(value.body), value.value
            if isinstance(value.type, t.SetOf | t.MapOf) or value.type == t.READER:
                value = self.listed(value)
            pattern = self._pattern(target, value.type)
            if isinstance(value, n.Call) and value.op == "tuple.of":
                parts = zip(value.args, pattern.args if isinstance(pattern, n.Call) else (), strict=True)
                value = self.call(
                    "tuple.of",
                    *(v if isinstance(p.type, t.TupleOf) else self.coerce(v, p.type) for v, p in parts),
                )
            return before + self._noted([n.Assign(pattern, value)])
        place = self._place(target)
        if isinstance(place, n.Variable) and self._holds_text(place, place, place.type, value):
            value = self.macro_text(value)
        if not isinstance(place, n.Variable) and _disturbs(value, place):
            value = kept(value, before)  # The value comes first, and may move the place.
        if isinstance(place, n.Block):
            before, place = before + place.body, place.value
        return before + self._noted(as_statements(self.assign(place, value)))

    def _noted(self, stores: n.Body) -> n.Body:
        self.stores.update(stores)
        return stores

    def _holds_text(
        self, holder: n.Variable | n.Function, name: n.Variable | None, held: Type, value: n.Expr
    ) -> bool:
        kinds = {t.STR if each == t.CHAR else each for each in (held, value.type)}
        is_mixed = len(kinds) > 1 and all(isinstance(each, t.Scalar | t.Str) for each in kinds)
        if is_mixed and holder not in self._as_text and name in self.mixtures.only_printed:
            self._as_text.add(holder)
            self.set_type(holder, t.STR)
        return holder in self._as_text

    def _assign_starred(self, targets: Sequence[ast.expr], value: n.Expr) -> n.Body:
        if isinstance(value.type, t.TupleOf) and not join_all(value.type.items):
            return self._assign_starred_fields(targets, value, len(value.type.items))
        body, items = n.Body(), self.listed(value)
        if len(targets) == 1 and isinstance(only := targets[0], ast.Starred):
            return self._assign(only.value, self.macro_sortable(items))
        whole, is_past = kept(items, body, "parts"), False
        for at, target in enumerate(targets):
            from_end = offset(self.call("len", whole), at - len(targets) + isinstance(target, ast.Starred))
            if isinstance(target, ast.Starred):
                rest, is_past = self.macro_thawed(self.call("slice", whole, integer(at), from_end)), True
                body += self._assign(target.value, rest)
            else:
                body += self._assign(
                    target, self.call("list.at", whole, from_end if is_past else integer(at))
                )
        return body

    def _assign_starred_fields(self, targets: Sequence[ast.expr], value: n.Expr, count: int) -> n.Body:
        body = n.Body()
        whole = kept(value, body, "parts")
        fields = [field(whole, at) for at in range(count)]
        for at, target in enumerate(targets):
            if not isinstance(target, ast.Starred):
                body += self._assign(target, fields.pop(0))
                continue
            taken = len(fields) - (len(targets) - at - 1)
            rest, fields = fields[:taken], fields[taken:]
            if self._is_read(target.value):
                body += self._assign(target.value, self.call("list.of", *rest))
        return body

    def _by_method(self, target: ast.expr, value: n.Expr) -> n.Body | None:
        """An assignment to a property, or to an item of an object."""
        if isinstance(target, ast.Attribute):
            return self.set_attribute(target, value)
        if isinstance(target, ast.Subscript) and self.home_of(whole := self.value(target.value)):
            made = self.special(whole, "setitem", self.expression(target.slice), value)
            return as_statements(made) if made else None
        return None

    def _pattern(self, target: ast.expr, type_: Type) -> n.Expr:
        if isinstance(target, ast.Tuple | ast.List):
            if any(isinstance(each, ast.Starred) for each in target.elts):
                raise Refusal("a starred target")
            return self.call(
                "tuple.of", *map(self._pattern, target.elts, self.unpacked(type_, len(target.elts)))
            )
        place = self._place(target)
        self.widen(place, type_)
        if isinstance(place, n.Call) and place.op.startswith("map."):
            return n.Call("map.at", place.args[:2], place.type)
        if not isinstance(place, n.Variable | n.Member) and not (
            isinstance(place, n.Call) and place.op in ASSIGNABLE
        ):
            raise Refusal("this target among several")
        return place

    def _assign_stepped(self, target: ast.Subscript, items: n.Expr) -> n.Body:
        before: n.Body = []
        items, whole = (
            kept(self.call("copy", items), before, "items"),
            pinned(self.value(target.value), before),
        )
        every = self.call("range", integer(0), self.call("len", whole), integer(1))
        indices, at = kept(self.item_of(every, target), before, "indices"), temporary("i", t.BIG)
        count = self.call("len", indices)
        failure = n.Throw(n.Failure.VALUE, text("the sequence and the extended slice differ in size"))
        place = self.call("list.at", whole, self.call("list.at", indices, at))
        step = as_statements(self.assign(place, self.call("list.at", items, at)))
        return [
            *before,
            n.If(self.call("ne", count, self.call("len", items)), [failure]),
            n.ForEach(at, self.call("range", integer(0), count, integer(1)), step),
        ]

    def _splice(self, target: ast.Subscript, items: n.Expr) -> n.Body:
        assert isinstance(target.slice, ast.Slice)
        before: n.Body = []
        items = items if is_pure(items) else kept(items, before, "items")
        whole, (start, stop) = (
            pinned(self.value(target.value), before),
            (e and self.value(e) for e in (target.slice.lower, target.slice.upper)),
        )
        if not start and not stop:
            return [*before, n.Evaluate(self.call("replace_all", whole, items))]
        return [
            *before,
            n.Evaluate(
                self.call("list.splice", whole, start or integer(0), stop or self.call("len", whole), items)
            ),
        ]

    def run_AugAssign(self, node: ast.AugAssign) -> n.Body:
        if self.classes and (made := self._augmented_object(node)) is not None:
            return made
        before: n.Body = []
        place, symbol, value = (
            self.operand(pinned(self._place(node.target), before)),
            SYMBOLS[type(node.op)],
            self.value(node.value),
        )
        current = self.present(place)
        is_frozen = isinstance(current.type, t.ListOf) and current.type.kind in UNCHANGING
        if (op := _IN_PLACE.get((type(current.type), symbol))) and not is_frozen:
            is_single = (
                op == "list.extend"
                and isinstance(value, n.Call)
                and value.op == "list.of"
                and len(value.args) == 1
            )
            operands = value.args if is_single and isinstance(value, n.Call) else [value]
            return [*before, n.Evaluate(self.call("list.append" if is_single else op, current, *operands))]
        if isinstance(current.type, t.SetOf | t.ListOf) and not is_frozen:
            return [
                *before,
                n.Evaluate(self.call("replace_all", current, self.operator(symbol, current, value))),
            ]
        if isinstance(place, n.Call) and place.op == "list.last" and _disturbs(value, place):
            current, value = kept(current, before, "last"), kept(value, before)
        return before + as_statements(self.assign(place, self.operator(symbol, current, value)))

    def _augmented_object(self, node: ast.AugAssign) -> n.Body | None:
        is_item = isinstance(node.target, ast.Subscript) and self.home_of(self.value(node.target.value))
        current = self.expression(node.target) if is_item else self._place(node.target)
        symbol, value = SYMBOLS[type(node.op)], self.value(node.value)
        if made := self.special(current, f"i{DUNDERS.get(symbol)}", value):
            return as_statements(made) if current is self.function.this else self._assign(node.target, made)
        if isinstance(current, n.Invoke):
            if not all(map(is_cheap, current.args)):
                raise Refusal("updating a property or item of a computed object")
            return self._assign(node.target, self.operator(symbol, current, value))
        return None

    def run_Delete(self, node: ast.Delete) -> n.Body:
        body: n.Body = []
        for target in node.targets:
            if isinstance(target, ast.Name):
                continue  # It only frees memory.
            if not isinstance(target, ast.Subscript):
                raise Refusal("`del` of anything but an item")
            if isinstance(target.slice, ast.Slice) and target.slice.step:
                raise Refusal("`del` of a slice with a step")
            if isinstance(target.slice, ast.Slice):
                body += self._splice(target, self.call("list.of"))
            elif own := self.special(whole := self.value(target.value), "delitem", self.value(target.slice)):
                body += as_statements(own)
            elif isinstance(whole.type, t.MapOf):
                made = self.call("map.discard", whole, self.expression(target.slice))
                body.append(n.Evaluate(made if whole.type.missing == "counts" else self.call("strict", made)))
            else:
                body.append(
                    n.Evaluate(self.call("list.pop_at", whole, self.macro_index(self.value(target.slice))))
                )
        return body


def _disturbs(value: n.Expr, place: n.Expr) -> bool:
    """Whether evaluating the value may change which place this is, in a way that `Sequencer` cannot see."""
    if is_pure(value):
        return isinstance(place, n.Block) and is_disturbed(value, place)
    is_positional = any(isinstance(node, n.Call) and node.op in ("list.last", "len") for node in walk(place))
    return is_positional or (any(map(has_own_effect, walk(place))) and not is_cheap(place))
