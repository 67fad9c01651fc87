"""Java's files, packages and classes of every kind."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import cast

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import member_function, new_field
from transglot.ir.constants import integer, text
from transglot.ir.lattice import as_ancestor, is_known
from transglot.ir.refusal import SYNTAX_ERROR, Refusal
from transglot.languages.java.reader.calls import BOUNDED_MAP, CAUSE
from transglot.languages.java.reader.dynamic import Meaning
from transglot.languages.java.reader.macros import CONTENTS
from transglot.languages.java.reader.members import JavaMembers, modifiers
from transglot.languages.java.reader.readings import best_reading
from transglot.languages.java.reader.types import FUNCTIONS, type_name
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.brace_expressions import OUTER, child, described, parts
from transglot.languages.reading.brace_files import Phase
from transglot.languages.reading.spaces import Space, space_named
from transglot.passes import for_each_function
from transglot.passes.laziness import pull_lazily
from transglot.syntax.trees import ancestors, first_error, text_of, walk

_CLASSES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
_FIELDS = ("field_declaration", "constant_declaration", "local_variable_declaration")
_MARKERS = (
    "Comparable",
    "Serializable",
    "Cloneable",
    "AutoCloseable",
    "Closeable",
    "RandomAccess",
    "Object",
    "Iterable",
    "Number",
)
# A class keeps the methods that these ask for, but cannot stand for a container of the library.
_CONTAINERS = ("Collection", "List", "Set", "Map", "Queue", "Deque", "Entry", "CharSequence")
_SKELETONS = ("AbstractCollection", "AbstractList", "AbstractSet", "AbstractMap", "AbstractQueue")
_EXTENSIBLE = (
    "ArrayList", "LinkedList", "ArrayDeque", "Vector", "Stack", "HashSet", "LinkedHashSet", "TreeSet",
    "HashMap", "LinkedHashMap", "TreeMap", "Hashtable", "StringBuilder",
)  # fmt: skip
"""An object of a class that extends one of these holds it in a field."""
_CALLED = ("compare", "apply", "applyAsInt", "applyAsLong", "applyAsDouble", "test", "accept", "get", "run")


def _bases(node: Node) -> list[Node]:
    groups = (
        each
        for each in node.children
        if each.type in ("superclass", "super_interfaces", "extends_interfaces")
    )
    return [
        one
        for group in groups
        for each in parts(group)
        for one in (parts(each) if each.type == "type_list" else [each])
    ]


def _orders_by_access(base: Node) -> bool:
    """Whether the class that extends this `LinkedHashMap` makes it more than a map that keeps its order."""
    declaration = next(each for each in ancestors(base) if each.type in _CLASSES)
    return bool(re.search(r"removeEldestEntry|super\s*\([^;]*,[^;]*,", text_of(declaration)))


def _words(node: Node) -> dict[str, None]:
    return dict.fromkeys(text_of(each) for each in walk(node) if each.type in ("identifier", "this"))


def _is_idle_constructor(node: Node) -> bool:
    """As a class of static methods has, so that nobody makes an object of it."""
    return "private" in modifiers(node) and not parts(node.child_by_field_name("parameters"))


_ASKS_FOR_BIG, _READS_INPUT = (
    re.compile(r"\bBig(Integer|Decimal)\b(?!\s*;)"),
    re.compile(r"System\s*\.\s*in\b"),
)


class JavaReader(JavaMembers):
    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        def again(meaning: Meaning) -> "JavaReader":
            reader = JavaReader(self.code)
            reader.module.files, reader.meaning = self.module.files, meaning
            reader.module.holds_anything = meaning.type == t.ANY
            reader._read_once(cautions, types)
            return reader

        self._read_once(cautions, types)
        return best_reading(self, again)

    def _read_once(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        """A program that asks for `BigInteger` needs it. If it reads its numbers, they may have any size."""
        always = n.Caution.NONE
        if self.code.matches(_ASKS_FOR_BIG):
            always = n.Caution.UNBOUNDED | (n.Caution.WIDTH if self.code.matches(_READS_INPUT) else always)
        module = super().read(lambda line: cautions(line) | always, types)
        has_endless = re.search(r"Stream\s*\.\s*(iterate|generate)\b", self.code) is not None
        if self.iterators.methods or has_endless:
            for_each_function(module, lambda function: pull_lazily(function, self.iterators, has_endless))
        return module

    @cached_property
    def _used_as_types(self) -> Counter[str]:
        found = (each for root in self.roots for each in walk(root) if each.type == "type_identifier")
        return Counter(
            text_of(each)
            for each in found
            if not (each.parent and each.parent.type == "scoped_type_identifier" and each.next_sibling)
        )

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(re.findall(r"\b([A-Za-z_$][\w$]*)\b(?!\s*\.)", self.code))

    def collect_file(self, file: n.File, root: Node) -> None:
        package = self.root
        for name in (
            e
            for node in parts(root)
            if node.type == "package_declaration"
            for e in self.source_of(parts(node)[-1]).split(".")
        ):
            package = package.inner(name)
        space = Space(parent=package)
        package.spaces[f"<file {file.offset}>"] = space
        self._collect(root, space)
        package.spaces.update(
            {name: each for name, each in space.spaces.items() if name not in package.spaces}
        )

    def collect_part(self, root: Node, space: Space) -> None:
        self.generics, self.expected = {}, {}
        self._collect(root, space)

    def _collect(self, body: Node, space: Space) -> None:
        for node in self.declarations(body):
            if node.type == "method_declaration":
                self.add_method(node, space)
            elif node.type in _FIELDS:
                self.add_fields(node, space)
            elif node.type in _CLASSES:
                self._add_class(node, space)
            elif (
                node.type.endswith("constructor_declaration") and space.home and space.home.constants is None
            ):
                self.add_explicit_constructor(node, space)
            elif node.type == "constructor_declaration":
                self.add_function(node, n.Function(space.name, self.place_of(node), role=n.Role.SILENT))
            elif node.type in ("static_initializer", "block"):
                self.add_initialiser(node, space)
            elif node.type == "enum_body_declarations":
                self._collect(node, space)
            elif node.type == "enum_constant":
                self._add_constant(node, space)
            elif node.type == "import_declaration":
                holder = n.Function("", self.place_of(node))
                self.later(Phase.IMPORTS, holder, space, lambda node=node: self._import(node))  # type: ignore[misc]
            elif node.type not in ("package_declaration", "annotation_type_declaration"):
                self.add_refused(node, space, described(node))

    def _import(self, node: Node) -> None:
        *path, last = self.source_of(node).removeprefix("import").removesuffix(";").split(".")
        if is_static := any(each.type == "static" for each in node.children):
            path[0] = path[0].removeprefix("static")
        owner, file = space_named(path, [[self.root]]), self.space
        if owner and (last == "*" or is_static):
            file.imported.append(owner)
        elif owner and last in owner.spaces:
            file.spaces[last] = owner.spaces[last]
        elif is_static:
            self.imported.setdefault(file, []).append((path[-1], last))

    # Classes

    def _only_holds_functions(self, node: Node, name: str) -> bool:
        members = parts(node.child_by_field_name("body"))
        has_objects = any(
            (each.type == "field_declaration" and "static" not in modifiers(each))
            or (each.type == "constructor_declaration" and not _is_idle_constructor(each))
            or (each.type == "method_declaration" and "abstract" in modifiers(each))
            for each in members
        )
        is_plain = (
            node.type == "class_declaration"
            and not _bases(node)
            and not node.child_by_field_name("type_parameters")
        )
        return is_plain and not has_objects and (self._mentions[name] < 2 or not self._used_as_types[name])

    def _is_function_type(self, node: Node, name: str) -> bool:
        """An interface for lambdas."""
        members = parts(node.child_by_field_name("body"))
        if (
            node.type != "interface_declaration"
            or _bases(node)
            or [e.type for e in members] != ["method_declaration"]
        ):
            return False
        has_lambdas = "->" in self.code or "::" in self.code
        is_implemented = name in self.extended
        return has_lambdas and not is_implemented and not members[0].child_by_field_name("body")

    def _add_class(self, node: Node, parent: Space, captured: Sequence[n.Variable] | None = None) -> None:
        name, body = text_of(node.child_by_field_name("name")), child(node, "body")
        if self._only_holds_functions(node, name) and captured is None:
            return self._collect(body, parent.inner(name))
        if self._is_function_type(node, name):
            holder = self.add_function(node, role=n.Role.SILENT)
            return self.later(Phase.TYPES, holder, parent.inner(name), lambda: self._name_function_type(node))
        space = self.add_class(node, name, parent)
        home = space.home
        assert home
        is_inner = node.type == "class_declaration" and "static" not in modifiers(node)
        is_inner &= bool(parent.home and not parent.home.is_interface) or captured is not None
        self._open(space, node, is_inner, captured or ())
        around = [each.name for each in space.outwards() if each.name]
        if not self.supplied_at:
            depth = 1 + sum(each.type in _CLASSES for each in ancestors(node))
            self.binary_names[home] = ".".join([*around[depth:][::-1], "$".join(around[:depth][::-1])])
        home.is_interface = node.type == "interface_declaration"
        if fault := next(filter(None, (first_error(each) for each in node.children if each != body)), None):
            home.refusal = Refusal(SYNTAX_ERROR, self.place_of(fault))
        if node.type == "enum_declaration":
            self._open_enumeration(space, home, node)
        self.later(Phase.TYPES, home, space, lambda: self._inherit(space, _bases(node)))
        if node.type == "record_declaration":
            self.records.add(home)
            components = parts(node.child_by_field_name("parameters"))
            self.later(
                Phase.SIGNATURES,
                home,
                space,
                lambda: [self.add_field(e, child(e, "type"), space) for e in components],
            )
        self._collect(body, space)
        return self.later(Phase.CLASSES, home, space, lambda: self.complete_class(space))

    def _open(self, space: Space, node: Node, is_inner: bool, captured: Sequence[n.Variable]) -> None:
        """Its type parameters, and the fields for what it uses of its surroundings."""
        home, around = space.home, list(space.outwards())[1:]
        assert home
        self.levels = space.levels()
        space.generics = self.generics_of(node)
        # It can use the type parameters around it, and so has them too.
        if is_inner or node.type == "object_creation_expression":
            outer = {name: each for one in around for name, each in one.generics.items()} | self.generics
            space.borrowed = {name: each for name, each in outer.items() if name not in space.generics}
            space.generics |= space.borrowed
        home.type_parameters = tuple(
            each for each in space.generics.values() if isinstance(each, t.TypeParameter)
        )
        host = next((each.home for each in around if each.home), None)
        if is_inner and host and (self.this or not self.scopes[1:]) and self._uses_host(node):
            space.hidden.append(new_field(home, OUTER, host.type))
        for variable in captured:
            space.names[variable.name] = new_field(home, variable.name, variable.type)
            space.hidden.append(home.fields[-1])

    @staticmethod
    def _uses_host(node: Node) -> bool:
        """Whether it names a member of an object around it, or a class that may."""

        def members(body: Node) -> set[str]:
            found = (
                e for e in parts(body) if "static" not in modifiers(e) and e.type != "constructor_declaration"
            )
            named = (one for each in found for one in (each, *each.children_by_field_name("declarator")))
            return {text_of(each.child_by_field_name("name")) for each in named}

        body = node.child_by_field_name("body") or node.children[-1]
        around = {name for each in ancestors(node) if each.type == "class_body" for name in members(each)}
        words = {*_words(body), *(text_of(each) for each in walk(node) if each.type == "type_identifier")}
        own = members(body) | {text_of(node.child_by_field_name("name"))}
        return bool(around & words - own) or ".this" in text_of(body)

    def _inherit(self, space: Space, bases: Sequence[Node]) -> None:
        home, self.generics = space.home, {}
        assert home
        for node in bases:
            name = type_name(node)
            path = self.source_of(parts(node)[0] if node.type == "generic_type" else node).split(".")
            found = self.class_named(path) if name != home.name or not self.supplied_at else None
            if found and found.home and isinstance(base := self.type_of(node), t.ObjectOf):
                home.bases.append(
                    cast(t.ObjectOf, self.without_raw(base)) if self.meaning.type == t.ANY else base
                )
                space.bases.append(found)
            elif name in ("Iterator", "ListIterator"):
                home.bases.append(
                    base := self.iterator_type(
                        [
                            self.type_of(each)
                            for group in parts(node)[1:]
                            for each in parts(group)
                            if node.type == "generic_type"
                        ]
                    )
                )
                space.bases.append(self.spaces[base.of])
            elif name == "LinkedHashMap" and not self.supplied_at and _orders_by_access(node):
                home.bases.append(base := self.supplied_type(BOUNDED_MAP, *t.inner_types(self.type_of(node))))
                space.bases.append(self.spaces[base.of])
            elif name in _CONTAINERS:
                self.own_containers.add(home)
            elif name in _EXTENSIBLE:
                self.own_containers.add(home)
                held = (
                    t.Str(is_builder=True)
                    if name == "StringBuilder"
                    else self.without_raw(self.type_of(node))
                )
                space.names[CONTENTS] = new_field(home, "text" if name == "StringBuilder" else "items", held)
            elif name in self.failures:
                home.failure = self.failures[name][0]
                if "getCause" in self.code and not self.supplied_at:
                    space.names[CAUSE] = new_field(home, "cause", self.supplied_type("Cause"))
            elif name in FUNCTIONS:
                self.later(Phase.CLASSES, home, space, partial(self._make_callable, space, node))
            elif name not in _MARKERS:
                has_state = getattr(node.parent, "type", "") == "superclass" and name not in _SKELETONS
                home.unknown_bases.append(n.UnknownBase(name, self.place_of(node), not has_state))

    def _make_callable(self, space: Space, base: Node) -> None:
        """A class that leaves the interface's method to its subclasses gets it as an abstract one."""
        home, function = space.home, self.type_of(base)
        assert home and isinstance(function, t.FunctionOf)
        found = [each for name in _CALLED for each in space.functions.get(name, ())]
        declaration = next(each for each in ancestors(base) if each.type in _CLASSES)
        if not found and (names := [each for each in _CALLED if each in _words(declaration)]):
            found = space.functions[names[0]] = [member_function(home, names[0], home.place)]
            found[0].parameters += map(n.Variable, "abc", function.parameters)
            found[0].result, found[0].is_abstract, found[0].is_implicit = function.result, True, True
            self.module.functions += found
        self.callables.update({home: found[0]} if found else {})

    def _name_function_type(self, node: Node) -> None:
        method, signature = parts(child(node, "body"))[0], n.Function("", self.place_of(node))
        self.space.generics = self.generics_of(node)
        self.declare_function(method, signature)
        self.space.alias = t.FunctionOf(tuple(each.type for each in signature.parameters), signature.result)

    # Enumerations

    def _open_enumeration(self, space: Space, home: n.Class, node: Node) -> None:
        """One whose constants hold more than their names is a class with an object for each."""
        constants = [each for each in parts(child(node, "body")) if each.type == "enum_constant"]
        members = [one for each in parts(child(node, "body")) if each not in constants for one in parts(each)]
        has_fields = any(
            each.type == "field_declaration" and "static" not in modifiers(each) for each in members
        )
        if has_fields or _bases(node) or any(each.named_child_count > 1 for each in constants):
            self.rich_enumerations[home] = [text_of(each.child_by_field_name("name")) for each in constants]
            taken = {
                text_of(one.child_by_field_name("name"))
                for each in members
                for one in each.children_by_field_name("declarator")
            }
            for name, type_ in (("name", t.STR), ("ordinal", t.I32)):
                space.hidden.append(new_field(home, name + "_" * (name in taken), type_))
                space.names[f"{name}()"] = home.fields[-1]
        else:
            home.constants = {}

    def _add_constant(self, node: Node, space: Space) -> None:
        home, name = space.home, text_of(node.child_by_field_name("name"))
        assert home
        variable = n.Variable(
            name, home.type, is_global=True, is_constant=True, home=home, place=self.place_of(node)
        )
        if home.constants is not None:
            home.constants[variable], space.names[name] = integer(len(home.constants)), variable
            return

        def read() -> n.Body:
            arguments, at = (
                parts(node.child_by_field_name("arguments")),
                self.rich_enumerations[home].index(name),
            )
            self.fixed = dict(zip(space.hidden, (text(name), integer(at)), strict=True))
            if node.child_by_field_name("body"):
                made = self.anonymous_object(node, home.type, arguments)
            else:
                made = self.new_object(t.ObjectOf(home), list(map(self.deferred, arguments)))
            space.names[name] = variable
            return [n.Declare(variable, made)]

        self.later_globals(node, space, [name], read)

    def hidden_value(self, field: n.Variable) -> n.Expr:
        return self.given.get(field) or self.fixed.get(field) or super().hidden_value(field)

    # Classes inside methods

    def _captured(self, node: Node) -> list[n.Variable]:
        found = (
            (name, next((s[name] for s in reversed(self.scopes[1:]) if name in s), None))
            for name in _words(node)
        )
        return [
            n.Variable(name, value.type) for name, value in found if value and not isinstance(value, Refusal)
        ]

    def run_class_declaration(self, node: Node) -> n.Body:
        captured = self._captured(node) if node.type == "class_declaration" else []
        with self.aside():
            self._add_class(node, self.space, captured)
        return []

    run_record_declaration = run_enum_declaration = run_interface_declaration = run_class_declaration

    def anonymous_object(self, node: Node, base: t.Type, arguments: Sequence[Node]) -> n.Expr:
        if isinstance(base, t.FunctionOf):
            return self.function_value(node, base.parameters)
        if not isinstance(base, t.ObjectOf):
            raise Refusal(f"an anonymous class that extends {base}")
        if not is_known(base):  # `<>`
            base = as_ancestor(self.function.result, base.of) or base
        body, values = node.children[-1], list(map(self.expression, arguments))
        label = text_of(node.child_by_field_name("name")).title().replace("_", "") or "Anonymous"
        captured, inherited = self._captured(body), list(map(self.hidden_value, self.spaces[base.of].hidden))
        with self.aside():
            space = self.add_class(body, f"{label}{base.of.name}", Space(parent=self.space))
            home, has_host = space.home, self.this is not None
            assert home
            self._open(space, node, has_host, captured)
            home.bases, space.bases = [base], [self.spaces[base.of]]
            self._collect(body, space)
            own = [n.Variable("argument", each.type, is_temporary=True) for each in (*inherited, *values)]

            def define(_: n.Function) -> n.Body:
                self.fixed = dict(zip(self.spaces[base.of].hidden, own, strict=False))
                return self.base_construction(own[len(inherited) :]) + self.field_initialisation()

            self.add_implicit_constructor(space, own, define)
        return self.new_object(t.ObjectOf(home, home.type_parameters), [*inherited, *values])
