"""What a C++ template is run with, and how iterators cross: as indices into a sequence that comes first."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from transglot.languages.cpp.declarations import CLASSES
from transglot.languages.cpp.syntax import declared_names
from transglot.languages.cpp.templates import header_parameters, own_parameters
from transglot.syntax.trees import ancestors, text_of

Sampler = Callable[[Node], dict[str, str]]
"""For a class or function, the spelling of an argument for each of its own template parameters."""

_ITERATOR = re.compile(r"(?:const |typename )*(.+?)\s*::\s*(?:const_)?iterator")
_FIRST, _LAST = re.compile(r"(?i).*(first|beg(in)?|start)_?"), re.compile(r"(?i).*(last|end)_?")


class Range(NamedTuple):
    """The parameters of a function that point into one sequence."""

    container: str
    place: str
    """Their type."""
    start: str
    """The container's method that gives the first place."""
    positions: Sequence[int]
    is_result: bool
    """The function returns such a place too."""


def integers(declaration: Node) -> dict[str, str]:
    """What the other languages' generic code is run with."""
    return {each.name: text_of(each.default) or "int" for each in own_parameters(declaration)}


def arguments_in_scope(node: Node, class_: Node | None, sample: Sampler) -> dict[str, str]:
    """`class_` is that of a method, which may be defined outside it under a header of its own."""
    around = [each for each in ancestors(node) if each.type in CLASSES]
    found = {name: value for each in (*reversed(around), node) for name, value in sample(each).items()}
    headers = [each for each in ancestors(node) if each.type == "template_declaration"]
    if class_ and headers and not around:
        names = (each.name for each in header_parameters(headers[-1]) or ())
        found |= zip(names, sample(class_).values(), strict=False)
    return found


def range_of(function: Node, parameters: Sequence[Node], expand: Callable[[str], str]) -> Range | None:
    """Iterators of one type, or two pointers that are named as a start and an end."""
    spellings = [expand(text_of(each.child_by_field_name("type"))).strip() for each in parameters]
    result = expand(text_of(function.child_by_field_name("type"))).strip()
    iterators = {at: found for at, each in enumerate(spellings) if (found := _ITERATOR.fullmatch(each))}
    if len(kinds := {found[0]: found[1] for found in iterators.values()}) == 1:
        [(place, container)] = kinds.items()
        return Range(container, place, "begin", list(iterators), result == place)
    names = {
        at: text_of(next(iter(declared_names(declarator)), None))
        for at, each in enumerate(parameters)
        if text_of(declarator := each.child_by_field_name("declarator")).count("*") == 1
    }
    for at, name in names.items():
        if (
            _FIRST.fullmatch(name)
            and _LAST.fullmatch(names.get(at + 1, ""))
            and "const" in text_of(parameters[at])
        ):
            item, declarator = spellings[at], function.child_by_field_name("declarator")
            container = "std::string" if item == "char" else f"std::vector<{item}>"
            return Range(
                container,
                f"const {item}*",
                "data",
                [at, at + 1],
                result == item and text_of(declarator)[:1] == "*",
            )
    return None
