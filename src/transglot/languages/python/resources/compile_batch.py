"""Compiles each folder of Python files to bytecode. `transglot.languages.batch_compiler` has the protocol."""

import os
import py_compile
import sys
from base64 import b64encode
from pathlib import Path


def first_error(folder: Path) -> str:
    for path in sorted(folder.rglob("*.py")):
        try:
            py_compile.compile(
                str(path),
                dfile=str(path.relative_to(folder)),
                doraise=True,
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            )
        except py_compile.PyCompileError as error:
            return error.msg.strip()
    return ""


if __name__ == "__main__":
    for name in map(str.strip, sys.stdin):
        answer = name and f"{name} {b64encode(os.fsencode(first_error(Path(name)))).decode()}\n"
        print(answer or "\x04", end="", flush=True)
