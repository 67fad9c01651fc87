"""Printing Python's statements and expressions."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.lattice import is_mutable
from transglot.ir.places import rebound
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import code_of, variables, walk
from transglot.ir.types import Type
from transglot.languages.layout import ENTRY
from transglot.languages.python.layout import LAYOUT
from transglot.languages.python.library import EXCEPTIONS, HELPERS, TABLE
from transglot.languages.python.names import RESERVED
from transglot.languages.python.writer.formats import REAL_FORMATS, with_specification
from transglot.languages.python.writer.orders import MAKING, Orders, searched
from transglot.languages.writing.base import Writer, float_text, number_text
from transglot.languages.writing.code import LOOSEST, POSTFIX, PREFIX, Code, Operators, Slot
from transglot.passes.effects import captures
from transglot.passes.naming import Namer
from transglot.syntax.literals import quote

_OPERATORS = Operators(
    [
        "=",
        "for",
        "if, else",
        "or",
        "and",
        "==, !=, <, <=, >, >=, in, not in, is, is not",
        "|",
        "^",
        "&",
        "<<, >>",
        "+, -",
        "*, /, //, %",
        "**",
    ],
    prefixes={"not": "==", "del": "="},
    unclear={"or": "and", "==": "| ^ & <<", "| ^ &": "| ^ & << + *", "<<": "+ *"},
)
SIMPLE: dict[type, str] = {
    t.Void: "None",
    t.Bool: "bool",
    t.Int: "int",
    t.Float: "float",
    t.Char: "str",
    t.Str: "str",
}
CONTAINERS: dict[type, str] = {t.ListOf: "list", t.SetOf: "set", t.MapOf: "dict", t.TupleOf: "tuple"}
_IMPORTED = "bisect builtins cmp_to_key ctypes decimal deque heapq math re sys time"
_LONGEST_FIELD = 60
_LAZY_CONSUMERS = frozenset(
    {"list.sum", "list.min", "list.max", "list.any", "list.all", "list.sorted", "str.join", "str.from_chars"}
)


def _snake_case(words: list[str]) -> str:
    return "_".join(words)


class PythonPrinter(Writer):
    layout, table, helpers, operators = LAYOUT, TABLE, HELPERS, _OPERATORS
    namer = Namer(RESERVED | {"STDIN", "TextReader"}, _snake_case)
    reserved_at_top = frozenset({ENTRY, *_IMPORTED.split()})
    nullable: set[n.Variable | n.Function]

    # Types

    def type_name(self, type_: Type) -> str:
        inner = list(map(self.type_name, t.inner_types(type_)))
        match type_:
            case t.ListOf(kind=t.Kind.DEQUE):
                return f"deque[{inner[0]}]"
            case t.SetOf(t.ListOf(item)) | t.MapOf(t.ListOf(item)):
                inner[0] = f"tuple[{self.type_name(item)}, ...]"
            case t.OptionalOf():
                return f"{inner[0]} | None"
            case t.ObjectOf(home) | t.EnumOf(home):
                return self.outer_name(home) + (f"[{', '.join(inner)}]" if inner else "")
            case t.TypeParameter(name) if self.current.home and name in map(
                str, self.current.home.type_parameters
            ):
                return name
            case t.READER | t.WRITER:
                return self.name("TextReader" if type_ == t.READER else "TextIO")
            case t.UnionOf():
                return " | ".join(dict.fromkeys(inner))
            case t.FunctionOf():
                return f"Callable[[{', '.join(inner[:-1])}], {inner[-1]}]"
        if kind := CONTAINERS.get(type(type_)):
            return f"{self.renamed.get(kind, kind)}[{', '.join(inner)}]"
        return SIMPLE.get(type(type_), "Any")

    # Functions

    def hint(self, named: n.Variable | n.Function) -> str:
        """Of a variable, or of a function's result."""
        type_ = named.type if isinstance(named, n.Variable) else named.result
        return self.type_name(type_) + " | None" * (isinstance(type_, t.ObjectOf) and named in self.nullable)

    def header(self, function: n.Function) -> str:
        if function.role is n.Role.ENTRY:
            return f"def {ENTRY}() -> None"
        defaults = [""] * (len(function.stated) - len(function.defaults))
        defaults += [
            " | None = None" if _is_late(each, function) else f" = {self.text(each)}"
            for each in function.defaults
        ]
        listed = [function.this.name] if function.this else []
        listed += [
            f"{each.name}: {'object' if function.special == 'eq' else self.hint(each)}{default}"
            for each, default in zip(function.stated, defaults, strict=True)
        ]
        result = "None" if function.is_constructor else self.hint(function)
        return f"def {function.name}({', '.join(listed)}) -> {result}"

    def definition(self, function: n.Function) -> None:
        self._captures, self._hinted = captures(function), set[n.Variable]()
        if function.role is n.Role.GLOBALS:
            return self.statements(function.body)
        if function.home and not function.this:
            self.line(f"@{self.name('staticmethod')}")
        if function.is_abstract:
            self.line(f"@{self.name('abstractmethod')}")
        return self._define(function)

    @staticmethod
    def docstring(doc: str) -> str:
        text = re.sub(r'"(?="|$)', r'\\"', doc.replace("\\", "\\\\").replace("\0", " "))
        return f'"""{text}{chr(10) * (chr(10) in text)}"""'

    def _define(self, function: n.Function) -> None:
        self.line(f"{self.header(function)}:")
        self.depth += 1
        if function.doc:
            self.line(self.docstring(function.doc))
        if function.special == "eq" and function.home:
            test = f"{self.name('isinstance')}({function.stated[0].name}, {self.outer_name(function.home)})"
            self.line(f"if not {test}:\n    return NotImplemented")
        assigned = dict.fromkeys(rebound(function.body))
        for keyword, names in (
            ("global", [v.name for v in assigned if v.is_global and self.text(v) == v.name]),
            ("nonlocal", [v.name for v in assigned if v in self._captures.get(function, ())]),
        ):
            if names:
                self.line(f"{keyword} {', '.join(names)}")
        for each, default in reversed(
            list(zip(function.stated[::-1], function.defaults[::-1], strict=False))
        ):
            if _is_late(default, function):
                self.line(f"if {each.name} is None:\n    {each.name} = {self.text(default)}")
        self.depth -= 1
        self.suite(function.body)

    # Statements

    def suite(self, body: n.Body, head: str = "") -> None:
        if head:
            self.line(f"{head}:")
        self.indented(body)
        if all(isinstance(each, n.Declare) and each.value is None for each in code_of(body)):
            self.line("    pass")

    def write_Define(self, statement: n.Define) -> None:
        # Its hints are evaluated among the variables around it.
        self._used.update(re.findall(r"\w+(?=\[| \|)", self.header(statement.function)))
        self._define(statement.function)

    def write_Declare(self, statement: n.Declare) -> None:
        variable, value = statement.variable, statement.value
        if value is None:
            return
        needs_hint = _says_little(value)
        is_outside = variable.home and self.current not in self.inner
        name = self.text(variable) if is_outside else variable.name
        self.line(
            f"{name}{f': {self.hint(variable)}' * (needs_hint and not is_outside)} = {self.text(value)}"
        )

    def write_Assign(self, statement: n.Assign) -> None:
        target, value = statement.target, statement.value
        if isinstance(target, n.Member) and self.current.is_constructor and target.field not in self._hinted:
            self._hinted.add(target.field)
            if target.whole is self.current.this and (_says_little(value) or target.field in self.nullable):
                return self.line(f"{self.text(target)}: {self.hint(target.field)} = {self.text(value)}")
        return self.line(self.assignment(target, value))

    def assignment(self, target: n.Expr, value: n.Expr) -> str:
        if isinstance(target, n.Call) and target.op == "tuple.of":
            return f"{self._bare(target)} = {self._bare(value)}"
        if isinstance(target.type, t.Container) or not self.compound(target, value):
            # `+=` would change a list for its other names too.
            return f"{self.text(target)} = {self.text(value)}"
        return super().assignment(target, value)

    def _bare(self, expr: n.Expr) -> str:
        return (
            self.listing(expr.args) if isinstance(expr, n.Call) and expr.op == "tuple.of" else self.text(expr)
        )

    def write_Evaluate(self, statement: n.Evaluate) -> None:
        self.line(self.effect(statement.value))

    def write_If(self, statement: n.If, keyword: str = "if") -> None:
        match statement:
            case n.If(n.Call("not", (claim,)), [n.Throw(n.Failure.ASSERTION, None)], []) if keyword == "if":
                return self.line(f"assert {self.condition(claim)}")
        self.suite(statement.body, f"{keyword} {self.condition(statement.condition)}")
        match statement.otherwise:
            case [*remarks, n.If() as chained] if not code_of(remarks):
                self.statements(remarks)
                self.write_If(chained, "elif")
            case [_, *_]:
                self.suite(statement.otherwise, "else")
        return None

    def write_Loop(self, loop: n.Loop) -> None:
        self.suite(loop.body, f"while {self.condition(loop.condition)}")

    def write_ForEach(self, loop: n.ForEach) -> None:
        is_unused = (
            isinstance(loop.target, n.Variable)
            and loop.target not in variables(loop.body)
            and variables(self.current.body).count(loop.target) == 1
        )
        self.suite(
            loop.body,
            f"for {'_' if is_unused else self._bare(loop.target)} in {self.items(loop.iterable).text}",
        )

    def write_Switch(self, switch: n.Switch) -> None:
        self.line(f"match {self.text(switch.subject)}:")
        self.depth += 1
        for case in switch.cases:
            self.suite(case.body, f"case {' | '.join(map(self.text, case.values)) or '_'}")
        self.depth -= 1

    def write_Jump(self, jump: n.Jump) -> None:
        self.line("continue" if jump.goes_on else "break")

    def write_Return(self, statement: n.Return) -> None:
        self.line(f"return {self._bare(statement.value)}" if statement.value else "return")

    def write_Throw(self, throw: n.Throw) -> None:
        if throw.detail and throw.detail.type == t.ERROR:
            self.line("raise")
        elif throw.detail and isinstance(throw.detail.type, t.ObjectOf):
            self.line(f"raise {self.text(throw.detail)}")
        else:
            self.line(
                f"raise {EXCEPTIONS[throw.failure]}"
                + (f"({self.text(throw.detail)})" if throw.detail else "")
            )

    def write_Try(self, statement: n.Try) -> None:
        self.suite(statement.body, "try")
        for handler in statement.handlers:
            names = ", ".join(
                self.outer_name(e) if isinstance(e, n.Class) else EXCEPTIONS[e] for e in handler.failures
            )
            raised = [
                e for e in walk(handler.body) if isinstance(e, n.Throw) and e.detail is handler.variable
            ]
            is_read = variables(handler.body).count(handler.variable) > len(raised) * (
                handler.variable.type == t.ERROR
            )
            self.suite(
                handler.body,
                f"except {f'({names})' if ',' in names else names}"
                + f" as {handler.variable.name}" * is_read,
            )
        if statement.cleanup or not statement.handlers:
            self.suite(statement.cleanup, "finally")

    # Expressions

    def condition(self, expr: n.Expr) -> str:
        return self._test(expr).text

    def _test(self, expr: n.Expr) -> Code:
        """Where only its truth matters."""
        if (
            isinstance(expr, n.Call)
            and expr.op in ("and", "or")
            and (found := self.table.find(expr))
            and f" {expr.op} " in found[0].code
        ):
            return self.operators.binary(self._test(expr.args[0]), expr.op, self._test(expr.args[1]))
        return self.in_context("test", expr) or self.code(expr)

    def literal(self, literal: n.Literal) -> Code:
        value = literal.value
        if isinstance(value, str):
            return Code(
                quote(value).replace("\\000", "\\0") if not re.search("\0[0-7]", value) else quote(value)
            )
        if isinstance(value, float) and not math.isfinite(value):
            text = f"{'-' * (value < 0)}{self.name('math')}.{abs(value)}"
        elif isinstance(value, int) and not isinstance(value, bool):
            text = number_text(value, literal.base, "_")
        else:
            text = float_text(value) if isinstance(value, float) else repr(value)
        return Code(text, PREFIX if text.startswith("-") else POSTFIX)

    def operand(self, expr: n.Expr, kind: str, slot: Slot) -> Code:
        code = super().operand(expr, kind, slot)
        # `5.bit_length()` would be read as a float.
        return Code(f"({code.text})") if slot.least == POSTFIX and code.text.isdigit() else code

    @cached_property
    def _orders(self) -> Orders:
        return Orders(self.module)

    @cached_property
    def _raises_key_errors(self) -> bool:
        """With a message, which `str` would put in quotes."""
        nodes = walk(statement for function in self.module.accepted() for statement in function.body)
        raised = (each.failure for each in nodes if isinstance(each, n.Throw) and each.detail)
        return n.Failure.KEY in (*raised, *(each.failure for each in self.module.classes))

    def code(self, expr: n.Expr) -> Code:
        if not isinstance(expr, n.Call):
            return super().code(expr)
        if expr.op in MAKING and (kind := self._orders.class_for(expr.type)):
            listed = (
                call("list.of", *expr.args)
                if expr.op == "set.of"
                else expr.args[0]
                if expr.op == "set.from"
                else None
            )
            given = "" if not expr.args else self.items(listed).text if listed else self._plain(expr).text
            if isinstance(expr.type, t.SetOf):
                self.name("OrderedSet")  # Its base.
            return Code(f"{self.name(kind)}({given})")
        if (whole := searched(expr)) and self._orders.class_for(whole.type):
            helper = self.name(f"{expr.op.removeprefix('keys.')}_key")
            return Code(f"{helper}({self.listing((whole, *expr.args[1:]))})")
        if expr.op == "error.message" and self._raises_key_errors:
            return Code(f"{self.name('message_of')}({self.listing(expr.args)})")
        return self._plain(expr)

    def _plain(self, expr: n.Call) -> Code:
        match expr:
            case n.Call("choose", (condition, chosen, other)):
                middle = self.operators.binary(self.code(chosen), "if", self._test(condition))
                return Code(f"{middle.text} else {self.text(other)}", middle.precedence)
            case n.Call("set.from" | "map.from" as op, (n.Comprehension(element, clauses),)):
                is_entry = op == "map.from" and isinstance(element, n.Call) and element.op == "tuple.of"
                if op == "set.from" or (is_entry and isinstance(element, n.Call)):
                    head = (
                        ": ".join(map(self.text, element.args))
                        if is_entry and isinstance(element, n.Call)
                        else self.text(element)
                    )
                    return Code(f"{{{head}{self._clauses(clauses)}}}")
            case n.Call(op, (*_, n.Comprehension(element, clauses))) if op in _LAZY_CONSUMERS:
                whole, listed = super().code(expr), self.text(expr.args[-1])
                return Code(whole.text.replace(f"({listed})", f"({listed[1:-1]})"), whole.precedence)
            case n.Call(op, (_, n.Literal())) if op in REAL_FORMATS and (field := self._field(expr)):
                return Code(f'f"{field}"')
        return super().code(expr)

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Call("concat", parts):
                return self._concatenation(parts)
            case n.Call("print" | "print.error" as op, (text,)):
                return Code(self._printing(text, is_error=op != "print"))
            case n.Call("tuple.of", items):
                return Code(f"({self.listing(items)})")
            case n.Call("set.of", items):
                return Code(f"{{{self.listing(items)}}}")
            case n.Call("map.of", entries):
                if any(getattr(each, "op", "") != "tuple.of" for each in entries):
                    return Code(f"{self.name('dict')}([{self.listing(entries)}])")
                pairs = (": ".join(map(self.text, each.args)) for each in entries if isinstance(each, n.Call))
                return Code(f"{{{', '.join(pairs)}}}")
            case n.Call("list.filled", (count, item)) if is_mutable(item.type):
                return Code(
                    f"[{self.text(item)} for _ in {self.name('range')}({self.text(_unclamped(count))})]"
                )
            case n.Call("list.filled", (count, item)):
                return self.operators.binary(Code(f"[{self.text(item)}]"), "*", self.code(_unclamped(count)))
            case n.Call("apply", (function, *args)):
                return Code(f"{self.text(function)}({self.listing(args)})")
            case n.Comprehension(element, clauses):
                return Code(f"[{self.text(element)}{self._clauses(clauses)}]")
            case n.Lambda(parameters, n.Invoke(function, args)) if args == parameters and not function.this:
                return Code(self.outer_name(function))
            case n.Lambda(parameters, value) if not isinstance(value, n.Block):
                return Code(
                    f"lambda{' ' * bool(parameters)}{self.listing(parameters)}: {self.text(value)}", LOOSEST
                )
        raise Refusal(
            "a lambda that needs statements"
            if isinstance(expr, n.Lambda)
            else f"`{getattr(expr, 'op', '')}` here"
        )

    def _clauses(self, clauses: Sequence[n.Clause]) -> str:
        slot = self.operators.slot("if", is_left=True)
        return "".join(
            f" for {self._bare(c.target)} in {slot.fill(self.items(c.iterable))}"
            + "".join(f" if {slot.fill(self._test(each))}" for each in c.conditions)
            for c in clauses
        )

    def loose(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call("convert", (value,), t.Float()) if isinstance(value.type, t.Int | t.Float):
                return self.loose(value)
            case n.Literal(float(value)) if value.is_integer() and abs(value) < 1e6:
                return n.Literal(int(value), t.I32)
        return expr

    def arguments(self, function: n.Function, args: Sequence[n.Expr]) -> Sequence[n.Expr]:
        return args

    def relaxed_pair(self, call: n.Call, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        if not isinstance(left.type, t.Float) or call.op in ("min", "max", "choose"):
            return left, right
        one, other = self.loose(left), self.loose(right)
        if (
            call.op == "div"
            or call.type == t.BOOL
            or any(isinstance(each.type, t.Float) for each in (one, other))
        ):
            return one, other
        return (one, right) if isinstance(right, n.Literal) else (left, other)

    # Text

    def _field(self, part: n.Expr) -> str | None:
        """A part as a field of an f-string, which before Python 3.12 cannot hold its own quotes."""
        value, specification = with_specification(part)
        text = self.operators.slot("if", is_left=True).fill(self.code(self.loose(value)))
        if re.search(r"""['\\{}#]|lambda""", text) or len(text) > _LONGEST_FIELD:
            return None
        return "{" + text.replace('"', "'") + f"{':' * bool(specification)}{specification}}}"

    def _concatenation(self, parts: Sequence[n.Expr]) -> Code:
        if len(parts) > 1 and any(with_specification(part)[0].type not in (t.STR, t.CHAR) for part in parts):
            fields = [
                quote(str(p.value))[1:-1].replace("{", "{{").replace("}", "}}")
                if isinstance(p, n.Literal)
                else self._field(p)
                for p in parts
            ]
            if None not in fields:
                return Code(f'f"{"".join(filter(None, fields))}"')
        whole = self.code(parts[0])
        for part in parts[1:]:
            whole = self.operators.binary(whole, "+", self.code(part))
        return whole

    def _printing(self, text: n.Expr, is_error: bool) -> str:
        parts = list(text.args) if isinstance(text, n.Call) and text.op == "concat" else [text]
        ending = str(last.value) if isinstance(last := parts[-1], n.Literal) else ""
        end = "\n" if ending.endswith("\n") else ending if len(parts) == 2 and len(ending) <= 2 else ""
        if end:
            parts[-1:] = [n.Literal(ending.removesuffix(end), t.STR)] * (ending != end)
        value, specification = with_specification(parts[0]) if len(parts) == 1 else (None, "")
        listed = (
            [self.text(value) if value and not specification else self._concatenation(parts).text]
            if parts
            else []
        )
        listed += [f"end={quote(end)}"] * (end != "\n")
        listed += [f"file={self.name('sys')}.stderr"] if is_error else []
        return f"{self.name('print')}({', '.join(listed)})"


def _says_little(value: n.Expr) -> bool:
    """Whether a value leaves its type open."""
    is_empty = isinstance(value, n.Call) and not value.args and is_mutable(value.type)
    return is_empty or value == n.Literal(None, value.type)


def _unclamped(count: n.Expr) -> n.Expr:
    return count.args[0] if isinstance(count, n.Call) and count.op == "at_least_zero" else count


def _is_late(default: n.Expr, function: n.Function) -> bool:
    """Python evaluates a default once, and before the class around it exists."""
    return any(
        isinstance(each, n.Invoke)
        or (isinstance(each, n.Variable) and function.home and each.home is function.home)
        for each in walk(default)
    )
