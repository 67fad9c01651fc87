"""What closes a run: the functions that need a person, the routine in a few lines, and the totals."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from transglot.cli.console import coloured, printable

if TYPE_CHECKING:
    from transglot.api.report import FileReport, FunctionReport, Report

_MOST_EXCERPTS, _MOST_NAMED, _MOST_REMARKS = 20, 3, 8
_EXCERPT_WIDTH = 100


def summary(report: Report, is_strict: bool) -> Iterator[str]:
    """With `is_strict`, every function that is not verified needs a person."""
    routine = {"verified"} if is_strict else {"verified", "unchecked"}
    reasons = {function.reason for function in report.functions()}
    common = reasons.pop() if len(reasons) == 1 and report.counts().keys() == {"unchecked"} else ""
    remarks, problems = defaultdict[str, list[str]](list), []
    for file, function in ((each, one) for each in report.files for one in each.functions):
        if function.status not in routine and not common:
            problems.append((file, function))
            continue
        said = [f"note: {note}" for note in function.notes]
        said += [f"unchecked: {function.reason}"] * (function.status == "unchecked" and not common)
        for remark in said:
            remarks[remark].append(f"{_place(file, function)}: {function.name}")
    yield from _remarks(remarks)
    for at, (file, function) in enumerate(problems):
        heading = printable(f"{_place(file, function)}: {function.name}")
        yield f"{heading}: {coloured(function.status)}: {printable(function.reason)}"
        if at < _MOST_EXCERPTS and file.texts and function.column:
            yield from _excerpt(file.texts.source, function.line, function.column)
        yield from (f"  {printable(line)}" for line in details(function))
    yield from (f"{coloured('error')}: {printable(file.error)}" for file in report.files if file.error)
    yield totals(report) + f": {printable(common)}" * bool(common)


def totals(report: Report) -> str:
    parts = [coloured(status, f"{count} {status}") for status, count in report.counts().items()]
    if failed := sum(bool(file.error) for file in report.files):
        parts.append(coloured("error", f"{failed} {'file' if failed == 1 else 'files'} with an error"))
    return ", ".join(parts) or "no functions found"


def details(function: FunctionReport) -> Iterator[str]:
    if example := function.counterexample:
        yield f"input:       {example.input}"
        yield f"source:      {example.source}"
        yield f"translation: {example.translation}"
    yield from (f"note: {note}" for note in function.notes)


def _place(file: FileReport, function: FunctionReport) -> str:
    return f"{file.source}:{function.line}" + f":{function.column}" * bool(function.column)


def _remarks(remarks: dict[str, list[str]]) -> Iterator[str]:
    """Each is said once, with the first few functions that it is about."""
    ranked = sorted(remarks.items(), key=lambda each: -len(each[1]))
    for remark, names in ranked[:_MOST_REMARKS]:
        yield printable(f"{remark}{_first_few(names)}")
    if rest := [name for _, names in ranked[_MOST_REMARKS:] for name in names]:
        yield printable(f"other notes and reasons, which --report lists:{_first_few(rest)}")


def _first_few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return "".join(f"\n  {name}" for name in names[:_MOST_NAMED]) + f", and {more} more" * (more > 0)


def _excerpt(code: str, line: int, column: int) -> Iterator[str]:
    start = max(0, column - _EXCERPT_WIDTH * 3 // 4)
    text = printable("".join(code.split("\n", line)[line - 1 : line])[start : start + _EXCERPT_WIDTH])
    before = text[: column - 1 - start].expandtabs(4)
    width = sum(
        2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each)
        for each in before
    )
    yield f"  {line} | {text.expandtabs(4).rstrip()}"
    yield f"  {' ' * len(str(line))} | {' ' * width}{coloured('error', '^')}"
