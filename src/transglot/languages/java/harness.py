"""Java for the checker: classes cut into members."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from types import MappingProxyType

from tree_sitter import Node

from transglot.ir import types
from transglot.languages.brace_edits import Edit, apply_edits
from transglot.languages.brace_harness import BraceHarness, assigned_names
from transglot.languages.harness import (
    IS_RANDOM,
    READS_CLOCK,
    READS_INPUT,
    USES_SYSTEM,
    Driven,
    Entries,
    Probing,
)
from transglot.languages.java import driving
from transglot.languages.java.annotations import without_annotations
from transglot.languages.java.classes import is_plain, needs_outer_object, only_method, read_class
from transglot.languages.java.declarations import (
    binary_name,
    is_main,
    is_static,
    members_of,
    modifiers,
    name_of,
    package_of,
)
from transglot.languages.java.signatures import Classes, TypeReader, is_tuple_record
from transglot.languages.java.syntax import SYNTAX
from transglot.languages.outline import Class, Entry, Part, Role, Routine, Signature
from transglot.syntax import Function, Kind, Token
from transglot.syntax.trees import text_of, walk

_SNIPPET_CLASS = "CheckedSnippet"
_HEADER = ("package_declaration", "import_declaration")
_IMMUTABLE = (types.Bool, types.Int, types.Float, types.Char)
_CALLED_BY_THE_LIBRARY = (
    "equals",
    "hashCode",
    "toString",
    "compareTo",
    "compare",
    "run",
    "iterator",
    "close",
)
_OF_EVERY_OBJECT = re.compile(r"(toString|hashCode|clone)\(\s*\)")
_DECLARED = re.compile(r"\b(?:class|interface|enum|record)\s+(\w+)")
_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)")
_OF_THE_JDK = re.compile(r"(javax?|jdk|org\.w3c|org\.xml|com\.sun)\b")
_IMPLEMENTED = re.compile(r"\b(?:implements|extends)\s+([\w\s.,<>]+)\{")
_EXTENDED = re.compile(r"\bextends\s+([\w.]+)")


class JavaHarness(BraceHarness):
    syntax = SYNTAX
    options = driving.OPTIONS
    misuse_errors = frozenset({
        "ArrayIndexOutOfBoundsException", "StringIndexOutOfBoundsException", "IndexOutOfBoundsException",
        "NegativeArraySizeException", "NullPointerException", "ClassCastException",
        "IllegalArgumentException", "AssertionError",
    })  # fmt: skip
    outside_world = MappingProxyType({
        IS_RANDOM: re.compile(
            r"\b(SecureRandom|ThreadLocalRandom|SplittableRandom|Math \. random|randomUUID)\b"
            r"|\bRandom \( \)|\bshuffle \( [^,;]* ;"
        ),
        READS_CLOCK: re.compile(r"\b(currentTimeMillis|nanoTime|Calendar)\b|\. now \(|new Date \( \)"),
        READS_INPUT: re.compile(r"\b(System \. (in|console)|FileDescriptor \. in)\b"),
        USES_SYSTEM: re.compile(
            r"\b(File(Reader|Writer|InputStream|OutputStream)?|Files|\w*Socket|URL|HttpClient|ProcessBuilder"
            r"|Runtime|getenv)\b"
        ),
    })  # fmt: skip
    hash_order = re.compile(r"\b(Hash(Map|Set|table)|toSet|toMap|groupingBy|(Set|Map) \. of)\b")
    sorted_tables = (re.compile(r"\bHash(Map|Set)\b"), r"Tree\1")
    parses_numbers = re.compile(r"\b(parse(Int|Long|Double)|(Integer|Long|Double) \. (valueOf|decode))\b")
    single_precision = re.compile(r"\b(float|Float|[\d.]+[fF])\b")

    def read(self, code: str, add_imports: bool) -> None:
        code = written = _as_file(code, add_imports, self.project.words(_DECLARED))
        if self.project.is_source and "@" in code:
            code = without_annotations(code)
        self.code, self.root = code.encode(), SYNTAX.parse(code).root_node
        self.owners = frozenset(name_of(node) for node in walk(self.root) if node.type in SYNTAX.owner_types)
        self._assigned = assigned_names(self.root)
        self._class_parts: dict[Node, Part] = {}
        self.parts = [part for node in self.root.children for part in self._parts_of(node, None)]
        functions = SYNTAX.functions(code)
        originals = functions if code == written else SYNTAX.functions(written)
        self.routines = [
            Routine(_as_written(function, original), self.part_around(function.node), is_main(function.node))
            for function, original in zip(functions, originals, strict=False)
        ]

    def read_classes(self) -> Iterator[Class]:
        return (read_class(node, part, self._class_names) for node, part in self._class_parts.items())

    def read_entry(self, routine: Routine) -> Entry:
        method, name = routine.function.node, routine.function.name
        if routine.is_main:
            return Entry(Role.FUNCTION, name, Signature(result=types.Void()), routine=routine)
        # A method of an anonymous class is no part of its own.
        is_member = routine.part.start == method.start_byte
        owner = self._classes_by_part.get(routine.part.parent) if is_member else None
        role = Role.METHOD if routine.part.bound_to or not owner else Role.LONE_METHOD
        if is_static(method) or method.type == "constructor_declaration":
            role = Role.FUNCTION if is_static(method) else Role.CONSTRUCTOR
        signature = TypeReader(method, self._class_names).signature()
        class_ = method.parent and method.parent.parent
        if role is Role.CONSTRUCTOR and class_ and needs_outer_object(class_):
            signature = replace(signature, obstacle="it needs an object of the class around it")
        return Entry(role, name, signature, owner, routine, "private" in modifiers(method))

    def dependencies(self) -> Iterator["JavaHarness"]:
        index, folder = self.project.index(_top_classes), PurePosixPath(self.path).parent
        package = package_of(self.root)
        for name in sorted({name for part in self.parts for name in part.uses} - self.owners):
            ranked = []
            for file in index.get(name, ()):
                theirs = package_of(file.root)
                is_imported = bool(theirs) and f"{theirs}.{name}".encode() in self.code
                if is_imported or theirs == package or (theirs and f"{theirs}.*".encode() in self.code):
                    ranked.append(((not is_imported, PurePosixPath(file.path).parent != folder), file))
            yield from [min(ranked, key=lambda pair: pair[0])[1]] if ranked else ()

    def can_mean(self, user: Part, other: Part) -> bool:
        """An import is the file's own part of the name that it imports."""
        return other.names.isdisjoint(self.owners)

    def hidden_uses(self, node: Node, tokens: Sequence[Token]) -> set[str]:
        """A class after its package."""
        names = {token.text for token in tokens if token.kind is Kind.MEMBER}
        return (names & self.project.words(_DECLARED)) - self.owners

    def drive_entries(
        self, entries: Entries, probing: Probing, scripted: bool = True, hollow: Collection[Routine] = ()
    ) -> Driven:
        return driving.serving(
            self.needs(part for entry, _ in entries for part in entry.parts),
            entries,
            probing,
            scripted,
            hollow,
        )

    def drive_program(self, probing: Probing) -> Driven:
        assert self.main is not None
        return driving.tracing(self.whole, self.main, probing)

    def undriven(self, parts: Sequence[Part]) -> Driven:
        return driving.compiling(parts)

    @cached_property
    def _class_names(self) -> Classes:
        files = (file for file in self.visible if isinstance(file, JavaHarness))
        nodes = (node for file in files for node in file._class_parts if not is_tuple_record(node))
        implemented = self.project.words(_IMPLEMENTED)
        return {name_of(node): None if name_of(node) in implemented else only_method(node) for node in nodes}

    @cached_property
    def _classes_by_part(self) -> dict[Part | None, Class]:
        return {each.part: each for each in self.classes}

    def _parts_of(self, node: Node, parent: Part | None) -> Iterator[Part]:
        name = node.child_by_field_name("name")
        if node.type == "import_declaration":
            words = re.findall(r"\w+|\*", text_of(node))
            names = frozenset(words[-1:]) - {"*"} or self._if_not_at_hand(words)
            yield Part(self, names, self._own_classes(words), *_span(node))
        elif node.type in SYNTAX.function_types and name:
            yield self.function_part(node, name, parent)
        elif node.type == "field_declaration":
            yield replace(self.part_of(node, _declared(node), parent), variables=self._variables(node))
        elif node.type == "static_initializer":
            part = self.part_of(node, (), parent)
            fields = (each for each in (node.parent or node).children if each.type == "field_declaration")
            yield replace(part, names=part.uses & {name for field in fields for name in _declared(field)})
        elif node.type in SYNTAX.owner_types and node.child_by_field_name("body"):
            yield from self._parts_of_class(node, parent)

    def _if_not_at_hand(self, words: Sequence[str]) -> frozenset[str]:
        """For an import with a star, a name that nothing uses, so that it costs only what needs it."""
        path = [word for word in words[1:-1] if word != "static"]
        is_own = self.project.words(_PACKAGE).union(self.project.words(_DECLARED)).issuperset(path)
        return frozenset() if is_own or _OF_THE_JDK.match(".".join(path)) else frozenset({"*"})

    def _own_classes(self, words: Sequence[str]) -> frozenset[str]:
        return (
            frozenset()
            if words[1] in ("java", "javax")
            else self.project.words(_DECLARED).intersection(words)
        )

    def _parts_of_class(self, node: Node, parent: Part | None) -> Iterator[Part]:
        own, stands_alone = frozenset({name_of(node)}), is_plain(node, self.project.words(_EXTENDED))
        members = [
            member
            for member in members_of(node)
            if (is_static(member) and member.type != "constant_declaration")
            or member.type in SYNTAX.owner_types
            or (member.type in SYNTAX.function_types and member.child_by_field_name("body"))
        ]
        self._class_parts[node] = shell = self.part_of(node, own, parent, without=members)
        yield shell
        for member in members:
            for part in self._parts_of(member, shell):
                if member.type in SYNTAX.function_types and not (stands_alone or is_static(member)):
                    implied = own if name_of(member) in _CALLED_BY_THE_LIBRARY else frozenset()
                    part = replace(part, names=part.names | implied, bound_to=own)
                yield part

    def _variables(self, field: Node) -> dict[str, str]:
        reader, variables = TypeReader(field, {}), {}
        for declarator in field.children_by_field_name("declarator"):
            name, is_text = name_of(declarator), text_of(field.child_by_field_name("type")) == "String"
            is_value = is_text or isinstance(reader.declared(field, declarator), _IMMUTABLE)
            is_assigned = name in self._assigned and "final" not in modifiers(field)
            if is_assigned or not is_value or declarator.child_by_field_name("dimensions"):
                variables[name] = f"{binary_name(field)}#{name}"
        return variables


def _as_file(code: str, add_imports: bool, own_classes: Collection[str]) -> str:
    """The code as a file that compiles: bare members get a class, and become static."""
    nodes = [node for node in SYNTAX.parse(code).root_node.children if not node.is_extra or node.is_error]
    members = [node for node in nodes if node.type not in _HEADER and node.type != ";"]
    edits = []
    if add_imports or not any(node.type == "import_declaration" for node in nodes):
        at = next((node.end_byte for node in nodes if node.type == "package_declaration"), 0)
        lines = (line for line in SYNTAX.imports(code) if line[:-1].rpartition(".")[2] not in own_classes)
        edits.append(Edit(at, at, " ".join(lines), order=-2))
    if all(node.type in SYNTAX.owner_types for node in members):
        words = [word for node in members if modifiers(node) for word in node.children[0].children]
        publics = [word for word in words if word.type == "public"]
        extra = publics[1:] + [word for word in words if word.type == "static"]
        return apply_edits(code.encode(), edits + [Edit(*_span(word), "") for word in extra])
    edits.append(Edit(members[0].start_byte, members[0].start_byte, f" class {_SNIPPET_CLASS} {{ ", order=-1))
    declarations = (node for node in members if node.type.endswith("_declaration") and not is_static(node))
    edits += [
        Edit(node.start_byte, node.start_byte, "static ")
        for node in declarations
        if not _OF_EVERY_OBJECT.fullmatch(name_of(node) + text_of(node.child_by_field_name("parameters")))
    ]
    return apply_edits(code.encode(), edits) + "\n}"


def _as_written(function: Function, original: Function) -> Function:
    name = function.qualified_name.removeprefix(f"{_SNIPPET_CLASS}.")
    return replace(function, qualified_name=name, line=original.line)


def _span(node: Node) -> tuple[int, int]:
    return node.start_byte, node.end_byte


def _declared(field: Node) -> list[str]:
    return [name_of(declarator) for declarator in field.children_by_field_name("declarator")]


def _top_classes(file: JavaHarness) -> Iterator[tuple[str, JavaHarness]]:
    return ((name_of(node), file) for node in file.root.children if node.type in SYNTAX.owner_types)


HARNESS = JavaHarness
