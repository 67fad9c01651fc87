"""Tokens: the leaves of a parse tree, plus marks for the white space that carries meaning."""

from enum import Enum, auto
from typing import NamedTuple

NEWLINE = "<newline>"
INDENT = "<indent>"  # stands for Python's colon as well
DEDENT = "<dedent>"


class Kind(Enum):
    SYMBOL = auto()  # keyword, operator, punctuation or white-space mark
    BOUND = auto()  # a name that the code itself declares
    FREE = auto()  # a name declared elsewhere: in a library, or in the rest of the file
    MEMBER = auto()  # a name that no scope resolves: after a dot, or of a keyword argument
    NUMBER = auto()
    STRING = auto()
    CHARACTER = auto()
    COMMENT = auto()


class Token(NamedTuple):
    text: str
    kind: Kind = Kind.SYMBOL
    start: int = -1  # byte offset; -1 when the token is not written in the code
    declared_at: int = -1  # for a bound name, the byte offset of its first declaration
