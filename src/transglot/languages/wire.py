"""How the checker talks to the driver that each language wraps around a function.

A driver reads one call from each line of its input:

    STEPS MILLISECONDS TIMES COUNT ARGUMENT...

An argument is one word, or a word and its items: `n` (null), `b1`, `i-5`, `f0.5`, `sHEX` (UTF-8), and with
a count `l` (list), `t` (tuple), `e` (set) and `m` (map: key, value, key...). A call starts from fresh
globals and invokes the function TIMES times, to show what it remembers. With TIMES 0 it invokes it once, on
the globals as the call before left them.

For each call the driver writes `MARK` and a JSON object with the fields of `Outcome` on one line. Sets are
`{"set": [...]}`, maps `{"map": [[key, value], ...]}` and all else `{"opaque": "its type"}`. A byte of
UTF-8 may be written as the surrogate `\\udc00` plus its value. A driver may end after any answer, and does
after a time-out.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import msgspec

MARK = "\x1e"
_ESCAPED_BYTES = re.compile(r"(?<!\\ud[89ab]..)(?:\\udc[89a-f].)+")


@dataclass(frozen=True)
class Members:
    """The items of a set, or of another container whose order means nothing."""

    items: Sequence["Value"]


@dataclass(frozen=True)
class Entries:
    pairs: Sequence[tuple["Value", "Value"]]


@dataclass(frozen=True)
class Unreadable:
    """A value that the driver cannot write down: an object, or a huge container."""

    what: str


HUGE = Unreadable("a huge value")

Value = bool | int | float | str | list["Value"] | tuple["Value", ...] | Members | Entries | Unreadable | None


class End(StrEnum):
    RETURNED = "returned"
    RAISED = "raised"
    UNDEFINED = "undefined"
    STEPS = "steps"
    """Passed more probes than it was allowed."""
    TIME = "time"
    STACK = "stack"
    EXHAUSTED = "exhausted"
    """Asked for too much memory, or wrote too much."""
    CRASHED = "crashed"
    """Ended the driver, or was ended by the sandbox."""
    SKIPPED = "skipped"


class Call(msgspec.Struct, frozen=True):
    arguments: Sequence[Value]
    steps: int
    milliseconds: int
    times: int = 1

    def encode(self) -> str:
        header = f"{self.steps} {self.milliseconds} {self.times} {len(self.arguments)}"
        return f"{header} {spell(self.arguments)}\n"


def spell(arguments: Sequence[Value]) -> str:
    return " ".join(map(_words, arguments))


class Outcome(msgspec.Struct, frozen=True):
    end: End
    error: str = ""
    """The exception as `Name: message`, or what else went wrong."""
    result: Value = None
    arguments: Sequence[Value] = ()
    """As they were after the call."""
    stdout: str = ""
    changed: Mapping[str, Value] = {}
    """The globals that the call changed."""
    probes: Sequence[int] = ()
    steps: int = 0
    overflowed: bool = False
    """Signed arithmetic wrapped around."""

    @property
    def error_name(self) -> str:
        return self.error.partition(": ")[0].rpartition("::")[2]


def decode_outcomes(output: str) -> Iterator[Outcome]:
    """The answers in a driver's output, up to the first that is damaged."""
    for line in output.split(MARK)[1:]:
        try:
            fields = json.loads(_ESCAPED_BYTES.sub(_as_text, line.partition("\n")[0]), strict=False)
            yield Outcome(
                **{
                    **fields,
                    "end": End(fields["end"]),
                    "result": _value(fields.get("result")),
                    "arguments": [_value(argument) for argument in fields.get("arguments", ())],
                    "changed": {name: _value(value) for name, value in fields.get("changed", {}).items()},
                }
            )
        except (ValueError, TypeError, KeyError, AttributeError):
            return


def _as_text(escapes: re.Match[str]) -> str:
    return json.dumps(bytes.fromhex(escapes[0].replace("\\udc", "")).decode(errors="backslashreplace"))[1:-1]


def _value(data: Any) -> Value:
    if isinstance(data, list):
        return [_value(item) if type(item) in (list, dict) else item for item in data]
    if not isinstance(data, dict):
        scalar: Value = data
        return scalar
    if "set" in data:
        return Members([_value(item) for item in data["set"]])
    if "map" in data:
        return Entries([(_value(key), _value(value)) for key, value in data["map"]])
    return Unreadable(data["opaque"])


def _words(value: Value) -> str:
    match value:
        case bool():
            return f"b{value:d}"
        case int():
            return f"i{value}"
        case float():
            return f"f{value!r}"
        case str():
            return "s" + value.encode().hex()
        case list():
            items = [f"i{item}" if type(item) is int else _words(item) for item in value]
            return " ".join([f"l{len(value)}", *items])
        case tuple():
            return " ".join([f"t{len(value)}", *map(_words, value)])
        case Members(members):
            return " ".join([f"e{len(members)}", *map(_words, members)])
        case Entries(pairs):
            return " ".join([f"m{len(pairs)}", *(_words(part) for pair in pairs for part in pair)])
    return "n"
