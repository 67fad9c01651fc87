"""Printing C++'s statements."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.constants import zero_of
from transglot.ir.flow import completes
from transglot.ir.operations import ITEM_ACCESS
from transglot.ir.traversal import variables, walk
from transglot.languages.cpp.library import EXCEPTIONS, is_inexact
from transglot.languages.cpp.writer.holding import CppHolding
from transglot.languages.writing.base import INDENT
from transglot.languages.writing.code import PREFIX, Slot
from transglot.syntax.literals import quote

DISPLAYS = ("list.of", "set.of", "map.of", "tuple.of")


def _is_extracted(value: n.Expr) -> bool:
    """Whether `>>` reads the same number."""
    word = n.Call("read.word", (n.Call("stdin", (), t.READER),), t.STR)
    parsed = (n.Call("int.parse", (word, n.Literal(10, t.I32)), value.type), call("float.parse", word))
    return value.type != t.BIG and value in parsed


class CppStatements(CppHolding):
    def declaration(self, variable: n.Variable, value: n.Expr | None) -> str:
        if variable in self.pointers:
            return f"{self.typed(variable)} = {self._address(value) if value else 'nullptr'}"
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
            and (value.op, value.type) != ("slice", t.STR)
            and not variable.home
        ):
            is_copy = value.op == "copy" and "," not in written[len(own) :]
            return f"{head} = {written[len(own) : -1]}" if is_copy else f"{head}{written[len(own) - 1 :]}"
        return f"{head} = {written}"

    def effect(self, value: n.Expr) -> str:
        written = super().effect(value)
        is_made = isinstance(value, n.Invoke) and value.function.is_constructor
        if is_made and written.startswith(f"{self.type_name(value.type)}("):
            return f"static_cast<void>({written})"  # Alone, `Point(other)` would declare a variable.
        return written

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
        if isinstance(value, n.Call) and value.op in DISPLAYS:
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

    def _address(self, value: n.Expr) -> str:
        match value:
            case n.Literal():
                return "nullptr"
            case n.Call("convert", (inner,)):
                return self._address(inner)
            case n.Call("choose", (condition, one, other)):
                tested = self.operators.slot("||", is_left=True).fill(self.code(condition))
                return f"{tested} ? {self._address(one)} : {self._address(other)}"
        return "&" + Slot(PREFIX).fill(self.code(value))

    def assignment(self, target: n.Expr, value: n.Expr) -> str:
        if isinstance(target, n.Variable) and target in self.pointers:
            return f"{target.name} = {self._address(value)}"
        if (
            isinstance(value, n.Call)
            and value.op in DISPLAYS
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
            self.line(f"throw {self.thrown_for(throw.failure)}({message});")

    def thrown_for(self, failure: n.Failure) -> str:
        return self.name("FileError") if failure is n.Failure.FILE else f"std::{EXCEPTIONS[failure]}"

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
