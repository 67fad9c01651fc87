"""Methods of one name that a language with declared types would not let override each other."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import member_function
from transglot.ir.flow import stub_body
from transglot.ir.lattice import as_ancestor, as_member, essence, required
from transglot.ir.refusal import Place, Refusal


def refuse_clashing_overrides(module: n.Module) -> None:
    """Of two that clash, the base goes if it does nothing anyway."""
    for method in module.functions:
        for base in method.overrides:
            if method.has_signature and base.has_signature and not _fits(method, base):
                lost = base if base.refusal or base.is_implicit else method
                clash = Refusal("a method with other types than the one that it overrides", lost.place)
                lost.refusal, lost.has_signature, lost.body = lost.refusal or clash, False, []
    for lost in [each for each in module.functions if not each.has_signature]:
        if kept := [each for each in lost.overrides if each.has_signature]:
            module.functions.append(_stand_in(lost, kept))
        while lost.overrides:
            lost.overrides.pop().overriders.remove(lost)
        while lost.overriders:
            lost.overriders.pop().overrides.remove(lost)


def _stand_in(lost: n.Function, bases: list[n.Function]) -> n.Function:
    """Without it, a call would run the method of the base."""
    assert lost.home
    made = member_function(lost.home, lost.name, Place(lost.place.line, 0))
    made.parameters += [
        n.Variable(each.name, as_member(each.type, bases[0].home, lost.home.type)) for each in bases[0].stated
    ]
    made.result = as_member(bases[0].result, bases[0].home, lost.home.type)
    made.special, made.is_property = lost.special, lost.is_property
    made.body, made.is_implicit, made.overrides = stub_body(lost.name), True, bases
    for each in bases:
        each.overriders.append(made)
    return made


def _fits(method: n.Function, base: n.Function) -> bool:
    def seen(type_: t.Type, function: n.Function) -> t.Type:
        assert method.home
        found = essence(as_member(type_, function.home, method.home.type))
        return required(found) if isinstance(required(found), t.ObjectOf) else found

    ours, theirs = ([seen(e.type, one) for e in one.stated] for one in (method, base))
    result, promised = seen(method.result, method), seen(base.result, base)
    is_narrower = isinstance(promised, t.ObjectOf) and as_ancestor(result, promised.of) is not None
    return method.special == "eq" or (ours == theirs and (result == promised or is_narrower))
