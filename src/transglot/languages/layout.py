"""Files as a whole: taking a source file apart into items, and putting translated items together."""

import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from transglot.languages import require_language
from transglot.languages.nodes import NOTICE, NodeClass, assumed_nodes
from transglot.syntax import Function, Kind, Syntax
from transglot.syntax.trees import place_of, text_of, walk

ENTRY = "main"
_FILES_PER_COMMAND = 500
_FORMATTER_SECONDS = 120


class Role(Enum):
    COMMENT = auto()
    FUNCTION = auto()  # free, or a method that needs no object
    ENTRY = auto()  # where the program starts
    GLOBAL = auto()
    OTHER = auto()  # anything else that has a meaning, such as a class with state


class Part(NamedTuple):
    """A top-level node, as a language's layout sees it."""

    node: Node
    role: Role
    statements: str = ""  # of a global or an entry: what it does, written as a function's body
    construct: str = ""  # what to call an OTHER in a message


@dataclass(frozen=True)
class Item:
    node: Node
    role: Role
    code: str
    line: int
    column: int
    function: Function | None  # as written in the file
    methods: Sequence[Function]  # that an OTHER holds
    names: Sequence[str]  # that a global declares
    statements: str  # as in Part; of a comment, what it says
    construct: str


class Layout(ABC):
    comment_mark: ClassVar[str]
    has_overloads: ClassVar[bool]
    block_types: ClassVar[frozenset[str]]  # nodes whose children are statements

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax

    def items(self, code: str) -> list[Item]:
        """All of a file but its imports, in order."""
        functions = self.syntax.functions(code)
        by_start = {function.outer.start_byte: function for function in functions}
        source, items = code.encode(), []
        for node, role, statements, construct in self.parts(self.syntax.parse(code).root_node, by_start):
            inside = (
                [f for f in functions if node.start_byte <= f.outer.start_byte < node.end_byte]
                if construct
                else []
            )
            line, column = place_of(node, source)
            names = self.declared(statements) if role is Role.GLOBAL and not node.has_error else []
            function = by_start.get(node.start_byte) if role in (Role.FUNCTION, Role.ENTRY) else None
            text = self.syntax.standalone(node).rstrip()
            statements = self.comment_text(node) or statements
            items.append(Item(node, role, text, line, column, function, inside, names, statements, construct))
        return items

    def declared(self, statements: str) -> list[str]:
        tokens = self.syntax.tokens_of(self.wrapped(statements).outer)
        return list(dict.fromkeys(token.text for token in tokens if token.kind is Kind.BOUND))[1:]

    def wrapped(self, statements: str) -> Function:
        """Statements as the body of a function without parameters, which is what the model knows."""
        return self.syntax.functions(self.procedure("run__", statements))[0]

    def comment(self, text: str) -> str:
        """Line comments that hold any text, and can never let it become code."""
        return "\n".join(
            f"{self.comment_mark} {self.inert(line)}".rstrip() for line in text.splitlines() or [""]
        )

    def completed(self, code: str) -> tuple[str, list[NodeClass]]:
        """A source with the node classes that it takes for granted, after its end."""
        nodes = assumed_nodes(self.syntax, code, is_typed=self.has_overloads)
        return code + "".join(f"\n\n{self.comment(NOTICE)}\n{self.node_class(e)}\n" for e in nodes), nodes

    def statements_of(self, function: Function) -> list[Node]:
        """In source order, nested ones too."""
        nodes = (
            n for n in walk(function.node) if n.parent and n.parent.type in self.block_types and n.is_named
        )
        return [node for node in nodes if self.comment_text(node) is None]

    def format(self, code: str) -> str:
        """Code that the formatter rejects is given back as it is."""
        formatted = self._run_formatter([], code) if code else None
        return code if formatted is None else formatted

    def format_all(self, codes: Sequence[str]) -> list[str]:
        """The same for many, since the formatter takes longer to start than to format a file."""
        if len(codes) > _FILES_PER_COMMAND:
            return self.format_all(codes[:_FILES_PER_COMMAND]) + self.format_all(codes[_FILES_PER_COMMAND:])
        if len(codes) > 1:
            with suppress(OSError), tempfile.TemporaryDirectory(prefix="transglot-") as folder:
                paths = [Path(folder, f"{at}{self.syntax.suffixes[0]}") for at in range(len(codes))]
                for path, code in zip(paths, codes, strict=True):
                    path.write_bytes(code.encode())
                if self._run_formatter([path.name for path in paths], folder=folder) is not None:
                    return [path.read_bytes().decode() for path in paths]
        return list(map(self.format, codes))

    def _run_formatter(self, names: Sequence[str], stdin: str = "", folder: str | None = None) -> str | None:
        try:
            done = subprocess.run(
                self.formatter(names), input=stdin.encode(), cwd=folder,
                capture_output=True, check=True, timeout=_FORMATTER_SECONDS,
            )  # fmt: skip
        except subprocess.SubprocessError:
            return None
        return done.stdout.decode()

    def importable(self, stem: str) -> str:
        """For a file's relative path without its suffix: the nearest by which other files can use it."""
        return stem

    def file_stem(self, stem: str) -> str:
        """The name under which a compiler must see a file made by `file`."""
        return stem

    def sharing(self, function: str, names: Collection[str]) -> str:
        """A function, made so that assigning to these globals reaches them."""
        return function

    def header(self, function: Function) -> str:
        body = function.node.child_by_field_name("body") or function.node
        return (
            text_of(function.outer).encode()[: body.start_byte - function.outer.start_byte].decode().strip()
        )

    @abstractmethod
    def parts(self, root: Node, functions: dict[int, Function]) -> Iterator[Part]:
        """`functions` are by the offset at which they start."""

    @abstractmethod
    def comment_text(self, node: Node) -> str | None:
        """What a comment or docstring says, without its marks. None for any other node."""

    @abstractmethod
    def inert(self, line: str) -> str: ...

    @abstractmethod
    def procedure(self, name: str, statements: str) -> str: ...

    @abstractmethod
    def body(self, function: Function) -> str:
        """The statements of a function: the reverse of `procedure`."""

    @abstractmethod
    def node_class(self, node: NodeClass) -> str: ...

    @abstractmethod
    def entry(self, statements: str) -> str: ...

    @abstractmethod
    def globals(self, statements: str) -> str: ...

    @abstractmethod
    def throw(self, message: str) -> str:
        """A statement that fails with this message."""

    @abstractmethod
    def stub(self, name: str, header: str | None, message: str) -> str:
        """A function that throws. Without a header it takes any arguments."""

    @abstractmethod
    def file(self, stem: str, blocks: Sequence[str]) -> str:
        """A whole unformatted file of these functions, globals and comments, with their imports."""

    @abstractmethod
    def formatter(self, names: Sequence[str]) -> list[str]:
        """The command that formats these files in place or, if there are none, its standard input."""


@cache
def layout_of(name: str) -> Layout:
    layout: Layout = import_module(f"transglot.languages.{require_language(name)}.layout").LAYOUT
    return layout
