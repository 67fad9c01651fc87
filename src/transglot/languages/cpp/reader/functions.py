"""The parameters and results of C++'s functions."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import NULL, integer
from transglot.ir.lattice import is_known, item_of
from transglot.ir.places import kept
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Type
from transglot.languages.cpp.declarations import is_const
from transglot.languages.cpp.reader.cursors import Cursors
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.pointers import place_type, pointer, position_in
from transglot.languages.cpp.reader.scheduling import generics_in
from transglot.languages.cpp.reader.spelling import (
    STEPS,
    function_declarator,
    name_node,
    parameters_of,
    path_of,
    says,
    segments,
    template_headers,
)
from transglot.languages.cpp.reader.types import (
    C_TEXT,
    ITERATOR,
    STREAM,
    Cursor,
    Declared,
    cursor_into,
    holds_c_text,
    is_array,
    is_object,
    is_object_pointer,
    pointer_to,
)
from transglot.languages.cpp.templates import header_parameters, own_parameters
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.syntax.trees import ancestors, text_of

_NULL = r"(?:NULL|nullptr|0)\b"
_GIVEN_NULL = r"\b(\w+)\s*\((?=[^;{()]*\b(?:NULL|nullptr)\b)"
_NULL_TEST = rf"(\bif\s*\(|!|&&|\|\|)\s*NAME\s*[)&|?]|NAME\s*(\?|[=!]=\s*{_NULL})"


class Binding(NamedTuple):
    """What the parameters of a template stand for."""

    types: Mapping[str, Type]
    values: Mapping[str, n.Expr]


class Functions(Cursors):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.bindings: dict[n.Function, Binding] = {}
        self._by_value: set[n.Variable] = set()
        self._pointers: set[n.Variable] = set()
        """The parameters that are a pointer to one value."""
        self._objects: set[n.Variable] = set()
        """Those that refer to an object, which stays the caller's when it is assigned to."""

    # Templates

    def generics_of(self, node: Node) -> dict[str, Type]:
        """Those of the template headers on a declaration, the outermost first."""
        listed = [header_parameters(each) for each in template_headers(node)][::-1]
        if None in listed:
            raise Refusal("a template parameter that is a pack or a template")
        names = (one.name for each in listed for one in each or () if one.type is None)
        return {name: t.TypeParameter(name, is_ordered=node.type == "function_definition") for name in names}

    def read_template(self, node: Node) -> None:
        own, around = self.generics_of(node), generics_in(self.space)
        if all(each.type != "field_declaration_list" for each in ancestors(node)):
            # Outside its class, a member may have other names for the class's parameters.
            own |= dict(zip(own, around.values(), strict=False))
        types, values = self.bindings.get(self.function, ({}, {}))
        self.aliases = {**around, **own, **types}
        self.scopes[0] = (
            ChainMap(dict[str, n.Expr | Refusal](values), self.scopes[0]) if values else self.scopes[0]
        )

    # Signatures

    def declare_function(self, node: Node, function: n.Function, prototype: Node | None = None) -> None:
        self.read_template(node)
        listed = self.own_parameters(function, node)
        declared = list(map(self.types.of_parameter, listed))
        for at, (written, found) in enumerate(zip(listed, declared, strict=True)):
            if (whole := self.container_of(at, declared, function, node)) is None:
                function.parameters.append(self._parameter(written, found, node))
                continue
            made = n.Variable(text_of(found.name) or "unused", place_type(whole.type))
            made.passing = (
                n.Passing.REFERENCE if found.is_reference and not is_const(written) else made.passing
            )
            function.parameters.append(made)
            self.cursors[made] = whole
        with self.scope():
            self.scopes[-1].update((each.name, each) for each in function.stated)
            function.result = self._result(node, function)
        pairs = zip(self.own_parameters(function, prototype or node), listed, strict=True)
        given = (
            a.child_by_field_name("default_value") or b.child_by_field_name("default_value") for a, b in pairs
        )
        if defaults := list(filter(None, given)):
            function.defaults += [n.NOTHING] * len(defaults)
            self.later(
                Phase.GLOBALS, function, self.space, lambda: self._read_defaults(function, node, defaults)
            )

    def _read_defaults(self, function: n.Function, node: Node, defaults: Sequence[Node]) -> None:
        """They may name constants and constructors, so they are read after those."""
        self.read_template(node)
        function.has_signature, self.this = False, None
        types = [each.type for each in function.parameters[-len(defaults) :]]
        function.defaults[:] = map(self.coerce, map(self.expecting, defaults, types), types)
        function.has_signature = True
        pairs = zip(function.parameters[::-1], defaults[::-1], strict=False)
        self.searches.update(each for each, default in pairs if text_of(default).endswith("npos"))

    def own_parameters(self, function: n.Function, node: Node) -> list[Node]:
        """Without those that a free operator has for its stream or object, and the mark of a postfix one."""
        listed = parameters_of(node)[self.implied.get(function, 0) :]
        return listed[:-1] if is_postfix(node) else listed

    def _result(self, node: Node, function: n.Function) -> Type:
        if function.is_constructor or function.special == "text" or function in self.printers:
            return function.result if function.is_constructor else t.STR
        declarator = child(node, "declarator")
        written = node.child_by_field_name("type") or segments(declarator)[-1].child_by_field_name("type")
        result, is_pointer = self.type_of(written) if written else t.VOID, False
        while not declarator.type.endswith("function_declarator"):
            if declarator.type.endswith("pointer_declarator"):
                result, is_pointer = pointer_to(result, is_read_only=True), True
            elif declarator.type.endswith("reference_declarator"):
                self.lending.add(function)
            declarator = parts(declarator)[-1]
        for stated in (each for each in parts(declarator) if each.type == "trailing_return_type"):
            result = t.UNKNOWN if "decltype" in text_of(stated) else self.type_of(parts(stated)[0])
        body = node.child_by_field_name("body")
        if body and not re.search(r"\b(return|throw|exit|abort)\b|\bassert\s*\(\s*(false|0)", text_of(body)):
            return t.VOID  # It can only be called for its effects.
        is_pointer |= result is C_TEXT
        wholes = [self.cursors[each].type for each in function.parameters if each in self.cursors]
        is_bound = re.fullmatch(r"c?(begin|end)", function.name) and not function.stated and item_of(result)
        if is_pointer and (is_bound or any(item_of(each) == item_of(result) for each in wholes)):
            result = cursor_into(result)
        if isinstance(result, Cursor):
            self.cursor_results[function] = None
            return place_type(result.whole)
        if is_pointer and is_array(result) and _returns_one(body):
            self.lending.add(function)
            return t.OptionalOf(t.inner_types(result)[0])
        self.c_strings |= {function} if result is C_TEXT else set()
        return t.I32 if function.special == "compare" else result

    def _parameter(self, node: Node, found: Declared, function: Node) -> n.Variable:
        if not is_known(found.type) or ITERATOR in t.nested_types(found.type):
            raise Refusal(f"a parameter of the type `{text_of(child(node, 'type'))}`")
        variable, is_reference = n.Variable(text_of(found.name) or "unused", found.type), found.is_reference
        if found.type == STREAM:
            is_read = says(r"NAME\s*>>|getline", variable.name, function) or "istring" in text_of(node)
            variable.type = t.READER if is_read else t.WRITER
        if (
            found.is_pointer
            and not found.sizes
            and is_array(found.type)
            and self._is_single(variable, function)
        ):
            item = t.inner_types(found.type)[0]
            if not self._may_be_null(variable.name, node, function):
                variable.type, is_reference = item, True
                self._pointers.add(variable)
            elif isinstance(item, t.Container) and not is_array(item):
                variable.type, is_reference = t.OptionalOf(item), True
                return variable
        if holds_c_text(found.type):
            self.c_strings.add(variable)
        if "&&" in text_of(node) or isinstance(variable.type, t.FunctionOf):
            return variable
        if not is_reference:
            self._by_value.add(variable)
        elif isinstance(variable.type, t.Container) and not is_array(variable.type):
            self.shared.add(variable)
        elif is_object(variable.type) and not is_const(node):
            self._objects.add(variable)
        elif variable.type not in (t.READER, t.WRITER) and not found.sizes:
            is_fixed = is_const(node) and not (
                variable in self.c_strings and re.search(r"\*\s*[&*]", text_of(node))
            )
            variable.passing = variable.passing if is_fixed else n.Passing.REFERENCE
        return variable

    def _may_be_null(self, name: str, parameter: Node, function: Node) -> bool:
        is_given = path_of(name_node(function) or function)[-1] in self.found_in_code(_GIVEN_NULL)
        return (
            is_given
            or bool(parameter.child_by_field_name("default_value"))
            or says(_NULL_TEST, name, function)
        )

    def _is_single(self, parameter: n.Variable, function: Node) -> bool:
        """Whether a pointer stands for one value rather than an array."""
        name, item = parameter.name, t.inner_types(parameter.type)[0]
        if is_object_pointer(item) and says(
            r"NAME\s*=[^;=]*&[^;]*->|\*\*\s*\w+\s*=\s*NAME\s*;", name, function
        ):
            return True
        as_array = r"NAME\s*(\[|[-+<>](?![>=])|[-+<>]=|\+\+|--|=(?!=))|(\+\+|--|[-+=])\s*NAME(?!\s*->)"
        body = re.sub(
            rf"\(\s*\*\s*{name}\s*\)|\*\s*{name}\b(?!\s*(\+\+|--|\[))",
            "value",
            text_of(function.child_by_field_name("body")),
        )
        if re.search(as_array.replace("NAME", rf"(?<![\w.]){name}\b"), body) or re.search(
            rf"\b(mem|str)\w+\s*\([^;]*\b{name}\b", body
        ):
            return False
        is_reached = isinstance(item, t.Container) and not is_array(item)
        is_reached |= says(r"\*\s*NAME|NAME\s*->", name, function)
        callees = re.findall(rf"(\w+)\s*\((?:[^;()]*,)?\s*{name}\s*[,)]", body)
        takes_one = any(
            p in self._pointers and p.type == item
            for e in callees
            for f in self.functions(e)
            for p in f.parameters
        )
        return is_reached or takes_one

    # Bodies

    def enter_function(self, node: Node, function: n.Function) -> n.Body:
        self.read_template(node)
        self.start_settings(node)
        start = self._arguments(node) if function.role is n.Role.ENTRY else []
        start += self.watch("cin", self.call("stdin"), node)
        for name, value in self.bindings[function].values.items() if function in self.bindings else ():
            start += self.declare_constant(name, value) if says("NAME", name, node) else []
        for parameter in function.stated:
            self.scopes[-1][parameter.name] = self._meaning_of(parameter, node, start)
        for name, array in array_lengths(node).items():
            self.scopes[-1][name] = self.call("len", self.expression(self.parse_expression(array)))
        return start

    def declare_constant(self, name: str, value: n.Expr) -> n.Body:
        variable = self.declare(name, value.type)
        variable.is_constant, self.constants[variable] = True, folded(value, {}) or 0
        return [n.Declare(variable, value)]

    def _meaning_of(self, parameter: n.Variable, node: Node, start: n.Body) -> n.Expr:
        name = parameter.name
        if whole := self.cursors.get(parameter):
            return position_in(whole, parameter)
        if parameter in self._objects:
            return n.Call("object.view", (parameter,), parameter.type)
        is_text = parameter in self.c_strings and parameter.type == t.STR
        if is_text and (parameter.passing is n.Passing.REFERENCE or self.is_rebound(name, node)):
            self.moving.add(parameter)
        elif (
            (is_text or is_array(parameter.type))
            and parameter not in self._pointers
            and says(STEPS, name, node)
        ):
            return pointer("position", parameter, kept(integer(0), start, f"{name} at"))
        if parameter in self._by_value and (copy := self.copied(parameter)) is not parameter:
            start.append(n.Assign(parameter, copy))
        start += self.watch(name, parameter, node) if parameter.type == t.READER else []
        return self.link(name, parameter, node, start) if parameter in self._pointers else parameter

    def _arguments(self, main: Node) -> n.Body:
        names = [text_of(self.types.of_parameter(each).name) for each in parameters_of(main)]
        if len(names) != 2 or not any(
            name and re.search(rf"\b{name}\b", text_of(child(main, "body"))) for name in names
        ):
            return []
        first = self.call("list.of", self.call("program_name"))
        words = self.declare(names[1] or "argv", t.ListOf(t.STR))
        self.scopes[-1][names[0]] = self.call("len", words)
        return [n.Declare(words, self.call("list.concat", first, self.call("arguments")))]

    def run_return_statement(self, node: Node) -> n.Body:
        """`return out << x` gives the stream."""
        is_text = self.function.special == "text" or self.function in self.printers
        if parts(node) and (is_text or self.function.result in (t.READER, t.WRITER)):
            first, rest = self.chain(parts(node)[0], ">>" if self.function.result == t.READER else "<<")
            if rest and first.type == "identifier":
                return self.effects(parts(node)[0]) + self.returning(self.expression(first))
        return super().run_return_statement(node)

    def returning(self, value: n.Expr) -> n.Body:
        function = self.function
        if isinstance(value, n.Block) and (function.role is n.Role.ENTRY or value.type == ITERATOR):
            return [*value.body, *self.returning(value.value)]
        if function.role is n.Role.ENTRY:
            return [n.Return() if value == integer(0) else n.Evaluate(self.call("exit", value))]
        if function in self.cursor_results or (value.type == ITERATOR and not is_known(function.result)):
            value = self.returned_place(self.position(value))
        elif value.type == ITERATOR and is_array(function.result):
            value = self.tail(value)
        elif isinstance(function.result, t.OptionalOf) and function in self.lending:
            value = self.held_by(value) if value.type == ITERATOR else NULL if value == integer(0) else value
        elif value.type == t.WRITER and function.result == t.STR:
            value = self.call("write.text", value)
        made = super().returning(value)
        if isinstance(last := made[-1], n.Return) and last.value and function not in self.lending:
            last.value = self.copied(last.value)
        return made

    # Calls
    def passed(self, value: n.Expr, wanted: Type, passing: n.Passing, function: n.Function) -> n.Expr:
        """No object is made for a reference that is not `const`."""
        takers = [each in self._objects for each in function.stated if each.type == wanted]
        if takers and all(takers) and isinstance(value.type, t.Scalar | t.Str | t.Container):
            raise Mismatch(f"{value.type} where a reference to {wanted} is needed")
        return super().passed(value, wanted, passing, function)


def is_postfix(function: Node) -> bool:
    name, last = (
        name_node(function),
        [word for each in parameters_of(function)[-1:] for word in text_of(each).split()[:1]],
    )
    return name is not None and path_of(name)[-1] in ("operator++", "operator--") and last == ["int"]


def array_lengths(function: Node) -> dict[str, str]:
    """The template parameters that are the length of an array parameter, each with that one's name."""
    names = [each.name for each in own_parameters(function) if each.type]
    found = (
        re.findall(r"\(\s*&\s*(\w+)\s*\)\s*\[\s*(\w+)\s*\]", text_of(function_declarator(function)))
        if names
        else []
    )
    return {
        name: array
        for array, name in found
        if name in names and not says(r"<[\w\s,]*NAME\s*>", name, function)
    }


def _returns_one(body: Node | None) -> bool:
    """Whether the pointer that a function returns is to a single value."""
    values = re.findall(r"\breturn\b\s*([^;]*);", text_of(body))
    choices = [
        each.strip("() \n")
        for value in values
        for each in re.split(r"(?<!:):(?!:)", value.rpartition("?")[2])
    ]
    addresses = [each for each in choices if not re.fullmatch(_NULL, each)]
    is_item = len(addresses) == len(choices) and any(each.endswith("]") for each in addresses)
    return bool(addresses) and all(each.startswith("&") for each in addresses) and not is_item
