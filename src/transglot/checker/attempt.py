"""One translation of one function, run against its source, and the verdict that this supports."""

import itertools
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum

from transglot.checker.binding import Binding
from transglot.checker.blame import needing
from transglot.checker.exploring import (
    STEPS,
    Case,
    Evidence,
    call_of,
    case_of,
    is_contradiction,
)
from transglot.checker.findings import RAISES_ON_OVERFLOW, TAKES_NO_NULL, Finding, Judge, Weight
from transglot.checker.inputs import Input
from transglot.checker.jobs import Witness
from transglot.checker.ordering import allowing_for_order
from transglot.checker.scheduling import Task, run
from transglot.checker.shrinking import is_tiny, simpler_inputs
from transglot.checker.source import Source, first_line
from transglot.checker.subject import Subject, error_of
from transglot.checker.sufficiency import ENOUGH_INPUTS, Reach
from transglot.checker.values import complexity, describe_range, show
from transglot.checker.verdicts import Counterexample, Verdict
from transglot.ir.types import Int
from transglot.languages.harness import READS_INPUT, Probing
from transglot.languages.outline import Routine
from transglot.languages.running import CompileError, Program
from transglot.languages.stand_ins import STREAM
from transglot.languages.wire import Call, End, Outcome

_FEWEST_OF_ALL_THAT_EXIST = 5
_MOST_SHRINKS = 4
_CHAIN_LENGTH = 30
ERRATIC = "the source gives different results for the same input"


class Standing(IntEnum):
    """Better attempts sort first."""

    AGREES = 0
    DOUBTFUL = 1
    DIFFERS = 2
    NOT_RUN = 3
    BROKEN = 4


@dataclass
class Attempt:
    standing: Standing
    verdict: Verdict
    agreement: float = 0.0
    """The share of the inputs on which it agreed."""
    settle: "_Comparison | None" = field(default=None, repr=False)
    outgrows: bool = False
    error: CompileError | None = None
    uses: Collection[Routine] = ()
    """The source's functions that took part."""
    is_absent: bool = False
    """There is no such function in the translation, though its program ran."""
    witnesses: Sequence[Witness] = ()

    def final_verdict(self) -> Task[Verdict]:
        """Shrinking costs runs, so it waits until the attempt is the one chosen."""
        return (yield from self.settle.mismatch()) if self.settle else self.verdict


def broken(error: CompileError) -> Attempt:
    if error.is_transient:
        return not_run(f"the translation could not be compiled: {first_line(error.message)}")
    reason = f"the translation does not compile: {first_line(error.message)}"
    return Attempt(
        Standing.BROKEN, Verdict("untranslated", reason, compiler_message=error.message), error=error
    )


def not_run(reason: str) -> Attempt:
    return Attempt(Standing.NOT_RUN, Verdict("unchecked", reason))


def compile_only(target: Subject, reason: str) -> Task[Attempt]:
    error = error_of((yield from target.build(Probing.NONE, None)))
    return broken(error) if error else not_run(reason)


def attempt(source: Source, target: Subject) -> Task[Attempt]:
    """The source must be prepared."""
    obstacle = target.obstacle or f"it {READS_INPUT}" * (target.reads_input > source.subject.reads_input)
    if source.obstacle or obstacle:
        reason = source.obstacle or f"the translation was not run: {obstacle}"
        return (yield from compile_only(target, reason))
    ours, theirs = source.subject.signature.parameters, target.signature.parameters
    binding = Binding.between(ours, theirs, target.harness.enforces_types, target.signature.is_variadic)
    if binding is None:
        reason = f"the translation takes {len(theirs)} parameters, the source {len(ours)}"
        return (yield from compile_only(target, reason))
    built = yield from target.build(Probing.NONE, len(binding.target))
    if isinstance(built, CompileError) and built.is_drivers:
        return (yield from compile_only(target, f"the checker cannot call it: {first_line(built.message)}"))
    if isinstance(built, CompileError):
        return broken(built)
    evidence = yield from source.evidence_for(binding)
    if clash := binding.clash(evidence.types):
        return broken(built.flaw) if built.flaw else not_run(clash)
    tried = Attempt(Standing.AGREES, Verdict("unchecked", ERRATIC))
    if not evidence.is_erratic:
        judge = Judge(source.subject, target, binding, evidence.cases)
        comparison = _Comparison(source, judge, built.program, evidence)
        tried = replace((yield from comparison.attempt()), outgrows=comparison.outgrows)
    return broken(built.flaw) if built.flaw and tried.standing is not Standing.DIFFERS else tried


class _Comparison:
    def __init__(self, source: Source, judge: Judge, program: Program, evidence: Evidence) -> None:
        self._source, self._judge, self._program, self._evidence = source, judge, program, evidence
        self._findings: list[Finding] = []

    @property
    def outgrows(self) -> bool:
        return any(map(self._judge.outgrows, self._findings))

    def attempt(self) -> Task[Attempt]:
        self._findings = yield from self._findings_on(self._evidence.cases)
        novel = self._judge.target.constants.without(self._source.subject.constants)
        if not self._of(Weight.DIFFERS) and (novel.integers or novel.texts):
            known = {case.input.key for case in self._evidence.cases}
            more = yield from self._evidence.exploration.around(novel, self._evidence.cases)
            self._findings += yield from self._findings_on(
                [case for case in more if case.input.key not in known]
            )
        agreed = [f.case for f in self._findings if f.weight is Weight.AGREES and f.case.counts]
        share = len(agreed) / max(len(self._evidence.cases), 1)
        if differences := self._of(Weight.DIFFERS):
            return Attempt(Standing.DIFFERS, self._verdict_on(differences[0]), share, self)
        if unfinished := self._of(Weight.UNFINISHED):
            return Attempt(Standing.NOT_RUN, needing(unfinished[0].remark), share)
        if default := self._different_default():
            return Attempt(
                Standing.DIFFERS, Verdict("mismatch", "a default differs", counterexample=default), share
            )
        if leak := (yield from self._state_leak(agreed)):
            return Attempt(Standing.DIFFERS, leak, share)
        reach = self._reach(agreed)
        doubts = [self._with_example(finding) for finding in self._of(Weight.DOUBTFUL)[:1]]
        reason = doubts[0] if doubts else self._weakness(agreed, reach)
        verdict = Verdict(
            "unchecked" if reason else "verified",
            reason,
            inputs=len(agreed),
            range={
                parameter.name: describe_range([case.input.arguments[index] for case in agreed])
                for index, parameter in enumerate(self._judge.binding.source if agreed else ())
            },
            coverage=reach.coverage,
            notes=self._notes() + ([] if reason else reach.notes),
        )
        return Attempt(Standing.DOUBTFUL if doubts else Standing.AGREES, verdict, share)

    def mismatch(self) -> Task[Verdict]:
        smallest = min(self._of(Weight.DIFFERS), key=_simplicity)
        # The input is repeated along with the first variants, in case the source is erratic on just this one.
        again = [smallest.case.input] * 2
        for _ in range(_MOST_SHRINKS):
            case = smallest.case
            is_done = smallest.outcome.end is End.TIME or is_tiny(case.input)
            variants = [] if is_done else simpler_inputs(case.input, self._evidence.types)
            outcomes = yield from self._source_outcomes([*again, *variants], case.outcome.steps)
            if any(is_contradiction(outcome, case.outcome) for outcome in outcomes[: len(again)]):
                return Verdict("unchecked", ERRATIC)
            subject = self._source.subject
            cases = [case_of(subject, *pair) for pair in zip(variants, outcomes[len(again) :], strict=True)]
            findings = yield from self._compare(
                [each for each in cases if each and each.counts >= case.counts]
            )
            alike = [f for f in findings if f.weight is Weight.DIFFERS and f.remark == smallest.remark]
            if not alike:
                break
            smallest, again = min(alike, key=_simplicity), []
        return self._verdict_on(smallest)

    def _reach(self, agreed: Sequence[Case]) -> Reach:
        taken = {probe for case in agreed for probe in case.outcome.probes}
        branches, barred = self._source.subject.branches(self._source.built), self._needing_null()
        return Reach.of({probe: line for probe, line in branches.items() if probe not in barred}, taken)

    def _needing_null(self) -> set[int]:
        """The branches that the source took only on a null which the translation cannot be given."""
        on_null, otherwise = set[int](), set[int]()
        for finding in self._findings:
            (on_null if finding.remark == TAKES_NO_NULL else otherwise).update(finding.case.outcome.probes)
        return (on_null - otherwise) & self._source.subject.branches(self._source.built).keys()

    def _source_outcomes(self, inputs: Sequence[Input], steps: int) -> Task[list[Outcome]]:
        calls = [call_of(each, max(STEPS, 2 * steps)) for each in inputs]
        return (yield from run(self._source.subject.language, self._source.built.program, calls))

    def _findings_on(self, cases: Sequence[Case]) -> Task[list[Finding]]:
        findings = yield from self._compare(cases)
        return (yield from allowing_for_order(self._source.subject, self._judge, findings))

    def _compare(self, cases: Sequence[Case]) -> Task[list[Finding]]:
        planned = [self._judge.call(case) for case in cases]
        calls = [call for call in planned if isinstance(call, Call)]
        answers = iter((yield from run(self._judge.target.language, self._program, calls)))
        outcomes = [next(answers) if isinstance(call, Call) else call for call in planned]
        pairs = zip(cases, outcomes, strict=True)
        return [
            self._judge.finding(case, outcome) for case, outcome in pairs if outcome.end is not End.SKIPPED
        ]

    def _state_leak(self, agreed: Sequence[Case]) -> Task[Verdict | None]:
        """A source without state promises that calls do not affect each other, so chain some and see."""
        source = self._source.subject
        if not self._judge.target.has_state or source.has_state or source.reads_input:
            return None
        cases = [case for case in agreed if not case.input.is_extreme and case.outcome.end is End.RETURNED]
        chain = cases[:: max(1, len(cases) // _CHAIN_LENGTH)]
        findings = yield from self._compare(
            [replace(case, input=replace(case.input, times=0)) for case in chain]
        )
        for earlier, finding in itertools.pairwise(findings):
            if finding.weight is Weight.DIFFERS:
                example = self._judge.counterexample(finding)
                history = f"after other calls, the last with {self._judge.show_input(earlier.case.input)}"
                example = Counterexample(f"{example.input} ({history})", example.source, example.translation)
                return Verdict(
                    "mismatch", "the translation keeps state between calls", counterexample=example
                )
        return None

    def _of(self, weight: Weight) -> list[Finding]:
        return [finding for finding in self._findings if finding.weight is weight]

    def _verdict_on(self, finding: Finding) -> Verdict:
        differing = f"differs on {len(self._of(Weight.DIFFERS))} of {len(self._findings)} inputs"
        notes = [
            differing,
            *["the source uses a hash table, whose order may decide this"]
            * self._source.subject.may_show_hash_order,
        ]
        example = self._judge.counterexample(finding)
        return Verdict(
            "mismatch", finding.remark, inputs=len(self._findings), counterexample=example, notes=notes
        )

    def _weakness(self, agreed: Sequence[Case], reach: Reach) -> str:
        """Why agreeing on these inputs proves too little, or "" if it proves enough."""
        evidence = self._evidence
        is_finite = not self._source.subject.reads_input and all(
            type(value) is bool or value == STREAM for case in agreed for value in case.input.arguments
        )
        is_all = self._is_all_that_exist(agreed) and (is_finite or len(agreed) >= _FEWEST_OF_ALL_THAT_EXIST)
        if len(agreed) < ENOUGH_INPUTS and not is_all:
            cause = f"; on most others the source {evidence.commonest_failure}" * bool(
                evidence.commonest_failure
            )
            return f"only {len(agreed)} usable inputs{cause}"
        if reach.weakness:
            return reach.weakness
        if self._source.subject.routine.is_constant:
            return ""
        effects = {case.effect for case in agreed}
        if is_finite and self._source.subject.has_state:
            return "it depends on globals, and was seen only with their first values"
        if effects == {""}:
            return "the source had no effect that can be compared"
        if len(effects) == 1 and not is_finite:
            return f"the source gave the same result for every input: {show(agreed[0].outcome.result)}"
        return ""

    def _is_all_that_exist(self, agreed: Sequence[Case]) -> bool:
        """Whether one integer was tried up to where either side gives out, or every truth value."""
        keys = {case.input.key for case in agreed}
        left = [
            c.input
            for c in self._evidence.cases
            if c.counts and not c.input.is_wide and c.input.key not in keys
        ]
        refused = [f.case.input for f in self._findings if f.remark == RAISES_ON_OVERFLOW]
        if refused and self._evidence.types == (Int(),) and not self._source.subject.reads_input:
            tried = {case.input.arguments[0] for case in agreed}
            first = min(int(each.magnitude) for each in refused)
            return all(each in refused for each in left) and all(n in tried for n in range(2, first))
        return self._evidence.is_exhaustive and not left

    def _notes(self) -> list[str]:
        remarked = [f for f in self._findings if f.remark and f.weight in (Weight.AGREES, Weight.NOTED)]
        first = {finding.remark: finding for finding in reversed(remarked)}
        notes = [self._with_example(finding) for finding in reversed(first.values())]
        subject = self._source.subject
        for parameter, likeliest, used in zip(
            self._judge.binding.source, self._source.types, self._evidence.types, strict=True
        ):
            if str(likeliest) != str(used):
                notes.append(f"`{parameter.name}` was tried as the translation's {used}, not as {likeliest}")
        if shared := [
            name for name in subject.variables if not subject.harness.users_of(name) <= set(subject.parts)
        ]:
            notes.append(f"checked with the first value of `{shared[0]}`, which other functions may change")
        if self._needing_null():
            notes.append("the branches that only a null takes are out of reach, and not counted")
        if subject.reads_input:
            notes.append("checked on generated input: lines of numbers and words")
        if self._evidence.is_exhaustive and self._evidence.commonest_failure:
            notes.append(f"on the other inputs tried, the source {self._evidence.commonest_failure}")
        return notes

    def _with_example(self, finding: Finding) -> str:
        return f"{finding.remark}, as with {self._judge.show_input(finding.case.as_read)}"

    def _different_default(self) -> Counterexample | None:
        """Every call passes all arguments, so defaults that are plain literals are compared as written."""
        binding = self._judge.binding
        for origin, index in binding.pairs():
            name, ours, theirs = (
                binding.source[origin].name,
                binding.source[origin].default,
                binding.target[index].default,
            )
            with suppress(ValueError):
                if _literal(ours) != _literal(theirs):
                    return Counterexample(
                        f"{name} left out", f"takes {name} = {ours}", f"takes {name} = {theirs}"
                    )
        return None


def _literal(code: str) -> object:
    return json.loads(code.replace("'", '"') if code[:1] in "'\"" else code.lower())


def _simplicity(finding: Finding) -> tuple[object, ...]:
    input_ = finding.case.input
    return not finding.case.counts, input_.is_wide, complexity(input_.arguments), input_.times
