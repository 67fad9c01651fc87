"""The node classes of lists and trees, which pasted functions use without defining them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from transglot.syntax import Kind, Syntax, Token

NOTICE = "Assumed: the source uses this class, and does not define it."
_VALUES = ("val", "data", "key", "value", "info")
_LINKS = ("left", "right", "next", "prev", "parent", "child", "random")
_USUAL = {"TreeNode": ("left", "right"), "ListNode": ("next",), "Node": ()}
_HINT = re.compile(r"(\.|->)\s*(left|right|next)\b|\b(Tree|List)?Node\b")
_NAME = r"\b(Tree|List)?Node"
_DEFINITION = re.compile(rf"\b(class|record|interface|def|as|using|typename) {_NAME}\b|{_NAME} [{{=;]")
_IMPORT = re.compile(r'(?m)^\s*(?:import|from|package|#\s*include\s*")\s*([\w.]*)')
_STANDARD = re.compile(r"java\..*|typing|collections|math|sys|heapq|functools|itertools|bisect|__future__")


class NodeClass(NamedTuple):
    name: str
    values: Sequence[str]
    """Integers."""
    links: Sequence[str]

    @property
    def given(self) -> list[str]:
        """What its constructor takes."""
        return [self.values[0], *self.links]

    def __str__(self) -> str:
        fields = ", ".join(f"`{each}`" for each in (*self.values, *self.links))
        return f"`{self.name}` is not in the source, and was taken to hold {fields}"


def assumed_nodes(syntax: Syntax, code: str, is_typed: bool) -> list[NodeClass]:
    """None where an import may bring them in. Untyped code need not name one, if its fields are usual."""
    if not _HINT.search(code) or not all(map(_STANDARD.fullmatch, _IMPORT.findall(code))):
        return []
    if not syntax.is_valid(code):  # An open bracket would swallow the class, and the error's place with it.
        return []
    tokens = [*syntax.without_comments(syntax.tokens(code)), Token("", Kind.SYMBOL, len(code))]
    words = {token.text for token in tokens}
    if _DEFINITION.search(" ".join(token.text for token in tokens)):
        return []
    fields, names = _fields(tokens), [name for name in _USUAL if name in words]
    if not names and not is_typed and "class" not in words and fields <= {*_VALUES, *_LINKS}:
        names = ["Node"] * bool(fields & set(_LINKS[:3]))
    values = [each for each in _VALUES if each in fields]
    used = fields | ({"left", "right"} if fields & {"left", "right"} else set())
    found = []
    for name in names:
        others = {link for other in names if other != name for link in _USUAL[other]}
        links = [each for each in _LINKS if each in _USUAL[name] or each in used - others]
        found += [NodeClass(name, values or ["val" if _USUAL[name] else "data"], links)] * bool(links)
    return found


def assumed_names(code: str) -> frozenset[str]:
    """Of the classes that have been put after the end of a source."""
    return frozenset(re.findall(rf"{re.escape(NOTICE)}\n\w+ (\w+)", code))


def _fields(tokens: Sequence[Token]) -> set[str]:
    """The members that are not called, and not those of a library's module or class."""
    return {
        member.text
        for owner, dot, member, following in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False)
        if dot.text in (".", "->") and following.text != "(" and owner.kind is not Kind.FREE
    }
