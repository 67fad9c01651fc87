"""Decorators, as the functions that they make."""

import ast
from collections.abc import Iterator
from copy import deepcopy

from transglot.languages.python.reader.trees import (
    first_place,
    functions_of,
    holders,
    last_name,
    placed,
    replaced,
)
from transglot.languages.python.reader.webs import bound_name, own_nodes, parameters_of
from transglot.languages.python.walking import descendants


def cache_properties(node: ast.ClassDef) -> None:
    """A `cached_property` becomes a property that keeps its value in a field."""
    for method in functions_of(node):
        if list(map(last_name, method.decorator_list)) != ["cached_property"] or not method.args.args:
            continue
        this, name = method.args.args[0].arg, method.name.strip("_")
        value, flag = f"{this}._cached_{name}", f"{this}._has_{name}"
        changes: dict[ast.AST, ast.AST | list[ast.stmt]] = {}
        for each in (one for one in own_nodes(method.body) if isinstance(one, ast.Return) and one.value):
            code = f"{value} = {ast.unparse(each.value or each)}\n{flag} = True\nreturn {value}"
            changes[each] = [placed(statement, each) for statement in ast.parse(code).body]
        replaced(method, changes)
        at = bool(ast.get_docstring(method))
        method.body.insert(at, placed(ast.parse(f"if {flag}: return {value}").body[0], method))
        method.decorator_list = [placed(ast.Name("property", ast.Load()), method.decorator_list[0])]
        node.body.insert(0, placed(ast.parse(f"_has_{name} = False").body[0], node))


class Decorators:
    """One that only wraps its function is written out at each use. The function itself gets another name."""

    def __init__(self, module: ast.Module) -> None:
        self.renamed: list[ast.FunctionDef] = []
        self._module = module
        self._known = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
        self._used: set[str] = set()
        for holder in holders(module):
            for function in functions_of(holder):
                while function.decorator_list and (made := self._wrapped(function, holder)):
                    holder.body.insert(holder.body.index(function) + 1, made)
                    self.renamed.append(function)
                    function = made

    def spent(self) -> Iterator[ast.FunctionDef]:
        """Take out those that nothing mentions any more."""
        mentioned = {getattr(each, "id", "") for each in descendants(self._module)} if self._used else set()
        for name in sorted(self._used - mentioned):
            self._module.body.remove(self._known[name])
            yield self._known[name]

    def _wrapped(
        self, function: ast.FunctionDef, holder: ast.Module | ast.ClassDef
    ) -> ast.FunctionDef | None:
        mark = function.decorator_list[-1]
        written = mark.func if isinstance(mark, ast.Call) else mark
        decorator = self._known.get(getattr(written, "id", ""))
        is_static = any(
            last_name(each).endswith(("staticmethod", "classmethod")) for each in function.decorator_list
        )
        if decorator is None or is_static or function.name.endswith("__") or function.args.kwarg:
            return None
        decorator, meanings = deepcopy(decorator), dict[str, ast.expr]()
        if isinstance(mark, ast.Call):
            meanings, inner = _arguments(decorator, mark), _returned(decorator)
            if inner is None or len(meanings) != len(parameters_of(decorator)) or _before(decorator):
                return None
            decorator = inner
        wrapper = _returned(decorator)
        if wrapper is None or len(parameters_of(decorator)) != 1:
            return None
        starts = _before(decorator)
        if not all(isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Name) for each in starts):
            return None
        inner_name = f"{function.name}_without_{last_name(mark).strip('_')}"
        calling = _calls_to(
            inner_name, wrapper, function, parameters_of(decorator)[0].arg, holder is not self._module
        )
        if not calling:
            return None
        own = {bound_name(node) for each in starts for node in descendants(each)}
        for root in (wrapper, *starts):
            _rename(root, {name: f"{function.name}_{name}" for name in own if name}, meanings)
        self._used.add(last_name(mark))
        at = self._module.body.index(holder if isinstance(holder, ast.ClassDef) else function)
        self._module.body[at:at] = [placed(each, self._module.body[at]) for each in starts]
        start = ast.Pass(lineno=first_place(function).line, col_offset=function.col_offset)
        doc = function.body[:1] if ast.get_docstring(function) else []
        wrapper.name, wrapper.body = function.name, doc + wrapper.body[bool(ast.get_docstring(wrapper)) :]
        wrapper.decorator_list, function.decorator_list = function.decorator_list[:-1], []
        function.name, function.body = inner_name, function.body[len(doc) :] or [start]
        return placed(wrapper, start)


def _code(function: ast.FunctionDef) -> list[ast.stmt]:
    return function.body[bool(ast.get_docstring(function)) :]


def _returned(function: ast.FunctionDef) -> ast.FunctionDef | None:
    """The function that it ends by defining and returning."""
    match _code(function):
        case [*_, ast.FunctionDef(name) as inner, ast.Return(ast.Name(other))] if name == other:
            return inner if all(last_name(each) == "wraps" for each in inner.decorator_list) else None
    return None


def _before(function: ast.FunctionDef) -> list[ast.stmt]:
    return _code(function)[:-2]


def _arguments(function: ast.FunctionDef, call: ast.Call) -> dict[str, ast.expr]:
    """Those that are constant."""
    names = [each.arg for each in function.args.args]
    given = dict(zip(reversed(names), reversed(function.args.defaults), strict=False))
    given |= dict(zip(names, call.args, strict=False)) | {
        each.arg or "": each.value for each in call.keywords
    }
    return {
        name: each for name, each in given.items() if isinstance(each, ast.Constant | ast.Name | ast.UnaryOp)
    }


def _rename(root: ast.AST, names: dict[str, str], meanings: dict[str, ast.expr]) -> None:
    """The `names` become globals."""
    changes: dict[ast.AST, ast.AST] = {}
    for node in descendants(root):
        if isinstance(node, ast.Nonlocal) and names.keys() >= set(node.names):
            changes[node] = ast.Global([names[each] for each in node.names])
        elif isinstance(node, ast.Name) and node.id in meanings:
            changes[node] = deepcopy(meanings[node.id])
        elif isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    replaced(root, changes)


def _calls_to(
    name: str, wrapper: ast.FunctionDef, function: ast.FunctionDef, alias: str, is_method: bool
) -> bool:
    """Make the wrapper call the function by that name. Tell whether it has no other use for the alias."""
    given, own = wrapper.args, [each.arg for each in function.args.args]
    rest = own[len(given.args) :] if given.vararg else []
    packs = {each.arg for each in (given.vararg, given.kwarg) if each}
    changes: dict[ast.AST, ast.AST] = {}
    for node in (each for statement in wrapper.body for each in descendants(statement)):
        match node:
            case ast.Attribute(ast.Name(whole), "__name__") if whole == alias:
                changes[node] = ast.Constant(function.name)
            case ast.Call(ast.Name(callee), listed, named) if callee == alias:
                codes = [
                    code
                    for each in listed
                    for code in (
                        rest
                        if isinstance(each, ast.Starred) and last_name(each.value) in packs
                        else [ast.unparse(each)]
                    )
                ]
                codes += [
                    ast.unparse(each) for each in named if each.arg or last_name(each.value) not in packs
                ]
                head = f"{codes.pop(0)}.{name}" if is_method and codes else name
                changes[node] = ast.parse(f"{head}({', '.join(codes)})", mode="eval").body
    stores = set(map(bound_name, descendants(wrapper)))
    wrapper.decorator_list = []
    replaced(wrapper, changes)
    left = {getattr(each, "id", "") for each in descendants(wrapper)}
    if (
        left & {alias, *packs}
        or stores.intersection(rest)
        or function.args.vararg
        or function.args.kwonlyargs
    ):
        return False
    if given.vararg:
        given.args += deepcopy(function.args.args[len(given.args) :])
        given.defaults = deepcopy(function.args.defaults)
    given.vararg = given.kwarg = None
    return True
