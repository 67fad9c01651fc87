"""Compiling many units with one run of a driver that works through their folders.

The driver reads the folders' names from stdin, one a line. When it is done with one, it prints a line
of the folder's name, a space, and the compiler's errors in Base64: nothing if there were none. It answers
an empty line with `PROMPT`, and waits for more.
"""

import tempfile
from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from transglot.languages.running import PROMPT, CompileError, compiler_limits, write_files
from transglot.sandbox import Command, Sandbox


def compile_with_driver(
    sandbox: Sandbox, driver: Command, sources: Sequence[Mapping[str, str]], home: Path
) -> list[Path | CompileError]:
    """Each unit's files are compiled in a folder inside the driver's, which then moves into `home`."""
    folders = [Path(tempfile.mkdtemp(dir=driver.folder)) for _ in sources]
    for folder, files in zip(folders, sources, strict=True):
        write_files(folder, files)
    errors: list[str] = []
    while pending := folders[len(errors) :]:
        names = "".join(f"{folder.name}\n" for folder in pending) + "\n"
        limits = compiler_limits(len(pending))
        result = sandbox.run(replace(driver, stdin=names.encode(), limits=limits, prompt=PROMPT))
        lines = result.stdout.split("\n")[:-1]
        errors += [b64decode(line.partition(" ")[2]).decode() for line in lines]
        # A unit is blamed for the driver's end only if it was the first of its batch.
        if not lines:
            errors.append(f"the compiler failed ({result.summary})\n{result.stderr}".strip())
    moved = [folder.rename(tempfile.mkdtemp(dir=home)) for folder in folders]
    return [CompileError(error) if error else folder for folder, error in zip(moved, errors, strict=True)]
