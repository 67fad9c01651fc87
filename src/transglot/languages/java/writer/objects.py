"""Printing Java's methods, what it does with objects, and its names for what lies outside a method."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import is_known
from transglot.ir.traversal import calls
from transglot.languages.java.library import SPECIALS
from transglot.languages.java.names import STANDARD_NAMES
from transglot.languages.java.writer.files import JavaOutline
from transglot.languages.java.writer.printer import JavaPrinter, with_type_arguments
from transglot.languages.writing.base import INDENT
from transglot.languages.writing.code import PREFIX, Code, Slot
from transglot.languages.writing.outline import Written, uses
from transglot.passes.objects import changed_fields, class_of

_ROOT_PACKAGE = "root"


class JavaWriter(JavaPrinter):
    def name_everything(self) -> None:
        module = self.module
        for home in [each for each in module.classes if each.is_iterator]:  # Java has its own.
            module.classes.remove(home)
            for method in self.members[home]:
                method.name = self.namer.joined(method.name)
                module.functions.remove(method)
        self._name_files()
        self.hosts: dict[str, n.Class] = {}
        """For a file, the class of its name, in which all else then stands."""
        for home in module.classes:
            if home.name == self.class_names[unit := self.unit_of(home)] and not home.refusal:
                is_nested_base = any(self.unit_of(base.of) == unit for base in home.bases)
                if is_nested_base or unit in self.hosts:
                    home.name += "_"
                else:
                    self.hosts[unit] = home
        for function in module.functions:
            function.name = SPECIALS.get(function.special, function.name)
            if function.this:
                function.this.name = "this"
        super().name_everything()
        for function in module.functions:
            if function.special and function.special not in SPECIALS:
                function.name = self.namer.joined(function.name)
        self.separate_overloads(self.erased)
        own = {each.name for each in module.classes} | self.stems
        self.renamed |= {
            e: f"java.util.{e}" for e in own if STANDARD_NAMES.get(e) == f"import java.util.{e};"
        }
        self.renamed |= {name: f"{name}_" for name in own & self.helpers.by_name.keys()}
        copies = (each for f in module.accepted() for each in calls(f.body) if each.op == "object.copy")
        self.cloned = {class_of(each.type) for each in copies} if module.classes else set()
        self.records = set(self._records()) if module.classes else set()

    def erased(self, function: n.Function) -> tuple[str, ...]:
        levels = (level for each in function.stated for level in t.nested_types(each.type))
        bounds = {
            e.name: "Comparable" if e.is_ordered else "Object"
            for e in levels
            if isinstance(e, t.TypeParameter)
        }
        return tuple(bounds.get(each) or re.sub(r"<.*>", "", each) for each in super().erased(function))

    def _name_files(self) -> None:
        """What has no package cannot be used from one."""
        units = [file.output for file in self.module.files]
        self.class_names = {unit: self.layout.file_stem(PurePosixPath(unit).name) for unit in units}
        self.stems = set(self.class_names.values())
        self.packages = {
            unit: ".".join(map(self.layout.file_stem, PurePosixPath(unit).parent.parts)) for unit in units
        }
        self.imported = defaultdict[str, dict[str, str]](dict)
        if self.is_project and not all(self.packages.values()):
            self.locate_globals()
            used = defaultdict[str, set[str]](set)
            for function in self.module.functions:
                used[self.unit_of(function)].update(map(self.unit_of, uses([function])))
            for home in self.module.classes:
                used[self.unit_of(home)].update(self.unit_of(base.of) for base in home.bases)
            while lost := {
                e for unit in used if self.packages[unit] for e in used[unit] if not self.packages[e]
            }:
                self.packages.update(dict.fromkeys(lost, _ROOT_PACKAGE))

    def _records(self) -> Iterable[n.Class]:
        changed = changed_fields(self.module)
        extended = {base.of for each in self.module.classes for base in each.bases}
        for home in self.module.classes:
            made = [
                (e.is_implicit, len(e.parameters), e.defaults) for e in self.members[home] if e.is_constructor
            ]
            is_plain = getattr(home.specials.get("eq"), "is_implicit", False) and made == [
                (True, len(home.fields), [])
            ]
            is_alone = (
                home not in extended and all(base.of.is_interface for base in home.bases) and not home.failure
            )
            names = {each.name for each in self.members[home]} | self.reserved_in_class
            if (
                is_plain
                and is_alone
                and not any(each in changed or each.name in names for each in home.fields)
            ):
                yield home

    def is_inner(self, holder: n.Function) -> bool:
        return True

    def files(
        self, texts: Mapping[n.Function, str], leads: Mapping[object, str], support: str
    ) -> list[Written]:
        return JavaOutline(self, texts, leads, support).files()

    # Methods

    def bounds(self, generics: Iterable[t.TypeParameter]) -> str:
        listed = ", ".join(f"{e} extends Comparable<{e}>" if e.is_ordered else e.name for e in generics)
        return f"<{listed}>" if listed else ""

    def header(self, function: n.Function, count: int | None = None) -> str:
        if function.role is n.Role.ENTRY:
            return f"public static void main(String[] {self.name('args')})"
        home, parameters = function.home, function.stated[:count]
        listed = ", ".join(f"{self.type_name(each.type)} {each.name}" for each in parameters)
        access = "private" if function.is_private or (function.owner and not home) else "public"
        types = (
            level
            for each in (*(p.type for p in parameters), function.result)
            for level in t.nested_types(each)
        )
        known = {each.name for each in home.type_parameters} if home and function.this else set()
        generics = dict.fromkeys(e for e in types if isinstance(e, t.TypeParameter) and e.name not in known)
        if function.is_constructor and home:
            own = [each for each in generics if each.name not in {e.name for e in home.type_parameters}]
            return " ".join(filter(None, [access, self.bounds(own), f"{home.name}({listed})"]))
        is_interface = home is not None and home.is_interface
        words = [
            "@Override\n" * (bool(function.overrides) or function.special in SPECIALS)
            + access * (not is_interface),
            "abstract" * (function.is_abstract and not is_interface),
            "static" if not function.this else "default" * (is_interface and not function.is_abstract),
            self.bounds(generics),
            self.type_name(function.result),
            f"{function.name}({f'Object {self._object()}' if function.special == 'eq' else listed})",
        ]
        return " ".join(filter(None, words))

    def _object(self) -> str:
        return "object" + "_" * ("object" in self.locals)

    def definition(self, function: n.Function) -> None:
        """Each default argument is an overload."""
        super().definition(function)
        if function.role is n.Role.ENTRY and self.is_deep and not function.refusal:
            at = self.lines.index(f"{self.header(function)} {{") + 1
            inside = [INDENT + each if each else "" for each in self.lines[at:-1]]
            self.lines[at:-1] = [f"{INDENT}{self.name('withDeepStack')}(() -> {{", *inside, f"{INDENT}}});"]
        if function.special == "eq" and function.home and not function.is_abstract:
            other = function.stated[0]
            test = f"{self._object()} instanceof {self._erased(function.home)} {other.name}"
            at = next(
                at for at, line in enumerate(self.lines) if line.endswith(f"(Object {self._object()}) {{")
            )
            self.lines.insert(at + 1, f"if (!({test})) {{ return false; }}")
        for missing in range(1, len(function.defaults) + 1):
            whole: n.Expr = n.Invoke(
                function, (*function.parameters[:-missing], *function.defaults[-missing:])
            )
            if function.is_constructor and function.this:
                whole = n.Call("construct", (function.this, whole), t.VOID)
            self.line("")
            shorter = replace(function, is_abstract=False, overrides=[])
            self.block(
                self.header(shorter, -missing),
                [n.Evaluate(whole) if whole.type == t.VOID else n.Return(whole)],
            )

    def at_start(self, call: str) -> str:
        return f"static {{ {call}; }}"

    # Expressions

    def _instance_test(self, value: n.Expr, class_name: str) -> Code:
        tested = self.operators.slot("<", is_left=True).fill(self.code(value))
        return Code(f"{tested} instanceof {class_name}", self.operators.level("<"))

    def _erased(self, home: n.Class) -> str:
        unknown = ", ".join("?" * len(home.type_parameters))
        return self.outer_name(home) + f"<{unknown}>" * bool(unknown)

    def _file_class(self, unit: str) -> str:
        name, package = self.class_names[unit], self.packages[unit]
        self.name(name)
        if unit == self.unit:
            return name
        is_taken = name == self.class_names[self.unit] or any(
            each.name == name and self.unit_of(each) == self.unit for each in self.module.classes
        )
        if not is_taken and self.imported[self.unit].setdefault(name, unit) == unit:
            return name
        return f"{package}.{name}".lstrip(".")

    def outer_name(self, named: n.Class | n.Function | n.Variable) -> str:
        if isinstance(named, n.Class) and named.is_iterator:
            return self.name(named.name)
        unit, current = self.unit_of(named), self.current.home
        if not isinstance(named, n.Class) and named.home:
            is_own = current is not None and named.home is current and named.name not in self.locals
            return named.name if is_own else f"{self.outer_name(named.home)}.{named.name}"
        if self.hosts.get(unit) is named:
            return self._file_class(unit)
        is_plain = isinstance(named, n.Class) or not self.is_hidden(named) or self.hosts.get(unit) is current
        if unit == self.unit and is_plain:
            self._used.update([named.name] * isinstance(named, n.Class))
            return named.name
        return f"{self._file_class(unit)}.{named.name}"

    def member(self, member: n.Member) -> Code:
        name = member.field.name
        if member.whole is self.current.this:
            return Code("this." * (name in self.locals) + name)
        return self.attribute(member.whole, name + "()" * (member.field.home in self.records))

    def arguments(self, function: n.Function, args: Sequence[n.Expr]) -> Sequence[n.Expr]:
        """A bare null would fit several overloads."""
        args = super().arguments(function, args)
        return list(map(self._typed_null, args)) if function in self.overloaded else args

    def _typed_null(self, value: n.Expr) -> n.Expr:
        if not (isinstance(value, n.Literal) and value.value is None and is_known(value.type)):
            return value
        visible = {level for each in self.current.parameters for level in t.nested_types(each.type)}
        visible.update(t.nested_types(self.current.this.type) if self.current.this else ())
        generics = (each for each in t.nested_types(value.type) if isinstance(each, t.TypeParameter))
        return n.Call("downcast", (value,), value.type) if visible.issuperset(generics) else value

    def invocation(self, invoke: n.Invoke, type_: t.Type) -> Code:
        function, passed = invoke.function, self.passed(invoke)
        if function.is_constructor and function.home:
            return Code(
                f"new {self.outer_name(function.home)}{'<>' * bool(function.home.type_parameters)}({passed})"
            )
        if not function.is_method:
            return Code(f"{self.outer_name(function)}({passed})")
        if invoke.args[0] is self.current.this:
            return Code(f"{function.name}({passed})")
        return self.attribute(with_type_arguments(invoke.args[0]), f"{function.name}({passed})")

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("is_instance", (value, n.Literal(_, t.ObjectOf(home)))):
                return self._instance_test(value, self._erased(home))
            case n.Call("any.holds", (value, sample)) if isinstance(value.type, t.UnionOf):
                return self._instance_test(
                    value, self.type_name(sample.type, is_boxed=True).partition("<")[0]
                )
            case n.Call("downcast", (value,)):
                return Code(f"({self.type_name(expr.type)}) {Slot(PREFIX).fill(self.code(value))}", PREFIX)
            case n.Call("super", _, t.ObjectOf(home)):
                return Code(f"{self.outer_name(home)}." * home.is_interface + "super")
            case n.Call("construct", (_, n.Invoke(other) as made)):
                return Code(f"{'this' if other.home is self.current.home else 'super'}({self.passed(made)})")
            case n.Call("construct.error", (_, message)):
                failure = self.current.home.failure if self.current.home else None
                return Code(f"super({self.error_arguments(failure, message)})")
            case n.Call("enum.all", _, t.ListOf(item)):
                values = f"{self.name('List')}.of({self.type_name(item)}.values())"
                return Code(f"new {self.name('ArrayList')}<>({values})")
            case n.Call("enum.with_name", (name,)):
                return Code(f"{self.type_name(expr.type)}.valueOf({self.text(name)})")
        return super().special(expr)

    def braced_body(self, function: n.Function) -> n.Body:
        match function.body:
            case [n.Evaluate(n.Call("construct", (_, n.Invoke(other, ())))), *rest] if (
                other.home is not function.home
            ):
                return rest
        return function.body
