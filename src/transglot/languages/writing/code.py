"""Code that knows how tightly it binds, so that it gets parentheses exactly where they are needed."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from transglot.ir.table import HOLE

LOOSEST, PREFIX, POSTFIX = 0, 90, 100
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_CAST = r"\((?:int|long|short|byte|char|float|double|\$[A-Z]\w*)\) "


class Code(NamedTuple):
    text: str
    precedence: int = POSTFIX


class Slot(NamedTuple):
    """What may stand somewhere without parentheses."""

    least: int = LOOSEST
    unclear: frozenset[int] = frozenset()
    """These would bind rightly, but readers would have to look it up."""

    def fill(self, code: Code) -> str:
        is_doubled = self.least == PREFIX and code.precedence == PREFIX and code.text[0] in "-+"
        return (
            f"({code.text})"
            if code.precedence < self.least or code.precedence in self.unclear or is_doubled
            else code.text
        )


class Hole(NamedTuple):
    name: str
    slot: Slot


class Template(NamedTuple):
    """A row's code, with what each hole and the whole need worked out from the operators around them."""

    pieces: tuple[str | Hole, ...]
    precedence: int
    names: frozenset[str]
    """What it takes from the scope around it."""


class Operators:
    def __init__(
        self, levels: Sequence[str], prefixes: Mapping[str, str], unclear: Mapping[str, str]
    ) -> None:
        """`levels` are the binary operators, loosest first, with commas between those of one level. Each of
        the `prefixes` that is a word binds just looser than the given operator. `unclear` names, for an
        operator, those that are put in parentheses inside it."""
        self._levels = {symbol: 2 * at + 2 for at, level in enumerate(levels) for symbol in level.split(", ")}
        self._prefixes = {word: self._levels[symbol] - 1 for word, symbol in prefixes.items()}
        self._unclear = {
            self._levels[symbol]: frozenset(self._levels[each] for each in inner.split())
            for symbols, inner in unclear.items()
            for symbol in symbols.split()
        }
        symbols = "|".join(map(re.escape, sorted(self._levels, key=len, reverse=True)))
        self._binary, self._ending = re.compile(f" ({symbols}) "), re.compile(f" ({symbols}) $")
        self._templates: dict[str, Template] = {}

    def level(self, symbol: str) -> int:
        return self._levels[symbol]

    def slot(self, symbol: str, is_left: bool) -> Slot:
        level = self._levels[symbol]
        chains = (
            is_left
            and symbol not in ("?", "if", "**")
            and level not in (self._levels["=="], self._levels["<"])
        )
        is_free = symbol in (":", "else", "&&", "||", "and", "or")
        return Slot(level + (not chains and not is_free), self._unclear.get(level, frozenset()) - {level})

    def binary(self, left: Code, symbol: str, right: Code) -> Code:
        return Code(
            f"{self.slot(symbol, True).fill(left)} {symbol} {self.slot(symbol, False).fill(right)}",
            self._levels[symbol],
        )

    def template(self, code: str) -> Template:
        if code not in self._templates:
            self._templates[code] = self._parsed(code)
        return self._templates[code]

    def _parsed(self, code: str) -> Template:
        bare = _STRING.sub(lambda found: "0" * len(found[0]), code)
        pieces: list[str | Hole] = []
        end = 0
        for hole in HOLE.finditer(bare):
            slots = self._after(bare[: hole.start()]), self._before(bare[hole.end() :])
            pieces += [
                code[end : hole.start()],
                Hole(hole[2], Slot(max(s.least for s in slots), slots[0].unclear | slots[1].unclear)),
            ]
            end = hole.end()
        outermost = bare
        while (
            shorter := re.sub(
                r"(?<!^)\([^()]*\)|^(?!" + _CAST + r")\([^()]*\)|\[[^][]*\]|\{[^{}]*\}", "_", outermost
            )
        ) != outermost:
            outermost = shorter
        levels = [self._levels[symbol] for symbol in self._binary.findall(outermost)]
        levels += [level for word, level in self._prefixes.items() if outermost.startswith(f"{word} ")]
        levels += [PREFIX] * bool(re.match(rf"[-+~!*]|{_CAST}", outermost))
        names = frozenset(
            re.findall(r"(?<![\w.$:*])[A-Za-z_]\w*(?!\w|=[^=])|(?<=\*)(?<!\$\*)[A-Za-z_]\w*", bare)
        )
        return Template((*pieces, code[end:]), min(levels, default=POSTFIX), names)

    def _after(self, text: str) -> Slot:
        if found := self._ending.search(text):
            return self.slot(found[1], is_left=False)
        if any(re.search(rf"\b{word} $", text) for word in self._prefixes):
            return Slot(self._levels["=="] + 1)
        return Slot(PREFIX) if re.search(rf"(?:[-+~!*]|{_CAST})$", text) else Slot()

    def _before(self, text: str) -> Slot:
        if found := self._binary.match(text):
            return self.slot(found[1], is_left=True)
        return Slot(POSTFIX) if text[:1] in (".", "[", "(") and text else Slot()
