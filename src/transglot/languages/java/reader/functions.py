"""Java's lambdas, method references and comparators."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Deferred, Operand, as_statements, field
from transglot.ir.classes import member_function, new_field
from transglot.ir.constants import NULL, integer
from transglot.ir.functional import applied
from transglot.ir.iterators import override
from transglot.ir.lattice import as_member, bind_type_parameters, required, specialised
from transglot.ir.nodes import Body, Call, Expr, Lambda
from transglot.ir.places import after, kept, pinned, temporary
from transglot.ir.refusal import Mismatch, Place, Refusal
from transglot.ir.traversal import substituted, variables
from transglot.ir.types import Type
from transglot.languages.java.reader.calls import COMPOSING, JavaCalls
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.spaces import Space, functions_named, space_named
from transglot.syntax.trees import ancestors, text_of, without_parentheses


class _Function(Deferred):
    """It can only be a function."""


class JavaFunctions(JavaCalls):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.expected: dict[Node, Type] = {}
        """The types of the places to which expressions go."""
        self._adapters: dict[n.Class, n.Function] = {}
        """For an interface: the constructor of the class that implements it by a function."""

    def deferred(self, node: Node) -> Deferred:
        plain = super().deferred(node)
        is_function = node.type in ("lambda_expression", "method_reference")
        return _Function(plain.value, plain.function) if is_function else plain

    def argument(self, operand: Operand, wanted: Type) -> Expr:
        if isinstance(operand, _Function) and isinstance(wanted, t.OptionalOf | t.ObjectOf):
            return self._implementing(operand, required(wanted))
        return super().argument(operand, wanted)

    def _abstract_method(self, type_: Type) -> n.Function | None:
        """Of an interface that a lambda can implement."""
        if not isinstance(type_, t.ObjectOf) or not type_.of.is_interface:
            return None
        groups = (group for each in self.spaces[type_.of].lineage() for group in each.functions.values())
        found = [method for group in groups for method in group if method.is_abstract]
        return found[0] if len(found) == 1 else None

    def _implementing(self, function: Deferred, wanted: Type) -> Expr:
        if isinstance(wanted, t.FunctionOf):
            return self.coerce(function.function(wanted.parameters), wanted)
        if (method := self._abstract_method(wanted)) is None or not isinstance(wanted, t.ObjectOf):
            raise Mismatch(f"a function where {wanted} is needed")
        if wanted.of not in self._adapters:
            self._adapters[wanted.of] = self._adapter(wanted.of, method)
        make, given = (
            self._adapters[wanted.of],
            dict[Type, Type](zip(wanted.of.type_parameters, wanted.arguments, strict=False)),
        )
        value = self._implementing(function, specialised(make.parameters[0].type, given))
        bind_type_parameters(make.parameters[0].type, value.type, given)
        made: Expr = n.Invoke(make, (value,))
        return Call("instance", (made,), specialised(made.type, given)) if given else made

    def _adapter(self, interface: n.Class, method: n.Function) -> n.Function:
        base = t.ObjectOf(interface, interface.type_parameters)
        place = Place(interface.last_line, 0)
        home = n.Class(f"Lambda{interface.name}", place, place.line, [base], interface.type_parameters)
        self.spaces[home] = Space(home.name, home=home, bases=[self.spaces[interface]])
        make, own = member_function(home, home.name, place, "new"), member_function(home, method.name, place)
        own.parameters += [
            n.Variable(each.name, as_member(each.type, method.home, base)) for each in method.stated
        ]
        own.result = as_member(method.result, method.home, base)
        held = new_field(home, "function", t.FunctionOf(tuple(each.type for each in own.stated), own.result))
        make.parameters.append(given := n.Variable(held.name, held.type))
        assert make.this and own.this
        make.body = [n.Assign(n.Member(make.this, held), given)]
        value = applied(n.Member(own.this, held), own.stated)
        own.body = [n.Evaluate(value) if own.result == t.VOID else n.Return(value)]
        override(own, method)
        make.is_implicit = own.is_implicit = True
        self.module.classes.append(home)
        self.module.functions += [make, own]
        return make

    def expecting(self, node: Node, wanted: Type) -> Expr:
        self.expected[node] = wanted
        if without_parentheses(node).type == "ternary_expression":
            return self.expression(node)
        return super().expecting(node, wanted)

    def _expected_function(self, node: Node) -> Type | None:
        """That of the place to which it goes, or of the items of the container that it goes into."""
        for each in (node, *ancestors(node)):
            owner = each.child_by_field_name("object") if each.type == "method_invocation" else None
            wanted = self.expected.get(each) or getattr(self._read.get(owner or each), "type", t.VOID)
            if found := [
                level
                for level in t.nested_types(wanted)
                if isinstance(level, t.FunctionOf) or self._abstract_method(level)
            ]:
                return found[0]
        return None

    def read_lambda_expression(self, node: Node) -> Expr:
        if (function := self._expected_function(node)) is None:
            raise Refusal("a lambda whose type is not declared")
        return self._implementing(self.deferred(node), function)

    read_method_reference = read_lambda_expression

    def read_method_invocation(self, node: Node) -> Expr:
        """Also a function that is put together from others."""
        owner, name = node.child_by_field_name("object"), text_of(child(node, "name"))
        if owner and name == "compare" and self.source_of(owner).startswith("Comparator."):
            before: Body = []
            sides = [pinned(self.expression(each), before) for each in parts(child(node, "arguments"))]
            return after(before, applied(self.function_value(owner, [each.type for each in sides]), sides))
        if made := self._typed_by_result(node):
            return made
        if not owner or not COMPOSING.fullmatch(name) or self._path(owner):
            return super().read_method_invocation(node)
        with self.looking_at(owner) as first:
            if first is None or not isinstance(function := required(first.type), t.FunctionOf):
                return super().read_method_invocation(node)
            return self.function_value(node, function.parameters)

    def _typed_by_result(self, node: Node) -> Expr | None:
        """A generic function that is given nothing but lambdas takes its types from where its result goes."""
        owner, wanted = node.child_by_field_name("object"), self.expected.get(node, t.VOID)
        if not t.inner_types(wanted):
            return None
        operands, name = (
            list(map(self.deferred, parts(child(node, "arguments")))),
            text_of(child(node, "name")),
        )
        space = owner and self.own_space(owner)
        found = functions_named(name, [space.lineage()]) if space else [] if owner else self.functions(name)
        if len(found) != 1 or not all(isinstance(each, _Function) for each in operands):
            return None
        given: dict[Type, Type] = {}
        bind_type_parameters(found[0].result, wanted, given)
        return self.invoke_among(found, operands, given=given) if operands else None

    def _composed(self, node: Node, parameters: Sequence[Type]) -> Expr | None:
        label, given = self.shape(node).label, parts(child(node, "arguments"))
        own, before = tuple(map(temporary, "ab" if len(parameters) == 2 else "xyz", parameters)), Body()

        def of(function: Node, args: Sequence[Expr] = own) -> Expr:
            args = [pinned(each, before) for each in args]
            return applied(self.function_value(function, [each.type for each in args]), args)

        match label, given:
            case "Function.identity()" | "UnaryOperator.identity()" | "IntUnaryOperator.identity()", []:
                value: Expr = own[0]
            case ("Predicate.not()", [_]) | (".negate()", []):
                value = self.call("not", of(given[0] if given else child(node, "object")))
            case ".and()" | ".or()", [other]:
                value = self.call(label.strip(".()"), of(child(node, "object")), of(other))
            case ".compose()", [other]:
                value = of(child(node, "object"), [of(other)])
            case ".andThen()", [other]:
                first = of(child(node, "object"))
                before += as_statements(first) if first.type == t.VOID else []
                value = of(other, own if first.type == t.VOID else [first])
            case _:
                return self._comparator(node, parameters)
        return Lambda(own, after(before, value))

    def function_value(self, node: Node, parameters: Sequence[Type]) -> Expr:
        node = without_parentheses(node)
        if node.type == "null_literal":
            return NULL
        if node.type == "cast_expression":
            return self.function_value(child(node, "value"), parameters)
        if node.type == "method_reference":
            owner, name = re.sub(r"\s*::\s*", "::", text_of(node)).rsplit("::", 1)
            if owner == "String" and len(parameters) == 1 and parameters[0] == t.UNKNOWN:
                parameters = [t.STR]
            if name == "new" and owner.endswith("[]"):
                return self.lambda_from_code(
                    lambda names: f"new {owner.replace('[', '[' + names[0], 1)}", parameters
                )
            if name == "new":
                return self.lambda_from_code(lambda names: f"new {owner}({', '.join(names)})", parameters)
            if self._is_bound_early(node, owner):
                with self.scope():
                    self.scopes[-1]["receiver__"] = kept(
                        self.expression(parts(node)[0]), self.hoisted, "receiver"
                    )
                    return self.lambda_from_code(
                        lambda names: f"receiver__.{name}({', '.join(names)})", parameters
                    )
            is_static = owner == "this" or "." in owner or self.is_variable(owner)
            calls = [
                lambda names: f"{owner}.{name}({', '.join(names)})",
                lambda names: f"{names[0]}.{name}({', '.join(names[1:])})",
            ]
            try:
                if (space := space_named([owner], self.levels)) and any(
                    each.is_method for each in functions_named(name, [space.lineage()])
                ):
                    return self.lambda_from_code(calls[1], parameters)
                return self.lambda_from_code(calls[0], parameters)
            except Refusal:
                if is_static and "Entry" not in owner:
                    raise
                return self.lambda_from_code(calls[1], parameters)
        if self.source_of(node) == "String.CASE_INSENSITIVE_ORDER":
            return self.lambda_from_code(
                lambda names: "{}.compareToIgnoreCase({})".format(*names), [t.STR] * 2
            )
        if node.type == "method_invocation" and (composed := self._composed(node, parameters)):
            return self._with_present_values(composed, node)
        methods = [m for body in parts(node) if body.type == "class_body" for m in parts(body)]
        function = methods[0] if len(methods) == 1 else node
        if methods and function.type != "method_declaration":
            raise Refusal("an anonymous class in place of a function, with more in it than one method")
        if function.type not in ("lambda_expression", "method_declaration"):
            return self.as_function(self.expression(node), parameters)
        listed = child(function, "parameters")
        names = (
            [each.child_by_field_name("name") or each for each in parts(listed)]
            if listed.child_count
            else [listed]
        )
        if len(names) != len(parameters):
            raise Mismatch(f"a function of {len(names)} parameters")
        with self.scope():
            declared = [
                self.declare(text_of(name), type_) for name, type_ in zip(names, parameters, strict=True)
            ]
            result = required(getattr(required(self.expected.get(node, t.VOID)), "result", t.VOID))
            is_curried = isinstance(result, t.FunctionOf)
            return self.lambda_of(declared, result if is_curried else t.UNKNOWN, child(function, "body"))

    def _is_bound_early(self, reference: Node, owner: str) -> bool:
        """Whether what stands before `::` could come out otherwise by the time of the call."""
        if parts(reference)[0].type in ("method_invocation", "object_creation_expression", "array_access"):
            return True
        names = owner.removeprefix("this.").split(".")
        assigned = rf"(?:[;{{}}).]|->)\s*(?:{'|'.join(map(re.escape, names))})\s*\+?=[^=]"
        return (
            self.is_variable(names[0])
            and not _is_called_at_once(reference)
            and re.search(assigned, self.code) is not None
        )

    def _with_present_values(self, function: Expr, node: Node) -> Expr:
        """In `step = step.andThen(next)`, the new function calls the old one."""
        method = next((each for each in ancestors(node) if each.type == "method_declaration"), node)
        named = (each for each in variables(function) if isinstance(required(each.type), t.FunctionOf))
        changing = [
            each
            for each in dict.fromkeys(named)
            if re.search(rf"[;{{)]\s*{re.escape(each.name)}\s*=[^=]", text_of(method))
        ]
        return substituted(
            function, {each: kept(each, self.hoisted, f"earlier {each.name}") for each in changing}
        )

    def _is_plain_order(self, comparator: Node) -> bool:
        """Whether it looks at each side once."""
        return self.source_of(comparator).endswith("Order()")

    def _comparator(self, node: Node, parameters: Sequence[Type]) -> Expr | None:
        """One that is put together from `Comparator`'s methods."""
        label, operands = (
            self.shape(node).label,
            [each for each in (node.child_by_field_name("object"), *parts(child(node, "arguments"))) if each],
        )
        name, given = label.rpartition(".")[2].removesuffix("()"), operands[1:]
        a, b = both = tuple(map(temporary, "ab", parameters)) if len(parameters) == 2 else (NULL, NULL)
        if a is NULL:
            return None

        def by(comparator: Node, left: Expr, right: Expr) -> Expr:
            return applied(self.function_value(comparator, parameters), [left, right])

        def ranked(keys: Sequence[Expr], comparator: Node | None = None) -> Expr:
            if comparator is None:
                return self.call("compare", *keys)
            before: Body = []
            keys = [
                each if self._is_plain_order(comparator) else pinned(each, before, "key") for each in keys
            ]
            return after(before, applied(self.function_value(comparator, [e.type for e in keys]), keys))

        def by_key(key: Node, *comparator: Node) -> Expr:
            function = self.function_value(key, parameters[:1])
            return ranked([applied(function, [each]) for each in both], *comparator)

        match name, given:
            case "naturalOrder" | "reverseOrder", []:
                value = self.call("compare", *(both if name == "naturalOrder" else both[::-1]))
            case "comparingByKey" | "comparingByValue", order:
                value = ranked([field(each, int(name == "comparingByValue")) for each in both], *order)
            case "comparing" | "comparingInt" | "comparingLong" | "comparingDouble", [key, *order]:
                value = by_key(key, *order)
            case ("reversed", []) | ("reverseOrder", [_]):
                value = by(operands[-1], b, a)
            case "thenComparing" | "thenComparingInt" | "thenComparingLong" | "thenComparingDouble", [
                key,
                *order,
            ]:
                first = by(operands[0], a, b)
                try:
                    second = by_key(key, *order)
                except Refusal:
                    if order:
                        raise
                    second = by(key, a, b)
                value = self.call("choose", self.call("ne", first, integer(0)), first, second)
            case _:
                return None
        return Lambda(tuple(variables(both)), value)


def _is_called_at_once(function: Node) -> bool:
    """As the argument of a loop over items is."""
    caller = function.parent.parent if function.parent else None
    return caller is not None and text_of(caller.child_by_field_name("name")) in ("forEach", "map", "filter")
