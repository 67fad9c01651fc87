"""Running two whole programs on sample inputs, and what that says of each function that took part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from transglot.checker.attempt import Attempt, Standing, broken, not_run
from transglot.checker.comparing import Comparer
from transglot.checker.findings import DOUBLE, SINGLE, Weight
from transglot.checker.scheduling import Task, gather, run_jobs
from transglot.checker.source import first_line, probed
from transglot.checker.subject import Built, Reading, built_from, error_of
from transglot.checker.sufficiency import Reach
from transglot.checker.values import show
from transglot.checker.verdicts import SAMPLES, Counterexample, Verdict
from transglot.languages.harness import (
    IS_RANDOM,
    READS_CLOCK,
    READS_INPUT,
    USES_SYSTEM,
    Harness,
    Marks,
    Probing,
)
from transglot.languages.outline import Routine
from transglot.languages.running import Job
from transglot.languages.wire import GARBAGE, MARK
from transglot.sandbox import MB, Ending, Limits, RunResult

_LIMITS = Limits(cpu_seconds=10, output_bytes=16 * MB)
_QUICK_SECONDS = 0.3
_EVENT = re.compile(rf"{MARK}(\w+) ?(.*)")
_SANITIZER = re.compile(r"(?:AddressSanitizer|runtime error): ([^\n]*?)(?: on | at |\n)")
_MISSING_LIBRARY = ("ModuleNotFoundError", "ImportError")
_END_OF_INPUT = ("EOFError", "NoSuchElementException", "StopIteration")


@dataclass(frozen=True)
class _Run:
    result: RunResult
    probes: frozenset[int]
    error: str
    """The exception that ended it."""
    undefined: str
    overflowed: bool

    @classmethod
    def of(cls, result: RunResult) -> "_Run":
        events = _EVENT.findall(result.stderr)
        said, report = dict(events), _SANITIZER.search(result.stderr)
        signalled = result.summary if result.ending is Ending.EXITED and result.exit_code < 0 else ""
        undefined = said.get("undefined") or (report[1] if report and not result.ok else signalled)
        probes = frozenset(int(word) for word, _ in events if word.isdigit())
        return cls(result, probes, said.get("raised", ""), undefined, "overflow" in said)

    @property
    def failure(self) -> str:
        """Why it came to no end of its own."""
        if self.result.ending is not Ending.EXITED:
            return f"is {self.result.summary}"
        return f"is undefined ({self.undefined})" if self.undefined else ""

    @property
    def ending(self) -> str:
        return self.failure or (
            f"raises {self.error}" if self.error else f"exits with {self.result.exit_code}"
        )

    @property
    def effect(self) -> tuple[object, ...]:
        return self.result.stdout, self.result.exit_code, self.result.files


@dataclass(frozen=True)
class _Sample:
    text: str
    source: _Run
    target: _Run
    weight: Weight
    remark: str

    @property
    def example(self) -> Counterexample:
        ours, theirs = self.source.result, self.target.result
        shown = show(self.text) if self.text else "no input"
        lines = zip_longest(*(each.stdout.splitlines(keepends=True) for each in (ours, theirs)), fillvalue="")
        comparer = Comparer(DOUBLE)
        differing = (
            (number, pair) for number, pair in enumerate(lines, 1) if not comparer.same_output(*pair)
        )
        said: list[list[str]] = [[], []]
        for number, pair in [found] if (found := next(differing, None)) else ():
            said = [
                [f"prints {show(line)} as line {number}" if line else f"prints no line {number}"]
                for line in pair
            ]
        for own, run in zip(said, (self.source, self.target), strict=True):
            own += [run.ending] * (self.source.ending != self.target.ending)
            own += [f"leaves {name} with {show(text)}" for name, text in run.result.files.items()] * (
                ours.files != theirs.files
            )
        return Counterexample(shown, *(", ".join(own) or "leaves no file" for own in said))


class ProgramCheck:
    """After `run`, it has a verdict for the program's entry, and for each function that the runs entered."""

    def __init__(self, source: Harness, target: Harness, samples: Sequence[str]) -> None:
        self._source, self._target, self._texts = source, target, list(dict.fromkeys(samples))
        self._reading = Reading(source, source.whole)
        self._reading.tokens += source.loose_tokens
        self._marks: dict[Routine | None, Marks] = {}
        self._samples: list[_Sample] = []
        self.unrun: Attempt | None = None

    def run(self) -> Task[None]:
        source, target = self._source, self._target
        if READS_INPUT in self._reading.outside_world and not self._texts and self._may_read_input():
            self.unrun = not_run("the program reads its input; pass a sample of it with --stdin")
            error = error_of((yield from built_from(target, target.drive_program(Probing.NONE))))
            self.unrun = broken(error) if error else self.unrun
            return
        richest = Probing.FULL if source.manages_memory else Probing.BRANCHES
        ours, theirs = yield from gather(
            [
                probed(source, source.drive_program, richest),
                built_from(target, target.drive_program(Probing.NONE)),
            ]
        )
        if error := error_of(theirs):
            self.unrun = broken(error)
        elif not isinstance(ours, Built):
            self.unrun = not_run(f"the source does not compile: {first_line(ours.message)}")
        elif isinstance(theirs, Built):
            self._marks = dict(ours.marks)
            yield from self._compare(ours, theirs, self._texts or [""])

    def verdict_on(self, routine: Routine | None, entry_name: str) -> Attempt | None:
        """None stands for top-level code. `entry_name` is blamed where the programs differ."""
        marks = self._marks.get(routine, Marks())
        is_entry = routine is None or routine.is_main
        if self.unrun:
            return self.unrun if is_entry else None
        own = [each for each in self._samples if is_entry or marks.entrance in each.source.probes]
        if not own:
            return None
        outgrows = any(map(self._outgrows, own))
        entered = [other for other, theirs in self._marks.items() if other and other is not routine
                   and any(theirs.entrance in each.source.probes for each in own)] * is_entry  # fmt: skip
        if differing := [each for each in own if each.weight is Weight.DIFFERS]:
            first = min(differing, key=lambda each: len(each.text))
            if not is_entry:
                verdict = Verdict(
                    "unchecked", "it runs only inside the program, which differs", blamed=entry_name
                )
                return Attempt(Standing.DOUBTFUL, verdict, outgrows=outgrows)
            notes = [f"differs on {len(differing)} of {len(own)} sample inputs"] * bool(self._texts)
            verdict = Verdict(
                "mismatch", first.remark, inputs=len(own), counterexample=first.example, notes=notes
            )
            return Attempt(Standing.DIFFERS, verdict, outgrows=outgrows, uses=entered)
        return replace(self._agreement(own, marks, is_entry), outgrows=outgrows, uses=entered)

    def _agreement(self, samples: Sequence[_Sample], marks: Marks, is_entry: bool) -> Attempt:
        remarks = {
            weight: [
                f"{each.remark}, as with {each.example.input}"
                for each in samples
                if each.weight is weight and each.remark
            ]
            for weight in Weight
        }
        agreed = [each for each in samples if each.weight is Weight.AGREES]
        if doubts := remarks[Weight.DOUBTFUL]:
            return Attempt(Standing.DOUBTFUL, Verdict("unchecked", doubts[0]))
        if not agreed:
            return not_run(remarks[Weight.NOTED][0])
        reach = Reach.of(marks.branches, {probe for each in agreed for probe in each.source.probes})
        has_effect = any(any(each.source.effect) for each in agreed)
        reason = (
            "the program is random" * (IS_RANDOM in self._reading.outside_world)
            or "the program prints nothing" * (not has_effect)
            or reach.weakness
        )
        notes = [*remarks[Weight.NOTED][:1], *remarks[Weight.AGREES][:1], *reach.notes]
        verdict = Verdict(
            "unchecked" if reason else "verified",
            reason,
            inputs=len(agreed),
            range={
                SAMPLES: f"{len(agreed)} of the {len(self._texts)} given" if self._texts else "none is read"
            }
            if has_effect
            else {},
            coverage=reach.coverage,
            notes=["checked only as a part of the program"] * (not is_entry) + notes,
        )
        return Attempt(Standing.AGREES, verdict)

    def _may_read_input(self) -> bool:
        """A function that nothing calls may be the only one that reads."""
        source = self._source
        if source.has_top_level_code or source.main is None:
            return True
        return READS_INPUT in Reading(source, source.needs([source.main.part])).outside_world

    def _compare(self, ours: Built, theirs: Built, texts: Sequence[str]) -> Task[None]:
        expected = yield from self._runs(self._source, ours, texts, fill=0)
        usable = [text for text, run in zip(texts, expected, strict=True) if not run.failure]
        got = dict(zip(usable, (yield from self._runs(self._target, theirs, usable, GARBAGE)), strict=True))
        for text, run in zip(texts, expected, strict=True):
            judged = (
                self._judge(run, got[text]) if text in got else (Weight.NOTED, f"the source {run.failure}")
            )
            sample = _Sample(text, run, got.get(text, run), *judged)
            if sample.weight is Weight.DIFFERS:
                (again,) = yield from self._runs(self._source, ours, [text], GARBAGE)
                if again.effect != run.effect:
                    sample = replace(
                        sample, weight=Weight.NOTED, remark="the source does not repeat its own output"
                    )
            self._samples.append(sample)

    def _runs(self, file: Harness, built: Built, texts: Sequence[str], fill: int) -> Task[list[_Run]]:
        arguments, keeps_files = [str(fill)] * file.manages_memory, USES_SYSTEM in self._reading.outside_world
        jobs = [Job(built.program, arguments, text, _LIMITS, keeps_files) for text in texts]
        return list(map(_Run.of, (yield from run_jobs(file.syntax.name, jobs))))

    def _judge(self, ours: _Run, theirs: _Run) -> tuple[Weight, str]:
        comparer = Comparer(SINGLE if self._reading.is_single_precision else DOUBLE)
        difference = self._difference(ours, theirs, comparer)
        name = ours.error.partition(": ")[0].rpartition("::")[2]
        is_accident = bool(name) and not (self._reading.mentions(name) and ours.result.stdout)
        is_misuse = name in self._source.misuse_errors or name in _END_OF_INPUT or name in _MISSING_LIBRARY
        if is_accident and (is_misuse or not theirs.result.ok):
            return Weight.NOTED, f"the source fails with {name}"
        if not difference:
            return Weight.AGREES, "floats are printed in another form" * (
                ours.result.stdout != theirs.result.stdout
            )
        if ours.overflowed:
            return Weight.NOTED, "differs where the source overflows"
        if unsteady := [each for each in self._reading.outside_world if each in (IS_RANDOM, READS_CLOCK)]:
            return Weight.NOTED, f"{difference}, but the program {unsteady[0]}"
        if theirs.result.timed_out and ours.result.cpu_seconds > _QUICK_SECONDS:
            return Weight.NOTED, "the translation is too slow to be compared"
        if self._reading.may_show_hash_order and not self._difference(
            ours, theirs, replace(comparer, ignores_order=True)
        ):
            return Weight.DOUBTFUL, "only the order differs, and the source's may come from a hash table"
        return Weight.DIFFERS, difference

    @staticmethod
    def _difference(ours: _Run, theirs: _Run, comparer: Comparer) -> str:
        first, second = ours.result, theirs.result
        if theirs.failure or (theirs.error and first.ok):
            return f"the translation {theirs.ending.partition(': ')[0]}"
        if not comparer.same_output(first.stdout, second.stdout):
            return "what is printed differs"
        if first.ok != second.ok or (not ours.error and first.exit_code != second.exit_code):
            return "the exit code differs"
        files = {*first.files, *second.files}
        alike = (
            comparer.same_output(first.files.get(name, "\0"), second.files.get(name, "\0")) for name in files
        )
        return "" if all(alike) else "the files that it leaves differ"

    def _outgrows(self, sample: _Sample) -> bool:
        overflows = sample.target.overflowed or "overflow" in sample.target.error.lower().replace(
            "stackoverflow", ""
        )
        return sample.weight is Weight.DIFFERS and overflows and not self._source.enforces_types
