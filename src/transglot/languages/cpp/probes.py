"""Making C++ functions report which way they went, and show when they read a variable that is not set."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from transglot.languages.brace_probes import Prober
from transglot.languages.cpp.declarations import is_static
from transglot.languages.cpp.outline import CppOutline
from transglot.languages.cpp.syntax import declared_names
from transglot.languages.harness import Probing
from transglot.syntax.trees import text_of

CHECK_DRIVER = "transglot::CheckDriver"


class CppProber(Prober):
    hit = f"{CHECK_DRIVER}::hit"
    no_code = "throw transglot::AbstractMethodError();"
    each_loop = "for_range_loop"

    def can_wrap(self, condition: Node) -> bool:
        statement = condition.parent.parent if condition.parent else None
        is_settled_early = statement is not None and any(
            child.type == "constexpr" for child in statement.children
        )
        return condition.type != "declaration" and not is_settled_early

    def probe_more(self, node: Node) -> None:
        if node.type == "case_statement":
            colon = next(child for child in node.children if child.type == ":")
            if colon != node.children[-1]:  # A label that shares the next one's statements is no branch.
                self.after(colon, self.probe(node))
        elif node.type == "declaration" and self.probing is Probing.FULL:
            for name in self._uninitialised(node):
                self.after(node, f"{CHECK_DRIVER}::litter(&{name}, sizeof {name})")

    def _uninitialised(self, declaration: Node) -> Iterator[str]:
        """Local numbers and arrays of them that get no first value."""
        assert isinstance(self.file, CppOutline)
        is_statement = declaration.parent is not None and declaration.parent.type == "compound_statement"
        if is_statement and self.file.types.is_scalar(declaration) and not is_static(declaration):
            words = re.findall(r"\w+", text_of(declaration))
            for declarator in declaration.children_by_field_name("declarator"):
                if declarator.type in ("identifier", "array_declarator"):
                    names = map(text_of, declared_names(declarator))
                    yield from (name for name in names if words.count(name) == 1)
