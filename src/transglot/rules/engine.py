"""One file from source text to target text: read, prepare, lower, write."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from transglot.ir import nodes as n
from transglot.ir.constants import text
from transglot.ir.refusal import Place, Refusal, as_refusal
from transglot.ir.traversal import walk
from transglot.ir.types import Order, Type
from transglot.languages import require_language
from transglot.languages.reading.base import Reader
from transglot.languages.writing.base import Writer
from transglot.passes import for_each_function
from transglot.passes.copies import drop_needless_copies
from transglot.passes.effects import Effects
from transglot.passes.fills import fill_when_made
from transglot.passes.functions import drop_idle_references
from transglot.passes.guards import guard_below_handlers
from transglot.passes.order import forget_source_kinds, seen_in_order
from transglot.passes.printing import join_prints

_HASH_ORDER = "the order of a hashed container can reach its result, and differs between languages"


@dataclass(frozen=True)
class Request:
    """Functions are known by the line on which they start."""

    code: str
    source: str
    target: str
    always: n.Caution = n.Caution.NONE
    cautions: Mapping[int, n.Caution] = field(default_factory=dict)
    parameter_types: Mapping[int, Sequence[Type]] = field(default_factory=dict)


class Piece(NamedTuple):
    """What became of one top-level item."""

    line: int
    """0 for one that the source has no single place for."""
    role: n.Role
    name: str
    code: str
    """With the functions that were made for it. If it was refused, a stub that throws, or nothing."""
    refusal: Refusal | None = None
    has_doc: bool = False
    """The comment above it is part of the code."""
    notes: Sequence[str] = ()


class Output(NamedTuple):
    pieces: list[Piece]
    """In an order in which the target can take them."""
    support: list[str]
    """The helpers that they need."""
    support_comes_first: bool


def reader_of(language: str) -> type[Reader[Any]]:
    reader: type[Reader[Any]] = import_module(
        f"transglot.languages.{require_language(language)}.reader"
    ).READER
    return reader


def writer_of(language: str) -> type[Writer]:
    writer: type[Writer] = import_module(f"transglot.languages.{require_language(language)}.writer").WRITER
    return writer


def read(request: Request) -> n.Module:
    """The file's meaning, with nothing left in it that tells its language."""
    module = reader_of(request.source)(request.code).read(
        lambda line: request.always | request.cautions.get(line, n.Caution.NONE),
        lambda line: request.parameter_types.get(line, ()),
    )
    guard_below_handlers(module)
    forget_source_kinds(module)
    drop_idle_references(module)
    effects = Effects(module)
    for_each_function(
        module,
        lambda function: join_prints(function, effects),
        lambda function: drop_needless_copies(function, effects),
        fill_when_made,
    )
    return module


def write(module: n.Module, target: str) -> Output:
    notes = {
        f: [_HASH_ORDER]
        for f in module.accepted()
        if any(getattr(each.type, "order", None) is Order.UNSPECIFIED for each in seen_in_order(f.body))
    }
    writer = writer_of(target)(module)
    writer.lower()
    writer.name_everything()
    texts: dict[n.Function, str] = {}
    for_each_function(
        module,
        lambda function: texts.update(
            {function: writer.text_of(function)} if function.role is not n.Role.SILENT else {}
        ),
    )
    tops = sorted(
        (f for f in module.functions if f.owner is None), key=lambda f: (f.role is n.Role.ENTRY, f.place)
    )
    stubs = _stubs(tops, module, writer)
    pieces = []
    for top in _in_order_of_use(tops, module):
        parts = [texts[each] for each in module.functions if top in (each, each.owner) and each in texts]
        code = stubs.get(top, "") if top.refusal else "\n\n".join(parts)
        pieces.append(
            Piece(
                top.place.line,
                top.role,
                top.name,
                code,
                top.refusal,
                bool(top.doc) and not top.refusal,
                notes.get(top, ()),
            )
        )
    return Output(pieces, writer.support(), writer.support_comes_first)


def translate(request: Request) -> Output:
    """Raises `Refusal` only for what stops the whole file."""
    try:
        return write(read(request), request.target)
    except Exception as error:
        raise as_refusal(error).at(Place(1, 1)) from error


def _needs(top: n.Function, module: n.Module) -> Iterator[n.Function | n.Variable]:
    for node in walk(
        statement for each in module.functions if top in (each, each.owner) for statement in each.body
    ):
        if isinstance(node, n.Invoke) and node.function.owner is None:
            yield node.function
        elif isinstance(node, n.Variable) and node.is_global:
            yield node


def _homes(tops: Sequence[n.Function]) -> dict[n.Function | n.Variable, n.Function]:
    """The top-level item that defines each function and global."""
    homes: dict[n.Function | n.Variable, n.Function] = {top: top for top in tops}
    for top in (top for top in tops if top.role is n.Role.GLOBALS):
        homes |= {each.variable: top for each in top.body if isinstance(each, n.Declare)}
    return homes


def _stubs(tops: Sequence[n.Function], module: n.Module, writer: Writer) -> dict[n.Function, str]:
    """A refused function keeps its signature, so that its callers compile. If it cannot, they are refused."""
    stubs: dict[n.Function, str] = {}
    homes, waiting = _homes(tops), [top for top in tops if top.refusal]
    needs = {top: list(_needs(top, module)) for top in tops} if waiting else {}
    while waiting:
        refused = waiting.pop()
        if refused.has_signature and refused.role in (n.Role.FUNCTION, n.Role.ENTRY):
            refused.doc, refused.body = (
                "",
                [n.Throw(n.Failure.UNSUPPORTED, text(f"{refused.name} was not translated"))],
            )
            try:
                stubs[refused] = writer.text_of(refused)
                continue
            except Refusal:
                pass
        for user in (top for top in tops if not top.refusal):
            if lost := next(
                (
                    each
                    for each in needs[user]
                    if homes.get(each, refused) is refused
                    and (each in homes or each not in _own(user, module))
                ),
                None,
            ):
                user.refusal = Refusal(f"`{lost.name}`, which could not be translated", user.place)
                waiting.append(user)
    return stubs


def _own(top: n.Function, module: n.Module) -> list[n.Variable]:
    return [
        s.variable
        for each in module.functions
        if each.owner is top
        for s in each.body
        if isinstance(s, n.Declare)
    ]


def _in_order_of_use(tops: Sequence[n.Function], module: n.Module) -> list[n.Function]:
    """Source order, but a global comes before its users, and after the functions that initialise it."""
    if all(top.role is not n.Role.GLOBALS for top in tops):
        return list(tops)
    homes, ordered, seen = _homes(tops), list[n.Function](), set[n.Function]()

    def place(top: n.Function, with_callees: bool) -> None:
        if top not in seen:
            seen.add(top)
            for need in _needs(top, module):
                if need in homes and (with_callees or isinstance(need, n.Variable)):
                    place(homes[need], with_callees or homes[need].role is n.Role.GLOBALS)
            ordered.append(top)

    for top in tops:
        place(top, top.role is n.Role.GLOBALS)
    return ordered
