"""Java files: free functions are the static methods of one class."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from transglot.languages.brace_layout import BraceLayout
from transglot.languages.java.syntax import SYNTAX
from transglot.languages.layout import ENTRY, Part, Role
from transglot.languages.nodes import NodeClass
from transglot.syntax import Function
from transglot.syntax.literals import quote
from transglot.syntax.trees import text_of

_SILENT = {"import_declaration", "package_declaration"}
_VARIABLES = {"field_declaration", "local_variable_declaration"}


def _is_static(member: Node) -> bool:
    return any(c.type == "modifiers" and "static" in [m.type for m in c.children] for c in member.children)


def _is_namespace(node: Node) -> bool:
    """A class whose objects would hold nothing is only a home for its functions."""
    body = node.child_by_field_name("body")
    if node.type != "class_declaration" or not body:
        return False
    if any(node.child_by_field_name(field) for field in ("superclass", "interfaces", "type_parameters")):
        return False
    members = body.named_children
    has_state = any(member.type == "field_declaration" and not _is_static(member) for member in members)
    return not has_state and all(member.type != "constructor_declaration" for member in members)


class JavaLayout(BraceLayout):
    block_types = frozenset({"block", "switch_block_statement_group"})

    def parts(self, root: Node, functions: dict[int, Function]) -> Iterator[Part]:
        for node in root.named_children:
            function = functions.get(node.start_byte)
            if self.comment_text(node) is not None:
                yield Part(node, Role.COMMENT)
            elif function and function.name == ENTRY and "String" in function.signature:
                yield Part(node, Role.ENTRY, self.body(function))
            elif function:
                yield Part(node, Role.FUNCTION)
            elif node.type in _VARIABLES:
                yield Part(node, Role.GLOBAL, text_of(node))
            elif _is_namespace(node) and (body := node.child_by_field_name("body")):
                yield from self.parts(body, functions)
            elif node.type not in _SILENT:
                yield Part(node, Role.OTHER, construct=node.type.replace("_", " "))

    def inert(self, line: str) -> str:
        # The compiler reads \u000a as a line break even in a comment, unless the backslash is escaped.
        return re.sub(r"(?<!\\)((?:\\\\)*\\u)", r"\\\1", line)

    def node_class(self, node: NodeClass) -> str:
        values, links = [f"int {e}" for e in node.values], [f"{node.name} {e}" for e in node.links]
        members = [f"{each};" for each in values + links]
        for count in (0, 1, len(node.given)):
            stores = "".join(f"this.{each} = {each}; " for each in node.given[:count])
            members.append(f"{node.name}({', '.join([values[0], *links][:count])}) {{ {stores}}}")
        return "\n".join([f"class {node.name} {{", *members, "}"])

    def entry(self, statements: str) -> str:
        return f"public static void {ENTRY}(String[] args) {{\n{statements}\n}}"

    def globals(self, statements: str) -> str:
        nodes = self.syntax.parse(statements).root_node.named_children
        return "\n".join(
            f"static {text_of(n)}" if n.type in _VARIABLES else f"static {{ {text_of(n)} }}" for n in nodes
        )

    def throw(self, message: str) -> str:
        return f"throw new UnsupportedOperationException({quote(message)});"

    def stub(self, name: str, header: str | None, message: str) -> str:
        return f"{header or f'static <T> T {name}(Object... arguments)'} {{ {self.throw(message)} }}"

    def file_stem(self, stem: str) -> str:
        name = self.syntax.usable_name(re.sub(r"\W", "_", stem))
        name = name if name.isidentifier() else f"_{name}"
        return name + "_" * (
            name in self.syntax.standard_names or name in ("record", "yield", "sealed", "permits")
        )

    def importable(self, stem: str) -> str:
        folder, slash, name = stem.rpartition("/")
        return folder + slash + self.file_stem(name)

    def file(self, stem: str, blocks: Sequence[str]) -> str:
        name = self.file_stem(stem)
        access = "public " if name == stem else ""  # only a public class must bear its file's name
        code = f"{access}class {name} {{\n" + "\n\n".join(blocks) + "\n}\n"
        return ("\n".join(self.syntax.imports(code)) + "\n\n" + code).lstrip()


LAYOUT = JavaLayout(SYNTAX)
