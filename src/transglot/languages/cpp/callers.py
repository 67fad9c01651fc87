"""The C++ through which a driver calls one function, method or constructor."""

import re

from tree_sitter import Node

from transglot.languages.brace_edits import Edit, Listing, apply_edits
from transglot.languages.cpp.classes import (
    declared_path,
    nesting,
    public_path,
)
from transglot.languages.cpp.declarations import (
    CLASSES,
    function_declarator,
    is_const,
    namespaces_of,
    split_name,
    template_parameters,
)
from transglot.languages.cpp.outline import CppOutline, node_of
from transglot.languages.cpp.probes import CHECK_DRIVER
from transglot.languages.cpp.signatures import TypeReader, is_printer, parameter_nodes
from transglot.languages.cpp.syntax import declared_names
from transglot.languages.cpp.templates import own_parameters
from transglot.languages.outline import Entry, Role
from transglot.syntax.trees import text_of, walk

RENAMED_MAIN = "checked_main"
_CONSTANT = re.compile(r"[-\d(']|true$|false$|[A-Z_]+_[A-Z_]+$")


def add_caller(listing: Listing, entry: Entry, arity: int, number: int) -> str:
    """Add a struct whose `call` does the entry's work, and return its name.

    It calls by name, so that the compiler settles overloads, defaults and templates.
    """
    node = node_of(entry.owner) if entry.owner else None
    function = entry.routine.function.node if entry.routine else None
    file = entry.part.file
    assert isinstance(file, CppOutline)
    reader = file.types.inside(function or node or file.root, node)
    parameters, body = _work(entry, arity, reader)
    aliases = "".join(
        f"static constexpr auto {name} = {value}; " if _CONSTANT.match(value) else f"using {name} = {value}; "
        for name, value in reader.generic.items()
    )
    text = f"{{ {aliases}static decltype(auto) call({', '.join(parameters)}) {{ {body} }} }};"
    if node and node.type in CLASSES:
        headers = "template <> " * (1 + sum(bool(template_parameters(each)) for each in nesting(node)))
        listing.add(f"{headers}struct {declared_path(node, file.sample)}::Checked<{number}> {text}", number)
        return f"{public_path(node, file.sample)}::Checked<{number}>"
    scopes = [*namespaces_of(function), *_scopes(entry)] if function and entry.name != "operator()" else []
    opening = "".join(f"namespace {scope} {{ " for scope in scopes)
    listing.add(f"{opening}struct Checked{number} {text}{' }' * len(scopes)}", number)
    return "::".join([*scopes, f"Checked{number}"])


def _scopes(entry: Entry) -> list[str]:
    return split_name(text_of(entry.routine.function.name_node))[0] if entry.routine else []


def _work(entry: Entry, arity: int, reader: TypeReader) -> tuple[list[str], str]:
    """The parameters and the body of a function."""
    owner, routine = entry.owner.name if entry.owner else "", entry.routine
    if routine and routine.is_main:
        return [], f"{RENAMED_MAIN}({'0, nullptr' if parameter_nodes(routine.function.node) else ''});"
    span = reader.range_of(routine.function.node) if routine else None
    names = [f"checked_argument{index}" for index in range(arity - bool(span))]
    values = [f"static_cast<decltype({name})&&>({name})" for name in names]
    callee = split_name(text_of(routine.function.name_node))[1] if routine else entry.name
    if routine and entry.role is not Role.CONSTRUCTOR:
        callee += _undeducible_arguments(routine.function.node, entry, reader)
    declarator = function_declarator(routine.function.node) if routine else None
    receiver = f"transglot::Receiver<{'const ' * bool(declarator and is_const(declarator))}{owner}> self"
    if routine and is_printer(routine.function):
        printed = _renamed_parameter(parameter_nodes(routine.function.node)[1], "printed")
        return [printed], "std::ostringstream text; text << printed; return text.str();"
    if routine:
        declared = list(map(_renamed_parameter, parameter_nodes(routine.function.node), names))
    elif entry.role is Role.METHOD:
        return [
            receiver,
            f"const {owner}& other",
        ], f"return *self.object {callee.removeprefix('operator')} other;"
    else:
        pairs = zip(entry.signature.parameters, names, strict=False)
        declared = [f"decltype({owner}::{parameter.name}) {name}" for parameter, name in pairs]
    if span is None:
        return _call(entry, receiver, declared, callee, ", ".join(values))
    start = f"checked_items.{span.start}()"
    for at in span.positions:
        values[at] = f"transglot::cursor<{span.place}>({names[at]}, {start}).at()"
        declared[at] = f"int& {names[at]}"
    parameters, body = _call(
        entry, receiver, [f"{span.container}& checked_items", *declared], callee, ", ".join(values)
    )
    bounds = ", ".join(["0", *(names[at] for at in span.positions), "int(checked_items.size())"])
    body = body.removesuffix(";") + f" - {start}" * span.is_result
    return parameters, f"{CHECK_DRIVER}::require_order({{{bounds}}}); {body};"


def _undeducible_arguments(function: Node, entry: Entry, reader: TypeReader) -> str:
    own = [each.name for each in own_parameters(function)]
    name_node = entry.routine.function.name_node if entry.routine else None
    is_of_class = bool(_scopes(entry)) and "<" in text_of(name_node)
    named = {text_of(each) for node in parameter_nodes(function) for each in walk(node)}
    return (
        "" if is_of_class or named.issuperset(own) else f"<{', '.join(reader.generic[name] for name in own)}>"
    )


def _call(
    entry: Entry, receiver: str, declared: list[str], callee: str, passed: str
) -> tuple[list[str], str]:
    owner = entry.owner.name if entry.owner else ""
    match entry.role:
        case Role.CONSTRUCTOR:
            return declared, f"return transglot::own(new {owner}({passed}));"
        case Role.CONSTANT:
            return [], f"auto constant = {entry.owner and entry.owner.path}::{callee}; return constant;"
        case Role.GETTER:
            return [receiver], f"return (self.object->{callee});"
        case Role.SETTER:
            return [receiver, *declared], f"self.object->{callee} = {passed};"
        case Role.METHOD if callee in ("begin", "end") and not passed:
            return [receiver], "return transglot::items_of(*self.object);"
        case Role.METHOD:
            return [receiver, *declared], f"return self.object->{callee}({passed});"
        case Role.LONE_METHOD:
            return declared, f"return {owner}().{callee}({passed});"
    if callee == "operator()":  # Of a specialisation of `std::hash`.
        return declared, f"return std::hash<std::remove_cvref_t<decltype({passed})>>()({passed});"
    return declared, f"return {callee}({passed});"


def _renamed_parameter(node: Node, name: str) -> str:
    if text_of(node.child_by_field_name("type")) == "TextWriter":  # The rules make one from a stream.
        return f"std::ostream& {name}"
    declarator = node.child_by_field_name("declarator") or node.child_by_field_name("type") or node
    text = (node.text or b"")[: declarator.end_byte - node.start_byte]
    old = next((found for found in declared_names(declarator) if found.type == "identifier"), None)
    if old is None:
        return f"{text.decode()} {name}"
    return apply_edits(text, [Edit(old.start_byte - node.start_byte, old.end_byte - node.start_byte, name)])
