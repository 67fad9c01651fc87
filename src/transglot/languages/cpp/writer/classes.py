"""C++'s class definitions."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.languages.writing.outline import Outline, Piece, tight
from transglot.passes.naming import globals_of

if TYPE_CHECKING:
    from transglot.languages.cpp.writer.objects import CppWriter  # noqa: F401

_FROM_LESS = """std::{0} operator<=>({1}) {2}{{
    return {3} ? std::{0}::less : {4} ? std::{0}::greater : std::{0}::equivalent;
}}"""


def template(generics: Iterable[t.Type]) -> str:
    listed = ", ".join(dict.fromkeys(f"typename {each}" for each in generics))
    return f"template <{listed}>\n" if listed else ""


class CppClasses(Outline["CppWriter"]):
    apart: set[n.Function]
    """The members that are defined after their class, or in another file."""

    def keyword(self, home: n.Class) -> str:
        is_closed = any(e.is_private for e in home.fields) or any(e.is_private for e in self.members[home])
        return "class" if is_closed else "struct"

    def class_pieces(self, home: n.Class, depth: int) -> Iterator[Piece]:
        writer = self.writer
        if home.constants is not None:
            yield from self._enumeration(home, home.constants)
            return
        members = [each for each in self.members[home] if not self._is_implied(each)]
        with writer.writing(home):
            head = writer.documented(home.doc, f"{template(home.type_parameters)}{self._head(home)} {{")
            sections = [self._data(home, is_private) for is_private in (False, True)]
            usual, after = list(self._usual(home, members)), list(self._comparisons(home))
        for function in members:
            is_private = function.is_private and not function.is_constructor
            sections[is_private] += self._member(function)
        sections[0] += map(Piece, usual)
        yield from self.led(home, Piece(head, home))
        for label, section in zip(("public:", "private:"), sections, strict=True):
            if section and self.keyword(home) == "class":
                yield Piece(label, is_tight=label == "public:")
            yield from tight(section)
        yield Piece("};", is_tight=True)
        yield from map(Piece, after)

    def _enumeration(self, home: n.Class, constants: dict[n.Variable, n.Literal]) -> Iterator[Piece]:
        yield from self.led(home, Piece(self.writer.documented(home.doc, f"enum class {home.name} {{"), home))
        values = [each.value for each in constants.values()]
        is_stated = values != list(range(len(values))) and all(isinstance(each, int) for each in values)
        for at, (each, value) in enumerate(zip(constants, values, strict=True), 1):
            line = each.name + (f" = {value:d}" if is_stated else "") + "," * (at < len(values))
            yield from self.led(each, Piece(line, is_tight=True))
        yield Piece("};", is_tight=True)

    def _head(self, home: n.Class) -> str:
        def is_met_twice(base: n.Class) -> bool:
            return base.is_interface and any(each.lineage().count(base) > 1 for each in self.module.classes)

        bases = [f"public {'virtual ' * is_met_twice(e.of)}{self.writer.class_name(e)}" for e in home.bases]
        bases += [f"public {self.writer.exception_base(home)}"] * bool(home.failure)
        if home in self.writer.boxed and not bases:
            bases = [f"public virtual {self.writer.name('Object')}::Instance"]
        return f"{self.keyword(home)} {home.name}" + f" : {', '.join(bases)}" * bool(bases)

    def _data(self, home: n.Class, is_private: bool) -> list[Piece]:
        """The fields, and the declarations of the static members that are defined after the class."""
        writer, pieces = self.writer, list[Piece]()
        holders = (each for each in writer.members[home] if each not in writer.inner and each in self.texts)
        for variable in (v for each in holders for v in globals_of(each) if not is_private):
            pieces.append(Piece(f"static {writer.typed(variable)};", is_tight=True))
        # All fields stand together, since they are made in that order.
        if is_private == all(each.is_private for each in home.fields):
            for field in home.fields:
                is_made = isinstance(field.type, t.Container | t.Str | t.Dynamic) or getattr(
                    getattr(field.type, "of", 0), "is_value", False
                )
                pieces += self.led(
                    field, Piece(f"{writer.typed(field)}{'{}' * (not is_made)};", is_tight=True)
                )
        return pieces

    def _is_implied(self, function: n.Function) -> bool:
        if not (function.is_constructor and function.is_implicit and function.home) or function.refusal:
            return False
        with self.writer.writing(function):
            is_idle = self.writer.opening(
                function
            ) == f"{function.home.name}()" and not self.writer.braced_body(function)
        return is_idle and sum(each.is_constructor for each in self.members[function.home]) == 1

    def _member(self, function: n.Function) -> list[Piece]:
        if function not in self.apart:
            return self.function_pieces(function, None)
        pieces = []
        for part in self.parts[function]:
            with self.writer.writing(part):
                is_data = part.role is n.Role.GLOBALS
                pieces.append(
                    self.texts[part]
                    if is_data
                    else self.writer.documented(part.doc, f"{self.writer.header(part)};")
                )
        return self.led(function, Piece("\n".join(pieces)))

    def definition(self, function: n.Function) -> Piece:
        """Of a member, apart from its class."""
        texts = []
        for part in (each for each in self.parts[function] if each.role is not n.Role.GLOBALS):
            with self.writer.writing(part):
                inside, outside = self.writer.header(part), self.writer.header(part, is_outside=True)
            texts.append(outside + self.texts[part].partition(inside)[2])
        return Piece("\n\n".join(texts), function)

    def _usual(self, home: n.Class, members: list[n.Function]) -> Iterator[str]:
        """What the language asks for, and the source had no need of."""
        constructors = [each for each in members if each.is_constructor and self.parts[each]]
        needs_arguments = constructors and all(len(each.stated) > len(each.defaults) for each in constructors)
        if home.is_value and not home.is_exception and needs_arguments:
            yield f"{home.name}() = default;"
        is_extended = any(base.of is home for each in self.module.classes for base in each.bases)
        has_base = home.bases or home.failure or home in self.writer.boxed
        if (is_extended or any(each.is_abstract for each in members)) and not has_base:
            yield f"virtual ~{home.name}() = default;"
        own = {each.name for each in members if each.is_method}
        for base in home.bases:
            hidden = (
                e
                for one in base.of.lineage()
                for e in self.members[one]
                if e.is_method and e.name in own and self.parts[e]
            )
            for name in dict.fromkeys(
                e.name for e in hidden if not e.is_private and all(o.home is not home for o in e.overriders)
            ):
                yield f"using {self.writer.class_name(base)}::{name};"
        order = home.specials.get("compare") or home.specials.get("less")
        if home.is_value and order and self.parts[order]:
            other = f"const {home.name}& other"
            yield self._ordering(order, other, "const ", "{}(other)", ("*this < other", "other < *this"))
            if not home.special("eq"):
                yield f"bool operator==({other}) const {{ return (*this <=> other) == 0; }}"

    def _ordering(self, order: n.Function, listed: str, mark: str, call: str, tests: tuple[str, str]) -> str:
        name = self.writer.name("weak_ordering")
        if order.special == "less":
            return _FROM_LESS.format(name, listed, mark, *tests)
        return f"std::{name} operator<=>({listed}) {mark}{{ return {call.format(order.name)} <=> 0; }}"

    def _comparisons(self, home: n.Class) -> Iterator[str]:
        """Pointers to its objects compare as the objects do."""
        if home.is_value:
            return
        pointer = self.writer.type_name(home.type)
        start, listed = template(home.type_parameters) or "inline ", f"const {pointer}& a, const {pointer}& b"
        if (equality := home.special("eq")) and self.parts[equality.owner or equality]:
            value = f"a.get() && b.get() ? a->{equality.name}(b) : a.get() == b.get()"
            yield f"{start}bool operator==({listed}) {{ return {value}; }}"
        if (order := home.special("compare") or home.special("less")) and self.parts[order]:
            yield start + self._ordering(
                order, listed, "", "a->{}(b)", (f"a->{order.name}(b)", f"b->{order.name}(a)")
            )
