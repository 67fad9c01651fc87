"""One side of a check: a function, with what can be told from reading it and all that it uses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from transglot.checker.scheduling import Task, build
from transglot.ir import types
from transglot.languages.harness import Harness, Part, Probing, Routine, Signature, has_state, variables_of
from transglot.languages.running import CompileError, Program
from transglot.syntax import Kind, Token
from transglot.syntax.literals import read_number

_LONGEST_CONSTANT = 60
_ALWAYS_TRIED = 3


@dataclass(frozen=True)
class Constants:
    integers: tuple[int, ...] = ()
    reals: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()

    def without(self, known: "Constants") -> "Constants":
        """Those that inputs made for the known ones are unlikely to hold."""
        return Constants(
            tuple(
                number for number in self.integers if number > _ALWAYS_TRIED and number not in known.integers
            ),
            texts=tuple(
                text for text in self.texts if text.strip() and "%" not in text and text not in known.texts
            ),
        )


@dataclass(frozen=True)
class Built:
    program: Program
    branches: Mapping[int, int]
    probes: int
    flaw: str


@dataclass(frozen=True, eq=False)
class Subject:
    harness: Harness
    routine: Routine

    @property
    def language(self) -> str:
        return self.harness.syntax.name

    @cached_property
    def signature(self) -> Signature:
        return self.harness.signature(self.routine)

    @cached_property
    def parts(self) -> list[Part]:
        return self.harness.needs(self.routine)

    @cached_property
    def variables(self) -> list[str]:
        return list(variables_of(self.parts))

    @property
    def has_state(self) -> bool:
        return has_state(self.parts)

    @cached_property
    def obstacle(self) -> str:
        """Why running the function would prove nothing, or "" if it would."""
        for phrase, pattern in self.harness.outside_world.items():
            if pattern.search(self._words):
                return f"it {phrase}"
        for parameter in self.signature.parameters:
            for type_ in types.nested_types(parameter.type):
                if isinstance(type_, types.Opaque | types.Void):
                    return f"the checker cannot make values of {type_} for `{parameter.name}`"
        return self.signature.obstacle

    @property
    def may_show_hash_order(self) -> bool:
        return self.harness.hash_order.search(self._words) is not None

    @property
    def is_single_precision(self) -> bool:
        pattern = self.harness.single_precision
        return pattern is not None and pattern.search(self._words) is not None

    def mentions(self, name: str) -> bool:
        return name in self._words.split()

    @cached_property
    def constants(self) -> Constants:
        numbers, texts = [], []
        for token in self._tokens:
            if token.kind is Kind.NUMBER and (number := read_number(token.text)):
                numbers.append(float(number.digits) if number.is_real else int(number.digits, 0))
            elif token.kind in (Kind.STRING, Kind.CHARACTER):
                texts.append(self.harness.syntax.text_value(token.text) or "")
        numbers = [number for number in numbers if abs(number) < 2**64 and math.isfinite(number)]
        return Constants(
            tuple(dict.fromkeys(int(number) for number in numbers if number == int(number))),
            tuple(dict.fromkeys(map(float, numbers))),
            tuple(
                dict.fromkeys(
                    t for t in texts if 0 < len(t) <= _LONGEST_CONSTANT and t.isascii() and "\0" not in t
                )
            ),
        )

    def build(self, probing: Probing, arity: int | None) -> Task[Built | CompileError]:
        driven = self.harness.drive(self.routine, probing, arity)
        if isinstance(driven, CompileError):
            return driven
        program = yield from build(self.language, driven.unit)
        return (
            program
            if isinstance(program, CompileError)
            else Built(program, driven.branches, driven.probes, driven.flaw)
        )

    @cached_property
    def _tokens(self) -> list[Token]:
        return self.harness.syntax.tokens(self.harness.text(self.parts))

    @cached_property
    def _words(self) -> str:
        hidden = (Kind.STRING, Kind.CHARACTER, Kind.COMMENT)
        return " ".join("''" if token.kind in hidden else token.text for token in self._tokens)
