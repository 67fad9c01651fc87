"""What only C++ needs done before it can be written."""

import re

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, call
from transglot.ir.classes import WORDS, compared_as, families, member_function
from transglot.ir.constants import FALSE, TRUE, integer, text, zero_of
from transglot.ir.lattice import HEAPS, required
from transglot.ir.operations import NAMES, operation
from transglot.ir.places import kept, temporary
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import calls, cloned, operands, rewrite, rewrite_statements, variables, walk
from transglot.passes import for_each_function
from transglot.passes.enumerations import counts_from_zero
from transglot.passes.naming import globals_of
from transglot.passes.objects import class_of
from transglot.passes.overflow import wrapped

_COMPARING = frozenset({"eq", "ne", "list.contains", "list.find", "list.count", "list.remove", "any.view"})
_WRAPPING = frozenset({"add", "sub", "mul", "neg"})


def _is_unsigned_inside(expr: n.Expr) -> bool:
    return (
        isinstance(expr, n.Call)
        and expr.op == "wrap"
        and isinstance(inner := expr.args[0].type, t.Int)
        and not inner.signed
        and inner.bits == getattr(expr.type, "bits", 0)
    )


def wrap_signed(expr: n.Call, is_meant: bool) -> n.Expr:
    """Signed overflow is undefined, so where it is meant the arithmetic is done without a sign."""
    type_ = expr.type
    if not isinstance(type_, t.Int) or not type_.signed or expr.op not in _WRAPPING:
        return expr
    if not is_meant and not any(map(_is_unsigned_inside, expr.args)):
        return expr
    unsigned = t.Int(type_.bits, signed=False)
    args = (
        a.args[0] if isinstance(a, n.Call) and _is_unsigned_inside(a) else _without_sign(a, unsigned)
        for a in expr.args
    )
    return wrapped(n.Call(expr.op, tuple(args), unsigned), type_)


def _without_sign(expr: n.Expr, unsigned: t.Int) -> n.Expr:
    is_natural = isinstance(expr, n.Literal) and isinstance(expr.value, int) and expr.value >= 0
    return (
        n.Literal(expr.value, unsigned, expr.base)
        if isinstance(expr, n.Literal) and is_natural
        else wrapped(expr, unsigned)
    )


def test_compared_objects(module: n.Module) -> None:
    """An `eq` that takes a pointer may be called by its name, with a null."""
    for each in module.accepted():
        if each.special == "eq" and each.home and not each.home.is_value and not each.overrides and each.body:
            each.body.insert(0, n.If(call("is_null", each.parameters[1]), [n.Return(FALSE)]))


def drop_null_tests(function: n.Function, has_pointers: bool) -> None:
    """A string or container that is held by value is never null. A generic value may be a pointer."""
    may_be_null = (t.OptionalOf, t.ObjectOf, t.Dynamic, *[t.TypeParameter] * has_pointers)

    def folded(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Call):
            return expr
        if expr.op == "is_null" and not isinstance(expr.args[0].type, may_be_null):
            return FALSE
        return NEUTRAL.simplified(expr) if expr.op in ("not", "and", "or", "choose") else expr

    if any(each.op == "is_null" for each in calls(function.body)):
        rewrite(function.body, folded)
        rewrite_statements(
            function.body,
            lambda s: (
                (s.body if s.condition == TRUE else s.otherwise)
                if isinstance(s, n.If) and s.condition in (TRUE, FALSE)
                else None
            ),
        )


def drop_identity_shortcuts(function: n.Function) -> None:
    """A container has no identity to ask for. A comparison that starts by asking gets there anyway."""

    def is_asked(expr: n.Expr) -> bool:
        return getattr(expr, "op", "") == "same" and isinstance(required(operands(expr)[0].type), t.Container)

    def plain(statement: n.Statement) -> n.Body | None:
        match statement:
            case n.If(test, [n.Return(n.Literal(True | 0) as given)], []) if (
                is_asked(test) and given != FALSE
            ):
                sides = operands(test)
                statement.condition = call("and", *(call("is_null", each) for each in sides))
                return None if all(isinstance(each.type, t.OptionalOf) for each in sides) else []
        return None

    if not any(map(is_asked, calls(function.body))):
        return
    if re.search("(?i)eq|same|compar|cmp", function.name):
        rewrite_statements(function.body, plain)
    if any(map(is_asked, calls(function.body))):
        raise Refusal("asking whether two containers are the same one")


def list_heaps(function: n.Function) -> None:
    """A priority queue shows only its top, so its items are taken from a copy."""

    def listed(heap: n.Expr) -> n.Expr:
        if not isinstance(heap.type, t.ListOf) or heap.type.kind not in HEAPS:
            return heap
        before: n.Body = []
        rest = kept(call("copy", heap), before, "rest")
        items = kept(zero_of(t.ListOf(heap.type.item)), before, "items")
        step = n.Evaluate(call("list.append", items, call("heap.pop", rest)))
        return n.Block([*before, n.Loop(call("not", call("is_empty", rest)), [step])], items)

    def changed(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Comprehension(element, clauses):
                return n.Comprehension(
                    element, tuple(n.Clause(c.target, listed(c.iterable), c.conditions) for c in clauses)
                )
            case n.Call(op, args) if op in NAMES and not op.startswith("heap."):
                patterns = map(operation(op).parameter, range(len(args)))
                given = (
                    listed(arg) if each.name == "iter" and each.inner else arg
                    for arg, each in zip(args, patterns, strict=True)
                )
                return n.Call(op, tuple(given), expr.type)
        return expr

    nodes = walk(function.body)
    if any(getattr(each.type, "kind", None) in HEAPS for each in nodes if isinstance(each, n.Variable)):
        rewrite(function.body, changed)
        for loop in (each for each in nodes if isinstance(each, n.ForEach)):
            loop.iterable = listed(loop.iterable)


def meaning(expr: n.Call) -> n.Expr | None:
    """Of what has no row."""
    match expr:
        case n.Call("list.sort_with", (items, n.Lambda(parameters, order))):
            return n.Call(
                "list.sort_less", (items, n.Lambda(parameters, call("lt", order, integer(0)))), t.VOID
            )
        case n.Call("list.of", items, t.ListOf(item, kind=t.Kind.MIN_HEAP | t.Kind.MAX_HEAP)) if items:
            return n.Call("heap.from", (n.Call("list.of", items, t.ListOf(item)),), expr.type)
    return None


def spell_out_cleanups(function: n.Function) -> None:
    """`finally` runs before each way out."""

    def spelled_out(statement: n.Statement) -> n.Body | None:
        if not isinstance(statement, n.Try) or not statement.cleanup:
            return None
        cleanup, statement.cleanup = statement.cleanup, []
        inner: n.Body = [statement] if statement.handlers else statement.body
        own = {node.label for node in walk(inner) if isinstance(node, n.Loop | n.ForEach)}

        def before_leaving(exit_: n.Statement) -> n.Body | None:
            if isinstance(exit_, n.Return) and exit_.value and not isinstance(exit_.value, n.Literal):
                before: n.Body = []
                exit_.value = kept(exit_.value, before, "result")
                return [*before, *cloned(cleanup), exit_]
            leaves = isinstance(exit_, n.Return) or (isinstance(exit_, n.Jump) and exit_.label not in own)
            return [*cloned(cleanup), exit_] if leaves else None

        rewrite_statements(inner, before_leaving)
        error = temporary("error", t.ERROR)
        return [
            n.Try(
                inner, [n.Handler((n.Failure.ANY,), error, [*cloned(cleanup), n.Throw(n.Failure.ANY, error)])]
            ),
            *cleanup,
        ]

    rewrite_statements(function.body, spelled_out)


def refuse_untyped_fields(module: n.Module) -> None:
    """A field can hold values of any type only in a class template."""
    for home in module.classes:
        names = {each.name for each in home.type_parameters}
        untyped = {
            field
            for field in home.fields
            if any(isinstance(e, t.TypeParameter) and e.name not in names for e in t.nested_types(field.type))
        }
        home.fields = [each for each in home.fields if each not in untyped]
        for function in module.accepted() if untyped else ():
            if used := next((each for each in variables(function.body) if each in untyped), None):
                function.refusal = Refusal(f"`{used.name}`, which holds values of any type", function.place)
                function.body = []


def may_hash_plain_keys(module: n.Module) -> bool:
    """Not if such a set or map may have to stand for a generic one, or to be compared as a key itself."""
    signatures = (each for f in module.functions for each in (f.result, *(p.type for p in f.parameters)))
    open_keys = (
        t.inner_types(level)[0]
        for each in (*signatures, *(field.type for field in module.fields() if not field.is_private))
        for level in t.nested_types(each)
        if getattr(level, "order", None) is t.Order.UNSPECIFIED
    )
    if any(isinstance(each, t.TypeParameter) for each in open_keys):
        return False
    types = {each.type for f in module.functions for each in (*f.parameters, *variables(f.body))}
    keys = (
        t.inner_types(e)[0]
        for each in types
        for e in t.nested_types(each)
        if isinstance(e, t.SetOf | t.MapOf)
    )
    return not any(isinstance(level, t.SetOf | t.MapOf) for key in keys for level in t.nested_types(key))


def free_enum_members(module: n.Module) -> None:
    """An enumeration has only its constants."""
    for function in module.functions:
        if function.home and function.home.constants is not None:
            for variable in globals_of(function):
                variable.home = None
            if function.this:
                function.this.name = "self"
            function.home, function.this, function.special = None, None, ""


def is_cast(op: str, home: n.Class) -> bool:
    if op == "enum.index":
        return counts_from_zero(home)
    return op == "enum.value" and all(isinstance(each.value, int) for each in (home.constants or {}).values())


def compare_through_bases(module: n.Module) -> None:
    """A base whose objects are compared gets an `eq` for those of its subclasses to override."""
    nodes = (
        (each for function in module.accepted() for each in calls(function.body)) if module.classes else ()
    )
    for node in [each for each in nodes if each.op in _COMPARING]:
        homes = (level.of for level in t.nested_types(node.args[-1].type) if isinstance(level, t.ObjectOf))
        for home in (each for each in homes if not each.special("eq")):
            heirs = [e.specials["eq"] for e in module.classes if home in e.lineage() and "eq" in e.specials]
            if heirs:
                method = member_function(home, WORDS["eq"], Place(home.last_line, 0), "eq")
                method.parameters.append(n.Variable("other", home.type))
                method.body = [n.Return(n.Call("same", tuple(method.parameters), t.BOOL))]
                method.result, method.is_implicit, method.overriders = t.BOOL, True, heirs
                for each in heirs:
                    each.overrides.append(method)
                module.functions.append(method)


def compare_as_one_class(function: n.Function) -> None:
    """Pointers to two classes would be compared as addresses, not by the method that both inherit."""

    def alike(expr: n.Expr) -> n.Expr:
        match expr:
            case n.Call(op, (n.Variable() | n.Member() as whole, item)) if (
                op.startswith("list.") and op in _COMPARING
            ):
                [held] = t.inner_types(whole.type)
                if (
                    isinstance(held, t.ObjectOf)
                    and not held.of.is_value
                    and class_of(item.type) not in (None, held.of)
                ):
                    return n.Call(op, (whole, n.Call("convert", (item,), held)), expr.type)
            case n.Call("eq" | "ne" | "lt" | "le" | "gt" | "ge" as op, (left, right)) if (
                isinstance(left.type, t.ObjectOf)
                and isinstance(right.type, t.ObjectOf)
                and left.type != right.type
            ):
                base = compared_as(left.type)
                if not base.of.is_value and base.of in right.type.of.lineage():
                    sides = (e if e.type == base else n.Call("convert", (e,), base) for e in (left, right))
                    return n.Call(op, tuple(sides), t.BOOL)
        return expr

    rewrite(function.body, alike)


def widen_equality(module: n.Module) -> None:
    """An `eq` that overrides another must take what that takes."""

    def widened(function: n.Function) -> None:
        if function.special == "eq" and function.overrides:
            own, given = (
                function.parameters[1],
                temporary("object", function.overrides[-1].parameters[1].type),
            )
            is_own = call("is_instance", given, n.Literal(None, own.type))
            function.parameters[1] = given
            function.body[:0] = [
                n.If(call("not", is_own), [n.Return(FALSE)]),
                n.Declare(own, n.Call("downcast", (given,), own.type)),
            ]

    if module.classes:
        for_each_function(module, widened)


def widen_results(module: n.Module) -> None:
    """A smart pointer to a subclass cannot override one to its base, so callers narrow the result again."""
    narrow: dict[n.Function, t.Type] = {}
    for method in module.functions:
        promised = method.overrides[-1].result if method.overrides else method.result
        are_objects = isinstance(promised, t.ObjectOf) and isinstance(method.result, t.ObjectOf)
        if are_objects and class_of(promised) is not class_of(method.result) and not t.inner_types(promised):
            narrow[method], method.result = method.result, promised

    def narrowed(expr: n.Expr) -> n.Expr:
        if isinstance(expr, n.Invoke) and expr.function in narrow:
            return n.Call("downcast", (expr,), narrow[expr.function])
        return expr

    def plain(statement: n.Statement) -> n.Body | None:
        match statement:
            case n.Evaluate(n.Call("downcast", (n.Invoke(function) as made,))) if function in narrow:
                return [n.Evaluate(made)]
        return None

    for function in module.accepted() if narrow else ():
        rewrite(function.body, narrowed)
        rewrite_statements(function.body, plain)


def name_classes(module: n.Module) -> None:
    """An object tells the name of its class through a method."""
    family, methods = families(module.classes), dict[n.Class, n.Function]()

    def named(expr: n.Expr) -> n.Expr:
        if (
            not isinstance(expr, n.Call)
            or expr.op != "class_name"
            or not (home := class_of(expr.args[0].type))
        ):
            return expr
        if len(family[home]) == 1:
            return text(home.name)
        for each in family[home] if home not in methods else ():
            method = methods[each] = member_function(each, "class name", Place(each.last_line, 0))
            method.result, method.body, method.is_implicit = t.STR, [n.Return(text(each.name))], True
        return n.Invoke(methods[home], expr.args)

    for function in module.accepted() if module.classes else ():
        rewrite(function.body, named)
    for home, method in methods.items():
        method.overrides = [methods[each] for each in home.lineage()[1:]]
        for other in method.overrides:
            other.overriders.append(method)
    module.functions += methods.values()
