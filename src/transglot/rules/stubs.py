"""The text of every function. One that was refused keeps its signature, so that its callers compile."""

from collections import Counter, defaultdict
from collections.abc import Collection

from transglot.ir import nodes as n
from transglot.ir.classes import superclass
from transglot.ir.constants import text, zero_of
from transglot.ir.flow import stub_body
from transglot.ir.refusal import Refusal, as_refusal
from transglot.ir.types import VOID, inner_types
from transglot.languages.writing.base import Writer
from transglot.languages.writing.outline import uses
from transglot.passes import for_each_function
from transglot.passes.naming import globals_of


def write_all(writer: Writer) -> dict[n.Function, str]:
    """If a refused function cannot be written even as a stub, those that use it are refused too."""
    module, texts = writer.module, dict[n.Function, str]()
    _refuse_unwritable_bases(writer)
    lost = _unwritable_fields(writer)
    for_each_function(
        module, lambda f: texts.update({f: writer.text_of(f)} if f.role is not n.Role.SILENT else {})
    )
    waiting = [each for each in module.functions if each.refusal and not each.owner]
    if not waiting and not lost and not any(each.refusal for each in module.classes):
        return texts
    users, parts = (
        defaultdict[object, list[n.Function]](list),
        defaultdict[n.Function, list[n.Function]](list),
    )
    for function in module.functions:
        parts[function.owner or function].append(function)
        for used in uses([function]):
            users[used].append(function.owner or function)
    declared = {variable for each in module.functions for variable in globals_of(each)}
    lost += [
        e for e in users if isinstance(e, n.Variable) and not e.is_field and e not in declared and not e.place
    ]
    lost += [each for each in module.classes if each.refusal]
    while waiting or lost:
        if lost:
            gone = lost.pop()
            for user in (each for each in users[gone] if not each.refusal):
                user.refusal = Refusal(f"`{gone.name}`, which could not be translated", user.place)
                waiting.append(user)
            continue
        refused = waiting.pop()
        lost += [variable for part in parts[refused] for variable in globals_of(part)]
        for part in parts[refused]:
            texts.pop(part, None)
        if stub := _stub(refused, writer):
            texts[refused] = stub
        else:
            lost.append(refused)
    return texts | _stubs_without_types(writer, texts)


def _stubs_without_types(writer: Writer, texts: Collection[n.Function]) -> dict[n.Function, str]:
    """For the free functions of a single file that have no other: each takes any arguments."""
    free = [f for f in writer.module.functions if f.role is n.Role.FUNCTION and not f.home and not f.owner]
    counts = Counter(each.name for each in free)
    return {
        each: writer.layout.stub(each.name, None, f"{each.name} was not translated")
        for each in (free if not writer.is_project else ())
        if each.refusal and each not in texts and each.name.isidentifier() and counts[each.name] == 1
    }


def _refuse_unwritable_bases(writer: Writer) -> None:
    classes = writer.module.classes
    for home in (each for each in classes if not each.refusal):
        try:
            with writer.writing(home):
                for argument in (each for base in home.bases for each in inner_types(base)):
                    writer.type_name(argument)
        except Refusal as refusal:
            for heir in (each for each in classes if home in each.lineage()):
                heir.refusal = heir.refusal or refusal.at(home.place)


def _unwritable_fields(writer: Writer) -> list[n.Class | n.Function | n.Variable]:
    lost: list[n.Class | n.Function | n.Variable] = []
    for home in (each for each in writer.module.classes if not each.refusal):
        for field in list(home.fields):
            try:
                with writer.writing(home):
                    writer.type_name(field.type)
            except Refusal:
                home.fields.remove(field)
                lost.append(field)
    return lost


def _stub(function: n.Function, writer: Writer) -> str | None:
    if not function.has_signature or function.role not in (n.Role.FUNCTION, n.Role.ENTRY):
        return None
    if any(
        isinstance(each, n.Class) and each.refusal
        for each in uses([n.Function("", function.place, function.parameters, function.result)])
    ):
        return None
    function.doc, function.body = "", stub_body(function.name)
    try:
        function.body[:0] = _base_construction(function, writer)
        return writer.text_of(function)
    except Exception as error:
        function.refusal = function.refusal or as_refusal(error)
        return None


def _base_construction(function: n.Function, writer: Writer) -> n.Body:
    """Any call that compiles will do."""
    if not function.is_constructor or not function.home or not function.this:
        return []
    if function.home.failure:
        return [n.Evaluate(n.Call("construct.error", (function.this, text("")), VOID))]
    base = superclass(function.home)
    others = (
        (each for each in writer.members[base.of] if each.is_constructor and each.has_signature)
        if base
        else ()
    )
    other = min(others, key=lambda each: len(each.parameters), default=None)
    if other is None or not other.parameters:
        return []
    made = n.Invoke(other, tuple(zero_of(each.type) for each in other.parameters))
    return [n.Evaluate(n.Call("construct", (function.this, made), VOID))]
