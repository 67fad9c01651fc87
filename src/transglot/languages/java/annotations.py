"""A source without the annotations of other libraries, which do nothing but would have to be there."""

from transglot.languages.brace_edits import Edit, apply_edits
from transglot.languages.java.declarations import name_of
from transglot.languages.java.syntax import SYNTAX
from transglot.syntax.trees import walk

_KINDS = ("annotation", "marker_annotation")
_OF_THE_LANGUAGE = ("Override", "FunctionalInterface", "SafeVarargs", "SuppressWarnings", "Deprecated")


def without_annotations(code: str) -> str:
    marks = (node for node in walk(SYNTAX.parse(code).root_node) if node.type in _KINDS)
    foreign = (node for node in marks if name_of(node) not in _OF_THE_LANGUAGE)
    return apply_edits(code.encode(), [Edit(node.start_byte, node.end_byte, " ") for node in foreign])
