"""What one reading finds that the program needs. It is then changed to have that, and read again."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from transglot.languages.python.reader.trees import (
    functions_of,
    holders,
    last_name,
    placed,
    position,
    replaced,
    with_defaults,
)
from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants


class Copy(NamedTuple):
    """A call that needs its own copy of a function, since others give that other types."""

    call: tuple[int, ...]
    function: tuple[int, ...]
    suffix: str


class Wishes(NamedTuple):
    kinships: tuple[frozenset[str], ...] = ()
    """The names of classes that need a common base, or more members in theirs."""
    helpers: frozenset[str] = frozenset()
    """Functions of the supplement."""
    copies: frozenset[Copy] = frozenset()
    trusts_annotations: bool = True
    """Those of variables and results. Python does not hold code to them, so they may be wrong."""
    left_out: frozenset[tuple[tuple[int, ...], str]] = frozenset()
    """Statements of constructors that set a field or lie in a branch, each with what is refused in it."""
    records: frozenset[tuple[str, ...]] = frozenset()
    """The keys of dictionaries that are objects."""
    shared_defaults: frozenset[tuple[int, ...]] = frozenset()
    """Containers that are a default and may change. Each becomes a global, which all calls share."""
    for_numbers: frozenset[tuple[int, ...]] = frozenset()
    """Operators of classes that are given both objects and numbers."""
    late_prints: frozenset[tuple[int, ...]] = frozenset()
    """The first arguments of prints that must evaluate all before they make any text."""
    has_mixed_lists: bool = False
    """A list of unrelated items is one of unions. Without that, it is a tuple."""
    keeps_generics: bool = True
    """Otherwise a generic class is for the one type that the program puts in it."""


NO_WISHES = Wishes()


def name_for_numbers(operator: ast.FunctionDef) -> str:
    return f"{operator.name.strip('_')}_number"


def specialise(module: ast.Module, wishes: Wishes) -> Iterator[ast.FunctionDef]:
    nodes = descendants(module) if wishes.copies else []
    calls = {position(each): each for each in nodes if isinstance(each, ast.Call)}
    wanted = defaultdict[tuple[int, ...], dict[str, list[ast.Call]]](dict)
    for each in sorted(one for one in wishes.copies if one.call in calls):
        wanted[each.function].setdefault(each.suffix, []).append(calls[each.call])
    for holder in holders(module):
        for function in functions_of(holder):
            for parameter, default in with_defaults(function):
                if position(default) in wishes.shared_defaults:
                    _make_global(
                        module,
                        holder if isinstance(holder, ast.ClassDef) else function,
                        default,
                        parameter,
                        function,
                    )
            if position(function) in wishes.for_numbers:
                made = deepcopy(function)
                made.name, made.args.args[-1].annotation = name_for_numbers(function), None
                holder.body.insert(holder.body.index(function) + 1, made)
                yield made
            for suffix, uses in wanted[position(function)].items():
                made = deepcopy(function)
                made.name = f"{function.name}_{suffix}"
                own = (
                    e for e in descendants(made) if isinstance(e, ast.Call) and last_name(e) == function.name
                )
                for use in (*uses, *own):
                    setattr(use.func, "attr" if isinstance(use.func, ast.Attribute) else "id", made.name)
                holder.body.insert(holder.body.index(function) + 1, made)
                yield made


def _make_global(
    module: ast.Module, before: ast.stmt, default: ast.expr, parameter: ast.arg, function: ast.FunctionDef
) -> None:
    name = f"{bound_name(before)}_{parameter.arg}_default".upper()
    name += "_" * sum(name == bound_name(each) for each in descendants(module))
    made = ast.copy_location(ast.Assign([placed(ast.Name(name, ast.Store()), default)], default), default)
    module.body.insert(module.body.index(before), made)
    replaced(function.args, {default: placed(ast.Name(name, ast.Load()), default)})
