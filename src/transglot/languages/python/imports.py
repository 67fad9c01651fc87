"""Which files of its project a Python file imports, and those imports as calls of the driver."""

import ast
import posixpath
import sys
from collections.abc import Collection, Iterator

Import = ast.Import | ast.ImportFrom


class Importer(ast.NodeTransformer):
    """A module is known by its path without `.py`, and a package by its folder."""

    def __init__(self, path: str, modules: Collection[str]) -> None:
        self._folder, self._modules = posixpath.dirname(path), modules

    def modules_of(self, node: Import) -> Iterator[str]:
        for alias in node.names:
            if module := self._module_of(node, alias):
                yield module
            if isinstance(node, ast.ImportFrom) and (inner := self._submodule(node, alias)):
                yield inner

    def is_foreign(self, node: Import) -> bool:
        """Whether it names neither the project nor the standard library."""
        name = node.names[0].name if isinstance(node, ast.Import) else node.module or ""
        is_standard = name.partition(".")[0] in sys.stdlib_module_names and not getattr(node, "level", 0)
        return not is_standard and next(self.modules_of(node), None) is None

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for alias in node.names:
            if not (module := self._module_of(node, alias)):
                statements.append(ast.Import([alias]))
                continue
            words = [alias.asname] if alias.asname else alias.name.split(".")
            for length in range(1, len(words) + 1):
                package = module.rsplit("/", len(words) - length)[0]
                statements += ast.parse(f"{'.'.join(words[:length])} = _checker_import({package!r})").body
        return statements

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for alias in node.names:
            module, bound = self._module_of(node, alias), alias.asname or alias.name
            if module and alias.name == "*":
                statements += ast.parse(f"globals().update(_checker_import({module!r}, '*'))").body
            elif module:
                arguments = (module, alias.name, self._submodule(node, alias))
                statements += ast.parse(f"{bound} = _checker_import(*{arguments!r})").body
            else:
                statements.append(ast.ImportFrom(node.module, [alias], node.level))
        return statements

    def _submodule(self, node: ast.ImportFrom, alias: ast.alias) -> str | None:
        inner = posixpath.normpath(f"{self._module_of(node, alias)}/{alias.name}")
        return inner if inner in self._modules else None

    def _module_of(self, node: Import, alias: ast.alias) -> str | None:
        name = (alias.name if isinstance(node, ast.Import) else node.module or "").replace(".", "/")
        if level := getattr(node, "level", 0):
            places = [posixpath.join(self._folder, *[".."] * (level - 1), name)]
        else:
            # The search path may start at any folder above the file, or above the project itself.
            folders = self._folder.split("/")
            roots = ("/".join(folders[:length]) for length in range(len(folders) + 1))
            places = [posixpath.join(root, name) for root in roots]
            if name.partition("/")[0] in sys.stdlib_module_names:
                places = places[:1]
            elif "/" in name:
                places.append(name.partition("/")[2])
        return next((place for place in map(posixpath.normpath, places) if place in self._modules), None)


def module_of(path: str) -> str:
    stem = path.removesuffix(".py")
    return posixpath.dirname(stem) or "." if posixpath.basename(stem) == "__init__" else stem
