"""Java's `Iterator` and `Iterable`."""

import re
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.iterators import Iterators, iterated
from transglot.ir.lattice import HEAPS, required
from transglot.ir.places import is_place
from transglot.ir.refusal import Refusal
from transglot.languages.java.reader.dynamic import JavaDynamic
from transglot.languages.reading.spaces import Space

_REMOVES = re.compile(r"\bremove\s*\(\s*\)")


class JavaIteration(JavaDynamic):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._removes = _REMOVES.search(code) is not None
        self.iterators = Iterators(self.module, lambda: self.function.place, "hasNext", self._removes)
        self.own_containers: set[n.Class] = set()
        """The classes that implement an interface such as `List`."""

    def iterator_type(self, given: Sequence[t.Type]) -> t.ObjectOf:
        made = self.iterators.of(given[0] if given else self.object_type(is_given=True))
        if made.of not in self.spaces:
            functions = {name: [each] for name, each in self.iterators.methods.items()}
            self.spaces[made.of] = Space(made.of.name, home=made.of, functions=functions)
        return made

    def macro_iterator(self, whole: n.Expr) -> n.Expr:
        whole = self.present(whole)
        is_list = (
            isinstance(whole.type, t.ListOf)
            and whole.type.kind not in HEAPS
            and (is_place(whole) or isinstance(whole, n.Invoke))
        )
        if self._removes and not is_list:
            raise Refusal("an iterator over anything but a list, in a program that removes through iterators")
        items = self.listed(whole)
        type_ = self.iterator_type(t.inner_types(items.type))
        made = self.iterators.over(items if is_list else self.call("copy", items))
        return n.Call("object.view", (made,), type_)

    def listed(self, expr: n.Expr) -> n.Expr:
        made = self.method_call(expr, "iterator", []) if self.iterators.methods else None
        return self.iterators.drained(made) if made and iterated(made.type) else super().listed(expr)

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        """An object that is only `Iterable` cannot be changed through that, so its items stand for it."""
        is_listed = isinstance(required(wanted), t.ListOf) and isinstance(expr.type, t.ObjectOf)
        if is_listed and isinstance(expr.type, t.ObjectOf) and expr.type.of.special("iter"):
            expr = self.listed(expr) if self.own_containers.isdisjoint(expr.type.of.lineage()) else expr
        return super().coerce(expr, wanted)
