"""Java code behind `resources/Driver.java`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from transglot.languages.brace_edits import Edit, Listing
from transglot.languages.brace_harness import BraceHarness, by_file
from transglot.languages.harness import Driven, Entries, Probing, routines_in
from transglot.languages.java.declarations import binary_name, package_of, public_class
from transglot.languages.java.probes import JavaProber
from transglot.languages.outline import Entry, Part, Role, Routine
from transglot.languages.running import DRIVER, BuildOptions, Unit
from transglot.syntax.literals import quote
from transglot.syntax.trees import text_of

_RESOURCES = Path(__file__).with_name("resources")
_SUPPORT = ("Driver.java", "Entry.java", "Loader.java", "Probe.java", "StandIn.java", "Values.java")
_MAIN_CLASS = "CheckedCode"
_KINDS = {Role.CONSTRUCTOR: "new", Role.METHOD: "named", Role.SETTER: "set"}
OPTIONS = BuildOptions(
    {name: (_RESOURCES / name).read_text(encoding="utf-8") for name in _SUPPORT}, shares_library=True
)


def serving(
    parts: Sequence[Part], entries: Entries, probing: Probing, scripted: bool, hollow: Iterable[Routine]
) -> Driven:
    prober = JavaProber(routines_in(parts), probing, scripted)
    prober.empty(hollow)
    for routine in {entry.routine for entry, _ in entries if entry.routine}:
        at = routine.function.node.start_byte
        prober.edits[routine.part.file].append(Edit(at, at, f"@transglot.Entry.Mark({at}) "))
    listed = ", ".join(quote(_description(entry) + " bare" * entry.makes_bare) for entry, _ in entries)
    variables = "".join(f", {quote(access)}" for part in parts for access in part.variables.values())
    call = f"serve({_MAIN_CLASS}.class, new java.lang.String[] {{{listed}}}{variables})"
    return _driven(parts, prober, f"transglot.Driver.{call};")


def tracing(parts: Sequence[Part], main: Routine, probing: Probing) -> Driven:
    call = f"transglot.Driver.trace({_MAIN_CLASS}.class, {quote(binary_name(main.function.node))});"
    return _driven(parts, JavaProber(routines_in(parts), probing, marks_entrances=True), call)


def compiling(parts: Sequence[Part]) -> Driven:
    return _driven(parts, JavaProber((), Probing.NONE, marks_entrances=False), "")


def _description(entry: Entry) -> str:
    """As `Entry.java` reads it."""
    if entry.routine:
        node = entry.routine.function.node
        return (
            f"{'lone' if entry.role is Role.LONE_METHOD else 'marked'} {binary_name(node)} {node.start_byte}"
        )
    assert entry.owner is not None
    return f"{_KINDS.get(entry.role, 'get')} {entry.owner.path} {entry.name}"


def _driven(parts: Sequence[Part], prober: JavaProber, statement: str) -> Driven:
    files, listings = by_file(parts), {}
    absent = (
        {*parts[0].file.project.index(_package)} - {package_of(file.root) for file in files} if parts else ()
    )
    for number, (file, own) in enumerate(files.items()):
        # A package of which nothing is needed is not there to be imported.
        imports = (node for node in file.root.children if node.type == "import_declaration")
        unused = [
            Edit(node.start_byte, node.end_byte, "")
            for node in imports
            if "*" in text_of(node) and text_of(node.named_children[0]) in absent
        ]
        listings[f"{number}/{public_class(file.root) or 'Checked'}.java"] = listing = Listing()
        file.copy_into(listing, own, [*unused, *prober.edits[file]], {})
    main = f"public static void main(java.lang.String[] none) throws java.lang.Throwable {{ {statement} }}"
    texts = {name: listing.text for name, listing in listings.items()}
    origins = {name: listing.origins for name, listing in listings.items()}
    return Driven(
        Unit(f"class {_MAIN_CLASS} {{ {main} }}\n", _MAIN_CLASS, texts),
        prober.marks,
        prober.count,
        origins={**origins, f"{_MAIN_CLASS}.java": [(DRIVER, -1)]},
    )


def _package(file: BraceHarness) -> list[tuple[str, BraceHarness]]:
    return [(package_of(file.root), file)]
