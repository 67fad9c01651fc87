"""The conversions that C++ and Python make by themselves, and that Java wants written."""

from collections.abc import Iterator

from tree_sitter import Node

from transglot.syntax import Function
from transglot.syntax.parentheses import PRIMARIES, operator_of
from transglot.syntax.trees import ancestors, text_of, walk, without_parentheses

_TRUTH = "boolean"
_WIDTHS = {"char": 1, "int": 2, "long": 3, "float": 4, "double": 5}
_LITERALS = {"true": _TRUTH, "false": _TRUTH, "character_literal": "char"}
_SWAPPED = {"0": "false", "1": "true", "false": "0", "true": "1"}
_ARITHMETIC = {"+", "-", "*", "/", "%", "<<", ">>", ">>>", "&", "|", "^"}
_AS_WIDE_AS_ARGUMENTS = {"abs", "min", "max", "floorDiv", "floorMod", "addExact", "multiplyExact"}
_METHODS = {
    **dict.fromkeys(("length", "size", "indexOf", "compareTo"), "int"),
    **dict.fromkeys(("contains", "containsKey", "equals", "isEmpty"), _TRUTH),
    "charAt": "char",
}
_TAKING_INDICES = {"charAt", "substring", "setCharAt", "deleteCharAt"}
_ACCESSORS = {
    "String": ("charAt", ""),
    "StringBuilder": ("charAt", "setCharAt"),
    **dict.fromkeys(("List", "ArrayList", "LinkedList", "Vector"), ("get", "set")),
    **dict.fromkeys(("Map", "HashMap", "TreeMap", "LinkedHashMap"), ("get", "put")),
}
_DECLARING = {"formal_parameter", "local_variable_declaration", "enhanced_for_statement"}
_WITH_EFFECTS = {"assignment_expression", "update_expression"}
_TESTING = {"if_statement", "while_statement", "do_statement", "for_statement", "ternary_expression"}


def first_conversion(function: Function) -> tuple[Node, str] | None:
    """An expression of a Java method whose type does not fit its place, and the text that does."""
    types = _Types(function)
    for node in reversed(list(walk(function.node))):  # operands before their operations
        if call := types.subscript_as_call(node):
            return node, call
        if negated := types.negated_number(node):
            return node, f"( {_operand(negated)} == 0 )"
        for value, wanted in types.demands(node):
            if text := _converted(without_parentheses(value), types.of(value), wanted):
                return without_parentheses(value), text
    return None


def _converted(value: Node, own: str, wanted: str) -> str:
    text = text_of(value)
    if (own, wanted) == ("StringBuilder", "String"):
        return f"{_operand(value)} . toString ( )"
    if own in _WIDTHS and wanted == _TRUTH:
        return _SWAPPED.get(text, f"{_operand(value)} != 0")
    if own == _TRUTH and wanted in _WIDTHS:
        return _SWAPPED.get(text, f"( {text} ? 1 : 0 )")
    is_constant = own == "int" and text.isdigit()
    narrows = _width(own) > _WIDTHS.get(wanted, len(_WIDTHS)) and not is_constant
    return f"( {wanted} ) {_operand(value)}" if narrows else ""


def _operand(node: Node) -> str:
    is_tight = node.type in PRIMARIES or node.type == "parenthesized_expression" or not node.child_count
    return text_of(node) if is_tight else f"( {text_of(node)} )"


def _is_assigned(node: Node) -> bool:
    parent = node.parent
    return parent is not None and parent.type in _WITH_EFFECTS and parent.named_children[0] == node


def _width(type_: str) -> int:
    return _WIDTHS.get(type_, 0)


def _text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


class _Types:
    """As far as they are plainly numbers or truth values. An array has the type of its items."""

    def __init__(self, function: Function) -> None:
        self._result = _text(function.node, "type")
        self._named = {function.name + "()": self._result}
        self._arrays = set[str]()
        for node in (node for node in walk(function.node) if node.type in _DECLARING):
            type_ = _text(node, "type").partition("[")[0].strip()
            for named in node.children_by_field_name("declarator") or [node]:
                is_same = self._named.get(name := _text(named, "name"), type_) == type_
                self._named[name] = type_ if is_same else ""
                if "[" in _text(node, "type") + _text(named, "dimensions"):
                    self._arrays.add(name)

    def subscript_as_call(self, node: Node) -> str:
        """For an item of a string, list or map that is read or assigned as if that were an array."""
        is_store = node.type == "assignment_expression" and text_of(node.children[1]) == "="
        item = node.children[0] if is_store else node
        if item.type != "array_access" or (name := _text(item, "array")) in self._arrays:
            return ""
        kind = self._named.get(name, "").partition("<")[0].strip()
        if kind not in _ACCESSORS:
            return ""
        (getter, setter), index = _ACCESSORS[kind], item.children[-2]
        if not is_store:
            return "" if _is_assigned(item) else f"{name} . {getter} ( {text_of(index)} )"
        value = node.children[-1]
        if setter:
            return f"{name} . {setter} ( {text_of(index)} , {text_of(value)} )"
        if any(each.type in _WITH_EFFECTS for each in walk(index)):
            return ""
        letter = _operand(value) if self.of(value) == "char" else f"( char ) {_operand(value)}"
        before, after = (
            f"{name} . substring ( {e} )" for e in (f"0 , {text_of(index)}", f"{_operand(index)} + 1")
        )
        return f"{name} = {before} + {letter} + {after}"

    def negated_number(self, node: Node) -> Node | None:
        is_negation = node.type == "unary_expression" and text_of(node.children[0]) == "!"
        return node.children[1] if is_negation and self.of(node.children[1]) in _WIDTHS else None

    def demands(self, node: Node) -> Iterator[tuple[Node, str]]:
        """The children of a node that must have a certain type."""
        kind, last = node.type, node.children[-1] if node.child_count else node
        if kind == "variable_declarator" and node.parent and node.child_by_field_name("value"):
            yield last, _text(node.parent, "type")
        elif kind == "assignment_expression":
            wanted = self.of(node.children[0])
            is_plain = text_of(node.children[1]) == "="
            yield last, wanted if is_plain or wanted not in _WIDTHS else "double"
        elif kind == "return_statement" and all(each.type != "lambda_expression" for each in ancestors(node)):
            yield node.children[1], self._result
        elif kind in ("array_access", "dimensions_expr"):
            yield node.children[-2], "int"
        elif kind == "method_invocation" and _text(node, "name") in _TAKING_INDICES:
            is_store = _text(node, "name") == "setCharAt"
            yield from zip(last.named_children, ("int", "char" if is_store else "int"), strict=False)
        elif kind in _TESTING and (condition := node.child_by_field_name("condition")):
            yield condition, _TRUTH
        elif operator := operator_of(node):
            yield from self._operand_demands(operator, node.children[0], last)

    def _operand_demands(self, operator: str, left: Node, right: Node) -> Iterator[tuple[Node, str]]:
        if operator in ("&&", "||"):
            yield from ((left, _TRUTH), (right, _TRUTH))
        elif operator in ("==", "!=") and text_of(right) in ("0", "1") and self.of(left) == _TRUTH:
            yield right, _TRUTH
        else:
            sides = ((left, right), (right, left))
            yield from ((one, "double") for one, other in sides if self.of(other) in _WIDTHS)

    def of(self, node: Node) -> str:
        parts, name = node.named_children, _text(node, "name")
        match node.type:
            case "identifier":
                return self._named.get(text_of(node), "")
            case "cast_expression":
                return text_of(parts[0])
            case "decimal_integer_literal":
                return "long" if text_of(node)[-1] in "lL" else "int"
            case "decimal_floating_point_literal":
                return "float" if text_of(node)[-1] in "fF" else "double"
            case "method_invocation" if _text(node, "object") != "Math":
                return _METHODS.get(name, "") if _text(node, "object") else self._named.get(name + "()", "")
            case "method_invocation" if name not in _AS_WIDE_AS_ARGUMENTS:
                return "long" if name == "round" else "double"
            case "method_invocation":
                return max([*map(self.of, parts[-1].named_children), "int"], key=_width)
            case "array_access" | "parenthesized_expression":
                return self.of(parts[0])
            case "ternary_expression":
                return max(map(self.of, parts[1:]), key=_width)
            case "unary_expression":
                return (
                    _TRUTH if text_of(node.children[0]) == "!" else max(self.of(parts[0]), "int", key=_width)
                )
            case "binary_expression":
                return self._of_operation(operator_of(node), parts)
        return _LITERALS.get(node.type, "")

    def _of_operation(self, operator: str, parts: list[Node]) -> str:
        types = {self.of(part) for part in parts}
        if operator not in _ARITHMETIC or types == {_TRUTH}:
            return _TRUTH if operator else ""
        may_be_text = operator == "+" and not types <= _WIDTHS.keys()
        return "" if may_be_text else max([*types, "int"], key=_width)
