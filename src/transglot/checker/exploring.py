"""Running the source alone, to find inputs on which it is defined and which reach its branches."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from transglot.checker.binding import adapt, fits
from transglot.checker.comparing import Comparer
from transglot.checker.feeding import FeedingMaker
from transglot.checker.inputs import Input, InputMaker, is_position_name
from transglot.checker.scheduling import Task, run
from transglot.checker.subject import Built, Constants, Side, Subject
from transglot.checker.sufficiency import ENOUGH_INPUTS, Reach
from transglot.ir.types import Type
from transglot.languages.wire import HUGE, Call, End, Outcome, StandIn

TOO_SLOW = "is too slow or never ends"
# Slowness is counted in probes passed rather than in time, so that a verdict repeats on any machine.
STEPS, _MORE_STEPS, _MOST_STEPS = 20_000, 300_000, 6_000_000
_FIRST_ROUND, _LATER_ROUND, _MOST_ROUNDS = 100, 60, 6
# Only for the few functions that would otherwise just miss `verified`. A round that gains a probe is free.
_STUBBORN_ROUNDS, _MOST_STUBBORN_ROUNDS, _STUBBORN_INPUTS = 3, 10, 300
_WANTED, _COMFORTABLE = 110, 65
_INPUTS_PER_PROBE = 8
# A function that mostly says "no" is tested only by the inputs for which it says something else.
_UNUSUAL_EFFECTS = 20
_STEPS_IN_ALL = 250_000
_CUBED_BITS_PER_STEP = 16
_SLOW_AT_A_TIME = 12
_SAMPLES = 4
_EXACT = Comparer(tolerance=0)
_WHOLE_RANGE = range(-16, 129)


@dataclass(frozen=True)
class Case:
    input: Input
    outcome: Outcome
    """What the source did."""
    counts: bool
    """False where the source failed by accident or is undefined: no evidence, but worth a look."""

    @property
    def path(self) -> tuple[int, ...]:
        return tuple(self.outcome.probes)

    @property
    def cost(self) -> int:
        """In steps. Arithmetic on long numbers passes no probe."""
        return self.outcome.steps + self._bits**3 // _CUBED_BITS_PER_STEP

    @property
    def features(self) -> list[Hashable]:
        """Its probes, and the usual types that its result is too large for."""
        return [*self.outcome.probes, *(f"{bits} bits" for bits in (32, 64) if self._bits >= bits)]

    @property
    def _bits(self) -> int:
        return self.outcome.result.bit_length() if type(self.outcome.result) is int else 0

    @property
    def as_read(self) -> Input:
        """The input, without the text that the source left unread."""
        return replace(self.input, stdin=self.input.stdin[: self.outcome.consumed].rstrip())

    @cached_property
    def effect(self) -> str:
        """All that the call did, as text; empty if it did nothing."""
        outcome = self.outcome
        pairs = zip(self.input.arguments, outcome.arguments, strict=False)
        changed = [new for old, new in pairs if not (isinstance(old, StandIn) or _EXACT.same(old, new))]
        others = (outcome.stdout, outcome.error_name, outcome.changed, changed)
        return repr((outcome.result, others)) if outcome.result is not None or any(others) else ""


@dataclass(frozen=True)
class Evidence:
    types: Sequence[Type]
    cases: Sequence[Case]
    is_exhaustive: bool
    """The cases are all the inputs that there are."""
    commonest_failure: str
    is_erratic: bool
    exploration: "Exploration"


def call_of(input_: Input, steps: int = STEPS) -> Call:
    milliseconds = (40 if input_.is_wide else 200) + steps // 500
    return Call(input_.arguments, steps, milliseconds, input_.times, stdin=input_.stdin, is_metered=True)


def case_of(source: Subject, input_: Input, outcome: Outcome) -> Case | None:
    """None where the outcome says nothing of what a translation should do."""
    if outcome.end not in (End.RETURNED, End.RAISED) or HUGE in (outcome.result, *outcome.arguments):
        return None
    is_undefined = outcome.overflowed and source.harness.overflow_is_undefined
    is_meant = outcome.end is End.RETURNED or is_deliberate(source, outcome)
    if input_.stdin and (outcome.misread or not is_meant):
        return None
    return Case(input_, outcome, counts=is_meant and not is_undefined)


def is_contradiction(first: Outcome, second: Outcome) -> bool:
    """Whether two runs of one input differ, other than by a limit. As text, since NaN differs from itself."""
    are_results = {first.end, second.end} <= {End.RETURNED, End.RAISED, End.UNDEFINED}
    return are_results and not (first.misread or second.misread) and repr(first) != repr(second)


def is_deliberate(source: Side, raised: Outcome) -> bool:
    name = raised.error_name
    # An assertion that the language skips by default says only which inputs are meant.
    is_assertion = name.lower().startswith("assert") and name not in source.harness.misuse_errors
    return source.mentions(name) or is_assertion or name.endswith("*")


def maker_for(source: Subject, types_: Sequence[Type]) -> InputMaker:
    names = [parameter.name for parameter in source.signature.parameters]
    maker = FeedingMaker if source.reads_input else InputMaker
    return maker(names, types_, source.constants, source.has_state)


def describe_failure(outcome: Outcome) -> str:
    if outcome.misread:
        return "cannot read its input"
    return {
        End.RETURNED: "overflows" if outcome.overflowed else "makes a huge value",
        End.RAISED: f"raises {outcome.error_name}",
        End.UNDEFINED: f"is undefined ({outcome.error})",
        End.STEPS: TOO_SLOW,
        End.TIME: TOO_SLOW,
        End.STACK: "overflows the stack",
        End.EXHAUSTED: f"needs too much {outcome.error}",
        End.CRASHED: f"ends the process ({outcome.error})",
        End.SKIPPED: "was not run",
    }[outcome.end]


class Exploration:
    def __init__(self, source: Subject, built: Built, types_: Sequence[Type]) -> None:
        self._source, self._built, self._types = source, built, types_
        self._maker = maker_for(source, types_)
        self._tried: dict[str, tuple[Input, Outcome]] = {}
        self._cases: dict[str, Case] = {}
        self._is_erratic = False
        self._usable: list[Case] = []
        self._first_reads: dict[str, str] = {}

    def evidence(self) -> Task[Evidence]:
        maker = self._maker
        examples = [
            list(map(adapt, example, self._types))
            for example in self._source.signature.examples
            if all(map(fits, example, self._types))
        ]
        first = maker.blind(_FIRST_ROUND, examples)
        # A few are run twice, to see whether the source repeats itself.
        yield from self._try(first + maker.extremes() + self._with_nulls(first) + first[-_SAMPLES:])
        if len(self._usable) < _SAMPLES:
            yield from self._retry_slow(_MORE_STEPS)
            yield from self._retry_slow(_MOST_STEPS)
        is_always_slow = min((case.outcome.steps for case in self._usable), default=0) > STEPS
        for round_ in range(1, _MOST_ROUNDS):
            if maker.is_finite or is_always_slow or self._is_enough(wants_variety=round_ == 1):
                break
            yield from self._try(self._next_inputs(round_))
        yield from self._retry_slow(_MORE_STEPS)
        patience = 0 if maker.is_finite or is_always_slow else _STUBBORN_ROUNDS
        for _ in range(_MOST_STUBBORN_ROUNDS):
            if not (patience and self._falls_short()):
                break
            taken = self._taken()
            yield from self._try(maker.with_blank_tables(_LATER_ROUND) + self._guided(_STUBBORN_INPUTS))
            patience -= self._taken() <= taken
        failures = Counter(
            describe_failure(outcome)
            for key, (_, outcome) in self._tried.items()
            if not (key in self._cases and self._cases[key].counts)
        )
        commonest = failures.most_common(1)[0][0] if failures else ""
        return Evidence(
            self._types, self._selection(), self._is_exhaustive(), commonest, self._is_erratic, self
        )

    def around(self, constants: Constants, cases: Sequence[Case]) -> Task[list[Case]]:
        """More cases, with these constants in them: those at which only a translation makes a decision."""
        parents = [
            case.input
            for case in cases
            if case.counts and not case.input.is_extreme and not self._has_null(case)
        ]
        inputs = self._maker.planted(constants, parents)
        yield from self._try([each for each in inputs if each.key not in self._tried])
        keys = {each.key for each in inputs}
        return sorted((case for case in self._usable if case.input.key in keys), key=_running_order)

    def _has_null(self, case: Case) -> bool:
        """One that no type tells of, so that there is nothing to vary."""
        pairs = zip(self._source.signature.parameters, case.input.arguments, strict=False)
        return any(parameter.expects_null and value is None for parameter, value in pairs)

    def _with_nulls(self, inputs: Sequence[Input]) -> list[Input]:
        """In each place that expects one, and in all of them."""
        places = [at for at, each in enumerate(self._source.signature.parameters) if each.expects_null]
        return [
            replace(
                each,
                arguments=tuple(None if at in nulls else value for at, value in enumerate(each.arguments)),
            )
            for nulls in ([*([at] for at in places), places] if places else ())
            for each in inputs[-_SAMPLES:]
        ]

    def _try(self, inputs: Sequence[Input], steps: int = STEPS) -> Task[None]:
        ordered = sorted(inputs, key=lambda each: each.weight)
        calls = [call_of(each, steps) for each in ordered]
        outcomes = yield from run(self._source.language, self._built.program, calls, frugal=steps == STEPS)
        by_key: dict[str, Outcome] = {}
        for each, outcome in zip(ordered, outcomes, strict=True):
            earlier = by_key.setdefault(each.key, outcome)
            self._is_erratic |= earlier is not outcome and is_contradiction(earlier, outcome)
        # In the order of their making, which is varied, since the selection takes the first that will do.
        for each in inputs:
            if (outcome := by_key[each.key]).end is not End.SKIPPED:
                self._tried[each.key] = (each, outcome)
                if (case := case_of(self._source, each, outcome)) and self._is_distinct(case):
                    self._cases[each.key] = case
        self._usable = self._fitting_cases()

    def _is_distinct(self, case: Case) -> bool:
        """Texts that differ only where the source does not read are one input."""
        key = case.input.key
        return not case.input.stdin or self._first_reads.setdefault(case.as_read.key, key) == key

    def _falls_short(self) -> bool:
        usable = self._usable
        if ENOUGH_INPUTS // 2 <= len(usable) < ENOUGH_INPUTS and not self._is_exhaustive():
            return True
        return bool(usable and Reach.of(self._source.branches(self._built), self._taken()).weakness)

    def _taken(self) -> set[int]:
        return {probe for case in self._usable for probe in case.outcome.probes}

    def _retry_slow(self, steps: int) -> Task[None]:
        """Give slow inputs more steps and memory, the lightest first, for as long as that pays."""
        slow = [each for each, outcome in self._tried.values() if outcome.end in (End.STEPS, End.EXHAUSTED)]
        # Negative numbers are where loops never end.
        slow.sort(key=lambda each: (" i-" in each.key, each.weight))
        at_a_time = _SAMPLES
        while slow and (before := len(self._usable)) < _COMFORTABLE:
            some, slow = slow[:at_a_time], slow[at_a_time:]
            yield from self._try(some, steps)
            if 2 * (len(self._usable) - before) < len(some):
                break
            at_a_time = _SLOW_AT_A_TIME

    def _next_inputs(self, round_: int) -> list[Input]:
        count, usable = _LATER_ROUND * min(round_, 3), self._parents()
        inputs = self._guided(count)
        if len(usable) < _COMFORTABLE:
            inputs += self._maker.unseen(self._maker.sweep(_WHOLE_RANGE))
        return inputs + self._maker.blind(count // 2 if round_ > 1 or not usable else 0)

    def _parents(self) -> list[Case]:
        plain = (case for case in self._usable if not case.input.is_wide and case.input.is_ascii)
        return [case for case in plain if not self._has_null(case)]

    def _guided(self, count: int) -> list[Input]:
        usable = self._parents()
        usual, _ = _commonest_effect(usable)
        features = [[*case.outcome.probes, case.path, str(case.effect == usual)] for case in usable]
        seen = Counter(feature for own in features for feature in own)
        # An input counts for as much as its rarest feature, and for more if it got anywhere.
        weights = [len(own) / min(seen[feature] for feature in own) for own in features]
        return self._maker.guided(count, [case.input for case in usable], weights)

    def _is_enough(self, wants_variety: bool) -> bool:
        """With `wants_variety`, every comparison must also have gone both ways, several times."""
        usable = self._usable
        hits = Counter(probe for case in usable for probe in case.outcome.probes)
        if len(usable) - _commonest_effect(usable)[1] < _UNUSUAL_EFFECTS:
            return False
        if wants_variety:
            is_varied = all(hits[probe] >= _SAMPLES for probe in range(1, self._built.probes + 1))
            return len(usable) >= _FIRST_ROUND - 15 and is_varied
        return len(usable) >= _COMFORTABLE and hits.keys() >= self._source.branches(self._built).keys()

    def _is_exhaustive(self) -> bool:
        """With one integer, those for which the source is defined may be few: 13 for a 32-bit factorial."""
        whole = self._maker.sweep(_WHOLE_RANGE)
        if not whole or any(each.key not in self._tried for each in whole):
            return False
        dropped = [each for each in whole if not (each.key in self._cases and self._cases[each.key].counts)]
        beyond = [
            self._tried[each.key][1] for each in dropped if " i-" not in each.key and each.magnitude > 1
        ]
        if self._maker.is_finite:
            return not dropped
        return bool(beyond) and whole[-1] in dropped and beyond[0].end not in (End.STEPS, End.TIME)

    def _fitting_cases(self) -> list[Case]:
        """The cases that count, without those whose lengths or indices do not fit their sequences."""
        cases = [case for case in self._cases.values() if case.counts]
        bound = [index for index in self._maker.integers if self._is_bound_to_length(index)]
        kept = {case.input.key for case in cases if not any(self._misfit(case.input, i) for i in bound)}
        taken = {probe for case in cases if case.input.key in kept for probe in case.outcome.probes}
        # A branch that only misfits reach is a guard against them, so they are meant after all.
        guards = self._source.branches(self._built).keys() - taken
        return [
            case for case in cases if case.input.key in kept or not guards.isdisjoint(case.outcome.probes)
        ]

    def _misfit(self, input_: Input, index: int) -> int:
        """1 if an integer lies above its sequence, -1 if below, else 0."""
        extent, value = self._maker.extent(input_.arguments, index), input_.arguments[index]
        return 0 if extent is None or not isinstance(value, int) else (value > extent) - (value < 0)

    def _is_bound_to_length(self, index: int) -> bool:
        """Whether the source tends to fail just when the integer is beyond its sequence."""
        failed: dict[int, list[bool]] = {-1: [], 0: [], 1: []}
        for key, (input_, outcome) in self._tried.items():
            if outcome.end in (End.RETURNED, End.RAISED, End.UNDEFINED):
                is_fault = outcome.end is not End.RETURNED and not (
                    key in self._cases and self._cases[key].counts
                )
                failed[self._misfit(input_, index)].append(is_fault)
        if not failed[1] or not failed[0]:
            return False
        margin = 0.15 if is_position_name(self._source.signature.parameters[index].name) else 0.4
        return sum(failed[1]) / len(failed[1]) > sum(failed[0]) / len(failed[0]) + margin

    def _selection(self) -> list[Case]:
        """Every extreme, then inputs that do something rare, then others while they are cheap."""
        usable = sorted(self._usable, key=lambda case: max(case.cost, STEPS))
        seen, chosen = Counter[Hashable](), dict[str, Case]()
        usual, _ = _commonest_effect(usable)
        for case in usable:
            is_rare = any(seen[each] < _INPUTS_PER_PROBE for each in case.features)
            is_unusual = case.effect != usual and seen["unusual"] < 2 * _UNUSUAL_EFFECTS
            is_new_path = not seen[case.path] and len(chosen) < _WANTED
            if is_rare or is_unusual or is_new_path or case.input.is_extreme:
                chosen[case.input.key] = case
                seen.update([*case.features, case.path, *["unusual"] * is_unusual])
        steps = sum(case.cost for case in chosen.values())
        for case in usable:
            is_cheap = steps + case.cost < _STEPS_IN_ALL
            if case.input.key not in chosen and len(chosen) < (_WANTED if is_cheap else _COMFORTABLE):
                chosen[case.input.key] = case
                steps += case.cost
        failures = Counter[str]()
        for case in sorted(self._cases.values(), key=lambda case: case.input.weight):
            failures[case.outcome.error_name] += not case.counts
            if case.input.has_rare_numeral or (
                not case.counts and failures[case.outcome.error_name] <= _SAMPLES
            ):
                chosen[case.input.key] = case
        return sorted(chosen.values(), key=_running_order)


def _running_order(case: Case) -> tuple[object, ...]:
    """A time-out ends a run, so the inputs on which one would be excused come last."""
    return case.outcome.overflowed and not case.counts, case.input.is_wide, not case.counts, case.input.weight


def _commonest_effect(cases: Sequence[Case]) -> tuple[str, int]:
    return next(iter(Counter(case.effect for case in cases).most_common(1)), ("", 0))
