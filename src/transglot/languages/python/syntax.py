"""Python's tokens, scopes and normal form."""

import ast
import warnings
from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType

import tree_sitter_python
from tree_sitter import Node

from transglot.languages.python.names import RESERVED, STANDARD_NAMES
from transglot.syntax.base import Parts, Syntax
from transglot.syntax.literals import Number, quote
from transglot.syntax.parentheses import OPERATIONS, as_whole_value, with_operands
from transglot.syntax.scopes import Declaration
from transglot.syntax.tokens import DEDENT, INDENT, NEWLINE, Kind, Token
from transglot.syntax.trees import ancestors, text_of, walk, without_parentheses

_COMPREHENSIONS = (
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
)
_TARGET_FIELDS = {
    **dict.fromkeys(("assignment", "for_statement", "for_in_clause"), "left"),
    **dict.fromkeys(("function_definition", "class_definition", "named_expression"), "name"),
    **dict.fromkeys(("default_parameter", "typed_default_parameter"), "name"),
}
_TARGET_LISTS = {"parameters", "lambda_parameters", "typed_parameter", "as_pattern_target"}
_PATTERNS = {
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "dictionary_splat_pattern",
}
_MEMBER_FIELDS = {"attribute": "attribute", "keyword_argument": "name"}
_IMPORTS = {"import_statement", "import_from_statement"}
# Statements that hold one whole value, which needs no parentheses around it.
_VALUE_HOLDERS = {"if_statement", "elif_clause", "while_statement", "return_statement"}
_ASSIGNMENTS = {"assignment", "augmented_assignment"}
_PRIMARIES = {"identifier", "integer", "float", "call", "subscript", "attribute"}
_CONVERSIONS = {"!r": "repr", "!a": "ascii", "!s": "str"}


def is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [child.type for child in node.children] == ["string"]


class PythonSyntax(Syntax):
    name = "python"
    suffixes = (".py",)
    reserved = RESERVED
    standard_names = STANDARD_NAMES
    shared_spelling = MappingProxyType({
        INDENT: "{", DEDENT: "}", NEWLINE: ";", "{": "{|", "}": "|}", "and": "&&", "or": "||", "not": "!",
        "True": "true", "False": "false", "None": "null",
    })  # fmt: skip

    atom_kinds = MappingProxyType(
        {"string": Kind.STRING, "integer": Kind.NUMBER, "float": Kind.NUMBER, "comment": Kind.COMMENT}
    )
    name_types = frozenset({"identifier"})
    scope_types = frozenset({"function_definition", "lambda", "class_definition", *_COMPREHENSIONS})
    function_types = frozenset({"function_definition"})
    function_wrappers = frozenset({"decorated_definition"})
    owner_types = frozenset({"class_definition"})

    def is_valid(self, code: str) -> bool:
        """By Python's own compiler, since the grammar lets through Python 2 and a stray `continue`."""
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(code, "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def parts(self, node: Node) -> Parts | None:
        if node.type in ("module", "block"):
            return [*self._lines(node.children), *[Token(DEDENT)] * (node.type == "block")]
        if node.type == "decorator":
            return [*node.children, Token(NEWLINE)]
        if node.type == "line_continuation":
            return []
        if node.type == ":" and _opens_block(node):
            return [Token(INDENT, start=node.start_byte)]
        return None

    def _lines(self, statements: Sequence[Node]) -> Iterator[Node | Token]:
        for statement, following in zip(statements, [*statements[1:], None], strict=False):
            if statement.type == ";":
                continue
            yield statement
            if statement.type == "comment":
                before = statement.prev_sibling
                ends_statement = before is not None and _trails(statement, before)
            else:
                ends_statement = not _is_compound(statement) and not (
                    following and _trails(following, statement)
                )
            if ends_statement:
                yield Token(NEWLINE)

    def normal_parts(self, node: Node) -> Parts | None:
        """Needless parentheses and default arguments of `range` go, and f-strings become sums."""
        if node.type in _VALUE_HOLDERS or node.type in _ASSIGNMENTS:
            return [part for child in node.children for part in _bare(child)]
        if node.type == "parenthesized_expression" and without_parentheses(node).type in _PRIMARIES:
            inner = without_parentheses(node)
            needs_them = inner.type == "integer" and node.parent and node.parent.type == "attribute"
            return None if needs_them else [inner]
        if node.type == "argument_list" and text_of(node.prev_sibling) == "range":
            return _range_arguments(node)
        if node.type in OPERATIONS:
            return with_operands(node)
        if node.type in ("argument_list", "subscript"):
            return [node.children[0], *map(as_whole_value, node.children[1:])]
        if node.type == "string" and any(child.type == "interpolation" for child in node.children):
            return self._concatenation(node)
        if node.type == "concatenated_string":
            strings = [child for child in node.children if child.type == "string"]
            return [Token("("), *[part for s in strings for part in (Token("+"), s)][1:], Token(")")]
        return None

    def _concatenation(self, string: Node) -> Parts | None:
        """An f-string as a sum, which shows the names inside it."""
        opening, *pieces, closing = string.children
        parts: list[Node | Token] = []
        for piece in pieces:
            parts.append(Token("+"))
            if piece.type != "interpolation":
                plain = text_of(piece).replace("{{", "{").replace("}}", "}")
                if (
                    value := self.text_value(
                        text_of(opening).lower().replace("f", "") + plain + " " + text_of(closing)
                    )
                ) is None:
                    return None
                parts.append(Token(quote(value[:-1]), Kind.STRING, piece.start_byte))
                continue
            conversion = text_of(piece.child_by_field_name("type_conversion"))
            style = text_of(piece.child_by_field_name("format_specifier"))
            expression = piece.child_by_field_name("expression")
            if (
                not expression
                or "{" in style
                or (conversion and style)
                or "=" in [c.type for c in piece.children]
            ):
                return None
            call = Token("format" if style else _CONVERSIONS.get(conversion, "str"), Kind.FREE)
            styled = [Token(","), Token(quote(style[1:]), Kind.STRING)] if style else []
            parts += [call, Token("("), expression, *styled, Token(")")]
        is_operand = string.parent is not None and string.parent.type in (
            "attribute",
            "subscript",
            "binary_operator",
        )
        return [Token("("), *parts[1:], Token(")")] if is_operand else parts[1:]

    def declarations(self, node: Node) -> Iterable[Declaration]:
        if node.type in _TARGET_FIELDS:
            targets = node.children_by_field_name(_TARGET_FIELDS[node.type])
        elif node.type in _TARGET_LISTS:
            targets = node.named_children
        else:
            return ()
        names = [n for t in targets for n in _pattern_names(t)]
        if node.type == "assignment" and names:
            shared = _names_of_outer_scopes(node)
            names = [name for name in names if text_of(name) not in shared]
        return [Declaration(name, hoisted=True) for name in names]

    def namespace(self, name: Node, parent: Node) -> str | None:
        field = _MEMBER_FIELDS.get(parent.type)
        return None if field and parent.child_by_field_name(field) == name else ""

    def imports(self, code: str) -> list[str]:
        nodes = walk(self.parse(code).root_node) if "import" in code else ()
        statements = [node for node in nodes if node.type in _IMPORTS]
        imported = {
            text_of(name.child_by_field_name("alias") or name).split(".")[0]
            for statement in statements
            for name in statement.children_by_field_name("name")
        }
        used = {
            token.text
            for token in self.standard_tokens(code, normal=True)
            if token.kind is Kind.FREE
            and not any(s.start_byte <= token.start < s.end_byte for s in statements)
        }
        lines = {self.standard_names[name] for name in used - imported}
        return sorted(lines, key=lambda line: (line.startswith("from"), line))

    def standalone(self, node: Node) -> str:
        """Dedent a method, but not the inside of its multi-line strings."""
        margin = node.start_point.column
        if not margin:
            return text_of(node)
        strings = (n for n in walk(node) if n.type == "string")
        kept = {row for n in strings for row in range(n.start_point.row + 1, n.end_point.row + 1)}
        first, *rest = text_of(node).split("\n")
        numbered = enumerate(rest, node.start_point.row + 1)
        return "\n".join(
            [first, *(s if row in kept else s[:margin].lstrip() + s[margin:] for row, s in numbered)]
        )

    def without_comments(self, tokens: Sequence[Token]) -> list[Token]:
        """Docstrings go too."""
        code: list[Token] = []
        for token in tokens:
            is_alone = len(code) < 2 or code[-2].text in (INDENT, DEDENT, NEWLINE)
            if token.text == NEWLINE and code and code[-1].kind is Kind.STRING and is_alone:
                code.pop()
            elif token.text == DEDENT and code and code[-1].text == INDENT:
                code += [Token("pass"), Token(NEWLINE), token]
            elif token.kind is not Kind.COMMENT:
                code.append(token)
        return code

    def spaced(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        depth, at_line_start = 0, True
        for word in words:
            if word in (INDENT, DEDENT, NEWLINE):
                yield "", ":" if word == INDENT else ""
                depth = max(depth + (word == INDENT) - (word == DEDENT), 0)
                at_line_start = True
            else:
                yield "\n" + "    " * depth if at_line_start else " ", word
                at_line_start = word.startswith("#")

    def text_value(self, literal: str) -> str | None:
        prefix = literal[: len(literal) - len(literal.lstrip("rRbBuUfF"))]
        if "f" in prefix.lower() and "{" not in literal and "}" not in literal:
            literal = prefix.lower().replace("f", "") + literal[len(prefix) :]
        try:
            with warnings.catch_warnings(action="ignore"):  # "\d" is deprecated, and common
                value = ast.literal_eval(literal)
        except (SyntaxError, ValueError):
            return None
        return value if isinstance(value, str) else None

    def write_character(self, value: str) -> str:
        return quote(value)

    def write_number(self, number: Number) -> str:
        return number.digits


def _is_compound(statement: Node) -> bool:
    return statement.type == "decorated_definition" or any(
        child.type == "block" for child in statement.children
    )


def _trails(comment: Node, statement: Node) -> bool:
    return (
        comment.type == "comment"
        and statement.type not in ("comment", ";")
        and comment.start_point.row == statement.end_point.row
        and not _is_compound(statement)
    )


def _opens_block(colon: Node) -> bool:
    after = colon.next_sibling
    while after and after.is_extra:
        after = after.next_sibling
    return after is not None and after.type == "block"


def _bare(node: Node) -> Parts:
    inner = without_parentheses(node)
    if inner.type in ("named_expression", "yield") or (inner != node and b"#" in (node.text or b"")):
        return [node]
    is_plain_tuple = inner.type in ("tuple", "tuple_pattern") and inner.named_child_count > 1
    if (
        is_plain_tuple
        and node.parent
        and node.parent.type in ("return_statement", "assignment")
        and b"#" not in (node.text or b"")
    ):
        return inner.children[1:-1]
    return [inner]


def _range_arguments(node: Node) -> Parts | None:
    """Without a step of 1 or a start of 0, which go without saying."""
    given = node.named_children
    if any(argument.is_extra or argument.type == "list_splat" for argument in given):
        return None
    given = given[:2] if len(given) == 3 and text_of(given[2]) == "1" else given
    given = given[1:] if len(given) == 2 and text_of(given[0]) == "0" else given
    return [
        Token("("),
        *[part for argument in given for part in (Token(","), as_whole_value(argument))][1:],
        Token(")"),
    ]


def _pattern_names(target: Node) -> list[Node]:
    if target.type not in _PATTERNS:
        return [target] if target.type == "identifier" else []
    return [node for node in walk(target, lambda node: node.type in _PATTERNS) if node.type == "identifier"]


def _names_of_outer_scopes(node: Node) -> set[str]:
    """The names that the function around `node` declares global or nonlocal."""
    function = next((a for a in ancestors(node) if a.type == "function_definition"), None)
    body = function.child_by_field_name("body") if function else None
    statements = (
        [s for s in body.children if s.type in ("global_statement", "nonlocal_statement")] if body else []
    )
    return {text_of(name) for statement in statements for name in statement.named_children}


SYNTAX = PythonSyntax(tree_sitter_python.language())
