"""The names that the modules of one program take from each other."""

import ast
from collections.abc import Sequence

from transglot.ir.nodes import Variable
from transglot.languages.python.project import module_path
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.walking import descendants


class Imports:
    """Modules are known by their place in the program."""

    def __init__(self, modules: Sequence[ast.Module], paths: Sequence[str]) -> None:
        self._modules, self._paths = modules, paths
        self._places = {path: at for at, path in enumerate(paths)}
        self._names: list[dict[str, tuple[int, str]]] = [{} for _ in modules]
        """What each binds: a name of another module, or with no name that module itself."""
        self._stars: list[list[int]] = [[] for _ in modules]
        self.imported: set[int] = set()
        for at, module in enumerate(modules) if len(modules) > 1 else ():
            for node in descendants(module):
                for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                    self._note(at, node, alias)

    def _find(self, at: int, name: str, level: int) -> int | None:
        found = self._places.get(module_path(name, level, self._paths[at], self._places) or "")
        self.imported.update({found} if found is not None else ())
        return found

    def _note(self, at: int, node: ast.AST, alias: ast.alias) -> None:
        home, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        if (whole := self._find(at, f"{home}.{alias.name}", level)) is not None:
            self._names[at][alias.asname or alias.name] = (whole, "")
        elif (home or level) and (other := self._find(at, home, level)) is not None:
            self._names[at][alias.asname or alias.name] = (other, alias.name)
            self._stars[at] += [other] * (alias.name == "*")

    def exported(self) -> list[set[str]]:
        """For each module, at least the names that others use."""
        found = [name for names in self._names for _, name in names.values()]
        for at, module in enumerate(self._modules):
            nodes = descendants(module) if self._names[at] else ()
            for node in nodes:
                if isinstance(node, ast.Attribute) and ast.unparse(node.value) in self._names[at]:
                    found.append(node.attr)
                elif isinstance(node, ast.Name) and self._stars[at]:
                    found.append(node.id)
        everyone = set(found)
        return [everyone if at in self.imported else set() for at in range(len(self._modules))]

    def link(self, webs: Webs) -> None:
        """Make each mention of an imported name one of the variable in its own module."""

        def resolved(at: int, name: str, depth: int = 0) -> Variable | None:
            if name in webs.tops[at] or depth > len(self._modules):
                return webs.tops[at].get(name)
            if (found := self._names[at].get(name)) and found[1]:
                return resolved(*found, depth + 1)
            return next(filter(None, (resolved(other, name, depth + 1) for other in self._stars[at])), None)

        for at, module in enumerate(self._modules):
            for node in descendants(module) if self._names[at] else ():
                found = None
                if isinstance(node, ast.Name) and node not in webs.variables:
                    found = resolved(at, node.id)
                elif isinstance(node, ast.Attribute) and (
                    owner := self._names[at].get(ast.unparse(node.value))
                ):
                    found = None if owner[1] else resolved(owner[0], node.attr)
                if found:
                    webs.variables[node] = found
