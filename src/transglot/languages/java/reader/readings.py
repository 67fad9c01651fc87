"""Choosing what `Object` means in a program, by reading it in several ways."""

from collections.abc import Callable, Iterator

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.lattice import join_all
from transglot.ir.traversal import walk
from transglot.languages.java.reader.dynamic import JavaDynamic, Meaning
from transglot.languages.java.reader.types import NUMBER, OBJECT
from transglot.passes.instances import own_type_parameters
from transglot.passes.objects import generic_printers, uncertain_text

_MOST_KINDS = 6
Again = Callable[[Meaning], JavaDynamic]


def best_reading(first: JavaDynamic, again: Again) -> n.Module:
    """The narrowest meaning that loses least."""
    best = first
    for readings in (_as_one_family, _as_what_is_stored, _as_anything) if first.mentions_object else ():
        if any(_losses(best)):
            best = min([best, *readings(best, again)], key=_losses)
    printers = generic_printers(best.module)
    printed = {*uncertain_text(best.module), *(best.stored_as_objects if printers else ())}
    may_print_null = best.has_null_object or best.meaning.type == t.ANY
    if (printers and may_print_null) or any(
        isinstance(each, t.Bool | t.Float | t.ListOf | t.MapOf) for each in printed
    ):
        is_deep = any(isinstance(each, t.Container) for each in printed)
        best = again(best.meaning._replace(printer="textOfAny" if is_deep else "textOf"))
    return best.module


def _as_one_family(best: JavaDynamic, again: Again) -> Iterator[JavaDynamic]:
    family = join_all([each for each in best.passed_as_objects if each != OBJECT])
    if isinstance(family, t.ObjectOf):
        yield again(best.meaning._replace(parameter_class=family.of.place))


def _as_what_is_stored(best: JavaDynamic, again: Again) -> Iterator[JavaDynamic]:
    held: tuple[t.Type, ...] = ()
    for _ in range(_MOST_KINDS if best.stored_as_objects else 0):
        union = again(best.meaning._replace(type=t.UnionOf(held)))
        if not union.stored_as_objects or not any(_losses(union)):
            break
        held += tuple(union.stored_as_objects)
    if any(isinstance(level, t.TypeParameter) for each in held for level in t.nested_types(each)):
        return
    if len(held) == 1:
        yield again(best.meaning._replace(type=held[0]))
    if held:
        yield union


def _as_anything(_: JavaDynamic, again: Again) -> Iterator[JavaDynamic]:
    yield (reading := again(Meaning(t.ANY)))
    if reading.took_type_parameter and any(_losses(reading)):
        yield again(Meaning(t.ANY, is_type_parameter=False))


def _losses(reading: JavaDynamic) -> tuple[int, int]:
    """The functions that are refused, and what only a language without declared types can have."""
    module = reading.module
    levels = (level for home in module.classes for base in home.bases for level in t.nested_types(base))
    untyped = sum(map(_is_untyped, module.accepted())) + sum(each in (OBJECT, NUMBER) for each in levels)
    return sum(bool(each.refusal) for each in module.functions), untyped


def _is_untyped(function: n.Function) -> bool:
    own = own_type_parameters(function)
    if (OBJECT in own or NUMBER in own) and (function.is_abstract or function.overriders):
        return True
    given = {level for each in function.parameters for level in t.nested_types(each.type)}
    given.update(function.home.type_parameters if function.home else ())
    if OBJECT in own and OBJECT not in given:
        return True
    for node in walk(function.body):
        match node:
            case n.Call("any.view" | "any.cast", (value,), type_) if t.ANY not in (
                *t.nested_types(value.type),
                *t.nested_types(type_),
            ):
                if node.op == "any.view" or (value.type == OBJECT and isinstance(type_, t.Container)):
                    return True
            case n.Variable() if OBJECT in t.nested_types(node.type):
                outer = node.home.type_parameters if node.home else ()
                if OBJECT not in (outer if node.is_global else given):
                    return True
    return False
