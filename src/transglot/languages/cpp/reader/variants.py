"""`std::variant`: asking what it holds, taking that, and `std::visit`."""

from functools import partial

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import text, zero_of
from transglot.ir.flow import negated
from transglot.ir.functional import applied
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.reader.ranges import Ranges
from transglot.languages.reading.brace_expressions import parts
from transglot.languages.reading.objects import first_that_holds, is_instance


class Variants(Ranges):
    def holds(self, variant: n.Expr, type_: t.Type) -> n.Expr:
        if not isinstance(variant.type, t.UnionOf):
            raise Refusal(f"choosing a part of {variant.type} by its type")
        if isinstance(type_, t.ObjectOf):
            return is_instance(variant, type_.of)
        return self.call("any.holds", variant, zero_of(type_))

    def alternative(self, variant: n.Expr, type_: t.Type) -> n.Expr:
        before: n.Body = []
        variant = pinned(variant, before)
        failure = n.Throw(n.Failure.STATE, text("bad variant access"))
        return n.Block(
            [*before, n.If(negated(self.holds(variant, type_)), [failure])], _taken(variant, type_)
        )

    def visited(self, visitor: Node, variant: n.Expr) -> n.Expr:
        if not isinstance(variant.type, t.UnionOf):
            raise Refusal(f"visiting {variant.type}")
        before: n.Body = []
        held = pinned(variant, before)
        choices = [(self.holds(held, e), self._visit(visitor, _taken(held, e))) for e in variant.type.items]
        return after(before, first_that_holds(choices, partial(self.call, "choose")))

    def _visit(self, visitor: Node, value: n.Expr) -> n.Expr:
        """Of an object that is made of lambdas, the one for that very type runs, or else the generic one."""
        given = (
            parts(parts(visitor)[-1])
            if visitor.type in ("compound_literal_expression", "call_expression")
            else []
        )
        if given and all(each.type == "lambda_expression" for each in given):
            generic = [each for each in given if "auto" in self.source_of(each).partition(")")[0]]
            exact = [each for each in given if each not in generic and self._takes(each, value.type)]
            if not exact + generic:
                raise Refusal(f"a visitor that must convert {value.type}")
            visitor = (exact + generic)[0]
        elif visitor.type != "lambda_expression":
            with self.looking_at(visitor) as whole:
                if whole and isinstance(whole.type, t.ObjectOf):
                    return self.method_call(whole, "operator()", [value]) or self.library(visitor)
        return applied(self.function_value(visitor, [value.type]), [value])

    def _takes(self, function: Node, type_: t.Type) -> bool:
        listed = function.child_by_field_name("declarator")
        declared = parts(listed.child_by_field_name("parameters")) if listed else []
        return [self.types.of_parameter(each).type for each in declared] == [type_]


def _taken(variant: n.Expr, type_: t.Type) -> n.Expr:
    return n.Call("downcast" if isinstance(type_, t.ObjectOf) else "any.cast", (variant,), type_)
