"""Relations among classes and their methods, and the members that follow from a declaration."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.constants import TRUE
from transglot.ir.lattice import as_ancestor, as_member, essence
from transglot.ir.refusal import Place

PROTOCOLS = ("new", "empty", "copy", "eq", "hash", "text", "less", "compare", "iter")
"""`empty` is the constructor that needs no arguments. `eq` is never given a null or another class."""
OPERATORS = {
    "+": "plus", "-": "minus", "*": "times", "/": "divided by", "%": "modulo", "neg": "negated",
    "&": "intersection", "|": "union", "^": "difference", "<=": "at most", ">": "greater than",
    ">=": "at least", "[]": "get", "[]=": "set", "()": "apply", "len": "size", "in": "contains",
    "truth": "is true",
}  # fmt: skip
"""Each with its name in a language that lacks it."""
WORDS = {
    **OPERATORS,
    "eq": "equals",
    "hash": "hash",
    "text": "to string",
    "less": "less than",
    "iter": "iterator",
    "compare": "compare to",
}


def member_function(home: n.Class, name: str, place: Place, special: str = "") -> n.Function:
    """A method or constructor, so far without other parameters."""
    this = n.Variable("this", home.type)
    function = n.Function(name, place, home=home, this=this, special=special)
    if function.is_constructor:
        function.result = home.type
    else:
        function.parameters.append(this)
        home.specials.update({special: function} if special else {})
    return function


def new_field(home: n.Class, name: str, type_: t.Type, place: Place | None = None) -> n.Variable:
    home.fields.append(n.Variable(name, type_, is_global=True, home=home, is_field=True, place=place))
    return home.fields[-1]


def all_fields(home: n.Class) -> list[n.Variable]:
    """Those that it inherits come first."""
    return list(dict.fromkeys(field for each in reversed(home.lineage()) for field in each.fields))


def superclass(home: n.Class) -> t.ObjectOf | None:
    return next((base for base in home.bases if not base.of.is_interface), None)


def by_home(functions: Iterable[n.Function]) -> defaultdict[n.Class | None, list[n.Function]]:
    members = defaultdict[n.Class | None, list[n.Function]](list)
    for function in functions:
        members[function.home].append(function)
    return members


def families(classes: Sequence[n.Class]) -> dict[n.Class, list[n.Class]]:
    """For each class, all that inheritance joins it to."""
    family = {each: [each] for each in classes}
    for each in classes:
        for base in each.bases:
            if (theirs := family.get(base.of)) and theirs is not (ours := family[each]):
                theirs += ours
                family.update(dict.fromkeys(ours, theirs))
    return family


def link_overrides(functions: Sequence[n.Function], compares_types: bool) -> None:
    """A class also implements an interface with the methods that it inherits from elsewhere."""
    members = by_home(each for each in functions if each.is_method and each.has_signature)

    def signature(method: n.Function, home: n.Class) -> tuple[object, ...]:
        if not compares_types or method.special == "eq":
            return (method.name,)
        types = (essence(as_member(each.type, method.home, home.type)) for each in method.stated)
        return method.name, *types

    for home in dict.fromkeys(each for own in members if own for each in own.lineage()):
        first: dict[tuple[object, ...], n.Function] = {}
        for ancestor in sorted(home.lineage(), key=lambda each: each is not home and each.is_interface):
            for method in members.get(ancestor, ()):
                own = first.setdefault(signature(method, home), method)
                if own.home is not ancestor and not method.is_private and method not in own.overrides:
                    own.overrides.append(method)
                    method.overriders.append(own)


def relatives(method: n.Function) -> list[n.Function]:
    """The methods that must have the same signature, itself among them."""
    found = [method]
    for each in found:
        found += [other for other in (*each.overrides, *each.overriders) if other not in found]
    return found


def delegation(constructor: n.Function) -> n.Call | None:
    """Its call of another constructor."""
    values = (each.value for each in constructor.body if isinstance(each, n.Evaluate))
    return next((v for v in values if isinstance(v, n.Call) and v.op.startswith("construct")), None)


def by_fields(home: n.Class, special: str, fields: Sequence[n.Variable]) -> n.Function:
    """The `eq`, `hash` or `less` that looks at each field in turn."""
    results: dict[str, t.Type] = {"hash": t.I32}
    method = member_function(home, WORDS[special], home.place, special)
    method.is_implicit, method.result = True, results.get(special, t.BOOL)
    method.parameters += [n.Variable("other", home.type)] * (special != "hash")
    fill_by_fields(method, fields)
    return method


def fill_by_fields(method: n.Function, fields: Sequence[n.Variable]) -> None:
    sides = [[n.Member(each, field) for field in fields] for each in method.parameters]
    if method.special == "hash":
        method.body = [n.Return(call("hash", *sides[0]))]
    elif method.special == "eq":
        value: n.Expr = TRUE
        for ours, theirs in zip(*sides, strict=True):
            value = call("and", value, call("eq", ours, theirs))
        method.body = [n.Return(value)]
    elif method.special == "compare":
        *earlier, last = zip(*sides, strict=True)
        method.body = [n.If(call("ne", *pair), [n.Return(call("compare", *pair))]) for pair in earlier]
        method.body.append(n.Return(call("compare", *last)))
    else:
        *earlier, last = zip(*sides, strict=True)
        method.body = [n.If(call("ne", *pair), [n.Return(call("lt", *pair))]) for pair in earlier]
        method.body.append(n.Return(call("lt", *last)))


def compared_as(type_: t.ObjectOf) -> t.ObjectOf:
    """The furthest ancestor that says how its objects compare, or else the class itself."""
    homes = [each for each in type_.of.lineage() if each.specials.keys() & {"eq", "compare"}]
    return (as_ancestor(type_, homes[-1]) if homes else None) or type_
