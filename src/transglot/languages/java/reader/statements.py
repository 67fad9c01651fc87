"""Java's statements and methods."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import traversal
from transglot.ir import types as t
from transglot.ir.constants import text
from transglot.ir.flow import completes, left_early
from transglot.ir.lattice import is_known, map_type, optional, with_inner
from transglot.ir.places import is_cheap, temporary
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.java.reader.exceptions import JavaExceptions
from transglot.languages.java.reader.nulls import (
    MEETS_NULL,
    NullArguments,
    is_null,
    null_depths,
    nullable_names,
)
from transglot.languages.java.reader.types import (
    BOXES,
    NUMBER,
    refined,
    type_name,
    with_dimensions,
)
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_statements import Arm
from transglot.languages.reading.spaces import space_named
from transglot.syntax.trees import text_of, walk

_HEAD_OF_HEIR = (
    r"\b(?:class|interface|record|enum) \w+(?:<[^{;]*?>)?(?:\([^)]*\))?\s+((?:extends|implements)\b[^{;]*)"
)
_RETURNS_FROM_MAP = re.compile(r"return\s+(?:this\.)?(\w+)\.(?:get|remove)\((?:[^()]|\([^()]*\))*\)\s*;")
_RETURNS_FROM_QUEUE = re.compile(
    r"return\s+[\w.]+\.((peek|poll)\w*\(|(floor|ceiling|lower|higher)\w*\(\w+)\)\s*;"
)
_RETURNS_ITEM = re.compile(r"return\s+(?:this\.)?(\w+)\[[^][]*\]\s*;")
_ITERATING = (".iterator()", ".listIterator()", ".descendingIterator()", ".elements()", ".keys()")
_WITH_UNSET_ITEMS = rf"(\w+)(?:\s*\[\])?\s*=\s*new (?:String|{'|'.join(sorted(BOXES))})\[[^][]+\]\s*;"
_BOXED_ARRAY = re.compile(rf"\b({'|'.join(sorted(BOXES))}|BigInteger)\s*(\w+\s*)?\[")


def nullable(type_: Type) -> Type:
    """A reference to an object may be null anyway."""
    return type_ if isinstance(type_, t.ObjectOf | t.OptionalOf | t.Dynamic) else optional(type_)


def _with_null_items(type_: Type, depth: int) -> Type:
    if not isinstance(type_, t.ListOf | t.MapOf) or not depth or not is_known(type_):
        return type_
    *key, item = t.inner_types(type_)
    may_be_null = optional if key and item != t.ANY else nullable  # In a map, a null differs from no entry.
    return with_inner(type_, [*key, may_be_null(item) if depth == 1 else _with_null_items(item, depth - 1)])


def _only_returned(method: Node) -> list[Node]:
    """What a getter returns."""
    body = parts(method.child_by_field_name("body"))
    return parts(body[0]) if [each.type for each in body] == ["return_statement"] else []


class JavaStatements(JavaExceptions):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._nullable: set[str] = set()
        self._fixed_lists: dict[n.Variable, Sequence[n.Expr]] = {}
        """Local arrays that are used only once, and so hold what they were made with."""
        self.nullable_anywhere = set(MEETS_NULL.findall(code)) if "null" in code else set()
        self._null_depths = null_depths(code)
        self._yields: list[Callable[[n.Expr], n.Body]] = []

    @cached_property
    def null_arguments(self) -> NullArguments:
        return NullArguments(self.roots, lambda method: n.Caution.DOMAIN in self.cautions_at(method))

    @cached_property
    def extended(self) -> set[str]:
        """The names of the classes and interfaces that others extend or implement."""
        heads = self.code.found(_HEAD_OF_HEIR)
        return {name for each in heads for name in re.findall(r"\w+", each)}

    def _with_null_constants(self, type_: Type) -> Type:
        """A new array of an enumeration holds nulls, which a program that has that word may look for."""

        def marked(level: Type) -> Type:
            match level:
                case t.ListOf(t.EnumOf(home), kind=Kind.ARRAY) if home.name in self.code.found(
                    r"new (\w+)\[\w"
                ):
                    return replace(level, item=optional(level.item))
            return level

        return map_type(type_, marked) if self.module.classes and "null" in self.code else type_

    def with_null_items(self, type_: Type, name: str) -> Type:
        type_ = self._with_null_constants(type_)
        is_wary = n.Caution.DOMAIN in self.function.cautions and name in self.code.found(_WITH_UNSET_ITEMS)
        if self.supplied_at or not (depth := self._null_depths.get(name, int(is_wary))):
            return type_
        levels = list(t.nested_types(type_))
        is_flat = len(levels) == depth + 1 and getattr(levels[-2], "kind", None) is Kind.ARRAY
        is_primitive = is_flat and isinstance(levels[-1], t.Scalar) and not self.code.matches(_BOXED_ARRAY)
        # Generic code stores a null only to let go of an item, unless it also looks for one.
        is_let_go = isinstance(levels[-1], t.TypeParameter) and name not in self.code.found(
            r"(\w+)(?:\[|\.get\()[^;=]*[=!]=\s*null"
        )
        return type_ if is_primitive or is_let_go else _with_null_items(type_, depth)

    # Methods

    def generics_of(self, node: Node) -> dict[str, Type]:
        """One that is bounded by a class of the program, which has no subclasses, stands for that class."""
        found: dict[str, Type] = {}
        for each in parts(node.child_by_field_name("type_parameters")):
            name, *bound = parts(each)
            space = space_named([type_name(parts(bound[0])[0])], self.levels) if bound else None
            if bound and not space and type_name(parts(bound[0])[0]) == "Number":
                found[text_of(name)] = NUMBER
                continue
            is_extended = space and space.name in self.extended
            is_own = space and space.home and not space.generics and not is_extended
            found[text_of(name)] = (
                space.home.type
                if is_own and space and space.home
                else t.TypeParameter(text_of(name), "Comparable" in text_of(each))
            )
        return found

    def declare_function(self, node: Node, function: n.Function) -> None:
        self.generics = self.generics_of(node)
        assigned, compared = nullable_names(node)
        for parameter in parts(node.child_by_field_name("parameters")):
            if parameter.type == "spread_parameter":
                *_, written, name = parts(parameter)
                type_: Type = t.ListOf(self.type_of(written), kind=Kind.ARRAY)
                self.variadic.add(function)
            else:
                written, name = child(parameter, "type"), child(parameter, "name")
                type_ = with_dimensions(self.type_of(written), parameter.child_by_field_name("dimensions"))
            if type_ == t.ERROR and function.is_constructor:
                type_ = self.supplied_type("Cause")
            is_box = type_name(written) in BOXES
            type_ = self.with_null_items(type_, text_of(name))
            if function.special == "eq":
                type_ = function.parameters[0].type
            elif function.special == "compare" and function.home and type_name(written) == "Object":
                type_ = [e.type for e in function.home.lineage() if "compare" in e.specials][-1]
            is_nullable = text_of(name) in assigned or (text_of(name) in compared and is_box)
            type_ = self.without_raw(type_, is_given=True)
            is_reference = (
                is_box or isinstance(type_, t.Container | t.EnumOf | t.FunctionOf) or type_ == t.STR
            )
            is_nullable |= is_reference and parameter in self.null_arguments.parameters
            variable = n.Variable(text_of(name), nullable(type_) if is_nullable else type_)
            variable.passing = n.Passing.REFERENCE if type_ == t.Str(is_builder=True) else n.Passing.VALUE
            self.boxed.update([variable] * is_box)
            function.parameters.append(variable)
        if function.is_constructor:
            return
        result = with_dimensions(self.type_of(child(node, "type")), node.child_by_field_name("dimensions"))
        is_clone = function.name == "clone" and function.home and type_name(child(node, "type")) == "Object"
        result = (
            function.home.type
            if function.home and is_clone
            else self.without_raw(self._with_null_constants(result))
        )
        result = self.supplied_type("Cause") if result == t.ERROR and _only_returned(node) else result
        returned = (
            [parts(each)[0] for each in walk(node) if each.type == "return_statement" and parts(each)]
            if assigned or "null" in text_of(node) or "readLine" in text_of(node)
            else []
        )
        may_be_null = any(is_null(each) or text_of(each) in assigned for each in returned)
        may_be_null |= "null" in self.code and any(
            self.source_of(e).endswith(".readLine()") for e in returned
        )
        may_be_null |= (
            len(returned := returned or _only_returned(node)) == 1
            and (self.source_of(returned[0]).removeprefix("this.") in self.null_arguments.fields)
            and not isinstance(result, t.TypeParameter)
        )
        may_be_null |= node in self.null_arguments.results and isinstance(result, t.Str | t.Container)
        may_be_null |= not isinstance(result, t.ObjectOf) and self._returns_what_may_lack(node, function)
        is_primitive = child(node, "type").type.endswith(
            ("integral_type", "point_type", "boolean_type", "void_type")
        )
        function.result = nullable(result) if may_be_null and not is_primitive else result

    def _returns_what_may_lack(self, method: Node, function: n.Function) -> bool:
        """Straight from a map or a queue. One that looks before it takes is trusted, unless it is wary."""
        code = text_of(method)
        if (
            any(self._null_depths.get(each) == 1 for each in _RETURNS_ITEM.findall(code))
            and not self.supplied_at
        ):
            return True
        names = {*_RETURNS_FROM_MAP.findall(code)} & self.code.found(r"Map\s*<[^;=()]*>\s+(\w+)")
        is_trusted = n.Caution.DOMAIN not in function.cautions and re.search(
            r"contains|isEmpty|size|put", code
        )
        return bool(names or _RETURNS_FROM_QUEUE.search(code)) and not is_trusted and not self.supplied_at

    def enter_function(self, node: Node, function: n.Function) -> None:
        self.generics = self.generics_of(node)
        self.declaration = node
        self._nullable = set.union(*nullable_names(node))
        self.scopes[-1].update({parameter.name: parameter for parameter in function.stated})

    # Variables

    def _is_plain_iterator(self, declaration: Node) -> bool:
        """Whether it comes straight from a collection, and is only asked for its items."""
        declarator = child(declaration, "declarator")
        given, name = declarator.child_by_field_name("value"), text_of(child(declarator, "name"))
        if given is None or self.shape(given).label not in _ITERATING:
            return False
        others = re.findall(rf"(?<![.\w]){name}\b(?!\s*\.)", text_of(declaration.parent))
        declared = re.findall(rf"[>rn]\s+{name}\s*=", text_of(declaration.parent))
        return len(others) <= len(declared) and not self.space_of(self.expression(child(given, "object")))

    def _cursor(self, declaration: Node) -> n.Body | None:
        first, *others = declaration.children_by_field_name("declarator")
        kind, given = type_name(child(declaration, "type")), first.child_by_field_name("value")
        if others or not given or len(self.scopes) == 1 or space_named([kind], self.levels):
            return None
        declare = {
            "Iterator": self.declare_iterator,
            "ListIterator": self.declare_iterator,
            "Enumeration": self.declare_iterator,
            "StringJoiner": self.declare_joiner,
            "Matcher": self.declare_matcher,
        }.get(kind)
        if kind.endswith(("Iterator", "Enumeration")) and not self._is_plain_iterator(declaration):
            return None
        return declare(text_of(child(first, "name")), given) if declare else None

    def run_local_variable_declaration(self, node: Node) -> n.Body:
        written = child(node, "type")
        if made := self._cursor(node):
            return made
        base, body = self.type_of(written), n.Body()
        for declarator in node.children_by_field_name("declarator"):
            name, given = text_of(child(declarator, "name")), declarator.child_by_field_name("value")
            type_ = with_dimensions(base, declarator.child_by_field_name("dimensions"))
            type_ = self.with_null_items(type_, name)
            value = given and self.expecting(given, type_)
            type_ = (
                type_
                if not value
                else value.type
                if self.stands_in(value.type, type_)
                else refined(type_, value.type)
            )
            if isinstance(type_ := self.without_raw(type_), t.Unknown):
                raise Refusal(f"`{name}`, whose type is unknown")
            is_global = len(self.scopes) == 1
            is_nullable = name in (self.nullable_anywhere if is_global else self._nullable)
            is_nullable |= n.Caution.DOMAIN in self.function.cautions and isinstance(
                getattr(value, "type", None), t.OptionalOf
            )
            is_primitive = written.type.endswith("_type") and isinstance(type_, t.Scalar)
            variable = self.declare(name, nullable(type_) if is_nullable and not is_primitive else type_)
            is_final = "final" in text_of(node.children[0]).split() or node.type == "constant_declaration"
            variable.is_constant = is_global and is_final and value is not None
            if (
                value
                and not is_nullable
                and isinstance(value, n.Call)
                and value.op == "choose"
                and not is_global
                and not isinstance(type_, t.OptionalOf)
            ):
                value = self.present(value) if getattr(value.args[0], "op", "") == "is_empty" else value
            self.boxed.update([variable] * (type_name(written) in BOXES))
            self.views.update({id(variable): variable} if id(value) in self.views else {})
            body.append(n.Declare(variable, value and self.stored(value, variable)))
            is_named_twice = len(re.findall(rf"\b{re.escape(name)}\b", text_of(node.parent))) == 2
            if isinstance(value, n.Call) and value.op == "tuple.of" and not is_global and is_named_twice:
                self._fixed_lists[variable] = value.args
        return body

    run_constant_declaration = run_field_declaration = run_local_variable_declaration

    # Control

    def run_block(self, node: Node) -> n.Body:
        return self.block(node)

    def run_synchronized_statement(self, node: Node) -> n.Body:
        """No translation has threads."""
        return self.block(child(node, "body"))

    def run_labeled_statement(self, node: Node) -> n.Body:
        name, statement = parts(node)
        if statement.type.startswith(("for", "enhanced_for", "while", "do")):
            self.next_label = text_of(name)
            return self.statement(statement)
        with self.leavable(text_of(name)) as label:
            return left_early(self.block(statement), label)

    def run_enhanced_for_statement(self, node: Node) -> n.Body:
        items, name = self.listed(self.expression(child(node, "value"))), text_of(child(node, "name"))
        item, written = t.inner_types(items.type)[0], child(node, "type")
        with self.scope():
            target: n.Expr
            if (
                isinstance(items, n.Call)
                and items.op == "map.items"
                and isinstance(item, t.TupleOf)
                and is_cheap(items.args[0])
            ):
                key, value = temporary("key", item.items[0]), temporary("value", item.items[1])
                target = self.call("tuple.of", key, value)
                is_set = f"{name}.setValue" in text_of(node)
                self.scopes[-1][name] = (
                    self.call("tuple.of", key, self.call("map.at", items.args[0], key)) if is_set else target
                )
                target, items = (key, self.listed(items.args[0])) if is_set else (target, items)
            else:
                declared = with_dimensions(self.type_of(written), node.child_by_field_name("dimensions"))
                is_plain = isinstance(declared, t.Scalar) and not isinstance(item, t.OptionalOf)
                target = self.declare(name, declared if is_plain else item)
                self.boxed.update([target] * (type_name(written) in BOXES))
                if isinstance(items, n.Variable) and items in self._fixed_lists:
                    self.text_choices[target] = self._fixed_lists[items]
            body, label = self.loop_body(child(node, "body"))
        if isinstance(target, n.Variable) and target.type != t.inner_types(items.type)[0]:
            each = temporary("ch" if item == t.CHAR else "item", item)
            target, body = each, [n.Declare(target, self.coerce(each, target.type)), *body]
        return [n.ForEach(target, items, body, label)]

    def _switch(self, node: Node, produce: Callable[[n.Expr], n.Body] | None = None) -> n.Statement:
        subject, arms = self.present(self.expression(child(node, "condition"))), []
        by_name = self.member(subject, "name()")  # of a constant that is an object
        with self.leavable() as label, self.scope():

            def yielding(value: n.Expr) -> n.Body:
                made = produce(value) if produce else []
                return [*made, n.Jump(label)] if completes(made) else made

            self._yields += [yielding] * bool(produce)
            for group in parts(child(node, "body")):
                labels = [each for each in parts(group) if each.type == "switch_label"]
                rest = parts(group)[len(labels) :]
                if group.type == "switch_rule" and produce and rest[0].type == "expression_statement":
                    body = yielding(self.expression(parts(rest[0])[0]))
                else:
                    body = self.statements(rest)
                    body += [n.Jump(label)] * (group.type == "switch_rule" and completes(body))
                written = (value for each in labels for value in parts(each))
                values = [
                    text(text_of(each))
                    if by_name
                    else self.member(subject, text_of(each)) or self.expression(each)
                    for each in written
                ]
                arms.append(Arm(values, any(not parts(each) for each in labels), body))
            del self._yields[len(self._yields) - bool(produce) :]
        return self.switch(by_name or subject, arms, label)

    def run_switch_expression(self, node: Node) -> n.Body:
        return [self._switch(node)]

    def read_switch_expression(self, node: Node) -> n.Expr:
        result = temporary("value", t.UNKNOWN)

        def store(value: n.Expr) -> n.Body:
            result.type = self.common(result.type, value.type) or result.type
            return [n.Assign(result, value)]

        made = self._switch(node, store)
        for each in traversal.walk(made):
            if isinstance(each, n.Assign) and each.target is result:
                each.value = self.coerce(each.value, result.type)
        return n.Block([n.Declare(result), made], result)

    def run_yield_statement(self, node: Node) -> n.Body:
        if not self._yields:
            raise Refusal("`yield` outside a switch")
        return self._yields[-1](self.expression(parts(node)[0]))

    def run_return_statement(self, node: Node) -> n.Body:
        if parts(node) and parts(node)[0].type == "switch_expression":
            return [self._switch(parts(node)[0], self.returning)]
        return super().run_return_statement(node)

    def run_assert_statement(self, node: Node) -> n.Body:
        # Java skips assertions unless it is told otherwise.
        return [n.Comment(text_of(node))]
