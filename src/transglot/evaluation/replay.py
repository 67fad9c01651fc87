"""Running a translation against its own source on the source script's inputs.

The target's script compares a candidate with the target's gold function, which need not do what the source's
does. This asks the fairer question. It borrows the checker's drivers to carry values between languages, but
none of its excuses: on an input where the source returns, any difference counts.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from transglot.checker.binding import Binding, adapt, fits
from transglot.checker.exploring import Case, case_of
from transglot.checker.findings import Judge, Weight
from transglot.checker.inputs import Input
from transglot.checker.scheduling import Task, Workshop, gather, run
from transglot.checker.source import first_line
from transglot.checker.subject import Subject
from transglot.checker.values import leaves
from transglot.evaluation.benchmark import FILLED, GOLD, Pair, Script
from transglot.evaluation.candidate import bare_function
from transglot.evaluation.script_inputs import script_inputs
from transglot.ir import types
from transglot.languages.harness import Probing
from transglot.languages.harnesses import harness_of
from transglot.languages.outline import Parameter
from transglot.languages.running import CompileError
from transglot.languages.wire import Call, End, Unreadable, Value
from transglot.sandbox import Sandbox

_SOURCE_STEPS, _SOURCE_MILLISECONDS = 100_000_000, 3000


@dataclass(frozen=True)
class Replay:
    inputs: int
    """How many of the script's inputs the source is defined on. With none, nothing is known."""
    difference: str = ""
    """Empty if the translation does the same on all of them."""


def replay(
    pairs: Sequence[Pair], candidates: Sequence[Sequence[str]], sandbox: Sandbox
) -> list[list[Replay]]:
    """For each pair, a result for each of its candidates."""
    return Workshop(sandbox).finish(gather(map(_replay_problem, pairs, candidates)))


def _replay_problem(pair: Pair, codes: Sequence[str]) -> Task[list[Replay]]:
    source = _subject(pair.source.language, pair.source.gold.code, GOLD)
    cases = (yield from _run_source(source, pair.source)) if source else []
    if not source or not cases:
        return [Replay(0) for _ in codes]
    distinct, language = list(dict.fromkeys(codes)), pair.target.language
    targets = [_subject(language, bare_function(code, language), FILLED) for code in distinct]
    differences = yield from gather(_difference(source, target, cases) for target in targets)
    return [Replay(len(cases), differences[distinct.index(code)]) for code in codes]


def _subject(language: str, code: str, name: str) -> Subject | None:
    harness = harness_of(language).assemble([code])
    return next(
        (Subject(harness, routine) for routine in harness.routines if routine.function.name == name), None
    )


def _run_source(source: Subject, script: Script) -> Task[list[Case]]:
    if source.obstacle:
        return []
    parameters = source.signature.parameters
    built = yield from source.build(Probing.BRANCHES, len(parameters))
    if isinstance(built, CompileError):
        return []
    inputs = [
        Input(tuple(map(_as_received, row, parameters)))
        for row in script_inputs(script)
        if len(row) == len(parameters) and all(fits(v, p.type) for v, p in zip(row, parameters, strict=True))
    ]
    calls = [Call(input_.arguments, _SOURCE_STEPS, _SOURCE_MILLISECONDS) for input_ in inputs]
    outcomes = yield from run(source.language, built.program, calls)
    cases = (case_of(source, input_, outcome) for input_, outcome in zip(inputs, outcomes, strict=True))
    return [case for case in cases if case and case.counts and _is_comparable(case)]


def _as_received(value: Value, parameter: Parameter) -> Value:
    value = adapt(value, parameter.type)
    return (
        float(struct.unpack("f", struct.pack("f", value))[0]) if parameter.type == types.Float(32) else value
    )


def _is_comparable(case: Case) -> bool:
    values = leaves([case.outcome.result, *case.outcome.arguments])
    return case.outcome.end is End.RETURNED and not any(isinstance(value, Unreadable) for value in values)


def _difference(source: Subject, target: Subject | None, cases: Sequence[Case]) -> Task[str]:
    """The first way in which the translation differs, or "" if there is none."""
    if target is None:
        return "there is no function"
    binding = Binding.between(
        source.signature.parameters, target.signature.parameters, target.harness.enforces_types
    )
    if binding is None or not all(binding.takes(case.input.arguments) for case in cases):
        return "it takes other parameters"
    built = yield from target.build(Probing.NONE, len(binding.target))
    if isinstance(built, CompileError):
        return f"it does not compile: {first_line(built.message)}"
    judge = Judge(source, target, binding, cases)
    planned = [judge.call(case) for case in cases]
    answers = iter(
        (yield from run(target.language, built.program, [c for c in planned if isinstance(c, Call)]))
    )
    for case, call in zip(cases, planned, strict=True):
        finding = judge.finding(case, next(answers) if isinstance(call, Call) else call)
        if finding.weight is not Weight.AGREES:
            example = judge.counterexample(finding)
            return (
                f"on {example.input} the source {example.source}, but the translation {example.translation}"
            )
    return ""
