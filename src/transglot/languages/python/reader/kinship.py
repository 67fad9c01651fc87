"""Classes that are used alike without saying so. They get a common base, with the members that they share."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy

from transglot.languages.python.reader.trees import last_name, placed
from transglot.languages.python.reader.webs import stored_attributes
from transglot.languages.python.walking import descendants

_NOT_SHARED = ("__init__", "__post_init__", "__eq__", "__hash__", "__repr__", "__str__", "__lt__")


class Kinship:
    def __init__(self, modules: Sequence[ast.Module], groups: Sequence[Collection[str]]) -> None:
        """Each of the `groups` names classes whose objects stand for each other."""
        self.implicit: set[ast.AST] = set()
        self._modules = modules
        self._classes = {e.name: e for module in modules for e in module.body if isinstance(e, ast.ClassDef)}
        for protocol in [each for each in self._classes.values() if "Protocol" in map(last_name, each.bases)]:
            self._implement(protocol)
        for group in _merged(groups):
            self._unite([each for name, each in self._classes.items() if name in group])

    def _lineage(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        found = [node]
        for each in found:
            bases = filter(None, (self._classes.get(last_name(base)) for base in each.bases))
            found += [base for base in bases if base not in found]
        return found

    def _members(self, node: ast.ClassDef) -> dict[str, ast.FunctionDef | None]:
        """None stands for a field."""
        found: dict[str, ast.FunctionDef | None] = {}
        for each in (statement for home in reversed(self._lineage(node)) for statement in home.body):
            if isinstance(each, ast.FunctionDef):
                found |= dict.fromkeys(stored_attributes(each))
                found.update({} if "setter" in map(last_name, each.decorator_list) else {each.name: each})
            elif isinstance(each, ast.AnnAssign):
                found[last_name(each.target)] = None
        return found

    def _implement(self, protocol: ast.ClassDef) -> None:
        asked = self._members(protocol)
        for method in filter(None, asked.values()):
            if all(
                isinstance(getattr(each, "value", each), ast.Pass | ast.Constant)
                and not isinstance(each, ast.Return)
                for each in method.body
            ):
                _make_abstract(method)
        for node in self._classes.values() if asked else ():
            is_alike = self._members(node).keys() >= asked.keys()
            if (
                is_alike
                and protocol not in self._lineage(node)
                and "Protocol" not in map(last_name, node.bases)
            ):
                _derive(node, protocol)

    def _unite(self, nodes: Sequence[ast.ClassDef]) -> None:
        if len(nodes) < 2:
            return
        base = next(
            (e for e in self._lineage(nodes[0]) if all(e in self._lineage(one) for one in nodes)), None
        )
        if base is None:
            roots = list(dict.fromkeys(self._lineage(each)[-1] for each in nodes))
            base = self._new_base(roots)
        heirs = [self._members(e) for e in self._classes.values() if base in self._lineage(e)[1:]]
        named = {getattr(each, "attr", "") for module in self._modules for each in descendants(module)}
        counts, own = Counter(name for members in heirs for name in members), self._members(base)
        for name in (e for e in counts if counts[e] > 1 and e not in own and e not in _NOT_SHARED):
            if name in named or name.endswith("__"):
                self._share(base, name, [members[name] for members in heirs if name in members])

    def _new_base(self, roots: Sequence[ast.ClassDef]) -> ast.ClassDef:
        name = "Or".join(each.name for each in roots) if len(roots) < 4 else f"{roots[0].name}OrOther"
        base = placed(ast.parse(f"class {name}: pass").body[0], roots[0])
        assert isinstance(base, ast.ClassDef)
        body = next(each.body for each in self._modules if roots[0] in each.body)
        body.insert(body.index(roots[0]), base)
        self._classes[name] = base
        for each in roots:
            _derive(each, base)
        return base

    def _share(self, base: ast.ClassDef, name: str, versions: Sequence[ast.FunctionDef | None]) -> None:
        if len(set(map(_shape, versions))) > 1:
            return
        if (model := versions[0]) is None:
            base.body += [] if base.decorator_list else [placed(ast.parse(f"{name}: Any").body[0], base)]
            return
        made = deepcopy(model)
        made.body = ast.parse(f"raise NotImplementedError({name!r})").body
        base.body.append(placed(made, base))
        self.implicit.add(made)


def _shape(method: ast.FunctionDef | None) -> object:
    return method and (len(method.args.args), tuple(map(last_name, method.decorator_list)))


def _make_abstract(method: ast.FunctionDef) -> None:
    first = method.decorator_list[0] if method.decorator_list else method
    method.decorator_list.append(ast.copy_location(ast.Name("abstractmethod", ast.Load()), first))


def _derive(node: ast.ClassDef, base: ast.ClassDef) -> None:
    node.bases.append(ast.copy_location(ast.Name(base.name, ast.Load()), node))


def _merged(groups: Sequence[Collection[str]]) -> Iterator[set[str]]:
    found: list[set[str]] = []
    for group in map(set, groups):
        found = [*(e for e in found if e.isdisjoint(group)), group.union(*(e for e in found if e & group))]
    return iter(found)
