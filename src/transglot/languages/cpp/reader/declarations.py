"""C++'s declarations of variables, references, pointers and local functions."""

import re

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import field
from transglot.ir.constants import constant_value, integer, zero_of
from transglot.ir.lattice import is_known, is_mutable, required
from transglot.ir.places import is_place, is_pure, kept, pinned
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables
from transglot.ir.types import Type
from transglot.languages.cpp.reader.expressions import CppExpressions
from transglot.languages.cpp.reader.pointers import UNBOUND
from transglot.languages.cpp.reader.types import (
    ITERATOR,
    STREAM,
    Declared,
    is_array,
    is_const,
    is_object,
    is_object_pointer,
)
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import ancestors, text_of


class Declarations(CppExpressions):
    def run_type_definition(self, node: Node) -> n.Body:
        for declarator in node.children_by_field_name("declarator"):
            found = self.types.declared(self.type_of(child(node, "type")), declarator)
            if not is_object(found.type) or str(found.type) != text_of(found.name):
                self.types.aliases[text_of(found.name)] = found.type
        return []

    def run_alias_declaration(self, node: Node) -> n.Body:
        self.types.aliases[text_of(child(node, "name"))] = self.type_of(child(node, "type"))
        return []

    def _static_locals(self, node: Node) -> n.Body:
        """They become globals, which is right if their values do not depend on when they are made."""
        body = self._declarations(node)
        declared = [each.variable for each in body if isinstance(each, n.Declare)]
        values = [each.value for each in body if isinstance(each, n.Declare) and each.value]
        if len(declared) < len(body) or not all(
            is_pure(value) and all(v.is_constant and v.is_global for v in variables(value))
            for value in values
        ):
            raise Refusal("a static local variable whose first value is computed")
        for variable in declared:
            variable.is_global, variable.name = True, f"{self.function.name}_{variable.name}"
        holder = n.Function("", self.function.place, body=body, role=n.Role.GLOBALS)
        holder.last_line = holder.place.line
        self.module.functions.append(holder)
        return []

    def run_declaration(self, node: Node) -> n.Body:
        is_local = len(self.scopes) > 1
        if is_local and not is_const(node) and any(text_of(each) == "static" for each in node.children):
            return self._static_locals(node)
        return self._declarations(node)

    def _declarations(self, node: Node) -> n.Body:
        base, body = self.type_of(child(node, "type")), n.Body()
        is_local = len(self.scopes) > 1
        for declarator, given in declarators(node):
            is_text = (
                given is not None
                and given.type == "string_literal"
                and "pointer_declarator"
                in (declarator.type, *(each.type for each in declarator.children[:1]))
            )
            if isinstance(base, t.Container) and self._takes_comparator(declarator):
                declarator = child(declarator, "declarator")
            found = self.types.declared(base, declarator, is_const(node) or is_text)
            if found.name is None or (isinstance(found.type, t.FunctionOf) and not given):
                continue
            if found.name.type == "structured_binding_declarator" and given:
                self._bindings(found, self.expression(given), body)
            elif given and given.type == "lambda_expression":
                self._local_function(text_of(found.name), found.type, given, body)
            elif variable := self._variable(found, given, node, body):
                variable.is_constant = is_const(node) and (
                    not is_local or isinstance(variable.type, t.Scalar)
                )
        return body

    run_field_declaration = run_declaration

    def _takes_comparator(self, declarator: Node) -> bool:
        """`Heap tasks(later);` looks like a prototype."""
        return bool(self.functions(text_of(declarator.child_by_field_name("parameters")).strip("() ")))

    def first_value(self, found: Declared, given: Node | None, body: n.Body) -> n.Expr | None:
        if found.sizes and found.type != t.STR:
            return self._array(found, given, body)
        if given and given.type == "argument_list":
            return self.constructed(found.type, parts(given))
        return given and self.expression(given)

    def _variable(self, found: Declared, given: Node | None, node: Node, body: n.Body) -> n.Variable | None:
        name, type_, value = (
            text_of(found.name).rpartition("::")[2],
            found.type,
            self.first_value(found, given, body),
        )
        if type_ == STREAM and value and self._is_only_read(name, node):
            type_, value = t.READER, self.call("reader.of", value)
        if type_ == ITERATOR and not value:
            self.scopes[-1][name] = UNBOUND
            return None
        if value and (
            value.type == ITERATOR
            or (found.is_pointer and not found.sizes and is_place(value) and self._moves(name, node))
        ):
            self.declare_pointer(name, value, body)
            return None
        if (
            value
            and found.is_reference
            and is_place(value)
            and not is_const(node)
            and not isinstance(value.type, t.Container)
            and (not is_object(value.type) or self._is_assigned(name, node))
        ):
            self.scopes[-1][name] = self._frozen(value, body)
            return None
        if value and not is_known(type_) and is_object_pointer(value.type):
            type_ = required(value.type)
        if value and (not is_known(type_) or self._is_plain_size(type_, value, node)):
            type_ = value.type
        if not is_known(type_):
            raise Refusal(f"`{name}`, whose type is unknown")
        variable = self.declare(name, type_)
        if (
            value
            and found.is_reference
            and (is_place(value) or isinstance(value.type, t.ObjectOf | t.Container))
        ):
            value = self.coerce(value, type_)
            self.shared += [variable] * isinstance(type_, t.Container)
        elif value:
            value = self.stored(value, variable)
        elif not isinstance(type_, t.Scalar | t.TypeParameter) and not is_object_pointer(type_):
            value = zero_of(type_)
        if value and is_const(node) and (known := constant_value(value, self.constants)) is not None:
            self.constants[variable] = known
        self.true_arrays += [variable] * bool(found.sizes)
        self.c_strings += [variable] * (type_ == t.STR and bool(found.is_pointer or found.sizes))
        body.append(n.Declare(variable, value))
        return variable

    @staticmethod
    def _is_only_read(stream: str, node: Node) -> bool:
        return not re.search(rf"\b{stream}\s*(<<|\.\s*(str|clear))", text_of(node.parent))

    @staticmethod
    def _is_assigned(name: str, node: Node) -> bool:
        rest = text_of(node.parent).partition(text_of(node))[2]
        return re.search(rf"(?<![\w.>]){name}\s*=(?!=)|\bswap\s*\([^;]*\b{name}\s*[,)]", rest) is not None

    def _moves(self, name: str, node: Node) -> bool:
        """Whether a pointer is more than another name for its array."""
        function = next((each for each in ancestors(node) if each.type == "function_definition"), node)
        return (
            re.search(
                rf"\b{name}\s*(\+\+|--|[-+<>!]=|[<>-])|(\+\+|--)\s*{name}\b(?!\s*\[)", text_of(function)
            )
            is not None
        )

    def _is_plain_size(self, declared: Type, value: n.Expr, node: Node) -> bool:
        """A `size_t` that counts or finds items never needs its width, nor its lack of a sign."""
        if (
            declared != t.U64
            or "size_t" not in text_of(child(node, "type"))
            or n.Caution.WIDTH in self.function.cautions
        ):
            return False
        is_counter = node.parent is not None and node.parent.type == "for_statement"
        return value.type == t.I32 and (is_counter or not isinstance(value, n.Literal))

    def _frozen(self, place: n.Expr, body: n.Body) -> n.Expr:
        """The same place, whatever happens later to its indices."""
        if isinstance(place, n.Member) and place.whole is not self.this:
            return n.Member(kept(place.whole, body, "owner"), place.field)
        if not isinstance(place, n.Call):
            return place
        whole, key, *rest = [*place.args, integer(0)][: max(len(place.args), 2)]
        if place.op == "map.ensure":
            key = key if isinstance(key, n.Literal) else kept(key, body, "key")
            body.append(
                n.Evaluate(n.Call(place.op, (whole := self._frozen(whole, body), key, *rest), place.type))
            )
            return n.Call("map.at", (whole, key), place.type)
        keys = (each if isinstance(each, n.Literal) else kept(each, body, "index") for each in place.args[1:])
        return n.Call(place.op, (self._frozen(whole, body), *keys), place.type)

    def _array(self, found: Declared, given: Node | None, body: n.Body) -> n.Expr:
        item = found.type
        for _ in found.sizes:
            item = t.inner_types(item)[0]
        values = given and self.expression(given)
        is_zero = not values or all(each == zero_of(each.type) for each in _leaves(values))
        if None not in found.sizes and is_zero:
            sizes = [self.expression(size) for size in found.sizes if size]
            return self.array_of(
                [pinned(each, body, "size") for each in sizes] if len(sizes) > 1 else sizes, zero_of(item)
            )
        if values is None:
            raise Refusal("an array without a size")
        if found.sizes[0] is None or getattr(found.type, "length", None) is not None:
            return self.coerce(values, found.type)
        first = self.coerce(values, found.type)
        rest = self.call("sub", self.expression(found.sizes[0]), integer(len(t.inner_types(values.type))))
        return self.call(
            "list.concat", first, self.call("list.filled", rest, zero_of(t.inner_types(found.type)[0]))
        )

    def _bindings(self, found: Declared, value: n.Expr, body: n.Body) -> None:
        names = [text_of(each) for each in parts(found.name)]
        if isinstance(value.type, t.ObjectOf):
            whole = pinned(value, body)
            value = self.call("tuple.of", *(n.Member(whole, each) for each in value.type.of.fields))
        if not isinstance(value.type, t.TupleOf) or len(names) != len(value.type.items):
            raise Refusal(f"a structured binding of {value.type}")
        if found.is_reference and is_place(value):
            whole = self._frozen(value, body)
            self.scopes[-1].update({name: field(whole, at) for at, name in enumerate(names)})
            return
        declared = [self.declare(*each) for each in zip(names, value.type.items, strict=True)]
        body.append(n.Assign(self.call("tuple.of", *declared), self.copied(value)))

    def _local_function(self, name: str, declared: Type, node: Node, body: n.Body) -> None:
        captured = text_of(child(node, "captures"))[1:-1].replace(" ", "")
        if "mutable" in text_of(node.child_by_field_name("declarator")) or len(self.scopes) == 1:
            raise Refusal("a lambda that is global or has state of its own")
        with self.scope():
            self._capture_values(captured, node, body)
            parameters, result, inner = self.lambda_parts(node)
            result = declared.result if isinstance(declared, t.FunctionOf) else result
            function = self.nested_function(name, parameters, result, inner, is_named=True)
        by_value = (
            [
                self.types.of_parameter(each)
                for each in parts(child(node, "declarator").child_by_field_name("parameters"))
            ]
            if parameters
            else []
        )
        copies = (
            n.Assign(p, self.copied(p))
            for p, each in zip(parameters, by_value, strict=True)
            if not each.is_reference and is_mutable(p.type)
        )
        function.body[:0] = copies
        self.lambdas[name] = node
        if not _only_orders(
            name, next(each for each in ancestors(node) if each.type == "compound_statement")
        ):
            body.append(n.Define(function))

    def _capture_values(self, captured: str, node: Node, body: n.Body) -> None:
        """What a lambda takes by value keeps the value that it has now."""
        listed = captured.split(",")
        used = dict.fromkeys(re.findall(r"\w+", text_of(child(node, "body"))))
        rest = self.code.encode()[node.end_byte :].decode()
        for name in used:
            is_copied = name in listed or ("=" in listed and f"&{name}" not in listed)
            outer = next((scope[name] for scope in reversed(self.scopes[1:]) if name in scope), None)
            may_change = re.search(
                rf"\b{name}\b\s*(\+\+|--|[-+*/%|&^]?=(?!=)|[.\[])|(\+\+|--)\s*{name}\b", rest
            )
            if is_copied and isinstance(outer, n.Variable) and may_change and not is_array(outer.type):
                self.scopes[-1][name] = kept(self.copied(outer), body, f"captured {name}")


def declarators(node: Node) -> list[tuple[Node, Node | None]]:
    """Each with its value. That of a field stands beside its declarator, not in it."""
    found: list[tuple[Node, Node | None]] = []
    for at, each in enumerate(node.children):
        if (role := node.field_name_for_child(at)) == "declarator":
            found.append((each, each.child_by_field_name("value")))
        elif role == "default_value":
            found[-1] = (found[-1][0], each)
    return found


def _only_orders(name: str, block: Node) -> bool:
    """Whether a lambda is named only in the types and constructors of containers."""
    rest, count = re.subn(rf"decltype\({name}\)\s*>\s*\w+(\s*\({name}\))?", "", text_of(block))
    return count > 0 and len(re.findall(rf"\b{name}\b", rest)) == 1


def _leaves(value: n.Expr) -> list[n.Expr]:
    if isinstance(value, n.Call) and value.op == "tuple.of":
        return [leaf for part in value.args for leaf in _leaves(part)]
    return [value]
