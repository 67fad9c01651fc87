"""Templates that cannot be read for any type at all. Each is read anew for the arguments of each use.

The first instance has the template's name, and stands for it in the report. A template that the program never
uses gets one for arguments that suit it, and says so.
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, forced
from transglot.ir.classes import OPERATORS
from transglot.ir.constants import integer
from transglot.ir.lattice import item_of, required
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import walk
from transglot.ir.types import Type
from transglot.languages.cpp.reader.classes import Classes
from transglot.languages.cpp.reader.folding import folded
from transglot.languages.cpp.reader.functions import Binding, array_lengths
from transglot.languages.cpp.reader.lookup import Found
from transglot.languages.cpp.reader.members import Definition, Heading
from transglot.languages.cpp.reader.scheduling import generics_in
from transglot.languages.cpp.reader.spelling import (
    declarators,
    name_node,
    parameters_of,
    path_of,
    segments,
    template_arguments,
    template_headers,
)
from transglot.languages.cpp.reader.types import ITERATOR, cursor_into, has_parameters, is_array
from transglot.languages.cpp.templates import (
    TemplateParameter,
    is_iterator,
    own_parameters,
    sample_arguments,
    without_comments,
)
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space, functions_named, space_named, visible_names
from transglot.syntax import trees
from transglot.syntax.trees import text_of

_MOST_INSTANCES = 64
_USUAL_NAMES = {"int32": "int", "int64": "long", "float32": "float", "float64": "double", "str": "string"}
Argument = Type | int


@dataclass(eq=False)
class Template:
    written: Definition
    private: Space | None
    doc: str
    name: str
    heading: Heading | None = None
    """Of a function."""
    members: list[tuple[Definition, Space | None]] = dataclasses.field(default_factory=list)
    """Those that are defined outside their class, each with what its file can see."""
    special_cases: list[Definition] = dataclasses.field(default_factory=list)
    instances: dict[Hashable, Space | n.Function] = dataclasses.field(default_factory=dict)
    used: list[Definition] = dataclasses.field(default_factory=list)
    """For each instance that is needed, the template itself or the special case that it was made from."""

    @property
    def parameters(self) -> list[TemplateParameter]:
        return own_parameters(self.written.node)


class Templates(Classes):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.concrete: set[int] = set()
        """The offsets of the templates that an earlier reading found to need instances."""
        self.generic: dict[int, Node] = {}
        """The others, by their offsets."""
        self._templates: dict[Space | n.Function, Template] = {}
        """By what stands for each, and by each instance of a class."""
        self._all: list[Template] = []
        self._names: set[str] = set()
        self._arguments_of: dict[n.Class, Sequence[Argument]] = {}
        self._unchosen: dict[n.Function, tuple[Template, Definition, Sequence[Argument]]] = {}
        self._spare: list[n.Function] = []
        """The members of instances other than the first."""

    # Collecting

    def add(self, written: Definition) -> None:
        node, space = written.node, written.space
        is_class = node.type in ("class_specifier", "struct_specifier") and node.child_by_field_name("body")
        name = node.child_by_field_name("name") if is_class else name_node(node) or _declared_name(node)
        if name is None or self.supplied_at or node.type in ("template_declaration", "friend_declaration"):
            return super().add(written)
        *path, own = path_of(name)
        levels, is_headed = (
            space.levels(self.private),
            getattr(node.parent, "type", "") == "template_declaration",
        )
        owner = space_named(path, levels) if path else space
        for around in (space_named(path[:end], levels) for end in range(1, len(path) + 1)):
            if around and around.home is None and around in self._templates:
                return self._templates[around].members.append(
                    (written._replace(node=written.outer), self.private)
                )
        if not is_headed or not (is_class or node.type == "function_definition") or owner is None:
            return super().add(written)
        is_special = template_arguments(name) and own != owner.name
        if is_special and (general := self._general_case(own, owner, bool(is_class))):
            return general.special_cases.append(written)
        is_own = sum(1 for _ in template_headers(node)) > sum(
            bool(template_arguments(e)) for e in segments(name)[:-1]
        )
        if is_own and own_parameters(node) and not template_arguments(name):
            if self._needs_instances(node, own):
                return self._add_template(written, own, bool(is_class))
            self.generic[node.start_byte] = node
        return super().add(written)

    def _general_case(self, name: str, space: Space, is_class: bool) -> Template | None:
        levels = space.levels(self.private)
        found = [space_named([name], levels)] if is_class else functions_named(name, levels)
        return next((self._templates[each] for each in found if each and each in self._templates), None)

    def _needs_instances(self, node: Node, name: str) -> bool:
        """As far as a glance tells."""
        lengths, listed = array_lengths(node), own_parameters(node)
        counts = Counter(re.findall(r"\w+", without_comments(text_of(node))))
        words = counts - Counter([name])
        stated = " ".join(map(text_of, parameters_of(node))) if node.type == "function_definition" else None
        return (
            node.start_byte in self.concrete
            or name in self._specialised
            or not self._names.isdisjoint(words)
            or any(each.type and each.name not in lengths for each in listed)
            or any(is_iterator(each.name, node) for each in listed if stated)
            or any(not re.search(rf"\b{each.name}\b", stated) for each in listed if stated is not None)
        )

    @cached_property
    def _specialised(self) -> set[str]:
        headed = (
            r"\btemplate\s*<[^{;]*?>\s*(?:(?:class|struct)\s+(\w+)\s*<|[\w:&*\s]+?\b(\w+)\s*<[^<>(]*>\s*\()"
        )
        return {name for each in re.findall(headed, self.code) for name in each}

    def _add_template(self, written: Definition, name: str, is_class: bool) -> None:
        template = Template(written, self.private, self.doc_of(written.outer), name)
        if is_class:
            self._templates[written.space.inner(name)] = template
        elif heading := self.heading_of(written):
            template.heading, pattern = heading, self._unlisted(written, heading)
            pattern.special = "new" * pattern.is_constructor
            self.register(pattern, written, heading)
            self._templates[pattern] = template
        else:
            return
        self._names |= {name} if is_class or not written.space.home else set()
        self._all.append(template)

    def _unlisted(self, written: Definition, heading: Heading) -> n.Function:
        self.new_function(written, heading)
        return self.module.functions.pop()

    # Arguments

    def _binding(self, written: Definition, private: Space | None, found: Mapping[str, Argument]) -> Binding:
        """With the defaults of those that are missing."""
        types, values = dict[str, Type](), dict[str, n.Expr]()
        with self.out_of_turn():
            self.levels = written.space.levels(private)
            self.scopes, self.aliases = (
                [visible_names(written.space, self.levels), {}],
                generics_in(written.space),
            )
            for name, type_, default in own_parameters(written.node):
                if name in array_lengths(written.node):
                    continue
                if name not in found and default is None:
                    raise Mismatch(f"a use of a template that does not tell its parameter `{name}`")
                given = found[name] if name in found or default is None else self.template_argument(default)
                if isinstance(given, int) and type_:
                    kind = self.type_of(type_)
                    value = integer(given, t.I32 if t.I32.holds(given) else t.I64)
                    is_plain = isinstance(kind, t.Int) and kind.bits == 64
                    self.scopes[-1][name] = values[name] = (
                        value
                        if is_plain or not isinstance(kind, t.Scalar | t.EnumOf)
                        else self.coerce(value, kind)
                    )
                elif isinstance(given, int) or has_parameters(given):
                    raise Refusal(f"a template that needs to know what `{name}` is, used for any type")
                else:
                    self.aliases[name] = types[name] = given
        return Binding(types, values)

    def _deduce(
        self, written: Node, actual: Argument, found: dict[str, Argument], names: Collection[str]
    ) -> None:
        """Given a parameter, or an argument of a template in one."""
        if isinstance(actual, int):
            found.update({text_of(written): actual} if text_of(written) in names else {})
            return
        declarator = written.child_by_field_name("declarator")
        while declarator:
            if declarator.type.endswith(("pointer_declarator", "array_declarator")):
                length = getattr(actual, "length", None)
                if (size := declarator.child_by_field_name("size")) and length:
                    self._deduce(size, length, found, names)
                actual = _pointee(actual)
            declarator = declarator.child_by_field_name("declarator") or next(iter(parts(declarator)), None)
        if (type_ := written.child_by_field_name("type")) is None:
            return
        if text_of(type_) in names:
            found.setdefault(text_of(type_), actual)
        homes = actual.of.lineage() if isinstance(actual, t.ObjectOf) else ()
        inner = next((self._arguments_of[each] for each in homes if each in self._arguments_of), None)
        inner = inner or [*t.inner_types(actual), *filter(None, [getattr(actual, "length", None)])]
        for pair in zip(template_arguments(type_), inner, strict=False):
            self._deduce(*pair, found, names)

    def _chosen(
        self, template: Template, found: Mapping[str, Argument]
    ) -> tuple[Definition, Binding, list[Argument]]:
        """The special case that fits the arguments, or else the template itself."""
        binding = self._binding(template.written, template.private, found)
        known = {**binding.types, **{name: folded(each, {}) or 0 for name, each in binding.values.items()}}
        arguments: list[Argument] = [known[each.name] for each in template.parameters if each.name in known]
        for case in sorted(template.special_cases, key=lambda each: len(own_parameters(each.node))):
            patterns, own = template_arguments(_name_of(case.node)), dict[str, Argument]()
            for pair in zip(patterns, arguments, strict=False):
                self._deduce(*pair, own, [each.name for each in own_parameters(case.node)])
            with suppress(Refusal), self.out_of_turn():
                special = self._binding(case, template.private, own)
                self.levels, self.aliases = case.space.levels(template.private), dict(special.types)
                self.scopes = [visible_names(case.space, self.levels), dict(special.values)]
                if all(self.template_argument(a) == b for a, b in zip(patterns, arguments, strict=False)):
                    return case, special, arguments
        return template.written, binding, arguments

    @staticmethod
    def _instance_key(template: Template, arguments: Sequence[Argument]) -> Hashable:
        key = tuple((each, getattr(each, "whole", None)) for each in arguments)
        if key not in template.instances and len(template.instances) == _MOST_INSTANCES:
            raise Refusal(f"more than {_MOST_INSTANCES} instances of `{template.name}`")
        return key

    def _explicit(self, template: Template, written: Sequence[Node]) -> dict[str, Argument]:
        return {
            p.name: self.template_argument(each)
            for p, each in zip(template.parameters, written, strict=False)
        }

    # Classes

    def entered(self, space: Space, segment: Node, outer: Type | None) -> Found:
        template, written = self._templates.get(space), template_arguments(segment)
        if template and (written or space.home is None):
            space = self._class_for(template, self._explicit(template, written))
            return Found(space, self.type_at(space))
        return super().entered(space, segment, outer)

    def _class_for(self, template: Template, found: Mapping[str, Argument]) -> Space:
        written, binding, arguments = self._chosen(template, found)
        if isinstance(space := template.instances.get(key := self._instance_key(template, arguments)), Space):
            return space
        around, module = Space(parent=written.space), self.module
        with self.catching_up():
            self.private, first, remarks = template.private, len(module.functions), len(module.remarks)
            around.names.update(binding.values)
            self.add_type(written.node, written.outer, around, dict(binding.types))
            space = template.instances[key] = around.spaces[template.name]
            assert space.home
            self._templates[space], self._arguments_of[space.home] = template, arguments
            for member, self.private in template.members if written is template.written else ():
                written.space.spaces[template.name], stub = space, written.space.spaces[template.name]
                self.add(member)
                written.space.spaces[template.name] = stub
            if binding.values:
                self._add_constants_of(space, written.outer, binding.values)
            space.home.doc = template.doc
            if template.used:
                space.home.name += "".join(each[0].upper() + each[1:] for each in _words(arguments))
            if written in template.used:
                del module.remarks[remarks:]
                self._spare += module.functions[first:]
            template.used.append(written)
        return space

    def _add_constants_of(self, space: Space, header: Node, values: Mapping[str, n.Expr]) -> None:
        def read() -> n.Body:
            return [each for pair in values.items() for each in self.declare_constant(*pair)]

        self.later_globals(child(header, "parameters"), space, [], read)

    # Functions

    def instances(
        self, functions: Sequence[n.Function], operands: Sequence[Operand], callee: Node | None
    ) -> Sequence[n.Function]:
        plain = [each for each in functions if each not in self._templates]
        made, problem = list[n.Function](), None
        for template in (self._templates[each] for each in functions if each in self._templates):
            try:
                found = self._explicit(template, template_arguments(callee) if callee else [])
                made.append(self._function_for(template, self._deduced(template, operands) | found))
            except Refusal as refusal:
                problem = refusal
        if problem and not plain and not made:
            raise problem
        return made if made and callee and template_arguments(callee) else plain + made

    def _deduced(self, template: Template, operands: Sequence[Operand]) -> dict[str, Argument]:
        assert template.heading
        node, found = template.written.node, dict[str, Argument]()
        names, listed = (
            [each.name for each in template.parameters],
            parameters_of(node)[template.heading.implied :],
        )
        if len(operands) > len(listed):
            raise Mismatch(f"`{template.name}` with {len(operands)} arguments")
        for written, operand in zip(listed, operands, strict=False):
            if not any(re.search(rf"\b{name}\b", text_of(written)) for name in names if name not in found):
                continue
            value, name = forced(operand), text_of(written.child_by_field_name("type"))
            is_pointer = value.type == ITERATOR or is_array(value.type) or self.is_c_text(value)
            actual = value.type
            if (
                is_pointer
                and name in names
                and "*" not in text_of(written)
                and (actual == ITERATOR or is_iterator(name, node))
            ):
                whole = self.macro_whole(value).type
                actual = cursor_into(t.ListOf(whole.item) if isinstance(whole, t.ListOf) else whole)
            elif actual == ITERATOR:
                actual = t.ListOf(self.pointed_at(value).type, kind=t.Kind.ARRAY)
            self._deduce(written, actual, found, names)
        return found

    def _function_for(self, template: Template, found: Mapping[str, Argument]) -> n.Function:
        written, binding, arguments = self._chosen(template, found)
        function = template.instances.get(key := self._instance_key(template, arguments))
        if not isinstance(function, n.Function):
            assert template.heading
            with self.catching_up():
                self.private = template.private
                function = template.instances[key] = self._unlisted(written, template.heading)
                function.special = function.special if function.special in ("new", *OPERATORS) else ""
                function.doc, self.bindings[function] = template.doc, binding
                self._unchosen[function] = template, written, arguments
                self.schedule(function, written, template.heading)
        if not function.has_signature and function.refusal:
            raise Mismatch(function.refusal.construct)
        return function

    def invoke_among(
        self,
        functions: Sequence[n.Function],
        operands: Sequence[Operand],
        whole: n.Expr | None = None,
        given: Mapping[Type, Type] | None = None,
    ) -> n.Expr:
        functions = self.instances(functions, operands, None)
        made = super().invoke_among(functions, operands, whole, given)
        if not self._unchosen.keys().isdisjoint(functions):
            called = [each.function for each in walk(made) if isinstance(each, n.Invoke)]
            for each in called or functions[-1:]:
                self._keep(each)
        return made

    def _keep(self, function: n.Function, is_sample: bool = False) -> None:
        if is_sample and function not in self._unchosen:
            function.is_implicit = False
        if function in self._unchosen:
            template, written, arguments = self._unchosen.pop(function)
            is_first = not template.used and (is_sample or not _is_odd(arguments))
            function.name = " ".join(
                [function.name, *_words([] if is_first or function.special else arguments)]
            )
            function.is_implicit = written in template.used or (
                written is template.written and not is_first and not is_sample and _is_odd(arguments)
            )
            template.used += [written] * (not function.is_implicit)
            self.module.functions.append(function)

    # What the program never uses

    def make_unused(self) -> None:
        """Classes come first, and then each template before the earlier ones, which it may use."""
        for template in sorted(
            self._all, key=lambda each: (each.heading is not None, -each.written.node.start_byte)
        ):
            for written in (*template.special_cases, template.written):
                if written not in template.used:
                    self._make_sample(template, written)
        called = {e.function for f in self.module.accepted() for e in walk(f.body) if isinstance(e, n.Invoke)}
        for each in self._spare:
            each.is_implicit = True
        idle = {each for each in self._spare if each.refusal and each not in called}
        self.module.functions = [each for each in self.module.functions if each not in idle]

    def _make_sample(self, template: Template, written: Definition) -> None:
        samples = sample_arguments(written.node)
        spelled = (
            samples.values()
            if written is template.written
            else map(text_of, template_arguments(_name_of(written.node)))
        )
        arguments = ", ".join(
            re.sub(r"\w+", lambda word: samples.get(word[0], word[0]), each) for each in spelled
        )
        try:
            with self.catching_up(Phase.FINISH):
                self.space, self.private = written.space, template.private
                self.levels, self.aliases = written.space.levels(template.private), generics_in(written.space)
                self.scopes = [visible_names(written.space, self.levels)]
                found = self._explicit(
                    template,
                    template_arguments(child(self.parse_expression(f"f<{arguments}>()"), "function")),
                )
                made = (
                    self._function_for(template, found)
                    if template.heading
                    else self._class_for(template, found).home
                )
                assert made
                if isinstance(made, n.Function):
                    self._keep(made, is_sample=True)
                said = ", ".join(
                    f"{name} = {each}" for name, each in samples.items() if not name.startswith("unnamed")
                )
                made.doc = "\n\n".join(
                    filter(None, [made.doc, said and f"Of the C++ template, this is the case {said}."])
                )
        except Refusal as refusal:
            self.add_refused(written.outer, written.space, refusal.construct)


def _name_of(node: Node) -> Node:
    return name_node(node) or child(node, "name")


def _declared_name(node: Node) -> Node | None:
    """Of a static member that is defined outside its class."""
    names = (each for declarator, _ in declarators(node)[:1] for each in trees.walk(declarator))
    return next((each for each in names if each.type.endswith("identifier")), None)


def _pointee(type_: Type) -> Type:
    if isinstance(held := required(type_), t.ObjectOf):
        return replace(held, is_value=True)
    return item_of(held) or t.UNKNOWN


def _is_odd(arguments: Sequence[Argument]) -> bool:
    """Whether a target's types would pass an instance off as that for `int` or `double`, which it is not."""
    return any(
        each == t.F32 or (isinstance(each, t.Int) and each not in (t.I32, t.I64)) for each in arguments
    )


def _words(arguments: Sequence[Argument]) -> list[str]:
    """That tell an instance from the first."""
    spelled = " ".join(str(getattr(each, "whole", None) or each) for each in arguments).replace("-", "minus ")
    return [_USUAL_NAMES.get(word, word) for word in re.findall(r"[^\W_]+", spelled)]
