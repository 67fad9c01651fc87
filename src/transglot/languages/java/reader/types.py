"""Java's types, as the IR's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.lattice import HEAPS, is_known, join, required
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Order, Type
from transglot.languages.reading.base import by_name
from transglot.languages.reading.brace_expressions import child, parts
from transglot.syntax.trees import text_of

BOXES = frozenset({"Boolean", "Byte", "Short", "Integer", "Long", "Float", "Double", "Character"})
OBJECT, ORDERED, NUMBER = t.TypeParameter("T"), t.TypeParameter("T", is_ordered=True), t.TypeParameter("N")
_SIMPLE: dict[str, Type] = by_name({
    "void": t.VOID, "boolean Boolean": t.BOOL, "byte Byte": t.Int(8), "short Short": t.Int(16),
    "int Integer": t.I32, "long Long": t.I64, "BigInteger": t.BIG, "float Float": t.F32,
    "double Double": t.F64, "char Character": t.CHAR,
    "String CharSequence DecimalFormat Pattern File Path": t.STR,
    "StringBuilder StringBuffer": t.Str(is_builder=True), "var": t.UNKNOWN, "Object": OBJECT,
    "Comparable": ORDERED, "Throwable Exception RuntimeException": t.ERROR,
    "Number": NUMBER, "OptionalInt": t.OptionalOf(t.I32, True), "OptionalLong": t.OptionalOf(t.I64, True),
    "OptionalDouble": t.OptionalOf(t.F64, True), "IntStream": t.ListOf(t.I32), "LongStream": t.ListOf(t.I64),
    "DoubleStream": t.ListOf(t.F64),
    "BitSet": t.SetOf(t.I32, Order.BITS),
    "Scanner StringTokenizer Reader BufferedReader InputStreamReader StringReader FileReader InputStream "
    "BufferedInputStream DataInputStream FileInputStream": t.READER,
    "Writer PrintWriter BufferedWriter OutputStreamWriter FileWriter OutputStream PrintStream "
    "BufferedOutputStream FileOutputStream": t.WRITER,
})  # fmt: skip
_LISTS = by_name({
    "List ArrayList Vector CopyOnWriteArrayList Collection Iterable Stream": Kind.LIST,
    "Stack": Kind.STACK,
    "Queue Deque ArrayDeque LinkedList ConcurrentLinkedQueue ConcurrentLinkedDeque": Kind.DEQUE,
    "PriorityQueue": Kind.MIN_HEAP,
})  # fmt: skip
_SETS = by_name({
    "Set HashSet": Order.UNSPECIFIED, "LinkedHashSet": Order.INSERTION,
    "TreeSet SortedSet NavigableSet EnumSet": Order.SORTED,
})  # fmt: skip
_MAPS = {
    **by_name({"Hashtable Dictionary ConcurrentHashMap ConcurrentMap": Order.UNSPECIFIED}),
    **{name.replace("Set", "Map"): order for name, order in _SETS.items()},
}
_PAIRS = frozenset({"Entry", "SimpleEntry", "SimpleImmutableEntry", "Pair"})
PRIMITIVES: Mapping[str, Type] = {"Int": t.I32, "Long": t.I64, "Double": t.F64}


def _on_primitives(name: str, own: Type) -> dict[str, tuple[int | Type, ...]]:
    return {
        f"{name}Predicate": (own, t.BOOL), f"{name}UnaryOperator": (own, own), f"{name}Function": (own, 0),
        f"{name}BinaryOperator": (own, own, own), f"{name}Supplier": (own,), f"To{name}Function": (0, own),
        f"{name}Consumer": (own, t.VOID), f"To{name}BiFunction": (0, 1, own),
        **{f"{name}To{other}Function": (own, result) for other, result in PRIMITIVES.items()},
    }  # fmt: skip


FUNCTIONS: Mapping[str, tuple[int | Type, ...]] = {
    # The parameters and then the result: a type, or the index of a type argument.
    "Function": (0, 1), "BiFunction": (0, 1, 2), "UnaryOperator": (0, 0), "BinaryOperator": (0, 0, 0),
    "Predicate": (0, t.BOOL), "BiPredicate": (0, 1, t.BOOL), "Supplier": (0,), "Callable": (0,),
    "Consumer": (0, t.VOID), "BiConsumer": (0, 1, t.VOID), "Comparator": (0, 0, t.I32),
    "Runnable": (t.VOID,), "BooleanSupplier": (t.BOOL,),
    **{key: kinds for each in PRIMITIVES.items() for key, kinds in _on_primitives(*each).items()},
}  # fmt: skip


def type_name(node: Node) -> str:
    return text_of(parts(node)[0] if node.type == "generic_type" else node).rpartition(".")[2].strip()


def with_dimensions(type_: Type, dimensions: Node | None) -> Type:
    for _ in range(text_of(dimensions).count("[")):
        type_ = t.ListOf(type_, kind=Kind.ARRAY)
    return type_


def read_type(node: Node, own: Callable[[Node, Sequence[Type]], Type | None]) -> Type:
    """Type arguments that are left out are unknown. `own` knows the program's types."""
    if node.type == "array_type":
        return with_dimensions(read_type(child(node, "element"), own), child(node, "dimensions"))
    if node.type == "wildcard" and parts(node):
        return read_type(parts(node)[-1], own)
    if node.type == "wildcard":
        return own(node, ()) or t.UNKNOWN
    name, is_generic = type_name(node), node.type == "generic_type"
    given = [read_type(each, own) for each in parts(parts(node)[1])] if is_generic else []
    if found := own(parts(node)[0] if is_generic else node, given) or _SIMPLE.get(name):
        return found
    first, second, _ = given = [*given, *[t.UNKNOWN] * 3][:3]
    if name in _LISTS:
        return t.ListOf(first, kind=_LISTS[name])
    if name in _SETS:
        return t.SetOf(first, _SETS[name])
    if name in _MAPS:
        return t.MapOf(first, second, _MAPS[name])
    if name in _PAIRS:
        return t.TupleOf((first, second))
    if name == "Optional":
        return t.OptionalOf(first, is_wrapper=True)
    if name in FUNCTIONS:
        *parameters, result = (given[each] if isinstance(each, int) else each for each in FUNCTIONS[name])
        return t.FunctionOf(tuple(parameters), result)
    raise Refusal(f"the type `{name}`")


def refined(declared: Type, given: Type) -> Type:
    """A variable declared by an interface behaves as the object that it is given."""
    if isinstance(declared, t.Unknown) and getattr(given, "is_wrapper", False):
        return given
    given = required(given) if is_known(given) and not isinstance(declared, t.OptionalOf) else given
    if not is_known(declared):
        declared = join(declared, given) or declared
    match declared, given:
        case t.ListOf(), t.ListOf(kind=kind) if kind in HEAPS:
            return replace(declared, kind=kind)
        case t.SetOf(item, Order.UNSPECIFIED | Order.SORTED), t.SetOf(order=order) if (
            order is not Order.UNSPECIFIED
        ):
            return t.SetOf(item, order)
        case t.MapOf(key, value, Order.UNSPECIFIED | Order.SORTED), t.MapOf(order=order) if (
            order is not Order.UNSPECIFIED
        ):
            return t.MapOf(key, value, order)
        case t.ListOf(item), t.SetOf(order=order):  # It is declared as a `Collection`.
            return t.SetOf(item, order)
        case t.SetOf(), t.ListOf():  # the keys of a map
            return given
    return declared
