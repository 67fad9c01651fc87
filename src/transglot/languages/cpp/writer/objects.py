"""Printing C++'s function headers, what it does with objects, and its names for what is not local."""

from collections.abc import Mapping, Sequence
from itertools import count

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import WORDS, families
from transglot.ir.lattice import is_known
from transglot.ir.places import is_place
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import calls, walk
from transglot.languages.cpp.names import RESERVED
from transglot.languages.cpp.writer.classes import template
from transglot.languages.cpp.writer.files import CppOutline
from transglot.languages.cpp.writer.printer import CppPrinter
from transglot.languages.writing.base import INDENT
from transglot.languages.writing.code import POSTFIX, PREFIX, Code, Slot
from transglot.languages.writing.outline import Written
from transglot.passes.console import reads_console
from transglot.passes.effects import Effects, lent_by
from transglot.passes.instances import own_type_parameters, type_arguments
from transglot.passes.objects import class_of
from transglot.passes.ownership import Ownership

_BINARY = {
    "eq": "==",
    "less": "<",
    **{each: each for each in ("+", "-", "*", "/", "%", "&", "|", "^", "<=", ">", ">=")},
}
_OPERATORS = {**_BINARY, "neg": "-", "[]": "[]", "()": "()"}


_GREEDY = (
    "apply begin copy count data distance empty end equal fill find gcd generate get includes max merge "
    "min move next partition prev reduce replace reverse rotate sample search shuffle size sort swap "
    "transform unique visit binary_search is_sorted lower_bound next_permutation upper_bound"
)
_ALGORITHMS = frozenset(_GREEDY.split())


def _gives_generic_optional(function: n.Function) -> bool:
    """Generic code holds what may be null in a `std::optional`, even if that is a pointer."""
    results = (each.result for each in (function, *function.overrides))
    return any(isinstance(each, t.OptionalOf) and isinstance(each.item, t.TypeParameter) for each in results)


class CppWriter(CppPrinter):
    def name_everything(self) -> None:
        for function in self.module.functions:
            if function.special in ("eq", "hash", "text"):
                function.name = WORDS[function.special]
            if function.special:
                function.name = self.namer.joined(function.name)
                function.name += "_" * (function.name in RESERVED)
            if function.this:
                function.this.name = "this"
        super().name_everything()
        self.compared = {
            home
            for home, family in families(self.module.classes).items()
            if any(each.specials.keys() & {"eq", "less", "compare"} for each in family)
        }
        self._starts = count(1)
        for function in self.module.functions:
            if (function.is_abstract or function.overrides or function.overriders) and own_type_parameters(
                function
            ):
                function.refusal = Refusal("a generic method that can be overridden", function.place)
                function.body, function.is_abstract = [], False
        self.separate_overloads(lambda each: (self.is_operator(each), *self.erased(each)))

    def reported_name(self, function: n.Function) -> str:
        return (
            f"{function.home}.operator{_OPERATORS[function.special]}"
            if self.is_operator(function)
            else function.qualified_name
        )

    def scope_of(self, place: Place) -> object:
        return None  # The files of a program are linked together.

    def files(
        self, texts: Mapping[n.Function, str], leads: Mapping[object, str], support: str
    ) -> list[Written]:
        return CppOutline(self, texts, leads, support).files()

    # Types

    def class_name(self, type_: t.Type) -> str:
        """Of the object itself, however it is held."""
        assert isinstance(type_, t.ObjectOf | t.EnumOf)
        inner = ", ".join(map(self.type_name, t.inner_types(type_)))
        return self.outer_name(type_.of) + f"<{inner}>" * bool(inner)

    def type_name(self, type_: t.Type) -> str:
        current = self.current
        if isinstance(type_, t.TypeParameter) and (
            current.name or current.home or current.role is n.Role.GLOBALS
        ):
            known = (*own_type_parameters(current), *getattr(current.home, "type_parameters", ()))
            if all(each.name != type_.name for each in known):
                raise Refusal("a value of any type, outside a template")
        if not isinstance(type_, t.ObjectOf | t.EnumOf):
            return super().type_name(type_)
        name = self.class_name(type_)
        match self.ownership.get(type_.of):
            case Ownership.SHARED:
                return f"std::{self.name('shared_ptr')}<{name}>"
            case Ownership.POOLED:
                return f"{self.name('Ref')}<{name}>" if type_.of in self.compared else f"{name}*"
        return name

    def _pointer(self, value: n.Expr) -> Code:
        """A plain pointer to an object."""
        home = class_of(value.type)
        if value is self.current.this:
            return Code("this")
        if value.type == t.ERROR or (home and home.is_value):
            return Code("&" + Slot(PREFIX).fill(self.code(value)), PREFIX)
        return (
            self.code(value) if self.type_name(value.type).endswith("*") else self.attribute(value, "get()")
        )

    def _object(self, value: n.Expr) -> Code:
        home = class_of(value.type)
        if value is self.current.this:
            return Code("*this", PREFIX)
        return (
            self.code(value)
            if home and home.is_value
            else Code("*" + Slot(PREFIX).fill(self.code(value)), PREFIX)
        )

    # Functions

    def is_operator(self, function: n.Function) -> bool:
        return function.special in _OPERATORS and function.home is not None and function.home.is_value

    def header(self, function: n.Function, is_outside: bool = False, has_defaults: bool = True) -> str:
        """A member's header `is_outside` its class where it is defined apart from its declaration."""
        if function.role is n.Role.ENTRY:
            has_arguments = any(each.op == "arguments" for each in calls(function.body))
            return "int main(int argc, char* argv[])" if has_arguments else "int main()"
        home = function.home
        own = home.type_parameters if home else ()
        generics = template(own_type_parameters(function))
        defaults = [
            f" = {self.initial(each)}" for each in function.defaults if has_defaults and not is_outside
        ]
        defaults = [""] * (len(function.stated) - len(defaults)) + defaults
        listed = ", ".join(
            self.typed(each) + given for each, given in zip(function.stated, defaults, strict=True)
        )
        name = f"operator{_OPERATORS[function.special]}" if self.is_operator(function) else function.name
        if home is None:
            return f"{generics}{self.type_name(function.result)} {name}({listed})"
        scope = f"{self.class_name(home.type)}::" * is_outside
        start = template(own) * is_outside + generics
        if function.is_constructor:
            start += "explicit " * (len(function.stated) == 1 and not is_outside)
            return f"{start}{scope}{home.name}({listed})"
        is_const = function.is_method and home.is_value and function not in self.changing
        result = self.type_name(function.result)
        if class_of(function.result) and _gives_generic_optional(function):
            result = f"std::optional<{result}>"
        result = f"{'const ' * is_const}{result}&" if lent_by(function) else result
        whole = f"{result} {scope}{name}({listed}){' const' * is_const}"
        if is_outside or (generics and function.this):
            return start + whole
        is_virtual = (function.is_abstract or function.overriders) and not function.overrides
        ending = " override" * bool(function.overrides) + " = 0" * function.is_abstract
        return f"{start}{'virtual ' if is_virtual else 'static ' * (not function.this)}{whole}{ending}"

    def block(self, head: str, body: n.Body, closes: bool = True) -> None:
        start = len(self.lines)
        super().block(head, body, closes)
        if head.startswith("int main(") and self._reads_from_main_on():
            self.lines.insert(start + 1, f"{INDENT}std::ios::sync_with_stdio(false);")

    def _reads_from_main_on(self) -> bool:
        """Once a global's value has been read, changing the buffer would lose input."""
        functions = self.module.accepted()
        early = (statement for each in functions if each.role is n.Role.GLOBALS for statement in each.body)
        return reads_console(functions) and not Effects(self.module).of(early).acts

    def opening(self, function: n.Function) -> str:
        listed = ", ".join(filter(None, map(self._initialiser, self._listed(function))))
        return self.header(function) + f" : {listed}" * bool(listed)

    def braced_body(self, function: n.Function) -> n.Body:
        return function.body[len(self._listed(function)) :]

    @staticmethod
    def _listed(function: n.Function) -> n.Body:
        """The first statements of a constructor, as far as its list of initialisers can say them."""
        listed: n.Body = []
        waiting = list(function.home.fields) if function.is_constructor and function.home else []
        for statement in function.body if function.is_constructor else ():
            match statement:
                case n.Evaluate(n.Call("construct", (_, n.Invoke(other)))) if other.home is function.home:
                    waiting = []
                case n.Evaluate(n.Call("construct" | "construct.error")):
                    pass
                case n.Assign(n.Member(whole, field), value) if (
                    whole is function.this and field in waiting and all(e is not whole for e in walk(value))
                ):
                    waiting = waiting[waiting.index(field) + 1 :]
                case _:
                    break
            listed.append(statement)
        return listed

    def _initialiser(self, statement: n.Statement) -> str:
        home = self.current.home
        assert home
        match statement:
            case n.Assign(n.Member(_, field), value):
                if isinstance(value, n.Call) and not value.args and isinstance(value.type, t.Container):
                    return ""
                own, written = f"{self.type_name(field.type)}(", self.text(self.loose(value))
                is_whole = isinstance(value, n.Call) and value.op == "list.filled" and written.startswith(own)
                return f"{field.name}({written[len(own) : -1] if is_whole else written})"
            case n.Evaluate(n.Call("construct", (_, n.Invoke(other, args)))):
                base = next((each for each in home.bases if each.of is other.home), None)
                given = (
                    f"{self.name('passed_on')}<{self.type_name(parameter.type)}>({self.text(each)})"
                    if parameter.passing is n.Passing.REFERENCE and not is_place(each)
                    else self.text(each)
                    for parameter, each in zip(other.stated, self.arguments(other, args), strict=False)
                )
                return f"{self.class_name(base) if base else home.name}({', '.join(given)})" * bool(
                    args or not base
                )
            case n.Evaluate(n.Call(_, (_, message))):
                return f"{self.exception_base(home)}({self.text(message)})"
        return ""

    def exception_base(self, home: n.Class) -> str:
        """`std::exception` itself holds no message."""
        is_named = home.failure and home.failure is not n.Failure.ANY
        return self.thrown_for(home.failure if is_named and home.failure else n.Failure.STATE)

    def at_start(self, call: str) -> str:
        return f"[[maybe_unused]] inline const bool has_started_{next(self._starts)} = ({call}, true);"

    def declared(self, variable: n.Variable, is_deduced: bool) -> str:
        plain = self.typed(variable, is_deduced)
        if variable.home and self.current not in self.inner:
            own = variable.home.type_parameters
            scoped = (
                f"{plain.removesuffix(variable.name)}{self.class_name(variable.home.type)}::{variable.name}"
            )
            return f"{template(own)}inline {scoped}"
        return "static inline " * bool(variable.home) + plain

    # Expressions

    def outer_name(self, named: n.Class | n.Function | n.Variable) -> str:
        current = self.current.home
        if isinstance(named, n.Class):
            self._used.add(named.name)
        elif named.home:
            is_inside = self.current.role is not n.Role.GLOBALS or self.current in self.inner
            if named.home is not current or named.name in self.locals or not is_inside:
                return f"{self.class_name(named.home.type)}::{named.name}"
            return named.name
        return (
            "::" * (named is not current and self.is_hidden(named) and not self._is_base(named)) + named.name
        )

    def _is_base(self, named: object) -> bool:
        return self.current.home is not None and named in self.current.home.lineage()

    def code(self, expr: n.Expr) -> Code:
        if expr is self.current.this and (home := class_of(expr.type)):
            if home.is_value:
                return Code("*this", PREFIX)
            return Code(f"{self.type_name(expr.type)}(this)" if home in self.compared else "this")
        if (
            isinstance(expr, n.Call)
            and expr.op == "not"
            and isinstance(inner := expr.args[0], n.Call)
            and inner.op == "same"
            and inner.args[0].type != t.ANY
        ):
            return self._identity("!=", *inner.args)
        return super().code(expr)

    def _identity(self, symbol: str, *values: n.Expr) -> Code:
        is_plain = class_of(values[0].type) not in self.compared and self.current.this not in values
        left, right = map(self.code if is_plain else self._pointer, values)
        return self.operators.binary(left, symbol, right)

    def _through(self, whole: n.Expr, owner: n.Class | None, name: str, rest: str = "") -> Code:
        if whole is self.current.this:
            # The members of a base that depends on a type parameter are not found by their names alone.
            is_far = owner is not self.current.home and owner is not None and bool(owner.type_parameters)
            return Code("this->" * (name in self.locals or is_far) + name + rest)
        if isinstance(whole, n.Call) and whole.op == "super":
            return Code(f"{self.class_name(whole.type)}::{name}{rest}")
        home = class_of(whole.type)
        return self.attribute(whole, name + rest, "." if home and home.is_value else "->")

    def member(self, member: n.Member) -> Code:
        return self._through(member.whole, member.field.home, member.field.name)

    def _made(self, type_: t.Type, passed: str) -> Code:
        name = self.class_name(type_)
        match self.ownership.get(home) if (home := class_of(type_)) else None:
            case Ownership.SHARED:
                return Code(f"std::{self.name('make_shared')}<{name}>({passed})")
            case Ownership.POOLED:
                made = f"{self.name('make')}<{name}>({passed})"
                return Code(f"{self.name('Ref')}({made})" if home in self.compared else made)
        return Code(f"{name}({passed})")

    def arguments(self, function: n.Function, args: Sequence[n.Expr]) -> Sequence[n.Expr]:
        """A template cannot tell its type from a literal that is no `std::string`."""
        is_deduced = [
            isinstance(each.type, t.TypeParameter) and not function.home for each in function.stated
        ]
        return [
            n.Call("convert", (each,), t.STR)
            if is_open and isinstance(each, n.Literal) and each.type == t.STR
            else each
            for each, is_open in zip(super().arguments(function, args), is_deduced, strict=False)
        ]

    def invocation(self, invoke: n.Invoke, type_: t.Type) -> Code:
        code, home = self._call(invoke, type_), class_of(type_)
        if home and _gives_generic_optional(invoke.function):
            return Code(Slot(POSTFIX).fill(code) + (".value()" if home.is_value else ".value_or(nullptr)"))
        return code

    def _stated_types(self, invoke: n.Invoke, type_: t.Type) -> str:
        """Neither a lambda, a pointer to a subclass nor a result tells a template its types."""
        generics = own_type_parameters(invoke.function)
        plain = (e.type for e in invoke.function.stated if not isinstance(e.type, t.FunctionOf | t.ObjectOf))
        told = {level for each in plain for level in t.nested_types(each)}
        rest = (e.type for e in invoke.function.stated if isinstance(e.type, t.FunctionOf | t.ObjectOf))
        if told.issuperset(generics) and not any(
            level in generics for each in rest for level in t.nested_types(each)
        ):
            return ""
        given = type_arguments(invoke, type_)
        return f"<{', '.join(map(self.type_name, given))}>" if all(map(is_known, given)) else ""

    def _call(self, invoke: n.Invoke, type_: t.Type) -> Code:
        function, passed = invoke.function, self.passed(invoke)
        if function.is_constructor:
            return self._made(type_, passed)
        stated = self._stated_types(invoke, type_)
        if not function.is_method:
            name = self.outer_name(function)
            # A standard type among the arguments brings in the standard function of that name.
            is_standard = any(isinstance(each.type, t.Container | t.Str | t.TupleOf) for each in invoke.args)
            scope = "::" * (is_standard and name in _ALGORITHMS and not function.home)
            return Code(f"{scope}{name}{stated}({passed})")
        whole, *others = invoke.args
        if not self.is_operator(function):
            is_dependent = stated and any(isinstance(e, t.TypeParameter) for e in t.nested_types(whole.type))
            name = "template " * bool(is_dependent and whole is not self.current.this) + function.name
            return self._through(whole, function.home, name, f"{stated}({passed})")
        if function.special in _BINARY:
            return self.operators.binary(self.code(whole), _BINARY[function.special], self.code(others[0]))
        if function.special == "neg":
            return Code("-" + Slot(PREFIX).fill(self.code(whole)), PREFIX)
        return Code(Slot(POSTFIX).fill(self.code(whole)) + passed.join(function.special))

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("same", (one, other)) if one.type == t.ANY:
                return self.attribute(one, f"is({self.text(other)})")
            case n.Call("same", values):
                return self._identity("==", *values)
            case n.Call("same_class", values):
                left, right = (Code(f"{self.name('typeid')}({self._object(each).text})") for each in values)
                return self.operators.binary(left, "==", right)
            case n.Call("is_instance", (value, kind)) if value.type != t.ANY:
                found = Code(
                    f"dynamic_cast<const {self.class_name(kind.type)}*>({self._pointer(value).text})"
                )
                return self.operators.binary(found, "!=", Code("nullptr"))
            case n.Call("downcast", (value,), t.ObjectOf(home)):
                name = self.class_name(expr.type)
                if self.ownership[home] is Ownership.SHARED:
                    return Code(f"std::{self.name('dynamic_pointer_cast')}<{name}>({self.text(value)})")
                if home.is_value:
                    return Code(f"dynamic_cast<const {name}&>({self.text(value)})")
                cast = f"dynamic_cast<{name}*>({self._pointer(value).text})"
                return Code(f"{self.name('Ref')}({cast})" if home in self.compared else cast)
            case n.Call("object.copy", (value,)):
                return self._made(expr.type, self._object(value).text)
        return super().special(expr)
