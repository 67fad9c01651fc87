"""Guessing the types of a Python function's parameters from what its body does with them.

The guesses are only ranked here. The checker tries them on the function, which settles most doubts.
"""

import ast
import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from typing import TypeGuard

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.python.walking import descendants


class Sign(Flag):
    NONE = 0
    SEQUENCE = auto()
    LIST = auto()
    SET = auto()
    MAP = auto()
    TEXT = auto()
    LETTER = auto()
    NUMBER = auto()
    INTEGER = auto()
    REAL = auto()
    TRUTH = auto()


_SCALAR_SIGNS = Sign.TEXT | Sign.LETTER | Sign.NUMBER | Sign.INTEGER | Sign.REAL
_METHODS = {
    name: sign
    for sign, names in [
        (Sign.LIST, "append extend insert sort reverse pop"),
        (Sign.SET, "add discard union intersection difference issubset issuperset symmetric_difference"),
        (Sign.MAP, "items keys values get setdefault"),
        (Sign.TEXT, "split strip lstrip rstrip replace startswith endswith find rfind join title capitalize"),
        (Sign.TEXT, "splitlines encode zfill format swapcase partition translate"),
        (Sign.LETTER, "lower upper isdigit isalpha isalnum islower isupper isspace isnumeric"),
        (Sign.SEQUENCE, "count index"),
        (Sign.INTEGER, "bit_length bit_count"),
    ]
    for name in names.split()
}
_FUNCTIONS = {
    name: sign
    for sign, names in [
        (Sign.INTEGER, "range bin hex oct chr gcd lcm factorial comb isqrt divmod"),
        (Sign.NUMBER, "abs pow sqrt log log2 log10 ceil floor"),
        (Sign.REAL, "sin cos tan asin acos atan atan2 exp radians degrees fabs hypot round"),
        (Sign.LETTER, "ord"),
    ]
    for name in names.split()
}
_OF_BUILT_IN_TYPES = {name for type_ in (str, list, dict, set, int, float, deque) for name in dir(type_)}
_SAME_ITEMS = {"sorted", "reversed", "list", "tuple", "set", "deque", "deepcopy"}
_TAKE_SEQUENCES = _SAME_ITEMS | {"len", "sum", "enumerate", "zip", "Counter", "any", "all", "accumulate"}
_TEXT_NAME = re.compile(
    r"(s|t|st|str\w*|\w*str(ing)?|text|txt|word|pat(tern)?|name|sentence|line|exp\w*)_?\d*", re.I
)
_LIST_NAME = re.compile(r"(arr\w*|\w*list|lst|nums|numbers|items|values|xs|vec|data|\w*tup(le)?)_?\d*", re.I)
_LETTER_NAME = re.compile(r"(c|ch|char\w*|letter)_?\d*", re.I)
_LINK_NAME = re.compile(r"_*(next|nxt|prev(ious)?|left|right|parent|child|link|sibling)\w*", re.I)
_DEEPEST = 3


@dataclass(eq=False)
class Usage:
    """What is done with a value, and with its items."""

    name: str = ""
    depth: int = 0
    signs: Sign = Sign.NONE
    width: int | None = None
    """Set when it is unpacked into this many names."""
    attributes: set[str] = field(default_factory=set)
    classes: Mapping[str, set[str]] = field(default_factory=dict, repr=False)
    """The attributes of each class that it may have, likeliest first."""
    _item: "Usage | None" = field(default=None, repr=False)

    @property
    def is_sequence(self) -> bool:
        return bool(self.signs & (Sign.SEQUENCE | Sign.LIST))

    def item(self) -> "Usage":
        self.signs |= Sign.SEQUENCE
        self._item = self._item or Usage(depth=self.depth + 1, classes=self.classes)
        return self._item

    def learn_from(self, other: "Usage") -> None:
        self.signs |= other.signs
        self.attributes |= other.attributes
        self.width = self.width or other.width
        if other._item and self.depth < _DEEPEST:
            self.item().learn_from(other._item)

    def guesses(self) -> list[Type]:
        signs = self.signs
        if self.attributes - _OF_BUILT_IN_TYPES:
            fitting = [name for name, attributes in self.classes.items() if self.attributes <= attributes]
            if fitting:
                return [types.OptionalOf(types.Opaque(name)) for name in fitting]
        if signs & Sign.MAP:
            keys = (types.Str(), types.Int())
            return [types.MapOf(key, item) for item in self._item_guesses()[:2] for key in keys]
        if signs & Sign.SET:
            return [types.SetOf(types.Int()), types.SetOf(types.Str())]
        if signs & Sign.TEXT and not signs & Sign.LIST:
            return [types.Str()]
        if self.is_sequence and self.depth < _DEEPEST:
            return self._sequence_guesses()
        numbers: list[Type] = [types.Int(), types.Float()]
        if signs & Sign.INTEGER:
            return [types.Int()]
        if signs & Sign.LETTER:
            is_word = _TEXT_NAME.fullmatch(self.name) is not None
            return [types.Str(), types.Char()] if is_word else [types.Char(), types.Str()]
        if signs & (Sign.REAL | Sign.NUMBER):
            return numbers[::-1] if signs & Sign.REAL else numbers
        open_: list[Type] = [types.Int(), types.Str(), types.ListOf(types.Int()), types.Char()]
        for pattern, type_ in ((_TEXT_NAME, open_[1]), (_LIST_NAME, open_[2]), (_LETTER_NAME, open_[3])):
            if pattern.fullmatch(self.name):
                return list(dict.fromkeys([type_, *open_]))
        return [types.Bool(), *open_] if signs & Sign.TRUTH else open_

    def _item_guesses(self) -> list[Type]:
        return (self._item or Usage()).guesses()

    def _sequence_guesses(self) -> list[Type]:
        items = self._item_guesses()
        if self.width:
            return [types.TupleOf((item,) * self.width) for item in items[:2]]
        lists: list[Type] = [types.ListOf(item) for item in items[:3]]
        inner = self._item.signs if self._item else Sign.NONE
        if self.signs & Sign.LIST or inner & ~(Sign.LETTER | Sign.TRUTH):
            return lists
        is_text = inner & Sign.LETTER or self.signs & Sign.LETTER or _TEXT_NAME.fullmatch(self.name)
        return [types.Str(), *lists] if is_text else [lists[0], types.Str(), *lists[1:]]


class UsageReader:
    """Reads the functions of a module, following arguments into the module's other functions."""

    def __init__(self, module: ast.Module, others: Sequence[ast.Module] = ()) -> None:
        nodes = [node for each in (*others, module) for node in descendants(each)]
        self.classes = {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}
        self.owners = {member: owner for owner in self.classes.values() for member in owner.body}
        self._functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
        self._functions |= {
            owner.name: member
            for member, owner in self.owners.items()
            if isinstance(member, ast.FunctionDef) and member.name == "__init__"
        }
        self._read: dict[ast.FunctionDef, dict[str, Usage]] = {}
        self._fields: dict[ast.ClassDef, defaultdict[str, Usage]] = {}
        self._ranked: dict[ast.ClassDef | None, dict[str, set[str]]] = {}

    def of_field(self, owner: ast.ClassDef, name: str) -> Usage:
        return self._fields_of(owner)[name]

    def _fields_of(self, owner: ast.ClassDef) -> defaultdict[str, Usage]:
        """What the methods of a class do with each attribute of `self`."""
        if owner not in self._fields:
            classes = self._classes_near(owner)
            fields = self._fields[owner] = defaultdict(lambda: Usage(classes=classes))
            for method in owner.body:
                body = _Body({}, self, fields)
                for node in descendants(method):
                    body.observe(node)
            for name in classes.get(owner.name, ()):
                fields[name].name = name.lstrip("_")
                # A link that its own class never follows leads to another such object.
                if (
                    _LINK_NAME.fullmatch(name)
                    and not fields[name].signs & ~Sign.TRUTH
                    and _may_be_none(owner, name)
                ):
                    fields[name].attributes.add(name)
        return self._fields[owner]

    def _classes_near(self, owner: ast.ClassDef | None) -> dict[str, set[str]]:
        if owner not in self._ranked:
            own = (
                {owner.name: self._attributes[owner.name]} if owner and owner.name in self._attributes else {}
            )
            self._ranked[owner] = own | self._attributes
        return self._ranked[owner]

    @cached_property
    def _attributes(self) -> dict[str, set[str]]:
        """Of each class, with those that it inherits from one defined before it."""
        found: dict[str, set[str]] = {}
        for name, owner in self.classes.items():
            stored = (
                node.attr
                for node in descendants(owner)
                if _is_own_attribute(node) and isinstance(node.ctx, ast.Store)
            )
            declared = (
                getattr(each, "name", "") or getattr(getattr(each, "target", None), "id", "")
                for each in owner.body
            )
            inherited = (attribute for base in owner.bases for attribute in found.get(ast.unparse(base), ()))
            found[name] = {*stored, *declared, *inherited}
        return found

    def of(self, function: ast.FunctionDef, parameter: str) -> Usage:
        if function not in self._read:
            owner = self.owners.get(function)
            names = {
                argument.arg: Usage(argument.arg, classes=self._classes_near(owner))
                for argument in (*function.args.posonlyargs, *function.args.args, function.args.vararg)
                if argument
            }
            self._read[function] = dict(names)
            body = _Body(names, self, self._fields_of(owner) if owner else None)
            for _ in range(2):  # The second pass sees the aliases and signs that the first found late.
                for node in descendants(function):
                    body.observe(node)
            for name in body.copied & names.keys():
                names[name].signs &= ~Sign.LIST
        return self._read[function][parameter]

    def of_arguments(self, name: str) -> list[Usage]:
        function = self._functions.get(name)
        names = [argument.arg for argument in function.args.args] if function else []
        return [self.of(function, each) for each in names if function and each not in ("self", "cls")]


class _Body:
    def __init__(
        self, names: dict[str, Usage], reader: UsageReader, fields: Mapping[str, Usage] | None
    ) -> None:
        self._names, self._reader, self._fields = names, reader, fields
        self.copied: set[str] = set()
        """After `x = list(x)`, what is done to the list says nothing of the argument."""

    def observe(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("list" | "sorted"), [ast.Name(other)])) if (
                name == other
            ):
                self.copied.add(name)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._bind(target, self._usage(value))
                self._store(target, value)
            case ast.Attribute(value, attribute) if usage := self._usage(value):
                usage.attributes.add(attribute)
            case ast.For(target, iterable) | ast.comprehension(target, iterable):
                self._iterate(target, iterable)
            case ast.Subscript(value, index, context):
                self._mark(value, Sign.LIST if isinstance(context, ast.Store) else Sign.SEQUENCE)
                self._index(value, index)
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                self._combine(left, operator, right)
                self._combine(right, operator, left)
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                self._mark(right, Sign.SEQUENCE)
                self._relate(left, ast.Subscript(right, ast.Constant(0)))
                if literal := _literal_sign(
                    right.elts[0]
                    if isinstance(right, ast.List | ast.Tuple | ast.Set) and right.elts
                    else right
                ):
                    self._mark(left, Sign.LETTER if isinstance(right, ast.Constant) else literal)
            case ast.Compare(left, _, [right, *_]):
                self._relate(left, right)
            case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                self._mark(test, Sign.TRUTH)
            case ast.Call():
                self._call(node)

    def _usage(self, node: ast.expr) -> Usage | None:
        """The parameter, or the items of one, that an expression stands for."""
        match node:
            case ast.Name(name):
                return self._names.get(name)
            case ast.Attribute(ast.Name("self"), name) if self._fields is not None:
                return self._fields[name]
            case ast.Subscript(value, ast.Slice()):
                return self._usage(value)
            case ast.Subscript(value) | ast.Call(ast.Name("max" | "min"), [value]):
                whole = self._usage(value)
                return whole.item() if whole else None
        return None

    def _mark(self, node: ast.expr, sign: Sign) -> None:
        if usage := self._usage(node):
            usage.signs |= sign

    def _store(self, place: ast.expr, value: ast.expr) -> None:
        """What is put into an object's field is used as that field is."""
        if any(map(_is_own_attribute, descendants(place))) and (stored := self._usage(place)):
            if (usage := self._usage(value)) and usage is not stored:
                usage.learn_from(stored)
            stored.signs |= Sign.MAP if isinstance(value, ast.Dict) else _literal_sign(value) & ~Sign.LETTER

    def _bind(self, target: ast.expr, usage: Usage | None) -> None:
        if usage and isinstance(target, ast.Name):
            self._names.setdefault(target.id, usage)
        elif usage and isinstance(target, ast.Tuple | ast.List):
            usage.width = len(target.elts)
            for part in target.elts:
                self._bind(part, usage.item())

    def _iterate(self, target: ast.expr, iterable: ast.expr) -> None:
        match target, iterable:
            case ast.Tuple([_, item]), ast.Call(ast.Name("enumerate"), [whole, *_]):
                self._iterate(item, whole)
            case ast.Tuple([_, item]), ast.Call(ast.Attribute(whole, "items")):
                self._iterate(item, whole)
            case ast.Tuple(items), ast.Call(ast.Name("zip"), wholes):
                for item, whole in zip(items, wholes, strict=False):
                    self._iterate(item, whole)
            case _, ast.Call(ast.Name(name), [whole, *_]) if name in _SAME_ITEMS:
                self._iterate(target, whole)
            case _:
                self._bind(target, self._usage(ast.Subscript(iterable, ast.Constant(0))))

    def _index(self, whole: ast.expr, index: ast.expr) -> None:
        if isinstance(index, ast.Constant) and isinstance(index.value, str):
            self._mark(whole, Sign.MAP)
        elif isinstance(index, ast.Slice):
            for bound in filter(None, (index.lower, index.upper)):
                self._mark(bound, Sign.INTEGER)
        elif (held := self._usage(whole)) and (usage := self._usage(index)) and usage.depth == 0:
            usage.signs |= Sign.NONE if held.signs & Sign.MAP and _is_own_attribute(whole) else Sign.INTEGER

    def _combine(self, side: ast.expr, operator: ast.operator, other: ast.expr) -> None:
        literal = _literal_sign(other)
        if isinstance(operator, ast.LShift | ast.RShift | ast.FloorDiv):
            self._mark(side, Sign.INTEGER)
        elif isinstance(operator, ast.Add):
            self._mark(side, Sign.LETTER if literal is Sign.TEXT else literal)
        elif isinstance(operator, ast.Mult) and (
            literal & (Sign.TEXT | Sign.LETTER) or isinstance(other, ast.List)
        ):
            self._mark(side, Sign.INTEGER)
        elif not literal & (Sign.TEXT | Sign.LETTER):
            is_integral = isinstance(operator, ast.Mod | ast.BitAnd | ast.BitOr | ast.BitXor)
            self._mark(side, Sign.INTEGER if is_integral else Sign.NUMBER | literal)

    def _relate(self, left: ast.expr, right: ast.expr) -> None:
        for side, other in ((left, right), (right, left)):
            usage = self._usage(other)
            self._mark(side, usage.signs & _SCALAR_SIGNS if usage else _literal_sign(other))

    def _call(self, call: ast.Call) -> None:
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if isinstance(call.func, ast.Attribute):
            self._mark(call.func.value, _METHODS.get(name, Sign.NONE))
            if name in ("append", "appendleft", "add") and call.args:
                self._store(ast.Subscript(call.func.value, ast.Constant(0)), call.args[0])
        for argument, callee in zip(call.args, self._reader.of_arguments(name), strict=False):
            if (usage := self._usage(argument)) and usage is not callee:
                usage.learn_from(callee)
        for argument in call.args:
            self._mark(argument, _FUNCTIONS.get(name, Sign.NONE))
            if name in _TAKE_SEQUENCES or (name in ("min", "max") and len(call.args) == 1):
                self._mark(argument, Sign.SEQUENCE)
            if name in ("sum", "join"):
                self._mark(
                    ast.Subscript(argument, ast.Constant(0)), Sign.NUMBER if name == "sum" else Sign.LETTER
                )
        if isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) == "re" and call.args:
            self._mark(call.args[-1], Sign.TEXT)


def _is_own_attribute(node: ast.AST) -> TypeGuard[ast.Attribute]:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"


def _may_be_none(owner: ast.ClassDef, name: str) -> bool:
    return re.search(rf"\b{name}\b[^\n,]*= ?None", ast.unparse(owner)) is not None


def _literal_sign(node: ast.expr) -> Sign:
    match node:
        case ast.Constant(bool()):
            return Sign.TRUTH
        case ast.Constant(str(text)):
            return Sign.LETTER if len(text) <= 1 else Sign.TEXT
        case ast.Constant(float()) | ast.Name("pi") | ast.Attribute(attr="pi"):
            return Sign.REAL
        case ast.Constant(int()):
            return Sign.NUMBER
    return Sign.NONE
