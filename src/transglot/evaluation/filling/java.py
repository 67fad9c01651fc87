"""Filling a Java script. Where parameter types differ, a generated method converts and calls."""

import re
from collections.abc import Sequence
from importlib.resources import files

from tree_sitter import Node

from transglot.evaluation.benchmark import FILLED, Script
from transglot.evaluation.candidate import Candidate, splice
from transglot.languages import syntax_of
from transglot.languages.running import Unit
from transglot.syntax import Function
from transglot.syntax.trees import text_of

LIBRARY = {"Adapt.java": (files("transglot.evaluation") / "resources/Adapt.java").read_text(encoding="utf-8")}

_ADAPTER = "f_adapted"
# Every published script has this import, which no script uses and no current JDK has.
_UNUSED_IMPORT = re.compile(r"^import javafx\..*$", re.MULTILINE)
_LIST = re.compile(r"(?:java\.util\.)?(List|ArrayList|LinkedList|Vector)<(.+)>")
_UNBOXED = {"Integer": "int", "Long": "long", "Character": "char", "Double": "double", "Float": "float"}
_UNBOXED |= {"Boolean": "boolean"}


def fill(script: Script, candidate: Candidate) -> Unit:
    imports, members = _as_members(candidate.code)
    imports += syntax_of("java").imports(candidate.code)
    adapter = _adapter(script.gold, candidate.entry) if candidate.entry else ""
    callee = _ADAPTER if adapter else candidate.callee
    tail = re.sub(rf"\b{FILLED}\b", lambda _: callee, script.tail)
    head = _UNUSED_IMPORT.sub("", script.head)
    owner = script.gold.qualified_name.partition(".")[0]
    return Unit("\n".join([*imports, head, members, adapter, tail]), name=owner)


def _as_members(code: str) -> tuple[list[str], str]:
    """A file's imports, and the rest as it can stand inside the script's class."""
    imports = []
    for node in reversed(syntax_of("java").parse(code).root_node.children):
        if node.type in ("import_declaration", "package_declaration"):
            imports += [text_of(node)] * (node.type == "import_declaration")
            code = splice(code, node.start_byte, node.end_byte, "")
        elif node.type == "class_declaration" and "static" not in text_of(node.children[0]).split():
            code = splice(code, node.start_byte, node.start_byte, "static ")
    return imports, code


def _adapter(gold: Function, entry: Function) -> str:
    """A method with the gold function's parameters, or nothing if no argument needs adapting."""
    given, wanted = _parameter_types(gold), _parameter_types(entry)
    if len(given) != len(wanted):
        return ""
    adapted = [
        i for i, (a, b) in enumerate(zip(given, wanted, strict=True)) if a != b and _shape(a) == _shape(b)
    ]
    if not adapted:
        return ""
    result = _type_of(entry.node)
    parameters = ", ".join(f"{kind} given{i}" for i, kind in enumerate(given))
    arguments = ", ".join(f"lent{i}" if i in adapted else f"given{i}" for i in range(len(given)))
    lines = [f"static {result} {_ADAPTER}({parameters}) {{"]
    for i in adapted:
        classes = ", ".join(f"{re.sub('<.*>', '', level)}.class" for level in _levels(wanted[i]))
        lines.append(
            f"{wanted[i]} lent{i} = ({wanted[i]}) transglot.evaluation.Adapt.lend(given{i}, {classes});"
        )
    lines.append(
        f"try {{ {'' if result == 'void' else 'return'} {entry.qualified_name}({arguments}); }} finally {{"
    )
    lines += [f"transglot.evaluation.Adapt.giveBack(lent{i}, given{i});" for i in adapted]
    return "\n".join([*lines, "} }"])


def _parameter_types(function: Function) -> list[str]:
    parameters = function.node.child_by_field_name("parameters")
    return [_type_of(node) for node in (parameters.named_children if parameters else ()) if not node.is_extra]


def _type_of(declaration: Node) -> str:
    parts = (declaration.child_by_field_name(field) for field in ("type", "dimensions"))
    return "".join("".join(map(text_of, parts)).split())


def _levels(kind: str) -> Sequence[str]:
    """A type, its elements' type, and so on."""
    levels = [kind]
    while (listed := _LIST.fullmatch(kind)) or kind.endswith("[]"):
        kind = listed[2] if listed else kind.removesuffix("[]")
        levels.append(kind)
    return levels


def _shape(kind: str) -> tuple[int, str]:
    """What is left of a type when arrays and lists, `int` and `long`, boxed and plain are one."""
    levels = _levels(kind)
    element = _UNBOXED.get(levels[-1], levels[-1])
    return len(levels), "int" if element == "long" else element
