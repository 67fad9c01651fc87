"""Python for the checker: code behind `resources/check_driver.py`."""

import ast
import builtins
import copy
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from transglot.languages.harness import (
    IS_RANDOM,
    READS_CLOCK,
    READS_INPUT,
    USES_SYSTEM,
    Driven,
    Entries,
    Probing,
    routines_in,
)
from transglot.languages.outline import Entry, Part, Role, Routine, Signature
from transglot.languages.python.classes import is_abstract
from transglot.languages.python.imports import module_of
from transglot.languages.python.outline import PythonOutline, bound_names, global_names, mangled
from transglot.languages.python.probes import Prober
from transglot.languages.python.signatures import is_decorated
from transglot.languages.python.syntax import SYNTAX
from transglot.languages.running import BuildOptions, CompileError, Place, Unit

_DRIVER = Path(__file__).with_name("resources") / "check_driver.py"
_ALWAYS_DEFINED = frozenset({*dir(builtins), "exit", "quit", "__file__", "__class__"})
_OPERATORS = {"__eq__": "==", "__ne__": "!="}

_Modules = Mapping[PythonOutline, ast.Module]


class PythonHarness(PythonOutline):
    syntax = SYNTAX
    options = BuildOptions({_DRIVER.name: _DRIVER.read_text(encoding="utf-8")}, shares_library=True)
    enforces_types = False
    type_errors = frozenset({"TypeError", "AttributeError"})
    misuse_errors = type_errors | {"IndexError", "UnboundLocalError", "NameError"}
    outside_world = MappingProxyType({
        IS_RANDOM: re.compile(r"\b(import|from) (random|secrets|uuid)\b|\b(random \.|urandom)"),
        READS_CLOCK: re.compile(r"\b(import|from) time\b|\. (now|utcnow|today) \("),
        READS_INPUT: re.compile(r"(?<!\. )\binput \(|\b(stdin|fileinput|(open|read) \( 0)\b"),
        USES_SYSTEM: re.compile(
            r"(?<!\. )\bopen \(|\b(import|from) (os|pathlib|shutil|socket|subprocess|urllib|http|tempfile)\b"
        ),
    })  # fmt: skip
    # A brace with no colon before its end opens a set.
    hash_order = re.compile(r"\b(frozen)?[sS]et [(\[]|\{ [^:{}]+ \}")
    parses_numbers = re.compile(r"\b(int|float) \(|(\bmap \(|=) (int|float)\b")

    def read_entry(self, routine: Routine) -> Entry:
        name, definition = routine.function.name, self.statements.get(routine.part)
        if not isinstance(definition, ast.FunctionDef) or definition.lineno != routine.function.line:
            return Entry(
                Role.FUNCTION,
                name,
                Signature(obstacle=self.error or "it is not a plain function"),
                None,
                routine,
            )
        holder = self.statements.get(routine.part.parent) if routine.part.parent else None
        namesakes = self.project.classes_named(getattr(holder, "name", ""))
        owner = next((each for each in namesakes if each.part is routine.part.parent), None)
        signature = self.signatures.read(definition, is_method=owner is not None)
        if owner is None or is_decorated(definition, "staticmethod", "classmethod"):
            role = Role.FUNCTION
        elif name == "__post_init__" and owner.implicit_constructors:
            role, signature = Role.CONSTRUCTOR, owner.implicit_constructors[0]
        elif is_decorated(definition, "property", "cached_property", "functools.cached_property"):
            role = Role.GETTER
        elif is_decorated(definition, f"{name}.setter"):
            role = Role.SETTER
        else:
            special = {"__init__": Role.CONSTRUCTOR, "__del__": Role.DESTRUCTOR}
            role = special.get(name, Role.METHOD if routine.part.bound_to else Role.LONE_METHOD)
        is_private = name.startswith("_") and not name.endswith("__")
        return Entry(
            role, name, signature, owner, routine, is_private, owner is not None and is_abstract(definition)
        )

    def drive_entries(
        self, entries: Entries, probing: Probing, scripted: bool = True, hollow: Collection[Routine] = ()
    ) -> Driven | CompileError:
        parts = self.needs(part for entry, _ in entries for part in entry.parts)
        callees = [
            (module_of(entry.part.file.path), _spreading(entry), _holders(entry)) for entry, _ in entries
        ]
        variables = {
            name: (module_of(part.file.path), path) for part in parts for name, path in part.variables.items()
        }
        prober = Prober(probing, marks_entrances=scripted)
        return _driven(_modules_with(parts), parts, prober, "serve", callees, variables)

    def drive_program(self, probing: Probing) -> Driven | CompileError:
        modules = {file: file.module for file in self.visible if isinstance(file, PythonOutline)}
        loose = (
            node
            for each in self.module.body
            if not isinstance(each, ast.FunctionDef)
            for node in ast.walk(each)
        )
        if (
            self.main
            and not self.has_top_level_code
            and not any(getattr(node, "id", "") == "main" for node in loose)
        ):
            modules[self] = ast.Module([*self.module.body, *ast.parse("main()").body], [])
        parts = [part for file in modules for part in file.parts]
        return _driven(modules, parts, Prober(probing, marks_entrances=True), "trace", module_of(self.path))

    def undriven(self, parts: Sequence[Part]) -> Driven | CompileError:
        modules = _modules_with(parts)
        return _syntax_error([self, *modules]) or Driven(Unit("pass"), flaw=_undefined_names(modules, parts))


def _callee(entry: Entry) -> str:
    """An expression for a function that does the entry's work."""
    owner = entry.owner.path if entry.owner else ""
    name = mangled(entry.owner.name, entry.name) if entry.owner else entry.name
    match entry.role:
        case Role.CONSTRUCTOR:
            return f"_checker_bare({owner})" if entry.makes_bare else owner
        case Role.CONSTANT:
            return f"lambda: {owner}.{name}"
        case Role.GETTER:
            return f"lambda self: self.{name}"
        case Role.SETTER:
            return f"lambda self, value: _checker_assign(self, {name!r}, value)"
        case Role.METHOD if name in _OPERATORS:
            return f"lambda self, other: self {_OPERATORS[name]} other"
        case Role.METHOD if name == "__iter__":
            return "lambda self: (item for item in self)"
        case Role.METHOD:
            return f"lambda self, *arguments: self.{name}(*arguments)"
        case Role.LONE_METHOD:
            return f"{owner}().{name}"
    return f"{owner}.{name}" if owner else name


def _spreading(entry: Entry) -> str:
    if entry.signature.rest not in entry.signature.parameters:
        return _callee(entry)
    return f"lambda *_arguments: ({_callee(entry)})(*_arguments[:-1], *_arguments[-1])"


def _holders(entry: Entry) -> dict[int, str]:
    return {at: each.held_as for at, each in enumerate(entry.parameters) if each.held_as}


def _modules_with(parts: Sequence[Part]) -> _Modules:
    index = defaultdict[PythonOutline, set[Part]](set)
    for part in parts:
        assert isinstance(part.file, PythonOutline)
        index[part.file].add(part)
    return {file: file.module_with(own) for file, own in index.items()}


def _driven(
    modules: _Modules, parts: Sequence[Part], prober: Prober, job: str, *settings: object
) -> Driven | CompileError:
    if error := _syntax_error(modules):
        return error
    sources, routines = {}, routines_in(parts)
    for file, module in modules.items():
        copies: dict[int, ast.AST] = {}
        if prober.probing is not Probing.NONE or len(file.visible) > 1:
            module = copy.deepcopy(module, copies)
            definitions = (
                (file.statements.get(each.part), each) for each in routines if each.part.file is file
            )
            own = {
                copies.get(id(node)): each for node, each in definitions if isinstance(node, ast.FunctionDef)
            }
            prober.probe(module, own, is_program=settings == (module_of(file.path),))
            module = file.importer.visit(module)
        sources[module_of(file.path)] = ast.unparse(ast.fix_missing_locations(module))
    return Driven(
        Unit(f"import {_DRIVER.stem}\n{_DRIVER.stem}.{job}(*{(sources, *settings)!r})\n"),
        prober.marks,
        prober.count,
        _undefined_names(modules, parts),
    )


def _syntax_error(files: Iterable[PythonOutline]) -> CompileError | None:
    broken = (
        each for file in files for each in file.visible if isinstance(each, PythonOutline) and each.error
    )
    return next((CompileError(file.error, ((file.path, file.error_line),)) for file in broken), None)


def _undefined_names(modules: _Modules, parts: Sequence[Part]) -> CompileError | None:
    found = [each for file, module in modules.items() for each in _undefined_in(file, module, parts)]
    if not found:
        return None
    return CompileError(f"NameError: name {found[0][0]!r} is not defined", tuple(place for _, place in found))


def _undefined_in(
    file: PythonOutline, module: ast.Module, parts: Sequence[Part]
) -> Iterator[tuple[str, Place]]:
    if not any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(module)):
        defined = {name for part in parts if part.file is file and not part.parent for name in part.names}
        missing = global_names(module) - defined - file.rebound - _ALWAYS_DEFINED - bound_names(module)
        for node in ast.walk(module) if missing else ():
            if isinstance(node, ast.Name) and node.id in missing:
                yield node.id, (file.path, node.lineno)


HARNESS = PythonHarness
