"""The neutral types of a Python function: from annotations, then call sites and doctests, then use."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.outline import Parameter, Signature
from transglot.languages.python.usage import Usage, UsageReader
from transglot.languages.python.walking import descendants
from transglot.languages.stand_ins import OUTPUT, function_type
from transglot.languages.wire import Entries, Members, Value

_BYTES = ("bytes", "bytearray")
_SIMPLE: dict[str, Type] = {
    "None": types.Void(),
    "bool": types.Bool(),
    "int": types.Int(),
    "float": types.Float(),
    "str": types.Str(),
    **dict.fromkeys(_BYTES, types.ListOf(types.Int(8, signed=False))),
    **dict.fromkeys(("textio", "textiobase"), OUTPUT),
    "any": types.Dynamic(),
    "object": types.Dynamic(),
}
_LISTS = {"list", "sequence", "mutablesequence", "iterable", "collection", "iterator", "generator"}
_SETS = {"set", "frozenset", "abstractset"}
_MAPS = {"dict", "mapping", "mutablemapping"}
_MOST_EXAMPLES, _MOST_CALLS = 10, 40


def is_decorated(function: ast.FunctionDef, *names: str) -> bool:
    return any(ast.unparse(decorator) in names for decorator in function.decorator_list)


class SignatureReader:
    """A class stands as `Opaque` with its name. `others` are the project's modules that this one uses."""

    def __init__(self, module: ast.Module, others: Sequence[ast.Module] = ()) -> None:
        self._module = module
        self._usage = UsageReader(module, others)
        self._aliases = {
            ast.unparse(statement.targets[0]): statement.value
            for statement in module.body
            if isinstance(statement, ast.Assign)
        }

    def read(self, function: ast.FunctionDef, is_method: bool) -> Signature:
        arguments = function.args
        if None in arguments.kw_defaults:
            return Signature(obstacle="it takes keyword-only arguments")
        declared = [*arguments.posonlyargs, *arguments.args]
        defaults = [*[None] * len(declared), *arguments.defaults][len(arguments.defaults) :]
        skipped = int(is_method and not is_decorated(function, "staticmethod"))
        examples = [
            example for example in self._examples(function) if len(example) <= len(declared) - skipped
        ]
        parameters = []
        for index, (argument, default) in enumerate(list(zip(declared, defaults, strict=True))[skipped:]):
            seen = [example[index] for example in examples if index < len(example)]
            with suppress(ValueError, TypeError):
                seen += [_value(ast.literal_eval(default))] if default else []
            type_ = self.annotation(argument.annotation)
            guesses = _guesses(type_, seen, self._usage.of(function, argument.arg))
            text, spelling = (ast.unparse(each) if each else "" for each in (default, argument.annotation))
            parameters.append(
                Parameter(
                    argument.arg,
                    type_,
                    guesses,
                    default=text,
                    expects_null=text == "None" and not isinstance(type_, types.OptionalOf),
                    held_as=spelling * (spelling in _BYTES),
                )
            )
        complete = [example for example in examples if len(example) == len(parameters)]
        result, rest = self.annotation(function.returns), self._rest(function)
        return Signature(tuple(parameters), result, tuple(complete[:_MOST_EXAMPLES]), rest=rest)

    def _rest(self, function: ast.FunctionDef) -> Parameter | None:
        if (argument := function.args.vararg) is None:
            return None
        type_ = types.ListOf(self.annotation(argument.annotation))
        return Parameter(argument.arg, type_, _guesses(type_, [], self._usage.of(function, argument.arg)))

    def field(self, owner: ast.ClassDef, declaration: ast.AnnAssign) -> Parameter:
        name, type_ = ast.unparse(declaration.target), self.annotation(declaration.annotation)
        default = ast.unparse(declaration.value) if declaration.value else ""
        return Parameter(name, type_, _guesses(type_, [], self._usage.of_field(owner, name)), default=default)

    def attribute(self, owner: ast.ClassDef, name: str) -> Parameter:
        """One that the methods of a class assign."""
        for node in descendants(owner):
            if isinstance(node, ast.AnnAssign) and ast.unparse(node.target) in (name, f"self.{name}"):
                return replace(self.field(owner, node), name=name, default="")
        return Parameter(
            name, types.Dynamic(), _guesses(types.Dynamic(), [], self._usage.of_field(owner, name))
        )

    def annotation(self, node: ast.expr | None, depth: int = 0) -> Type:
        if node is None or depth > 8:
            return types.Dynamic()
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            with suppress(SyntaxError, ValueError):
                return self.annotation(ast.parse(node.value, mode="eval").body, depth + 1)
        if isinstance(node, ast.Name) and node.id in self._aliases:
            return self.annotation(self._aliases[node.id], depth + 1)
        if isinstance(node, ast.BinOp):
            return _union([self.annotation(side, depth + 1) for side in (node.left, node.right)])
        head, inner = (node.value, node.slice) if isinstance(node, ast.Subscript) else (node, ast.Tuple([]))
        nodes = inner.elts if isinstance(inner, ast.Tuple) else [inner]
        items = [self.annotation(item, depth + 1) for item in nodes]
        first, second, *_ = [*items, types.Dynamic(), types.Dynamic()]
        spelling = ast.unparse(head.func if isinstance(head, ast.Call) else head).rpartition(".")[2]
        if spelling in self._usage.classes:
            # Objects of a generic class are built with integers.
            is_built = all(item in (types.Int(), types.Dynamic()) for item in items)
            return types.Opaque(spelling if is_built else ast.unparse(node))
        name = spelling if spelling == "None" else spelling.lower()
        if name in _LISTS or (name == "tuple" and (not items or ast.unparse(nodes[-1]) == "...")):
            return types.ListOf(first)
        if name == "callable" and nodes and isinstance(nodes[0], ast.List):
            return function_type([self.annotation(each, depth + 1) for each in nodes[0].elts], second)
        if name == "callable":
            return types.Dynamic()
        if name in _SETS:
            return types.SetOf(first)
        if name in _MAPS:
            return types.MapOf(first, second)
        if name == "tuple":
            return types.TupleOf(tuple(items))
        if name in ("optional", "union"):
            return _union([*items, *[types.Void()] * (name == "optional")])
        return types.Dynamic() if name == "typevar" else _SIMPLE.get(name, types.Opaque(spelling))

    def _examples(self, function: ast.FunctionDef) -> Iterator[list[Value]]:
        owner = self._usage.owners.get(function)
        calls = self._calls[owner.name if owner and function.name == "__init__" else function.name][
            :_MOST_CALLS
        ]
        with suppress(ValueError, SyntaxError):
            for example in _doctests(ast.get_docstring(function) or ""):
                calls += _calls_by_name(ast.parse(example))[function.name]
        for call in calls:
            with suppress(ValueError, TypeError):
                yield [
                    _value(ast.literal_eval(self._literals.get(ast.unparse(node), node)))
                    for node in call.args
                ]

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        return _calls_by_name(self._module)

    @cached_property
    def _literals(self) -> dict[str, ast.expr]:
        """What the file's example code assigns, as in `items = [1, 2]` before `f(items)`."""
        drivers = (
            s
            for s in self._module.body
            if not isinstance(s, ast.FunctionDef | ast.ClassDef) or s.name == "main"
        )
        assignments = (
            node for driver in drivers for node in descendants(driver) if isinstance(node, ast.Assign)
        )
        return {
            ast.unparse(node.targets[0]): ast.Constant(1)
            if ast.unparse(node.value).startswith("len(")
            else node.value
            for node in assignments
        }


def _doctests(docstring: str) -> list[str]:
    if ">>>" not in docstring:
        return []
    import doctest  # It loads a debugger and a test runner, which takes a tenth of a small file's time.

    return [each.source for each in doctest.DocTestParser().get_examples(docstring)]


def _calls_by_name(tree: ast.AST) -> dict[str, list[ast.Call]]:
    calls = defaultdict(list)
    for node in descendants(tree):
        if isinstance(node, ast.Call):
            calls[getattr(node.func, "id", None) or getattr(node.func, "attr", "")].append(node)
    return calls


def _union(choices: list[Type]) -> Type:
    real = [choice for choice in choices if choice != types.Void()]
    if len(real) != 1:
        return types.Float() if set(real) == {types.Int(), types.Float()} else types.Dynamic()
    return real[0] if len(choices) == 1 else types.OptionalOf(real[0])


def _guesses(annotated: Type, seen: list[Value], usage: Usage) -> tuple[Type, ...]:
    if annotated == types.Str() and not usage.is_sequence:
        return (types.Str(), types.Char())
    if types.Dynamic() not in types.nested_types(annotated):
        return ()
    if isinstance(annotated, types.OptionalOf):
        inner = _guesses(annotated.item, seen, usage)
        return tuple(map(types.OptionalOf, inner or (annotated.item,)))
    shown = [type_ for value in seen if (type_ := _type_of(value))]
    # An example with a fraction in it outranks those without.
    shown.sort(key=lambda type_: types.Float() not in types.nested_types(type_))
    guesses = dict.fromkeys([*shown, *usage.guesses()])
    return tuple(guess for guess in guesses if annotated == types.Dynamic() or type(guess) is type(annotated))


def _value(literal: object) -> Value:
    match literal:
        case None | bool() | int() | float() | str():
            return literal
        case list():
            return [_value(item) for item in literal]
        case tuple():
            return tuple(map(_value, literal))
        case set():
            return Members([_value(item) for item in sorted(literal, key=repr)])
        case dict():
            return Entries([(_value(key), _value(item)) for key, item in literal.items()])
    raise ValueError(literal)


def _type_of(value: Value) -> Type | None:
    """None where the value does not tell, as with an empty list."""
    match value:
        case bool() | int() | float() | str():
            return _SIMPLE[type(value).__name__]
        case list() | Members() if item := _common_type(
            value if isinstance(value, list) else list(value.items)
        ):
            return types.ListOf(item) if isinstance(value, list) else types.SetOf(item)
        case tuple() if all(items := [_type_of(item) for item in value]):
            return types.TupleOf(tuple(filter(None, items)))
        case Entries(pairs):
            key, item = (_common_type([pair[side] for pair in pairs]) for side in (0, 1))
            return types.MapOf(key, item) if key and item else None
    return None


def _common_type(values: list[Value]) -> Type | None:
    found = [type_ for type_ in map(_type_of, values) if type_]
    return types.Float() if types.Float() in found else next(iter(found), None)
