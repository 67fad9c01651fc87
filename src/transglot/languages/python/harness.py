"""Python for the checker: a module cut into statements, and a function behind `resources/check_driver.py`."""

import ast
import builtins
import copy
import re
import symtable
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from transglot.languages.harness import (
    NEEDS_OBJECT,
    Driven,
    Harness,
    Part,
    Probing,
    Routine,
    Signature,
    variables_of,
)
from transglot.languages.python.probes import Prober
from transglot.languages.python.signatures import SignatureReader, is_decorated
from transglot.languages.python.syntax import SYNTAX
from transglot.languages.running import BuildOptions, CompileError, Unit

_DRIVER = Path(__file__).with_name("resources") / "check_driver.py"
_ALWAYS_DEFINED = frozenset({*dir(builtins), "exit", "quit", "__file__", "__class__"})
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Call)
_ADDED_IMPORT_LINE = 0


class PythonHarness(Harness):
    syntax = SYNTAX
    options = BuildOptions({_DRIVER.name: _DRIVER.read_text(encoding="utf-8")})
    enforces_types = False
    type_errors = frozenset({"TypeError", "AttributeError"})
    misuse_errors = type_errors | {"IndexError", "UnboundLocalError"}
    outside_world = MappingProxyType({
        "is random": re.compile(r"\b(import|from) (random|secrets|uuid)\b|\b(random \.|urandom)"),
        "reads the clock": re.compile(r"\b(import|from) time\b|\. (now|utcnow|today) \("),
        "reads its input": re.compile(r"(?<!\. )\binput \(|\bstdin\b"),
        "uses files, the network or the system": re.compile(
            r"(?<!\. )\bopen \(|\b(import|from) (os|pathlib|shutil|socket|subprocess|urllib|http|tempfile)\b"
        ),
    })  # fmt: skip
    # A brace with no colon before its end opens a set.
    hash_order = re.compile(r"\b(frozen)?[sS]et [(\[]|\{ [^:{}]+ \}")

    def __init__(self, code: str, *, add_imports: bool = False) -> None:
        self._statements: dict[Part, ast.stmt] = {}
        self._module = ast.Module([], [])
        try:
            with warnings.catch_warnings(action="ignore"):
                self._read(code, add_imports)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line = f" (line {error.lineno})" if isinstance(error, SyntaxError) else ""
            self.error = f"{type(error).__name__}: {getattr(error, 'msg', error)}{line}"
        self.parts = list(self._statements)
        self.routines = [
            Routine(
                function,
                self._part_at(function.line),
                function.qualified_name == "main" and "()" in function.signature,
            )
            for function in SYNTAX.functions(code)
        ]

    def signature(self, routine: Routine) -> Signature:
        definition = self._statements.get(routine.part)
        if not isinstance(definition, ast.FunctionDef) or definition.lineno != routine.function.line:
            is_method = "." in routine.function.qualified_name
            return Signature(
                obstacle=self.error or (NEEDS_OBJECT if is_method else "it is not a plain function")
            )
        owner = self._statements[routine.part.parent] if routine.part.parent else None
        return self._signatures.read(definition, is_method=owner is not None)

    def drive(self, routine: Routine, probing: Probing, arity: int | None) -> Driven | CompileError:
        parts = self.needs(routine)
        if self.error:
            return CompileError(self.error)
        copies: dict[int, ast.AST] = {}
        module = self._module_of(parts)
        module = module if probing is Probing.NONE else copy.deepcopy(module, copies)
        prober = Prober(copies.get(id(self._statements.get(routine.part)), module), probing)
        if probing is not Probing.NONE:
            prober.visit(module)
        owner, _, name = routine.function.qualified_name.rpartition(".")
        definition = self._statements.get(routine.part)
        on_class = isinstance(definition, ast.FunctionDef) and is_decorated(
            definition, "staticmethod", "classmethod"
        )
        callee = name if not owner else f"{owner}.{name}" if on_class else f"{owner}().{name}"
        arguments = (ast.unparse(ast.fix_missing_locations(module)), callee, list(variables_of(parts)))
        return Driven(
            Unit(f"import {_DRIVER.stem}\n{_DRIVER.stem}.serve(*{arguments!r})\n"),
            prober.branches,
            prober.count,
            self._undefined_name(parts),
        )

    def text(self, parts: Sequence[Part]) -> str:
        return ast.unparse(self._module_of(parts))

    @cached_property
    def _signatures(self) -> SignatureReader:
        return SignatureReader(self._module)

    def _read(self, code: str, add_imports: bool) -> None:
        compile(code, "checked.py", "exec", dont_inherit=True)  # Some errors come only after parsing.
        self._module = ast.parse(code)
        body = self._module.body
        if add_imports or not any(isinstance(statement, ast.Import | ast.ImportFrom) for statement in body):
            for statement in ast.parse("\n".join(SYNTAX.imports(code))).body:
                statement.lineno = statement.end_lineno = _ADDED_IMPORT_LINE
                body.insert(sum(map(_is_future_import, body)), statement)
        self._classes = {statement.name for statement in body if isinstance(statement, ast.ClassDef)}
        self._rebound = {
            name for node in ast.walk(self._module) if isinstance(node, ast.Global) for name in node.names
        }
        self._assigned = {name for statement in body for name in _targets(statement)}
        for statement in body:
            self._add(statement, None)

    def _add(self, statement: ast.stmt, parent: Part | None) -> None:
        uses = self._uses(statement)
        part = Part(frozenset(), uses, statement.lineno, statement.end_lineno or statement.lineno, parent)
        members: list[ast.stmt] = []
        match statement:
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                names = {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
                if "*" not in names and not _is_future_import(statement):
                    part = replace(part, names=frozenset(names))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                defaults = (node for default in statement.args.defaults for node in ast.walk(default))
                remembers = any(isinstance(node, _CONTAINERS) for node in defaults)
                part = replace(part, names=frozenset({name}), remembers=remembers)
            case ast.ClassDef(name):
                members = [member for member in statement.body if _is_separable(member, statement)]
                shell = copy.copy(statement)
                shell.body = [member for member in statement.body if member not in members] or [ast.Pass()]
                remembers = any(
                    isinstance(node, _CONTAINERS)
                    for member in shell.body
                    if not isinstance(member, ast.FunctionDef)
                    for node in ast.walk(member)
                )
                part = replace(part, names=frozenset({name}), uses=self._uses(shell), remembers=remembers)
            case ast.Expr(ast.Call(ast.Attribute(attr="setrecursionlimit") | ast.Name("setrecursionlimit"))):
                pass
            case _:
                if not (names := self._globals_set_by(statement)):
                    self.has_top_level_code |= not _is_inert(statement)
                    return
                is_mutable = any(isinstance(node, _CONTAINERS) for node in ast.walk(statement))
                variables = {name: name for name in sorted(names) if is_mutable or name in self._rebound}
                part = replace(part, names=frozenset(names), variables=variables)
        self._statements[part] = statement
        for member in members:
            self._add(member, part)

    def _globals_set_by(self, statement: ast.stmt) -> set[str]:
        match statement:
            case ast.If(test) if "__name__" in ast.unparse(test):
                return set()
            case ast.Expr(ast.Call(ast.Name(name), [])) if name != "main":
                # A call such as `fill_table()` prepares the globals that it uses.
                called = (
                    other
                    for other in self._module.body
                    if isinstance(other, ast.FunctionDef) and other.name == name
                )
                return {used for other in called for used in self._uses(other)} & (
                    self._assigned | self._rebound
                )
        receivers = {
            base.id
            for node in ast.walk(statement)
            if isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Call)
            and isinstance(node.value.func, ast.Attribute)
            for base in ast.walk(node.value.func)
            if isinstance(base, ast.Name)
        }
        return set(_targets(statement)) | (receivers & self._assigned)

    def _uses(self, statement: ast.stmt) -> frozenset[str]:
        names = _global_names(statement)
        mentioned = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if mentioned & {"self", "cls", *self._classes}:
            names |= {node.attr for node in ast.walk(statement) if isinstance(node, ast.Attribute)}
        return frozenset(names)

    def _module_of(self, parts: Sequence[Part]) -> ast.Module:
        left_out = {statement for part, statement in self._statements.items() if part not in parts}
        body = []
        for statement in (
            statement for part, statement in self._statements.items() if part in parts and not part.parent
        ):
            if isinstance(statement, ast.ClassDef):
                statement = copy.copy(statement)
                statement.body = [member for member in statement.body if member not in left_out] or [
                    ast.Pass()
                ]
            body.append(statement)
        return ast.Module(body, [])

    def _undefined_name(self, parts: Sequence[Part]) -> str:
        module = self._module_of(parts)
        if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(module)):
            return ""
        defined = {name for part in parts if not part.parent for name in part.names} | self._rebound
        missing = sorted(_global_names(module) - defined - _ALWAYS_DEFINED)
        return f"NameError: name {missing[0]!r} is not defined" if missing else ""

    def _part_at(self, line: int) -> Part:
        around = [part for part in self.parts if part.start <= line <= part.end]
        return around[-1] if around else Part(frozenset(), frozenset(), line, line)


def _global_names(tree: ast.stmt | ast.Module) -> set[str]:
    """The names that code looks up in its module."""
    with warnings.catch_warnings(action="ignore"):
        tables, names = [symtable.symtable(ast.unparse(tree), "checked.py", "exec")], set[str]()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        if isinstance(table, symtable.Function):
            # Asked one by one, the locals of a function that is named `top` pass for the module's.
            names.update(table.get_globals())
        else:
            names |= {
                each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()
            }
    return names


def _targets(statement: ast.stmt) -> Iterator[str]:
    """The module's names that a statement binds, or whose items it assigns."""
    waiting: list[ast.AST] = [] if isinstance(statement, ast.FunctionDef | ast.ClassDef) else [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield from [(node.asname or node.name).partition(".")[0]] * (
                not isinstance(statement, ast.Import | ast.ImportFrom)
            )
        elif isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(
            node, ast.Tuple | ast.List | ast.Starred
        ):
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            yield from [node.id] if isinstance(node, ast.Name) else []
        elif not isinstance(node, ast.comprehension):
            waiting += ast.iter_child_nodes(node)


def _is_separable(member: ast.stmt, class_: ast.ClassDef) -> bool:
    """Whether a method can be called without building an object that has state."""
    if not isinstance(member, ast.FunctionDef):
        return False
    stores = (
        node
        for node in ast.walk(class_)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    has_fields = any(stores) or any(
        isinstance(other, ast.AnnAssign) and not other.value for other in class_.body
    )
    has_supertypes = any(ast.unparse(base) != "object" for base in class_.bases) or bool(
        class_.decorator_list
    )
    has_hooks = any(getattr(other, "name", "").endswith("__") for other in class_.body)
    return is_decorated(member, "staticmethod") or not (has_fields or has_supertypes or has_hooks)


def _is_inert(statement: ast.stmt) -> bool:
    """A docstring, or a guard that only calls `main`, which is checked as a function."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.Expr(ast.Call(ast.Name("main"), [])):
            return True
        case ast.If(_, body, []):
            return all(map(_is_inert, body))
    return False


def _is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


HARNESS = PythonHarness
