"""C++ for the checker."""

import re
from collections.abc import Collection, Sequence
from types import MappingProxyType
from typing import Self

from transglot.ir import types
from transglot.languages.cpp import driving
from transglot.languages.cpp.classes import declared_functions
from transglot.languages.cpp.declarations import CLASSES, is_static, split_name, type_name
from transglot.languages.cpp.outline import CppOutline, node_of
from transglot.languages.cpp.signatures import is_printer, parameter_nodes
from transglot.languages.cpp.syntax import SYNTAX
from transglot.languages.harness import (
    IS_RANDOM,
    READS_CLOCK,
    READS_INPUT,
    USES_SYSTEM,
    Driven,
    Entries,
    Probing,
)
from transglot.languages.outline import Class, Entry, Part, Role, Routine, Signature
from transglot.syntax.trees import ancestors, text_of


class CppHarness(CppOutline):
    syntax = SYNTAX
    options = driving.OPTIONS
    overflow_is_undefined = True
    manages_memory = True
    misuse_errors = frozenset({"out_of_range", "length_error", "bad_array_new_length"})
    outside_world = MappingProxyType({
        IS_RANDOM: re.compile(r"\b(s?rand \(|random_device|mt19937\w*|\w*random_engine|random_shuffle)"),
        READS_CLOCK: re.compile(
            r"\b(chrono|gettimeofday|clock_gettime)\b|\b(time \( (0|NULL|nullptr|&)|clock \( \))"
        ),
        READS_INPUT: re.compile(r"\b(cin|stdin|scanf|getchar(_unlocked)?|gets)\b|\bread \( 0\b"),
        USES_SYSTEM: re.compile(r"\b([io]?fstream|filesystem|(fopen|freopen|socket|system|popen|getenv) \()"),
    })  # fmt: skip
    hash_order = re.compile(r"\bunordered_\w+")
    sorted_tables = (re.compile(r"\bunordered_((multi)?(map|set))\b"), r"\1")
    parses_numbers = re.compile(r"\b(ato|sto|strto)(i|u?ll?)\b")
    single_precision = re.compile(r"\b(float|[\d.]+[fF])\b")

    @classmethod
    def assemble(cls, pieces: Sequence[str]) -> Self:
        """Functions that call each other need a declaration before the first call."""
        undeclared = [(index, each) for index, piece in enumerate(pieces) for each in SYNTAX.functions(piece)]
        text = ""
        for index, piece in enumerate(pieces):
            called = set(re.findall(r"(\w+)\s*\(", piece))
            ahead = [each for at, each in undeclared if at > index and each.qualified_name in called]
            undeclared = [(at, each) for at, each in undeclared if each not in ahead]
            # A default may be stated only once, and a template needs its header.
            plain = [each for each in ahead if each.outer == each.node and "=" not in each.signature]
            text += "".join(f"{each.signature};\n" for each in plain) + piece + "\n"
        return cls(text, add_imports=True)

    def read_entry(self, routine: Routine) -> Entry:
        function = routine.function
        scopes, name = split_name(text_of(function.name_node))
        if routine.is_main:
            return Entry(Role.FUNCTION, name, Signature(result=types.Void()), routine=routine)
        owner = self._owner(routine, scopes)
        signature = self.types.inside(function.node, node_of(owner) if owner else None).signature(function)
        if is_printer(function):
            return Entry(
                Role.FUNCTION, "to_string", Signature(signature.parameters[1:], types.Str()), owner, routine
            )
        if owner is None:
            is_hash = name == "operator()" and bool(re.search(r"\bhash\s*<", function.qualified_name))
            is_member = any(node.type in (*CLASSES, "union_specifier") for node in ancestors(function.node))
            role = Role.METHOD if is_member and not is_hash else Role.FUNCTION
            return Entry(role, "hash" if is_hash else name, signature, routine=routine)
        arity = len(parameter_nodes(function.node))
        declared, is_public = min(
            ((each, is_public) for own, each, is_public in declared_functions(node_of(owner)) if own == name),
            key=lambda pair: (pair[0].range != function.node.range, len(parameter_nodes(pair[0])) != arity),
            default=(function.node, True),
        )
        is_friend = any(each.type == "friend_declaration" for each in ancestors(function.node))
        if is_friend or is_static(declared):
            role = Role.FUNCTION
        elif name.lstrip("~") == owner.name:
            role = Role.DESTRUCTOR if name.startswith("~") else Role.CONSTRUCTOR
        else:
            role = Role.METHOD if routine.part.bound_to else Role.LONE_METHOD
        if declared.range != function.node.range and len(parameter_nodes(declared)) == arity:
            signature = self.types.with_defaults_of(declared, signature)
        return Entry(role, name, signature, owner, routine, not (is_public or is_friend))

    def drive_entries(
        self, entries: Entries, probing: Probing, scripted: bool = True, hollow: Collection[Routine] = ()
    ) -> Driven:
        parts = self.needs(part for entry, _ in entries for part in entry.parts)
        return driving.serving(
            sorted(parts, key=lambda part: part.file is not self), entries, probing, scripted, hollow
        )

    def drive_program(self, probing: Probing) -> Driven:
        assert self.main is not None
        return driving.tracing(self.whole, self.main, probing)

    def undriven(self, parts: Sequence[Part]) -> Driven:
        return driving.compiling(parts)

    def _owner(self, routine: Routine, scopes: Sequence[str]) -> Class | None:
        around = next((node for node in ancestors(routine.function.node) if node.type in CLASSES), None)
        if around is None:
            return self.class_named(scopes[-1]) if scopes else None
        namesakes = self.project.classes_named(type_name(around))
        return next(
            (each for each in namesakes if each.part.file is self and node_of(each).range == around.range),
            None,
        )


HARNESS = CppHarness
