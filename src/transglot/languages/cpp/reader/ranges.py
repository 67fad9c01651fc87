"""C++20's views, as the lists that they show, and the projections of its algorithms."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from transglot.ir import types as t
from transglot.ir.constants import integer
from transglot.ir.nodes import Expr
from transglot.ir.refusal import Refusal
from transglot.languages.cpp.reader.links import Links
from transglot.languages.cpp.reader.spelling import path_of
from transglot.languages.reading.brace_expressions import child, parts

_VIEW = re.compile(r"(std::)?(ranges::)?views::\w")
_PROJECTING = ("sort", "stable_sort", "min", "max", "min_element", "max_element")


class Ranges(Links):
    def viewed(self, source: Node | None, adaptor: Node) -> Expr | None:
        """None unless it is a view. Without a `source`, that is the first argument."""
        if not _VIEW.match(self.source_of(adaptor)):
            return None
        is_call = adaptor.type == "call_expression"
        name = path_of(child(adaptor, "function") if is_call else adaptor)[-1]
        given = [*filter(None, [source]), *(parts(child(adaptor, "arguments")) if is_call else ())]
        if name == "iota" and len(given) == 2:
            return self.call("range", *map(self.expression, given), integer(1))
        if not given or name == "iota":
            raise Refusal(f"`views::{name}` without an end")
        return self._adapted(self.expression(given[0]), name, given[1:])

    def _adapted(self, whole: Expr, name: str, given: Sequence[Node]) -> Expr:
        is_map = isinstance(whole.type, t.MapOf)
        items = self.call("map.items", whole) if is_map else self.listed(whole)
        match name, given:
            case "filter" | "transform", [function]:
                return self.call(
                    "list.filter" if name == "filter" else "list.map", items, self.deferred(function)
                )
            case "take", [count]:
                return self.call("slice.clamped", items, integer(0), self.expression(count))
            case "drop", [count]:
                return self.call("slice.clamped", items, self.expression(count), integer(2**31 - 1))
            case "reverse", []:
                return self.call("list.reversed", items)
            case "keys" | "values", [] if is_map:
                return self.listed(whole) if name == "keys" else self.call("map.values", whole)
            case "all", []:
                return items
        raise Refusal(f"`views::{name}`, which is unknown")


def without_projection(name: str, arguments: Sequence[str]) -> list[str]:
    """The arguments after the range, with an order and a projection as one comparator."""
    if name not in _PROJECTING or len(arguments) != 2:
        return list(arguments)
    order, projection = arguments
    member = re.fullmatch(r"&[\w:]+::(\w+)", projection)
    left, right = (
        f"{each}.{member[1]}" if member else f"({projection})({each})" for each in ("left", "right")
    )
    symbol = "<" if re.search(r"^\{\s*\}$|^no_values|\bless\b", order) else ">" if "greater" in order else ""
    test = f"{left} {symbol} {right}" if symbol else f"({order})({left}, {right})"
    return [f"[&](const auto& left, const auto& right) {{ return {test}; }}"]
