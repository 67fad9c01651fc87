"""What only C++ needs done before it can be written."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, call
from transglot.ir.classes import families, member_function
from transglot.ir.constants import FALSE, TRUE, integer, text
from transglot.ir.places import kept, temporary
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import calls, cloned, rewrite, rewrite_statements, variables, walk
from transglot.passes import for_each_function
from transglot.passes.enumerations import counts_from_zero
from transglot.passes.naming import globals_of
from transglot.passes.objects import class_of
from transglot.passes.overflow import wrapped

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


def drop_null_tests(function: n.Function) -> None:
    """A string or container that is held by value is never null."""

    def folded(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Call):
            return expr
        if expr.op == "is_null" and not isinstance(expr.args[0].type, t.OptionalOf | t.ObjectOf):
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


def widen_equality(module: n.Module) -> None:
    """An `eq` that overrides another must take what that takes."""
    family = families(module.classes)

    def widened(function: n.Function) -> None:
        for each in calls(function.body):
            home = (
                class_of(each.args[-1].type)
                if each.op in ("eq", "ne", "list.contains", "list.find")
                else None
            )
            if home and not home.special("eq") and any("eq" in other.specials for other in family[home]):
                raise Refusal(f"comparing objects of `{home.name}`, whose subclasses alone say how")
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
