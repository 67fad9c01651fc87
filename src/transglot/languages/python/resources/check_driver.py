"""Answers calls of one function. `transglot.languages.wire` has the protocol.

A check starts this several times for each function, and importing `json`, `signal` and `collections` would
double the time of a start. So it uses the modules behind them.
"""

import _signal as signal  # type: ignore[import-not-found]
import io
import os
import sys
from _collections_abc import Iterator, Mapping, Sequence, Set, ValuesView
from _json import encode_basestring_ascii as quote
from types import CodeType

MOST_ITEMS, LONGEST_TEXT, MOST_BITS = 5000, 20_000, 10_000
SMALL = 1 << 64
SETUP_SECONDS, BLOCKED_SECONDS = 2.0, 3.0
RECURSION_LIMIT = sys.getrecursionlimit()


class Abandoned(BaseException):
    """Holds the answer's fields. Not an `Exception`, so that the function's own handlers leave it alone."""


class Huge(Exception):
    pass


class Output(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > LONGEST_TEXT:
            raise Abandoned(failure("exhausted", "output"))
        return super().write(text)


class Probes:
    def __init__(self) -> None:
        self.reset(sys.maxsize)

    def reset(self, limit: int) -> None:
        self.taken: set[int] = set()
        self.left = self.limit = limit

    def hit(self, probe: int) -> bool:
        self.taken.add(probe)
        self.left -= 1
        if self.left < 0:
            raise Abandoned(failure("steps"))
        return True


def read(words: Iterator[str]) -> object:
    word = next(words)
    kind, text = word[0], word[1:]
    if kind == "i":
        return int(text)
    if kind == "s":
        return bytes.fromhex(text).decode()
    if kind in "fbn":
        return float(text) if kind == "f" else text == "1" if kind == "b" else None
    if kind == "m":
        return {read(words): read(words) for _ in range(int(text))}
    items = [read(words) for _ in range(int(text))]
    return items if kind == "l" else tuple(items) if kind == "t" else set(items)


def write(value: object) -> str:
    room = MOST_ITEMS

    def text(value: object) -> str:
        nonlocal room
        room -= 1
        if room < 0:
            raise Huge
        if (
            type(value) is list
            and len(value) < room
            and all(type(each) is int and -SMALL < each < SMALL for each in value)
        ):
            room -= len(value)
            return str(value)
        if value is None or isinstance(value, bool):
            return "null" if value is None else "true" if value else "false"
        if isinstance(value, int):
            if value.bit_length() > MOST_BITS:
                raise Huge
            return int.__repr__(value)
        if isinstance(value, str):
            if len(value) > LONGEST_TEXT:
                raise Huge
            return quote(value)
        if isinstance(value, float):
            return float.__repr__(value).replace("inf", "Infinity").replace("nan", "NaN")
        if isinstance(value, (list, Sequence, Iterator, ValuesView)):
            return f"[{','.join(map(text, value))}]"
        if isinstance(value, Mapping):
            return f'{{"map":{text(list(value.items()))}}}'
        if isinstance(value, Set):
            return f'{{"set":{text(list(value))}}}'
        return f'{{"opaque":{quote(type(value).__name__)}}}'

    try:
        return text(value)
    except (Huge, RecursionError):
        return '{"opaque":"a huge value"}'


def failure(end: str, error: str = "") -> str:
    return f'"end":"{end}","error":{quote(error)}'


def allow(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, BLOCKED_SECONDS + 10 * seconds)


def call(line: str, code: CodeType, callee: CodeType, variables: Sequence[str], probes: Probes) -> str:
    steps, milliseconds, times, count, *words = line.split()
    allow(SETUP_SECONDS)
    sys.setrecursionlimit(RECURSION_LIMIT)
    probes.reset(sys.maxsize)
    if times != "0" or "checked" not in sys.modules:
        sys.modules["checked"] = type(sys)("checked")
        vars(sys.modules["checked"])["_checker_hit"] = probes.hit
        exec(code, vars(sys.modules["checked"]))
    scope = vars(sys.modules["checked"])
    function = eval(callee, scope)
    before = {name: write(scope.get(name)) for name in variables}
    sys.stdout.seek(0)
    sys.stdout.truncate()
    probes.reset(int(steps))
    allow(int(milliseconds) / 1000)
    for _ in range(int(times) or 1):
        unread = iter(words)
        arguments = [read(unread) for _ in range(int(count))]
        result = write(function(*arguments))
    after = {name: write(scope.get(name)) for name in variables}
    changed = ",".join(f"{quote(name)}:{value}" for name, value in after.items() if value != before[name])
    written = ",".join(map(write, arguments))
    return f'"end":"returned","result":{result},"arguments":[{written}],"changed":{{{changed}}}'


def serve(source: str, callee: str, variables: Sequence[str]) -> None:
    answers, process, probes = os.fdopen(os.dup(1), "w"), os.getpid(), Probes()

    def answer(fields: str) -> None:
        if os.getpid() != process:  # The function forked.
            os._exit(0)
        answers.write(f"\x1e{{{fields}}}\n")
        answers.flush()

    def time_out(*_: object) -> None:
        sys.setrecursionlimit(sys.getrecursionlimit() + RECURSION_LIMIT)
        answer(failure("time"))
        os._exit(0)

    signal.signal(signal.SIGPROF, time_out)
    signal.signal(signal.SIGALRM, time_out)
    code, expression = compile(source, "checked.py", "exec"), compile(callee, "checked.py", "eval")
    for line in sys.stdin.read().splitlines():
        sys.stdout, sys.stderr = (output := Output()), io.StringIO()
        try:
            fields = call(line, code, expression, variables, probes)
        except Abandoned as reason:
            fields = reason.args[0]
        except RecursionError:
            fields = failure("stack")
        except MemoryError:
            fields = failure("exhausted", "memory")
        except SystemExit:
            fields = failure("crashed", "it called exit")
        except BaseException as error:
            fields = failure("raised", f"{type(error).__name__}: {error}"[:200].removesuffix(": "))
        allow(SETUP_SECONDS)
        if probes.left < 0:
            fields = failure("steps")
        steps, printed = probes.limit - probes.left, quote(output.getvalue())
        answer(f'{fields},"probes":{sorted(probes.taken)},"steps":{steps},"stdout":{printed}')
    os._exit(0)
