"""What the rules make of modules from other projects: files that compile, functions verified, and why not.

    python benchmarks/real_code.py FOLDER [--from LANG] [--to LANG] [--only GLOB] [--no-check] [-o OUT]

`FOLDER/LANG/NAME/` holds one module. `real_code.tsv` lists those behind the docs' figures. A module is a
file (in C++, a header with its source) with 50 to 500 lines of code, which compiles with the standard
library and at most two more files of its project, and uses no reflection, threads, locales, `void*` or
`FILE*`. They were taken in the order of the SHA-256 of their paths, a few from each package. The `fresh`
ones, at most two from a package, were measured before anyone read them.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from checker_data import share

from transglot.api.folders import Folder
from transglot.api.report import MODULE, FileReport
from transglot.api.translation import Options
from transglot.languages import NAMES
from transglot.languages.running import BuildOptions, CompileError, Unit
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Sandbox


@dataclass
class Tally:
    files: Counter[bool] = field(default_factory=Counter)
    """By whether they compile."""
    statuses: Counter[str] = field(default_factory=Counter)
    causes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The places that each has cost."""

    def add(self, module: str, reports: list[FileReport], error: str) -> None:
        """If one file of a module does not compile, none counts."""
        self.files[not error] += len(reports)
        if error:
            self.causes[f"does not compile: {error}"].append(module)
        for function in (each for report in reports for each in report.functions):
            self.statuses[function.status] += function.name != MODULE
            if function.status != "verified":
                cause = function.reason.removeprefix("the rules do not translate ")
                self.causes[f"{function.status}: {cause}"].append(f"{module}:{function.line}")

    def __str__(self) -> str:
        compiling = share(self.files[True], self.files.total())
        verified = share(self.statuses["verified"], self.statuses.total())
        return f"compile {compiling:18} verified {verified:20} {dict(+self.statuses)}"


def compiler_error(output: Path, target: str) -> str:
    """Of the files as they stand, beside a program that does nothing."""
    files = {str(each.relative_to(output)): each.read_text("utf-8") for each in output.rglob("*.*")}
    if not files:
        return "nothing was written"
    with Sandbox() as sandbox:
        toolchain = toolchain_of(target, sandbox)
        has_main = target == "cpp" and any("\nint main(" in code for code in files.values())
        unit = Unit("" if has_main else toolchain.empty_program, files=files)
        [built] = toolchain.compile([unit], BuildOptions(standalone=True))
    if not isinstance(built, CompileError):
        return ""
    return found[0] if (found := re.search(r"(?i).*error.*", built.message)) else built.message


def measure(arguments: argparse.Namespace, source: str, target: str, outputs: Path) -> Tally:
    tally = Tally()
    for module in sorted((arguments.folder / source).glob(arguments.only)):
        output = outputs / f"{source}-{target}" / module.name
        folder = Folder(module, source, Options(target, "rules", check=not arguments.no_check), output, None)
        reports = list(folder.translate(force=True))
        tally.add(module.name, reports, "" if arguments.no_compile else compiler_error(output, target))
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--from", dest="source", choices=NAMES)
    parser.add_argument("--to", dest="target", choices=NAMES)
    parser.add_argument("--only", default="*", help="the names of modules")
    parser.add_argument("--no-check", action="store_true")
    parser.add_argument("--no-compile", action="store_true")
    parser.add_argument("--causes", type=int, default=10, help="how many to list for each direction")
    parser.add_argument("-o", dest="output", type=Path, help="keep the translations here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for source, target in ((a, b) for a in NAMES for b in NAMES if a != b):
            if arguments.source in (None, source) and arguments.target in (None, target):
                tally = measure(arguments, source, target, arguments.output or Path(scratch))
                print(f"{source} to {target}:".ljust(16), tally, flush=True)
                ranked = sorted(tally.causes.items(), key=lambda each: -len(each[1]))
                for cause, places in ranked[: arguments.causes]:
                    print(f"{len(places):5} {cause} ({' '.join(places[:3])})")


if __name__ == "__main__":
    main()
