"""Mutate real code, and look for inputs on which the readers or the macro expander crash or hang.

    python benchmarks/fuzz.py [--count 100000] [--data DATA] [--write]

A refusal is a right answer, but for a `Fault`. Each kind of failure is shown once, on a shrunk input, and
makes the exit code 1. Input N of a seed is the same in every run on the same code.
"""

import argparse
import faulthandler
import gc
import random
import re
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from unittest import mock

from transglot.api.nesting import require_shallow, room_to_recurse
from transglot.api.programs import Program
from transglot.diagnostics import SourceError
from transglot.ir.refusal import Fault, Refusal
from transglot.languages import NAMES, language_of
from transglot.rules import Request
from transglot.rules.engine import read

OWN_CODE = [Path(__file__).parents[1] / name for name in ("examples", "tests/rules/cases")]
HANG_SECONDS, SHRINK_SECONDS = 5, 1.5
TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|\w+|\s+|[-+*/<>=!&|:]{2}|.""", re.S)
CASE = re.compile(r"^=== .*\n--- (\w+)\n((?:(?!--- |=== ).*\n)*)", re.M)
ODD = [
    "0", "-1", "1e999", "0x", "09", "99999999999999999999", "1'000", '""', "''", "'\\u12'", '"\\x"', '"%"',
    '"{"', '"""', "/*", "*/", "//", "\\\n", "\f", "é", "\U0001f600", "()", "[]", "{}", "<>", "...", "null",
    "None", "this",
]  # fmt: skip
DIRECTIVES = [
    "#define {0} {1}", "#define {0}({1}) {1} {2} {1}", "#define {0} {0} {1}", "#define {0}(", "#undef {0}",
    "#define {0}({1}, ...) #{1} ## {2}", "#if {0}", "#ifdef {0}", "#ifndef {0}", "#elif {1}", "#else",
    "#endif", "#",
]  # fmt: skip


class Hang(BaseException):
    """Not an `Exception`, which the rules would take for a fault of one function."""


def seeds_in(folders: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """Source files, and the sources among the rules' cases, each with its language."""
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if language := language_of(path):
            yield language, path.read_text()
        elif path.suffix == ".txt":
            yield from CASE.findall(path.read_text())


def mutated(code: str, language: str, chance: random.Random) -> str:
    """Most changes keep the code well formed, since a syntax error is refused before much is read."""
    tokens = TOKEN.findall(code)
    for _ in range(chance.choice([1, 1, 2, 3, 5])):
        places = [at for at, token in enumerate(tokens) if token.strip()]
        if not places:
            break
        at, other = chance.choice(places), chance.choice(places)
        kin = [tokens[each] for each in places if tokens[each][0].isalpha() == tokens[at][0].isalpha()]
        match chance.choice(["kin"] * 6 + ["odd", "odd", "drop", "copy", "cut", "line", "line", "directive"]):
            case "kin":
                tokens[at] = chance.choice(kin)
            case "odd":
                tokens[at] = chance.choice(ODD)
            case "drop":
                del tokens[at : at + chance.choice([1, 2, 3, 8])]
            case "copy":
                tokens[at:at] = tokens[other : other + chance.randint(1, 12)]
            case "cut":
                del tokens[max(at, other) :]
            case "directive" if language == "cpp":
                words = (tokens[each] for each in chance.choices(places, k=3))
                tokens.insert(chance.choice([0, at]), f"\n{chance.choice(DIRECTIVES).format(*words)}\n")
            case _:
                lines = "".join(tokens).split("\n")
                lines[chance.randrange(len(lines))] = chance.choice(lines)
                tokens = TOKEN.findall("\n".join(lines))
    return "".join(tokens)


def failure(code: str, source: str, target: str, write: bool) -> str | None:
    """The kind and place of the first crash, or of the hang."""
    found = []

    def note(fault: Fault, *arguments: object) -> None:
        found.append(_kind_of(sys.exception()))
        Refusal.__init__(fault, *arguments)

    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    # For a hang that is not in Python.
    faulthandler.dump_traceback_later(60 * HANG_SECONDS, exit=True)
    try:
        with mock.patch.object(Fault, "__init__", note), room_to_recurse(), suppress(Refusal, SourceError):
            require_shallow(code, source, "")
            request = Request(code, source, target)
            if write:
                program = Program(request)
                program.texts(), program.reports("")
            else:
                read(request)
    except RecursionError:
        pass  # The engine refuses it as nested too deeply.
    except (Exception, Hang) as error:
        found.append(_kind_of(error))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return next(iter(found), None)


def _kind_of(error: BaseException | None) -> str:
    frames = traceback.extract_tb(error.__traceback__) if error else []
    ours = [each for each in frames if "/transglot/" in each.filename]
    place = (
        f"{ours[-1].filename.rpartition('/transglot/')[2]}:{ours[-1].lineno}" if ours else "an unknown place"
    )
    return f"{type(error).__name__} at {place}"


def shrunk(code: str, still_fails: Callable[[str], bool]) -> str:
    deadline = time.process_time() + SHRINK_SECONDS
    for split in (lambda text: text.splitlines(keepends=True), TOKEN.findall):
        parts = split(code)
        for size in (32, 16, 8, 4, 3, 2, 1):
            for at in range(len(parts) - size, -1, -1 if size < 4 else -size // 2):
                fewer = parts[:at] + parts[at + size :]
                if time.process_time() < deadline and still_fails("".join(fewer)):
                    parts = fewer
        code = "".join(parts)
    return code


def fuzz(seeds: Sequence[tuple[str, str]], count: int, seed: int, write: bool) -> Counter[str]:
    kinds = Counter[str]()
    for number in range(count):
        chance = random.Random(f"{seed} {number}")
        source, original = chance.choice(seeds)
        code, target = mutated(original, source, chance), chance.choice([e for e in NAMES if e != source])
        if kind := failure(code, source, target, write):
            kinds[kind] += 1
            if kinds[kind] == 1:
                small = shrunk(code, lambda text: failure(text, source, target, write) == kind)  # noqa: B023
                print(f"--- {kind}, input {number}, {source} to {target}\n{small.strip()}", flush=True)
    return kinds


def _time_out(*_: object) -> None:
    raise Hang


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--code", type=Path, nargs="+", default=OWN_CODE, help="folders of code to mutate")
    parser.add_argument("--data", type=Path, help="also mutate a sample of this folder's functions/")
    parser.add_argument("--write", action="store_true", help="also run the passes and the writers")
    arguments = parser.parse_args()
    seeds = list(seeds_in(arguments.code))
    if arguments.data:
        from checker_data import training_functions

        seeds += [
            (e, code) for e in NAMES for code in training_functions(arguments.data, e, 600, arguments.seed)
        ]
    faulthandler.enable()
    gc.freeze()  # Collections need not look through the seeds and modules again.
    gc.set_threshold(20_000)
    signal.signal(signal.SIGVTALRM, _time_out)
    kinds = fuzz(seeds, arguments.count, arguments.seed, arguments.write)
    for kind, count in kinds.most_common():
        print(f"{count:6}  {kind}")
    print(f"{arguments.count:,} inputs, {len(seeds):,} seeds: {kinds.total()} failures of {len(kinds)} kinds")
    sys.exit(bool(kinds))


if __name__ == "__main__":
    main()
