"""What one input shows: that the two sides agree, that they differ, or something in between.

Every difference is reported. The rules here decide which ones make a translation wrong.
"""

import math
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from transglot.checker.binding import Binding, Unfit, fits, plain_name
from transglot.checker.comparing import Comparer, Sort
from transglot.checker.exploring import Case, describe_failure
from transglot.checker.inputs import Input
from transglot.checker.pairing import classes_by_plain_name
from transglot.checker.subject import STUB, Side
from transglot.checker.values import children, leaves, numbers, show
from transglot.checker.verdicts import Counterexample
from transglot.ir import types
from transglot.languages.wire import FREED, HUGE, UNSET, Call, End, Outcome, Unreadable, Value

DOUBLE, SINGLE = 1e-9, 1e-5
_LARGEST_SCALE = 100
_NO_STEP_LIMIT, _MILLISECONDS = 10**15, 600
# No source that takes fewer steps can recurse as deep as Python allows.
_SHALLOW = 900
_RESULT_DIFFERS = "the result differs"
UNFIT = "cannot take this input"
TAKES_NO_NULL = "takes no null, which the source does"
RAISES_ON_OVERFLOW = "raises on overflow where the source's integers keep growing"


class Weight(Enum):
    AGREES = auto()
    NOTED = auto()
    """A difference that is said beside the status."""
    DOUBTFUL = auto()
    """It may or may not be a fault, so the function is `unchecked`."""
    DIFFERS = auto()
    UNFINISHED = auto()
    """The translation ran into a stub, which the remark names."""


@dataclass(frozen=True)
class Finding:
    case: Case
    outcome: Outcome
    """What the translation did."""
    weight: Weight
    remark: str = ""


@dataclass(frozen=True)
class Judge:
    source: Side
    target: Side
    binding: Binding
    cases: Sequence[Case] = ()
    """Those that will be judged. Without them, no difference near zero passes for rounding."""

    def call(self, case: Case) -> Call | Outcome:
        """The translation's call, or what stands for its outcome if it cannot be made."""
        if not self.binding.takes(case.input.arguments):
            return Outcome(End.SKIPPED)
        try:
            arguments = self.binding.arguments(case.input.arguments)
        except Unfit as unfit:
            return Outcome(End.CRASHED, f"{UNFIT}: it takes {unfit}")
        # Where a time-out would be excused anyway, it is not worth a long wait.
        patience = _MILLISECONDS if case.counts and not case.input.is_wide else _MILLISECONDS // 5
        patience += case.outcome.steps // 100
        return Call(arguments, _NO_STEP_LIMIT, patience, case.input.times, stdin=case.input.stdin)

    def finding(self, case: Case, outcome: Outcome, unlike: Collection[object] | None = None) -> Finding:
        """`unlike` are the fields that the two sides hold in different ways, if that is known."""
        if outcome.error and (stub := STUB.search(outcome.error)) and not STUB.search(case.outcome.error):
            return Finding(case, outcome, Weight.UNFINISHED, stub[1])
        weight, remark = self._compare(case, outcome)
        if remark == _RESULT_DIFFERS and (doubt := self._doubt_about_objects(case.outcome, outcome, unlike)):
            weight, remark = Weight.DOUBTFUL, doubt
        if weight is Weight.DIFFERS and case.input.stdin:
            weight, remark = Weight.DOUBTFUL, f"{remark}, on input that may not be in the format meant"
        if weight is not Weight.AGREES and (excuse := self.excuse(case, outcome)):
            weight, remark = Weight.NOTED, excuse
        return Finding(case, outcome, weight, remark)

    def outgrows(self, finding: Finding) -> bool:
        """Whether the translation overflows on modest numbers, where the source's integers just grow."""
        if (
            self.source.harness.enforces_types
            or finding.case.input.is_wide
            or finding.weight is Weight.AGREES
        ):
            return False
        result = finding.case.outcome.result
        is_too_large = any(type(n) is int and abs(n) >= 2**31 for n in numbers([result])) and not fits(
            result, self.target.signature.result
        )
        return finding.remark == RAISES_ON_OVERFLOW or finding.outcome.overflowed or is_too_large

    def _doubt_about_objects(
        self, expected: Outcome, outcome: Outcome, unlike: Collection[object] | None
    ) -> str:
        gaps = list(self.comparer.gaps(expected.result, outcome.result))
        for gap in gaps:
            is_hidden = unlike is None and not gap.is_public and gap.sort in (Sort.LENGTH, Sort.ORDER)
            if not (gap.sort is Sort.SHAPE or is_hidden or gap.field in (unlike or ())):
                return ""
        return (
            f"`{'.'.join(gaps[0].path) or 'the result'}` differs, but may only be held in another way"
            if gaps
            else ""
        )

    def _compare(self, case: Case, outcome: Outcome) -> tuple[Weight, str]:
        expected = case.outcome
        if expected.end is End.RAISED:
            # An accident that the source reports may be undefined in the translation.
            is_failure = outcome.end is End.RAISED or (outcome.end is End.UNDEFINED and not case.counts)
            if is_failure and (not case.counts or self.comparer.same_output(expected.stdout, outcome.stdout)):
                return Weight.AGREES, ""
            return Weight.DIFFERS, "what is printed differs" if is_failure else "only the source raises"
        if outcome.end is not End.RETURNED:
            return Weight.DIFFERS, "the translation " + (
                UNFIT if UNFIT in outcome.error else describe_failure(outcome)
            )
        for leaf in leaves([expected.result, *expected.arguments, outcome.result, *outcome.arguments]):
            if isinstance(leaf, Unreadable) and leaf not in (FREED, UNSET):
                if HUGE in leaves([expected.result, *expected.arguments]):
                    return Weight.NOTED, "some results are too large to be compared"
                return Weight.DOUBTFUL, f"the checker cannot compare {leaf.what}"
        if difference := self._difference(expected, outcome, self.comparer):
            return self._weigh(difference, expected, outcome)
        if global_difference := self._compare_globals(expected, outcome):
            return global_difference
        if outcome.overflowed and case.counts and self.target.harness.overflow_is_undefined:
            return Weight.AGREES, "the translation relies on signed overflow wrapping around"
        if self.comparer.keeps_bits and not replace(self.comparer, keeps_bits=False).same(
            expected.result, outcome.result
        ):
            return Weight.AGREES, "an unsigned result from 2^63 on is the negative `long` with its bits"
        return Weight.AGREES, "floats are printed in another form" * (expected.stdout != outcome.stdout)

    def _difference(self, expected: Outcome, outcome: Outcome, comparer: Comparer) -> str:
        if not self.source.is_main and not comparer.same(expected.result, outcome.result):
            return _RESULT_DIFFERS
        if not comparer.same_output(expected.stdout, outcome.stdout):
            return "what is printed differs"
        for origin, index in self.binding.pairs():
            ours, theirs = expected.arguments[origin], self._argument(outcome, origin, index)
            if not comparer.same(_until_terminator(ours), _until_terminator(theirs)):
                return f"`{self.binding.source[origin].name}` is left different"
        return ""

    def _weigh(self, difference: str, expected: Outcome, outcome: Outcome) -> tuple[Weight, str]:
        may_be_order = self.source.may_show_hash_order
        if may_be_order and not self._difference(
            expected, outcome, replace(self.comparer, ignores_order=True)
        ):
            return Weight.DOUBTFUL, "only the order differs, and the source's may come from a hash table"
        for origin, index in self.binding.pairs():
            ours, theirs = self.binding.source[origin], self.binding.target[index]
            is_lost = (
                ours.by_reference and not theirs.by_reference and not self.binding.is_boxed(origin, index)
            )
            returned = [outcome.result, *children(outcome.result)]
            is_returned = any(self.comparer.same(expected.arguments[origin], value) for value in returned)
            if is_lost and is_returned and not self.comparer.same(expected.result, outcome.result):
                return (
                    Weight.DOUBTFUL,
                    f"the translation seems to return `{ours.name}` instead of changing it",
                )
        return Weight.DIFFERS, difference

    def _compare_globals(self, expected: Outcome, outcome: Outcome) -> tuple[Weight, str] | None:
        ours, theirs = (
            {plain_name(name): value for name, value in side.changed.items()} for side in (expected, outcome)
        )
        shared = {*map(plain_name, self.target.variables), *theirs}
        for name in self.source.variables:
            key = plain_name(name)
            if key in ours and key not in shared:
                return (
                    Weight.DOUBTFUL,
                    f"the source changes the global `{name}`, and the translation has none",
                )
            if key in shared and not self.comparer.same(ours.get(key), theirs.get(key)):
                # A table may be a cache that is filled in another way.
                is_scalar = all(
                    isinstance(side.get(key), int | float | str | None) for side in (ours, theirs)
                )
                return (
                    Weight.DIFFERS if is_scalar else Weight.DOUBTFUL,
                    f"the global `{name}` is left different",
                )
        return None

    def excuse(self, case: Case, outcome: Outcome) -> str:
        """Why a difference on this input does not make the translation wrong, if it does not."""
        input_, expected = case.input, case.outcome
        if expected.compared_boxes:
            return "differs where the source's `==` tells equal boxed integers apart"
        if not input_.is_ascii:
            return "differs on text beyond ASCII"
        if UNFIT in outcome.error and self._has_unfit_null(input_):
            return TAKES_NO_NULL
        if expected.overflowed and (input_.is_wide or not case.counts):
            return "differs where the source overflows"
        if expected.end is End.RAISED and not case.counts:
            is_not_finite = any(
                not math.isfinite(n) for n in numbers([outcome.result]) if isinstance(n, float)
            )
            if (
                expected.error_name in self.source.harness.misuse_errors
                or is_not_finite
                or outcome.end is not End.RETURNED
            ):
                return f"does not raise where the source fails with {expected.error_name}"
        if (
            outcome.end is End.RAISED
            and "overflow" in outcome.error.lower()
            and "stack" not in outcome.error.lower()
            and not self.source.harness.enforces_types
        ):
            return RAISES_ON_OVERFLOW
        if UNFIT in outcome.error and outcome.error.rpartition(" ")[2].startswith("uint"):
            has_negative = any(number < 0 for number in numbers(input_.arguments))
            if has_negative and any(parameter.type == types.Dynamic() for parameter in self.binding.source):
                return "takes no negative numbers, which the source never says that it is given"
        if outcome.end is End.STACK and expected.steps > _SHALLOW:
            return "overflows the stack where the source recurses deeply"
        return self._excuse_width(case, outcome) if input_.is_wide else ""

    def _has_unfit_null(self, input_: Input) -> bool:
        """Where a null is one more value of every string and container, a port need not keep it."""
        pairs = zip(self.binding.source, input_.arguments, strict=True)
        return any(parameter.expects_null and value is None for parameter, value in pairs)

    def _excuse_width(self, case: Case, outcome: Outcome) -> str:
        if UNFIT in outcome.error:
            declared = (
                inner for parameter in self.binding.source for inner in types.nested_types(parameter.type)
            )
            promises_width = any(inner == types.Int(64) for inner in declared)
            return "" if promises_width else "takes narrower integers than the source"
        if outcome.end in (End.TIME, End.EXHAUSTED, End.STACK):
            return "runs out of time or memory on large numbers"
        if case.input.is_at_limit:
            return "differs at the limits of the integer types"
        is_unbounded = not self.source.harness.enforces_types
        if (
            is_unbounded
            and not fits(case.outcome.result, self.target.signature.result)
            and numbers([case.outcome.result])
        ):
            return "overflows on large numbers, where the source's integers keep growing"
        return ""

    @cached_property
    def comparer(self) -> Comparer:
        tolerance = SINGLE if self.source.is_single_precision else DOUBLE
        # What counts as near zero depends on how large the function's results usually are.
        results = numbers(case.outcome.result for case in self.cases)
        sizes = [
            abs(number) for number in results if isinstance(number, float) and 0 < abs(number) < math.inf
        ]
        noise = tolerance * min(statistics.median(sizes or [0]), _LARGEST_SCALE) / 10
        classes = self.source.harness.project.index(classes_by_plain_name)
        keeps_bits = (self.source.language, self.target.language) == ("cpp", "java")
        return Comparer(tolerance, noise, classes=classes, keeps_bits=keeps_bits)

    def _argument(self, outcome: Outcome, origin: int, index: int) -> Value:
        value = outcome.arguments[index]
        if self.binding.source[origin].type == types.Char() and isinstance(value, int):
            return chr(value % 0x110000)
        return next(iter(children(value)), None) if self.binding.is_boxed(origin, index) else value

    def counterexample(self, finding: Finding) -> Counterexample:
        input_, expected, outcome = finding.case.input, finding.case.outcome, finding.outcome
        ours, theirs = [], []
        if expected.end is outcome.end is End.RETURNED:
            for origin, index in self.binding.pairs():
                values = expected.arguments[origin], self._argument(outcome, origin, index)
                if not self.comparer.same(*values):
                    ours.append(f"leaves {self.binding.source[origin].name} = {show(values[0])}")
                    theirs.append(f"leaves {self.binding.source[origin].name} = {show(values[1])}")
        return Counterexample(self.show_input(input_), _describe(expected, ours), _describe(outcome, theirs))

    def show_input(self, input_: Input) -> str:
        named = zip(self.binding.source, input_.arguments, strict=True)
        given = [f"{parameter.name} = {show(value)}" for parameter, value in named]
        text = ", ".join(given + [f"the input {show(input_.stdin)}"] * bool(input_.stdin))
        return (text or "no arguments") + ", called twice" * (input_.times == 2)


def _describe(outcome: Outcome, changes: list[str]) -> str:
    printed = [f"prints {show(outcome.stdout)}"] * bool(outcome.stdout)
    if outcome.end is End.RAISED:
        return ", ".join([*printed, f"raises {show(outcome.error)[1:-1]}"])
    if outcome.end is not End.RETURNED:
        return outcome.error if UNFIT in outcome.error else describe_failure(outcome)
    effects = [
        *printed,
        *changes,
        *(f"sets {name} = {show(value)}" for name, value in outcome.changed.items()),
    ]
    result = (
        "nothing"
        if outcome.result is None
        else show(outcome.result) + " (after an overflow)" * outcome.overflowed
    )
    return ", ".join([f"returns {result}"] * (outcome.result is not None or not effects) + effects)


def _until_terminator(value: Value) -> Value:
    """An array of characters as the C string that it holds."""
    return value[: value.index("\0")] if isinstance(value, list) and "\0" in value else value
