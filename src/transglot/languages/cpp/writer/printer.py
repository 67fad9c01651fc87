"""Printing C++'s statements and expressions."""

import math
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.classes import relatives
from transglot.ir.constants import zero_of
from transglot.ir.flow import completes
from transglot.ir.lattice import required
from transglot.ir.operations import ITEM_ACCESS
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import variables, walk
from transglot.ir.types import Kind, Order, Type
from transglot.languages.cpp.layout import LAYOUT
from transglot.languages.cpp.library import EXCEPTIONS, HELPERS, TABLE, is_inexact
from transglot.languages.cpp.names import C_LIBRARY, RESERVED
from transglot.languages.cpp.writer import lowering
from transglot.languages.writing.base import INDENT, float_text, number_text
from transglot.languages.writing.braces import BraceWriter
from transglot.languages.writing.code import POSTFIX, PREFIX, Code, Slot
from transglot.passes import for_each_function
from transglot.passes.closures import close_over_copies
from transglot.passes.effects import Effects
from transglot.passes.enumerations import spell_out_enumerations
from transglot.passes.guards import guard_operands
from transglot.passes.jumps import use_flags_for_far_jumps
from transglot.passes.keeping import KeptContainers
from transglot.passes.library import Fitter
from transglot.passes.naming import Namer
from transglot.passes.order import forget_unseen_order
from transglot.passes.ownership import choose_ownership
from transglot.passes.protocols import make_keys_hashable
from transglot.passes.representation import DEQUE, HEAP, choose_holdings
from transglot.passes.sharing import Sharing, name_changed_temporaries, refer_to_stored
from transglot.syntax.literals import quote

_SIMPLE: dict[Type, str] = {
    t.VOID: "void", t.BOOL: "bool", t.CHAR: "char", t.F32: "float", t.F64: "double", t.STR: "std::string",
    t.Int(8): "std::int8_t", t.Int(16): "short", t.I32: "int", t.I64: "long long",
    t.Int(8, False): "std::uint8_t", t.Int(16, False): "unsigned short", t.U32: "unsigned",
    t.U64: "unsigned long long",
}  # fmt: skip
_SUFFIXES: dict[Type, str] = {t.I64: "LL", t.U32: "U", t.U64: "ULL"}
_DISPLAYS = ("list.of", "set.of", "map.of", "tuple.of")
_TAKE_BRACES = frozenset(
    {
        "list.append",
        "heap.push",
        "set.add",
        "set.contains",
        "map.contains",
        "map.at",
        "map.get_or",
        "map.ensure",
    }
)
_LISTS = {Kind.MAX_HEAP: "priority_queue", Kind.DEQUE: "deque"}
_LONGEST_TYPE = 36
_STREAM_DIGITS = n.Literal(6, t.I32)


def _is_pointer_to_text(expr: n.Expr) -> bool:
    if isinstance(expr, n.Call) and expr.op == "choose":
        return all(map(_is_pointer_to_text, expr.args[1:]))
    return isinstance(expr, n.Literal) and expr.type == t.STR and "\0" not in str(expr.value)


class CppPrinter(BraceWriter):
    layout, table, helpers, exceptions = LAYOUT, TABLE, HELPERS, EXCEPTIONS
    namer = Namer(RESERVED | {"TextReader", "TextWriter", "BigInt", "argc", "argv"}, "_".join)
    reserved_at_top = C_LIBRARY | {"main"}
    unpacks_in_loops, evaluates_in_order = True, False

    def lower(self) -> None:
        module = self.module
        lowering.refuse_untyped_fields(module)
        lowering.free_enum_members(module)
        make_keys_hashable(module, sorted_too=False)
        spell_out_enumerations(module, lowering.is_cast)
        lowering.widen_equality(module)
        lowering.name_classes(module)
        self.ownership = choose_ownership(module)
        forget_unseen_order(module)
        for_each_function(module, lowering.drop_null_tests)
        self.lower_structure(lowering.wrap_signed)
        self.flatten()
        choose_holdings(module, TABLE, [HEAP, DEQUE])
        effects = Effects(module)
        for_each_function(
            module,
            lambda f: name_changed_temporaries(f, effects),
            guard_operands,
            Fitter(TABLE, lowering.meaning),
        )
        self.flatten()
        for_each_function(module, lowering.spell_out_cleanups, use_flags_for_far_jumps)
        self.lower_statements()
        for_each_function(module, lambda function: refer_to_stored(function, effects))
        effects = Effects(module)
        passing: dict[n.Variable, n.Passing] = {}
        for_each_function(module, KeptContainers(module, effects))
        for_each_function(module, lambda function: passing.update(Sharing(function, effects).passing))
        for function in module.functions:  # A stub has the signature of the method that it overrides.
            model = next((each for each in relatives(function) if not each.refusal), function)
            passing |= {
                p: passing[m]
                for p, m in zip(function.parameters, model.parameters, strict=False)
                if m in passing
            }
        self.changing = {f for f in module.functions if f.is_method and 0 in effects.changed_arguments(f)}
        for variable, _ in effects.of(s for function in module.accepted() for s in function.body).mutated:
            variable.is_constant = False  # Only its name was.
        for variable, how in passing.items():
            variable.passing = how
        for_each_function(module, lambda function: close_over_copies(function, effects))

    def can_switch_on(self, type_: Type) -> bool:
        return isinstance(type_, t.Int | t.Char | t.EnumOf) and type_ != t.BIG

    # Types

    def type_name(self, type_: Type) -> str:
        if name := _SIMPLE.get(type_):
            return name
        inner = ", ".join(map(self.type_name, t.inner_types(type_)))
        match type_:
            case t.ListOf(kind=Kind.MIN_HEAP):
                return f"std::priority_queue<{inner}, std::vector<{inner}>, std::greater<>>"
            case t.ListOf(kind=kind):
                return f"std::{_LISTS.get(kind, 'vector')}<{inner}>"
            case t.MapOf(order=Order.INSERTION):
                return f"{self.name('InsertionMap')}<{inner}>"
            case t.SetOf(key, order) | t.MapOf(key, _, order) if order is not Order.INSERTION:
                is_hashed = order is Order.UNSPECIFIED and isinstance(key, t.Scalar | t.Str) and key != t.BIG
                name = "set" if isinstance(type_, t.SetOf) else "map"
                if order is Order.UNSPECIFIED and any(
                    isinstance(each, t.ObjectOf) for each in t.nested_types(key)
                ):
                    return f"std::unordered_{name}<{inner}, {self.name('Hash')}>"
                return f"std::{'unordered_' * is_hashed}{name}<{inner}>"
            case t.TupleOf(items):
                return f"std::{'pair' if len(items) == 2 else 'tuple'}<{inner}>"
            case t.OptionalOf(t.ObjectOf()):
                return inner
            case t.OptionalOf() | t.UnionOf():
                return f"std::{'optional' if isinstance(type_, t.OptionalOf) else 'variant'}<{inner}>"
            case t.BIG:
                return self.name("BigInt")
            case t.READER | t.WRITER:
                return self.name("TextReader" if type_ == t.READER else "TextWriter")
            case t.TypeParameter(name):
                return name
            case t.FunctionOf(parameters, result):
                return (
                    f"std::function<{self.type_name(result)}({', '.join(map(self.type_name, parameters))})>"
                )
        raise Refusal("a set that keeps its order" if isinstance(type_, t.SetOf) else f"the type {type_}")

    def typed(self, variable: n.Variable, is_deduced: bool = False) -> str:
        name = self.type_name(variable.type)
        name = "auto" if is_deduced and len(name) > _LONGEST_TYPE and not variable.home else name
        if variable.passing is not n.Passing.VALUE:
            return f"{'const ' * (variable.passing is n.Passing.VIEW)}{name}& {variable.name}"
        is_constant = variable.is_constant and not isinstance(variable.type, t.ObjectOf)
        return f"{'const ' * is_constant}{name} {variable.name}"

    # Statements

    def declaration(self, variable: n.Variable, value: n.Expr | None) -> str:
        is_typed = isinstance(value, n.Variable | n.Invoke | n.Member) or (
            isinstance(value, n.Call) and value.op in ITEM_ACCESS
        )
        head = self.declared(variable, is_typed and value is not None and value.type == variable.type)
        if value is None or (
            isinstance(variable.type, t.Container | t.Str)
            and value == zero_of(variable.type)
            and not variable.is_constant
        ):
            return head
        written, own = self.initial(value), f"{self.type_name(variable.type)}("
        if (
            isinstance(value, n.Call)
            and value.op
            in (
                "list.filled",
                "slice",
                "list.from",
                "set.from",
                "heap.from",
                "copy",
                "list.reversed",
                "map.items",
            )
            and written.startswith(own)
            and not variable.home
        ):
            is_copy = value.op == "copy" and "," not in written[len(own) :]
            return f"{head} = {written[len(own) : -1]}" if is_copy else f"{head}{written[len(own) - 1 :]}"
        return f"{head} = {written}"

    def write_Declare(self, statement: n.Declare) -> None:
        variable = statement.variable
        if statement.value and _is_extracted(statement.value) and not variable.is_global:
            self.line(f"{self.declaration(variable, None)};")
            self.write_Assign(n.Assign(variable, statement.value))
        else:
            super().write_Declare(statement)

    def write_Assign(self, statement: n.Assign) -> None:
        target = statement.target
        if _is_extracted(statement.value) and getattr(target, "op", "") != "map.at":
            self.line(f"std::cin >> {self.text(target)};")
        else:
            super().write_Assign(statement)

    def declared(self, variable: n.Variable, is_deduced: bool) -> str:
        return self.typed(variable, is_deduced)

    def initial(self, value: n.Expr) -> str:
        if isinstance(value, n.Call) and value.op in _DISPLAYS:
            return self._braces(value)
        return super().initial(value)

    def _braces(self, display: n.Call) -> str:
        """Braces allow no narrowing, and two of them around text would be taken for a range."""
        items = [self._in_braces(each) for each in display.args]
        if display.op in ("list.of", "set.of") and len(items) == 1 and items[0].startswith("{"):
            items = [self.text(display.args[0])]
        return f"{{{', '.join(items)}}}"

    def _in_braces(self, item: n.Expr) -> str:
        if (
            isinstance(item.type, t.Int)
            and item.type != t.I64
            and is_inexact(item)
            and not isinstance(item, n.Literal)
        ):
            return f"static_cast<{self.type_name(item.type)}>({self.text(item)})"
        if isinstance(item.type, t.Float) or (isinstance(item.type, t.ListOf) and item.type.item == t.STR):
            return self.text(item)
        return self.initial(item)

    def assignment(self, target: n.Expr, value: n.Expr) -> str:
        if (
            isinstance(value, n.Call)
            and value.op in _DISPLAYS
            and value.args
            and isinstance(target, n.Variable)
        ):
            return f"{self.text(target)} = {self._braces(value)}"
        return super().assignment(target, value)

    def compound(self, target: n.Expr, value: n.Expr) -> tuple[str, str] | None:
        """An item of a `std::vector<bool>` can only be assigned to."""
        return (
            None if target.type == t.BOOL and isinstance(target, n.Call) else super().compound(target, value)
        )

    def loop_variable(self, target: n.Expr) -> str:
        if isinstance(target, n.Variable):
            return self.typed(target, is_deduced=not isinstance(target.type, t.TupleOf))
        is_changed = any(each.passing is n.Passing.REFERENCE for each in variables(target))
        return f"{'auto' if is_changed else 'const auto'}& [{self.listing(variables(target))}]"

    def write_Return(self, statement: n.Return) -> None:
        super().write_Return(
            n.Return(zero_of(t.I32))
            if self.current.role is n.Role.ENTRY and not statement.value
            else statement
        )

    def write_Switch(self, switch: n.Switch) -> None:
        self.line(f"switch ({self.text(switch.subject)}) {{")
        self.depth += 1
        for case in switch.cases:
            *others, last = [f"case {self.initial(value)}:" for value in case.values] or ["default:"]
            for label in others:
                self.line(label)
            has_variables = any(isinstance(each, n.Declare) for each in case.body)
            self.line(f"{last} {{" if has_variables else last)
            self.indented(case.body)
            if completes(case.body):
                self.line(f"{INDENT}break;")
            if has_variables:
                self.line("}")
        self.depth -= 1
        self.line("}")

    def write_Throw(self, throw: n.Throw) -> None:
        if throw.detail and throw.detail.type == t.ERROR:
            self.line("throw;")
        elif throw.detail and isinstance(throw.detail.type, t.ObjectOf):
            caught = (h.variable for e in walk(self.current.body) if isinstance(e, n.Try) for h in e.handlers)
            self.line(
                "throw;"
                if any(each is throw.detail for each in caught)
                else f"throw {self.text(throw.detail)};"
            )
        else:
            message = (
                self.text(throw.detail)
                if throw.detail
                else quote("assertion failed" * (throw.failure is n.Failure.ASSERTION))
            )
            self.line(f"throw std::{EXCEPTIONS[throw.failure]}({message});")

    def write_Try(self, statement: n.Try) -> None:
        self.block("try", statement.body, closes=False)
        written: set[str] = set()
        for handler, failures in self.reachable(statement.handlers):
            raised = [
                e for e in walk(handler.body) if isinstance(e, n.Throw) and e.detail is handler.variable
            ]
            name = f" {handler.variable.name}" * (
                variables(handler.body).count(handler.variable) > len(raised)
            )
            names = {
                self.outer_name(e) if isinstance(e, n.Class) else f"std::{EXCEPTIONS[e]}" for e in failures
            }
            for exception in sorted(names - written):
                written.add(exception)
                self.block(f"}} catch (const {exception}&{name})", handler.body, closes=False)
        self.line("}")

    # Expressions

    def literal(self, literal: n.Literal) -> Code:
        value, type_ = literal.value, literal.type
        if value is None and isinstance(held := required(type_), t.ObjectOf):
            return Code(f"{self.type_name(held)}()" if held.of.is_value else "nullptr")
        if type_ in (t.READER, t.WRITER):
            return Code(f"{self.type_name(type_)}()")
        if type_ == t.BIG and isinstance(value, int):
            digits = str(value) if abs(value) < 2**63 else quote(str(value))
            return Code(f"{self.type_name(type_)}({digits})")
        if value is None or isinstance(value, bool):
            return Code("std::nullopt" if value is None else str(value).lower())
        if isinstance(value, str):
            if type_ == t.CHAR and not value.isascii():
                raise Refusal("a character that takes several bytes")
            text = quote(value, "'" if type_ == t.CHAR else '"').replace("'\\000'", "'\\0'")
            return Code(
                f"std::string({text}, {len(value.encode())})" if type_ == t.STR and "\0" in value else text
            )
        if isinstance(value, float):
            limit = (
                f"std::numeric_limits<{_SIMPLE[type_]}>::{'quiet_NaN' if value != value else 'infinity'}()"
            )
            text = (
                float_text(value) + "f" * (type_ == t.F32)
                if math.isfinite(value)
                else "-" * (value < 0) + limit
            )
        elif value in (-(2**31), -(2**63)) and isinstance(type_, t.Int) and not type_.holds(-value):
            return Code("INT_MIN" if type_ == t.I32 else "LLONG_MIN")
        else:
            text = number_text(value, literal.base, "'") + _SUFFIXES.get(type_, "")
        return Code(text, PREFIX if text.startswith("-") else POSTFIX)

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("convert" | "wrap", (value,), type_) if isinstance(type_, t.Scalar):
                return Code(f"static_cast<{self.type_name(type_)}>({self.text(value)})")
            case n.Call("convert", (value,), type_) if isinstance(required(type_), t.ObjectOf):
                return Code(f"static_cast<{self.type_name(type_)}>({self.text(value)})")
            case n.Call("convert", (value,), type_):
                return Code(f"{self.type_name(type_)}({self.text(value)})")
            case n.Call(op) if op in _DISPLAYS:
                return Code(self.type_name(expr.type) + self._braces(expr))
            case n.Call("tuple.get", (whole, n.Literal(int(at)))):
                if len(t.inner_types(whole.type)) == 2:
                    return Code(f"{Slot(POSTFIX).fill(self.code(whole))}.{('first', 'second')[at]}")
                return Code(f"std::get<{at}>({self.text(whole)})")
            case n.Call("apply", (function, *args)):
                return Code(f"{self.text(function)}({self.listing(args)})")
            case n.Lambda(parameters, value) | n.Call("closure", (n.Lambda(parameters, value),)):
                listed = ", ".join(
                    f"{self.type_name(p.type)} {p.name}"
                    if isinstance(p.type, t.Scalar)
                    else f"const auto& {p.name}"
                    for p in parameters
                )
                captures = "&" * any(v not in parameters and not v.is_global for v in variables(value))
                if isinstance(expr, n.Call) and captures:
                    captures = "=, this" if self.current.this in variables(value) else "="
                stated = f" -> {self.type_name(value.type)}" * (
                    is_inexact(value)
                    or isinstance(value.type, t.TupleOf | t.Container | t.OptionalOf)
                    or isinstance(value, n.Block)
                )
                return Code(f"[{captures}]({listed}){stated} {self.lambda_body(value)}")
        return super().special(expr)

    def loose(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("convert", (value,), t.OptionalOf()):
                return self.loose(value)
            case n.Call("convert", (value,), t.UnionOf()):
                return value
            case n.Call("convert", (value,), t.Int()) if value.type == t.BOOL:
                return value
            case n.Call("wrap", (value,), t.Int(int(bits), False)) if (
                bits >= 32 and isinstance(value.type, t.Int) and value.type.bits == bits
            ):
                return value
            case n.Literal(int(value), t.Int(signed=False), base) if t.I32.holds(value):
                return n.Literal(value, t.I32, base)
        return super().loose(expr)

    def relaxed(self, call: n.Call, kinds: Sequence[str]) -> list[n.Expr]:
        args = super().relaxed(call, kinds)
        for at, (arg, kind) in enumerate(zip(call.args, kinds, strict=True)):
            match arg:
                case n.Call("convert", (index,), t.Int(32)) if kind == "i32" and index.type == t.I64:
                    args[at] = index
                case n.Call("convert", (single,)) if kind == "f64" and single.type == t.F32:
                    args[at] = arg  # The function has an overload for single precision.
                case _ if (
                    (kind in ("T", "K", "V") or call.op == "store")
                    and isinstance(arg.type, t.Scalar)
                    and call.op not in ("checked", "nonzero")
                ):
                    args[at] = self.loose(arg)
        return args

    def kinds(self, call: n.Call) -> list[str]:
        """A member function knows what its braces stand for."""
        is_tuple = [isinstance(arg, n.Call) and arg.op == "tuple.of" for arg in call.args]
        return [
            "member" if braced and call.op in _TAKE_BRACES else kind
            for kind, braced in zip(super().kinds(call), is_tuple, strict=True)
        ]

    def relaxed_pair(self, call: n.Call, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        if call.op == "choose" and isinstance(call.type, t.ObjectOf):
            one, other = (
                e if e.type == call.type else n.Call("convert", (e,), call.type) for e in (left, right)
            )
            return one, other
        if call.op in ("min", "max") and not any(
            self.table.classes["inexact"](each) for each in (left, right)
        ):
            return left, right
        if call.op in ("min", "max", "int.gcd"):
            return self.loose(left), self.loose(right)
        if isinstance(left.type, t.Int) and not left.type.signed and call.type == t.BOOL:
            return left, self.loose(right) if isinstance(right, n.Literal) else right
        if (
            call.op == "choose"
            and isinstance(left.type, t.OptionalOf)
            and all(isinstance(each, n.Literal) for each in (left, right))
        ):
            return n.Call("convert", (left,), left.type), right
        if call.type == t.BOOL and _is_pointer_to_text(left) and _is_pointer_to_text(right):
            return n.Call("convert", (left,), t.STR), right
        return super().relaxed_pair(call, left, right)

    def operand(self, expr: n.Expr, kind: str, slot: Slot) -> Code:
        """A literal is no `std::string`, and has neither its members nor its end."""
        if kind == "member" and isinstance(expr, n.Call):
            return Code(self._braces(expr))
        inner = (
            expr.args[0] if kind == "iter" and isinstance(expr, n.Call) and expr.op == "list.from" else expr
        )
        if _is_pointer_to_text(inner) and (slot.least == POSTFIX or kind in ("seq", "iter")):
            return Code(f"std::string({self.text(inner)})")
        return super().operand(expr, kind, slot)

    def items(self, iterable: n.Expr, is_looped: bool = False) -> Code:
        match iterable:
            case n.Call("list.from", (text,)) if _is_pointer_to_text(text):
                return Code(f"std::string({self.text(text)})")
            case n.Call("list.of", args, t.ListOf(t.Int() | t.Char())) if (
                is_looped and args and all(isinstance(a, n.Literal) for a in args)
            ):
                return Code(self._braces(iterable))
        return super().items(iterable, is_looped)

    def concatenation(self, parts: Sequence[n.Expr]) -> Code:
        values = [_letter(part) for part in parts]
        if all(value.type == t.CHAR or _is_pointer_to_text(value) for value in values[:2]):
            values[0] = n.Call("convert", (values[0],), t.STR)
        whole = self.code(values[0])
        for value in values[1:]:
            whole = self.operators.binary(whole, "+", self.code(value))
        return whole

    def appended(self, parts: Sequence[n.Expr]) -> str:
        return self.text(_letter(parts[0])) if len(parts) == 1 else super().appended(parts)

    def printing(self, parts: Sequence[n.Expr], is_error: bool) -> str:
        slot = self.operators.slot("<<", is_left=False)
        return " << ".join(
            [
                f"std::{'cerr' if is_error else 'cout'}",
                *(slot.fill(self.code(_streamed(each))) for each in parts),
            ]
        )


def _is_extracted(value: n.Expr) -> bool:
    """Whether `>>` reads the same number."""
    word = n.Call("read.word", (n.Call("stdin", (), t.READER),), t.STR)
    parsed = (n.Call("int.parse", (word, n.Literal(10, t.I32)), value.type), call("float.parse", word))
    return value.type != t.BIG and value in parsed


def _letter(part: n.Expr) -> n.Expr:
    return part.args[0] if isinstance(part, n.Call) and part.op == "convert" else part


def _streamed(part: n.Expr) -> n.Expr:
    """What a stream turns into this very text."""
    match part:
        case n.Call("int.text", (value,)) if isinstance(value.type, t.Int) and value.type.bits != 8:
            return value
        case n.Call("float.general", (value, digits)) if digits == _STREAM_DIGITS:
            return value
        case n.Literal("\n"):
            return n.Literal("\n", t.CHAR)
    return _letter(part)
