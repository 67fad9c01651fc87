"""Filling a C++ script. It keeps arrays in vectors and passes pointers, so the call itself is rewritten."""

import re
from importlib.resources import files
from itertools import zip_longest

from tree_sitter import Node

from transglot.evaluation.benchmark import FILLED, Script
from transglot.evaluation.candidate import Candidate
from transglot.languages.running import Unit
from transglot.syntax import Function
from transglot.syntax.trees import text_of, walk

LIBRARY = {"adapt.hpp": (files("transglot.evaluation") / "resources/adapt.hpp").read_text(encoding="utf-8")}

_CALL = re.compile(rf"\b{FILLED}\s*\(((?:[^()]|\(\))*)\)")
_ARRAY_ARGUMENT = re.compile(r"\s*&(.+)\.front\(\)\s*")
_VECTOR = re.compile(r"(?:std\s*::\s*)?vector\s*<(.+)>", re.DOTALL)
_INTEGER = re.compile(r"\s*((int|long|BigInt|(std::)?int(32|64)_t)\s*)+")


def fill(script: Script, candidate: Candidate) -> Unit:
    parameters = _parameters(candidate.entry) if candidate.entry else []

    def call(match: re.Match[str]) -> str:
        arguments = match[1].split(",")
        adapted = (_adapt(*pair) for pair in zip_longest(arguments, parameters[: len(arguments)]))
        return f"{candidate.callee.replace('.', '::')}({', '.join(adapted)})"

    # The scripts include the whole standard library, so the candidate needs no imports.
    return Unit("\n".join([script.head, candidate.code, _CALL.sub(call, script.tail)]))


def _parameters(function: Function) -> list[Node]:
    listed = next((node for node in walk(function.node) if node.type == "parameter_list"), None)
    return [node for node in (listed.named_children if listed else ()) if not node.is_extra]


def _adapt(argument: str, parameter: Node | None) -> str:
    array = _ARRAY_ARGUMENT.fullmatch(argument)
    if not array or not parameter:
        return argument
    declared = text_of(parameter.child_by_field_name("type"))
    vector = _VECTOR.fullmatch(declared)
    element = vector[1] if vector else declared
    values = (
        f"transglot_evaluation::lend<{element}>({array[1]}).get()"
        if _INTEGER.fullmatch(element)
        else array[1]
    )
    return values if vector else f"{values}.data()"
