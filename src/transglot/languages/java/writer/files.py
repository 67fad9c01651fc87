"""Java's classes and files. All of a file stands in the class of its name."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from transglot.ir import nodes as n
from transglot.ir.iterators import iterated
from transglot.languages.java.library import EXCEPTIONS, IMPORTS
from transglot.languages.writing.outline import Item, Outline, Piece, Written, tight

if TYPE_CHECKING:
    from transglot.languages.java.writer.objects import JavaWriter  # noqa: F401

_CLONE = """@Override
public {0} clone() {{
    try {{
        return ({0}) super.clone();
    }} catch (CloneNotSupportedException impossible) {{
        throw new AssertionError(impossible);
    }}
}}"""
_INHERITED_CLONE = """@Override
public {0} clone() {{
    return ({0}) super.clone();
}}"""
_BARE = """protected {}() {{
    throw new UnsupportedOperationException("a constructor was not translated");
}}"""
_END = Piece("}", is_tight=True)


def _is_global(item: Item) -> bool:
    return isinstance(item, n.Function) and item.role is n.Role.GLOBALS


def _imports(pieces: Sequence[Piece], own: Collection[str] = ()) -> list[str]:
    words = set(re.findall(r"\w+", " ".join(each.code for each in pieces)))
    return [f"import {IMPORTS[name]}.{name};" for name in words & IMPORTS.keys() if name not in own]


class JavaOutline(Outline["JavaWriter"]):
    def files(self) -> list[Written]:
        bodies = {unit: self._file_class(unit) for unit in self.items}
        written = [self._file(unit, body) for unit, body in bodies.items()]
        if shared := self.helpers(None):
            opened = [
                each._replace(
                    code=re.sub(r"(?m)^(?:private )?(?=static |record |final |class )", "public ", each.code)
                )
                for each in shared
            ]
            head = [Piece(f"package {self.support};"), Piece("public class Support {")]
            pieces = [*head, *tight(opened), _END]
            written.append(Written(f"{self.support}/Support.java", pieces, 1, _imports(opened)))
        return written

    def _file(self, unit: str, body: list[Piece]) -> Written:
        writer = self.writer
        package = writer.packages[unit]
        head = self.ends(unit, "start") + [Piece(f"package {package};")] * bool(package)
        imports = [
            f"import {writer.packages[other]}.{name};"
            for name, other in writer.imported[unit].items()
            if writer.packages[other] != package
        ]
        if writer.is_project and writer.used_in[unit] & writer.helpers.by_name.keys():
            imports.append(f"import static {self.support}.Support.*;")
        own = frozenset({*writer.stems, *(each.name for each in self.module.classes)})
        imports += _imports(body, own)
        return Written(f"{unit}.java", [*head, *body, *self.ends(unit, "end")], len(head), imports, own)

    def _earlier(self, item: Item) -> Sequence[Item]:
        """A static field gets its value in the order of the text."""
        return [each for each in self.reached([item]) if _is_global(each)] if _is_global(item) else ()

    def _file_class(self, unit: str) -> list[Piece]:
        name, host = self.writer.class_names[unit], self.writer.hosts.get(unit)
        items = self.in_order([each for each in self.items[unit] if each is not host], self._earlier)
        if host:
            globals_ = list(filter(_is_global, items))
            rest = self.listed([each for each in items if not _is_global(each)])
            return [*self._opened(host, "public", globals_), *self._with_helpers(unit, rest), _END]
        access = "public " * (
            name == PurePosixPath(unit).name
        )  # Only a public class must bear its file's name.
        return [Piece(f"{access}class {name} {{"), *tight(self._with_helpers(unit, self.listed(items))), _END]

    def _with_helpers(self, unit: str, members: Iterable[Piece]) -> list[Piece]:
        """A constant among them comes first, since the program's static fields may use it."""
        inside, helpers = list(members), self.helpers(unit)
        constants = [each for each in helpers if each.code.endswith(";")]
        return [*constants, *inside, *(each for each in helpers if each not in constants)]

    def class_pieces(self, home: n.Class, depth: int) -> list[Piece]:
        is_static = home.constants is not None or home.is_interface or home in self.writer.records
        return [*self._opened(home, "public" if is_static else "public static"), _END]

    def _opened(self, home: n.Class, modifiers: str, globals_: Sequence[Item] = ()) -> list[Piece]:
        writer, is_record = self.writer, home in self.writer.records
        with writer.writing(home):
            head = writer.documented(home.doc, " ".join([modifiers, *self._head(home), "{"]))
            fields = [(each, f"{writer.declaration(each, None)};") for each in home.fields if not is_record]
            form = _CLONE if writer.cloned.isdisjoint(home.lineage()[1:]) else _INHERITED_CLONE
            clone = [Piece(form.format(writer.type_name(home.type)))] * (home in writer.cloned)
        members = [each for each in self.members[home] if not self._is_implied(each)]
        constants = list(home.constants or ())
        marks = [","] * (len(constants) - 1) + [
            ";" * bool(members or globals_ or home in writer.hosts.values())
        ]
        lines = [(each, each.name + mark) for each, mark in zip(constants, marks, strict=False)]
        inside = [p for each, line in lines for p in self.led(each, Piece(line, is_tight=True))]
        inside += self.listed([*globals_, *filter(_is_global, members)])
        for at, (field, line) in enumerate(fields):
            inside += self.led(field, Piece(line, is_tight=at > 0))
        inside += self.listed([each for each in members if not _is_global(each)])
        inside += [Piece(_BARE.format(home.name))] * self._needs_bare_constructor(home)
        return [*self.led(home, Piece(head, home)), *tight([*inside, *clone])]

    def _needs_bare_constructor(self, home: n.Class) -> bool:
        made = [each for each in self.members[home] if each.is_constructor]
        is_exacting = bool(made) and all(len(each.stated) > len(each.defaults) for each in made)
        return is_exacting and home in self._implicitly_made

    @cached_property
    def _implicitly_made(self) -> set[n.Class]:
        """The ancestors of the classes that are left without any constructor."""
        classes = (each for each in self.writer.module.classes if not each.refusal)
        bare = (home for home in classes if not any(each.is_constructor for each in self.members[home]))
        return {each for home in bare for each in home.lineage()}

    def _is_implied(self, function: n.Function) -> bool:
        home = function.home
        if not function.is_implicit or function.refusal or home is None:
            return False
        if function.is_constructor:
            is_only = sum(each.is_constructor for each in self.members[home]) == 1
            is_idle = not self.writer.braced_body(function) and not function.parameters and is_only
            return is_idle or home in self.writer.records or home.is_interface
        return home.is_interface or (home in self.writer.records and function.special in ("eq", "hash"))

    def _head(self, home: n.Class) -> Iterator[str]:
        writer = self.writer
        name = home.name + writer.bounds(home.type_parameters)
        if home in writer.records:
            yield f"record {name}({', '.join(f'{writer.type_name(e.type)} {e.name}' for e in home.fields)})"
        elif home.is_interface or home.constants is not None:
            yield f"{'interface' if home.is_interface else 'enum'} {name}"
        else:
            lineage = set(home.lineage())
            abstract = (each for one in lineage for each in self.members[one] if each.is_abstract)
            is_open = any(
                not any(o.home in lineage and not o.is_abstract for o in e.overriders) for e in abstract
            )
            yield "abstract " * is_open + f"class {name}"
        extended = [writer.type_name(base) for base in home.bases if not base.of.is_interface]
        if extended := extended or ([EXCEPTIONS[home.failure]] if home.failure else []):
            yield f"extends {extended[0]}"
        kept = [writer.type_name(base) for base in home.bases if base.of.is_interface]
        if (order := home.specials.get("compare")) and order.has_signature and not order.overrides:
            kept.append(f"Comparable<{writer.type_name(order.stated[0].type)}>")
        if (start := home.specials.get("iter")) and (item := iterated(start.result)) and start.has_signature:
            kept.append(f"Iterable<{writer.type_name(item, is_boxed=True)}>")
        if kept := kept + ["Cloneable"] * (home in writer.cloned):
            yield f"{'extends' if home.is_interface else 'implements'} {', '.join(kept)}"
