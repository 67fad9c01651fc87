"""Answers calls of functions, or traces a program. `transglot.languages.wire` has the protocol.

A check starts this several times for each function, and importing `json`, `signal` and `collections` would
double the time of a start. So it uses the modules behind them.
"""

import _signal as signal  # type: ignore[import-not-found]
import io
import os
import sys
from _collections_abc import Callable, Iterator, Mapping, Sequence, Set, Sized, ValuesView
from _json import encode_basestring_ascii as quote
from itertools import islice
from types import ModuleType

MOST_ITEMS, LONGEST_TEXT, MOST_BITS = 5000, 20_000, 10_000
MOST_IN_A_FIELD, DEEPEST, ITEMS_PER_OBJECT = 256, 60, 8
SMALL = 1 << 64
SCOUTING = "-2"
HUGE = '{"opaque":"a huge value"}'
PREFIX, CONTAINERS = "checked/", (list, dict, set, frozenset, tuple, str, int, float)
SCALARS = frozenset({int, float, bool, str, type(None)})
SETUP_SECONDS, BLOCKED_SECONDS = 2.0, 3.0
SLOT = type(vars(slice)["start"])
RECURSION_LIMIT = sys.getrecursionlimit()

Place = tuple[str, str]
Callee = tuple[str, str, Mapping[int, str]]


class Abandoned(BaseException):
    """Holds the answer's fields. Not an `Exception`, so that the function's own handlers leave it alone."""


class Huge(Exception):
    pass


class AbstractMethodError(BaseException):
    pass


def bare(abstract: type) -> type:
    def no_code(*_: object) -> None:
        raise AbstractMethodError

    for name in getattr(abstract, "__abstractmethods__", ()):
        setattr(
            abstract, name, property(no_code) if isinstance(getattr(abstract, name), property) else no_code
        )
    abstract.__abstractmethods__ = frozenset()  # type: ignore[attr-defined]
    return abstract


class Output(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > LONGEST_TEXT:
            raise Abandoned(failure("exhausted", "output"))
        return super().write(text)


class Input(io.RawIOBase):
    """Gives a byte at a time, so that the buffers above it take no more than is asked for."""

    def __init__(self, text: bytes) -> None:
        self.text = io.BytesIO(text)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        return self.text.readinto(buffer[:1])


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


class Modules:
    """The project's modules, by their paths. One of which nothing is needed is empty."""

    def __init__(self, sources: Mapping[str, str], hit: Callable[[int], bool]) -> None:
        self.code = {path: compile(source, "checked.py", "exec") for path, source in sources.items()}
        self.helpers = {
            "_checker_hit": hit,
            "_checker_import": self.imported,
            "_checker_assign": setattr,
            "_checker_bare": bare,
        }
        self.loaded: dict[str, ModuleType] = {}

    def load(self, path: str, name: str = "") -> ModuleType:
        if path not in self.loaded:
            name = name or PREFIX + path
            module = self.loaded[path] = sys.modules[name] = ModuleType(name)
            vars(module).update(self.helpers, __file__="checked.py")
            exec(self.code.get(path, ""), vars(module))
        return self.loaded[path]

    def imported(self, path: str, name: str = "", submodule: str | None = None) -> object:
        scope = vars(module := self.load(path))
        if name == "*":
            public = scope.get("__all__", [each for each in scope if not each.startswith("_")])
            return {each: scope[each] for each in public if each in scope}
        if name and name not in scope and not submodule:
            raise ImportError(f"cannot import name {name!r} from {path!r}")
        return scope[name] if name in scope else self.load(submodule) if submodule else module


class Stream(io.TextIOBase):
    """This and `Function` are the stand-ins of `transglot.languages.stand_ins`."""

    is_in_line = False

    def write(self, text: str) -> int:
        for letter in text:
            sys.stdout.write(letter if self.is_in_line else "> " + letter)
            self.is_in_line = letter != "\n"
        return len(text)


class Function:
    def __init__(self, kind: str, seed: int) -> None:
        self._kind, self._seed = kind, seed

    def __getattr__(self, name: str) -> "Function":
        """It is also an object of any interface with one method."""
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object) -> object:
        numbers = [
            float(
                sum(map(ord, each)) if isinstance(each, str) else each if isinstance(each, int | float) else 0
            )
            for each in arguments
        ]
        if self._kind in "ld":
            gap = numbers[self._seed % 2] - numbers[1 - self._seed % 2]
            size = int(-(-min(100, abs(gap)) // 1))
            return gap < 0 if self._kind == "l" else size * ((gap > 0) - (gap < 0))
        total = 0.0
        for weight, number in enumerate(numbers, 1):
            total += weight * number
        whole = (int(total) if abs(total) < 1e18 else 0) + self._seed
        if self._kind == "v":
            print(f"called with {whole % 1009}")
        results = {"b": whole % 3 != 0, "i": whole % 19, "f": total / 2 + self._seed, "s": f"s{whole % 7}"}
        return results.get(self._kind)


kept: dict[int, object] = {}


def as_bytes(value: object, name: str) -> object:
    fits = isinstance(value, list) and all(type(each) is int and 0 <= each < 256 for each in value)
    return (bytes if name == "bytes" else bytearray)(value) if fits else value  # type: ignore[call-overload]


def read(words: Iterator[str]) -> object:
    word = next(words)
    kind, text = word[0], word[1:]
    if kind == "r":
        return kept.get(int(text))
    if kind == "i":
        return int(text)
    if kind == "c":
        return Stream() if text[0] == "o" else Function(text[0], int(text[1:]))
    if kind == "s":
        return bytes.fromhex(text).decode()
    if kind in "fbn":
        return float(text) if kind == "f" else text == "1" if kind == "b" else None
    if kind == "m":
        return {read(words): read(words) for _ in range(int(text))}
    items = [read(words) for _ in range(int(text))]
    return items if kind == "l" else tuple(items) if kind == "t" else set(items)


slots_of: dict[type, list[str]] = {}


def fields_of(value: object) -> dict[str, object]:
    if isinstance(value, tuple):
        return dict(zip(getattr(value, "_fields", ()), value, strict=True))
    owners = type(value).__mro__
    if owners[0] not in slots_of:
        slots = [
            name for owner in reversed(owners) for name, each in vars(owner).items() if type(each) is SLOT
        ]
        slots_of[owners[0]] = [name for name in slots if not name.endswith("__")]
    slots = slots_of[owners[0]]
    fields = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    fields |= getattr(value, "__dict__", {})
    if isinstance(value, BaseException):
        fields.setdefault("message", BaseException.__str__(value))
    if not any("__" in name for name in fields):
        return fields
    for owner in owners:
        fields = {name.replace(f"_{owner.__name__}__", "_"): field for name, field in fields.items()}
    return {name: field for name, field in fields.items() if not name.endswith("__")}


def is_users(value: object) -> bool:
    is_library_container = isinstance(value, CONTAINERS) and not hasattr(value, "_fields")
    return type(value).__module__.startswith(PREFIX) and not is_library_container


def write(value: object) -> str:
    if value is None or (type(value) is int and -SMALL < value < SMALL):
        return "null" if value is None else str(value)
    room, around = MOST_ITEMS, list[int]()

    def instance(value: object) -> str:
        nonlocal room
        if id(value) in around:
            return f'{{"cycle":{len(around) - around.index(id(value))}}}'
        room -= ITEMS_PER_OBJECT if len(around) < DEEPEST else MOST_ITEMS
        around.append(id(value))
        fields = ",".join(
            [
                f"{quote(name)}:{HUGE if type(field) not in SCALARS and is_large(field) else text(field)}"
                for name, field in fields_of(value).items()
            ]
        )
        around.pop()
        return f'{{"fields":{{{fields}}},"class":{quote(type(value).__name__)}}}'

    def is_large(field: object) -> bool:
        is_container = isinstance(field, Sized) and not isinstance(field, str) and not is_users(field)
        return is_container and len(field) > MOST_IN_A_FIELD  # type: ignore[arg-type]

    def text(value: object) -> str:
        nonlocal room
        room -= 1
        if room < 0:
            raise Huge
        if type(value) is int and -SMALL < value < SMALL:
            return str(value)
        if type(value) is dict:
            room -= len(value)
            return (
                '{"map":[' + ",".join([f"[{text(key)},{text(item)}]" for key, item in value.items()]) + "]}"
            )
        if (
            type(value) is list
            and len(value) < room
            and all(type(each) is int and -SMALL < each < SMALL for each in value)
        ):
            room -= len(value)
            return str(value)
        if value is None or isinstance(value, bool):
            return "null" if value is None else "true" if value else "false"
        if type(value) not in CONTAINERS:
            if isinstance(value, Function | Stream):
                return text(value._seed if isinstance(value, Function) else None)
            if hasattr(type(value), "__members__"):
                name, number = vars(value)["_name_"], vars(value)["_value_"]
                return f'{{"enum":{quote(str(name))},"number":{number if type(number) is int else "null"}}}'
            if is_users(value):
                return instance(value)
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
        # Reading an iterator that an object holds would use it up.
        if isinstance(value, (list, Sequence, ValuesView)) or (isinstance(value, Iterator) and not around):
            return f"[{','.join(map(text, value))}]"
        if isinstance(value, Mapping):
            return f'{{"map":{text(list(value.items()))}}}'
        if isinstance(value, Set):
            return f'{{"set":{text(list(value))}}}'
        return f'{{"opaque":{quote(type(value).__name__)}}}'

    try:
        return text(value)
    except (Huge, RecursionError):
        return HUGE


def failure(end: str, error: str = "") -> str:
    return f'"end":"{end}","error":{quote(error)}'


def allow(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, BLOCKED_SECONDS + 10 * seconds)


class Caller:
    """Callees and variables are each a module's path and an expression. Callees say where bytes go."""

    def __init__(
        self, sources: Mapping[str, str], callees: Sequence[Callee], variables: Mapping[str, Place]
    ) -> None:
        self.probes = Probes()
        self.modules = Modules(sources, self.probes.hit)
        self.callees = [(path, compile(text, "checked.py", "eval"), held) for path, text, held in callees]
        self.variables = variables
        self.first_values: dict[str, str] | None = None
        self.script_is_over = True
        self.input = Input(b"")

    def call(self, line: str) -> str:
        steps, milliseconds, times, entry, slot, fill, count, stdin, *words = line.split()
        if stdin[1:]:
            self.input = Input(bytes.fromhex(stdin[1:]))
            sys.stdin = io.TextIOWrapper(io.BufferedReader(self.input), "utf-8")
        self.probes.reset(sys.maxsize)
        if fill != "-1" and times == "0" and self.script_is_over:
            return failure("skipped")
        if times != "0" or self.first_values is None:
            sys.setrecursionlimit(RECURSION_LIMIT)
            self.modules.loaded.clear()
            slots_of.clear()
            kept.clear()
            for path in (self.callees[int(entry)][0], *self.modules.code):
                self.modules.load(path)
            self.first_values = self.read_variables()
        path, callee, held = self.callees[int(entry)]
        function = eval(callee, vars(self.modules.load(path)))
        sys.stdout.seek(0)
        sys.stdout.truncate()
        self.probes.reset(int(steps))
        allow(int(milliseconds) / 1000)
        for _ in range(int(times) or 1):
            unread = iter(words)
            arguments = [read(unread) for _ in range(int(count))]
            for at, name in held.items():
                arguments[at : at + 1] = [as_bytes(each, name) for each in arguments[at : at + 1]]
            kept[int(slot)] = function(*arguments)
            if slot == "0" and isinstance(kept[0], Iterator) and not isinstance(kept[0], Stream):
                kept[0] = list(islice(kept[0], MOST_ITEMS + 1))
            if fill == SCOUTING:
                return f'"end":"returned","result":{"null" if kept[int(slot)] is None else 0}'
            result = write(kept[int(slot)])
        after = self.read_variables().items()
        changed = ",".join(
            f"{quote(name)}:{value}" for name, value in after if value != self.first_values[name]
        )
        written = ",".join(map(write, arguments))
        return f'"end":"returned","result":{result},"arguments":[{written}],"changed":{{{changed}}}'

    def read_variables(self) -> dict[str, str]:
        values = {}
        for name, (path, attributes) in self.variables.items():
            value: object = self.modules.load(path)
            for attribute in attributes.split("."):
                value = getattr(value, attribute, None)
            # Writing an iterator would use it up.
            values[name] = write(None if isinstance(value, Iterator) and not is_users(value) else value)
        return values


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:200].removesuffix(": ")


def trace(sources: Mapping[str, str], main: str) -> None:
    taken: set[int] = set()

    def hit(probe: int) -> bool:
        if probe not in taken:
            taken.add(probe)
            os.write(2, b"\x1e%d\n" % probe)
        return True

    try:
        Modules(sources, hit).load(main, "__main__")
    except Exception as error:
        os.write(2, f"\x1eraised {describe(error)}\n".encode(errors="backslashreplace"))
        raise


def serve(sources: Mapping[str, str], callees: Sequence[Callee], variables: Mapping[str, Place]) -> None:
    answers, process, caller = os.fdopen(os.dup(1), "w"), os.getpid(), Caller(sources, callees, variables)
    probes = caller.probes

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
    lines = sys.stdin.read().splitlines()
    allow(SETUP_SECONDS)
    for line in lines:
        sys.stdout, sys.stderr = (output := Output()), io.StringIO()
        try:
            fields = caller.call(line)
        except Abandoned as reason:
            fields = reason.args[0]
        except RecursionError:
            fields = failure("stack")
        except MemoryError:
            fields = failure("exhausted", "memory")
        except SystemExit:
            fields = failure("crashed", "it called exit")
        except BaseException as error:
            fields = failure("raised", describe(error))
        allow(SETUP_SECONDS)
        if probes.left < 0:
            fields = failure("steps")
        caller.script_is_over = not fields.startswith(('"end":"returned', '"end":"raised'))
        steps, printed = probes.limit - probes.left, quote(output.getvalue())
        fields += f',"consumed":{caller.input.text.tell()}'
        answer(f'{fields},"probes":{sorted(probes.taken)},"steps":{steps},"stdout":{printed}')
    os._exit(0)
