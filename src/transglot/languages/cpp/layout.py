"""C++ files: includes, then functions, with a prototype for each that is called above its definition."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from tree_sitter import Node

from transglot.languages.brace_layout import BraceLayout
from transglot.languages.cpp.syntax import SYNTAX
from transglot.languages.layout import ENTRY, Part, Role
from transglot.languages.nodes import NodeClass
from transglot.syntax import Function, Kind
from transglot.syntax.literals import quote, read_number
from transglot.syntax.trees import text_of, walk

_SILENT = {"preproc_include", "using_declaration", "access_specifier"}
_LAST_RETURN = re.compile(r"(?<=[;{}\n])\s*return\s+0\s*;\s*$")
_LARGEST_INT = 2**31 - 1


def _constant(macro: Node) -> str:
    """A macro that names one number, as a declaration."""
    value = text_of(macro.child_by_field_name("value")).strip()
    number = read_number(value.removeprefix("-"))
    if not number:
        return ""
    kind = "double" if number.is_real else "int" if int(number.digits, 0) <= _LARGEST_INT else "long long"
    return f"{kind} {text_of(macro.child_by_field_name('name'))} = {value};"


def _is_namespace(node: Node) -> bool:
    """A class without fields, bases or constructors is only a home for its functions."""
    body = node.child_by_field_name("body")
    if body is None or node.type not in ("class_specifier", "struct_specifier"):
        return node.type == "namespace_definition"
    methods = [member for member in body.named_children if member.type not in ("access_specifier", "comment")]
    is_plain = all(child.type != "base_class_clause" for child in node.children) and bool(methods)
    return is_plain and all(
        m.type == "function_definition" and m.child_by_field_name("type") for m in methods
    )


class CppLayout(BraceLayout):
    block_types = frozenset({"compound_statement"})

    def parts(self, root: Node, functions: dict[int, Function]) -> Iterator[Part]:
        defined = {function.name for function in functions.values()}
        for node in root.named_children:
            function = functions.get(node.start_byte)
            if self.comment_text(node) is not None:
                yield Part(node, Role.COMMENT)
            elif function and function.qualified_name == ENTRY:
                yield Part(node, Role.ENTRY, _LAST_RETURN.sub("", "\n" + self.body(function)))
            elif function and function.name_node.type in ("identifier", "field_identifier"):
                yield Part(node, Role.FUNCTION)
            elif node.type == "declaration":
                if text_of(self.syntax.function_name(node)) not in defined:  # else it is a prototype
                    yield Part(node, Role.GLOBAL, text_of(node))
            elif node.type == "preproc_def" and (constant := _constant(node)):
                yield Part(node, Role.GLOBAL, constant)
            elif _is_namespace(node) and (body := node.child_by_field_name("body")):
                yield from self.parts(body, functions)
            elif node.type not in _SILENT and not text_of(node).startswith("#pragma"):
                construct = (
                    node.type.replace("preproc_", "directive ").replace("_specifier", "").replace("_", " ")
                )
                yield Part(node, Role.OTHER, construct=construct)

    def inert(self, line: str) -> str:
        # A backslash at the end would pull the next line of code into the comment.
        return f"{line.rstrip()} //" if line.rstrip().endswith(("\\", "??/")) else line

    def node_class(self, node: NodeClass) -> str:
        values = [(f"int {each}", "0") for each in node.values]
        links = [(f"{node.name}* {each}", "nullptr") for each in node.links]
        fields = "".join(f"{declared} = {zero};\n" for declared, zero in values + links)
        parameters = ", ".join(f"{declared} = {zero}" for declared, zero in values[:1] + links)
        stores = ", ".join(f"{each}({each})" for each in node.given)
        return f"struct {node.name} {{\n{fields}{node.name}({parameters}) : {stores} {{}}\n}};"

    def entry(self, statements: str) -> str:
        return f"int {ENTRY}() {{\n{statements}\n}}"

    def globals(self, statements: str) -> str:
        return statements

    def throw(self, message: str) -> str:
        return f"throw logic_error({quote(message)});"

    def stub(self, name: str, header: str | None, message: str) -> str:
        return f"{header or f'template <typename... Any> int {name}(Any&&...)'} {{ {self.throw(message)} }}"

    def file(self, stem: str, blocks: Sequence[str]) -> str:
        code = "\n\n".join(blocks)
        imports = self.syntax.imports(code)
        includes = [line for line in imports if line.startswith("#")]
        sections = ["\n".join(includes), *imports[len(includes) :], *self._with_prototypes(blocks, code)]
        return "\n\n".join(filter(None, sections)) + "\n"

    def _with_prototypes(self, blocks: Sequence[str], code: str) -> list[str]:
        """They go before the first block that needs one, and so after the types that they may name."""
        needed = list(self._prototypes(code))
        if not needed:
            return list(blocks)
        ends = accumulate(len(block.encode()) + 2 for block in blocks)
        at = next(at for at, end in enumerate(ends) if end > min(use for use, _ in needed))
        return [*blocks[:at], "\n".join(header for _, header in needed), *blocks[at:]]

    def _prototypes(self, code: str) -> Iterator[tuple[int, str]]:
        """Each with the offset of its first use."""
        first_use: dict[str, int] = {}
        for token in self.syntax.tokens(code):
            if token.kind is not Kind.MEMBER:
                first_use.setdefault(token.text, token.start)
        for function in self.syntax.functions(code):
            is_free = function.qualified_name == function.name
            if is_free and first_use.get(function.name, len(code)) < function.outer.start_byte:
                header, start = self.header(function).encode(), function.outer.start_byte
                # A default may be stated only once.
                optional = [n for n in walk(function.node) if n.type == "optional_parameter_declaration"]
                for parameter in reversed(optional):
                    equals = next(child for child in parameter.children if child.type == "=")
                    header = header[: equals.start_byte - start] + header[parameter.end_byte - start :]
                yield first_use[function.name], header.decode() + ";"


LAYOUT = CppLayout(SYNTAX)
