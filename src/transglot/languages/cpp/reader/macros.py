"""The preprocessor, as far as simple code needs it. Every line keeps its number.

A macro that names a number becomes a constant, so that its name survives. Any other is expanded.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from transglot.ir.nodes import Remark
from transglot.ir.refusal import Place, Refusal
from transglot.languages.cpp.reader.conditions import holds

_TOKEN = re.compile(
    r"""(?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*)|//[^\n]*|/\*.*?\*/"""
    r'''|R"(?P<mark>[^(\n]*)\(.*?\)(?P=mark)"'''
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\d(?:[eEpP][-+]|[\w.'])*|\w+|\#\#|\n|[^\S\n]+|.""",
    re.S | re.M,
)
_DEFINITION = re.compile(r"\s*#\s*define\s+(\w+)(?:\(([^)]*)\))?(.*)", re.S)
_NUMBER = re.compile(r"[-(\s]*\.?\d[\w.]*[)\s]*|\(\s*[-(]*\d[-+*/<()\s\d.eLlUu]*\)|\"[^\"\\]*\"|'.'")
_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_REST = "__VA_ARGS__"
_MOST_TOKENS = 1_000_000


class Macro(NamedTuple):
    parameters: list[str] | None
    body: list[str]


def _tokens(code: str) -> list[str]:
    return [found[0] for found in _TOKEN.finditer(code)]


class Preprocessor:
    def __init__(self, code: str) -> None:
        self._macros = {"__cplusplus": Macro(None, ["202002L"])}
        self._constants: dict[str, str] = {}
        self._budget = _MOST_TOKENS + len(code)
        self._line = 1
        self.remarks: list[Remark] = []
        """The comments on the directives whose meaning is now in the code."""
        is_plain = re.search(r"^[ \t]*#[ \t]*(define|if)", code, re.M) is None
        self.code = code if is_plain else "".join(self._file(code))

    def _file(self, code: str) -> Iterator[str]:
        waiting: list[str] = []
        counted = 0
        conditions: list[bool | None] = []  # None once an earlier branch was taken
        for found in _TOKEN.finditer(code):
            is_active = all(conditions)
            if not found["directive"]:
                waiting.append(found[0] if is_active else "\n" * found[0].count("\n"))
                continue
            yield from self._expanded(waiting, frozenset())
            waiting, self._line, counted = (
                [],
                self._line + code.count("\n", counted, found.start()),
                found.start(),
            )
            words = _tokens(found[0].replace("\\\n", " ").lstrip()[1:])
            line = "".join(each for each in words if not each.startswith(("//", "/*")))
            made = self._directive(line.strip(), conditions)
            remark = "".join(each[2:].removesuffix("*/") for each in words if each.startswith(("//", "/*")))
            if made and remark:  # Inside the declaration, it stays with it.
                made = f"{made[:-1]} /*{' '.join(remark.replace('*/', '* /').splitlines())}*/;"
            elif remark and is_active:
                self.remarks.append(Remark(Place(self._line, 1), remark.strip()))
            yield made + "\n" * found[0].count("\n")
        yield from self._expanded(waiting, frozenset())

    def _directive(self, line: str, conditions: list[bool | None]) -> str:
        name, rest = re.split(r"\b(?=\W|$)|^(?!\w)", line, maxsplit=1)
        if name in ("if", "ifdef", "ifndef"):
            conditions.append(self._holds(name, rest.strip()) if all(conditions) else None)
        elif name in ("else", "elif") and conditions:
            conditions[-1] = (
                None if conditions[-1] is not False else name == "else" or self._holds("if", rest.strip())
            )
        elif name == "endif" and conditions:
            conditions.pop()
        elif all(conditions) and (definition := _DEFINITION.fullmatch(f"#{line}")):
            name, parameters, body = definition[1], definition[2], definition[3].strip()
            if parameters is None and _NUMBER.fullmatch(body) and name not in self._constants:
                self._constants[name] = body
                return f"const auto {name} = {body};"
            self._macros[name] = Macro(
                None if parameters is None else _parameters(parameters), _tokens(" " + body)[1:]
            )
        elif all(conditions) and name == "include" and re.search(r"<(cassert|assert\.h)>", rest):
            self._constants["assert"] = "0"
            if self._holds("ifdef", "NDEBUG"):
                self._macros["assert"] = Macro([_REST], [])
        elif all(conditions) and name == "undef":
            self._macros.pop(rest.strip(), None)
        return ""

    def _holds(self, directive: str, condition: str) -> bool:
        if directive != "if":
            return (condition in self._macros or condition in self._constants) == (directive == "ifdef")
        decided = _DEFINED.sub(lambda found: str(int(self._holds("ifdef", found[1] or found[2]))), condition)
        words = self._expanded(_tokens(" " + decided), frozenset())
        try:
            return holds("".join(self._constants.get(each, each) for each in words))
        except Refusal as refusal:
            raise refusal.at(Place(self._line, 1)) from None

    def _takes_arguments(self, name: str) -> bool:
        return name in self._macros and self._macros[name].parameters is not None

    def _expanded(self, tokens: list[str], open_: frozenset[str]) -> Iterator[str]:
        self._budget -= len(tokens) + 1
        if self._budget < 0:
            raise Refusal(f"macros that expand to more than {_MOST_TOKENS:,} tokens", Place(self._line, 1))
        at = 0
        while at < len(tokens):
            token, at = tokens[at], at + 1
            macro = None if token in open_ else self._macros.get(token)
            while macro and macro.parameters is None and self._takes_arguments(other := "".join(macro.body)):
                token, macro = other, self._macros[other]
            if macro and macro.parameters is None:
                yield from self._expanded(macro.body, open_ | {token})
            elif macro and macro.parameters is not None and (call := _arguments(tokens, at)):
                arguments, end = call
                if macro.parameters[-1:] == [_REST]:
                    last = len(macro.parameters) - 1
                    arguments[last:] = [[one for each in arguments[last:] for one in (",", *each)][1:]]
                values = [list(self._expanded(each, open_)) for each in arguments]
                yield from self._expanded(
                    _substituted(macro.body, dict(zip(macro.parameters, values, strict=False))),
                    open_ | {token},
                )
                yield "\n" * sum(each.count("\n") for each in tokens[at:end])
                at = end
            else:
                yield token


def _parameters(written: str) -> list[str]:
    return re.findall(r"\w+", written.replace("...", _REST))


def _arguments(tokens: list[str], start: int) -> tuple[list[list[str]], int] | None:
    """The arguments in the parentheses that come next, each on one line, and where those end."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for at in range(start, len(tokens)):
        token = tokens[at]
        if depth == 0 and token != "(" and token.strip():
            return None
        depth += (token == "(") - (token == ")")
        if depth == 0 and token == ")":
            return arguments, at + 1
        if depth == 1 and token == ",":
            arguments.append([])
        elif depth > 1 or (depth == 1 and token != "("):
            arguments[-1].append(" " if token == "\n" or token.startswith(("//", "/*")) else token)
    return None


def _substituted(body: list[str], values: dict[str, list[str]]) -> list[str]:
    text = ""
    for before, token in zip(["", *body], body, strict=False):
        value = "".join(values[token]).strip() if token in values else token
        if before == "#" and token in values:
            text = text[:-1] + '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
        else:
            text += value
    return _tokens(" " + re.sub(r"\s*##\s*|,\s*##\s*(?=\))", "", text))[1:]
