"""Time each feature through the command and the Python API, beside its peer.

    python benchmarks/speed.py DATA [--rows rules-file cache ...]

The sources of the rules are Python, which is all that py2many reads. It and CTranslate2 are installed from
PyPI into an environment of their own.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

import msgspec
from checker_data import training_functions
from clang_format import get_executable
from rules_scaling import PARTS

import transglot
from transglot.languages import NAMES, syntax_of
from transglot.machine import cores
from transglot.neural.search import Hypothesis, Request, Search
from transglot.neural.translator import BATCH_TOKENS, Translator, source_words

PEERS = ("py2many==0.9", "ctranslate2>=4.6,<5")
SMALL = Path(__file__).parents[1] / "examples/digits.py"
RULES = ("--engine", "rules", "--no-check")
FRESH = "a fresh compile and run"
# The command, which at its end notes the peak memory of its own process, without that of the compilers.
LAUNCH = """
import atexit, shutil
atexit.register(shutil.copyfile, "/proc/self/status", "peak")
from transglot.cli.main import main
main()
"""


T = TypeVar("T")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0

    def times(self, factor: float) -> "Cost":
        return Cost(self.wall * factor, self.cpu * factor, self.megabytes)


class Row(NamedTuple):
    work: str
    ours: Cost
    peer_name: str = ""
    peer: Cost | None = None

    def __str__(self) -> str:
        ours, peer = self.ours, self.peer
        cells = [
            self.work,
            f"{ours.wall:.2f} ({ours.cpu:.2f})",
            f"{ours.megabytes:.0f}" * bool(ours.megabytes),
        ]
        cells += [self.peer_name, "", ""]
        if peer:
            speed = f"{peer.wall / ours.wall:.2f} ({peer.cpu / ours.cpu:.2f})"
            cells[-2:] = f"{peer.wall:.2f} ({peer.cpu:.2f})", speed
        return f"| {' | '.join(cells)} |"


def best(measure: Callable[[], Cost], repeats: int) -> Cost:
    """The first run only warms the caches of the system, of Python and of the compilers."""
    return min([measure() for _ in range(repeats + 1)][1:])


def timed(work: Callable[[], T]) -> tuple[Cost, T]:
    start, used = time.perf_counter(), _cpu_seconds()
    result = work()
    return Cost(time.perf_counter() - start, _cpu_seconds() - used), result


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Bench:
    """Each public method is a group of rows."""

    def __init__(self, scratch: Path, arguments: argparse.Namespace) -> None:
        self._scratch, self._arguments = scratch, arguments
        # Both tools run from bytecode, as when installed, and format with the same clang-format.
        self._environment = {
            **os.environ,
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
            "XDG_CACHE_HOME": str(scratch / "cache"),
            "PATH": f"{Path(get_executable('clang-format')).parent}{os.pathsep}{os.environ['PATH']}",
        }
        os.environ["XDG_CACHE_HOME"] = self._environment["XDG_CACHE_HOME"]
        self._transglot("translate", SMALL, "--to", "cpp", *RULES)

    def rules_file(self) -> Iterator[Row]:
        peer = best(lambda: self._run(self._peers / "py2many", "--cpp", SMALL, "--outdir", "peer"), 7)
        ours = best(lambda: self._transglot("translate", SMALL, "--to", "cpp", *RULES), 7)
        yield Row("Rules, one small file", ours, "py2many", peer)
        yield Row("The same from Python, loaded", best(lambda: self._api([SMALL], "cpp", check=False), 3))

    def rules_folder(self) -> Iterator[Row]:
        count = self._arguments.functions
        folder = self._folder(count)
        self._run(self._peers / "py2many", "--cpp", SMALL, "--outdir", "peer")
        peer = self._run(self._peers / "py2many", "--cpp", folder, "--outdir", "peer", allowed=(0, 1))
        ours = self._translate(folder, "cpp", *RULES)
        yield Row(f"Rules, a folder of {count} functions", ours, "py2many", peer)
        yield Row(
            "The same from Python, one by one",
            self._api(sorted(folder.iterdir()), "cpp", False),
            "py2many",
            peer,
        )
        yield Row(
            "The same with an HTML report", self._translate(folder, "cpp", *RULES, "--report", "r.html")
        )

    def rules_large(self) -> Iterator[Row]:
        path, lines = self._scratch / "large.py", self._arguments.lines
        path.write_text("".join(PARTS["python"].format(at, at - bool(at % 20)) for at in range(lines // 10)))
        yield Row(
            f"Rules, a file of {lines:,} lines", self._transglot("translate", path, "--to", "cpp", *RULES)
        )

    def checked_file(self) -> Iterator[Row]:
        for target in ("java", "cpp"):
            peer = self._fresh(target)
            ours = best(lambda: self._transglot("translate", SMALL, "--to", target, "--strict"), 2)  # noqa: B023
            yield Row(f"Translate and check one function, to {target}", ours, FRESH, peer)
            yield Row("The same from Python, loaded", self._api([SMALL], target, check=True), FRESH, peer)

    def checked_folder(self) -> Iterator[Row]:
        count = self._arguments.checked
        folder = self._folder(count)
        for target in ("java", "cpp"):
            self._transglot("translate", SMALL, "--to", target)
            peer = self._fresh(target).times(count)
            ours = self._translate(folder, target, "--engine", "rules", "--report", "r.json")
            files = json.loads((self._scratch / "r.json").read_bytes())["files"]
            verified = sum(each["status"] == "verified" for file in files for each in file["functions"])
            work = f"Rules and check, {count} functions, to {target} ({verified} verified)"
            yield Row(work, ours, f"{FRESH} for each", peer)
        ours = self._transglot("check", folder, "out-cpp", allowed=(0, 1, 3))
        yield Row("`transglot check` of that output", ours, f"{FRESH} for each", peer)

    def model(self) -> Iterator[Row]:
        """From ids to ids, with the syntax graph, in all six directions."""
        translator, count = Translator.load(), self._arguments.decoded
        requests = list(self._requests(translator, count))
        few, name = requests[:: max(len(requests) // 60, 1)], "CTranslate2, int8"
        plain = Search(translator.network, translator.vocabulary)
        slow, expected = timed(lambda: [plain([each])[0] for each in few])
        ours, found = timed(lambda: [translator.search([each], 1)[0] for each in few])
        same = sum(a.ids.tolist() == b.ids.tolist() for [a], [b] in zip(found, expected, strict=True))
        peer = self._ctranslate2(translator, few, found, [[at] for at in range(len(few))], beam=1)
        yield Row(f"Model, greedy, {len(few)} functions one by one", ours, name, peer)
        yield Row(f"The same without drafting ({same} outputs are equal)", slow, name, peer)
        ours, found = timed(lambda: translator.search(requests, 5))
        batches = list(replace(plain, beam=5, batch_tokens=BATCH_TOKENS).batches(requests))
        peer = self._ctranslate2(translator, requests, found, batches, beam=5)
        yield Row(f"Model, beam 5, {len(requests)} functions in batches", ours, name, peer)
        whole = ("translate", SMALL, "--to", "java", "--engine", "neural", "--no-check")
        yield Row("Model, one small file, whole process", best(lambda: self._transglot(*whole), 2))

    def cache(self) -> Iterator[Row]:
        for count, options in ((self._arguments.functions, RULES), (self._arguments.checked // 3, ())):
            command = ("translate", self._folder(count), "--to", "java", "-o", "cached", "--force", *options)
            self._transglot("translate", SMALL, "--to", "java", *options)
            first, second = (self._transglot(*command, allowed=(0, 1)) for _ in range(2))
            work = f"A second run on {count} functions, {'not ' * bool(options)}checked"
            yield Row(work, second, "the first", first)

    def _run(self, *command: object, allowed: tuple[int, ...] = (0,)) -> Cost:
        with tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), cwd=self._scratch, env=self._environment, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
            cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
            if os.waitstatus_to_exitcode(status) not in allowed:
                log.seek(0)
                raise SystemExit(f"{command} failed:\n{log.read().decode()[-2000:]}")
        return cost

    def _transglot(self, *arguments: object, allowed: tuple[int, ...] = (0,)) -> Cost:
        peak = self._scratch / "peak"
        peak.unlink(missing_ok=True)
        cost = self._run(sys.executable, "-c", LAUNCH, *arguments, allowed=allowed)
        return cost._replace(megabytes=int(peak.read_text().split("VmHWM:")[1].split()[0]) / 1024)

    def _translate(self, folder: Path, target: str, *options: str) -> Cost:
        command = ("translate", folder, "--to", target, "-o", f"out-{target}", "--no-cache", *options)
        shutil.rmtree(self._scratch / f"out-{target}", ignore_errors=True)
        return self._transglot(*command, allowed=(0, 1))

    @staticmethod
    def _api(paths: list[Path], target: str, check: bool) -> Cost:
        codes = [path.read_text() for path in paths]
        transglot.translate(SMALL.read_text(), "python", target, engine="rules", check=check)
        return timed(
            lambda: [transglot.translate(e, "python", target, engine="rules", check=check) for e in codes]
        )[0]

    def _fresh(self, target: str) -> Cost:
        """As the papers test one candidate. C++ has their scripts' `bits/stdc++.h`."""
        program = SMALL.read_text() + "\nprint(digit_sum(1234))\n"
        code, _ = transglot.translate(program, "python", target, engine="rules", check=False)
        (self._scratch / f"Main.{target}").write_text("#include <bits/stdc++.h>\n" * (target == "cpp") + code)
        line = "javac Main.java && java Main" if target == "java" else "g++ -std=c++20 Main.cpp && ./a.out"
        return best(lambda: self._run("sh", "-c", line), 1)

    def _requests(self, translator: Translator, count: int) -> Iterator[Request]:
        vocabulary, index = translator.vocabulary, translator.vocabulary.languages.index
        for source in NAMES:
            syntax, targets = syntax_of(source), cycle(each for each in NAMES if each != source)
            for code in training_functions(self._arguments.data, source, count // len(NAMES), seed=0):
                ids = vocabulary.encode(source_words(vocabulary, syntax, syntax.functions(code)[0])).ids
                if len(ids) < translator.network.config.max_length:
                    yield Request(ids, index(source), index(next(targets)))

    def _ctranslate2(
        self,
        translator: Translator,
        requests: list[Request],
        found: list[list[Hypothesis]],
        batches: list[list[int]],
        beam: int,
    ) -> Cost:
        """On the same batches, each for as many steps as our sentences in it took on average."""
        steps = [max(len(each.ids) for each in hypotheses) + 1 for hypotheses in found]
        task = {
            "config": translator.network.config,
            "words": translator.vocabulary.size,
            "threads": min(len(cores()), 4),
            "beam": beam,
            "batches": [
                ([requests[at].ids.tolist() for at in batch], round(fmean(steps[at] for at in batch)))
                for batch in batches
            ],
        }
        command = [self._peers / "python", Path(__file__).with_name("ctranslate2_peer.py")]
        return Cost(*map(float, subprocess.check_output(command, input=msgspec.json.encode(task)).split()))

    def _folder(self, count: int) -> Path:
        folder = self._scratch / f"in-{count}"
        folder.mkdir(exist_ok=True)
        codes = training_functions(self._arguments.data, "python", count + 2, seed=0)[:count]
        for at, code in enumerate(codes):
            (folder / f"f{at}.py").write_text(code)
        return folder

    @cached_property
    def _peers(self) -> Path:
        """The folder of their programs."""
        home = (self._arguments.peer or self._scratch / "peers").absolute()
        if not home.exists():
            venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PEERS], check=True, stdout=sys.stderr)
        return home / "bin"


def main() -> None:
    groups = [name.replace("_", "-") for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with functions/")
    parser.add_argument("--rows", nargs="+", choices=groups, default=groups)
    parser.add_argument("--functions", type=int, default=400, help="in a folder that is not checked")
    parser.add_argument("--checked", type=int, default=36, help="functions in a folder that is checked")
    parser.add_argument("--decoded", type=int, default=180, help="functions for the model")
    parser.add_argument("--lines", type=int, default=10_000, help="of the large file")
    parser.add_argument("--peer", type=Path, help="keep the peers' environment here")
    arguments = parser.parse_args()
    print(
        "| Work | Seconds (CPU) | MB | Peer | Its seconds (CPU) | Times as fast (by CPU) |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments)
        for group in arguments.rows:
            for row in getattr(bench, group.replace("-", "_"))():
                print(row, flush=True)


if __name__ == "__main__":
    main()
