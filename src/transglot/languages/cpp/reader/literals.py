"""C++'s literals, and the shapes by which its table is matched."""

import re

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import NULL, text
from transglot.ir.nodes import Call, Expr, Literal
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.layout import LAYOUT
from transglot.languages.cpp.library import FAILURES, SUPPLEMENT, TABLE
from transglot.languages.cpp.reader.objects import DESIGNATED
from transglot.languages.cpp.reader.operators import Operators
from transglot.languages.cpp.reader.repairs import NO_VALUES
from transglot.languages.reading.base import HOLE_PREFIX, Shape
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.literals import LONG, SINGLE, UNSIGNED, read_number
from transglot.syntax.trees import text_of, without_parentheses

_STD = re.compile(r"\bstd::|^::")


class Literals(Operators):
    table, layout, failures, supplement = TABLE, LAYOUT, FAILURES, SUPPLEMENT
    block_type = "compound_statement"
    char_code = t.Int(8, signed=False)

    def _name(self, node: Node) -> str:
        return _STD.sub("", self.source_of(node))

    def shape(self, node: Node) -> Shape:
        node = without_parentheses(node)
        if node.type == "call_expression":
            callee, arguments = child(node, "function"), parts(child(node, "arguments"))
            if callee.type == "field_expression":
                return Shape(
                    f"{self.symbol(callee)}{text_of(child(callee, 'field'))}()",
                    [child(callee, "argument"), *arguments],
                )
            name = re.sub(r"<.*>$", "", self._name(callee))
            return Shape(f"{name}()", arguments)
        if node.type in ("binary_expression", "pointer_expression"):
            first = self.shape(parts(node)[0]).label
            words = re.findall(r"\w+", first) if first.endswith("()") else []
            return Shape(self.symbol(node), parts(node), words[-1] if words else "")
        if (
            node.type == "identifier"
            and self.is_variable(text_of(node))
            and not text_of(node).startswith(HOLE_PREFIX)
        ):
            return Shape("a variable")
        return Shape(self._name(node) if node.end_byte - node.start_byte < 60 else node.type)

    def read_number_literal(self, node: Node) -> Expr:
        written = text_of(node)
        if (number := read_number(written.lstrip("+-"))) is None:
            raise Refusal("this form of number")
        if number.is_real:
            made = Literal(float(number.digits), t.F32 if SINGLE in number.widths else t.F64)
        else:
            value, is_decimal = int(number.digits, 0), number.digits.isdigit()
            fitting = (
                each
                for each in (t.I32, t.U32, t.I64)
                if each.holds(value) and (each.bits == 64 or LONG not in number.widths)
            )
            allowed = (
                e
                for e in fitting
                if (not e.signed if UNSIGNED in number.widths else e.signed or not is_decimal)
            )
            made = Literal(
                value, next(allowed, t.U64), 10 if is_decimal else 16 if "x" in number.digits else 2
            )
        return self.call("neg", made) if written.startswith("-") else made

    def _text_value(self, node: Node) -> str:
        if (value := self.layout.syntax.text_value(text_of(node))) is None:
            raise Refusal("wide or encoded text")
        return value

    def read_string_literal(self, node: Node) -> Expr:
        return text(self._text_value(node))

    read_raw_string_literal = read_string_literal

    def read_concatenated_string(self, node: Node) -> Expr:
        return self.call("concat", *map(self.expression, parts(node)))

    def read_char_literal(self, node: Node) -> Expr:
        if len(value := self._text_value(node)) != 1 or ord(value) > 127:
            raise Refusal("a character constant that is not one ASCII character")
        return Literal(value, t.CHAR)

    def read_null(self, _: Node) -> Expr:
        return NULL

    def read_initializer_list(self, node: Node) -> Expr:
        return Call(
            "tuple.of",
            values := tuple(map(self.expression, parts(node))),
            t.TupleOf(tuple(v.type for v in values)),
        )

    def read_initializer_pair(self, node: Node) -> Expr:
        value = self.expression(child(node, "value"))
        return Call(DESIGNATED, (text(text_of(child(node, "designator")).lstrip(". ")), value), t.VOID)

    def read_identifier(self, node: Node) -> Expr:
        return (
            Call("tuple.of", (), t.TupleOf(()))
            if text_of(node) == NO_VALUES
            else super().read_identifier(node)
        )

    def read_user_defined_literal(self, node: Node) -> Expr:
        if text_of(parts(node)[-1]) not in ("s", "sv") or parts(node)[0].type != "string_literal":
            raise Refusal("a literal with a suffix of its own")
        return self.expression(parts(node)[0])
