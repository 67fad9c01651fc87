"""Java's `throw` and `try`, and what a handler can ask of what it caught."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import text
from transglot.ir.refusal import Refusal
from transglot.ir.terms import TYPE_CLASSES
from transglot.languages.java.names import STANDARD_NAMES
from transglot.languages.java.reader.creation import JavaCreation
from transglot.languages.java.reader.types import type_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import text_of

_GENERAL = ("Exception", "RuntimeException", "Throwable", "Error")
_ONLY_IF_THROWN = ("UnsupportedOperationException", "ConcurrentModificationException")
"""No target's containers throw these as Java's do."""
_THROWS_FOR_NULL = re.compile(r"requireNonNull|new\s+NullPointerException|Map\b")
_OTHER_ARITHMETIC = re.compile(r"(new|extends)\s+ArithmeticException|Exact\b|\bBig(Integer|Decimal)\b")


class JavaExceptions(JavaCreation):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._caught_as: dict[n.Variable, str] = {}
        """For the variable of a handler of one standard exception, which is no general one: its name."""
        self._catching = ""
        self.binary_names: dict[n.Class, str] = {}
        """As Java prints them, with the package and the classes around."""

    def failures_of(self, name: str) -> tuple[n.Failure | n.Class, ...]:
        space = self.class_named([name])
        return (space.home,) if space and space.home and not space.home.refusal else super().failures_of(name)

    def run_throw_statement(self, node: Node) -> n.Body:
        return self._throwing(parts(node)[0])

    def _throwing(self, thrown: Node) -> n.Body:
        if thrown.type == "object_creation_expression":
            return self.throwing(type_name(child(thrown, "type")), parts(child(thrown, "arguments")))
        return [self.thrown(self.expression(thrown))]

    def throwing_made(self, maker: Node) -> n.Body:
        if maker.type == "method_reference" and self.source_of(maker).endswith("::new"):
            return self.throwing(type_name(parts(maker)[0]), [])
        return self._throwing(child(maker, "body"))

    def run_try_statement(self, node: Node) -> n.Body:
        return self._handled(node, self.block(child(node, "body")))

    def run_try_with_resources_statement(self, node: Node) -> n.Body:
        opened, closing = n.Body(), n.Body()
        with self.scope():
            for resource in parts(child(node, "resources")):
                name = text_of(resource.child_by_field_name("name") or resource)
                if given := resource.child_by_field_name("value"):
                    value = self.expression(given)
                    opened.append(n.Declare(self.declare(name, value.type), value))
                closing[:0] = self.effects(self.parse_expression(f"{name}.close()"))
            body = self.block(child(node, "body"))
        return self._handled(node, [*opened, n.Try(body, [], closing)])

    def _handled(self, node: Node, body: n.Body) -> n.Body:
        made = n.Try(body, [])
        for clause in (each for each in parts(node) if each.type.endswith("_clause")):
            if clause.type == "finally_clause":
                made.cleanup = self.block(parts(clause)[0])
                continue
            parameter, block = parts(clause)[0], child(clause, "body")
            kinds = next(each for each in parts(parameter) if each.type == "catch_type")
            names, variable = list(map(type_name, parts(kinds))), text_of(child(parameter, "name"))
            asks_which = re.search(
                rf"\b{variable}\s*\.\s*(getC|toString)|\+\s*{variable}\b\s*[^.\s]", text_of(block)
            )
            for group in [[each] for each in names] if asks_which else [names]:
                made.handlers.append(self.handler(group, variable, block))
        return [made]

    def handler(self, names: Sequence[str], variable: str, body: Node) -> n.Handler:
        for name in names:
            if name in _ONLY_IF_THROWN and name not in self.code.found(
                r"(?:new\s+|extends\s+|\()(\w+Exception)(?=\s*[({:])"
            ):
                raise Refusal(f"catching a `{name}` that only the library throws")
            if name == "NullPointerException" and not self.code.matches(_THROWS_FOR_NULL):
                raise Refusal("catching the use of a null")
        self._catching = names[0] if len(names) == 1 and names[0] not in _GENERAL else ""
        return super().handler(names, variable, body)

    def declare(self, name: str, type_: t.Type) -> n.Variable:
        variable = super().declare(name, type_)
        if type_ == t.ERROR and self._catching:
            self._caught_as[variable] = self._catching
        self._catching = ""
        return variable

    def name_of_caught(self, class_: Node) -> n.Expr | None:
        if self.shape(class_).label != ".getClass()":
            return None
        caught = self.named(self.source_of(child(class_, "object")))
        name = self._caught_as.get(caught) if isinstance(caught, n.Variable) else None
        return text(name) if name else None

    def macro_message(self, error: n.Expr) -> n.Expr:
        is_division = isinstance(error, n.Variable) and self._caught_as.get(error) == "ArithmeticException"
        if is_division and not self.code.matches(_OTHER_ARITHMETIC):
            return text("/ by zero")
        return self.message_of(error, "getMessage")

    def macro_cause(self, _: n.Expr) -> n.Expr:
        """Of a standard exception, which is translated without one."""
        caught = "|".join(sorted(self.code.found(r"(?:Exception|Throwable|Error)\s+(\w+)\s*[,)]")))
        made = self.code.found(rf"new\s+(\w+)\s*\([^;]*\b(?:{caught})\s*\)\s*;")
        if any(each in self.failures for each in made):
            raise Refusal("the cause of a standard exception")
        return n.Literal(None, self.supplied_type("Cause"))

    def macro_text(self, value: n.Expr) -> n.Expr:
        if isinstance(value, n.Variable) and (name := self._caught_as.get(value)):
            package = STANDARD_NAMES.get(name, "").removeprefix("import ").rpartition(".")[0] or "java.lang"
            return self.call("concat", text(f"{package}.{name}: "), self.macro_message(value))
        home = value.type.of if isinstance(value.type, t.ObjectOf) else None
        if home and home.is_exception and not home.special("text"):
            name = self.binary_names.get(home, f"java.lang.{home.name}").removesuffix(home.name)
            label = self.call("class_name", value)
            return self.call("concat", text(name), label, text(": "), self.macro_message(value))
        return super().macro_text(value)

    def coerce(self, expr: n.Expr, wanted: t.Type) -> n.Expr:
        """Only the message of a cause is kept."""
        is_cause = isinstance(wanted, t.ObjectOf) and wanted.of.name == "Cause" and not wanted.of.place.column
        if is_cause and TYPE_CLASSES["thrown"](expr.type):
            return self.supplied_object("Cause", [self.macro_message(expr)])
        return super().coerce(expr, wanted)
