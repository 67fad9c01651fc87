"""What all readers do alike with objects."""

from collections.abc import Callable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, call
from transglot.ir.classes import member_function
from transglot.ir.lattice import essence, required
from transglot.ir.refusal import Place, Refusal

Implied = Callable[[n.Class], Callable[[n.Expr], n.Expr] | None]
"""For a class whose declaration says how its objects are printed: what makes that text."""


def text_method(module: n.Module, home: n.Class, implied: Implied) -> n.Function:
    """A class that has none gets one on first use, if its declaration or its subclasses give it a meaning."""
    found, describe = home.special("text"), implied(home)
    heirs = [each for each in module.classes if each is not home and home in each.lineage()]
    if found is None or (found.is_implicit and found.home is not home and describe):
        if not describe and not any("text" in each.specials or implied(each) for each in heirs):
            raise Refusal(f"an object of `{home.name}` as text, which is only its address")
        found = member_function(home, "to string", Place(home.last_line, 0), "text")
        found.result, found.is_implicit, this = t.STR, True, found.parameters[0]
        try:
            found.body = [n.Return(describe(this) if describe else call("class_name", this))]
        except Refusal:
            del home.specials["text"]
            raise
        module.functions.append(found)
        for heir in filter(implied, heirs):
            text_method(module, heir, implied)
        for own in (each.specials["text"] for each in heirs if "text" in each.specials):
            own.overrides.append(found)
            found.overriders.append(own)
    if not found.has_signature:
        raise Refusal(f"`{found.qualified_name}`, which could not be translated")
    return found


def is_instance(value: n.Expr, home: n.Class) -> n.Expr:
    unknown = t.inner_types(value.type) if len(t.inner_types(value.type)) == len(home.type_parameters) else ()
    return call("is_instance", value, n.Literal(None, t.ObjectOf(home, unknown or home.type_parameters)))


def downcast(value: n.Expr, wanted: t.ObjectOf) -> n.Expr:
    given = value.type.item if isinstance(value.type, t.OptionalOf) else value.type
    if not isinstance(given, t.ObjectOf):
        raise Refusal(f"a cast from {given} to {wanted}")
    return value if wanted.of in given.of.lineage() else n.Call("downcast", (value,), wanted)


def are_given_containers(function: n.Function, *values: n.Expr) -> bool:
    """Only parameters keep their identity in every target."""
    is_alike = len({essence(required(each.type)) for each in values}) == 1
    return is_alike and all(
        e in function.parameters and isinstance(required(e.type), t.Container) for e in values
    )


def first_that_holds(choices: Sequence[tuple[n.Expr, n.Expr]], choose: Callable[..., n.Expr]) -> n.Expr:
    """Of tests with their values, which may be void. The last test is taken for granted."""
    whole = choices[-1][1]
    for test, value in reversed(choices[:-1]):
        if value.type == t.VOID:
            whole = n.Block([n.If(test, as_statements(value), as_statements(whole))], n.NOTHING)
        else:
            whole = choose(test, value, whole)
    return whole
