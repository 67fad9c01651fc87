"""A Python module cut into statements."""

import ast
import copy
import posixpath
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from transglot.languages.harness import Harness
from transglot.languages.outline import Class, Part, Routine
from transglot.languages.project import Project
from transglot.languages.python.classes import bases_of, class_variables, is_plain, read_class
from transglot.languages.python.imports import Import, Importer, module_of
from transglot.languages.python.names import LIMIT_SETTERS
from transglot.languages.python.signatures import SignatureReader, is_decorated
from transglot.languages.python.syntax import SYNTAX
from transglot.languages.python.walking import children, descendants
from transglot.syntax import Token

_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Call)
_ADDED_IMPORT_LINE = 0
_EXTENDED = re.compile(r"\bclass\s+\w+\s*\(([^)]*)\)")
_TALKING = {"print", "stdout", "input", "stdin", "exit", "open"}


class PythonOutline(Harness):
    def read(self, code: str, add_imports: bool) -> None:
        self.statements: dict[Part, ast.stmt] = {}
        self.module, self.error_line = ast.Module([], []), 0
        self.importer = Importer(self.path, self.project.derived(_modules))
        self._loose, self._cached_tokens = list[ast.stmt](), dict[Part, list[Token]]()
        try:
            with warnings.catch_warnings(action="ignore"):
                self._read(code, add_imports)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.error_line = getattr(error, "lineno", 0) or 0
            line = f" (line {self.error_line})" * bool(self.error_line)
            self.error = f"{type(error).__name__}: {getattr(error, 'msg', error)}{line}"
        self.parts = list(self.statements)
        by_line = {line: part for part in self.parts for line in range(part.start, part.end + 1)}
        self.routines = [
            Routine(
                function,
                by_line.get(function.line)
                or Part(self, frozenset(), frozenset(), function.line, function.line),
                function.qualified_name == "main" and "()" in function.signature,
            )
            for function in SYNTAX.functions(code)
        ]

    def read_classes(self) -> Iterator[Class]:
        for part, node in self.statements.items():
            if isinstance(node, ast.ClassDef):
                yield read_class(node, self._path_of(part), part, self.signatures)

    def dependencies(self) -> Iterator["PythonOutline"]:
        imports = (node for node in descendants(self.module) if isinstance(node, Import))
        files = self.project.index(_by_module)
        return (
            file
            for node in imports
            for name in self.importer.modules_of(node)
            for file in files.get(name, ())
        )

    def can_mean(self, user: Part, other: Part) -> bool:
        statement = self.statements.get(user)
        return isinstance(statement, Import) or not other.names.isdisjoint(user.members)

    def tokens(self, part: Part) -> Sequence[Token]:
        if part not in self._cached_tokens:
            text = ast.unparse(self._pruned(part, ())) if part in self.statements else ""
            self._cached_tokens[part] = SYNTAX.tokens(text)
        return self._cached_tokens[part]

    def assigned_in(self, routine: Routine) -> Collection[str]:
        statement = self.statements.get(routine.part)
        return _rebound_in(statement) if statement else ()

    @cached_property
    def has_top_level_code(self) -> bool:
        """Statements that only prepare globals are none."""
        definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
        assigning = [part for part, node in self.statements.items() if not isinstance(node, definitions)]
        used = self.project.closure(assigning, whole_classes=False)
        return bool(self._loose) or any(
            token.text in _TALKING for part in used for token in part.file.tokens(part)
        )

    @property
    def loose_tokens(self) -> Sequence[Token]:
        return SYNTAX.tokens(ast.unparse(ast.Module(self._loose, [])))

    @cached_property
    def signatures(self) -> SignatureReader:
        others = (
            file.module for file in self.visible if isinstance(file, PythonOutline) and file is not self
        )
        return SignatureReader(self.module, list(others))

    def module_with(self, parts: Collection[Part]) -> ast.Module:
        tops = (part for part in parts if not part.parent and part in self.statements and not part.obstacle)
        return ast.Module(
            [self._pruned(part, parts) for part in sorted(tops, key=self._order.__getitem__)], []
        )

    def _pruned(self, part: Part, kept: Collection[Part]) -> ast.stmt:
        statement = self.statements[part]
        if isinstance(statement, ast.ClassDef):
            inner = {self.statements[child]: child for child in self._children[part]}
            statement = copy.copy(statement)
            body = (member for member in statement.body if member not in inner or inner[member] in kept)
            statement.body = [
                self._pruned(inner[each], kept) if each in inner else each for each in body
            ] or [ast.Pass()]
        return statement

    @cached_property
    def _order(self) -> dict[Part, int]:
        def is_early(part: Part) -> bool:
            return self.is_assumed(part) or getattr(self.statements.get(part), "module", "") == "__future__"

        return {part: at - len(self.parts) * is_early(part) for at, part in enumerate(self.parts)}

    @cached_property
    def _children(self) -> dict[Part | None, list[Part]]:
        index = defaultdict(list)
        for part in self.parts:
            index[part.parent].append(part)
        return index

    def _path_of(self, part: Part) -> str:
        name = getattr(self.statements[part], "name", "")
        return f"{self._path_of(part.parent)}.{name}" if part.parent else name

    def _read(self, code: str, add_imports: bool) -> None:
        compile(code, "checked.py", "exec", dont_inherit=True)  # Some errors come only after parsing.
        self.module = ast.parse(code)
        body = self.module.body = [single for statement in self.module.body for single in _singly(statement)]
        if add_imports or not any(isinstance(statement, Import) for statement in body):
            for statement in ast.parse("\n".join(SYNTAX.imports(code))).body:
                statement.lineno = statement.end_lineno = _ADDED_IMPORT_LINE
                body.insert(sum(map(_is_future_import, body)), statement)
        self._functions = {
            statement.name: statement for statement in body if isinstance(statement, ast.FunctionDef)
        }
        self._holders = {statement.name for statement in body if isinstance(statement, ast.ClassDef)}
        for node in descendants(self.module):
            if isinstance(node, Import) and any(self.importer.modules_of(node)):
                self._holders |= _bound_by(node)
        self.rebound = _rebound_in(self.module)
        self._stored = {
            node.attr
            for node in descendants(self.module)
            if isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and ast.unparse(node.value) != "self"
        }
        self._assigned = bound_names(self.module)
        self._changeable = self.rebound | {
            name for each in body if _holds_container(each) for name in _targets(each)
        }
        self._given_later = defaultdict[str, list[str]](list)
        """By class, the variables that statements after it begin."""
        for statement in body:
            match statement:
                case ast.Assign([ast.Attribute(ast.Name(owner), name)], value):
                    is_state = isinstance(value, ast.Constant) or _holds_container(value)
                    self._given_later[owner] += [name] * is_state
        for statement in body:
            self._add(statement, None)

    def _add(self, statement: ast.stmt, parent: Part | None, owners: frozenset[str] = frozenset()) -> None:
        members: list[ast.stmt] = []
        match statement:
            case ast.Import() | ast.ImportFrom():
                part = self._import_part(statement)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                part = self._part(statement, [name, *(owners if name.endswith("__") else ())], parent)
                part = replace(part, remembers=any(map(_holds_container, statement.args.defaults)))
            case ast.ClassDef():
                members = [
                    each for each in statement.body if isinstance(each, ast.FunctionDef | ast.ClassDef)
                ]
                part = self._class_part(statement, members, parent)
            case _ if _lifts_a_limit(statement):
                part = self._part(statement, (), parent)
            case _:
                if not (names := self._globals_set_by(statement)):
                    self._loose += [statement] * (not _is_inert(statement))
                    return
                is_mutable = _holds_container(statement)
                variables = {name: name for name in sorted(names) if is_mutable or name in self.rebound}
                part = replace(self._part(statement, names, parent), variables=variables)
        part = replace(part, bound_to=owners)
        self.statements[part] = statement
        if isinstance(statement, ast.ClassDef):
            stands_alone = is_plain(statement, statement.name in self.project.words(_EXTENDED))
            for member in members:
                is_free = isinstance(member, ast.FunctionDef) and (
                    stands_alone or is_decorated(member, "staticmethod")
                )
                self._add(member, part, frozenset() if is_free else frozenset({statement.name}))

    def _part(self, statement: ast.stmt, names: Iterable[str], parent: Part | None) -> Part:
        nodes, uses = list(descendants(statement)), global_names(statement)
        members = frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute))
        if any(
            isinstance(node, ast.Name) and (node.id in ("self", "cls") or node.id in self._holders)
            for node in nodes
        ):
            uses |= members
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and any(self.importer.modules_of(node)):
                uses |= {alias.name for alias in node.names}
        end = statement.end_lineno or statement.lineno
        return Part(self, frozenset(names), frozenset(uses), statement.lineno, end, parent, members)

    def _import_part(self, statement: Import) -> Part:
        names = _bound_by(statement) - {"*"}
        part = self._part(statement, () if _is_future_import(statement) else names, None)
        if names and self.importer.is_foreign(statement):
            name = ast.unparse(statement).split()[1]
            return replace(part, obstacle=f"it uses `{name}`, which is not in the standard library")
        return part

    def _class_part(self, node: ast.ClassDef, members: Sequence[ast.stmt], parent: Part | None) -> Part:
        shell = copy.copy(node)
        shell.body = [member for member in node.body if member not in members] or [ast.Pass()]
        part = self._part(shell, [node.name], parent)
        # Later statements may give it attributes.
        part = replace(part, uses=part.uses | part.names)
        is_record = bool(node.decorator_list) or any(
            "Enum" in base or base == "NamedTuple" for base in bases_of(node)
        )
        shared = [
            name
            for name, value in class_variables(node)
            if not name.endswith("__")
            and (name in self._stored or (_holds_container(value) and not is_record))
        ]
        shared += self._given_later[node.name]
        prefix = f"{self._path_of(parent)}." if parent else ""
        return replace(
            part, variables={name: f"{prefix}{node.name}.{mangled(node.name, name)}" for name in shared}
        )

    def _globals_set_by(self, statement: ast.stmt) -> set[str]:
        match statement:
            case ast.If(test) if "__name__" in ast.unparse(test):
                return set()
            case ast.Expr(ast.Call(ast.Name(name), [])) if name != "main" and name in self._functions:
                # A call such as `fill_table()` prepares the globals that it uses.
                return global_names(self._functions[name]) & self._changeable
        receivers = {
            base.id
            for node in descendants(statement)
            if isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Call)
            and isinstance(node.value.func, ast.Attribute)
            for base in descendants(node.value.func)
            if isinstance(base, ast.Name)
        }
        return set(_targets(statement)) | (receivers & self._assigned)


def mangled(owner: str, name: str) -> str:
    return f"_{owner.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name


def global_names(tree: ast.stmt | ast.Module) -> set[str]:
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


def bound_names(module: ast.Module) -> set[str]:
    return {name for statement in module.body for name in _targets(statement)}


def _singly(statement: ast.stmt) -> Iterator[ast.stmt]:
    """An import of several names as one for each, since a program may need only some."""
    if not isinstance(statement, Import):
        yield statement
        return
    for alias in statement.names:
        single = copy.copy(statement)
        single.names = [alias]
        yield single


def _bound_by(statement: Import) -> set[str]:
    return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}


def _rebound_in(tree: ast.AST) -> set[str]:
    return {name for node in descendants(tree) if isinstance(node, ast.Global) for name in node.names}


def _holds_container(tree: ast.AST) -> bool:
    return any(isinstance(node, _CONTAINERS) for node in descendants(tree))


def _targets(statement: ast.stmt) -> Iterator[str]:
    """The module's names that a statement binds, or whose items it assigns."""
    waiting: list[ast.AST] = (
        [] if isinstance(statement, ast.FunctionDef | ast.ClassDef | Import) else [statement]
    )
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, Import):
            yield from _bound_by(node)
        elif isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(
            node, ast.Tuple | ast.List | ast.Starred
        ):
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            yield from [node.id] if isinstance(node, ast.Name) else []
        elif not isinstance(node, ast.comprehension):
            waiting += children(node)


def _lifts_a_limit(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Call(ast.Name("hasattr")), [only], []):
            return _lifts_a_limit(only)
        case ast.Expr(ast.Call(ast.Attribute(attr=name) | ast.Name(name))):
            return name in LIMIT_SETTERS
    return False


def _is_inert(statement: ast.stmt) -> bool:
    """A docstring, or a guard that only calls `main`, which has a verdict of its own."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.Expr(ast.Call(ast.Name("main"), [])):
            return True
        case ast.If(_, body, []):
            return all(map(_is_inert, body))
    return False


def _is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _modules(project: Project) -> frozenset[str]:
    """With the folders, which are packages even without `__init__.py`."""
    found = set(map(module_of, project.texts)) if len(project.texts) > 1 else set[str]()
    for path in list(found):
        while path != ".":
            found.add(path := posixpath.dirname(path) or ".")
    return frozenset(found)


def _by_module(file: PythonOutline) -> list[tuple[str, PythonOutline]]:
    return [(module_of(file.path), file)]
