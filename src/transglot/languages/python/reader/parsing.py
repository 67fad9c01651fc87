"""A Python file as a tree and its comments. A syntax error costs only the top-level item that holds it."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from transglot.ir import nodes as n
from transglot.ir.refusal import SYNTAX_ERROR, Place, Refusal
from transglot.languages.python.layout import LAYOUT
from transglot.languages.python.reader.aliases import (
    convert_lists_whole,
    define_rare_errors,
    inline_aliases,
    inline_bound_methods,
    name_caught_types,
    share_arguments,
)
from transglot.languages.python.reader.contexts import make_managers, yield_after_trying
from transglot.languages.python.reader.decorators import Decorators
from transglot.languages.python.reader.definitions import (
    defer_function_defaults,
    drop_replaced,
    hoist_classes,
    is_overload,
    keep_changing_defaults,
    name_lambdas,
)
from transglot.languages.python.reader.habits import drop_doctests, plain_special_calls, sentinels_as_none
from transglot.languages.python.reader.keywords import plain_keywords
from transglot.languages.python.reader.logs import plain_logs
from transglot.languages.python.reader.nesting import box_kept_variables, lift_generators
from transglot.languages.python.reader.presence import ask_before_reading, flag_late_fields
from transglot.languages.python.reader.regex_syntax import plain_patterns
from transglot.languages.python.reader.trees import first_place, functions_of
from transglot.languages.python.reader.type_names import (
    drop_casts,
    make_typed_dictionaries,
    resolve_class_aliases,
)
from transglot.languages.python.reader.versions import choose_versions
from transglot.languages.python.walking import descendants


class Parsed(NamedTuple):
    module: ast.Module
    left_out: list[n.Function]
    implicit: list[ast.FunctionDef]
    """The functions that the source does not have by their names."""
    keyed: set[str]
    """The names of the classes that stand for dictionaries."""


def parsed(code: str, offset: int = 0) -> Parsed:
    """Its lines count on from the `offset`."""
    lines, refused = code.split("\n"), list[n.Function]()
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse("\n".join(lines))
            module = ast.increment_lineno(module, offset) if offset else module
            return _simplified(module, code, refused)
        except (SyntaxError, ValueError) as error:
            place = Place(getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 1)
            starts = [item.line for item in LAYOUT.items(code)]
            first = max((line for line in starts if line <= place.line), default=1)
            last = min((line for line in starts if line > place.line), default=len(lines) + 1)
            place = Place(place.line + offset, place.column)
            if not any(lines[first - 1 : last - 1]):
                raise Refusal(SYNTAX_ERROR, place) from None
            lines[first - 1 : last - 1] = [""] * (last - first)
            refused.append(
                n.Function(
                    "",
                    Place(first + offset, 1),
                    role=n.Role.SILENT,
                    refusal=Refusal(SYNTAX_ERROR, place),
                    last_line=last - 1 + offset,
                )
            )


def _simplified(module: ast.Module, code: str, refused: list[n.Function]) -> Parsed:
    choose_versions(module, code)
    plain_logs(module, code)
    inline_aliases(module)
    convert_lists_whole(module)
    resolve_class_aliases(module)
    keyed = make_typed_dictionaries(module)
    if "__(" in code or "setattr" in code:
        plain_special_calls(module)
    if "doctest" in code:
        drop_doctests(module)
    if "object()" in code:
        sentinels_as_none(module)
    if "cast(" in code:
        drop_casts(module)
    if "AttributeError" in code or "hasattr" in code:
        ask_before_reading(module)
        flag_late_fields(module)
    if "except" in code:
        define_rare_errors(module)
    if "argv" in code:
        share_arguments(module)
    managers = list(make_managers(module))
    if "except" in code:
        name_caught_types(module)
    left_out = refused + [left_out_function(each, not is_overload(each)) for each in drop_replaced(module)]
    decorators = Decorators(module)
    left_out += [left_out_function(each, is_lost=False) for each in decorators.spent()]
    functions = [each for each in descendants(module) if isinstance(each, ast.FunctionDef)]
    scopes: list[ast.Module | ast.FunctionDef] = [module, *functions]
    for scope in scopes if "lambda" in code else ():
        functions += name_lambdas(scope)
    for scope in scopes if any(each.args.defaults or each.args.kw_defaults for each in functions) else ():
        keep_changing_defaults(scope)
    known = {each.name for each in functions_of(module)}
    has_yield, has_nonlocal = "yield" in code, "nonlocal" in code
    if any(each.args.kwarg for each in functions):
        plain_keywords(module, functions)
    for function in functions:
        if has_yield:
            yield_after_trying(function)
        if has_nonlocal:
            box_kept_variables(function)
        defer_function_defaults(function, known)
    hoist_classes(module)
    inline_bound_methods(functions)
    if re.search(r"\bre[. \n]", code):
        plain_patterns(module)
    return Parsed(module, left_out, [*decorators.renamed, *managers, *lift_generators(module)], keyed)


def left_out_function(node: ast.FunctionDef, is_lost: bool) -> n.Function:
    made = n.Function(node.name, first_place(node), role=n.Role.SILENT, last_line=node.end_lineno or 0)
    if is_lost:
        made.refusal, made.has_signature = Refusal("a function that a later one replaces", made.place), False
    return made


def comments(code: str, offset: int = 0) -> Iterator[n.Remark]:
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.COMMENT:
                yield n.Remark(
                    Place(token.start[0] + offset, token.start[1] + 1),
                    token.string.lstrip("#").removeprefix(" "),
                )
    except (tokenize.TokenError, SyntaxError):
        return  # The item that holds the error is refused.
