"""Compiling many units with one run of a driver that works through their folders.

The driver reads the folders' names from stdin, one a line. When it is done with one, it prints a line
of the folder's name, a space, and the compiler's errors in Base64: nothing if there were none.
"""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import replace

from transglot.languages.running import CompileError, compiler_limits, write_files
from transglot.sandbox import Command, Sandbox


def compile_with_driver(
    sandbox: Sandbox, driver: Command, sources: Sequence[Mapping[str, str]]
) -> list[CompileError | None]:
    """Compile the files of `sources[i]` in the subfolder `i` of the driver's folder."""
    for index, files in enumerate(sources):
        write_files(driver.folder / str(index), files)
    verdicts: list[CompileError | None] = []
    while len(verdicts) < len(sources):
        pending = range(len(verdicts), len(sources))
        names = "".join(f"{index}\n" for index in pending)
        result = sandbox.run(replace(driver, stdin=names.encode(), limits=compiler_limits(len(pending))))
        lines = result.stdout.split("\n")[:-1]
        for line in lines:
            errors = b64decode(line.partition(" ")[2]).decode()
            verdicts.append(CompileError(errors) if errors else None)
        # A unit is blamed for the driver's end only if it had the driver to itself.
        if not lines:
            verdicts.append(CompileError(f"the compiler failed ({result.summary})\n{result.stderr}".strip()))
    return verdicts
