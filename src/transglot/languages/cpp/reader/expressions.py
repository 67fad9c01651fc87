"""C++'s operators, on numbers, text and pointers."""

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.constants import NULL, TRUE, integer, text, zero_of
from transglot.ir.flow import negated
from transglot.ir.lattice import required
from transglot.ir.nodes import NOTHING, Block, Body, Call, Caution, Expr, Literal
from transglot.ir.places import after, is_cheap, pinned
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.reader.bit_sets import is_bit_set
from transglot.languages.cpp.reader.pointers import UNBOUND, pointer
from transglot.languages.cpp.reader.spelling import is_written
from transglot.languages.cpp.reader.types import ITERATOR, STREAM, is_array, is_object, is_object_pointer
from transglot.languages.cpp.reader.variants import Variants
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import text_of

_NUL = Literal("\0", t.CHAR)


class CppExpressions(Variants):
    def read_conditional_expression(self, node: Node) -> Expr:
        condition = self.condition(child(node, "condition"))
        sides = [self.expression(child(node, each)) for each in ("consequence", "alternative")]
        for at, (side, other) in enumerate(zip(sides, sides[::-1], strict=True)):
            if side.type == ITERATOR and other in (NULL, integer(0)):
                sides[at], sides[1 - at] = self.held_by(side), NULL
                break
            if is_object(other.type) and not self.space_of(side):
                sides[at] = self.coerce(side, other.type)
            elif side == integer(0) and (is_object_pointer(other.type) or self.is_c_text(other)):
                sides[at] = NULL
            elif other.type == t.STR and (side.type == ITERATOR or is_array(side.type)):
                sides[at] = self.coerce(side, t.STR)
        if all(each.type == ITERATOR for each in sides):
            one, other = map(self.position, sides)
            if one.op == other.op == "address":
                return pointer(one.op, Call("choose", (condition, *one.args, *other.args), one.args[0].type))
            if (one.op, one.args[0]) != (other.op, other.args[0]):
                raise Refusal("a choice between pointers into different objects")
            return pointer(one.op, one.args[0], self.call("choose", condition, one.args[1], other.args[1]))
        return self.call("choose", condition, *sides)

    def read_assignment_expression(self, node: Node) -> Expr:
        """An iterator that was declared without a value is declared anew where it is given one."""
        name = text_of(child(node, "left"))
        if next((scope[name] for scope in reversed(self.scopes) if name in scope), None) is not UNBOUND:
            return super().read_assignment_expression(node)
        body: Body = []
        self.scopes[-1][name] = self.anchored(self.expression(child(node, "right")), body, name)
        return Block(body, NOTHING)

    def read_comma_expression(self, node: Node) -> Expr:
        is_unused, first = node == self.unused, self.effects(child(node, "left"))
        self.unused = child(node, "right") if is_unused else None
        return after(first, self.expression(child(node, "right")))

    def read_binary_expression(self, node: Node) -> Expr:
        symbol = self.symbol(node)
        if symbol == "<<" and (written := self.streamed(node)):
            return written
        if symbol == ">>" and (read := self.extracted(node)):
            return read
        if symbol == "/" and (count := self.item_count(node)):
            return count
        left, right = parts(node)
        if symbol == "|" and (shown := self.viewed(left, right)):
            return shown
        if symbol == "+" and left.type == "call_expression" and self.source_of(left).endswith(".c_str()"):
            start, steps = self.expression(left), self.expression(right)
            return self.operator(
                symbol, self.position(start) if isinstance(steps.type, t.Int) else start, steps
            )
        if symbol in ("<", "<=", ">", ">=") and {left.type, right.type} <= {"identifier", "field_expression"}:
            sides = [self.expression(left), self.expression(right)]
            return self.operator(
                symbol, *(map(self.position, sides) if all(map(self.is_c_text, sides)) else sides)
            )
        is_search = symbol in ("==", "!=") and "find" in self.source_of(left)[:9]
        return (is_search and self.by_table(node)) or super().read_binary_expression(node)

    def operator(self, symbol: str, *operands: Expr) -> Expr:
        left, right = operands[0], operands[-1]
        if symbol in ("==", "!=") and right in (_NUL, integer(0)) and (goes_on := self._before_end(left)):
            return goes_on if symbol == "!=" else self.call("not", goes_on)
        if symbol in ("==", "!=") and left in (NULL, integer(-1)) and not isinstance(right, Literal):
            return self.operator(symbol, right, left)
        if symbol in ("==", "!=") and right == NULL and isinstance(left.type, t.Scalar):
            return self.operator(symbol, left, integer(0))
        is_pointer = is_array(held := required(left.type)) or held in (t.STR, ITERATOR)
        if symbol in ("==", "!=") and right in (NULL, integer(0)) and is_pointer:
            return self.macro_truth(left) if symbol == "!=" else self.call("not", self.macro_truth(left))
        if (
            symbol in ("==", "!=")
            and isinstance(left.type, t.OptionalOf)
            and isinstance(right.type, t.Scalar)
        ):
            before: Body = []
            left = pinned(left, before)
            is_equal = self.call(
                "and", self.macro_truth(left), self.operator("==", self.present(left), right)
            )
            return after(before, is_equal if symbol == "==" else negated(is_equal))
        if symbol in ("<", "<=", ">", ">=") and any(map(self.is_search, operands)):
            operands = tuple(self.coerce(each, t.U64) if self.is_search(each) else each for each in operands)
        if is_bit_set(left.type) and symbol not in ("==", "!="):
            return self.on_bits(symbol, *operands)
        if symbol in ("==", "!=", "<", "<=", ">", ">=") and Caution.INDEXES in self.function.cautions:
            operands = tuple(map(self._or_terminator, operands))
        # A size is unsigned. Short of that caution, it counts as such only when something is divided by it.
        divides = symbol in ("/", "%") and not self.is_size(left)
        is_exact = divides or Caution.WIDTH in self.function.cautions
        if is_exact and all(isinstance(each.type, t.Int) for each in operands):
            operands = tuple(converted(each, t.U64) if self.is_size(each) else each for each in operands)
        return super().operator(symbol, *operands)

    def _or_terminator(self, value: Expr) -> Expr:
        match value:
            case Call("list.at", (whole, index), t.Char()) if is_array(whole.type) and is_cheap(value):
                return self.call("choose", self.call("eq", index, self.call("len", whole)), _NUL, value)
        return value

    def _before_end(self, character: Expr) -> Expr | None:
        """C text ends with a zero, which a string or a list of its characters lacks."""
        match character:
            case Block(body, value) if goes_on := self._before_end(value):
                return Block(body, goes_on)
            case Call("str.at_or_end", (whole, index)):
                return self.call("lt", index, self.call("len", whole))
            case Call("list.at", (whole, index), t.Char()) if is_array(whole.type) and is_cheap(character):
                return self.call(
                    "and", self.call("lt", index, self.call("len", whole)), self.call("ne", character, _NUL)
                )
        return None

    def macro_truth(self, value: Expr) -> Expr:
        if is_object(value.type) and (
            own := self.converted_object(value, t.BOOL) or self.converted_object(value, None)
        ):
            return self.macro_truth(own)
        if value.type in (t.READER, STREAM):
            return negated(self.macro_state(value, text("fail")))
        if isinstance(value, Call) and value.op == "address":
            return TRUE
        if (
            isinstance(value, Call)
            and value.op == "position"
            and (is_array(whole := value.args[0].type) or whole == t.STR)
        ):
            value = value.args[0]
        if (
            isinstance(value.type, t.OptionalOf | t.ObjectOf | t.FunctionOf)
            or is_array(value.type)
            or value.type in (t.STR, t.WRITER)
        ):
            return self.call("not", self.call("is_null", value))
        return self._before_end(value) or super().macro_truth(value)

    def read_pointer_expression(self, node: Node) -> Expr:
        if self.symbol(node) == "&":
            place = self.expression(child(node, "argument"))
            is_inside = self.lent(place) and not isinstance(place.type, t.ObjectOf | t.Container)
            return self.address_of(self.assignable(place) if is_inside else place)
        value = None if is_written(node) else self.by_table(node)
        return value or self.pointed_at(self.expression(child(node, "argument")))

    def pointed_at(self, value: Expr) -> Expr:
        own = is_object(value.type) and self.method_call(value, "operator*", [], fitting=True)
        return own or super().pointed_at(value)

    def read_subscript_expression(self, node: Node) -> Expr:
        if len(parts(child(node, "indices"))) != 1:
            raise Refusal("a subscript that is not one index")
        whole, index = (
            self.present(self.expression(child(node, "argument"))),
            self.expression(parts(child(node, "indices"))[0]),
        )
        if is_object(whole.type) and (own := self.method_call(whole, "operator[]", [index])):
            return own
        if entry := self.sorted_call(whole, "operator[]", [index]):
            return entry
        if isinstance(whole.type, t.MapOf):
            is_generic = is_object(held := whole.type.value) and bool(t.inner_types(held))
            return self.call(
                "map.ensure",
                whole,
                self.copied(index),
                self.made_from(held, []) if is_generic else zero_of(held),
            )
        return (
            self.pointed_at(self.macro_moved(whole, index))
            if whole.type == ITERATOR
            else self.item(whole, index)
        )

    def read_field_expression(self, node: Node) -> Expr:
        name, whole = text_of(child(node, "field")), self.expression(child(node, "argument"))
        whole = self.behind_arrow(whole) if self.symbol(node) == "->" else whole
        if found := self.member(whole, name.rpartition("::")[2]):
            return found
        if name == "npos":
            return integer(-1)
        if name not in ("first", "second"):
            raise Refusal(f"the member `{name}`")
        before, whole = (whole.body, whole.value) if isinstance(whole, Block) else ([], whole)
        if isinstance(whole, Call) and whole.op == "tuple.of" and ITERATOR in t.inner_types(whole.type):
            return after(before, whole.args[name == "second"])
        return after(before, self.call("tuple.get", whole, integer(int(name == "second"))))
