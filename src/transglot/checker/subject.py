"""One side of a check: a function, with what can be told from reading it and all that it uses."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from transglot.checker.scheduling import Task, build
from transglot.ir import types
from transglot.languages.harness import READS_INPUT, Driven, Harness, Marks, Probing
from transglot.languages.outline import Entry, Part, Routine, Signature, has_state, variables_of
from transglot.languages.running import CompileError, Program
from transglot.languages.stand_ins import kind_of
from transglot.syntax import Kind, Token
from transglot.syntax.literals import read_number

_LONGEST_CONSTANT = 60
_STREAM_HELPERS = frozenset({"TextReader", "TextWriter"})
"""The rules' own. They can open the console or a file, but only their users say whether they do."""
_ALWAYS_TRIED = 3
STUB = re.compile(r"""([^\s"']+) was not translated["']?$""")
_DECIDING = frozenset({"if", "for", "while", "switch", "return"})


@dataclass(frozen=True)
class Constants:
    integers: tuple[int, ...] = ()
    reals: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()
    parses_numbers: bool = False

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

    def __or__(self, other: "Constants") -> "Constants":
        return Constants(
            tuple(dict.fromkeys(self.integers + other.integers)),
            tuple(dict.fromkeys(self.reals + other.reals)),
            tuple(dict.fromkeys(self.texts + other.texts)),
            self.parses_numbers or other.parses_numbers,
        )


@dataclass(frozen=True)
class Built:
    program: Program
    marks: Mapping[Routine | None, Marks]
    probes: int
    flaw: CompileError | None


def built_from(harness: Harness, driven: Driven | CompileError) -> Task[Built | CompileError]:
    if isinstance(driven, CompileError):
        return driven
    program = yield from build(harness.syntax.name, driven.unit)
    if isinstance(program, CompileError):
        return driven.traced(program)
    return Built(program, driven.marks, driven.probes, driven.flaw)


def error_of(built: Built | CompileError) -> CompileError | None:
    return built if isinstance(built, CompileError) else built.flaw


class Reading:
    """What the words of some parts say."""

    def __init__(self, harness: Harness, parts: Iterable[Part]) -> None:
        self.harness, self._given = harness, parts

    @cached_property
    def parts(self) -> list[Part]:
        return list(self._given)

    @property
    def language(self) -> str:
        return self.harness.syntax.name

    @cached_property
    def variables(self) -> list[str]:
        return list(variables_of(self.parts))

    @property
    def has_state(self) -> bool:
        return has_state(self.parts)

    @cached_property
    def outside_world(self) -> list[str]:
        own = [each for each in self._telling() if _STREAM_HELPERS.isdisjoint(each.names | each.bound_to)]
        words = (self if len(own) == len(self.parts) else Reading(self.harness, own))._words
        return [phrase for phrase, pattern in self.harness.outside_world.items() if pattern.search(words)]

    def _telling(self) -> list[Part]:
        return self.parts

    @property
    def reads_input(self) -> bool:
        return READS_INPUT in self.outside_world

    @cached_property
    def may_show_hash_order(self) -> bool:
        return self.harness.hash_order.search(self._words) is not None

    @property
    def is_single_precision(self) -> bool:
        pattern = self.harness.single_precision
        return pattern is not None and pattern.search(self._words) is not None

    def mentions(self, name: str) -> bool:
        return f" {name} " in f" {self._words} "

    @cached_property
    def constants(self) -> Constants:
        numbers, texts = [], []
        for token in self.tokens:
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
            self.harness.parses_numbers.search(self._words) is not None,
        )

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for part in self.parts for token in part.file.tokens(part)]

    @cached_property
    def _words(self) -> str:
        hidden = (Kind.STRING, Kind.CHARACTER, Kind.COMMENT)
        return " ".join("''" if token.kind in hidden else token.text for token in self.tokens)


class Side(Reading):
    """Anything that a driver can call."""

    supplied: tuple[str, ...] = ()
    """What the checker makes up of the outside world."""

    def __init__(self, entry: Entry) -> None:
        self.harness, self.entry = entry.part.file, entry

    @cached_property
    def parts(self) -> list[Part]:
        return self.harness.used_by(self.entry.part)

    def _telling(self) -> list[Part]:
        """A constructor that seeds from the clock says nothing about the objects that the others make."""
        owner, own = self.entry.owner, self.entry.part
        if owner is None:
            return self.parts
        made = {each.part for each in self.harness.project.constructors(owner) if each.routine}
        others = [each for each in self.parts if each not in made]
        if len(made) < 2 or Reading(self.harness, others).mentions(f"{owner.name} ( )"):
            return self.parts
        return others + [own] * (own in made)

    @property
    def signature(self) -> Signature:
        return self.entry.signature

    @property
    def is_main(self) -> bool:
        return self.entry.routine is not None and self.entry.routine.is_main

    @cached_property
    def is_stub(self) -> bool:
        """Whether it only says that it was not translated."""
        texts = [token.text for token in self.harness.tokens(self.entry.part)] if self.entry.routine else []
        return any(map(STUB.search, texts)) and _DECIDING.isdisjoint(texts)

    @cached_property
    def obstacle(self) -> str:
        """Why calling it would prove nothing, or "" if it would."""
        lacking = (f"it {phrase}" for phrase in self.outside_world if phrase not in self.supplied)
        found = (*lacking, *(part.obstacle for part in self.parts))
        return next(filter(None, found), self.signature.obstacle)


class Subject(Side):
    """A function that is called alone, with plain values."""

    supplied = (READS_INPUT,)

    def __init__(self, harness: Harness, routine: Routine) -> None:
        super().__init__(harness.entry(routine))
        self.routine = routine

    @cached_property
    def obstacle(self) -> str:
        unmade = (
            f"the checker cannot make values of {type_} for `{parameter.name}`"
            for parameter in self.signature.parameters
            for type_ in types.nested_types(parameter.type)
            if isinstance(type_, types.Opaque) or (type_ == types.Void() and not kind_of(parameter.type))
        )
        needs_object = "it works on an object" * (not self.entry.stands_alone)
        return super().obstacle or needs_object or next(unmade, "")

    def take_rest_as_list(self) -> None:
        self.entry = replace(self.entry, signature=self.signature.with_rest_as_list)

    def drive(self, probing: Probing) -> Driven | CompileError:
        """For calls with all its parameters."""
        return self.harness.drive_entries(
            [(self.entry, len(self.signature.parameters))], probing, scripted=False
        )

    def build(self, probing: Probing, arity: int | None) -> Task[Built | CompileError]:
        return built_from(self.harness, self.harness.drive(self.routine, probing, arity))

    def branches(self, built: Built) -> Mapping[int, int]:
        return built.marks.get(self.routine, Marks()).branches
