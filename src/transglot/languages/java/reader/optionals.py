"""Java's `Optional`: a value that may be null, whose type is marked so that its methods are known."""

from collections.abc import Callable

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, forced
from transglot.ir.constants import NULL, TRUE, text
from transglot.ir.functional import applied
from transglot.ir.lattice import optional, required
from transglot.ir.places import after, kept, pinned
from transglot.languages.java.reader.iteration import JavaIteration


class JavaOptionals(JavaIteration):
    def macro_maybe(self, value: n.Expr) -> n.Expr:
        marked = t.OptionalOf(required(value.type), is_wrapper=True)
        match value:
            case n.Block(body, inner):
                return n.Block(body, self.macro_maybe(inner))
            case n.Literal(None):
                return n.Literal(None, marked)
            case n.Call(op, args, t.OptionalOf()):
                return n.Call(op, args, marked)
        if isinstance(value.type, t.ObjectOf):  # It may be null as it is.
            return n.Call("object.view", (value,), marked)
        return n.Call("list.view" if isinstance(value.type, t.OptionalOf) else "convert", (value,), marked)

    def _opened(self, maybe: Operand, before: n.Body) -> tuple[n.Expr, n.Expr]:
        """Whether it is empty, and else its item. Both are cheap."""
        value = forced(maybe)
        while isinstance(value, n.Call) and value.op == "list.view":
            value = value.args[0]
        value = pinned(value, before, "found")
        if isinstance(value, n.Call) and value.op == "choose":
            value = kept(value, before, "found")
        return self.call("is_null", value), self.present(value)

    def _either(self, maybe: Operand, otherwise: n.Expr, use: Callable[[n.Expr], n.Expr]) -> n.Expr:
        before: n.Body = []
        is_empty, item = self._opened(maybe, before)
        return after(before, self.call("choose", is_empty, otherwise, use(item)))

    def lazy_maybe_mapped(self, maybe: Operand, change: Deferred) -> n.Expr:
        made = self._either(maybe, NULL, lambda item: applied(change.function([item.type]), [item]))
        return self.macro_maybe(made)

    def lazy_maybe_filtered(self, maybe: Operand, test: Deferred) -> n.Expr:
        def tested(item: n.Expr) -> n.Expr:
            return self.call("choose", applied(test.function([item.type]), [item]), item, NULL)

        return self.macro_maybe(self._either(maybe, NULL, tested))

    def lazy_or_else(self, maybe: Operand, make: Deferred) -> n.Expr:
        other = applied(make.function([]), [])
        wanted = optional if isinstance(other.type, t.OptionalOf) else required
        return self._either(maybe, other, lambda item: self.coerce(item, wanted(item.type)))

    def lazy_if_present(self, maybe: Operand, use: Deferred, *otherwise: Deferred) -> n.Expr:
        before: n.Body = []
        is_empty, item = self._opened(maybe, before)
        body = as_statements(applied(use.function([item.type]), [item]))
        other = [step for each in otherwise for step in as_statements(applied(each.function([]), []))]
        return n.Block([*before, n.If(self.call("not", is_empty), body, other)], n.NOTHING)

    def or_throw(self, maybe: Operand, failing: n.Body) -> n.Expr:
        before: n.Body = []
        is_empty, item = self._opened(maybe, before)
        return n.Block([*before, n.If(is_empty, failing)], item)

    def macro_gotten(self, maybe: n.Expr, is_meant_to_throw: n.Expr) -> n.Expr:
        is_caught = n.Caution.DOMAIN in self.function.cautions or "NoSuchElementException" in self.code
        is_search = isinstance(maybe, n.Call) and maybe.op == "choose"  # It fails by itself.
        if is_caught or (is_meant_to_throw == TRUE and not is_search):
            return self.or_throw(maybe, [n.Throw(n.Failure.KEY, text("No value present"))])
        return self.present(maybe)

    def macro_required(self, value: n.Expr, *message: n.Expr) -> n.Expr:
        """`Objects.requireNonNull`."""
        if not isinstance(value.type, t.OptionalOf | t.ObjectOf):
            return value
        return self.or_throw(value, [n.Throw(n.Failure.KEY, *map(self.macro_text, message))])

    def macro_text(self, value: n.Expr) -> n.Expr:
        if not getattr(value.type, "is_wrapper", False):
            return super().macro_text(value)
        return self._either(
            value,
            text("Optional.empty"),
            lambda item: self.call("concat", text("Optional["), self.macro_text(item), text("]")),
        )
