"""Telling the model the types that analysis finds for a Python function, written as annotations."""

from collections.abc import Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.syntax import Function, Token
from transglot.syntax.trees import text_of

_NAMES: dict[type, str] = {
    t.Void: "None", t.Bool: "bool", t.Int: "int", t.Float: "float", t.Char: "chr", t.Str: "str",
    t.ListOf: "list", t.SetOf: "set", t.MapOf: "dict", t.TupleOf: "tuple",
}  # fmt: skip


def with_inferred_types(function: Function, tokens: Sequence[Token]) -> list[Token]:
    """`tokens` are the function's. What its author annotated stays as it is."""
    inferred, declared = _inferred(function.code), function.node.child_by_field_name("parameters")
    if inferred is None or declared is None:
        return list(tokens)
    types = {parameter.name: parameter.type for parameter in inferred.parameters}
    after: dict[int, list[str]] = {}  # by the offset of the token that it follows
    for parameter in declared.named_children:
        name = parameter.child_by_field_name("name") if parameter.type == "default_parameter" else parameter
        if name and (words := _spelled(types.get(text_of(name), t.UNKNOWN))):
            after[name.start_byte] = [":", *words]
    is_open = not inferred.refusal and not function.node.child_by_field_name("return_type")
    if is_open and (words := _spelled(inferred.result)):
        after[declared.end_byte - 1] = ["->", *words]
    return [each for token in tokens for each in (token, *map(Token, after.get(token.start, ())))]


def _inferred(code: str) -> n.Function | None:
    """A function that the reader refuses still has what was found out about its parameters."""
    from transglot.languages.python.reader import READER  # slow to load, and other sources do without

    try:
        module = READER(code).read(lambda _: n.Caution.NONE, lambda _: ())
    except Exception:  # the model is there for what the rules cannot read
        return None
    return next((f for f in module.functions if f.role is n.Role.FUNCTION and f.owner is None), None)


def _spelled(type_: t.Type) -> list[str]:
    """Nothing for a type that is not wholly known."""
    if isinstance(type_, t.OptionalOf):
        return _spelled(type_.item)
    inner = [_spelled(each) for each in t.inner_types(type_)]
    if type(type_) not in _NAMES or not all(inner):
        return []
    listed = [word for words in inner for word in (",", *words)][1:]
    return [_NAMES[type(type_)], *(["[", *listed, "]"] if inner else [])]
