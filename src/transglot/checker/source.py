"""A source function, compiled once, and explored once for each set of types that it is tried with."""

import heapq
import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from transglot.checker.binding import Binding, fits
from transglot.checker.exploring import Evidence, Exploration, call_of, maker_for
from transglot.checker.inputs import Input
from transglot.checker.scheduling import Memo, Task, run
from transglot.checker.subject import Built, Subject, built_from, error_of
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.harness import READS_INPUT, Driven, Harness, Probing
from transglot.languages.running import CompileError
from transglot.languages.wire import End

T = TypeVar("T")
Types = tuple[Type, ...]

_TRIAL_INPUTS, _MOST_TRIALS, _MOST_COMBINATIONS = 16, 12, 4096


@dataclass(frozen=True)
class Trial:
    returned: int
    type_errors: int
    probes: int

    def rivals(self, best: "Trial") -> bool:
        """Few inputs are tried, so only a clear lead overrules the order of the guesses."""
        return self.runs_like(best) and self.probes + 1 >= 0.7 * best.probes

    def runs_like(self, best: "Trial") -> bool:
        return self.returned > 0 and self.type_errors <= best.type_errors + 2


class Source:
    def __init__(self, subject: Subject, memo: Memo) -> None:
        self.subject, self._memo = subject, memo
        subject.take_rest_as_list()
        self.obstacle = ""
        """Why the source cannot be run, once `prepare` has finished."""
        self.built: Built
        self.types: Types = ()
        self._guesses: list[Types] = []
        self._trials: dict[Types, Trial] = {}

    def prepare(self) -> Task[None]:
        subject = self.subject
        parameters = subject.signature.parameters
        choices = [[each for each in one.guesses or (one.type,) if _is_plain(each)] for one in parameters]
        needs = "it works on objects" * (not all(choices))
        # The samples of a program say more about its input than the checker can guess.
        needs = f"it {READS_INPUT}" * (subject.reads_input and subject.harness.is_program) or needs
        if obstacle := subject.obstacle or needs:
            self.obstacle = f"the source was not run: {obstacle}"
            return
        built = yield from self._once("built", partial(probed, subject.harness, subject.drive, Probing.FULL))
        if error := error_of(built):
            self.obstacle = f"the source does not compile on its own: {first_line(error.message)}"
            return
        assert isinstance(built, Built)
        self.built = built
        self._guesses = likeliest(choices)
        self.types = self._guesses[0]

    def evidence_for(self, binding: Binding) -> Task[Evidence]:
        """Types that the source leaves open are the translation's, if the source runs well with those."""
        declared = {origin: without_widths(binding.target[index].type) for origin, index in binding.pairs()}
        # No trial is needed where reading the source and the translation's author came to the same types.
        if len(self._guesses) > 1 and any(self.types[origin] != hint for origin, hint in declared.items()):
            yield from self.settle_types()
        chosen, hinted = self.types, self._hinted(binding)
        if hinted != chosen:
            yield from self._try([each for each in (chosen, hinted) if each not in self._trials])
            chosen = hinted if self._trials[hinted].runs_like(self._trials[chosen]) else chosen
        targets = {origin: binding.target[index].type for origin, index in binding.pairs()}
        chosen = tuple(_with_lengths(type_, targets.get(index)) for index, type_ in enumerate(chosen))
        return (
            yield from self._once(chosen, lambda: Exploration(self.subject, self.built, chosen).evidence())
        )

    def settle_types(self) -> Task[None]:
        yield from self._try([each for each in self._guesses if each not in self._trials])
        self.types = best_guess({each: self._trials[each] for each in self._guesses})

    def _once(self, what: Hashable, work: Callable[[], Task[T]]) -> Task[T]:
        return self._memo.once((self.subject.routine, what), work)

    def _hinted(self, binding: Binding) -> Types:
        hinted, signature = list(self.types), self.subject.signature
        for origin, index in binding.pairs():
            parameter, declared = signature.parameters[origin], binding.target[index].type
            hint = without_widths(declared)
            if not parameter.guesses or not all(
                fits(example[origin], hint) for example in signature.examples
            ):
                continue
            is_open = types.Dynamic() in types.nested_types(parameter.type)
            is_whole = _is_plain(hint) and types.Dynamic() not in types.nested_types(hint)
            if hint in parameter.guesses or (is_open and is_whole):
                hinted[origin] = hint
        return tuple(hinted)

    def _samples(self, types_: Types) -> list[Input]:
        return maker_for(self.subject, types_).blind(_TRIAL_INPUTS)

    def _try(self, guesses: Sequence[Types]) -> Task[None]:
        found = yield from self._once(("trials", *guesses), partial(self._trials_of, guesses))
        self._trials |= found

    def _trials_of(self, guesses: Sequence[Types]) -> Task[dict[Types, Trial]]:
        inputs, trials = [self._samples(each) for each in guesses], {}
        calls = [call_of(input_) for group in inputs for input_ in group]
        outcomes = iter((yield from run(self.subject.language, self.built.program, calls, frugal=True)))
        for each, group in zip(guesses, inputs, strict=True):
            own = [next(outcomes) for _ in group]
            returned = [outcome for outcome in own if outcome.end is End.RETURNED]
            type_errors = sum(outcome.error_name in self.subject.harness.type_errors for outcome in own)
            probes = {probe for outcome in returned for probe in outcome.probes}
            trials[each] = Trial(len(returned), type_errors, len(probes))
        return trials


def probed(
    harness: Harness, drive: Callable[[Probing], Driven | CompileError], probing: Probing
) -> Task[Built | CompileError]:
    built = yield from built_from(harness, drive(probing))
    if isinstance(built, CompileError) and probing is Probing.FULL and not built.is_drivers:
        # Probes inside expressions can upset code that the grammar misreads.
        built = yield from built_from(harness, drive(Probing.BRANCHES))
    return built


def best_guess(trials: Mapping[Types, Trial]) -> Types:
    """The first that does about as well as any."""
    best = max(
        trials.values(), key=lambda trial: (trial.returned > 0, -(trial.type_errors // 3), trial.probes)
    )
    return next((guess for guess, trial in trials.items() if trial.rivals(best)), next(iter(trials)))


def _is_plain(type_: Type) -> bool:
    return not any(isinstance(inner, types.Opaque) for inner in types.nested_types(type_))


def first_line(message: str) -> str:
    """The line of a compiler's message that says what is wrong."""
    lines = message.strip().splitlines() or [""]
    line = next((line for line in lines if "error" in line.lower()), lines[0])
    return (line.partition("error: ")[2] or line).strip()


def likeliest(choices: Sequence[Sequence[Type]]) -> list[Types]:
    """The combinations that stray least from the first guesses, and those that stray all in step."""
    ranks = itertools.islice(itertools.product(*(range(len(each)) for each in choices)), _MOST_COMBINATIONS)
    in_step = [tuple(min(rank, len(each) - 1) for each in choices) for rank in (1, 2)]
    chosen = dict.fromkeys([*heapq.nsmallest(_MOST_TRIALS, ranks, key=sum), *in_step])
    return [tuple(each[rank] for each, rank in zip(choices, picked, strict=True)) for picked in chosen]


def without_widths(type_: Type) -> Type:
    match type_:
        case types.Int() | types.Float():
            return type(type_)()
        case types.ListOf(item) | types.SetOf(item) | types.OptionalOf(item):
            return type(type_)(without_widths(item))
        case types.MapOf(key, item):
            return types.MapOf(without_widths(key), without_widths(item))
        case types.TupleOf(items):
            return types.TupleOf(tuple(map(without_widths, items)))
    return type_


def _with_lengths(type_: Type, other: Type | None) -> Type:
    """The type, with the lengths that the other side fixes."""
    if not (isinstance(type_, types.ListOf) and isinstance(other, types.ListOf)):
        return type_
    return replace(type_, item=_with_lengths(type_.item, other.item), length=type_.length or other.length)
