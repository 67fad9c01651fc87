"""Printing what Python does with objects, and its names for what lies outside a function."""

from collections import Counter
from collections.abc import Mapping

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import by_home, relatives
from transglot.ir.traversal import variables
from transglot.languages.python.library import DUNDERS, IMPORTS
from transglot.languages.python.names import STANDARD_NAMES
from transglot.languages.python.writer.files import PythonOutline
from transglot.languages.python.writer.lowering import lower
from transglot.languages.python.writer.modules import Modules
from transglot.languages.python.writer.overloads import number_overloads
from transglot.languages.python.writer.printer import CONTAINERS, SIMPLE, PythonPrinter
from transglot.languages.writing.code import LOOSEST, PREFIX, Code, Slot
from transglot.languages.writing.outline import Written
from transglot.passes.nullability import nullable_places
from transglot.passes.overloads import merge_twin_constructors, use_defaults_for_overloads

_SYMBOLS = {
    "eq": "==",
    "less": "<",
    **{each: each for each in ("+", "-", "*", "/", "%", "&", "|", "^", "<=", ">", ">=")},
}
_BUILT_INS = {"hash": "hash", "text": "str", "len": "len", "truth": "bool", "iter": "iter"}
_RANKS = {t.BOOL: 0, t.CHAR: 1}


class PythonWriter(PythonPrinter):
    def lower(self) -> None:
        self.merged = merge_twin_constructors(self.module, lambda f: tuple(e.type for e in f.stated))
        self.merged |= use_defaults_for_overloads(self.module)
        lower(self.module)
        self.nullable = nullable_places(self.module)

    def name_everything(self) -> None:
        functions = self.module.functions
        for function in functions:
            if function.special in DUNDERS:
                function.name = f"__{DUNDERS[function.special]}__"
            elif function.special:
                function.name = self.namer.joined(function.name)
            if function.this:
                function.this.name = "self"
        super().name_everything()
        top = {each.name for each in by_home(functions)[None]} | {each.name for each in self.module.classes}
        top |= {v.name for f in functions for v in variables(f.body) if v.is_global and not v.home}
        self.renamed |= {name: f"builtins.{name}" for name in top if STANDARD_NAMES.get(name) == ""}
        self.renamed |= {name: f"{name}_" for name in top & IMPORTS.keys()}
        self.dispatched = number_overloads(self.module)
        self.overloaded.update(
            kin for _, group in self.dispatched.values() for each in group for kin in relatives(each)
        )
        self.modules = Modules(self)

    def reported_name(self, function: n.Function) -> str:
        return f"{function.home}.__init__" if function.is_constructor else function.qualified_name

    def files(
        self, texts: Mapping[n.Function, str], leads: Mapping[object, str], support: str
    ) -> list[Written]:
        return PythonOutline(self, texts, leads, support).files()

    # Overloads

    def dispatcher(self, name: str, group: list[n.Function]) -> str:
        """One function that takes the arguments of any overload."""
        first = group[0]
        lines = [f"@{self.name('staticmethod')}"] * bool(first.home and not first.this)
        lines += [f"def {name}({'self, ' * bool(first.this)}*arguments):", "    match arguments:"]
        counts = Counter(count for function in group for count in _counts(function))
        for function in sorted(group, key=lambda each: [_rank(p.type) for p in each.stated]):
            owner = "self" if function.is_method else function.home and self.outer_name(function.home)
            callee = f"{owner}.{function.name}" if owner else function.name
            for count in _counts(function):
                patterns = ", ".join(
                    self._pattern(e.type, e in self.nullable) if counts[count] > 1 else "_"
                    for e in function.stated[:count]
                )
                made = f"{callee}({'self, ' * function.is_constructor}*arguments)"
                lines += [f"        case [{patterns}]:", f"            return {made}"]
        return "\n".join([*lines, f'    raise TypeError("no overload of {name} takes these arguments")'])

    def _pattern(self, type_: t.Type, is_nullable: bool = False) -> str:
        match type_:
            case t.ListOf(item):
                return f"[] | [{self._pattern(item)}, *_]"
            case t.OptionalOf(item):
                return self._pattern(item, True)
            case t.ObjectOf(home) | t.EnumOf(home):
                name: str | None = self.outer_name(home)
            case _:
                name = SIMPLE.get(type(type_)) or CONTAINERS.get(type(type_))
        return "_" if not name else "int() | " * (name == "float") + f"{name}()" + " | None" * is_nullable

    # Expressions

    def outer_name(self, named: n.Class | n.Function | n.Variable) -> str:
        if not isinstance(named, n.Class) and named.home:
            return f"{self.outer_name(named.home)}.{named.name}"
        if (unit := self.unit_of(named)) == self.unit:
            self._used.update([named.name] * isinstance(named, n.Class))
            return named.name
        spelled = self.modules.spelling(self.unit, unit, named)
        self.name(spelled.partition(".")[0])
        return spelled

    def member(self, member: n.Member) -> Code:
        return self.attribute(member.whole, member.field.name)

    def invocation(self, invoke: n.Invoke, type_: t.Type) -> Code:
        function, passed = invoke.function, self.passed(invoke)
        if function.is_constructor and function.home:
            return Code(f"{self.outer_name(function.home)}({passed})")
        if not function.is_method:
            return Code(f"{self.outer_name(function)}({passed})")
        whole, *others = invoke.args
        if not (isinstance(whole, n.Call) and whole.op == "super") and function not in self.overloaded:
            match function.special, others:
                case special, [other] if special in _SYMBOLS:
                    return self.operators.binary(self.code(whole), _SYMBOLS[special], self.code(other))
                case special, [] if special in _BUILT_INS:
                    return Code(f"{self.name(_BUILT_INS[special])}({self.text(whole)})")
                case "neg", []:
                    return Code("-" + Slot(PREFIX).fill(self.code(whole)), PREFIX)
                case "[]", [_]:
                    return self.attribute(whole, f"[{passed}]", "")
                case "()", _:
                    return self.attribute(whole, f"({passed})", "")
        return self.attribute(whole, f"{function.name}({passed})")

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("is_instance", (value, n.Literal(_, t.ObjectOf(home)))):
                return Code(f"{self.name('isinstance')}({self.text(value)}, {self.outer_name(home)})")
            case n.Call("closure", (n.Lambda(parameters, value), *fixed)):
                listed = [*map(self.text, parameters), *(f"{self.text(e)}={self.text(e)}" for e in fixed)]
                return Code(f"lambda {', '.join(listed)}: {self.text(value)}", LOOSEST)
            case n.Call("super"):
                return Code(f"{self.name('super')}()")
            case n.Call("construct", (this, n.Invoke(other) as made)):
                owner = self.text(this) if other.home is self.current.home else f"{self.name('super')}()"
                name = other.name if other.home is self.current.home else "__init__"
                return Code(f"{owner}.{name}({self.passed(made)})")
            case n.Call("construct.error", (_, message)):
                return Code(f"{self.name('super')}().__init__({self.text(message)})")
            case n.Call("enum.all", _, t.ListOf(item)):
                return Code(f"{self.name('list')}({self.type_name(item)})")
            case n.Call("enum.with_value", (value,)):
                return Code(f"{self.type_name(expr.type)}({self.text(value)})")
            case n.Call("enum.with_name", (name_,)):
                return Code(f"{self.type_name(expr.type)}[{self.text(name_)}]")
        return super().special(expr)


def _counts(function: n.Function) -> range:
    """Of the arguments that it takes."""
    return range(len(function.stated) - len(function.defaults), len(function.stated) + 1)


def _rank(type_: t.Type) -> tuple[int, int]:
    """A pattern that another would swallow comes first."""
    if isinstance(type_, t.ObjectOf):
        return 2, -len(type_.of.lineage())
    return _RANKS.get(
        type_, 1 if isinstance(type_, t.Int) else 4 if isinstance(type_, t.TypeParameter | t.Dynamic) else 3
    ), 0
