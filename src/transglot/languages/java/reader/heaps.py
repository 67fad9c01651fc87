"""Priority queues. One with an order of its own holds each item in an object that compares by that order."""

from contextlib import suppress
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, forced
from transglot.ir.classes import member_function, new_field
from transglot.ir.functional import applied
from transglot.ir.lattice import is_known
from transglot.ir.places import temporary
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables, walk
from transglot.languages.java.reader.streams import JavaStreams
from transglot.passes.declarations import bound_by


class JavaHeaps(JavaStreams):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._wrappers: dict[t.Type, n.Function] = {}
        """Each with its constructor."""

    def ordered_heap(self, type_: t.ListOf, comparator: Node) -> t.ListOf:
        sample = temporary("items", t.ListOf(t.I32 if isinstance(type_.item, t.Unknown) else type_.item))
        with suppress(Refusal):
            order = self.lazy_ordered(sample, self.deferred(comparator))
            if isinstance(order, n.Call) and order.op in ("list.sort", "list.sort_descending"):
                return replace(type_, kind=t.Kind.MIN_HEAP if order.op == "list.sort" else t.Kind.MAX_HEAP)
        self.hoisted = [each for each in self.hoisted if not isinstance(each, n.Define)]
        if not is_known(type_.item):
            raise Refusal("a priority queue with an order of its own, apart from its declaration")
        return replace(type_, item=self._wrapper(type_.item, comparator))

    def _wrapper(self, item: t.Type, comparator: Node) -> t.Type:
        place = self.place_of(comparator)
        home = n.Class("QueueItem", place, place.line)
        held, given = new_field(home, "item", item), n.Variable("item", item)
        make, compare = (member_function(home, name, place, name) for name in ("new", "compare"))
        assert make.this
        make.parameters, make.body = [given], [n.Assign(n.Member(make.this, held), given)]
        compare.parameters.append(n.Variable("other", home.type))
        outer, self.hoisted = self.hoisted, []
        function = self.function_value(comparator, [item, item])
        value = applied(function, [n.Member(each, held) for each in compare.parameters])
        compare.result, compare.body, self.hoisted = t.I32, [*self.hoisted, n.Return(value)], outer
        own = {*compare.parameters, *(each for node in walk(compare.body) for each in bound_by(node))}
        if any(not each.is_global and each not in own for each in variables(compare.body)):
            raise Refusal("a priority queue whose order depends on local variables")
        make.is_implicit = compare.is_implicit = True
        self.module.classes.append(home)
        self.module.functions += [make, compare]
        self._wrappers[home.type] = make
        return home.type

    def holds_wrappers(self, type_: t.Type) -> bool:
        return isinstance(type_, t.ListOf) and type_.item in self._wrappers

    def call(self, op: str, *operands: Operand, result: t.Type | None = None) -> n.Expr:
        if not op.startswith("heap.") or not self.holds_wrappers((heap := forced(operands[0])).type):
            return super().call(op, *operands, result=result)
        make = self._wrappers[t.inner_types(heap.type)[0]]
        if op == "heap.push":
            item = self.coerce(forced(operands[1]), make.parameters[0].type)
            return super().call(op, heap, n.Invoke(make, (item,)))
        assert make.home
        return n.Member(super().call(op, *operands, result=result), make.home.fields[0])
