"""The classes that stand for a language's own iterators. A program gets each on its first use."""

from collections.abc import Callable
from functools import cached_property

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.classes import member_function, new_field
from transglot.ir.constants import FALSE, TRUE, integer, text
from transglot.ir.lattice import as_ancestor, required
from transglot.ir.refusal import Place

_ITEM = t.TypeParameter("T")


def iterated(type_: t.Type) -> t.Type | None:
    """What an iterator gives. None for anything else."""
    held = required(type_)
    homes = held.of.lineage() if isinstance(held, t.ObjectOf) else ()
    seen = as_ancestor(held, next((each for each in homes if each.is_iterator), None))
    return seen.arguments[0] if seen else None


def override(method: n.Function, other: n.Function) -> None:
    for each in (other, *other.overrides):
        method.overrides.append(each)
        each.overriders.append(method)


class Iterators:
    def __init__(self, module: n.Module, here: Callable[[], Place], has_next: str, can_remove: bool) -> None:
        """`has_next` is the name of that method."""
        self._module, self._here, self._has_next, self._can_remove = module, here, has_next, can_remove
        self.methods: dict[str, n.Function] = {}
        """Those of the `interface`, once it is made."""

    def add_class(
        self, name: str, *bases: t.ObjectOf, generics: tuple[t.TypeParameter, ...] = (_ITEM,)
    ) -> n.Class:
        place = Place(self._here().line, 0)
        self._module.classes.append(n.Class(name, place, place.line, list(bases), generics))
        return self._module.classes[-1]

    def add_method(self, home: n.Class, name: str, result: t.Type = t.VOID) -> tuple[n.Function, n.Variable]:
        """With its object. It is a constructor if it has its class's name."""
        method = member_function(home, name, home.place, "new" * (name == home.name))
        method.is_implicit, method.result = True, method.result if method.is_constructor else result
        if name in self.methods:
            override(method, self.methods[name])
        self._module.functions.append(method)
        assert method.this
        return method, method.this

    @cached_property
    def interface(self) -> n.Class:
        home = self.add_class("Iterator")
        home.is_interface = home.is_iterator = True
        for name, result in ((self._has_next, t.BOOL), ("next", _ITEM)):
            self.methods[name], _ = self.add_method(home, name, result)
            self.methods[name].is_abstract = True
        if self._can_remove:
            self.methods["remove"], _ = self.add_method(home, "remove")
            self.methods["remove"].body = [n.Throw(n.Failure.UNSUPPORTED, text("remove"))]
        return home

    def of(self, item: t.Type) -> t.ObjectOf:
        return t.ObjectOf(self.interface, (item,))

    def has_next(self, iterator: n.Expr) -> n.Expr:
        return n.Invoke(self.methods[self._has_next], (iterator,))

    def next(self, iterator: n.Expr) -> n.Expr:
        made, item = n.Invoke(self.methods["next"], (iterator,)), iterated(iterator.type)
        return made if item in (None, made.type) else n.Call("instance", (made,), item or made.type)

    @staticmethod
    def drained(iterator: n.Expr) -> n.Expr:
        return n.Call("drain", (iterator,), t.ListOf(iterated(iterator.type) or t.UNKNOWN))

    def _past_end(self, this: n.Variable) -> n.Statement:
        return n.If(call("not", self.has_next(this)), [n.Throw(n.Failure.END_OF_INPUT)])

    def over(self, items: n.Expr) -> n.Expr:
        """An iterator over a list."""
        made, item = self._cursor, t.inner_types(items.type)[0]
        assert made.home
        return n.Call("instance", (n.Invoke(made, (items,)),), t.ObjectOf(made.home, (item,)))

    @cached_property
    def _cursor(self) -> n.Function:
        home = self.add_class("ListCursor", self.of(_ITEM))
        items, position = new_field(home, "items", t.ListOf(_ITEM)), new_field(home, "position", t.I32)
        made, this = self.add_method(home, home.name)
        made.parameters.append(given := n.Variable("items", items.type))
        made.body = [n.Assign(n.Member(this, items), given), n.Assign(n.Member(this, position), integer(0))]
        method, this = self.add_method(home, self._has_next, t.BOOL)
        method.body = [n.Return(call("lt", n.Member(this, position), call("len", n.Member(this, items))))]
        method, this = self.add_method(home, "next", _ITEM)
        at = n.Member(this, position)
        taken = call("list.at", n.Member(this, items), n.Update(at, call("add", at, integer(1)), True))
        method.body = [self._past_end(this), n.Return(taken)]
        if self._can_remove:
            method, this = self.add_method(home, "remove")
            at = n.Member(this, position)
            method.body = [
                n.Assign(at, call("sub", at, integer(1))),
                n.Evaluate(call("list.pop_at", n.Member(this, items), at)),
            ]
        return made

    @cached_property
    def generator(self) -> tuple[n.Function, n.Function]:
        """Of the base of generators: the method that runs to the next item, and the one that takes it."""
        home = self.add_class("Generator", self.of(_ITEM))
        item, is_ready = new_field(home, "item", _ITEM), new_field(home, "is ready", t.BOOL)
        advance, _ = self.add_method(home, "advance", t.BOOL)
        advance.is_abstract, advance.doc = True, "Runs up to the next item, and tells whether there is one."
        give, this = self.add_method(home, "give", t.BOOL)
        give.parameters.append(given := n.Variable("value", _ITEM))
        give.body = [n.Assign(n.Member(this, item), given), n.Return(TRUE)]
        method, this = self.add_method(home, self._has_next, t.BOOL)
        ready = n.Member(this, is_ready)
        method.body = [n.Assign(ready, call("or", ready, n.Invoke(advance, (this,)))), n.Return(ready)]
        method, this = self.add_method(home, "next", _ITEM)
        method.body = [
            self._past_end(this),
            n.Assign(n.Member(this, is_ready), FALSE),
            n.Return(n.Member(this, item)),
        ]
        return advance, give
