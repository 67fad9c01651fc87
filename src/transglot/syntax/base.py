"""The syntax of one language: shared algorithms, steered by each language's tables and hooks."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from tree_sitter import Language, Node, Parser, Tree

from transglot.syntax.literals import Number
from transglot.syntax.scopes import Declaration, resolve
from transglot.syntax.tokens import Kind, Token
from transglot.syntax.trees import ancestors, holding, text_of, walk

Parts = Sequence[Node | Token]
_WORD = re.compile(rb"\w+")


@dataclass(frozen=True)
class Function:
    name: str
    qualified_name: str  # with its classes and namespaces, joined by dots
    signature: str
    line: int
    code: str  # from its first decorator, modifier or template header to its end
    node: Node  # the definition itself, inside any decorators or template header
    name_node: Node
    outer: Node  # the node that `code` is the text of


class Syntax(ABC):
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]  # the first is the one written
    reserved: ClassVar[frozenset[str]]
    standard_names: ClassVar[Mapping[str, str]]  # name -> the line that imports it, or ""
    shared_spelling: ClassVar[Mapping[str, str]]  # one-to-one: own symbol -> the one most languages use
    function_prefix: ClassVar[str] = ""  # what makes a function in normal form a free one

    atom_kinds: ClassVar[Mapping[str, Kind]]  # node types that are one token, whatever lies below them
    name_types: ClassVar[frozenset[str]]
    scope_types: ClassVar[frozenset[str]]
    function_types: ClassVar[frozenset[str]]
    function_wrappers: ClassVar[frozenset[str]] = frozenset()
    owner_types: ClassVar[frozenset[str]]  # classes and namespaces

    def __init__(self, grammar: object) -> None:
        self.grammar = Language(grammar)
        self.atom_types = frozenset(self.atom_kinds)

    def parse(self, code: str) -> Tree:
        return Parser(self.grammar).parse(code.encode())

    def is_valid(self, code: str) -> bool:
        return not self.parse(code).root_node.has_error

    def tokens(self, code: str, normal: bool = False) -> list[Token]:
        """The tokens of `code`. Their normal form drops differences of style and keeps the meaning."""
        return self.tokens_of(self.parse(code).root_node, normal)

    def tokens_of(self, root: Node, normal: bool = False, only: Sequence[int] | None = None) -> list[Token]:
        """The tokens below one node. Names declared outside it are free. For `only`, see `resolve`."""
        declared = resolve(root, self, only)
        tokens: list[Token] = []
        stack: list[Node | Token] = [root]
        while stack:
            node = stack.pop()
            if isinstance(node, Token):
                tokens.append(node)
            elif (parts := self.normal_parts(node) if normal else None) is not None or (
                parts := self.parts(node)
            ) is not None:
                stack.extend(reversed(parts))
            elif node.type in self.name_types:
                at = declared.get(node.start_byte)
                kind = Kind.MEMBER if at is None else Kind.FREE if at < 0 else Kind.BOUND
                tokens.append(Token(text_of(node), kind, node.start_byte, -1 if at is None else at))
            elif node.child_count and node.type not in self.atom_types:
                stack.extend(reversed(holding(node.children, only)))
            elif text := text_of(node).strip():
                tokens.append(Token(text, self.atom_kinds.get(node.type, Kind.SYMBOL), node.start_byte))
        return tokens

    def functions(self, code: str) -> list[Function]:
        """Functions and methods in source order, without those nested in another function."""
        root = self.parse(code).root_node
        nodes = walk(root, lambda node: node.type not in self.function_types)
        return [f for node in nodes if node.type in self.function_types and (f := self._function(node))]

    def _function(self, node: Node) -> Function | None:
        name, body = self.function_name(node), node.child_by_field_name("body")
        if name is None or body is None:
            return None
        outer = node
        while outer.parent and outer.parent.type in self.function_wrappers:
            outer = outer.parent
        owners = [
            text_of(a.child_by_field_name("name")) for a in ancestors(node) if a.type in self.owner_types
        ]
        path = [*filter(None, reversed(owners)), *text_of(name).split("::")]
        header = [c for c in node.children if c.end_byte <= body.start_byte and not c.is_extra]
        signature = " ".join((node.text or b"")[: header[-1].end_byte - node.start_byte].decode().split())
        return Function(
            path[-1], ".".join(path), signature.rstrip(": "), node.start_point.row + 1,
            self.standalone(outer), node, name, outer,
        )  # fmt: skip

    def imports(self, code: str) -> list[str]:
        """The import lines that `code` lacks for the standard names that it uses."""
        return self.missing_imports(code, self.library_names(self.standard_tokens(code)))

    def missing_imports(self, code: str, names: Iterable[str]) -> list[str]:
        present = {line.strip() for line in code.splitlines()}
        return sorted({self.standard_names[name] for name in names} - present)

    def standard_tokens(self, code: str, normal: bool = False) -> list[Token]:
        """Those that are spelt like a standard name with an import. The rest of the tree is not walked."""
        words = _WORD.finditer(code.encode())
        only = [word.start() for word in words if self.standard_names.get(word[0].decode())]
        tokens = self.tokens_of(self.parse(code).root_node, normal, only) if only else []
        return [token for token in tokens if self.standard_names.get(token.text)]

    def render(self, words: Sequence[str]) -> str:
        """Unformatted code with these token texts."""
        return "".join(gap + text for gap, text in self.spaced(words)).strip() + "\n"

    def usable_name(self, name: str) -> str:
        """The name, with a trailing underscore if this language reserves it."""
        name = name.replace("$", "_")
        return name + "_" * (name in self.reserved)

    def library_names(self, tokens: Sequence[Token]) -> Iterator[str]:
        return (token.text for token in tokens if token.kind is Kind.FREE)

    def standalone(self, node: Node) -> str:
        """The text of a node, such that it parses outside its class."""
        return text_of(node)

    def function_name(self, node: Node) -> Node | None:
        return node.child_by_field_name("name")

    @abstractmethod
    def without_comments(self, tokens: Sequence[Token]) -> list[Token]: ...

    @abstractmethod
    def parts(self, node: Node) -> Parts | None:
        """What stands for a node among the tokens, where that is not simply its children."""

    @abstractmethod
    def normal_parts(self, node: Node) -> Parts | None:
        """What stands for a node in the normal form, where that differs from `parts`."""

    @abstractmethod
    def declarations(self, node: Node) -> Iterable[Declaration]: ...

    @abstractmethod
    def namespace(self, name: Node, parent: Node) -> str | None: ...

    @abstractmethod
    def spaced(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        """For each word, in any order of words: the white space before it, and what is written for it."""

    @abstractmethod
    def text_value(self, literal: str) -> str | None:
        """The value of a string or character literal, or None if it is not plain text."""

    @abstractmethod
    def write_character(self, value: str) -> str: ...

    @abstractmethod
    def write_number(self, number: Number) -> str: ...
