"""Takes the phonetic encoders of Apache Commons Codec 1.15 to Python, with their JUnit tests, and runs those.

    python benchmarks/real_library.py SOURCE [-o OUT]

`SOURCE` is the project's folder, as Debian's `libcommons-codec-java` has it. The library is changed in one
place: a call of `StringUtils.equals`, from another package, becomes one of `Objects.equals`. Each test
class gets the members of its generic base written into it, and JUnit's `Assert` is a small class of this
file.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from transglot.api.folders import Folder
from transglot.api.translation import Options
from transglot.languages.running import Job, Program, Unit, write_files
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Limits, Sandbox

PACKAGE = "org/apache/commons/codec"
ENCODERS = (
    "Caverphone1", "Caverphone2", "ColognePhonetic", "DoubleMetaphone", "MatchRatingApproachEncoder",
    "Metaphone", "Nysiis", "RefinedSoundex", "Soundex",
)  # fmt: skip
SHARED = (
    "Encoder",
    "EncoderException",
    "StringEncoder",
    "language/AbstractCaverphone",
    "language/SoundexUtils",
)
EQUALS = """
    public static void assertEquals({0} expected, {0} actual) {{ assertEquals("", expected, actual); }}
    public static void assertEquals(String message, {0} expected, {0} actual) {{
        assertTrue(message + " expected " + expected + " but got " + actual, {1});
    }}"""
ASSERT = f"""package org.junit;
public class Assert {{
    public static void fail(String message) {{ throw new AssertionError(message); }}
    public static void assertTrue(String message, boolean holds) {{ if (!holds) fail(message); }}
    public static void assertTrue(boolean holds) {{ assertTrue("", holds); }}
    public static void assertFalse(String message, boolean holds) {{ assertTrue(message, !holds); }}
    public static void assertFalse(boolean holds) {{ assertTrue("", !holds); }}
    {EQUALS.format("String", "java.util.Objects.equals(expected, actual)")}
    {EQUALS.format("Object", "java.util.Objects.equals(expected, actual)")}
    {EQUALS.format("long", "expected == actual")}
    {EQUALS.format("boolean", "expected == actual")}
}}"""
RUNNER = """
import importlib
for owner, test, expects_error in {tests}:
    module = importlib.import_module("{package}.language." + owner)
    try:
        getattr(getattr(module, owner)(), test)()
        print("failed" if expects_error else "passed", owner, test)
    except NotImplementedError as error:
        print("untranslated", owner, test, error)
    except Exception as error:
        is_expected = expects_error and not isinstance(error, AssertionError)
        print("passed" if is_expected else "failed", owner, test, ascii(error))
"""


def library_of(source: Path) -> Iterator[tuple[str, str]]:
    for name in (*SHARED, *(f"language/{each}" for each in ENCODERS)):
        code = (source / "src/main/java" / PACKAGE / f"{name}.java").read_text("utf-8")
        yield f"{PACKAGE}/{name}.java", code.replace("StringUtils.equals", "java.util.Objects.equals")


def tests_of(source: Path) -> Iterator[tuple[str, str]]:
    folder = source / "src/test/java" / PACKAGE
    base = (folder / "StringEncoderAbstractTest.java").read_text("utf-8").partition("StringEncoder> {")[2]
    members = re.sub(r"protected abstract .*;", "", base).rpartition("}")[0]
    imports = f"import {PACKAGE.replace('/', '.')}.*;\nimport org.junit.Assert;\nimport org.junit.Test;"
    for name in (*ENCODERS, "DoubleMetaphone2"):
        code = (
            (folder / f"language/{name}Test.java")
            .read_text("utf-8")
            .replace("import org.junit.Test;", imports)
        )
        head, encoder, rest = re.split(r"extends StringEncoderAbstractTest<(\w+)> \{", code)
        own = re.sub(r"\bT\b", encoder, members)
        if "void checkEncoding(" in rest:
            rest = rest.replace("super.checkEncoding(", "checkPlainly(")
            own = own.replace("void checkEncoding(", "void checkPlainly(")
        yield f"{PACKAGE}/language/{name}Test.java", f"{head}{{{own}{rest}"


def measure(source: Path, folder: Path) -> None:
    library, tests = dict(library_of(source)), dict(tests_of(source))
    write_files(folder / "java", {**library, **tests, "org/junit/Assert.java": ASSERT})
    options, output = Options("python", "rules", check=False), folder / "python"
    reports = list(Folder(folder / "java", "java", options, output, None).translate(force=True))
    own = [f for each in reports if each.source.endswith(tuple(library)) for f in each.functions]
    missing = [each for each in own if each.status == "untranslated"]
    lines = sum(code.count("\n") for code in library.values())
    print(f"{len(library)} files, {lines} lines, {len(missing)} functions untranslated")
    for each in missing:
        print(f"  {each.name}: {each.reason}")
    marked = re.compile(r"(?m)^\s*@Test(\(expected.*)?\s+public (?:final )?void (\w+)")
    listed = [
        (Path(path).stem, name, bool(error))
        for path, code in tests.items()
        for error, name in marked.findall(code)
    ]
    files = {str(each.relative_to(output)): each.read_text("utf-8") for each in output.rglob("*.py")}
    with Sandbox() as sandbox:
        toolchain = toolchain_of("python", sandbox)
        [built] = toolchain.compile(
            [Unit(RUNNER.format(tests=listed, package=PACKAGE.replace("/", ".")), files=files)]
        )
        assert isinstance(built, Program), built
        result = toolchain.run(Job(built, limits=Limits(cpu_seconds=120)))
    answers = result.stdout.splitlines()
    print(f"{len(listed)} tests: {dict(Counter(each.split()[0] for each in answers))}", result.stderr)
    print(*(each for each in answers if not each.startswith("passed")), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("-o", dest="output", type=Path, help="keep both sides here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments.source, arguments.output or Path(scratch))


if __name__ == "__main__":
    main()
