"""Bringing the IR down to what Python can say, and up to how it says it."""

import re

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call, field
from transglot.ir.functional import as_comprehension
from transglot.ir.operations import operation
from transglot.ir.places import after, pinned, temporary
from transglot.ir.traversal import calls, rewrite, walk
from transglot.languages.python.library import TABLE
from transglot.passes import for_each_function
from transglot.passes.closures import keep_values_of_rounds, name_long_lambdas
from transglot.passes.comprehensions import use_loops_for_comprehensions
from transglot.passes.declarations import initialise_variables
from transglot.passes.effects import Effects
from transglot.passes.enumerations import counts_from_zero, spell_out_enumerations
from transglot.passes.flatten import Flattener
from transglot.passes.functions import box_references
from transglot.passes.guards import drop_needless_guards, guard_operands
from transglot.passes.idioms import use_ranges, use_swaps
from transglot.passes.jumps import (
    drop_unreachable,
    use_branches_for_switches,
    use_flags_for_far_jumps,
    use_plain_loops,
)
from transglot.passes.library import Fitter
from transglot.passes.objects import initialise_fields
from transglot.passes.overflow import Overflow, merge_wraps, round_to_single, wrapped
from transglot.passes.protocols import all_types, derive_order, make_keys_hashable
from transglot.passes.representation import DEQUE, choose_holdings


def lower(module: n.Module) -> None:
    derive_order(module, "less")
    every = [each for function in module.accepted() if module.classes for each in calls(function.body)]
    is_asked = any(each.op in ("le", "ge") and isinstance(each.args[0].type, t.ObjectOf) for each in every)
    if is_asked or (module.classes and any(getattr(each, "is_ordered", False) for each in all_types(module))):
        derive_order(module, "<=")
    make_keys_hashable(module, sorted_too=True)
    spell_out_enumerations(module, lambda op, home: op != "enum.index" or counts_from_zero(home))
    initialise_fields(module)
    _use_plain_input(module)
    effects = Effects(module)
    overflow = Overflow(module, effects)
    overflow.make_explicit(lambda expr, _: wrapped(expr))
    for_each_function(
        module,
        lambda function: drop_needless_guards(function, overflow.ranges),
        lambda function: use_ranges(function, effects, overflow.ranges),
        lambda function: rewrite(function.body, merge_wraps),
        _round_singles,
    )
    box_references(module)
    choose_holdings(module, TABLE, [DEQUE])
    for_each_function(
        module,
        lambda function: rewrite(function.body, _with_thawed_keys),
        lambda function: rewrite(function.body, _with_frozen_keys),
        lambda function: rewrite(function.body, _with_own_group_references),
        guard_operands,
        Fitter(TABLE, _meaning),
        lambda function: use_loops_for_comprehensions(function, keeps=_needs_no_statements),
        lambda function: use_branches_for_switches(function, _is_match),
        use_plain_loops,
        lambda function: name_long_lambdas(function, _is_statement),
    )
    for_each_function(
        module,
        Flattener(Effects(module), keeps=lambda _: False),
        use_flags_for_far_jumps,
        drop_unreachable,
        use_swaps,
        initialise_variables,
        keep_values_of_rounds,
    )


def _is_statement(expr: n.Call) -> bool:
    found = expr.type == t.VOID and TABLE.find(expr)
    return bool(found and re.search(r"^del |\] = ", found[0].code))


def _use_plain_input(module: n.Module) -> None:
    """A program that only reads lines needs no reader of its own."""
    every = [each for function in module.accepted() for each in calls(function.body)]
    console, line_end = call("stdin"), n.Literal("\n", t.CHAR)
    by_line = (call("read.line", console), call("read.until", console, line_end))
    if console in every and every.count(console) == sum(each in by_line for each in every):
        for function in module.accepted():
            rewrite(function.body, lambda expr: call("stdin.plain") if expr == console else expr)


def _round_singles(function: n.Function) -> None:
    if n.Caution.WIDTH in function.cautions:
        rewrite(function.body, round_to_single)


def _needs_no_statements(expr: n.Expr) -> bool:
    comprehensions = (
        each for each in (expr, *getattr(expr, "args", ())) if isinstance(each, n.Comprehension)
    )
    return not any(isinstance(node, n.Block | n.Update) for each in comprehensions for node in walk(each))


def _is_match(switch: n.Switch) -> bool:
    values = [value for case in switch.cases for value in case.values]
    return all(
        isinstance(each, n.Literal) or (isinstance(each.type, t.EnumOf) and getattr(each, "home", None))
        for each in values
    )


def _frozen(key: n.Expr) -> n.Expr:
    """At every level."""
    if isinstance(key.type, t.TupleOf) and _needs_freezing(key.type):
        before: n.Body = []
        whole = key if isinstance(key, n.Call) and key.op == "tuple.of" else pinned(key, before)
        parts = (_frozen(field(whole, at)) for at in range(len(key.type.items)))
        return after(before, n.Call("tuple.of", tuple(parts), key.type))
    if not isinstance(key.type, t.ListOf | t.SetOf):
        return key
    return n.Call("list.freeze", (_each_frozen(key) if isinstance(key.type, t.ListOf) else key,), key.type)


def _each_frozen(items: n.Expr) -> n.Expr:
    source = as_comprehension(items)
    return (
        n.Comprehension(_frozen(source.element), source.clauses)
        if _needs_freezing(source.element.type)
        else items
    )


def _needs_freezing(key: t.Type) -> bool:
    return isinstance(key, t.ListOf | t.SetOf) or (
        isinstance(key, t.TupleOf) and any(map(_needs_freezing, key.items))
    )


def _thawed(key: n.Expr) -> n.Expr:
    return n.Call("copy", (key,), key.type) if isinstance(key.type, t.ListOf) else key


def _with_thawed_keys(expr: n.Expr) -> n.Expr:
    """A tuple would neither print as the list that it stands for, nor equal it."""
    match expr:
        case n.Call("keys.first" | "keys.last" as op, (n.Comprehension(n.Call("copy"), (clause,)),)) if (
            not clause.conditions
        ):
            return _thawed(n.Call(op, (clause.iterable,), expr.type))
        case n.Call("list.from" | "map.items" as op, (whole,)) if isinstance(whole.type, t.SetOf | t.MapOf):
            parts = list(map(temporary, ("key", "value"), t.inner_types(whole.type)))
            if isinstance(parts[0].type, t.ListOf):
                thawed = [_thawed(parts[0]), *parts[1:]]
                element, target = (
                    call("tuple.of", *e) if op == "map.items" else e[0] for e in (thawed, parts)
                )
                return n.Comprehension(element, (n.Clause(target, expr),))
    return expr


def _with_frozen_keys(expr: n.Expr) -> n.Expr:
    """A list or a set cannot be in a set, or be a key."""
    if not isinstance(expr, n.Call) or not expr.op.startswith(("set.", "map.", "hash")):
        return expr
    if expr.op == "hash":  # The keys of a map will do.
        parts = (
            n.Call("list.freeze", (e,), e.type) if isinstance(e.type, t.MapOf) else _frozen(e)
            for e in expr.args
        )
        return n.Call("hash", tuple(parts), expr.type)
    if expr.op == "set.from":
        return n.Call(expr.op, (_each_frozen(expr.args[0]),), expr.type)
    kinds = (operation(expr.op).parameter(at).name for at in range(len(expr.args)))
    key = "T" if expr.op.startswith("set.") else "K"
    args = (_frozen(a) if kind == key else a for a, kind in zip(expr.args, kinds, strict=True))
    return n.Call(expr.op, tuple(args), expr.type)


def _with_own_group_references(expr: n.Expr) -> n.Expr:
    match expr:
        case n.Call("regex.replace" | "regex.replace_first" as op, (whole, pattern, n.Literal(str(new)))):
            return n.Call(op, (whole, pattern, n.Literal(re.sub(r"\$(\d)", r"\\g<\1>", new), t.STR)), t.STR)
    return expr


def _meaning(expr: n.Call) -> n.Expr | None:
    match expr:
        case n.Call("list.remove", (items, value)):
            before: n.Body = []
            items, value = pinned(items, before), pinned(value, before)
            removal = n.Call("strict", (call("list.remove", items, value),), t.VOID)
            return n.Block(
                [*before, n.If(call("list.contains", items, value), [n.Evaluate(removal)])], n.NOTHING
            )
    return None
