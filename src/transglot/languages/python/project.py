"""Which of a folder's Python files import which."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

_IMPORT = re.compile(r"^[ \t]*(from +[\w.]+ +import +(?:\([^)]*\)|.*)|import +.*)", re.M)


def module_path(name: str, level: int, importer: str, paths: Collection[str]) -> str | None:
    """An absolute name is looked for beside the importer and in each folder above. The folder that is
    translated may itself be the package that the name starts with."""
    folders, words = PurePosixPath(importer).parents, list(filter(None, name.split(".")))
    tries = [(each, words) for each in (folders[level - 1 : level] if level else folders)]
    tries += [(PurePosixPath(), words[1:])] * (not level and "__init__.py" in paths)
    for folder, rest in tries:
        stem = folder.joinpath(*rest)
        for path in ([f"{stem}.py"] if rest else []) + [str(stem / "__init__.py")]:
            if path in paths and path != importer and (rest or level):
                return path
    return None


def links(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for path, code in files.items():
        for statement in _IMPORT.findall(code.replace("\\\n", " ")):
            try:
                node = ast.parse(statement).body[0]
            except SyntaxError:
                continue
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                home, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
                found = module_path(f"{home}.{alias.name}", level, path, files) or module_path(
                    home, level, path, files
                )
                if found:
                    yield path, found


def outputs(files: Mapping[str, str]) -> dict[str, str]:
    return {path: path for path in files}
