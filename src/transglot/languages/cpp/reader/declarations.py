"""C++'s declarations of variables, references, pointers and local functions."""

import re

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import field
from transglot.ir.constants import FALSE, TRUE, integer, zero_of
from transglot.ir.flow import negated
from transglot.ir.lattice import is_known, is_mutable, required
from transglot.ir.places import is_place, is_pure, kept, pinned, root_of, temporary, variable_of
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls, operands, variables
from transglot.ir.types import Type
from transglot.languages.cpp.declarations import is_const, is_static
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.lambdas import Lambdas
from transglot.languages.cpp.reader.pointers import UNBOUND
from transglot.languages.cpp.reader.spelling import (
    IS_PASSED,
    declarators,
    function_around,
    rest_of_block,
    says,
)
from transglot.languages.cpp.reader.types import (
    C_TEXT,
    ITERATOR,
    STREAM,
    Declared,
    Functor,
    holds_c_text,
    is_array,
    is_object,
    is_object_pointer,
)
from transglot.languages.cpp.templates import own_parameters
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import text_of

_MOVES = r"NAME\s*(\+\+|--|[-+<>!]=|[<>]|-(?!>))|(\+\+|--)\s*NAME(?!\s*\[)"
_IS_ALIASED = r"[=(,]\s*&\s*NAME\s*[;,)]|&\s*\w+\s*=\s*NAME\s*;"
_LETTERS = t.ListOf(t.CHAR, kind=t.Kind.ARRAY)


class Declarations(Lambdas):
    def run_type_definition(self, node: Node) -> n.Body:
        for declarator in node.children_by_field_name("declarator"):
            found = self.types.declared(self.type_of(child(node, "type")), declarator, is_const(node))
            self.define_alias(text_of(found.name), found.type, {})
        return []

    def run_alias_declaration(self, node: Node) -> n.Body:
        own = {
            each.name: self.aliases[each.name] for each in own_parameters(node) if each.name in self.aliases
        }
        self.define_alias(text_of(child(node, "name")), self.type_of(child(node, "type")), own)
        return []

    def run_static_assert_declaration(self, _: Node) -> n.Body:
        return []

    def _static_locals(self, node: Node) -> n.Body:
        """They become globals. One whose value depends on when it is made is set when it is first reached."""
        body = self._declarations(node)
        declared = [each for each in body if isinstance(each, n.Declare)]
        is_fixed = len(declared) == len(body) and all(
            is_pure(each.value)
            and all(v.is_constant and (v.is_global or is_const(node)) for v in variables(each.value))
            for each in declared
            if each.value
        )
        if is_fixed and is_const(node):
            return body
        here: n.Body = []
        if not is_fixed:
            declared = [each for each in declared if not each.variable.is_temporary]
            is_made = temporary(f"has {declared[0].variable.name}" if declared else "is made", t.BOOL)
            steps = [
                n.Assign(e.variable, e.value) if e in declared and isinstance(e, n.Declare) and e.value else e
                for e in body
            ]
            here = [n.If(negated(is_made), [*steps, n.Assign(is_made, TRUE)])]
            declared = [*(n.Declare(each.variable) for each in declared), n.Declare(is_made, FALSE)]
        for each in declared:
            variable, is_unset = each.variable, isinstance(each.variable.type, t.ObjectOf)
            variable.is_global, variable.name = True, f"{self.function.name}_{variable.name}"
            variable.is_constant &= is_fixed
            each.value = each.value or (
                n.Literal(None, variable.type) if is_unset else zero_of(variable.type)
            )
        place = self.function.home.place if self.function.home else self.function.place
        self.module.functions.append(
            n.Function("", place, body=list(declared), role=n.Role.GLOBALS, last_line=place.line)
        )
        return here

    def run_declaration(self, node: Node) -> n.Body:
        is_local = len(self.scopes) > 1
        if is_local and is_static(node):
            return self._static_locals(node)
        return self._declarations(node)

    def _declarations(self, node: Node) -> n.Body:
        base, body = self.type_of(child(node, "type")), n.Body()
        is_local = len(self.scopes) > 1
        for declarator, given in declarators(node):
            if isinstance(base, t.Container) and self._takes_comparator(declarator):
                declarator = child(declarator, "declarator")
            found = self.types.declared(base, declarator, is_const(node))
            if (
                found.type == _LETTERS
                and found.is_pointer
                and self._only_reads(text_of(found.name), given, node)
            ):
                found = found._replace(type=C_TEXT)
            is_prototype = isinstance(found.type, t.FunctionOf) and "(" in text_of(declarator) and not given
            if found.name is None or (is_prototype and "*" not in text_of(declarator).partition(")")[0][:2]):
                continue
            if found.name.type == "structured_binding_declarator" and given:
                self._bindings(found, self.expression(given), body)
            elif given and given.type == "lambda_expression" and is_local:
                self.local_function(text_of(found.name), found.type, given, body)
            elif variable := self.declare_variable(found, given, node, body):
                variable.is_constant = is_const(node) and (
                    not is_local or isinstance(variable.type, t.Scalar)
                )
        return body

    run_field_declaration = run_declaration

    @staticmethod
    def _only_reads(name: str, given: Node | None, node: Node) -> bool:
        """Whether a `char*` points to a literal, or to what the library found, and changes nothing there."""
        is_found = says(
            r"NAME\s*=\s*(std::)?(strr?chr|strstr|strpbrk)\b|strto\w+\s*\([^;]*&\s*NAME", name, node
        )
        is_written = says(
            r"([;{})]\s*\*\s*NAME(\+\+)?|NAME\s*\[[^\]]*\])\s*=(?!=)(?!\s*(std::)?str\w+\s*\()", name, node
        )
        return (given is not None and given.type == "string_literal") or (is_found and not is_written)

    def _takes_comparator(self, declarator: Node) -> bool:
        """`Heap tasks(later);` looks like a prototype."""
        return bool(self.functions(text_of(declarator.child_by_field_name("parameters")).strip("() ")))

    def first_value(self, found: Declared, given: Node | None, body: n.Body) -> n.Expr | None:
        if found.sizes and found.type != t.STR:
            return self._array(found, given, body)
        if given and given.type == "argument_list":
            return self.constructed(found.type, parts(given))
        if isinstance(found.type, Functor) and not given:
            return self.functor(found.type)
        return given and self.expecting(given, found.type)

    def declare_variable(
        self, found: Declared, given: Node | None, node: Node, body: n.Body
    ) -> n.Variable | None:
        name, value = text_of(found.name).rpartition("::")[2], self.first_value(found, given, body)
        if meaning := self._other_meaning(name, found, value, node, body):
            self.scopes[-1][name] = meaning
            return None
        type_, value = self._as_stream(name, value, node) if found.type == STREAM else (found.type, value)
        variable = self.declare(
            name, self._type_for(found._replace(type=type_), value, node) if value else type_
        )
        if not is_known(variable.type):
            raise Refusal(f"`{name}`, whose type is unknown")
        if holds_c_text(found.type) or (
            variable.type == t.STR and self._is_deduced_text(found, given, value)
        ):
            self.c_strings.add(variable)
            self.moving |= {variable} if self.is_rebound(name, node, 1) else set()
        value = self._given(variable, found, value) if value else self._without_value(variable, node)
        if value and is_const(node) and (known := folded(value, self.constants)) is not None:
            self.constants[variable] = known
        self.true_arrays += [variable] * bool(found.sizes)
        opening = value and type_ in (t.READER, t.WRITER) and self.opened(name, variable, value, node)
        body += opening or [n.Declare(variable, value)]
        if len(self.scopes) > 1 and type_ in (t.READER, STREAM):
            body += self.watch(name, variable, node)
        elif len(self.scopes) > 1 and is_object(variable.type) and says(_IS_ALIASED, name, node):
            self.scopes[-1][name] = n.Call(
                "object.view", (variable,), variable.type
            )  # It is assigned in place.
        return variable

    def _type_for(self, found: Declared, value: n.Expr, node: Node) -> Type:
        held = required(value.type)
        if not is_known(found.type) and (
            is_object_pointer(held) or (held == t.STR and self.is_c_text(value))
        ):
            return held
        is_lent = found.is_pointer and value.type != held and t.inner_types(found.type) == (held,)
        is_deduced = not is_known(found.type) or is_lent or self._is_plain_size(found.type, value, node)
        return value.type if is_deduced else found.type

    def _given(self, variable: n.Variable, found: Declared, value: n.Expr) -> n.Expr:
        """A value as the variable holds it."""
        type_ = variable.type
        if type_ != found.type and self.is_search(value):
            self.searches.add(variable)
        if isinstance(type_, t.OptionalOf) and (
            found.is_pointer or (self.lent(value) and not is_known(found.type))
        ):
            self.read_only |= set() if is_mutable(type_) else {variable}
            return value
        if found.is_reference and (is_place(value) or isinstance(value.type, t.ObjectOf | t.Container)):
            self.shared.update(filter(None, [variable, variable_of(value)] * isinstance(type_, t.Container)))
            return self.coerce(value, type_)
        return self.stored(value, variable)

    @staticmethod
    def _without_value(variable: n.Variable, node: Node) -> n.Expr | None:
        """One whose address is passed on may be read for that call."""
        name, type_ = variable.name, variable.type
        is_passed = says(r"[(,=]\s*&\s*NAME", name, node) and not says(r"scanf[^;]*&\s*NAME", name, node)
        if not is_passed and (isinstance(type_, t.Scalar | t.TypeParameter) or is_object_pointer(type_)):
            return None
        return n.Literal(None, type_) if isinstance(type_, t.FunctionOf) else zero_of(type_)

    def _is_deduced_text(self, found: Declared, given: Node | None, value: n.Expr | None) -> bool:
        is_string = re.search(r'^(std::)?string|"sv?$', text_of(given))
        return value is not None and not is_known(found.type) and not is_string and self.is_c_text(value)

    def _other_meaning(
        self, name: str, found: Declared, value: n.Expr | None, node: Node, body: n.Body
    ) -> n.Expr | Refusal | None:
        """What a name stands for, if it is an iterator, a pointer that moves, or a reference to a value."""
        if value is None:
            return self._unset_iterator(name, found.type, node, body)
        if isinstance(value, n.Call) and value.op == "address" and not is_object(value.args[0].type):
            return self.link(name, self.frozen(value.args[0], body), node, body)
        is_text = found.type == t.STR and found.is_pointer
        if found.type == t.STR and (not is_text or self.is_rebound(name, node, 1)):
            value = self.coerce(value, t.STR) if value.type == ITERATOR else value
        elif ITERATOR in (value.type, *t.inner_types(value.type)) or (
            (found.is_pointer or found.type == ITERATOR)
            and not found.sizes
            and (is_array(required(value.type)) or is_text)
            and says(_MOVES, name, node)
        ):
            return self.anchored(value, body, name)
        if found.is_reference and is_mutable(value.type) and self._may_be_replaced(value, node):
            return self.frozen(value, body)
        if found.is_reference and is_const(node) and self._follows_changes(name, value, node):
            return self.frozen(value, body)
        if not found.is_reference or is_const(node) or isinstance(value.type, t.Container):
            return None
        if is_object(value.type) and not self._is_assigned(name, node):
            return None
        if made := self.lent(value):
            args = (
                each if isinstance(each, n.Literal) or each is self.this else kept(each, body)
                for each in made.args
            )
            again = n.Invoke(made.function, tuple(args))
            value = self.assignable(
                again if again.type == value.type else n.Call("instance", (again,), value.type)
            )
            return again if isinstance(value, n.Block) else self.frozen(value, body)
        is_letter = isinstance(value, n.Call) and value.op.startswith("str.at") and is_place(value.args[0])
        return self.frozen(value, body) if is_place(value) or is_letter else None

    @staticmethod
    def _follows_changes(name: str, value: n.Expr, node: Node) -> bool:
        """Whether a constant reference to a number, text or pair is read after that may have changed."""
        root = root_of(value) if isinstance(value.type, t.Scalar | t.Str | t.TupleOf) else None
        if root is None or any(each.op != "list.at" for each in calls(value)[:1]):
            return False
        rest, whole = rest_of_block(node), re.escape(root[0].name)
        assigned = rf"\b{whole}(\[[^;=]*\])?(\.first|\.second)*\s*(\+\+|--|[-+*/%^|&]?=(?!=))"
        changes = rf"{assigned}|(\+\+|--|(sort|reverse)\(|swap\([^;]*\b){whole}\b"
        return re.search(rf"(?s)({changes})[^;]*;.*\b{name}\b", rest) is not None

    @staticmethod
    def _may_be_replaced(item: n.Expr, node: Node) -> bool:
        """Whether another may take the place of this item of a list, which a reference would then name."""
        root = root_of(item) if isinstance(item, n.Call) and item.op == "list.at" else None
        rest = rest_of_block(node)
        if root is None or not is_place(item):
            return False
        name, indices = re.escape(root[0].name), rf"(\s*\[[^][]*\]){{{root[1]}}}\s*"
        stored = rf"\b{name}{indices}=(?!=)|\bswap\s*\([^;]*\b{name}{indices}[,)]"
        return re.search(rf"{stored}|(sort|reverse)\s*\(\s*{name}\b(?!\s*\[)", rest) is not None

    def _unset_iterator(self, name: str, type_: Type, node: Node, body: n.Body) -> n.Expr | Refusal | None:
        """One that is given a value in an inner block must exist before it, so its container is sought."""
        if type_ != ITERATOR:
            return None
        rest = rest_of_block(node)
        if found := re.search(rf"\b{name}\s*=\s*(\w+)\s*\.\s*(c?begin|find|lower_bound|upper_bound)\b", rest):
            sources = set(re.findall(rf"\b{name}\s*=\s*(\w+)\s*\.", rest))
            if (
                len(sources) == 1
                and (whole := self.named(found[1]))
                and isinstance(whole.type, t.Container | t.Str)
            ):
                is_keyed = isinstance(whole.type, t.SetOf | t.MapOf)
                return self.anchored((self.macro_end if is_keyed else self.macro_begin)(whole), body, name)
        return UNBOUND

    def _as_stream(self, name: str, value: n.Expr | None, node: Node) -> tuple[Type, n.Expr | None]:
        """A string stream is its text, unless it is only read, or only written and passed on."""
        if value and not re.search(rf"\b{name}\s*(<<|\.\s*str)", text_of(node.parent)):
            return t.READER, self.call("reader.of", value)
        is_read = says(r"NAME\s*>>|getline\s*\(\s*NAME", name, node)
        if not value and not is_read and says(IS_PASSED, name, node):
            return t.WRITER, self.call("writer.buffer")
        return STREAM, value

    def is_rebound(self, name: str, node: Node, allowed: int = 0) -> bool:
        """Whether a pointer into text may be made to point into other text."""
        function = function_around(node)
        given = re.findall(
            rf"(?<![\w.>]){name}\s*=(?!=)([^;]*)", text_of(function.child_by_field_name("body"))
        )
        is_lent = bool(self.found_in_code(r"(char)\s*(?:const\s*)?\*\s*&")) and says(IS_PASSED, name, node)
        is_foreign = any(re.search(r'["(]|NULL|nullptr', each) for each in given[allowed:])
        return is_lent or is_foreign or says(r"[(,]\s*&\s*NAME\s*[,)]", name, node)

    @staticmethod
    def _is_assigned(name: str, node: Node) -> bool:
        rest = rest_of_block(node)
        return re.search(rf"(?<![\w.>]){name}\s*=(?!=)|\bswap\s*\([^;]*\b{name}\s*[,)]", rest) is not None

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
        if ITERATOR in t.inner_types(value.type):
            pair = self.anchored(value, body, names[0])
            self.scopes[-1].update(zip(names, operands(pair), strict=True))
            return
        if isinstance(value.type, t.ObjectOf):
            whole = pinned(value, body)
            value = self.call("tuple.of", *(n.Member(whole, each) for each in value.type.of.fields))
        if not isinstance(value.type, t.TupleOf) or len(names) != len(value.type.items):
            raise Refusal(f"a structured binding of {value.type}")
        if found.is_reference and is_place(value):
            whole = self.frozen(value, body)
            self.scopes[-1].update({name: field(whole, at) for at, name in enumerate(names)})
            return
        declared = [self.declare(*each) for each in zip(names, value.type.items, strict=True)]
        body.append(n.Assign(self.call("tuple.of", *declared), self.copied(value)))


def _leaves(value: n.Expr) -> list[n.Expr]:
    if isinstance(value, n.Call) and value.op == "tuple.of":
        return [leaf for part in value.args for leaf in _leaves(part)]
    return [value]
