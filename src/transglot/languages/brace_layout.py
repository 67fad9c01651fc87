"""The layout that Java and C++ share."""

import re
import textwrap
from collections.abc import Sequence

from tree_sitter import Node

from transglot.languages.layout import Layout
from transglot.syntax import Function, Kind
from transglot.syntax.trees import text_of

_STYLE = (
    "{BasedOnStyle: Google, IndentWidth: 4, ColumnLimit: 100, AllowShortFunctionsOnASingleLine: None, "
    "AllowShortIfStatementsOnASingleLine: Never, AllowShortLoopsOnASingleLine: false, "
    "ReflowComments: IndentOnly, DerivePointerAlignment: false, SortIncludes: Never, "
    "BreakStringLiterals: false}"
)


class BraceLayout(Layout):
    comment_mark = "//"
    has_overloads = True

    def comment_text(self, node: Node) -> str | None:
        if self.syntax.atom_kinds.get(node.type) is not Kind.COMMENT:
            return None
        text = text_of(node)
        if text.startswith("//"):
            return text.lstrip("/").removeprefix(" ")
        first, _, rest = text[2:-2].strip("*").partition("\n")
        return (first.strip() + "\n" + textwrap.dedent(re.sub(r"(?m)^[ \t]*\*+", "", rest))).strip()

    def procedure(self, name: str, statements: str) -> str:
        return f"{self.syntax.function_prefix}void {name}() {{\n{statements}\n}}"

    def body(self, function: Function) -> str:
        return text_of(function.node.child_by_field_name("body"))[1:-1].strip()

    def formatter(self, names: Sequence[str]) -> list[str]:
        from clang_format import get_executable

        inputs = ["-i", *names] if names else [f"--assume-filename=code{self.syntax.suffixes[0]}"]
        return [str(get_executable("clang-format")), f"--style={_STYLE}", *inputs]
