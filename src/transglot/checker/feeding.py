"""Inputs for a function that reads: its arguments, and a text of numbers and words in lines.

Nothing says what format it expects. So texts are drawn in the usual shapes of a count and what it counts,
long enough not to run out, and the search varies those that the source accepts.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from transglot.checker.drawing import Style
from transglot.checker.inputs import Input, InputMaker, Plan
from transglot.checker.subject import Constants
from transglot.ir import types

_TOKEN, _INTEGER = re.compile(r"\S+"), re.compile(r"-?\d+")
_NUMBER_START = re.compile(r"[-+.]*\d")
# A letter for each word of a line: the count, a number, a row of so many items, a word, one of that length.
_FIRST_LINES = ("c",) * 5 + ("cn", "cn", "cc", "cnn", "n", "n", "nn", "nnn", "nnnn", "w", "W", "W", "WW")
_NUMBER_LINES = ("r", "r", "r", "n", "c", "nn", "nn", "nnn")
_WORD_LINES = ("W", "W", "W", "w", "ww", "wn")
_LARGEST_COUNT, _SPARE_LINES, _HEAD = 9, 12, 8


class FeedingMaker(InputMaker):
    @property
    def is_finite(self) -> bool:
        return False

    def sweep(self, integers: Iterable[int]) -> list[Input]:
        return []

    def extremes(self) -> list[Input]:
        return []

    def planted(self, constants: Constants, parents: Sequence[Input]) -> list[Input]:
        words = [str(n + step) for n in constants.integers[:_HEAD] for step in (-1, 0, 1)]
        chosen = self._random.choices(parents, k=2 * len(words)) if parents else []
        return super().planted(constants, parents) + [
            replace(parent, stdin=self._with_word(parent.stdin, word))
            for parent, word in zip(chosen, words * 2, strict=False)
        ]

    def _draw(self, plan: Plan) -> Input:
        random, style = self._random, plan.style
        count = min(max(style.size, 1), _LARGEST_COUNT)
        later = random.choice((_NUMBER_LINES, _NUMBER_LINES + _WORD_LINES, _WORD_LINES))
        shapes = [random.choice(_FIRST_LINES), *random.choices(later, k=random.randint(0, 2))]
        shapes += [random.choice(random.choice((later, _NUMBER_LINES)))] * (2 * count + _SPARE_LINES)
        lines = (" ".join(self._word(kind, count, style) for kind in shape) + "\n" for shape in shapes)
        # A second call shows whether the first left the right input unread.
        return replace(super()._draw(plan), times=random.choice((1, 1, 2)), stdin="".join(lines))

    def _vary(self, parent: Input) -> Input:
        random, style = self._random, self._drawer.style()
        if parent.arguments and random.random() < 0.3:
            return replace(super()._vary(parent), stdin=parent.stdin)
        share, kept = random.choice((0.15, 0.5, 1)), random.choice((0, 2, 2))
        if random.random() < 0.5 and parent.plan:
            style = parent.plan.style

        def changed(token: re.Match[str]) -> str:
            if token.start() < kept or random.random() > share:
                return token[0]
            is_number = _INTEGER.fullmatch(token[0]) and random.random() < 0.95
            return self._word("n" if is_number else "W", len(token[0]), style)

        return replace(parent, stdin=_TOKEN.sub(changed, parent.stdin))

    def _with_word(self, text: str, word: str) -> str:
        token = self._random.choice(list(_TOKEN.finditer(text))[:_HEAD])
        return text[: token.start()] + word + text[token.end() :]

    def _word(self, kind: str, count: int, style: Style) -> str:
        if kind == "c":
            return str(count)
        if kind == "n":
            return str(self._drawer.number(style.numbers, special=0.1))
        if kind == "r":
            return " ".join(str(self._drawer.number(style.items, special=0.04)) for _ in range(count))
        size = count if kind == "W" else self._random.randint(1, 6)
        word = re.sub(r"\s", "a", str(self._drawer.value(types.Str(), style, size))) or "a"
        # C would take its start for a number and leave the rest, which no real input asks for.
        return "a" + word[1:] if _NUMBER_START.match(word) and not _INTEGER.fullmatch(word) else word
