"""C++ code behind `resources/check_driver.hpp`.

The code keeps its access rules, so that an error against them shows. Each class gets a member that writes its
fields, and a member template `Checked`, whose specialisations call into the class from within.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tree_sitter import Node

from transglot.languages.brace_edits import Edit, Listing
from transglot.languages.brace_harness import by_file
from transglot.languages.cpp.callers import RENAMED_MAIN, add_caller
from transglot.languages.cpp.classes import (
    PURE,
    alias_of,
    declared_functions,
    is_specialised,
    nesting,
    public_path,
)
from transglot.languages.cpp.declarations import (
    CLASSES,
    base_spellings,
    data_members,
    is_static,
    members_of,
    template_parameters,
    type_name,
)
from transglot.languages.cpp.names import USING_STD
from transglot.languages.cpp.outline import CppOutline, node_of, static_variables
from transglot.languages.cpp.probes import CHECK_DRIVER, CppProber
from transglot.languages.cpp.signatures import helper_meaning, parameter_nodes
from transglot.languages.harness import Driven, Entries, Probing, routines_in
from transglot.languages.outline import Class, Part, Routine, has_state, variables_of
from transglot.languages.project import lineage
from transglot.languages.running import BuildOptions, Unit
from transglot.syntax.trees import text_of

_RESOURCES = Path(__file__).with_name("resources")
_SUPPORT = (
    "check_memory.hpp",
    "check_objects.hpp",
    "check_stand_ins.hpp",
    "check_values.hpp",
    "check_driver.hpp",
)
_FLAGS = (
    "-fsanitize=float-cast-overflow,bounds-strict",
    "-fno-sanitize-recover=float-cast-overflow,bounds-strict",
    # The driver decides about these itself.
    "-fsanitize-recover=signed-integer-overflow,vla-bound",
    # These double the time of compiling, and what matters among them crashes anyway.
    "-fno-sanitize=null,alignment,vptr,pointer-overflow,nonnull-attribute,returns-nonnull-attribute,enum",
    "-fno-sanitize-address-use-after-scope",
)
OPTIONS = BuildOptions(
    {name: (_RESOURCES / name).read_text(encoding="utf-8") for name in _SUPPORT}, sanitize=True, flags=_FLAGS
)
_STEM = "checked"
_DECLARING_TYPES = ("field_declaration", "type_definition")
_RAW_MEMORY = re.compile(r"\b(new|reserve|allocate|union|\w+_for_overwrite)\b")
_ALLOCATING = {"new", "make_shared", "shared_ptr", "release"}
# Pointers in such memory are out of the search's sight.
_HIDING = {"malloc", "calloc", "realloc", "thread_local"}


def serving(
    parts: Sequence[Part], entries: Entries, probing: Probing, scripted: bool, hollow: Iterable[Routine]
) -> Driven:
    prober = CppProber(routines_in(parts), probing, scripted)
    prober.empty(hollow)
    for base in {
        base for entry, _ in entries if entry.makes_bare and entry.owner for base in lineage(entry.owner)
    }:
        prober.edits[base.part.file] += _without_pure_functions(base)
    listing, classes = _listing(parts, prober, describes=True), _classes_in(parts)
    callers = [add_caller(listing, entry, arity, number) for number, (entry, arity) in enumerate(entries)]
    listing.add("signed main() {")
    for number, caller in enumerate(callers):
        listing.add(f"{CHECK_DRIVER}::entry({caller}::call);", number)
    for node, file in classes.items():
        listing.add(" ".join(_registrations(node, public_path(node, file.sample))))
    words = {token.text for part in parts for token in part.file.tokens(part)} if scripted else set()
    may_leak = bool(words & _ALLOCATING) and not words & _HIDING
    # Without probes, garbage gets only into what `new` makes, and into the fields of objects in containers.
    has_objects = any(not helper_meaning(node) for node in classes)
    may_be_unset = probing is not Probing.NONE or has_objects or _RAW_MEMORY.search(listing.text) is not None
    listed = "".join(
        f'{CHECK_DRIVER}::global("{name}", {path});' for name, path in variables_of(parts).items()
    )
    flags = ", ".join(str(flag).lower() for flag in (has_state(parts) or may_leak, may_leak, may_be_unset))
    listing.add(f"return {CHECK_DRIVER}::serve({flags}, [] {{ {listed} }}); }}")
    return _driven(listing, prober)


def tracing(parts: Sequence[Part], main: Routine, probing: Probing) -> Driven:
    prober = CppProber(routines_in(parts), probing, marks_entrances=True)
    listing = _listing(parts, prober, describes=False)
    arguments = "1, words" if parameter_nodes(main.function.node) else ""
    listing.add(f"signed main(signed, char** words) {{ {CHECK_DRIVER}::trace(words);")
    listing.add(f"return {RENAMED_MAIN}({arguments}); }}")
    return _driven(listing, prober)


def compiling(parts: Sequence[Part]) -> Driven:
    prober = CppProber((), Probing.NONE, marks_entrances=False)
    listing = _listing(parts, prober, describes=False)
    listing.add("signed main() {}")
    return _driven(listing, prober)


def _driven(listing: Listing, prober: CppProber) -> Driven:
    # A source may declare what its project defines elsewhere, and be right on all paths that do without.
    unit = Unit(
        listing.text, _STEM, spare_symbol="" if prober.probing is Probing.NONE else "transglot_absent"
    )
    return Driven(unit, prober.marks, prober.count, origins={f"{_STEM}.cpp": listing.origins})


def _without_pure_functions(class_: Class) -> Iterator[Edit]:
    for name, member, _ in declared_functions(node_of(class_)):
        if pure := PURE.search(text_of(member)):
            body = ";" if name.startswith("~") else f"{{ {CppProber.no_code} }}"
            yield Edit(member.end_byte - len(pure[0]), member.end_byte, body)


def _listing(parts: Sequence[Part], prober: CppProber, describes: bool) -> Listing:
    """All files as one, each after those that it includes."""
    own, listing = by_file(parts), Listing()
    homes = [file for file in own if isinstance(file, CppOutline)]
    files = dict.fromkeys(each for file in homes for each in _in_order(file, set()))
    if any(file.uses_std for file in homes if len(files) == 1):
        listing.add(USING_STD)
    declared = Counter(
        name
        for group in own.values()
        for name in {n for part in group if not part.parent for n in part.names}
    )
    classes = _classes_in(parts) if describes else {}
    for number, file in enumerate(files):
        kept = [part for part in own.get(file, ()) if part not in file.own_includes]
        edits = prober.edits[file]
        if main := file.main and file.main.function:
            edits.append(Edit(main.name_node.start_byte, main.name_node.end_byte, RENAMED_MAIN))
            edits.append(Edit(main.node.end_byte - 1, main.node.end_byte - 1, "return 0;", order=1))
        added = {
            (node.child_by_field_name("body") or node).end_byte - 1: _description(node)
            for node, home in classes.items()
            if home is file and node.type in CLASSES
        }
        # Files may each have a static function of one name. That of the file under check keeps it.
        clashing = sorted(
            {name for part in kept if part.is_local for name in part.names if declared[name] > 1}
        )
        hidden = clashing if file is not parts[0].file else []
        for name in hidden:
            listing.add(f"#define {name} {name}_{number}")
        if assumed := list(filter(file.is_assumed, kept)):
            file.copy_into(listing, assumed, edits, added)
        file.copy_into(listing, [part for part in kept if part not in assumed], edits, added)
        for name in hidden:
            listing.add(f"#undef {name}")
    return listing


def _in_order(file: CppOutline, seen: set[CppOutline]) -> Iterator[CppOutline]:
    seen.add(file)
    for header in file.own_includes.values():
        if header not in seen:
            yield from _in_order(header, seen)
    yield file


def _classes_in(parts: Sequence[Part]) -> dict[Node, CppOutline]:
    files = ((part, part.file) for part in parts if not part.parent and isinstance(part.file, CppOutline))
    return {
        node: file for part, file in files for node in file.classes_of.get(part, ()) if _is_reachable(node)
    }


def _is_reachable(node: Node) -> bool:
    return not any(map(is_specialised, nesting(node))) and not any(
        map(template_parameters, nesting(node)[1:])
    )


def _description(class_: Node) -> str:
    """What is added to a class."""
    lines = [f"writer.template base<{base}>(self);" for base in base_spellings(class_)]
    lines += [
        f'writer.field("{"_" * (not is_public)}{name}", self.{name});'
        for name, member, _, is_public in data_members(class_)
        if not is_static(member)
    ]
    members = [
        "template <class CheckedWriter, class CheckedSelf>",
        "static const char* checked_fields(CheckedWriter& writer, const CheckedSelf& self)",
        f'{{ {" ".join(lines)} return "{type_name(class_)}"; }}',
        "using checked_tag = void; template <unsigned> struct Checked;",
        *(f"static const auto& checked_{name}() {{ return {name}; }}" for name in static_variables(class_)),
    ]
    for member, _ in members_of(class_):
        nested = member.child_by_field_name("type") if member.type in _DECLARING_TYPES else None
        if nested and nested.child_by_field_name("body") and type_name(nested):
            members.append(f"using {alias_of(nested)} = {type_name(nested)};")
    return "public: " + " ".join(members)


def _registrations(node: Node, path: str) -> Iterator[str]:
    """What lets a value be written by its name, or an object by the class that it really has."""
    if node.type == "enum_specifier":
        for name in (text_of(each.child_by_field_name("name")) for each, _ in members_of(node)):
            yield f'transglot::Constants::add({path}::{name}, "{name}");'
    elif base_spellings(node) and not template_parameters(node):
        yield f"transglot::WireWriter::describe<{path}>();"
