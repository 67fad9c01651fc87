"""The neutral types of a Java method."""

import re
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.brace_harness import split_generic
from transglot.languages.java.declarations import name_of
from transglot.languages.java.names import TUPLE_RECORDS
from transglot.languages.outline import Parameter, Signature
from transglot.languages.stand_ins import OUTPUT, function_type
from transglot.syntax.trees import ancestors, text_of

_SIMPLE: dict[str, Type] = {
    "void": types.Void(),
    **dict.fromkeys(("boolean", "Boolean"), types.Bool()),
    **dict.fromkeys(("byte", "Byte"), types.Int(8)),
    **dict.fromkeys(("short", "Short"), types.Int(16)),
    **dict.fromkeys(("int", "Integer"), types.Int(32)),
    **dict.fromkeys(("long", "Long"), types.Int(64)),
    "BigInteger": types.Int(),
    **dict.fromkeys(("float", "Float"), types.Float(32)),
    **dict.fromkeys(("double", "Double"), types.Float(64)),
    **dict.fromkeys(("char", "Character"), types.Char()),
    **dict.fromkeys(("String", "CharSequence", "StringBuilder", "StringBuffer"), types.Str()),
    **dict.fromkeys(("Object", "Comparable", "?"), types.Dynamic()),
    **dict.fromkeys(("PrintStream", "PrintWriter", "Writer", "Appendable"), OUTPUT),
}
_LISTS = {"List", "ArrayList", "LinkedList", "Vector", "Stack", "Queue", "Deque", "ArrayDeque"}
_LISTS |= {"Collection", "Iterable"}
_SETS = {"Set", "HashSet", "LinkedHashSet", "TreeSet", "SortedSet", "NavigableSet"}
_SETS |= {"EnumSet"}
_MAPS = {"Map", "HashMap", "LinkedHashMap", "TreeMap", "SortedMap", "NavigableMap", "Hashtable", "EnumMap"}
_FUNCTIONAL = re.compile(
    r"(?:Obj)?(?P<given>Int|Long|Double|Boolean)?(?:To(?P<made>Int|Long|Double))?(?P<two>Bi(?:nary)?)?(?:Unary)?"
    r"(?P<sort>Function|Operator|Predicate|Consumer|Supplier|Runnable|Comparator)"
)
_BUILDERS = ("StringBuilder", "StringBuffer")


Classes = Mapping[str, Node | None]
"""The project's, each with its one abstract method if it is an interface that no class implements."""


def is_tuple_record(class_: Node) -> bool:
    is_generic = class_.type == "record_declaration" and class_.child_by_field_name("type_parameters")
    return bool(is_generic) and name_of(class_) in TUPLE_RECORDS


class TypeReader:
    """Reads types as they are meant inside one declaration. The project's classes hide the library's."""

    def __init__(self, node: Node, classes: Classes) -> None:
        self._node, self._classes = node, classes
        headers = filter(
            None, (each.child_by_field_name("type_parameters") for each in (node, *ancestors(node)))
        )
        self._generic: dict[str, Type] = {
            text_of(each.named_children[0]): types.Dynamic()
            for header in headers
            for each in header.children
            if each.type == "type_parameter"
        }

    def signature(self) -> Signature:
        return Signature(self.parameters(self._node), self.declared(self._node, self._node))

    def parameters(self, method: Node) -> tuple[Parameter, ...]:
        declared = method.child_by_field_name("parameters")
        parameters = []
        for node in declared.named_children if declared else ():
            if node.type == "formal_parameter":
                name, spelling = name_of(node), _spelling(node, node)
            elif node.type == "spread_parameter":
                name, spelling = text_of(node.named_children[-1]), text_of(node.named_children[-2]) + "[]"
            else:
                continue
            type_, is_builder = self._read(spelling), spelling in _BUILDERS
            parameters.append(
                Parameter(
                    name,
                    type_,
                    by_reference=is_builder,
                    holds_null=not isinstance(type_, types.Scalar) or spelling[:1].isupper(),
                    expects_null=not is_builder and _expects_null(method, name, type_),
                )
            )
        return tuple(parameters)

    def declared(self, declaration: Node, declarator: Node) -> Type:
        return self._read(_spelling(declaration, declarator) or "void")

    def _read(self, spelling: str) -> Type:
        spelling = re.sub(r"^\?\s*(extends|super)\b", "", spelling).strip()
        if array := re.fullmatch(r"(.*)\[\s*\]", spelling, re.S):
            return types.ListOf(self._read(array[1]))
        path, spellings = split_generic(spelling)
        name = path.rpartition(".")[2].strip()
        arguments = [self._read(each) for each in spellings]
        first, second = [*arguments, types.Dynamic(), types.Dynamic()][:2]
        if name in self._generic:
            return self._generic[name]
        if name in self._classes and not path.startswith(("java.", "Map.")):
            if method := self._classes[name]:
                return self._function_of(method, arguments)
            # Objects of a generic class are built with integers.
            is_built = all(each in (types.Dynamic(), types.Int(32)) for each in arguments)
            return types.OptionalOf(types.Opaque(name if is_built else spelling))
        if name in _LISTS:
            return types.ListOf(first)
        if name in _SETS:
            return types.SetOf(first)
        if name in _MAPS:
            return types.MapOf(first, second)
        if name in ("Entry", "SimpleEntry"):
            return types.TupleOf((first, second))
        if name in TUPLE_RECORDS and len(spellings) == TUPLE_RECORDS[name]:
            return types.TupleOf(tuple(arguments))
        if name == "Optional":
            return first if isinstance(first, types.OptionalOf) else types.OptionalOf(first)
        if functional := _FUNCTIONAL.fullmatch(name):
            return _library_function(functional, arguments)
        return _SIMPLE.get(name, types.Opaque(name))

    def _function_of(self, method: Node, arguments: Sequence[Type]) -> Type:
        reader = TypeReader(method, dict.fromkeys(self._classes))
        reader._generic |= zip(reader._generic, arguments, strict=False)
        signature = reader.signature()
        return function_type([each.type for each in signature.parameters], signature.result)


def _library_function(name: re.Match[str], arguments: Sequence[Type]) -> Type:
    given, made = (_SIMPLE[word.lower()] if word else None for word in name.group("given", "made"))
    first, last = (arguments[0], arguments[-1]) if arguments else (types.Dynamic(),) * 2
    sort = name["sort"]
    arity = 0 if sort in ("Supplier", "Runnable") else 2 if name["two"] or sort == "Comparator" else 1
    results = {"Function": made or last, "Predicate": types.Bool(), "Comparator": types.Int(32)}
    result = types.Void() if sort in ("Consumer", "Runnable") else results.get(sort, given or last)
    second = arguments[1] if sort != "Operator" and arguments[1:] else given or first
    return function_type([given or first, second][:arity], result)


def _expects_null(method: Node, name: str, type_: Type) -> bool:
    """A constructor's argument may be tested later, as the field of its name."""
    scope = method.parent if method.type == "constructor_declaration" else method
    name = re.escape(name)
    test = rf"(?<![\w.])(this\.)?{name}\s*[=!]=\s*null\b|\bnull\s*[=!]=\s*{name}\b(?![.\[])"
    return (
        isinstance(type_, types.Str | types.Container | types.FunctionOf | types.Dynamic)
        and re.search(test, text_of(scope)) is not None
    )


def _spelling(declaration: Node, declarator: Node) -> str:
    return text_of(declaration.child_by_field_name("type")) + text_of(
        declarator.child_by_field_name("dimensions")
    )
