"""C++'s functions as values: lambdas, their captures, and comparators."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.classes import member_function
from transglot.ir.constants import NULL, integer, zero_of
from transglot.ir.functional import applied
from transglot.ir.lattice import is_known, is_mutable
from transglot.ir.nodes import (
    Assign,
    Body,
    Call,
    Define,
    Evaluate,
    Expr,
    Function,
    Literal,
    Member,
    Passing,
    Return,
    Variable,
)
from transglot.ir.places import kept, rebound
from transglot.ir.refusal import Place, Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.reader.calls import GENERIC_LAMBDA, Calls
from transglot.languages.cpp.reader.spelling import code_to_come, function_around, may_change, says
from transglot.languages.cpp.reader.types import FUNCTORS, Functor, is_array
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.syntax.trees import ancestors, text_of


class Lambdas(Calls):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._lambda_values: dict[tuple[Node, Function], Expr] = {}

    def read_lambda_expression(self, node: Node) -> Expr:
        made = self._lambda_values[node, self.function] = self.function_value(node, ())
        return made

    def read_identifier(self, node: Node) -> Expr:
        """The name of a function that has no overloads is a value too."""
        match [] if self.is_variable(name := text_of(node)) else self.functions(name):
            case [only] if only.has_signature and not only.this:
                types = [each.type for each in only.parameters]
                return self.lambda_from_code(lambda names: f"{name}({', '.join(names)})", types)
        return super().read_identifier(node)

    def function_value(self, node: Node, parameters: Sequence[Type]) -> Expr:
        node = self._generic_lambda(node) or node
        if node.type == "lambda_expression":
            if re.search(r"\w\s*=|\bmutable\b", text_of(node).partition("{")[0]):
                raise Refusal("a lambda that has state of its own, and no name")
            with self.scope():
                known = self._lambda_values.get((node, self.function))
                if known:
                    return known
                self._capture_values(self.source_of(child(node, "captures")).strip("[]"), node, self.hoisted)
                own, result, body = self.lambda_parts(node, parameters)
                made = self.lambda_of(own, result, body, self._copies_for(node, own))
                assigned = rebound([made, *self.hoisted[-1:]])
                for parameter in self._references(node, own):
                    parameter.passing = Passing.REFERENCE if parameter in assigned else parameter.passing
                return made
        if (name := self._name(node)) in ("0", "NULL", "nullptr"):
            return NULL
        if node.type != "identifier" or self.is_variable(name):
            with self.looking_at(node) as value:
                if value and isinstance(value.type, t.ObjectOf | t.FunctionOf):
                    return self.as_function(value, parameters)
        if name.startswith(("ref(", "cref(", "move(")):
            return self.function_value(parts(child(node, "arguments"))[0], parameters)
        name = name.removeprefix("&")
        if symbol := FUNCTORS.get(name.partition("<")[0]):
            return self.lambda_from_code(f" {symbol} ".join, parameters)
        return self.lambda_from_code(lambda names: f"{name}({', '.join(names)})", parameters)

    def _capture_values(self, captured: str, node: Node, body: Body) -> None:
        """What a lambda takes by value keeps the value that it has now."""
        listed = captured.split(",")
        if "*this" in listed:
            raise Refusal("a lambda that copies `*this`")
        for each in parts(child(node, "captures")):
            if each.type == "lambda_capture_initializer":
                name, value = text_of(child(each, "left")), self.expression(child(each, "right"))
                is_alias = text_of(each).startswith("&")
                self.scopes[-1][name] = (
                    self.frozen(value, body) if is_alias else kept(self.copied(value), body, name)
                )
        used = dict.fromkeys(re.findall(r"\w+", text_of(child(node, "body"))))
        for name in used:
            is_copied = name in listed or ("=" in listed and f"&{name}" not in listed)
            outer = next((scope[name] for scope in reversed(self.scopes[1:]) if name in scope), None)
            if not is_copied or not isinstance(outer, Variable) or name in self.scopes[-1]:
                continue
            if self._may_differ(name, outer, node) and not is_array(outer.type):
                self.scopes[-1][name] = kept(self.copied(outer), body, f"captured {name}")

    def _may_differ(self, name: str, variable: Variable, node: Node) -> bool:
        """Whether a variable could change once a lambda has copied it, under its name or another."""
        is_lent = variable.passing is Passing.REFERENCE or (
            variable in self.function.parameters and is_mutable(variable.type) and not _is_argument(node)
        )
        has_alias = variable in self.shared or says(r"&\s*\w+\s*[=:]\s*NAME|(?<!&)&NAME", name, node)
        code = text_of(function_around(node)) if says(r"\[\s*&", name, node) else code_to_come(name, node)
        return is_lent or has_alias or _is_mutable(node) or may_change(name, code)

    def frozen(self, place: Expr, body: Body) -> Expr:
        """The same place, whatever happens later to its indices."""
        if isinstance(place, Member) and place.whole is not self.this:
            return Member(kept(place.whole, body, "owner"), place.field)
        if not isinstance(place, Call):
            return place
        if place.op == "choose":
            test, *places = place.args
            return Call(
                place.op, (kept(test, body, "is first"), *(self.frozen(e, body) for e in places)), place.type
            )
        whole, key, *rest = [*place.args, integer(0)][: max(len(place.args), 2)]
        if place.op == "map.ensure":
            key = key if isinstance(key, Literal) else kept(key, body, "key")
            body.append(Evaluate(Call(place.op, (whole := self.frozen(whole, body), key, *rest), place.type)))
            return Call("map.at", (whole, key), place.type)
        keys = (each if isinstance(each, Literal) else kept(each, body, "index") for each in place.args[1:])
        return Call(place.op, (self.frozen(whole, body), *keys), place.type)

    def _copies_for(self, node: Node, parameters: Sequence[Variable]) -> Body:
        """Of what a lambda takes by value."""
        values = (each for each in parameters if each not in self._references(node, parameters))
        return [Assign(each, self.copied(each)) for each in values if self.copied(each) is not each]

    def _references(self, node: Node, parameters: Sequence[Variable]) -> list[Variable]:
        written = parts(child(node, "declarator").child_by_field_name("parameters")) if parameters else []
        return [
            p
            for p, each in zip(parameters, written, strict=True)
            if self.types.of_parameter(each).is_reference
        ]

    def lambda_parts(self, node: Node, given: Sequence[Type] = ()) -> tuple[list[Variable], Type, Node]:
        """Its parameters, which are now in scope, its result if that is stated, and its body."""
        head = node.child_by_field_name("declarator")
        declared = []
        for at, each in enumerate(parts(head.child_by_field_name("parameters")) if head else ()):
            found = self.types.of_parameter(each)
            type_ = found.type if is_known(found.type) or at >= len(given) else given[at]
            type_ = t.CHAR if type_ == self.char_code and t.CHAR in given[at : at + 1] else type_
            if not is_known(type_):
                raise Refusal("a generic lambda")
            declared.append(self.declare(text_of(found.name) or "unused", type_))
            if found.is_reference and not (given or is_const(each) or isinstance(type_, t.Container)):
                declared[-1].passing = Passing.REFERENCE
            elif found.is_reference and isinstance(type_, t.Container):
                self.shared.add(declared[-1])
        stated = [parts(each)[0] for each in parts(head) if each.type == "trailing_return_type"]
        return declared, self.type_of(stated[0]) if stated else t.UNKNOWN, child(node, "body")

    def _comparator(self, written: Node) -> tuple[Callable[[Sequence[Type]], Expr], object]:
        name = self._name(written)
        if named := re.fullmatch(r"decltype\(&?(\w+)\)\*?", name):
            function = self.lambdas.get(named[1]) or self.parse_expression(named[1])
            return partial(self.function_value, function), self.lambdas.get(named[1], name)
        symbol = FUNCTORS.get(name.partition("<")[0])
        if symbol or isinstance(functor := self.type_of(written), Functor):
            symbol = symbol or getattr(functor, "symbol", "")
            return partial(self.lambda_from_code, f" {symbol} ".join), symbol
        if isinstance(functor, t.ObjectOf):
            self.read_now(self.spaces[functor.of], Phase.CLASSES)
        if not isinstance(functor, t.ObjectOf) or functor.of.fields:
            raise Refusal("a comparator that is chosen while the program runs")
        return partial(self.as_function, zero_of(functor)), functor

    def ordered_by(self, plain: Type, comparator: Node) -> Type:
        """A hash function only matters for keys of a class, which get it as their method."""
        if getattr(plain, "order", None) is not t.Order.UNSPECIFIED:
            return super().ordered_by(plain, comparator)
        key = t.inner_types(plain)[0]
        if isinstance(key, t.ObjectOf) and key.is_value and "hash" not in key.of.specials:
            hashing = self._comparator(comparator)[0]([key])
            method = member_function(key.of, "hash", Place(key.of.last_line, 0), "hash")
            method.result, method.is_implicit = t.I32, True
            method.body = [Return(self.coerce(applied(hashing, method.parameters), t.I32))]
            self.module.functions.append(method)
        return plain

    def local_function(self, name: str, declared: Type, node: Node, body: Body) -> None:
        captured = text_of(child(node, "captures"))[1:-1].replace(" ", "")
        if _is_mutable(node) and says(r"(?<!auto )NAME(?!\s*[(=])", name, node):
            raise Refusal("a copy of a lambda that has state of its own")
        stated = (head := node.child_by_field_name("declarator")) and head.child_by_field_name("parameters")
        if re.search(r"->\s*(?!const)[\w: ]+&", text_of(node.child_by_field_name("declarator"))) and says(
            r"NAME\s*\([^;]*\)\s*(\+\+|--|[-+*/%|&^]?=(?!=))", name, node
        ):
            raise Refusal("assigning to what a lambda returns")
        if re.search(r"\bauto\b", text_of(stated)) and captured in ("", "&"):
            self.scopes[-1][name], self.lambdas[name] = GENERIC_LAMBDA, node
            return
        with self.scope():
            self._capture_values(captured, node, body)
            parameters, result, inner = self.lambda_parts(node)
            result = declared.result if isinstance(declared, t.FunctionOf) else result
            function = self.nested_function(name, parameters, result, inner, is_named=True)
        function.body[:0] = self._copies_for(node, parameters)
        self.lambdas[name] = node
        if not _only_orders(
            name, next(each for each in ancestors(node) if each.type == "compound_statement")
        ):
            body.append(Define(function))


def _is_argument(function: Node) -> bool:
    """Of an algorithm, which is done with it at once."""
    return getattr(function.parent, "type", "") == "argument_list" and "begin" in text_of(function.parent)


def _is_mutable(function: Node) -> bool:
    return "mutable" in text_of(function.child_by_field_name("declarator"))


def _only_orders(name: str, block: Node) -> bool:
    """Whether a lambda is named only in the types and constructors of containers."""
    rest, count = re.subn(rf"decltype\({name}\)\s*>\s*\w+(\s*\({name}\))?", "", text_of(block))
    return count > 0 and len(re.findall(rf"\b{name}\b", rest)) == 1
