"""Second names, such as `input = sys.stdin.readline`, and other habits in plainer terms."""

import ast
import builtins
import math
import re
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy

from transglot.languages.python.library import FAILURES
from transglot.languages.python.reader.trees import functions_of, last_name, placed, replaced
from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants

_ALIASED = re.compile(
    r"(?:sys\.)?std(?:in|out)(?:\.\w+)*|open\(0\)\.\w+|(?:math|heapq|bisect)\.[a-z_]\w+(?<!\.pi)(?<!\.inf)"
    r"|input|range|print|chr|bytes|str|int|\((?:(?:bytes|bytearray|str|int|float|list|tuple|set)(?:, |,)?)+\)"
)
_BOUND = re.compile(r"[\w.]+|type\(\w+\)")
_EXACT_ERRORS = frozenset(
    {
        "AssertionError",
        "IndexError",
        "KeyError",
        "NotImplementedError",
        "TypeError",
        "ValueError",
        "ZeroDivisionError",
    }
)
_CONVERSION = re.compile(r"for (\w+) in range\((?:0, )?[\w()]+\):\s+(\w+)\[\1\] = (int|float)\(\2\[\1\]\)")
_READING = frozenset({"input", "stdin", "open", "fileinput"})
_USING_FILES = frozenset({"open", "Path", "os"})
_NAME_FIELDS: dict[type, str] = {ast.Name: "id", ast.Attribute: "attr", ast.alias: "name"}


def imported_names(module: ast.Module) -> dict[str, str]:
    """The full name of each."""
    found: dict[str, str] = {}
    for node in descendants(module):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = dir(math) if f"{home}{alias.name}" == "math.*" else [alias.name]
            found |= {alias.asname or name: home + name for name in names}
    return found


def inline_aliases(module: ast.Module) -> None:
    nodes = descendants(module)
    stores = Counter(bound_name(each) for each in nodes)
    aliases: dict[str, ast.Assign] = {}
    for node in nodes:
        match node:
            case ast.Assign(
                [ast.Name(name)], ast.Attribute() | ast.Name() | ast.Tuple([ast.Name(), *_]) as value
            ):
                written = ast.unparse(value)
                is_library = _ALIASED.fullmatch(written) and not stores[written.partition(".")[0]]
                aliases |= {name: node} if is_library and stores[name] == 1 else {}
    if aliases or any(getattr(each, "attr", "") == "buffer" for each in nodes):
        _Inlined(aliases).visit(module)


def inline_bound_methods(functions: Sequence[ast.FunctionDef]) -> None:
    """`add = self.seen.add` and `cls = type(self)`, where the name is only called and means one thing."""
    changing = {
        node.attr
        for function in functions
        if function.name != "__init__"
        for node in descendants(function)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    for function in functions:
        nodes = descendants(function)
        stores, called = Counter(map(bound_name, nodes)), {e.func for e in nodes if isinstance(e, ast.Call)}
        changes: dict[ast.AST, ast.AST] = {}
        for node in nodes:
            match node:
                case ast.Assign(
                    [ast.Name(name) as target], ast.Attribute() | ast.Call(ast.Name("type")) as value
                ):
                    uses = [e for e in nodes if isinstance(e, ast.Name) and e.id == name and e is not target]
                    is_fixed = _BOUND.fullmatch(written := ast.unparse(value)) and all(
                        stores[word] < 2 and word not in changing for word in re.findall(r"\w+", written)
                    )
                    if is_fixed and stores[name] == 1 and uses and called.issuperset(uses):
                        changes |= {each: placed(deepcopy(value), each) for each in uses}
                        changes[node] = ast.copy_location(ast.Pass(), node)
        replaced(function, changes)


def name_caught_types(module: ast.Module) -> None:
    """An error's class and `repr` are known in a handler for one built-in exception that nothing extends."""
    nodes = descendants(module)
    exact = _EXACT_ERRORS - {
        last_name(base) for e in nodes if isinstance(e, ast.ClassDef) for base in e.bases
    }
    for node in (each for each in nodes if isinstance(each, ast.Try)):
        node.handlers = [made for each in node.handlers for made in _by_type(each, exact)]


def _by_type(handler: ast.ExceptHandler, exact: frozenset[str]) -> list[ast.ExceptHandler]:
    name, error = handler.name, f"str({handler.name})"

    def asked(root: ast.AST, kind: str) -> dict[ast.AST, ast.AST]:
        message = error if kind == "KeyError" else f"(repr({error}) if {error} else '')"
        spellings = dict.fromkeys((f"type({name}).__name__", f"{name}.__class__.__name__"), repr(kind))
        spellings[f"repr({name})"] = shown = f"'{kind}(' + {message} + ')'"
        found: dict[ast.AST, ast.AST] = {}
        for each in descendants(root) if name else ():
            if isinstance(each, ast.Attribute | ast.Call) and (code := spellings.get(ast.unparse(each))):
                found[each] = placed(ast.parse(code, mode="eval").body, each)
            elif (
                isinstance(each, ast.FormattedValue)
                and each.conversion == ord("r")
                and ast.unparse(each.value) == name
            ):
                value = placed(ast.parse(shown, mode="eval").body, each)
                found[each] = ast.copy_location(ast.FormattedValue(value, -1, each.format_spec), each)
        return found

    kinds = getattr(handler.type, "elts", [handler.type])
    if not asked(handler, "") or not any(last_name(each) in exact for each in kinds):
        return [handler]
    made = [deepcopy(handler) for _ in kinds]
    for own, kind in zip(made, kinds, strict=True):
        own.type = kind
        replaced(own, asked(own, last_name(kind)) if last_name(kind) in exact else {})
    return made


def define_rare_errors(module: ast.Module) -> None:
    """A built-in exception that targets lack becomes a class of the program that raises and catches it."""
    nodes = descendants(module)
    named = {each.id for each in nodes if isinstance(each, ast.Name)}
    raised = {last_name(each.exc) for each in nodes if isinstance(each, ast.Raise)}
    handlers = (each.type for each in nodes if isinstance(each, ast.ExceptHandler) and each.type)
    caught = {last_name(each) for kinds in handlers for each in descendants(kinds)}
    for name in sorted((raised & caught) - FAILURES.keys() - set(map(bound_name, nodes))):
        base = getattr(getattr(builtins, name, None), "__base__", object)
        # The library raises those of the system too.
        if issubclass(base, Exception) and not (issubclass(base, OSError) and named & _USING_FILES):
            module.body.insert(
                0, placed(ast.parse(f"class {name}({base.__name__}): pass").body[0], module.body[0])
            )


def share_arguments(module: ast.Module) -> None:
    """Only an entry point is given the program's arguments, so it leaves them in a global."""
    last, name = module.body[-1] if module.body else None, "program_arguments"
    inside = [each for function in functions_of(module) for each in descendants(function)]
    uses = [each for each in inside if isinstance(each, ast.Attribute) and ast.unparse(each) == "sys.argv"]
    if uses and isinstance(last, ast.If) and "__name__" in ast.unparse(last.test) and last.body:
        last.body.insert(0, placed(ast.parse(f"{name} = sys.argv").body[0], last.body[0]))
        replaced(module, {each: placed(ast.Name(name, ast.Load()), each) for each in uses})


def convert_lists_whole(module: ast.Module) -> None:
    """A loop that turns a new list's words into numbers one by one makes another list instead."""
    for body in (each for node in descendants(module) if isinstance(each := getattr(node, "body", 0), list)):
        for at, node in enumerate(body):
            is_short = isinstance(node, ast.For) and [*map(type, node.body)] == [ast.Assign]
            found = at and is_short and _CONVERSION.fullmatch(ast.unparse(node))
            if found and any(re.match(rf"{found[2]} = .*\)$", ast.unparse(each)) for each in body[:at]):
                body[at] = ast.parse(f"{found[2]} = [{found[3]}(word) for word in {found[2]}]").body[0]
                for each in descendants(body[at]):
                    ast.copy_location(each, node)


def may_read_input(node: ast.AST) -> bool:
    return any(getattr(each, _NAME_FIELDS.get(type(each), ""), "") in _READING for each in descendants(node))


class _Inlined(ast.NodeTransformer):
    def __init__(self, aliases: dict[str, ast.Assign]) -> None:
        self._aliases, self._is_decoded = aliases, False

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        return (
            ast.copy_location(ast.Pass(), node)
            if node in self._aliases.values()
            else self.generic_visit(node)
        )

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self._aliases:
            return node
        made = deepcopy(self._aliases[node.id].value)
        for each in descendants(made):
            ast.copy_location(each, node)
        return self.generic_visit(made)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_bytes = node.attr == "buffer" and ast.unparse(node.value).endswith("stdin")
        return node.value if is_bytes and self._is_decoded else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Bytes that at once become numbers or text may as well have been text."""
        outer, head = self._is_decoded, ast.unparse(node)
        decodes = isinstance(node.func, ast.Attribute) and node.func.attr == "decode"
        self._is_decoded |= decodes or head.startswith(("int(", "float(", "map(int,", "map(float,"))
        self.generic_visit(node)
        self._is_decoded = outer
        return node
