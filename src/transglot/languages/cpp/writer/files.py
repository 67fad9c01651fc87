"""C++'s files: an order in which all is declared before it is used, and headers for what other files use."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.languages.cpp.library import INCLUDES
from transglot.languages.cpp.writer.classes import CppClasses, template
from transglot.languages.writing.outline import Item, Piece, Written, uses
from transglot.passes.naming import globals_of
from transglot.passes.objects import classes_in

_PLAIN_FUNCTION = re.compile(r"\A((?://.*\n)*)(?!//|template|struct|class|inline|using)")


def _included(names: set[str], pieces: Iterable[Piece]) -> list[str]:
    written = {name for piece in pieces for name in re.findall(r"std::(\w+)", piece.code)}
    return [INCLUDES[name] for name in (names | written) & INCLUDES.keys()]


def _is_global(item: Item) -> bool:
    return isinstance(item, n.Function) and item.role is n.Role.GLOBALS


def _is_function(item: Item) -> bool:
    return isinstance(item, n.Function) and item.role is not n.Role.GLOBALS


class CppOutline(CppClasses):
    def files(self) -> list[Written]:
        self.apart = set()
        unit_of = self.writer.unit_of
        shared = {
            unit_of(need)
            for unit, items in self.items.items()
            for e in items
            for need in self.needs(e)
            if unit_of(need) != unit
        }
        written = []
        for unit, items in self.items.items():
            self._unit, self._known, self._announced = unit, set[Item](), set[Item]()
            written += self._with_header(unit, items) if unit in shared else [self._alone(unit, items)]
        if helpers := self.helpers(None):
            inline = [each._replace(code=_PLAIN_FUNCTION.sub(r"\1inline ", each.code)) for each in helpers]
            everyone = {name for names in self.writer.used_in.values() for name in names}
            lines = _included(everyone, inline)
            written.append(Written(f"{self.support}.hpp", [Piece("#pragma once"), *inline], 1, lines))
        return written

    # Order

    def _complete(self, item: Item) -> list[Item]:
        """What must be defined before it, and not only declared."""
        if isinstance(item, n.Function):
            needs = self.reached([item])[1:] if _is_global(item) else self.needs(item)
            own = self.needs(item)
            return [each for each in needs if _is_global(each) or (isinstance(each, n.Class) and each in own)]
        held = [each for field in item.fields for each in classes_in(field.type) if each.is_value]
        defaults = [n.Function("", item.place, defaults=each.defaults) for each in self.members[item]]
        enumerations = [
            each for each in self.needs(item) if isinstance(each, n.Class) and each.constants is not None
        ]
        given = filter(None, (self.item_of(each) for each in uses(defaults) if not isinstance(each, n.Class)))
        return [
            each for each in (*(b.of for b in item.bases), *held, *enumerations, *given) if each is not item
        ]

    def _ordered(self, items: Sequence[Item]) -> list[Item]:
        """A class also comes after what its methods use, unless that in turn needs the class."""
        started: set[Item] = set()

        def is_free(item: Item, seen: set[Item]) -> bool:
            seen.add(item)
            waits = item in started and item not in done
            return not waits and all(
                each in seen or each in done or is_free(each, seen) for each in self._complete(item)
            )

        def earlier(item: Item) -> Iterator[Item]:
            started.add(item)
            yield from self._complete(item)
            if isinstance(item, n.Class):
                yield from (
                    each for each in self.needs(item) if not _is_function(each) and is_free(each, set())
                )
            done.add(item)

        done: set[Item] = set()
        return self.in_order(items, earlier)

    def _announce(self, needs: Iterable[Item]) -> Iterator[Piece]:
        """Declarations of those that are not defined yet."""
        writer, lines = self.writer, []
        waiting = [each for each in needs if each not in self._known]
        for function in (each for each in waiting if isinstance(each, n.Function) and _is_function(each)):
            types = (function.result, *(each.type for each in function.parameters))
            waiting += [home for each in types for home in classes_in(each) if home not in self._known]
        for item in sorted(dict.fromkeys(waiting), key=_is_function):
            if item in self._announced or _is_global(item):
                continue
            if isinstance(item, n.Class):
                kind = "enum class" if item.constants is not None else self.keyword(item)
                lines.append(f"{template(item.type_parameters)}{kind} {item.name};")
            elif item in self.texts and writer.unit_of(item) == self._unit:
                with writer.writing(item):
                    lines.append(f"{writer.header(item)};")
            self._announced.add(item)
        if lines:
            yield Piece("\n".join(lines))

    def function_pieces(self, function: n.Function, before: Item | None, depth: int = 0) -> list[Piece]:
        """A default is stated only once, and a helper is announced if it calls its owner."""
        pieces = super().function_pieces(function, before, depth)
        code, parts, writer = pieces[-1].code, self.parts[function], self.writer
        early = [
            callee
            for at, part in enumerate(parts if len(parts) > 1 and not function.home else ())
            for callee in uses([part])
            if isinstance(callee, n.Function) and callee in parts[at + 1 :] and callee not in self._announced
        ]
        for each in dict.fromkeys(early):
            with writer.writing(each):
                pieces.insert(0, Piece(f"{writer.header(each, has_defaults=False)};"))
        if function in self._announced and function.defaults:
            with writer.writing(function):
                code = code.replace(writer.header(function), writer.header(function, has_defaults=False), 1)
        return [*pieces[:-1], pieces[-1]._replace(code=code)]

    # Files

    def _alone(self, unit: str, items: Sequence[Item]) -> Written:
        self._known = {
            need for each in items for need in self.needs(each) if self.writer.unit_of(need) != unit
        }
        includes = self._includes(unit, self._known)
        body: list[Piece] = []
        late: list[n.Function] = []
        before = None
        for item in self._ordered(items):
            body += self._announce(self.needs(item))
            self._known.add(item)
            if isinstance(item, n.Class):
                late += (
                    e
                    for e in self.members[item]
                    if self._can_part(e) and not self._known.issuperset(self._complete(e))
                )
                self.apart.update(late)
            body += self.listed([item]) if isinstance(item, n.Class) else self.function_pieces(item, before)
            for member in [each for each in late if self._known.issuperset(self._complete(each))]:
                late.remove(member)
                body.append(self.definition(member))
            before = item
        return self._written(
            f"{unit}.cpp", unit, self.ends(unit, "start"), [*includes, *self.helpers(unit), *body]
        )

    def _can_part(self, member: n.Function) -> bool:
        return _is_function(member) and not member.is_abstract and bool(self.parts[member])

    def _with_header(self, unit: str, items: Sequence[Item]) -> list[Written]:
        """The header holds the classes, globals and templates, and declares the rest."""
        ordered = self._ordered([each for each in items if not _is_function(each)])
        functions = [each for each in items if isinstance(each, n.Function) and _is_function(each)]
        members = [
            e
            for home in ordered
            if isinstance(home, n.Class)
            for e in self.members[home]
            if self._can_part(e)
        ]
        self.apart.update(each for each in members if not self._is_implied(each))
        members = [each for each in members if each in self.apart]
        generic = [each for each in (*members, *functions) if self._is_template(each)]
        first = {
            need
            for each in ordered
            for need in (self._complete(each) if isinstance(each, n.Class) else self.needs(each))
        }
        first |= {
            e for f in functions for e in self.needs(f) if isinstance(e, n.Class) and e.constants is not None
        }
        first |= {e for f in functions if f.defaults for e in self.needs(f)}
        self._known = {each for each in first if self.writer.unit_of(each) != unit}
        body = self._includes(unit, self._known)
        for before, item in zip([None, *ordered], ordered, strict=False):
            body += self._announce(self._declared_with(item))
            self._known.add(item)
            if isinstance(item, n.Class):
                body += self.listed([item])
            else:
                body += map(self._inline, self.function_pieces(item, before))
        body += self._announce(each for each in functions if each.role is not n.Role.ENTRY)
        body += self._includes(
            unit, {need for each in generic for need in self.needs(each)} - self._known, False
        )
        rest = [Piece(f'#include "{posixpath.basename(unit)}.hpp"')]
        rest += self._includes(
            unit, {need for each in items for need in self.needs(each)} - self._known, False
        )
        for each in (*members, *functions):
            pieces = [self.definition(each)] if each.home else self.function_pieces(each, None)
            (body if each in generic else rest).extend(pieces)
        header = self._written(f"{unit}.hpp", unit, [*self.ends(unit, "start"), Piece("#pragma once")], body)
        return [header, self._written(f"{unit}.cpp", unit, rest[:1], rest[1:])]

    def _declared_with(self, item: Item) -> list[Item]:
        """What a header needs at least a declaration of."""
        if isinstance(item, n.Function):
            return self.needs(item)
        types = [each.type for each in item.fields]
        for member in (part for each in self.members[item] for part in self.parts[each]):
            types += [member.result, *(each.type for each in member.parameters)]
        types += [v.type for each in self.writer.members[item] for v in globals_of(each)]
        return [home for each in types for home in classes_in(each) if home is not item]

    def _inline(self, piece: Piece) -> Piece:
        """A global, and the function that makes it, may be in many files at once."""
        if not isinstance(piece.about, n.Function):
            return piece
        texts = (self.texts[each] for each in self.parts[piece.about])
        marked = (re.sub(r"(?m)^(?!inline|template|\[\[|//|/\*|[\s}]|$)", "inline ", each) for each in texts)
        return piece._replace(code="\n\n".join(marked))

    @staticmethod
    def _is_template(function: n.Function) -> bool:
        types = (function.result, *(each.type for each in function.parameters))
        is_generic = any(
            isinstance(level, t.TypeParameter) for each in types for level in t.nested_types(each)
        )
        return is_generic or bool(function.home and function.home.type_parameters)

    def _includes(self, unit: str, needs: Iterable[Item], with_helpers: bool = True) -> list[Piece]:
        writer = self.writer
        others = sorted({writer.unit_of(each) for each in needs} - {unit})
        has_helpers = any(names & writer.helpers.by_name.keys() for names in writer.used_in.values())
        others += [self.support] * (with_helpers and writer.is_project and has_helpers)
        folder = posixpath.dirname(unit) or "."
        lines = [f'#include "{posixpath.relpath(each, folder)}.hpp"' for each in others]
        return [Piece("\n".join(lines))] if lines else []

    def _written(self, path: str, unit: str, head: list[Piece], body: list[Piece]) -> Written:
        lines = _included(self.writer.used_in[unit], [*head, *body])
        ending = self.ends(unit, "end") if path.endswith(".cpp") else []
        return Written(path, [*head, *body, *ending], len(head), lines)
