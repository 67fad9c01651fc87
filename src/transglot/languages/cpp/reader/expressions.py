"""C++'s expressions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.build import Deferred, converted, field
from transglot.ir.constants import FALSE, NULL, constant_value, integer, text, zero_of
from transglot.ir.lattice import HEAPS, is_known, required
from transglot.ir.nodes import NOTHING, Block, Body, Call, Caution, Expr, Function, Literal, Passing, Variable
from transglot.ir.places import after, is_cheap, is_place, pinned
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.types import Kind, Type
from transglot.languages.cpp.layout import LAYOUT
from transglot.languages.cpp.library import FAILURES, TABLE
from transglot.languages.cpp.reader.objects import DESIGNATED, Objects, path_of
from transglot.languages.cpp.reader.pointers import UNBOUND, viewed
from transglot.languages.cpp.reader.types import ITERATOR, TypeReader, is_array, is_object, is_object_pointer
from transglot.languages.reading.base import HOLE_PREFIX, Shape
from transglot.languages.reading.brace_expressions import child, parts
from transglot.languages.reading.objects import downcast
from transglot.languages.reading.spaces import space_named
from transglot.syntax.literals import LONG, SINGLE, UNSIGNED, read_number
from transglot.syntax.trees import text_of, without_parentheses

_STD = re.compile(r"\bstd::|^::")
_FUNCTORS = {"greater": ">", "less": "<", "plus": "+", "minus": "-", "multiplies": "*", "bit_xor": "^"}
_ORDERS = {"less": -1, "equal": 0, "equivalent": 0, "greater": 1}
_NUL = Literal("\0", t.CHAR)


class CppExpressions(Objects):
    table, layout, failures = TABLE, LAYOUT, FAILURES
    block_type = "compound_statement"
    char_code = t.Int(8, signed=False)

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.types = TypeReader(self._constant, self.own_type, self._ordered)
        self.lambdas: dict[str, Node] = {}
        """Those that were last given each name."""
        self._orders: dict[tuple[Type, object], Type] = {}
        self.constants: dict[Variable, int] = {}
        self.shared: list[Variable] = []
        """The containers that have another name, which must see what is assigned to them."""
        self.tails: list[Expr] = []
        """The copies that stand for a pointer into the middle of an array."""

    def _constant(self, node: Node) -> int | None:
        try:
            return constant_value(self.expression(self.parse_expression(text_of(node))), self.constants)
        except Refusal:
            return None

    def _ordered(self, plain: Type, comparator: Node) -> Type:
        name = self._name(comparator)
        named = re.fullmatch(r"decltype\(&?(\w+)\)\*?", name)
        key = plain, self.lambdas.get(named[1], name) if named else name

        def function(types: Sequence[Type]) -> Expr:
            if named:
                return self.function_value(
                    self.lambdas.get(named[1]) or self.parse_expression(named[1]), types
                )
            if name.partition("<")[0] in _FUNCTORS:
                return self.function_value(comparator, types)
            functor = self.type_of(comparator)
            if not isinstance(functor, t.ObjectOf) or functor.of.fields:
                raise Refusal("a comparator that is chosen while the program runs")
            return self.as_function(zero_of(functor), types)

        if key not in self._orders:
            order = Deferred(lambda: NULL, function)
            if isinstance(plain, t.SetOf | t.MapOf):
                self._orders[key] = self.ordered_keys(plain, order)
            else:
                item, place = t.inner_types(plain)[0], self.place_of(comparator)
                self._orders[key] = self.ordered_heap(item, order, place, takes_last=True)
        return self._orders[key]

    def type_of(self, node: Node) -> Type:
        return self.types.read(node)

    def parse_expression(self, code: str) -> Node:
        function = self.layout.syntax.parse(f"int f() {{ return {code}; }}").root_node.children[0]
        return parts(parts(child(function, "body"))[0])[0]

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

    # Literals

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

    def read_qualified_identifier(self, node: Node) -> Expr:
        *path, name = path_of(node)
        space = space_named(path, self.levels) if path else self.root
        own = space and (space.member(name) or (None if path else self.scopes[0].get(name)))
        if not own and path and path[-1].endswith("_ordering") and name in _ORDERS:
            return integer(_ORDERS[name])
        return self.usable(name, own) if own else self.library(node)

    # Operators

    def read_conditional_expression(self, node: Node) -> Expr:
        condition = self.condition(child(node, "condition"))
        return self.call(
            "choose", condition, *(self.expression(child(node, f)) for f in ("consequence", "alternative"))
        )

    def read_assignment_expression(self, node: Node) -> Expr:
        """An iterator that was declared without a value is declared anew where it is given one."""
        name = text_of(child(node, "left"))
        if next((scope[name] for scope in reversed(self.scopes) if name in scope), None) is not UNBOUND:
            return super().read_assignment_expression(node)
        body: Body = []
        self.declare_pointer(name, self.expression(child(node, "right")), body)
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
        is_search = symbol in ("==", "!=") and "find" in self.source_of(child(node, "left"))[:9]
        return (is_search and self.by_table(node)) or super().read_binary_expression(node)

    def operator(self, symbol: str, *operands: Expr) -> Expr:
        left, right = operands[0], operands[-1]
        if symbol in ("==", "!=") and right in (_NUL, integer(0)) and (goes_on := self._before_end(left)):
            return goes_on if symbol == "!=" else self.call("not", goes_on)
        is_null = right == NULL or (right == integer(0) and is_array(left.type))
        if symbol in ("==", "!=") and is_null and (is_array(left.type) or left.type in (t.STR, ITERATOR)):
            return self.macro_truth(left) if symbol == "!=" else self.call("not", self.macro_truth(left))
        if symbol in ("==", "!=", "<", "<=", ">", ">=") and Caution.INDEXES in self.function.cautions:
            operands = tuple(map(self._or_terminator, operands))
        # A size is unsigned. Short of that caution, it counts as such only when something is divided by it.
        is_exact = (symbol in ("/", "%") and not _is_size(left)) or Caution.WIDTH in self.function.cautions
        if is_exact and all(isinstance(each.type, t.Int) for each in operands):
            operands = tuple(converted(each, t.U64) if _is_size(each) else each for each in operands)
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
        if is_object(value.type) and (own := self.method_call(value, "operatorbool", [])):
            return own
        if (
            isinstance(value, Call)
            and value.op == "position"
            and (is_array(whole := value.args[0].type) or whole == t.STR)
        ):
            value = value.args[0]
        if isinstance(value.type, t.OptionalOf | t.ObjectOf) or is_array(value.type) or value.type == t.STR:
            return self.call("not", self.call("is_null", value))
        return self._before_end(value) or super().macro_truth(value)

    def read_pointer_expression(self, node: Node) -> Expr:
        if self.symbol(node) == "&":
            return self.address_of(self.expression(child(node, "argument")))
        return self.by_table(node) or self.pointed_at(self.expression(child(node, "argument")))

    def read_subscript_expression(self, node: Node) -> Expr:
        if len(parts(child(node, "indices"))) != 1:
            raise Refusal("a subscript that is not one index")
        whole, index = (
            self.present(self.expression(child(node, "argument"))),
            self.expression(parts(child(node, "indices"))[0]),
        )
        if own := self.method_call(whole, "operator[]", [index]):
            return own
        if isinstance(whole.type, t.MapOf):
            return self.call("map.ensure", whole, self.copied(index), zero_of(whole.type.value))
        return (
            self.pointed_at(self.macro_moved(whole, index))
            if whole.type == ITERATOR
            else self.item(whole, index)
        )

    def read_field_expression(self, node: Node) -> Expr:
        name, whole = text_of(child(node, "field")), self.expression(child(node, "argument"))
        whole = (
            self.pointed_at(whole)
            if self.symbol(node) == "->" and not is_object_pointer(whole.type)
            else whole
        )
        if found := self.member(whole, name.rpartition("::")[2]):
            return found
        if name not in ("first", "second"):
            raise Refusal(f"the member `{name}`")
        before, whole = (whole.body, whole.value) if isinstance(whole, Block) else ([], whole)
        return after(before, self.call("tuple.get", whole, integer(int(name == "second"))))

    def read_cast_expression(self, node: Node) -> Expr:
        return self.cast(child(node, "value"), self.type_of(child(node, "type")))

    def cast(self, node: Node, wanted: Type) -> Expr:
        if is_array(wanted):
            return self.allocation(node, wanted)
        if isinstance(wanted, t.ObjectOf) and self.shape(node).label in ("malloc()", "calloc()"):
            return viewed(zero_of(replace(wanted, is_value=True)), is_value=False)
        value = self.expression(node)
        if isinstance(wanted, t.ObjectOf) and self.space_of(value):
            return downcast(value, wanted)
        return value if wanted == t.VOID else self.coerce(value, wanted)

    # Conversions

    def coerce(self, expr: Expr, wanted: Type) -> Expr:
        target = required(wanted)
        if expr in (NULL, integer(0)) and (is_array(wanted) or (wanted == t.STR and expr == NULL)):
            return Literal(None, wanted)
        if isinstance(expr, Call) and expr.op == "tuple.of" and not isinstance(target, t.Unknown):
            expr = self._braced(expr, wanted)
        elif target == t.STR and (
            expr.type == ITERATOR or (is_array(expr.type) and t.inner_types(expr.type) == (t.CHAR,))
        ):
            whole = self.tail(expr)
            expr = whole if whole.type == t.STR else self.call("str.until_zero", whole)
        elif (
            isinstance(target, t.ListOf) and target.item == t.CHAR and is_array(target) and expr.type == t.STR
        ):
            expr = self.call("copy", self.listed(expr), result=target)
        return super().coerce(expr, wanted)

    def _braced(self, braces: Call, wanted: Type) -> Expr:
        values, target = braces.args, required(wanted)
        match target:
            case t.ObjectOf(is_value=True):
                return self.made_of(target, values)
            case _ if not values:
                return zero_of(wanted)
            case t.ListOf(item, int(length)) if len(values) < length:
                if all(value == zero_of(value.type) for value in values):
                    return zero_of(target)
                rest = self.call("list.filled", integer(length - len(values)), zero_of(item))
                return Call(
                    "list.concat", (super().coerce(braces, replace(target, length=None)), rest), target
                )
            case t.ListOf(item, kind=Kind.SORTED):
                return self.call("list.sorted", super().coerce(braces, t.ListOf(item)), result=target)
            case t.SetOf(item):
                return self.call("set.of", *(self.coerce(each, item) for each in values), result=target)
            case t.MapOf(key, value):
                return self.call(
                    "map.of", *(self.coerce(each, t.TupleOf((key, value))) for each in values), result=target
                )
            case t.Str():
                return self.call("concat", *(self.coerce(each, t.STR) for each in values))
            case t.Bool() | t.Int() | t.Float() | t.Char() if len(values) == 1:
                return values[0]
        return braces

    def stored(self, value: Expr, place: Expr) -> Expr:
        return self.copied(super().stored(value, place))

    def assign(self, place: Expr, value: Expr) -> Expr:
        if (
            isinstance(place.type, t.Container)
            and not is_array(place.type)
            and any(place is v for v in self.shared)
        ):
            return self.call("replace_all", place, self.stored(value, place))
        return super().assign(place, value)

    # Calls

    def read_call_expression(self, node: Node) -> Expr:
        callee, arguments = without_parentheses(child(node, "function")), parts(child(node, "arguments"))
        name = self._name(callee)
        base, _, written = name.partition("<")
        if made := self.object_call(node, callee, arguments):
            return made
        if self.is_variable(name) and isinstance((function := self.expression(callee)).type, t.FunctionOf):
            values = map(self.coerce, map(self.expression, arguments), function.type.parameters)
            return self.call("apply", function, *values, result=function.type.result)
        if callee.type != "field_expression" and (own := self.functions_at(callee)):
            try:
                return self.qualified_call(callee, own, arguments)
            except Mismatch:
                if not self.table.reading(f"{own[0].name}("):
                    raise
        if base == "static_cast":
            return self.cast(arguments[0], self.type_argument(callee))
        if base == "const_cast":
            return self.expression(arguments[0])
        if base == "get" and written[:-1].isdigit():
            return field(self.expression(arguments[0]), int(written[:-1]))
        if base == "numeric_limits":
            return self._limit(self.type_argument(callee), name.rpartition("::")[2])
        if callee.type != "field_expression" and self.types.is_type(callee):
            return self.constructed(self.type_of(callee), arguments)
        if callee.type != "field_expression" or not (self.spaces or self.symbol(callee) == "->"):
            return self.library(node)
        with self.looking_at(child(callee, "argument")) as whole:
            made = whole and self.member_call(whole, callee, arguments)
            if made or not whole or self.symbol(callee) != "->":
                return made or self.library(node)
            with self.scope():
                self.scopes[-1]["object__"] = self.pointed_at(whole)
                call = self.parse_expression(
                    f"object__.{text_of(child(callee, 'field'))}{text_of(child(node, 'arguments'))}"
                )
                return self.by_table(call, node == self.unused) or self.library(node)

    def _limit(self, type_: Type, name: str) -> Expr:
        if name == "infinity":
            return Literal(float("inf"), type_)
        if name == "max" or (name in ("min", "lowest") and isinstance(type_, t.Int)):
            return self.call("largest" if name == "max" else "smallest", result=type_)
        if name == "lowest":
            return self.call("neg", self.call("largest", result=type_))
        raise Refusal(f"`numeric_limits::{name}`")

    def read_compound_literal_expression(self, node: Node) -> Expr:
        return self.copied(
            self.coerce(self.expression(child(node, "value")), self.type_of(child(node, "type")))
        )

    def constructed(self, type_: Type, arguments: Sequence[Node]) -> Expr:
        if isinstance(type_, t.ObjectOf) and type_.is_value:
            return self.made_of(type_, list(map(self.deferred, arguments)))
        if (
            arguments
            and type_ in self._orders.values()
            and self.functions(text_of(without_parentheses(arguments[-1])))
        ):
            arguments = arguments[:-1]  # The type says how it compares.
        values = list(map(self.expression, arguments))
        is_range = len(values) == 2 and all(each.type == ITERATOR or is_array(each.type) for each in values)
        if not values:
            return zero_of(type_)
        if is_range:
            return self._from_items(self.macro_span(*values), type_)
        match type_, values:
            case t.READER, [path]:
                return self.call("reader.of", self.call("file.text", path))
            case t.WRITER, [path]:
                return self.call("writer.open", path, FALSE)
            case t.ListOf(item, None), [count, *given] if isinstance(count.type, t.Scalar) and len(given) < 2:
                before: Body = []
                value = self.copied(self.coerce(given[0], item)) if given else zero_of(item)
                value = pinned(value, before) if isinstance(item, t.Scalar) else value
                return after(before, self.call("list.filled", count, value, result=type_))
            case t.Str(), [count, character] if isinstance(count.type, t.Scalar):
                one = self.coerce(character, t.CHAR)
                return self.coerce(one, t.STR) if count == integer(1) else self.call("str.repeat", one, count)
            case t.Str(), [whole, start, *count] if whole.type == t.STR:
                return self.call("str.part", whole, start, count[0] if count else self.call("len", whole))
            case t.TupleOf(), [_, _, *_]:
                return self.copied(self.coerce(self.call("tuple.of", *values), type_))
            case _, [value]:
                return self.copied(self.coerce(value, type_))
        raise Refusal(f"this constructor of {type_}")

    def _from_items(self, items: Expr, type_: Type) -> Expr:
        match type_:
            case t.Str():
                return self.call("str.from_chars", items)
            case t.SetOf(item):
                return self.call("set.from", self.coerce(items, t.ListOf(item)), result=type_)
            case t.MapOf():
                return self.call("map.from", items, result=type_)
            case t.ListOf(item, kind=kind):
                op = "heap.from" if kind in HEAPS else "list.sorted" if kind is Kind.SORTED else "deep_copy"
                return self.call(op, self.coerce(items, t.ListOf(item)), result=type_)
        raise Refusal(f"{type_} from a range")

    def passed(self, value: Expr, wanted: Type, passing: Passing, function: Function) -> Expr:
        if value.type != ITERATOR and not (
            is_array(value.type) and passing is Passing.REFERENCE and isinstance(wanted, t.Scalar)
        ):
            return value
        if passing is Passing.REFERENCE or self.position(value).op == "address":
            return self.pointed_at(value)
        rest = self.tail(value)
        if not is_place(rest):
            self.tails.append(rest)
        return rest

    def unnamed_reference(self, value: Expr) -> Expr:
        if is_object(value.type):
            return value
        raise Mismatch("a computed value for a reference parameter")

    def function_value(self, node: Node, parameters: Sequence[Type]) -> Expr:
        if node.type == "lambda_expression":
            with self.scope():
                return self.lambda_of(*self.lambda_parts(node, parameters))
        name = self._name(node)
        if self.spaces and (node.type != "identifier" or self.is_variable(name)) and "::" not in name:
            with self.looking_at(node) as value:
                if value and isinstance(value.type, t.ObjectOf):
                    return self.as_function(value, parameters)
        if self.is_variable(name) and isinstance((known := self.expression(node)).type, t.FunctionOf):
            return known
        if symbol := _FUNCTORS.get(name.partition("<")[0]):
            return self.lambda_from_code(f" {symbol} ".join, parameters)
        return self.lambda_from_code(lambda names: f"{name}({', '.join(names)})", parameters)

    def lambda_parts(self, node: Node, given: Sequence[Type] = ()) -> tuple[list[Variable], Type, Node]:
        """Its parameters, which are now in scope, its result if that is stated, and its body."""
        head = node.child_by_field_name("declarator")
        declared = []
        for at, each in enumerate(parts(head.child_by_field_name("parameters")) if head else ()):
            found = self.types.of_parameter(each)
            type_ = found.type if is_known(found.type) or at >= len(given) else given[at]
            type_ = t.CHAR if type_ == self.char_code and t.CHAR in given[at : at + 1] else type_
            if not is_known(type_):
                raise Refusal("a generic lambda")
            declared.append(self.declare(text_of(found.name) or "unused", type_))
            if found.is_reference and not given and not isinstance(type_, t.Container):
                declared[-1].passing = Passing.REFERENCE
        stated = [parts(each)[0] for each in parts(head) if each.type == "trailing_return_type"]
        return declared, self.type_of(stated[0]) if stated else t.UNKNOWN, child(node, "body")


def _is_size(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.op == "len"
