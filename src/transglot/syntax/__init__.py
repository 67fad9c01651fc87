"""What can be learned from a parse tree alone, for any language with a tree-sitter grammar."""

from transglot.syntax.base import Function, Syntax
from transglot.syntax.tokens import Kind, Token

__all__ = ["Function", "Kind", "Syntax", "Token"]
