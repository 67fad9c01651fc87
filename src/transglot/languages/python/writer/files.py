"""Python's classes and modules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.traversal import calls
from transglot.languages.layout import ENTRY
from transglot.languages.python.library import EXCEPTIONS, IMPORTS
from transglot.languages.python.names import STANDARD_NAMES
from transglot.languages.python.writer.modules import module_name
from transglot.languages.writing.outline import Item, Outline, Piece, Written, tight, uses
from transglot.passes.objects import changed_fields, classes_in
from transglot.passes.protocols import all_types
from transglot.passes.recursion import may_recurse_deeply

if TYPE_CHECKING:
    from transglot.languages.python.writer.objects import PythonWriter  # noqa: F401


_DEEPEST = 1_000_000
_ANY_DIGITS = 'if hasattr(sys, "set_int_max_str_digits"):\n    sys.set_int_max_str_digits(0)'
_AS_ITERATOR = """def __iter__(self):
    return self

def __next__(self):
    if not self.{0}():
        raise StopIteration
    return self.{1}()"""


class PythonOutline(Outline["PythonWriter"]):
    def files(self) -> list[Written]:
        self._changed = changed_fields(self.module) if self.module.classes else set()
        self._is_deep = may_recurse_deeply(self.module.accepted())
        bodies = {
            unit: list(self.listed(self.in_order(items, self._earlier))) for unit, items in self.items.items()
        }
        written = [self._file(unit, body) for unit, body in bodies.items()]
        if shared := self.helpers(None):
            written.append(Written(f"{self.support}.py", shared, 0))
        if self.writer.is_project:
            folders = {parent for unit in self.items for parent in PurePosixPath(unit).parents if parent.name}
            written += [Written(f"{each}/__init__.py", [], 0) for each in sorted(folders)]
        return written

    def _own(self, unit: str) -> list[n.Function]:
        return [each for each in self.module.accepted() if self.writer.unit_of(each) == unit]

    def _earlier(self, item: Item) -> Iterable[Item]:
        """What must exist by the time that it is defined."""
        if isinstance(item, n.Function) and item.role is n.Role.GLOBALS:
            later = (e for e in self.members[item.home] if e.role is item.role and e.place > item.place)
            waiting = set(later) if item.home else set()  # Its class reaches them, but they keep their turn.
            return [each for each in self.reached([item]) if each not in waiting]
        functions = self.members[item] if isinstance(item, n.Class) else [item]
        defaults = [n.Function("", each.place, defaults=each.defaults) for each in functions if each.defaults]
        named = (each for each in uses(defaults) if not isinstance(each, n.Class))
        bases = [base.of for base in item.bases] if isinstance(item, n.Class) else []
        return [*bases, *self.reached(filter(None, map(self.item_of, named)))]

    def _file(self, unit: str, body: list[Piece]) -> Written:
        writer, items = self.writer, self.items[unit]
        classes = [each for each in items if isinstance(each, n.Class) and not each.refusal]
        is_program = any(isinstance(each, n.Function) and each.role is n.Role.ENTRY for each in items)
        head = self.ends(unit, "start")
        if any(isinstance(need, n.Class) for each in items for need in self.needs(each)) or classes:
            head.append(Piece("from __future__ import annotations"))
        own = writer.modules.lines(unit, is_late=False)
        if writer.is_project and (helpers := sorted(writer.used_in[unit] & writer.helpers.by_name.keys())):
            own.append(f"from {module_name(self.support)} import {', '.join(map(writer.name, helpers))}")
        late = writer.modules.lines(unit, is_late=True)
        start: list[str] = []
        if is_program and "/" in unit and (own or late):
            writer.used_in[unit].add("Path")
            root = f"str(Path(__file__).resolve().parents[{unit.count('/')}])"
            start.append(f"if not __package__:  # It is run as a script.\n    sys.path.insert(0, {root})")
        start.append("\n".join(own))
        if self._is_deep and (is_program or not writer.is_project or may_recurse_deeply(self._own(unit))):
            start.append(f"sys.setrecursionlimit({_DEEPEST:_})")
        if any(map(_spells_big_integers, self._own(unit))):
            start.append(_ANY_DIGITS)
        generics = dict.fromkeys(each.name for home in classes for each in home.type_parameters)
        writer.used_in[unit].update(["TypeVar"] * bool(generics))
        start.append("\n".join(f'{name} = {writer.name("TypeVar")}("{name}")' for name in generics))
        end = ["\n".join(["# These need this module too, so they come last.", *late])] * bool(late)
        if is_program:
            again = f"    from {module_name(unit)} import {ENTRY}  # the copy that the other modules see\n\n"
            end.append(f'if __name__ == "__main__":\n{again * writer.modules.needs(unit, unit)}    {ENTRY}()')
        pieces = [*head, *map(Piece, filter(None, start)), *self.helpers(unit), *body, *map(Piece, end)]
        code = "".join(each.code for each in pieces)
        words = set(re.findall(r"\w+", code))
        homes = defaultdict[str, list[str]](list)
        for name in sorted(writer.used_in[unit] & IMPORTS.keys()):
            if (spelled := writer.renamed.get(name, name)) in words:
                homes[IMPORTS[name]].append(name + f" as {spelled}" * (spelled != name))
        imports = [f"from {home} import {', '.join(names)}" for home, names in homes.items()]
        # A method of a module's name would keep that from being seen as missing.
        modules = (
            each for each in sorted(writer.used_in[unit]) if STANDARD_NAMES.get(each) == f"import {each}"
        )
        imports += [
            f"import {e}" for e in modules if f"def {e}(" in code and re.search(rf"(?<![\w.]){e}\.", code)
        ]
        return Written(
            f"{unit}.py", pieces + self.ends(unit, "end"), len(head), imports, writer.modules.own_names(unit)
        )

    def function_pieces(self, function: n.Function, before: Item | None, depth: int = 0) -> list[Piece]:
        pieces = super().function_pieces(function, before, depth)
        if found := self.writer.dispatched.get(function):
            with self.writer.writing(function):
                pieces.append(Piece(self.writer.dispatcher(*found), depth=depth))
        return pieces

    def class_pieces(self, home: n.Class, depth: int) -> Iterator[Piece]:
        writer, members = self.writer, self.members[home]
        constructors = [each for each in members if each.is_constructor]
        is_data = (
            getattr(home.specials.get("eq"), "is_implicit", False)
            and [(e.is_implicit, len(e.parameters), e.defaults) for e in constructors]
            == [(True, len(home.fields), [])]
            and not any(base.of.fields for base in home.bases)
            and not self._changed.intersection(home.fields)
            and not any(isinstance(each.type, t.Container) for each in home.fields)
        )
        with writer.writing(home):
            bases = ", ".join(self._bases(home))
            head = (
                f"@{writer.name('dataclass')}(frozen=True)\n" * is_data
                + f"class {home.name}{f'({bases})' * bool(bases)}:"
            )
            lines = [f"{each.name} = {writer.text(value)}" for each, value in (home.constants or {}).items()]
            named = [*(home.constants or ()), *(home.fields if is_data else ())]
            lines += [f"{each.name}: {writer.hint(each)}" for each in home.fields if is_data]
        inside = [Piece(writer.docstring(home.doc), depth=depth + 1)] if home.doc else []
        for at, (variable, line) in enumerate(zip(named, lines, strict=True)):
            inside += self.led(variable, Piece(line, depth=depth + 1, is_tight=at > 0))
        for field in home.fields if not is_data else ():
            if field in self.leads:  # Its comment needs something to stand above.
                with writer.writing(home):
                    line = f"{field.name}: {writer.hint(field)}"
                inside += self.led(field, Piece(line, depth=depth + 1))
        shown = [e for e in members if not (is_data and e.is_implicit and e.special in ("new", "eq", "hash"))]
        inside += self.listed([each for each in shown if not _is_idle(each)], depth + 1)
        if home.is_iterator:
            inside.append(Piece(_AS_ITERATOR.format(*(each.name for each in members)), depth=depth + 1))
        yield from self.led(home, Piece(head, home, depth))
        yield from tight(inside)
        if not any(each.code and not each.code.startswith("#") for each in inside):
            yield Piece("pass", depth=depth + 1, is_tight=True)

    def _bases(self, home: n.Class) -> Iterator[str]:
        writer = self.writer
        if home.constants is not None:
            is_counted = all(isinstance(each.value, int) for each in home.constants.values())
            is_held = any(
                isinstance(level, t.Container) and home in classes_in(level)
                for level in all_types(self.module)
            )
            yield writer.name(
                "IntEnum" if is_counted and is_held else "Enum"
            )  # Only the first can be sorted.
            return
        for base in home.bases:
            if not any(base.of in other.of.lineage() for other in home.bases if other is not base):
                name, bracket, _ = writer.type_name(base).partition("[")
                # A class among the arguments may not be defined yet.
                given = (
                    repr(writer.type_name(e)) if any(classes_in(e)) else writer.type_name(e)
                    for e in base.arguments
                )
                yield f"{name}[{', '.join(given)}]" if bracket else name
        if home.failure:
            yield EXCEPTIONS[home.failure]
        is_abstract = [any(each.is_abstract for each in self.members[one]) for one in home.lineage()]
        if is_abstract[0] and not any(is_abstract[1:]):
            yield writer.name("ABC")
        if home.type_parameters:
            yield f"{writer.name('Generic')}[{', '.join(map(str, home.type_parameters))}]"


def _spells_big_integers(function: n.Function) -> bool:
    """Since 3.10.7, Python turns at most 4,300 digits into text or back unless it is told otherwise."""
    return any(
        each.op in ("int.text", "int.parse") and t.BIG in (each.type, each.args[0].type)
        for each in calls(function.body)
    )


def _is_idle(function: n.Function) -> bool:
    return function.is_constructor and function.is_implicit and not function.body and not function.refusal
