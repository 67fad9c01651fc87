"""Printing Java's statements and expressions."""

import math
import re
from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import is_known, required
from transglot.ir.places import is_pure
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import rewrite, walk
from transglot.ir.types import Kind, Order, Type
from transglot.languages.java.layout import LAYOUT
from transglot.languages.java.library import EXCEPTIONS, HELPERS, TABLE, is_boxed
from transglot.languages.java.names import RESERVED, STANDARD_NAMES, TUPLE_RECORDS
from transglot.languages.java.writer import lowering
from transglot.languages.writing.base import float_text, number_text
from transglot.languages.writing.braces import BraceWriter
from transglot.languages.writing.code import LOOSEST, POSTFIX, PREFIX, Code, Slot
from transglot.passes import for_each_function
from transglot.passes.effects import Effects
from transglot.passes.enumerations import spell_out_enumerations
from transglot.passes.functions import box_references
from transglot.passes.guards import guard_operands
from transglot.passes.instances import instantiate_arithmetic
from transglot.passes.library import Fitter
from transglot.passes.naming import Namer
from transglot.passes.nullability import compare_nulls
from transglot.passes.overflow import merge_wraps
from transglot.passes.protocols import derive_order, make_keys_hashable
from transglot.passes.recursion import may_recurse_deeply
from transglot.passes.representation import ARRAY, DEQUE, HEAP, choose_holdings
from transglot.passes.unpacking import assign_one_by_one
from transglot.syntax.literals import quote

_PRIMITIVES: dict[Type, str] = {
    t.VOID: "void", t.BOOL: "boolean", t.CHAR: "char", t.F32: "float", t.F64: "double", t.Int(8): "byte",
    t.Int(16): "short", t.I32: "int", t.I64: "long", t.Int(8, False): "int", t.Int(16, False): "int",
    t.U32: "long", t.U64: "long",
}  # fmt: skip
_WIDENING = ("byte", "short", "int", "long", "float", "double")
_RECORDS = {count: name for name, count in TUPLE_RECORDS.items()}
_FIELDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_FUNCTIONS = {
    # By the number of parameters, and whether there is a result.
    (0, True): ("Supplier", "get"), (1, True): ("Function", "apply"), (2, True): ("BiFunction", "apply"),
    (0, False): ("Runnable", "run"), (1, False): ("Consumer", "accept"), (2, False): ("BiConsumer", "accept"),
}  # fmt: skip
_TYPED = "with its type arguments"
"""Marks a choice or a method's object, for which Java may have no place to infer those from."""
_BIG_CONSTANTS = {0: "ZERO", 1: "ONE", 2: "TWO", 10: "TEN"}
_OBJECT_METHODS = "clone equals finalize getClass hashCode main notify notifyAll toString wait yield"
_LISTS = {Kind.MIN_HEAP: "PriorityQueue", Kind.MAX_HEAP: "PriorityQueue", Kind.DEQUE: "Deque"}
# A class of `java.util` can be written with its package instead, and most are never written.
_SPELLED_OUT = {name for name, line in STANDARD_NAMES.items() if line != f"import java.util.{name};"} - {
    "var"
}
_NOT_FINITE = {"nan": "NaN", "inf": "POSITIVE_INFINITY", "-inf": "NEGATIVE_INFINITY"}


def with_type_arguments(value: n.Expr) -> n.Expr:
    is_made = isinstance(value, n.Call) and t.inner_types(value.type) and is_known(value.type)
    return n.Call(_TYPED, (value,), value.type) if is_made else value


def _camel_case(words: list[str]) -> str:
    return words[0] + "".join(word[0].upper() + word[1:] for word in words[1:])


class JavaPrinter(BraceWriter):
    layout, table, helpers, exceptions = LAYOUT, TABLE, HELPERS, EXCEPTIONS
    namer = Namer(RESERVED | _SPELLED_OUT | {"STDIN", "TextReader"}, _camel_case)
    reserved_at_top = reserved_in_class = frozenset(_OBJECT_METHODS.split())
    hides_functions, unpacks_in_loops, evaluates_in_order = False, False, True

    stems: set[str]

    def lower(self) -> None:
        module = self.module
        instantiate_arithmetic(module)
        self.is_deep = may_recurse_deeply(module.accepted())
        derive_order(module, "compare")
        make_keys_hashable(module, sorted_too=False)
        spell_out_enumerations(module, lambda op, _: op not in ("enum.value", "enum.with_value"))
        self.lower_structure(lowering.wrap_unsigned)
        box_references(module, lambdas_copy=True)
        compare_nulls(module)
        for_each_function(module, lambda function: rewrite(function.body, merge_wraps))
        self.flatten()
        choose_holdings(module, TABLE, [HEAP, DEQUE, ARRAY])
        effects = Effects(module)
        for_each_function(
            module,
            lambda f: assign_one_by_one(f, effects, self.is_swap),
            lambda f: rewrite(f.body, lowering.box_lambda_parameters),
            lowering.use_builders,
            guard_operands,
            Fitter(TABLE, lowering.meaning),
            lowering.freeze_captures,
        )
        self.flatten()
        self.lower_statements()
        for_each_function(module, lowering.name_labels)

    def can_switch_on(self, type_: Type) -> bool:
        return (
            type_ in (t.CHAR, t.STR)
            or isinstance(type_, t.EnumOf)
            or _PRIMITIVES.get(type_) in ("byte", "short", "int")
        )

    def hidden(self, names: set[str]) -> set[str]:
        # The parameter of a lambda in a row, that of `main`, and the names of classes.
        return {
            name for name in names if name in ("absent", "args") or name[0].isupper() or name in self.stems
        }

    # Types

    def type_name(self, type_: Type, is_boxed: bool = False) -> str:
        if name := _PRIMITIVES.get(type_):
            return {"int": "Integer", "char": "Character"}.get(name, name.capitalize()) if is_boxed else name
        inner = ", ".join(
            self.type_name(each, is_boxed=True) for each in t.inner_types(type_) if each != t.VOID
        )
        match type_:
            case t.Int():
                return "BigInteger"
            case t.Str(is_builder):
                return "StringBuilder" if is_builder else "String"
            case t.ListOf(item, kind=Kind.ARRAY):
                return f"{self.type_name(item)}[]"
            case t.ListOf(kind=kind):
                return f"{self.name(_LISTS.get(kind, 'List'))}<{inner}>"
            case t.SetOf(order=order) | t.MapOf(order=order):
                name = "Set" if isinstance(type_, t.SetOf) else "Map"
                return f"{self.name('Tree' * (order is Order.SORTED) + name)}<{inner}>"
            case t.TupleOf(items) if len(items) in _RECORDS:
                return f"{self.name(_RECORDS[len(items)])}<{inner}>"
            case t.OptionalOf():
                return inner
            case t.ObjectOf(home) | t.EnumOf(home):
                return self.outer_name(home) + (f"<{inner}>" if inner else "")
            case t.READER | t.WRITER:
                return self.name("TextReader" if type_ == t.READER else "PrintStream")
            case t.UnionOf():
                return "Object"
            case t.TypeParameter() if self.current.role is n.Role.GLOBALS:
                raise Refusal("a static member of a generic type")
            case t.TypeParameter(name):
                return name
            case t.FunctionOf():
                return self._interface(type_)[0] + (f"<{inner}>" if inner else "")
        raise Refusal(f"the type {type_}")

    def _interface(self, function: Type) -> tuple[str, str]:
        *parameters, result = t.inner_types(function)
        if (found := _FUNCTIONS.get((len(parameters), result != t.VOID))) is None:
            raise Refusal(f"a function of {len(parameters)} parameters as a value")
        return found

    def spelling(self, name: str, call: n.Expr) -> str:
        if name == "Of" and isinstance(call, n.Call):
            return self._lister(call.args[0] if call.op == "among" else call)
        if name != "New":
            return super().spelling(name, call)
        if isinstance(call.type, t.SetOf | t.MapOf):
            prefix = {Order.UNSPECIFIED: "Hash", Order.INSERTION: "LinkedHash", Order.SORTED: "Tree"}[
                call.type.order
            ]
            return self.name(prefix + ("Set" if isinstance(call.type, t.SetOf) else "Map"))
        kind = self.type_name(call.type).partition("<")[0].rpartition(".")[2]
        deque = "LinkedList" if _may_hold_null(call.type) else "ArrayDeque"
        return self.name({"List": "ArrayList", "Deque": deque}.get(kind, kind))

    def _lister(self, items: n.Expr) -> str:
        """`List.of` rejects a null, and `Arrays.asList` takes a lone one for its array."""
        args = items.args if isinstance(items, n.Call) else ()
        is_new = (isinstance(each, n.Invoke) and each.function.is_constructor for each in args)
        if args and all(isinstance(each, n.Lambda) for each in args):  # They have no type to infer from.
            return f"{self.name('List')}.<{self.type_name(t.inner_types(items.type)[0])}>of"
        if not _may_hold_null(items.type) or all(is_new):
            return f"{self.name('List')}.of"
        return (
            f"{self.name('Arrays')}.asList" if len(args) > 1 else f"{self.name('Collections')}.singletonList"
        )

    # Statements

    def declaration(self, variable: n.Variable, value: n.Expr | None) -> str:
        if variable.type == lowering.BUILDER and isinstance(value, n.Literal) and value.value is not None:
            value = n.Call("convert", (value,), variable.type)
        is_open = variable.is_global and (self.is_project or variable.home is not None)
        access = ("private " if variable.is_private else "public ") * is_open
        modifiers = (
            access
            + "static " * (variable.is_global and not variable.is_field)
            + "final " * variable.is_constant
        )
        head = f"{modifiers}{self.type_name(variable.type)} {variable.name}"
        if (
            isinstance(value, n.Call)
            and value.op == "list.of"
            and value.type == variable.type
            and head.count("[]")
        ):
            return f"{head} = {self._braced(value)}"
        return f"{head} = {self.initial(value)}" if value else head

    def _braced(self, value: n.Expr) -> str:
        if isinstance(value, n.Call) and value.op == "list.of":
            return f"{{{', '.join(map(self._braced, value.args))}}}"
        return self.initial(value)

    def loop_variable(self, target: n.Expr) -> str:
        return f"{self.type_name(target.type)} {self.text(target)}"

    def loop(self, head: str, label: n.Label, body: n.Body, ending: str = "}") -> None:
        if label.name:
            self.line(f"{label.name}:")
        super().loop(head, label, body, ending)

    def assignment(self, target: n.Expr, value: n.Expr) -> str:
        if target.type == lowering.BUILDER and isinstance(value, n.Call) and value.op == "concat":
            return self.text(target) + "".join(
                f".append({self.text(_unwritten(part, True))})" for part in value.args[1:]
            )
        return super().assignment(target, value)

    def effect(self, value: n.Expr) -> str:
        """Only a call can stand alone. Anything else is there to fail."""
        written = super().effect(value)
        is_plain = isinstance(value, n.Call) and is_pure(value) and value.type != t.VOID
        is_call = not is_plain or (written.endswith(")") and self.code(value).precedence == POSTFIX)
        return written if is_call else f"String.valueOf({written})"

    def write_Switch(self, switch: n.Switch) -> None:
        self.line(f"switch ({self.text(switch.subject)}) {{")
        self.depth += 1
        for case in switch.cases:
            labels = (
                e.name if isinstance(e, n.Variable) and isinstance(e.type, t.EnumOf) else self.text(e)
                for e in case.values
            )
            head = f"case {', '.join(labels)} ->" if case.values else "default ->"
            if (
                len(case.body) == 1
                and isinstance(case.body[0], n.Assign | n.Evaluate | n.Throw)
                and not any(isinstance(node, n.Lambda) for node in walk(case.body))
            ):
                self.statements(case.body)
                self.lines[-1] = self.lines[-1].replace(
                    self.lines[-1].lstrip(), f"{head} {self.lines[-1].lstrip()}"
                )
            else:
                self.block(head, case.body)
        self.depth -= 1
        self.line("}")

    def write_Throw(self, throw: n.Throw) -> None:
        if throw.detail and throw.detail.type != t.STR:
            self.line(f"throw {self.text(throw.detail)};")
        else:
            arguments = self.error_arguments(throw.failure, throw.detail)
            self.line(f"throw new {self.name(EXCEPTIONS[throw.failure])}({arguments});")

    def error_arguments(self, failure: n.Failure | None, message: n.Expr | None) -> str:
        """An `UncheckedIOException` needs a cause."""
        if failure is n.Failure.FILE:
            return f"{self.text(message) if message else quote('')}, new {self.name('IOException')}()"
        return self.text(message) if message else ""

    def write_Try(self, statement: n.Try) -> None:
        self.block("try", statement.body, closes=False)
        for handler, failures in self.reachable(statement.handlers):
            # A missing key shows when its null is used.
            names = [
                self.outer_name(each) if isinstance(each, n.Class) else EXCEPTIONS[each] for each in failures
            ]
            names += ["NullPointerException"] * (n.Failure.KEY in failures)
            self.block(
                f"}} catch ({' | '.join(dict.fromkeys(names))} {handler.variable.name})",
                handler.body,
                closes=False,
            )
        if statement.cleanup or not statement.handlers:
            self.block("} finally", statement.cleanup, closes=False)
        self.line("}")

    # Expressions

    def literal(self, literal: n.Literal) -> Code:
        value, type_ = literal.value, literal.type
        if value is None or isinstance(value, bool):
            return Code("null" if value is None else str(value).lower())
        if isinstance(value, str):
            return Code(quote(value, "'" if type_ == t.CHAR else '"'))
        if isinstance(value, float):
            owner = self.type_name(type_, is_boxed=True)
            if not math.isfinite(value):
                return Code(f"{owner}.{_NOT_FINITE[str(value)]}")
            text = float_text(value) + "f" * (type_ == t.F32)
        elif type_ == t.BIG:
            small = f"valueOf({self.text(self.loose(n.Literal(value, t.I64)))})"
            return Code(
                f"BigInteger.{_BIG_CONSTANTS.get(value, small)}"
                if t.I64.holds(value)
                else f'new BigInteger("{value}")'
            )
        else:
            name = _PRIMITIVES[type_]
            text = number_text(value, 16 if value >= 2**63 else literal.base, "_") + "L" * (name == "long")
            if name in ("byte", "short"):
                return Code(f"({name}) {text}", PREFIX)
        return Code(text, PREFIX if text.startswith("-") else POSTFIX)

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("convert", (value,), t.Str(True)):
                return Code(f"new StringBuilder({'' if value == n.Literal('', t.STR) else self.text(value)})")
            case n.Call("wrap", (value,), t.Int(8 | 16 | 32 as bits, False) as type_):
                whole = self._cast(value, type_) if type_ != t.U32 else self.code(value)
                return self.operators.binary(whole, "&", Code(f"0x{'F' * (bits // 4)}{'L' * (bits == 32)}"))
            case n.Call("convert", (value,), t.UnionOf(items)) if (
                isinstance(value.type, t.Scalar) and sum(isinstance(each, t.Scalar) for each in items) > 1
            ):
                # Else a `?:` would bring two kinds of number to one.
                return Code(f"(Object) {Slot(POSTFIX).fill(self.code(value))}", PREFIX)
            case n.Call("convert" | "wrap", (value,), type_):
                return self._cast(value, type_)
            case n.Call(op, (value,)) if op == _TYPED:
                code, inner = self.code(value), self.type_name(expr.type).partition("<")[2]
                return code._replace(text=re.sub(r"^(new [\w.]+<)>", lambda made: made[1] + inner, code.text))
            case n.Call("tuple.of", items):
                name = self.type_name(expr.type)
                # A lambda has no type to infer from.
                if not any(isinstance(each, n.Lambda) for each in items):
                    name = name.partition("<")[0] + "<>"
                return Code(f"new {name}({self.listing(items)})")
            case n.Call("tuple.get", (whole, n.Literal(int(at)))):
                return Code(f"{Slot(POSTFIX).fill(self.code(whole))}.{_FIELDS[at]}()")
            case n.Call("list.filled", (size, item), t.ListOf(kind=kind)) if kind is not Kind.ARRAY:
                copies = f"{self.name('Collections')}.nCopies({self.initial(size)}, {self.text(item)})"
                return Code(f"new {self.spelling('New', expr)}<>({copies})")
            case n.Call("list.filled"):
                return Code(self._new_array(expr), PREFIX)
            case n.Call("apply", (function, *args)):
                return Code(
                    f"{self.text(function)}.{self._interface(function.type)[1]}({self.listing(args)})"
                )
            case n.Lambda(parameters, value):
                listed = parameters[0].name if len(parameters) == 1 else f"({self.listing(parameters)})"
                body = self.lambda_body(value) if isinstance(value, n.Block) else self.text(value)
                return Code(f"{listed} -> {'{}' if value == n.NOTHING else body}", LOOSEST)
        return super().special(expr)

    def _new_array(self, filled: n.Expr) -> str:
        sizes = ""
        while isinstance(filled, n.Call) and filled.op == "list.filled":
            sizes, filled = f"{sizes}[{self.initial(filled.args[0])}]", filled.args[1]
        base, bracket, rest = self.type_name(filled.type).partition("[")
        return f"new {base}{sizes}{bracket}{rest}"

    def _cast(self, value: n.Expr, type_: Type) -> Code:
        source, target, code = _PRIMITIVES.get(required(value.type)), _PRIMITIVES.get(type_), self.code(value)
        if isinstance(type_, t.TypeParameter):
            raise Refusal("a number of a generic type")
        if target is None or source == target:
            return code
        if source == "boolean":
            return self._cast(n.Call("convert", (value,), t.I32), type_)
        is_widening = source in _WIDENING and target in _WIDENING[_WIDENING.index(source) :]
        if source is None or (is_boxed(value) and not is_widening and source != "char"):
            code = Code(f"{Slot(POSTFIX).fill(code)}.{'int' if target == 'char' else target}Value()")
            if target != "char":
                return code
        return Code(f"({target}) {Slot(PREFIX).fill(code)}", PREFIX)

    def loose(self, expr: n.Expr) -> n.Expr:
        if (
            isinstance(expr, n.Literal)
            and isinstance(expr.value, int)
            and _PRIMITIVES.get(expr.type) == "long"
        ):
            expr = (
                n.Literal(expr.value, t.I64, expr.base) if expr.value < 2**31 and expr.type != t.I64 else expr
            )
        return super().loose(expr)

    def relaxed(self, call: n.Call, kinds: Sequence[str]) -> list[n.Expr]:
        if call.op == "choose" and isinstance(call.type, t.Container):
            return [call.args[0], *map(with_type_arguments, call.args[1:])]
        if call.op == "int.text" and self.loose(call.args[0]).type == t.CHAR:
            return list(call.args)  # Without its cast, it would be written as a letter.
        is_array = call.op == "list.of" and isinstance(call.type, t.ListOf) and call.type.kind is Kind.ARRAY
        return list(map(self.loose, call.args)) if is_array else super().relaxed(call, kinds)

    def relaxed_pair(self, call: n.Call, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        one, other = super().relaxed_pair(call, left, right)
        if call.op == "floor_mod":  # Its result has the type of the divisor.
            return one, right
        if (
            not (isinstance(left.type, t.Int) and left.type.signed)
            and call.type != t.BOOL
            and not isinstance(left.type, t.Float)
        ):
            return (
                (left, self.loose(right))
                if isinstance(right, n.Literal) and left.type != t.BIG
                else (left, right)
            )
        # Two objects would be compared as objects, and a generic call has the other choice boxed as it is.
        boxed = is_boxed(one) + is_boxed(other)
        is_exact = boxed > 0 if call.op == "choose" else boxed == 2 and call.op in ("eq", "ne")
        return (left, right) if is_exact else (one, other)

    def concatenation(self, parts: Sequence[n.Expr]) -> Code:
        values = [_unwritten(part) for part in parts]
        if len(values) == 1:
            return self.code(parts[0])
        codes = [Code('""')] * all(value.type != t.STR for value in values[:2]) + list(map(self.code, values))
        whole = codes[0]
        for code in codes[1:]:
            whole = self.operators.binary(whole, "+", code)
        return whole

    def appended(self, parts: Sequence[n.Expr]) -> str:
        return self.text(_unwritten(parts[0])) if len(parts) == 1 else super().appended(parts)

    def printing(self, parts: Sequence[n.Expr], is_error: bool) -> str:
        *rest, last = parts
        ends_line = isinstance(last, n.Literal) and str(last.value).endswith("\n")
        if isinstance(last, n.Literal) and ends_line:
            parts = [*rest, n.Literal(str(last.value)[:-1], t.STR)] if len(str(last.value)) > 1 else rest
        method = f"System.{'err' if is_error else 'out'}.print{'ln' * ends_line}"
        return f"{method}({self.appended(parts) if parts else ''})"


def _unwritten(part: n.Expr, as_letter: bool = False) -> n.Expr:
    """What Java turns into this very text when it is added to a string."""
    match part:
        case n.Call("int.text" | "float.shortest_capital" | "convert", (value,)) if value.type != t.U64:
            return value
        case n.Invoke(method, (value,)) if method.special == "text" and getattr(value, "op", "") != "super":
            return value
        case n.Call("choose", (truth, n.Literal("true"), n.Literal("false"))):
            return truth
        case n.Literal(str(letter)) if as_letter and len(letter) == 1 and letter.isascii():
            return n.Literal(letter, t.CHAR)
    return part


def _may_hold_null(container: Type) -> bool:
    item = t.inner_types(container)[0]
    return isinstance(item, t.OptionalOf) or (isinstance(item, t.ObjectOf) and not item.is_value)
