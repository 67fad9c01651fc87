"""The neutral types of a Java method."""

import re
from collections.abc import Collection

from tree_sitter import Node

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.brace_harness import split_generic
from transglot.languages.harness import Parameter, Signature
from transglot.syntax.trees import text_of, walk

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
    **dict.fromkeys(("Object", "?"), types.Dynamic()),
}
_LISTS = {"List", "ArrayList", "LinkedList", "Vector", "Stack", "Queue", "Deque", "ArrayDeque"}
_LISTS |= {"Collection", "Iterable"}
_SETS = {"Set", "HashSet", "LinkedHashSet", "TreeSet", "SortedSet", "NavigableSet"}
_MAPS = {"Map", "HashMap", "LinkedHashMap", "TreeMap", "SortedMap", "NavigableMap", "Hashtable"}
_TUPLE_RECORDS = {"Pair": 2, "Triple": 3, "Quadruple": 4}
_BUILDERS = ("StringBuilder", "StringBuffer")


def read_type(spelling: str, type_parameters: Collection[str] = ()) -> Type:
    spelling = re.sub(r"^\?\s*(extends|super)\b", "", spelling).strip()
    if array := re.fullmatch(r"(.*)\[\s*\]", spelling, re.S):
        return types.ListOf(read_type(array[1], type_parameters))
    name, spellings = split_generic(spelling)
    name = name.rpartition(".")[2].strip()
    arguments = [read_type(each, type_parameters) for each in spellings]
    first, second = [*arguments, types.Dynamic(), types.Dynamic()][:2]
    if name in type_parameters:
        return types.Dynamic()
    if name in _LISTS:
        return types.ListOf(first)
    if name in _SETS:
        return types.SetOf(first)
    if name in _MAPS:
        return types.MapOf(first, second)
    if name in ("Entry", "SimpleEntry"):
        return types.TupleOf((first, second))
    if name in _TUPLE_RECORDS and len(spellings) == _TUPLE_RECORDS[name]:
        return types.TupleOf(tuple(read_type(each, type_parameters) for each in spellings))
    if name == "Optional":
        return types.OptionalOf(first)
    return _SIMPLE.get(name, types.Opaque(name))


def read_signature(method: Node) -> Signature:
    header = method.child_by_field_name("type_parameters")
    generic = (
        {text_of(node.named_children[0]) for node in walk(header) if node.type == "type_parameter"}
        if header
        else set()
    )
    declared = method.child_by_field_name("parameters")
    parameters = []
    for node in declared.named_children if declared else ():
        if node.type == "formal_parameter":
            name, spelling = text_of(node.child_by_field_name("name")), _spelling(node)
        elif node.type == "spread_parameter":
            name, spelling = text_of(node.named_children[-1]), text_of(node.named_children[-2]) + "[]"
        else:
            continue
        parameters.append(Parameter(name, read_type(spelling, generic), by_reference=spelling in _BUILDERS))
    return Signature(tuple(parameters), read_type(_spelling(method), generic))


def _spelling(node: Node) -> str:
    return text_of(node.child_by_field_name("type")) + text_of(node.child_by_field_name("dimensions"))
