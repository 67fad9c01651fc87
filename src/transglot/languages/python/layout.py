"""Python files: top-level statements are either globals that functions use, or the program's entry."""

import inspect
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from keyword import iskeyword

from tree_sitter import Node

from transglot.languages.layout import ENTRY, Layout, Part, Role
from transglot.languages.nodes import NodeClass
from transglot.languages.python.syntax import SYNTAX, is_docstring
from transglot.syntax import Function, Kind
from transglot.syntax.literals import quote
from transglot.syntax.trees import text_of, walk

_SILENT = {"import_statement", "import_from_statement", "future_import_statement"}
_GUARD = re.compile(r"""\(?\s*__name__\s*==\s*["']__main__["']\s*\)?""")
_ASSIGNMENTS = ("assignment", "augmented_assignment")


class PythonLayout(Layout):
    comment_mark = "#"
    has_overloads = False
    block_types = frozenset({"block"})

    def parts(self, root: Node, functions: dict[int, Function]) -> Iterator[Part]:
        tokens = (token for function in functions.values() for token in self.syntax.tokens_of(function.outer))
        shared = {token.text for token in tokens if token.kind is Kind.FREE}
        running = False  # once the program acts, a later assignment is one of its steps, and stays in order
        for node in root.named_children:
            if self.comment_text(node) is not None:
                if not text_of(node).startswith("#!"):
                    yield Part(node, Role.COMMENT)
            elif node.start_byte in functions:
                yield Part(node, Role.FUNCTION)
            elif node.type in ("class_definition", "decorated_definition"):
                yield Part(node, Role.OTHER, construct="class definition")
            elif node.type not in _SILENT:
                is_assignment = node.type == "expression_statement" and node.children[0].type == "assignment"
                names = set(self.declared(text_of(node))) if is_assignment and not node.has_error else set()
                if names and (names & shared or (not running and all(name.isupper() for name in names))):
                    shared -= names
                    yield Part(node, Role.GLOBAL, text_of(node))
                else:
                    running = True
                    yield Part(node, Role.ENTRY, self._unguarded(node))

    def _unguarded(self, node: Node) -> str:
        block = node.child_by_field_name("consequence")
        is_guard = _GUARD.fullmatch(text_of(node.child_by_field_name("condition")))
        if block and is_guard and not node.child_by_field_name("alternative"):
            return self._statements(node, block)
        return text_of(node)

    def _statements(self, owner: Node, block: Node) -> str:
        """The grammar hangs the comments that open a block on the statement that owns it."""
        nodes = [child for child in owner.children if child.type == "comment"] + block.named_children
        return "\n".join(self.syntax.standalone(node) for node in nodes)

    def comment_text(self, node: Node) -> str | None:
        if node.type == "comment":
            return text_of(node).lstrip("#").removeprefix(" ")
        value = self.syntax.text_value(text_of(node)) if is_docstring(node) else None
        return None if value is None else inspect.cleandoc(value)

    def inert(self, line: str) -> str:
        # In a file's first two lines, "coding:" would choose how the whole file is read.
        return re.sub(r"coding(?=[:=])", "coding ", line.replace("\0", " "))

    def procedure(self, name: str, statements: str) -> str:
        root = self.syntax.parse(statements).root_node
        strings = (node for node in walk(root) if node.type == "string")
        inside = {row for node in strings for row in range(node.start_point.row + 1, node.end_point.row + 1)}
        lines = [line if row in inside else "    " + line for row, line in enumerate(statements.split("\n"))]
        is_empty = all(node.type == "comment" for node in root.named_children)
        return "\n".join([f"def {name}():", *lines, *["    pass"] * is_empty])

    def body(self, function: Function) -> str:
        return self._statements(function.node, function.node.child_by_field_name("body") or function.node)

    def node_class(self, node: NodeClass) -> str:
        links = ", ".join(f"{each}=None" for each in node.links)
        stores = (f"self.{e} = {e if e in node.given else 0}" for e in (*node.values, *node.links))
        heading = f"class {node.name}:\n    def __init__(self, {node.values[0]}=0, {links}):"
        return "\n        ".join([heading, *stores])

    def entry(self, statements: str) -> str:
        return f'{self.procedure(ENTRY, statements)}\n\n\nif __name__ == "__main__":\n    {ENTRY}()'

    def globals(self, statements: str) -> str:
        return statements

    def sharing(self, function: str, names: Collection[str]) -> str:
        nodes = list(walk(self.syntax.parse(function).root_node))
        targets = [node.child_by_field_name("left") for node in nodes if node.type in _ASSIGNMENTS]
        assigned = {
            text_of(n) for t in targets if t for n in (t.children if t.type == "pattern_list" else [t])
        }
        stated = {
            text_of(n) for node in nodes if node.type == "global_statement" for n in node.named_children
        }
        missing = sorted(assigned.intersection(names) - stated)
        block = next((node for node in nodes if node.type == "block"), None)
        if not missing or not block:
            return function
        before, after = function.encode()[: block.start_byte], function.encode()[block.start_byte :]
        return (
            f"{before.decode()}global {', '.join(missing)}\n{' ' * block.start_point.column}{after.decode()}"
        )

    def throw(self, message: str) -> str:
        return f"raise NotImplementedError({quote(message)})"

    def stub(self, name: str, header: str | None, message: str) -> str:
        return f"{header or f'def {name}(*arguments):'}\n    {self.throw(message)}"

    def file(self, stem: str, blocks: Sequence[str]) -> str:
        code = "\n\n".join(blocks)
        return ("\n".join(self.syntax.imports(code)) + "\n\n" + code).lstrip() + "\n"

    def importable(self, stem: str) -> str:
        words = [re.sub(r"\W", "_", word) for word in stem.split("/")]
        words = [word + "_" * iskeyword(word) if word.isidentifier() else f"_{word}" for word in words]
        words[0] += "_" * (words[0] in sys.stdlib_module_names)
        return "/".join(words)

    def formatter(self, names: Sequence[str]) -> list[str]:
        from ruff.__main__ import find_ruff_bin

        return [find_ruff_bin(), "format", "--isolated", "--no-cache", "--line-length=100", *(names or "-")]


LAYOUT = PythonLayout(SYNTAX)
