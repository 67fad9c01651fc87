"""One program from source text to target text: read, prepare, lower, write."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from msgspec.structs import replace

from transglot.ir import nodes as n
from transglot.ir.refusal import Place, Refusal, as_refusal
from transglot.ir.types import Order, Type
from transglot.languages import require_language
from transglot.languages.reading.base import Reader
from transglot.languages.writing.base import Writer
from transglot.languages.writing.outline import Written
from transglot.passes import for_each_function
from transglot.passes.console import use_console_directly
from transglot.passes.copies import drop_idle_copiers, prepare_copies
from transglot.passes.effects import Effects
from transglot.passes.entries import ensure_entries, ensure_referred_entries
from transglot.passes.fills import fill_when_made
from transglot.passes.functions import (
    drop_idle_references,
    refuse_aliased_references,
    refuse_references_of_lambdas,
)
from transglot.passes.guards import guard_below_handlers, guard_below_input
from transglot.passes.needless_copies import drop_needless_copies
from transglot.passes.nullability import print_nulls
from transglot.passes.objects import refuse_uncertain_text, settle_objects
from transglot.passes.order import forget_source_kinds, seen_in_order
from transglot.passes.printing import join_prints
from transglot.passes.unknown_bases import report_unknown_bases
from transglot.rules.comments import leads
from transglot.rules.stubs import write_all

_HASH_ORDER = "the order of a hashed container can reach its result, and differs between languages"


def numbered(files: Iterable[n.File]) -> list[n.File]:
    """With the lines of each counting on from those before."""
    found, offset = [], 0
    for file in files:
        found.append(replace(file, offset=offset))
        offset += file.code.count("\n") + 1
    return found


@dataclass(frozen=True)
class Request:
    """Functions are known by the line on which they start."""

    program: str | Sequence[n.File]
    """The code of one file, or several files that are `numbered`."""
    source: str
    target: str
    always: n.Caution = n.Caution.NONE
    cautions: Mapping[int, n.Caution] = field(default_factory=dict)
    parameter_types: Mapping[int, Sequence[Type]] = field(default_factory=dict)
    refused: Mapping[Place, str] = field(default_factory=dict)
    """What is to be left out, each with the construct to name."""
    support: str = "support"
    """The name for a file of the helpers that several files share."""

    @property
    def files(self) -> Sequence[n.File]:
        return [n.File(self.program)] if isinstance(self.program, str) else self.program


class Outcome(NamedTuple):
    """What became of one function, one declaration of globals, or one thing that was left out."""

    place: Place
    last_line: int
    role: n.Role
    name: str = ""
    """Qualified, in the target. Empty for what has no code of its own there."""
    refusal: Refusal | None = None
    notes: Sequence[str] = ()
    is_member: bool = False
    is_function: bool = False
    """The source has a function here."""


class Output(NamedTuple):
    files: list[Written]
    outcomes: dict[object, Outcome]
    """By what a piece of those files is `about`."""
    helpers: Sequence[str] = ()


def reader_of(language: str) -> type[Reader[Any]]:
    reader: type[Reader[Any]] = import_module(
        f"transglot.languages.{require_language(language)}.reader"
    ).READER
    return reader


def writer_of(language: str) -> type[Writer]:
    writer: type[Writer] = import_module(f"transglot.languages.{require_language(language)}.writer").WRITER
    return writer


def idle_cautions(request: Request) -> n.Caution:
    """Those that cannot change the translation of this program."""
    return reader_of(request.source).idle_cautions("".join(each.code for each in request.files))


def read(request: Request) -> n.Module:
    """The program's meaning, with nothing left in it that tells its language."""
    module = (
        reader_of(request.source)
        .of(request.files)
        .read(
            lambda line: request.always | request.cautions.get(line, n.Caution.NONE),
            lambda line: request.parameter_types.get(line, ()),
        )
    )
    report_unknown_bases(module)
    for function in module.functions:
        if not function.refusal and (construct := request.refused.get(function.place)):
            function.refusal = Refusal(construct, function.place)
        if function.refusal:
            function.body = []
    use_console_directly(module)
    print_nulls(module)
    guard_below_input(module)
    guard_below_handlers(module)
    forget_source_kinds(module)
    drop_idle_references(module)
    for_each_function(module, ensure_entries, ensure_referred_entries)
    prepare_copies(module)
    effects = Effects(module)
    for_each_function(
        module,
        lambda function: refuse_aliased_references(function, effects),
        refuse_references_of_lambdas,
        lambda function: join_prints(function, effects),
        lambda function: drop_needless_copies(function, effects),
        fill_when_made,
    )
    drop_idle_copiers(module)
    settle_objects(module)
    refuse_uncertain_text(module)
    return module


def write(module: n.Module, target: str, support: str = "support") -> Output:
    notes = {
        f: [_HASH_ORDER]
        for f in module.accepted()
        if any(getattr(each.type, "order", None) is Order.UNSPECIFIED for each in seen_in_order(f.body))
    }
    writer = writer_of(target)(module)
    writer.lower()
    writer.name_everything()
    texts = write_all(writer)
    outcomes: dict[object, Outcome] = {
        each: Outcome(each.place, each.last_line, n.Role.SILENT, refusal=each.refusal)
        for each in module.classes
        if each.refusal
    }
    for f in (each for each in (*module.functions, *writer.merged) if each.owner is None):
        name = (
            writer.reported_name(writer.merged.get(f, f)) if f.role in (n.Role.FUNCTION, n.Role.ENTRY) else ""
        )
        outcomes[f] = Outcome(
            f.place,
            f.last_line,
            f.role,
            name,
            f.refusal,
            notes.get(f, ()),
            bool(f.home),
            bool(f.name and f.place.column) and not f.is_implicit,
        )
    files = writer.files(texts, leads(module, texts, writer.layout), support)
    return Output(files, outcomes, writer.support())


def translate(request: Request) -> Output:
    """What stops the whole program leaves its files empty, with one outcome for each."""
    try:
        return write(read(request), request.target, request.support)
    except Exception as error:
        refusal, files = as_refusal(error), request.files
    whole = [
        n.Function(
            "",
            Place(each.offset + 1, 1),
            role=n.Role.SILENT,
            last_line=each.offset + each.code.count("\n") + 1,
        )
        for each in files
    ]
    for each in whole:
        is_here = refusal.place and each.place.line <= refusal.place.line <= each.last_line
        each.refusal = Refusal(refusal.construct, refusal.place if is_here else each.place)
    return write(n.Module(whole, files=list(files)), request.target, request.support)
