"""How the checker talks to the driver that each language wraps around the code under check.

A driver has a list of entries: functions, constructors, methods. It reads one call from each line:

    STEPS MILLISECONDS TIMES ENTRY SLOT FILL COUNT INPUT ARGUMENT...

An argument is one word, or a word and its items: `n` (null), `b1`, `i-5`, `f0.5`, `sHEX` (UTF-8), `r2` (the
object kept in a slot), `cb3` (a stand-in's kind and seed; a function is written back as its seed, a stream as
null), and with a count `l` (list), `t` (tuple), `e` (set) and `m` (map: key, value, key...).

A call starts from fresh globals and invokes its entry TIMES times, to show what it remembers. With
TIMES 0 it invokes it once, on the globals and objects as the call before left them. Unless SLOT is 0, the
result is kept. INPUT is the standard input of all its invocations together, as `wHEX`, or as `mHEX` where it
must be metered: handed out so slowly that no buffer hides how much was read.

With a FILL other than -1, the call is a step of a script, and memory that the code leaves unset holds that
byte. After a step that neither returns nor raises, the rest of its script is skipped. Where code manages
its own memory, the entry `RELEASE` ends a script by destroying its objects and looking for leaks. Elsewhere,
the FILL `SCOUTING` asks for no values: the result is 0 unless it is null, and there are no arguments.

For each call the driver writes `MARK` and a JSON object with the fields of `Outcome` on one line. Sets are
`{"set": [...]}`, maps `{"map": [[key, value], ...]}`, objects `{"fields": {...}, "class": "Name"}`,
constants of enums `{"enum": "NAME", "number": 0}`, and all else `{"opaque": "its type"}`. An object that is
reached from itself is `{"cycle": N}`, for the Nth around it. A byte of UTF-8 may be written as the
surrogate `\\udc00` plus its value. A driver may end after any answer, and does after a time-out.
One that passes a limit of under 50 milliseconds in a step may answer `steps` instead, and go on.

A whole program keeps its own input and output. On stderr it writes `MARK` and a line for each event: a
probe's number when it is first passed, `overflow`, `raised ERROR` or `undefined CAUSE`.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any

import msgspec

MARK = "\x1e"
RELEASE = -1
SCOUTING = -2
GARBAGE = 0x55
NO_CODE = "AbstractMethodError"
"""What a function raises that is abstract, or that was emptied because it does not compile."""
_NESTING = (list, dict)
_JSON = json.JSONDecoder(strict=False)
_ESCAPED_BYTES = re.compile(r"(?<!\\ud[89ab]..)(?:\\udc[89a-f].)+")


class Members(msgspec.Struct, frozen=True, gc=False):
    """The items of a set, or of another container whose order means nothing."""

    items: Sequence["Value"]


class Entries(msgspec.Struct, frozen=True, gc=False):
    pairs: Sequence[tuple["Value", "Value"]]


class Kept(msgspec.Struct, frozen=True, gc=False):
    """In an argument: the object that an earlier call made."""

    slot: int


class StandIn(msgspec.Struct, frozen=True, gc=False):
    """In an argument: a function or a stream, as `stand_ins` describes them."""

    kind: str
    seed: int


class Instance(msgspec.Struct, frozen=True, gc=False):
    name: str
    fields: Mapping[str, "Value"]
    """The names of private ones start with `_`."""


class Constant(msgspec.Struct, frozen=True, gc=False):
    """Of an enum."""

    name: str
    number: int | None


class Cycle(msgspec.Struct, frozen=True, gc=False):
    distance: int


class Unreadable(msgspec.Struct, frozen=True, gc=False):
    """A value that the driver cannot write down, such as a function or a huge container."""

    what: str


HUGE, FREED, UNSET = Unreadable("a huge value"), Unreadable("freed memory"), Unreadable("an unset value")

Value = (
    bool | int | float | str | list["Value"] | tuple["Value", ...] | Members | Entries
    | Kept | StandIn | Instance | Constant | Cycle | Unreadable | None
)  # fmt: skip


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
    entry: int = 0
    slot: int = 0
    fill: int = -1
    stdin: str = ""
    is_metered: bool = False

    def encode(self) -> str:
        header = f"{self.steps} {self.milliseconds} {self.times} {self.entry} {self.slot} {self.fill}"
        stdin = ("m" if self.is_metered else "w") + self.stdin.encode().hex()
        return f"{header} {len(self.arguments)} {stdin} {spell(self.arguments)}\n"


def spell(arguments: Sequence[Value]) -> str:
    return " ".join(map(_words, arguments))


class Outcome(msgspec.Struct, frozen=True, gc=False):
    end: End
    error: str = ""
    """The exception as `Name: message`, or what else went wrong."""
    result: Value = None
    arguments: Sequence[Value] = ()
    """As they were after the call."""
    stdout: str = ""
    changed: Mapping[str, Value] = {}
    """The globals that differ from their first values."""
    probes: Sequence[int] = ()
    steps: int = 0
    overflowed: bool = False
    """Signed arithmetic wrapped around."""
    compared_boxes: bool = False
    """Equal numbers were told apart, because they were not one object."""
    consumed: int = 0
    """How many bytes of its input were read."""
    misread: bool = False
    """A read failed without an exception: past the end, or on a word of the wrong kind."""

    @property
    def error_name(self) -> str:
        return self.error.partition(": ")[0].rpartition("::")[2]


def decode_outcomes(output: str) -> Iterator[Outcome]:
    """The answers in a driver's output, up to the first that is damaged."""
    if "\\udc" in output:
        output = _ESCAPED_BYTES.sub(_as_text, output)
    known: dict[str, Outcome] = {}  # Many calls do the same.
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        for line in output.split(MARK)[1:]:
            yield known.get(line) or known.setdefault(line, _outcome(line))


def _outcome(line: str) -> Outcome:
    fields, _ = _JSON.raw_decode(line)
    fields["end"] = End(fields["end"])
    if line.count("{") > 1 + ("changed" in fields):
        fields["result"] = _value(fields.get("result"))
        fields["arguments"] = _value(fields.get("arguments", []))
        fields["changed"] = {name: _value(value) for name, value in fields.get("changed", {}).items()}
    return Outcome(**fields)


def _as_text(escapes: re.Match[str]) -> str:
    return json.dumps(bytes.fromhex(escapes[0].replace("\\udc", "")).decode(errors="backslashreplace"))[1:-1]


def _value(data: Any) -> Value:
    if isinstance(data, list):
        return [_value(item) if type(item) in _NESTING else item for item in data]
    if not isinstance(data, dict):
        scalar: Value = data
        return scalar
    if "set" in data:
        return Members([_value(item) for item in data["set"]])
    if "map" in data:
        return Entries([(_value(key), _value(value)) for key, value in data["map"]])
    if "fields" in data:
        fields = data["fields"]
        fields.update([(name, _value(item)) for name, item in fields.items() if type(item) in _NESTING])
        return Instance(data["class"], fields)
    if "enum" in data:
        return Constant(data["enum"], data["number"])
    if "cycle" in data:
        return Cycle(data["cycle"])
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
        case Kept(slot):
            return f"r{slot}"
        case StandIn(kind, seed):
            return f"c{kind}{seed}"
    return "n"
